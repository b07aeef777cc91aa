//! Random histories. `BOWLINE_SEEDS=START..END` runs other seeds than the usual ones.

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use crate::model::{Author, Violation, World};

fn seeds(usual: u64) -> Range<u64> {
    let Ok(range) = std::env::var("BOWLINE_SEEDS") else { return 0..usual };
    let (start, end) = range.split_once("..").expect("BOWLINE_SEEDS is START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Runs the seeds on all cores until one fails, and then runs that one again to tell its history.
fn for_each_seed(usual: u64, history: impl Fn(u64, &mut World) -> Result<(), Violation> + Sync) {
    let (pending, failed) = (Mutex::new(seeds(usual)), OnceLock::new());
    let next = || pending.lock().unwrap().next().filter(|_| failed.get().is_none());
    let work = || {
        if let Some(seed) = std::iter::from_fn(next).find(|seed| history(*seed, &mut World::new(*seed, false)).is_err())
        {
            failed.get_or_init(|| seed);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    if let Some(&seed) = failed.get() {
        let mut world = World::new(seed, true);
        let violation = history(seed, &mut world).expect_err("a seed decides its whole history");
        panic!("{}\n\nseed {seed}: {violation}\nBOWLINE_SEEDS={seed}..{} runs it alone", world.story(), seed + 1);
    }
}

#[test]
fn nothing_wanted_is_deleted_and_nothing_unwanted_is_forgotten() {
    for_each_seed(2000, |seed, world| {
        let mut author = Author::begin(seed, world);
        world.restart();
        author.carry_on(world)?;
        author.finish(world)
    });
}

#[test]
fn on_a_fresh_cluster_the_winner_of_a_conflict_does_not_depend_on_timing() {
    const ORDERS: u64 = 4;
    let outcome = |repository, world: &mut World| {
        Author::begin(repository, world).quarrel(world);
        world.restart();
        world.come_to_rest().map(|()| world.contents())
    };
    for_each_seed(200, |seed, world| {
        let repository = seed / ORDERS;
        let mut other = World::new(!seed, true);
        let (expected, found) = (outcome(repository, &mut other)?, outcome(repository, world)?);
        let difference = || format!("it came to {found}, and to {expected} in this order:\n{}", other.story());
        if found == expected { Ok(()) } else { Err(difference()) }
    });
}
