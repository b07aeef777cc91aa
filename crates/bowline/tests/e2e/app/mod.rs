//! kapp-controller's App.

mod fetching;
mod first_deploy;
mod lifecycle;
mod promises;
mod remote;
mod takeover;
mod templates;

use bowline_testbed::kinds::APP;
use bowline_testbed::{Fields, World, parse_yaml};
use serde_json::{Value, json};

use crate::tenants::{account, await_right};

const ACCOUNT: &str = "deployer";

/// Adds the account that Apps have by default, which may do anything in the world's namespace.
fn with_account(world: World) -> World {
    world.apply(&account(&world.namespace, ACCOUNT, "'*'"));
    await_right(&world.cluster, &world.namespace, ACCOUNT, "configmaps", "yes");
    world
}

pub(crate) fn world() -> World {
    with_account(crate::world())
}

/// An App that passes the folder of its name, on the branch `main`, through ytt. The keys of `spec` replace those.
pub(crate) fn manifest(world: &World, name: &str, spec: &str) -> String {
    let mut merged = json!({
        "serviceAccountName": ACCOUNT,
        "syncPeriod": "1h",
        "fetch": [{"git": {"url": world.repo.url(), "ref": "origin/main", "subPath": name}}],
        "template": [{"ytt": {}}],
        "deploy": [{"kapp": {}}],
    });
    let fields = merged.as_object_mut().unwrap();
    fields.extend(parse_yaml(spec).into_iter().flat_map(|layer| layer.as_object().cloned().unwrap()));
    fields.retain(|_, value| !value.is_null());
    let (api_version, namespace) = (APP.0, &world.namespace);
    format!(
        "apiVersion: {api_version}\nkind: App\nmetadata:\n  name: {name}\n  namespace: {namespace}\nspec: {merged}\n---\n"
    )
}

#[track_caller]
pub(crate) fn declare(world: &World, name: &str, spec: &str) {
    world.apply(&manifest(world, name, spec));
}

/// Waits until the App's one condition is `state` at its current spec and request, and `accept` holds.
#[track_caller]
fn await_state(world: &World, name: &str, state: &str, accept: impl Fn(&Value) -> bool) -> Value {
    world.wait(APP, name, |app| {
        world.controller.assert_alive();
        app["status"]["observedGeneration"] == app["metadata"]["generation"]
            && app.text("/status/fetch/stdout").contains(app.annotation("reconcile.fluxcd.io/requestedAt"))
            && matches!(app.items("/status/conditions"), [only] if only["type"] == state && only["status"] == "True")
            && accept(app)
    })
}

#[track_caller]
fn await_success(world: &World, name: &str, revision: &str) -> Value {
    await_state(world, name, "ReconcileSucceeded", |app| app.text("/status/fetch/stdout").contains(revision))
}

#[track_caller]
fn await_failure(world: &World, name: &str, reason: &str, parts: &[&str]) -> Value {
    await_state(world, name, "ReconcileFailed", |app| {
        app["status"]["conditions"][0]["reason"] == reason
            && parts.iter().all(|part| app.text("/status/usefulErrorMessage").contains(part))
    })
}

/// Commits, declares the App, and waits for it to succeed at that commit.
#[track_caller]
pub(crate) fn deploy(world: &World, name: &str, spec: &str) -> Value {
    let commit = world.repo.commit("Deploy");
    declare(world, name, spec);
    world.poke(APP, name);
    await_success(world, name, &commit)
}

/// Commits, and asks one App to fetch. Returns the commit without waiting.
#[track_caller]
fn push(world: &World, name: &str) -> String {
    let commit = world.repo.commit("Change");
    world.poke(APP, name);
    commit
}

#[track_caller]
fn remove(world: &World, name: &str) {
    world.delete(APP, name);
    world.wait_gone(APP, name);
}

#[track_caller]
fn secret(world: &World, name: &str, data: Value) {
    world.apply(
        &json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}).to_string(),
    );
}
