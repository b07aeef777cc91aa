//! Dropping the fields that the server's schema lacks, as a client-side apply would.

use bowline_manifest::Object;
use serde_json::Value;

const COMPLAINT: &str = ": field not declared in schema";

/// The paths that the refusal of an apply names as unknown.
pub fn unknown_fields(refusal: &str) -> impl Iterator<Item = &str> {
    let paths = refusal.lines().filter_map(|line| line.strip_suffix(COMPLAINT));
    paths.map(|path| path.split_once("): ").map_or(path, |(_, path)| path).trim_start())
}

pub fn without_fields(object: Object, paths: &[String]) -> Object {
    if paths.is_empty() {
        return object;
    }
    let mut json = object.json().clone();
    paths.iter().for_each(|path| remove(&mut json, path));
    Object::new(json).unwrap_or(object)
}

/// Keys may hold dots, so the path is matched against them. What one item of a list may not have, none may.
fn remove(value: &mut Value, path: &str) {
    match (value, path.strip_prefix('.'), path.split_once(']')) {
        (Value::Object(fields), Some(path), _) => {
            fields.remove(path);
            for (key, field) in fields {
                path.strip_prefix(key.as_str()).into_iter().for_each(|rest| remove(field, rest));
            }
        }
        (Value::Array(items), None, Some((_, rest))) => items.iter_mut().for_each(|item| remove(item, rest)),
        _ => {}
    }
}
