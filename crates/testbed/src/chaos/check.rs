//! The rules, checked against the model of what Git wants.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use serde_json::Value;

use super::bookkeeping;
use super::change::LARGE_UNIT;
use super::layout::{Layout, files_in, path_of};
use super::ledger::{Entry, Ledger, State};
use super::observe::Snapshot;
use super::tree::{DEFECT_FILE, Defect, ROOT, Tree, content, is_protected};
use crate::{Expect, Fields};

/// What went wrong.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Breach {
    /// An object that stayed wanted, or is protected, lost its UID.
    WronglyDeleted,
    /// Ready was true for a revision that the unit cannot apply, or has not applied.
    FalseReady,
    BystanderTouched,
    /// An unwanted object exists, and is neither held nor listed as an orphan.
    Leaked,
    /// A wanted object is missing, or has other content.
    NotAsWanted,
    /// An object is held or orphaned although nothing happened that calls for it.
    NeedlesslyKept,
    /// A held or orphaned object did not go on approval.
    NotReleased,
    WrongStatus,
    WrongLedger,
    /// A release does not have exactly one deployed revision, or has one that is pending.
    WrongRecords,
}

impl Breach {
    /// Whether it is wrong even for a moment. The others are wrong only if they last.
    pub(super) fn is_final(self) -> bool {
        matches!(self, Self::WronglyDeleted | Self::FalseReady | Self::BystanderTouched)
    }
}

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Violation {
    pub breach: Breach,
    pub object: String,
    detail: String,
}

impl Violation {
    pub(super) fn new(breach: Breach, object: &str, detail: impl Into<String>) -> Self {
        Self { breach, object: object.to_owned(), detail: detail.into() }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {}: {}", self.breach, self.object, self.detail)
    }
}

/// All that is known from outside about what should be.
#[derive(Default)]
pub(super) struct Rules {
    /// The tree at which the round began, then that of each commit.
    trees: Vec<Tree>,
    revision: String,
    /// By [`commit_in`] the revision.
    sound_paths: HashMap<String, BTreeSet<String>>,
    /// As of the start of the round.
    uids: BTreeMap<String, String>,
    /// Objects that a stalled unit kept from coming to rest in the round before.
    parked: BTreeSet<String>,
    /// Those of them that were parked when a ledger was lost.
    doubted: BTreeSet<String>,
    /// The units whose ledgers were lost in this round.
    pub(super) lost_ledgers: BTreeSet<String>,
    /// A new process does not know whether a unit that is being removed had rendered its last spec.
    pub(super) was_restarted: bool,
    /// Shards cannot tell a unit that the commit before has broken from one that this commit has.
    pub(super) is_sharded: bool,
    /// Never emptied, since a deletion may be heard of late.
    pub(super) approved: BTreeSet<String>,
    /// The resource version of each.
    pub(super) bystanders: BTreeMap<String, Value>,
}

impl Rules {
    pub(super) fn head(&self) -> &Tree {
        self.trees.last().expect("there is a commit")
    }

    pub(super) fn note_commit(&mut self, revision: String, tree: Tree) {
        self.sound_paths.insert(commit_in(&revision).to_owned(), tree.sound_paths());
        self.revision = revision;
        self.trees.push(tree);
    }

    /// Makes `settled` the start of the next round.
    pub(super) fn close_round(&mut self, settled: &Snapshot) {
        self.trees.drain(..self.trees.len() - 1);
        self.uids = settled.objects.iter().map(|(name, live)| (name.clone(), live.uid().to_owned())).collect();
        let is_parked = |name: &&String| self.head().is_parked(name) || self.is_deferred(settled, name);
        self.parked = self.uids.keys().filter(is_parked).cloned().collect();
        self.was_restarted = false;
        let was_lost = !std::mem::take(&mut self.lost_ledgers).is_empty();
        self.doubted = self.parked.iter().filter(|name| was_lost || self.doubted.contains(*name)).cloned().collect();
    }

    /// The objects that existed when the round began, and whether each must still be the same.
    pub(super) fn earlier_objects(&self) -> impl Iterator<Item = (&str, bool)> {
        let managed = self.uids.keys().filter(|name| !self.bystanders.contains_key(*name));
        managed.map(|name| (name.as_str(), self.must_survive(name)))
    }

    pub(super) fn check_event(&self, event: &Value) -> Option<Violation> {
        let (live, name) = (&event["object"], event["object"].name());
        let is_news = self.uids.get(name).is_none_or(|uid| uid == live.uid());
        if (event["type"] == "DELETED" || live.is_deleting()) && is_news && self.must_survive(name) {
            return Some(Violation::new(Breach::WronglyDeleted, name, "a watch saw it being deleted"));
        }
        self.check_revision(live)
    }

    pub(super) fn check(&self, now: &Snapshot) -> Vec<Violation> {
        let mut found = Vec::new();
        for (name, _) in self.earlier_objects().filter(|(_, must_survive)| *must_survive) {
            if now.objects.get(name).is_none_or(|live| live.uid() != self.uids[name]) {
                found.push(Violation::new(Breach::WronglyDeleted, name, "it is gone, or has a new UID"));
            }
        }
        for (name, version) in &self.bystanders {
            if now.objects.get(name).is_none_or(|live| live["metadata"]["resourceVersion"] != *version) {
                found.push(Violation::new(Breach::BystanderTouched, name, "it was changed or deleted"));
            }
        }
        if !Expect::ready().revision(&self.revision).is_met_by(&now.source) {
            found.push(Violation::new(Breach::WrongStatus, now.source.name(), now.source["status"].to_string()));
        }
        found.extend(self.head().wanted().iter().filter_map(|(name, it)| self.check_wanted(now, name, it)));
        found.extend(self.head().units.keys().filter_map(|unit| self.check_status(now, unit)));
        found.extend(now.objects.values().filter_map(|live| self.check_revision(live)));
        found.extend(self.unwanted(now).filter_map(|live| self.check_unwanted(now, live)));
        found.extend(now.ledgers.iter().flat_map(|ledger| self.check_ledger(now, ledger)));
        found.extend(bookkeeping::check(self.head(), now));
        found
    }

    /// The live objects that nobody declares and that their holders are able to deal with.
    pub(super) fn unwanted<'a>(&'a self, now: &'a Snapshot) -> impl Iterator<Item = &'a Value> {
        now.objects.values().filter(|live| {
            let name = live.name();
            !(self.head().wants(name) || self.bystanders.contains_key(name) || self.is_deferred(now, name))
        })
    }

    /// Whether an object that was parked is still with a holder that has stalled since.
    fn is_deferred(&self, now: &Snapshot, name: &str) -> bool {
        self.parked.contains(name) && records(now, name).any(|(ledger, _)| self.head().is_stalled(&ledger.unit))
    }

    fn must_survive(&self, name: &str) -> bool {
        let mut since_added = self.trees.iter().skip_while(|tree| !tree.wants(name));
        let stayed_wanted = self.head().wants(name) && since_added.all(|tree| tree.wants(name));
        stayed_wanted || (is_protected(name) && !self.approved.contains(name))
    }

    fn check_revision(&self, unit: &Value) -> Option<Violation> {
        let is_unsound = |field: &str| {
            let paths = self.sound_paths.get(commit_in(unit.text(field)));
            !paths.is_some_and(|paths| paths.contains(path_of(unit)))
        };
        let is_false = match files_in(unit) {
            Some(files) => files.get(DEFECT_FILE).is_some() && Expect::ready().is_met_by(unit),
            None => {
                unit.condition("Ready")["status"] == "True"
                    && (is_unsound("/status/lastAppliedRevision") || is_unsound("/status/lastAttemptedRevision"))
            }
        };
        is_false.then(|| Violation::new(Breach::FalseReady, unit.name(), describe_status(unit)))
    }

    /// `expected`, at the newest commit. For a unit that has its objects in its spec, the generation says that.
    fn at_head(&self, unit: &str, expected: Expect) -> Expect {
        match self.head().units[unit].layout {
            Layout::Templates => expected.revision(commit_in(&self.revision)),
            layout if layout.is_inline() => expected,
            _ => expected.revision(self.revision.rsplit(':').next().unwrap_or_default()),
        }
    }

    /// Whether a unit that declares `object` says that it has applied the newest commit.
    fn vouches_for(&self, now: &Snapshot, unit: &str, object: &str) -> bool {
        let is_ready = |unit| now.objects.get(unit).is_some_and(|it| self.at_head(unit, Expect::ready()).is_met_by(it));
        // Such a unit may never see the spec of a commit that is taken back, while a unit that shares the object does.
        let may_be_overtaken = self.trees.len() > 2 && self.head().declarers(object).count() > 1;
        is_ready(unit) && (!self.head().units[unit].layout.is_inline() || (is_ready(ROOT) && !may_be_overtaken))
    }

    fn check_wanted(&self, now: &Snapshot, name: &str, manifest: &Value) -> Option<Violation> {
        let (kind, head) = (manifest.text("/kind"), self.head());
        let live = now.objects.get(name).filter(|live| !live.is_deleting());
        let (wanted, found) = (content(kind, manifest), live.map(|live| content(kind, live)).unwrap_or_default());
        if wanted != found {
            let detail = format!("it should be {wanted} and is {found}");
            return Some(match head.declarers(name).find(|unit| self.vouches_for(now, unit, name)) {
                Some(unit) => Violation::new(Breach::FalseReady, unit, format!("it declares {name}, but {detail}")),
                None => Violation::new(Breach::NotAsWanted, name, detail),
            });
        }
        let is_recorded = |(ledger, entry): (&Ledger, &Entry)| {
            head.is_parked(name) || (entry.state == State::Owned && head.declarers(name).any(|it| it == ledger.unit))
        };
        (!records(now, name).any(is_recorded))
            .then(|| Violation::new(Breach::WrongLedger, name, "no unit that declares it has it in its ledger"))
    }

    fn check_status(&self, now: &Snapshot, name: &str) -> Option<Violation> {
        let (head, unit) = (self.head(), now.objects.get(name)?);
        let Some(ledger) = now.ledgers.iter().find(|ledger| ledger.unit == name) else {
            return Some(Violation::new(Breach::WrongLedger, name, "the unit has no ledger"));
        };
        let expected = if head.units[name].depends_on.iter().any(|dependency| head.is_stalled(dependency)) {
            let may_be_ready = !head.shows_stall(name, &self.trees) && unit.condition("Ready")["status"] == "True";
            if may_be_ready { self.at_head(name, Expect::ready()) } else { Expect::condition("Ready", "False") }
        } else if head.is_stalled(name) {
            self.at_head(name, Expect::condition("Ready", "False"))
        } else if ledger.has_holds() {
            self.at_head(name, Expect::not_ready("DeletionHeld"))
        } else {
            self.at_head(name, Expect::ready())
        };
        let detail = || format!("expected {expected:?}, found {}", describe_status(unit));
        (!expected.is_met_by(unit)).then(|| Violation::new(Breach::WrongStatus, name, detail()))
    }

    fn check_unwanted(&self, now: &Snapshot, live: &Value) -> Option<Violation> {
        let name = live.name();
        let listing = records(now, name).find(|(_, entry)| matches!(entry.state, State::Held(_) | State::Orphan(_)));
        let Some((ledger, entry)) = listing else {
            let records: Vec<_> = records(now, name).map(|(ledger, entry)| (&ledger.unit, &entry.state)).collect();
            let detail = format!("marked {:?}, in the ledgers {records:?}", live.annotation("bowline.dev/owner"));
            return Some(Violation::new(Breach::Leaked, name, detail));
        };
        let detail = format!("{:?} in the ledger of {}", entry.state, ledger.unit);
        if self.approved.contains(name) {
            return Some(Violation::new(Breach::NotReleased, name, detail));
        }
        (!self.has_cause(&ledger.unit, name, &entry.state))
            .then(|| Violation::new(Breach::NeedlesslyKept, name, detail))
    }

    fn is_removed_inline(&self, unit: &str) -> bool {
        let was_inline = |tree: &Tree| tree.units.get(unit).is_some_and(|it| it.layout.is_inline());
        !self.head().wants(unit) && self.trees.iter().any(was_inline)
    }

    fn has_cause(&self, unit: &str, name: &str, state: &State) -> bool {
        match state {
            State::Orphan(reason) => reason == "protected" && is_protected(name),
            State::Held(hold) if hold == "ledgerLost" => {
                self.lost_ledgers.contains(unit) || self.doubted.contains(name)
            }
            State::Held(hold) if hold == "shrink" => {
                let sizes: Vec<_> = self.trees.iter().map(|tree| tree.declared_by(unit).len()).collect();
                let halves = |from: usize, later: &[usize]| later.iter().any(|to| (1..from.div_ceil(2)).contains(to));
                sizes.iter().enumerate().any(|(index, &from)| from >= LARGE_UNIT && halves(from, &sizes[index..]))
            }
            State::Held(hold) if hold == "waiting" => {
                let mut broken = self.head().units.iter().filter(|(_, unit)| unit.defect == Some(Defect::Broken));
                broken.any(|(broken, _)| {
                    let form = |tree: &Tree| (tree.manifests_of(broken), tree.wanted().get(broken).cloned());
                    let has_changed = self.trees.iter().any(|it| form(it) != form(self.head()));
                    let is_unknown = [broken.as_str(), unit].iter().any(|it| self.lost_ledgers.contains(*it))
                        || (self.was_restarted && self.is_removed_inline(unit));
                    has_changed || self.is_sharded || is_unknown || self.parked.contains(name)
                })
            }
            _ => false,
        }
    }

    /// A unit that can work has nothing in its ledger but what it declares, holds, has orphaned or is handing over.
    fn check_ledger(&self, now: &Snapshot, ledger: &Ledger) -> Vec<Violation> {
        let (head, unit) = (self.head(), ledger.unit.as_str());
        if ledger.entries.is_empty() && !now.objects.contains_key(unit) {
            return vec![Violation::new(Breach::WrongLedger, unit, "an empty ledger outlives its unit")];
        }
        let is_right = |name: &str, entry: &Entry| {
            let is_holder = entry.state == State::Owned && head.declarers(name).any(|declarer| declarer == unit);
            now.objects.get(name).is_some_and(|live| live.uid() == entry.uid)
                && !self.bystanders.contains_key(name)
                && (is_holder || head.is_parked(name) || !head.wants(name))
        };
        let wrong = ledger.entries.iter().filter(|(name, entry)| !head.is_stalled(unit) && !is_right(name, entry));
        wrong.map(|(name, it)| Violation::new(Breach::WrongLedger, name, format!("{unit} has it as {it:?}"))).collect()
    }
}

/// The ledger entries that name a live object by its UID.
pub(super) fn records<'a>(now: &'a Snapshot, name: &'a str) -> impl Iterator<Item = (&'a Ledger, &'a Entry)> {
    let uid = now.objects.get(name).map(Fields::uid);
    let entries = now.ledgers.iter().filter_map(move |ledger| Some((ledger, ledger.entries.get(name)?)));
    entries.filter(move |(_, entry)| Some(entry.uid.as_str()) == uid)
}

/// The twelve digits of a commit's hash that both a revision and the version of a chart made from it have.
fn commit_in(revision: &str) -> &str {
    revision.rsplit([':', '+']).next().and_then(|hash| hash.get(..12)).unwrap_or_default()
}

fn describe_status(unit: &Value) -> String {
    let (applied, attempted) = (unit.text("/status/lastAppliedRevision"), unit.text("/status/lastAttemptedRevision"));
    let generation = &unit["metadata"]["generation"];
    format!("generation {generation}, applied {applied:.18}, attempted {attempted:.18}, {}", unit.condition("Ready"))
}
