//! The `kustomize.toolkit.fluxcd.io/*` controls on single objects.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, job, with_metadata};
use bowline_testbed::{Fields, World};
use serde_json::json;

use crate::world;

fn annotated(manifest: &str, control: &str) -> String {
    with_metadata(manifest, &format!("annotations: {{kustomize.toolkit.fluxcd.io/{control}}}"))
}

fn labelled(manifest: &str, control: &str) -> String {
    with_metadata(manifest, &format!("labels: {{kustomize.toolkit.fluxcd.io/{control}}}"))
}

fn value_of(world: &World, name: &str) -> String {
    world.get(CONFIG_MAP, name).text("/data/value").to_owned()
}

#[test]
fn prune_disabled_survives_a_removal_and_the_kustomizations_deletion() {
    let world = world();
    let spared = |prefix: &str| {
        annotated(&config_map(&format!("{prefix}-annotated"), "x"), "prune: disabled")
            + &labelled(&config_map(&format!("{prefix}-labelled"), "x"), "prune: Disabled")
            + &config_map(prefix, "x")
    };
    world.repo.write("removed.yaml", spared("removed")).write("left.yaml", spared("left"));
    world.deploy("app", "");
    world.repo.remove("removed.yaml");
    world.roll_out("app");
    world.delete(KUSTOMIZATION, "app");
    world.wait_gone(KUSTOMIZATION, "app");

    for prefix in ["removed", "left"] {
        assert!(world.find(CONFIG_MAP, prefix).is_none());
        world.get(CONFIG_MAP, &format!("{prefix}-annotated"));
        world.get(CONFIG_MAP, &format!("{prefix}-labelled"));
    }
}

#[test]
fn reconcile_disabled_on_a_live_object_stops_apply_and_prune() {
    let world = world();
    world.repo.write("a.yaml", config_map("settings", "red")).write("b.yaml", config_map("other", "red"));
    world.deploy("app", "");
    let annotations = json!({"kustomize.toolkit.fluxcd.io/reconcile": "disabled"});
    world.patch(CONFIG_MAP, "settings", json!({"metadata": {"annotations": annotations}, "data": {"value": "edited"}}));

    world.repo.write("a.yaml", config_map("settings", "blue"));
    world.roll_out("app");
    assert_eq!(value_of(&world, "settings"), "edited");
    world.repo.remove("a.yaml");
    world.roll_out("app");
    assert_eq!(value_of(&world, "settings"), "edited");
}

#[test]
fn an_ignored_object_is_neither_applied_nor_pruned() {
    let world = world();
    world.apply(&config_map("existing", "by hand"));
    let ignored = ["existing", "absent"].map(|name| annotated(&config_map(name, "red"), "ssa: Ignore"));
    world.repo.write("a.yaml", ignored.concat()).write("b.yaml", config_map("other", "red"));
    world.deploy("app", "");
    assert!(world.find(CONFIG_MAP, "absent").is_none());
    assert_eq!(value_of(&world, "existing"), "by hand");

    world.repo.remove("a.yaml");
    world.roll_out("app");
    assert_eq!(value_of(&world, "existing"), "by hand");
}

#[test]
fn if_not_present_creates_once_and_never_updates() {
    let world = world();
    world.repo.write("a.yaml", annotated(&config_map("seed", "red"), "ssa: IfNotPresent"));
    world.deploy("app", "");
    assert_eq!(value_of(&world, "seed"), "red");

    world.patch(CONFIG_MAP, "seed", json!({"data": {"value": "edited"}}));
    world.repo.write("a.yaml", annotated(&config_map("seed", "blue"), "ssa: IfNotPresent"));
    world.roll_out("app");
    assert_eq!(value_of(&world, "seed"), "edited");

    world.delete(CONFIG_MAP, "seed");
    world.wait(CONFIG_MAP, "seed", |it| it["data"]["value"] == "blue");
}

#[test]
fn merge_keeps_the_fields_that_kubectl_added() {
    let world = world();
    world.repo.write("a.yaml", annotated(&config_map("settings", "red"), "ssa: merge"));
    world.deploy("app", "");
    world.kubectl(&["patch", "configmap/settings", "--patch", r#"{"data": {"extra": "here"}}"#]).success();
    world.repo.write("a.yaml", annotated(&config_map("settings", "blue"), "ssa: merge"));
    world.roll_out("app");
    assert_eq!(world.get(CONFIG_MAP, "settings")["data"], json!({"value": "blue", "extra": "here"}));
}

#[test]
fn force_enabled_recreates_only_on_an_immutable_change() {
    let world = world();
    let uid_after = |manifest: String| {
        world.repo.write("job.yaml", annotated(&manifest, "force: enabled"));
        world.deploy("app", "");
        world.get(JOB, "migrate").uid().to_owned()
    };
    let first = uid_after(job("migrate", "migrate:1"));
    assert_eq!(uid_after(with_metadata(&job("migrate", "migrate:1"), "labels: {a: b}")), first);
    assert_ne!(uid_after(job("migrate", "migrate:2")), first);
}

#[test]
fn substitute_disabled_leaves_variables_alone() {
    let world = world();
    let script = |name| config_map(name, "${colour}");
    let spared = annotated(&script("annotated"), "substitute: disabled")
        + &labelled(&script("labelled"), "substitute: disabled");
    world.repo.write("a.yaml", spared + &script("plain"));
    world.deploy("app", "postBuild: {substitute: {colour: red}}");
    assert_eq!(
        ["annotated", "labelled", "plain"].map(|name| value_of(&world, name)),
        ["${colour}", "${colour}", "red"]
    );
}
