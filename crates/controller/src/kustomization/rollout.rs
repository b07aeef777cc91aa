//! Rolling out a render: wait for dependencies, execute, and report.

use bowline_api::names::condition::HEALTHY;
use bowline_api::{ConditionStatus, KustomizationSpec};
use bowline_dialects::Conditions;
use bowline_dialects::flux::{self, Ran, Verdict};
use bowline_engine::{RunOptions, Sealing};
use bowline_manifest::Digest;
use bowline_plan::{Graph, Outcome};
use tokio::time::Instant;

use super::{Context, Worker};
use crate::source::Snapshot;
use crate::unit::{Reported, Rollout};

/// A render that succeeded, ready to run.
pub(super) struct Prepared<'a> {
    pub(super) spec: &'a KustomizationSpec,
    pub(super) snapshot: &'a Snapshot,
    pub(super) graph: Graph,
    pub(super) digest: Digest,
}

impl Worker {
    pub(super) async fn roll_out(&mut self, context: &Context<'_>, prepared: &Prepared<'_>) {
        let (spec, revision) = (prepared.spec, prepared.snapshot.edition.revision.as_str());
        let rollout =
            Rollout { of: context.reading.of.clone(), revision: revision.to_owned(), objects: prepared.digest };
        let (edition, was_deployed) = (&prepared.snapshot.edition, self.was_deployed(context, &rollout));
        let admitted = self.task.admit(context.resource, context.requirements(), (&rollout, edition), was_deployed);
        if let Err(blocked) = admitted.await {
            self.task.pacing.set_interval(spec.retry_interval());
            return self.report(context, Some(revision), Verdict::Stopped(blocked.problem, blocked.message)).await;
        }

        let started = Instant::now();
        let mut outcome = self.execute(context, prepared).await;
        if outcome.interrupted {
            self.task.note_interruption(&outcome, spec.timeout());
            self.task.note_outcome(context.resource, prepared.digest, &outcome, true).await;
            let events = flux::interrupted_events(&outcome, &self.task.secrets);
            return self.task.record(Some(context.resource), Some(revision), events);
        }
        let reported = self.reported_health(context);
        let may_become_healthy =
            self.task.note_run((&rollout, &prepared.graph), &mut outcome, reported, spec.timeout());
        self.task.note_outcome(context.resource, prepared.digest, &outcome, may_become_healthy).await;
        if !self.task.seal(&mut outcome).await {
            let events = flux::interrupted_events(&outcome, &self.task.secrets);
            return self.task.record(Some(context.resource), Some(revision), events);
        }
        let is_fine = outcome.completed && outcome.unhealthy.iter().all(Vec::is_empty);
        self.task.pacing.set_interval(if is_fine { spec.interval.to_std() } else { spec.retry_interval() });
        let ran = Ran {
            may_become_healthy,
            advice: flux::missing_entries(spec, &*prepared.snapshot.artifact.tree, &outcome.holds),
            outcome: &outcome,
            digest: prepared.digest,
            origin_revision: prepared.snapshot.origin_revision(),
            took: started.elapsed(),
            timeout: spec.timeout(),
        };
        self.report(context, Some(revision), Verdict::Ran(ran)).await;
    }

    async fn execute(&mut self, context: &Context<'_>, prepared: &Prepared<'_>) -> Outcome {
        let revision = &prepared.snapshot.edition.revision;
        let is_news = self.status(context).last_attempted_revision.as_ref() != Some(revision)
            || !self.task.has_reported_on(context.resource);
        let progressing = Verdict::Progressing(format!("Applying revision {revision}"));
        let announcement = is_news.then(|| self.derive(context, Some(revision), progressing).0);

        let options = RunOptions { sealing: Sealing::ByCaller, ..context.options(self.task.pacing.depth()) };
        self.task.execute(context.resource, &prepared.graph, &options, announcement).await
    }

    /// Whether the status shows that an earlier process let this rollout through.
    fn was_deployed(&self, context: &Context<'_>, rollout: &Rollout) -> bool {
        let status = self.status(context);
        flux::is_usable(context.resource)
            && self.task.has_reported_on(context.resource)
            && status.last_applied_revision.as_ref() == Some(&rollout.revision)
            && status.history.first().is_some_and(|entry| entry.digest == rollout.objects.to_string())
    }

    fn reported_health(&self, context: &Context<'_>) -> Reported {
        match Conditions::find(&self.status(context).conditions, HEALTHY).map(|healthy| healthy.status) {
            Some(ConditionStatus::True) => Reported::Healthy,
            Some(ConditionStatus::False) if self.task.has_reported_on(context.resource) => Reported::Unhealthy,
            _ => Reported::Undecided,
        }
    }
}
