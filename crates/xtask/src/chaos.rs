//! Plays rounds of random commits and faults on a private control plane.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use bowline_testbed::Cluster;
use bowline_testbed::chaos::{Chaos, Failure};

use crate::{cargo, setup};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many rounds to play.
    #[arg(long, value_name = "N", default_value_t = 200)]
    rounds: usize,
    /// Repeat the commits and faults of an earlier run. Random by default.
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Divide the units among three controllers.
    #[arg(long)]
    shards: bool,
    /// Test this binary instead of building one.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
}

pub(crate) fn run(options: Options) -> Result<ExitCode> {
    setup::run()?;
    let binary = match options.bowline {
        Some(path) => path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?,
        None => cargo::build_bowline()?,
    };
    let (seed, rounds) = (options.seed.unwrap_or_else(|| fastrand::u32(..).into()), options.rounds);
    eprintln!("seed {seed}");
    let cluster = Cluster::start();
    let started = Instant::now();
    let start = if options.shards { Chaos::start_sharded } else { Chaos::start };
    let outcome = start(&binary, &cluster, seed).and_then(|mut chaos| {
        let outcome = play(&mut chaos, rounds);
        println!("{}", chaos.tally());
        outcome
    });
    if let Err(failure) = outcome {
        eprint!("{failure}");
        return Ok(ExitCode::FAILURE);
    }
    println!("{rounds} rounds from seed {seed} broke no rule, in {:.0?}.", started.elapsed());
    Ok(ExitCode::SUCCESS)
}

fn play(chaos: &mut Chaos, rounds: usize) -> Result<(), Failure> {
    for round in 1..=rounds {
        let started = Instant::now();
        let disruption = chaos.round()?;
        eprintln!("round {round} of {rounds}: {disruption:?}, {:.1?}", started.elapsed());
    }
    Ok(())
}
