//! What a command did or would do, as Kluctl spells it.

use std::fmt;

use bowline_manifest::{Object, ObjectId};
use serde::Serialize;

use super::FieldChange;

/// Secret values have been removed from all of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CommandResult {
    /// Those of which there is something to say, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub objects: Vec<ObjectResult>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Remark>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Remark>,
    /// The dry run failed, which keeps the command from changing anything.
    #[serde(skip)]
    pub is_refused: bool,
    #[serde(skip)]
    pub(super) totals: Counts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ObjectResult {
    #[serde(rename = "ref")]
    pub reference: Reference,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<FieldChange>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub new: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub orphan: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deleted: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hook: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub rendered_objects: usize,
    pub remote_objects: usize,
    pub applied_objects: usize,
    pub applied_hook_objects: usize,
    pub new_objects: usize,
    pub changed_objects: usize,
    pub orphan_objects: usize,
    pub deleted_objects: usize,
    pub total_changes: usize,
}

/// The default names no object.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Reference {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub group: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub version: String,
    pub kind: String,
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
}

/// An error or a warning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    #[serde(rename = "ref")]
    pub reference: Reference,
    pub message: String,
    #[serde(skip)]
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Deploy,
    /// Another unit has the object, which alone was skipped.
    Conflict,
    Prune,
}

impl CommandResult {
    pub fn counts(&self) -> Counts {
        let count = |is_it: fn(&ObjectResult) -> bool| self.objects.iter().filter(|object| is_it(object)).count();
        Counts {
            applied_hook_objects: count(|object| object.hook),
            new_objects: count(|object| object.new),
            changed_objects: count(|object| !object.changes.is_empty()),
            orphan_objects: count(|object| object.orphan),
            deleted_objects: count(|object| object.deleted),
            total_changes: self.objects.iter().map(|object| object.changes.len()).sum(),
            ..self.totals
        }
    }

    pub fn has_failed(&self, stage: Stage) -> bool {
        self.errors.iter().any(|error| error.stage == stage)
    }

    /// Such as `1 new/2 chg`.
    pub fn drift_message(&self) -> String {
        let Counts { new_objects, changed_objects, orphan_objects, deleted_objects, .. } = self.counts();
        let drift = [(new_objects, "new"), (changed_objects, "chg"), (orphan_objects, "orp"), (deleted_objects, "del")];
        if self.errors.is_empty() && drift.iter().all(|(count, _)| *count == 0) {
            return "no drift".into();
        }
        let parts = drift.into_iter().chain([(self.errors.len(), "err"), (self.warnings.len(), "wrn")]);
        let parts: Vec<_> =
            parts.filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
        parts.join("/")
    }

    pub fn add_orphan(&mut self, reference: Reference) {
        self.object(reference).orphan = true;
    }

    /// Its entry, which is added if need be.
    pub(super) fn object(&mut self, reference: Reference) -> &mut ObjectResult {
        let id = reference.id();
        let index = self.objects.binary_search_by_key(&id, |object| object.reference.id()).unwrap_or_else(|index| {
            self.objects.insert(index, ObjectResult { reference, ..ObjectResult::default() });
            index
        });
        &mut self.objects[index]
    }
}

impl Reference {
    pub fn id(&self) -> ObjectId {
        ObjectId::new(&self.group, &self.kind, &self.namespace, &self.name)
    }
}

impl From<&ObjectId> for Reference {
    fn from(id: &ObjectId) -> Self {
        let ObjectId { group, kind, namespace, name } = id.clone();
        Self { group, version: String::new(), kind, name, namespace }
    }
}

impl From<&Object> for Reference {
    fn from(object: &Object) -> Self {
        Self { version: object.version().to_owned(), ..Self::from(&object.id()) }
    }
}

impl Remark {
    pub fn new(stage: Stage, reference: Reference, message: String) -> Self {
        Self { reference, message, stage }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.reference.kind.is_empty() {
            write!(f, "{}: ", self.reference.id())?;
        }
        f.write_str(&self.message)
    }
}
