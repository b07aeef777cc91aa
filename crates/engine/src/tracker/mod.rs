//! Watches that wake a unit when an object is no longer as the unit last read it.
//!
//! A digest is kept of each object and no body. A unit never acts on what a watch says: it only learns that its own
//! last reading still holds, or that it must read again.

mod lens;
mod slot;

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, Weak};

use bowline_cluster::{Cluster, Query, WatchEvent};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::health::HealthRules;
use bowline_plan::{Target, UnitId, marks};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;

pub(crate) use self::lens::Lens;
pub(crate) use self::slot::{Interest, Reading};
use self::slot::{Slot, Slots, UNDATED};

/// Which watch reports on an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Channel {
    /// The one for all managed objects of its kind.
    Managed,
    /// One of its own, since it may not carry our label.
    Named,
    /// As `Named`, for an object that a render reads. It has a slot apart, which other readings do not refresh.
    Lookup,
    /// As `Lookup`, for the Secret that has the unit's kubeconfig.
    Kubeconfig,
}

/// Which of the ConfigMaps and Secrets that units read take effect at once. The others do so at the unit's interval.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ConfigWatch {
    #[default]
    All,
    /// Those that match this label selector.
    Labelled(String),
    Nothing,
}

/// Shared by all that is watched through it.
type WatchKey = Arc<(Channel, Query)>;

struct Watch {
    slots: HashMap<Arc<ObjectId>, Slots>,
    is_down: bool,
    /// During a listing, the objects that it has named so far.
    listed: Option<HashSet<ObjectId>>,
    /// `None` for an object that is not to be watched.
    task: Option<AbortHandle>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.iter().for_each(AbortHandle::abort);
    }
}

#[derive(Default)]
struct Watcher {
    pass: u64,
    subjects: HashSet<(WatchKey, Arc<ObjectId>)>,
    changes: watch::Sender<()>,
}

struct State {
    watches: HashMap<WatchKey, Watch>,
    units: HashMap<Arc<UnitId>, Watcher>,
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
        let named = watch.slots.keys().next().filter(|_| channel != Channel::Managed).map(|id| ObjectId::clone(id));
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
                let slots = watch.slots.values_mut().flat_map(Slots::values_mut).filter(|_| watch.is_down);
                slots.filter_map(|slot| slot.known.as_mut()).for_each(|(version, _)| *version = 0);
            }
            WatchEvent::Listed => {
                watch.is_down = false;
                let listed = watch.listed.take().unwrap_or_default();
                for (id, slots) in watch.slots.iter_mut().filter(|(id, _)| !listed.contains(id.as_ref())) {
                    let is_present = |it: &Option<_>| matches!(it, Some((_, Reading::Present { .. })));
                    let present =
                        slots.values_mut().filter(|slot| is_present(&slot.known) || is_present(&slot.reported));
                    present.for_each(|slot| slot.reported = Some((UNDATED, Reading::Absent { last_health: None })));
                    touched.push(ObjectId::clone(id));
                }
            }
            WatchEvent::Changed(live) => {
                let slots = watch.slots.get_mut(&subject(&live)).into_iter().flat_map(Slots::values_mut);
                slots.for_each(|slot| slot.reported = Some(slot.read(channel, &live)));
                watch.listed.iter_mut().for_each(|listed| listed.extend([subject(&live)]));
                touched.push(subject(&live));
            }
            WatchEvent::Deleted(mut last) => {
                last.set_metadata("deletionTimestamp", None);
                last.set_metadata("generation", None);
                for slot in watch.slots.get_mut(&subject(&last)).into_iter().flat_map(Slots::values_mut) {
                    let last_health = Some(slot.rules.assess(&last, Timestamp::now()));
                    slot.reported = Some((slot.read(channel, &last).0, Reading::Absent { last_health }));
                }
                touched.push(subject(&last));
            }
        }
        let slots = touched.iter().filter_map(|id| watch.slots.get(id)).flat_map(Slots::iter);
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
            let is_kept = slots.get_mut(unit).is_some_and(|slot| keep(slot, pass));
            if !is_kept {
                slots.remove(unit);
            }
            if slots.is_empty() {
                watch.slots.remove(id);
            }
            is_kept
        });
        self.watches.retain(|_, watch| !watch.slots.is_empty());
    }
}

#[derive(Clone)]
pub(crate) struct Tracker {
    cluster: Cluster,
    pub(crate) configs: ConfigWatch,
    state: Arc<Mutex<State>>,
}

impl Tracker {
    pub(crate) fn new(cluster: Cluster, configs: ConfigWatch, wake: mpsc::UnboundedSender<UnitId>) -> Self {
        let state = State { watches: HashMap::new(), units: HashMap::new(), wake };
        Self { cluster, configs, state: Arc::new(Mutex::new(state)) }
    }

    /// One for another cluster, which wakes the same units.
    pub(crate) fn for_cluster(&self, cluster: Cluster) -> Self {
        Self::new(cluster, self.configs.clone(), self.state.lock().wake.clone())
    }

    pub(crate) fn begin_pass(&self, unit: &UnitId) {
        self.state.lock().units.entry(unit.clone().into()).or_default().pass += 1;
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

    /// Whether working watches show that only the health of what the unit has read can have changed.
    pub(crate) fn vouches_for(&self, unit: &UnitId) -> bool {
        let state = &mut *self.state.lock();
        state.units.get(unit).into_iter().flat_map(|watcher| &watcher.subjects).all(|(key, id)| {
            let watch = state.watches.get_mut(key).filter(|watch| !watch.is_down && watch.listed.is_none());
            let slot = watch.and_then(|watch| watch.slots.get_mut(id)?.get_mut(unit));
            slot.is_some_and(|slot| slot.known.is_some() && !slot.is_overtaken(Interest::Content))
        })
    }

    /// Fires whenever the unit is woken.
    pub(crate) fn changes(&self, unit: &UnitId) -> watch::Receiver<()> {
        self.state.lock().units.entry(unit.clone().into()).or_default().changes.subscribe()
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
        let is_config = matches!(channel, Channel::Lookup | Channel::Kubeconfig);
        let query = match (channel, &self.configs) {
            (Channel::Managed, _) => Query::new(target.id.group_kind()).labels(marks::MANAGED),
            (_, ConfigWatch::Labelled(selector)) if is_config => Query::object(&target.id).labels(selector.as_str()),
            _ => Query::object(&target.id),
        };
        let key = (channel, query.version(target.version.as_deref()));
        let mut state = self.state.lock();
        let (key, unit) = (shared(Some(&state.watches), &key), shared(Some(&state.units), unit));
        let id = shared(state.watches.get(&key).map(|watch| &watch.slots), &target.id);
        let watcher = state.units.entry(unit.clone()).or_default();
        watcher.subjects.insert((key.clone(), id.clone()));
        let pass = watcher.pass;
        let watch = state.watches.entry(key.clone()).or_insert_with(|| {
            let task = (!is_config || self.configs != ConfigWatch::Nothing).then(|| {
                tokio::spawn(follow(self.cluster.watch(key.1.clone()), key.clone(), Arc::downgrade(&self.state)))
            });
            Watch { slots: HashMap::new(), is_down: false, listed: None, task: task.map(|task| task.abort_handle()) }
        });
        let slots = watch.slots.entry(id.clone()).or_default();
        let (known, reported, verified) = slots
            .remove(&unit)
            .filter(|it| it.rules == *rules)
            .map_or((None, None, None), |it| (it.known, it.reported, it.verified));
        slots.insert(unit.clone(), Slot { interest, rules: rules.clone(), known, reported, verified, pass });
        Lens { tracker: self, key, id, unit }
    }
}

/// The map's own copy of a key, if it has one.
fn shared<K: Clone + Eq + Hash, V>(map: Option<&HashMap<Arc<K>, V>>, key: &K) -> Arc<K> {
    map.and_then(|map| map.get_key_value(key)).map_or_else(|| Arc::new(key.clone()), |(known, _)| known.clone())
}

async fn follow(mut events: mpsc::Receiver<WatchEvent>, key: WatchKey, state: Weak<Mutex<State>>) {
    while let Some(event) = events.recv().await
        && let Some(state) = state.upgrade()
    {
        state.lock().handle(&key, event);
    }
}
