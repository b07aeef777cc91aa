//! Holds, conflicts, moves, nesting and dependencies, between KluctlDeployments and with other dialects.

use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION, PERSISTENT_VOLUME};
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Expect, Fault, Fields, WorldOptions};

use super::*;
use crate::promises::support::{assert_gone, id, ready_message, uid, value_of, volume};
use crate::{world, world_with};

#[test]
fn a_dangerous_deletion_is_held_until_it_is_approved() {
    let world = world();
    for (kind, name) in GROUPS {
        let disk = unique_name("disk");
        project(&world, name, &(config_map(name, "red") + &volume(&disk)));
        deploy(&world, kind, name, "", Expect::ready());
        project(&world, name, &config_map(name, "blue"));
        let held = Expect::not_ready("DeletionHeld").message("deploy: ok, prune: held").message("bowline approve");
        roll_out(&world, kind, name, held.message(&disk));
        assert_eq!(value_of(&world, name), "blue");
        world.bowline(&["approve", &format!("KluctlDeployment/{name}"), "--yes"]).success();
        world.cluster.wait_gone(PERSISTENT_VOLUME, "", &disk);
        world.wait_for(kind, name, Expect::ready());
    }
}

#[test]
fn an_object_keeps_its_uid_on_its_way_through_all_groups_and_a_kustomization() {
    let world = world();
    let place = |home: &str| {
        let manifests =
            |name| config_map(name, "red") + &if name == home { config_map("moving", "red") } else { String::new() };
        project(&world, "current", &manifests("current"));
        project(&world, "legacy", &manifests("legacy"));
        world.repo.write("flux/all.yaml", manifests("flux"));
    };
    place("current");
    world.deploy("flux", "path: ./flux");
    for (kind, name) in GROUPS {
        deploy(&world, kind, name, "", Expect::ready());
    }
    let first = uid(&world, CONFIG_MAP, "moving");
    // Only the unit that loses the object is told of each commit.
    for (from, (kind, to)) in
        [(CURRENT, (LEGACY, "legacy")), (LEGACY, (KUSTOMIZATION, "flux")), (KUSTOMIZATION, (CURRENT, "current"))]
    {
        place(to);
        match GROUPS.into_iter().find(|(kind, _)| *kind == from) {
            Some((kind, name)) => drop(roll_out(&world, kind, name, Expect::ready())),
            None => drop(world.roll_out("flux")),
        }
        let owner = id(&world, kind, to);
        let moved = world.wait(CONFIG_MAP, "moving", |it| it.annotation("bowline.dev/owner").contains(&owner));
        assert_eq!(moved.uid(), first);
    }

    place("legacy");
    world.repo.write("legacy/app/broken.yaml", "{{ undefined_name }}");
    roll_out(&world, CURRENT, "current", Expect::not_ready("DeletionHeld").message("cannot be rendered"));
    world.repo.remove("legacy/app/broken.yaml");
    roll_out(&world, CURRENT, "current", Expect::ready());
    assert_eq!(uid(&world, CONFIG_MAP, "moving"), first);
}

#[test]
fn a_contested_object_stays_with_its_holder_and_a_dry_run_contests_nothing() {
    let world = world();
    project(&world, "first", &config_map("settings", "red"));
    project(&world, "second", &(config_map("settings", "blue") + &config_map("own", "blue")));
    // Of two units made within a second, the legacy one ranks first.
    deploy(&world, LEGACY, "first", "", Expect::ready());
    deploy(&world, CURRENT, "second", "dryRun: true", Expect::ready());
    assert!(Expect::ready().is_met_by(&reconcile(&world, LEGACY, "first")));

    let conflict =
        |other: String| Expect::not_ready("OwnershipConflict").message("deploy: in conflict").message(&other);
    deploy(&world, CURRENT, "second", "", conflict(id(&world, LEGACY, "first")));
    world.wait_for(LEGACY, "first", conflict(id(&world, CURRENT, "second")));
    assert_eq!([value_of(&world, "settings"), value_of(&world, "own")], ["red", "blue"]);

    remove(&world, LEGACY, "first");
    world.wait_for(CURRENT, "second", Expect::ready());
    assert_eq!(value_of(&world, "settings"), "blue");
}

#[test]
fn a_nested_resource_is_renamed_with_its_objects_and_deleted_with_them() {
    let world = world();
    project(&world, "shop", &config_map("settings", "red"));
    let child = |name| {
        let source = json!({"git": {"url": world.repo.url(), "path": "shop"}});
        world.kluctl_manifest(CURRENT, name, &json!({"source": source, "delete": true}).to_string())
    };
    project(&world, "root", &child("before"));
    deploy(&world, CURRENT, "root", "delete: true", Expect::ready());
    world.wait_for(CURRENT, "before", Expect::ready());
    let first = uid(&world, CONFIG_MAP, "settings");

    project(&world, "root", &child("after"));
    roll_out(&world, CURRENT, "root", Expect::ready());
    world.wait_gone(CURRENT, "before");
    world.wait_for(CURRENT, "after", Expect::ready());
    assert_eq!(uid(&world, CONFIG_MAP, "settings"), first);
    remove(&world, CURRENT, "root");
    world.wait_gone(CONFIG_MAP, "settings");
}

#[test]
fn a_legacy_resource_gives_way_to_its_namesake() {
    let world = world();
    project(&world, "shop", &config_map("settings", "red"));
    deploy(&world, LEGACY, "shop", "delete: true", Expect::ready());
    let first = uid(&world, CONFIG_MAP, "settings");
    deploy(&world, CURRENT, "shop", "", Expect::ready());
    world.wait_for(LEGACY, "shop", Expect::not_ready("Migrated"));
    project(&world, "shop", &config_map("settings", "blue"));
    roll_out(&world, CURRENT, "shop", Expect::ready());
    remove(&world, LEGACY, "shop");
    assert_eq!((uid(&world, CONFIG_MAP, "settings"), value_of(&world, "settings")), (first, "blue".into()));

    project(&world, "shop", &config_map("renamed", "blue"));
    roll_out(&world, CURRENT, "shop", Expect::ready());
    assert_gone(&world, CONFIG_MAP, "settings");
}

#[test]
fn dependencies_cross_groups_and_dialects() {
    let world = world();
    let after = |manifest: String, other: &str| {
        with_metadata(&manifest, &format!("annotations: {{bowline.dev/depends-on: {other}}}"))
    };
    let write = |image, colour| {
        project(&world, "legacy", &deployment("database", image));
        world.repo.write("flux/all.yaml", config_map("flux", colour));
        project(&world, "current", &config_map("current", colour));
        world.push("Change")
    };
    write("database:1", "red");
    world.apply(&after(world.kluctl_manifest(CURRENT, "current", ""), "Kustomization/flux"));
    world.apply(&after(world.kustomization_manifest("flux", "path: ./flux"), "KluctlDeployment/legacy"));
    world.wait_for(CURRENT, "current", Expect::not_ready("DependencyNotReady"));
    declare(&world, LEGACY, "legacy", "");
    world.wait_for(CURRENT, "current", Expect::ready());

    world.delete(bowline_testbed::kinds::DEPLOYMENT, "database");
    write("testbed/unready", "blue");
    let commit = world.repo.head();
    world.wait_for(LEGACY, "legacy", Expect::not_ready("ValidateFailed").revision(&commit));
    let waiting = world.wait_for(CURRENT, "current", Expect::not_ready("DependencyNotReady").revision(&commit));
    assert!(ready_message(&waiting).contains("flux"));
    assert_eq!([value_of(&world, "flux"), value_of(&world, "current")], ["red", "red"]);
    write("database:2", "blue");
    world.wait(CONFIG_MAP, "current", |it| it["data"]["value"] == "blue");
    assert_eq!(value_of(&world, "flux"), "blue");
}

#[test]
fn a_controller_works_without_the_crds_and_serves_them_once_they_are_there() {
    let world = world_with(WorldOptions { proxy: true, controller_stopped: true, ..WorldOptions::default() });
    world.proxy().inject(Fault::status(404).path(".kluctl.io"));
    world.controller.restart();
    world.repo.write("flux/all.yaml", config_map("kept", "red") + &config_map("dropped", "red"));
    world.deploy("flux", "path: ./flux");
    world.repo.write("flux/all.yaml", config_map("kept", "red"));
    world.roll_out("flux");
    assert_gone(&world, CONFIG_MAP, "dropped");

    world.proxy().clear_faults();
    project(&world, "shop", &config_map("settings", "red"));
    deploy(&world, CURRENT, "shop", "", Expect::ready());
}
