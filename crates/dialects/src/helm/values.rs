//! A release's values: `valuesFrom` in order, then `values`.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_api::SubstituteKind;
use bowline_api::helm::{HelmReleaseSpec, ValuesRef};
use bowline_helm::{Set, Values};
use bowline_manifest::{Diagnostic, Host, ObjectId, yaml};
use serde_json::Value;

pub(super) fn compose(spec: &HelmReleaseSpec, namespace: &str, host: &dyn Host) -> Result<Values, Diagnostic> {
    let mut inline = from_json(spec.values.as_ref().unwrap_or(&Value::Null));
    let mut values = Values::default();
    for reference in &spec.values_from {
        let Some((place, text)) = read(reference, namespace, host)? else { continue };
        let is_secret = reference.kind == SubstituteKind::Secret;
        let Some(path) = &reference.target_path else {
            let file = first_document(&place, &text).map_err(|error| match is_secret {
                // The parser's complaint may quote the text.
                true => Diagnostic::new("it is not a YAML mapping").at(error.position),
                false => error,
            })?;
            if is_secret {
                mark_leaves(&file.to_json(), host);
            }
            values.merge(file);
            continue;
        };
        let refuse = |error| Diagnostic::new(format!("{place} cannot be put at {path}: {error}"));
        let mut alone = Values::default();
        assign(&mut alone, path, &text, reference.literal).map_err(refuse)?;
        if is_secret {
            host.mark_secret(&text);
            mark_leaves(&alone.to_json(), host);
        }
        if beats_inline(&alone.to_json(), &inline.to_json(), &values.to_json()) {
            assign(&mut inline, path, &text, reference.literal).map_err(refuse)?;
        }
        values.merge(inline.clone());
        assign(&mut values, path, &text, reference.literal).map_err(refuse)?;
    }
    values.merge(inline);
    Ok(values)
}

/// The values of an earlier release. Any that differs from the `present` one may have come from a Secret.
pub(super) fn restore(spec: &HelmReleaseSpec, earlier: &Value, present: &Values, host: &dyn Host) -> Values {
    let present = present.to_json();
    let has_secrets = spec.values_from.iter().any(|reference| reference.kind == SubstituteKind::Secret);
    let mut pending = Vec::from_iter(has_secrets.then_some((earlier, &present)));
    while let Some((earlier, present)) = pending.pop() {
        match earlier {
            _ if earlier == present => {}
            Value::Object(fields) => pending.extend(fields.iter().map(|(key, field)| (field, &present[key]))),
            _ => mark_leaves(earlier, host),
        }
    }
    from_json(earlier)
}

pub(super) fn from_json(json: &Value) -> Values {
    Values::from_json(json.as_object().cloned().unwrap_or_default())
}

/// Flux reads less than `helm -f` does: one document, with no line break added at its end.
fn first_document(place: &str, text: &str) -> Result<Values, Diagnostic> {
    match yaml::parse_json(place, text.as_bytes())?.into_iter().next() {
        Some((Value::Object(fields), _)) => Ok(Values::from_json(fields)),
        Some((Value::Null, _)) | None => Ok(Values::default()),
        Some((_, position)) => Err(Diagnostic::new("values must be a mapping").at(position)),
    }
}

/// The text that the reference names, and a name for it; `None` if it is optional and absent.
fn read(reference: &ValuesRef, namespace: &str, host: &dyn Host) -> Result<Option<(String, String)>, Diagnostic> {
    let is_secret = reference.kind == SubstituteKind::Secret;
    let id = ObjectId::new("", if is_secret { "Secret" } else { "ConfigMap" }, namespace, &reference.name);
    let key = reference.values_key.as_deref().unwrap_or("values.yaml");
    let refuse = |cause: &str| Diagnostic::new(format!("cannot read the values of {id}: {cause}"));
    let object = host.lookup(&id).optional().map_err(|reason| refuse(&reason))?;
    let text = match object.as_ref().map(|object| object.json()["data"][key].as_str()) {
        Some(Some(stored)) if is_secret => {
            let text = STANDARD.decode(stored).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            text.ok_or_else(|| refuse(&format!("the value of {key} is not UTF-8 text")))?
        }
        Some(Some(stored)) => stored.to_owned(),
        _ if reference.optional => return Ok(None),
        absent => {
            let cause = absent.map_or("it does not exist".into(), |_| format!("it has no key {key}"));
            return Err(refuse(&cause).with_hint("add it, or mark it optional in spec.valuesFrom"));
        }
    };
    Ok(Some((format!("{id} ({key})"), text)))
}

fn assign(values: &mut Values, path: &str, text: &str, is_literal: bool) -> Result<(), Diagnostic> {
    const QUOTES: [char; 2] = ['\'', '"'];
    if is_literal {
        let escaped =
            ['\\', ',', '[', ']', '{', '}'].iter().fold(text.to_owned(), |text, c| text.replace(*c, &format!("\\{c}")));
        values.set(&format!("{path}={escaped}"), Set::String)
    } else if QUOTES.iter().any(|quote| text.starts_with(*quote) && text.ends_with(*quote)) {
        values.set(&format!("{path}={}", text.trim_matches(QUOTES)), Set::String)
    } else {
        values.set(&format!("{path}={text}"), Set::Typed)
    }
}

/// In Flux a `targetPath` wins over `values` only inside a list, or inside a mapping that no earlier entry has too.
/// Any other rule would give some releases other values on take-over.
fn beats_inline(assignment: &Value, inline: &Value, earlier: &Value) -> bool {
    let Some((key, rest)) = assignment.as_object().and_then(|fields| fields.iter().next()) else { return false };
    match (rest, &inline[key], &earlier[key]) {
        (Value::Object(_), inline @ Value::Object(_), earlier @ Value::Object(_)) => {
            beats_inline(rest, inline, earlier)
        }
        (Value::Object(_), Value::Object(_), _) | (Value::Array(_), Value::Array(_), _) => true,
        _ => false,
    }
}

pub(crate) fn mark_leaves(value: &Value, host: &dyn Host) {
    match value {
        Value::String(text) => host.mark_secret(text),
        Value::Number(number) => host.mark_secret(&number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| mark_leaves(item, host)),
        Value::Object(fields) => fields.values().for_each(|field| mark_leaves(field, host)),
        Value::Bool(_) | Value::Null => {}
    }
}

#[cfg(test)]
mod tests {
    use bowline_manifest::{Answer, Files, Object, Tree};
    use serde_json::json;

    use super::*;

    struct OneConfigMap(Tree, Value);

    impl Host for OneConfigMap {
        fn files(&self) -> &dyn Files {
            &self.0
        }

        fn lookup(&self, id: &ObjectId) -> Answer<Object> {
            let object = Object::new(json!({"kind": "ConfigMap", "metadata": {}, "data": self.1})).ok();
            object.filter(|_| id.name == "values").into()
        }
    }

    fn composed(inline: Value, references: &[Value]) -> Result<Value, Diagnostic> {
        let data = json!({"values.yaml": "db: {user: file, port: 1}", "n": "5", "quoted": "'5'", "list": "{a,b}"});
        let complete = |mut reference: Value| {
            reference["kind"] = "ConfigMap".into();
            reference.as_object_mut().unwrap().entry("name").or_insert("values".into());
            reference
        };
        let references: Vec<_> = references.iter().cloned().map(complete).collect();
        let spec = json!({"interval": "1m", "values": inline, "valuesFrom": references});
        let host = OneConfigMap(Tree::default(), data);
        compose(&serde_json::from_value(spec).unwrap(), "ns", &host).map(|values| values.to_json())
    }

    fn at(path: &str, key: &str) -> Value {
        json!({"targetPath": path, "valuesKey": key})
    }

    #[test]
    fn a_target_path_is_typed_as_by_set_unless_it_is_quoted_or_literal() {
        let literal = json!({"targetPath": "d", "valuesKey": "list", "literal": true});
        let values = composed(json!({}), &[at("a", "n"), at("b", "quoted"), at("c", "list"), literal]);
        assert_eq!(values.unwrap(), json!({"a": 5, "b": "5", "c": ["a", "b"], "d": "{a,b}"}));
    }

    #[test]
    fn inline_values_win_except_where_flux_lets_a_target_path_win() {
        let inline = json!({"top": 1, "db": {"user": "inline"}});
        let user = |references: &[Value]| composed(inline.clone(), references).unwrap()["db"].clone();
        assert_eq!(user(&[json!({})]), json!({"user": "inline", "port": 1}));
        assert_eq!(user(&[at("db.user", "n")]), json!({"user": 5}));
        assert_eq!(user(&[json!({}), at("db.user", "n")]), json!({"user": "inline", "port": 1}));
        assert_eq!(composed(inline, &[at("top", "n")]).unwrap()["top"], 1);
    }

    #[test]
    fn what_is_absent_is_an_error_unless_it_is_optional() {
        for mut absent in [json!({"name": "other"}), json!({"valuesKey": "other"})] {
            assert!(composed(json!({}), &[absent.clone()]).unwrap_err().to_string().contains("other"));
            absent["optional"] = true.into();
            assert_eq!(composed(json!({}), &[absent]).unwrap(), json!({}));
        }
    }
}
