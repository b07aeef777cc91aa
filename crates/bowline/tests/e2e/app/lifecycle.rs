//! An App from its creation to its deletion, as its status and the commands show it.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, with_metadata, workload};
use bowline_testbed::{Fields, Kind, WorldOptions, eventually};
use serde_json::json;

use super::*;
use crate::promises::support::{assert_gone, await_a_run, id, value_of, wait_for_reason};
use crate::world_with;

const SETTINGS: &str = "#@ load(\"@ytt:data\", \"data\")
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  value: #@ data.values.colour
";

fn colour(name: &str) -> String {
    format!("#@data/values\n---\ncolour: {name}\n")
}

fn successes(app: &Value) -> i64 {
    app["status"]["consecutiveReconcileSuccesses"].as_i64().unwrap_or(0)
}

#[test]
fn each_stage_reports_and_a_failed_one_changes_nothing() {
    let world = world();
    world.repo.write("web/settings.yml", SETTINGS).write("web/values.yml", colour("red"));
    world.repo.write("web/extra.yml", config_map("extra", "red"));
    let app = deploy(&world, "web", "deploy: [{kapp: {inspect: {}}}]");
    let (status, settings) = (&app["status"], world.get(CONFIG_MAP, "settings"));
    assert_eq!(settings["data"]["value"], "red");
    assert_eq!(app["metadata"]["finalizers"], json!(["finalizers.kapp-ctrl.k14s.io/delete"]));
    for stage in ["fetch", "template", "deploy", "inspect"] {
        assert!(status[stage]["exitCode"] == 0 && status[stage]["updatedAt"].is_string(), "{stage}: {status:#}");
    }
    let associated = json!({
        "label": format!("kapp.k14s.io/app={}", settings.label("kapp.k14s.io/app")),
        "namespaces": [world.namespace],
        "groupKinds": [{"group": "", "kind": "ConfigMap"}],
    });
    assert_eq!(
        (&status["deploy"]["finished"], &status["deploy"]["kapp"]["associatedResources"]),
        (&json!(true), &associated)
    );
    assert!(status.text("/inspect/stdout").contains("settings"), "{status:#}");
    let table = world.kubectl(&["get", "app"]).success();
    assert!(["DESCRIPTION", "SINCE-DEPLOY", "Reconcile succeeded"].iter().all(|it| table.contains(it)), "{table}");

    world.repo.write("web/settings.yml", SETTINGS.replace("values.colour", "values.color")).remove("web/extra.yml");
    push(&world, "web");
    let app = await_failure(&world, "web", "BuildFailed", &["settings.yml:7", "color"]);
    assert!(app.text("/status/friendlyDescription").starts_with("Reconcile failed: Templating: settings.yml:7"));
    assert_eq!(app["status"]["template"]["exitCode"], 1);
    assert!(app["status"]["consecutiveReconcileFailures"].as_i64() > Some(0));

    world.repo.write("web/settings.yml", SETTINGS).write("web/values.yml", colour("blue"));
    world.repo.write("web/invalid.yml", config_map("Invalid", "red"));
    push(&world, "web");
    let app =
        await_failure(&world, "web", "ReconciliationFailed", &["nothing was changed", "invalid.yml:1", "Invalid"]);
    assert_eq!([&app["status"]["template"]["exitCode"], &app["status"]["deploy"]["exitCode"]], [0, 1]);
    assert_eq!([value_of(&world, "settings"), value_of(&world, "extra")], ["red", "red"]);

    world.repo.remove("web/invalid.yml");
    let commit = push(&world, "web");
    let app = await_success(&world, "web", &commit);
    assert!(app["status"]["usefulErrorMessage"].is_null() && app["status"]["consecutiveReconcileFailures"].is_null());
    assert_eq!(value_of(&world, "settings"), "blue");
    assert_gone(&world, CONFIG_MAP, "extra");

    // Without its server, an App says so and still keeps what it last fetched.
    world.git.stop();
    world.poke(APP, "web");
    assert_eq!(await_failure(&world, "web", "FetchFailed", &[])["status"]["fetch"]["exitCode"], 1);
    await_a_run(&world, "settings");
    world.git.restart();
    await_success(&world, "web", &commit);

    remove(&world, "web");
    assert_gone(&world, CONFIG_MAP, "settings");
    world.wait_gone(CONFIG_MAP, "web.app");
}

#[test]
fn drift_is_repaired_and_health_followed_long_before_the_sync_period() {
    let world = with_account(world_with(WorldOptions { proxy: true, ..WorldOptions::default() }));
    world.repo.write("web/all.yml", config_map("settings", "red") + &workload("StatefulSet", "db", "db:1"));
    let commit = world.repo.commit("Deploy");
    declare(&world, "web", "");
    await_success(&world, "web", &commit);

    world.delete(CONFIG_MAP, "settings");
    wait_for_reason(&world, "DriftReverted", "had been deleted");
    world.set_pod_behaviour("unready");
    await_failure(&world, "web", "HealthCheckFailed", &[&id(&world, STATEFUL_SET, "db")]);
    world.set_pod_behaviour("run");
    await_success(&world, "web", &commit);

    // A pass that finds nothing new leaves the status alone, so a new process counts only its one repair.
    world.controller.stop();
    let before = successes(&await_success(&world, "web", &commit));
    world.proxy().take_requests();
    world.controller.restart();
    eventually("a pass", || world.proxy().requests().iter().any(|it| it.path.contains("/statefulsets/db")));
    await_a_run(&world, "settings");
    let app =
        await_state(&world, "web", "ReconcileSucceeded", |app| app.text("/status/deploy/stdout").contains("1 update"));
    assert_eq!(successes(&app), before + 1);
}

#[test]
fn pausing_stops_deploys_but_not_deletion_and_a_kick_fetches() {
    let world = world();
    for name in ["web", "kept"] {
        world.repo.write(&format!("{name}/all.yml"), config_map(name, "red"));
    }
    deploy(&world, "kept", "noopDelete: true");
    deploy(&world, "web", "");
    let is_paused = |app: &Value| {
        app["status"]["observedGeneration"] == app["metadata"]["generation"]
            && app["status"]["friendlyDescription"] == "Canceled/paused"
    };
    world.patch(APP, "web", json!({"spec": {"canceled": true}}));
    world.wait(APP, "web", is_paused);
    world.repo.write("web/all.yml", config_map("web", "blue"));
    await_success(&world, "kept", &push(&world, "kept"));
    assert_eq!(value_of(&world, "web"), "red");
    world.bowline(&["resume", "app", "web"]).success();
    assert_eq!(value_of(&world, "web"), "blue");

    // As kctrl does it. It then waits for one more change of the status, however soon the sync has ended.
    let commit = world.repo.write("web/all.yml", config_map("web", "green")).commit("Change");
    let before = successes(&world.patch(APP, "web", json!({"spec": {"paused": true}})));
    world.patch(APP, "web", json!({"spec": {"paused": null}}));
    await_success(&world, "web", &commit);
    assert_eq!(value_of(&world, "web"), "green");
    world.wait(APP, "web", |app| successes(app) >= before + 2);

    world.bowline(&["suspend", "app", "web"]).success();
    world.wait(APP, "web", is_paused);
    remove(&world, "web");
    assert_gone(&world, CONFIG_MAP, "web");
    remove(&world, "kept");
    crate::tenants::await_orphan(&world, &["kept", "App"]);
    assert_eq!(value_of(&world, "kept"), "red");
}

#[test]
fn the_commands_for_units_work_on_apps() {
    let world = world();
    world.repo.write("web/all.yml", config_map("settings", "red"));
    deploy(&world, "web", "");
    let commit = world.repo.write("web/all.yml", config_map("settings", "blue")).commit("Change");
    assert!(world.bowline(&["reconcile", "app", "web"]).stderr.contains(&commit));
    assert_eq!(value_of(&world, "settings"), "blue");
    let says = |line: &str, parts: &[&str]| {
        let printed = world.bowline(&line.split(' ').collect::<Vec<_>>()).success();
        assert!(parts.iter().all(|part| printed.contains(part)), "{line}: {printed}");
        printed
    };
    says("get apps", &["web", &format!("main@sha1:{}", &commit[..8]), "True", "Reconcile succeeded"]);
    says("get all", &["app/web"]);
    says("tree app web", &[&id(&world, CONFIG_MAP, "settings")]);
    says("trace configmap/settings", &[&id(&world, APP, "web"), "all.yml:1", &commit, world.repo.url()]);
    assert!(!says("export app web", &["kind: App", "subPath: web"]).contains("requestedAt"));

    world.repo.write("web/all.yml", "kind: [").commit("Break");
    assert!(world.bowline(&["reconcile", "app", "web"]).failure(1).contains("all.yml"));
    world.bowline(&["delete", "app", "web", "--silent"]).success();
    assert_gone(&world, CONFIG_MAP, "settings");
}

#[test]
fn what_is_not_implemented_or_cannot_work_is_refused_by_name() {
    let world = world();
    world.repo.write("app/all.yml", bowline_testbed::manifests::deployment("web", "nginx:1")).commit("Add");
    let elsewhere = format!("fetch: [{{git: {{url: '{}', ref: main, subPath: ap}}}}]", world.repo.url());
    for (spec, reason, parts) in [
        (elsewhere.as_str(), "FetchFailed", ["no folder ap", "subPath"]),
        ("template: [{cue: {paths: [a.cue]}}]", "Unsupported", ["spec.template[0].cue", "does not implement"]),
        ("template: [{ytt: {}}, {kbld: {}}]", "BuildFailed", ["all.yml:1", "resolve the image nginx:1"]),
        ("serviceAccountName: null", "InvalidSpec", ["serviceAccountName", "cluster"]),
        ("deploy: [{kapp: {rawOptions: ['--kubeconfig=/etc/a']}}]", "InvalidSpec", ["rawOptions", "--kubeconfig"]),
        ("fetch: []", "InvalidSpec", ["spec.fetch", "empty"]),
    ] {
        declare(&world, "app", spec);
        assert!(await_failure(&world, "app", reason, &parts)["metadata"]["finalizers"].is_null());
    }
    assert!(world.bowline(&["reconcile", "app", "app"]).failure(1).contains("spec.fetch"));
    assert_gone(&world, DEPLOYMENT, "web");

    let definition = bowline_testbed::manifests::widget_definition("packaging.carvel.dev");
    world.cluster.apply("", &definition.replace("widgets", "packageinstalls").replace("Widget", "PackageInstall"));
    world
        .cluster
        .kubectl(&["wait", "--for=condition=Established", "crd/packageinstalls.packaging.carvel.dev"])
        .success();
    let kind = Kind("packaging.carvel.dev/v1", "PackageInstall");
    world.apply("{apiVersion: packaging.carvel.dev/v1, kind: PackageInstall, metadata: {name: db}, spec: {}}");
    let install = world.wait(kind, "db", |it| it.condition("ReconcileFailed")["reason"] == "Unsupported");
    assert!(install.text("/status/friendlyDescription").contains("does not implement PackageInstall"));
    world.wait_for_event(kind, "db", "write an App instead");
}

#[test]
fn the_status_says_what_a_run_waits_for_and_what_it_left_out() {
    let world = world();
    let awaited = with_metadata(&config_map("awaited", "red"), "annotations: {kapp.k14s.io/exists: ''}");
    let commit = world.repo.write("web/all.yml", awaited + &config_map("own", "red")).commit("Add");
    declare(&world, "web", "");
    await_state(&world, "web", "Reconciling", |app| app.text("/status/conditions/0/message").contains("/awaited"));
    world.apply(&config_map("awaited", "blue"));
    await_success(&world, "web", &commit);

    world.repo.write("web/odd.yml", config_map("odd", "red").replace("data:\n  value", "colour: red\ndata:\n  value"));
    declare(&world, "web", "deploy: [{kapp: {rawOptions: [--diff-run=true]}}]");
    let app = await_success(&world, "web", &push(&world, "web"));
    assert!(app.text("/status/deploy/stdout").contains("1 create"), "{app:#}");
    assert_gone(&world, CONFIG_MAP, "odd");
    declare(&world, "web", "");
    wait_for_reason(&world, "UnknownFields", "colour");
}

#[test]
fn an_app_stays_while_an_object_is_slow_to_go() {
    let world = world();
    world.repo.write("web/all.yml", config_map("slow", "red"));
    deploy(&world, "web", "deploy: [{kapp: {delete: {rawOptions: [--wait-timeout=1s]}}}]");
    world.patch(CONFIG_MAP, "slow", json!({"metadata": {"finalizers": ["example.com/keep"]}}));
    world.delete(APP, "web");
    await_state(&world, "web", "DeleteFailed", |app| {
        app.text("/status/usefulErrorMessage").contains("example.com/keep")
    });
    world.patch(CONFIG_MAP, "slow", json!({"metadata": {"finalizers": null}}));
    world.wait_gone(APP, "web");
}
