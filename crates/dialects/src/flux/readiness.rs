//! What a unit needs to be ready before it rolls out, and when a served resource counts as that.

use bowline_api::names::condition::{HEALTHY, READY, STALLED};
use bowline_api::names::reason::{DELETION_HELD, OWNERSHIP_CONFLICT};
use bowline_api::{APP, SERVED_KINDS};
use bowline_expr::Predicate;
use bowline_manifest::{Object, ObjectId};
use serde_json::Value;

use crate::app;

pub struct Requirement {
    pub subject: Subject,
    /// Replaces the usual test. It sees the unit as `self` and the subject as `dep`.
    pub test: Option<Predicate>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Of a kind that Bowline serves.
    Known(ObjectId),
    /// Of a kind to be looked up as kubectl would. Without a namespace, one that needs it is in the unit's.
    Other { kind: String, namespace: Option<String>, name: String },
}

impl Subject {
    /// Reads `Kind/namespace/name` or `Kind/name`.
    pub(super) fn parse(word: &str, own_namespace: &str) -> Result<Self, String> {
        let (kind, namespace, name) = match word.split('/').collect::<Vec<_>>()[..] {
            [kind, namespace, name] if ![kind, namespace, name].contains(&"") => (kind, Some(namespace), name),
            [kind, name] if ![kind, name].contains(&"") => (kind, None, name),
            _ => return Err(format!("{word:?} is not of the form Kind/namespace/name")),
        };
        Ok(match SERVED_KINDS.iter().find(|served| served.kind.eq_ignore_ascii_case(kind)) {
            Some(served) => Self::Known(served.id(namespace.unwrap_or(own_namespace), name)),
            None => {
                Self::Other { kind: kind.to_owned(), namespace: namespace.map(str::to_owned), name: name.to_owned() }
            }
        })
    }
}

fn condition<'a>(resource: &'a Object, type_: &str) -> Option<&'a Value> {
    resource.json()["status"]["conditions"].as_array()?.iter().find(|condition| condition["type"] == type_)
}

pub fn is_ready(resource: &Object) -> bool {
    if resource.kind() == APP.kind {
        return app::is_ready(resource);
    }
    condition(resource, READY).is_some_and(|ready| ready["status"] == "True")
}

pub fn is_stalled(resource: &Object) -> bool {
    if resource.kind() == APP.kind {
        return app::is_stalled(resource);
    }
    condition(resource, STALLED).is_some()
}

/// Whether dependents may go ahead. A held deletion or a contested object leaves all else deployed and healthy.
pub fn is_usable(resource: &Object) -> bool {
    if resource.kind() == APP.kind {
        return app::is_usable(resource);
    }
    let status = &resource.json()["status"];
    let Some(ready) = condition(resource, READY) else { return false };
    let is_otherwise_fine = (ready["reason"] == DELETION_HELD || ready["reason"] == OWNERSHIP_CONFLICT)
        && condition(resource, HEALTHY).is_none_or(|healthy| healthy["status"] == "True");
    // An ExternalArtifact has a generation only in its conditions, if at all.
    let observed = status["observedGeneration"].as_i64().or(ready["observedGeneration"].as_i64());
    observed.is_none_or(|observed| Some(observed) == resource.generation())
        && !resource.is_terminating()
        && !crate::rollback::is_shown_on(resource)
        && (is_ready(resource) || is_otherwise_fine)
}
