//! How objects are created, updated and deleted, and those that the app does not write.

use bowline_testbed::Fields;
use bowline_testbed::kinds::{CONFIG_MAP, JOB};
use bowline_testbed::manifests::{config_map, job, with_metadata};
use serde_json::json;

use super::{Shop, annotated, assert_has, label, operations};

#[test]
fn update_strategies() {
    let shop = Shop::new();
    let manifests = |value: &str, image: &str| {
        annotated(&config_map("always", value), &["update-strategy: always-replace"])
            + &annotated(&config_map("mutable", value), &["update-strategy: fallback-on-replace"])
            + &annotated(&config_map("skipped", value), &["update-strategy: skip"])
            + &annotated(&job("fixed", image), &["update-strategy: fallback-on-replace"])
            + &job("plain", "job:1")
    };
    let uids = || {
        [(CONFIG_MAP, "always"), (CONFIG_MAP, "mutable"), (CONFIG_MAP, "skipped"), (JOB, "fixed")]
            .map(|(kind, name)| shop.uid(kind, name))
    };
    shop.deploy(&manifests("red", "job:1"));
    let first = uids();
    assert!(operations(&shop.deploy(&manifests("red", "job:1"))).is_empty());
    assert_eq!(uids(), first);

    shop.deploy(&manifests("blue", "job:2"));
    let kept: Vec<_> = uids().iter().zip(&first).map(|(now, before)| now == before).collect();
    assert_eq!(kept, [false, true, true, false]);
    let values = ["always", "mutable", "skipped"].map(|name| shop.get(CONFIG_MAP, name)["data"]["value"].clone());
    assert_eq!(values, ["blue", "blue", "red"]);

    let plain = shop.uid(JOB, "plain");
    assert_has(&shop.try_deploy(&job("plain", "job:2"), "").failure(1), &["immutable", "update-strategy"]);
    shop.try_deploy(&job("plain", "job:2"), "--apply-default-update-strategy fallback-on-replace").success();
    assert_ne!(shop.uid(JOB, "plain"), plain);
    assert!(shop.names(CONFIG_MAP).is_empty());

    let misspelt = annotated(&config_map("a", "red"), &["update-strategy: replace"]);
    assert_has(&shop.try_deploy(&misspelt, "").failure(1), &["stdin:1", "\"replace\" is none of"]);
}

#[test]
fn create_and_delete_strategies() {
    let shop = Shop::new();
    shop.apply(&config_map("shared", "theirs"));
    let strict = "--existing-non-labeled-resources-check=false";
    assert_has(&shop.try_deploy(&config_map("shared", "ours"), strict).failure(1), &["it exists", "create-strategy"]);
    let annotations = ["create-strategy: fallback-on-update", "delete-strategy: orphan"];
    shop.try_deploy(&annotated(&config_map("shared", "ours"), &annotations), strict).success();

    let changes = shop.deploy(&config_map("other", "red"));
    assert_eq!(operations(&changes), ["create ConfigMap/other", "orphan ConfigMap/shared"]);
    let orphan = shop.get(CONFIG_MAP, "shared");
    assert_eq!((orphan.text("/data/value"), label(&orphan)), ("ours", &json!(null)));
    assert_eq!(orphan["metadata"]["labels"]["kapp.k14s.io/orphaned"], "");
    assert!(operations(&shop.deploy(&config_map("other", "red"))).is_empty());

    shop.deploy(&config_map("shared", "again"));
    let returned = shop.get(CONFIG_MAP, "shared");
    assert_eq!((returned.uid(), shop.names(CONFIG_MAP)), (orphan.uid(), vec!["shared".to_owned()]));
    assert!(returned["metadata"]["labels"]["kapp.k14s.io/orphaned"].is_null(), "{returned}");

    // What merely inherits the app's label goes with the app only if it asks to.
    let labels = format!("labels: {{kapp.k14s.io/app: {}}}", label(&returned));
    let inherited = |manifest: &str| with_metadata(manifest, &labels);
    shop.apply(&inherited(&config_map("bystander", "red")));
    let dependent = annotated(&config_map("dependent", "red"), &["owned-for-deletion: ''"]);
    shop.apply(&inherited(&dependent));
    shop.kapp("delete -a shop -y").success();
    assert_eq!(shop.names(CONFIG_MAP), ["bystander"]);
}

#[test]
fn exists_and_noop_objects_are_never_written_or_deleted() {
    let shop = Shop::new();
    let manifests = annotated(&config_map("theirs", "ours"), &["exists: ''", "change-group: theirs"])
        + &annotated(&config_map("ignored", "red"), &["noop: ''"])
        + &annotated(&config_map("follower", "red"), &["change-rule: upsert after upserting theirs"]);
    let waited = shop.try_deploy(&manifests, "--apply-timeout 300ms");
    assert_eq!(operations(&waited.stdout), ["create ConfigMap/follower", "exists ConfigMap/theirs"]);
    assert_has(&waited.failure(1), &["/theirs: it does not exist after"]);
    assert!(shop.names(CONFIG_MAP).is_empty());

    let theirs = shop.apply(&config_map("theirs", "theirs")).remove(0);
    shop.deploy(&manifests);
    assert_eq!(shop.names(CONFIG_MAP), ["follower"]);

    // An object that the app has made stays its own while it is marked noop.
    shop.deploy(&annotated(&config_map("follower", "blue"), &["noop: ''"]));
    assert_eq!(shop.get(CONFIG_MAP, "follower").text("/data/value"), "red");
    shop.kapp("delete -a shop -y").success();
    assert!(shop.names(CONFIG_MAP).is_empty());
    assert_eq!(shop.get(CONFIG_MAP, "theirs"), theirs);
}
