//! A unit's handle on one watched object.

use std::sync::Arc;

use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::UnitId;
use bowline_plan::health::Health;

use super::slot::{Dated, Slot, UNDATED};
use super::{Channel, Interest, Reading, Tracker, WatchKey};

/// What the watch had last reported when a read began. A 404 carries no version, but is at least this recent.
pub(crate) struct ReadStart(Option<Dated>);

pub(crate) struct Lens<'a> {
    pub(super) tracker: &'a Tracker,
    pub(super) key: WatchKey,
    pub(super) id: Arc<ObjectId>,
    pub(super) unit: Arc<UnitId>,
}

impl Lens<'_> {
    /// The unit's last reading, if the watch vouches that it still holds.
    pub(crate) fn recall(&self) -> Option<Reading> {
        self.recall_for(None).map(|(reading, _)| reading)
    }

    /// The object's UID, if its content is still what the unit verified against `expectation`.
    pub(crate) fn recall_verified(&self, expectation: Digest) -> Option<String> {
        match self.recall_for(Some(Interest::Content))? {
            (Reading::Present { uid, .. }, Some(verified)) if verified == expectation => Some(uid),
            _ => None,
        }
    }

    /// Whether the watch is about to tell how the object ended, or has done so since the unit's last reading.
    pub(crate) fn will_report_end(&self) -> bool {
        let will_report = self.with_slot(|slot, _, is_down| match slot.reported {
            Some((_, Reading::Present { .. })) => !is_down,
            _ => slot.is_overtaken(Interest::Health),
        });
        will_report.unwrap_or(false)
    }

    pub(crate) fn start_read(&self) -> ReadStart {
        ReadStart(self.with_slot(|slot, _, _| slot.reported.clone()).flatten())
    }

    /// Notes what the unit has read or written. What it had verified stands if the content is the same.
    pub(crate) fn record(&self, start: ReadStart, live: Option<&Object>) -> Reading {
        let recorded = self.with_slot(|slot, channel, _| {
            let start = match start.0 {
                // An undated report can be answered only by a read that began after it.
                Some((UNDATED, reading)) => {
                    slot.reported.take_if(|reported| reported.0 == UNDATED && reported.1 == reading);
                    Some((0, reading))
                }
                dated => dated,
            };
            let dated = match (live, start) {
                (Some(live), _) => slot.read(channel, live),
                (None, Some(gone @ (_, Reading::Absent { .. }))) => gone,
                // A verdict that the watch had reached is the last word, as it will say itself in a moment.
                (
                    None,
                    Some((version, Reading::Present { health: health @ (Health::Current | Health::Failed(_)), .. })),
                ) => (version, Reading::Absent { last_health: Some(health) }),
                (None, start) => (start.map_or(0, |(version, _)| version), Reading::Absent { last_health: None }),
            };
            if !slot.known.as_ref().is_some_and(|(_, known)| known.agrees_with(&dated.1, Interest::Content)) {
                slot.verified = None;
            }
            (slot.known.insert(dated).1.clone(), slot.is_overtaken(slot.interest))
        });
        let (reading, is_overtaken) = recorded.unwrap_or((Reading::Absent { last_health: None }, false));
        if is_overtaken {
            self.tracker.state.lock().wake(&self.unit);
        }
        reading
    }

    /// Notes that the last reading needs no write to meet `expectation`, or with `None`, that it may.
    pub(crate) fn verify(&self, expectation: Option<Digest>) {
        self.with_slot(|slot, _, _| slot.verified = expectation);
    }

    /// Takes the watch on this object away again.
    pub(crate) fn release(&self) {
        self.with_slot(|slot, _, _| slot.pass = 0);
    }

    fn recall_for(&self, interest: Option<Interest>) -> Option<(Reading, Option<Digest>)> {
        self.with_slot(|slot, _, is_down| {
            let holds = !is_down && !slot.is_overtaken(interest.unwrap_or(slot.interest));
            slot.known.clone().filter(|_| holds).map(|(_, reading)| (reading, slot.verified))
        })?
    }

    fn with_slot<T>(&self, use_slot: impl FnOnce(&mut Slot, Channel, bool) -> T) -> Option<T> {
        let mut state = self.tracker.state.lock();
        let watch = state.watches.get_mut(&self.key)?;
        Some(use_slot(watch.slots.get_mut(&self.id)?.get_mut(&self.unit)?, self.key.0, watch.is_down))
    }
}
