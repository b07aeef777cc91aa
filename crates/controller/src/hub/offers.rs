//! What sources offer, and who is told. An offer and the registry's record of it change under one lock.

use std::sync::Arc;

use bowline_api::{KUSTOMIZATION, ServedKind};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::registry::{Edition, Incarnation};
use jiff::Timestamp;

use super::{Hub, State};
use crate::mailbox::Mailbox;
use crate::source::{Offer, Snapshot};

/// How a source's check has ended.
pub(crate) struct Conclusion {
    /// When the check began.
    pub(crate) checked: Timestamp,
    /// What it found, unless it failed.
    pub(crate) edition: Option<Edition>,
    /// A generator may have an edition and yet have failed to make all its resources.
    pub(crate) has_failed: bool,
    pub(crate) offer: Offer,
    /// How many checks in a row, each finding another revision at the origin, have led to this one.
    pub(crate) round: u32,
}

impl Conclusion {
    /// After a failure, what was `held` stays on offer.
    pub(crate) fn of(checked: Timestamp, result: Result<Arc<Snapshot>, String>, held: Option<Arc<Snapshot>>) -> Self {
        let edition = result.as_ref().ok().map(|snapshot| snapshot.edition.clone());
        let offer =
            result.or_else(|cause| held.ok_or(cause)).map_or_else(|cause| Offer::Nothing { cause }, Offer::Files);
        Self { checked, has_failed: edition.is_none(), edition, offer, round: 0 }
    }
}

impl Hub {
    pub(crate) fn offer(&self, source: &ObjectId) -> Option<Offer> {
        self.state.lock().offers.get(source).cloned()
    }

    /// The files that `source` has for `consumer`, or why there are none. There is no reason yet while it is
    /// fetching for the first time.
    pub(crate) fn files_for(&self, consumer: &ObjectId, source: &ObjectId) -> Result<Arc<Snapshot>, Option<String>> {
        self.offer_for(&self.state.lock(), consumer, source)?.files().ok_or(None)
    }

    /// What a source's inputs offer, with errors as in [`Hub::files_for`]. Its next conclusion is taken to rest on that.
    pub(crate) fn gather(&self, source: &Object, inputs: &[ObjectId]) -> Result<Vec<Offer>, Option<String>> {
        let (id, state) = (source.id(), self.state.lock());
        self.engine.update(|registry| registry.source_reading(&id, Incarnation::of(source)));
        inputs.iter().map(|input| self.offer_for(&state, &id, input)).collect()
    }

    /// Publishes the end of a check, and tells those whom it concerns.
    pub(crate) fn conclude(&self, source: &ObjectId, conclusion: Conclusion) {
        self.conclude_in(&mut self.state.lock(), source, conclusion);
    }

    pub(super) fn conclude_in(&self, state: &mut State, source: &ObjectId, conclusion: Conclusion) {
        let Conclusion { checked, edition, has_failed, offer, round } = conclusion;
        let (was_pending, behind) = self.engine.update(|registry| {
            let was_pending = registry.pending_source(source).is_some();
            let behind = edition.map(|edition| registry.source_fetched(source, edition, checked));
            if has_failed {
                registry.source_failed(source, checked);
            }
            (was_pending, behind.unwrap_or_default())
        });
        let previous = state.offers.insert(state.resources.shared(source), offer.clone());
        let origin_revision = |offer: Offer| Some(offer.files()?.origin_revision()?.to_owned());
        if previous.as_ref() != Some(&offer) {
            state.notify_consumers(source, Mailbox::supersede);
        } else if was_pending || previous.and_then(origin_revision) != origin_revision(offer) {
            // The files are the same, which is no news to a unit. Sources pass on what they stand for.
            state.wake_all(
                state.supply.consumers(source).filter(|id| ServedKind::of(id).is_some_and(ServedKind::is_source)),
            );
        }
        for mailbox in behind.iter().filter_map(|id| state.mailboxes.get(id)) {
            mailbox.post(|mail| mail.behind = mail.behind.max(Some(round.saturating_add(1))));
        }
        state.end_wait_for_check(source);
    }

    pub(crate) fn withdraw(&self, source: &ObjectId) {
        let mut state = self.state.lock();
        if state.offers.remove(source).is_some() {
            state.notify_consumers(source, Mailbox::supersede);
        }
    }

    /// Whether `source` is made from others and is about to catch up with them. If so, `waiter` is woken in due course.
    pub(crate) fn is_pending(&self, waiter: &ObjectId, source: &ObjectId) -> bool {
        let mut state = self.state.lock();
        let Some(pending) = self.engine.read(|registry| registry.pending_source(source).cloned()) else { return false };
        state.awaiting_check.entry(pending).or_default().insert(waiter.clone());
        true
    }

    /// The resources that read `source`.
    pub(crate) fn consumers(&self, source: &ObjectId) -> Vec<Arc<Object>> {
        let state = self.state.lock();
        state.supply.consumers(source).filter_map(|id| state.resources.get(id)).collect()
    }

    fn offer_for(&self, state: &State, consumer: &ObjectId, source: &ObjectId) -> Result<Offer, Option<String>> {
        let problem = match (state.resources.contains_key(source), state.offers.get(source)) {
            (false, _) if !self.serves(source) => "is in a namespace that this controller does not watch".to_owned(),
            (false, _) if consumer.is(KUSTOMIZATION.group, KUSTOMIZATION.kind) => {
                "was not found; create it, or correct spec.sourceRef".to_owned()
            }
            (false, _) => "was not found; create it, or correct the reference to it".to_owned(),
            _ if state.supply.is_fed_by(source, consumer) => format!("is itself made from {consumer}; break the cycle"),
            (_, Some(Offer::Nothing { cause })) => format!("has no artifact: {cause}"),
            (_, Some(offer)) => return Ok(offer.clone()),
            (_, None) => return Err(None),
        };
        Err(Some(format!("the source {source} {problem}")))
    }
}

impl State {
    pub(super) fn notify_consumers(&self, source: &ObjectId, notify: impl Fn(&Mailbox)) {
        self.supply.consumers(source).filter_map(|id| self.mailboxes.get(id)).for_each(|mailbox| notify(mailbox));
    }

    pub(super) fn end_wait_for_check(&mut self, source: &ObjectId) {
        let waiters = self.awaiting_check.remove(source).unwrap_or_default();
        self.wake_all(waiters.iter());
    }

    pub(super) fn wake_all<'a>(&self, ids: impl Iterator<Item = &'a ObjectId>) {
        ids.filter_map(|id| self.mailboxes.get(id)).for_each(|mailbox| mailbox.wake());
    }
}
