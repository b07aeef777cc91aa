//! Clusters that kapp-controller, or an earlier release, has set up.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Cluster, WorldOptions};

use super::*;
use crate::promises::support::{assert_gone, uid, value_of};
use crate::world_with;

const DEFINITION: &str = "apps.kappctrl.k14s.io";
const LABEL: &str = "1700000000123456789";

/// The manifest as kapp leaves it in the cluster.
fn as_deployed(world: &World, manifest: &str, identity: &str) -> String {
    let mut object = parse_yaml(manifest).remove(0);
    for labels in ["/spec/selector/matchLabels", "/spec/template/metadata/labels"] {
        object.pointer_mut(labels).into_iter().for_each(|labels| labels["kapp.k14s.io/app"] = LABEL.into());
    }
    object["metadata"]["labels"] = json!({"kapp.k14s.io/app": LABEL});
    object["metadata"]["annotations"] = json!({"kapp.k14s.io/identity": format!("v1;{}/{identity}", world.namespace)});
    object.to_string()
}

/// Bowline's CRD, less what kapp-controller's does not have.
fn stricter_definition(world: &World) -> Value {
    let exported = parse_yaml(&world.bowline(&["install", "--crds-only", "--export"]).success());
    let mut definition = exported.into_iter().find(|it| it.name() == DEFINITION).unwrap();
    let status = &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"];
    status.as_object_mut().unwrap().remove("default");
    for (stage, field) in [("template", "stdout"), ("template", "startedAt"), ("inspect", "startedAt")] {
        status["properties"][stage]["properties"].as_object_mut().unwrap().remove(field);
    }
    definition
}

#[test]
fn a_controller_without_the_crd_works_and_takes_the_apps_over_when_it_comes() {
    let cluster = Cluster::start();
    let options = WorldOptions { cluster: Some(&cluster), controller_stopped: true, ..WorldOptions::default() };
    let world = with_account(world_with(options));
    world.cluster.delete(CRD, "", DEFINITION);
    world.cluster.wait_gone(CRD, "", DEFINITION);
    world.controller.restart();
    world.repo.write("flux/a.yaml", config_map("a", "red")).write("flux/b.yaml", config_map("b", "red"));
    world.deploy("flux", "path: ./flux");
    world.repo.remove("flux/b.yaml");
    world.roll_out("flux");
    assert_gone(&world, CONFIG_MAP, "b");

    let kinds = json!([{"Group": "", "Kind": "ConfigMap"}, {"Group": "apps", "Kind": "Deployment"}]);
    let state = json!({"labelKey": "kapp.k14s.io/app", "labelValue": LABEL, "usedGKs": kinds, "lastChange": {"successful": true, "namespaces": [world.namespace]}});
    let metadata = json!({"name": "web.app", "labels": {"kapp.k14s.io/is-app": ""}});
    for manifest in [
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"spec": state.to_string()}})
            .to_string(),
        as_deployed(&world, &deployment("web", "web:1"), "apps/Deployment/web;apps/v1"),
        as_deployed(&world, &config_map("settings", "red"), "/ConfigMap/settings;v1"),
    ] {
        world
            .cluster
            .kubectl_with_input(&["create", "--field-manager=kapp", "-n", &world.namespace, "-f", "-"], &manifest)
            .success();
    }
    let before = [uid(&world, DEPLOYMENT, "web"), uid(&world, CONFIG_MAP, "settings")];
    world.repo.write("web/all.yml", deployment("web", "web:1") + &config_map("settings", "blue"));
    let commit = world.repo.commit("Add");
    world.cluster.apply("", &stricter_definition(&world).to_string());
    world.cluster.kubectl(&["wait", "--for=condition=Established", &format!("crd/{DEFINITION}")]).success();
    let app = manifest(&world, "web", "deploy: [{kapp: {inspect: {}}}]");
    world.apply(&with_metadata(&app, "finalizers: [finalizers.kapp-ctrl.k14s.io/delete]"));

    let app = await_success(&world, "web", &commit);
    assert_eq!(app.text("/status/deploy/kapp/associatedResources/label"), format!("kapp.k14s.io/app={LABEL}"));
    assert_eq!([uid(&world, DEPLOYMENT, "web"), uid(&world, CONFIG_MAP, "settings")], before);
    assert_eq!(value_of(&world, "settings"), "blue");
    world.bowline(&["reconcile", "app", "web"]).success();

    // Nobody means their workloads by deleting the CRD.
    world.cluster.delete(CRD, "", DEFINITION);
    world.cluster.wait_gone(CRD, "", DEFINITION);
    world.repo.rename("flux/a.yaml", "unused.yaml").write("flux/c.yaml", config_map("c", "red"));
    world.roll_out("flux");
    world.wait_gone(CONFIG_MAP, "a");
    assert_eq!(uid(&world, DEPLOYMENT, "web"), before[0]);
}

#[test]
fn an_app_that_is_deleted_before_its_first_deploy_here_keeps_its_objects_and_kapps_record() {
    let world = world();
    let state =
        json!({"labelKey": "kapp.k14s.io/app", "labelValue": LABEL, "usedGKs": [{"Group": "", "Kind": "ConfigMap"}]});
    let metadata = json!({"name": "web.app", "labels": {"kapp.k14s.io/is-app": ""}});
    world.apply(
        &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"spec": state.to_string()}})
            .to_string(),
    );
    world.apply(&as_deployed(&world, &config_map("settings", "red"), "/ConfigMap/settings;v1"));
    let app = manifest(&world, "web", "paused: true");
    world.apply(&with_metadata(&app, "finalizers: [finalizers.kapp-ctrl.k14s.io/delete]"));
    remove(&world, "web");
    crate::tenants::await_orphan(&world, &["settings", "Held"]);
    world.get(CONFIG_MAP, "web.app");
    world.bowline(&["approve", "App/web", "--yes"]).success();
    world.wait_gone(CONFIG_MAP, "settings");
}
