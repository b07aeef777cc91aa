//! What would start the old controllers again, and what would stop working without them.

use bowline_testbed::manifests::config_map;

use super::*;

const INSTANCE: Kind = Kind("fluxcd.controlplane.io/v1", "FluxInstance");
const APPLICATION: Kind = Kind("argoproj.io/v1alpha1", "Application");
const AUTOMATION: Kind = Kind("image.toolkit.fluxcd.io/v1", "ImageUpdateAutomation");

pub(super) fn define(world: &World, Kind(api_version, kind): Kind) {
    let (group, version) = api_version.split_once('/').unwrap();
    let plural = kind.to_lowercase() + "s";
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = json!([{"name": version, "served": true, "storage": true, "schema": schema}]);
    let spec =
        json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions});
    let name = format!("{plural}.{group}");
    world.apply(&json!({"apiVersion": CRD.0, "kind": CRD.1, "metadata": {"name": name}, "spec": spec}).to_string());
    world.cluster.wait(CRD, "", &name, |it| it.condition("Established")["status"] == "True");
}

fn object(Kind(api_version, kind): Kind, name: &str, fields: &str) -> String {
    format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}, {fields}}}\n---\n")
}

#[test]
fn each_is_named_with_the_way_to_pause_it() {
    let world = flux_world();
    [INSTANCE, APPLICATION, AUTOMATION].into_iter().for_each(|kind| define(&world, kind));
    let instance = object(INSTANCE, "flux", "spec: {}") + &config_map("a", "red");
    flux_unit(&world, "root", &instance, &instance);
    let tracked = format!("{{kind: Deployment, namespace: {}, name: {}}}", world.namespace, FLUX[0]);
    world.apply(&object(
        APPLICATION,
        "argo",
        &format!("spec: {{syncPolicy: {{automated: {{}}}}}}, status: {{resources: [{tracked}]}}"),
    ));
    world.apply(&object(AUTOMATION, "images", "spec: {}"));
    let target = format!("{{apiVersion: apps/v1, kind: Deployment, name: {}}}", FLUX[3]);
    world.apply(&object(
        Kind("autoscaling/v2", "HorizontalPodAutoscaler"),
        "scaler",
        &format!("spec: {{maxReplicas: 2, scaleTargetRef: {target}}}"),
    ));
    // The garbage collector leaves alone what has an owner of a kind that it cannot look up.
    let owner = json!({"apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion", "name": "flux.v2", "uid": "1"});
    world.patch(DEPLOYMENT, FLUX[2], json!({"metadata": {"ownerReferences": [owner]}}));

    let report = dry_run(&world, &["--force"], 1);
    let obstacles = [
        ("flux", "fluxcd.controlplane.io/reconcile=disabled"),
        ("argo", "spec.syncPolicy.automated"),
        (FLUX[2], "Subscription"),
    ];
    assert_findings(&report, "obstacle", &obstacles);
    assert_findings(&report, "risk", &[("images", "no image automation")]);
    assert!(findings(&report, "note").iter().any(|note| note.starts_with("scaler: it scales Deployment")));

    world.patch(DEPLOYMENT, FLUX[2], json!({"metadata": {"ownerReferences": null}}));
    world.patch(APPLICATION, "argo", json!({"spec": {"syncPolicy": null}}));
    world.kubectl(&["annotate", "fluxinstance", "flux", "fluxcd.controlplane.io/reconcile=disabled"]).success();
    assert_findings(&dry_run(&world, &["--force"], 1), "obstacle", &[("flux", "paused by hand")]);
    let paused =
        instance.replace("{name: flux}", "{name: flux, annotations: {fluxcd.controlplane.io/reconcile: disabled}}");
    flux_unit(&world, "root", &paused, &paused);
    dry_run(&world, &["--force"], 0);
}
