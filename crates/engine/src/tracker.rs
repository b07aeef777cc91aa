//! Watches that wake a unit when an object is no longer as the unit last read it.
//!
//! A digest is kept of each object and no body. A unit never acts on what a watch says: it only learns that its own
//! last reading still holds, or that it must read again.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use bowline_cluster::{Cluster, Query, WatchEvent};
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::apply::{content, fingerprint};
use bowline_plan::health::{Health, HealthRules};
use bowline_plan::{Target, UnitId, marks};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;

/// Which watch reports on an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Channel {
    /// The one for all managed objects of its kind.
    Managed,
    /// One of its own, since it may not carry our label.
    Named,
    /// As `Named`, for an object that a render reads. It has a slot apart, which other readings do not refresh.
    Lookup,
}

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
    fn agrees_with(&self, other: &Self, interest: Interest) -> bool {
        match (self, other) {
            (
                Self::Present { uid, fingerprint, terminating, .. },
                Self::Present { uid: a, fingerprint: b, terminating: c, .. },
            ) if interest == Interest::Content => (uid, fingerprint, terminating) == (a, b, c),
            _ => self == other,
        }
    }
}

type WatchKey = (Channel, Query);

/// A reading and the resourceVersion that it was taken at, which orders the readings of one object.
type Dated = (u64, Reading);

/// One unit's view of one object.
struct Slot {
    interest: Interest,
    rules: HealthRules,
    /// The unit's own last reading.
    known: Option<Dated>,
    /// The watch's last report.
    reported: Option<Dated>,
    /// What the unit had checked `known` against.
    verified: Option<Digest>,
    pass: u64,
}

impl Slot {
    fn read(&self, channel: Channel, live: &Object) -> Dated {
        let reading = Reading::Present {
            uid: live.uid().to_owned(),
            fingerprint: if channel == Channel::Managed { fingerprint(live) } else { Digest::of_json(&content(live)) },
            terminating: live.is_terminating(),
            health: self.rules.assess(live, Timestamp::now()),
        };
        // A version that is not a number counts as newer than any, which at worst costs a read.
        (live.resource_version().parse().unwrap_or(u64::MAX), reading)
    }

    fn is_overtaken(&self, interest: Interest) -> bool {
        self.known.as_ref().zip(self.reported.as_ref()).is_some_and(|((read_at, known), (reported_at, reported))| {
            (reported_at > read_at || *reported_at == u64::MAX) && !known.agrees_with(reported, interest)
        })
    }
}

struct Watch {
    slots: HashMap<ObjectId, HashMap<UnitId, Slot>>,
    is_down: bool,
    /// During a listing, the objects that it has named so far.
    listed: Option<HashSet<ObjectId>>,
    task: AbortHandle,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

#[derive(Default)]
struct Watcher {
    pass: u64,
    subjects: HashSet<(WatchKey, ObjectId)>,
    changes: watch::Sender<()>,
}

struct State {
    watches: HashMap<WatchKey, Watch>,
    units: HashMap<UnitId, Watcher>,
    wake: mpsc::UnboundedSender<UnitId>,
}

impl State {
    fn wake(&self, unit: &UnitId) {
        self.units.get(unit).into_iter().for_each(|watcher| watcher.changes.send_replace(()));
        let _ = self.wake.send(unit.clone());
    }

    fn handle(&mut self, key: &WatchKey, event: WatchEvent) {
        let Some(watch) = self.watches.get_mut(key) else { return };
        let channel = key.0;
        // A watch for one object may have been asked for with a namespace that its kind does not have.
        let named = watch.slots.keys().next().filter(|_| channel != Channel::Managed).cloned();
        let subject = |object: &Object| named.clone().unwrap_or_else(|| object.id());
        let mut touched = Vec::new();
        match event {
            WatchEvent::Failed(error) => {
                if !std::mem::replace(&mut watch.is_down, true) {
                    tracing::debug!("a watch is down, so its units read at their intervals: {error}");
                }
            }
            WatchEvent::Resumed => watch.is_down = false,
            WatchEvent::Listing => {
                watch.listed = Some(HashSet::new());
                // After a restore, versions may have gone backwards.
                let slots = watch.slots.values_mut().flat_map(HashMap::values_mut).filter(|_| watch.is_down);
                slots.filter_map(|slot| slot.known.as_mut()).for_each(|(version, _)| *version = 0);
            }
            WatchEvent::Listed => {
                watch.is_down = false;
                let listed = watch.listed.take().unwrap_or_default();
                for (id, slots) in watch.slots.iter_mut().filter(|(id, _)| !listed.contains(id)) {
                    let present =
                        slots.values_mut().filter(|slot| matches!(slot.known, Some((_, Reading::Present { .. }))));
                    present.for_each(|slot| slot.reported = Some((u64::MAX, Reading::Absent { last_health: None })));
                    touched.push(id.clone());
                }
            }
            WatchEvent::Changed(live) => {
                let slots = watch.slots.get_mut(&subject(&live)).into_iter().flat_map(HashMap::values_mut);
                slots.for_each(|slot| slot.reported = Some(slot.read(channel, &live)));
                watch.listed.iter_mut().for_each(|listed| listed.extend([subject(&live)]));
                touched.push(subject(&live));
            }
            WatchEvent::Deleted(mut last) => {
                last.set_metadata("deletionTimestamp", None);
                last.set_metadata("generation", None);
                for slot in watch.slots.get_mut(&subject(&last)).into_iter().flat_map(HashMap::values_mut) {
                    let last_health = Some(slot.rules.assess(&last, Timestamp::now()));
                    slot.reported = Some((slot.read(channel, &last).0, Reading::Absent { last_health }));
                }
                touched.push(subject(&last));
            }
        }
        let slots = touched.iter().filter_map(|id| watch.slots.get(id)).flatten();
        let overtaken: HashSet<_> =
            slots.filter(|(_, slot)| slot.is_overtaken(slot.interest)).map(|(unit, _)| unit.clone()).collect();
        overtaken.iter().for_each(|unit| self.wake(unit));
    }

    fn release(&mut self, unit: &UnitId, keep: impl Fn(&Slot, u64) -> bool) {
        let Some(watcher) = self.units.get_mut(unit) else { return };
        let pass = watcher.pass;
        watcher.subjects.retain(|(key, id)| {
            let Some(watch) = self.watches.get_mut(key) else { return false };
            let slots = watch.slots.entry(id.clone()).or_default();
            slots.retain(|owner, slot| owner != unit || keep(slot, pass));
            let is_kept = slots.contains_key(unit);
            if slots.is_empty() {
                watch.slots.remove(id);
            }
            is_kept
        });
        self.watches.retain(|_, watch| !watch.slots.is_empty());
    }
}

pub(crate) struct Tracker {
    cluster: Cluster,
    state: Arc<Mutex<State>>,
}

impl Tracker {
    pub(crate) fn new(cluster: Cluster, wake: mpsc::UnboundedSender<UnitId>) -> Self {
        Self { cluster, state: Arc::new(Mutex::new(State { watches: HashMap::new(), units: HashMap::new(), wake })) }
    }

    pub(crate) fn begin_pass(&self, unit: &UnitId) {
        self.state.lock().units.entry(unit.clone()).or_default().pass += 1;
    }

    /// Stops watching what the unit has not looked at in this pass.
    pub(crate) fn drop_unused(&self, unit: &UnitId) {
        self.state.lock().release(unit, |slot, pass| slot.pass == pass);
    }

    pub(crate) fn forget(&self, unit: &UnitId) {
        let mut state = self.state.lock();
        state.release(unit, |_, _| false);
        state.units.remove(unit);
    }

    /// Fires whenever the unit is woken.
    pub(crate) fn changes(&self, unit: &UnitId) -> watch::Receiver<()> {
        self.state.lock().units.entry(unit.clone()).or_default().changes.subscribe()
    }

    /// Watches an object for a unit. Take the lens before reading, so that no change after the read is missed.
    pub(crate) fn lens(
        &self,
        unit: &UnitId,
        target: &Target,
        channel: Channel,
        interest: Interest,
        rules: &HealthRules,
    ) -> Lens<'_> {
        let query = match channel {
            Channel::Managed => Query::new(target.id.group_kind()).labels(marks::MANAGED),
            Channel::Named | Channel::Lookup => Query::object(&target.id),
        };
        let key = (channel, query.version(target.version.as_deref()));
        let mut state = self.state.lock();
        let watcher = state.units.entry(unit.clone()).or_default();
        watcher.subjects.insert((key.clone(), target.id.clone()));
        let pass = watcher.pass;
        let watch = state.watches.entry(key.clone()).or_insert_with(|| {
            let task =
                tokio::spawn(follow(self.cluster.watch(key.1.clone()), key.clone(), Arc::downgrade(&self.state)));
            Watch { slots: HashMap::new(), is_down: false, listed: None, task: task.abort_handle() }
        });
        let slots = watch.slots.entry(target.id.clone()).or_default();
        let (known, reported, verified) = slots
            .remove(unit)
            .filter(|it| it.rules == *rules)
            .map_or((None, None, None), |it| (it.known, it.reported, it.verified));
        slots.insert(unit.clone(), Slot { interest, rules: rules.clone(), known, reported, verified, pass });
        Lens { tracker: self, key, id: target.id.clone(), unit: unit.clone() }
    }
}

async fn follow(mut events: mpsc::Receiver<WatchEvent>, key: WatchKey, state: Weak<Mutex<State>>) {
    while let Some(event) = events.recv().await
        && let Some(state) = state.upgrade()
    {
        state.lock().handle(&key, event);
    }
}

/// What the watch had last reported when a read began. A 404 carries no version, but is at least this recent.
pub(crate) struct ReadStart(Option<Dated>);

pub(crate) struct Lens<'a> {
    tracker: &'a Tracker,
    key: WatchKey,
    id: ObjectId,
    unit: UnitId,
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

    pub(crate) fn start_read(&self) -> ReadStart {
        ReadStart(self.with_slot(|slot, _, _| slot.reported.clone()).flatten())
    }

    /// Notes what the unit has read or written. What it had verified stands if the content is the same.
    pub(crate) fn record(&self, start: ReadStart, live: Option<&Object>) -> Reading {
        let recorded = self.with_slot(|slot, channel, _| {
            if slot.reported == start.0 && start.0.as_ref().is_some_and(|(version, _)| *version == u64::MAX) {
                slot.reported = None;
            }
            let dated = match (live, start.0) {
                (Some(live), _) => slot.read(channel, live),
                (None, Some((version, absent @ Reading::Absent { .. }))) => (version % u64::MAX, absent),
                (None, start) => {
                    (start.map_or(0, |(version, _)| version % u64::MAX), Reading::Absent { last_health: None })
                }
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
