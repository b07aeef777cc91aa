//! The sources that units own. They have no resource, and run for as long as some unit subscribes to them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use bowline_dialects::feed::{Feed, Subscription, source_of};
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::UnitId;
use bowline_plan::registry::{Incarnation, SourceResource, SourceRole};
use jiff::Timestamp;

use super::{Conclusion, Hub, State};
use crate::source::{Offer, Snapshot, feed};

#[derive(Default)]
pub(super) struct Feeds {
    running: HashMap<ObjectId, Running>,
    /// For each unit, its source and the feeds that make it up.
    subscriptions: HashMap<UnitId, (ObjectId, Vec<ObjectId>)>,
}

impl Feeds {
    pub(super) fn is_running(&self, id: &ObjectId) -> bool {
        self.running.contains_key(id)
    }

    pub(super) fn forget_checks(&mut self, id: &ObjectId) {
        self.running.get_mut(id).into_iter().for_each(|feed| (feed.begun, feed.last) = (None, None));
    }
}

/// What the task of a feed is to do.
#[derive(Clone)]
pub(crate) enum Errand {
    Fetch(Arc<Feed>),
    /// Puts the files of these feeds side by side.
    Combine(Vec<ObjectId>),
}

struct Running {
    errand: Errand,
    origin: Digest,
    /// With the interval that each asks for.
    subscribers: HashMap<UnitId, Duration>,
    /// Those to wake when the next check ends.
    askers: HashSet<UnitId>,
    /// When the newest check began, be it still under way.
    begun: Option<Timestamp>,
    last: Option<Check>,
}

struct Check {
    started: Timestamp,
    ended: Timestamp,
    failure: Option<String>,
}

/// What a unit's feeds have for it.
pub(crate) struct Delivery {
    /// The last files that were fetched. A failure does not take them away.
    pub(crate) snapshot: Option<Arc<Snapshot>>,
    pub(crate) failure: Option<String>,
    pub(crate) started: Timestamp,
    pub(crate) ended: Timestamp,
}

impl Hub {
    /// What `source` has for `unit`, by checks that began no earlier than `fresh_since`. Without an answer yet, the
    /// checks are set off, and the unit is woken when they have ended.
    pub(crate) fn delivery(
        &self,
        unit: &UnitId,
        source: &ObjectId,
        fresh_since: Option<Timestamp>,
    ) -> Option<Delivery> {
        let state = &mut *self.state.lock();
        let Feeds { running, subscriptions } = &mut state.owned;
        // Another source means a newer spec, whose pass is on its way.
        let (_, feeds) = subscriptions.get(unit).filter(|(subscribed, _)| subscribed == source)?;
        let mut is_pending = false;
        for id in feeds.iter().chain([source]) {
            let (feed, since) = (running.get_mut(id)?, fresh_since.filter(|_| feeds.contains(id)));
            let is_behind = !feeds.contains(id) && self.engine.read(|it| it.pending_source(id) == Some(id));
            if is_behind || feed.last.as_ref().is_none_or(|check| Some(check.started) < since) {
                is_pending = true;
                feed.askers.insert(unit.clone());
                state.mailboxes.get(id).filter(|_| feed.begun < since).into_iter().for_each(|it| it.wake());
            }
        }
        let checks = || feeds.iter().chain([source]).filter_map(|id| running.get(id)?.last.as_ref());
        (!is_pending).then_some(Delivery {
            snapshot: state.offers.get(source).cloned().and_then(Offer::files),
            failure: checks().find_map(|check| check.failure.clone()),
            started: checks().map(|check| check.started).min()?,
            ended: checks().map(|check| check.ended).max()?,
        })
    }

    /// With the shortest interval that a subscriber asks for; `None` once it has no subscribers.
    pub(crate) fn errand(&self, id: &ObjectId) -> Option<(Errand, Duration)> {
        let state = self.state.lock();
        let feed = state.owned.running.get(id)?;
        let interval = feed.subscribers.values().filter(|it| !it.is_zero()).min();
        Some((feed.errand.clone(), interval.copied().unwrap_or_default()))
    }

    /// Notes that a check begins, and returns the time and what the feed's inputs offer.
    pub(crate) fn begin_check(&self, id: &ObjectId) -> (Timestamp, Vec<Option<Offer>>) {
        let (now, state) = (Timestamp::now(), &mut *self.state.lock());
        state.owned.running.get_mut(id).into_iter().for_each(|feed| feed.begun = Some(now));
        self.engine.update(|registry| registry.source_reading(id, incarnation(id)));
        (now, state.supply.inputs(id).map(|input| state.offers.get(input).cloned()).collect())
    }

    pub(crate) fn end_check(&self, id: &ObjectId, conclusion: Conclusion, failure: Option<String>) {
        let state = &mut *self.state.lock();
        let Some(feed) = state.owned.running.get_mut(id) else { return };
        // Only the server can tell which branch is the default, or that a name is a tag's.
        if let Some(edition) = conclusion.edition.as_ref().filter(|edition| edition.origin != feed.origin) {
            feed.origin = edition.origin;
            self.engine.update(|registry| registry.observe_source(id, Some(feed.describe(id))));
        }
        let mut concerned = std::mem::take(&mut feed.askers);
        if feed.last.as_ref().map(|check| &check.failure) != Some(&failure) {
            concerned.extend(feed.subscribers.keys().cloned());
        }
        feed.last = Some(Check { started: conclusion.checked, ended: Timestamp::now(), failure });
        self.conclude_in(state, id, conclusion);
        state.wake_all(concerned.iter());
    }

    /// Starts the feeds that `unit` now has, and stops those that it was the last to have.
    pub(super) fn subscribe(self: &Arc<Self>, state: &mut State, unit: &UnitId, wanted: Option<Subscription>) {
        let before = state.owned.subscriptions.remove(unit);
        let mut kept = Vec::new();
        if let Some(Subscription { feeds, interval }) = wanted {
            let source = source_of(unit, &feeds);
            let ids: Vec<_> = feeds.iter().map(|feed| feed.id(&unit.namespace)).collect();
            let fetches = ids.iter().cloned().zip(feeds.into_iter().map(|feed| Errand::Fetch(feed.into())));
            let combination = (ids.len() != 1).then(|| (source.clone(), Errand::Combine(ids.clone())));
            for (id, errand) in fetches.chain(combination) {
                self.join(state, unit, &id, errand, interval);
                kept.push(id);
            }
            state.owned.subscriptions.insert(unit.clone(), (source, ids));
        }
        let left = before.into_iter().flat_map(|(source, feeds)| feeds.into_iter().chain([source]));
        left.filter(|id| !kept.contains(id)).for_each(|id| self.leave(state, unit, &id));
    }

    fn join(self: &Arc<Self>, state: &mut State, unit: &UnitId, id: &ObjectId, errand: Errand, interval: Duration) {
        let is_new = !state.owned.running.contains_key(id);
        let feed = state.owned.running.entry(id.clone()).or_insert_with(|| {
            let ledger = self.engine.read(|registry| registry.ledger(unit).cloned());
            let last_known = ledger.filter(|it| it.lineage.as_ref().is_some_and(|lineage| lineage.source == *id));
            let origin = last_known.and_then(|it| it.claims.origin).unwrap_or_else(|| match &errand {
                Errand::Fetch(feed) => feed::presumed_origin(id, feed),
                Errand::Combine(_) => feed::own_origin(id),
            });
            Running { errand, origin, subscribers: HashMap::new(), askers: HashSet::new(), begun: None, last: None }
        });
        feed.subscribers.insert(unit.clone(), interval);
        if is_new {
            let described = feed.describe(id);
            state.set_inputs(id, &described.inputs);
            self.engine.update(|registry| registry.observe_source(id, Some(described)));
        }
        self.mailbox(state, id).into_iter().for_each(|mailbox| mailbox.post(|mail| mail.is_woken |= is_new));
    }

    fn leave(&self, state: &mut State, unit: &UnitId, id: &ObjectId) {
        let Some(feed) = state.owned.running.get_mut(id) else { return };
        feed.subscribers.remove(unit);
        if feed.subscribers.is_empty() {
            state.owned.running.remove(id);
            state.set_inputs(id, &[]);
            state.offers.remove(id);
            self.engine.update(|registry| registry.observe_source(id, None));
            state.end_wait_for_check(id);
            state.mailboxes.get(id).into_iter().for_each(|mailbox| mailbox.supersede());
        }
    }
}

impl Running {
    fn describe(&self, id: &ObjectId) -> SourceResource {
        let mut described = SourceResource::new(incarnation(id), Some(self.origin));
        match &self.errand {
            Errand::Fetch(feed) => {
                let secrets = feed.login.iter().map(|login| ObjectId::new("", "Secret", &id.namespace, &login.secret));
                described.credentials = secrets.collect();
            }
            Errand::Combine(inputs) if inputs.is_empty() => {}
            Errand::Combine(inputs) => (described.inputs, described.role) = (inputs.clone(), SourceRole::Generated),
        }
        described
    }
}

/// A feed never changes: another spec is another feed.
fn incarnation(id: &ObjectId) -> Incarnation {
    Incarnation { uid: id.name.clone(), generation: 0 }
}
