//! `bowline trace`

use bowline_testbed::kinds::{CLUSTER_ROLE, KUSTOMIZATION, POD};
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Expect, Fields, Output, World, parse_yaml, unique_name};
use serde_json::{Value, json};

use super::{account_with, assert_says, command, quiet_world, run};
use crate::world;

#[track_caller]
fn trace(world: &World, words: &str) -> Value {
    serde_json::from_str(&run(world, &format!("trace {words} -o json")).success()).unwrap()
}

#[test]
fn an_object_is_traced_to_its_line_commit_unit_and_source() {
    let world = world();
    world.source("repo", &format!("url: {}", world.repo.url().replace("://", "://me:hunter2@")));
    world.repo.write("shop/all.yaml", config_map("first", "red") + &config_map("second", "red"));
    let added = world.deploy("app", "path: ./shop").text("/status/lastAppliedRevision").to_owned();
    world.repo.write("shop/all.yaml", config_map("first", "green") + &config_map("second", "red"));
    let unit = world.roll_out("app");
    let (newest, url) = (unit.text("/status/lastAppliedRevision"), world.repo.url());

    let text = run(&world, "trace cm/second").success();
    let expected = format!(
        "\
Object:      ConfigMap/ns/second
State:       Managed
File:        shop/all.yaml:8
Changed in:  {added}
---
Unit:        Kustomization/ns/app
Path:        ./shop
Revision:    {newest}
Ready:       True
Message:     Applied revision: {newest}
---
Source:      GitRepository/ns/repo
URL:         {url}
Revision:    {newest}
Ready:       True
"
    );
    assert_says(&text.replace(&world.namespace, "ns"), &[&expected]);
    let qualified = format!("ConfigMap/{}/second", world.namespace);
    for words in ["configmap second", "configmaps.v1./second", "second --kind=configmap --api-version=v1", &qualified] {
        assert_eq!(run(&world, &format!("trace {words}")).success(), text, "{words}");
    }

    let both = run(&world, "trace cm first second -o yaml").success();
    assert!(!both.contains("hunter2") && !text.contains("hunter2"));
    let (both, first) = (parse_yaml(&both).remove(0), trace(&world, "cm/first"));
    assert_eq!((both.items("/items").len(), &both["items"][0]), (2, &first));
    let fields = ["/state", "/origin", "/changedIn", "/unit/name", "/unit/ready", "/source/url"];
    assert_eq!(fields.map(|field| first.text(field)), ["Managed", "shop/all.yaml:1", newest, "app", "True", url]);

    let viewer = account_with(&world, "viewer", "configmaps");
    let limited = Output::of(command(&world, "trace cm/second").env("KUBECONFIG", viewer.kubeconfig()));
    assert_says(&limited.stderr, &["may be incomplete", "cannot read the ledgers"]);
    assert_says(&limited.success(), &["Unknown", &format!("Kustomization/{}/app", world.namespace), "forbidden"]);
}

#[test]
fn a_pod_is_traced_through_its_owners_and_a_cluster_role_without_a_namespace() {
    let world = world();
    let role = unique_name("trace:reader");
    world.repo.write("web.yaml", deployment("web", "web"));
    world
        .repo
        .write("role.yaml", format!("apiVersion: {}\nkind: ClusterRole\nmetadata:\n  name: {role}\n", CLUSTER_ROLE.0));
    world.deploy("app", "wait: true");

    let pod = world.list(POD).remove(0);
    let report = trace(&world, &format!("po/{}", pod.name()));
    let owners: Vec<_> = report.items("/owners").iter().map(|owner| owner.text("/kind")).collect();
    assert_eq!((owners, report.text("/origin")), (vec!["ReplicaSet", "Deployment"], "web.yaml:1"));
    for words in ["deploy/web", "deployments.apps/web", "deployment.v1.apps/web"] {
        assert_eq!(trace(&world, words)["owners"], json!([]));
    }
    assert_eq!(trace(&world, &format!("clusterrole/{role}")).text("/origin"), "role.yaml:1");
    let refused = run(&world, &format!("pause pod/{} --for 1m", pod.name())).failure(1);
    assert_says(&refused, &[&format!("belongs to Deployment/{}/web", world.namespace)]);
}

#[test]
fn units_that_share_or_contest_an_object_are_named() {
    let world = world();
    for (unit, colour) in [("holder", "red"), ("partner", "red"), ("rival", "blue")] {
        world.repo.write(&format!("{unit}/settings.yaml"), config_map("settings", colour));
    }
    world.deploy("holder", "path: ./holder");
    world.deploy("partner", "path: ./partner");
    world.kustomization("rival", "path: ./rival");
    world.wait_for(KUSTOMIZATION, "rival", Expect::not_ready("OwnershipConflict"));

    let report = trace(&world, "cm/settings");
    let others = report.items("/otherUnits").iter();
    let others: Vec<_> = others.map(|it| ["/unit/name", "/relation", "/origin"].map(|field| it.text(field))).collect();
    assert_eq!(report.text("/unit/name"), "holder");
    assert_eq!(
        others,
        [["partner", "Shares", "partner/settings.yaml:1"], ["rival", "Contests", "rival/settings.yaml:1"]]
    );
    assert_says(&run(&world, "trace cm/settings").success(), &["Shared with:", "Rival:"]);
}

#[test]
fn what_is_unmanaged_or_missing_is_a_failure_that_says_so() {
    let world = quiet_world();
    let labels = "labels: {kustomize.toolkit.fluxcd.io/name: app, kustomize.toolkit.fluxcd.io/namespace: flux}";
    world.apply(&with_metadata(&config_map("by-hand", "red"), labels));
    for (object, expected) in [
        ("cm/by-hand", "is not managed by Bowline"),
        ("cm/by-hand", "its labels name Kustomization/flux/app"),
        ("cm/absent", "no ConfigMap named absent in namespace"),
        ("gadget/a", "no kind"),
        ("Namespace/default/a", "have no namespace"),
    ] {
        for verb in ["trace", "pause --for 1m"] {
            let output = run(&world, &format!("{verb} {object}"));
            assert_eq!(output.stdout, "");
            assert_says(&output.failure(1), &[expected]);
        }
    }
}
