//! Renders each target of each Kluctl project in a folder. No real Kluctl is pinned, so nothing is compared.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::compare::{confined, output};

/// Prints what fails and a summary, and returns the number of failures. Each `NAME=VALUE` goes to every project.
pub(crate) fn count_failures(folder: &Path, bowline: &Path, arguments: &[String]) -> Result<usize> {
    let projects = projects(folder)?;
    ensure!(!projects.is_empty(), "{} has no .kluctl.yaml", folder.display());
    let (mut rendered, mut failed) = (0, 0);
    for project in &projects {
        let name = project.strip_prefix(folder)?.display();
        let command = |words: &[&str]| {
            let mut command = confined(bowline, &[&["kluctl"], words].concat(), project);
            command.args(arguments.iter().map(|argument| format!("--arg={argument}")));
            command
        };
        let listing = command(&["list-targets", "--only-names"]).output().context("cannot run Bowline")?;
        for warning in String::from_utf8(listing.stderr)?.lines().filter(|line| line.contains("is left out")) {
            failed += 1;
            println!("{name}: {warning}");
        }
        let targets = String::from_utf8(listing.stdout)?;
        let mut choices: Vec<_> = targets.lines().collect();
        // Without a target, it is the render that says why there is none.
        choices.extend(choices.is_empty().then_some(""));
        for target in choices {
            match output(command(&["render", "--offline-kubernetes", "--print-all", &format!("--target={target}")]))? {
                Ok(objects) if objects.contains("kluctl.io/deployment-item-dir") => rendered += 1,
                Err(error) if error.contains("has not been pre-pulled") => {
                    println!("{name} {target}: not run, since it lacks a chart");
                }
                outcome => {
                    failed += 1;
                    println!("{name} {target}: {}", outcome.err().unwrap_or_else(|| "there is no object".into()));
                }
            }
        }
    }
    println!("kluctl: {rendered} of {} targets render, in {} projects", rendered + failed, projects.len());
    Ok(failed)
}

fn projects(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_project = [".kluctl.yaml", ".kluctl.yml"].iter().any(|name| folder.join(name).is_file());
    let mut found = Vec::from_iter(is_project.then(|| folder.to_owned()));
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            found.extend(projects(&entry.path())?);
        }
    }
    found.sort();
    Ok(found)
}
