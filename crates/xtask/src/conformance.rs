//! Renders each case of a corpus with Bowline and with the real tool.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::compare::{Renderer, difference};
use crate::{cargo, setup};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder with a `cases.tsv`, whose columns include id, engine, dir and seconds.
    #[arg(value_name = "DIR")]
    corpus: PathBuf,
    /// The binary to test, in place of a debug build.
    #[arg(long, value_name = "PATH")]
    bowline: Option<PathBuf>,
}

pub(crate) struct Case {
    pub(crate) id: String,
    pub(crate) engine: String,
    pub(crate) directory: PathBuf,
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
            seconds,
        })
    })
    .collect()
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let (cases, others): (Vec<_>, Vec<_>) =
        cases(&args.corpus)?.into_iter().partition(|case| case.engine == "kustomize");
    ensure!(!cases.is_empty(), "{} has no kustomize cases", args.corpus.display());
    setup::run()?;
    let bowline = Renderer::bowline(&args.bowline.clone().map_or_else(cargo::build_bowline, Ok)?)?;
    let mut failures = 0;
    for case in &cases {
        let (real, ours) = std::thread::scope(|scope| {
            let real = scope.spawn(|| Renderer::Kustomize.render(&case.directory));
            let ours = bowline.render(&case.directory);
            (real.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), ours)
        });
        let problem = match (real?, ours?) {
            (Ok(real), Ok(ours)) => difference(&real, &ours),
            (Err(error), _) => Some(format!("kustomize fails: {error}")),
            (_, Err(error)) => Some(format!("Bowline fails: {error}")),
        };
        if let Some(problem) = problem {
            failures += 1;
            println!("{}: {problem}", case.id);
        }
    }
    println!("kustomize: {} of {} cases match byte for byte", cases.len() - failures, cases.len());
    let mut counts = BTreeMap::<&str, usize>::new();
    others.iter().for_each(|case| *counts.entry(&case.engine).or_default() += 1);
    for (engine, count) in counts {
        println!("{engine}: not implemented, {count} cases not run");
    }
    ensure!(failures == 0, "{failures} cases differ");
    Ok(())
}
