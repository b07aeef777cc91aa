//! Bad input gives Ready=False with its cause, changes nothing, and is recovered from without a nudge.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Expect, Fields, Repository, World, eventually};
use serde_json::Value;

use crate::world;

/// A world in which the Kustomization `app` has applied the ConfigMaps `kept` and `dropped` from `./app`.
fn deployed(spec: &str) -> (World, [Value; 2]) {
    let world = world();
    world
        .repo
        .write("app/kept.yaml", config_map("kept", "red"))
        .write("app/dropped.yaml", config_map("dropped", "red"));
    world.deploy("app", &format!("path: ./app\n{spec}"));
    let objects = objects(&world);
    (world, objects)
}

fn objects(world: &World) -> [Value; 2] {
    ["kept", "dropped"].map(|name| world.get(CONFIG_MAP, name))
}

/// Commits a sound change and a removal along with what `spoil` does, expects `failure`, then reverts the commit.
#[track_caller]
fn assert_rejected(spoil: impl FnOnce(&Repository), failure: Expect) {
    let (world, before) = deployed("postBuild: {substitute: {colour: red}}");
    let good = world.repo.head();
    world.repo.write("app/kept.yaml", config_map("kept", "blue")).remove("app/dropped.yaml");
    spoil(&world.repo);
    world.push("Spoil");

    let app = world.wait_for(KUSTOMIZATION, "app", failure);
    assert_eq!(objects(&world), before);
    assert!(app.text("/status/lastAppliedRevision").ends_with(&good), "{app:#}");
    assert_eq!(app.items("/status/inventory/entries").len(), 2, "{app:#}");
    eventually("a warning event", || world.list(EVENT).iter().any(|event| event["type"] == "Warning"));

    world.repo.git(&["revert", "--no-commit", "HEAD"]);
    world.roll_out("app");
    assert_eq!(objects(&world), before);
}

fn adding(file: &str, contents: &str) -> impl FnOnce(&Repository) {
    move |repo| {
        repo.write(file, contents);
    }
}

#[test]
fn broken_yaml_is_reported_with_its_file_and_line() {
    let broken = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: broken\ndata:\n  a: b: c\n";
    assert_rejected(adding("app/broken.yaml", broken), Expect::not_ready("BuildFailed").message("app/broken.yaml:6"));
}

#[test]
fn yaml_that_is_no_manifest_is_reported() {
    assert_rejected(
        adding("app/values.yaml", "replicas: 3\n"),
        Expect::not_ready("BuildFailed").message("app/values.yaml"),
    );
}

#[test]
fn a_missing_resource_of_a_kustomization_is_reported() {
    assert_rejected(
        adding("app/kustomization.yaml", "resources:\n  - kept.yaml\n  - absent.yaml\n"),
        Expect::not_ready("BuildFailed").message("app/kustomization.yaml:3").message("absent.yaml"),
    );
}

#[test]
fn an_undefined_variable_is_reported() {
    assert_rejected(
        adding("app/extra.yaml", &config_map("extra", "${colur}")),
        Expect::not_ready("BuildFailed").message("app/extra.yaml").message("colur"),
    );
}

#[test]
fn a_path_that_vanishes_is_not_an_empty_path() {
    assert_rejected(
        |repo| {
            repo.rename("app", "moved");
        },
        Expect::not_ready("ArtifactFailed").message("app"),
    );
}

#[test]
fn an_object_that_the_server_rejects_stops_the_whole_commit() {
    assert_rejected(
        adding("app/web.yaml", &deployment("web", "web:1").replacen("spec:", "spec:\n  replicas: -1", 1)),
        Expect::not_ready("ReconciliationFailed").message("app/web.yaml:").message("web").message("spec.replicas"),
    );
}

#[test]
fn a_misspelt_field_is_reported() {
    assert_rejected(
        adding("app/web.yaml", &deployment("web", "web:1").replacen("spec:", "spec:\n  replicaz: 2", 1)),
        Expect::not_ready("ReconciliationFailed").message("app/web.yaml:").message("replicaz"),
    );
}

#[test]
fn an_unknown_kind_is_reported() {
    assert_rejected(
        adding("app/gadget.yaml", "apiVersion: absent.example.com/v1\nkind: Gadget\nmetadata:\n  name: one\n"),
        Expect::not_ready("ReconciliationFailed").message("app/gadget.yaml:").message("Gadget"),
    );
}

#[test]
fn an_unreachable_repository_deletes_nothing_and_recovers() {
    let (world, before) = deployed("");
    let artifact = world.get(GIT_REPOSITORY, "repo")["status"]["artifact"].clone();
    world.git.stop();
    world.repo.remove("app/dropped.yaml");
    let revision = world.push("While the server is down");

    let source = world.wait_for(GIT_REPOSITORY, "repo", Expect::not_ready("GitOperationFailed").message("refused"));
    assert_eq!(source["status"]["artifact"], artifact);
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(objects(&world), before);

    world.git.restart();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
    assert!(world.find(CONFIG_MAP, "dropped").is_none());
}

#[test]
fn a_restart_without_the_repository_deletes_nothing_and_recovers() {
    let (world, before) = deployed("");
    world.git.stop();
    world.controller.restart();
    world.wait_for(GIT_REPOSITORY, "repo", Expect::not_ready("GitOperationFailed"));
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(objects(&world), before);

    world.git.restart();
    world.wait_for(GIT_REPOSITORY, "repo", Expect::ready());
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
}

#[test]
fn a_missing_branch_is_named_and_found_once_it_exists() {
    let world = world();
    world.repo.commit("First");
    world.source("repo", "ref: {branch: release}");
    world.wait_for(GIT_REPOSITORY, "repo", Expect::not_ready("GitOperationFailed").message("release"));
    let commit = world.repo.branch("release").commit("Second");
    world.wait_for(GIT_REPOSITORY, "repo", Expect::ready().revision(&commit));
}

#[test]
fn a_deleted_source_deletes_nothing_and_is_awaited() {
    let (world, before) = deployed("");
    world.delete(GIT_REPOSITORY, "repo");
    world.wait_gone(GIT_REPOSITORY, "repo");
    world.poke(KUSTOMIZATION, "app");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("ArtifactFailed").message("repo"));
    assert_eq!(objects(&world), before);
    world.roll_out("app");
}

#[test]
fn missing_variables_are_named_and_awaited() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "${value}"));
    world.push("First");
    world
        .kustomization("app", "{retryInterval: 1s, postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}}");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed").message("variables"));
    world.apply(&config_map("variables", "red"));
    world.wait(CONFIG_MAP, "settings", |it| it["data"]["value"] == "red");
}

#[test]
fn one_malformed_resource_does_not_stop_the_others() {
    let (world, _) = deployed("");
    // The schema admits these, so each reaches the controller's list and watch.
    let overflow = "99999999999999999999h";
    world.kustomization("overflow", &format!("{{path: ./app, interval: {overflow}}}"));
    world.kustomization("escape", "path: ../../etc");
    world.kustomization("patch", "{path: ./app, namePrefix: p-, patches: [{patch: '{'}]}");
    world.source("overflow", &format!("interval: {overflow}"));
    world.source("range", "ref: {semver: 'not a range'}");
    world.source("address", "url: 'http://127.0.0.1:port/repo.git'");
    world.controller.restart();

    let failed = Expect::condition("Ready", "False");
    for name in ["overflow", "patch"] {
        world.wait_for(KUSTOMIZATION, name, failed.clone());
    }
    world.wait_for(KUSTOMIZATION, "escape", failed.clone().message("etc"));
    for name in ["overflow", "range", "address"] {
        world.wait_for(GIT_REPOSITORY, name, failed.clone());
    }
    world.repo.write("app/kept.yaml", config_map("kept", "blue"));
    world.roll_out("app");
    assert_eq!(world.get(CONFIG_MAP, "kept")["data"]["value"], "blue");

    world.delete(KUSTOMIZATION, "overflow");
    world.wait_gone(KUSTOMIZATION, "overflow");
}
