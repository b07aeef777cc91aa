//! The controller's memory while it reads a large Helm index and builds many charts from it.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bowline_testbed::{ChartServer, Cluster, Expect, Fields, Kind, World, WorldOptions};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::bench_fleet::Process;
use crate::{cargo, setup};

const INDEX_BYTES: usize = 50 << 20;
const WANTED_MIB: u64 = 100;
const CHARTS: usize = 20;
const VERSIONS_PER_CHART: usize = 200;
const TIME_LIMIT: Duration = Duration::from_secs(15 * 60);
const GROUP: &str = "source.toolkit.fluxcd.io/v1";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The binary to measure, in place of a release build.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    setup::run()?;
    let binary = args.bowline.map_or_else(cargo::build_bowline_release, |path| Ok(path.canonicalize()?))?;
    let cluster = Cluster::shared();
    let server = ChartServer::start();
    let digest = hex::encode(Sha256::digest(fs::read(server.package("sample", "1.0.0"))?));
    for (format, write) in [("YAML", as_yaml as fn(&Value) -> String), ("JSON", Value::to_string)] {
        let index = write(&index(&digest, write));
        fs::write(server.folder().join("index.yaml"), &index)?;
        let world = World::start_with(&binary, WorldOptions { cluster: Some(cluster), ..WorldOptions::default() });
        let (before, started) = (peak_mib(&world)?, Instant::now());
        build_charts(&world, &server)?;
        let (peak, elapsed) = (peak_mib(&world)?, started.elapsed());
        let downloads = server.take_answers().iter().filter(|answer| *answer == "200 index.yaml").count();
        println!(
            "{format}, {} MiB, {CHARTS} charts: downloaded {downloads} time(s), in {elapsed:.1?}; \
             the controller's peak memory went from {before} to {peak} MiB",
            index.len() >> 20
        );
        ensure!(downloads == 1, "the index was downloaded more than once");
        ensure!(peak < WANTED_MIB, "the peak is not under {WANTED_MIB} MiB");
    }
    Ok(())
}

fn as_yaml(value: &Value) -> String {
    bowline_manifest::yaml::to_string(value)
}

/// Entries with the fields of a large public repository's, all of which link to one archive.
fn index(digest: &str, write: fn(&Value) -> String) -> Value {
    let entry = |chart: usize, version: usize| {
        json!({
            "annotations": {"category": "Infrastructure", "images": "- name: app\n  image: registry.example/app:1\n"},
            "apiVersion": "v2",
            "appVersion": format!("{version}.2.3"),
            "created": "2025-01-02T03:04:05.678901234Z",
            "dependencies": [{"name": "common", "repository": "oci://registry.example/charts", "version": "2.x.x"}],
            "description": "A server for something, which can be run in a cluster with the values of this chart.",
            "digest": digest,
            "home": "https://charts.example",
            "keywords": ["database", "cache", "cluster"],
            "maintainers": [{"name": "The maintainers", "url": "https://charts.example/maintainers"}],
            "name": format!("chart-{chart}"),
            "sources": [format!("https://git.example/charts/tree/main/chart-{chart}")],
            "urls": [format!("sample-1.0.0.tgz?chart={chart}&version={version}")],
            "version": format!("1.{version}.0"),
        })
    };
    let versions = |chart| (0..VERSIONS_PER_CHART).map(|version| entry(chart, version)).collect::<Value>();
    let charts = INDEX_BYTES.div_ceil(write(&json!({"entries": {"chart": versions(0)}})).len());
    let entries: serde_json::Map<_, _> = (0..charts).map(|chart| (format!("chart-{chart}"), versions(chart))).collect();
    json!({"apiVersion": "v1", "entries": entries})
}

fn build_charts(world: &World, server: &ChartServer) -> Result<()> {
    let create = |kind: &str, name: &str, spec: Value| {
        world.apply(&json!({"apiVersion": GROUP, "kind": kind, "metadata": {"name": name}, "spec": spec}).to_string());
    };
    create("HelmRepository", "large", json!({"url": server.url(), "interval": "1h", "timeout": "10m"}));
    let names: Vec<_> = (0..CHARTS).map(|chart| format!("chart-{chart}")).collect();
    let source = json!({"kind": "HelmRepository", "name": "large"});
    for name in &names {
        create("HelmChart", name, json!({"chart": name, "interval": "1h", "sourceRef": source}));
    }
    let started = Instant::now();
    while !world.list(Kind(GROUP, "HelmChart")).iter().all(|chart| Expect::ready().is_met_by(chart)) {
        let repository = world.get(Kind(GROUP, "HelmRepository"), "large");
        let ready = repository.condition("Ready");
        ensure!(ready["status"] != "False", "the repository failed: {}", ready["message"]);
        ensure!(started.elapsed() < TIME_LIMIT, "the charts are not ready after {TIME_LIMIT:?}");
        std::thread::sleep(Duration::from_millis(250));
    }
    Ok(())
}

fn peak_mib(world: &World) -> Result<u64> {
    let process = Process(world.controller.id().context("the controller is not running")?);
    Ok(process.peak_mib()? as u64)
}
