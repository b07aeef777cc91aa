//! Versioned objects.

use bowline_testbed::Fields;
use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, JOB};
use bowline_testbed::manifests::{config_map, job};

use super::{Shop, annotated, assert_has, operations, reader};

#[test]
fn each_change_makes_a_version_that_references_follow() {
    let shop = Shop::new();
    let reference = "versioned-explicit-ref: '{apiVersion: v1, kind: ConfigMap, name: settings}'";
    let manifests = |value: &str| {
        annotated(&config_map("settings", value), &["versioned: ''", "num-versions: '2'"])
            + &annotated(&job("warm-up", "job:1"), &["versioned: ''", "num-versions: '1'", reference])
            + &reader("web", "settings")
    };
    let deploy = |value| shop.try_deploy(&manifests(value), "--wait=false").success();
    let read_by_web =
        || shop.get(DEPLOYMENT, "web").text("/spec/template/spec/containers/0/envFrom/0/configMapRef/name").to_owned();
    deploy("red");
    assert!(operations(&deploy("red")).is_empty());
    assert_eq!(read_by_web(), "settings-ver-1");

    let preview = shop.try_deploy(&manifests("green"), "-c --diff-run").success();
    assert_has(&preview, &["-   value: red\n+   value: green", "+             name: settings-ver-2"]);
    for value in ["green", "blue", "red"] {
        deploy(value);
    }
    assert_eq!(read_by_web(), "settings-ver-4");
    assert_eq!(shop.get(CONFIG_MAP, "settings-ver-3").text("/data/value"), "blue");
    // As with kapp, the deploy that makes a version keeps that many besides it.
    assert_eq!(shop.names(CONFIG_MAP), ["settings-ver-2", "settings-ver-3", "settings-ver-4"]);
    assert_eq!(operations(&deploy("red")), ["delete ConfigMap/settings-ver-2", "delete Job/warm-up-ver-3"]);
    assert_eq!(shop.names(JOB), ["warm-up-ver-4"]);

    shop.try_deploy(&(config_map("settings", "red") + &reader("web", "settings")), "--wait=false").success();
    assert_eq!((shop.names(CONFIG_MAP), read_by_web()), (vec!["settings".to_owned()], "settings".to_owned()));
}

#[test]
fn a_nonce_or_an_expired_renewal_is_a_change() {
    let shop = Shop::new();
    let manifests =
        annotated(&config_map("each", "red"), &["versioned: ''", "versioned-keep-original: ''", "nonce: ''"])
            + &annotated(&config_map("expired", "red"), &["versioned: ''", "renew-duration: 1ns"])
            + &annotated(&config_map("fresh", "red"), &["versioned: ''", "renew-duration: 24h"]);
    shop.deploy(&manifests);
    let changes = operations(&shop.deploy(&manifests));
    assert_eq!(changes, ["update ConfigMap/each", "create ConfigMap/each-ver-2", "create ConfigMap/expired-ver-2"]);
}
