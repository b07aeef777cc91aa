//! The controller with a fleet of small applications, against what the API server alone allows.

mod apps;
mod fleet;
mod gauges;
mod load;
mod running;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use bowline_testbed::Cluster;
use clap::ValueEnum;

use self::apps::Dialect;
use self::fleet::{Fleet, Rollout};
pub(crate) use self::gauges::Process;
use crate::{cargo, setup};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many applications. The bars are those for 1,000.
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u16).range(20..=10_000))]
    apps: u16,
    /// Take only these measures. Those of a running fleet are taken of each kind named, or else of Kustomizations.
    #[arg(long, value_name = "MEASURE,...", value_delimiter = ',')]
    only: Vec<Measure>,
    /// The binary to measure, in place of a release build.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Measure {
    Kustomizations,
    Releases,
    Apps,
    Rest,
    Commit,
    Drift,
    Chain,
    Restart,
    Growth,
    Scale,
    Waiting,
    Strangers,
    Monorepo,
}

/// Prints each figure beside its bar.
#[derive(Default)]
struct Report {
    missed: Vec<String>,
}

impl Report {
    fn at_most(&mut self, measure: impl Display, value: f64, bar: f64, unit: &str) {
        let verdict = if value <= bar { "ok" } else { "MISSED" };
        println!("{verdict:>6}  {measure}: {value:.2}{unit}, at most {bar}{unit}");
        self.missed.extend((value > bar).then(|| measure.to_string()));
    }

    fn note(&self, text: impl Display) {
        println!("{:>6}  {text}", "");
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    setup::run()?;
    let binary = args.bowline.map_or_else(cargo::build_bowline_release, |path| Ok(path.canonicalize()?))?;
    let (apps, mut report) = (usize::from(args.apps), Report::default());
    let wants = |measure| args.only.is_empty() || args.only.contains(&measure);
    let rollouts = [
        (Measure::Kustomizations, Dialect::Kustomization),
        (Measure::Releases, Dialect::Helm),
        (Measure::Apps, Dialect::App),
    ];
    let floor = rollouts.iter().any(|(measure, _)| wants(*measure)).then(|| fleet::floor(apps)).transpose()?;
    floor.iter().for_each(|floor| report.note(format_args!("the floor for {apps} apps: {floor:.1?}")));

    type Step = fn(&Fleet, &mut Report) -> Result<()>;
    let steps: [(Measure, Step); 6] = [
        (Measure::Rest, running::rest),
        (Measure::Commit, running::one_commit),
        (Measure::Drift, running::drift),
        (Measure::Chain, running::chain),
        (Measure::Restart, running::restart),
        (Measure::Growth, running::growth),
    ];
    for (measure, dialect) in rollouts {
        let is_default = dialect == Dialect::Kustomization;
        let steps: Vec<_> =
            steps.iter().filter(|(it, _)| wants(*it) && (is_default || *it != Measure::Chain)).collect();
        if wants(measure) || (is_default && floor.is_none() && !steps.is_empty()) {
            println!("{}s", dialect.kind().1);
            let cluster = Cluster::start();
            let fleet = Fleet::commit(&binary, &cluster, dialect, apps)?;
            let rollout = fleet.roll_out()?;
            floor.iter().for_each(|floor| judge_rollout(dialect, apps, &rollout, *floor, &mut report));
            steps.iter().try_for_each(|(_, step)| step(&fleet, &mut report))?;
        }
    }
    type Run = fn(&Path, usize, &mut Report) -> Result<()>;
    let runs: [(Measure, Run); 4] = [
        (Measure::Scale, load::scale),
        (Measure::Waiting, load::waiting),
        (Measure::Strangers, load::strangers),
        (Measure::Monorepo, load::monorepo),
    ];
    runs.iter().filter(|(measure, _)| wants(*measure)).try_for_each(|(_, run)| run(&binary, apps, &mut report))?;
    ensure!(report.missed.is_empty(), "missed: {}", report.missed.join("; "));
    Ok(())
}

fn judge_rollout(dialect: Dialect, apps: usize, rollout: &Rollout, floor: Duration, report: &mut Report) {
    let kind = dialect.kind().1;
    let (time_bar, request_bar) = if dialect == Dialect::Helm { (6.0, 30.0) } else { (4.0, 22.0) };
    report.at_most(format_args!("{kind}s, time"), rollout.time.div_duration_f64(floor), time_bar, "x the floor");
    report.note(rollout.describe());
    report.at_most(format_args!("{kind}s, requests an app"), rollout.requests.total() / apps as f64, request_bar, "");
    report.note(rollout.requests.breakdown(apps as f64));
    report.at_most(format_args!("{kind}s, peak memory"), rollout.peak_mib, 100.0, " MiB");
}
