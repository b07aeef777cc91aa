//! Two controllers that divide the resources by label, and keep the promises between them.

use bowline_testbed::kinds::{CONFIG_MAP, GIT_REPOSITORY, KUSTOMIZATION};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Controller, Expect, Fault, Fields, Proxy, World, WorldOptions, eventually, http_get};
use serde_json::json;

use crate::{binary, world, world_with};

const KEY: &str = "sharding.fluxcd.io/key";
const EAST: &str = "--watch-label-selector=sharding.fluxcd.io/key=east";

/// The world's own controller is the main shard.
struct Shards {
    east: Controller,
    east_proxy: Proxy,
    world: World,
}

impl Shards {
    fn start() -> Self {
        let controller_flags = &["--watch-label-selector=!sharding.fluxcd.io/key"];
        let world = world_with(WorldOptions { controller_flags, proxy: true, ..WorldOptions::default() });
        let east_proxy = Proxy::start(&world.cluster);
        let east = Controller::new(&binary(), east_proxy.kubeconfig(), &world.namespace, &[EAST]);
        east.restart();
        Self { east, east_proxy, world }
    }

    /// Deploys `west/` from the main shard and `east/` from the other, both from the main shard's source.
    fn with_two_units() -> Self {
        let shards = Self::start();
        let world = &shards.world;
        for (path, name) in [("west", "w"), ("west", "nomad"), ("west", "doomed"), ("east", "e")] {
            world.repo.write(&format!("{path}/{name}.yaml"), config_map(name, "red"));
        }
        world.deploy("west", "path: ./west");
        world.apply(&in_east(world, "east", "path: ./east"));
        world.wait_for(KUSTOMIZATION, "east", Expect::ready());
        shards
    }
}

fn in_east(world: &World, name: &str, spec: &str) -> String {
    let mut manifest = bowline_testbed::parse_yaml(&world.kustomization_manifest(name, spec)).remove(0);
    manifest["metadata"]["labels"] = json!({KEY: "east"});
    manifest.to_string()
}

fn wait_for_owner(world: &World, name: &str, unit: &str) -> String {
    let mark = format!("/{unit};");
    let live = world.wait(CONFIG_MAP, name, |it| it.annotation("bowline.dev/owner").contains(&mark));
    live.uid().to_owned()
}

fn has_written(proxy: &Proxy, part: &str) -> bool {
    proxy.requests().iter().any(|request| request.is_write() && request.path.contains(part))
}

#[test]
fn each_shard_writes_only_for_its_own_resources_and_a_relabelled_unit_keeps_its_objects() {
    let Shards { world, east, east_proxy } = &Shards::with_two_units();
    for theirs in ["/gitrepositories/", "/kustomizations/west", "/configmaps/w"] {
        assert!(!has_written(east_proxy, theirs) && has_written(world.proxy(), theirs), "{theirs}");
    }
    for theirs in ["/kustomizations/east", "/configmaps/e"] {
        assert!(!has_written(world.proxy(), theirs) && has_written(east_proxy, theirs), "{theirs}");
    }
    let metrics = String::from_utf8(http_get(&format!("{}/metrics", east.url())).unwrap()).unwrap();
    assert!(metrics.contains(r#"name="east""#) && !metrics.contains(r#"name="west""#), "{metrics}");

    let uid = world.get(CONFIG_MAP, "w").uid().to_owned();
    world.patch(KUSTOMIZATION, "west", json!({"metadata": {"labels": {KEY: "east"}}}));
    world.reconcile(KUSTOMIZATION, "west");
    world.proxy().take_requests();
    world.repo.remove("west/doomed.yaml").write("west/w.yaml", config_map("w", "green"));
    world.roll_out("west");
    assert!(world.find(CONFIG_MAP, "doomed").is_none() && !has_written(world.proxy(), "/configmaps/"));
    assert_eq!(world.get(CONFIG_MAP, "w").uid(), uid);

    // What a deleted unit leaves is the main shard's to tend.
    world.patch(KUSTOMIZATION, "west", json!({"spec": {"deletionPolicy": "Orphan"}}));
    world.delete(KUSTOMIZATION, "west");
    world.wait_gone(KUSTOMIZATION, "west");
    east.kill();
    world.bowline(&["delete", "orphans", "--unit=Kustomization/west", "-s"]).success();
    world.wait_gone(CONFIG_MAP, "w");
}

#[test]
fn an_object_that_moves_between_shards_keeps_its_uid_though_one_is_down() {
    let Shards { world, east, .. } = &Shards::with_two_units();
    let uid = world.get(CONFIG_MAP, "nomad").uid().to_owned();
    world.repo.remove("west/nomad.yaml").write("east/nomad.yaml", config_map("nomad", "red"));
    world.repo.remove("west/doomed.yaml");
    world.push("Move east");
    assert_eq!(wait_for_owner(world, "nomad", "east"), uid);
    world.wait_gone(CONFIG_MAP, "doomed");

    world.controller.kill();
    world.repo.remove("east/nomad.yaml").write("west/nomad.yaml", config_map("nomad", "red"));
    world.repo.commit("Move back");
    world.poke(GIT_REPOSITORY, World::SOURCE);
    let held = Expect::not_ready("DeletionHeld").message("west (its shard has not reported on this revision yet)");
    world.wait_for(KUSTOMIZATION, "east", held);
    world.controller.restart();
    assert_eq!(wait_for_owner(world, "nomad", "west"), uid);
    world.wait_for(KUSTOMIZATION, "east", Expect::ready());
    east.assert_alive();
}

#[test]
fn a_shard_with_a_source_of_its_own_is_told_of_a_commit_and_holds_a_move_into_a_broken_unit() {
    let Shards { world, .. } = &Shards::with_two_units();
    world.source("own", "");
    world.patch(GIT_REPOSITORY, "own", json!({"metadata": {"labels": {KEY: "east"}}}));
    world.apply(&in_east(world, "east", "path: ./east\nsourceRef: {kind: GitRepository, name: own}"));
    world.reconcile(KUSTOMIZATION, "east");

    let uid = world.get(CONFIG_MAP, "nomad").uid().to_owned();
    world.repo.remove("west/nomad.yaml").write("east/broken.yaml", "a: [");
    world.push("Move east, badly");
    world.wait_for(KUSTOMIZATION, "west", Expect::not_ready("DeletionHeld").message("east (has changed and cannot"));
    world.repo.remove("east/broken.yaml").write("east/nomad.yaml", config_map("nomad", "red"));
    world.roll_out("west");
    assert_eq!(wait_for_owner(world, "nomad", "east"), uid);
}

#[test]
fn a_unit_that_a_commit_creates_in_another_shard_is_waited_for_and_nothing_goes_unless_its_ledger_can_be_read() {
    let Shards { world, east_proxy, .. } = &Shards::start();
    world.repo.write("root/old.yaml", in_east(world, "old", "path: ./old"));
    world
        .repo
        .write("old/nomad.yaml", config_map("nomad", "red"))
        .write("old/doomed.yaml", config_map("doomed", "red"));
    world.repo.write("old/kept.yaml", config_map("kept", "red"));
    world.deploy("root", "path: ./root\nwait: true");
    let uid = world.get(CONFIG_MAP, "nomad").uid().to_owned();

    east_proxy.inject(Fault::status(403).method("GET").path("/secrets?limit"));
    world.repo.write("root/new.yaml", world.kustomization_manifest("new", "path: ./new\ndependsOn: [{name: root}]"));
    world.repo.remove("old/nomad.yaml").remove("old/doomed.yaml").write("new/nomad.yaml", config_map("nomad", "red"));
    world.patch(KUSTOMIZATION, "root", json!({"spec": {"wait": false}}));
    world.push("Move to a new unit");
    assert_eq!(wait_for_owner(world, "nomad", "new"), uid);
    world.wait_for(KUSTOMIZATION, "old", Expect::not_ready("PruneFailed"));
    assert!(!world.get(CONFIG_MAP, "doomed").is_deleting());
    east_proxy.clear_faults();
    world.wait_gone(CONFIG_MAP, "doomed");
}

#[test]
fn units_in_two_shards_do_not_fight_and_dependencies_cross() {
    let Shards { world, .. } = &Shards::with_two_units();
    crate::promises::support::await_next_second();
    world.repo.write("east/w.yaml", config_map("w", "blue"));
    world.push("Declare it twice");
    for unit in ["east", "west"] {
        world.wait_for(KUSTOMIZATION, unit, Expect::not_ready("OwnershipConflict"));
    }
    assert_eq!(world.get(CONFIG_MAP, "w")["data"]["value"], "red");

    world.repo.write("late/l.yaml", config_map("l", "red")).write("west/broken.yaml", "a: [");
    world.push("Add a dependent");
    world.apply(&in_east(world, "late", "path: ./late\ndependsOn: [{name: west}]"));
    world.wait_for(KUSTOMIZATION, "late", Expect::not_ready("DependencyNotReady"));
    world.repo.remove("east/w.yaml").remove("west/broken.yaml");
    world.roll_out("late");
}

#[test]
fn a_shard_stands_by_beside_a_controller_that_serves_everything_and_check_names_what_no_shard_serves() {
    let world = world();
    let east = Controller::new(&binary(), world.cluster.kubeconfig(), &world.namespace, &[EAST]);
    east.restart();
    assert!(east.log().contains("this shard stands by"), "{}", east.log());
    assert!(world.controller.stop().success());
    eventually("the shard to work", || east.log().contains("the controller is running").then_some(()));

    world.kustomization("stray", "");
    let findings = world.bowline(&["check"]).failure(1);
    assert!(
        findings.contains(&format!("no shard that runs serves Kustomization/{}/stray", world.namespace)),
        "{findings}"
    );
    assert!(world.bowline(&["controller", "--watch-label-selector=a b"]).failure(2).contains("not a valid selector"));
}
