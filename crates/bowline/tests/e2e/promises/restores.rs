//! A lost ledger, and a restore from backup that changes every UID.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, World, WorldOptions, eventually};
use serde_json::{Value, json};

use super::support::*;
use crate::{world, world_with};

const NAMES: [&str; 3] = ["kept", "early", "late"];

fn deployed() -> World {
    let world = world();
    for name in NAMES {
        world.repo.write(&format!("{name}.yaml"), config_map(name, "red"));
    }
    world.deploy("app", "");
    world
}

fn delete_ledger(world: &World) {
    world.delete(SECRET, ledger_secret(world, "app").unwrap().name());
}

#[track_caller]
fn assert_prunes_late(world: &World, verdict: Expect) {
    world.repo.remove("late.yaml");
    world.wait_for(KUSTOMIZATION, "app", verdict.revision(&world.push("Remove one")));
    assert_gone(world, CONFIG_MAP, "late");
}

#[test]
fn a_ledger_deleted_under_a_running_controller_comes_back_whole() {
    let world = deployed();
    delete_ledger(&world);
    eventually("the ledger to come back", || ledger_secret(&world, "app"));
    world.controller.kill();
    world.repo.remove("early.yaml");
    let revision = world.push("Remove one");
    world.controller.restart();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
    assert_gone(&world, CONFIG_MAP, "early");
}

#[test]
fn a_ledger_lost_meanwhile_is_rebuilt_and_what_is_unwanted_by_then_is_held() {
    for is_inventory_lost_too in [false, true] {
        let world = deployed();
        let before = NAMES.map(|name| uid(&world, CONFIG_MAP, name));
        world.controller.kill();
        delete_ledger(&world);
        if is_inventory_lost_too {
            world.patch(KUSTOMIZATION, "app/status", json!([{"op": "remove", "path": "/status/inventory"}]));
        }
        world.repo.remove("early.yaml").commit("Remove one");
        world.controller.restart();
        let early = id(&world, CONFIG_MAP, "early");
        push_and_hold(&world, "app", &[&early, "ledger was lost"]);
        assert_eq!(NAMES.map(|name| uid(&world, CONFIG_MAP, name)), before);

        assert_prunes_late(&world, Expect::not_ready("DeletionHeld"));
        annotate(&world, KUSTOMIZATION, "app", "bowline.dev/approve", early);
        world.wait_for(KUSTOMIZATION, "app", Expect::ready());
        assert_gone(&world, CONFIG_MAP, "early");
    }
}

/// Stops the controller and copies what it knows, as a backup tool does: without UIDs and status.
fn back_up(world: &World) -> Vec<(Kind<'static>, Value)> {
    world.controller.stop();
    let ledger = ledger_secret(world, "app").unwrap();
    let others = [(SECRET, ledger.name()), (GIT_REPOSITORY, World::SOURCE), (KUSTOMIZATION, "app")];
    let copy = |(kind, name)| {
        let mut object = world.get(kind, name);
        object.as_object_mut().unwrap().remove("status");
        let is_assigned = |key: &str| ["uid", "resourceVersion", "creationTimestamp", "generation"].contains(&key);
        object["metadata"].as_object_mut().unwrap().retain(|key, _| !is_assigned(key));
        (kind, object)
    };
    NAMES.map(|name| (CONFIG_MAP, name)).into_iter().chain(others).map(copy).collect()
}

/// Restores the backup, with `early` no longer in Git, and returns the ConfigMaps' new UIDs.
fn restore(world: &World, backup: &[(Kind, Value)]) -> [String; 3] {
    for (kind, object) in backup {
        world.cluster.request("POST", &world.cluster.path(*kind, &world.namespace, ""), Some(object)).unwrap();
    }
    world.repo.remove("early.yaml").commit("Remove one");
    let restored = NAMES.map(|name| uid(world, CONFIG_MAP, name));
    world.controller.restart();
    restored
}

#[test]
fn after_a_restore_nothing_is_recreated_and_pruning_works() {
    let world = deployed();
    let backup = back_up(&world);
    for (kind, object) in &backup {
        world.patch(*kind, object.name(), json!({"metadata": {"finalizers": null}}));
        world.delete(*kind, object.name());
    }
    let restored = restore(&world, &backup);
    world.roll_out("app");
    assert_eq!(NAMES.map(|name| uid(&world, CONFIG_MAP, name)), restored);
    wait_for_entry(&world, "app", &id(&world, CONFIG_MAP, "early"), "orphan");
    assert_prunes_late(&world, Expect::ready());
}

#[test]
fn after_a_restore_into_another_cluster_nothing_is_recreated_and_pruning_works() {
    let mut old = deployed();
    let backup = back_up(&old);
    let (cluster, namespace) = (Some(second_cluster()), Some(old.namespace.as_str()));
    let mut world =
        world_with(WorldOptions { cluster, namespace, controller_stopped: true, ..WorldOptions::default() });
    std::mem::swap(&mut world.repo, &mut old.repo);
    let restored = restore(&world, &backup);
    world.roll_out("app");
    assert_eq!(NAMES.map(|name| uid(&world, CONFIG_MAP, name)), restored);
    wait_for_entry(&world, "app", &id(&world, CONFIG_MAP, "early"), "orphan");
    assert_prunes_late(&world, Expect::ready());
}

#[test]
fn objects_whose_unit_and_ledger_both_went_meanwhile_become_orphans() {
    let world = deployed();
    world.controller.stop();
    world.patch(KUSTOMIZATION, "app", json!({"metadata": {"finalizers": null}}));
    delete_unit(&world, "app");
    delete_ledger(&world);
    world.controller.restart();
    for name in NAMES {
        wait_for_entry(&world, "app", &id(&world, CONFIG_MAP, name), "orphan");
    }
}
