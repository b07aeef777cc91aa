//! What a comparison finds. No text in it holds a secret value.

use bowline_manifest::ObjectId;
use bowline_plan::UnitId;
use serde_json::Value;

use crate::Location;

#[derive(Clone, Debug, Default)]
pub struct Forecast {
    /// By unit, and within one by object.
    pub changes: Vec<Change>,
    pub conflicts: Vec<Disagreement>,
    pub notices: Vec<Notice>,
    /// Those of the newer revision.
    pub units: Vec<UnitSummary>,
}

impl Forecast {
    /// Whether the cluster changes, or may.
    pub fn has_effect(&self) -> bool {
        !self.changes.is_empty()
            || self.conflicts.iter().any(|conflict| conflict.is_new)
            || self.notices.iter().any(|notice| notice.is_touched)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Create,
    Update,
    /// It passes to another unit, and keeps its UID.
    Move,
    Delete,
    /// Its deletion waits for approval, or for another unit.
    Hold,
    /// It stays, and no unit manages it any more.
    Orphan,
    /// A hook that the deploy runs.
    Hook,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub action: Action,
    pub object: ObjectId,
    /// As for a unit.
    pub cluster: Option<String>,
    pub unit: UnitId,
    /// The unit that a move takes it from.
    pub from: Option<UnitId>,
    /// In the older revision if the object has left Git.
    pub location: Option<Location>,
    pub fields: Vec<FieldChange>,
    /// Why it is held, orphaned or unknown, or on what condition it happens.
    pub reason: Option<String>,
    /// For `Unknown`: it has left its unit, and goes unless something else wants it.
    pub may_be_deleted: bool,
    /// What keeps the unit from doing it right after the merge.
    pub postponed: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    /// Such as `.spec.containers[name=web].image`.
    pub path: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// False if the difference lies in values that are not known, so there may be none.
    pub is_certain: bool,
}

/// Two units declare one object differently.
#[derive(Clone, Debug)]
pub struct Disagreement {
    pub object: ObjectId,
    /// Whose declaration is in force.
    pub holder: Option<UnitId>,
    pub rival: UnitId,
    /// Of the rival's declaration.
    pub location: Option<Location>,
    pub message: String,
    pub is_new: bool,
}

/// Something of which the changes tell less than all.
#[derive(Clone, Debug)]
pub struct Notice {
    pub kind: NoticeKind,
    /// A unit, or an object that another controller expands.
    pub subject: ObjectId,
    pub location: Option<Location>,
    pub message: String,
    /// Whether the two revisions differ in anything that is known to reach the subject.
    pub is_touched: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoticeKind {
    /// The controller cannot render the unit, and the older revision is not known to be at fault.
    Breaks,
    /// It could not at the older revision either.
    Broken,
    Unknown,
    /// The unit is rendered, with something left out or made up.
    Assumed,
}

#[derive(Clone, Debug)]
pub struct UnitSummary {
    pub id: UnitId,
    pub parent: Option<UnitId>,
    pub source: Option<ObjectId>,
    pub depends_on: Vec<ObjectId>,
    pub location: Option<Location>,
    pub state: UnitState,
    pub objects: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitState {
    Rendered,
    Broken,
    Unknown,
}
