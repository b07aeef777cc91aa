//! Apply, prune, finalizers and what a Kustomization reports.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, namespace, widget_definition};
use bowline_testbed::{Expect, Fault, Fields, WorldOptions, eventually, unique_name};
use serde_json::{Value, json};

use crate::{world, world_with};

fn inventory(kustomization: &Value) -> Vec<String> {
    let entries = kustomization.items("/status/inventory/entries").iter();
    let mut entries: Vec<_> = entries.map(|entry| format!("{} {}", entry.text("/id"), entry.text("/v"))).collect();
    entries.sort();
    entries
}

#[test]
fn applied_objects_carry_flux_labels_and_field_manager_and_both_marks() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "red"));
    world.deploy("app", "");

    let settings = world.get(CONFIG_MAP, "settings");
    assert_eq!(settings["data"]["value"], "red");
    assert_eq!(settings.label("kustomize.toolkit.fluxcd.io/name"), "app");
    assert_eq!(settings.label("kustomize.toolkit.fluxcd.io/namespace"), world.namespace);
    assert!(settings["metadata"]["labels"]["bowline.dev/managed"].is_string());
    assert!(!settings.annotation("bowline.dev/owner").is_empty());
    let managers = settings.items("/metadata/managedFields").iter();
    let managers: Vec<_> = managers.map(|it| (it.text("/manager"), it.text("/operation"))).collect();
    assert_eq!(managers, [("kustomize-controller", "Apply")]);
}

#[test]
fn the_status_has_the_fields_that_flux_clients_read() {
    let world = world();
    let role = format!("system:{}", unique_name("reader"));
    world.repo.write("app.yaml", config_map("settings", "red") + &deployment("web", "web:1"));
    world.repo.write(
        "role.yaml",
        format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: {role}\n"),
    );
    let app = world.deploy("app", "");

    let revision = format!("main@sha1:{}", world.repo.head());
    assert_eq!(app.condition("Ready")["reason"], "ReconciliationSucceeded");
    assert_eq!(app.condition("Ready")["message"], format!("Applied revision: {revision}"));
    assert!(app.condition("Reconciling").is_null() && app.condition("Stalled").is_null(), "{app:#}");
    assert_eq!(app["status"]["lastAppliedRevision"], revision);
    assert_eq!(app["status"]["lastAttemptedRevision"], revision);
    assert_eq!(app["status"]["observedGeneration"], app["metadata"]["generation"]);
    assert_eq!(app["metadata"]["finalizers"], json!(["finalizers.fluxcd.io"]));
    let namespace = &world.namespace;
    assert_eq!(
        inventory(&app),
        [
            format!("_{}_rbac.authorization.k8s.io_ClusterRole v1", role.replace(':', "__")),
            format!("{namespace}_settings__ConfigMap v1"),
            format!("{namespace}_web_apps_Deployment v1"),
        ]
    );
    let writer = app.items("/metadata/managedFields").iter().find(|it| it["subresource"] == "status").unwrap();
    assert_eq!(writer["manager"], "gotk-kustomize-controller");
}

#[test]
fn kubectl_can_wait_for_ready() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "red"));
    world.kustomization("app", "");
    world.push("Add the settings");
    world.kubectl(&["wait", "--for=condition=Ready", "--timeout=2m", "gitrepo/repo", "ks/app"]).success();
    world.get(CONFIG_MAP, "settings");
    assert!(world.kubectl(&["get", "ks"]).success().contains("Applied revision: main@sha1:"));
}

#[test]
fn a_commit_changes_objects_in_place_and_drops_fields() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "red").replace("\ndata:", "\ndata:\n  extra: here"));
    world.deploy("app", "");
    let before = world.get(CONFIG_MAP, "settings");
    assert_eq!(before["data"]["extra"], "here");

    world.repo.write("app.yaml", config_map("settings", "blue"));
    world.roll_out("app");
    let after = world.get(CONFIG_MAP, "settings");
    assert_eq!(after["data"], json!({"value": "blue"}));
    assert_eq!(after.uid(), before.uid());
}

#[test]
fn a_rename_in_git_removes_the_old_object() {
    let world = world();
    world.repo.write("app.yaml", config_map("old", "red"));
    world.deploy("app", "");
    world.repo.write("app.yaml", config_map("new", "red"));
    let app = world.roll_out("app");

    assert!(world.find(CONFIG_MAP, "old").is_none());
    world.get(CONFIG_MAP, "new");
    assert_eq!(inventory(&app), [format!("{}_new__ConfigMap v1", world.namespace)]);
}

#[test]
fn nothing_is_pruned_with_prune_off() {
    let world = world();
    world.repo.write("kept.yaml", config_map("kept", "red")).write("dropped.yaml", config_map("dropped", "red"));
    world.deploy("app", "prune: false");
    world.repo.remove("dropped.yaml");
    let app = world.roll_out("app");

    assert!(!world.get(CONFIG_MAP, "dropped").is_deleting());
    assert_eq!(inventory(&app), [format!("{}_kept__ConfigMap v1", world.namespace)]);
}

#[test]
fn deleting_the_kustomization_removes_what_it_made_and_nothing_else() {
    let world = world();
    world.apply(&config_map("bystander", "red"));
    world.repo.write("app.yaml", config_map("settings", "red") + &deployment("web", "web:1"));
    world.deploy("app", "wait: true");

    world.kubectl(&["delete", "ks/app", "--timeout=2m"]).success();
    assert!(world.find(CONFIG_MAP, "settings").is_none());
    assert!(world.find(DEPLOYMENT, "web").is_none());
    eventually("the Pods to go", || world.list(POD).is_empty());
    world.get(CONFIG_MAP, "bystander");
}

#[test]
fn what_happened_while_the_controller_was_down_is_caught_up() {
    let world = world();
    world.repo.write("a/kept.yaml", config_map("kept", "red")).write("a/dropped.yaml", config_map("dropped", "red"));
    world.repo.write("b/other.yaml", config_map("other", "red"));
    world.deploy("a", "path: ./a");
    world.deploy("b", "path: ./b");
    let kept = world.get(CONFIG_MAP, "kept");

    assert!(world.controller.stop().success(), "SIGTERM is an orderly end");
    world.repo.remove("a/dropped.yaml");
    let revision = world.push("Drop one");
    world.delete(KUSTOMIZATION, "b");
    world.controller.restart();

    world.wait_for(KUSTOMIZATION, "a", Expect::ready().revision(&revision));
    world.wait_gone(KUSTOMIZATION, "b");
    assert!(world.find(CONFIG_MAP, "dropped").is_none() && world.find(CONFIG_MAP, "other").is_none());
    assert_eq!(world.get(CONFIG_MAP, "kept").uid(), kept.uid());
}

#[test]
fn namespaces_and_definitions_come_before_what_needs_them() {
    let world = world();
    let (home, group) = (unique_name("home"), format!("{}.example.com", unique_name("stages")));
    world
        .repo
        .write("a.yaml", format!("apiVersion: {group}/v1\nkind: Widget\nmetadata: {{name: one, namespace: {home}}}"));
    world.repo.write("y.yaml", namespace(&home)).write("z.yaml", widget_definition(&group));
    let app = world.deploy("app", "targetNamespace: null");

    world.cluster.get(Kind(&format!("{group}/v1"), "Widget"), &home, "one");
    let outcomes: Vec<_> = app.items("/status/history").iter().map(|it| it.text("/lastReconciledStatus")).collect();
    assert_eq!(outcomes, ["ReconciliationSucceeded"], "the first attempt succeeds");
}

#[test]
fn a_kustomization_can_make_and_remove_another() {
    let world = world();
    world.repo.write("root/child.yaml", world.kustomization_manifest("child", "path: ./child"));
    world.repo.write("root/own.yaml", config_map("own", "red")).write("child/app.yaml", config_map("nested", "red"));
    world.deploy("root", "{path: ./root, wait: true}");
    assert!(Expect::ready().is_met_by(&world.get(KUSTOMIZATION, "child")));
    assert_eq!(world.get(CONFIG_MAP, "nested").label("kustomize.toolkit.fluxcd.io/name"), "child");

    world.repo.remove("root/child.yaml");
    world.roll_out("root");
    world.wait_gone(KUSTOMIZATION, "child");
    assert!(world.find(CONFIG_MAP, "nested").is_none());
}

#[test]
fn history_counts_repeats_and_keeps_the_last_five() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "0"));
    let first = world.deploy("app", "")["status"]["history"][0].clone();
    assert!(first.text("/digest").starts_with("sha256:"), "{first:#}");
    assert_eq!(first["lastReconciledStatus"], "ReconciliationSucceeded");
    assert_eq!(first["metadata"]["revision"], format!("main@sha1:{}", world.repo.head()));
    for field in ["firstReconciled", "lastReconciled", "lastReconciledDuration"] {
        assert!(first[field].is_string(), "{first:#}");
    }

    let repeated = world.reconcile(KUSTOMIZATION, "app");
    let [entry] = repeated.items("/status/history") else { panic!("{repeated:#}") };
    assert_eq!((&entry["digest"], &entry["firstReconciled"]), (&first["digest"], &first["firstReconciled"]));
    assert!(entry["totalReconciliations"].as_u64() > first["totalReconciliations"].as_u64());

    for value in 1..=5 {
        world.repo.write("app.yaml", config_map("settings", &value.to_string()));
        world.roll_out("app");
    }
    let app = world.get(KUSTOMIZATION, "app");
    let history = app.items("/status/history");
    assert_eq!(history.len(), 5);
    assert_eq!(history[0]["metadata"]["revision"], app["status"]["lastAppliedRevision"]);
    assert!(history.iter().all(|entry| entry["digest"] != first["digest"]));
}

#[test]
fn events_say_what_changed() {
    let world = world();
    let said =
        |what: &str| world.wait_for_event(KUSTOMIZATION, "app", &format!("ConfigMap/{}/{what}", world.namespace));
    world.repo.write("app.yaml", config_map("settings", "red") + &config_map("spare", "red"));
    let app = world.deploy("app", "");
    let created = said("settings created");
    assert_eq!(created["type"], "Normal");
    assert_eq!(created["involvedObject"]["uid"], app.uid());
    assert_eq!(created.annotation("kustomize.toolkit.fluxcd.io/revision"), app.text("/status/lastAppliedRevision"));

    world.repo.write("app.yaml", config_map("settings", "blue"));
    world.roll_out("app");
    said("settings configured");
    said("spare deleted");
}

#[test]
fn an_unchanged_object_is_not_written_again() {
    let world = world_with(WorldOptions { proxy: true, ..WorldOptions::default() });
    world.repo.write("app.yaml", config_map("settings", "red") + &deployment("web", "web:1"));
    world.deploy("app", "wait: true");
    let object_writes = || {
        let requests = world.proxy().take_requests().into_iter().filter(|it| it.is_write()).map(|it| it.path);
        requests.filter(|path| path.contains("/configmaps") || path.contains("/deployments")).collect::<Vec<_>>()
    };
    assert!(!object_writes().is_empty());

    world.reconcile(KUSTOMIZATION, "app");
    world.repo.write("README.md", "No manifest changes.");
    world.roll_out("app");
    world.controller.restart();
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(object_writes(), [""; 0]);
}

#[test]
fn throttling_and_lost_answers_only_delay_a_commit() {
    let world = world_with(WorldOptions { proxy: true, ..WorldOptions::default() });
    world.repo.write("app.yaml", config_map("old", "red"));
    world.deploy("app", "retryInterval: 1s");

    let proxy = world.proxy();
    proxy.inject(Fault::status(429).method("PATCH").path("/configmaps/new").times(1));
    proxy.inject(
        Fault::status(503).method("PATCH").path("/configmaps/new").sparing_dry_runs().after_forwarding().times(1),
    );
    proxy.inject(Fault::status(500).method("DELETE").path("/configmaps/old").times(1));
    world.repo.write("app.yaml", config_map("new", "red"));
    world.roll_out("app");

    assert!(world.find(CONFIG_MAP, "old").is_none());
    world.get(CONFIG_MAP, "new");
    assert_eq!(proxy.requests().iter().filter(|request| request.was_faulted).count(), 3);
}

#[test]
fn resources_written_through_old_api_versions_work_and_lose_no_field() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "red"));
    let revision = world.push("Add the settings");
    let manifest = world.kustomization_manifest("app", "{namePrefix: old-, deletionPolicy: Delete}");
    world.apply(&manifest.replace("fluxcd.io/v1", "fluxcd.io/v1beta1"));
    let current = world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
    world.get(CONFIG_MAP, "old-settings");

    for version in ["v1beta1", "v1beta2"] {
        let old = world.get(Kind(&format!("kustomize.toolkit.fluxcd.io/{version}"), "Kustomization"), "app");
        assert_eq!((&old["spec"], inventory(&old)), (&current["spec"], inventory(&current)));
        let source = world.get(Kind(&format!("source.toolkit.fluxcd.io/{version}"), "GitRepository"), "repo");
        assert_eq!(source.text("/status/artifact/revision"), revision);
    }
}
