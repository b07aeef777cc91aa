//! What a failed or killed run created is still removed when it leaves Git.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, namespace, workload};
use bowline_testbed::{Expect, Fault, World, unique_name};

use super::support::*;

const REPLICA_SET: Kind = Kind("apps/v1", "ReplicaSet");

fn deployed(spec: &str) -> World {
    let world = proxied_world();
    world.repo.write("kept.yaml", in_namespace(&config_map("kept", "red"), &world.namespace));
    world.deploy("app", spec);
    world
}

fn real_write(status: u16, path: &str) -> Fault {
    Fault::status(status).method("PATCH").path(path).sparing_dry_runs()
}

#[test]
fn a_revert_removes_what_a_half_failed_commit_created() {
    let world = deployed("targetNamespace: null");
    let name = unique_name("half");
    let replica_set = in_namespace(&workload("ReplicaSet", "web", "web:1"), &name);
    let push_and_fail = |cause| {
        let failed = Expect::not_ready("ReconciliationFailed").revision(&world.push("Add"));
        world.wait_for(KUSTOMIZATION, "app", failed.message(cause));
    };
    world.repo.write("new.yaml", namespace(&name) + &with_spec(&replica_set, "replicas: -1"));
    push_and_fail("spec.replicas");
    assert_gone(&world, NAMESPACE, &name);

    world.proxy().inject(real_write(403, "/replicasets/web"));
    world.repo.write("new.yaml", namespace(&name) + &replica_set);
    push_and_fail("injected");
    uid(&world, NAMESPACE, &name);
    assert!(world.cluster.find(REPLICA_SET, &name, "web").is_none());

    world.repo.remove("new.yaml");
    world.roll_out("app");
    world.wait_gone(NAMESPACE, &name);
}

#[test]
fn after_a_crash_in_mid_apply_a_revert_removes_what_was_made_and_spares_a_namesake() {
    let world = deployed("");
    world.proxy().inject(real_write(503, "/configmaps/unanswered").after_forwarding());
    world.proxy().inject(real_write(503, "/configmaps/namesake"));
    world.repo.write("new.yaml", ["answered", "unanswered", "namesake"].map(|name| config_map(name, "red")).concat());
    world.push("Add three");
    // From the first write on, nothing more reaches the ledger: it has only the intent to go by.
    world.wait(CONFIG_MAP, "unanswered", |_| true);
    world.proxy().inject(Fault::status(503).method("PUT").path("/secrets/"));
    world.wait(CONFIG_MAP, "answered", |_| true);
    world.controller.kill();

    world.apply(&config_map("namesake", "by hand"));
    world.repo.remove("new.yaml");
    let revision = world.push("Revert");
    world.proxy().clear_faults();
    world.controller.restart();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
    assert_gone(&world, CONFIG_MAP, "answered");
    assert_gone(&world, CONFIG_MAP, "unanswered");
    assert_eq!(value_of(&world, "namesake"), "by hand");
}

#[test]
fn a_crash_in_mid_prune_or_mid_finalizer_forgets_nothing() {
    let world = deployed("");
    let crash_between = |gone: &str, refused: &str, start: &dyn Fn()| {
        world.proxy().inject(Fault::status(503).method("DELETE").path(&format!("/configmaps/{refused}")));
        start();
        world.wait_gone(CONFIG_MAP, gone);
        world.controller.kill();
        uid(&world, CONFIG_MAP, refused);
        world.proxy().clear_faults();
        world.controller.restart();
        world.wait_gone(CONFIG_MAP, refused);
    };
    world.repo.write("pruned.yaml", config_maps("pruned", 2)).write("last.yaml", config_maps("last", 2));
    world.roll_out("app");
    crash_between("pruned-0", "pruned-1", &|| {
        world.repo.remove("pruned.yaml");
        world.push("Remove two");
    });
    crash_between("last-0", "last-1", &|| world.delete(KUSTOMIZATION, "app"));
    world.wait_gone(KUSTOMIZATION, "app");
}

#[test]
fn nothing_is_created_or_deleted_while_the_ledger_cannot_be_written() {
    let world = deployed("retryInterval: 1s");
    world.proxy().inject(Fault::status(403).method("PUT").path("/secrets/"));
    world.repo.write("kept.yaml", config_map("new", "red"));
    let revision = world.push("Replace");
    world.wait_for(KUSTOMIZATION, "app", Expect::condition("Ready", "False").revision(&revision).message("ledger"));
    assert_gone(&world, CONFIG_MAP, "new");
    uid(&world, CONFIG_MAP, "kept");

    world.proxy().clear_faults();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
    assert_gone(&world, CONFIG_MAP, "kept");
}
