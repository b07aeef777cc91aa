//! Two more controllers, which take the root's children from the world's own and trade them between rounds.

use std::path::Path;

use fastrand::Rng;
use serde_json::json;

use super::layout::UNIT_KINDS;
use crate::{Controller, Fields, World};

const KEY: &str = "sharding.fluxcd.io/key";
/// Only what a unit declares has Bowline's label, so a new child needs no other to land in a shard apart from its parent.
pub(super) const MAIN: &str = "--watch-label-selector=!bowline.dev/managed";
const OTHERS: [&str; 2] = [
    "--watch-label-selector=bowline.dev/managed,!sharding.fluxcd.io/key",
    "--watch-label-selector=bowline.dev/managed,sharding.fluxcd.io/key",
];

pub(super) struct Shards {
    pub(super) controllers: [Controller; 2],
    random: Rng,
}

impl Shards {
    pub(super) fn start(binary: &Path, world: &World, random: Rng) -> Self {
        let controllers =
            OTHERS.map(|flag| Controller::new(binary, world.proxy().kubeconfig(), &world.namespace, &[flag]));
        controllers.iter().for_each(Controller::restart);
        Self { controllers, random }
    }

    /// Moves a third of the units to the other shard, and returns their names.
    pub(super) fn shuffle(&mut self, world: &World) -> Vec<String> {
        let mut moved = Vec::new();
        for kind in UNIT_KINDS {
            for unit in world.list(kind).iter().filter(|_| self.random.u8(..3) == 0) {
                let key = unit.label(KEY).is_empty().then_some("other");
                world.patch(kind, unit.name(), json!({"metadata": {"labels": {KEY: key}}}));
                moved.push(unit.name().to_owned());
            }
        }
        moved
    }

    /// Kills one and starts it again.
    pub(super) fn crash_one(&mut self) {
        self.controllers[self.random.usize(..2)].spawn();
    }
}
