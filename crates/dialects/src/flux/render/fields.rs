//! Naming a field without quoting it.

use serde_json::Value;

/// The path, such as `.spec.args[0]`, of the first string that `is_wanted`.
pub(super) fn find_field(value: &Value, is_wanted: &dyn Fn(&str) -> bool) -> Option<String> {
    match value {
        Value::String(text) => is_wanted(text).then(String::new),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some(format!("[{index}]{}", find_field(item, is_wanted)?))),
        Value::Object(fields) => {
            fields.iter().find_map(|(key, value)| Some(format!(".{key}{}", find_field(value, is_wanted)?)))
        }
        _ => None,
    }
}
