//! Rounds of random commits and faults, after each of which the cluster is compared with a model of what Git wants.

mod bookkeeping;
mod change;
mod check;
mod disruption;
mod effects;
mod layout;
mod ledger;
mod observe;
mod shards;
mod status;
mod tally;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub use self::change::Change;
use self::change::{Author, Commit};
pub use self::check::{Breach, Violation};
use self::check::{Rules, records};
pub use self::disruption::Disruption;
use self::disruption::{Dealer, Strike, await_requests};
pub use self::effects::{Effect, Effects};
use self::layout::{ACCOUNT, CHART_OF_VALUES, CHART_SOURCE, Site, is_unit};
use self::ledger::{Ledger, State};
use self::observe::{Snapshot, Witness};
use self::shards::Shards;
use self::tally::Counts;
pub use self::tally::Tally;
use self::tree::{Defect, ROOT};
use crate::kinds::GIT_REPOSITORY;
use crate::manifests::{config_map, with_metadata};
use crate::process::log_tail;
use crate::{Cluster, Fields, Repository, World, WorldOptions};

/// Far less than the units' interval, so that a lost wake-up fails.
const PATIENCE: Duration = Duration::from_secs(45);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
const APPROVE: &str = "bowline.dev/approve";
/// A label that each dialect puts on its objects.
const SIGNATURES: [(&str, &str); 4] = [
    ("flux", "kustomize.toolkit.fluxcd.io/name"),
    ("helm", "helm.toolkit.fluxcd.io/name"),
    ("kapp", "kapp.k14s.io/app"),
    ("kluctl", "kluctl.io/tag-0"),
];
const LOG_LINES_SHOWN: usize = 150;

/// A seeded run. The seed fixes the commits and the faults; how they interleave with the controller is up to timing.
pub struct Chaos<'a> {
    witness: Witness,
    shards: Option<Shards>,
    world: World,
    _charts: Repository,
    cluster: &'a Cluster,
    seed: u64,
    round: usize,
    author: Author,
    dealer: Dealer,
    rules: Rules,
    /// Why each object needed an approval.
    approvals: BTreeMap<String, Effect>,
    history: Vec<String>,
    tally: Tally,
}

/// Broken rules, with all that is needed to look into them.
pub struct Failure {
    pub violations: Vec<Violation>,
    context: String,
}

impl<'a> Chaos<'a> {
    /// Rolls out the first commit. [`Chaos::round`] needs a cluster from [`Cluster::start`].
    pub fn start(binary: &Path, cluster: &'a Cluster, seed: u64) -> Result<Self, Failure> {
        Self::start_with(binary, cluster, seed, &[])
    }

    /// As [`Chaos::start`], with the units in three shards.
    pub fn start_sharded(binary: &Path, cluster: &'a Cluster, seed: u64) -> Result<Self, Failure> {
        Self::start_with(binary, cluster, seed, &[shards::MAIN])
    }

    fn start_with(binary: &Path, cluster: &'a Cluster, seed: u64, controller_flags: &[&str]) -> Result<Self, Failure> {
        cluster.apply("", &tree::widget_definition());
        let options = WorldOptions { cluster: Some(cluster), proxy: true, controller_flags, ..WorldOptions::default() };
        let world = World::start_with(binary, options);
        let charts = world.git.repository(CHART_SOURCE);
        CHART_OF_VALUES.iter().fold(&charts, |charts, (path, text)| charts.write(path, text)).commit("begin");
        world.source(CHART_SOURCE, &json!({"url": charts.url()}).to_string());
        world.apply(&account());
        let site =
            Site { namespace: world.namespace.clone(), url: world.repo.url().into(), charts_url: charts.url().into() };
        let mut random = fastrand::Rng::with_seed(seed);
        let mut chaos = Self {
            witness: Witness::start(&world),
            shards: (!controller_flags.is_empty())
                .then(|| Shards::start(binary, &world, fastrand::Rng::with_seed(seed))),
            world,
            _charts: charts,
            cluster,
            seed,
            round: 0,
            author: Author::new(random.fork()),
            dealer: Dealer::new(random.fork()),
            rules: Rules::default(),
            approvals: BTreeMap::new(),
            history: Vec::new(),
            tally: Tally::default(),
        };
        chaos.rules.is_sharded = chaos.shards.is_some();
        let tree = chaos.author.first_tree(site);
        let root = tree.unit_manifest(ROOT).to_string();
        chaos.commit(Commit { tree, changes: Vec::new(), message: "begin".to_owned() });
        chaos.world.source(World::SOURCE, "");
        chaos.world.apply(&root);
        chaos.finish_round(&mut Counts::default()).map_err(|violations| chaos.failure(violations))?;
        chaos.plant_bystanders();
        Ok(chaos)
    }

    /// Plays one round, and returns the fault that it had.
    pub fn round(&mut self) -> Result<Disruption, Failure> {
        self.round += 1;
        if let Some(moved) = self.shards.as_mut().map(|shards| shards.shuffle(&self.world)) {
            self.note(format!("moved {moved:?} to another shard"));
        }
        let commits = self.author.round(self.rules.head());
        let changes = commits.iter().flat_map(|commit| commit.changes.clone()).collect();
        let mut strike = self.dealer.deal(commits.len());
        let rejects_root = |commit: &Commit| commit.tree.units[ROOT].defect == Some(Defect::Rejected);
        strike.spared = commits.iter().any(rejects_root).then_some(ROOT);
        let mid_rollout = usize::from(self.roll_out(commits, &mut strike));
        let mut counts = Counts { rounds: 1, mid_rollout, ..Counts::default() };
        let outcome = self.finish_round(&mut counts);
        self.world.proxy().clear_faults();

        let violations = outcome.as_ref().err().into_iter().flatten();
        let objects = |breach| violations.clone().filter(move |it| it.breach == breach).map(|it| &it.object);
        counts.wrongly_deleted = objects(Breach::WronglyDeleted).collect::<BTreeSet<_>>().len();
        counts.leaked = objects(Breach::Leaked).count();
        self.tally.add(strike.disruption, &changes, counts);
        outcome.map(|()| strike.disruption).map_err(|violations| self.failure(violations))
    }

    /// Plays a round that has this one change and no fault.
    pub fn calm_round(&mut self, change: Change) -> Result<(), Failure> {
        self.round += 1;
        let commit = self.author.commit_with(self.rules.head(), change);
        self.commit(commit);
        self.world.poke(GIT_REPOSITORY, World::SOURCE);
        self.finish_round(&mut Counts::default()).map_err(|violations| self.failure(violations))
    }

    /// What is wrong at this moment, and what the watches have seen since the last look.
    pub fn audit(&self) -> Vec<Violation> {
        self.look().1
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Objects that nobody declares: a plain one, and for each dialect one with an object's labels and one with all of
    /// its marks.
    fn plant_bystanders(&mut self) {
        let (now, mut bystanders) = (self.look().0, vec![("bystander".to_owned(), String::new())]);
        for (dialect, key) in SIGNATURES {
            let mut signed = now.objects.values().filter(|it| !it.label(key).is_empty());
            let original = &signed.next().expect("the first commit has every dialect")["metadata"];
            let labels = format!("labels: {}", original["labels"]);
            let marks = format!("{labels}\n  annotations: {}", original["annotations"]);
            bystanders.extend([(format!("labelled-by-{dialect}"), labels), (format!("copied-from-{dialect}"), marks)]);
        }
        for (name, metadata) in bystanders {
            let live = self.world.apply(&with_metadata(&config_map(&name, "mine"), &metadata)).remove(0);
            self.rules.bystanders.insert(name, live["metadata"]["resourceVersion"].clone());
        }
    }

    /// Returns whether the fault struck while the controller was at work.
    fn roll_out(&mut self, commits: Vec<Commit>, strike: &mut Strike) -> bool {
        let (count, mut was_at_work) = (commits.len(), true);
        for (index, commit) in commits.into_iter().enumerate() {
            self.commit(commit);
            let is_due = index == strike.commit;
            if is_due && strike.after_requests == 0 {
                self.strike(strike);
            }
            self.world.proxy().take_requests();
            self.world.poke(GIT_REPOSITORY, World::SOURCE);
            if is_due && strike.after_requests > 0 {
                was_at_work = await_requests(&self.world, strike.after_requests);
                self.strike(strike);
            }
            if index + 1 < count {
                await_requests(&self.world, strike.gap);
            }
        }
        strike.end(&self.world);
        was_at_work
    }

    fn strike(&mut self, strike: &mut Strike) {
        self.note(format!("{:?} after {} requests", strike.disruption, strike.after_requests));
        self.rules.lost_ledgers = strike.begin(self.cluster, &self.world);
        self.rules.was_restarted =
            matches!(strike.disruption, Disruption::ControllerKilled | Disruption::LedgerDeletedWhileDown);
        self.shards
            .iter_mut()
            .filter(|_| strike.disruption == Disruption::ControllerKilled)
            .for_each(Shards::crash_one);
        if !self.rules.lost_ledgers.is_empty() {
            self.note(format!("lost the ledgers of {:?}", self.rules.lost_ledgers));
        }
    }

    fn write(&self, tree: &tree::Tree) {
        let repo = &self.world.repo;
        if repo.path().join("units").exists() {
            repo.remove("units");
        }
        for (path, text) in tree.files() {
            repo.write(&path, text);
        }
    }

    fn commit(&mut self, Commit { tree, message, .. }: Commit) {
        self.write(&tree);
        let hash = self.world.repo.commit(&message);
        self.note(format!("commit {hash:.7}: {message}"));
        self.rules.note_commit(format!("main@sha1:{hash}"), tree);
    }

    /// Waits until all rules hold, approves what is held or orphaned, and waits for that to go.
    fn finish_round(&mut self, counts: &mut Counts) -> Result<(), Vec<Violation>> {
        let (started, mut pause, mut patience) = (Instant::now(), Duration::from_millis(40), PATIENCE);
        let settled = loop {
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 5 / 4);
            self.world.controller.assert_alive();
            let (now, mut violations) = self.look();
            patience = patience.max(PATIENCE + bookkeeping::pauses(&now));
            if violations.is_empty() && self.rules.unwanted(&now).next().is_none() {
                break now;
            } else if violations.iter().any(|it| it.breach.is_final()) {
                violations.retain(|it| it.breach.is_final());
                return Err(violations);
            } else if !violations.is_empty() && started.elapsed() > patience {
                return Err(violations);
            }
            self.choose_approvals(&now, &violations, counts);
            now.ledgers.iter().for_each(|ledger| self.send_approvals(&now, ledger));
        };
        for (name, must_survive) in self.rules.earlier_objects() {
            counts.kept += usize::from(must_survive);
            counts.deleted += usize::from(!settled.objects.contains_key(name) && !self.rules.approved.contains(name));
        }
        self.rules.close_round(&settled);
        Ok(())
    }

    /// Objects are approved once all else is in order. A held unit goes first, because it still claims its objects.
    fn choose_approvals(&mut self, now: &Snapshot, violations: &[Violation], counts: &mut Counts) {
        let is_due = |live: &&Value| {
            let is_in_order = !violations.iter().any(|it| it.object == live.name());
            violations.is_empty() || (is_unit(live.text("/kind")) && is_in_order)
        };
        for name in self.rules.unwanted(now).filter(is_due).map(|it| it.name().to_owned()).collect::<Vec<_>>() {
            let states: Vec<_> = records(now, &name).map(|(ledger, entry)| (&ledger.unit, &entry.state)).collect();
            let is_orphan = states.iter().any(|(_, state)| matches!(state, State::Orphan(_)));
            *if is_orphan { &mut counts.orphaned } else { &mut counts.held } += 1;
            self.note(format!("approve {name}: {states:?}"));
            self.approvals.insert(name.clone(), if is_orphan { Effect::Orphaned } else { Effect::Held });
            self.rules.approved.insert(name);
        }
    }

    /// A hold is approved by an annotation if there is a unit to put it on, and all the rest in the ledger.
    fn send_approvals(&self, now: &Snapshot, ledger: &Ledger) {
        let unit = now.objects.get(&ledger.unit).filter(|_| self.rules.head().wants(&ledger.unit));
        let (mut by_annotation, mut in_ledger) = (Vec::new(), BTreeSet::new());
        for (name, entry) in ledger.entries.iter().filter(|(name, _)| self.rules.approved.contains(*name)) {
            match (&entry.state, now.objects.get(name)) {
                (State::Held(_), Some(live)) if unit.is_some() => {
                    by_annotation.push(format!("{}/{}/{name}", live.text("/kind"), live.namespace()));
                }
                (State::Held(_) | State::Orphan(_), Some(_)) => drop(in_ledger.insert(name.as_str())),
                _ => {}
            }
        }
        if unit.is_some_and(|unit| {
            by_annotation.iter().any(|it| !unit.annotation(APPROVE).split(',').any(|had| had == it))
        }) {
            let patch = json!({"metadata": {"annotations": {APPROVE: by_annotation.join(",")}}});
            self.world.patch(self.rules.head().units[&ledger.unit].layout.kinds()[0], &ledger.unit, patch);
        }
        ledger.approve(&self.world, &in_ledger).expect("write a ledger");
    }

    fn look(&self) -> (Snapshot, Vec<Violation>) {
        let now = crate::eventually("the cluster to be readable", || Snapshot::take(&self.world));
        let mut violations = self.rules.check(&now);
        violations.extend(self.witness.take_events().iter().filter_map(|event| self.rules.check_event(event)));
        violations.sort();
        violations.dedup();
        (now, violations)
    }

    fn note(&mut self, line: String) {
        self.history.push(format!("{:.3} round {}: {line}", jiff::Timestamp::now(), self.round));
    }

    fn failure(&self, violations: Vec<Violation>) -> Failure {
        let controllers = [&self.world.controller].into_iter().chain(self.shards.iter().flat_map(|it| &it.controllers));
        let logs: Vec<_> = controllers.map(|controller| log_tail(&controller.log_path(), LOG_LINES_SHOWN)).collect();
        let context = format!(
            "--- history\n{}\n--- units in Git\n{}\n--- end of the controller's log\n{}\n--- seed {}, round {}",
            self.history.join("\n"),
            self.rules.head(),
            logs.join("\n--- and of a shard's\n"),
            self.seed,
            self.round,
        );
        Failure { violations, context }
    }
}

fn account() -> String {
    format!(
        "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {ACCOUNT}}}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: {ACCOUNT}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}
subjects: [{{kind: ServiceAccount, name: {ACCOUNT}}}]
"
    )
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}", self.context)?;
        self.violations.iter().try_for_each(|violation| writeln!(formatter, "{violation}"))
    }
}

/// As `Display`, so that `unwrap` prints something readable.
impl fmt::Debug for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
