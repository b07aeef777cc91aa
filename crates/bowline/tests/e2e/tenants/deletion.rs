//! Credentials outlive the units that need them, and nothing falls back to the controller's rights.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, with_metadata};
use bowline_testbed::{Expect, Fields, World, eventually};
use serde_json::json;

use super::{ROLE, ROLE_BINDING, account, await_orphan, await_right};
use crate::promises::support::{delete_unit, deploy_folders, ledger_secret};
use crate::world;

fn tenant_unit(world: &World, name: &str) -> String {
    world.kustomization_manifest(name, &format!("path: ./{name}\nserviceAccountName: {name}"))
}

#[test]
fn a_tenant_removed_in_one_commit_finishes_before_its_credentials_go() {
    let world = world();
    // `near` has its account in the same unit, `far` in another, and an object that is slow to go.
    let near = account(&world.namespace, "near", "configmaps") + &tenant_unit(&world, "near");
    let slow = with_metadata(&config_map("of-far", "red"), "finalizers: [example.com/slow]");
    world.repo.write("near/a.yaml", config_map("of-near", "red")).write("far/a.yaml", slow);
    world.repo.write("units/near.yaml", near).write("units/keep.yaml", config_map("keep-1", "red"));
    world.repo.write("more/far.yaml", tenant_unit(&world, "far")).write("more/keep.yaml", config_map("keep-2", "red"));
    world.repo.write("rights/far.yaml", account(&world.namespace, "far", "configmaps"));
    world.repo.write("rights/keep.yaml", config_map("keep-3", "red"));
    deploy_folders(&world, &["units", "more", "rights"]);
    for unit in ["near", "far"] {
        world.wait_for(KUSTOMIZATION, unit, Expect::ready());
    }

    world.repo.remove("units/near.yaml").remove("more/far.yaml").remove("rights/far.yaml");
    let revision = world.push("Remove both tenants");
    world.wait_for(KUSTOMIZATION, "units", Expect::ready().revision(&revision));
    assert!(world.find(CONFIG_MAP, "of-near").is_none() && world.find(ROLE_BINDING, "near").is_none());
    world.wait(CONFIG_MAP, "of-far", Fields::is_deleting);
    let held = Expect::not_ready("DeletionHeld").message("still needed to finish deleting Kustomization/");
    world.wait_for(KUSTOMIZATION, "rights", held.revision(&revision));
    for kind in [SERVICE_ACCOUNT, ROLE, ROLE_BINDING] {
        world.get(kind, "far");
    }

    world.patch(CONFIG_MAP, "of-far", json!({"metadata": {"finalizers": null}}));
    for kind in [SERVICE_ACCOUNT, ROLE, ROLE_BINDING] {
        world.wait_gone(kind, "far");
    }
    assert_eq!(world.bowline(&["get", "orphans"]).success(), "");
}

#[test]
fn without_its_credentials_a_deleted_unit_leaves_orphans_and_goes() {
    let world = world();
    let cases = [("no-account", SERVICE_ACCOUNT), ("no-binding", ROLE_BINDING), ("by-hand", SERVICE_ACCOUNT)];
    for (name, _) in cases {
        world.apply(&account(&world.namespace, name, "configmaps"));
        world.repo.write(&format!("{name}/a.yaml"), config_map(name, "red"));
        world.deploy(name, &format!("path: ./{name}\nserviceAccountName: {name}"));
    }
    cases.iter().for_each(|(name, kind)| world.delete(*kind, name));
    await_right(&world.cluster, &world.namespace, "no-binding", "configmaps", "no");
    for (name, _) in cases {
        delete_unit(&world, name);
        world.wait_for_event(KUSTOMIZATION, name, "its credentials were gone");
        await_orphan(&world, &[&format!("ConfigMap/{}/{name}", world.namespace), "credentials"]);
    }

    world.delete(CONFIG_MAP, "by-hand");
    eventually("the ledger of by-hand to go", || ledger_secret(&world, "by-hand").is_none());

    // The ledger alone remembers the account, and not even a request to delete gets the controller's rights.
    world.controller.restart();
    let refused = world.bowline(&["delete", "orphans", "--yes"]).failure(1);
    assert!(refused.contains("2 of 2 objects not deleted") && refused.contains("--forget"), "{refused}");
    world.bowline(&["delete", "orphans", "configmap/no-account", "--forget", "--yes"]).success();
    assert!(["no-account", "no-binding"].iter().all(|name| world.find(CONFIG_MAP, name).is_some()));

    world.apply(&account(&world.namespace, "no-binding", "configmaps"));
    await_right(&world.cluster, &world.namespace, "no-binding", "configmaps", "yes");
    world.bowline(&["delete", "orphans", "configmap/no-binding", "--yes"]).success();
    assert!(world.find(CONFIG_MAP, "no-binding").is_none());
}

#[test]
fn a_unit_keeps_its_own_rights_and_another_may_take_them_away() {
    let world = world();
    let rights = account(&world.namespace, "own", "'*'");
    world.apply(&rights);
    world.repo.write("own/rights.yaml", rights).write("own/a.yaml", config_map("a", "red"));
    world.repo.write("platform/rights.yaml", account(&world.namespace, "guest", "configmaps"));
    world.repo.write("platform/b.yaml", config_map("b", "red")).write("guest/c.yaml", config_map("c", "red"));
    deploy_folders(&world, &["platform"]);
    for name in ["own", "guest"] {
        world.deploy(name, &format!("path: ./{name}\nserviceAccountName: {name}"));
    }

    world.repo.remove("own/rights.yaml").remove("platform/rights.yaml");
    let revision = world.push("Remove both");
    world.wait_for(KUSTOMIZATION, "platform", Expect::ready().revision(&revision));
    let held = Expect::not_ready("DeletionHeld").message("would lose its rights").revision(&revision);
    world.wait_for(KUSTOMIZATION, "own", held);
    for kind in [SERVICE_ACCOUNT, ROLE, ROLE_BINDING] {
        assert!(world.find(kind, "own").is_some() && world.find(kind, "guest").is_none(), "{kind:?}");
    }
}
