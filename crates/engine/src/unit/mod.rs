//! One unit's way through the engine: open the ledger, claim, execute.

mod access;
mod search;
mod succession;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bowline_cluster::Error;
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::apply::Fights;
use bowline_plan::health::{Health, HealthRules};
use bowline_plan::history::History;
use bowline_plan::registry::{Activity, Attempt, Edition};
use bowline_plan::{
    Access, Change, Disposal, Failure, FormatError, Graph, Ledger, Lineage, OrphanReason, Outcome, Preview, Target,
    UnitId, When,
};
use jiff::Timestamp;

pub use self::search::{Found, Search, read_all};
use crate::account::{Account, Loaded, Stored};
use crate::link::Link;
use crate::run::{Run, read_live};
use crate::tracker::{Channel, Interest, Reading, Tracker};
use crate::{AccessError, Engine, LedgerError, RunOptions, Traces, recovery, rights};

/// How long an identity's rights are taken to last while nothing else changes.
const RIGHTS_TRUSTED: Duration = Duration::from_secs(300);

/// How far the ledger has been read.
enum Opening {
    /// With what was read when the engine started.
    Pending(Option<Box<Loaded>>),
    Open,
}

pub struct Unit {
    pub(crate) engine: Engine,
    pub(crate) id: UnitId,
    account: Account,
    opening: Opening,
    fights: Fights,
    /// The last render whose claims were published, so that a pass which changes nothing publishes nothing.
    claimed: Option<(Attempt, Digest, Option<Digest>)>,
    /// When the identity's rights were last compared with the claims.
    vetted: Instant,
    pub(crate) link: Result<Link, AccessError>,
    /// Set while a missing ledger has yet to be rebuilt, for which the unit needs its cluster.
    unrecovered: Option<Traces>,
    /// What has happened outside a run, for the next one to tell.
    unreported: Vec<Change>,
    /// Since when a deleted unit has been without its cluster.
    cut_off_since: Option<Timestamp>,
}

impl Unit {
    pub(crate) fn new(engine: Engine, id: UnitId, stored: Option<Box<Loaded>>) -> Self {
        let account = Account::new(engine.clone(), id.clone());
        Self {
            engine,
            id,
            account,
            opening: Opening::Pending(stored),
            fights: Fights::default(),
            claimed: None,
            vetted: Instant::now(),
            link: Err(AccessError::Unopened),
            unrecovered: None,
            unreported: Vec::new(),
            cut_off_since: None,
        }
    }

    pub fn ledger(&self) -> Arc<Ledger> {
        self.account.ledger()
    }

    /// The files that the unit last tried to render.
    pub fn edition(&self) -> Option<&Edition> {
        self.claimed.as_ref().map(|(attempt, ..)| &attempt.edition)
    }

    /// Whether that attempt succeeded.
    pub fn has_rendered(&self) -> bool {
        self.claimed.as_ref().is_some_and(|(attempt, ..)| attempt.succeeded)
    }

    pub fn is_open(&self) -> bool {
        matches!(self.opening, Opening::Open)
    }

    /// Whether the unit has been deleted and its ledger has gone too.
    pub fn is_finished(&mut self) -> bool {
        self.account.read(Ledger::is_spent) && !self.account.is_stored()
    }

    /// Takes note of the stored ledger's version as a watch reports it, or with `None`, of its deletion.
    /// Returns whether that is someone else's doing, in which case the next pass reads it again.
    pub fn notice_ledger(&mut self, version: Option<&str>) -> bool {
        if let Opening::Pending(stored) = &mut self.opening {
            if stored.as_ref().map(|stored| stored.receipt.resource_version()) == version {
                return false;
            }
            *stored = None;
            self.account.mark_outdated();
        }
        self.account.notice(version)
    }

    /// Begins a pass: reads the ledger if that is needed, or rebuilds it, and finds the unit's cluster.
    ///
    /// Without `access`, as when the resource has gone, the ledger's stands. See `access_error` for whether it works.
    /// `traces` is given when the unit may have deployed before, and matters only until the ledger is open.
    pub async fn open(&mut self, access: Option<Access>, traces: Option<&Traces>) -> Result<(), LedgerError> {
        self.engine.0.tracker.begin_pass(&self.id);
        self.load(traces).await?;
        self.connect(access.unwrap_or_else(|| self.account.read(|ledger| ledger.access.clone()))).await;
        if let (Ok(link), Some(traces)) = (&self.link, &self.unrecovered) {
            let objects = recovery::find_objects(&self.engine, link, &self.id, traces).await?;
            self.account.edit(|ledger| objects.iter().for_each(|live| ledger.recover(live)));
            (self.unrecovered, self.claimed) = (None, None);
        }
        Ok(())
    }

    /// Has `open` go on as if no ledger were stored. It is for previews, since the next save would find the ledger.
    pub fn disregard_ledger(&mut self, traces: Option<Traces>) {
        (self.opening, self.unrecovered) = (Opening::Open, traces);
    }

    async fn load(&mut self, traces: Option<&Traces>) -> Result<(), LedgerError> {
        let is_known = self.engine.read(|registry| registry.ledger(&self.id).is_some());
        let no_traces = Traces::default();
        let traces = traces.or(self.engine.has_strays(&self.id).then_some(&no_traces));
        let stored = match &mut self.opening {
            Opening::Open if !self.account.is_outdated() => return Ok(()),
            Opening::Pending(stored @ Some(_)) => stored.take().map(|stored| *stored),
            // A new unit is spared the read. Should it have a ledger after all, the first write finds that out.
            Opening::Pending(None) if traces.is_none() && !is_known && !self.account.is_outdated() => None,
            _ => self.engine.0.store.load(&self.id).await?.map(Loaded::from),
        };
        self.claimed = None;
        match (self.account.adopt(stored), self.is_open(), traces) {
            (Stored::Ledger, ..) | (Stored::Nothing, false, None) => self.unrecovered = None,
            (Stored::Unreadable(error @ FormatError::Newer(_)), ..) => {
                self.account.mark_outdated();
                return Err(LedgerError::Format(error));
            }
            (_, false, traces) => self.unrecovered = Some(traces.cloned().unwrap_or_default()),
            // The working copy is whole, and the next save puts it back.
            (_, true, _) => {
                tracing::warn!(unit = %self.id, "the stored ledger is missing or damaged; restoring it from memory")
            }
        }
        self.opening = Opening::Open;
        Ok(())
    }

    /// Enters what another tool has deployed for the unit, if the ledger lacks it, as if the ledger had been lost.
    pub async fn take_in(&mut self, traces: &Traces) -> Result<(), Error> {
        let (Ok(link), ledger) = (&self.link, self.ledger()) else { return Ok(()) };
        let found =
            recovery::read_inventory(&link.cluster, &self.id, traces, |id| ledger.entries.contains_key(id)).await?;
        self.account.edit(|ledger| found.iter().for_each(|live| ledger.recover(live)));
        Ok(())
    }

    /// Notes that the unit's resource exists, and what it deploys.
    pub fn revive(&mut self, uid: &str, lineage: &Lineage) {
        let is_known = |it: &Ledger| (it.resource.as_deref(), it.lineage.as_ref()) == (Some(uid), Some(lineage));
        if self.account.read(|ledger| ledger.retirement.is_some() || !is_known(ledger)) {
            self.account.edit(|ledger| ledger.revive(uid, lineage));
            (self.claimed, self.cut_off_since) = (None, None);
        }
    }

    /// Tells the other units what this one wants. `rendered` is `None` if it could not render, or else the graph and
    /// the digest of its objects; `inputs` stands for what the render read.
    pub async fn claim(
        &mut self,
        mut attempt: Attempt,
        inputs: Digest,
        rendered: Option<(&Graph, Digest)>,
        activity: Activity,
    ) {
        let key = (attempt.clone(), inputs, rendered.map(|(_, digest)| digest));
        let mut is_new = self.claimed.as_ref() != Some(&key);
        if let Some((graph, _)) = rendered {
            is_new |= self.vet(graph, is_new).await;
        }
        self.claimed = Some(key);
        if is_new {
            let occasion = self.engine.read(|it| it.occasion(&self.id, Some(&attempt.edition), Timestamp::now()));
            self.account.edit(|ledger| match rendered {
                Some((graph, _)) => ledger.claim(graph.applies(), inputs, &occasion),
                None => ledger.note_inputs(inputs, &occasion),
            });
            self.account.share_copies();
        }
        let ledger = self.ledger();
        self.engine.update(|registry| {
            if is_new {
                registry.publish(&self.id, Some(ledger.clone()));
                // The rights may be on their way, and until then the object must not be pruned as if nobody wanted it.
                let is_written = |id| ledger.claims.objects.get(id).is_some_and(|claim| claim.when == When::Always);
                attempt.succeeded &= !ledger.denied.iter().any(|id| is_written(id) && registry.is_shared(&self.id, id));
                registry.attempted(&self.id, attempt);
            }
            registry.set_activity(&self.id, activity);
        });
        // Other shards see only stored claims, and may be waiting for these while this unit waits for theirs.
        if is_new && self.engine.0.peers.get().is_some() {
            // The end of the pass tries again, and reports a failure.
            let _ = self.save().await;
        }
    }

    /// Notes which claims the unit's identity could not carry out. Returns whether that has changed.
    async fn vet(&mut self, graph: &Graph, is_new: bool) -> bool {
        let (ledger, account) = (self.ledger(), self.local_account());
        let shared = account.as_ref().map(|account| (&self.engine.0.grants, account));
        let is_first = ledger.claims.revision.is_empty();
        let denied = match &self.link {
            _ if is_first && shared.is_some_and(|(grants, account)| grants.cover(account, graph)) => BTreeSet::new(),
            _ if ledger.access.is_controllers() => BTreeSet::new(),
            Ok(link) if is_new || !ledger.denied.is_empty() || self.vetted.elapsed() > RIGHTS_TRUSTED => {
                let holds = |id: &ObjectId| ledger.entries.contains_key(id);
                let is_in_a_ledger = |id: &ObjectId| holds(id) || self.engine.read(|it| it.is_shared(&self.id, id));
                self.vetted = Instant::now();
                rights::denied(&link.cluster, graph, shared, holds, is_in_a_ledger).await
            }
            _ => return false,
        };
        let has_changed = denied != ledger.denied;
        if has_changed {
            self.account.edit(|ledger| ledger.denied = denied);
        }
        has_changed
    }

    /// Withdraws all claims, because the unit's resource is being deleted or has gone.
    pub fn retire(&mut self, disposal: Disposal) {
        if self.account.read(|ledger| ledger.retirement != Some(disposal)) {
            let occasion = self.engine.read(|registry| registry.occasion(&self.id, None, Timestamp::now()));
            self.account.edit(|ledger| ledger.retire(disposal, &occasion));
            self.claimed = None;
        }
        self.account.publish();
    }

    /// Keeps a dialect's note in the ledger. It is stored before the next run writes anything.
    pub fn note(&mut self, key: &str, value: &str) {
        if self.account.read(|ledger| ledger.notes.get(key).is_none_or(|noted| noted != value)) {
            self.account.edit(|ledger| ledger.notes.insert(key.to_owned(), value.to_owned()));
        }
    }

    /// Changes the record of deploys. As a note, that is stored before the next run writes anything.
    pub fn edit_history(&mut self, edit: impl FnOnce(&mut History)) {
        let mut history = self.account.read(|ledger| ledger.history.clone());
        edit(&mut history);
        if self.account.read(|ledger| ledger.history != history) {
            self.account.edit(|ledger| ledger.history = history);
        }
    }

    /// What a run would do. The graph need not have been claimed, and neither the cluster nor the ledger changes.
    /// With `retirement`, the unit is taken to have been deleted.
    pub async fn preview(&self, graph: &Graph, retirement: Option<Disposal>, options: &RunOptions) -> Preview {
        let link = match &self.link {
            Ok(link) => link,
            Err(error) => return Preview { failures: vec![error.into()], ..Preview::default() },
        };
        let draft = self.account.draft();
        let occasion = self.engine.read(|registry| registry.occasion(&self.id, None, Timestamp::now()));
        draft.edit(|ledger| {
            match retirement {
                Some(disposal) => ledger.retire(disposal, &occasion),
                None => ledger.claim(graph.applies(), ledger.claims.inputs.unwrap_or(Digest::of("")), &occasion),
            }
            options.approval.iter().for_each(|annotation| ledger.approve(annotation));
        });
        Run::new(&self.engine, link, &draft, &mut Fights::default(), graph, options).preview().await
    }

    /// Runs a graph whose claims have been published.
    pub async fn execute(&mut self, graph: &Graph, options: &RunOptions) -> Outcome {
        let mut outcome = self.run(graph, options).await;
        // An approval by name may have come with the very commit that caused the hold.
        if outcome.completed && self.approve(options) {
            let earlier = outcome.changes;
            outcome = self.run(graph, options).await;
            outcome.changes.splice(..0, earlier);
        }
        self.forget_vanished().await;
        if outcome.completed {
            self.trackers().for_each(|tracker| tracker.drop_unused(&self.id));
        }
        self.forget_adopted_remains();
        outcome.left_behind = self.account.read(|ledger| ledger.left.iter().map(|it| it.entries.len()).sum());
        outcome.changes.splice(..0, std::mem::take(&mut self.unreported));
        outcome
    }

    /// Whether nothing that the unit has read can have changed since, health aside.
    pub fn is_undisturbed(&self) -> bool {
        self.link.as_ref().is_ok_and(|link| link.site.tracker.vouches_for(&self.id))
    }

    /// Stores the ledger after a run that left that to its caller. A failure is one of that run.
    pub async fn seal(&mut self, outcome: &mut Outcome) {
        let error = if outcome.completed { self.account.save().await.err() } else { None };
        outcome.completed &= error.is_none();
        match error {
            Some(LedgerError::Outdated) => outcome.interrupted = true,
            error => outcome.failures.extend(error.as_ref().map(Failure::from)),
        }
    }

    async fn run(&mut self, graph: &Graph, options: &RunOptions) -> Outcome {
        if self.has_lost_account().await {
            let is_meant = self.account.read(|ledger| ledger.retirement == Some(Disposal::Orphan));
            return self.abandon(if is_meant { OrphanReason::UnitDeleted } else { OrphanReason::NoCredentials }).await;
        }
        self.approve(options);
        match &self.link {
            Ok(link) => {
                self.cut_off_since = None;
                Run::new(&self.engine, link, &self.account, &mut self.fights, graph, options).execute().await
            }
            Err(error) => self.without_access(error.clone(), options.patience).await,
        }
    }

    fn trackers(&self) -> impl Iterator<Item = &Tracker> {
        [&self.engine.0.tracker].into_iter().chain(self.link.iter().map(|link| &link.site.tracker))
    }

    /// Ends a pass: stores what the ledger has learnt, and tells the others that the unit is not deploying.
    pub async fn close(&mut self) -> Result<(), LedgerError> {
        self.engine.update(|registry| registry.set_activity(&self.id, Activity::Idle));
        self.save().await
    }

    async fn save(&mut self) -> Result<(), LedgerError> {
        let is_blank = |it: &Ledger| it.claims.inputs.is_none() && it.entries.is_empty() && it.left.is_empty();
        let is_blank = self.account.read(|ledger| is_blank(ledger) && !ledger.is_spent());
        if !self.is_open() || self.unrecovered.is_some() || is_blank { Ok(()) } else { self.account.save().await }
    }

    /// The health of any object in the controller's own cluster, or `None` if it does not exist. The unit is woken when that changes.
    pub async fn probe(&self, id: &ObjectId) -> Result<Option<Health>, Error> {
        let cluster = self.home().map_err(|error| Error::BadName(error.to_string()))?;
        let target = Target { id: id.clone(), version: None };
        let lens =
            self.engine.0.tracker.lens(&self.id, &target, Channel::Named, Interest::Health, &HealthRules::default());
        let reading = match lens.recall() {
            Some(reading) => reading,
            None => lens.record(lens.start_read(), read_live(cluster, &target).await?.as_ref()),
        };
        Ok(match reading {
            Reading::Present { health, .. } => Some(health),
            Reading::Absent { .. } => None,
        })
    }

    fn approve(&self, options: &RunOptions) -> bool {
        let approved = |ledger: &Ledger| ledger.holds().filter(|(_, entry, _)| entry.approved).count();
        let Some(annotation) =
            options.approval.as_ref().filter(|_| self.account.read(|it| it.holds().next().is_some()))
        else {
            return false;
        };
        self.account.edit(|ledger| {
            let before = approved(ledger);
            ledger.approve(annotation);
            approved(ledger) > before
        })
    }
}

impl Drop for Unit {
    fn drop(&mut self) {
        self.trackers().for_each(|tracker| tracker.forget(&self.id));
    }
}
