//! `bowline plan --live`

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fields, manifests, unique_name};
use serde_json::Value;

use super::*;
use crate::promises::support::{assert_gone, claim, in_namespace, uid, value_of, wait_until_bound};
use crate::{app, helm, kluctl_deployment};

#[track_caller]
fn plan(world: &World) -> (Vec<String>, Value) {
    let plan: Value = serde_json::from_str(&run(world, "plan root --live -o json").success()).unwrap();
    let line = |it: &Value| format!("{} {} in {}", it.text("/action"), it.text("/object/name"), it.text("/unit/name"));
    let mut lines: Vec<_> = plan.items("/changes").iter().map(line).collect();
    lines.sort();
    (lines, plan)
}

#[test]
fn every_dialect_below_a_root_is_compared_with_the_cluster_and_then_does_just_that() {
    let world = helm::with_chart(app::world());
    let variables = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let declare = |colour: &str, leaf: &str| {
        let units = config_map("vars", colour)
            + &world.kustomization_manifest("child", &format!("path: ./child\n{variables}"))
            + &world.kustomization_manifest(leaf, &format!("path: ./{leaf}"))
            + &world.kluctl_manifest(KLUCTL_DEPLOYMENT, "project", "")
            + &app::manifest(&world, "app", "")
            + &helm::manifest(&world, "release", &config_map("of-release", colour), "");
        world.repo.write("root/all.yaml", units).write("app/all.yml", config_map("of-app", colour));
        kluctl_deployment::project(&world, "project", &config_map("of-project", colour));
    };
    declare("red", "old");
    world.repo.write("child/all.yaml", config_map("of-child", "${value}") + &config_map("edited", "red"));
    world.repo.write("old/kept.yaml", config_map("kept", "red"));
    world.repo.write("old/rest.yaml", config_map("dropped", "red") + &claim("data", "standard"));
    world.deploy("root", "{path: ./root, wait: true}");
    wait_until_bound(&world, "data");
    assert_eq!(plan(&world).0, [""; 0]);
    run(&world, "plan root --live --exit-code").success();

    world.controller.stop();
    world.patch(CONFIG_MAP, "edited", json!({"data": {"value": "by hand"}}));
    declare("blue", "new");
    world.repo.rename("old/kept.yaml", "new/kept.yaml").remove("old");
    let (lines, data) = plan(&world);
    let expected = [
        "create new in root",
        "delete dropped in old",
        "delete old in root",
        "hold data in old",
        "move kept in new",
        "update edited in child",
        "update of-app in app",
        "update of-child in child",
        "update of-project in project",
        "update of-release in release",
        "update release in root",
        "update vars in root",
    ];
    assert_eq!(lines, expected);
    let of_child = data.items("/changes").iter().find(|it| it["object"]["name"] == "of-child").unwrap();
    assert_eq!(of_child["fields"], json!([{"path": ".data.value", "before": "red", "after": "blue", "certain": true}]));
    assert_eq!((of_child.text("/source/file"), &data["live"]), ("child/all.yaml", &json!(true)));
    let text = run(&world, "plan root --live --exit-code");
    assert_eq!(text.code, Some(1));
    assert_says(&text.stdout, &["against the cluster"]);

    let kept = uid(&world, CONFIG_MAP, "kept");
    let revision = world.push("Change");
    world.controller.restart();
    world.wait_for(KUSTOMIZATION, "root", Expect::ready().revision(&revision));
    for name in ["of-app", "of-child", "of-project", "of-release"] {
        world.wait(CONFIG_MAP, name, |it| it["data"]["value"] == "blue");
    }
    world.wait_gone(KUSTOMIZATION, "old");
    assert_gone(&world, CONFIG_MAP, "dropped");
    assert_eq!((uid(&world, CONFIG_MAP, "kept"), value_of(&world, "edited")), (kept, "red".into()));
    uid(&world, PERSISTENT_VOLUME_CLAIM, "data");
}

#[test]
fn what_only_the_server_rejects_fails_the_plan() {
    let world = crate::world();
    let folder = unique_name("cluster");
    let frozen = |value| config_map("frozen", value).replace("\ndata:", "\nimmutable: true\ndata:");
    world.repo.write(&format!("{folder}/all.yaml"), frozen("red"));
    world.deploy("root", &format!("path: ./{folder}"));
    world.repo.write(&format!("{folder}/all.yaml"), frozen("blue")).write("other/all.yaml", config_map("other", "red"));
    let output = run(&world, &format!("plan {folder} --live"));
    assert_eq!(output.code, Some(1));
    assert_says(&output.stdout, &["the dry run fails", "immutable"]);

    assert_says(
        &run(&world, "plan other --live").failure(1),
        &["no Kustomization in the cluster has the path ./other"],
    );
    for flag in ["--base HEAD", "--offline", "--var a=b"] {
        run(&world, &format!("plan {folder} --live {flag}")).failure(2);
    }
}

#[test]
fn a_root_that_declares_itself_may_add_units_in_a_namespace_and_of_a_kind_that_are_new() {
    let world = crate::world();
    let (namespace, group) = (unique_name("new"), format!("{}.example", unique_name("new")));
    let own = |path: &str| format!("path: ./{path}\ntargetNamespace: null");
    let source = json!({
        "apiVersion": GIT_REPOSITORY.0,
        "kind": GIT_REPOSITORY.1,
        "metadata": {"name": World::SOURCE, "namespace": world.namespace},
        "spec": {"interval": "10m", "url": world.repo.url(), "ref": {"branch": "main"}},
    });
    world.repo.write("root/own.yaml", world.kustomization_manifest("root", &own("root")) + &source.to_string());
    world.deploy("root", &own("root"));
    assert_eq!(plan(&world).0, [""; 0]);

    let units = ["base", "apps"].map(|name| world.kustomization_manifest(name, &own(name)));
    world.repo.write("root/units.yaml", units.concat());
    world.repo.write("base/all.yaml", manifests::namespace(&namespace) + &manifests::widget_definition(&group));
    let widget =
        format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: w, namespace: {}}}}}", world.namespace);
    world.repo.write("apps/a.yaml", in_namespace(&config_map("a", "red"), &namespace)).write("apps/w.yaml", widget);
    let (lines, data) = plan(&world);
    let expected = [
        "create a in apps".to_owned(),
        "create apps in root".to_owned(),
        "create base in root".to_owned(),
        format!("create {namespace} in base"),
        "create w in apps".to_owned(),
        format!("create widgets.{group} in base"),
    ];
    assert_eq!(lines, expected, "{data:#}");
}
