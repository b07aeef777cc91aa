//! What a run through a graph did and found. A dialect derives its status from this and from nothing else.

use std::collections::BTreeSet;
use std::fmt;

use bowline_manifest::ObjectId;
use jiff::Timestamp;

use crate::health::Health;
use crate::{Conflict, Contest, Hold, OrphanReason, Target, UnitId, Yielded};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// Every step ran and succeeded, health aside.
    pub completed: bool,
    /// A newer revision or spec cut the run short, so it says nothing about success.
    pub interrupted: bool,
    pub failures: Vec<Failure>,
    pub changes: Vec<Change>,
    /// The repairs that were not made, for the steps that only report drift.
    pub drifted: Vec<Change>,
    pub conflicts: Vec<Conflict>,
    pub holds: Vec<Held>,
    /// Approves exactly `holds`.
    pub approval_token: Option<String>,
    /// The followed objects that are not healthy; `None` when health was not asked for or not reached.
    pub unhealthy: Option<Vec<(ObjectId, Health)>>,
    /// Deleted, and still kept by finalizers or a grace period.
    pub terminating: Vec<Terminating>,
    pub paused: Vec<(ObjectId, Timestamp)>,
    pub contested: Vec<Contest>,
    pub yielded: Vec<Yielded>,
    /// The fields that were not sent because the server does not know them.
    pub dropped: BTreeSet<(ObjectId, String)>,
    /// The objects that the unit holds, shares or deliberately leaves alone.
    pub inventory: Vec<Target>,
    /// How many objects the unit has left in clusters that it no longer works in.
    pub left_behind: usize,
    /// The resourceVersion of the last record that was written.
    pub record_version: Option<String>,
    /// When a pause or a back-off ends.
    pub look_again_at: Option<Timestamp>,
}

/// What a run tells while it goes on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Changed(Change),
    /// Told again whenever the reason changes.
    Waiting(ObjectId, String),
    /// An object that was waited for is as it should be.
    Reached(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Nothing had been written yet.
    Preflight,
    Apply,
    Delete,
    Await,
    Ledger,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub phase: Phase,
    pub object: Option<ObjectId>,
    /// The object's file and line.
    pub origin: Option<String>,
    pub cause: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(origin) = &self.origin {
            write!(f, "{origin}: ")?;
        }
        if let Some(object) = &self.object {
            write!(f, "{object}: ")?;
        }
        f.write_str(&self.cause)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub object: ObjectId,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Created,
    Configured,
    Recreated,
    /// It existed, and no unit held it.
    Adopted,
    /// The manifest had not changed: someone had deleted the object.
    Restored,
    /// The manifest had not changed: someone had edited these fields.
    Reverted {
        fields: Vec<String>,
        manager: Option<String>,
    },
    TakenOver {
        from: UnitId,
    },
    /// The server has confirmed that the object is gone.
    Deleted,
    Orphaned(OrphanReason),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    pub object: ObjectId,
    /// The file that last declared it.
    pub file: Option<String>,
    pub hold: Hold,
    /// The object is wanted, but can only be changed by deleting it first.
    pub is_replacement: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terminating {
    pub object: ObjectId,
    pub since: Timestamp,
    pub finalizers: Vec<String>,
}
