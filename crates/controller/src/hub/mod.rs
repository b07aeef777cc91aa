//! What the controller's tasks share: the resources as last seen, the sources' files, and each other's mailboxes.

mod feeds;
mod offers;
mod preview;
mod resources;
mod sharing;
mod slots;
mod supply;
mod units;

use std::collections::{HashMap, HashSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use bowline_api::ServedKind;
use bowline_dialects::feed::is_feed;
use bowline_dialects::flux::FeatureGates;
use bowline_dialects::rollback::is_new_request;
use bowline_engine::Engine;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::UnitId;
use bowline_source::Fetcher;
use futures::FutureExt as _;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use self::feeds::Feeds;
pub(crate) use self::feeds::{Delivery, Errand};
pub(crate) use self::offers::Conclusion;
use self::resources::Resources;
use self::slots::Slots;
pub(crate) use self::slots::Urgency;
use self::supply::Supply;
pub(crate) use self::units::UnitDriver;
use crate::decoded::Decoded;
use crate::event_queue::EventQueue;
use crate::kapp::Census;
use crate::mailbox::Mailbox;
use crate::metrics::Tallies;
use crate::mirror::Change;
use crate::notify::Notifier;
use crate::peers::Bulletin;
use crate::preview::LocalFiles;
use crate::schedule::Backoff;
use crate::source::{Driver, Offer, feed};
use crate::turns::{Load, Turns};
use crate::{Options, Shard, Tenancy};

type Worker = BoxFuture<'static, ()>;
type Work = fn(Arc<Hub>, ObjectId, Arc<Mailbox>) -> Worker;

#[derive(Default)]
struct State {
    resources: Resources,
    mailboxes: HashMap<Arc<ObjectId>, Arc<Mailbox>>,
    offers: HashMap<Arc<ObjectId>, Offer>,
    /// For each resource, the units to wake at its next change.
    waiting: HashMap<ObjectId, HashSet<UnitId>>,
    /// For each source, those to wake when it next ends a check.
    awaiting_check: HashMap<ObjectId, HashSet<ObjectId>>,
    supply: Supply,
    /// The sources that units fetch for themselves.
    owned: Feeds,
    /// In a preview, the sources that need no further task.
    summoned: HashSet<ObjectId>,
    /// In a preview, what sources find in place of asking their servers.
    local: HashMap<ObjectId, Arc<LocalFiles>>,
}

pub(crate) struct Hub {
    pub(crate) engine: Engine,
    pub(crate) fetcher: Arc<Fetcher>,
    pub(crate) fetch_slots: Slots,
    /// The host and port in artifact URLs.
    pub(crate) advertised_address: String,
    pub(crate) tenancy: Tenancy,
    pub(crate) feature_gates: FeatureGates,
    pub(crate) allows_remote_bases: bool,
    pub(crate) notifier: Notifier,
    pub(crate) tallies: Tallies,
    /// To make requests.
    pub(crate) turns: Turns,
    /// To render ahead of one of `turns`, or to build a chart.
    pub(crate) render_turns: Turns,
    pub(crate) events: EventQueue,
    pub(crate) decoded: Decoded,
    pub(crate) census: Census,
    watched_namespace: Option<String>,
    ignored_groups: Vec<String>,
    shard: Option<Shard>,
    bulletins: mpsc::UnboundedSender<Bulletin>,
    state: Mutex<State>,
    spawn: mpsc::UnboundedSender<Worker>,
}

impl Hub {
    /// The receiver yields a worker for each resource that needs one.
    pub(crate) fn new(
        engine: Engine,
        fetcher: Arc<Fetcher>,
        advertised_address: String,
        bulletins: mpsc::UnboundedSender<Bulletin>,
        options: &Options,
    ) -> (Arc<Self>, mpsc::UnboundedReceiver<Worker>) {
        let (spawn, spawned) = mpsc::unbounded_channel();
        let (fetch_slots, state) = (Slots::new(options.namespace.clone()), Mutex::default());
        let Options { tenancy, feature_gates, allows_remote_bases, watched_namespace, ignored_groups, shard, .. } =
            options.clone();
        let hub = Self {
            engine,
            fetcher,
            fetch_slots,
            advertised_address,
            tenancy,
            feature_gates,
            allows_remote_bases,
            notifier: Notifier::default(),
            tallies: Tallies::default(),
            turns: Turns::new(Load::on_requests),
            render_turns: Turns::new(Load::on_renders),
            events: EventQueue::default(),
            decoded: Decoded::default(),
            census: Census::new(watched_namespace.as_deref()),
            watched_namespace,
            ignored_groups,
            shard,
            bulletins,
            state,
            spawn,
        };
        (Arc::new(hub), spawned)
    }

    /// Runs a task until it ends or the term does.
    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        // The receiver goes only when the controller stops.
        let _ = self.spawn.send(Box::pin(task));
    }

    pub(crate) fn serves(&self, id: &ObjectId) -> bool {
        self.watched_namespace.as_ref().is_none_or(|watched| *watched == id.namespace)
            && !self.ignored_groups.contains(&id.group)
    }

    pub(crate) fn resource(&self, id: &ObjectId) -> Option<Arc<Object>> {
        self.state.lock().resources.get(id)
    }

    /// All that this process reports on: resources, and deleted units whose ledgers remain.
    pub(crate) fn served(&self) -> Vec<ObjectId> {
        let mut ids: Vec<_> = self.state.lock().mailboxes.keys().map(|id| ObjectId::clone(id)).collect();
        ids.retain(|id| self.owns(id));
        ids
    }

    pub(crate) fn resources_of(&self, kind: &ServedKind) -> Vec<ObjectId> {
        self.state.lock().resources.keys().filter(|id| id.is(kind.group, kind.kind)).cloned().collect()
    }

    /// As `resource`, and `waiter` is woken when that next changes.
    pub(crate) fn resource_for(&self, waiter: &UnitId, id: &ObjectId) -> Option<Arc<Object>> {
        let mut state = self.state.lock();
        state.waiting.entry(id.clone()).or_default().insert(waiter.clone());
        state.resources.get(id)
    }

    pub(crate) fn stop_waiting(&self, waiter: &UnitId, id: &ObjectId) {
        let waiting = &mut self.state.lock().waiting;
        if waiting.get_mut(id).is_some_and(|waiters| waiters.remove(waiter) && waiters.is_empty()) {
            waiting.remove(id);
        }
    }

    /// Takes in what a watch has reported.
    pub(crate) fn observe(self: &Arc<Self>, id: &ObjectId, change: Change) {
        let mut state = self.state.lock();
        let known = state.resources.get(id);
        let resource = match change {
            Change::Present(object) if known.as_ref().is_some_and(|known| is_newer(known, &object)) => return,
            Change::Present(object) => Some(Arc::new(object)),
            Change::Gone(_) => None,
        };
        self.store(&mut state, id, resource);
    }

    /// Takes in the answer to a write of our own, so that the next pass need not wait for the watch.
    pub(crate) fn observe_written(self: &Arc<Self>, mut object: Object) {
        object.set_metadata("managedFields", None);
        let (id, mut state) = (object.id(), self.state.lock());
        if let Some(_known) = state.resources.get(&id).filter(|known| is_newer(&object, known)) {
            self.store(&mut state, &id, Some(Arc::new(object)));
        }
    }

    pub(crate) fn observe_ledger(self: &Arc<Self>, unit: &UnitId, change: &Change) {
        let version = matches!(change, Change::Present(_)).then(|| change.object().resource_version().to_owned());
        let mailbox = self.mailbox(&mut self.state.lock(), unit);
        mailbox.into_iter().for_each(|mailbox| mailbox.post(|mail| mail.ledger = Some(version.clone())));
    }

    pub(crate) fn wake(self: &Arc<Self>, id: &ObjectId) {
        self.mailbox(&mut self.state.lock(), id).into_iter().for_each(|mailbox| mailbox.wake());
    }

    /// Tells a task that its turn has come. A source knows what it has left to do, and must not fetch again for this.
    pub(crate) fn call(self: &Arc<Self>, id: &ObjectId) {
        let is_unit = UnitDriver::for_resource(id).is_some();
        self.mailbox(&mut self.state.lock(), id).into_iter().for_each(|it| it.post(|mail| mail.is_woken |= is_unit));
    }

    /// Ends a worker whose resource has gone, unless there is mail for it. Returns whether it may end.
    pub(crate) fn dismiss(&self, id: &ObjectId) -> bool {
        let mut state = self.state.lock();
        let is_idle = !state.resources.contains_key(id) && state.mailboxes.get(id).is_none_or(|it| it.is_empty());
        if is_idle {
            state.mailboxes.remove(id);
            self.tallies.forget(id);
            self.render_turns.end(id);
            state.stop_all_waits(id);
        }
        is_idle
    }

    /// The registry learns of a change before any task does, so no unit can take its siblings to be up to date.
    fn store(self: &Arc<Self>, state: &mut State, id: &ObjectId, resource: Option<Arc<Object>>) {
        let previous = state.resources.get(id);
        match &resource {
            Some(resource) => state.resources.insert(id, resource),
            None => state.resources.remove(id),
        }
        let premises =
            |resource: &Arc<Object>| (resource.uid().to_owned(), resource.generation(), resource.is_terminating());
        let is_superseded = previous.as_ref().map(premises) != resource.as_ref().map(premises);
        let annotations = |resource: &Arc<Object>| resource.json()["metadata"]["annotations"].clone();
        let is_selected = |resource: &Option<Arc<Object>>| resource.as_ref().map(|it| self.selects(it));
        let has_moved = is_selected(&previous) != is_selected(&resource);
        if has_moved && self.shard.is_some() && UnitDriver::for_resource(id).is_some() {
            self.engine.update(|registry| registry.set_elsewhere(id, is_selected(&resource) == Some(false)));
        }
        if is_superseded || has_moved || previous.as_ref().map(annotations) != resource.as_ref().map(annotations) {
            let mut concerned = self.describe(state, id, resource.as_deref());
            concerned.extend(state.supply.inputs(id).chain([id]).cloned());
            self.reassign(state, concerned);
        }
        match self.mailbox(state, id) {
            Some(mailbox) if is_superseded || is_new_request(previous.as_deref(), resource.as_deref()) => {
                mailbox.supersede()
            }
            mailbox => mailbox.into_iter().for_each(|mailbox| mailbox.post(|_| {})),
        }
        state.wake_waiters(id);
    }

    /// Tells the registry what a resource now says. Returns the sources that it read before.
    fn describe(self: &Arc<Self>, state: &mut State, id: &ObjectId, resource: Option<&Object>) -> Vec<ObjectId> {
        let mut inputs = Vec::new();
        if let Some(driver) = Driver::for_resource(id) {
            let mut described = resource.map(driver.describe);
            if let Some(described) = &mut described {
                described.inputs.retain(|input| self.tenancy.check_source(id, input).is_ok());
                inputs.clone_from(&described.inputs);
            }
            self.engine.update(|registry| registry.observe_source(id, described));
            state.notify_consumers(id, Mailbox::wake);
            state.end_wait_for_check(id);
        } else if let Some(driver) = UnitDriver::for_resource(id) {
            self.subscribe(state, id, resource.and_then(driver.subscribe));
            let described = resource.map(|it| (driver.describe)(&self.tenancy, it));
            inputs.extend(described.as_ref().and_then(|it| Some(it.lineage.as_ref()?.source.clone())));
            self.engine.update(|registry| registry.observe_unit(id, described));
        }
        state.set_inputs(id, &inputs)
    }

    /// The mailbox of a resource that this controller serves. Its worker is started if it has none.
    fn mailbox(self: &Arc<Self>, state: &mut State, id: &ObjectId) -> Option<Arc<Mailbox>> {
        if let Some(mailbox) = state.mailboxes.get(id) {
            return Some(mailbox.clone());
        }
        let mailbox = Arc::new(Mailbox::default());
        let work: Work = match Driver::for_resource(id) {
            _ if !self.serves(id) || !self.needs_task(state, id) => return None,
            Some(driver) => driver.work,
            None if is_feed(id) => |hub, id, mailbox| Box::pin(feed::work(hub, id, mailbox)),
            None => UnitDriver::for_resource(id)?.work,
        };
        // A preview runs its units itself, and summons the sources that they need.
        if !self.is_preview() || is_feed(id) {
            self.spawn(supervise(work, self.clone(), id.clone(), mailbox.clone()));
        }
        state.mailboxes.insert(state.resources.shared(id), mailbox.clone());
        Some(mailbox)
    }
}

impl State {
    /// Returns the inputs that `consumer` had.
    fn set_inputs(&mut self, consumer: &ObjectId, inputs: &[ObjectId]) -> Vec<ObjectId> {
        let shared = |id| self.resources.shared(id);
        self.supply.set(shared(consumer), inputs.iter().map(shared).collect())
    }

    fn wake_waiters(&mut self, id: &ObjectId) {
        let waiters = self.waiting.remove(id).unwrap_or_default();
        self.wake_all(waiters.iter());
    }

    fn stop_all_waits(&mut self, waiter: &UnitId) {
        self.waiting.retain(|_, waiters| {
            waiters.remove(waiter);
            !waiters.is_empty()
        });
    }
}

/// A bug that one resource sets off must not stop the others. Its worker starts again from what is stored.
async fn supervise(work: Work, hub: Arc<Hub>, id: ObjectId, mailbox: Arc<Mailbox>) {
    let mut backoff = Backoff::default();
    loop {
        let worker = AssertUnwindSafe(work(hub.clone(), id.clone(), mailbox.clone())).catch_unwind();
        match mailbox.revoked.run_until_cancelled(worker).await {
            None => return hub.after_revocation(&id),
            Some(Ok(())) => return,
            Some(Err(_)) => {}
        }
        tracing::error!(
            kind = id.kind,
            namespace = id.namespace,
            name = id.name,
            "the resource's task crashed, which is a bug in Bowline; its status may be stale"
        );
        Box::pin(mailbox.revoked.run_until_cancelled(tokio::time::sleep_until(backoff.next_retry()))).await;
        mailbox.wake();
    }
}

/// Whether `a` is a later state of the same object than `b`.
fn is_newer(a: &Object, b: &Object) -> bool {
    let version = |object: &Object| object.resource_version().parse::<u64>().ok();
    a.uid() == b.uid() && version(a).zip(version(b)).is_some_and(|(a, b)| a > b)
}
