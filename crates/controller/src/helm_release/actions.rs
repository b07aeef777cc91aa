//! Helm's actions: each runs its graph, records how that ended, and notes it in the status.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::helm::CrdPolicy;
use bowline_dialects::helm::{self, Change, Contents, Done, Operation, Progress, Record, Release, Status, Verdict};
use bowline_dialects::{Event, flux, rollback};
use bowline_engine::{Depth, RunOptions, Sealing};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::history::Fitness;
use bowline_plan::{Graph, Guards, Outcome, Phase};
use jiff::Timestamp;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::history::History;
use super::reconcile::Aim;
use super::shelf::Since;
use super::{Context, Worker, stopped};
use crate::hub::Hub;

/// A pass is superseded only once, so later changes are looked for this often.
const OUTDATED_POLL: Duration = Duration::from_millis(200);

/// A revision to release.
struct Revision<'a> {
    operation: Operation,
    record: Record,
    contents: &'a Contents,
    former: Option<&'a Contents>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Succeeded,
    Failed,
    Interrupted,
}

impl Worker {
    pub(super) async fn release(
        &mut self,
        aim: Aim<'_>,
        history: &History,
        operation: Operation,
        progress: &mut Progress,
    ) -> Result<(), Verdict> {
        let settings = aim.context.settings;
        let (record, contents) = self.drafted(operation)?;
        let former_contents = self.former_contents(aim.context, operation, progress).await?;
        let released = record.clone();
        let revision = Revision {
            operation,
            record: Arc::unwrap_or_clone(record),
            contents: &contents,
            former: former_contents.as_deref(),
        };
        let end = self.change(aim.context, revision, progress).await?;
        let fitness = if end == End::Failed { Fitness::Failed } else { Fitness::Progressing };
        self.note_release(aim, &released, fitness);
        if end == End::Failed && operation == Operation::Upgrade && settings.spec.upgrade.cleanup_on_fail {
            let last_good = match history.newest.clone().filter(|newest| newest.status().is_good()) {
                Some(newest) => Some(newest),
                None => self.last_good(settings, history).await?,
            };
            if let Some(last_good) = last_good {
                let standing = self.contents(&last_good).await?;
                self.claim_less(aim, Some(&standing), Some(&standing)).await?;
                self.clean_up(aim.context, progress).await;
            }
        }
        Ok(())
    }

    /// What a reinstall takes away.
    pub(super) async fn former_contents(
        &mut self,
        context: Context<'_>,
        operation: Operation,
        progress: &mut Progress,
    ) -> Result<Option<Arc<Contents>>, Verdict> {
        let former = if operation == Operation::Reinstall { self.former(context, progress).await? } else { None };
        match former.and_then(|former| former.newest) {
            Some(newest) => self.contents(&newest).await.map(Some),
            None => Ok(None),
        }
    }

    /// The release that the status names, unless it is not this resource's to take away.
    async fn former(&mut self, context: Context<'_>, progress: &mut Progress) -> Result<Option<History>, Verdict> {
        let history = match Release::reported(&progress.status) {
            Some(release) if self.may_read_history(&release).await => self.history(&release).await?,
            _ => return Ok(None),
        };
        let maker = history.newest.as_ref().and_then(|newest| newest.unit());
        let is_taken = self.namesakes(context, &history.release, maker).next().is_some();
        self.if_taken_over(Some(history).filter(|_| !is_taken), progress).await
    }

    /// The release that has replaced the former one stands either way, so a failure here is only told.
    pub(super) async fn close_former(&mut self, context: Context<'_>, progress: &mut Progress) {
        let closed = match self.former(context, progress).await {
            Ok(Some(former)) => self.close_history(context.settings, &former).await,
            other => other.map(drop),
        };
        if let Err(Verdict::Stopped(_, cause)) = closed {
            progress
                .events
                .push(Event::warning("UninstallFailed", format!("The former release's records stay: {cause}")));
        }
        progress.forget_release();
    }

    pub(super) async fn roll_back(
        &mut self,
        aim: Aim<'_>,
        history: &History,
        progress: &mut Progress,
    ) -> Result<(), Verdict> {
        let settings = aim.context.settings;
        let Some((target, newest)) = self.last_good(settings, history).await?.zip(history.newest.as_ref()) else {
            let message = "there is no revision to roll back to that passed its tests; correct the chart or its values";
            return Err(Verdict::Stopped("MissingRollbackTarget", message.into()));
        };
        let contents = self.contents(&target).await?;
        self.claim_less(aim, Some(&contents), Some(&contents)).await?;
        let record = target.restored(&self.task.id, newest.version.saturating_add(1), Timestamp::now());
        let revision = Revision { operation: Operation::Rollback, record, contents: &contents, former: None };
        if self.change(aim.context, revision, progress).await? == End::Failed && settings.spec.rollback.cleanup_on_fail
        {
            let wanted = self.wanted(Operation::Rollback)?;
            self.claim(aim, Some(&wanted), &[], true).await;
            self.clean_up(aim.context, progress).await;
        }
        Ok(())
    }

    pub(super) async fn lower_change(
        &self,
        context: Context<'_>,
        (operation, record): (Operation, &Record),
        contents: &Contents,
        former: Option<&Contents>,
    ) -> Result<Graph, Verdict> {
        let settings = context.settings;
        let secret = self
            .encode(&settings.release, record.clone())
            .await
            .map_err(|error| helm::not_attempted(operation, &error.to_string()))?;
        let creates_namespace = settings.spec.install.create_namespace
            && !self.exists(&ObjectId::new("", "Namespace", "", &settings.release.namespace)).await;
        let mut existing = Vec::new();
        for id in contents.early_secrets().filter(|_| operation == Operation::Install) {
            existing.extend(self.exists(id).await.then(|| id.clone()));
        }
        let is_client_side = record.is_client_side();
        let change =
            Change { operation, contents, record: secret, former, creates_namespace, existing, is_client_side };
        Ok(self.lower(settings, |lowering| lowering.change(change)))
    }

    /// Releases one revision. It is an error, and no failure of the release, if nothing of it was written.
    async fn change(
        &mut self,
        context: Context<'_>,
        revision: Revision<'_>,
        progress: &mut Progress,
    ) -> Result<End, Verdict> {
        let (settings, Revision { operation, record, contents, former }) = (context.settings, revision);
        let refuse = |cause: String| helm::not_attempted(operation, &cause);
        let graph = self.lower_change(context, (operation, &record), contents, former).await?;
        let stale = self.stale_definitions(context, operation, contents).await;

        progress.begin(operation);
        let (started, guards) =
            (Instant::now(), if operation == Operation::Rollback { Guards::Undoing } else { Guards::On });
        let outcome = self.act(context, &graph, (operation.word(), guards), progress).await;
        let cause = [helm::failure(&outcome, &self.task.secrets)]
            .into_iter()
            .chain(stale.clone())
            .collect::<Vec<_>>()
            .join("\n");
        if !outcome.completed {
            let newest = self.history(&settings.release).await?.newest;
            match newest.is_some_and(|it| it.version == record.version && it.unit() == Some(&self.task.id)) {
                true if outcome.interrupted => {
                    return self.file(&settings.release, vec![record.unlocked()], &[]).await.map(|()| End::Interrupted);
                }
                true => self.failed_at = Some(Timestamp::now()),
                false if outcome.interrupted => return Err(self.superseded()),
                false => return Err(refuse(cause)),
            }
        }
        let failure = (!outcome.completed).then_some(cause.as_str());
        let record = record.concluded(operation, failure);
        progress.events.extend(stale.into_iter().map(|message| Event::warning("StaleDefinition", message)));
        progress.end(settings, Done::Change(operation, started.elapsed()), &record, failure);
        self.unwritten = Some(record.clone().into());
        match outcome.completed && operation != Operation::Reinstall {
            true => self.file_released(&settings.release, record).await?,
            false => self.file(&settings.release, vec![record], &[]).await?,
        }
        self.unwritten = None;
        Ok(if outcome.completed { End::Succeeded } else { End::Failed })
    }

    pub(super) async fn unlock(
        &mut self,
        history: &History,
        newest: &Record,
        progress: &mut Progress,
    ) -> Result<(), Verdict> {
        let known =
            self.unwritten.as_deref().cloned().filter(|record| record.version == newest.version && newest.is_ours());
        if known.is_none() {
            let message = format!("Revision {} was left unfinished, and is marked as failed", newest.version);
            progress.events.push(Event::normal("PendingRelease", message));
        }
        self.file(&history.release, vec![known.unwrap_or_else(|| newest.clone().unlocked())], &[]).await?;
        self.unwritten = None;
        Ok(())
    }

    pub(super) async fn test(
        &mut self,
        context: Context<'_>,
        newest: &Arc<Record>,
        progress: &mut Progress,
    ) -> Result<(), Verdict> {
        let (settings, contents, started) = (context.settings, self.contents(newest).await?, Timestamp::now());
        let graph = self.lower(settings, |lowering| lowering.test(&contents));
        let outcome = self.act(context, &graph, ("test", Guards::On), progress).await;
        let cause = helm::failure(&outcome, &self.task.secrets);
        if outcome.interrupted {
            return Err(self.superseded());
        }
        if outcome.failures.iter().any(|failure| matches!(failure.phase, Phase::Preflight | Phase::Ledger)) {
            return Err(Verdict::Stopped("TestFailed", format!("the tests could not be run: {cause}")));
        }
        let record = Record::clone(newest).tested(settings, &contents, &outcome, [started, Timestamp::now()]);
        self.file(&settings.release, vec![record], &[]).await?;
        self.failed_at = (!outcome.completed).then(Timestamp::now);
        progress.end(settings, Done::Test, newest, (!outcome.completed).then_some(&cause));
        Ok(())
    }

    pub(super) async fn uninstall_as_remedy(
        &mut self,
        aim: Aim<'_>,
        history: &History,
        newest: &Arc<Record>,
        progress: &mut Progress,
    ) -> Result<(), Verdict> {
        let settings = aim.context.settings;
        let last_good = match self.last_good(settings, history).await? {
            Some(record) => Some(self.contents(&record).await?),
            None => None,
        };
        self.claim_less(aim, None, last_good.as_deref()).await?;
        let outcome = self.uninstall(aim.context, Some(history), Guards::Undoing, progress).await?;
        progress.end(settings, Done::Uninstall, newest, None);
        progress.forget_release();
        self.task.retry_if_unsettled(&outcome);
        Ok(())
    }

    /// Deletes what the unit does not claim, between the hooks of the newest revision, and then closes the history.
    pub(super) async fn uninstall(
        &mut self,
        context: Context<'_>,
        history: Option<&History>,
        guards: Guards,
        progress: &mut Progress,
    ) -> Result<Outcome, Verdict> {
        let newest = history.and_then(|it| it.newest.clone()).filter(|newest| newest.status() != Status::Uninstalled);
        let (mut contents, mut secret) = (None, None);
        // Nothing can be created in a namespace that is being deleted, and the records go with it.
        if let Some((history, newest)) = history.zip(newest)
            && !self.is_going(&history.release).await
        {
            contents = Some(self.contents(&newest).await?);
            if newest.status() != Status::Uninstalling {
                let record = Arc::unwrap_or_clone(newest).with_status(Status::Uninstalling, "Deletion in progress");
                secret = Some(self.encode(&history.release, record).await.map_err(stopped)?);
            }
        }
        let graph = self.lower(context.settings, |lowering| lowering.uninstall(contents.as_deref(), secret));
        let outcome = self.act(context, &graph, ("uninstall", guards), progress).await;
        if outcome.interrupted {
            return Err(self.superseded());
        }
        // What is slow to go stays in the ledger, and a hook that fails afterwards has nothing left to protect.
        let is_harmless = |id: &ObjectId, phase| {
            (phase == Phase::Await && outcome.terminating.iter().any(|it| it.object == *id))
                || (phase != Phase::Preflight && contents.as_ref().is_some_and(|it| it.is_last_hook(id)))
        };
        let cause = helm::failure(&outcome, &self.task.secrets);
        if !outcome.failures.iter().all(|it| it.object.as_ref().is_some_and(|id| is_harmless(id, it.phase))) {
            self.task.retry_if_unsettled(&outcome);
            let advice = match &contents {
                _ if self.task.unit.access_error().is_some() => {
                    "\nAfter the timeout its objects are recorded as orphans and it goes; to have that now, suspend it"
                }
                Some(_) => "\nTo go on without its hooks, set spec.uninstall.disableHooks",
                None => "",
            };
            return Err(Verdict::Stopped("UninstallFailed", format!("Helm uninstall failed: {cause}{advice}")));
        }
        progress.events.extend((!outcome.completed).then(|| Event::warning("UninstallFailed", cause)));
        if let Some(history) = history.filter(|_| contents.is_some() || !context.settings.spec.uninstall.keep_history) {
            self.close_history(context.settings, history).await?;
        }
        Ok(outcome)
    }

    /// Deletes what a failed operation made, now that the unit no longer claims it.
    async fn clean_up(&mut self, context: Context<'_>, progress: &mut Progress) {
        let graph = helm::lower_leftovers(&self.task.unit.ledger(), context.settings.spec.timeout(None));
        let outcome = self.act(context, &graph, ("cleanup", Guards::Undoing), progress).await;
        let cause = helm::failure(&outcome, &self.task.secrets);
        progress.events.extend((!outcome.failures.is_empty()).then(|| Event::warning("PruneFailed", cause)));
    }

    /// Runs the graph of an action. It reads every object, since Helm's actions take nothing on trust.
    async fn act(
        &mut self,
        context: Context<'_>,
        graph: &Graph,
        (action, guards): (&str, Guards),
        progress: &mut Progress,
    ) -> Outcome {
        self.shelf.since = Since::Anything;
        let running = Verdict::Progressing(format!("Running '{action}' action"));
        // The failures so far must be on record before anything else is done about them.
        if !progress.events.is_empty() {
            self.report(context.resource, progress, Some(&running)).await;
        }
        let announcement = Some(self.derive(context.resource, progress, &running).0);
        let options = context.options(Depth::Everything);
        // The run that looks after the new release stores the ledger, and nothing is Ready before that.
        let sealing = if action == Operation::Install.word() { Sealing::ByCaller } else { Sealing::ByRun };
        let options =
            RunOptions { guards: if options.guards == Guards::Off { Guards::Off } else { guards }, ..options };
        let options = RunOptions { interrupt: CancellationToken::new(), sealing, ..options };
        let hub = self.task.hub.clone();
        let watch = async {
            outdated(&hub, context).await;
            options.interrupt.cancel();
            std::future::pending().await
        };
        let outcome = tokio::select! {
            biased;
            never = watch => never,
            outcome = self.task.execute(context.resource, graph, &options, announcement) => outcome,
        };
        progress.events.extend(helm::change_events(&outcome, &self.task.secrets));
        outcome
    }

    /// What to say of the chart's CRDs that the cluster has in an older form, and that the policy leaves alone.
    async fn stale_definitions(&self, context: Context<'_>, operation: Operation, contents: &Contents) -> Vec<String> {
        let (spec, mut stale) = (&context.settings.spec, Vec::new());
        let policy = if operation == Operation::Upgrade { spec.upgrade.common.crds } else { spec.install.common.crds };
        for wanted in contents.definitions().iter().filter(|_| policy != Some(CrdPolicy::CreateReplace)) {
            stale.extend(self.read_live(&wanted.id).await.and_then(|live| helm::staleness(&wanted.object, &live)));
        }
        stale
    }

    async fn is_going(&self, release: &Release) -> bool {
        for name in [&release.namespace, &release.storage_namespace] {
            let Ok(cluster) = self.task.unit.target() else { return false };
            let namespace = cluster.get(&ObjectId::new("", "Namespace", "", name)).await;
            if namespace.is_ok_and(|live| live.is_none_or(|live| live.is_terminating())) {
                return true;
            }
        }
        false
    }

    async fn exists(&self, id: &ObjectId) -> bool {
        self.read_live(id).await.is_some()
    }

    /// For a hint only: what cannot be read is left for the run to find.
    async fn read_live(&self, id: &ObjectId) -> Option<Object> {
        self.task.unit.target().ok()?.get(id).await.ok().flatten()
    }

    pub(super) fn superseded(&mut self) -> Verdict {
        self.task.pacing.retry();
        Verdict::Progressing("A newer chart or spec has arrived".into())
    }
}

/// Ends when the action under way is no longer wanted. Starting again runs the hooks again, so an edit that changes
/// nothing in the release, as of its interval, does not count.
async fn outdated(hub: &Hub, Context { resource, settings, interrupt }: Context<'_>) {
    let premises = |resource: &Object| {
        let is_suspended = resource.json()["spec"]["suspend"] == true;
        (resource.uid().to_owned(), resource.is_terminating(), is_suspended, flux::render_inputs(resource))
    };
    let chart = hub.offer(&settings.source);
    // The chart may have changed already, before it was noted here.
    let is_late = interrupt.is_cancelled();
    interrupt.cancelled().await;
    while !is_late
        && hub.resource(&settings.unit).is_some_and(|now| {
            premises(&now) == premises(resource) && !rollback::is_new_request(Some(resource), Some(&now))
        })
        && hub.offer(&settings.source) == chart
    {
        tokio::time::sleep(OUTDATED_POLL).await;
    }
}
