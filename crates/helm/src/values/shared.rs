//! Values as templates hold them: in maps that are shared, so that a change shows wherever the map is reached.

use bowline_gotemplate::{List, Map, Value};
use bowline_manifest::yaml::{Data, JsonError, Node, Tag};
use serde_json::Value as Json;

pub(crate) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(boolean) => Value::Bool(*boolean),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| Value::Float(number.as_f64().unwrap_or_default()), Value::Int64)
        }
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(from_json).collect::<List>().into(),
        Json::Object(map) => from_object(map).into(),
    }
}

pub(crate) fn from_object(object: &serde_json::Map<String, Json>) -> Map {
    object.iter().map(|(key, value)| (key.as_str().into(), from_json(value))).collect()
}

/// Every number becomes a float.
pub(crate) fn from_node(node: &Node) -> Result<Value, JsonError> {
    Ok(match &node.data {
        Data::Scalar(text) if node.tag == Tag::Str => text.as_str().into(),
        Data::Scalar(_) => node.to_json().map(|json| json.as_f64().map_or_else(|| from_json(&json), Value::Float))?,
        Data::Sequence(items) => items.iter().map(from_node).collect::<Result<List, _>>()?.into(),
        Data::Mapping(fields) => {
            let map = Map::new();
            for field in fields {
                map.insert(field.key.as_str(), from_node(&field.value)?);
            }
            map.into()
        }
    })
}

/// The reverse of [`from_object`], for a map that no template has touched.
pub(crate) fn to_object(map: &Map) -> serde_json::Map<String, Json> {
    map.entries().iter().map(|(key, value)| (key.to_string(), to_json(value))).collect()
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(boolean) => (*boolean).into(),
        Value::Int64(integer) => (*integer).into(),
        Value::Float(float) => (*float).into(),
        Value::String(text) => text.to_string().into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(map) => to_object(map).into(),
        _ => Json::Null,
    }
}

/// A copy that shares no map with the original.
pub(crate) fn deep_copy(map: &Map) -> Map {
    fn copy(value: &Value) -> Value {
        match value {
            Value::Map(map) => deep_copy(map).into(),
            Value::List(items) if !items.is_empty() => items.iter().map(copy).collect::<List>().into(),
            other => other.clone(),
        }
    }
    map.entries().iter().map(|(key, value)| (key.clone(), copy(value))).collect()
}

/// The value at a path such as `a.b.c`.
pub(crate) fn at_path(map: &Map, path: &str) -> Option<Value> {
    path.split('.').try_fold(Value::Map(map.clone()), |value, key| value.as_map()?.get(key))
}

pub(crate) fn map_at_path(map: &Map, path: &str) -> Option<Map> {
    at_path(map, path)?.as_map().cloned()
}
