//! Taking a cluster over, and handing it back. The old controllers are Deployments that run nothing, and what they
//! would have deployed is laid out as they write it.

mod bootstrapped;
mod flags;
mod others;
mod recovery;
mod report;
mod restarters;

use std::process::Command;
use std::sync::LazyLock;

use bowline_testbed::kinds::*;
use bowline_testbed::{
    Cluster, Controller, Fields, Output, Tool, World, WorldOptions, eventually, parse_yaml, scratch_folder, tool,
};
use serde_json::{Value, json};

use crate::{binary, world_with};

const CONFINED: &str = "--watch-all-namespaces=false";
const FLUX: [&str; 4] = ["source-controller", "kustomize-controller", "helm-controller", "notification-controller"];

/// An adoption looks at every Deployment, so on this cluster each old controller must keep to its namespace.
fn world() -> World {
    static CLUSTER: LazyLock<Cluster> = LazyLock::new(Cluster::start);
    world_on(&CLUSTER)
}

fn world_on(cluster: &Cluster) -> World {
    world_with(WorldOptions { cluster: Some(cluster), controller_stopped: true, proxy: true, ..Default::default() })
}

fn documents(objects: impl IntoIterator<Item = Value>) -> String {
    objects.into_iter().map(|object| format!("{object}\n---\n")).collect()
}

fn settings(name: &str, keys: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata: {{{keys}}}\n---\n")
}

/// A Deployment as Flux's manifests have it. A shard's name begins with its program's.
fn controller(name: &str, args: &[&str]) -> Value {
    let program = FLUX.iter().find(|program| name.starts_with(*program)).unwrap_or(&name);
    let namespace =
        json!({"name": "RUNTIME_NAMESPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}});
    let usual = ["--log-level=info", "--log-encoding=json", "--enable-leader-election"];
    let container = json!({
        "name": "manager", "image": format!("registry.test/fluxcd/{program}:v1"), "args": ([&usual, args].concat()), "env": [namespace],
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "labels": {"app.kubernetes.io/part-of": "flux"}},
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": {
            "metadata": {"labels": {"app": name}},
            "spec": {"serviceAccountName": "old", "containers": [container], "volumes": [{"name": "temp", "emptyDir": {}}]},
        }},
    })
}

/// Adds the account of the old controllers, as a cluster administrator.
fn empower(world: &World) {
    let namespace = &world.namespace;
    world.apply(&format!(
        "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: old}}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: old-{namespace}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}}
subjects: [{{kind: ServiceAccount, name: old, namespace: {namespace}}}]"
    ));
    crate::tenants::await_right(&world.cluster, namespace, "old", "nodes", "yes");
}

/// A world whose namespace has a Flux of its own.
fn flux_world() -> World {
    let world = world();
    empower(&world);
    world.apply(&documents(FLUX.map(|name| controller(name, &[CONFINED]))));
    world
}

#[track_caller]
fn set_status(world: &World, Kind(_, kind): Kind, name: &str, status: Value) {
    let patch = json!({"status": status}).to_string();
    world.kubectl(&["patch", kind, name, "--subresource=status", "--type=merge", "-p", &patch]).success();
}

fn ready() -> Value {
    let time = "2026-01-01T00:00:00Z";
    json!([{"type": "Ready", "status": "True", "reason": "ReconciliationSucceeded", "message": "", "observedGeneration": 1, "lastTransitionTime": time}])
}

/// Leaves the objects, and the status of the Kustomization `unit`, as kustomize-controller does.
#[track_caller]
fn applied_by_flux(world: &World, unit: &str, manifests: &str) {
    let mut entries = Vec::new();
    for mut object in parse_yaml(manifests) {
        object["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"] = unit.into();
        object["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/namespace"] = world.namespace.as_str().into();
        let live = world.cluster.try_apply("kustomize-controller", &world.namespace, &object).unwrap();
        let (group, version) = live.text("/apiVersion").split_once('/').unwrap_or(("", "v1"));
        entries.push(
            json!({"id": format!("{}_{}_{group}_{}", live.namespace(), live.name(), live.text("/kind")), "v": version}),
        );
    }
    let finalizers = json!({"metadata": {"finalizers": ["finalizers.fluxcd.io"]}});
    world.cluster.patch_as("kustomize-controller", KUSTOMIZATION, &world.namespace, unit, finalizers);
    set_status(
        world,
        KUSTOMIZATION,
        unit,
        json!({"observedGeneration": 1, "conditions": ready(), "inventory": {"entries": entries}}),
    );
}

/// A Kustomization for the folder of its name, which has `in_git`, when Flux last applied `live`.
#[track_caller]
fn flux_unit(world: &World, name: &str, in_git: &str, live: &str) {
    world.repo.write(&format!("{name}/all.yaml"), in_git);
    world.push("Add");
    world.kustomization(name, &format!("path: ./{name}"));
    applied_by_flux(world, name, live);
}

/// A release that helm-controller has made of `manifests`, and a HelmRelease that asks for `wanted`.
#[track_caller]
fn flux_release(world: &World, name: &str, manifests: &str, wanted: &str) {
    let (home, namespace) = (scratch_folder(), &world.namespace);
    let values = home.path().join("values.json");
    std::fs::write(&values, json!({"manifests": manifests}).to_string()).unwrap();
    let mut helm = Command::new(tool(Tool::Helm));
    helm.env_clear().env("HOME", home.path()).env("KUBECONFIG", world.cluster.kubeconfig());
    helm.current_dir(world.repo.path()).args(["-n", namespace, "install", name, "./chart", "-f"]).arg(values);
    Output::of(&mut helm).success();
    world.apply(&crate::helm::manifest(world, name, wanted, "serviceAccountName: old"));
    let snapshot =
        json!({"name": name, "namespace": namespace, "version": 1, "status": "deployed", "chartName": "demo"});
    set_status(
        world,
        HELM_RELEASE,
        name,
        json!({"storageNamespace": namespace, "history": [snapshot], "conditions": ready()}),
    );
}

/// Runs `bowline adopt` through the world's proxy.
fn adopt(world: &World, flags: &[&str]) -> Output {
    let mut command = world.command();
    command.env("KUBECONFIG", world.proxy().kubeconfig()).args(["adopt", "-n", &world.namespace]);
    Output::of(command.args(flags))
}

/// The report of a dry run that ends with `code`, and has made no request that writes.
#[track_caller]
fn dry_run(world: &World, flags: &[&str], code: i32) -> Value {
    world.proxy().take_requests();
    let output = adopt(world, &[&["--dry-run", "-o", "json"], flags].concat());
    assert_eq!(output.code, Some(code), "{}{}", output.stdout, output.stderr);
    let requests = world.proxy().take_requests();
    let writes = requests.iter().filter(|it| it.is_write() && !it.path.to_lowercase().ends_with("reviews"));
    assert_eq!(writes.map(|it| &it.path).collect::<Vec<_>>(), [""; 0]);
    assert!(!requests.is_empty());
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no report: {}", output.stderr))
}

/// Each finding of this severity, as `NAME: MESSAGE`.
fn findings(report: &Value, severity: &str) -> Vec<String> {
    let found = report.items("/findings").iter().filter(|it| it["severity"] == severity);
    found.map(|it| format!("{}: {}", it.text("/object/name"), it.text("/message"))).collect()
}

/// There are just so many findings of this severity, and each has the start and the part of one of `expected`.
#[track_caller]
fn assert_findings(report: &Value, severity: &str, expected: &[(&str, &str)]) {
    let found = findings(report, severity);
    for (name, part) in expected {
        assert!(found.iter().any(|it| it.starts_with(name) && it.contains(part)), "no {name}: {part} in {found:#?}");
    }
    assert_eq!(found.len(), expected.len(), "{found:#?}");
}

#[track_caller]
fn outlook<'a>(report: &'a Value, Kind(_, kind): Kind, name: &str) -> &'a Value {
    let found =
        report.items("/resources").iter().find(|it| it["resource"]["kind"] == kind && it["resource"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind} {name} in {report:#}"))
}

/// Each as `CHANGE NAME`, sorted.
fn changes(outlook: &Value) -> Vec<String> {
    let mut all: Vec<_> = outlook
        .items("/changes")
        .iter()
        .map(|it| format!("{} {}", it.text("/change"), it.text("/object/name")))
        .collect();
    all.sort();
    all
}

fn installed_arguments(world: &World) -> Vec<String> {
    let deployment = world.get(DEPLOYMENT, "bowline");
    deployment.items("/spec/template/spec/containers/0/args").iter().map(|it| it.as_str().unwrap().to_owned()).collect()
}

/// Runs the installed Deployment's arguments, less its addresses, as a process with the installed account.
fn run_installed(world: &mut World) {
    let account = world.cluster.service_account(&world.namespace, "bowline");
    eventually("the binding to take effect", || account.request("GET", "/api/v1/namespaces", None));
    let arguments = installed_arguments(world);
    let flags = arguments.iter().skip(1).filter(|flag| !flag.contains("=0.0.0.0:")).map(String::as_str);
    world.controller = Controller::new(&binary(), account.kubeconfig(), &world.namespace, &flags.collect::<Vec<_>>());
    world.controller.restart();
}

fn replicas(world: &World, name: &str) -> Value {
    world.get(DEPLOYMENT, name)["spec"]["replicas"].take()
}

fn ledger_count(world: &World) -> usize {
    world.list(SECRET).iter().filter(|it| it["type"] == "bowline.dev/ledger").count()
}
