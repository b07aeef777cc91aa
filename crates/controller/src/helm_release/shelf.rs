//! A release's newest record and its objects, which cost far more to read than to keep, and a lot to keep.

use std::sync::Weak;

use bowline_dialects::helm::{Contents, Record, Revision};
use bowline_manifest::ObjectId;
use bowline_plan::PackedObject;

#[derive(Default)]
pub(super) struct Shelf {
    pub(super) record: Option<Shelved>,
    pub(super) contents: Option<(Weak<Record>, Weak<Contents>)>,
    /// The revisions as last listed, with the identity of the first record that the release can have.
    pub(super) listed: Option<(ObjectId, Vec<Revision>)>,
    pub(super) since: Since,
    /// The last pass found the release as its newest record has it, and had nothing left to do.
    pub(super) is_at_rest: bool,
}

impl Shelf {
    /// What held a moment ago in the last pass need not hold now.
    pub(super) fn begin_pass(&mut self) {
        if self.since != Since::Nothing {
            self.since = Since::Anything;
        }
    }
}

pub(super) struct Shelved {
    pub(super) of: (ObjectId, Revision),
    pub(super) secret: PackedObject,
    pub(super) decoded: Weak<Record>,
}

/// What the unit has done to its records since it listed them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Since {
    #[default]
    Nothing,
    /// Nothing, and this pass has only health to report, so it does not matter what others have done.
    Rested,
    /// It has released the shelved revision a moment ago.
    Released,
    Anything,
}
