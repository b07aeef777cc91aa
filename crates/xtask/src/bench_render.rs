//! Whole-process time of `bowline render`: against the real tools, and against the size of the input.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::compare::Renderer;
use crate::{cargo, conformance, setup};

const SLOWEST: usize = 10;
const WANTED_SPEED_UPS: [(&str, f64); 2] = [("kustomize", 20.0), ("helm", 5.0)];
const OBJECTS: [usize; 2] = [4_000, 40_000];
const WANTED_GROWTH: f64 = 12.0;
const OBJECTS_PER_APP: usize = 4;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A corpus, as for `conformance`.
    #[arg(value_name = "DIR", default_value = "../shared/corpus")]
    corpus: PathBuf,
    /// The binary to measure, in place of a release build.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
    /// Each time is the least of this many runs, the programs taking turns.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    setup::run()?;
    let bowline = Renderer::bowline(&args.bowline.clone().map_or_else(cargo::build_bowline_release, Ok)?)?;
    let mut too_slow = Vec::new();
    for (engine, wanted) in WANTED_SPEED_UPS {
        if speed_up(&bowline, engine, args)? < wanted {
            too_slow.push(format!("the speed-up over {engine} is below {wanted}"));
        }
    }
    let mut growth: f64 = 0.0;
    for (name, write) in [("one overlay", write_flat as Layout), ("an overlay each", write_tenants)] {
        growth = growth.max(scaling(&bowline, name, write, args.runs)?);
    }
    ensure!(too_slow.is_empty(), "{}", too_slow.join(", and "));
    ensure!(growth <= WANTED_GROWTH, "the growth is above {WANTED_GROWTH}");
    Ok(())
}

/// The least time of each command, in seconds.
fn time<const N: usize>(mut commands: [Command; N], runs: u32) -> Result<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    for _ in 0..runs {
        for (command, least) in commands.iter_mut().zip(&mut least) {
            let start = Instant::now();
            let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
            *least = least.min(start.elapsed().as_secs_f64());
            ensure!(status.success(), "{command:?} failed");
        }
    }
    Ok(least)
}

fn speed_up(bowline: &Renderer, engine: &str, args: &Args) -> Result<f64> {
    let mut cases = conformance::cases(&args.corpus)?;
    cases.retain(|case| case.engine == engine);
    ensure!(!cases.is_empty(), "{} has no {engine} cases", args.corpus.display());
    cases.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let row = |[real, ours]: [f64; 2], name: &str| {
        println!("{:9.0} ms {:7.1} ms {:6.1}x  {name}", real * 1e3, ours * 1e3, real / ours)
    };
    println!("{engine:>12} {:>10}", "Bowline");
    let mut sums = [0.0; 2];
    for case in cases.iter().take(SLOWEST) {
        let times = time([&Renderer::Real, bowline].map(|renderer| case.command(renderer)), args.runs)?;
        row(times, &case.id);
        sums = [sums[0] + times[0], sums[1] + times[1]];
    }
    row(sums, "sum");
    Ok(sums[0] / sums[1])
}

/// Writes a project with this many applications.
type Layout = fn(&Path, usize) -> Result<()>;

/// The larger of the growth in time and in memory.
fn scaling(bowline: &Renderer, name: &str, write: Layout, runs: u32) -> Result<f64> {
    let folders = OBJECTS.map(|_| bowline_testbed::scratch_folder());
    for (folder, objects) in folders.iter().zip(OBJECTS) {
        write(folder.path(), objects / OBJECTS_PER_APP)?;
    }
    let commands = || folders.each_ref().map(|folder| bowline.kustomize(folder.path()));
    let [small, large] = time(commands(), runs)?;
    let [small_memory, large_memory] = commands().map(peak_mebibytes);
    let (small_memory, large_memory) = (small_memory?, large_memory?);
    println!(
        "{name}, {} to {} objects: {:.0} to {:.0} ms ({:.1}x), {small_memory:.0} to {large_memory:.0} MiB ({:.1}x)",
        OBJECTS[0],
        OBJECTS[1],
        small * 1e3,
        large * 1e3,
        large / small,
        large_memory / small_memory
    );
    Ok((large / small).max(large_memory / small_memory))
}

/// Read from Linux's `/proc` while the program, its work done, waits for room in the pipe that it prints to.
fn peak_mebibytes(mut command: Command) -> Result<f64> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut output = child.stdout.take().context("no pipe")?;
    std::io::Read::read_exact(&mut output, &mut [0])?;
    let status = fs::read_to_string(format!("/proc/{}/status", child.id()));
    std::io::copy(&mut output, &mut std::io::sink())?;
    child.wait()?;
    let status = status.context("measuring memory needs /proc")?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    Ok(peak.context("no VmHWM in /proc")? / 1024.0)
}

/// Three objects that refer to each other and to a generated ConfigMap.
fn application(name: &str) -> String {
    format!(
        "apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  template:
    spec:
      serviceAccountName: {name}
      containers:
      - name: main
        image: registry.example/{name}:1
        envFrom: [configMapRef: {{name: {name}}}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {{name: {name}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: {name}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}}
subjects: [{{kind: ServiceAccount, name: {name}}}]
---
"
    )
}

fn patches(name: &str) -> String {
    format!(
        "- patch: '{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}}, spec: {{replicas: 2}}}}'
- patch: '[{{\"op\": \"add\", \"path\": \"/automountServiceAccountToken\", \"value\": false}}]'
  target: {{kind: ServiceAccount, name: {name}}}
"
    )
}

const SHARED_FIELDS: &str =
    "namespace: prod\nnameSuffix: -v2\nlabels: [{pairs: {team: web}, includeSelectors: true}]\n";

/// Applications with different names, all in one kustomization with two patches for each.
fn write_flat(folder: &Path, applications: usize) -> Result<()> {
    let (mut objects, mut generators, mut all_patches) = (String::new(), String::new(), String::new());
    for name in (0..applications).map(|number| format!("app{number}")) {
        objects += &application(&name);
        all_patches += &patches(&name);
        writeln!(generators, "- {{name: {name}, literals: [key={name}]}}")?;
    }
    fs::write(folder.join("objects.yaml"), objects)?;
    let text =
        format!("{SHARED_FIELDS}resources: [objects.yaml]\nconfigMapGenerator:\n{generators}patches:\n{all_patches}");
    Ok(fs::write(folder.join("kustomization.yaml"), text)?)
}

/// One base under many overlays that end in one namespace, so that only prefixes tell the references apart.
fn write_tenants(folder: &Path, applications: usize) -> Result<()> {
    let write = |directory: &str, text: String| {
        fs::create_dir_all(folder.join(directory))?;
        fs::write(folder.join(directory).join("kustomization.yaml"), text)
    };
    write("base", "resources: [objects.yaml]\nconfigMapGenerator: [{name: app, literals: [key=value]}]\n".into())?;
    fs::write(folder.join("base/objects.yaml"), application("app"))?;
    let mut root = format!("{SHARED_FIELDS}resources:\n");
    for tenant in (0..applications).map(|number| format!("tenant{number}")) {
        write(&tenant, format!("resources: [../base]\nnamePrefix: {tenant}-\npatches:\n{}", patches("app")))?;
        writeln!(root, "- {tenant}")?;
    }
    Ok(write(".", root)?)
}
