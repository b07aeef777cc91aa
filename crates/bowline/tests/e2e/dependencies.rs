//! `dependsOn`. With intervals of ten minutes, a dependent goes on only because its dependency woke it.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Expect, Fault, World, WorldOptions};
use serde_json::json;

use crate::promises::support::value_of;
use crate::{world, world_with};

const APP: &str = "{path: ./app, dependsOn: [{name: database}]}";
const DATABASE: &str = "{path: ./database, wait: true}";

fn write(world: &World, database_image: &str, app_value: &str) {
    world.repo.write("database/a.yaml", deployment("database", database_image));
    world.repo.write("app/a.yaml", config_map("app", app_value));
}

fn waiting_for_database() -> Expect {
    Expect::not_ready("DependencyNotReady").message("database")
}

#[test]
fn a_dependent_waits_for_its_dependency_to_exist_and_be_healthy() {
    let world = world();
    write(&world, "testbed/unready", "red");
    let revision = world.push("First");
    world.kustomization("app", APP);
    world.wait_for(KUSTOMIZATION, "app", waiting_for_database());

    world.kustomization("database", DATABASE);
    world.wait(DEPLOYMENT, "database", |it| it["status"]["replicas"] == 1);
    assert!(waiting_for_database().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    assert!(world.find(CONFIG_MAP, "app").is_none());

    world.set_pod_behaviour("run");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
    world.get(CONFIG_MAP, "app");
}

#[test]
fn a_dependency_counts_only_once_it_has_applied_the_same_revision() {
    let world = world();
    write(&world, "database:1", "red");
    world.deploy("database", DATABASE);
    world.deploy("app", APP);

    write(&world, "testbed/unready", "blue");
    world.push("Change both");
    world.wait_for(KUSTOMIZATION, "app", waiting_for_database());
    assert_eq!(world.get(CONFIG_MAP, "app")["data"]["value"], "red");

    write(&world, "database:2", "blue");
    world.roll_out("app");
    assert_eq!(world.get(CONFIG_MAP, "app")["data"]["value"], "blue");
}

#[test]
fn a_ready_expression_replaces_the_usual_test() {
    let world = world();
    write(&world, "testbed/unready", "red");
    world.push("First");
    let label = |name, release| world.patch(KUSTOMIZATION, name, json!({"metadata": {"labels": {"release": release}}}));
    world.kustomization("database", DATABASE);
    label("database", "one");
    let expression = "has(self.metadata.labels) && dep.metadata.labels.release == self.metadata.labels.release";
    world.kustomization("app", &format!("{{path: ./app, dependsOn: [{{name: database, readyExpr: '{expression}'}}]}}"));
    label("app", "two");
    assert!(waiting_for_database().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));

    label("database", "two");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    assert!(!Expect::ready().is_met_by(&world.get(KUSTOMIZATION, "database")));
}

#[test]
fn a_malformed_ready_expression_stalls() {
    let world = world();
    write(&world, "database:1", "red");
    world.deploy("database", DATABASE);
    world.kustomization("app", "{path: ./app, dependsOn: [{name: database, readyExpr: 'dep.status =='}]}");
    let app = world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("InvalidCELExpression"));
    assert!(Expect::condition("Stalled", "True").is_met_by(&app), "{app:#}");
    assert!(world.find(CONFIG_MAP, "app").is_none());
}

#[test]
fn after_a_restart_a_dependent_waits_for_a_dependency_whose_own_source_has_not_fetched() {
    let world = world_with(WorldOptions { proxy: true, ..WorldOptions::default() });
    world.repo.write("base/all.yaml", config_map("base", "red")).write("app/all.yaml", config_map("app", "red"));
    world.push("Add both");
    world.apply("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {username: a, password: b}}");
    world.source("slow", "secretRef: {name: login}");
    world.kustomization("base", "{path: ./base, sourceRef: {kind: GitRepository, name: slow}}");
    world.kustomization("app", "{path: ./app, dependsOn: [{name: base}]}");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());

    world.controller.stop();
    world.repo.write("app/all.yaml", config_map("app", "blue"));
    let revision = format!("main@sha1:{}", world.repo.commit("Change the dependent"));
    world.proxy().inject(Fault::status(429).path("/secrets/login"));
    world.controller.restart();
    let is_decided = |it: &_| {
        Expect::not_ready("DependencyNotReady").is_met_by(it) || Expect::ready().revision(&revision).is_met_by(it)
    };
    world.wait(KUSTOMIZATION, "app", is_decided);
    assert_eq!(value_of(&world, "app"), "red");

    world.proxy().clear_faults();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
}
