//! What an account's unit can read, write and learn.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Expect, Fields};

use super::{account, await_right, grant};
use crate::promises::support::{await_a_run, claim, value_of, wait_until_bound};
use crate::world;

const AS_TENANT: &str = "serviceAccountName: tenant";

#[test]
fn writes_health_checks_and_variables_have_the_accounts_rights_alone() {
    let world = world();
    let user = format!("system:serviceaccount:{}:tenant", world.namespace);
    world.apply(&account(&world.namespace, "tenant", "configmaps"));
    world.apply("{apiVersion: v1, kind: Secret, metadata: {name: private}, stringData: {word: hush-hush}}");
    world.repo.write("a.yaml", config_map("a", "red")).write("b.yaml", config_map("b", "red"));
    world.deploy("app", AS_TENANT);
    await_a_run(&world, "a");

    world.repo.write("a.yaml", config_map("a", "blue")).write("web.yaml", deployment("web", "web:1"));
    let refused = Expect::not_ready("ReconciliationFailed").message(&user).message("deployments");
    world.wait_for(KUSTOMIZATION, "app", refused.revision(&world.push("Overreach")));
    assert!(world.find(DEPLOYMENT, "web").is_none());
    assert_eq!(value_of(&world, "a"), "red");

    // It may not list volume claims, and still prunes.
    world.repo.remove("web.yaml").remove("b.yaml").write("a.yaml", config_map("a", "${word}"));
    world.roll_out("app");
    assert!(world.find(CONFIG_MAP, "b").is_none());

    let check =
        format!("healthChecks: [{{apiVersion: v1, kind: Secret, name: private, namespace: {}}}]", world.namespace);
    world.kustomization("app", &format!("{AS_TENANT}\n{check}"));
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("ReconciliationFailed").message(&user).message("private"));

    // The controller's render of the same files is not reused for the account.
    let variables = "postBuild: {substituteFrom: [{kind: Secret, name: private, optional: true}]}";
    world.deploy("app", variables);
    assert_eq!(value_of(&world, "a"), "hush-hush");
    world.kustomization("app", &format!("{AS_TENANT}\n{variables}"));
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed").message(&user).message("private"));

    world.kustomization("app", "serviceAccountName: 'a:b'");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("ReconciliationFailed").message("not a valid name"));
}

#[test]
fn a_claim_that_the_account_may_not_see_holds_a_deletion_and_is_not_named() {
    let world = world();
    world.apply(&account(&world.namespace, "tenant", "configmaps"));
    world.repo.write("a.yaml", config_map("a", "red")).write("b.yaml", config_map("b", "red"));
    world.deploy("app", AS_TENANT);
    let owner = format!(
        "ownerReferences: [{{apiVersion: v1, kind: ConfigMap, name: b, uid: {}}}]",
        world.get(CONFIG_MAP, "b").uid()
    );
    world.apply(&with_metadata(&claim("ledgers-of-finance", "standard"), &owner));
    wait_until_bound(&world, "ledgers-of-finance");

    world.repo.remove("b.yaml");
    let held = Expect::not_ready("DeletionHeld").message("may not list").revision(&world.push("Remove"));
    assert!(!world.wait_for(KUSTOMIZATION, "app", held).to_string().contains("finance"));

    world.apply(&grant(&world.namespace, "tenant", "configmaps, persistentvolumeclaims"));
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DeletionHeld").message("ledgers-of-finance"));
    assert!(!world.get(CONFIG_MAP, "b").is_deleting());
}

#[test]
fn declaring_an_object_without_the_right_to_write_it_troubles_no_other_unit() {
    let world = world();
    world.apply(&account(&world.namespace, "tenant", "services"));
    let own = world.git.repository("tenant");
    own.write("a.yaml", config_map("a", "tenant")).commit("Declare");
    world.source("tenant", &format!("url: {}", own.url()));
    world.kustomization("intruder", &format!("{AS_TENANT}\nsourceRef: {{kind: GitRepository, name: tenant}}"));
    world.wait_for(KUSTOMIZATION, "intruder", Expect::not_ready("ReconciliationFailed").message("forbidden"));

    // The older claim neither wins the object, nor contests it, nor keeps it from being pruned.
    world.repo.write("a.yaml", config_map("a", "platform")).write("b.yaml", config_map("b", "platform"));
    world.deploy("platform", "");
    assert_eq!(value_of(&world, "a"), "platform");
    world.repo.remove("a.yaml");
    world.roll_out("platform");
    assert!(world.find(CONFIG_MAP, "a").is_none());

    world.apply(&grant(&world.namespace, "tenant", "configmaps"));
    await_right(&world.cluster, &world.namespace, "tenant", "configmaps", "yes");
    world.poke(KUSTOMIZATION, "intruder");
    world.wait_for(KUSTOMIZATION, "intruder", Expect::ready());
    world.repo.write("a.yaml", config_map("a", "platform"));
    world.wait_for(KUSTOMIZATION, "platform", Expect::not_ready("OwnershipConflict").revision(&world.push("Contest")));
}
