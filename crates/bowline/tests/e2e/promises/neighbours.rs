//! A unit is not held up by a neighbour that is suspended, or that was broken before.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Expect, World};
use serde_json::json;

use super::support::*;
use crate::world;

fn app_on_database() -> World {
    let world = world();
    world.repo.write("database/a.yaml", deployment("database", "database:1"));
    world.repo.write("app/a.yaml", config_map("app", "red"));
    world.deploy("database", "{path: ./database, wait: true}");
    world.deploy("app", "{path: ./app, interval: 1s, dependsOn: [{name: database}]}");
    world
}

#[test]
fn suspending_a_deployed_unit_does_not_stop_its_dependents() {
    let world = app_on_database();
    world.patch(KUSTOMIZATION, "database", json!({"spec": {"suspend": true}}));
    world.wait(KUSTOMIZATION, "database", |it| it["status"]["observedGeneration"] == 2);
    assert!(Expect::ready().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
}

#[test]
fn drift_is_repaired_while_a_dependency_is_down_also_after_a_restart() {
    let world = app_on_database();
    world.set_pod_behaviour("unready");
    world.wait_for(KUSTOMIZATION, "database", Expect::not_ready("HealthCheckFailed"));
    let runs = world.get(KUSTOMIZATION, "app")["status"]["history"][0]["totalReconciliations"].as_u64();
    world.wait(KUSTOMIZATION, "app", |it| it["status"]["history"][0]["totalReconciliations"].as_u64() > runs);
    await_a_run(&world, "app");
    world.controller.restart();
    await_a_run(&world, "app");
}

#[test]
fn a_source_of_the_same_repository_that_was_failing_before_holds_nothing() {
    let world = world();
    world.repo.write("app/a.yaml", config_map("kept", "red")).write("app/b.yaml", config_map("dropped", "red"));
    world.source("locked", "secretRef: {name: absent}");
    world.kustomization("other", "{path: ./other, sourceRef: {kind: GitRepository, name: locked}}");
    world.wait_for(KUSTOMIZATION, "other", Expect::not_ready("ArtifactFailed"));
    world.deploy("app", "path: ./app");

    world.repo.remove("app/b.yaml");
    world.roll_out("app");
    assert_gone(&world, CONFIG_MAP, "dropped");
}

#[test]
fn a_sibling_that_broke_before_a_restart_holds_nothing_after_it() {
    let world = world();
    world.repo.write("a/a.yaml", config_map("kept", "red")).write("a/b.yaml", config_map("dropped", "red"));
    world.repo.write("b/a.yaml", config_map("other", "red"));
    deploy_folders(&world, &["a", "b"]);
    world.repo.write("b/a.yaml", "not: [yaml");
    world.roll_out("a");
    world.wait_for(KUSTOMIZATION, "b", Expect::not_ready("BuildFailed"));
    let stored = |unit, field| {
        stored_ledger(&world, unit).unwrap()["claims"][field].as_str().unwrap().parse::<jiff::Timestamp>().unwrap()
    };
    bowline_testbed::eventually("both ledgers to note the revision", || {
        let broke = stored("b", "inputsSince");
        stored("b", "arrived") < broke && broke <= stored("a", "arrived")
    });

    world.controller.stop();
    world.repo.remove("a/b.yaml");
    let revision = world.push("Drop one");
    world.controller.restart();
    world.wait_for(KUSTOMIZATION, "a", Expect::ready().revision(&revision));
    assert_gone(&world, CONFIG_MAP, "dropped");
}

#[test]
fn a_parent_that_waits_is_not_held_up_by_its_childs_hold_and_leaves_its_suspension_alone() {
    let world = world();
    world.repo.write("root/child.yaml", world.kustomization_manifest("child", "path: ./child"));
    world.repo.write("root/own.yaml", config_map("own", "red"));
    world.repo.write("child/a.yaml", config_map("a", "red")).write("child/data.yaml", claim("data", "standard"));
    world.deploy("root", "{path: ./root, wait: true}");
    wait_until_bound(&world, "data");

    world.repo.remove("child/data.yaml");
    push_and_hold(&world, "child", &["data"]);
    assert!(Expect::ready().is_met_by(&world.reconcile(KUSTOMIZATION, "root")));

    world.kubectl(&["patch", "ks/child", "--type=merge", "-p", r#"{"spec": {"suspend": true}}"#]).success();
    world.reconcile(KUSTOMIZATION, "root");
    assert_eq!(world.get(KUSTOMIZATION, "child")["spec"]["suspend"], true);
}

#[test]
fn a_broken_sibling_holds_nothing_when_only_its_schedule_changes() {
    let world = world();
    let sibling =
        |interval: &str| world.kustomization_manifest("sibling", &format!("{{path: ./absent, interval: {interval}}}"));
    world.repo.write("root/sibling.yaml", sibling("10m")).write("root/dropped.yaml", config_map("dropped", "red"));
    world.deploy("root", "path: ./root");
    world.wait_for(KUSTOMIZATION, "sibling", Expect::not_ready("ArtifactFailed"));

    world.repo.write("root/sibling.yaml", sibling("20m")).remove("root/dropped.yaml");
    world.roll_out("root");
    assert_gone(&world, CONFIG_MAP, "dropped");
}

#[test]
fn a_unit_removed_just_after_a_sibling_broke_takes_its_objects_along() {
    let world = world();
    for name in ["going", "broken"] {
        world.repo.write(&format!("root/{name}.yaml"), world.kustomization_manifest(name, &format!("path: ./{name}")));
        world.repo.write(&format!("{name}/a.yaml"), config_map(name, "red"));
    }
    world.deploy("root", "path: ./root");
    world.repo.write("broken/a.yaml", "not: [yaml");
    roll_out_all(&world, &["root", "going"]);
    world.wait_for(KUSTOMIZATION, "broken", Expect::not_ready("BuildFailed"));

    world.repo.remove("root/going.yaml").remove("going/a.yaml");
    world.roll_out("root");
    world.wait_gone(CONFIG_MAP, "going");
}
