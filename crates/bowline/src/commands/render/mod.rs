//! `bowline render`: what a renderer makes of local files, with no cluster and no async runtime.

mod helm;
mod kustomize;
mod ytt;

use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use crate::globals::Globals;

/// Only the pages that a render touches take memory.
const STACK_BYTES: usize = 64 << 20;
/// Stands for `--timeout 0`.
const NO_TIME_LIMIT: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    engine: Engine,
}

#[derive(clap::Subcommand)]
enum Engine {
    /// Print what `kustomize build` prints
    Kustomize(kustomize::Args),
    /// Print what `helm template` prints
    Helm(Box<helm::Args>),
    /// Print what `ytt` prints
    Ytt(Box<ytt::Args>),
}

pub(crate) fn run(args: &Args, globals: &Globals) -> Result<()> {
    let render = || match &args.engine {
        Engine::Kustomize(args) => kustomize::run(args, globals),
        Engine::Helm(args) => helm::run(args, globals.namespace.as_deref()),
        Engine::Ytt(args) => ytt::run(args, globals),
    };
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let render = builder.spawn_scoped(scope, render).context("cannot start the render")?;
        render.join().map_err(|_| anyhow!("the render stopped on an internal error"))?
    })
}
