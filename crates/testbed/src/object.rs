//! Reading Kubernetes objects held as JSON.

use serde_json::Value;

/// Lenient accessors: what is absent reads as empty, so an assertion on it fails with a value, not a missing key.
pub trait Fields {
    /// The string at a JSON pointer such as `/data/colour`.
    fn text(&self, pointer: &str) -> &str;

    /// The list at a JSON pointer.
    fn items(&self, pointer: &str) -> &[Value];

    fn name(&self) -> &str {
        self.text("/metadata/name")
    }

    fn namespace(&self) -> &str {
        self.text("/metadata/namespace")
    }

    fn uid(&self) -> &str {
        self.text("/metadata/uid")
    }

    fn label(&self, key: &str) -> &str {
        self.text(&format!("/metadata/labels/{}", key.replace('/', "~1")))
    }

    fn annotation(&self, key: &str) -> &str {
        self.text(&format!("/metadata/annotations/{}", key.replace('/', "~1")))
    }

    fn is_deleting(&self) -> bool {
        !self.text("/metadata/deletionTimestamp").is_empty()
    }

    /// The entry of `status.conditions` with this type, or null.
    fn condition(&self, name: &str) -> &Value {
        self.items("/status/conditions").iter().find(|condition| condition["type"] == name).unwrap_or(&Value::Null)
    }
}

impl Fields for Value {
    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }
}

/// The documents of a YAML stream, empty ones aside. Panics if it is malformed.
#[track_caller]
pub fn parse_yaml(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap_or_else(|error| panic!("malformed YAML: {error}"))
}

/// `prefix` and a random suffix, for whatever is cluster-scoped.
pub fn unique_name(prefix: &str) -> String {
    format!("{prefix}-{}", std::iter::repeat_with(fastrand::lowercase).take(7).collect::<String>())
}
