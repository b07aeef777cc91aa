//! `check` and `logs`, for a controller that an operator manager has installed in its own way.

use bowline_testbed::kinds::{KUSTOMIZATION, POD};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{
    Cluster, Controller, Expect, Fields, LOG_ANNOTATION, Output, Process, World, WorldOptions, eventually,
    scratch_folder,
};
use serde_json::json;

use crate::{binary, world_with};

const INSTALLATION: &str = "
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: csv-binding}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: manager, namespace: flux-system}]
---
apiVersion: v1
kind: Pod
metadata: {name: operator-1}
spec:
  serviceAccountName: manager
  containers:
    - {name: sidecar, image: example.test/proxy}
    - {name: manager, image: 'example.test/mirror/bowline:1', args: [controller, --namespace=operators]}
";

/// With no namespace given.
fn run(world: &World, line: &str) -> Output {
    Output::of(world.command().args(line.split(' ')))
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn check_and_logs_find_a_controller_under_any_installer() {
    let cluster = Cluster::start();
    let options = WorldOptions {
        cluster: Some(&cluster),
        namespace: Some("operators"),
        controller_stopped: true,
        ..Default::default()
    };
    let world = world_with(options);
    let places = ["Leases labelled bowline.dev/controller in all namespaces", "Pods whose image or command"];
    assert_says(&run(&world, "check").failure(1), &["found no controller", places[0], places[1]]);
    assert_says(&run(&world, "logs").failure(1), &places);

    let account = cluster.service_account("operators", "manager");
    world.apply(INSTALLATION);
    world.wait(POD, "operator-1", |pod| pod.text("/status/phase") == "Running");
    assert_says(&run(&world, "logs").failure(1), &["Pod/operators/operator-1, container manager", "waiting to start"]);

    let flags = ["--enable-leader-election", "--log-encoding=json"];
    let controller = Controller::new(&binary(), account.kubeconfig(), "operators", &flags).in_pod("operator-1");
    controller.spawn();
    world.patch(
        POD,
        "operator-1",
        json!({"metadata": {"annotations": {format!("{LOG_ANNOTATION}manager"): controller.log_path()}}}),
    );
    let missing = "may not get leases (coordination.k8s.io) in namespace operators";
    eventually("the log to name the permission", || controller.log().contains(missing).then_some(()));
    assert_says(&run(&world, "logs").success(), &[missing, "kind: ClusterRoleBinding", "namespace: operators"]);
    let check = run(&world, "check");
    let remedy = check.stdout.clone();
    assert_says(
        &check.failure(1),
        &[missing, "csv-binding names that account in namespace flux-system", "no live Lease"],
    );

    cluster.kubectl_with_input(&["apply", "-f", "-"], &remedy).success();
    world.repo.write("a.yaml", config_map("a", "red"));
    world.deploy("app", "");
    let check = run(&world, "check");
    let findings = [
        "Kubernetes v1.",
        "CRD kustomizations.",
        "on operator-1 holds and renews",
        "permissions",
        "no other controller",
    ];
    assert_says(&check.stderr, &findings);
    check.success();
    filters_select_lines(&world);

    world.apply("{apiVersion: v1, kind: Pod, metadata: {name: old}, spec: {containers: [{name: c, image: example.test/helm-controller}]}}");
    world.wait(POD, "old", |pod| pod.text("/status/phase") == "Running");
    assert_says(&run(&world, "check").failure(1), &["Pod/operators/old serves helm.toolkit.fluxcd.io too"]);
    assert_says(&run(&world, "install").failure(1), &["Pod/operators/old", "nothing is installed"]);

    // The other encoding, from a controller that has let go of its Lease.
    assert!(controller.stop().success());
    world.controller.restart();
    world.patch(
        POD,
        "operator-1",
        json!({"metadata": {"annotations": {format!("{LOG_ANNOTATION}manager"): world.controller.log_path()}}}),
    );
    world.repo.write("a.yaml", config_map("a", "green"));
    world.roll_out("app");
    world.wait_for_event(KUSTOMIZATION, "app", "configured");
    assert_says(&run(&world, "logs --name app").success(), &["info Kustomization/app.operators - ", "configured"]);
}

fn filters_select_lines(world: &World) {
    let folder = scratch_folder();
    let followed = folder.path().join("followed");
    let _follower = Process::spawn(world.command().args(["logs", "-f", "--level=error", "--name=broken"]), &followed);
    world.kustomization("broken", "path: nowhere");
    world.wait_for(KUSTOMIZATION, "broken", Expect::condition("Ready", "False"));
    let line = "warn Kustomization/broken.operators - ";
    eventually("the line to be followed", || std::fs::read_to_string(&followed).unwrap().contains(line).then_some(()));

    world.wait_for_event(KUSTOMIZATION, "app", "created");
    let units = run(world, "logs --kind kustomization -A --since 1h").success();
    assert_says(&units, &[line, "Kustomization/app.operators"]);
    assert!(!units.contains("GitRepository/repo.operators"), "{units}");
    for flags in ["--name app --level error --since-time 2999-01-01T00:00:00Z", "-n elsewhere"] {
        let output = run(world, &format!("logs {flags}"));
        assert_says(&output.stderr, &["none of the"]);
        assert_eq!(output.success(), "");
    }
}
