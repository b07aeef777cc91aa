//! Rolling out a render: wait for dependencies, execute, and report.

use std::time::Duration;

use bowline_api::names::condition::{HEALTHY, READY};
use bowline_api::{ConditionStatus, KustomizationSpec};
use bowline_dialects::Conditions;
use bowline_dialects::flux::{self, Ran, Verdict};
use bowline_engine::Depth;
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::health::Health;
use bowline_plan::{Graph, Outcome};
use jiff::Timestamp;
use tokio::time::Instant;

use super::pacing::Rollout;
use super::{Context, STATUS_MANAGER, Worker, dependencies};
use crate::schedule::instant_of;
use crate::source::Snapshot;
use crate::status::write_status;

/// A rollout that takes longer than this says so in the status. A quicker one costs a single status write.
const ANNOUNCE_AFTER: Duration = Duration::from_millis(500);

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
            self.pacing.admitted().map_or_else(|| self.was_deployed(context, &rollout), |it| *it == rollout);
        let cleared = match is_admitted && self.pacing.depth() < Depth::Everything {
            true => dependencies::check_for_cycle(&self.hub, context),
            false => dependencies::check(&self.hub, &self.unit, context, &prepared.snapshot.edition).await,
        };
        if let Err(blocked) = cleared {
            self.pacing.set_interval(spec.retry_interval());
            if blocked.needs_polling {
                self.pacing.retry();
            }
            return self.report(context, Some(revision), Verdict::Stopped(blocked.problem, blocked.message)).await;
        }
        self.pacing.admit(rollout.clone());

        let (started, depth) = (Instant::now(), self.pacing.depth());
        let mut outcome = self.execute(context, prepared).await;
        if outcome.interrupted {
            if !outcome.changes.is_empty() {
                self.pacing.start_health_wait(spec.timeout());
            }
            let events = flux::interrupted_events(&outcome, &self.secrets());
            self.pacing.retry();
            return self.record(Some(context.resource), Some(revision), events).await;
        }
        let previous = self.pacing.ran(rollout.clone());
        dependencies::judge_children(&self.hub, &self.id, &prepared.graph, &mut outcome);

        let is_new_spec = previous.as_ref().map_or_else(|| !self.has_failed_health(context), |it| it.of != rollout.of);
        // A repair to one object is no reason to give another that has failed more time.
        let is_unhealthy =
            |id: &ObjectId| outcome.unhealthy.as_ref().is_none_or(|all| all.iter().any(|it| it.0 == *id));
        let is_new_revision = previous.is_none_or(|previous| previous != rollout);
        let has_changed = outcome.changes.iter().any(|change| is_new_revision || is_unhealthy(&change.object));
        if is_new_spec || depth == Depth::Everything || has_changed || self.only_children_are_busy(context, &outcome) {
            self.pacing.start_health_wait(spec.timeout());
        }
        if outcome.unhealthy.as_ref().is_some_and(Vec::is_empty) {
            self.pacing.end_health_wait();
        }
        self.plan_next_pass(spec, &outcome);
        let ran = Ran {
            may_become_healthy: outcome.unhealthy.is_some() && self.pacing.is_waiting_for_health(),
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
        let is_news =
            self.status(context).last_attempted_revision.as_ref() != Some(revision) || !self.has_reported_on(context);
        let progressing = Verdict::Progressing(format!("Applying revision {revision}"));
        let announcement = is_news.then(|| self.derive(Some(context), Some(revision), progressing).0);

        let options = context.options(self.pacing.depth());
        let mut run = std::pin::pin!(self.unit.execute(&prepared.graph, &options));
        match (tokio::time::timeout(ANNOUNCE_AFTER, &mut run).await, announcement) {
            (Ok(outcome), _) => outcome,
            // If this write fails, the one that follows the run still tells the truth.
            (Err(_), Some(status)) => {
                tokio::join!(run, write_status(&self.hub, context.resource, &status, STATUS_MANAGER)).0
            }
            (Err(_), None) => run.await,
        }
    }

    fn plan_next_pass(&mut self, spec: &KustomizationSpec, outcome: &Outcome) {
        let is_fine = outcome.completed && outcome.unhealthy.iter().all(Vec::is_empty);
        self.pacing.set_interval(if is_fine { spec.interval.to_std() } else { spec.retry_interval() });
        if !outcome.completed || outcome.holds.iter().any(|held| held.hold.may_clear()) {
            self.pacing.retry();
        }
        let overdue = outcome.terminating.iter().filter_map(|object| object.since.checked_add(spec.timeout()).ok());
        let times = overdue.filter(|time| *time > Timestamp::now()).chain(outcome.look_again_at);
        self.pacing.look_again(times.min().and_then(instant_of));
    }

    /// Whether the status shows that an earlier process let this rollout through.
    fn was_deployed(&self, context: &Context<'_>, rollout: &Rollout) -> bool {
        let status = self.status(context);
        flux::is_usable(context.resource)
            && self.has_reported_on(context)
            && status.last_applied_revision.as_ref() == Some(&rollout.revision)
            && status.history.first().is_some_and(|entry| entry.digest == rollout.objects.to_string())
    }

    pub(super) fn has_reported_on(&self, context: &Context<'_>) -> bool {
        let status = self.status(context);
        Conditions::find(&status.conditions, READY)
            .is_some_and(|ready| ready.observed_generation == context.resource.generation())
    }

    fn health_condition(&self, context: &Context<'_>) -> Option<ConditionStatus> {
        Conditions::find(&self.status(context).conditions, HEALTHY).map(|healthy| healthy.status)
    }

    fn has_failed_health(&self, context: &Context<'_>) -> bool {
        self.has_reported_on(context) && self.health_condition(context) == Some(ConditionStatus::False)
    }

    /// A healthy object that stops being so has failed. A nested unit or source that starts a rollout of its own has not.
    fn only_children_are_busy(&self, context: &Context<'_>, outcome: &Outcome) -> bool {
        let is_busy_child = |(id, health): &(ObjectId, Health)| {
            id.group.ends_with(".fluxcd.io") && matches!(health, Health::InProgress(_))
        };
        self.health_condition(context) == Some(ConditionStatus::True)
            && outcome.unhealthy.iter().flatten().all(is_busy_child)
    }
}
