//! Change groups and rules.

use std::fs;

use bowline_testbed::kinds::{CONFIG_MAP, CRD, DEPLOYMENT, JOB, NAMESPACE};
use bowline_testbed::manifests::{config_map, deployment, job, namespace, widget_definition, with_metadata};
use bowline_testbed::{Kind, Output, Process, eventually, scratch_folder, unique_name};
use serde_json::json;

use super::{APP_LABEL, Shop, annotated, assert_has, secret};

#[track_caller]
fn assert_in_order(output: Output, events: &[&str]) {
    let place = |event: &&str| output.stderr.find(event).unwrap_or_else(|| panic!("no {event:?} in {output}"));
    assert!(events.iter().map(place).is_sorted(), "{events:?} are out of order in {output}");
    output.success();
}

#[test]
fn an_upsert_waits_until_a_deleted_object_has_gone() {
    let shop = Shop::new();
    let old = annotated(&config_map("old", "red"), &["change-group: old"]);
    shop.deploy(&with_metadata(&old, "finalizers: [example.com/slow]"));
    let new = annotated(&config_map("new", "red"), &["change-rule: upsert after deleting old"]);

    assert_has(&shop.try_deploy(&new, "--wait-timeout 1s").failure(1), &["still being deleted", "example.com/slow"]);
    assert!(shop.find(CONFIG_MAP, "new").is_none());
    assert_has(&shop.kapp("list").success(), &["false"]);

    shop.patch(CONFIG_MAP, "old", json!({"metadata": {"finalizers": null}}));
    shop.deploy(&new);
    assert_eq!(shop.names(CONFIG_MAP), ["new"]);

    // The rule may be on the object that goes, where only the cluster still has it.
    shop.deploy(&annotated(&config_map("new", "red"), &["change-rule: delete before upserting next"]));
    let next = annotated(&config_map("next", "red"), &["change-group: next"]);
    assert_in_order(shop.try_deploy(&next, ""), &["/new deleted", "/next created"]);
}

#[test]
fn a_failed_migration_keeps_back_what_follows_it_on_every_try() {
    let shop = Shop::new();
    let manifests = |image: &str| {
        let web = ["change-rule: upsert after upserting schema", "change-rule.down: delete before deleting schema"];
        annotated(&deployment("web", "web:1"), &web)
            + &annotated(&job("migrate", image), &["change-group: schema", "update-strategy: fallback-on-replace"])
    };
    for _ in 0..2 {
        assert_has(&shop.try_deploy(&manifests("testbed/fail"), "").failure(1), &["/migrate: it failed"]);
        assert!(shop.find(DEPLOYMENT, "web").is_none());
    }
    assert_in_order(shop.try_deploy(&manifests("migrate:2"), ""), &["/migrate recreated", "/web created"]);
    assert_eq!(shop.get(JOB, "migrate")["status"]["succeeded"], 1);
    assert_in_order(shop.kapp("delete -a shop -y"), &["/web deleted", "/migrate deleted"]);

    let member = |name: &str, other: &str| {
        let rules = [format!("change-group: {name}"), format!("change-rule: upsert after upserting {other}")];
        annotated(&config_map(name, "red"), &[&rules[0], &rules[1]])
    };
    let cycle = shop.try_deploy(&(member("hen", "egg") + &member("egg", "hen")), "").failure(1);
    assert_has(&cycle, &["stdin:1", "cycle", "\"upsert after upserting egg\"", "\"upsert after upserting hen\""]);
    assert!(shop.names(CONFIG_MAP).is_empty());
}

#[test]
fn definitions_come_first_and_go_last() {
    let (shop, inner, group) = (Shop::new(), unique_name("inner"), format!("{}.example.com", unique_name("kapp")));
    let widget = format!("apiVersion: {group}/v1\nkind: Widget\nmetadata: {{name: gear, namespace: {inner}}}\n---\n");
    // Its guard lists every kind, which other tests add and remove meanwhile.
    let unguarded = with_metadata(&namespace(&inner), "annotations: {bowline.dev/guard: 'off'}");
    let manifests = widget + &unguarded + &widget_definition(&group);

    let deployed = shop.try_deploy(&manifests, "");
    assert_in_order(deployed, &[&format!("widgets.{group} created"), "/gear created"]);
    let deleted = shop.kapp("delete -a shop -y --filter-kind Widget,CustomResourceDefinition");
    assert_in_order(deleted, &["/gear deleted", &format!("widgets.{group} deleted")]);
    assert!(shop.cluster.find(CRD, "", &format!("widgets.{group}")).is_none());
    shop.kapp("delete -a shop -y --wait=false").success();
    eventually("the Namespace to be deleted", || {
        shop.cluster.find(NAMESPACE, "", &inner).is_none_or(|it| it["metadata"]["deletionTimestamp"].is_string())
    });
}

#[test]
fn a_write_waits_for_a_webhook_that_comes_up_during_the_deploy() {
    let (shop, folder) = (Shop::new(), scratch_folder());
    let (file, log) = (folder.path().join("app.yml"), folder.path().join("log"));
    let manifests = annotated(&secret("go", ""), &["exists: ''", "change-group: go"])
        + &annotated(&config_map("late", "red"), &["change-rule: upsert after upserting go"]);
    fs::write(&file, manifests).unwrap();
    let mut deploy = Process::spawn(&mut shop.kapp_command(&format!("deploy -a shop -y -f {}", file.display())), &log);
    let wait_for = |part: &str| eventually(part, || fs::read_to_string(&log).unwrap().contains(part));
    wait_for("/go: not found");

    let (name, kind) = (&shop.namespace, Kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"));
    let webhook = json!({
        "name": "down.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": {"namespace": name, "name": "absent"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
        "objectSelector": {"matchExpressions": [{"key": APP_LABEL, "operator": "Exists"}]},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}],
    });
    let configuration =
        json!({"apiVersion": kind.0, "kind": kind.1, "metadata": {"name": name}, "webhooks": [webhook]});
    shop.cluster.try_apply("test", "", &configuration).unwrap();
    let probe = json!({"metadata": {"name": "probe", "labels": {APP_LABEL: "1"}}});
    let path = format!("/api/v1/namespaces/{name}/configmaps?dryRun=All");
    eventually("the webhook to count", || shop.cluster.request("POST", &path, Some(&probe)).is_err());
    shop.apply(&secret("go", ""));
    wait_for("down.example.com");

    shop.cluster.delete(kind, "", name);
    assert!(eventually("the deploy to end", || deploy.exit_status()).success());
    assert_eq!(shop.names(CONFIG_MAP), ["late"]);
}
