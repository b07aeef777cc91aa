//! Checking a custom resource against a CRD that the server does not have yet.
//!
//! Only what the server is certain to reject counts: versions, types, unknown and required fields, and enums.

use bowline_manifest::Object;
use serde_json::Value;

use crate::UnknownFields;

pub fn check_against_definition(object: &Object, definition: &Object, unknown: UnknownFields) -> Result<(), String> {
    let versions = definition.json()["spec"]["versions"].as_array().into_iter().flatten();
    let mut served = versions.filter(|version| version["served"] == true);
    let Some(version) = served.find(|version| version["name"] == object.version()) else {
        return Err(format!("{} does not serve version {}", definition.id(), object.version()));
    };
    let mut json = object.json().clone();
    if let (Some(fields), true) = (json.as_object_mut(), version["subresources"]["status"].is_object()) {
        fields.remove("status");
    }
    check(&json, &version["schema"]["openAPIV3Schema"], "", unknown)
        .map_err(|problem| format!("{problem}, according to {}", definition.id()))
}

fn check(value: &Value, schema: &Value, path: &str, unknown: UnknownFields) -> Result<(), String> {
    let fits = match (schema["type"].as_str(), value) {
        // The server drops a null, or replaces it with the default.
        (_, Value::Null) => return Ok(()),
        (Some("integer"), Value::Number(number)) => number.as_f64().is_some_and(|it| it.fract() == 0.0),
        (None, _)
        | (Some("object"), Value::Object(_))
        | (Some("array"), Value::Array(_))
        | (Some("string"), Value::String(_))
        | (Some("number"), Value::Number(_))
        | (Some("boolean"), Value::Bool(_)) => true,
        _ => false,
    };
    if !fits {
        return Err(format!("{path}: must be of type {}", schema["type"].as_str().unwrap_or_default()));
    }
    if !value.is_number() && schema["enum"].as_array().is_some_and(|allowed| !allowed.contains(value)) {
        return Err(format!("{path}: must be one of {}", schema["enum"]));
    }
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| check(item, &schema["items"], &format!("{path}[{index}]"), unknown)),
        Value::Object(_) if schema["type"] == "object" => check_fields(value, schema, path, unknown),
        _ => Ok(()),
    }
}

fn check_fields(value: &Value, schema: &Value, path: &str, unknown: UnknownFields) -> Result<(), String> {
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(name) = required.into_iter().find(|it| {
        value[*it].is_null()
            && schema["properties"][*it]["default"].is_null()
            && schema["properties"][*it]["nullable"] != true
    }) {
        return Err(format!("{path}.{name}: required value"));
    }
    let is_resource = path.is_empty() || schema["x-kubernetes-embedded-resource"] == true;
    let is_open = schema["x-kubernetes-preserve-unknown-fields"] == true || unknown == UnknownFields::Drop;
    for (name, field) in value.as_object().into_iter().flatten() {
        let path = format!("{path}.{name}");
        match schema["properties"].get(name).or(schema.get("additionalProperties")) {
            _ if is_resource && matches!(name.as_str(), "apiVersion" | "kind" | "metadata") => {}
            Some(schema) => check(field, schema, &path, unknown)?,
            None if is_open || schema["properties"].is_null() => {}
            None => return Err(format!("{path}: field not declared in schema")),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_certain_rejections_are_reported() {
        let spec = json!({"type": "object", "required": ["size", "mode"], "properties": {
            "size": {"type": "integer"},
            "mode": {"type": "string", "enum": ["a", "b"], "default": "a"},
            "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {}},
            "port": {"x-kubernetes-int-or-string": true},
        }});
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        let versions = json!([{"name": "v1", "served": true, "schema": schema}]);
        let definition =
            json!({"kind": "CustomResourceDefinition", "metadata": {"name": "w"}, "spec": {"versions": versions}});
        let problem = |version: &str, spec: Value| {
            let object = json!({"apiVersion": version, "kind": "W", "metadata": {"name": "x"}, "spec": spec});
            check_against_definition(
                &Object::new(object).unwrap(),
                &Object::new(definition.clone()).unwrap(),
                UnknownFields::Refuse,
            )
            .err()
        };
        assert_eq!(problem("g/v1", json!({"size": 1, "free": {"any": 1}, "port": "http"})), None);
        assert!(problem("g/v2", json!({"size": 1})).unwrap().contains("does not serve version v2"));
        assert!(problem("g/v1", json!({})).unwrap().starts_with(".spec.size: required"));
        assert!(problem("g/v1", json!({"size": "1"})).unwrap().starts_with(".spec.size: must be of type integer"));
        assert!(problem("g/v1", json!({"size": 1, "mode": "c"})).unwrap().starts_with(".spec.mode: must be one of"));
        assert!(problem("g/v1", json!({"size": 1, "sise": 1})).unwrap().starts_with(".spec.sise: field not declared"));
    }
}
