//! One Kubernetes object, rendered or live.

use serde_json::{Map, Value};

use crate::{ObjectId, Position, split_api_version};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ObjectError {
    #[error("the document is not a mapping, so it is not a Kubernetes object")]
    NotAMapping,
    #[error("the document has no {0}, so it is not a Kubernetes object")]
    Missing(&'static str),
}

/// A JSON mapping with a `kind` and a `metadata` mapping, and the place where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    json: Value,
    origin: Option<Position>,
}

impl Object {
    /// `apiVersion` and the name may be absent, because kustomize passes such objects through.
    pub fn new(json: Value) -> Result<Self, ObjectError> {
        if !json.is_object() {
            return Err(ObjectError::NotAMapping);
        }
        if json["kind"].as_str().is_none_or(str::is_empty) {
            return Err(ObjectError::Missing("kind"));
        }
        if !json["metadata"].is_object() {
            return Err(ObjectError::Missing("metadata"));
        }
        Ok(Self { json, origin: None })
    }

    #[must_use]
    pub fn with_origin(mut self, origin: impl Into<Option<Position>>) -> Self {
        self.origin = origin.into();
        self
    }

    pub fn origin(&self) -> Option<&Position> {
        self.origin.as_ref()
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    pub fn into_json(self) -> Value {
        self.json
    }

    pub fn api_version(&self) -> &str {
        self.json["apiVersion"].as_str().unwrap_or_default()
    }

    pub fn version(&self) -> &str {
        split_api_version(self.api_version()).1
    }

    pub fn kind(&self) -> &str {
        self.json["kind"].as_str().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.metadata_text("name")
    }

    pub fn namespace(&self) -> &str {
        self.metadata_text("namespace")
    }

    pub fn uid(&self) -> &str {
        self.metadata_text("uid")
    }

    pub fn resource_version(&self) -> &str {
        self.metadata_text("resourceVersion")
    }

    pub fn generation(&self) -> Option<i64> {
        self.json["metadata"]["generation"].as_i64()
    }

    /// True once the server has accepted a deletion that finalizers still delay.
    pub fn is_terminating(&self) -> bool {
        !self.metadata_text("deletionTimestamp").is_empty()
    }

    pub fn id(&self) -> ObjectId {
        ObjectId::new(split_api_version(self.api_version()).0, self.kind(), self.namespace(), self.name())
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.json["metadata"]["labels"][key].as_str()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.json["metadata"]["annotations"][key].as_str()
    }

    pub fn set_label(&mut self, key: &str, value: &str) {
        self.set_in_metadata_map("labels", key, value);
    }

    pub fn set_annotation(&mut self, key: &str, value: &str) {
        self.set_in_metadata_map("annotations", key, value);
    }

    /// Sets a field of `metadata`, or removes it when `value` is `None`.
    pub fn set_metadata(&mut self, key: &str, value: Option<Value>) {
        if let Some(metadata) = self.json["metadata"].as_object_mut() {
            match value {
                Some(value) => metadata.insert(key.to_owned(), value),
                None => metadata.remove(key),
            };
        }
    }

    fn metadata_text(&self, key: &str) -> &str {
        self.json["metadata"][key].as_str().unwrap_or_default()
    }

    /// A field that holds something other than a mapping is left for the API server to reject.
    fn set_in_metadata_map(&mut self, field: &str, key: &str, value: &str) {
        let map = &mut self.json["metadata"][field];
        if map.is_null() {
            *map = Value::Object(Map::new());
        }
        if let Some(map) = map.as_object_mut() {
            map.insert(key.to_owned(), value.into());
        }
    }
}
