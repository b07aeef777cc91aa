//! The faults, and the moment at which one strikes.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;

use super::ledger::Ledger;
use crate::kinds::{GIT_REPOSITORY, SECRET};
use crate::{Cluster, Expect, Fault, World};

/// About as many requests as a long rollout takes.
const LATEST_REQUEST: usize = 70;
/// After this long without a request, the rollout is taken to be over.
const SILENCE: Duration = Duration::from_millis(300);

/// A kind of fault. A round has one.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Disruption {
    ControllerKilled,
    ApiServerRestarted,
    EtcdCompacted,
    ThrottledBeforeForwarding,
    ThrottledAfterForwarding,
    ErrorBeforeForwarding,
    ErrorAfterForwarding,
    GitServerDown,
    LedgerDeletedWhileUp,
    LedgerDeletedWhileDown,
}

impl Disruption {
    /// Each kind, and how many of twenty rounds have it.
    pub const MIX: [(Self, usize); 10] = [
        (Self::ControllerKilled, 4),
        (Self::ApiServerRestarted, 1),
        (Self::EtcdCompacted, 1),
        (Self::ThrottledBeforeForwarding, 1),
        (Self::ThrottledAfterForwarding, 1),
        (Self::ErrorBeforeForwarding, 2),
        (Self::ErrorAfterForwarding, 3),
        (Self::GitServerDown, 2),
        (Self::LedgerDeletedWhileUp, 2),
        (Self::LedgerDeletedWhileDown, 3),
    ];
}

/// Deals faults from shuffled decks, the first of which has each kind once.
pub(super) struct Dealer {
    random: Rng,
    deck: Vec<Disruption>,
}

impl Dealer {
    pub(super) fn new(mut random: Rng) -> Self {
        let mut deck = Disruption::MIX.map(|(disruption, _)| disruption).to_vec();
        random.shuffle(&mut deck);
        Self { random, deck }
    }

    pub(super) fn deal(&mut self, commits: usize) -> Strike {
        if self.deck.is_empty() {
            self.deck.extend(Disruption::MIX.into_iter().flat_map(|(it, count)| std::iter::repeat_n(it, count)));
            self.random.shuffle(&mut self.deck);
        }
        let disruption = self.deck.pop().expect("the deck was just filled");
        let mut random = self.random.fork();
        let latest = random.usize(1..=LATEST_REQUEST);
        // The Git server is needed only at the very start of a rollout.
        let is_early = disruption == Disruption::GitServerDown && random.bool();
        Strike {
            disruption,
            commit: random.usize(..commits),
            after_requests: if is_early { 0 } else { random.usize(..=latest) },
            gap: random.usize(..=latest),
            spared: None,
            random,
        }
    }
}

pub(super) struct Strike {
    pub(super) disruption: Disruption,
    /// Which of the round's commits it follows.
    pub(super) commit: usize,
    /// How many requests the controller makes between that commit and the fault.
    pub(super) after_requests: usize,
    /// How many it makes between two commits, besides those.
    pub(super) gap: usize,
    /// A unit that keeps its ledger.
    pub(super) spared: Option<&'static str>,
    random: Rng,
}

impl Strike {
    /// Returns the units whose ledgers nobody remembers now.
    pub(super) fn begin(&mut self, cluster: &Cluster, world: &World) -> BTreeSet<String> {
        let error = [500, 502, 503, 504][self.random.usize(..4)];
        match self.disruption {
            Disruption::ControllerKilled => world.controller.kill(),
            Disruption::ApiServerRestarted => cluster.restart_api_server(),
            Disruption::EtcdCompacted => {
                // A compaction shows only to a watch that has to resume from before it.
                world.proxy().stop();
                world.poke(GIT_REPOSITORY, World::SOURCE);
                cluster.compact_etcd();
                world.proxy().restart();
            }
            Disruption::ThrottledBeforeForwarding => self.inject(world, Fault::status(429)),
            Disruption::ThrottledAfterForwarding => self.inject(world, Fault::status(429).after_forwarding()),
            Disruption::ErrorBeforeForwarding => self.inject(world, Fault::status(error)),
            Disruption::ErrorAfterForwarding => self.inject(world, Fault::status(error).after_forwarding()),
            Disruption::GitServerDown => world.git.stop(),
            Disruption::LedgerDeletedWhileUp => drop(self.delete_ledgers(world)),
            Disruption::LedgerDeletedWhileDown => {
                world.controller.kill();
                return self.delete_ledgers(world);
            }
        }
        BTreeSet::new()
    }

    /// Brings back what is down. The controller gets no hint of it.
    pub(super) fn end(&self, world: &World) {
        match self.disruption {
            Disruption::ControllerKilled | Disruption::LedgerDeletedWhileDown => world.controller.spawn(),
            Disruption::GitServerDown => {
                world.poke(GIT_REPOSITORY, World::SOURCE);
                world.wait_for(GIT_REPOSITORY, World::SOURCE, Expect::condition("Ready", "False"));
                world.git.restart();
            }
            _ => {}
        }
    }

    fn inject(&mut self, world: &World, fault: Fault) {
        // Failures come in a burst, or are spread over the rest of the rollout.
        let share = if self.random.bool() { 0.8 } else { 0.2 };
        world.proxy().inject(fault.rate(share, self.random.u64(..)).times(self.random.usize(1..=6)));
    }

    /// Deletes all ledgers, or up to three.
    fn delete_ledgers(&mut self, world: &World) -> BTreeSet<String> {
        let mut ledgers = Ledger::read_all(world).expect("read the ledgers");
        // The names of the Secrets differ from run to run.
        ledgers.sort_by(|a, b| a.unit.cmp(&b.unit));
        self.random.shuffle(&mut ledgers);
        if self.random.bool() {
            ledgers.truncate(self.random.usize(1..=3));
        }
        ledgers.retain(|ledger| Some(ledger.unit.as_str()) != self.spared);
        for ledger in &ledgers {
            let path = world.cluster.path(SECRET, &world.namespace, ledger.secret_name());
            match world.cluster.request("DELETE", &path, None) {
                Err(error) if error.status != Some(404) => panic!("cannot delete a ledger: {error}"),
                _ => {}
            }
        }
        ledgers.into_iter().map(|ledger| ledger.unit).collect()
    }
}

/// Waits for the controller to make `count` requests. Returns false if it falls silent first.
pub(super) fn await_requests(world: &World, count: usize) -> bool {
    let (mut seen, mut last) = (0, Instant::now());
    while seen < count && last.elapsed() < SILENCE {
        sleep(Duration::from_millis(1));
        let new = world.proxy().take_requests().len();
        if new > 0 {
            (seen, last) = (seen + new, Instant::now());
        }
    }
    seen >= count
}
