//! The labels and annotations by which kapp knows objects, and by which their authors instruct it.

use bowline_manifest::{Diagnostic, Object, ObjectId};
use md5::{Digest, Md5};

pub const APP_LABEL: &str = "kapp.k14s.io/app";
pub const IS_APP_LABEL: &str = "kapp.k14s.io/is-app";
pub(super) const ASSOCIATION_LABEL: &str = "kapp.k14s.io/association";
pub(super) const FIELD_MANAGER: &str = "kapp";

pub(super) const IDENTITY: &str = "kapp.k14s.io/identity";
pub(super) const ORIGINAL: &str = "kapp.k14s.io/original";
pub(super) const EXISTS: &str = "kapp.k14s.io/exists";
pub(super) const NOOP: &str = "kapp.k14s.io/noop";
pub(super) const NONCE: &str = "kapp.k14s.io/nonce";
pub(super) const RENEW_DURATION: &str = "kapp.k14s.io/renew-duration";
pub(super) const VERSIONED: &str = "kapp.k14s.io/versioned";
pub(super) const DELETE_STRATEGY: &str = "kapp.k14s.io/delete-strategy";

fn key(id: &ObjectId) -> String {
    format!("{}/{}/{}/{}", id.namespace, id.group, id.kind, id.name)
}

pub(super) fn association(id: &ObjectId) -> String {
    format!("v1.{}", hex::encode(Md5::digest(key(id))))
}

pub(super) fn identity(object: &Object) -> String {
    format!("v1;{};{}", key(&object.id()), object.api_version())
}

/// Whether the object was deployed, and did not merely inherit the app's label as Pods and Endpoints do.
pub fn is_deployed(live: &Object) -> bool {
    live.annotation(IDENTITY).is_some_and(|identity| identity.starts_with(&format!("v1;{};", key(&live.id()))))
}

/// An annotation whose value does not matter. It may be null.
pub(super) fn has(object: &Object, annotation: &str) -> bool {
    object.json()["metadata"]["annotations"].get(annotation).is_some()
}

/// The annotation `stem` and those named `stem.ANYTHING`, with their values.
pub(super) fn family<'a>(object: &'a Object, stem: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let annotations = object.json()["metadata"]["annotations"].as_object().into_iter().flatten();
    annotations
        .filter(move |(key, _)| key.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        .map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}

pub(super) fn problem(object: &Object, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("{}: {cause}", object.id())).at(object.origin().cloned())
}

/// Changes an object as JSON.
pub(super) fn edited(
    object: &Object,
    edit: impl FnOnce(&mut serde_json::Value) -> Result<(), String>,
) -> Result<Object, Diagnostic> {
    let mut json = object.json().clone();
    edit(&mut json).map_err(|cause| problem(object, cause))?;
    Ok(Object::new(json).map_err(|error| problem(object, error))?.with_origin(object.origin().cloned()))
}

/// Whether an object that only inherited the app's label asks to be deleted with the app.
pub fn is_owned_for_deletion(live: &Object) -> bool {
    has(live, "kapp.k14s.io/owned-for-deletion")
}

/// Removes kapp's copy of what it applied, and the annotations that go with that.
pub(super) fn remove_original(json: &mut serde_json::Value) {
    if let Some(annotations) = json.pointer_mut("/metadata/annotations").and_then(|it| it.as_object_mut()) {
        annotations.retain(|key, _| !key.starts_with(ORIGINAL));
    }
}
