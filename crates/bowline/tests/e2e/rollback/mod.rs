//! `bowline history`, `bowline rollback`, and rollbacks that happen by themselves.

mod automatic;
mod dialects;
mod promises;
mod requests;
mod sources;

use bowline_testbed::manifests::{config_map, with_metadata};
use bowline_testbed::{Expect, Fields, Kind, World, eventually_eq};
use serde_json::Value;

const ON_FAILURE: &str = "annotations: {bowline.dev/rollback: on-failure}";

/// Deploys the Kustomization `app` once for each colour of its ConfigMap `main`, and returns the revisions.
#[track_caller]
fn deploy_colours<const N: usize>(world: &World, colours: [&str; N]) -> [String; N] {
    colours.map(|colour| {
        world.repo.write("app/main.yaml", config_map("main", colour));
        world.deploy("app", "path: ./app").text("/status/lastAppliedRevision").to_owned()
    })
}

/// Creates or replaces a Kustomization of the folder of its name that waits, and rolls back by itself.
#[track_caller]
fn declare_automatic(world: &World, name: &str, spec: &str) {
    let manifest = world.kustomization_manifest(name, &format!("path: ./{name}\nwait: true\n{spec}"));
    world.apply(&with_metadata(&manifest, ON_FAILURE));
}

fn rolled_back() -> Expect {
    Expect::not_ready("RolledBack")
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
fn history(world: &World, unit: &str) -> Value {
    serde_json::from_str(&world.bowline(&["history", unit, "-o", "json"]).success()).unwrap()
}

/// Waits until the stored history has these numbers, results and states, newest first.
#[track_caller]
fn await_history(world: &World, unit: &str, expected: &str) {
    let line = |it: &Value| format!("{} {} {}", it["number"], it.text("/result"), it.text("/state"));
    eventually_eq(&format!("the history of {unit}"), expected, || {
        history(world, unit).items("/items").iter().map(line).collect::<Vec<_>>().join(", ")
    });
}

/// How kubectl names a unit, whichever group its kind is in.
fn operand(Kind(api_version, kind): Kind, name: &str) -> String {
    format!("{kind}.{}/{name}", api_version.split('/').next().unwrap()).to_lowercase()
}
