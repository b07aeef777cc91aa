//! Structural OpenAPI schemas, as the API server demands them, derived from the Rust types.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::Value;

/// Stands in the schema for a value of any shape, which the API server must not prune.
pub(crate) struct AnyJson;

impl JsonSchema for AnyJson {
    fn schema_name() -> Cow<'static, str> {
        "AnyJson".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "x-kubernetes-preserve-unknown-fields": true })
    }
}

pub(crate) fn structural<T: JsonSchema>() -> Value {
    SchemaSettings::draft07()
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(RecursiveTransform(simplify))
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// Made once for each kind, since that takes far longer than checking a spec against it.
pub(crate) fn of_spec<S: crate::Spec>() -> Arc<Value> {
    static KNOWN: Mutex<BTreeMap<(&str, &str), Arc<Value>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.entry((S::KIND.group, S::KIND.kind)).or_insert_with(|| Arc::new(structural::<S>())).clone()
}

/// An optional field is absent, never null: the API server drops a null that the schema does not allow.
fn simplify(schema: &mut Schema) {
    schema.remove("title");
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(single) = types.iter().find(|name| *name != "null").cloned()
    {
        schema.insert("type".into(), single);
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
}

/// Collects the paths in `value` that `schema` does not describe. The depth is bounded by the schema's.
pub(crate) fn unknown_fields(schema: &Value, value: &Value, path: &str, found: &mut Vec<String>) {
    if let (Some(properties), Some(fields)) = (schema["properties"].as_object(), value.as_object()) {
        for (key, field) in fields {
            let path = format!("{path}.{key}");
            match properties.get(key) {
                Some(schema) => unknown_fields(schema, field, &path, found),
                None => found.push(path),
            }
        }
    } else if let (Some(schema), Some(items)) = (schema.get("items"), value.as_array()) {
        for (index, item) in items.iter().enumerate() {
            unknown_fields(schema, item, &format!("{path}[{index}]"), found);
        }
    }
}
