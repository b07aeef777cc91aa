//! The Helm chart, uninstalling, and running beside another tool.

use std::collections::BTreeMap;
use std::process::Command;

use bowline_testbed::kinds::{CONFIG_MAP, CRD, DEPLOYMENT, KUSTOMIZATION, Kind, NAMESPACE};
use bowline_testbed::manifests::{config_map, deployment};
use bowline_testbed::{Cluster, Fields, Output, Tool, WorldOptions, parse_yaml, tool};
use serde_json::{Value, json};

use crate::{binary, world_with};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../charts/bowline");

fn by_name(yaml: &str) -> BTreeMap<String, Value> {
    let objects = parse_yaml(yaml).into_iter().filter(|it| it.is_object() && it["kind"] != "Namespace");
    objects.map(|object| (format!("{}/{}", object.text("/kind"), object.name()), object)).collect()
}

#[test]
fn the_chart_renders_what_install_exports() {
    let flags = "--image r.test/bowline:2 --image-pull-secret pull --replicas 2 --log-level debug --watch-all-namespaces=false \
                 --shards a,b --toleration-keys spot --cluster-domain c.test --controller-arg=--no-remote-bases";
    let values = "--set image=r.test/bowline:2,imagePullSecret=pull,replicas=2,logLevel=debug,watchAllNamespaces=false \
                  --set tolerations[0].key=spot,tolerations[0].operator=Exists,clusterDomain=c.test,shards={a,b},controllerArgs[0]=--no-remote-bases";
    for (flags, values) in [("", ""), (flags, values)] {
        let export = ["install", "--export", "-n", "gitops"];
        let exported =
            by_name(&Output::of(Command::new(binary()).args(export).args(flags.split_whitespace())).success());
        let template = ["template", "any", CHART, "-n", "gitops", "--include-crds"];
        let rendered = by_name(
            &Output::of(Command::new(tool(Tool::Helm)).args(template).args(values.split_whitespace())).success(),
        );
        let remedy = "for CRDs, run `bowline install --crds-only --export > charts/bowline/crds/crds.yaml`";
        assert!(exported.keys().eq(rendered.keys()), "{:?} and {:?}; {remedy}", exported.keys(), rendered.keys());
        for (name, object) in exported {
            assert!(object == rendered[&name], "{name} differs; {remedy}");
        }
    }
}

#[test]
fn uninstalling_leaves_the_workloads_and_strips_the_finalizers() {
    let cluster = Cluster::start();
    let world = world_with(WorldOptions { cluster: Some(&cluster), ..Default::default() });
    world.repo.write("a.yaml", config_map("a", "red"));
    world.deploy("app", "");
    let run = |line: &str| Output::of(world.command().args(line.split(' ')));

    // Beside another controller, only the installation itself goes.
    run("install -n second --shards a,b").success();
    run("install -n second --shards a").success();
    let deployments: Vec<_> = cluster.list(DEPLOYMENT, "second").iter().map(|it| it.name().to_owned()).collect();
    assert_eq!(deployments, ["bowline", "bowline-a"]);
    assert!(run("uninstall -n second --dry-run").success().contains("Deployment/second/bowline"));
    assert!(run("uninstall -n second").failure(1).contains("not confirmed"));
    assert!(run("uninstall -n third -s").failure(1).contains("found nothing"));
    run("uninstall -n second -s").success();
    cluster.wait_gone(NAMESPACE, "", "second");
    assert!(!world.get(KUSTOMIZATION, "app").items("/metadata/finalizers").is_empty());

    world.bowline(&["install"]).success();
    assert!(world.bowline(&["uninstall", "-s", "--timeout=8s"]).failure(1).contains("still runs"));
    assert!(world.controller.stop().success());
    world.bowline(&["uninstall", "-s"]).success();
    cluster.wait_gone(CRD, "", "kustomizations.kustomize.toolkit.fluxcd.io");
    assert!(world.find(DEPLOYMENT, "bowline").is_none());
    assert!(!world.get(CONFIG_MAP, "a").is_deleting() && !cluster.get(NAMESPACE, "", &world.namespace).is_deleting());
}

#[test]
fn apps_are_left_to_kapp_controller_until_it_stops() {
    let cluster = Cluster::start();
    let world = world_with(WorldOptions { cluster: Some(&cluster), controller_stopped: true, ..Default::default() });
    world.apply(&deployment("kapp-controller", "example.test/kapp-controller"));
    world.controller.restart();
    let app = "{apiVersion: kappctrl.k14s.io/v1alpha1, kind: App, metadata: {name: shop}, spec: {}}";
    world.repo.write("app.yaml", app).write("a.yaml", config_map("a", "red"));
    world.deploy("root", "");
    // A prune does not wait for a unit that is another controller's.
    world.repo.remove("a.yaml");
    world.roll_out("root");
    let kind = Kind("kappctrl.k14s.io/v1alpha1", "App");
    assert!(world.find(CONFIG_MAP, "a").is_none() && world.get(kind, "shop").items("/status/conditions").is_empty());

    world.patch(DEPLOYMENT, "kapp-controller", json!({"spec": {"replicas": 0}}));
    world.wait(kind, "shop", |app| !app.items("/status/conditions").is_empty());
}
