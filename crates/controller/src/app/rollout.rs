//! Rolling out an App's objects: wait for dependencies, execute, and report.

use bowline_api::names::reason::HEALTH_CHECK_FAILED;
use bowline_dialects::app::{self, Ran, Settings, Step, Verdict};
use bowline_dialects::flux::{self, Problem};
use bowline_dialects::kapp::Deployment;
use bowline_engine::{RunOptions, Sealing};
use bowline_plan::{Action, Change, Effect, Outcome, Preview, Prospect};

use super::{Context, Worker, stopped};
use crate::schedule::instant_of;
use crate::source::Snapshot;
use crate::unit::dependencies::Blocked;
use crate::unit::{self, Reported, Rollout};

pub(super) fn waiting(Blocked { problem, message, .. }: Blocked) -> Verdict<'static> {
    match problem {
        Problem::Dependency => Verdict::Deploying { reason: problem.reason(), message },
        _ => stopped(Step::Deploy, problem, message),
    }
}

impl Worker {
    pub(super) async fn roll_out(
        &mut self,
        context: &Context<'_>,
        settings: &Settings,
        snapshot: &Snapshot,
        deployment: &Deployment,
    ) {
        let (resource, revision, timeout) =
            (context.resource, &snapshot.edition.revision, settings.options.wait_timeout);
        self.task.pacing.set_interval(settings.spec.sync_period());
        self.task.pacing.look_again(deployment.renew_at.and_then(instant_of));
        let rollout =
            Rollout { of: context.reading.of.clone(), revision: revision.clone(), objects: deployment.digest };
        let is_current =
            self.task.has_reported_on(context.resource) && self.status(context).revision() == Some(revision);
        let was_deployed = is_current && app::is_usable(resource);
        let admitted = self.task.admit(resource, &settings.requirements, (&rollout, &snapshot.edition), was_deployed);
        if let Err(blocked) = admitted.await {
            return self.report(context, waiting(blocked)).await;
        }

        let reported = self.reported_health(context);
        let options = unit::run_options(resource, &context.interrupt, self.task.pacing.depth(), timeout);
        let options = RunOptions { sealing: Sealing::ByCaller, ..options };
        let mut outcome = match settings.options.diff.run {
            true => as_outcome(self.task.unit.preview(&deployment.graph, None, &options).await),
            false => match self.execute(context, deployment, &options, is_current).await {
                Some(outcome) => outcome,
                None => return self.task.pacing.retry(),
            },
        };
        if outcome.interrupted {
            self.task.note_interruption(&outcome, timeout);
            self.task.note_outcome(resource, deployment.digest, &outcome, true).await;
            let events = flux::interrupted_events(&outcome, &self.task.secrets);
            return self.task.record(Some(resource), Some(revision), events);
        }
        let may_become_healthy = self.task.note_run((&rollout, &deployment.graph), &mut outcome, reported, timeout);
        if !settings.options.diff.run {
            self.task.note_outcome(resource, deployment.digest, &outcome, may_become_healthy).await;
            if !self.task.seal(&mut outcome).await {
                return self.task.record(
                    Some(resource),
                    Some(revision),
                    flux::interrupted_events(&outcome, &self.task.secrets),
                );
            }
        }
        self.planner.ran(&self.task.unit.ledger(), &outcome);
        let ran = Ran {
            may_become_healthy,
            inspection: self.inspect(context, settings, deployment, &outcome).await,
            spec: &settings.spec,
            outcome: &outcome,
            is_dry: settings.options.diff.run,
            wants_diffs: settings.options.diff.changes,
            deployment,
            timeout,
        };
        self.report(context, Verdict::Ran(ran)).await;
    }

    /// The finalizer comes only now, so that an App which has never deployed goes at once. `None` if it cannot be added.
    async fn execute(
        &mut self,
        context: &Context<'_>,
        deployment: &Deployment,
        options: &RunOptions,
        is_current: bool,
    ) -> Option<Outcome> {
        match self.task.add_finalizer(context.resource).await {
            Ok(()) => {}
            Err(error) if error.is_conflict() => return None,
            Err(error) => {
                let cause = format!("cannot add the finalizer: {error}");
                self.report(context, stopped(Step::Deploy, Problem::Other, cause)).await;
                return None;
            }
        }
        let is_news = !is_current || self.status(context).deploy.is_none_or(|deploy| deploy.stage.stdout.is_none());
        let status = self.derive(context, Verdict::Deploying { reason: "", message: String::new() }).0;
        Some(self.run(context, &deployment.graph, options, (status, is_news)).await)
    }

    /// A listing costs a request for each kind, so it is made only when it may show something new.
    async fn inspect(
        &mut self,
        context: &Context<'_>,
        settings: &Settings,
        deployment: &Deployment,
        outcome: &Outcome,
    ) -> Option<Result<String, String>> {
        let (options, state) = (settings.inspection.as_ref()?, (context.reading.of.clone(), outcome.unhealthy.clone()));
        let has_listing = self.status(context).inspect.is_some_and(|stage| stage.exit_code == 0);
        let is_same = self.inspected.replace(state.clone()).map_or(app::is_ready(context.resource), |it| it == state);
        if is_same && has_listing && outcome.changes.is_empty() {
            return None;
        }
        Some(crate::kapp::inspect(&self.task.unit, deployment, options).await.map_err(|error| error.to_string()))
    }

    fn reported_health(&self, context: &Context<'_>) -> Reported {
        let status = self.status(context);
        match status.state().and_then(|(_, condition)| condition.reason.as_deref()) {
            _ if app::is_usable(context.resource) => Reported::Healthy,
            Some(HEALTH_CHECK_FAILED) if self.task.has_reported_on(context.resource) => Reported::Unhealthy,
            _ => Reported::Undecided,
        }
    }
}

/// What a run would have reported.
fn as_outcome(Preview { effects, failures, conflicts, .. }: Preview) -> Outcome {
    let change = |Effect { object, prospect, .. }| {
        let action = match prospect {
            Prospect::Create => Action::Created,
            Prospect::Update => Action::Configured,
            Prospect::Adopt => Action::Adopted,
            Prospect::Recreate => Action::Recreated,
            Prospect::Delete => Action::Deleted,
            _ => return None,
        };
        Some(Change { object, action })
    };
    let changes = effects.into_iter().filter_map(change).collect();
    Outcome { completed: failures.is_empty(), failures, conflicts, changes, ..Outcome::default() }
}
