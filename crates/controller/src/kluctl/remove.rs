//! A KluctlDeployment's finalizer, and how one of the legacy group gives way to its namesake.

use std::sync::Arc;

use bowline_api::kluctl::KLUCTL_DEPLOYMENT;
use bowline_dialects::flux;
use bowline_dialects::kluctl;
use bowline_dialects::kluctl_deployment::{self as dialect, Report, Settings, Verdict};
use bowline_engine::Depth;
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::registry::Activity;
use bowline_plan::{Disposal, Phase};
use tokio_util::sync::CancellationToken;

use super::{Context, Worker, prepare, stopped};
use crate::unit::{self, DEFAULT_TIMEOUT};

impl Worker {
    /// The namesake in the current group, if this unit is of the legacy one. The unit is woken when that changes.
    pub(super) fn heir(&self) -> Option<ObjectId> {
        let heir = KLUCTL_DEPLOYMENT.id(&self.task.id.namespace, &self.task.id.name);
        (heir != self.task.id && self.task.hub.resource_for(&self.task.id, &heir).is_some()).then_some(heir)
    }

    /// Lets go of all objects, as if the resource had been deleted without them.
    pub(super) async fn give_way(&mut self, context: Context<'_>, heir: ObjectId, report: &mut Report) -> Verdict {
        self.last = None;
        if let Ok((snapshot, _)) = self.fetch(context, None) {
            let attempt = prepare::attempt(context, &snapshot, None);
            self.task.unit.claim(attempt, Digest::of(""), None, Activity::Idle).await;
        }
        self.task.unit.retire(Disposal::Orphan);
        let graph = kluctl::lower_removal(&self.task.unit.ledger(), |_| Disposal::Orphan, None);
        let outcome = self.task.unit.execute(&graph, &context.options(Depth::Changes)).await;
        self.task.retry_if_unsettled(&outcome);
        report.changed(&outcome);
        Verdict::Replaced(heir)
    }

    pub(super) async fn remove(
        &mut self,
        resource: &Object,
        settings: Option<Arc<Settings>>,
        interrupt: &CancellationToken,
        report: &mut Report,
    ) -> Verdict {
        self.task.pacing.stop_interval();
        let is_uninstall = match self.task.is_uninstall().await {
            Ok(is_uninstall) => is_uninstall,
            Err(error) => return stopped(error),
        };
        let settings = settings.filter(|_| !is_uninstall && self.heir().is_none());
        let (disposal, timeout) =
            (dialect::disposal(settings.as_deref()), settings.as_ref().map_or(DEFAULT_TIMEOUT, |it| it.timeout()));
        self.task.unit.retire(disposal);
        if disposal == Disposal::Delete
            && let Some(waiting) = self.task.dependents_going().await
        {
            self.task.write_status(resource, &report.status(&Verdict::Progressing(waiting), &self.task.secrets)).await;
            self.task.await_dependents(resource, timeout, interrupt).await;
        }

        let filter = settings.map(|settings| settings.filter()).unwrap_or_default();
        let graph = match bowline_kluctl_deploy::lower_removal(&self.task.unit, &filter, disposal, None).await {
            Ok(graph) => graph,
            Err(error) => return stopped(error),
        };
        let options = unit::run_options(resource, interrupt, Depth::Changes, timeout);
        let outcome = self.task.unit.execute(&graph, &options).await;
        self.task.retry_if_unsettled(&outcome);
        self.task.record(Some(resource), None, flux::removal_events(&self.task.id, &outcome, &self.task.secrets));
        // What is held, or slow to go, stays in the ledger and does not keep the resource.
        if !is_uninstall && outcome.failures.iter().any(|failure| failure.phase != Phase::Await) {
            return Verdict::Removed(Box::new(outcome));
        }
        if !outcome.interrupted {
            self.task.release_finalizer(resource).await;
        }
        Verdict::Unchanged
    }
}
