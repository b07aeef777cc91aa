//! The promises, between Apps and beside Kustomizations.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, widget_definition, with_metadata};
use bowline_testbed::{Expect, Kind, WorldOptions, unique_name};

use super::*;
use crate::promises::support::*;
use crate::tenants::{ROLE_BINDING, await_orphan};
use crate::world_with;

#[test]
fn moves_keep_the_object_whichever_unit_fetches_first() {
    let world = world();
    for unit in ["flux", "one", "two"] {
        world.repo.write(&format!("{unit}/own.yaml"), config_map(unit, "red"));
    }
    world.repo.write("flux/moving.yaml", config_map("moving", "red"));
    world.deploy("flux", "path: ./flux");
    deploy(&world, "one", "");
    // Two fetches, of which one is the same repository under another spelling of its branch.
    let git = |reference: &str| json!({"git": {"url": world.repo.url(), "ref": reference, "subPath": "two"}});
    let fetch = json!([git("main"), git(&world.repo.head())]);
    deploy(&world, "two", &format!("fetch: {fetch}\ntemplate: [{{ytt: {{paths: ['0']}}}}]"));
    let before = uid(&world, CONFIG_MAP, "moving");
    let await_holder = |kind, unit| {
        let holder = id(&world, kind, unit);
        let moving = world.wait(CONFIG_MAP, "moving", |it| it.annotation("bowline.dev/owner").contains(&holder));
        assert_eq!(moving.uid(), before);
    };

    // Each time, only the unit that loses the object is told of the commit.
    world.repo.rename("flux/moving.yaml", "one/moving.yaml");
    world.roll_out("flux");
    await_holder(APP, "one");
    world.repo.rename("one/moving.yaml", "two/moving.yaml");
    await_success(&world, "one", &push(&world, "one"));
    await_holder(APP, "two");
    world.repo.rename("two/moving.yaml", "flux/moving.yaml");
    await_success(&world, "two", &push(&world, "two"));
    await_holder(KUSTOMIZATION, "flux");

    // To an App that the same commit creates, and that fetches nothing.
    let inline = json!([{"inline": {"paths": {"moving.yml": config_map("moving", "red")}}}]);
    world
        .repo
        .remove("flux/moving.yaml")
        .write("flux/app.yaml", manifest(&world, "nested", &format!("fetch: {inline}")));
    world.roll_out("flux");
    await_holder(APP, "nested");

    // A sibling that the commit breaks may be where the object has gone.
    world.repo.rename("one/own.yaml", "two/moved.yaml").write("one/new.yaml", config_map("new", "red"));
    world.repo.write("two/broken.yaml", "#@ fail(\"not yet\")\n");
    push(&world, "one");
    await_failure(&world, "one", "DeletionHeld", &[&id(&world, CONFIG_MAP, "one"), &id(&world, APP, "two")]);
    let kept = uid(&world, CONFIG_MAP, "one");
    world.repo.remove("two/broken.yaml");
    let commit = push(&world, "two");
    ["one", "two"].iter().for_each(|name| drop(await_success(&world, name, &commit)));
    assert_eq!(uid(&world, CONFIG_MAP, "one"), kept);
}

#[test]
fn conflicts_and_holds_are_reported_and_stop_no_dependent() {
    let world = world();
    world.repo.write("db/all.yml", config_map("shared", "red")).write("db/claim.yml", claim("data", "testbed"));
    deploy(&world, "db", "");
    wait_until_bound(&world, "data");
    world.repo.write("rival/all.yml", config_map("shared", "blue") + &config_map("own", "blue")).commit("Contest");
    declare(&world, "rival", "");
    await_failure(&world, "rival", "OwnershipConflict", &[&id(&world, APP, "db"), "all.yml:1"]);
    await_failure(&world, "db", "OwnershipConflict", &[&id(&world, APP, "rival")]);
    assert_eq!([value_of(&world, "shared"), value_of(&world, "own")], ["red", "blue"]);
    remove(&world, "rival");

    world.repo.remove("db/claim.yml").write("web/all.yaml", config_map("web", "red"));
    let revision = world.push("Drop the claim");
    world.apply(&with_metadata(
        &world.kustomization_manifest("web", "path: ./web"),
        "annotations: {bowline.dev/depends-on: App/db}",
    ));
    await_failure(
        &world,
        "db",
        "DeletionHeld",
        &[&id(&world, PERSISTENT_VOLUME_CLAIM, "data"), "bowline approve App/db"],
    );
    world.wait_for(KUSTOMIZATION, "web", Expect::ready().revision(&revision));
    world.bowline(&["approve", "App/db", "--yes"]).success();
    await_success(&world, "db", &revision);
    world.wait_gone(PERSISTENT_VOLUME_CLAIM, "data");
}

#[test]
fn a_parent_waits_for_its_app_and_removes_it_before_its_account() {
    let world = crate::world();
    world.repo.write("tenant/account.yaml", account(&world.namespace, ACCOUNT, "'*'"));
    world
        .repo
        .write("tenant/app.yaml", manifest(&world, "outer", ""))
        .write("tenant/own.yaml", config_map("own", "red"));
    world.repo.write("outer/app.yml", manifest(&world, "inner", ""));
    world.repo.write("inner/all.yml", deployment("web", "testbed/unready"));
    world.repo.write("later/all.yml", config_map("later", "red"));
    world.push("Add");
    world.kustomization("tenant", "{path: ./tenant, wait: true}");
    world.apply(&with_metadata(&manifest(&world, "later", ""), "annotations: {bowline.dev/depends-on: App/inner}"));
    await_state(&world, "outer", "Reconciling", |app| app.text("/status/conditions/0/message").contains("/inner"));
    await_state(&world, "later", "Reconciling", |app| app["status"]["conditions"][0]["reason"] == "DependencyNotReady");
    world.wait_for(KUSTOMIZATION, "tenant", Expect::condition("Ready", "Unknown").message("/outer"));
    assert_gone(&world, CONFIG_MAP, "later");

    world.repo.write("inner/all.yml", deployment("web", "web:1"));
    world.roll_out("tenant");
    assert_eq!(world.get(DEPLOYMENT, "web").text("/spec/template/spec/containers/0/image"), "web:1");
    await_success(&world, "later", &world.repo.head());
    remove(&world, "later");

    world.repo.remove("tenant/account.yaml").remove("tenant/app.yaml").remove("outer").remove("inner");
    world.roll_out("tenant");
    for (kind, name) in [(APP, "outer"), (APP, "inner"), (DEPLOYMENT, "web"), (SERVICE_ACCOUNT, ACCOUNT)] {
        world.wait_gone(kind, name);
    }
}

#[test]
fn an_app_without_a_working_account_can_be_deleted() {
    let flags = ["--default-service-account", "nobody"];
    let world = with_account(world_with(WorldOptions { controller_flags: &flags, ..WorldOptions::default() }));
    for name in ["never", "unbound", "lost"] {
        world.repo.write(&format!("{name}/all.yml"), config_map(name, "red"));
    }
    world.repo.commit("Add");
    declare(&world, "never", "serviceAccountName: null");
    await_failure(&world, "never", "ReconciliationFailed", &[&id(&world, SERVICE_ACCOUNT, "nobody"), "does not exist"]);
    remove(&world, "never");
    assert_gone(&world, CONFIG_MAP, "never");

    world.apply(&account(&world.namespace, "other", "configmaps"));
    deploy(&world, "unbound", "serviceAccountName: other");
    deploy(&world, "lost", "");
    world.delete(ROLE_BINDING, "other");
    await_right(&world.cluster, &world.namespace, "other", "configmaps", "no");
    world.delete(SERVICE_ACCOUNT, ACCOUNT);
    for name in ["unbound", "lost"] {
        remove(&world, name);
        await_orphan(&world, &[&id(&world, CONFIG_MAP, name)]);
        assert_eq!(value_of(&world, name), "red");
    }
}

#[test]
fn only_what_the_app_has_applied_is_deleted_with_it() {
    let (world, group) = (world(), format!("{}.example.com", unique_name("db")));
    let global = widget_definition(&group)
        .replace("Namespaced", "Cluster")
        .replace("Widget", "Global")
        .replace("widget", "global");
    world.cluster.apply("", &(global + &widget_definition(&group)));
    let names = ["globals", "widgets"].map(|plural| format!("crd/{plural}.{group}"));
    world.cluster.kubectl(&["wait", "--for=condition=Established", &names[0], &names[1]]).success();
    let api_version = format!("{group}/v1");
    let object =
        |kind: &str| format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: postgres}}}}\n---\n");
    let namesake = world.cluster.apply("", &object("Global")).remove(0);
    world.apply(&config_map("existing", "red"));
    world.repo.write("app/all.yml", object("Widget") + &config_map("existing", "red"));
    deploy(&world, "app", "");
    world.wait_for_event(APP, "app", &format!("{} adopted", id(&world, CONFIG_MAP, "existing")));

    // A label alone makes nothing the App's.
    let label = world.get(CONFIG_MAP, "existing").label("kapp.k14s.io/app").to_owned();
    world.apply(&with_metadata(&config_map("labelled", "red"), &format!("labels: {{kapp.k14s.io/app: '{label}'}}")));
    remove(&world, "app");
    assert_gone(&world, Kind(&api_version, "Widget"), "postgres");
    assert_eq!(world.cluster.get(Kind(&api_version, "Global"), "", "postgres"), namesake);
    assert_eq!(value_of(&world, "labelled"), "red");
}

#[test]
fn an_app_that_lost_its_ledger_and_then_its_objects_to_another_unit_leaves_no_record() {
    let world = world();
    world.repo.write("web/settings.yaml", config_map("settings", "red"));
    deploy(&world, "web", "");
    let ledger = world.list(SECRET).into_iter().find(|it| it.annotation("bowline.dev/unit").ends_with("/web")).unwrap();
    world.controller.kill();
    world.delete(SECRET, ledger.name());
    world.repo.remove("web").write("plain/settings.yaml", config_map("settings", "red")).commit("Move it");
    world.controller.spawn();
    await_failure(&world, "web", "FetchFailed", &[]);
    world.wait(SECRET, ledger.name(), |_| true);
    world.deploy("plain", "path: ./plain");
    world.get(CONFIG_MAP, "web.app");
    remove(&world, "web");
    assert_gone(&world, CONFIG_MAP, "web.app");
    world.get(CONFIG_MAP, "settings");
}
