//! HelmReleases, with the real helm program as the judge of their records.

mod deleting;
mod drift;
mod failures;
mod hooks;
mod interchange;
mod moves;
mod releasing;

use std::process::Command;

use bowline_testbed::kinds::{HELM_RELEASE, SECRET};
use bowline_testbed::manifests::with_metadata;
use bowline_testbed::{Expect, Fields, Output, Tool, World, parse_yaml, scratch_folder, tool};
use serde_json::{Value, json};

/// Writes a chart whose only template is the value `manifests`, so that a test changes it through the resource.
fn write_chart(world: &World, version: &str) {
    world.repo.write("chart/Chart.yaml", format!("apiVersion: v2\nname: demo\nversion: {version}\n"));
    world.repo.write("chart/values.yaml", "manifests: ''\n");
    world.repo.write("chart/templates/all.yaml", "{{ tpl .Values.manifests . }}\n");
}

pub(crate) fn with_chart(world: World) -> World {
    write_chart(&world, "1.0.0");
    world.push("Add the chart");
    world
}

fn charted_world() -> World {
    with_chart(crate::world())
}

/// A HelmRelease of that chart. The top-level keys of the YAML mapping `spec` replace the defaults.
pub(crate) fn manifest(world: &World, name: &str, manifests: &str, spec: &str) -> String {
    let source = json!({"kind": "GitRepository", "name": World::SOURCE});
    let mut merged = json!({"interval": "10m", "chart": {"spec": {"chart": "./chart", "sourceRef": source}}});
    for (key, value) in parse_yaml(spec).iter().flat_map(|layer| layer.as_object().unwrap()) {
        merged[key] = value.clone();
    }
    merged["values"]["manifests"] = manifests.into();
    merged.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    let metadata = json!({"name": name, "namespace": world.namespace});
    format!(
        "{}\n---\n",
        json!({"apiVersion": HELM_RELEASE.0, "kind": HELM_RELEASE.1, "metadata": metadata, "spec": merged})
    )
}

/// Creates or replaces the HelmRelease `app`.
#[track_caller]
fn declare(world: &World, manifests: &str, spec: &str) {
    world.apply(&manifest(world, "app", manifests, spec));
}

#[track_caller]
fn expect(world: &World, expected: Expect) -> Value {
    world.wait_for(HELM_RELEASE, "app", expected)
}

#[track_caller]
fn release(world: &World, manifests: &str, spec: &str) -> Value {
    declare(world, manifests, spec);
    expect(world, Expect::ready())
}

#[track_caller]
fn delete_release(world: &World) {
    world.delete(HELM_RELEASE, "app");
    world.wait_gone(HELM_RELEASE, "app");
}

#[track_caller]
fn helm(world: &World, arguments: &[&str]) -> Output {
    let home = scratch_folder();
    let mut command = Command::new(tool(Tool::Helm));
    command.env_clear().env("HOME", home.path()).env("KUBECONFIG", world.cluster.kubeconfig());
    Output::of(command.current_dir(world.repo.path()).args(["-n", &world.namespace]).args(arguments))
}

/// The status of each revision of a release, oldest first.
fn statuses(world: &World, release: &str) -> Vec<String> {
    let mut records = world.list(SECRET);
    records.retain(|secret| {
        secret["metadata"]["labels"]["owner"] == "helm" && secret["metadata"]["labels"]["name"] == release
    });
    records.sort_by_key(|record| record.text("/metadata/labels/version").parse::<u32>().unwrap());
    records.iter().map(|record| record.text("/metadata/labels/status").to_owned()).collect()
}

/// `manifest` as a hook for `events`, with more annotations if `more` starts with a comma.
fn hook(manifest: &str, events: &str, more: &str) -> String {
    with_metadata(manifest, &format!("annotations: {{helm.sh/hook: '{events}'{more}}}"))
}

fn stalled() -> Expect {
    Expect::condition("Stalled", "True").reason("RetriesExceeded")
}
