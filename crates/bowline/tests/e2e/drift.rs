//! Changes made by hand. Every interval here is ten minutes, so only a watch can explain a repair.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Fields, World, WorldOptions};
use serde_json::json;

use crate::{world, world_with};

fn deploy_settings(world: World) -> World {
    world.repo.write("app.yaml", config_map("settings", "red"));
    world.deploy("app", "");
    world
}

fn edit_and_await_repair(world: &World) {
    let edited = world.patch(CONFIG_MAP, "settings", json!({"data": {"value": "edited"}}));
    let repaired = world.wait(CONFIG_MAP, "settings", |it| it["data"]["value"] == "red");
    assert_eq!(repaired.uid(), edited.uid());
}

#[test]
fn each_edit_is_reverted() {
    let world = deploy_settings(world());
    for _ in 0..3 {
        edit_and_await_repair(&world);
    }
}

#[test]
fn a_deleted_object_comes_back() {
    let world = deploy_settings(world());
    let old = world.get(CONFIG_MAP, "settings");
    world.delete(CONFIG_MAP, "settings");
    world.wait(CONFIG_MAP, "settings", |it| it.uid() != old.uid());

    world.repo.write("app.yaml", config_map("other", "red"));
    world.roll_out("app");
    assert!(world.find(CONFIG_MAP, "settings").is_none(), "the new object is pruned like the old one");
}

#[test]
fn scaling_by_hand_is_reverted() {
    let world = world();
    world.repo.write("app.yaml", deployment("web", "web:1").replacen("spec:", "spec:\n  replicas: 2", 1));
    world.deploy("app", "");
    world.kubectl(&["scale", "deployment/web", "--replicas=0"]).success();
    world.wait(DEPLOYMENT, "web", |it| it["spec"]["replicas"] == 2);
}

#[test]
fn stripping_the_label_does_not_hide_an_object() {
    let world = deploy_settings(world());
    let patch = json!({"metadata": {"labels": {"bowline.dev/managed": null}}, "data": {"value": "edited"}});
    let edited = world.patch(CONFIG_MAP, "settings", patch);
    let repaired = world.wait(CONFIG_MAP, "settings", |it| it["data"]["value"] == "red");
    assert_eq!(repaired.uid(), edited.uid());
    edit_and_await_repair(&world);
}

#[test]
fn a_field_added_with_kubectl_goes_and_one_added_by_a_controller_stays() {
    let world = deploy_settings(world());
    world.cluster.patch_as("operator", CONFIG_MAP, &world.namespace, "settings", json!({"data": {"operator": "here"}}));
    world.kubectl(&["patch", "configmap/settings", "--patch", r#"{"data": {"kubectl": "here"}}"#]).success();
    world.wait(CONFIG_MAP, "settings", |it| it["data"] == json!({"value": "red", "operator": "here"}));
}

#[test]
fn an_object_made_with_kubectl_apply_is_taken_over_whole() {
    let world = world();
    let by_hand = config_map("settings", "by hand").replace("\ndata:", "\ndata:\n  extra: here");
    world.cluster.kubectl_with_input(&["apply", "-n", &world.namespace, "-f", "-"], &by_hand).success();
    let before = world.get(CONFIG_MAP, "settings");
    let world = deploy_settings(world);

    let after = world.get(CONFIG_MAP, "settings");
    assert_eq!(after.uid(), before.uid());
    assert_eq!(after["data"], json!({"value": "red"}));
    assert_eq!(after.annotation("kubectl.kubernetes.io/last-applied-configuration"), "");
}

#[test]
fn repairs_go_on_after_a_crash() {
    let world = deploy_settings(world());
    world.controller.kill();
    world.patch(CONFIG_MAP, "settings", json!({"data": {"value": "edited meanwhile"}}));
    world.controller.restart();
    world.wait(CONFIG_MAP, "settings", |it| it["data"]["value"] == "red");
    edit_and_await_repair(&world);
}

#[test]
fn an_edit_made_while_the_watches_were_cut_is_reverted() {
    let world = deploy_settings(world_with(WorldOptions { proxy: true, ..WorldOptions::default() }));
    world.proxy().stop();
    world.patch(CONFIG_MAP, "settings", json!({"data": {"value": "edited meanwhile"}}));
    world.proxy().restart();
    world.wait(CONFIG_MAP, "settings", |it| it["data"]["value"] == "red");
}

#[test]
fn an_ignored_field_keeps_its_live_value() {
    let world = world();
    let manifests = |image| {
        let scaled = |name| deployment(name, image).replacen("spec:", "spec:\n  replicas: 1", 1);
        scaled("autoscaled") + &scaled("fixed")
    };
    world.repo.write("app.yaml", manifests("web:1"));
    world.deploy("app", "ignore: [{paths: [/spec/replicas], target: {kind: Deployment, name: auto.*}}]");
    assert_eq!(world.get(DEPLOYMENT, "autoscaled")["spec"]["replicas"], 1);

    world.kubectl(&["scale", "deployment/autoscaled", "deployment/fixed", "--replicas=2"]).success();
    world.wait(DEPLOYMENT, "fixed", |it| it["spec"]["replicas"] == 1);
    world.repo.write("app.yaml", manifests("web:2"));
    world.roll_out("app");

    let autoscaled = world.get(DEPLOYMENT, "autoscaled");
    assert_eq!(autoscaled.text("/spec/template/spec/containers/0/image"), "web:2");
    assert_eq!(autoscaled["spec"]["replicas"], 2);
}
