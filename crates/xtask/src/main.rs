//! Development tasks: set-up, tests, the demo, conformance and benchmarks.

mod setup;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Bowline's development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the pinned etcd, Kubernetes and kustomize programs that the other tasks run.
    Setup,
}

fn main() -> Result<ExitCode> {
    match Task::parse() {
        Task::Setup => {
            setup::run()?;
            for tool in bowline_testbed::Tool::ALL {
                println!("{}", tool.path().display());
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
