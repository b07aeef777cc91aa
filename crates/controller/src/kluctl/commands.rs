//! What is done with a KluctlDeployment's rendered objects.

use bowline_dialects::flux;
use bowline_dialects::kluctl::{Command, CommandResult, Remark, Validation};
use bowline_dialects::kluctl_deployment::{self as dialect, Deployed, Goal, Renewal, Report, Run, Verdict};
use bowline_engine::Depth;
use bowline_kluctl_deploy::Pass;
use bowline_plan::health::Health;
use bowline_plan::registry::Activity;
use bowline_plan::{Outcome, command_line};
use jiff::Timestamp;

use super::prepare::Aim;
use super::{Worker, stopped};
use crate::schedule::instant_of;
use crate::unit::Reported;

/// What a request is told.
type Answer = Result<(), String>;

impl<'a> Aim<'a> {
    fn run(&self, result: &'a CommandResult, outcome: Option<&'a Outcome>, started: Timestamp) -> Run<'a> {
        Run { settings: self.context.settings, objects_hash: self.deployment.objects_hash(), result, outcome, started }
    }

    fn deploy(&self) -> Command {
        Command::Deploy(self.context.settings.pruning())
    }
}

impl Worker {
    pub(super) async fn deploy(&mut self, aim: Aim<'_>, goal: Goal, report: &mut Report) -> Result<Verdict, Verdict> {
        let (started, settings, resource) = (Timestamp::now(), aim.context.settings, aim.context.resource);
        let pass = self.claim(aim, aim.deploy(), Activity::Deploying).await?;
        let rollout = aim.rollout();
        let admitted =
            self.task.admit(resource, &settings.requirements, (&rollout, &aim.snapshot.edition), false).await;
        admitted.map_err(|blocked| Verdict::Stopped(blocked.problem, blocked.message))?;

        // A deploy that repeats the last one leaves Ready as it is until it has ended.
        let is_news = self.last.take().is_none_or(|last| *last.goal() != goal);
        let progressing = Verdict::Progressing(format!("Deploying revision {}", rollout.revision));
        let announcement = is_news.then(|| report.status(&progressing, &self.task.secrets));
        let options = aim.context.options(Depth::Everything);
        let foreseen = pass.foresee(&self.task.unit, &options, &self.task.secrets).await;
        let outcome = self.task.execute(resource, &pass.graph, &options, announcement).await;
        if !outcome.completed {
            self.task.note_outcome(resource, rollout.objects, &outcome, true).await;
        }
        self.note(aim, &outcome, report)?;

        let warnings =
            if foreseen.is_refused { Vec::new() } else { self.search_after_deploy(aim, &pass, is_news).await };
        let mut result = pass.conclude(foreseen, &outcome, &self.task.unit.ledger(), &self.task.secrets);
        result.warnings.extend(warnings);
        let run = aim.run(&result, Some(&outcome), started);
        report.deployed(&run, Renewal::Always);
        self.validation = None;
        if !run.has_failed() {
            self.last = Some(Deployed::Succeeded(goal, Timestamp::now()));
            self.task.pacing.start_health_wait(settings.timeout());
            let pass = self.lower(aim, Command::Watch(settings.pruning())).await?;
            return self.look_after(aim, &pass, Renewal::Always, report).await;
        }
        // Hooks may be migrations, which must not run again every few seconds.
        let has_run_hooks = result.counts().applied_hook_objects > 0;
        let pause = if has_run_hooks { settings.retry_interval() } else { Default::default() };
        self.last = Some(Deployed::Failed(goal, Timestamp::now().saturating_add(pause).unwrap_or(Timestamp::MAX)));
        self.task.pacing.ran(rollout);
        if !has_run_hooks {
            self.renderer.doubt();
            self.task.pacing.retry();
        }
        Ok(Verdict::Ran { is_rolling_out: false })
    }

    pub(super) async fn watch(&mut self, aim: Aim<'_>, report: &mut Report) -> Result<Verdict, Verdict> {
        let pass = self.claim(aim, Command::Watch(aim.context.settings.pruning()), Activity::Deploying).await?;
        self.task.pacing.admit(aim.rollout());
        self.search_between_deploys(aim, &pass, report).await;
        self.look_after(aim, &pass, Renewal::IfChanged, report).await
    }

    /// Goes on with deletions, and reports drift and health. `renewal` is for the result of validation.
    async fn look_after(
        &mut self,
        aim: Aim<'_>,
        pass: &Pass<'_>,
        renewal: Renewal,
        report: &mut Report,
    ) -> Result<Verdict, Verdict> {
        let (started, settings, resource) = (Timestamp::now(), aim.context.settings, aim.context.resource);
        let depth = if renewal == Renewal::Always { Depth::Changes } else { self.task.pacing.depth() };
        let options = aim.context.options(depth);
        let mut outcome = self.task.unit.execute(&pass.graph, &options).await;
        self.note(aim, &outcome, report)?;
        let reported = match (flux::is_ready(resource), dialect::has_given_up(resource)) {
            (true, _) => Reported::Healthy,
            (false, true) => Reported::Unhealthy,
            (false, false) => Reported::Undecided,
        };
        let has_time = self.task.note_run((&aim.rollout(), &pass.graph), &mut outcome, reported, settings.timeout());
        self.task.note_outcome(resource, aim.deployment.digest(), &outcome, has_time).await;

        let (ledger, secrets) = (self.task.unit.ledger(), &self.task.secrets);
        let result = pass.conclude(CommandResult::default(), &outcome, &ledger, secrets);
        report.watched(&aim.run(&result, Some(&outcome), started));
        let drift = match outcome.drifted.as_slice() {
            [] => pass.conclude(CommandResult::default(), &Outcome::default(), &ledger, secrets),
            _ => pass.foresee(&self.task.unit, &options, secrets).await,
        };
        report.compared(&aim.run(&drift, None, started));

        let unhealthy = outcome.unhealthy.as_deref().unwrap_or_default();
        if settings.spec.validate {
            let is_stale = depth == Depth::Everything || !unhealthy.is_empty() || !outcome.drifted.is_empty();
            self.keep_validated(aim, is_stale, renewal, report).await?;
        } else if renewal == Renewal::Always {
            report.validated(settings, aim.deployment.objects_hash(), None, renewal);
        }
        let has_failed = unhealthy.iter().any(|(_, health)| matches!(health, Health::Failed(_)));
        Ok(Verdict::Ran { is_rolling_out: has_time && !has_failed })
    }

    /// Reads the objects only if their watches, or `spec.validateInterval`, give a reason to.
    async fn keep_validated(
        &mut self,
        aim: Aim<'_>,
        is_stale: bool,
        renewal: Renewal,
        report: &mut Report,
    ) -> Result<(), Verdict> {
        let (settings, now) = (aim.context.settings, Timestamp::now());
        let due = |since: Timestamp| since.checked_add(settings.validate_interval()?).ok();
        let is_due = self.validation.as_ref().and_then(|(_, since)| due(*since)).is_some_and(|due| due <= now);
        let (validation, since) = match self.validation.take().filter(|_| !is_due) {
            Some((validation, since)) if validation.ready && !is_stale => (validation, since),
            known => (self.validate(aim).await?, known.map_or(now, |(_, since)| since)),
        };
        let renewal = if is_due { Renewal::Always } else { renewal };
        report.validated(settings, aim.deployment.objects_hash(), Some(&validation), renewal);
        self.task.pacing.look_again(due(since).and_then(instant_of));
        self.validation = Some((validation, since));
        Ok(())
    }

    async fn validate(&self, aim: Aim<'_>) -> Result<Validation, Verdict> {
        let own = self.task.unit.ledger().place().is_home().then_some(&self.task.id);
        let cluster = self.task.unit.target().map_err(stopped)?;
        Ok(bowline_kluctl_deploy::validate(cluster, aim.deployment, own, &self.task.secrets).await)
    }

    /// Reports what a deploy would do as its result.
    pub(super) async fn rehearse(
        &mut self,
        aim: Aim<'_>,
        is_requested: bool,
        report: &mut Report,
    ) -> Result<Verdict, Verdict> {
        let started = Timestamp::now();
        self.stand_by(aim).await?;
        let result = self.foresee(aim, aim.deploy()).await?;
        let run = aim.run(&result, None, started);
        report.deployed(&run, if is_requested { Renewal::Always } else { Renewal::IfChanged });
        report.compared(&run);
        if run.has_failed() {
            self.task.pacing.retry();
        }
        Ok(Verdict::Ran { is_rolling_out: false })
    }

    /// Reports how the cluster differs from objects that are not to be deployed yet.
    pub(super) async fn compare(&mut self, aim: Aim<'_>, report: &mut Report) -> Result<(), Verdict> {
        let started = Timestamp::now();
        self.stand_by(aim).await?;
        report.compared(&aim.run(&self.foresee(aim, aim.deploy()).await?, None, started));
        Ok(())
    }

    pub(super) async fn diff(&mut self, aim: Aim<'_>, report: &mut Report) -> Result<Answer, Verdict> {
        let started = Timestamp::now();
        let result = self.foresee(aim, aim.deploy()).await?;
        report.diffed(&aim.run(&result, None, started));
        Ok(answer(&result.errors))
    }

    pub(super) async fn prune(&mut self, aim: Aim<'_>, report: &mut Report) -> Result<Answer, Verdict> {
        if aim.context.settings.spec.dry_run {
            return Ok(answer(&self.foresee(aim, Command::Prune).await?.errors));
        }
        let pass = self.claim(aim, Command::Prune, Activity::Deploying).await?;
        let outcome = self.task.unit.execute(&pass.graph, &aim.context.options(Depth::Everything)).await;
        self.note(aim, &outcome, report)?;
        let result = pass.conclude(CommandResult::default(), &outcome, &self.task.unit.ledger(), &self.task.secrets);
        Ok(answer(&result.errors))
    }

    pub(super) async fn validate_on_request(&mut self, aim: Aim<'_>, report: &mut Report) -> Result<Answer, Verdict> {
        let validation = self.validate(aim).await?;
        report.validated(aim.context.settings, aim.deployment.objects_hash(), Some(&validation), Renewal::Always);
        self.validation = None;
        Ok(answer(&validation.errors))
    }

    async fn foresee(&self, aim: Aim<'_>, command: Command) -> Result<CommandResult, Verdict> {
        let pass = self.lower(aim, command).await?;
        Ok(pass.foresee(&self.task.unit, &aim.context.options(Depth::Everything), &self.task.secrets).await)
    }

    /// Takes in what any run has done. One that was superseded ends the pass.
    fn note(&mut self, aim: Aim<'_>, outcome: &Outcome, report: &mut Report) -> Result<(), Verdict> {
        report.changed(outcome);
        // The command line may have been deploying still, or again, when its ledger was looked for.
        if outcome.conflicts.iter().any(|it| it.holder.0.as_ref().is_some_and(command_line::is_unit)) {
            self.succession = None;
            self.task.pacing.retry();
        }
        if outcome.interrupted {
            self.task.note_interruption(outcome, aim.context.settings.timeout());
            return Err(Verdict::Progressing("A newer revision or spec has arrived".into()));
        }
        Ok(())
    }
}

fn answer(errors: &[Remark]) -> Answer {
    if errors.is_empty() { Ok(()) } else { Err(errors.iter().map(Remark::to_string).collect::<Vec<_>>().join("\n")) }
}
