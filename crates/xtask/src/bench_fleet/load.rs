//! Measures that each need a cluster of their own: a larger fleet, a blocked one, other people's objects, a large repository.

use std::path::Path;

use anyhow::{Result, ensure};
use bowline_testbed::kinds::SERVICE_ACCOUNT;
use bowline_testbed::{Cluster, Fields, World};
use serde_json::json;

use super::Report;
use super::apps::{Dialect, VERSION};
use super::fleet::{Applies, Fleet, Rollout, floor};
use super::gauges::{Requests, renders};

const STRANGERS_PER_APP: usize = 50;
const MONOREPO_UNITS: usize = 200;
const MONOREPO_FILES: usize = 2000;
const MONOREPO_FILE_BYTES: usize = 50_000;
const QUICK_COMMITS: usize = 30;

fn roll_out(binary: &Path, cluster: &Cluster, apps: usize) -> Result<Rollout> {
    Fleet::commit(binary, cluster, Dialect::Kustomization, apps)?.roll_out()
}

pub(super) fn scale(binary: &Path, apps: usize, report: &mut Report) -> Result<()> {
    let (few, many) = (apps / 2, apps / 2 * 10);
    let small = roll_out(binary, &Cluster::start(), few)?;
    let large = roll_out(binary, &Cluster::start(), many)?;
    report.at_most(
        format_args!("{many} apps, time"),
        large.time.div_duration_f64(small.time),
        11.0,
        "x that of a tenth",
    );
    report.at_most(format_args!("{many} apps, memory"), large.peak_mib / small.peak_mib, 11.0, "x that of a tenth");
    for (count, rollout) in [(few, small), (many, large)] {
        report.note(format_args!("{count} apps: {}; {:.0} MiB", rollout.describe(), rollout.peak_mib));
    }
    let floors = (floor(few)?, floor(many)?);
    report.note(format_args!("the floor grows {:.1}x: {floors:.1?}", floors.1.div_duration_f64(floors.0)));
    Ok(())
}

/// Each release has rendered, to make its claims, and must keep those until its turn comes.
pub(super) fn waiting(binary: &Path, apps: usize, report: &mut Report) -> Result<()> {
    let cluster = Cluster::start();
    let fleet = Fleet::commit(binary, &cluster, Dialect::Helm, apps)?;
    let dependent = |name: &String| {
        let mut resource = fleet.dialect.resource(&fleet.world, name);
        resource["spec"]["dependsOn"] = json!([{"name": "absent"}]);
        resource
    };
    fleet.world.source(World::SOURCE, "{interval: 1h, timeout: 10m}");
    Applies::of(&cluster, &fleet.world.namespace, fleet.names.iter().map(dependent)).send(&cluster)?;
    fleet.until_all(apps, "DependencyNotReady")?;
    report.at_most("HelmReleases that wait for a dependency, peak memory", fleet.process()?.peak_mib()?, 100.0, " MiB");
    Ok(())
}

/// The strangers share the namespace of the fleet and its ledgers. A restart has the controller meet them all at once.
pub(super) fn strangers(binary: &Path, apps: usize, report: &mut Report) -> Result<()> {
    let cluster = Cluster::start();
    let fleet = Fleet::commit(binary, &cluster, Dialect::Kustomization, apps / 10)?;
    fleet.roll_out()?;
    let peak_after_restart = |version| -> Result<f64> {
        let commit = fleet.change(&fleet.names[0], version);
        fleet.world.controller.restart();
        fleet.until_applied(&commit)?;
        fleet.process()?.peak_mib()
    };
    let alone = peak_after_restart(1)?;
    let stranger = |index: usize| {
        let metadata = json!({"name": format!("stranger-{index}")});
        // The gate keeps the stand-in node from running it.
        let pod = json!({"schedulingGates": [{"name": "never"}], "containers": [{"name": "a", "image": "a"}]});
        match index % 2 {
            0 => {
                json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"a": "b".repeat(1000)}})
            }
            _ => json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod}),
        }
    };
    let count = apps * STRANGERS_PER_APP;
    Applies::of(&cluster, &fleet.world.namespace, (0..count).map(stranger)).send(&cluster)?;
    let most = fleet.process()?.peak_mib()?.max(peak_after_restart(2)?);
    report.at_most(format_args!("{count} Secrets and Pods that are not ours"), most - alone, 10.0, " MiB more");
    Ok(())
}

pub(super) fn monorepo(binary: &Path, _: usize, report: &mut Report) -> Result<()> {
    let cluster = Cluster::start();
    let fleet = Fleet::commit(binary, &cluster, Dialect::Kustomization, MONOREPO_UNITS)?;
    let (world, mut random) = (&fleet.world, fastrand::Rng::with_seed(1));
    for index in 0..MONOREPO_FILES {
        let mut bytes = vec![0; MONOREPO_FILE_BYTES / 2];
        random.fill(&mut bytes);
        world.repo.write(&format!("src/{}/{index}.txt", index % 50), hex::encode(bytes));
    }
    world.repo.commit("Add 100 MB");
    fleet.roll_out()?;

    world.git.take_requests();
    let before = Requests::so_far(&cluster)?;
    let (rendered, mut commit) = (renders(&world.controller)?, String::new());
    for name in &fleet.names[..QUICK_COMMITS] {
        commit = fleet.change(name, 1);
        fleet.ask_for_fetch(name);
    }
    fleet.until_applied(&commit)?;
    let changed = world.list(SERVICE_ACCOUNT).iter().filter(|account| account.label(VERSION) == "1").count();
    ensure!(changed == QUICK_COMMITS, "all report the last commit, but {changed} applications have changed");
    let statuses = Requests::so_far(&cluster)?.since(&before).about("kustomizations/status") / MONOREPO_UNITS as f64;
    let fetches: Vec<_> = world.git.take_requests().into_iter().filter(|request| request.is_fetch()).collect();
    let commits = QUICK_COMMITS as f64;
    report.at_most("a 100 MB repository, fetches for 30 quick commits", fetches.len() as f64, commits, "");
    report.note(format_args!("{} KiB in all", fetches.iter().map(|it| it.answer_bytes).sum::<usize>() >> 10));
    report.at_most("a 100 MB repository, renders", renders(&world.controller)? - rendered, commits, "");
    report.at_most("a 100 MB repository, revisions that a unit reports", statuses, commits - 1.0, "");
    report.at_most("a 100 MB repository, peak memory", fleet.process()?.peak_mib()?, 300.0, " MiB");
    Ok(())
}
