//! The `Merge` strategy, which is how Helm combines files of values.

use bowline_manifest::{TreePath, yaml};
use serde_json::{Map, Value};

/// Lays the documents of `files` over one another, in order.
pub(super) fn merged(files: [(&TreePath, &[u8]); 2]) -> Result<String, String> {
    let mut result = Map::new();
    for (path, content) in files {
        for (document, position) in yaml::parse_json(path.as_str(), content).map_err(|error| error.to_string())? {
            match document {
                Value::Object(fields) => overlay(&mut result, fields),
                Value::Null => {}
                _ => return Err(format!("{position}: only mappings can be merged; use the strategy Overwrite")),
            }
        }
    }
    Ok(yaml::to_string(&Value::Object(result)))
}

/// The parser bounds the depth.
fn overlay(base: &mut Map<String, Value>, fields: Map<String, Value>) {
    for (key, value) in fields {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(below)), Value::Object(above)) => overlay(below, above),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
