//! The steps that dialects lower to and the executor runs.

use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::{Diagnostic, Digest, GroupKind, Object, ObjectId};
use serde::{Deserialize, Serialize};

use crate::{Arbiter, Lineage, Rebase};

#[derive(Clone, Debug)]
pub enum Step {
    Apply(Apply),
    Delete(Delete),
    Await(Await),
    /// Does nothing: it joins edges, so that a stage needs one edge a step.
    Barrier,
    /// Writes a dialect's own bookkeeping. It carries no marks and is never pruned.
    WriteRecord(Arc<Object>),
}

/// A rendered object whose identity is settled, without any unit's labels or marks.
#[derive(Debug, PartialEq)]
pub struct Desired {
    pub id: ObjectId,
    pub digest: Digest,
    pub object: Object,
}

impl Desired {
    pub fn new(object: Object) -> Arc<Self> {
        Arc::new(Self { id: object.id(), digest: Digest::of_json(object.json()), object })
    }

    /// Settles identities for a dialect that gives no namespace by default. A kind that is not known stays as written.
    pub fn settle(
        objects: Vec<Object>,
        is_namespaced: impl Fn(&GroupKind) -> Option<bool>,
    ) -> Result<Vec<Arc<Self>>, Diagnostic> {
        let mut seen = std::collections::HashMap::new();
        let mut identified = Vec::with_capacity(objects.len());
        for mut object in objects {
            let problem = |message: String| Diagnostic::new(message).at(object.origin().cloned());
            match is_namespaced(&object.id().group_kind()) {
                Some(false) => object.set_metadata("namespace", None),
                Some(true) if object.namespace().is_empty() => {
                    let hint = "set metadata.namespace, or give the unit a target namespace";
                    return Err(problem(format!("{}: namespace not specified", object.id())).with_hint(hint));
                }
                _ => {}
            }
            let desired = Self::new(object);
            if let Some(first) = seen.insert(desired.id.clone(), desired.origin()) {
                let message =
                    format!("{} is also declared in {}", desired.id, first.unwrap_or_else(|| "this unit".into()));
                let hint = "its kind has no namespaces, so the two are one object; remove one";
                return Err(Diagnostic::new(message).at(desired.object.origin().cloned()).with_hint(hint));
            }
            identified.push(desired);
        }
        Ok(identified)
    }

    /// Enough of an object to claim it without writing it.
    pub fn bare(id: &ObjectId, version: &str) -> Option<Arc<Self>> {
        let api_version = format!("{}/{version}", id.group).trim_start_matches('/').to_owned();
        let json = serde_json::json!({"apiVersion": api_version, "kind": id.kind, "metadata": {"name": id.name}});
        let mut object = Object::new(json).ok()?;
        object.set_metadata("namespace", Some(id.namespace.as_str()).filter(|it| !it.is_empty()).map(Into::into));
        Some(Self::new(object))
    }

    /// The file and line, as the ledger keeps them.
    pub fn origin(&self) -> Option<String> {
        self.object.origin().map(ToString::to_string)
    }
}

#[derive(Clone, Debug)]
pub struct Apply {
    pub desired: Arc<Desired>,
    pub role: Role,
    pub when: When,
    pub recreate: Recreate,
    /// When the server refuses to apply a change, the whole object is sent in place of the live one.
    pub replaces: bool,
    pub check: Check,
    pub drift: Drift,
    /// JSON pointers to fields that are set on creation and then left to others.
    pub ignore: Vec<String>,
    /// Set when the object is itself a unit or a source.
    pub nested: Option<Nested>,
    pub rebase: Option<Arc<dyn Rebase>>,
    pub arbiter: Option<Arc<dyn Arbiter>>,
}

impl Apply {
    pub fn new(desired: Arc<Desired>) -> Self {
        Self {
            desired,
            role: Role::Managed,
            when: When::Always,
            recreate: Recreate::Never,
            replaces: false,
            check: Check::Full,
            drift: Drift::Repair,
            ignore: Vec::new(),
            nested: None,
            rebase: None,
            arbiter: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Managed,
    /// Made for one run: it is owned and guarded, but drift in it wakes no one.
    Hook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum When {
    Always,
    IfAbsent,
    /// Wanted, so never pruned, but not written.
    Never,
}

/// What to do when an object that has been applied is no longer as wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drift {
    Repair,
    Report,
    Ignore,
}

/// What to do when the server accepts the object as new but not as a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recreate {
    Never,
    /// Delete and create it, unless the deletion is dangerous.
    Guarded,
    /// As `Guarded`, and for every change, even one that the server would accept.
    OnChange,
}

/// How much of the preflight's verdict counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Full,
    /// An earlier hook or barrier may make the object acceptable, so only its schema is checked in advance.
    Schema,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Nested {
    /// A unit that this controller serves, with what it deploys if its spec can be read.
    Unit(Option<Lineage>),
    /// A source that this controller serves.
    Source,
    /// A unit that some other controller serves.
    Elsewhere,
}

#[derive(Clone, Debug)]
pub struct Delete {
    pub id: ObjectId,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The ledger has the object and the unit wants it no more.
    Unwanted(Disposal),
    /// The user named it, as in a hook's delete policy.
    Declared,
}

/// What a unit does with the objects that it lets go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Disposal {
    Delete,
    Orphan,
}

#[derive(Clone, Debug)]
pub struct Await {
    pub targets: Vec<Target>,
    pub until: Until,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub id: ObjectId,
    /// `None` is the version that the server prefers.
    pub version: Option<String>,
}

impl From<&Desired> for Target {
    fn from(desired: &Desired) -> Self {
        Self { id: desired.id.clone(), version: Some(desired.object.version().to_owned()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// Blocks until all are healthy; fails when one fails or the time is up.
    Healthy(Duration),
    /// As `Healthy`, where an object also passes if the dialect's judge says that it unblocks what follows.
    Unblocked(Duration),
    /// Blocks until the Jobs and Pods among them have run to their end, even if the run is superseded meanwhile.
    Finished(Duration),
    /// Blocks until all exist, whoever makes them; fails when the time is up.
    Present(Duration),
    /// Blocks until those that are being deleted have gone; fails when the time is up.
    Gone(Duration),
    /// Never blocks: reports health as it is now, and wakes the unit whenever it changes.
    Followed(Coverage),
}

/// Whether a wait counts the objects that the unit leaves alone or has lost to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Applied,
    /// The user named the targets, so each counts whoever writes it.
    Named,
}
