//! Whole-process time of `bowline plan` on a real repository, against `kustomize build` of its folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use bowline_testbed::{Fields, GitServer, Repository, parse_yaml};
use serde_json::Value;

use crate::compare::Renderer;
use crate::{cargo, setup};

const REPOSITORY: &str = "flux/xunholy-k8s-gitops";
const SOURCE_FOLDER: &str = "kubernetes";
const ROOT: &str = "kubernetes/clusters/cluster-00";
const WANTED_SPEED_UP: f64 = 10.0;
const WANTED_RENDERED: usize = 55;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A corpus, as for `conformance`.
    #[arg(value_name = "DIR", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// The binary to measure, in place of a release build.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
    /// Each time is the least of this many runs.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    setup::run()?;
    let bowline = fs::canonicalize(args.bowline.clone().map_or_else(cargo::build_bowline_release, Ok)?)?;
    let (server, original) = (GitServer::start(), args.corpus.join(REPOSITORY));
    ensure!(original.is_dir(), "there is no {}", original.display());
    let repo = server.repository("fleet");
    repo.copy_in(&original, ".").commit("base");
    let plan = || {
        let mut command = Command::new(&bowline);
        command.current_dir(repo.path()).env("BOWLINE_CACHE_DIR", repo.served_path());
        command.args([
            "plan",
            ROOT,
            "--offline",
            "-o",
            "json",
            "--source",
            &format!("OCIRepository/flux-system={SOURCE_FOLDER}"),
        ]);
        command
    };
    let folders = survey(&repo, &serde_json::from_slice(&plan().output()?.stdout).context("the plan is not JSON")?)?;

    println!("{:>12} {:>10}", "kustomize", "Bowline");
    let mut ratios = Vec::new();
    for (name, edited) in [("one folder changes", 1), ("every folder changes", folders.len())] {
        for folder in folders.iter().take(edited) {
            let file = format!("{folder}/kustomization.yaml");
            repo.write(&file, fs::read_to_string(original.join(&file))? + "\nlabels: [{pairs: {edited: 'yes'}}]\n");
        }
        let builds =
            |top: &Path| Vec::from_iter(folders.iter().map(|folder| Renderer::Real.kustomize(&top.join(folder))));
        let real = time([builds(&original), builds(repo.path())].into_iter().flatten().collect(), args.runs)?;
        let ours = time(vec![plan()], args.runs)?;
        let changes = serde_json::from_slice::<Value>(&plan().output()?.stdout)?.items("/changes").len();
        ensure!(changes >= edited, "the plan has {changes} changes for {edited} edited folders");
        println!("{:9.0} ms {:7.1} ms {:6.1}x  {name}, and {changes} objects", real * 1e3, ours * 1e3, real / ours);
        ratios.push(real / ours);
    }
    ensure!(ratios.iter().all(|ratio| *ratio >= WANTED_SPEED_UP), "the speed-up is below {WANTED_SPEED_UP}");
    Ok(())
}

/// Checks how much the plan covers, and returns the folders that it rendered and that kustomize can build.
fn survey(repo: &Repository, plan: &Value) -> Result<BTreeSet<String>> {
    let units: Vec<_> = plan.items("/units").iter().filter(|it| it["unit"]["kind"] == "Kustomization").collect();
    let (rendered, others): (Vec<&Value>, Vec<_>) = units.iter().partition(|unit| unit["state"] == "rendered");
    let is_explained = |unit: &&Value| plan.items("/notices").iter().any(|notice| notice["subject"] == unit["unit"]);
    ensure!(others.iter().all(is_explained), "a Kustomization is neither rendered nor explained");
    ensure!(rendered.len() >= WANTED_RENDERED, "only {} Kustomizations are rendered", rendered.len());
    let folder = |unit: &&Value| {
        let declared = parse_yaml(&repo.read(unit.text("/source/file")));
        let resource = declared.iter().find(|it| it.name() == unit.text("/unit/name"))?;
        Some(format!("{SOURCE_FOLDER}/{}", resource.text("/spec/path").trim_start_matches("./").trim_end_matches('/')))
    };
    let is_buildable = |folder: &String| repo.path().join(folder).join("kustomization.yaml").exists();
    let folders: BTreeSet<_> = rendered.iter().filter_map(folder).filter(is_buildable).collect();
    println!(
        "{} of {} Kustomizations are rendered; kustomize builds {} folders",
        rendered.len(),
        units.len(),
        folders.len()
    );
    Ok(folders)
}

/// The least time, in seconds, that the commands take one after the other.
fn time(mut commands: Vec<Command>, runs: u32) -> Result<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..runs {
        let start = Instant::now();
        for command in &mut commands {
            ensure!(command.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success(), "{command:?} failed");
        }
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}
