//! KluctlDeployments of both groups, in the controller.

mod commands;
mod deciding;
mod promises;
mod pruning;
mod sources;
mod tenants;

use bowline_testbed::kinds::{KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT};
use bowline_testbed::{Expect, Fields, Kind, World, unique_name};
use serde_json::{Value, json};

use crate::promises::support::annotate;

const CURRENT: Kind = KLUCTL_DEPLOYMENT;
const LEGACY: Kind = LEGACY_KLUCTL_DEPLOYMENT;
/// With a name for a unit of each, so that the two can share a world.
pub(crate) const GROUPS: [(Kind, &str); 2] = [(CURRENT, "current"), (LEGACY, "legacy")];

/// Writes a project with no discriminator, and `manifests` as its one item.
pub(crate) fn project(world: &World, name: &str, manifests: &str) {
    project_with(world, name, manifests, json!({}));
}

/// The keys of `fields` go into its `deployment.yaml`.
fn project_with(world: &World, name: &str, manifests: &str, mut fields: Value) {
    fields["overrideNamespace"] = world.namespace.as_str().into();
    fields.as_object_mut().unwrap().entry("deployments").or_insert(json!([{"path": "app"}]));
    let root = bowline_manifest::yaml::to_string(&fields);
    world.repo.write(&format!("{name}/deployment.yaml"), root).write(&format!("{name}/app/all.yaml"), manifests);
}

#[track_caller]
fn declare(world: &World, kind: Kind, name: &str, spec: &str) {
    world.apply(&world.kluctl_manifest(kind, name, spec));
}

/// Commits, creates or changes the resource, and waits for it to meet `expect` at that commit.
#[track_caller]
fn deploy(world: &World, kind: Kind, name: &str, spec: &str, expect: Expect) -> Value {
    let commit = world.repo.commit("Deploy");
    declare(world, kind, name, spec);
    world.wait_for(kind, name, expect.revision(&commit))
}

/// Commits, asks for a run, and waits for the resource to meet `expect` at that commit.
#[track_caller]
fn roll_out(world: &World, kind: Kind, name: &str, expect: Expect) -> Value {
    let commit = world.repo.commit("Change");
    reconcile(world, kind, name);
    world.wait_for(kind, name, expect.revision(&commit))
}

#[track_caller]
pub(crate) fn reconcile(world: &World, kind: Kind, name: &str) -> Value {
    if kind == LEGACY { world.reconcile(kind, name) } else { request(world, name, "reconcile", Value::Null).0 }
}

/// Makes a request as `kluctl gitops` does, and returns the resource with the answer.
#[track_caller]
fn request(world: &World, name: &str, command: &str, overrides: Value) -> (Value, Value) {
    let (token, key) = (unique_name("request"), format!("kluctl.io/request-{command}"));
    let patch = (!overrides.is_null()).then(|| json!({"spec": overrides}));
    annotate(world, CURRENT, name, &key, json!({"requestValue": token, "overridesPatch": patch}).to_string());
    let answer = |resource: &Value| resource["status"][format!("{command}RequestResult")].clone();
    let resource = world
        .wait(CURRENT, name, |it| answer(it)["request"]["requestValue"] == token && answer(it)["endTime"].is_string());
    assert_eq!(resource.annotation(&key), "");
    let answer = answer(&resource);
    (resource, answer)
}

#[track_caller]
fn remove(world: &World, kind: Kind, name: &str) {
    world.delete(kind, name);
    world.wait_gone(kind, name);
}

fn secret(name: &str, data: Value) -> String {
    format!("{}\n---\n", json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}))
}
