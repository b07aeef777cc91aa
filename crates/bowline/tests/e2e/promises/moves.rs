//! An object that one commit moves between units keeps its UID.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fault, Fields, World};
use serde_json::json;

use super::support::*;
use crate::world;

/// Writes the folders `a` and `b`, each with a ConfigMap that stays and one, `from-a` or `from-b`, that can move.
fn write_siblings(world: &World) {
    for unit in ["a", "b"] {
        world.repo.write(&format!("{unit}/stays.yaml"), config_map(&format!("stays-in-{unit}"), "red"));
        world.repo.write(&format!("{unit}/from-{unit}.yaml"), config_map(&format!("from-{unit}"), "red"));
    }
}

/// A world with the siblings deployed, and the UID of `from-a`.
fn siblings(spec_of_b: &str) -> (World, String) {
    let world = world();
    write_siblings(&world);
    deploy_folders(&world, &["a"]);
    world.deploy("b", &format!("path: ./b\n{spec_of_b}"));
    let before = uid(&world, CONFIG_MAP, "from-a");
    (world, before)
}

fn move_to_b(world: &World) {
    world.repo.rename("a/from-a.yaml", "b/from-a.yaml");
}

/// Waits until `b` has the object and `a` has let go of it.
#[track_caller]
fn assert_arrived(world: &World, before: &str) {
    for unit in ["b", "a"] {
        world.wait_for(KUSTOMIZATION, unit, Expect::ready().revision(&world.repo.head()));
    }
    // If `b` ran first, it was ready as a sharer and takes the object over a moment later.
    wait_for_entry(world, "a", &id(world, CONFIG_MAP, "from-a"), "");
    assert_eq!(owner(world, CONFIG_MAP, "from-a"), "b");
    assert_eq!(uid(world, CONFIG_MAP, "from-a"), before);
}

/// Moves one object each way in one commit, so that one of them meets each order of the two units.
#[track_caller]
fn assert_swap_keeps_both(world: &World, before: &str) {
    let other = uid(world, CONFIG_MAP, "from-b");
    move_to_b(world);
    world.repo.rename("b/from-b.yaml", "a/from-b.yaml");
    world.push("Swap");
    assert_arrived(world, before);
    wait_for_entry(world, "b", &id(world, CONFIG_MAP, "from-b"), "");
    assert_eq!((uid(world, CONFIG_MAP, "from-b"), owner(world, CONFIG_MAP, "from-b")), (other, "a".to_owned()));
}

#[test]
fn siblings_swap_objects_and_the_new_owner_prunes_them() {
    let (world, before) = siblings("");
    assert_swap_keeps_both(&world, &before);

    world.repo.remove("b/from-a.yaml");
    roll_out_all(&world, &["a", "b"]);
    assert_gone(&world, CONFIG_MAP, "from-a");
}

#[test]
fn a_move_to_or_from_a_dependent_does_not_deadlock() {
    let (world, before) = siblings("dependsOn: [{name: a}]");
    assert_swap_keeps_both(&world, &before);
}

#[test]
fn an_object_that_changes_as_it_moves_is_no_conflict() {
    let (world, before) = siblings("dependsOn: [{name: a}]");
    world.repo.remove("a/from-a.yaml").write("b/from-a.yaml", config_map("from-a", "blue"));
    world.repo.remove("b/from-b.yaml").write("a/from-b.yaml", config_map("from-b", "blue"));
    world.push("Swap and change");
    assert_arrived(&world, &before);
    assert_eq!(["from-a", "from-b"].map(|name| value_of(&world, name)), ["blue", "blue"]);
    assert_eq!(events(&world, "OwnershipConflict").len(), 0);
}

#[test]
fn an_object_moves_between_parent_and_child_and_into_a_child_that_is_new() {
    let world = world();
    write_siblings(&world);
    world.repo.write("a/child.yaml", world.kustomization_manifest("b", "path: ./b"));
    deploy_folders(&world, &["a"]);
    world.wait_for(KUSTOMIZATION, "b", Expect::ready());
    assert_swap_keeps_both(&world, &uid(&world, CONFIG_MAP, "from-a"));

    let before = uid(&world, CONFIG_MAP, "stays-in-a");
    world.repo.write("a/new.yaml", world.kustomization_manifest("new", "path: ./new"));
    world.repo.write("new/newer.yaml", world.kustomization_manifest("newer", "path: ./newer"));
    world.repo.rename("a/stays.yaml", "newer/stays.yaml");
    roll_out_all(&world, &["a", "new", "newer"]);
    wait_for_entry(&world, "a", &id(&world, CONFIG_MAP, "stays-in-a"), "");
    assert_eq!(uid(&world, CONFIG_MAP, "stays-in-a"), before);
    assert_eq!(owner(&world, CONFIG_MAP, "stays-in-a"), "newer");
}

#[test]
fn a_move_into_a_suspended_sibling_waits_for_it() {
    let (world, before) = siblings("");
    world.patch(KUSTOMIZATION, "b", json!({"spec": {"suspend": true}}));
    move_to_b(&world);
    world.repo.write("a/stays.yaml", config_map("replacement", "red"));
    world.roll_out("a");
    assert_gone(&world, CONFIG_MAP, "stays-in-a");
    world.controller.restart();
    world.reconcile(KUSTOMIZATION, "a");
    assert_eq!(uid(&world, CONFIG_MAP, "from-a"), before);
    assert_eq!(owner(&world, CONFIG_MAP, "from-a"), "a");

    world.patch(KUSTOMIZATION, "b", json!({"spec": {"suspend": false}}));
    assert_arrived(&world, &before);
}

#[test]
fn an_object_that_leaves_a_blocked_sibling_before_it_arrived_is_not_forgotten() {
    let (world, before) = siblings("");
    world.kustomization("b", "{path: ./b, dependsOn: [{name: absent}]}");
    world.wait_for(KUSTOMIZATION, "b", Expect::not_ready("DependencyNotReady"));
    move_to_b(&world);
    world.roll_out("a");
    assert_eq!(uid(&world, CONFIG_MAP, "from-a"), before);

    world.repo.remove("b/from-a.yaml");
    world.roll_out("a");
    world.wait_gone(CONFIG_MAP, "from-a");
}

#[test]
fn a_move_into_a_sibling_that_the_commit_breaks_is_held_and_blocks_no_dependent() {
    let (world, before) = siblings("");
    world.repo.write("after/a.yaml", config_map("after", "red"));
    world.deploy("after", "{path: ./after, dependsOn: [{name: a}]}");
    move_to_b(&world);
    world.repo.write("b/broken.yaml", "a: b: c\n").write("after/a.yaml", config_map("after", "blue"));
    push_and_hold(&world, "a", &[&id(&world, CONFIG_MAP, "from-a"), &id(&world, KUSTOMIZATION, "b")]);
    world.wait_for(KUSTOMIZATION, "after", Expect::ready().revision(&world.repo.head()));
    assert_eq!(uid(&world, CONFIG_MAP, "from-a"), before);

    world.repo.remove("b/broken.yaml");
    world.push("Mend");
    assert_arrived(&world, &before);
}

#[test]
fn a_move_made_while_the_controller_was_down_waits_for_a_sibling_that_is_broken_or_refused() {
    let (world, before) = siblings("");
    world.controller.kill();
    move_to_b(&world);
    world.repo.write("b/bad.yaml", "a: b: c\n").commit("Move and break");
    world.controller.restart();
    push_and_hold(&world, "a", &[&id(&world, KUSTOMIZATION, "b")]);
    world.controller.restart();
    push_and_hold(&world, "a", &[&id(&world, KUSTOMIZATION, "b")]);

    world.repo.write("b/bad.yaml", config_map("Not A Name", "red"));
    world.roll_out("a");
    world.wait_for(KUSTOMIZATION, "b", Expect::not_ready("ReconciliationFailed"));
    world.repo.remove("b/bad.yaml");
    world.push("Mend");
    assert_arrived(&world, &before);
}

#[test]
fn a_sibling_that_was_broken_before_holds_nothing() {
    let (world, _) = siblings("");
    world.repo.write("b/broken.yaml", "a: b: c\n");
    world.roll_out("a");
    world.wait_for(KUSTOMIZATION, "b", Expect::not_ready("BuildFailed"));

    world.repo.remove("a/from-a.yaml").write("a/spare.yaml", config_map("spare", "red"));
    world.roll_out("a");
    assert_gone(&world, CONFIG_MAP, "from-a");

    world.controller.kill();
    world.repo.remove("a/spare.yaml");
    let revision = world.push("Remove another");
    world.controller.restart();
    world.wait_for(KUSTOMIZATION, "a", Expect::ready().revision(&revision));
    assert_gone(&world, CONFIG_MAP, "spare");
}

#[test]
fn an_object_added_to_a_broken_sibling_survives_a_later_commit_that_drops_it_from_its_holder() {
    let (world, before) = siblings("");
    world.repo.write("b/broken.yaml", "a: b: c\n").write("b/from-a.yaml", config_map("from-a", "red"));
    let revision = world.push("Share it, and break the sharer");
    world.wait_for(KUSTOMIZATION, "a", Expect::ready().revision(&revision));
    world.wait_for(KUSTOMIZATION, "b", Expect::not_ready("BuildFailed"));

    world.repo.remove("a/from-a.yaml").write("a/spare.yaml", config_map("spare", "red"));
    let revision = world.push("Drop it");
    world.wait_for(KUSTOMIZATION, "a", Expect::not_ready("DeletionHeld").revision(&revision));

    world.repo.remove("b/broken.yaml");
    let revision = world.push("Mend");
    for unit in ["a", "b"] {
        world.wait_for(KUSTOMIZATION, unit, Expect::ready().revision(&revision));
    }
    assert_eq!(uid(&world, CONFIG_MAP, "from-a"), before);
}

#[test]
fn a_move_between_two_sources_of_one_url_waits_for_the_one_that_lags() {
    let world = world();
    write_siblings(&world);
    deploy_folders(&world, &["a"]);
    world.source("other", "");
    world.kustomization("b", "{path: ./b, sourceRef: {kind: GitRepository, name: other}}");
    world.wait_for(KUSTOMIZATION, "b", Expect::ready());
    let before = uid(&world, CONFIG_MAP, "from-a");

    move_to_b(&world);
    let revision = world.push("Move");
    let verdicts = [Expect::ready(), Expect::not_ready("DeletionHeld")].map(|it| it.revision(&revision));
    world.wait(KUSTOMIZATION, "a", |it| verdicts.iter().any(|verdict| verdict.is_met_by(it)));
    assert_eq!(uid(&world, CONFIG_MAP, "from-a"), before);

    world.poke(GIT_REPOSITORY, "other");
    assert_arrived(&world, &before);
}

#[test]
fn a_renamed_unit_keeps_its_objects_and_one_event_says_so() {
    let world = world();
    world.repo.write("app/all.yaml", config_map("settings", "red") + &claim("data", "fast"));
    world.repo.write("root/app.yaml", world.kustomization_manifest("old", "path: ./app"));
    deploy_folders(&world, &["root"]);
    world.wait_for(KUSTOMIZATION, "old", Expect::ready());
    let before = [uid(&world, CONFIG_MAP, "settings"), wait_until_bound(&world, "data")];

    world.repo.write("root/app.yaml", world.kustomization_manifest("new", "path: ./app"));
    roll_out_all(&world, &["root", "new"]);
    world.wait_gone(KUSTOMIZATION, "old");
    let objects = [(CONFIG_MAP, "settings"), (PERSISTENT_VOLUME_CLAIM, "data")];
    for (kind, name) in objects {
        wait_for_entry(&world, "old", &id(&world, kind, name), "");
        assert_eq!(owner(&world, kind, name), "new");
    }
    assert_eq!(objects.map(|(kind, name)| uid(&world, kind, name)), before);

    let event = wait_for_reason(&world, "OwnershipTransferred", &id(&world, KUSTOMIZATION, "old"));
    assert!(objects.iter().all(|(kind, name)| event.text("/message").contains(&id(&world, *kind, name))), "{event:#}");
    assert_eq!(events(&world, "OwnershipTransferred").len(), 1);
}

#[test]
fn a_unit_renamed_together_with_its_folder_keeps_its_objects() {
    let world = world();
    world.repo.write("old/a.yaml", config_map("settings", "red")).write("old/b.yaml", config_map("spare", "red"));
    world.repo.write("root/app.yaml", world.kustomization_manifest("old", "path: ./old"));
    deploy_folders(&world, &["root"]);
    world.wait_for(KUSTOMIZATION, "old", Expect::ready());
    let before = uid(&world, CONFIG_MAP, "settings");

    world.repo.remove("old/b.yaml").rename("old", "new");
    world.repo.write("root/app.yaml", world.kustomization_manifest("new", "path: ./new"));
    roll_out_all(&world, &["root", "new"]);
    world.wait_gone(KUSTOMIZATION, "old");
    world.wait_gone(CONFIG_MAP, "spare");
    assert_eq!(uid(&world, CONFIG_MAP, "settings"), before);
}

#[test]
fn children_trade_folders_even_if_their_parent_is_slow_to_tell_them() {
    let world = proxied_world();
    write_siblings(&world);
    let children = |[of_a, of_b]: [&str; 2]| {
        let child = |unit, folder| world.kustomization_manifest(unit, &format!("path: ./{folder}"));
        world.repo.write("root/children.yaml", child("a", of_a) + &child("b", of_b));
    };
    children(["a", "b"]);
    deploy_folders(&world, &["root"]);
    roll_out_all(&world, &["a", "b"]);
    let before = uid(&world, CONFIG_MAP, "from-a");

    world.proxy().inject(Fault::status(429).method("PATCH").path("/kustomizations/b?").sparing_dry_runs().times(1));
    children(["b", "a"]);
    world.roll_out("root");
    assert_arrived(&world, &before);
    wait_for_entry(&world, "b", &id(&world, CONFIG_MAP, "from-b"), "");
    assert_eq!(owner(&world, CONFIG_MAP, "from-b"), "a");
    assert!(world.proxy().requests().iter().all(|it| it.method != "DELETE" || !it.path.contains("/configmaps/")));
}

#[test]
fn a_unit_moves_to_another_parent_without_being_finalized() {
    let (world, _) = siblings("");
    world.repo.write("a/child.yaml", world.kustomization_manifest("child", "path: ./child"));
    world.repo.write("child/a.yaml", config_map("settings", "red"));
    roll_out_all(&world, &["a", "child"]);
    let uids = || [uid(&world, KUSTOMIZATION, "child"), uid(&world, CONFIG_MAP, "settings")];
    let before = uids();

    world.repo.rename("a/child.yaml", "b/child.yaml");
    roll_out_all(&world, &["a", "b", "child"]);
    wait_for_entry(&world, "a", &id(&world, KUSTOMIZATION, "child"), "");
    assert_eq!(uids(), before);
}
