//! What a run through a graph would do, found without a write.

use bowline_manifest::{Object, ObjectId};

use crate::{Conflict, Failure, Hold, OrphanReason, Role, UnitId, Yielded};

#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// In the order of the graph's steps.
    pub effects: Vec<Effect>,
    /// With any of these, the run would write nothing or would not finish.
    pub failures: Vec<Failure>,
    pub conflicts: Vec<Conflict>,
    pub yielded: Vec<Yielded>,
}

#[derive(Clone, Debug)]
pub struct Effect {
    pub object: ObjectId,
    pub role: Role,
    pub prospect: Prospect,
    /// The file and line that declare it, or last did.
    pub origin: Option<String>,
    /// `None` if it does not exist, or a watch has vouched that it is unchanged.
    pub live: Option<Object>,
    /// What a write would leave: the server's dry run, or the manifest where that cannot be had yet.
    pub result: Option<Object>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prospect {
    Create,
    Update,
    /// It exists, and is not the unit's so far.
    Adopt,
    Recreate,
    Unchanged,
    /// Wanted, and not written: it is excluded, paused, shared or another unit's.
    Leave,
    Delete,
    Orphan(OrphanReason),
    Hold(Hold),
    /// It stays for another unit, which wants it.
    Handover(UnitId),
}

impl Prospect {
    /// Whether the cluster would change.
    pub fn writes(&self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Adopt | Self::Recreate | Self::Delete)
    }
}
