//! Uninstalling, and the changes that amount to it.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, job, namespace, widget_definition};
use bowline_testbed::{Expect, Fields, Kind, unique_name};
use serde_json::json;

use super::*;
use crate::promises::support::{assert_gone, claim, uid, value_of, wait_until_bound};

#[test]
fn an_uninstall_takes_the_objects_the_records_and_the_chart_and_holds_data() {
    let world = charted_world();
    let kept = with_metadata(&config_map("kept", "red"), "annotations: {helm.sh/resource-policy: keep}");
    let guard = hook(&job("goodbye", "testbed/fail"), "pre-delete", "");
    release(&world, &(config_map("main", "red") + &kept + &claim("data", "standard") + &guard), "");
    wait_until_bound(&world, "data");

    world.delete(HELM_RELEASE, "app");
    expect(&world, Expect::not_ready("UninstallFailed").message("goodbye").message("disableHooks"));
    assert_eq!(value_of(&world, "main"), "red");
    world.patch(HELM_RELEASE, "app", json!({"spec": {"uninstall": {"disableHooks": true}}}));
    world.wait_gone(HELM_RELEASE, "app");
    assert!(
        world.find(CONFIG_MAP, "main").is_none()
            && statuses(&world, "app").is_empty()
            && world.list(HELM_CHART).is_empty()
    );
    assert!(world.find(CONFIG_MAP, "kept").is_some() && !world.get(PERSISTENT_VOLUME_CLAIM, "data").is_deleting());
    world.bowline(&["approve", "hr/app", "--yes"]).success();
    world.wait_gone(PERSISTENT_VOLUME_CLAIM, "data");
}

#[test]
fn history_is_kept_on_request_and_a_suspended_release_is_left_whole() {
    let world = charted_world();
    release(&world, &config_map("main", "red"), "uninstall: {keepHistory: true, deletionPropagation: foreground}");
    delete_release(&world);
    assert!(world.find(CONFIG_MAP, "main").is_none() && statuses(&world, "app") == ["uninstalled"]);

    release(&world, &config_map("main", "red"), "");
    declare(&world, &config_map("main", "blue"), "suspend: true");
    delete_release(&world);
    assert!(value_of(&world, "main") == "red" && statuses(&world, "app") == ["uninstalled", "deployed"]);
    assert!(world.bowline(&["get", "orphans"]).success().contains("main"));
}

#[test]
fn a_new_release_name_replaces_the_release_and_holds_its_data() {
    let world = charted_world();
    let manifests = config_map("{{ .Release.Name }}-own", "red")
        + &config_map("fixed", "red")
        + &claim("{{ .Release.Name }}-data", "standard");
    release(&world, &manifests, "");
    wait_until_bound(&world, "app-data");
    let fixed = uid(&world, CONFIG_MAP, "fixed");

    declare(&world, &manifests, "releaseName: other");
    expect(&world, Expect::not_ready("DeletionHeld").message("app-data"));
    assert_gone(&world, CONFIG_MAP, "app-own");
    assert_eq!((uid(&world, CONFIG_MAP, "fixed"), value_of(&world, "other-own")), (fixed, "red".into()));
    assert!(statuses(&world, "app").is_empty() && statuses(&world, "other") == ["deployed"]);
    assert!(!world.get(PERSISTENT_VOLUME_CLAIM, "app-data").is_deleting());
}

#[test]
fn a_release_whose_hook_refuses_its_deletion_is_not_replaced() {
    let world = charted_world();
    let manifests = config_map("{{ .Release.Name }}", "red") + &hook(&job("confirm", "testbed/fail"), "pre-delete", "");
    release(&world, &manifests, "");
    declare(&world, &manifests, "releaseName: other");
    expect(&world, Expect::not_ready("InstallFailed").message("confirm"));
    assert!(
        value_of(&world, "app") == "red"
            && statuses(&world, "app") == ["deployed"]
            && statuses(&world, "other").is_empty()
    );
}

#[test]
fn an_upgrade_does_not_take_a_definition_that_has_instances() {
    let (world, group) = (charted_world(), format!("{}.example.com", unique_name("helm")));
    release(&world, &widget_definition(&group), "");
    world.apply(&format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: theirs}}}}"));
    declare(&world, &config_map("main", "red"), "");
    expect(&world, Expect::not_ready("DeletionHeld").message("theirs"));
    assert!(!world.get(Kind(&format!("{group}/v1"), "Widget"), "theirs").is_deleting());
}

#[test]
fn deleting_a_release_from_a_bucket_takes_its_kustomization_and_that_ones_namespace() {
    let (world, foo) = (crate::world(), unique_name("foo"));
    world.repo.write("namespace.yaml", namespace(&foo));
    world.push("Add the namespace");
    let kustomization =
        world.kustomization_manifest("inner", "targetNamespace: null").replace("fluxcd.io/v1\n", "fluxcd.io/v1beta1\n");
    let bucket = bowline_testbed::S3Bucket::create();
    bucket
        .put("chart/Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0}")
        .put("chart/templates/ks.yaml", kustomization)
        .publish();
    let spec = json!({"interval": "10m", "bucketName": bucket.name, "endpoint": bucket.endpoint, "insecure": true});
    world.apply(
        &json!({"apiVersion": BUCKET.0, "kind": BUCKET.1, "metadata": {"name": "my-bucket"}, "spec": spec}).to_string(),
    );

    let source = format!("Bucket/my-bucket.{}", world.namespace);
    world.bowline(&["create", "hr", "test-hr", "--chart", "./chart", "--source", &source]).success();
    assert!(world.cluster.find(NAMESPACE, "", &foo).is_some());
    assert!(world.bowline(&["get", "hr"]).success().contains("1.0.0"));
    assert!(world.bowline(&["tree", "hr", "test-hr"]).success().contains(&foo));
    world.bowline(&["delete", "hr", "test-hr", "-s"]).success();
    assert!(world.find(KUSTOMIZATION, "inner").is_none());
    world.cluster.wait_gone(NAMESPACE, "", &foo);
}

#[test]
fn a_release_acts_only_as_its_account_and_goes_before_it() {
    let world = charted_world();
    let rights = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant}}\n---\n\
        {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant}, subjects: [{kind: ServiceAccount, name: tenant}],
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}\n---\n";
    let declare = |manifests: &str| {
        world.repo.write(
            "tenant/all.yaml",
            rights.to_owned() + &manifest(&world, "app", manifests, "serviceAccountName: tenant"),
        );
        world.deploy("tenant", "path: ./tenant");
    };
    declare("{{ lookup `v1` `Secret` `kube-system` `` }}");
    expect(&world, Expect::not_ready("InstallFailed").message("forbidden"));
    declare(&with_metadata(&config_map("escape", "red"), "namespace: kube-system"));
    expect(&world, Expect::not_ready("InstallFailed").message("escape").message("forbidden"));
    declare(&config_map("main", "red"));
    expect(&world, Expect::ready());

    world.delete(KUSTOMIZATION, "tenant");
    world.wait_gone(SERVICE_ACCOUNT, "tenant");
    assert!(world.find(CONFIG_MAP, "main").is_none() && statuses(&world, "app").is_empty());
}
