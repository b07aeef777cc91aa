//! Installs, upgrades and uninstalls real charts through a HelmRelease, on a private control plane.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bowline_testbed::kinds::{GIT_REPOSITORY, HELM_RELEASE};
use bowline_testbed::{Cluster, Expect, Fields, Output, Tool, World, WorldOptions, parse_yaml, scratch_folder, tool};
use serde_json::{Value, json};

use crate::{cargo, setup};

const RELEASE: &str = "trial";
const STEP_LIMIT: Duration = Duration::from_secs(360);
const CLEANUP_LIMIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders of charts, each with all its dependencies in `charts/`.
    #[arg(value_name = "CHART_DIR", required = true)]
    charts: Vec<PathBuf>,
    /// Values for every chart.
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// Test this binary instead of building one.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let values = args.values.as_deref().map(read_mapping).transpose()?.unwrap_or_else(|| json!({}));
    setup::run()?;
    let binary = match args.bowline {
        Some(path) => path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?,
        None => cargo::build_bowline()?,
    };
    let (cluster, mut failures) = (Cluster::start(), 0);
    for chart in &args.charts {
        let world = World::start_with(&binary, WorldOptions { cluster: Some(&cluster), ..WorldOptions::default() });
        let outcome = try_chart(&world, chart, &values).inspect_err(|_| failures += 1);
        println!("{}: {}", chart.display(), outcome.unwrap_or_else(|error| format!("FAILED: {error:#}")));
    }
    ensure!(failures == 0, "{failures} of {} charts failed", args.charts.len());
    Ok(())
}

fn read_mapping(path: &Path) -> Result<Value> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    parse_yaml(&text).pop().filter(Value::is_object).with_context(|| format!("{} is no YAML mapping", path.display()))
}

fn try_chart(world: &World, folder: &Path, values: &Value) -> Result<String> {
    let mut metadata = copy_chart(world, folder)?;
    let mut publish = |version: &str| {
        metadata["version"] = version.into();
        world.repo.write("chart/Chart.yaml", metadata.to_string());
        world.push(version)
    };
    world.wait_for(GIT_REPOSITORY, World::SOURCE, Expect::ready().revision(&publish("1.0.0")));
    let before = everything(world)?;

    let chart = json!({"chart": "./chart", "sourceRef": {"kind": GIT_REPOSITORY.1, "name": World::SOURCE}});
    let spec = json!({"interval": "10m", "chart": {"spec": chart}, "values": values});
    let metadata = json!({"name": RELEASE});
    world.apply(
        &json!({"apiVersion": HELM_RELEASE.0, "kind": HELM_RELEASE.1, "metadata": metadata, "spec": spec}).to_string(),
    );
    await_release(world, "1.0.0", "1").context("install")?;
    let mut installed = everything(world)?;
    installed.retain(|uid, object| !before.contains_key(uid) && is_applied(object));
    ensure!(!installed.is_empty(), "the install made no object");

    publish("1.0.1");
    await_release(world, "1.0.1", "2").context("upgrade")?;
    let upgraded = everything(world)?;
    let is_lost =
        |(uid, it): &(&String, &Value)| !upgraded.contains_key(*uid) && it.annotation("helm.sh/hook").is_empty();
    let lost: Vec<_> = installed.iter().filter(is_lost).map(|(_, object)| describe(object)).collect();
    ensure!(lost.is_empty(), "the upgrade deleted or recreated {lost:?}");

    let left = uninstall(world, &before).context("uninstall")?;
    Ok(format!("{} objects installed, upgraded and uninstalled; {left}", installed.len()))
}

/// Returns the chart's metadata without the addresses of its dependencies, so that none can be fetched.
fn copy_chart(world: &World, folder: &Path) -> Result<Value> {
    let mut metadata = read_mapping(&folder.join("Chart.yaml"))?;
    ensure!(!folder.join("requirements.yaml").exists(), "move the dependencies of requirements.yaml to Chart.yaml");
    let dependencies = metadata.get_mut("dependencies").and_then(Value::as_array_mut);
    for dependency in dependencies.into_iter().flatten().filter_map(Value::as_object_mut) {
        dependency.remove("repository");
    }
    world.repo.copy_in(folder, "chart");
    for lock in ["Chart.lock", "requirements.lock"].into_iter().filter(|lock| folder.join(lock).exists()) {
        world.repo.remove(&format!("chart/{lock}"));
    }
    Ok(metadata)
}

/// Waits for Ready at this version of the chart, and checks that `helm list` shows it as this revision.
fn await_release(world: &World, version: &str, revision: &str) -> Result<()> {
    let failed = Expect::condition("Released", "False").revision(version);
    let release = await_state(world, STEP_LIMIT, || {
        let release = world.get(HELM_RELEASE, RELEASE);
        let is_over = Expect::ready().revision(version).is_met_by(&release) || failed.is_met_by(&release);
        ensure!(is_over, "{}", release.condition("Ready"));
        Ok(release)
    })?;
    ensure!(!failed.is_met_by(&release), "{}", release.condition("Released").text("/message"));
    let listed = helm_list(world)?;
    let is_right = |it: &Value| {
        it["status"] == "deployed" && it["revision"] == revision && it.text("/chart").ends_with(&format!("-{version}"))
    };
    ensure!(matches!(listed.as_slice(), [only] if is_right(only)), "helm lists {}", json!(listed));
    Ok(())
}

/// Says what is left: orphans, and what the cluster's own controllers made, such as a StatefulSet's claims.
fn uninstall(world: &World, before: &BTreeMap<String, Value>) -> Result<String> {
    world.delete(HELM_RELEASE, RELEASE);
    await_state(world, STEP_LIMIT, || match world.find(HELM_RELEASE, RELEASE) {
        Some(release) => bail!("{}", release.condition("Ready")),
        None => Ok(()),
    })?;
    ensure!(helm_list(world)?.is_empty(), "helm still lists the release");
    await_state(world, CLEANUP_LIMIT, || {
        let listing = world.bowline(&["get", "orphans"]).success();
        let (mut orphans, mut foreign) = (BTreeMap::<_, usize>::new(), BTreeMap::new());
        for (_, object) in everything(world)?.iter().filter(|(uid, _)| !before.contains_key(*uid)) {
            let is_listed = listing.split_whitespace().any(|word| word == describe(object));
            let is_storage = object.text("/kind").starts_with("PersistentVolume") && !is_applied(object);
            ensure!(is_listed || is_storage, "{} is left, and is not among the orphans:\n{listing}", describe(object));
            *if is_listed { &mut orphans } else { &mut foreign }.entry(object.text("/kind").to_owned()).or_default() +=
                1;
        }
        Ok(format!("orphans {orphans:?}; made by the cluster {foreign:?}"))
    })
}

fn await_state<T>(world: &World, limit: Duration, observe: impl Fn() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        world.controller.assert_alive();
        match observe() {
            Err(_) if started.elapsed() < limit => std::thread::sleep(Duration::from_millis(500)),
            outcome => return outcome.with_context(|| format!("after {limit:?}")),
        }
    }
}

fn helm_list(world: &World) -> Result<Vec<Value>> {
    let (home, mut helm) = (scratch_folder(), Command::new(tool(Tool::Helm)));
    helm.env_clear().env("HOME", home.path()).env("KUBECONFIG", world.cluster.kubeconfig());
    Ok(serde_json::from_str(&Output::of(helm.args(["list", "-o", "json", "-n", &world.namespace])).success())?)
}

/// The objects of every kind in the cluster by UID, events and ledgers aside.
fn everything(world: &World) -> Result<BTreeMap<String, Value>> {
    let kinds = world.kubectl(&["api-resources", "--verbs=list,delete", "-o", "name"]).success();
    let kinds: Vec<_> = kinds.lines().filter(|kind| kind.split('.').next() != Some("events")).collect();
    let list = world.kubectl(&["get", &kinds.join(","), "-A", "-o", "json", "--show-managed-fields"]).success();
    let list: Value = serde_json::from_str(&list)?;
    // The API server registers the group of a CRD, for as long as the CRD stays.
    let is_bookkeeping = |it: &&Value| {
        ["bowline.dev/ledger", "kube-aggregator.kubernetes.io/automanaged"].iter().any(|key| !it.label(key).is_empty())
    };
    Ok(list
        .items("/items")
        .iter()
        .filter(|it| !is_bookkeeping(it))
        .map(|it| (it.uid().to_owned(), it.clone()))
        .collect())
}

/// Whether the release wrote it. A Deployment's annotations, marks included, are copied to its ReplicaSets.
fn is_applied(object: &Value) -> bool {
    !object.annotation("bowline.dev/owner").is_empty()
        && object.items("/metadata/managedFields").iter().any(|it| it["manager"] == "helm-controller")
}

fn describe(object: &Value) -> String {
    let parts = [object.text("/kind"), object.namespace(), object.name()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
}
