//! The fields of a Kustomization's spec that shape what is built and how it is removed.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, job, with_metadata};
use bowline_testbed::{Expect, Fields, World};
use serde_json::json;

use crate::world;

const IMAGE: &str = "/spec/template/spec/containers/0/image";

fn applied_names(world: &World) -> Vec<String> {
    let applied =
        world.list(CONFIG_MAP).into_iter().filter(|it| !it.label("kustomize.toolkit.fluxcd.io/name").is_empty());
    applied.map(|it| it.name().to_owned()).collect()
}

#[test]
fn a_folder_without_a_kustomization_is_walked() {
    let world = world();
    world.repo.write("outside.yaml", config_map("outside", "x"));
    world.repo.write("app/a.yaml", config_map("a", "x")).write("app/deep/er/b.yml", config_map("b", "x"));
    world.repo.write("app/notes.txt", config_map("text", "x"));
    world.repo.write("app/built/kustomization.yaml", "namePrefix: built-\nresources: [c.yaml]\n");
    world.repo.write("app/built/c.yaml", config_map("c", "x")).write("app/built/d.yaml", config_map("unlisted", "x"));
    world.deploy("app", "path: ./app");
    assert_eq!(applied_names(&world), ["a", "b", "built-c"]);
}

#[test]
fn one_base_is_deployed_healthy_to_two_namespaces() {
    let world = world();
    let second = world.cluster.create_namespace("second");
    world.repo.copy_in(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/harbour"), ".");
    world.deploy("production", "{path: ./overlays/production, wait: true}");
    world.deploy("plain", &format!("{{path: ./base, wait: true, targetNamespace: {second}}}"));

    let production = world.get(DEPLOYMENT, "storefront");
    assert_eq!(production["status"]["availableReplicas"], 2);
    assert_eq!(world.cluster.get(DEPLOYMENT, &second, "storefront")["status"]["availableReplicas"], 1);
    let generated = production.text("/spec/template/spec/containers/0/envFrom/0/configMapRef/name");
    assert!(generated.starts_with("storefront-"), "{generated}");
    assert_eq!(world.get(CONFIG_MAP, generated)["data"]["LOG_LEVEL"], "warn");
}

#[test]
fn namespace_prefix_and_suffix_overwrite_those_of_the_root_kustomization() {
    let world = world();
    world
        .repo
        .write("kustomization.yaml", "namespace: other\nnamePrefix: file-\nnameSuffix: -file\nresources: [a.yaml]\n");
    world.repo.write("a.yaml", config_map("a", "x"));
    world.deploy("app", "{namePrefix: spec-, nameSuffix: -spec}");
    assert_eq!(applied_names(&world), ["spec-a-spec"]);
}

#[test]
fn patches_and_images_add_to_those_of_the_root_kustomization() {
    let world = world();
    world.repo.write("app.yaml", deployment("web", "web:1") + &deployment("api", "api:1") + &deployment("db", "db:1"));
    world.repo.write(
        "kustomization.yaml",
        r#"
resources: [app.yaml]
images: [{name: web, newTag: file}, {name: db, newTag: file}]
patches: [{target: {name: web}, patch: '[{"op": "add", "path": "/spec/minReadySeconds", "value": 3}]'}]"#,
    );
    let digest = format!("sha256:{}", "ab".repeat(32));
    let spec = r#"
images: [{name: web, newName: example.com/web, newTag: spec}, {name: api, digest: 'DIGEST'}]
patches:
  - patch: "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0}}"
  - target: {kind: Deployment, name: api|db}
    patch: '[{"op": "add", "path": "/spec/revisionHistoryLimit", "value": 2}]'"#;
    world.deploy("app", &spec.replace("DIGEST", &digest));

    let [web, api, db] = ["web", "api", "db"].map(|name| world.get(DEPLOYMENT, name));
    assert_eq!(
        [&web, &api, &db].map(|it| it.text(IMAGE)),
        ["example.com/web:spec", &format!("api@{digest}"), "db:file"]
    );
    assert_eq!([&web["spec"]["minReadySeconds"], &web["spec"]["replicas"]], [3, 0]);
    assert_eq!([&web, &api, &db].map(|it| &it["spec"]["revisionHistoryLimit"]), [10, 2, 2]);
}

#[test]
fn components_are_added_and_a_missing_one_fails_unless_ignored() {
    let world = world();
    world.repo.write("app/a.yaml", config_map("a", "x")).write("extra/b.yaml", config_map("b", "x"));
    world.repo.write(
        "extra/kustomization.yaml",
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [b.yaml]\n",
    );
    world.push("Add a component");
    world.kustomization("app", "{path: ./app, components: [../extra, ../absent]}");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("BuildFailed").message("absent"));

    world.deploy("app", "{path: ./app, components: [../extra, ../absent], ignoreMissingComponents: true}");
    assert_eq!(applied_names(&world), ["a", "b"]);
}

#[test]
fn common_metadata_reaches_objects_but_not_their_selectors() {
    let world = world();
    world.repo.write("app.yaml", with_metadata(&deployment("web", "web:1"), "labels: {team: file, tier: front}"));
    world.deploy("app", "commonMetadata: {labels: {team: spec}, annotations: {note: hello}}");

    let web = world.get(DEPLOYMENT, "web");
    assert_eq!([web.label("team"), web.label("tier"), web.annotation("note")], ["spec", "front", "hello"]);
    assert_eq!(web["spec"]["selector"]["matchLabels"], json!({"app": "web"}));
    assert_eq!(web["spec"]["template"]["metadata"]["labels"], json!({"app": "web"}));
}

#[test]
fn build_metadata_records_origins() {
    let world = world();
    world.repo.write("kustomization.yaml", "resources: [a.yaml]\n").write("a.yaml", config_map("a", "x"));
    world.deploy("app", "buildMetadata: [originAnnotations]");
    assert_eq!(world.get(CONFIG_MAP, "a").annotation("config.kubernetes.io/origin"), "path: a.yaml\n");
}

#[test]
fn variables_come_from_later_sources_first_and_from_the_spec_above_all() {
    let world = world();
    world.apply(
        "
{apiVersion: v1, kind: ConfigMap, metadata: {name: first}, data: {a: first, b: first, c: first}}
---
{apiVersion: v1, kind: Secret, metadata: {name: second}, stringData: {b: second, c: second}}",
    );
    world.repo.write("app.yaml", config_map("settings", "${a} ${b} ${c^^} ${d:=default} $a $${a}"));
    world.deploy(
        "app",
        "
postBuild:
  substitute: {c: inline}
  substituteFrom:
    - {kind: ConfigMap, name: first}
    - {kind: Secret, name: second}
    - {kind: ConfigMap, name: absent, optional: true}",
    );
    assert_eq!(world.get(CONFIG_MAP, "settings")["data"]["value"], "first second INLINE default $a ${a}");
}

#[test]
fn substitution_is_skipped_without_variables_unless_always_asked_for() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "${colour:=red}"));
    world.deploy("app", "postBuild: {substitute: {}}");
    assert_eq!(world.get(CONFIG_MAP, "settings")["data"]["value"], "${colour:=red}");
    world.deploy("app", "postBuild: {substituteStrategy: Always}");
    assert_eq!(world.get(CONFIG_MAP, "settings")["data"]["value"], "red");
}

#[test]
fn a_change_to_a_watched_variable_is_applied_at_once() {
    let world = world();
    world.apply(&with_metadata(&config_map("variables", "red"), "labels: {reconcile.fluxcd.io/watch: Enabled}"));
    world.repo.write("app.yaml", config_map("settings", "${value}"));
    world.deploy("app", "postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}");
    world.patch(CONFIG_MAP, "variables", json!({"data": {"value": "blue"}}));
    world.wait(CONFIG_MAP, "settings", |it| it["data"]["value"] == "blue");
}

#[test]
fn an_immutable_field_is_changed_only_by_force() {
    let world = world();
    world.repo.write("job.yaml", job("migrate", "migrate:1"));
    world.deploy("app", "");
    let old = world.get(JOB, "migrate");

    world.repo.write("job.yaml", job("migrate", "migrate:2"));
    let revision = world.push("Change the image");
    let refusal = Expect::not_ready("ReconciliationFailed").revision(&revision).message("migrate").message("immutable");
    world.wait_for(KUSTOMIZATION, "app", refusal);
    assert_eq!(world.get(JOB, "migrate").uid(), old.uid());

    world.deploy("app", "force: true");
    let new = world.get(JOB, "migrate");
    assert_ne!(new.uid(), old.uid());
    assert_eq!(new.text(IMAGE), "migrate:2");
}

#[test]
fn a_suspended_kustomization_changes_nothing_until_it_is_resumed() {
    let world = world();
    world.repo.write("app/a.yaml", config_map("settings", "red")).write("witness/a.yaml", config_map("witness", "red"));
    world.deploy("app", "path: ./app");
    world.kustomization("app", "{path: ./app, suspend: true}");
    world.deploy("witness", "path: ./witness");

    world.patch(CONFIG_MAP, "settings", json!({"data": {"value": "edited"}}));
    world.repo.write("app/b.yaml", config_map("added", "red"));
    world.roll_out("witness");
    world.reconcile(KUSTOMIZATION, "witness");
    assert_eq!(world.get(CONFIG_MAP, "settings")["data"]["value"], "edited");
    assert!(world.find(CONFIG_MAP, "added").is_none());

    world.kustomization("app", "path: ./app");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&world.repo.head()));
    assert_eq!(world.get(CONFIG_MAP, "settings")["data"]["value"], "red");
    world.get(CONFIG_MAP, "added");
}

#[test]
fn the_deletion_policy_decides_what_outlives_a_kustomization() {
    let world = world();
    for (name, spec, survives) in [
        ("mirror-on", "prune: true, deletionPolicy: MirrorPrune", false),
        ("mirror-off", "prune: false", true),
        ("delete", "prune: false, deletionPolicy: Delete", false),
        ("wait", "prune: false, deletionPolicy: WaitForTermination", false),
        ("orphan", "prune: true, deletionPolicy: Orphan", true),
    ] {
        world.repo.write(&format!("{name}/a.yaml"), config_map(name, "x"));
        world.deploy(name, &format!("{{path: {name}, {spec}}}"));
        world.delete(KUSTOMIZATION, name);
        world.wait_gone(KUSTOMIZATION, name);
        assert_eq!(world.find(CONFIG_MAP, name).is_some(), survives, "{spec}");
    }
}

#[test]
fn a_kustomization_deleted_while_suspended_leaves_its_objects() {
    let world = world();
    world.repo.write("a.yaml", config_map("settings", "x"));
    world.deploy("app", "");
    world.kustomization("app", "suspend: true");
    world.delete(KUSTOMIZATION, "app");
    world.wait_gone(KUSTOMIZATION, "app");
    world.get(CONFIG_MAP, "settings");
}

#[test]
fn wait_for_termination_outlasts_an_objects_finalizer() {
    let world = world();
    world.repo.write("app/a.yaml", with_metadata(&config_map("slow", "x"), "finalizers: [example.com/slow]"));
    world.deploy("app", "{path: ./app, deletionPolicy: WaitForTermination}");
    world.delete(KUSTOMIZATION, "app");
    world.wait(CONFIG_MAP, "slow", Fields::is_deleting);

    world.repo.write("witness/a.yaml", config_map("witness", "x"));
    world.deploy("witness", "path: ./witness");
    assert!(world.get(KUSTOMIZATION, "app").is_deleting());
    world.patch(CONFIG_MAP, "slow", json!({"metadata": {"finalizers": null}}));
    world.wait_gone(KUSTOMIZATION, "app");
}
