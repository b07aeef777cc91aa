//! What an adoption has changed of the controllers that Bowline replaced. Their manifests usually stay in Git, and
//! applying those must not bring the controllers back.

use std::collections::BTreeMap;

use bowline_manifest::{Object, ObjectId};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// For objects in the controller's own cluster.
pub type Overrides = BTreeMap<ObjectId, Override>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Override {
    /// A Deployment has no replicas.
    Stopped,
    /// A Service has this selector.
    Selects(BTreeMap<String, String>),
    /// It is not created, and nothing waits for it.
    Absent,
}

impl Override {
    /// What is sent in place of `wanted`.
    pub fn impose_on(&self, wanted: Object) -> Object {
        let (field, value) = match self {
            Self::Stopped => ("replicas", json!(0)),
            Self::Selects(selector) => ("selector", json!(selector)),
            Self::Absent => return wanted,
        };
        let mut json = wanted.json().clone();
        let Some(spec) = json["spec"].as_object_mut() else { return wanted };
        spec.insert(field.to_owned(), value);
        Object::new(json).map_or_else(|_| wanted.clone(), |it| it.with_origin(wanted.origin().cloned()))
    }
}
