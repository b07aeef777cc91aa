//! A pass over a HelmRelease that is not being deleted: decide, claim and act, until nothing more is called for.

use std::sync::Arc;

use bowline_dialects::Event;
use bowline_dialects::flux::{self, Problem, Refusal};
use bowline_dialects::helm::{
    self, Contents, Decision, Draft, Facts, Goal, Lowering, Offered, Operation, Progress, Record, Release, Rest,
    Settings, Status, Upkeep, Verdict,
};
use bowline_engine::{Depth, RenderRequest};
use bowline_helm::{Capabilities, KubeVersion};
use bowline_manifest::{Digest, Object, TreePath};
use bowline_plan::registry::{Activity, Attempt, Edition, Incarnation};
use bowline_plan::{Desired, Graph};
use jiff::Timestamp;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::history::History;
use super::{COMPONENT, Context, Worker, stopped};
use crate::schedule::instant_of;
use crate::source::Snapshot;
use crate::status::{Finalizer, write_finalizer};
use crate::unit::{self, Rollout, dependencies};

/// An unlock, a release, its tests and a remedy, with room to spare.
const ACTIONS_IN_A_PASS: usize = 8;

/// A render of a goal, or why there is none.
#[derive(Clone)]
pub(super) struct Wanted {
    goal: Digest,
    result: Result<(Arc<Record>, Arc<Contents>), String>,
}

/// What a pass works towards.
#[derive(Clone, Copy)]
pub(super) struct Aim<'a> {
    pub(super) context: Context<'a>,
    pub(super) goal: &'a Arc<Goal>,
    edition: &'a Edition,
}

impl Worker {
    pub(super) async fn deploy(
        &mut self,
        resource: &Object,
        settings: Result<Arc<Settings>, Refusal>,
        interrupt: &CancellationToken,
        progress: &mut Progress,
    ) -> Option<Verdict> {
        match write_finalizer(&self.task.hub, resource, Finalizer::Add, COMPONENT).await {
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
            // After a restart, the status stands until the source has had its first chance.
            Verdict::Progressing(_)
                if self.task.has_reported_on(resource) && progress.status == self.task.status(resource) =>
            {
                None
            }
            verdict => Some(verdict),
        }
    }

    async fn reconcile(&mut self, context: Context<'_>, progress: &mut Progress) -> Verdict {
        let lineage = helm::lineage(&self.task.id, &context.settings.spec);
        lineage.iter().for_each(|lineage| self.task.unit.revive(context.resource.uid(), lineage));
        let (snapshot, goal) = match self.goal(context, progress).await {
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

    async fn goal(
        &mut self,
        context: Context<'_>,
        progress: &mut Progress,
    ) -> Result<(Arc<Snapshot>, Arc<Goal>), Verdict> {
        let snapshot = self.chart(context.settings, progress).await?;
        self.task.unit.target().map_err(stopped)?;
        // Any other archive holds the chart in a folder of its own, as Helm packs it.
        let archive = snapshot.verbatim().filter(|_| context.settings.source.kind != "ExternalArtifact");
        let offered = Offered { revision: snapshot.edition.revision.clone(), archive };
        let request = RenderRequest {
            tree: snapshot.artifact.tree.clone(),
            spec: Digest::of_json(&json!([
                context.resource.json()["spec"],
                offered.revision,
                snapshot.edition.content
            ])),
            folder: TreePath::root(),
            depth: self.task.pacing.depth(),
        };
        let settings = context.settings.clone();
        let load = move |host: &dyn bowline_manifest::Host| Goal::load(&settings, &offered, host).map(Arc::new);
        let loaded = self.goals.compute(&self.task.unit, request, load).await;
        if self.wanted.is_none() {
            self.task.secrets = Default::default();
        }
        self.task.secrets.merge(&loaded.secrets);
        let goal = loaded.value.clone().map_err(|error| Verdict::Stopped("ValuesError", error.to_string()))?;
        Ok((snapshot, goal))
    }

    /// Takes one action. The error is the verdict that ends the pass, which may be that all is well.
    async fn step(&mut self, aim: Aim<'_>, progress: &mut Progress) -> Result<(), Verdict> {
        let Context { settings, resource, .. } = aim.context;
        let history = match self.survey(settings, progress).await {
            Ok(history) => history,
            Err(verdict) => return Err(self.claim_nothing(resource, Some(aim.goal), verdict).await),
        };
        let decision = helm::decide(&Facts {
            settings,
            goal: aim.goal,
            status: &progress.status,
            revisions: &history.revisions,
            newest: history.newest.as_deref(),
            failed_at: self.failed_at,
            is_forced: progress.is_forced(),
            is_between_runs: self.settled == Some(aim.goal.digest()) && self.task.pacing.depth() == Depth::Changes,
            now: Timestamp::now(),
        });
        let obstacle = self.obstacle(aim, &history, decision).await.err();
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
            (Decision::Unlock, Some(newest)) => self.unlock(&history, newest, progress).await,
            (Decision::Test, Some(newest)) => self.test(aim.context, newest, progress).await,
            (Decision::RollBack, Some(_)) => self.roll_back(aim, &history, progress).await,
            (Decision::Uninstall, Some(newest)) => self.uninstall_as_remedy(aim, &history, newest, progress).await,
            (_, None) => Err(stopped("the release has no record")),
        }
    }

    async fn survey(&mut self, settings: &Settings, progress: &mut Progress) -> Result<History, Verdict> {
        let history = self.history(&settings.release).await?;
        self.take_in(settings, &history).await?;
        // Until a former release has been taken away, the status is all that remembers it.
        let is_same = Release::reported(&progress.status).is_none_or(|former| former.is_stored_with(&settings.release));
        let is_ours = |it: &&Arc<Record>| it.unit() == Some(&self.task.id) || it.is_newest_in(&progress.status);
        if let Some(newest) =
            history.newest.as_ref().filter(|it| is_same && (is_ours(it) || !progress.status.history.is_empty()))
        {
            progress.observe(settings, newest);
        }
        Ok(history)
    }

    /// Why the decision may not be carried out now.
    async fn obstacle(&mut self, aim: Aim<'_>, history: &History, decision: Decision) -> Result<(), Verdict> {
        if aim.context.settings.spec.suspend {
            return Err(Verdict::Suspended);
        }
        let maker = history.newest.as_ref().and_then(|newest| newest.unit());
        if let Some(rival) = self.namesakes(aim.context, &history.release, maker).next() {
            let message = format!(
                "the release {} is also that of {rival}, which keeps it; give one of them another releaseName",
                history.release
            );
            return Err(Verdict::Stopped(bowline_api::names::reason::OWNERSHIP_CONFLICT, message));
        }
        match decision {
            Decision::Release(_) => self.check_dependencies(aim.context, Some(aim.edition)).await,
            _ => Ok(()),
        }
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

    /// Tells the other units what this one wants, whatever `suspend` and `dependsOn` say. Returns the revision that
    /// stands and may be looked after, if any.
    async fn claim_for(
        &mut self,
        aim: Aim<'_>,
        history: &History,
        decision: Decision,
        may_act: bool,
    ) -> Result<Option<Arc<Contents>>, Verdict> {
        let deployed = history.newest.as_ref().filter(|newest| newest.status() == Status::Deployed);
        if let (Decision::Rest(Rest::InSync) | Decision::Test, Some(newest)) = (decision, deployed) {
            let contents = self.contents(newest).await?;
            self.claim(aim, Some(&contents), &[], may_act).await;
            return Ok(Some(contents));
        }
        let operation = match decision {
            Decision::Release(operation) => operation,
            _ if history.revisions.iter().any(|revision| revision.status.is_good()) => Operation::Upgrade,
            _ => Operation::Install,
        };
        // What is released is rendered now: the cluster may have changed since the claims were made.
        let is_releasing = may_act && matches!(decision, Decision::Release(_));
        if self
            .wanted
            .as_ref()
            .is_none_or(|it| is_releasing || it.goal != aim.goal.digest() || (may_act && it.result.is_err()))
        {
            let result = self.render(aim, operation, history.newest.clone()).await;
            self.wanted = Some(Wanted { goal: aim.goal.digest(), result });
        }
        let (_, wanted) = self.wanted(operation)?;
        if let (Decision::Rest(Rest::RetryAt(_) | Rest::Exhausted), Some(newest)) = (decision, deployed) {
            let standing = self.contents(newest).await?;
            self.claim_less(aim, Some(&standing), Some(&standing)).await?;
            return Ok(Some(standing));
        }
        self.claim(aim, Some(&wanted), &[], may_act).await;
        Ok(None)
    }

    /// The last render. If it failed, so has `operation`.
    pub(super) fn wanted(&self, operation: Operation) -> Result<(Arc<Record>, Arc<Contents>), Verdict> {
        let result = self.wanted.as_ref().map_or(Err("nothing has been rendered".into()), |it| it.result.clone());
        result.map_err(|cause| helm::not_attempted(operation, &cause))
    }

    async fn render(
        &mut self,
        aim: Aim<'_>,
        operation: Operation,
        last: Option<Arc<Record>>,
    ) -> Result<(Arc<Record>, Arc<Contents>), String> {
        let cluster = self.task.unit.target().map_err(ToString::to_string)?;
        let (version, catalogue) =
            tokio::try_join!(cluster.server_version(), cluster.catalogue()).map_err(|it| it.to_string())?;
        let kube_version = KubeVersion::parse(&version).map_err(|error| error.to_string())?;
        let capabilities = Capabilities { kube_version, api_versions: catalogue.api_versions.into_iter().collect() };
        let (settings, goal) = (aim.context.settings.clone(), aim.goal.clone());
        let rendered = self.task.unit.compute(move |host| {
            helm::render(&settings, &goal, (operation, last.as_deref()), capabilities, Timestamp::now(), host)
        });
        let rendered = rendered.await;
        self.task.secrets.merge(&rendered.secrets);
        let Draft { record, contents, warnings } = rendered.value.map_err(|error| error.to_string())?;
        let scopes = self.task.unit.namespaced_kinds(contents.all()).await.map_err(|error| error.to_string())?;
        let placed = contents.require_kinds(&scopes).and_then(|()| contents.place(record.namespace(), &scopes));
        if self.wanted.as_ref().is_none_or(|wanted| wanted.goal != aim.goal.digest()) {
            let warning = |it: &bowline_manifest::Diagnostic| {
                Event::warning("RenderWarning", self.task.secrets.redact(&it.to_string()))
            };
            let events = warnings.iter().take(10).map(warning).collect();
            self.task.record(Some(aim.context.resource), Some(aim.goal.version()), events).await;
        }
        Ok((Arc::new(record), Arc::new(placed.map_err(|error| error.to_string())?)))
    }

    /// Claims `standing` in place of the render that failed, and of that render what must survive the failure.
    pub(super) async fn claim_less(
        &mut self,
        aim: Aim<'_>,
        standing: Option<&Contents>,
        last_good: Option<&Contents>,
    ) -> Result<(), Verdict> {
        let (_, wanted) = self.wanted(Operation::Upgrade)?;
        let spared = self.lower(aim.context.settings, |lowering| lowering.spared(&wanted, last_good));
        self.claim(aim, standing, &spared, true).await;
        Ok(())
    }

    pub(super) async fn claim(
        &mut self,
        aim: Aim<'_>,
        contents: Option<&Contents>,
        spared: &[Arc<Desired>],
        may_act: bool,
    ) {
        let graph = self.lower(aim.context.settings, |lowering| lowering.claims(contents, spared));
        let incarnation = Incarnation::of(aim.context.resource);
        let attempt =
            Attempt { incarnation, edition: aim.edition.clone(), succeeded: true, sightings: Default::default() };
        let activity = if may_act { Activity::Deploying } else { Activity::Idle };
        self.task.unit.claim(attempt, aim.goal.digest(), Some((&graph, digest_of(&graph))), activity).await;
    }

    /// Tells the other units not to wait for claims. Those that the unit has made stand.
    async fn claim_nothing(&mut self, resource: &Object, goal: Option<&Goal>, verdict: Verdict) -> Verdict {
        let hub = &self.task.hub;
        let source = hub.engine.read(|registry| Some(registry.resource(&self.task.id)?.lineage.clone()?.source));
        let snapshot = source.and_then(|source| hub.offer(&source)?.files());
        let none = || Edition {
            origin: Digest::of(self.task.id.to_string()),
            revision: String::new(),
            content: Digest::of(""),
        };
        let edition = snapshot.map_or_else(none, |snapshot| snapshot.edition.clone());
        let (content, sightings) = goal.map_or_else(|| (edition.content, Default::default()), Goal::evidence);
        let inputs = Digest::of_json(&json!([flux::render_inputs(resource), content]));
        let attempt = Attempt { incarnation: Incarnation::of(resource), edition, succeeded: false, sightings };
        self.task.unit.claim(attempt, inputs, None, Activity::Idle).await;
        verdict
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
        match (rest, &history.newest) {
            (Rest::InSync, Some(newest)) => {
                progress.observe(settings, newest);
                progress.settle(settings, aim.goal, newest);
                (self.settled, self.wanted, self.failed_at) = (Some(aim.goal.digest()), None, None);
            }
            (Rest::RetryAt(time), _) => self.task.pacing.look_again(instant_of(time)),
            (Rest::Busy, _) => self.task.pacing.retry(),
            _ => {}
        }
        if !matches!(rest, Rest::Busy | Rest::ChangedByHand) {
            self.tidy(settings, history, rest == Rest::InSync).await?;
        }
        let Some((contents, newest)) = standing.zip(history.newest.as_ref()) else {
            return Ok(Verdict::Rested(rest, None));
        };
        let graph = self.lower(settings, |lowering| lowering.keep(&contents, helm::made_by(newest)));
        let mut outcome = self.task.unit.execute(&graph, &aim.context.options(self.task.pacing.depth())).await;
        if outcome.interrupted {
            progress.events.extend(helm::change_events(&outcome, &self.task.secrets));
            return Err(self.superseded());
        }
        // A nested unit or source that starts a rollout of its own has not failed.
        outcome.unhealthy.iter_mut().for_each(|all| all.retain(|it| !dependencies::is_busy_child(it)));
        let timeout = settings.spec.timeout(None);
        self.task.follow_up(&outcome, timeout);
        Ok(Verdict::Rested(
            rest,
            Some(Box::new(Upkeep { outcome, drift_mode: settings.spec.drift_detection.mode, timeout })),
        ))
    }

    pub(super) fn lower<T>(&self, settings: &Settings, lower: impl FnOnce(&Lowering<'_>) -> T) -> T {
        let hub = &self.task.hub;
        lower(&Lowering {
            settings,
            ledger: &self.task.unit.ledger(),
            is_watched: &|namespace| hub.is_watched(namespace),
        })
    }
}

fn digest_of(claims: &Graph) -> Digest {
    Digest::of_parts(claims.applies().map(|step| format!("{} {:?}", step.desired.digest, step.when)))
}
