//! An App's finalizer.

use bowline_api::app::State;
use bowline_dialects::app::{self, Verdict};
use bowline_dialects::flux;
use bowline_dialects::kapp::Options;
use bowline_engine::Depth;
use bowline_plan::Disposal;
use tokio_util::sync::CancellationToken;

use super::{Context, Worker};
use crate::kapp;
use crate::unit::{self, DEFAULT_TIMEOUT};

const WAY_OUT: &str = "to leave its objects in place and let the App go, set spec.noopDelete";

impl Worker {
    pub(super) async fn remove(&mut self, context: &Context<'_>) {
        self.task.pacing.stop_interval();
        let is_uninstall = match self.task.is_uninstall().await {
            Ok(is_uninstall) => is_uninstall,
            Err(error) => {
                self.task.pacing.retry();
                return self.report(context, Verdict::DeleteFailed(error.to_string())).await;
            }
        };
        let spec = context.reading.spec.as_ref().filter(|spec| !is_uninstall && !spec.noop_delete);
        let options = match spec.map(app::deletion_options).transpose() {
            Ok(options) => options.unwrap_or_default(),
            Err(refusal) => {
                let cause = format!("{}; correct it, or {WAY_OUT}", refusal.message);
                return self.report(context, Verdict::DeleteFailed(cause)).await;
            }
        };
        let disposal = if spec.is_some() && !options.diff.run { Disposal::Delete } else { Disposal::Orphan };
        // Without an identity of its own, an App deletes only what its ledger has, and as the identity recorded there.
        let known = context.reading.spec.as_ref().filter(|_| context.reading.access.is_some());
        let known = known.map(|spec| self.kapp_app(spec));
        let removal = kapp::removal(&mut self.task.unit, known.as_ref(), &options, disposal).await;
        // An empty ledger may only mean that what kapp deployed has not been found yet.
        let may_be_incomplete = self.task.unit.ledger().entries.is_empty() && self.task.unit.access_error().is_none();
        if let Some(cause) = removal.warning.as_ref().filter(|_| may_be_incomplete) {
            self.task.pacing.retry();
            return self.report(context, Verdict::DeleteFailed(format!("{cause}\nIt is tried again; {WAY_OUT}"))).await;
        }
        self.task.unit.retire(disposal);
        if disposal == Disposal::Delete
            && let Some(waiting) = self.task.dependents_going().await
        {
            self.report(context, Verdict::Deleting(Some(waiting))).await;
            self.task.await_dependents(context.resource, options.wait_timeout, &context.interrupt).await;
        }

        let run = unit::run_options(context.resource, &context.interrupt, Depth::Changes, DEFAULT_TIMEOUT);
        let has_failed = self.status(context).state().is_some_and(|it| it.0 == State::DeleteFailed);
        let status = self.derive(context, Verdict::Deleting(None)).0;
        let outcome = self.run(context, &removal.graph, &run, (status, !has_failed)).await;
        self.task.retry_if_unsettled(&outcome);
        // What is held stays in the ledger and does not keep the resource. What is slow to go does, as with kapp.
        let causes: Vec<_> = outcome.failures.iter().filter(|_| !is_uninstall).map(ToString::to_string).collect();
        let events = flux::removal_events(&self.task.id, &outcome, &self.task.secrets);
        self.task.record(Some(context.resource), None, events);
        if !causes.is_empty() {
            let patience = self.task.unit.access_error().map(|_| {
                format!("after {}s of trying, its objects are recorded as orphans; ", DEFAULT_TIMEOUT.as_secs())
            });
            let message =
                format!("{}\nIt is tried again; {}{WAY_OUT}", causes.join("\n"), patience.unwrap_or_default());
            self.report(context, Verdict::DeleteFailed(message)).await;
        } else if !outcome.interrupted {
            self.task.release_finalizer(context.resource).await;
        }
    }

    pub(super) async fn sweep(&mut self, interrupt: CancellationToken) {
        let disposal = self.task.unit.ledger().retirement.unwrap_or(Disposal::Orphan);
        let options = Options { wait_timeout: DEFAULT_TIMEOUT, ..Options::default() };
        let removal = kapp::removal(&mut self.task.unit, None, &options, disposal).await;
        self.task.sweep(interrupt, |_, _| removal.graph).await;
    }
}
