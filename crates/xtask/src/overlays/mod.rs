//! Builds random bases and overlays with Bowline's library and with the real kustomize.

mod grammar;

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use bowline_kustomize::{LoadRestriction, Options};
use bowline_manifest::{DiskFiles, TreePath, yaml};

use crate::compare::{Renderer, difference, output};
use crate::setup;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The seed of the first project; each next one has the next number.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value_t = 1000)]
    count: u64,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    setup::run()?;
    let keep = std::env::temp_dir().join("bowline-overlays");
    let Tally { equal, rejected, different } = compare(args.seed..args.seed.saturating_add(args.count))?;
    println!("{equal} projects match byte for byte, and both tools reject {rejected}");
    for (seed, problem) in &different {
        let folder = keep.join(seed.to_string());
        write_project(&folder, *seed)?;
        println!("{}: {problem}", folder.join("top").display());
    }
    ensure!(different.is_empty(), "{} projects differ", different.len());
    Ok(())
}

#[derive(Default)]
struct Tally {
    equal: usize,
    rejected: usize,
    different: Vec<(u64, String)>,
}

fn compare(seeds: Range<u64>) -> Result<Tally> {
    let mut tally = Tally::default();
    for seed in seeds {
        let folder = bowline_testbed::scratch_folder();
        write_project(folder.path(), seed)?;
        let problem = match (output(Renderer::Real.kustomize(&folder.path().join("top")))?, render(folder.path())) {
            (Ok(real), Ok(ours)) => difference(&real, &ours),
            (Err(_), Err(_)) => {
                tally.rejected += 1;
                continue;
            }
            (Err(error), Ok(_)) => Some(format!("only kustomize fails: {error}")),
            (Ok(_), Err(error)) => Some(format!("only Bowline fails: {error}")),
        };
        match problem {
            None => tally.equal += 1,
            Some(problem) => tally.different.push((seed, problem)),
        }
    }
    Ok(tally)
}

fn write_project(folder: &Path, seed: u64) -> Result<()> {
    for (path, text) in grammar::project(seed) {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)?;
    }
    Ok(())
}

fn render(folder: &Path) -> Result<String> {
    let options = Options { load_restriction: LoadRestriction::None, ..Options::default() };
    let rendered = bowline_kustomize::build(&DiskFiles::new(folder)?, &TreePath::parse("top")?, &options)?;
    Ok(rendered.objects.iter().map(|object| yaml::to_string(object.json())).collect::<Vec<_>>().join("---\n"))
}

#[cfg(test)]
mod tests {
    use bowline_testbed::{Tool, tool};

    #[test]
    fn random_projects_build_as_with_the_real_kustomize() {
        tool(Tool::Kustomize);
        let tally = super::compare(0..80).unwrap();
        assert_eq!(tally.different, []);
        assert!(tally.equal >= 40, "only {} of the projects are valid", tally.equal);
    }
}
