//! One run through one graph: preflight, record the intent, execute, record the result.

mod apply;
mod arbitrate;
mod delete;
mod examine;
mod look;
mod observe;
mod preflight;
mod prerequisites;
mod preview;
mod prune;
mod rehearse;
mod wait;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use bowline_cluster::{Cluster, Error, Write};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::apply::Fights;
use bowline_plan::{
    Action, Change, End, Failure, Graph, Guards, Held, Nonce, Outcome, Override, Phase, Progress, Redactor, Role, Step,
    StepId, Target, UnitId,
};
use futures::stream::{FuturesUnordered, StreamExt};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};
use tokio_util::sync::CancellationToken;

pub(crate) use self::observe::write_marks;
use self::preflight::Plan;
use self::rehearse::CREATE_ONLY;
use crate::account::Account;
use crate::link::Link;
use crate::tracker::{Channel, Interest, Lens};
use crate::{Engine, LedgerError, Mode};

/// Of one unit. The cluster client has the limit for all together.
pub(crate) const PARALLEL_REQUESTS: usize = 8;
/// How long a unit waits for the claims of others that are making progress.
const CLAIMS_WAIT: Duration = Duration::from_secs(30);
/// How often a write is tried again when the object keeps changing underneath it.
const RACES: usize = 6;

/// How much a run takes on trust.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Only objects that changed, in the source or in the cluster, are looked at.
    #[default]
    Changes,
    /// The unit's interval has come round, so finished Jobs that expired return too.
    Interval,
    /// Every object is read and dry-run.
    Everything,
}

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    pub depth: Depth,
    pub guards: Guards,
    /// The unit's approval annotation.
    pub approval: Option<String>,
    /// Ends waits, and with them the run, when the graph has been superseded.
    pub interrupt: CancellationToken,
    /// How long a deleted unit tries to get into its cluster before it leaves its objects as orphans.
    pub patience: Duration,
    /// How long a write is tried again while a webhook does not answer, for a run that nothing will repeat.
    pub webhook_wait: Duration,
    pub progress: Option<mpsc::UnboundedSender<Progress>>,
    pub sealing: Sealing,
}

/// Who stores the ledger after a run that has succeeded. Intents are always stored first, so a crash loses nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sealing {
    #[default]
    ByRun,
    /// The caller has more to enter, and must call `Unit::seal` or make another run before it reports success.
    ByCaller,
}

/// Why a step did not succeed.
enum Stop {
    Failed(Failure),
    /// The outcome has the reason already.
    Reported,
    Interrupted,
}

impl From<LedgerError> for Stop {
    fn from(error: LedgerError) -> Self {
        match error {
            LedgerError::Outdated => Self::Interrupted,
            error => Self::Failed((&error).into()),
        }
    }
}

impl From<&LedgerError> for Failure {
    fn from(error: &LedgerError) -> Self {
        Self { phase: Phase::Ledger, object: None, origin: None, cause: error.to_string() }
    }
}

/// A failure about a manifest. The server may quote what it was sent, so a Secret's own values are removed here.
fn failure(phase: Phase, object: &Object, cause: impl ToString) -> Failure {
    let cause = Redactor::for_object(object).redact(&cause.to_string());
    Failure { phase, object: Some(object.id()), origin: object.origin().map(ToString::to_string), cause }
}

fn stop_at(phase: Phase, id: &ObjectId, cause: impl ToString) -> Stop {
    Stop::Failed(Failure { phase, object: Some(id.clone()), origin: None, cause: cause.to_string() })
}

/// How an applied object stands, for the steps that wait on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Presence {
    /// It carries Bowline's label.
    Managed,
    /// It is in the inventory, and its state is none of the unit's business.
    Exempt,
    /// Another unit's different declaration stands.
    Lost,
}

pub(crate) struct Run<'a> {
    engine: &'a Engine,
    link: &'a Link,
    account: &'a Account,
    unit: UnitId,
    graph: &'a Graph,
    options: &'a RunOptions,
    nonce: Nonce,
    /// The objects whose health is followed.
    followed: Ids<'a>,
    /// The Jobs that Kubernetes removes when they finish.
    expiring: Ids<'a>,
    fights: Mutex<&'a mut Fights>,
    outcome: Mutex<Outcome>,
    applied: Mutex<BTreeMap<ObjectId, (Presence, Target)>>,
    /// Deleted and not yet gone.
    terminating: Mutex<BTreeMap<ObjectId, Object>>,
    /// The fields that the server does not know, where they are dropped.
    unknown: Mutex<HashMap<ObjectId, Vec<String>>>,
    review: OnceCell<Result<prune::Verdicts, Option<Failure>>>,
    swapped: OnceCell<()>,
    /// An object that was taken for new was not, so the others are read first.
    finds_objects: AtomicBool,
    looks: look::Cache,
    /// Set in a preview.
    foresight: Option<preview::Foresight>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        engine: &'a Engine,
        link: &'a Link,
        account: &'a Account,
        fights: &'a mut Fights,
        graph: &'a Graph,
        options: &'a RunOptions,
    ) -> Self {
        let expiring = graph.applies().map(|step| &step.desired).filter(|desired| examine::expires(&desired.object));
        Self {
            unit: account.read(|ledger| ledger.unit.clone()),
            nonce: fastrand::u64(..).into(),
            followed: graph.followed().collect(),
            expiring: expiring.map(|desired| &desired.id).collect(),
            fights: Mutex::new(fights),
            outcome: Mutex::default(),
            applied: Mutex::default(),
            terminating: Mutex::default(),
            unknown: Mutex::default(),
            review: OnceCell::new(),
            swapped: OnceCell::new(),
            finds_objects: AtomicBool::new(false),
            looks: look::Cache::default(),
            foresight: None,
            engine,
            link,
            account,
            graph,
            options,
        }
    }

    pub(crate) async fn execute(self) -> Outcome {
        let planned =
            if self.options.interrupt.is_cancelled() { Err(Stop::Interrupted) } else { self.preflight().await };
        let walked = match planned {
            Ok(plans) => self.walk(plans).await,
            Err(stop) => self.note(Err(stop)) == End::Succeeded,
        };
        if walked && self.options.sealing == Sealing::ByCaller {
            self.account.publish();
            return self.conclude(true);
        }
        let saved = self.note(self.account.save().await.map_err(Stop::from)) == End::Succeeded;
        self.conclude(walked && saved)
    }

    async fn walk(&self, mut plans: HashMap<StepId, Plan>) -> bool {
        let mut walk = self.graph.walk();
        let mut running = FuturesUnordered::new();
        // Waits take no turn, or they could starve the writes that they wait for.
        let mut waits = HashSet::new();
        loop {
            while running.len() - waits.len() < PARALLEL_REQUESTS
                && let Some((id, step)) = walk.next_step()
            {
                let plan = plans.remove(&id);
                waits.extend(matches!(step, Step::Await(_)).then_some(id));
                running.push(async move { (id, self.step(step, plan).await) });
            }
            let Some((id, result)) = running.next().await else { return walk.succeeded() };
            // Being superseded is no failure, so it must not set off a failure edge: the run ends where it is.
            if matches!(result, Err(Stop::Interrupted)) {
                self.note(result);
                while let Some((_, result)) = running.next().await {
                    self.note(result);
                }
                return false;
            }
            waits.remove(&id);
            walk.finish(id, self.note(result));
        }
    }

    async fn step(&self, step: &Step, plan: Option<Plan>) -> Result<(), Stop> {
        match step {
            Step::Apply(apply) => self.apply(apply, plan.unwrap_or(Plan::Later)).await,
            Step::Delete(delete) => self.delete(delete).await,
            Step::Await(wait) => self.wait(wait).await,
            Step::Barrier => Ok(()),
            Step::WriteRecord(record) => self.write_record(record).await,
        }
    }

    async fn write_record(&self, record: &Object) -> Result<(), Stop> {
        let must_be_new = self.graph.presumes_absent(&record.id()) && self.outcome.lock().record_version.is_none();
        let mut sent = Cow::Borrowed(record);
        if must_be_new {
            sent.to_mut().set_metadata("resourceVersion", Some(CREATE_ONLY.into()));
        }
        match self.cluster().apply(&sent, self.write()).await {
            Ok(stored) => self.outcome.lock().record_version = Some(stored.resource_version().to_owned()),
            Err(error) if must_be_new && error.is_conflict() => return Err(self.start_over()),
            Err(error) => return Err(Stop::Failed(failure(Phase::Apply, record, error))),
        }
        Ok(())
    }

    /// Ends a run whose graph has presumed wrongly, and calls for another pass.
    fn start_over(&self) -> Stop {
        self.engine.wake(self.unit.clone());
        Stop::Interrupted
    }

    fn note(&self, result: Result<(), Stop>) -> End {
        let mut outcome = self.outcome.lock();
        match result {
            Ok(()) => return End::Succeeded,
            Err(Stop::Failed(failure)) if outcome.failures.last() != Some(&failure) => outcome.failures.push(failure),
            Err(Stop::Interrupted) => outcome.interrupted = true,
            Err(Stop::Failed(_) | Stop::Reported) => {}
        }
        End::Failed
    }

    fn conclude(self, completed: bool) -> Outcome {
        let ledger = self.account.ledger();
        let hooks = self.graph.applies().filter(|step| step.role == Role::Hook);
        hooks.for_each(|step| self.lens(&Target::from(&*step.desired), Channel::Managed).release());
        let mut outcome = Outcome { completed, approval_token: ledger.approval_token(), ..self.outcome.into_inner() };
        outcome.conflicts.extend(self.engine.read(|registry| registry.challenges(&self.unit)));
        outcome.conflicts.iter_mut().for_each(|conflict| conflict.restrict_to(&ledger));
        outcome.holds.extend(ledger.holds().map(|(id, entry, hold)| Held {
            object: id.clone(),
            file: entry.file().map(str::to_owned),
            hold: hold.clone(),
            is_replacement: ledger.claims.objects.contains_key(id),
        }));
        outcome.terminating.extend(self.terminating.into_inner().values().map(delete::describe));
        for (contest, due) in
            self.fights.into_inner().review(|id| ledger.claims.objects.contains_key(id), Timestamp::now())
        {
            outcome.contested.push(contest);
            look_again(&mut outcome, due);
        }

        let owned = ledger.entries.iter().filter(|(_, entry)| entry.state.is_in_force() && entry.role == Role::Managed);
        let mut inventory: BTreeMap<_, _> = owned
            .map(|(id, entry)| (id.clone(), Target { id: id.clone(), version: Some(entry.version.clone()) }))
            .collect();
        let applied = self.applied.into_inner().into_iter().filter(|(_, (presence, _))| *presence != Presence::Lost);
        inventory.extend(applied.map(|(id, (_, target))| (id, target)));
        outcome.inventory = inventory.into_values().collect();

        // Steps finish in any order, and a status must not change when nothing else has.
        outcome.failures.sort_by(|a, b| a.object.cmp(&b.object));
        outcome.conflicts.sort_by(|a, b| a.object.cmp(&b.object));
        outcome.drifted.sort_by(|a, b| a.object.cmp(&b.object));
        outcome.paused.sort();
        outcome.yielded.sort();
        outcome
    }

    fn cluster(&self) -> &Cluster {
        &self.link.cluster
    }

    fn write(&self) -> Write<'static> {
        Write::by(self.graph.conventions.field_manager)
    }

    fn lens(&self, target: &Target, channel: Channel) -> Lens<'a> {
        let interest = if self.followed.contains(&target.id) { Interest::Health } else { Interest::Content };
        self.link.site.tracker.lens(&self.unit, target, channel, interest, &self.graph.health)
    }

    /// Reads an object, and has the unit woken when it changes after that.
    async fn read(&self, target: &Target, channel: Channel) -> Result<Option<Object>, Error> {
        let lens = self.lens(target, channel);
        let start = lens.start_read();
        let live = read_live(self.cluster(), target).await?;
        lens.record(start, live.as_ref());
        Ok(live)
    }

    fn report(&self, object: &ObjectId, action: Action) {
        let change = Change { object: object.clone(), action };
        self.tell(|| Progress::Changed(change.clone()));
        self.outcome.lock().changes.push(change);
    }

    fn tell(&self, progress: impl FnOnce() -> Progress) {
        if let Some(listener) = &self.options.progress {
            let _ = listener.send(progress());
        }
    }

    /// How an adoption has overruled the object's manifest.
    fn override_of(&self, id: &ObjectId) -> Option<&Override> {
        self.engine.0.installation.overrides.get(id).filter(|_| self.link.place(self.engine).is_home())
    }

    /// Whether the run's identity may have fewer rights than a controller needs.
    fn is_confined(&self) -> bool {
        self.engine.0.mode == Mode::CommandLine || self.account.read(|ledger| !ledger.access.is_controllers())
    }

    async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        tokio::select! {
            biased;
            done = work => Ok(done),
            () = self.options.interrupt.cancelled() => Err(Stop::Interrupted),
        }
    }
}

fn look_again(outcome: &mut Outcome, at: Timestamp) {
    outcome.look_again_at = Some(outcome.look_again_at.map_or(at, |earlier| earlier.min(at)));
}

/// Reads an object at the version asked for, or else at one that is served. A kind without a CRD has no objects.
pub(crate) async fn read_live(cluster: &Cluster, target: &Target) -> Result<Option<Object>, Error> {
    match cluster.get_as(target.version.as_deref(), &target.id).await {
        Err(Error::UnknownKind { served, .. }) if !served.is_empty() => cluster.get(&target.id).await,
        Err(Error::UnknownKind { kind, .. }) if cluster.is_kind_removed(&kind).await? => Ok(None),
        answer => answer,
    }
}

/// Runs the futures a few at a time and returns their results in order.
pub(crate) async fn in_parallel<T>(work: Vec<impl Future<Output = T>>) -> Vec<T> {
    futures::stream::iter(work).buffered(PARALLEL_REQUESTS).collect().await
}

type Ids<'a> = HashSet<&'a ObjectId>;
