//! What is kept of one object for one unit: its own last reading, and the watch's.

use std::sync::Arc;

use bowline_manifest::{Digest, Object};
use bowline_plan::UnitId;
use bowline_plan::apply::{content, fingerprint};
use bowline_plan::health::{Health, HealthRules};
use jiff::Timestamp;

use super::Channel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interest {
    Content,
    /// Content and health.
    Health,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// With the health that it had when it went, if a watch saw it go.
    Absent {
        last_health: Option<Health>,
    },
    Present {
        uid: String,
        fingerprint: Digest,
        terminating: bool,
        health: Health,
    },
}

impl Reading {
    pub(super) fn agrees_with(&self, other: &Self, interest: Interest) -> bool {
        match (self, other) {
            (
                Self::Present { uid, fingerprint, terminating, .. },
                Self::Present { uid: a, fingerprint: b, terminating: c, .. },
            ) if interest == Interest::Content => (uid, fingerprint, terminating) == (a, b, c),
            _ => self == other,
        }
    }
}

/// A reading and the resourceVersion that it was taken at, which orders the readings of one object.
pub(super) type Dated = (u64, Reading);

/// In place of a version that is unknown or not a number. Such a report counts as news, which at worst costs a read.
pub(super) const UNDATED: u64 = u64::MAX;

/// One unit's view of one object.
pub(super) struct Slot {
    pub(super) interest: Interest,
    pub(super) rules: HealthRules,
    /// The unit's own last reading.
    pub(super) known: Option<Dated>,
    /// The watch's last report.
    pub(super) reported: Option<Dated>,
    /// What the unit had checked `known` against.
    pub(super) verified: Option<Digest>,
    pub(super) pass: u64,
}

impl Slot {
    pub(super) fn read(&self, channel: Channel, live: &Object) -> Dated {
        let reading = Reading::Present {
            uid: live.uid().to_owned(),
            fingerprint: if channel == Channel::Managed { fingerprint(live) } else { Digest::of_json(&content(live)) },
            terminating: live.is_terminating(),
            health: self.rules.assess(live, Timestamp::now()),
        };
        (live.resource_version().parse().unwrap_or(UNDATED), reading)
    }

    pub(super) fn is_overtaken(&self, interest: Interest) -> bool {
        self.known.as_ref().zip(self.reported.as_ref()).is_some_and(|((read_at, known), (reported_at, reported))| {
            (reported_at > read_at || *reported_at == UNDATED) && !known.agrees_with(reported, interest)
        })
    }
}

/// The views of one object, in the order of their units. Nearly always there is one.
#[derive(Default)]
pub(super) struct Slots(Vec<(Arc<UnitId>, Slot)>);

impl Slots {
    pub(super) fn get_mut(&mut self, unit: &UnitId) -> Option<&mut Slot> {
        let place = self.place(unit).ok()?;
        Some(&mut self.0.get_mut(place)?.1)
    }

    pub(super) fn remove(&mut self, unit: &UnitId) -> Option<Slot> {
        let place = self.place(unit).ok()?;
        Some(self.0.remove(place).1)
    }

    pub(super) fn insert(&mut self, unit: Arc<UnitId>, slot: Slot) {
        self.remove(&unit);
        self.0.reserve_exact(1);
        self.0.insert(self.place(&unit).unwrap_or_else(|place| place), (unit, slot));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &(Arc<UnitId>, Slot)> {
        self.0.iter()
    }

    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        self.0.iter_mut().map(|(_, slot)| slot)
    }

    fn place(&self, unit: &UnitId) -> Result<usize, usize> {
        self.0.binary_search_by(|(owner, _)| owner.as_ref().cmp(unit))
    }
}
