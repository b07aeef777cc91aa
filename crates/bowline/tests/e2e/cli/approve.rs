//! `bowline approve`

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;

use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION, NAMESPACE, PERSISTENT_VOLUME_CLAIM as CLAIM};
use bowline_testbed::manifests::{config_map, namespace, with_metadata};
use bowline_testbed::{Expect, Fields, Output, World, unique_name};
use serde_json::json;

use super::{assert_says, cells, command, run};
use crate::world;

fn claim(name: &str) -> String {
    format!(
        "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: {name}\n\
         spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Mi}}}}}}\n"
    )
}

/// A unit `app` with a bound claim for each name, in a file of that name.
fn world_with_claims(names: &[&str]) -> World {
    let world = world();
    world.repo.write("settings.yaml", config_map("settings", "red"));
    for name in names {
        world.repo.write(&format!("{name}.yaml"), claim(name));
    }
    world.deploy("app", "wait: true");
    world
}

fn remove_and_await_hold(world: &World, name: &str) {
    world.repo.remove(&format!("{name}.yaml"));
    let revision = world.push("Remove a claim");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DeletionHeld").message(name).revision(&revision));
}

fn is_intact(world: &World, name: &str) -> bool {
    world.find(CLAIM, name).is_some_and(|claim| !claim.is_deleting())
}

/// Says yes, after `meanwhile` has run while the question is open. Returns the exit code and what was said after it.
fn approve_after(world: &World, meanwhile: impl FnOnce()) -> (Option<i32>, String) {
    let mut command = command(world, "approve ks/app");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut question, mut rest) =
        (BufReader::new(child.stderr.take().unwrap()), Vec::new(), String::new());
    stderr.read_until(b']', &mut question).unwrap();
    assert_says(&String::from_utf8_lossy(&question), &["[y/N]"]);
    meanwhile();
    child.stdin.take().unwrap().write_all(b"y\n").unwrap();
    stderr.read_to_string(&mut rest).unwrap();
    (child.wait().unwrap().code(), rest)
}

#[test]
fn it_shows_what_is_held_and_why_and_deletes_only_after_a_yes() {
    let world = world_with_claims(&["data"]);
    assert_says(&run(&world, "approve ks/app --yes").failure(1), &["nothing to approve"]);
    remove_and_await_hold(&world, "data");
    let (unit, held) =
        (format!("Kustomization/{}/app", world.namespace), format!("{}/{}/data", CLAIM.1, world.namespace));

    let declined = Output::with_input(&mut command(&world, "approve kustomization app"), "n\n");
    assert_eq!(
        cells(&declined.stdout),
        [["UNIT", "OBJECT", "STATE", "REASON"], [&unit, &held, "Held", "it holds data"]]
    );
    assert_says(&declined.failure(1), &["Delete 1 object?", "--yes"]);
    assert_says(&run(&world, "approve pvc/data --yes").failure(1), &["bowline approve Kustomization/app"]);
    assert_says(&run(&world, "approve ks/typo --yes").failure(1), &["no ledger of", "typo"]);
    assert_eq!(run(&world, "get orphans").success(), "", "a living unit's holds are in its status");
    world.reconcile(KUSTOMIZATION, "app");
    assert!(is_intact(&world, "data"));

    let approved = Output::with_input(&mut command(&world, &format!("approve {unit}")), "y\n");
    assert_says(&approved.stderr, &[&format!("{held} deleted")]);
    approved.success();
    assert_eq!(world.find(CLAIM, "data"), None);
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
}

#[test]
fn what_is_held_while_the_question_is_open_stays_held() {
    let world = world_with_claims(&["first", "second"]);
    remove_and_await_hold(&world, "first");
    let (code, said) = approve_after(&world, || remove_and_await_hold(&world, "second"));
    assert!(code == Some(0) && !said.contains("second"), "{said}");
    assert_eq!(world.find(CLAIM, "first"), None);
    assert_says(world.reconcile(KUSTOMIZATION, "app").condition("Ready").text("/message"), &["second"]);
    assert!(is_intact(&world, "second"));
}

#[test]
fn a_commit_reverted_while_the_question_is_open_keeps_the_object() {
    let world = world_with_claims(&["data"]);
    remove_and_await_hold(&world, "data");
    let (code, said) = approve_after(&world, || {
        world.repo.write("data.yaml", claim("data"));
        world.roll_out("app");
    });
    assert_eq!(code, Some(1), "{said}");
    assert_says(&said, &["data is not approved", "1 of 1"]);
    remove_and_await_hold(&world, "data");
    assert!(is_intact(&world, "data"));
}

#[test]
fn a_deleted_units_holds_are_listed_and_can_be_released() {
    let world = world_with_claims(&["data"]);
    let deleted = run(&world, "delete ks app -s");
    assert_says(&deleted.stderr, &["1 object is held", "bowline approve Kustomization/app"]);
    deleted.success();
    assert!(world.find(CONFIG_MAP, "settings").is_none() && is_intact(&world, "data"));
    assert_eq!(cells(&run(&world, "get orphans").success())[1][2..], ["Held", "it holds data"]);
    assert_says(&run(&world, "trace pvc/data").success(), &["Held", "app (deleted)", "data.yaml"]);
    for line in ["delete orphans --yes", "delete orphans pvc/data --yes"] {
        assert_says(&run(&world, line).failure(1), &["is held, not an orphan", "bowline approve"]);
    }

    run(&world, "approve ks/app -y").success();
    assert_eq!(world.find(CLAIM, "data"), None);
    assert_eq!(run(&world, "get orphans").success(), "");
}

#[test]
fn without_a_controller_it_claims_nothing_and_the_approval_stands() {
    let world = world_with_claims(&["data", "stuck"]);
    remove_and_await_hold(&world, "data");
    remove_and_await_hold(&world, "stuck");
    world.controller.stop();
    world.patch(CLAIM, "stuck", json!({"metadata": {"finalizers": ["example.com/backup"]}}));
    world.delete(CLAIM, "stuck");
    let said = run(&world, "approve ks/app --yes --timeout 5s").failure(1);
    assert_says(&said, &["has not acted on", "the approval stands", "no controller"]);
    assert_says(&said, &["stuck is being deleted", "example.com/backup"]);
    assert!(is_intact(&world, "data"));
    world.controller.restart();
    world.wait_gone(CLAIM, "data");
}

#[test]
fn a_deletion_that_a_finalizer_delays_is_not_called_done() {
    let world = world();
    world.repo.write("settings.yaml", config_map("settings", "red"));
    world.repo.write("data.yaml", with_metadata(&claim("data"), "finalizers: [example.com/backup]"));
    world.deploy("app", "wait: true");
    remove_and_await_hold(&world, "data");
    std::thread::scope(|scope| {
        let approve = scope.spawn(|| run(&world, "approve ks/app --yes"));
        world.wait(CLAIM, "data", Fields::is_deleting);
        world.reconcile(KUSTOMIZATION, "app");
        let was_waiting = !approve.is_finished();
        world.patch(CLAIM, "data", json!({"metadata": {"finalizers": null}}));
        approve.join().unwrap().success();
        assert!(was_waiting);
    });
}

#[test]
fn a_namespace_goes_with_the_foreign_objects_that_were_shown() {
    let (world, name) = (world(), unique_name("approved"));
    world.repo.write(
        "settings.yaml",
        with_metadata(&config_map("settings", "red"), &format!("namespace: {}", world.namespace)),
    );
    world.repo.write(&format!("{name}.yaml"), namespace(&name));
    world.deploy("app", "targetNamespace: null");
    world.cluster.apply(&name, &config_map("foreign", "red"));
    remove_and_await_hold(&world, &name);

    let approved = run(&world, "approve ks/app --yes");
    assert_says(&approved.stderr, &["takes everything in it", &format!("Namespace/{name} deleted")]);
    assert_says(&approved.success(), &[&format!("still contains ConfigMap/{name}/foreign")]);
    assert_eq!(world.find(NAMESPACE, &name), None);
}

#[test]
fn a_unit_that_cannot_build_is_pointed_out_before_the_question() {
    let world = world_with_claims(&["data"]);
    remove_and_await_hold(&world, "data");
    world.repo.write("broken.yaml", "a: [");
    world.push("Break the build");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed"));
    assert_says(&run(&world, "approve ks/app").failure(1), &["may delete nothing until", "broken.yaml"]);
}

#[test]
fn a_held_replacement_is_carried_out() {
    let world = world_with_claims(&["data"]);
    let old = world.get(CLAIM, "data");
    world.kustomization("app", "{wait: true, force: true}");
    world.repo.write("data.yaml", claim("data").replace("ReadWriteOnce", "ReadWriteMany"));
    world.push("Change what cannot be changed");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DeletionHeld"));

    assert_says(&run(&world, "approve ks/app --yes").success(), &["creating it anew"]);
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    let new = world.get(CLAIM, "data");
    assert!(new.uid() != old.uid() && new.text("/spec/accessModes/0") == "ReadWriteMany");
}

#[test]
fn a_suspended_unit_is_left_with_no_approval_lying_in_wait() {
    let world = world_with_claims(&["data"]);
    remove_and_await_hold(&world, "data");
    run(&world, "suspend ks app").success();
    assert_says(&run(&world, "approve ks/app --yes").failure(1), &["nothing has changed", "bowline resume"]);
    assert_says(&run(&world, "resume ks app").failure(1), &["it holds data"]);
    assert!(is_intact(&world, "data"));
}
