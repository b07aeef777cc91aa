//! Charts in memory, rendered here and, where Helm has the last word, by the real program too.

#![cfg(test)]

mod equality;
mod errors;
mod hosts;
mod loading;
mod releases;

use std::fs;
use std::path::Path;
use std::process::Command;

use bowline_helm::{Chart, Listing, Options, Rendered, Set, render};
use bowline_manifest::{Answer, Diagnostic, Files, Host, Query, Tree, TreePath};
use bowline_testbed::{Tool, scratch_folder, tool};
use bytes::Bytes;

const CHART_YAML: &str = "apiVersion: v2\nname: app\nversion: 1.0.0\n";

/// Reads files that each follow a line `-- name --`. A plain `Chart.yaml` is added if there is none.
fn tree(text: &str) -> Tree {
    let text = format!("\n-- Chart.yaml --\n{CHART_YAML}\n{text}");
    let file = |part: &str| {
        let (name, content) = part.split_once(" --\n").unwrap();
        (TreePath::parse(name).unwrap(), Bytes::from(content.to_owned()))
    };
    text.replace("\n-- ", "\n\0").split('\0').skip(1).map(file).collect()
}

fn with_file(tree: &Tree, name: &str, content: impl Into<Bytes>) -> Tree {
    let files = tree.iter().map(|(path, content)| (path.clone(), content.clone()));
    files.chain([(TreePath::parse(name).unwrap(), content.into())]).collect()
}

fn load(tree: &Tree) -> Result<Chart, Diagnostic> {
    Chart::load(tree, &TreePath::root())
}

struct EmptyCluster<'a>(&'a Tree);

impl Host for EmptyCluster<'_> {
    fn files(&self) -> &dyn Files {
        self.0
    }

    fn query(&self, _: &Query) -> Answer<serde_json::Value> {
        Answer::Absent
    }
}

/// Each flag is `--set=...` or one of its relatives.
fn ours(tree: &Tree, flags: &[&str]) -> Result<Rendered, Diagnostic> {
    let mut options = Options::default();
    for flag in flags {
        let (flag, assignments) = flag.split_once('=').unwrap();
        let syntax = match flag {
            "--set-json" => Set::Json,
            "--set-string" => Set::String,
            "--set-literal" => Set::Literal,
            _ => Set::Typed,
        };
        options.values.set(assignments, syntax)?;
    }
    let chart = load(tree)?;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(64 << 20);
        thread.spawn_scoped(scope, || render(&EmptyCluster(tree), &chart, &options)).unwrap().join().unwrap()
    })
}

fn write_to(folder: &Path, tree: &Tree) {
    for (path, content) in tree.iter() {
        let file = folder.join(path.as_str());
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }
}

/// The real program, with no configuration, cluster or network.
fn helm(folder: &Path) -> Command {
    let mut command = Command::new(tool(Tool::Helm));
    command.env_clear().env("KUBECONFIG", "/dev/null").current_dir(folder);
    command.envs(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, "http://127.0.0.1:9")));
    command
}

/// Asserts that both print the same or both fail, and tells which it was.
#[track_caller]
fn agree(tree: &Tree, flags: &[&str]) -> bool {
    let folder = scratch_folder();
    write_to(folder.path(), tree);
    let real = helm(folder.path()).args(["template", ".", "--include-crds"]).args(flags).output().unwrap();
    let ours =
        ours(tree, flags).and_then(|rendered| Listing { include_crds: true, ..Listing::default() }.text(&rendered));
    let (real_text, real_error) = (String::from_utf8_lossy(&real.stdout), String::from_utf8_lossy(&real.stderr));
    match ours {
        Ok(ours) => {
            assert!(real.status.success(), "{flags:?}: only helm fails: {real_error}");
            for (number, (ours, real)) in ours.split('\n').zip(real_text.split('\n')).enumerate() {
                assert_eq!(ours, real, "{flags:?}: line {}", number + 1);
            }
            assert_eq!(ours.len(), real_text.len(), "{flags:?}");
        }
        Err(error) => assert!(!real.status.success(), "{flags:?}: only Bowline fails: {error}"),
    }
    real.status.success()
}

#[track_caller]
fn assert_fails<T>(result: Result<T, Diagnostic>, position: &str, cause: &str) {
    let error = result.err().unwrap_or_else(|| panic!("expected {cause:?}")).to_string();
    assert!(error.starts_with(position) && error.contains(cause), "expected {position} and {cause:?} in: {error}");
}
