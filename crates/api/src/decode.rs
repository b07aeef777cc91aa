//! From untyped objects to specs and statuses.

use bowline_manifest::Object;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{ServedKind, schema};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("{path}: {message}")]
    Invalid { path: String, message: String },
    #[error("this release of Bowline does not implement {}", fields.join(", "))]
    Unsupported { fields: Vec<String> },
}

/// The spec of a served kind, in any of its versions.
pub trait Spec: Serialize + DeserializeOwned + JsonSchema {
    const KIND: &'static ServedKind;
    type Status: Default + Serialize + DeserializeOwned + JsonSchema;

    /// The fields that are set and that this release does not implement.
    fn unsupported(&self) -> Vec<String>;

    /// Reads `object`'s spec. A field that these types lack, which newer CRDs may allow, is `Unsupported`.
    fn decode(object: &Object) -> Result<Self, DecodeError> {
        let spec = &object.json()["spec"];
        if spec.is_null() {
            return Err(DecodeError::Invalid { path: "spec".into(), message: "the field is missing".into() });
        }
        let mut fields = Vec::new();
        schema::unknown_fields(&schema::of_spec::<Self>(), spec, "spec", &mut fields);
        if fields.is_empty() { decode_at("spec", spec) } else { Err(DecodeError::Unsupported { fields }) }
    }

    /// Reads `object`'s status, which may be absent. Unknown fields ask for nothing, so they are passed over.
    fn decode_status(object: &Object) -> Result<Self::Status, DecodeError> {
        match &object.json()["status"] {
            Value::Null => Ok(Self::Status::default()),
            status => decode_at("status", status),
        }
    }
}

fn decode_at<T: DeserializeOwned>(root: &str, value: &Value) -> Result<T, DecodeError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = match error.path().iter().next() {
            Some(_) => format!("{root}.{}", error.path()),
            None => root.to_owned(),
        };
        DecodeError::Invalid { path, message: error.into_inner().to_string() }
    })
}

pub(crate) fn non_empty<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.filter(|text| !text.is_empty()))
}

pub(crate) fn set_fields(fields: &[(&str, bool)]) -> Vec<String> {
    fields.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| (*name).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{KustomizationSpec, KustomizationStatus};

    fn kustomization(edit: impl FnOnce(&mut Value)) -> Object {
        let mut json = json!({
            "kind": "Kustomization",
            "metadata": {"name": "apps"},
            "spec": {"interval": "1m0s", "prune": false, "sourceRef": {"kind": "GitRepository", "name": "a"}},
        });
        edit(&mut json);
        Object::new(json).unwrap()
    }

    fn error(edit: impl FnOnce(&mut Value)) -> String {
        KustomizationSpec::decode(&kustomization(edit)).unwrap_err().to_string()
    }

    #[test]
    fn errors_name_the_field() {
        assert_eq!(error(|o| o["spec"] = Value::Null), "spec: the field is missing");
        assert_eq!(error(|o| o["spec"] = json!({"prune": true})), "spec: missing field `sourceRef`");
        assert!(error(|o| o["spec"]["interval"] = "soon".into()).starts_with(r#"spec.interval: "soon" is not a"#));
        assert!(error(|o| o["spec"]["images"] = json!([{"name": 1}])).starts_with("spec.images[0].name: invalid type"));
    }

    #[test]
    fn unknown_spec_fields_are_unsupported_by_name() {
        let message = error(|o| {
            o["spec"]["dependsOn"] = json!([{"name": "a", "kind": "HelmRelease"}]);
            o["spec"]["rollout"] = json!({"steps": 2});
        });
        assert_eq!(message, "this release of Bowline does not implement spec.dependsOn[0].kind, spec.rollout");
    }

    #[test]
    fn free_form_fields_survive_a_round_trip() {
        let object = kustomization(|o| {
            o["spec"]["postBuild"] = json!({"substitute": {"anything": ""}});
            o["spec"]["patchesStrategicMerge"] = json!([{"kind": "Pod", "spec": {"any": null}}]);
            o["spec"]["patchesJson6902"] =
                json!([{"target": {}, "patch": [{"op": "add", "path": "/a", "value": null}]}]);
        });
        let spec = KustomizationSpec::decode(&object).unwrap();
        assert_eq!(serde_json::to_value(spec).unwrap(), object.json()["spec"]);
    }

    #[test]
    fn a_status_may_be_absent_or_newer() {
        assert_eq!(KustomizationSpec::decode_status(&kustomization(|_| ())), Ok(KustomizationStatus::default()));
        let newer = kustomization(|o| o["status"] = json!({"observedGeneration": 3, "rollout": 1}));
        assert_eq!(KustomizationSpec::decode_status(&newer).unwrap().observed_generation, Some(3));
    }
}
