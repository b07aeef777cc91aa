//! A locked-down cluster whose repository declares Flux itself.

use bowline_testbed::Expect;
use bowline_testbed::manifests::{config_map, deployment, with_metadata};

use super::*;
use crate::helm::{self, with_chart};
use crate::promises::support::{assert_gone, ready_message, uid};

const NETWORK_POLICY: Kind = Kind("networking.k8s.io/v1", "NetworkPolicy");
const LOCKDOWN: [&str; 2] = ["--default-service-account=default", "--no-cross-namespace-refs"];
const PLUMBING: &str = "
apiVersion: v1
kind: Service
metadata: {name: webhook-receiver, labels: {app.kubernetes.io/part-of: flux}}
spec: {selector: {app: notification-controller}, ports: [{name: http, port: 80, targetPort: http-webhook}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: allow-egress}
spec: {podSelector: {}, policyTypes: [Ingress, Egress], ingress: [{from: [{podSelector: {}}]}], egress: [{}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: allow-webhooks}
spec: {podSelector: {matchLabels: {app: notification-controller}}, policyTypes: [Ingress], ingress: [{from: [{namespaceSelector: {}}]}]}
---
";

fn released(keys: &str) -> String {
    let hook = with_metadata(&config_map("on-upgrade", "x"), "annotations: {helm.sh/hook: pre-upgrade}");
    settings("released", keys) + &deployment("api", "api:1") + &hook
}

fn components() -> String {
    let mut controllers = FLUX.map(|name| controller(name, if name == FLUX[0] { &[] } else { &LOCKDOWN }));
    controllers[3]["spec"]["replicas"] = 2.into();
    documents(controllers)
}

fn bootstrap(world: World) -> World {
    let world = with_chart(world);
    empower(&world);
    let own = world.kustomization_manifest("root", "{path: ./cluster, wait: true, serviceAccountName: old}");
    let apps = settings("settings", "a: x, b: x") + &deployment("web", "web:1") + &config_map("later-dropped", "x");
    world.repo.write("cluster/components.yaml", components()).write("cluster/plumbing.yaml", PLUMBING);
    world.repo.write("cluster/sync.yaml", &own).write("cluster/apps.yaml", &apps);
    world.push("Bootstrap");
    applied_by_flux(&world, "root", &(components() + PLUMBING + &own + &apps));
    flux_release(&world, "api", &released("a: x, b: x"), &released("a: x, b: x"));
    world
}

fn selector(world: &World) -> Value {
    world.get(SERVICE, "webhook-receiver")["spec"]["selector"].take()
}

fn is_taken_over(world: &World, revision: &str) {
    world.wait(DEPLOYMENT, "web", |it| it.label("bowline.dev/managed") == "true");
    world.wait_for(KUSTOMIZATION, "root", Expect::ready().revision(revision));
    world.wait(DEPLOYMENT, "api", |it| it.label("bowline.dev/managed") == "true");
}

#[test]
fn flux_is_replaced_unnoticed_stays_stopped_and_can_come_back() {
    let cluster = Cluster::start();
    let mut world = bootstrap(world_on(&cluster));
    let workloads = |world: &World| {
        ["web", "api"].map(|name| (uid(world, DEPLOYMENT, name), world.get(DEPLOYMENT, name)["spec"].take()))
    };
    let (before, service) = (workloads(&world), uid(&world, SERVICE, "webhook-receiver"));

    let report = dry_run(&world, &[], 0);
    assert_eq!(report["flags"], json!(LOCKDOWN));
    assert_eq!(report["findings"], json!([]));
    assert_eq!(
        (changes(outlook(&report, KUSTOMIZATION, "root")), &outlook(&report, KUSTOMIZATION, "root")["unchanged"]),
        (vec![], &json!(11))
    );
    assert_eq!(
        (changes(outlook(&report, HELM_RELEASE, "api")), &outlook(&report, HELM_RELEASE, "api")["action"]),
        (vec![], &json!("keep"))
    );
    assert!(adopt(&world, &[]).failure(1).contains("not confirmed"));
    assert_eq!(replicas(&world, FLUX[0]), 1);

    adopt(&world, &["-s"]).success();
    assert!(world.list(POD).iter().all(|pod| !FLUX.contains(&pod.label("app"))));
    assert!(installed_arguments(&world).ends_with(&LOCKDOWN.map(str::to_owned)));
    let ingress = json!([{"from": [{"namespaceSelector": {}}]}, {"from": [{"podSelector": {}}]}]);
    assert_eq!(world.get(NETWORK_POLICY, "bowline")["spec"]["ingress"], ingress);
    assert!(world.bowline(&["uninstall", "-s"]).failure(1).contains("adopt --undo"));
    run_installed(&mut world);
    is_taken_over(&world, &world.repo.head());
    world.reconcile(HELM_RELEASE, "api");
    assert_eq!(workloads(&world), before);
    // Each would be an alert.
    let warnings = world.kubectl(&["get", "events", "--field-selector=type=Warning,involvedObject.kind=HelmRelease"]);
    assert_eq!(warnings.success(), "");
    assert_gone(&world, CONFIG_MAP, "on-upgrade");
    assert_gone(&world, SECRET, "sh.helm.release.v1.api.v2");
    world.bowline(&["check"]).success();

    // Neither a new version of Flux in Git nor the loss of a Deployment starts it.
    world.delete(DEPLOYMENT, FLUX[0]);
    world.repo.write("cluster/components.yaml", components().replace(":v1", ":v2"));
    world.repo.write("cluster/apps.yaml", world.repo.read("cluster/apps.yaml").replace(", b: x", ""));
    world.roll_out("root");
    assert_eq!(FLUX.map(|name| replicas(&world, name)), [0; 4]);
    assert_eq!((selector(&world), uid(&world, SERVICE, "webhook-receiver")), (json!({"app": "bowline"}), service));
    assert_eq!(world.get(CONFIG_MAP, "settings")["data"], json!({"a": "x"}));
    world.apply(&helm::manifest(&world, "api", &released("a: x"), "serviceAccountName: old"));
    world.wait(CONFIG_MAP, "released", |it| it["data"] == json!({"a": "x"}));
    world.wait_for(HELM_RELEASE, "api", Expect::ready());
    let version = world.get(DEPLOYMENT, FLUX[1])["metadata"]["resourceVersion"].take();
    world.reconcile(KUSTOMIZATION, "root");
    assert_eq!(world.get(DEPLOYMENT, FLUX[1])["metadata"]["resourceVersion"], version);

    hand_back(&world);
    adopt_again(world);
}

fn hand_back(world: &World) {
    assert_eq!(dry_run(world, &["--undo"], 0)["findings"], json!([]));
    assert!(adopt(world, &["--undo", "-s", "--timeout=4s"]).failure(1).contains("still runs"));
    assert_eq!(replicas(world, FLUX[1]), 0);
    world.controller.stop();
    adopt(world, &["--undo", "-s"]).success();
    assert_eq!(FLUX.map(|name| replicas(world, name)), [1, 1, 1, 2]);
    assert_eq!((selector(world), ledger_count(world)), (json!({"app": FLUX[3]}), 0));
    [DEPLOYMENT, SERVICE, SERVICE_ACCOUNT, NETWORK_POLICY]
        .into_iter()
        .for_each(|kind| assert_gone(world, kind, "bowline"));
    let (root, release) = (world.get(KUSTOMIZATION, "root"), world.get(HELM_RELEASE, "api"));
    assert_eq!(root.items("/status/inventory/entries").len(), 11);
    assert_eq!([&root, &release].map(|it| it.text("/metadata/finalizers/0")), ["finalizers.fluxcd.io"; 2]);
    assert_eq!(release["status"]["history"][0]["version"], 2);
    assert!(adopt(world, &["--undo", "-s"]).failure(1).contains("no adoption to undo"));
}

fn adopt_again(mut world: World) {
    // It still has the marks, and Git no longer has it.
    world.repo.write("cluster/apps.yaml", settings("settings", "a: x") + &deployment("web", "web:1"));
    let commit = world.repo.commit("Drop one");
    assert_eq!(changes(outlook(&dry_run(&world, &[], 0), KUSTOMIZATION, "root")), ["hold later-dropped"]);
    adopt(&world, &["-s"]).success();
    run_installed(&mut world);
    let root = world.wait_for(KUSTOMIZATION, "root", Expect::not_ready("DeletionHeld").revision(&commit));
    assert!(ready_message(&root).contains("later-dropped") && world.find(CONFIG_MAP, "later-dropped").is_some());
    assert_findings(&dry_run(&world, &["--undo"], 1), "risk", &[("root", "later-dropped")]);
    world.bowline(&["approve", "Kustomization/root", "--yes"]).success();

    world.repo.remove("cluster/components.yaml");
    world.roll_out("root");
    FLUX.iter().for_each(|name| world.wait_gone(DEPLOYMENT, name));
    assert_eq!(dry_run(&world, &[], 0)["flags"], json!(LOCKDOWN));
    assert_findings(&dry_run(&world, &["--undo"], 1), "obstacle", &[]);
}
