//! From documents to objects.

use bowline_manifest::{Diagnostic, Object, Position, yaml};
use serde_json::{Value, json};

use super::config;

/// The objects and `Config` documents of a YAML or JSON file.
pub fn read(file: &str, content: impl AsRef<[u8]>) -> Result<Vec<Object>, Diagnostic> {
    let mut objects = Vec::new();
    for (document, position) in yaml::parse_json(file, content.as_ref())? {
        objects.extend(objects_of(document, Some(position))?);
    }
    Ok(objects)
}

/// A document as no object if it is empty, as its items if it is a list, and else as one.
pub fn objects_of(mut document: Value, origin: Option<Position>) -> Result<Vec<Object>, Diagnostic> {
    if document.is_null() || document == json!({}) {
        return Ok(Vec::new());
    }
    let item_kind = document["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).map(str::to_owned);
    let documents = match (item_kind, document.get_mut("items").map(Value::take)) {
        (Some(_), Some(Value::Null)) => Vec::new(),
        (Some(kind), Some(Value::Array(mut items))) => {
            // The items of a typed list, such as a ConfigMapList, need not say what they are.
            for item in items.iter_mut().filter_map(Value::as_object_mut).filter(|item| !item.contains_key("kind")) {
                item.insert("kind".into(), kind.clone().into());
                item.insert("apiVersion".into(), document["apiVersion"].clone());
            }
            items
        }
        (_, items) => {
            items.into_iter().for_each(|items| document["items"] = items);
            vec![document]
        }
    };
    let convert = |json| object(json).map(|it| it.with_origin(origin.clone())).map_err(|it| it.at(origin.clone()));
    documents.into_iter().map(convert).collect()
}

fn object(mut json: Value) -> Result<Object, Diagnostic> {
    let is_config = json["apiVersion"] == config::API_VERSION;
    if is_config && json["metadata"].is_null() {
        json["metadata"] = json!({});
    }
    // Go reads a null label or annotation as an empty one, and most of kapp's own have no value.
    for map in ["/metadata/labels", "/metadata/annotations"] {
        let values = json.pointer_mut(map).and_then(Value::as_object_mut).into_iter().flat_map(|it| it.values_mut());
        values.filter(|value| value.is_null()).for_each(|value| *value = "".into());
    }
    let description = format!("the {}", json["kind"].as_str().unwrap_or("document"));
    let object = Object::new(json).map_err(|error| Diagnostic::new(error.to_string()))?;
    match (object.api_version(), object.name()) {
        ("", _) => Err(Diagnostic::new(format!("{description} has no apiVersion"))),
        (_, "") if !is_config => Err(Diagnostic::new(format!("{description} has no metadata.name"))
            .with_hint("give it one, as a string; generateName cannot be deployed")),
        _ => Ok(object),
    }
}
