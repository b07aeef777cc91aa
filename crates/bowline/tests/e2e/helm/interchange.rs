//! Releases pass between Bowline, the helm program and Flux.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Expect, Fields};
use serde_json::json;

use super::*;
use crate::promises::support::{uid, value_of};

fn json_of(world: &World, arguments: &[&str]) -> Value {
    serde_json::from_str(&helm(world, &[arguments, &["-o", "json"]].concat()).success()).unwrap()
}

/// Runs `helm install` or `helm upgrade` on the chart, as the release `app`.
fn by_helm(world: &World, verb: &str, manifests: &str, flags: &[&str]) {
    world.repo.write("values.json", json!({"manifests": manifests}).to_string());
    helm(world, &[&[verb, "app", "./chart", "-f", "values.json"], flags].concat()).success();
}

#[test]
fn the_helm_program_reads_a_release_and_rolls_it_back() {
    let world = charted_world();
    let manifests = config_map("main", "{{ .Values.colour }}") + &hook(&config_map("early", "x"), "pre-install", "");
    release(&world, &manifests, "values: {colour: red}");
    release(&world, &manifests, "values: {colour: blue}");
    let listed = &json_of(&world, &["list"])[0];
    assert_eq!(
        ["name", "revision", "status", "chart"].map(|key| listed.text(&format!("/{key}"))),
        ["app", "2", "deployed", "demo-1.0.0"]
    );
    let history = json_of(&world, &["history", "app"]);
    assert_eq!([history.text("/0/status"), history.text("/1/description")], ["superseded", "Upgrade complete"]);
    assert_eq!(json_of(&world, &["get", "values", "app"]), json!({"colour": "blue", "manifests": manifests}));
    assert_eq!(parse_yaml(&helm(&world, &["get", "manifest", "app"]).success())[0]["data"]["value"], "blue");
    assert!(helm(&world, &["get", "hooks", "app"]).success().contains("name: early"));

    helm(&world, &["rollback", "app", "1"]).success();
    expect(&world, Expect::not_ready("ReleaseChanged").message("revision 3"));
    assert_eq!(value_of(&world, "main"), "red");
    world.bowline(&["reconcile", "hr", "app"]).success();
    assert_eq!((value_of(&world, "main").as_str(), statuses(&world, "app").len()), ("blue", 4));
}

#[test]
fn a_release_of_the_helm_program_is_taken_over_with_no_object_recreated_and_no_pod_changed() {
    for method in ["--server-side=true", "--server-side=false"] {
        let world = charted_world();
        let keys = |keys: &str| {
            format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: main}}, data: {{{keys}}}}}\n---\n")
        };
        let web = deployment("web", "web:1");
        by_helm(&world, "install", &(keys("a: x, b: x, c: x") + &web + &config_map("dropped", "red")), &[method]);
        let (before, main) = (world.get(DEPLOYMENT, "web"), uid(&world, CONFIG_MAP, "main"));

        release(&world, &(keys("a: x, b: x") + &web), "");
        assert!(world.bowline(&["get", "orphans"]).success().contains("dropped"));
        let after = world.get(DEPLOYMENT, "web");
        assert_eq!((after.uid(), &after["spec"]), (before.uid(), &before["spec"]));
        assert_eq!(world.get(CONFIG_MAP, "main")["data"], json!({"a": "x", "b": "x"}));

        // Only a release that has been applied client-side may have fields that the server does not know.
        let extra = if method.ends_with("false") { "}, colour: {a: b" } else { "" };
        release(&world, &(keys(&format!("a: x{extra}")) + &web), "");
        assert_eq!(
            (uid(&world, CONFIG_MAP, "main"), &world.get(CONFIG_MAP, "main")["data"]),
            (main, &json!({"a": "x"}))
        );
        assert_eq!(statuses(&world, "app"), ["superseded", "superseded", "deployed"]);
    }
}

#[test]
fn a_release_that_flux_has_in_sync_is_taken_as_it_is() {
    let world =
        with_chart(crate::world_with(bowline_testbed::WorldOptions { controller_stopped: true, ..Default::default() }));
    let manifests = config_map("main", "red") + &hook(&config_map("on-upgrade", "x"), "pre-upgrade", "");
    by_helm(&world, "install", &manifests, &[]);
    world.patch(CONFIG_MAP, "main", json!({"data": {"value": "by hand"}}));
    declare(&world, &manifests, "");
    let snapshot =
        json!({"name": "app", "namespace": world.namespace, "version": 1, "status": "deployed", "chartName": "demo"});
    let status = json!({"status": {"storageNamespace": world.namespace, "history": [snapshot]}});
    world.kubectl(&["patch", "hr", "app", "--subresource=status", "--type=merge", "-p", &status.to_string()]).success();

    world.controller.restart();
    expect(&world, Expect::ready());
    assert!(statuses(&world, "app") == ["deployed"] && world.find(CONFIG_MAP, "on-upgrade").is_none());
    assert_eq!(value_of(&world, "main"), "by hand");
    world.apply(&manifest(&world, "rival", "", "releaseName: app"));
    world.wait_for(HELM_RELEASE, "rival", Expect::not_ready("OwnershipConflict"));
    world.delete(HELM_RELEASE, "rival");
    world.wait_gone(HELM_RELEASE, "rival");
    delete_release(&world);
    assert!(world.find(CONFIG_MAP, "main").is_none() && statuses(&world, "app").is_empty());
}

#[test]
fn a_release_that_was_uninstalled_by_hand_is_installed_again_around_what_survived() {
    let world = charted_world();
    let kept =
        with_metadata(&config_map("kept", "{{ .Release.IsInstall }}"), "annotations: {helm.sh/resource-policy: keep}");
    release(&world, &(config_map("main", "red") + &kept), "");
    let before = uid(&world, CONFIG_MAP, "kept");
    for (flag, revisions) in [("--keep-history", &["uninstalled", "deployed"][..]), ("--no-hooks", &["deployed"])] {
        let main = uid(&world, CONFIG_MAP, "main");
        helm(&world, &["uninstall", "app", flag]).success();
        world.wait(CONFIG_MAP, "main", |it| it.uid() != main);
        world.bowline(&["reconcile", "hr", "app"]).success();
        assert_eq!(statuses(&world, "app"), revisions);
        assert_eq!((uid(&world, CONFIG_MAP, "kept"), value_of(&world, "kept")), (before.clone(), "true".into()));
    }
}
