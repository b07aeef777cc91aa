//! Custom resources whose definition comes, changes or goes.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, widget_definition};
use bowline_testbed::{Expect, Fault, World, eventually, unique_name};
use serde_json::json;

use super::support::*;
use crate::world;

/// A Widget API of its own for one test.
struct Api {
    group: String,
    definition: String,
    v1: String,
    v2: String,
}

impl Api {
    fn new() -> Self {
        let group = format!("{}.example.com", unique_name("api"));
        Self { definition: format!("widgets.{group}"), v1: format!("{group}/v1"), v2: format!("{group}/v2"), group }
    }

    /// The definition with a stored `v2` that adds a defaulted field.
    fn with_v2(&self, is_v1_served: bool) -> String {
        let version = |name: &str, is_served: bool, fields| {
            let spec = json!({"type": "object", "properties": fields});
            let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
            json!({"name": name, "served": is_served, "storage": name == "v2", "schema": schema})
        };
        let (size, colour) = (json!({"type": "integer"}), json!({"type": "string", "default": "red"}));
        let versions = [
            version("v1", is_v1_served, json!({"size": size})),
            version("v2", true, json!({"size": size, "colour": colour})),
        ];
        let mut definition = bowline_testbed::parse_yaml(&widget_definition(&self.group)).remove(0);
        definition["spec"]["versions"] = json!(versions);
        format!("{definition}\n---\n")
    }
}

fn widget(api_version: &str, name: &str, size: u32) -> String {
    format!("apiVersion: {api_version}\nkind: Widget\nmetadata:\n  name: {name}\nspec:\n  size: {size}\n---\n")
}

fn deploy(world: &World, manifests: &str) {
    world.repo.write("kept.yaml", config_map("kept", "red")).write("widgets.yaml", manifests);
    world.deploy("app", "retryInterval: 1s");
}

#[test]
fn a_definition_goes_with_its_own_instances_and_is_held_for_foreign_ones() {
    let (world, own, used) = (world(), Api::new(), Api::new());
    deploy(&world, &[&own, &used].map(|api| widget_definition(&api.group) + &widget(&api.v1, "ours", 1)).concat());
    let (kind, elsewhere) = (Kind(&used.v1, "Widget"), world.cluster.create_namespace("elsewhere"));
    world.cluster.apply(&elsewhere, &widget(&used.v1, "foreign", 1));

    world.repo.remove("widgets.yaml");
    let message = push_and_hold(&world, "app", &[&used.definition, &format!("Widget/{elsewhere}/foreign")]);
    assert!(!message.contains(&own.definition), "{message}");
    world.wait_gone(CRD, &own.definition);
    assert_gone(&world, kind, "ours");
    uid(&world, CRD, &used.definition);

    world.cluster.delete(kind, &elsewhere, "foreign");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    world.wait_gone(CRD, &used.definition);
}

#[test]
fn a_removed_kind_counts_as_deleted_and_a_removed_version_does_not() {
    let (world, removed, upgraded) = (world(), Api::new(), Api::new());
    world.apply(&(widget_definition(&removed.group) + &upgraded.with_v2(true)));
    deploy(&world, &(widget(&removed.v1, "lost", 1) + &widget(&upgraded.v1, "old", 1)));

    world.delete(CRD, &removed.definition);
    world.apply(&upgraded.with_v2(false));
    for version in [&removed.v1, &upgraded.v1] {
        let path = format!("/apis/{version}/widgets");
        eventually(&format!("{version} to go"), || world.cluster.request("GET", &path, None).is_err());
    }
    world.repo.remove("widgets.yaml");
    world.roll_out("app");
    assert_gone(&world, Kind(&upgraded.v2, "Widget"), "old");
    wait_for_entry(&world, "app", &format!("Widget/{}/lost", world.namespace), "");
    world.delete(CRD, &upgraded.definition);
}

#[test]
fn a_kind_that_cannot_be_discovered_is_not_a_removed_kind() {
    let (world, api) = (proxied_world(), Api::new());
    world.apply(&widget_definition(&api.group));
    deploy(&world, &widget(&api.v1, "hidden", 1));
    world.repo.remove("widgets.yaml");

    // An aggregated API that is starting answers 404 for a moment, although its objects are still there.
    for status in [503, 404] {
        world.controller.kill();
        world.proxy().clear_faults();
        world.proxy().inject(Fault::status(status).path(&format!("/apis/{}", api.group)));
        let revision = world.push("Remove the widget");
        world.controller.restart();
        world.wait_for(KUSTOMIZATION, "app", Expect::condition("Ready", "False").revision(&revision));
    }
    world.proxy().clear_faults();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    assert_gone(&world, Kind(&api.v1, "Widget"), "hidden");
    world.delete(CRD, &api.definition);
}

#[test]
fn a_resource_moves_to_a_version_that_adds_a_defaulted_field() {
    let (world, api) = (world(), Api::new());
    let v2 = Kind(&api.v2, "Widget");
    deploy(&world, &(widget_definition(&api.group) + &widget(&api.v1, "early", 1) + &widget(&api.v1, "late", 1)));
    let before = ["early", "late"].map(|name| uid(&world, Kind(&api.v1, "Widget"), name));

    deploy(&world, &(api.with_v2(true) + &widget(&api.v2, "early", 2) + &widget(&api.v1, "late", 1)));
    deploy(&world, &(api.with_v2(true) + &widget(&api.v2, "early", 3) + &widget(&api.v2, "late", 3)));
    deploy(&world, &(api.with_v2(false) + &widget(&api.v2, "early", 4) + &widget(&api.v2, "late", 4)));
    assert_eq!(["early", "late"].map(|name| uid(&world, v2, name)), before);
    for name in ["early", "late"] {
        assert_eq!(world.get(v2, name)["spec"], json!({"size": 4, "colour": "red"}));
    }
    delete_unit(&world, "app");
}

#[test]
fn a_resource_whose_definition_a_nested_unit_installs_converges() {
    let (world, api) = (world(), Api::new());
    world.repo.write("operator/definition.yaml", widget_definition(&api.group));
    world.repo.write("app/operator.yaml", world.kustomization_manifest("operator", "path: ./operator"));
    world.repo.write("app/widget.yaml", widget(&api.v1, "first", 1));
    world.deploy("app", "{path: ./app, retryInterval: 1s}");
    uid(&world, Kind(&api.v1, "Widget"), "first");

    delete_unit(&world, "app");
    world.wait_gone(CRD, &api.definition);
}
