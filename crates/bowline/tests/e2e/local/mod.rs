//! Local files against a cluster: `build`, `diff` and `plan --live`.

mod build;
mod diff;
mod live;

use bowline_testbed::{Output, World};
use serde_json::json;

const MARKER: &str = "hunter2-marker";

/// Runs `bowline` in the work tree, with the words of `line` as its arguments.
#[track_caller]
fn run(world: &World, line: &str) -> Output {
    let mut command = world.command();
    command.current_dir(world.repo.path()).env("PATH", std::env::var_os("PATH").unwrap());
    Output::of(command.args(line.split_whitespace()).args(["-n", &world.namespace]))
}

fn secret(name: &str, key: &str, value: &str) -> String {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {key: value}});
    bowline_manifest::yaml::to_string(&secret) + "---\n"
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
