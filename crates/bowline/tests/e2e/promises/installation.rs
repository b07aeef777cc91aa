//! The controller never uninstalls itself as a side effect.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, namespace};
use bowline_testbed::{Cluster, Controller, Expect, Fields, WorldOptions, eventually, parse_yaml};

use super::support::*;
use crate::{binary, world, world_with};

/// An installation without any label, so that only what each part does can give it away.
const COMPONENTS: &str = "
{apiVersion: v1, kind: Namespace, metadata: {name: HOME}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer, namespace: HOME}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: HOME}
rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: HOME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: HOME}
subjects: [{kind: ServiceAccount, name: deployer, namespace: HOME}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: deployer, namespace: HOME}
spec:
  selector: {matchLabels: {app: deployer}}
  template:
    metadata: {labels: {app: deployer}}
    spec: {serviceAccountName: deployer, containers: [{name: main, image: 'deployer:1'}]}
---
";

#[test]
fn a_root_kustomization_that_leaves_out_the_installation_uninstalls_nothing() {
    let cluster = Some(second_cluster());
    let mut world = world_with(WorldOptions { cluster, controller_stopped: true, ..WorldOptions::default() });
    let components = COMPONENTS.replace("HOME", &world.namespace);
    world.apply(&components);
    let account = world.cluster.service_account(&world.namespace, "deployer");
    eventually("the binding to take effect", || account.request("GET", "/api/v1/namespaces", None));
    world.controller = Controller::new(&binary(), account.kubeconfig(), &world.namespace, &[]);
    world.controller.restart();

    let components = components + &world.bowline(&["install", "--crds-only", "--export"]).success();
    let root = world.kustomization_manifest("root", "{path: ./cluster, targetNamespace: null}");
    let source = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: repo, namespace: {}}}
spec: {{interval: 10m, url: '{}', ref: {{branch: main}}}}
---
",
        world.namespace,
        world.repo.url()
    );
    let sync = source + &root;
    let app = |value| in_namespace(&config_map("app", value), &world.namespace);
    world.repo.write("cluster/flux-system/components.yaml", &components).write("cluster/flux-system/sync.yaml", &sync);
    world.repo.write("cluster/flux-system/kustomization.yaml", "resources:\n  - components.yaml\n  - sync.yaml\n");
    world.repo.write("cluster/app.yaml", app("red"));
    world.deploy("root", "{path: ./cluster, targetNamespace: null}");

    let parts = [parse_yaml(&components), parse_yaml(&sync)].concat();
    let uids = || -> Vec<_> {
        parts.iter().map(|part| uid(&world, Kind(part.text("/apiVersion"), part.text("/kind")), part.name())).collect()
    };
    let before = uids();

    world.repo.write("cluster/kustomization.yaml", "resources:\n  - app.yaml\n").write("cluster/app.yaml", app("blue"));
    let (unit, source) = (id(&world, KUSTOMIZATION, "root"), id(&world, GIT_REPOSITORY, "repo"));
    let message = push_and_hold(&world, "root", &[&unit, &source, "CustomResourceDefinition/"]);
    assert_eq!(uids(), before);
    assert_eq!(value_of(&world, "app"), "blue");
    assert!(message.contains("cluster/kustomization.yaml") && message.contains("- flux-system"), "{message}");

    world.repo.write("cluster/kustomization.yaml", "resources:\n  - app.yaml\n  - flux-system\n");
    world.roll_out("root");
    assert_eq!(uids(), before);
}

#[test]
fn a_namespace_renamed_to_the_controllers_own_is_warned_about_and_never_pruned() {
    let world = world();
    let home = uid(&world, NAMESPACE, &world.namespace);
    world.repo.write("namespace.yaml", namespace("dev")).write("kept.yaml", config_map("kept", "red"));
    world.deploy("app", "");
    wait_for_reason(&world, "RenderWarning", &format!("Namespace/dev (namespace.yaml:1) to {}", world.namespace));

    world.repo.remove("namespace.yaml");
    push_and_hold(&world, "app", &[&format!("Namespace/{}", world.namespace), "own installation"]);
    assert_eq!(uid(&world, NAMESPACE, &world.namespace), home);

    world.repo.write("namespace.yaml", namespace("dev"));
    world.roll_out("app");
    delete_unit(&world, "app");
    assert_gone(&world, CONFIG_MAP, "kept");
    wait_for_entry(&world, "app", &format!("Namespace/{}", world.namespace), "held");
    assert_eq!(uid(&world, NAMESPACE, &world.namespace), home);
}

#[test]
fn a_unit_may_edit_its_own_resource_but_not_prune_it() {
    let world = world();
    let own = |spec| world.kustomization_manifest("root", spec);
    world.repo.write("root/sync.yaml", own("path: ./root")).write("root/kept.yaml", config_map("kept", "red"));
    deploy_folders(&world, &["root"]);
    let before = [uid(&world, KUSTOMIZATION, "root"), uid(&world, CONFIG_MAP, "kept")];

    world.repo.write("root/sync.yaml", own("{path: ./root, interval: 20m}"));
    world.push("Slow down");
    world.wait(KUSTOMIZATION, "root", |it| it["spec"]["interval"] == "20m" && Expect::ready().is_met_by(it));

    world.repo.remove("root/sync.yaml");
    push_and_hold(&world, "root", &[&id(&world, KUSTOMIZATION, "root"), "own resource"]);
    assert_eq!([uid(&world, KUSTOMIZATION, "root"), uid(&world, CONFIG_MAP, "kept")], before);
}

#[test]
fn deleting_the_definition_of_units_leaves_their_workloads() {
    let cluster = Cluster::start();
    let world = world_with(WorldOptions { cluster: Some(&cluster), ..Default::default() });
    world.repo.write("app.yaml", config_map("settings", "red"));
    world.deploy("app", "");
    let before = uid(&world, CONFIG_MAP, "settings");

    world.kubectl(&["delete", "crd/kustomizations.kustomize.toolkit.fluxcd.io", "--timeout=2m"]).success();
    wait_for_entry(&world, "app", &id(&world, CONFIG_MAP, "settings"), "orphan");
    assert_eq!(uid(&world, CONFIG_MAP, "settings"), before);
}
