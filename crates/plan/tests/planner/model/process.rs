//! Everything that a pass can reach: Git, the cluster, and what the controller holds in memory.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use bowline_manifest::Digest;
use bowline_plan::registry::{Edition, Incarnation, Phase, UnitResource};
use bowline_plan::{Obstacle, Registry};
use jiff::Timestamp;

use super::Violation;
use super::chart::Chart;
use super::cluster::{Cluster, Live};
use super::feed::Combination;
use super::git::{Commit, Name};
use super::promise::Promise;

pub(super) type Shared = Rc<RefCell<State>>;

pub(super) struct State {
    pub(super) rng: fastrand::Rng,
    pub(super) now: Timestamp,
    pub(super) commits: Vec<Commit>,
    pub(super) cluster: Cluster,
    /// Without them, nothing follows the branch but the feeds.
    pub(super) has_repositories: bool,
    /// By the release that has made each.
    pub(super) charts: BTreeMap<Name, Chart>,
    pub(super) memory: Memory,
    pub(super) promise: Promise,
    /// How many more writes may fail.
    pub(super) outage: u8,
    pub(super) violation: Option<Violation>,
    /// `None` unless the history is being run again to be printed.
    pub(super) story: Option<Vec<String>>,
}

/// Lost in a crash.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) registry: Registry,
    /// The units' resources as the controller's watch last reported them.
    pub(super) units: BTreeMap<Name, Rc<Live>>,
    pub(super) watch: VecDeque<(Name, Option<Rc<Live>>)>,
    /// Those that exist.
    pub(super) sources: BTreeSet<u8>,
    pub(super) fetches: BTreeMap<u8, Fetch>,
    pub(super) combinations: BTreeMap<Name, Combination>,
    /// The commit that each source offers.
    pub(super) fetched: BTreeMap<u8, usize>,
    pub(super) woken: BTreeSet<Name>,
    /// Units whose spec or revision has changed since their pass began.
    pub(super) superseded: BTreeSet<Name>,
    /// Units that wait for the registry to change.
    pub(super) blocked: BTreeSet<Name>,
    pub(super) waiting: BTreeMap<Name, Vec<Obstacle>>,
    /// An object, a unit that follows it, and the version that the unit last saw.
    pub(super) readings: BTreeMap<(Name, Name), Option<u64>>,
}

#[derive(Clone, Copy)]
pub(super) enum Fetch {
    Due,
    Begun(Timestamp),
    Found(Timestamp, usize),
}

impl State {
    pub(super) fn tell(&mut self, line: impl FnOnce() -> String) {
        if let Some(story) = &mut self.story {
            story.push(line());
        }
    }

    pub(super) fn violate(&mut self, violation: String) {
        self.tell(|| format!("!!! {violation}"));
        self.violation.get_or_insert(violation);
    }

    /// Changes the registry, and wakes the units for which that matters.
    pub(super) fn update<T>(&mut self, change: impl FnOnce(&mut Registry) -> T) -> T {
        let Memory { registry, woken, waiting, blocked, .. } = &mut self.memory;
        let result = change(registry);
        woken.extend(registry.take_affected().iter().map(Name::of));
        woken.extend(waiting.extract_if(.., |unit, seen| registry.obstacles(unit.id()) != *seen).map(|(unit, _)| unit));
        blocked.clear();
        result
    }

    pub(super) fn supersede(&mut self, unit: Name) {
        self.memory.woken.insert(unit);
        self.memory.superseded.insert(unit);
    }

    /// Hands the latest writes to the watches.
    pub(super) fn notify(&mut self) {
        for (name, live) in std::mem::take(&mut self.cluster.events) {
            let version = self.cluster.version(name);
            let followers = self.memory.readings.iter().filter(|((it, _), seen)| *it == name && **seen != version);
            self.memory.woken.extend(followers.map(|((_, unit), _)| *unit));
            if matches!(name, Name::Unit(_)) {
                self.memory.watch.push_back((name, live));
            }
        }
    }

    pub(super) fn observe(&mut self, unit: Name, live: Option<Rc<Live>>) {
        let before = self.memory.units.remove(&unit).map(|old| incarnation(&old));
        let resource = live.as_deref().map(resource);
        if before.as_ref() != resource.as_ref().map(|it| &it.incarnation) {
            self.tell(|| {
                format!("  the watch shows {unit:?}: {:?}", resource.as_ref().map(|it| (it.phase, &it.incarnation)))
            });
            self.supersede(unit);
        }
        self.memory.units.extend(live.map(|live| (unit, live)));
        self.subscribe();
        self.update(|registry| registry.observe_unit(unit.id(), resource));
    }
}

pub(super) fn incarnation(live: &Live) -> Incarnation {
    Incarnation { uid: live.object.uid().to_owned(), generation: live.record.generation }
}

fn resource(live: &Live) -> UnitResource {
    let spec = live.record.manifest.spec().unwrap();
    UnitResource {
        kubeconfig: None,
        incarnation: incarnation(live),
        created: live.record.created,
        lineage: Some(spec.lineage(Name::of(&live.object.id()))),
        parent: live.record.mark.as_ref().map(|mark| mark.unit.clone()),
        depends_on: Vec::new(),
        phase: match (live.record.terminating, spec.suspend) {
            (true, _) => Phase::Terminating,
            (_, true) => Phase::Suspended,
            _ => Phase::Active,
        },
    }
}

pub(super) fn origin() -> Digest {
    [1; 32].into()
}

pub(super) fn edition(commit: usize) -> Edition {
    Edition { origin: origin(), revision: format!("r{commit}"), content: origin() }
}

/// Lets anything else happen, a crash too.
pub(super) async fn pause() {
    let mut has_paused = false;
    poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}
