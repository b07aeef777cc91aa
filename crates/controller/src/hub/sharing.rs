//! Which resources have a task in this shard, and taking in what the other shards have stored.

use std::sync::Arc;

use bowline_dialects::feed::is_feed;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::registry::ShardReport;
use bowline_plan::{Ledger, UnitId};
use jiff::Timestamp;

use super::units::UnitDriver;
use super::{Hub, State};
use crate::peers::Bulletin;

impl Hub {
    /// Whether this process is the one that writes to the resource.
    pub(crate) fn owns(&self, id: &ObjectId) -> bool {
        self.shard.is_none() || self.owns_in(&self.state.lock(), id)
    }

    pub(crate) fn selects(&self, resource: &Object) -> bool {
        self.shard.as_ref().is_none_or(|shard| shard.selects(resource))
    }

    /// Whether a source is another shard's, and is not fetched here.
    pub(crate) fn is_out_of_reach(&self, source: &ObjectId) -> bool {
        self.shard.is_some() && !self.state.lock().mailboxes.contains_key(source)
    }

    /// Another shard's new ledger can be seen before its unit is, and must not be taken for a deleted unit's.
    pub(crate) async fn confirm_absence(&self, unit: &UnitId) -> Result<bool, bowline_cluster::Error> {
        Ok(self.shard.is_none() || self.engine.cluster().get(unit).await?.is_none())
    }

    pub(crate) fn post_bulletin(&self, bulletin: Bulletin) {
        // The receiver goes only when the controller stops.
        let _ = self.bulletins.send(bulletin);
    }

    pub(crate) fn observe_foreign_ledger(&self, unit: &UnitId, ledger: Option<Ledger>) {
        let mut state = self.state.lock();
        if !self.owns_in(&state, unit) {
            self.engine.publish_foreign(unit, ledger);
            // A report counts only with the claims that it vouches for, and may have come before them.
            state.wake_waiters(unit);
        }
    }

    pub(crate) fn observe_report(&self, shard: &str, report: Option<ShardReport>) {
        let mut state = self.state.lock();
        let news = self.engine.update(|registry| registry.observe_report(shard, report, Timestamp::now()));
        for mailbox in news.behind.iter().filter_map(|id| state.mailboxes.get(id)) {
            mailbox.post(|mail| mail.behind = mail.behind.max(Some(1)));
        }
        news.units.iter().for_each(|unit| state.wake_waiters(unit));
    }

    /// A source of another shard is fetched here too, in silence, while something here reads it.
    pub(super) fn needs_task(&self, state: &State, id: &ObjectId) -> bool {
        let is_read = || state.supply.consumers(id).any(|consumer| state.mailboxes.contains_key(consumer));
        self.shard.is_none() || if is_feed(id) { is_read() } else { self.owns_in(state, id) || is_read() }
    }

    /// Starts or ends the tasks of these resources, and of all that they are made from, as their labels now ask.
    pub(super) fn reassign(self: &Arc<Self>, state: &mut State, mut ids: Vec<ObjectId>) {
        while let Some(id) = ids.pop().filter(|_| self.shard.is_some()) {
            let exists = state.resources.contains_key(&id) || state.owned.is_running(&id);
            match (self.needs_task(state, &id), state.mailboxes.contains_key(&id)) {
                (true, false) if exists => match self.mailbox(state, &id) {
                    Some(mailbox) => mailbox.wake(),
                    None => continue,
                },
                (false, true) => self.revoke(state, &id),
                _ => continue,
            }
            ids.extend(state.supply.inputs(&id).cloned());
        }
    }

    /// To the resource this is a crash, which is safe at any point.
    fn revoke(&self, state: &mut State, id: &ObjectId) {
        state.mailboxes.remove(id).into_iter().for_each(|mailbox| mailbox.revoked.cancel());
        state.stop_all_waits(id);
        self.tallies.forget(id);
        self.render_turns.end(id);
        if UnitDriver::for_resource(id).is_none() {
            state.offers.remove(id);
            state.owned.forget_checks(id);
            state.end_wait_for_check(id);
            self.engine.update(|registry| registry.source_abandoned(id));
        }
    }

    /// Called once a revoked task has ended, and so cannot publish anything more.
    pub(super) fn after_revocation(&self, id: &ObjectId) {
        if UnitDriver::for_resource(id).is_some() {
            let state = self.state.lock();
            let is_elsewhere = state.resources.get(id).is_some_and(|resource| !self.selects(&resource));
            self.engine.update(|registry| registry.set_elsewhere(id, is_elsewhere));
            self.post_bulletin(Bulletin::Reread(id.clone()));
        }
    }

    fn owns_in(&self, state: &State, id: &ObjectId) -> bool {
        let Some(shard) = &self.shard else { return true };
        state.resources.get(id).map_or(shard.is_main(), |resource| shard.selects(&resource))
    }
}
