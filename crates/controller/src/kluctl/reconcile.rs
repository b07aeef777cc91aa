//! A pass over a KluctlDeployment that is not being deleted: take up a request, decide, act, and answer.

use std::sync::Arc;

use bowline_api::kluctl::Command as Request;
use bowline_cluster::{Error, Patch, Write};
use bowline_dialects::flux::{Problem, Refusal};
use bowline_dialects::kluctl::Command;
use bowline_dialects::kluctl_deployment::{
    self as dialect, Asked, Decision, Deployed, Facts, Pending, Report, Settings, Verdict,
};
use bowline_manifest::Object;
use bowline_plan::registry::Activity;
use jiff::Timestamp;
use serde_json::json;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::prepare::Aim;
use super::{Context, SIGNATURE, Worker, stopped};
use crate::schedule::instant_of;

/// How a pass ended, and what the request that it took up is told; `None` while that is not finished.
pub(super) struct Ending {
    verdict: Verdict,
    answer: Option<Result<(), String>>,
}

impl Ending {
    fn of(verdict: Verdict, report: &Report) -> Self {
        let is_finished = !matches!(verdict, Verdict::Progressing(_) | Verdict::Unchanged);
        Self { answer: is_finished.then(|| report.conclusion(&verdict)), verdict }
    }

    /// For a request that leaves the conditions to the next pass.
    fn aside(answer: Result<(), String>) -> Self {
        Self { verdict: Verdict::Unchanged, answer: Some(answer) }
    }
}

impl Worker {
    pub(super) async fn attend(
        &mut self,
        resource: &Object,
        settings: Result<Arc<Settings>, Refusal>,
        interrupt: &CancellationToken,
        report: &mut Report,
    ) -> Verdict {
        let (started, asked) = (Timestamp::now(), Asked::next(resource));
        match self.begin(resource, asked.as_ref(), report).await {
            Ok(()) if asked.as_ref().is_some_and(|asked| asked.fault.is_some()) => {
                self.task.pacing.look_again(Some(Instant::now()));
                return Verdict::Unchanged;
            }
            Ok(()) => {}
            Err(error) if error.is_conflict() => {
                self.task.pacing.retry();
                return Verdict::Unchanged;
            }
            Err(error) => return stopped(format!("cannot write the resource's finalizer or annotations: {error}")),
        }
        let ending = match &settings {
            Ok(settings) => self.reconcile(Context { resource, settings, interrupt }, asked.as_ref(), report).await,
            Err(refusal) => Err(Verdict::Refused(refusal.clone())),
        };
        let Ending { verdict, answer } = ending.unwrap_or_else(|verdict| Ending::of(verdict, report));
        if let Some((asked, answer)) = asked.as_ref().zip(answer) {
            report.answer(asked, answer, &self.task.secrets);
            self.task.pacing.look_again(Some(Instant::now()));
        }
        if matches!(verdict, Verdict::Stopped(..)) {
            // The status no longer tells of that failure, so it takes another attempt to know.
            self.last.take_if(|last| matches!(last, Deployed::Failed(..)));
        }
        match (settings.ok().filter(|it| !it.spec.suspend), verdict) {
            (Some(settings), verdict) if !matches!(verdict, Verdict::Refused(_) | Verdict::Replaced(_)) => {
                let has_failed = report.conclusion(&verdict).is_err();
                let interval = if has_failed { settings.retry_interval() } else { settings.spec.interval.to_std() };
                self.task.pacing.set_interval(interval);
                // A time that had passed already was no reason for this pass to deploy, and would be none for the next.
                let repeat = self.last.as_ref().and_then(|last| last.repeats_at(&settings));
                self.task.pacing.look_again(repeat.filter(|time| *time > started).and_then(instant_of));
                verdict
            }
            (_, verdict) => {
                self.task.pacing.stop_interval();
                let is_resting = resource.json()["spec"]["suspend"] == true && asked.is_none();
                if is_resting { Verdict::Suspended } else { verdict }
            }
        }
    }

    /// A request is shown as begun before its annotation goes, so a crash in between does not lose it.
    async fn begin(&mut self, resource: &Object, asked: Option<&Asked>, report: &mut Report) -> Result<(), Error> {
        self.task.add_finalizer(resource).await?;
        let Some(asked) = asked else { return Ok(()) };
        self.task.pacing.note_request(&asked.token());
        let Some(text) = &asked.annotation else { return Ok(()) };
        match &asked.fault {
            Some(fault) => report.answer(asked, Err(fault.clone()), &self.task.secrets),
            None => report.take_up(asked),
        }
        let (hub, key) = (&self.task.hub, asked.command.annotation());
        let status = report.status(&Verdict::Unchanged, &self.task.secrets);
        crate::status::write_status(hub, resource, &status, SIGNATURE.status_manager).await?;
        if let Some(latest) = hub.resource(&self.task.id).filter(|it| it.annotation(&key) == Some(text)) {
            let patch = json!({"metadata": {"resourceVersion": latest.resource_version(), "annotations": {key: null}}});
            let written =
                hub.engine.cluster().patch(&latest, &Patch::Merge(patch), Write::by(SIGNATURE.component)).await;
            hub.observe_written(written?);
        }
        Ok(())
    }

    async fn reconcile(
        &mut self,
        context: Context<'_>,
        asked: Option<&Asked>,
        report: &mut Report,
    ) -> Result<Ending, Verdict> {
        let Context { resource, settings, .. } = context;
        if !std::mem::replace(&mut self.has_recalled, true) {
            // Kluctl's own deploy of the same objects counts too, so that taking over runs no hook.
            let ledger = self.task.unit.ledger();
            self.last = Deployed::reported(resource, &ledger.cluster);
            self.search.is_owed |= self.last.is_some() && ledger.claims.inputs.is_none();
        }
        if let Some(heir) = self.heir() {
            return Err(self.give_way(context, heir, report).await);
        }
        self.task.unit.revive(resource.uid(), &settings.source.lineage(&self.task.id));
        report.fetched(&settings.source, None);
        let (snapshot, failure) = self
            .fetch_steered(context, asked)
            .await
            .map_err(|verdict| settings.check().map_or_else(Verdict::Refused, |()| verdict))?;
        report.note_rollback(self.task.rollback_notice(resource));
        self.task.pacing.note_revision(&snapshot.edition.revision);
        report.fetched(&settings.source, Some(&snapshot.edition.revision));

        let (deployment, inputs) = self.render(context, &snapshot, report).await?;
        let aim = Aim { context, snapshot: &snapshot, deployment: &deployment, inputs };
        if let Some(cause) = failure {
            self.stand_by(aim).await?;
            return Err(Verdict::Stopped(Problem::Source, cause));
        }
        let Some(asked) = asked else { return self.act(aim, None, report).await };
        let overridden = asked.overridden(resource).and_then(|resource| {
            let read = |resource| Ok((Arc::new(Settings::read(&resource)?), resource));
            resource.map(read).transpose().map_err(|refusal: Refusal| refusal.message)
        });
        match overridden {
            Ok(None) => self.act(aim, Some(asked.command), report).await,
            Ok(Some((settings, resource))) => {
                self.stand_by(aim).await?;
                let context = Context { resource: &resource, settings: &settings, ..context };
                Ok(self.act_overridden(aim, context, asked.command, report).await)
            }
            Err(cause) => Ok(Ending::aside(Err(cause))),
        }
    }

    /// What a request has deployed in place of `usual` stays until a deploy is due for another reason.
    async fn act_overridden(
        &mut self,
        usual: Aim<'_>,
        context: Context<'_>,
        request: Request,
        report: &mut Report,
    ) -> Ending {
        let render = super::Renderer::default().render(&self.task, context, usual.snapshot).await;
        self.task.secrets.merge(&render.computed.secrets);
        let deployment = match render.deployment {
            Ok(deployment) => deployment,
            Err(error) => return Ending::aside(Err(error.to_string())),
        };
        let aim = Aim { context, deployment: &deployment, ..usual };
        let (goal, before) = (self.goal(usual), self.last.clone());
        let ending = self.act(aim, Some(request), report).await.unwrap_or_else(|verdict| Ending::of(verdict, report));
        self.last = match self.last.take() {
            last if last == before => last,
            Some(Deployed::Succeeded(reached, at)) if reached != goal => Some(Deployed::Overridden(goal, at)),
            last => last.filter(|last| !matches!(last, Deployed::Failed(..))),
        };
        ending
    }

    async fn act(&mut self, aim: Aim<'_>, request: Option<Request>, report: &mut Report) -> Result<Ending, Verdict> {
        let settings = aim.context.settings;
        match request {
            Some(Request::Diff) => return self.diff(aim, report).await.map(Ending::aside),
            Some(Request::Prune) => return self.prune(aim, report).await.map(Ending::aside),
            Some(Request::Validate) => return self.validate_on_request(aim, report).await.map(Ending::aside),
            Some(Request::Deploy | Request::Reconcile) | None => {}
        }
        let goal = self.goal(aim);
        let facts = Facts { settings, goal: &goal, last: self.last.as_ref(), request, now: Timestamp::now() };
        let decision = dialect::decide(&facts);
        if decision != Decision::Rest {
            report.decided(settings, &goal.objects_hash);
        }
        let verdict = match decision {
            Decision::Deploy => self.deploy(aim, goal, report).await?,
            Decision::Watch => self.watch(aim, report).await?,
            Decision::DryRun => self.rehearse(aim, request == Some(Request::Deploy), report).await?,
            Decision::Wait(Pending::Retry) => self.stand_by(aim).await.map(|()| Verdict::Waiting(Pending::Retry))?,
            Decision::Wait(pending) => self.compare(aim, report).await.map(|()| Verdict::Waiting(pending))?,
            Decision::Rest => self.stand_by(aim).await.map(|()| Verdict::Suspended)?,
        };
        Ok(Ending::of(verdict, report))
    }

    /// Says what the unit wants, in a pass that writes nothing. A dry run wants nothing that it does not have.
    pub(super) async fn stand_by(&mut self, aim: Aim<'_>) -> Result<(), Verdict> {
        let settings = aim.context.settings;
        self.task.pacing.ran(aim.rollout());
        if settings.spec.dry_run {
            self.publish(aim, None, Activity::Idle).await;
            return Ok(());
        }
        self.claim(aim, Command::Watch(settings.pruning()), Activity::Idle).await.map(drop)
    }
}
