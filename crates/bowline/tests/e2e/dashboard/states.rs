//! A cluster with nothing to show, a controller's log, and connections that break.

use bowline_testbed::kinds::{KUSTOMIZATION, POD};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Browser, Cluster, Dashboard, Fields, LOG_ANNOTATION, Proxy, WorldOptions};
use serde_json::json;

use super::Page;
use crate::{binary, world, world_with};

/// On a cluster of its own, since other tests would take the Pod for their controller.
#[test]
fn a_new_cluster_says_what_to_do_next_until_there_is_a_log_to_read() {
    let (cluster, browser) = (Cluster::start(), Browser::start());
    let dashboard =
        Dashboard::start(std::process::Command::new(binary()).env_clear().env("KUBECONFIG", cluster.kubeconfig()));
    browser.open(&dashboard.url);
    browser.wait_for(".empty", &["Bowline is not installed here", "bowline install"]);
    let world = world_with(WorldOptions { cluster: Some(&cluster), ..WorldOptions::default() });
    browser.wait_for(".empty", &["No units or sources yet", "bowline create"]);

    world.repo.write("all.yaml", config_map("first", "red"));
    world.deploy("app", "");
    browser.activate(".resources .name", "app");
    browser.activate(".tabs a", "Logs");
    browser.wait_for(".notice", &["The controller's log cannot be read", "Pod"]);

    let annotations = json!({format!("{LOG_ANNOTATION}main"): world.controller.log_path()});
    let spec = json!({"containers": [{"name": "main", "image": "example.test/bowline:1"}]});
    let metadata = json!({"name": "controller", "annotations": annotations});
    world.apply(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}).to_string());
    world.wait(POD, "controller", |pod| pod.text("/status/phase") == "Running");
    browser.activate("button", "Try again");
    browser.wait_for(".journal tr", &["info", "/first created"]);
    world.repo.write("all.yaml", config_map("second", "red"));
    world.roll_out("app");
    let log = browser.wait_for(".journal", &["/second created"]);
    assert!(!log.contains("stored artifact"), "a line about the source is among the unit's: {log}");
    assert!(world.controller.log().contains("stored artifact"));
}

#[test]
fn a_lost_connection_is_admitted_and_what_was_missed_is_caught_up() {
    let world = world();
    world.repo.write("all.yaml", config_map("settings", "red"));
    world.deploy("old", "");
    let proxy = Proxy::start(&world.cluster);
    let page = Page::open_as(&world, proxy.kubeconfig());
    page.wait_for_all("#liveness", &["Live"]);
    page.wait_for_all("h1", &["Everything is ready"]);

    proxy.stop();
    page.wait_for_all("#liveness", &["Out of date"]);
    page.wait_for(".notice", &["Not up to date"]);
    page.wait_for_all("h1", &["No problem in what can be seen"]);
    world.delete(KUSTOMIZATION, "old");
    world.wait_gone(KUSTOMIZATION, "old");
    world.deploy("new", "");
    proxy.restart();
    page.wait_for_all("#liveness", &["Live"]);
    page.wait_for_all(".resources .name", &["new", "repo"]);

    let Page { browser, dashboard, .. } = page;
    drop(dashboard);
    browser.wait_for_all("#liveness", &["Disconnected"]);
    browser.wait_for(".notice", &["the last that was known", "bowline ui does not answer"]);
    browser.wait_for_all("h1", &["No problem in what can be seen"]);
}
