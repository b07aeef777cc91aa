//! A deleted unit takes its objects along, however it was written or deleted, and says so only when it is true.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, namespace, with_metadata};
use bowline_testbed::{Expect, Fault, Fields, World, eventually, unique_name};
use serde_json::json;

use super::support::*;
use crate::world;

const UNITS: [&str; 4] = ["by-file", "by-name", "pruned", "nested"];

fn old_manifest(world: &World, unit: &str) -> String {
    let manifest = world.kustomization_manifest(unit, &format!("{{path: ./{unit}, targetNamespace: null}}"));
    manifest.replace("fluxcd.io/v1", "fluxcd.io/v1beta1")
}

/// Deploys each of [`UNITS`] as `v1beta1`, with a Namespace of its own, and returns those.
fn deploy_old_units(world: &World) -> [String; 4] {
    let namespaces = UNITS.map(unique_name);
    for (unit, name) in UNITS.iter().zip(&namespaces) {
        world.repo.write(&format!("{unit}/namespace.yaml"), namespace(name));
    }
    world.repo.write("pruning/child.yaml", old_manifest(world, "pruned"));
    world.repo.write("pruning/kept.yaml", config_map("kept", "red"));
    world.repo.write("leaving/child.yaml", old_manifest(world, "nested"));
    deploy_folders(world, &["pruning", "leaving"]);
    world.apply(&(old_manifest(world, "by-file") + &old_manifest(world, "by-name")));
    for (unit, name) in UNITS.iter().zip(&namespaces) {
        world.wait_for(KUSTOMIZATION, unit, Expect::ready());
        uid(world, NAMESPACE, name);
    }
    namespaces
}

fn delete_each_its_own_way(world: &World) {
    let by_file = old_manifest(world, "by-file");
    world.cluster.kubectl_with_input(&["delete", "--wait=false", "-f", "-"], &by_file).success();
    world.kubectl(&["delete", "--wait=false", "kustomization", "by-name", "leaving"]).success();
    world.repo.remove("pruning/child.yaml");
    world.push("Drop the child");
}

fn wait_until_nothing_is_left(world: &World, namespaces: &[String]) {
    for (unit, name) in UNITS.iter().zip(namespaces) {
        world.wait_gone(KUSTOMIZATION, unit);
        world.wait_gone(NAMESPACE, name);
        eventually(&format!("the ledger of {unit} to go"), || ledger_secret(world, unit).is_none());
    }
    world.wait_gone(KUSTOMIZATION, "leaving");
    uid(world, CONFIG_MAP, "kept");
}

#[test]
fn a_unit_of_an_old_api_version_removes_its_namespace_however_it_is_deleted() {
    let world = world();
    let namespaces = deploy_old_units(&world);
    delete_each_its_own_way(&world);
    wait_until_nothing_is_left(&world, &namespaces);
}

#[test]
fn a_wiped_inventory_makes_no_difference() {
    let world = world();
    let namespaces = deploy_old_units(&world);
    // A running controller would write the inventory back.
    world.controller.kill();
    for unit in UNITS.iter().chain(&["pruning", "leaving"]) {
        world.patch(KUSTOMIZATION, &format!("{unit}/status"), json!([{"op": "remove", "path": "/status/inventory"}]));
    }
    delete_each_its_own_way(&world);
    world.controller.restart();
    wait_until_nothing_is_left(&world, &namespaces);
}

#[test]
fn a_unit_removed_together_with_its_path_is_finalized() {
    let world = world();
    world.repo.write("root/kept.yaml", config_map("kept", "red")).write("app/all.yaml", config_maps("app", 3));
    world.repo.write("root/app.yaml", world.kustomization_manifest("app", "path: ./app"));
    deploy_folders(&world, &["root"]);
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());

    world.repo.remove("root/app.yaml").remove("app");
    world.roll_out("root");
    world.wait_gone(KUSTOMIZATION, "app");
    for name in ["app-0", "app-1", "app-2"] {
        assert_gone(&world, CONFIG_MAP, name);
    }
}

#[test]
fn a_tree_of_units_removed_with_its_paths_and_source_is_finalized() {
    let world = world();
    let source = json!({
        "apiVersion": GIT_REPOSITORY.0,
        "kind": GIT_REPOSITORY.1,
        "metadata": {"name": "of-the-team"},
        "spec": {"interval": "10m", "url": world.repo.url(), "ref": {"branch": "main"}},
    });
    let app = "{path: ./app, sourceRef: {kind: GitRepository, name: of-the-team}}";
    world.repo.write("app/a.yaml", config_map("settings", "red")).write("team/source.yaml", source.to_string());
    world.repo.write("team/app.yaml", world.kustomization_manifest("app", app));
    world.repo.write("root/team.yaml", world.kustomization_manifest("team", "path: ./team"));
    world.repo.write("root/kept.yaml", config_map("kept", "red")).write("root/spare.yaml", config_map("spare", "red"));
    deploy_folders(&world, &["root"]);
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());

    world.repo.remove("root/team.yaml").remove("root/spare.yaml").remove("team").remove("app");
    world.roll_out("root");
    world.wait_gone(KUSTOMIZATION, "team");
    world.wait_gone(KUSTOMIZATION, "app");
    assert_gone(&world, GIT_REPOSITORY, "of-the-team");
    assert_gone(&world, CONFIG_MAP, "settings");
    assert_gone(&world, CONFIG_MAP, "spare");
}

#[test]
fn garbage_collection_is_called_complete_only_for_what_the_server_has_removed() {
    let world = proxied_world();
    let lingering = with_metadata(&config_map("lingering", "red"), "finalizers: [example.com/keep]");
    world.repo.write("kept.yaml", config_map("kept", "red"));
    world.repo.write("going.yaml", lingering + &config_map("refused", "red") + &config_map("plain", "red"));
    world.deploy("app", "retryInterval: 1s");
    let collected = |name| wait_for_reason(&world, "GarbageCollected", &id(&world, CONFIG_MAP, name));
    let assert_not_claimed = |name| {
        for event in world.list(EVENT) {
            let (message, id) = (event.text("/message"), id(&world, CONFIG_MAP, name));
            let is_claimed = event["reason"] == "GarbageCollected" && message.contains(&id);
            assert!(!is_claimed && !message.contains(&format!("{id} deleted")), "{message}");
        }
    };

    world.proxy().inject(Fault::status(403).method("DELETE").path("/configmaps/refused"));
    world.repo.remove("going.yaml");
    let revision = world.push("Remove three");
    let failed = Expect::condition("Ready", "False").revision(&revision).message(&id(&world, CONFIG_MAP, "refused"));
    world.wait_for(KUSTOMIZATION, "app", failed);
    assert!(collected("plain").text("/message").starts_with("Garbage collection completed"));
    assert_not_claimed("refused");

    world.proxy().clear_faults();
    collected("refused");
    assert_gone(&world, CONFIG_MAP, "refused");
    world.wait(CONFIG_MAP, "lingering", Fields::is_deleting);
    wait_for_entry(&world, "app", &id(&world, CONFIG_MAP, "lingering"), "deleting");
    assert_not_claimed("lingering");

    world.patch(CONFIG_MAP, "lingering", json!({"metadata": {"finalizers": null}}));
    collected("lingering");
    wait_for_entry(&world, "app", &id(&world, CONFIG_MAP, "lingering"), "");
}
