//! A Kustomization's finalizer, and the care of what it leaves behind.

use std::time::Duration;

use bowline_api::{Finalization, KUSTOMIZATION};
use bowline_dialects::flux::{self, Problem, Verdict};
use bowline_engine::{Depth, RunOptions};
use bowline_manifest::ObjectId;
use bowline_plan::{Disposal, Outcome, Phase, Registry, Sample, UnitId};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{COMPONENT, Context, Worker};
use crate::schedule::instant_of;
use crate::status::{Finalizer, write_finalizer};

/// One `kubectl delete` of several units reaches them one after the other.
const DEPENDENTS_GRACE: Duration = Duration::from_secs(1);
/// For waits on behalf of a unit whose spec cannot be read, or has gone.
pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

impl Worker {
    pub(super) async fn remove(&mut self, context: &Context<'_>, finalization: Finalization) {
        self.pacing.stop_interval();
        let is_uninstall = match self.is_uninstall().await {
            Ok(is_uninstall) => is_uninstall,
            Err(error) => {
                self.pacing.retry();
                return self.report(context, None, Verdict::Stopped(Problem::Other, error.to_string())).await;
            }
        };
        let finalization = if is_uninstall { Finalization::Orphan } else { finalization };
        let disposal = if finalization == Finalization::Orphan { Disposal::Orphan } else { Disposal::Delete };
        self.unit.retire(disposal);
        let timeout = context.reading.spec.as_ref().map_or(DEFAULT_TIMEOUT, |spec| spec.timeout());
        if disposal == Disposal::Delete {
            self.let_dependents_go_first(context, timeout).await;
        }

        let graph = flux::lower_removal(&self.unit.ledger(), finalization, timeout);
        let mut outcome = self.unit.execute(&graph, &context.options(Depth::Changes)).await;
        self.retry_if_unsettled(&outcome);
        if outcome.interrupted {
            return self
                .record(Some(context.resource), None, flux::interrupted_events(&outcome, &self.secrets()))
                .await;
        }
        // What is held, or slow to go, stays in the ledger and does not keep the resource.
        if !is_uninstall && outcome.failures.iter().any(|failure| failure.phase != Phase::Await) {
            for failure in outcome.failures.iter_mut().filter(|_| self.unit.access_error().is_some()) {
                failure.cause += &format!(
                    "; after {}s of trying, its objects are recorded as orphans and it goes; to have that now, set \
                     spec.deletionPolicy to Orphan",
                    timeout.as_secs()
                );
            }
            return self.report(context, None, Verdict::Removed(&outcome)).await;
        }
        let (_, events) = self.derive(Some(context), None, Verdict::Removed(&outcome));
        self.record(Some(context.resource), None, events).await;
        if let Err(error) = write_finalizer(&self.hub, context.resource, Finalizer::Remove, COMPONENT).await {
            self.log_failure(&format!("cannot remove the finalizer: {error}"));
            self.pacing.retry();
        }
    }

    /// Works on the ledger of a unit that has gone. One that went without its finalizer leaves orphans.
    pub(super) async fn sweep(&mut self, interrupt: CancellationToken) {
        self.pacing.stop_interval();
        let was_held: Vec<_> = self.unit.ledger().holds().map(|(id, ..)| id.clone()).collect();
        let disposal = self.unit.ledger().retirement.unwrap_or(Disposal::Orphan);
        self.unit.retire(disposal);
        let finalization = if disposal == Disposal::Delete { Finalization::Delete } else { Finalization::Orphan };
        let graph = flux::lower_removal(&self.unit.ledger(), finalization, DEFAULT_TIMEOUT);
        let options = RunOptions { interrupt, patience: DEFAULT_TIMEOUT, ..RunOptions::default() };
        let mut outcome = self.unit.execute(&graph, &options).await;
        self.retry_if_unsettled(&outcome);
        if outcome.holds.iter().all(|held| was_held.contains(&held.object)) {
            outcome.holds.clear();
        }
        let (_, events) = self.derive(None, None, Verdict::Removed(&outcome));
        self.record(None, None, events).await;
    }

    /// Whether units are going because their CRD or the controller's namespace is. Nobody means their workloads by that.
    async fn is_uninstall(&self) -> Result<bool, bowline_cluster::Error> {
        let home = ObjectId::new("", "Namespace", "", self.hub.engine.ledgers().namespace());
        for id in [KUSTOMIZATION.crd_id(), home] {
            if self.hub.engine.cluster().get(&id).await?.is_none_or(|live| live.is_terminating()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn retry_if_unsettled(&mut self, outcome: &Outcome) {
        self.pacing.look_again(outcome.look_again_at.and_then(instant_of));
        if !outcome.completed || outcome.holds.iter().any(|held| held.hold.may_clear()) {
            self.pacing.retry();
        }
    }

    /// Waits, until `timeout` after the deletion, for the units that depend on this one and are being deleted too.
    async fn let_dependents_go_first(&mut self, context: &Context<'_>, timeout: Duration) {
        let engine = self.hub.engine.clone();
        let dependents = engine
            .read(|it| if it.dependency_cycle(&self.id).is_some() { Vec::new() } else { it.dependents(&self.id) });
        let deleted =
            context.resource.json()["metadata"]["deletionTimestamp"].as_str().and_then(|time| time.parse().ok());
        let elapsed =
            deleted.and_then(|deleted| Timestamp::now().duration_since(deleted).try_into().ok()).unwrap_or_default();
        let is_going = |registry: &Registry, unit: &UnitId| {
            registry.is_draining(unit) || (registry.resource(unit).is_some() && registry.is_leaving(unit))
        };
        engine.wait_until(DEPENDENTS_GRACE, |registry| dependents.iter().all(|unit| registry.is_leaving(unit))).await;

        let going = engine.read(|registry| Sample::of(dependents.iter().filter(|unit| is_going(registry, unit))));
        if let Some(going) = going.non_empty() {
            self.report(context, None, Verdict::Progressing(format!("Waiting for {going} to be deleted first"))).await;
            let gone = |registry: &Registry| !dependents.iter().any(|unit| is_going(registry, unit));
            context.interrupt.run_until_cancelled(engine.wait_until(timeout.saturating_sub(elapsed), gone)).await;
        }
    }
}
