//! The parts of a finalizer that are the same in every dialect, and the care of what a unit leaves behind.

use std::time::Duration;

use bowline_dialects::flux;
use bowline_engine::RunOptions;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Disposal, Graph, Ledger, Outcome, Registry, Sample, UnitId};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{Signature, Task};
use crate::schedule::instant_of;
use crate::status::{Finalizer, finalizers, write_named_finalizer};

/// One `kubectl delete` of several units reaches them one after the other.
const DEPENDENTS_GRACE: Duration = Duration::from_secs(1);
/// For waits on behalf of a unit whose spec cannot be read, or has gone.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

impl Task {
    /// Whether units are going because their CRD or the controller's namespace is. Nobody means their workloads by that.
    pub(crate) async fn is_uninstall(&self) -> Result<bool, bowline_cluster::Error> {
        let home = ObjectId::new("", "Namespace", "", self.hub.engine.ledgers().namespace());
        for id in [self.signature.kind.crd_id(), home] {
            if self.hub.engine.cluster().get(&id).await?.is_none_or(|live| live.is_terminating()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What to say while units that depend on this one are being deleted too; `None` if there are none.
    pub(crate) async fn dependents_going(&self) -> Option<String> {
        let (engine, dependents) = (&self.hub.engine, self.hub.engine.read(|registry| self.dependents(registry)));
        engine.wait_until(DEPENDENTS_GRACE, |registry| dependents.iter().all(|unit| registry.is_leaving(unit))).await;
        let going = engine.read(|registry| Sample::of(dependents.iter().filter(|unit| is_going(registry, unit))));
        going.non_empty().map(|going| format!("Waiting for {going} to be deleted first"))
    }

    /// Waits for those units, until `timeout` after the deletion of `resource`.
    pub(crate) async fn await_dependents(&self, resource: &Object, timeout: Duration, interrupt: &CancellationToken) {
        let dependents = self.hub.engine.read(|registry| self.dependents(registry));
        let deleted = resource.json()["metadata"]["deletionTimestamp"].as_str().and_then(|time| time.parse().ok());
        let elapsed =
            deleted.and_then(|deleted| Timestamp::now().duration_since(deleted).try_into().ok()).unwrap_or_default();
        let gone = |registry: &Registry| !dependents.iter().any(|unit| is_going(registry, unit));
        interrupt.run_until_cancelled(self.hub.engine.wait_until(timeout.saturating_sub(elapsed), gone)).await;
    }

    pub(crate) fn has_finalizer(&self, resource: &Object) -> bool {
        finalizers(resource).any(|finalizer| finalizer == self.signature.finalizer)
    }

    pub(crate) async fn add_finalizer(&self, resource: &Object) -> Result<(), bowline_cluster::Error> {
        let Signature { finalizer, component, .. } = self.signature;
        write_named_finalizer(&self.hub, resource, finalizer, Finalizer::Add, component).await
    }

    pub(crate) async fn release_finalizer(&mut self, resource: &Object) {
        let Signature { finalizer, component, .. } = self.signature;
        if let Err(error) = write_named_finalizer(&self.hub, resource, finalizer, Finalizer::Remove, component).await {
            self.log_failure(&format!("cannot remove the finalizer: {error}"));
            self.pacing.retry();
        }
    }

    /// Works on the ledger of a unit that has gone. One that went without its finalizer leaves orphans.
    pub(crate) async fn sweep(&mut self, interrupt: CancellationToken, lower: impl FnOnce(&Ledger, Duration) -> Graph) {
        self.pacing.stop_interval();
        let was_held: Vec<_> = self.unit.ledger().holds().map(|(id, ..)| id.clone()).collect();
        self.unit.retire(self.unit.ledger().retirement.unwrap_or(Disposal::Orphan));
        let graph = lower(&self.unit.ledger(), DEFAULT_TIMEOUT);
        let options = RunOptions { interrupt, patience: DEFAULT_TIMEOUT, ..RunOptions::default() };
        let mut outcome = self.unit.execute(&graph, &options).await;
        self.retry_if_unsettled(&outcome);
        if outcome.holds.iter().all(|held| was_held.contains(&held.object)) {
            outcome.holds.clear();
        }
        self.record(None, None, flux::removal_events(&self.id, &outcome, &self.secrets));
    }

    pub(crate) fn retry_if_unsettled(&mut self, outcome: &Outcome) {
        self.pacing.look_again(outcome.look_again_at.and_then(instant_of));
        if !outcome.completed || outcome.holds.iter().any(|held| held.hold.may_clear()) {
            self.pacing.retry();
        }
    }

    /// Also asks for a pass at the time when an object that is slow to go counts as stuck.
    pub(crate) fn follow_up(&mut self, outcome: &Outcome, timeout: Duration) {
        self.retry_if_unsettled(outcome);
        let overdue = outcome.terminating.iter().filter_map(|object| object.since.checked_add(timeout).ok());
        self.pacing.look_again(overdue.filter(|time| *time > Timestamp::now()).min().and_then(instant_of));
    }

    fn dependents(&self, registry: &Registry) -> Vec<UnitId> {
        if registry.dependency_cycle(&self.id).is_some() { Vec::new() } else { registry.dependents(&self.id) }
    }
}

fn is_going(registry: &Registry, unit: &UnitId) -> bool {
    registry.is_draining(unit) || (registry.resource(unit).is_some() && registry.is_leaving(unit))
}
