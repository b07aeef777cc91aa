//! The scheduler: the watch, the sources and the units take their steps in a random order.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use jiff::{SignedDuration, Timestamp};

use super::Violation;
use super::chart::Chart;
use super::cluster::Cluster;
use super::feed::Stage;
use super::git::{Commit, FIRST_RELEASE, Name, REPOSITORIES, SOURCES, UNITS, source_id};
use super::pass::Unit;
use super::process::{Fetch, Memory, Shared, State, edition};

/// Far more than any history needs to come to rest.
const PATIENCE: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Actor {
    Watch,
    Source(u8),
    Chart(Name),
    Combination(Name),
    Unit(Name),
}

pub(crate) struct World {
    pub(super) shared: Shared,
    idle: BTreeMap<Name, Unit>,
    passes: BTreeMap<Name, Pin<Box<dyn Future<Output = Unit>>>>,
    /// Rare orders need someone to fall far behind, which even chances would hardly ever allow.
    speeds: BTreeMap<Actor, u32>,
}

impl World {
    pub(crate) fn new(seed: u64, is_told: bool) -> Self {
        let state = State {
            rng: fastrand::Rng::with_seed(seed),
            now: Timestamp::from_second(1_800_000_000).unwrap(),
            commits: vec![Commit::default()],
            cluster: Cluster::default(),
            has_repositories: true,
            charts: BTreeMap::new(),
            memory: Memory::default(),
            promise: Default::default(),
            outage: 0,
            violation: None,
            story: is_told.then(Vec::new),
        };
        let shared = Rc::new(RefCell::new(state));
        Self { shared, idle: BTreeMap::new(), passes: BTreeMap::new(), speeds: BTreeMap::new() }
    }

    pub(crate) fn story(&self) -> String {
        self.shared.borrow().story.as_ref().map(|story| story.join("\n")).unwrap_or_default()
    }

    /// Drops all that is in memory and starts from what is stored.
    pub(crate) fn restart(&mut self) {
        self.idle.clear();
        self.passes.clear();
        let state = &mut *self.shared.borrow_mut();
        state.tell(|| "the controller starts".into());
        state.memory = Memory::default();
        state.cluster.events.clear();
        for (unit, ledger) in &mut state.cluster.ledgers {
            *ledger = Arc::new(serde_json::from_slice(&serde_json::to_vec(ledger).unwrap()).unwrap());
            state.memory.registry.publish(unit.id(), Some(ledger.clone()));
            state.memory.woken.insert(*unit);
        }
        for (name, live) in state.cluster.objects.clone().into_iter().filter(|(name, _)| matches!(name, Name::Unit(_)))
        {
            state.observe(name, Some(live));
        }
        state.list_charts();
        if state.has_repositories {
            (0..REPOSITORIES).for_each(|source| state.start_source(source));
        }
    }

    /// One source's interval comes round. The registry must send for the others.
    pub(super) fn poll_a_source(&mut self) {
        let state = &mut *self.shared.borrow_mut();
        if let Some(source) = state.rng.choice(&state.memory.sources) {
            state.memory.fetches.entry(*source).or_insert(Fetch::Due);
        }
    }

    /// Takes at most this many steps. Returns whether nothing is left to do.
    pub(super) fn run(&mut self, steps: usize) -> Result<bool, Violation> {
        let units = (0..UNITS).map(Name::Unit).flat_map(|unit| [Actor::Unit(unit), Actor::Combination(unit)]);
        let charts = (FIRST_RELEASE..UNITS).map(|unit| Actor::Chart(Name::Unit(unit)));
        for actor in units.chain(charts).chain((0..SOURCES).map(Actor::Source)).chain([Actor::Watch]) {
            self.speeds.insert(actor, [1, 20, 60, 200][self.shared.borrow_mut().rng.usize(..4)]);
        }
        for _ in 0..steps {
            match self.choose() {
                Some(Actor::Watch) => {
                    let mut state = self.shared.borrow_mut();
                    let (unit, live) = state.memory.watch.pop_front().unwrap();
                    state.observe(unit, live);
                }
                Some(Actor::Source(source)) => self.fetch(source),
                Some(Actor::Chart(release)) => self.shared.borrow_mut().advance_chart(release),
                Some(Actor::Combination(unit)) => self.shared.borrow_mut().advance_combination(unit),
                Some(Actor::Unit(unit)) => self.advance(unit),
                None if self.passes.is_empty() => return Ok(true),
                None => return Err(format!("{:?} wait for what nobody is going to do", self.passes.keys())),
            }
            self.shared.borrow_mut().violation.take().map_or(Ok(()), Err)?;
        }
        Ok(false)
    }

    /// Runs until every wake has been served. No unit's interval ever comes round, so a missed wake shows.
    pub(crate) fn come_to_rest(&mut self) -> Result<(), Violation> {
        loop {
            if !self.run(PATIENCE)? {
                return Err("it never comes to rest".into());
            }
            let mut state = self.shared.borrow_mut();
            let is_newest = |commit: &usize| *commit + 1 == state.commits.len();
            if state.memory.sources.is_empty() || state.memory.fetched.values().any(is_newest) {
                state.tell(|| "at rest".into());
                state.promise.rest();
                state.outage = 0;
                return Ok(());
            }
            drop(state);
            self.poll_a_source();
        }
    }

    fn choose(&self) -> Option<Actor> {
        let state = &mut *self.shared.borrow_mut();
        state.notify();
        state.now += SignedDuration::from_millis(10);
        let memory = &state.memory;
        let running = self.passes.keys().filter(|unit| !memory.blocked.contains(unit));
        let due = memory.woken.iter().filter(|unit| !self.passes.contains_key(unit));
        let mut actors: Vec<_> = running.chain(due).copied().map(Actor::Unit).collect();
        actors.extend(state.memory.fetches.keys().copied().map(Actor::Source));
        actors.extend(state.charts.iter().filter(|(_, it)| **it != Chart::Built).map(|(it, _)| Actor::Chart(*it)));
        let busy = memory.combinations.iter().filter(|(_, it)| it.stage != Stage::Idle);
        actors.extend(busy.map(|(unit, _)| Actor::Combination(*unit)));
        actors.extend(memory.watch.front().map(|_| Actor::Watch));
        let mut total = 0;
        let mut chosen = None;
        for actor in actors {
            let speed = self.speeds[&actor];
            total += speed;
            if state.rng.u32(..total) < speed {
                chosen = Some(actor);
            }
        }
        chosen
    }

    fn advance(&mut self, name: Name) {
        let pass = self.passes.entry(name).or_insert_with(|| {
            self.shared.borrow_mut().memory.woken.remove(&name);
            Box::pin(self.idle.remove(&name).unwrap_or_else(|| Unit::new(name, self.shared.clone())).pass())
        });
        if let Poll::Ready(unit) = pass.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            self.passes.remove(&name);
            self.idle.insert(name, unit);
        }
    }

    fn fetch(&mut self, source: u8) {
        let state = &mut *self.shared.borrow_mut();
        let (began, commit) = match state.memory.fetches.remove(&source).unwrap() {
            Fetch::Due => {
                state.memory.fetches.insert(source, Fetch::Begun(state.now));
                return;
            }
            Fetch::Begun(began) => {
                state.memory.fetches.insert(source, Fetch::Found(began, state.commits.len() - 1));
                return;
            }
            Fetch::Found(began, commit) => (began, commit),
        };
        if state.memory.fetched.insert(source, commit) != Some(commit) {
            state.tell(|| format!("  s{source} has r{commit}"));
            for (unit, live) in state.memory.units.clone() {
                if live.record.manifest.spec().is_some_and(|spec| spec.followed() == Some(source) && !spec.combines) {
                    state.supersede(unit);
                }
            }
            state.pass_on(source);
        }
        let behind = state.update(|registry| registry.source_fetched(&source_id(source), edition(commit), began));
        for other in (0..SOURCES).filter(|other| behind.contains(&source_id(*other))) {
            state.memory.fetches.entry(other).or_insert(Fetch::Due);
        }
    }
}
