//! A cluster that has Kluctl and kapp-controller, and nothing of Flux.

use bowline_testbed::Expect;
use bowline_testbed::manifests::{config_map, job, with_metadata};
use sha2::{Digest, Sha256};

use super::restarters::define;
use super::*;
use crate::promises::support::uid;

const API_SERVICE: Kind = Kind("apiregistration.k8s.io/v1", "APIService");
const PACKAGING: &str = "v1alpha1.data.packaging.carvel.dev";
const LABEL: &str = "1700000000123456789";

fn running(name: &str, containers: Value) -> Value {
    let mut deployment = controller(name, &[]);
    deployment["metadata"]["labels"] = json!({});
    deployment["spec"]["template"]["spec"]["containers"] = containers;
    deployment
}

/// The project deploys Kluctl's own controller, and has a hook that has run.
fn deployed_by_kluctl(world: &World) {
    let container = json!({
        "name": "controller", "image": "registry.test/kluctl/kluctl:v2", "args": ["--leader-elect"],
        "command": ["tini", "--", "kluctl", "controller", "run"], "env": [{"name": "KLUCTL_DEFAULT_SERVICE_ACCOUNT", "value": "old"}],
    });
    let hook = with_metadata(&config_map("hook", "x"), "annotations: {kluctl.io/hook: post-deploy}");
    let root = format!("overrideNamespace: {}\ndeployments: [{{path: app}}]", world.namespace);
    world.repo.write("project/.kluctl.yaml", "discriminator: project").write("project/deployment.yaml", root);
    world.repo.write("project/app/all.yaml", settings("project", "a: x, b: x") + &hook);
    world.repo.write("project/app/own.yaml", running("kluctl-controller", json!([container])).to_string());
    let commit = world.repo.commit("Add the project");

    let mut render = world.command();
    render
        .args(["kluctl", "render", "--print-all", "--offline-kubernetes", "--project-dir"])
        .arg(world.repo.path().join("project"));
    let mut hash = Sha256::new();
    for object in parse_yaml(&Output::of(&mut render).success()) {
        hash.update(Sha256::digest(object.to_string()));
        world.cluster.try_apply("kluctl", &world.namespace, &object).unwrap();
    }
    let manifest = world.kluctl_manifest(KLUCTL_DEPLOYMENT, "project", "");
    world.apply(&with_metadata(&manifest, "finalizers: [finalizers.gitops.kluctl.io]"));
    let hash = hex::encode(hash.finalize());
    let result = json!({"renderedObjectsHash": hash, "commandInfo": {"endTime": "2026-01-01T00:00:00Z"}});
    let status = json!({"observedGeneration": 1, "observedCommit": commit, "conditions": ready(), "lastObjectsHash": hash, "lastDeployResult": result});
    set_status(world, Kind("", "kluctldeployments.gitops.kluctl.io"), "project", status);
}

/// The App deploys kapp-controller's own Deployment and API.
fn deployed_by_kapp(world: &World) {
    let image = "registry.test/packages@sha256:0";
    let containers = json!([
        {"name": "kapp-controller", "image": image, "args": ["-packaging-global-namespace=global", "-tls-cipher-suites="]},
        {"name": "kapp-controller-sidecarexec", "image": image, "args": ["--sidecarexec"]},
    ]);
    let service = json!({"name": "packaging-api", "namespace": world.namespace});
    let spec = json!({"group": "data.packaging.carvel.dev", "version": "v1alpha1", "groupPriorityMinimum": 100, "versionPriority": 100, "service": service});
    let api =
        json!({"apiVersion": API_SERVICE.0, "kind": API_SERVICE.1, "metadata": {"name": PACKAGING}, "spec": spec});
    let manifests = settings("app", "a: x, b: x") + &documents([running("kapp-controller", containers), api]);
    world.repo.write("app/all.yml", &manifests);
    world.repo.commit("Add the app");

    for mut object in parse_yaml(&manifests) {
        let namespace = if object["kind"] == API_SERVICE.1 { "" } else { &world.namespace };
        let group = object.text("/apiVersion").split_once('/').map_or("", |it| it.0);
        let key = format!("{namespace}/{group}/{}/{}", object.text("/kind"), object.name());
        let association = format!("v1.{}", hex::encode(md5::Md5::digest(&key)));
        let identity = format!("v1;{key};{}", object.text("/apiVersion"));
        object["metadata"]["annotations"] = json!({"kapp.k14s.io/identity": identity, "kapp.k14s.io/original": "{}", "kapp.k14s.io/original-diff-md5": "0"});
        object["metadata"]["labels"] = json!({});
        for (labels, has_association) in [
            ("/metadata/labels", true),
            ("/spec/template/metadata/labels", true),
            ("/spec/selector/matchLabels", false),
        ] {
            let Some(labels) = object.pointer_mut(labels) else { continue };
            labels["kapp.k14s.io/app"] = LABEL.into();
            if has_association {
                labels["kapp.k14s.io/association"] = association.as_str().into();
            }
        }
        let create = ["create", "--field-manager=kapp", "-n", &world.namespace, "-f", "-"];
        world.cluster.kubectl_with_input(&create, &object.to_string()).success();
    }
    let kinds = [("", "ConfigMap"), ("apps", "Deployment"), ("apiregistration.k8s.io", "APIService")];
    let kinds = kinds.map(|(group, kind)| json!({"Group": group, "Kind": kind}));
    let state = json!({"labelKey": "kapp.k14s.io/app", "labelValue": LABEL, "usedGKs": kinds}).to_string();
    let spec = json!({
        "serviceAccountName": "old", "syncPeriod": "1h", "template": [{"ytt": {}}], "deploy": [{"kapp": {}}],
        "fetch": [{"git": {"url": world.repo.url(), "ref": "origin/main", "subPath": "app"}}],
    });
    world.apply(&documents([
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "app.app", "labels": {"kapp.k14s.io/is-app": ""}}, "data": {"spec": state}}),
        json!({"apiVersion": APP.0, "kind": "App", "metadata": {"name": "app", "finalizers": ["finalizers.kapp-ctrl.k14s.io/delete"]}, "spec": spec}),
    ]));
}

fn flux_definitions(world: &World) -> Vec<String> {
    let all = world.cluster.list(CRD, "");
    all.iter().map(|it| it.name().to_owned()).filter(|name| name.ends_with(".fluxcd.io")).collect()
}

#[test]
fn kluctl_and_kapp_controller_are_replaced_one_after_the_other_and_come_back() {
    let cluster = Cluster::start();
    let mut world = world_on(&cluster);
    flux_definitions(&world).iter().for_each(|name| cluster.delete(CRD, "", name));
    eventually("Flux's CRDs to go", || flux_definitions(&world).is_empty());
    empower(&world);
    deployed_by_kluctl(&world);
    deployed_by_kapp(&world);
    let template = |world: &World| world.get(DEPLOYMENT, "kapp-controller")["spec"]["template"].take();
    let pods = template(&world);
    let uids = |world: &World| ["project", "app"].map(|name| uid(world, CONFIG_MAP, name));
    let (before, hook) = (uids(&world), uid(&world, CONFIG_MAP, "hook"));

    let report = dry_run(&world, &[], 0);
    assert_eq!(report["flags"], json!(["--default-service-account=old"]));
    assert_eq!(outlook(&report, KLUCTL_DEPLOYMENT, "project")["action"], "keep");
    for (kind, name) in [(KLUCTL_DEPLOYMENT, "project"), (APP, "app")] {
        assert_eq!(outlook(&report, kind, name)["changes"], json!([]), "{name}");
    }

    adopt(&world, &["-s", "--controller-arg=--ignore-groups=kappctrl.k14s.io"]).success();
    assert_eq!(["kluctl-controller", "kapp-controller"].map(|name| replicas(&world, name)), [0, 1]);
    adopt(&world, &["-s"]).success();
    assert!(replicas(&world, "kapp-controller") == 0 && cluster.find(API_SERVICE, "", PACKAGING).is_none());
    run_installed(&mut world);
    world.wait(APP, "app", |it| it.condition("ReconcileSucceeded")["status"] == "True");
    world.wait(KLUCTL_DEPLOYMENT, "project", |it| it.condition("Ready").text("/message").contains("validate: ok"));
    assert_eq!(uid(&world, CONFIG_MAP, "hook"), hook);
    assert_eq!(template(&world), pods);

    for file in ["project/app/all.yaml", "app/all.yml"] {
        world.repo.write(file, world.repo.read(file).replace(", b: x", ""));
    }
    let unawaited = with_metadata(&job("once", "testbed/run"), "annotations: {kapp.k14s.io/disable-wait: ''}");
    let versioned = with_metadata(&config_map("conf", "x"), "annotations: {kapp.k14s.io/versioned: ''}");
    world.repo.write("app/more.yml", unawaited + &versioned);
    let commit = world.repo.commit("Drop a key");
    world.bowline(&["reconcile", "app", "app"]).success();
    world.wait_for(KLUCTL_DEPLOYMENT, "project", Expect::ready().revision(&commit));
    assert_eq!(
        ["project", "app"].map(|name| world.get(CONFIG_MAP, name)["data"].take()),
        [json!({"a": "x"}), json!({"a": "x"})]
    );
    assert_eq!(
        (uids(&world), ["kluctl-controller", "kapp-controller"].map(|name| replicas(&world, name))),
        (before, [json!(0), json!(0)])
    );
    assert!(cluster.find(API_SERVICE, "", PACKAGING).is_none() && uid(&world, CONFIG_MAP, "hook") != hook);

    world.controller.stop();
    assert_findings(&dry_run(&world, &["--undo"], 1), "risk", &[("app", "/once"), ("app", "/conf-ver-1")]);
    adopt(&world, &["--undo", "-s", "--force"]).success();
    assert_eq!(["kluctl-controller", "kapp-controller"].map(|name| replicas(&world, name)), [1, 1]);
    assert_eq!(cluster.get(API_SERVICE, "", PACKAGING).label("kapp.k14s.io/app"), LABEL);
    assert_eq!(world.get(APP, "app").text("/metadata/finalizers/0"), "finalizers.kapp-ctrl.k14s.io/delete");
    eventually("the added CRDs to go", || flux_definitions(&world).is_empty());
    refusals(&world);
}

fn refusals(world: &World) {
    let package = Kind("packaging.carvel.dev/v1alpha1", "PackageInstall");
    define(world, package);
    define(world, Kind("source.toolkit.fluxcd.io/v1beta2", "Bucket"));
    let config = json!({"kappDeployRawOptions": "[\"--allow-check\"]", "caCerts": "x"});
    world.apply(&documents([
        json!({"apiVersion": package.0, "kind": package.1, "metadata": {"name": "package"}}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "kapp-controller-config"}, "stringData": config}),
        controller(FLUX[0], &[CONFINED]),
    ]));
    let report = dry_run(world, &[], 1);
    let obstacles = [
        ("buckets.", "serves only v1beta2"),
        ("kapp-controller-config", "kappDeployRawOptions"),
        ("kapp-controller", "it serves all namespaces"),
        ("kluctl-controller", "it serves all namespaces"),
    ];
    assert_findings(&report, "obstacle", &obstacles);
    assert_findings(&report, "risk", &[("package", "no packages"), ("kapp-controller-config", "caCerts")]);
}
