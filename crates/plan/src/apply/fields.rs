//! Sets of fields, as `metadata.managedFields` writes them.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

/// One field, as elements such as `f:spec`, `k:{"name":"web"}` for a list item with a key, or `v:"x"` for a set member.
pub(super) type Field = Vec<String>;
pub(super) type FieldSet = BTreeSet<Field>;

pub(super) fn field(names: &[&str]) -> Field {
    names.iter().map(|name| format!("f:{name}")).collect()
}

/// The field as people write it, such as `.spec.containers[{"name":"web"}].image`.
pub(super) fn name(field: &Field) -> String {
    let element = |element: &String| match element.split_once(':') {
        Some(("f", name)) => format!(".{name}"),
        other => format!("[{}]", other.map_or("", |(_, key)| key)),
    };
    field.iter().map(element).collect()
}

pub(super) fn read(tree: &Value) -> FieldSet {
    fn collect(tree: &Value, path: &mut Field, set: &mut FieldSet) {
        let children = tree.as_object().into_iter().flatten();
        if !path.is_empty() && children.clone().next().is_none() {
            set.insert(path.clone());
        }
        for (element, child) in children {
            if element == "." {
                set.insert(path.clone());
            } else {
                path.push(element.clone());
                collect(child, path, set);
                path.pop();
            }
        }
    }
    let mut set = FieldSet::new();
    collect(tree, &mut Vec::new(), &mut set);
    set
}

pub(super) fn write(set: &FieldSet) -> Value {
    let empty = || Value::Object(Map::new());
    let mut tree = empty();
    for field in set {
        let node = field.iter().fold(&mut tree, |node, element| &mut node[element]);
        *node = empty();
        if has_members_below(set, field) {
            node["."] = empty();
        }
    }
    tree
}

/// Sets are sorted, so what lies below a field comes straight after it.
pub(super) fn has_members_below(set: &FieldSet, field: &Field) -> bool {
    set.range(field.clone()..).find(|other| *other != field).is_some_and(|next| next.starts_with(field))
}

/// Finds a field in an object: its JSON pointer and its value.
pub(super) fn locate<'a>(object: &'a Value, field: &Field) -> Option<(String, &'a Value)> {
    let (mut pointer, mut value) = (String::new(), object);
    for element in field {
        let (form, text) = element.split_once(':')?;
        let segment;
        (segment, value) = match form {
            "f" => (text.replace('~', "~0").replace('/', "~1"), value.get(text)?),
            _ => {
                let wanted: Value = serde_json::from_str(text).ok()?;
                let is_it = |(index, item): &(usize, &Value)| match (form, &wanted) {
                    // A key field that the item lacks has its default, as a port's protocol may.
                    ("k", Value::Object(key)) => {
                        key.iter().all(|(name, it)| item.get(name).is_none_or(|own| own == it))
                    }
                    ("i", _) => wanted == *index,
                    _ => **item == wanted,
                };
                value.as_array()?.iter().enumerate().find(is_it).map(|(index, item)| (index.to_string(), item))?
            }
        };
        pointer = format!("{pointer}/{segment}");
    }
    Some((pointer, value))
}

/// Whether the field is at one of the JSON pointers or below it.
pub(super) fn is_within(object: &Value, field: &Field, pointers: &[String]) -> bool {
    let is_below =
        |own: &str, pointer: &str| own.strip_prefix(pointer).is_some_and(|it| it.is_empty() || it.starts_with('/'));
    !pointers.is_empty()
        && locate(object, field).is_some_and(|(own, _)| pointers.iter().any(|pointer| is_below(&own, pointer)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn sets_round_trip_and_find_list_items_by_key() {
        let tree = json!({"f:ports": {r#"k:{"port":53,"protocol":"UDP"}"#: {".": {}, "f:name": {}}}, "f:a/b": {}});
        let set = read(&tree);
        assert_eq!(write(&set), tree);

        let object = json!({"a/b": 1, "ports": [{"port": 53, "protocol": "TCP"}, {"port": 53, "protocol": "UDP", "name": "dns"}]});
        let pointers: Vec<_> = set.iter().map(|field| locate(&object, field).unwrap().0).collect();
        assert_eq!(pointers, ["/a~1b", "/ports/1", "/ports/1/name"]);
    }
}
