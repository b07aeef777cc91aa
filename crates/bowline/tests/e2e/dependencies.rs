//! `dependsOn`. With intervals of ten minutes, a dependent goes on only because its dependency woke it.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Expect, World};
use serde_json::json;

use crate::world;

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
