//! Development tasks: set-up, tests, the demo, conformance and benchmarks.

mod bench_fleet;
mod bench_index;
mod bench_plan;
mod bench_render;
mod cargo;
mod chaos;
mod chromium;
mod cluster;
mod compare;
mod conformance;
mod demo;
mod image;
mod kluctl_projects;
mod large_unit;
mod overlays;
mod releases;
mod setup;
mod test;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Bowline's development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the pinned etcd, Kubernetes and kustomize programs that the other tasks run, and Chromium.
    Setup,
    /// Run all tests, against one cluster. Further arguments go to `cargo test`.
    Test {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
        arguments: Vec<OsString>,
    },
    /// Sync an example repository to a local cluster, and show changes being put right.
    Demo {
        /// Stay up afterwards, and print how to reach the cluster, the repository and the dashboard.
        #[arg(long)]
        keep: bool,
    },
    /// Play rounds of a random commit and a fault, and check that nothing is wrongly deleted or leaked.
    Chaos(chaos::Options),
    /// Apply, prune and delete a unit of 20,000 objects.
    LargeUnit(large_unit::Args),
    /// Install, upgrade and uninstall real charts through a HelmRelease.
    Releases(releases::Args),
    /// Build the controller's image, as an archive.
    Image(image::Args),
    /// Start a cluster and print the variable with which tests join it.
    Cluster,
    /// Render each case of a corpus with Bowline and with the real tool, and compare.
    Conformance(conformance::Args),
    /// Compare Bowline with the real kustomize on random bases and overlays.
    Overlays(overlays::Args),
    /// Measure speed and memory.
    #[command(subcommand)]
    Bench(Bench),
}

#[derive(clap::Subcommand)]
enum Bench {
    /// Time `bowline render` against the real tools, and as its input grows.
    Render(bench_render::Args),
    /// Time `bowline plan` against `kustomize build` of the same folders in both revisions.
    Plan(bench_plan::Args),
    /// Measure the controller's memory while it reads a Helm index of 50 MiB for 20 charts.
    Index(bench_index::Args),
    /// Measure the controller with 1,000 applications, against a bare apply of their objects.
    Fleet(bench_fleet::Args),
}

fn main() -> Result<ExitCode> {
    match Task::parse() {
        // Taken from the command line itself, because the parser drops a leading `--`.
        Task::Test { .. } => return test::run(&std::env::args_os().skip(2).collect::<Vec<_>>()),
        Task::Chaos(options) => return chaos::run(options),
        Task::Demo { keep } => demo::run(keep)?,
        Task::LargeUnit(args) => large_unit::run(args)?,
        Task::Releases(args) => releases::run(args)?,
        Task::Image(args) => image::run(args)?,
        Task::Cluster => cluster::run()?,
        Task::Conformance(args) => conformance::run(&args)?,
        Task::Overlays(args) => overlays::run(&args)?,
        Task::Bench(Bench::Render(args)) => bench_render::run(&args)?,
        Task::Bench(Bench::Plan(args)) => bench_plan::run(&args)?,
        Task::Bench(Bench::Index(args)) => bench_index::run(args)?,
        Task::Bench(Bench::Fleet(args)) => bench_fleet::run(args)?,
        Task::Setup => {
            setup::run()?;
            for tool in bowline_testbed::Tool::ALL {
                println!("{}", tool.path().display());
            }
            let chromium = chromium::ensure_installed()?;
            println!("{}\n{}", chromium.browser.display(), chromium.driver.display());
        }
    }
    Ok(ExitCode::SUCCESS)
}
