//! A pass over a HelmRelease that is not being deleted: decide, claim and act, until nothing more is called for.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::condition::{HEALTHY, READY};
use bowline_api::{Condition, ConditionStatus};
use bowline_dialects::Conditions;
use bowline_dialects::flux::{Problem, Refusal};
use bowline_dialects::helm::{
    self, Contents, Decision, Facts, Goal, Lowering, Offered, Progress, Record, Release, Rest, Settings, Status,
    Upkeep, Verdict,
};
use bowline_engine::{Depth, RenderRequest};
use bowline_manifest::{Digest, Object, TreePath};
use bowline_plan::registry::Edition;
use jiff::Timestamp;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::history::History;
use super::shelf::Since;
use super::{Context, Worker, stopped};
use crate::schedule::instant_of;
use crate::source::{Offer, Snapshot};
use crate::turns::Need;
use crate::unit::{self, Rollout, dependencies};

/// An unlock, a release, its tests and a remedy, with room to spare.
const ACTIONS_IN_A_PASS: usize = 8;
/// A mark gives a Deployment a new generation, and it is not ready until its controller has seen that.
const GRACE_AFTER_MARKING: Duration = Duration::from_secs(30);

/// What a pass works towards.
#[derive(Clone, Copy)]
pub(super) struct Aim<'a> {
    pub(super) context: Context<'a>,
    pub(super) goal: &'a Arc<Goal>,
    pub(super) edition: &'a Edition,
}

impl Worker {
    pub(super) async fn deploy(
        &mut self,
        resource: &Object,
        settings: Result<Arc<Settings>, Refusal>,
        interrupt: &CancellationToken,
        progress: &mut Progress,
    ) -> Option<Verdict> {
        if !self.task.take_turn(resource, self.need(settings.as_ref().ok(), progress)) {
            return None;
        }
        let had_chart = self.chart.is_some();
        match self.task.add_finalizer(resource).await {
            Ok(()) => self.task.note_request(resource),
            Err(error) if error.is_conflict() => {
                self.task.pacing.retry();
                return None;
            }
            Err(error) => return Some(stopped(format!("cannot add the finalizer: {error}"))),
        }
        let verdict = match &settings {
            Ok(settings) => self.reconcile(Context { resource, settings, interrupt }, progress).await,
            Err(refusal) => self.claim_nothing(resource, None, Verdict::Refused(refusal.clone())).await,
        };
        match (&settings, &verdict) {
            (Ok(it), Verdict::Stopped(..) | Verdict::Rested(..)) if !it.spec.suspend => {
                self.task.pacing.set_interval(it.spec.interval.to_std())
            }
            _ => self.task.pacing.stop_interval(),
        }
        match verdict {
            _ if resource.json()["spec"]["suspend"] == true => Some(Verdict::Suspended),
            // The chart that has just been asked for is likely to come before the next turn does.
            Verdict::Progressing(_) if !had_chart && self.chart.is_some() && self.task.hub.turns.has_backlog() => {
                self.task.pacing.retry();
                None
            }
            // After a restart, the status stands until the source has had its first chance.
            Verdict::Progressing(_)
                if self.task.has_reported_on(resource) && progress.status == self.task.status(resource) =>
            {
                None
            }
            verdict => Some(verdict),
        }
    }

    fn need(&self, settings: Option<&Arc<Settings>>, progress: &Progress) -> Need {
        let chart = match settings.map(|it| self.task.hub.offer(&it.source)) {
            // After a restart, the chart's arrival shows whether anything has changed.
            Some(None) if self.task.is_resuming() => return Need::Routine,
            offer => offer.flatten().and_then(Offer::files),
        };
        let released = progress.status.last_attempted_revision.as_ref();
        match chart.map(|chart| self.goals.is_outdated_by(&chart.artifact.tree).ok_or(chart)) {
            Some(Ok(false)) if self.settled.is_some() => Need::Repair,
            Some(Err(chart)) if released == Some(&chart.edition.revision) => Need::Routine,
            _ => Need::Change,
        }
    }

    async fn reconcile(&mut self, context: Context<'_>, progress: &mut Progress) -> Verdict {
        let lineage = helm::lineage(&self.task.id, &context.settings.spec);
        lineage.iter().for_each(|lineage| self.task.unit.revive(context.resource.uid(), lineage));
        let head = self.goal(context, progress).await;
        let (snapshot, goal) = match self.steer(context, head).await {
            Ok(found) => found,
            Err(waiting @ Verdict::Progressing(_)) => return waiting,
            Err(verdict) => {
                let verdict = self.claim_nothing(context.resource, None, verdict).await;
                // A dependency often makes what is missing, so one that is not ready is the better explanation.
                return self.check_dependencies(context, None).await.err().unwrap_or(verdict);
            }
        };
        let aim = Aim { context, goal: &goal, edition: &snapshot.edition };
        let rollout =
            Rollout { of: unit::intent(context.resource), revision: goal.version().to_owned(), objects: goal.digest() };
        self.task.pacing.admit(rollout.clone());
        progress.aim_at(&goal);
        if std::mem::take(&mut self.shelf.is_at_rest) && self.has_only_health_to_report(aim, progress) {
            self.shelf.since = Since::Rested;
        }
        for _ in 0..ACTIONS_IN_A_PASS {
            match self.step(aim, progress).await {
                Ok(()) if context.interrupt.is_cancelled() => break,
                Ok(()) => {}
                Err(verdict) => {
                    if matches!(verdict, Verdict::Rested(..) | Verdict::Stopped(..)) {
                        self.task.pacing.ran(rollout);
                    }
                    return verdict;
                }
            }
        }
        self.task.pacing.retry();
        Verdict::Progressing("Working out what the release needs next".into())
    }

    fn has_only_health_to_report(&self, aim: Aim<'_>, progress: &Progress) -> bool {
        self.is_between_runs(aim)
            && self.shelf.since == Since::Nothing
            && !progress.is_forced()
            && self.task.has_reported_on(aim.context.resource)
            && self.task.unit.is_undisturbed()
    }

    fn is_between_runs(&self, aim: Aim<'_>) -> bool {
        self.settled == Some(aim.goal.digest()) && self.task.pacing.depth() == Depth::Changes
    }

    pub(super) async fn goal(
        &mut self,
        context: Context<'_>,
        progress: &mut Progress,
    ) -> Result<(Arc<Snapshot>, Arc<Goal>), Verdict> {
        let snapshot = self.chart(context.settings, progress).await?;
        self.task.unit.target().map_err(stopped)?;
        let (offered, request) = self.loading(context, &snapshot, None);
        let settings = context.settings.clone();
        let load = move |host: &dyn bowline_manifest::Host| Ok(Goal::load(&settings, &offered, host)?.stowed().into());
        let loaded = self.goals.compute(&self.task.unit, request, load).await;
        if self.wanted.is_none() {
            self.task.secrets = Default::default();
        }
        self.task.secrets.merge(&loaded.secrets);
        let goal = loaded.value.clone().map_err(|error| Verdict::Stopped("ValuesError", error.to_string()))?;
        Ok((snapshot, goal))
    }

    /// What it takes to load a goal from this chart. `values` stands for any that replace those of the spec.
    pub(super) fn loading(
        &self,
        context: Context<'_>,
        snapshot: &Snapshot,
        values: Option<Digest>,
    ) -> (Offered, RenderRequest) {
        // Any other archive holds the chart in a folder of its own, as Helm packs it.
        let archive = snapshot.verbatim().filter(|_| context.settings.source.kind != "ExternalArtifact");
        let Edition { revision, content, .. } = &snapshot.edition;
        let request = RenderRequest {
            tree: snapshot.artifact.tree.clone(),
            spec: Digest::of_json(&json!([context.resource.json()["spec"], revision, content, values])),
            folder: TreePath::root(),
            depth: self.task.pacing.depth(),
        };
        (Offered { revision: revision.clone(), archive }, request)
    }

    /// Takes one action. The error is the verdict that ends the pass, which may be that all is well.
    async fn step(&mut self, aim: Aim<'_>, progress: &mut Progress) -> Result<(), Verdict> {
        let Context { settings, resource, .. } = aim.context;
        let history = match self.survey(aim.context, progress).await {
            Ok(history) => history,
            Err(verdict) => return Err(self.claim_nothing(resource, Some(aim.goal), verdict).await),
        };
        let decision = self.decide(aim, &history, progress);
        let obstacle = self.obstacle(aim, &history, decision, progress).await.err();
        // Helm stays locked until this is done, so it does not wait for a render that may fail.
        if let (Decision::Unlock, Some(newest), None) = (decision, &history.newest, &obstacle) {
            return self.unlock(&history, newest, progress).await;
        }
        let claimed = self.claim_for(aim, &history, decision, obstacle.is_none()).await;
        // A new spec that came right after an upgrade has kept the release from resting, where its records are tidied.
        let is_due = matches!(decision, Decision::Release(_)) && !settings.spec.suspend;
        if is_due && history.is_left_untidy_by(&self.task.id) && self.tidy(settings, &history, false).await.is_ok() {
            return Ok(());
        }
        let standing = match (obstacle, claimed) {
            (obstacle, Err(verdict)) => {
                return Err(obstacle.unwrap_or(self.claim_nothing(resource, Some(aim.goal), verdict).await));
            }
            (Some(obstacle), _) => return Err(obstacle),
            (None, Ok(standing)) => standing,
        };
        match (decision, &history.newest) {
            (Decision::Rest(rest), _) => Err(self.rest(aim, &history, rest, standing, progress).await?),
            (Decision::Release(operation), _) => self.release(aim, &history, operation, progress).await,
            (Decision::Test, Some(newest)) => self.test(aim.context, newest, progress).await,
            (Decision::RollBack, Some(_)) => self.roll_back(aim, &history, progress).await,
            (Decision::Uninstall, Some(newest)) => self.uninstall_as_remedy(aim, &history, newest, progress).await,
            _ => Err(stopped("the release has no record")),
        }
    }

    pub(super) fn decide(&self, aim: Aim<'_>, history: &History, progress: &Progress) -> Decision {
        helm::decide(&Facts {
            settings: aim.context.settings,
            goal: aim.goal,
            status: &progress.status,
            revisions: &history.revisions,
            newest: history.newest.as_deref(),
            failed_at: self.failed_at,
            is_forced: progress.is_forced(),
            is_between_runs: self.is_between_runs(aim),
            now: Timestamp::now(),
        })
    }

    pub(super) async fn survey(&mut self, context: Context<'_>, progress: &mut Progress) -> Result<History, Verdict> {
        let settings = context.settings;
        let history = self.history(&settings.release).await?;
        self.take_in(settings, &history).await?;
        let is_own = |it: &&Arc<Record>| it.unit() == Some(&self.task.id) || it.is_newest_in(&progress.status);
        let Some(newest) = history.newest.as_ref().filter(is_own) else { return Ok(history) };
        // Until a former release has been replaced, the status is all that remembers it.
        if Release::reported(&progress.status).is_some_and(|former| !former.is_stored_with(&settings.release)) {
            if !newest.is_ours() || newest.status() == Status::Uninstalled {
                return Ok(history);
            }
            self.close_former(context, progress).await;
        }
        progress.observe(settings, newest);
        Ok(history)
    }

    /// Why the decision may not be carried out now.
    async fn obstacle(
        &mut self,
        aim: Aim<'_>,
        history: &History,
        decision: Decision,
        progress: &Progress,
    ) -> Result<(), Verdict> {
        if aim.context.settings.spec.suspend {
            return Err(Verdict::Suspended);
        }
        self.check_namesakes(aim.context, history, progress)?;
        match decision {
            Decision::Release(_) => self.check_dependencies(aim.context, Some(aim.edition)).await,
            _ => Ok(()),
        }
    }

    pub(super) fn check_namesakes(
        &self,
        context: Context<'_>,
        history: &History,
        progress: &Progress,
    ) -> Result<(), Verdict> {
        let makers = self.makers(history, progress);
        if let Some(rival) = self.namesakes(context, &history.release, &makers).next() {
            let message = format!(
                "the release {} is also that of {rival}, which keeps it; give one of them another releaseName",
                history.release
            );
            return Err(Verdict::Stopped(bowline_api::names::reason::OWNERSHIP_CONFLICT, message));
        }
        Ok(())
    }

    async fn check_dependencies(&mut self, context: Context<'_>, edition: Option<&Edition>) -> Result<(), Verdict> {
        let checked = dependencies::check(&self.task, context.resource, &context.settings.requirements, edition).await;
        checked.map_err(|blocked| match blocked.problem {
            Problem::DependencyCycle => {
                self.task.pacing.retry();
                Verdict::Refused(Refusal { reason: blocked.problem.reason(), message: blocked.message })
            }
            problem => Verdict::Stopped(problem.reason(), blocked.message),
        })
    }

    async fn rest(
        &mut self,
        aim: Aim<'_>,
        history: &History,
        rest: Rest,
        standing: Option<Arc<Contents>>,
        progress: &mut Progress,
    ) -> Result<Verdict, Verdict> {
        let settings = aim.context.settings;
        if rest == Rest::InSync && self.settled.is_none() && is_health_untold(&progress.status.conditions) {
            self.task.pacing.start_health_wait(GRACE_AFTER_MARKING);
        }
        match (rest, &history.newest) {
            (Rest::InSync, Some(newest)) => {
                progress.observe(settings, newest);
                progress.settle(settings, aim.goal, newest);
                (self.settled, self.wanted, self.failed_at) = (Some(aim.goal.digest()), None, None);
            }
            (Rest::RetryAt(time), _) => self.task.pacing.look_again(instant_of(time)),
            (Rest::Busy(_), _) => self.task.pacing.retry(),
            _ => {}
        }
        if !matches!(rest, Rest::Busy(_) | Rest::ChangedByHand(_)) {
            self.tidy(settings, history, rest == Rest::InSync).await?;
        }
        self.note_rest(aim, history, rest, progress).await;
        let Some((contents, newest)) = standing.zip(history.newest.as_ref()) else {
            return Ok(Verdict::Rested(rest, None));
        };
        let graph = self.lower(settings, |lowering| lowering.keep(&contents, helm::made_by(newest)));
        let mut outcome = self.task.unit.execute(&graph, &aim.context.options(self.task.pacing.depth())).await;
        if outcome.interrupted {
            progress.events.extend(helm::change_events(&outcome, &self.task.secrets));
            return Err(self.superseded());
        }
        let leaves_nothing = outcome.completed && outcome.look_again_at.is_none() && outcome.conflicts.is_empty();
        self.shelf.is_at_rest = rest == Rest::InSync && leaves_nothing && outcome.holds.is_empty();
        // A nested unit or source that starts a rollout of its own has not failed.
        outcome.unhealthy.iter_mut().for_each(|all| all.retain(|it| !dependencies::is_busy_child(it)));
        let timeout = settings.spec.timeout(None);
        self.task.follow_up(&outcome, timeout);
        match outcome.unhealthy.iter().flatten().next() {
            Some((id, _)) if outcome.completed && self.task.pacing.is_waiting_for_health() => {
                progress.events.extend(helm::change_events(&outcome, &self.task.secrets));
                return Err(Verdict::Progressing(format!("Waiting for {id} to be healthy")));
            }
            _ => self.task.pacing.end_health_wait(),
        }
        Ok(Verdict::Rested(
            rest,
            Some(Box::new(Upkeep { outcome, drift_mode: settings.spec.drift_detection.mode, timeout })),
        ))
    }

    pub(super) fn lower<T>(&self, settings: &Settings, lower: impl FnOnce(&Lowering<'_>) -> T) -> T {
        let hub = &self.task.hub;
        lower(&Lowering { settings, ledger: &self.task.unit.ledger(), is_watched: &|id| hub.serves(id) })
    }
}

/// As in a status that helm-controller has left, which does not follow health.
fn is_health_untold(conditions: &[Condition]) -> bool {
    Conditions::find(conditions, READY).is_none_or(|ready| ready.status != ConditionStatus::False)
        && Conditions::find(conditions, HEALTHY).is_none()
}
