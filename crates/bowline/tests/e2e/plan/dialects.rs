//! What Apps and Kluctl projects have of their own. `prediction` covers what all dialects share.

use bowline_testbed::Fields;
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use serde_json::json;

use super::{Fleet, field, maps, resource};

#[test]
fn a_versioned_object_of_an_app_gets_its_next_version() {
    let fleet = Fleet::new();
    let fetch = json!([{"git": {"url": fleet.repo.url(), "ref": "origin/main", "subPath": "apps/web"}}]);
    let spec = json!({"serviceAccountName": "a", "fetch": fetch, "template": [{"ytt": {}}], "deploy": [{"kapp": {"intoNs": "shop"}}]});
    let versioned = |value| with_metadata(&config_map("settings", value), "annotations: {kapp.k14s.io/versioned: ''}");
    fleet.repo.write("apps/web/map.yaml", versioned("1")).write("apps/web/web.yaml", deployment("web", "web:1"));
    fleet.declare("web", &resource("kappctrl.k14s.io/v1alpha1", "App", "web", &spec)).commit();
    fleet.repo.write("apps/web/map.yaml", versioned("2"));
    let plan = fleet.plan(&["--offline"]);
    assert_eq!(plan.changes(), ["create ConfigMap/settings-ver-2"]);
    assert_eq!(plan.json.text("/changes/0/source/file"), "apps/web/map.yaml");
}

#[test]
fn a_project_gets_its_arguments_and_never_prunes_another_target() {
    let fleet = Fleet::new();
    let deploy = |target: &str, size: u8| {
        let source = json!({"git": {"url": fleet.repo.url(), "path": "project"}});
        let spec = json!({"interval": "1m", "source": source, "target": target, "args": {"size": size}, "prune": true});
        fleet.declare("web", &resource("gitops.kluctl.io/v1beta1", "KluctlDeployment", "web", &spec))
    };
    fleet.repo.write("project/.kluctl.yaml", "discriminator: 'web-{{ target.name }}'\ntargets: [{name: a}, {name: b}]");
    fleet.repo.write("project/deployment.yaml", "deployments: [{path: web}]\noverrideNamespace: shop");
    fleet.repo.write("project/web/map.yaml", config_map("web", "{{ args.size }}") + &maps("of-{{target.name}}"));
    deploy("a", 1).commit();
    assert_eq!(
        deploy("a", 2).plan(&["--offline"]).change("ConfigMap", "web")["fields"],
        json!([field(".data.value", "1", "2")])
    );
    assert_eq!(deploy("b", 1).plan(&["--offline"]).change("ConfigMap", "of-a")["action"], "orphan");

    fleet.repo.write(
        "project/deployment.yaml",
        "vars: [{clusterSecret: {name: s, namespace: shop, key: k}}]\ndeployments: [{path: web}]",
    );
    assert!(deploy("a", 1).plan(&["--offline"]).notice("unknown", "web", "Secret/shop/s"));
}
