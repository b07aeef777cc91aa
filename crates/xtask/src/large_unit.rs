//! Applies, prunes and deletes one unit that is too large for its record to fit in one object.

use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION, SECRET};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Cluster, Expect, Fields, World, WorldOptions};

use crate::{cargo, setup};

const UNIT: &str = "large";
const STEP_LIMIT: Duration = Duration::from_secs(30 * 60);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many ConfigMaps the unit has.
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(4..))]
    objects: u32,
    /// Test this binary instead of building one.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    setup::run()?;
    let binary = match args.bowline {
        Some(path) => path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?,
        None => cargo::build_bowline()?,
    };
    let cluster = Cluster::start();
    let world = World::start_with(binary, WorldOptions { cluster: Some(&cluster), ..WorldOptions::default() });
    let (all, kept) = (args.objects, args.objects - args.objects / 4);

    world.repo.write("kept.yaml", config_maps(0..kept)).write("pruned.yaml", config_maps(kept..all));
    let revision = world.push("Add everything");
    world.kustomization(UNIT, "");
    step(&world, "apply", all, || is_ready(&world, &revision))?;

    // The prune then rests on the stored ledger alone.
    world.controller.kill();
    world.repo.remove("pruned.yaml");
    let revision = world.push("Remove a quarter");
    world.controller.restart();
    step(&world, "restart and prune", kept, || is_ready(&world, &revision))?;

    world.delete(KUSTOMIZATION, UNIT);
    step(&world, "delete", 0, || Ok(world.find(KUSTOMIZATION, UNIT).is_none() && world.list(SECRET).is_empty()))
}

/// The names are long, so that a list of 20,000 of them exceeds what etcd stores in one object.
fn config_maps(indices: Range<u32>) -> String {
    indices.map(|index| config_map(&format!("settings-of-one-among-very-many-tenants-{index}"), "x")).collect()
}

fn is_ready(world: &World, revision: &str) -> Result<bool> {
    let unit = world.get(KUSTOMIZATION, UNIT);
    let failed = Expect::condition("Ready", "False").revision(revision);
    ensure!(!failed.is_met_by(&unit), "the unit failed: {}", unit.condition("Ready").text("/message"));
    Ok(Expect::ready().revision(revision).is_met_by(&unit))
}

/// Waits for `is_done`, and checks that exactly the first `expected` ConfigMaps exist then.
fn step(world: &World, name: &str, expected: u32, is_done: impl Fn() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_done()? {
        world.controller.assert_alive();
        ensure!(started.elapsed() < STEP_LIMIT, "{name} has not ended after {STEP_LIMIT:?}");
        std::thread::sleep(Duration::from_secs(1));
    }
    let elapsed = started.elapsed();
    let index = |name: &str| name.rsplit_once("-tenants-")?.1.parse::<u32>().ok();
    let mut found: Vec<_> = world.list(CONFIG_MAP).iter().filter_map(|object| index(object.name())).collect();
    found.sort_unstable();
    ensure!(
        found.iter().copied().eq(0..expected),
        "after {name}, {} objects exist, not the {expected} wanted",
        found.len()
    );
    println!("{name}: {elapsed:.0?}; {expected} objects, and a ledger in {} Secrets", world.list(SECRET).len());
    Ok(())
}
