//! Held deletions, ownership conflicts and orphans.

use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION, PERSISTENT_VOLUME_CLAIM as CLAIM};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Browser, Expect, World};

use super::Page;
use crate::promises::support::{assert_gone, claim, deploy_folders, id, push_and_hold, uid};
use crate::world;

const LISTED: &str = ".leftovers td:first-child strong";

/// A unit `app` with a bound claim for each name, in a file of that name.
pub(super) fn deploy_claims(world: &World, names: &[&str]) {
    world.repo.write("settings.yaml", config_map("settings", "red"));
    for name in names {
        world.repo.write(&format!("{name}.yaml"), claim(name, "standard"));
    }
    world.deploy("app", "wait: true");
}

pub(super) fn remove_and_hold(world: &World, name: &str) {
    world.repo.remove(&format!("{name}.yaml"));
    push_and_hold(world, "app", &[name]);
}

/// After a whole run of the unit, which would have acted on an approval.
#[track_caller]
pub(super) fn assert_kept(world: &World, names: &[&str]) {
    world.reconcile(KUSTOMIZATION, "app");
    for name in names {
        uid(world, CLAIM, name);
    }
}

#[test]
fn a_held_deletion_is_approved_for_exactly_what_is_ticked() {
    let world = world();
    deploy_claims(&world, &["first", "second"]);
    let page = Page::open(&world);
    page.wait_for_all("h1", &["Everything is ready"]);
    remove_and_hold(&world, "first");
    remove_and_hold(&world, "second");
    page.activate("a.onward", "2 deletions are held");
    page.wait_for(".leftovers tr", &["first", "PersistentVolumeClaim", "it holds data", "first.yaml:1"]);

    page.activate("button", "Approve");
    page.wait_for("dialog[open]", &[&id(&world, CLAIM, "first"), &id(&world, CLAIM, "second"), "its data"]);
    page.wait_for(":focus", &["Cancel"]);
    page.press(Browser::ENTER);
    page.wait_for_all("dialog", &[]);
    assert_kept(&world, &["first", "second"]);

    page.activate("button", "Approve");
    page.type_into("dialog li:last-child input", "", " ");
    page.confirm("Delete 1 object");
    page.wait_for_success();
    assert_gone(&world, CLAIM, "first");
    assert_kept(&world, &["second"]);
    page.wait_for_all(LISTED, &["second"]);

    // The hold outlives its unit.
    world.delete(KUSTOMIZATION, "app");
    world.wait_gone(KUSTOMIZATION, "app");
    page.wait_for(".decision h3", &["app", "Deleted"]);
    page.activate("button", "Approve");
    page.confirm("Delete 1 object");
    page.wait_for_success();
    assert_gone(&world, CLAIM, "second");
    page.wait_for(".empty", &["Nothing needs a decision"]);
    page.assert_no_errors();
}

#[test]
fn an_approval_is_refused_if_the_list_has_changed_since_it_was_shown() {
    let world = world();
    deploy_claims(&world, &["first", "second"]);
    remove_and_hold(&world, "second");
    let page = Page::open(&world);
    page.go_to("Needs a decision");
    page.activate("button", "Approve");
    page.wait_for_all("dialog li strong", &[&id(&world, CLAIM, "second")]);

    // The row that was confirmed is now that of another claim.
    remove_and_hold(&world, "first");
    page.wait_for_all(LISTED, &["first", "second"]);
    assert_eq!(page.texts("dialog li strong"), [id(&world, CLAIM, "second")]);
    page.confirm("Delete 1 object");
    page.wait_for_refusal(&["the list has changed since it was shown, so nothing was done"]);
    assert_kept(&world, &["first", "second"]);
}

#[test]
fn a_conflict_is_explained_and_orphans_are_deleted_or_forgotten() {
    let world = world();
    world.repo.write("holder/all.yaml", config_map("shared", "red"));
    world.repo.write("rival/all.yaml", config_map("shared", "blue"));
    world.repo.write("loose/all.yaml", ["kept", "stray", "waste"].map(|name| config_map(name, "red")).concat());
    deploy_folders(&world, &["holder"]);
    world.deploy("loose", "{path: ./loose, prune: false}");
    world.repo.write("loose/all.yaml", config_map("kept", "red"));
    world.roll_out("loose");
    world.kustomization("rival", "path: ./rival");
    world.wait_for(KUSTOMIZATION, "rival", Expect::not_ready("OwnershipConflict"));

    let page = Page::open(&world);
    page.go_to("Needs a decision");
    page.wait_for(".decision", &["holder and rival", "/shared is declared differently", "rival/all.yaml:1"]);
    page.wait_for(".leftovers tr", &["stray", "it left the source while pruning was off"]);
    page.wait_for(".bar nav a", &["Needs a decision 3"]);

    page.activate("button", "Delete");
    page.type_into("dialog li:first-child input", "", " ");
    page.confirm("Delete 1 orphan");
    page.wait_for_success();
    assert_gone(&world, CONFIG_MAP, "waste");
    page.wait_for_all(LISTED, &["stray"]);
    page.activate("button", "Forget");
    page.confirm("Forget 1 orphan");
    page.wait_for_all(LISTED, &[]);
    world.reconcile(KUSTOMIZATION, "loose");
    uid(&world, CONFIG_MAP, "stray");
    page.assert_no_errors();
}
