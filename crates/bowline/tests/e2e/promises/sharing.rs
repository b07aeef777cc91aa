//! Two units that declare one object share it if they agree, and say so if they do not. They never fight.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, namespace, with_metadata};
use bowline_testbed::{Expect, Fault, Fields, World, unique_name};

use super::support::*;
use crate::world;

fn conflict_with(world: &World, other: &str) -> Expect {
    Expect::not_ready("OwnershipConflict").message(&id(world, KUSTOMIZATION, other))
}

/// A world in which `first` and then `second` have deployed an equal ConfigMap `shared`, and one of their own.
fn sharing() -> World {
    let world = world();
    for unit in ["first", "second"] {
        world.repo.write(&format!("{unit}/shared.yaml"), config_map("shared", "red"));
        world.repo.write(&format!("{unit}/own.yaml"), config_map(unit, "red"));
        deploy_folders(&world, &[unit]);
    }
    world
}

#[track_caller]
fn assert_left_alone_by(world: &World, units: [&str; 2], name: &str) {
    let before = world.get(CONFIG_MAP, name);
    for unit in units {
        world.reconcile(KUSTOMIZATION, unit);
        assert_eq!(world.get(CONFIG_MAP, name), before);
    }
}

#[test]
fn an_identical_object_is_shared_handed_over_and_pruned_by_the_last_to_leave() {
    let world = sharing();
    let before = uid(&world, CONFIG_MAP, "shared");
    assert_eq!(owner(&world, CONFIG_MAP, "shared"), "first");
    assert_left_alone_by(&world, ["second", "first"], "shared");

    world.repo.remove("first/shared.yaml");
    roll_out_all(&world, &["first", "second"]);
    wait_for_entry(&world, "first", &id(&world, CONFIG_MAP, "shared"), "");
    assert_eq!(owner(&world, CONFIG_MAP, "shared"), "second");
    assert_eq!(uid(&world, CONFIG_MAP, "shared"), before);

    world.repo.remove("second/shared.yaml");
    world.roll_out("second");
    assert_gone(&world, CONFIG_MAP, "shared");
}

#[test]
fn a_deleted_holder_hands_over_and_a_deleted_sharer_deletes_nothing() {
    let world = sharing();
    let before = uid(&world, CONFIG_MAP, "shared");
    delete_unit(&world, "second");
    assert_gone(&world, CONFIG_MAP, "second");
    assert_eq!(uid(&world, CONFIG_MAP, "shared"), before);

    deploy_folders(&world, &["second"]);
    delete_unit(&world, "first");
    wait_for_entry(&world, "second", &id(&world, CONFIG_MAP, "shared"), "owned");
    assert_eq!(uid(&world, CONFIG_MAP, "shared"), before);

    delete_unit(&world, "second");
    assert_gone(&world, CONFIG_MAP, "shared");
}

#[test]
fn sharers_change_together_without_a_conflict_and_leave_together_without_a_leak() {
    let world = sharing();
    world.deploy("first", "{path: ./first, dependsOn: [{name: second}]}");
    for unit in ["first", "second"] {
        world.repo.write(&format!("{unit}/shared.yaml"), config_map("shared", "blue"));
    }
    roll_out_all(&world, &["first", "second"]);
    assert_eq!(value_of(&world, "shared"), "blue");

    world.repo.remove("first/shared.yaml").remove("second/shared.yaml");
    roll_out_all(&world, &["first", "second"]);
    world.wait_gone(CONFIG_MAP, "shared");
    assert_eq!(events(&world, "OwnershipConflict").len(), 0);
}

#[test]
fn in_a_conflict_the_holder_keeps_the_object_both_report_it_and_the_rest_goes_on() {
    let world = world();
    // The rival comes first by name, so only being the holder can explain the winner.
    world.repo.write("z/shared.yaml", config_map("shared", "of z")).write("z/own.yaml", config_map("z", "red"));
    world.repo.write("a/own.yaml", config_map("a", "red")).write("after/own.yaml", config_map("after", "red"));
    deploy_folders(&world, &["z", "a"]);
    world.deploy("after", "{path: ./after, dependsOn: [{name: a}, {name: z}]}");
    let before = uid(&world, CONFIG_MAP, "shared");

    await_next_second();
    world.repo.write("a/rival.yaml", config_map("shared", "of a")).write("a/own.yaml", config_map("a", "blue"));
    let revision = world.push("Declare it twice");
    for (unit, other) in [("a", "z"), ("z", "a")] {
        let parts = [&id(&world, CONFIG_MAP, "shared"), "a/rival.yaml", "z/shared.yaml", "data.value"];
        let conflict = parts.iter().fold(conflict_with(&world, other), |it, part| it.message(part));
        world.wait_for(KUSTOMIZATION, unit, conflict.revision(&revision));
    }
    world.wait_for(KUSTOMIZATION, "after", Expect::ready().revision(&revision));
    assert_eq!(["shared", "a"].map(|name| value_of(&world, name)), ["of z", "blue"]);
    assert_left_alone_by(&world, ["a", "z"], "shared");

    world.repo.remove("z/shared.yaml");
    roll_out_all(&world, &["a", "z"]);
    assert_eq!((uid(&world, CONFIG_MAP, "shared"), value_of(&world, "shared")), (before, "of a".to_owned()));
}

#[test]
fn on_a_fresh_cluster_the_winner_is_the_same_in_either_order_of_creation() {
    let winner = |[early, late]: [&str; 2]| {
        let world = proxied_world();
        for unit in [early, late] {
            world.repo.write(&format!("{unit}/shared.yaml"), config_map("shared", unit));
            world
                .repo
                .write(&format!("root/{unit}.yaml"), world.kustomization_manifest(unit, &format!("path: ./{unit}")));
        }
        world
            .proxy()
            .inject(Fault::status(403).path(&format!("/kustomizations/{late}")).method("PATCH").sparing_dry_runs());
        world.push("First");
        world.kustomization("root", "{path: ./root, retryInterval: 1s}");
        world.wait(CONFIG_MAP, "shared", |it| it["data"]["value"] == early);
        await_next_second();
        world.proxy().clear_faults();

        world.wait_for(KUSTOMIZATION, late, conflict_with(&world, early));
        world.wait_for(KUSTOMIZATION, early, conflict_with(&world, late));
        assert_left_alone_by(&world, [early, late], "shared");
        value_of(&world, "shared")
    };
    assert_eq!(winner(["a", "b"]), winner(["b", "a"]));
}

#[test]
fn a_unit_cannot_strip_anothers_protection_and_prune_the_namespace() {
    let world = world();
    let protected =
        |name: &str| with_metadata(&namespace(name), "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}");
    let names = ["careful", "careless"].map(unique_name);
    let [of_careful, of_careless] = &names;
    world.repo.write("careful/1.yaml", protected(of_careful)).write("careless/1.yaml", namespace(of_careless));
    for unit in ["careful", "careless"] {
        world.deploy(unit, &format!("{{path: ./{unit}, targetNamespace: null}}"));
    }
    let uids = || names.each_ref().map(|name| uid(&world, NAMESPACE, name));
    let before = uids();

    world.repo.write("careful/2.yaml", protected(of_careless)).write("careless/2.yaml", namespace(of_careful));
    world.push("Declare both twice");
    for (unit, other) in [("careful", "careless"), ("careless", "careful")] {
        world.wait_for(KUSTOMIZATION, unit, conflict_with(&world, other).message(of_careful).message(of_careless));
    }
    assert_eq!(world.get(NAMESPACE, of_careful).annotation("kustomize.toolkit.fluxcd.io/prune"), "disabled");

    world.repo.remove("careless").write("careless/kustomization.yaml", "resources: []\n");
    roll_out_all(&world, &["careless", "careful"]);
    wait_for_entry(&world, "careful", &format!("Namespace/{of_careless}"), "owned");
    delete_unit(&world, "careless");
    delete_unit(&world, "careful");
    assert_eq!(uids(), before);
}
