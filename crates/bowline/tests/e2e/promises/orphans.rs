//! What a unit lets go without deleting stays on record, and only what is provably its own is ever deleted.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, World, eventually};
use serde_json::json;

use super::support::*;
use crate::world;

#[track_caller]
fn wait_for_state(world: &World, name: &str, state: &str) {
    wait_for_entry(world, "app", &id(world, CONFIG_MAP, name), state);
}

#[test]
fn an_orphan_is_reported_outlives_pruning_being_turned_on_and_can_return() {
    let world = world();
    world.repo.write("kept.yaml", config_map("kept", "red")).write("left.yaml", config_maps("left", 2));
    world.deploy("app", "prune: false");
    let before = uid(&world, CONFIG_MAP, "left-0");
    world.repo.remove("left.yaml");
    world.roll_out("app");
    wait_for_reason(&world, "Orphaned", &id(&world, CONFIG_MAP, "left-0"));

    world.deploy("app", "prune: true");
    wait_for_state(&world, "left-0", "orphan");
    world.delete(CONFIG_MAP, "left-1");
    wait_for_state(&world, "left-1", "");

    world.repo.write("left.yaml", config_maps("left", 1));
    world.roll_out("app");
    assert_eq!(uid(&world, CONFIG_MAP, "left-0"), before);
    world.repo.remove("left.yaml");
    world.roll_out("app");
    assert_gone(&world, CONFIG_MAP, "left-0");
}

/// Deploys `./app`, deletes the unit without its objects, and takes `dropped` out of Git.
fn abandoned() -> World {
    let world = world();
    world
        .repo
        .write("app/kept.yaml", config_map("kept", "red"))
        .write("app/dropped.yaml", config_map("dropped", "red"));
    world.repo.write("other/own.yaml", config_map("other", "red"));
    world.deploy("app", "{path: ./app, deletionPolicy: Orphan}");
    delete_unit(&world, "app");
    wait_for_state(&world, "dropped", "orphan");
    world.repo.remove("app/dropped.yaml");
    world
}

#[test]
fn a_unit_recreated_with_the_same_source_and_path_inherits() {
    let world = abandoned();
    let before = uid(&world, CONFIG_MAP, "kept");
    world.controller.restart();
    world.deploy("app", "path: ./app");
    assert_eq!(uid(&world, CONFIG_MAP, "kept"), before);
    assert_gone(&world, CONFIG_MAP, "dropped");
}

#[test]
fn a_different_unit_of_the_same_name_inherits_nothing() {
    let world = abandoned();
    world.deploy("app", "path: ./other");
    delete_unit(&world, "app");
    assert_gone(&world, CONFIG_MAP, "other");
    for name in ["kept", "dropped"] {
        wait_for_state(&world, name, "orphan");
        world.delete(CONFIG_MAP, name);
    }
    eventually("the spent ledger to go", || ledger_secret(&world, "app").is_none());
}

#[test]
fn a_copy_a_replacement_and_a_relabelled_object_are_not_deleted() {
    let world = world();
    world.repo.write("kept.yaml", config_map("kept", "red"));
    world.repo.write("going.yaml", ["replaced", "relabelled", "plain"].map(|name| config_map(name, "red")).concat());
    world.deploy("app", "");
    world.controller.kill();
    let marks = world.get(CONFIG_MAP, "replaced")["metadata"].clone();
    world.delete(CONFIG_MAP, "replaced");
    for name in ["replaced", "copy"] {
        let metadata = json!({"name": name, "labels": marks["labels"], "annotations": marks["annotations"]});
        world.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}).to_string());
    }
    let relabel = json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/name": "someone-else"}}});
    world.patch(CONFIG_MAP, "relabelled", relabel);
    let uids = || ["replaced", "relabelled", "copy"].map(|name| uid(&world, CONFIG_MAP, name));
    let before = uids();

    world.repo.remove("going.yaml");
    let revision = world.push("Remove three");
    world.controller.restart();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
    assert_gone(&world, CONFIG_MAP, "plain");
    wait_for_state(&world, "replaced", "orphan");
    wait_for_state(&world, "relabelled", "orphan");
    delete_unit(&world, "app");
    assert_eq!(uids(), before);
}
