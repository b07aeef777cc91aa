//! A unit's page.

use bowline_testbed::Fields;
use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION};
use bowline_testbed::manifests::{config_map, deployment};
use serde_json::json;

use super::Page;
use crate::world;

#[test]
fn objects_form_a_tree_whose_health_follows_the_cluster() {
    let world = world();
    world.repo.write("all.yaml", config_map("settings", "red") + &deployment("web", "web:1"));
    world.deploy("app", "wait: true");
    let page = Page::open(&world);
    page.activate(".resources .name", "app");
    page.wait_for("tr[data-name=web]", &["Deployment", "Ready", "all.yaml:8"]);
    page.wait_for("tr:has(.depth-1)", &["ReplicaSet web-", "Ready"]);
    page.wait_for("tr:has(.depth-2)", &["Pod web-", "Ready"]);

    world.set_pod_behaviour("fail");
    page.wait_for("tr:has(.depth-2)", &["Pod web-", "Failed", "keep crashing"]);
    page.wait_for_all(".objects .twig .muted", &["Deployment", "ReplicaSet", "Pod", "ConfigMap"]);

    world.repo.write("all.yaml", config_map("settings", "red") + &config_map("added", "red"));
    world.roll_out("app");
    page.wait_for_all(".objects .twig", &["ConfigMap added", "ConfigMap settings"]);

    page.activate("button", "Suspend");
    page.wait_for("h1", &["Suspended"]);
    world.wait(KUSTOMIZATION, "app", |it| it["spec"]["suspend"] == true);
    world.delete(CONFIG_MAP, "added");
    page.wait_for("tr[data-name=added]", &["Missing"]);

    page.activate(".tabs a", "Events");
    page.wait_for(".journal tr", &["ConfigMap/", "/added created"]);
    page.assert_no_errors();
}

#[test]
fn an_object_is_judged_by_its_units_own_rules() {
    let world = world();
    world.repo.write("all.yaml", config_map("gate", "open"));
    let rule = json!({"apiVersion": "v1", "kind": "ConfigMap", "current": "data.value == 'open'", "failed": "data.value == 'shut'"});
    world.deploy("app", &json!({"wait": true, "healthCheckExprs": [rule]}).to_string());
    let page = Page::open(&world);
    page.show(KUSTOMIZATION, "app", "objects");
    page.wait_for("tr[data-name=gate]", &["Ready"]);

    world.repo.write("all.yaml", config_map("gate", "shut"));
    world.repo.commit("Shut the gate");
    page.activate("button", "Fetch and reconcile");
    page.wait_for_refusal(&["is not ready", "gate"]);
    page.wait_for("tr[data-name=gate]", &["Failed"]);
}

#[test]
fn a_rollback_is_refused_if_the_history_has_changed_since_it_was_shown() {
    let world = world();
    let deploy = |colour| {
        world.repo.write("all.yaml", config_map("settings", colour));
        world.deploy("app", "");
    };
    deploy("red");
    deploy("green");
    let page = Page::open(&world);
    page.show(KUSTOMIZATION, "app", "history");
    page.activate("tr[data-name='1'] button", "Roll back");
    page.wait_for("dialog[open]", &["That undoes: 2"]);
    deploy("blue");
    page.confirm("Roll back to 1");
    page.wait_for_refusal(&["has changed since it was shown"]);
    world.reconcile(KUSTOMIZATION, "app");
    assert_eq!(world.get(CONFIG_MAP, "settings").text("/data/value"), "blue");
}
