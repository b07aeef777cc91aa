//! Rolling out a render: wait for dependencies, execute, and report.

use bowline_api::names::condition::HEALTHY;
use bowline_api::{ConditionStatus, KustomizationSpec};
use bowline_dialects::Conditions;
use bowline_dialects::flux::{self, Ran, Verdict};
use bowline_engine::Depth;
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::{Graph, Outcome};
use tokio::time::Instant;

use super::{Context, Worker};
use crate::source::Snapshot;
use crate::unit::{Rollout, dependencies};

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
        let is_admitted =
            self.task.pacing.admitted().map_or_else(|| self.was_deployed(context, &rollout), |it| *it == rollout);
        let cleared = match is_admitted && self.task.pacing.depth() < Depth::Everything {
            true => dependencies::check_for_cycle(&self.task, context.requirements()),
            false => {
                dependencies::check(
                    &self.task,
                    context.resource,
                    context.requirements(),
                    Some(&prepared.snapshot.edition),
                )
                .await
            }
        };
        if let Err(blocked) = cleared {
            self.task.pacing.set_interval(spec.retry_interval());
            if blocked.needs_polling {
                self.task.pacing.retry();
            }
            return self.report(context, Some(revision), Verdict::Stopped(blocked.problem, blocked.message)).await;
        }
        self.task.pacing.admit(rollout.clone());

        let (started, depth) = (Instant::now(), self.task.pacing.depth());
        let mut outcome = self.execute(context, prepared).await;
        if outcome.interrupted {
            if !outcome.changes.is_empty() {
                self.task.pacing.start_health_wait(spec.timeout());
            }
            let events = flux::interrupted_events(&outcome, &self.task.secrets);
            self.task.pacing.retry();
            return self.task.record(Some(context.resource), Some(revision), events).await;
        }
        let previous = self.task.pacing.ran(rollout.clone());
        dependencies::judge_children(&self.task.hub, &self.task.id, &prepared.graph, &mut outcome);

        let is_new_spec = previous.as_ref().map_or_else(|| !self.has_failed_health(context), |it| it.of != rollout.of);
        // A repair to one object is no reason to give another that has failed more time.
        let is_unhealthy =
            |id: &ObjectId| outcome.unhealthy.as_ref().is_none_or(|all| all.iter().any(|it| it.0 == *id));
        let is_new_revision = previous.is_none_or(|previous| previous != rollout);
        let has_changed = outcome.changes.iter().any(|change| is_new_revision || is_unhealthy(&change.object));
        if is_new_spec || depth == Depth::Everything || has_changed || self.only_children_are_busy(context, &outcome) {
            self.task.pacing.start_health_wait(spec.timeout());
        }
        if outcome.unhealthy.as_ref().is_some_and(Vec::is_empty) {
            self.task.pacing.end_health_wait();
        }
        self.plan_next_pass(spec, &outcome);
        let ran = Ran {
            may_become_healthy: outcome.unhealthy.is_some() && self.task.pacing.is_waiting_for_health(),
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

        let options = context.options(self.task.pacing.depth());
        self.task.execute(context.resource, &prepared.graph, &options, announcement).await
    }

    fn plan_next_pass(&mut self, spec: &KustomizationSpec, outcome: &Outcome) {
        let is_fine = outcome.completed && outcome.unhealthy.iter().all(Vec::is_empty);
        self.task.pacing.set_interval(if is_fine { spec.interval.to_std() } else { spec.retry_interval() });
        self.task.follow_up(outcome, spec.timeout());
    }

    /// Whether the status shows that an earlier process let this rollout through.
    fn was_deployed(&self, context: &Context<'_>, rollout: &Rollout) -> bool {
        let status = self.status(context);
        flux::is_usable(context.resource)
            && self.task.has_reported_on(context.resource)
            && status.last_applied_revision.as_ref() == Some(&rollout.revision)
            && status.history.first().is_some_and(|entry| entry.digest == rollout.objects.to_string())
    }

    fn health_condition(&self, context: &Context<'_>) -> Option<ConditionStatus> {
        Conditions::find(&self.status(context).conditions, HEALTHY).map(|healthy| healthy.status)
    }

    fn has_failed_health(&self, context: &Context<'_>) -> bool {
        self.task.has_reported_on(context.resource) && self.health_condition(context) == Some(ConditionStatus::False)
    }

    /// A healthy object that stops being so has failed. A nested unit or source that starts a rollout of its own has not.
    fn only_children_are_busy(&self, context: &Context<'_>, outcome: &Outcome) -> bool {
        self.health_condition(context) == Some(ConditionStatus::True)
            && outcome.unhealthy.iter().flatten().all(dependencies::is_busy_child)
    }
}
