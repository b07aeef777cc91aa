//! The fields in which two states of an object differ, with values that are fit to show.

use std::collections::BTreeSet;

use bowline_manifest::Object;
use bowline_plan::Redactor;
use serde_json::Value;

use super::FieldChange;
use crate::placeholder;

const MASK: &str = "*****";

struct Difference<'a> {
    path: String,
    before: Option<&'a Value>,
    after: Option<&'a Value>,
}

/// A Secret's values never show, nor any that `secrets` knows.
pub fn fields(before: &Object, after: &Object, secrets: &Redactor) -> Vec<FieldChange> {
    let is_secret = after.id().is("", "Secret");
    let describe = |Difference { path, before, after }: Difference<'_>| {
        let is_data = is_secret && ![".metadata.labels", ".type", ".immutable"].iter().any(|it| path.starts_with(it));
        let is_opaque = |value: &Value| {
            value.as_str().is_some_and(placeholder::is_one) || (is_data && placeholder::is_in_base64(value))
        };
        let show = |value: &Value| if is_data { all_masked(value) } else { masked(value, secrets) };
        FieldChange {
            is_certain: before.zip(after).is_none_or(|(before, after)| !is_opaque(before) && !is_opaque(after)),
            path: if is_secret { path.clone() } else { secrets.redact(&path) },
            before: before.map(show),
            after: after.map(show),
        }
    };
    differences(before, after).into_iter().map(describe).collect()
}

pub(crate) fn changed_paths(before: &Object, after: &Object) -> Vec<String> {
    differences(before, after).into_iter().map(|difference| difference.path).collect()
}

fn differences<'a>(before: &'a Object, after: &'a Object) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    collect(Some(before.json()), Some(after.json()), String::new(), &mut found);
    found
}

fn collect<'a>(before: Option<&'a Value>, after: Option<&'a Value>, path: String, found: &mut Vec<Difference<'a>>) {
    if before == after {
        return;
    }
    let count = found.len();
    match (before, after) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in BTreeSet::from_iter(old.keys().chain(new.keys())) {
                collect(old.get(key), new.get(key), format!("{path}.{key}"), found);
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => match names(old).zip(names(new)) {
            Some((old_names, new_names)) => {
                let find = |items: &'a [Value], name: &str| items.iter().find(|item| item["name"] == name);
                for name in new_names.iter().chain(old_names.iter().filter(|name| !new_names.contains(name))) {
                    collect(find(old, name), find(new, name), format!("{path}[name={name}]"), found);
                }
                let shared = |own: &[&'a str], other: &[&str]| {
                    Vec::from_iter(own.iter().copied().filter(|it| other.contains(it)))
                };
                if shared(&old_names, &new_names) != shared(&new_names, &old_names) {
                    found.truncate(count);
                }
            }
            None if old.len() == new.len() && old.iter().all(Value::is_object) => {
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    collect(Some(old), Some(new), format!("{path}[{index}]"), found);
                }
            }
            None => {}
        },
        _ => {}
    }
    if found.len() == count {
        found.push(Difference { path, before, after });
    }
}

/// If each item has a name of its own.
fn names(items: &[Value]) -> Option<Vec<&str>> {
    let names: Vec<_> = items.iter().map(|item| item["name"].as_str()).collect::<Option<_>>()?;
    (BTreeSet::from_iter(&names).len() == names.len()).then_some(names)
}

fn all_masked(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), all_masked(value))).collect(),
        _ => MASK.into(),
    }
}

pub(crate) fn masked(value: &Value, secrets: &Redactor) -> Value {
    // In quotes, a value is removed however short it is.
    let is_whole_secret = |text: &str| secrets.redact(&format!("'{text}'")) == format!("'{MASK}'");
    match value {
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (secrets.redact(key), masked(value, secrets))).collect()
        }
        Value::Array(items) => items.iter().map(|item| masked(item, secrets)).collect(),
        Value::String(text) if !is_whole_secret(text) => secrets.redact(text).into(),
        Value::Number(number) if !is_whole_secret(&number.to_string()) => value.clone(),
        Value::String(_) | Value::Number(_) => MASK.into(),
        Value::Bool(_) | Value::Null => value.clone(),
    }
}

/// Applies `change` to each text in the value.
pub(crate) fn rewrite(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, change)),
        Value::Object(fields) => fields.values_mut().for_each(|field| rewrite(field, change)),
        _ => {}
    }
}
