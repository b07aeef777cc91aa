//! Naming the fields in which two objects differ. Values are never included, so the result is safe for Secrets.

use std::collections::BTreeSet;

use serde_json::Value;

/// Paths such as `.spec.containers[name=web].image`, each the outermost place where the two part.
pub fn changed_fields(before: &Value, after: &Value) -> Vec<String> {
    let mut fields = Vec::new();
    collect(before, after, "", &mut fields);
    fields
}

fn collect(before: &Value, after: &Value, path: &str, fields: &mut Vec<String>) {
    if before == after {
        return;
    }
    let found = fields.len();
    match (before, after) {
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let keys: BTreeSet<_> =
                [before, after].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
            keys.into_iter().for_each(|key| collect(&before[key], &after[key], &format!("{path}.{key}"), fields));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                let name = old["name"].as_str().filter(|_| old["name"] == new["name"]);
                let item = name.map_or_else(|| format!("{path}[{index}]"), |name| format!("{path}[name={name}]"));
                collect(old, new, &item, fields);
            }
        }
        _ => {}
    }
    if fields.len() == found {
        fields.push(path.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn fields_are_named_without_their_values() {
        let before = json!({"data": {"same": 1, "gone": "x"}, "pods": [{"name": "web", "image": "a"}], "args": [1]});
        let after = json!({"data": {"same": 1}, "pods": [{"name": "web", "image": "b"}], "args": [1, 2], "new": {}});
        assert_eq!(changed_fields(&before, &after), [".args", ".data.gone", ".new", ".pods[name=web].image"]);
        assert!(changed_fields(&before, &before).is_empty());
    }
}
