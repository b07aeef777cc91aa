//! A rollback passes the same guards as a commit, and a pinned unit is a sibling and a child like any other.

use bowline_testbed::kinds::*;

use super::*;
use crate::promises::support::*;
use crate::world;

#[test]
fn a_rollback_that_would_delete_a_bound_claim_is_held() {
    let world = world();
    deploy_colours(&world, ["red"]);
    world.repo.write("app/data.yaml", claim("data", "standard"));
    deploy_colours(&world, ["blue"]);
    let data = wait_until_bound(&world, "data");
    let said = world.bowline(&["rollback", "ks/app"]).failure(1);
    assert_says(&said, &["is not complete", "it holds data", "Not at the source's head"]);
    assert_eq!((value_of(&world, "main"), uid(&world, PERSISTENT_VOLUME_CLAIM, "data")), ("red".into(), data));

    world.bowline(&["approve", "ks/app", "--yes"]).success();
    world.wait_for(KUSTOMIZATION, "app", rolled_back());
}

#[test]
fn a_sibling_neither_waits_for_a_pinned_unit_nor_deletes_what_it_wants() {
    let world = world();
    world.repo.write("a/own.yaml", config_map("a", "red")).write("a/moved.yaml", config_map("moved", "red"));
    world.repo.write("b/own.yaml", config_map("b", "red")).write("b/spare.yaml", config_map("spare", "red"));
    deploy_folders(&world, &["a", "b"]);
    let moved = uid(&world, CONFIG_MAP, "moved");
    world.repo.rename("a/moved.yaml", "b/moved.yaml").remove("b/spare.yaml");
    roll_out_all(&world, &["a", "b"]);
    world.wait(CONFIG_MAP, "moved", |it| it.label("kustomize.toolkit.fluxcd.io/name") == "b");

    // Both revisions have the object, so undoing half of the move must not delete it.
    assert_says(&world.bowline(&["rollback", "ks/b"]).failure(1), &["moved: it existed before"]);
    world.bowline(&["rollback", "ks/a"]).success();
    world.wait_for(KUSTOMIZATION, "b", rolled_back());
    assert_eq!((owner(&world, CONFIG_MAP, "moved"), uid(&world, CONFIG_MAP, "moved")), ("a".into(), moved.clone()));

    // This prunes beside a pinned sibling, which has the object that it wants again.
    world.controller.restart();
    world.bowline(&["resume", "ks", "b", "--wait=false"]).success();
    world.wait_gone(CONFIG_MAP, "spare");
    world.bowline(&["resume", "ks", "a"]).success();
    world.wait(CONFIG_MAP, "moved", |it| it.label("kustomize.toolkit.fluxcd.io/name") == "b");
    assert_eq!(uid(&world, CONFIG_MAP, "moved"), moved);
}

#[test]
fn an_object_on_its_way_to_a_unit_survives_that_units_rollback() {
    let world = world();
    for unit in ["from", "blocked", "broken"] {
        world.repo.write(&format!("{unit}/own.yaml"), config_map(unit, "red"));
    }
    world.repo.write("from/one.yaml", config_map("one", "red")).write("from/two.yaml", config_map("two", "red"));
    deploy_folders(&world, &["from", "blocked", "broken"]);
    let uids = || ["one", "two"].map(|name| uid(&world, CONFIG_MAP, name));
    let before = uids();
    world.kustomization("blocked", "{path: ./blocked, dependsOn: [{name: absent}]}");
    world.wait_for(KUSTOMIZATION, "blocked", Expect::not_ready("DependencyNotReady"));
    world.repo.rename("from/one.yaml", "blocked/one.yaml").rename("from/two.yaml", "broken/two.yaml");
    world.repo.write("broken/own.yaml", "kind: [");
    push_and_hold(&world, "from", &["two", "cannot be rendered"]);

    world.bowline(&["rollback", "ks/blocked"]).success();
    world.bowline(&["rollback", "ks/broken"]).success();
    world.controller.restart();
    world.wait_for(KUSTOMIZATION, "from", Expect::not_ready("DeletionHeld").message("is rolled back, and has never"));
    world.reconcile(KUSTOMIZATION, "from");
    assert_eq!(uids(), before);

    world.kustomization("blocked", "path: ./blocked");
    world.repo.write("broken/own.yaml", config_map("broken", "red"));
    roll_out_all(&world, &["from", "blocked", "broken"]);
    assert_eq!(uids(), before);
    assert_eq!(["one", "two"].map(|name| owner(&world, CONFIG_MAP, name)), ["blocked", "broken"]);
}

#[test]
fn a_parent_leaves_the_pin_alone_and_is_not_ready_over_it() {
    let world = world();
    world.repo.write("root/app.yaml", world.kustomization_manifest("app", "path: ./app"));
    for colour in ["red", "blue"] {
        world.repo.write("app/main.yaml", config_map("main", colour)).write("root/own.yaml", config_map("own", colour));
        world.deploy("root", "{path: ./root, wait: true}");
    }
    world.bowline(&["rollback", "ks/app"]).success();
    world.wait_for(KUSTOMIZATION, "root", Expect::condition("Ready", "Unknown").message("Kustomization/"));

    world.patch(KUSTOMIZATION, "app", serde_json::json!({"spec": {"interval": "3m"}}));
    world.wait(KUSTOMIZATION, "app", |it| it["spec"]["interval"] != "3m");
    assert!(rolled_back().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    assert_eq!(value_of(&world, "main"), "red");

    world.bowline(&["rollback", "ks/root"]).success();
    assert_eq!([value_of(&world, "own"), value_of(&world, "main")], ["red", "red"]);
}
