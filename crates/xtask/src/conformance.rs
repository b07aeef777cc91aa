//! Renders each case of a corpus with Bowline and with the real tool, or for ytt compares with its stored output.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::compare::{Renderer, difference, line_difference, output};
use crate::{cargo, kluctl_projects, setup};

const ENGINES: [&str; 4] = ["helm", "kluctl", "kustomize", "ytt"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder with a `cases.tsv`, whose columns include id, engine, dir, args, seconds and stable. The output
    /// of each ytt case is in `expected/ID.yaml`. Kluctl projects are those below `kluctl/`.
    #[arg(value_name = "DIR")]
    corpus: PathBuf,
    /// The binary to test, in place of a debug build.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
    /// Run only the cases of this engine.
    #[arg(long, value_parser = ENGINES)]
    engine: Option<String>,
    /// An argument for each Kluctl project.
    #[arg(long, value_name = "NAME=VALUE")]
    kluctl_arg: Vec<String>,
}

pub(crate) struct Case {
    pub(crate) id: String,
    pub(crate) engine: String,
    directory: PathBuf,
    arguments: Vec<String>,
    /// Where the right output is stored, for an engine whose real tool is not run.
    expected: PathBuf,
    /// Whether the real tool prints the same each time.
    is_stable: bool,
    /// What the real tool took when the corpus was made.
    pub(crate) seconds: f64,
}

pub(crate) fn cases(corpus: &Path) -> Result<Vec<Case>> {
    let file = corpus.join("cases.tsv");
    let text = fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut rows = text.lines().zip(1..).filter(|(row, _)| !row.trim().is_empty());
    let header: Vec<&str> = rows.next().map_or("", |(row, _)| row).trim_start_matches('\u{feff}').split('\t').collect();
    rows.map(|(row, line)| {
        let cell = |name: &str| {
            let found = header.iter().zip(row.split('\t')).find(|(title, _)| **title == name);
            found.map(|(_, cell)| cell).with_context(|| format!("{}:{line}: no {name} column", file.display()))
        };
        let seconds = cell("seconds")?.parse().with_context(|| format!("{}:{line}: bad seconds", file.display()))?;
        Ok(Case {
            id: cell("id")?.into(),
            engine: cell("engine")?.into(),
            directory: corpus.join(cell("dir")?),
            arguments: cell("args").unwrap_or_default().split_whitespace().map(String::from).collect(),
            expected: corpus.join(format!("expected/{}.yaml", cell("id")?)),
            is_stable: cell("stable").map_or(true, |stable| stable.trim() != "no"),
            seconds,
        })
    })
    .collect()
}

impl Case {
    pub(crate) fn command(&self, renderer: &Renderer) -> Command {
        match self.engine.as_str() {
            "helm" => renderer.helm(&self.directory, &self.arguments),
            _ => renderer.kustomize(&self.directory),
        }
    }

    /// What is wrong, if anything. Bowline runs between the two real runs, so a time that they share is its time too.
    fn check(&self, bowline: &Renderer) -> Result<Option<String>> {
        if let Some(command) = bowline.ytt(&self.directory, &self.arguments).filter(|_| self.engine == "ytt") {
            let expected = fs::read_to_string(&self.expected)
                .with_context(|| format!("cannot read {}", self.expected.display()))?;
            return Ok(output(command)?
                .map_or_else(|error| Some(format!("Bowline fails: {error}")), |ours| difference(&expected, &ours)));
        }
        let real = output(self.command(&Renderer::Real))?;
        let ours = output(self.command(bowline))?;
        let again = if self.is_stable { real.clone() } else { output(self.command(&Renderer::Real))? };
        Ok(match (real, again, ours) {
            (Err(error), ..) | (_, Err(error), _) => Some(format!("{} fails: {error}", self.engine)),
            (.., Err(error)) => Some(format!("Bowline fails: {error}")),
            (Ok(real), Ok(again), Ok(ours)) if self.engine == "helm" => line_difference([&real, &again], &ours),
            (Ok(real), _, Ok(ours)) => difference(&real, &ours),
        })
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut engines = BTreeMap::<String, Vec<Case>>::new();
    for case in cases(&args.corpus)? {
        if args.engine.as_ref().is_none_or(|engine| *engine == case.engine) {
            engines.entry(case.engine.clone()).or_default().push(case);
        }
    }
    let is_implemented = |engine: &String| ENGINES.contains(&engine.as_str());
    let has_kluctl =
        args.engine.as_ref().is_none_or(|engine| engine == "kluctl") && args.corpus.join("kluctl").is_dir();
    ensure!(has_kluctl || engines.keys().any(is_implemented), "{} has no case to run", args.corpus.display());
    setup::run()?;
    let bowline = Renderer::bowline(&args.bowline.clone().map_or_else(cargo::build_bowline, Ok)?)?;
    let mut total = 0;
    for (engine, cases) in &engines {
        if !is_implemented(engine) {
            println!("{engine}: not implemented, {} cases not run", cases.len());
            continue;
        }
        let failures = count_failures(cases, &bowline)?;
        let random = match cases.iter().filter(|case| !case.is_stable).count() {
            0 => String::new(),
            count => format!(", apart from the values that {count} of them draw at random"),
        };
        println!("{engine}: {} of {} cases match byte for byte{random}", cases.len() - failures, cases.len());
        total += failures;
    }
    if let (true, Renderer::Bowline(binary)) = (has_kluctl, &bowline) {
        total += kluctl_projects::count_failures(&args.corpus.join("kluctl"), binary, &args.kluctl_arg)?;
    }
    ensure!(total == 0, "{total} cases differ");
    Ok(())
}

/// Runs the cases on all cores, and prints each that fails.
fn count_failures(cases: &[Case], bowline: &Renderer) -> Result<usize> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut failures = 0;
        while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
            if let Some(problem) = case.check(bowline)? {
                failures += 1;
                println!("{}: {problem}", case.id);
            }
        }
        Ok(failures)
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..thread::available_parallelism()?.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).sum()
    })
}
