//! The controller's flags for tenants, and the commands that set one up.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, with_metadata};
use bowline_testbed::{ApiRequest, Expect, World, WorldOptions, eventually};
use serde_json::json;

use crate::world_with;

fn world_with_flags(controller_flags: &[&str]) -> World {
    world_with(WorldOptions { controller_flags, proxy: true, ..WorldOptions::default() })
}

#[test]
fn a_locked_down_tenant_cannot_escape_through_a_child_or_a_reference() {
    let world = world_with_flags(&["--default-service-account=default", "--no-cross-namespace-refs=true"]);
    let other = world.cluster.create_namespace("other");
    world.bowline(&["create", "tenant", "team", "--with-namespace", &world.namespace, "--skip-namespace"]).success();
    let child = world.kustomization_manifest("child", &format!("path: ./child\ntargetNamespace: {other}"));
    world.repo.write("parent/child.yaml", child).write("child/a.yaml", config_map("a", "red"));
    world.push("Nest");
    super::await_right(&world.cluster, &world.namespace, "team", "configmaps", "yes");
    let create = ["create", "kustomization", "parent", "--source=repo", "--path=parent", "--service-account=team"];
    world.bowline(&create).success();

    let user = format!("system:serviceaccount:{}:default", world.namespace);
    world.wait_for(KUSTOMIZATION, "child", Expect::not_ready("ReconciliationFailed").message(&user));
    assert!(world.cluster.find(CONFIG_MAP, &other, "a").is_none());

    world.kustomization("borrower", &format!("sourceRef: {{kind: GitRepository, name: repo, namespace: {other}}}"));
    let denied = Expect::condition("Stalled", "True").reason("AccessDenied").message("--no-cross-namespace-refs");
    world.wait_for(KUSTOMIZATION, "borrower", denied);
}

#[test]
fn selected_variables_take_effect_at_once_others_at_the_interval_and_gates_count() {
    let selector = "--watch-configs-label-selector=reconcile.fluxcd.io/watch=Enabled";
    let world = world_with_flags(&[selector, "--feature-gates=AdditiveCELDependencyCheck=true,OOMWatch=true"]);
    world.apply(&with_metadata(&config_map("vars-loud", "red"), "labels: {reconcile.fluxcd.io/watch: Enabled}"));
    world.apply(&config_map("vars-quiet", "red"));
    let spec =
        |name| format!("path: ./{name}\npostBuild: {{substituteFrom: [{{kind: ConfigMap, name: vars-{name}}}]}}");
    for name in ["quiet", "loud"] {
        world.repo.write(&format!("{name}/a.yaml"), config_map(name, "${value}"));
        world.deploy(name, &spec(name));
    }
    for name in ["vars-quiet", "vars-loud"] {
        world.patch(CONFIG_MAP, name, json!({"data": {"value": "blue"}}));
    }
    world.wait(CONFIG_MAP, "loud", |it| it["data"]["value"] == "blue");
    let about_quiet = |request: &ApiRequest| request.is_watch() && request.path.contains("vars-quiet");
    let watch = eventually("a watch", || world.proxy().requests().into_iter().find(about_quiet));
    assert!(watch.path.contains("labelSelector=reconcile.fluxcd.io"), "{}", watch.path);
    world.kustomization("quiet", &format!("{}\ninterval: 1s", spec("quiet")));
    world.wait(CONFIG_MAP, "quiet", |it| it["data"]["value"] == "blue");

    world.kustomization("broken", "path: ./missing");
    world.kustomization("after", "path: ./loud\ndependsOn: [{name: broken, readyExpr: 'true'}]");
    world.wait_for(KUSTOMIZATION, "after", Expect::not_ready("DependencyNotReady").message("is not ready"));

    for (flag, code, part) in [
        ("--watch-configs-label-selector=a b c", 1, "--watch-configs-label-selector is not"),
        ("--default-service-account=a:b", 1, "--default-service-account cannot be used"),
        ("--feature-gates=AllowDNSLookups=true", 2, "does not implement AllowDNSLookups=true"),
    ] {
        let arguments = ["controller", "--watch-all-namespaces=false", "--listen=127.0.0.1:0", flag];
        let refused = world.bowline(&arguments).failure(code);
        assert!(refused.contains(part), "{refused}");
    }
}
