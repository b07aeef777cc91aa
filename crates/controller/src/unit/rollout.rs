//! The steps around a run that applies a whole render: the wait for dependencies before it, and for health after it.

use std::time::Duration;

use bowline_dialects::flux::Requirement;
use bowline_engine::Depth;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::registry::Edition;
use bowline_plan::{Graph, Outcome};

use super::dependencies::{self, Blocked};
use super::{Rollout, Task};

/// What a unit's status says of its objects' health, which is all that a new process knows of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reported {
    Healthy,
    /// At this generation.
    Unhealthy,
    Undecided,
}

impl Task {
    /// Lets `rollout` through once its dependencies are ready. Repairs to it do not ask again.
    ///
    /// `was_deployed` says whether the status shows that an earlier process let it through.
    pub(crate) async fn admit(
        &mut self,
        resource: &Object,
        requirements: &[Requirement],
        (rollout, edition): (&Rollout, &Edition),
        was_deployed: bool,
    ) -> Result<(), Blocked> {
        let is_admitted = self.pacing.admitted().map_or(was_deployed, |admitted| admitted == rollout);
        let cleared = match is_admitted && self.pacing.depth() < Depth::Everything {
            true => dependencies::check_for_cycle(self, requirements),
            false => dependencies::check(self, resource, requirements, Some(edition)).await,
        };
        match &cleared {
            Ok(()) => self.pacing.admit(rollout.clone()),
            Err(blocked) if blocked.needs_polling => self.pacing.retry(),
            Err(_) => {}
        }
        cleared
    }

    /// Notes a run that was superseded, and asks for another.
    pub(crate) fn note_interruption(&mut self, outcome: &Outcome, timeout: Duration) {
        if !outcome.changes.is_empty() {
            self.pacing.start_health_wait(timeout);
        }
        self.pacing.retry();
    }

    /// Stores the ledger, which has the run in its history by now. False if the run must be made again unreported.
    pub(crate) async fn seal(&mut self, outcome: &mut Outcome) -> bool {
        self.unit.seal(outcome).await;
        self.retry_if_unsettled(outcome);
        !outcome.interrupted
    }

    /// Notes a run that came to its end. Returns whether objects that are not yet healthy still have time.
    pub(crate) fn note_run(
        &mut self,
        (rollout, graph): (&Rollout, &Graph),
        outcome: &mut Outcome,
        reported: Reported,
        timeout: Duration,
    ) -> bool {
        let is_requested = self.pacing.depth() == Depth::Everything;
        let previous = self.pacing.ran(rollout.clone());
        dependencies::judge_children(self, graph, outcome);

        let is_new_spec = previous.as_ref().map_or(reported != Reported::Unhealthy, |it| it.of != rollout.of);
        // A repair to one object is no reason to give another that has failed more time.
        let is_unhealthy =
            |id: &ObjectId| outcome.unhealthy.as_ref().is_none_or(|all| all.iter().any(|it| it.0 == *id));
        let is_new_revision = previous.is_none_or(|previous| previous != *rollout);
        let has_changed = outcome.changes.iter().any(|change| is_new_revision || is_unhealthy(&change.object));
        // A healthy object that stops being so has failed. A nested unit or source that starts a rollout has not.
        let only_children_are_busy =
            reported == Reported::Healthy && outcome.unhealthy.iter().flatten().all(dependencies::is_busy_child);
        if is_new_spec || is_requested || has_changed || only_children_are_busy {
            self.pacing.start_health_wait(timeout);
        }
        if outcome.unhealthy.as_ref().is_some_and(Vec::is_empty) {
            self.pacing.end_health_wait();
        }
        self.follow_up(outcome, timeout);
        outcome.unhealthy.is_some() && self.pacing.is_waiting_for_health()
    }
}
