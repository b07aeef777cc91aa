//! A Kustomization's finalizer.

use bowline_api::Finalization;
use bowline_dialects::flux::{self, Problem, Verdict};
use bowline_engine::Depth;
use bowline_plan::{Disposal, Phase};

use super::{Context, Worker};

impl Worker {
    pub(super) async fn remove(&mut self, context: &Context<'_>, finalization: Finalization) {
        self.task.pacing.stop_interval();
        let is_uninstall = match self.task.is_uninstall().await {
            Ok(is_uninstall) => is_uninstall,
            Err(error) => {
                self.task.pacing.retry();
                return self.report(context, None, Verdict::Stopped(Problem::Other, error.to_string())).await;
            }
        };
        let finalization = if is_uninstall { Finalization::Orphan } else { finalization };
        let disposal = if finalization == Finalization::Orphan { Disposal::Orphan } else { Disposal::Delete };
        self.task.unit.retire(disposal);
        let timeout = context.timeout();
        if disposal == Disposal::Delete
            && let Some(waiting) = self.task.dependents_going().await
        {
            self.report(context, None, Verdict::Progressing(waiting)).await;
            self.task.await_dependents(context.resource, timeout, &context.interrupt).await;
        }

        let graph = flux::lower_removal(&self.task.unit.ledger(), finalization, timeout);
        let mut outcome = self.task.unit.execute(&graph, &context.options(Depth::Changes)).await;
        self.task.retry_if_unsettled(&outcome);
        if outcome.interrupted {
            return self.task.record(
                Some(context.resource),
                None,
                flux::interrupted_events(&outcome, &self.task.secrets),
            );
        }
        // What is held, or slow to go, stays in the ledger and does not keep the resource.
        if !is_uninstall && outcome.failures.iter().any(|failure| failure.phase != Phase::Await) {
            for failure in outcome.failures.iter_mut().filter(|_| self.task.unit.access_error().is_some()) {
                failure.cause += &format!(
                    "; after {}s of trying, its objects are recorded as orphans and it goes; to have that now, set \
                     spec.deletionPolicy to Orphan",
                    timeout.as_secs()
                );
            }
            return self.report(context, None, Verdict::Removed(&outcome)).await;
        }
        self.task.record(
            Some(context.resource),
            None,
            flux::removal_events(&self.task.id, &outcome, &self.task.secrets),
        );
        self.task.release_finalizer(context.resource).await;
    }
}
