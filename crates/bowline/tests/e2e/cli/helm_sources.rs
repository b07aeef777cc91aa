//! HelmRepository and HelmChart, with charts that real `helm` packages, indexes, pushes and reads back.

use std::fs;

use bowline_testbed::kinds::GIT_REPOSITORY;
use bowline_testbed::{
    ChartServer, CosignKey, Expect, Fields, Kind, Output, Registry, S3Bucket, SignatureFormat, World, WorldOptions,
    http_get, parse_yaml, scratch_folder,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::bucket::{create_store, set_secret};
use super::run;
use crate::{world, world_with};

const REPOSITORY: Kind = Kind("source.toolkit.fluxcd.io/v1", "HelmRepository");
const CHART: Kind = Kind("source.toolkit.fluxcd.io/v1", "HelmChart");

fn apply(world: &World, version: &str, Kind(_, kind): Kind, name: &str, spec: &str) {
    let head = format!("apiVersion: source.toolkit.fluxcd.io/{version}, kind: {kind}, metadata: {{name: {name}}}");
    world.apply(&format!("{{{head}, spec: {{interval: 10m, {spec}}}}}"));
}

/// Waits for this version, and returns the name, version and colour of each chart as `helm template` renders them.
#[track_caller]
fn rendered(world: &World, helm: &ChartServer, name: &str, version: &str) -> Vec<String> {
    let chart = world.wait_for(CHART, name, Expect::ready().revision(version));
    let archive = http_get(chart.text("/status/artifact/url")).unwrap();
    assert_eq!(chart.text("/status/artifact/digest"), format!("sha256:{}", hex::encode(Sha256::digest(&archive))));
    let line = |it: &Value| [it.name(), it.text("/data/version"), it.text("/data/colour")].join(" ");
    parse_yaml(&helm.template(&archive)).iter().map(line).collect()
}

#[test]
fn charts_follow_an_index_that_is_fetched_once_for_all() {
    let (world, server, folder) = (world(), ChartServer::start_tls(), scratch_folder());
    server.package("shop", "1.0.0");
    server.index(&[]);
    server.require("me", "hunter2");
    let ca = folder.path().join("ca.crt");
    fs::write(&ca, server.ca_pem()).unwrap();
    let access = format!("--url {} -u me -p hunter2 --ca-file {}", server.url(), ca.display());
    run(&world, &format!("create source helm charts {access} --interval 10m")).success();
    run(
        &world,
        "create source chart v1 --source HelmRepository/charts --chart shop --chart-version 1.x --interval 10m",
    )
    .success();
    let from = "sourceRef: {kind: HelmRepository, name: charts}, chart: shop";
    apply(&world, "v1beta1", CHART, "v1beta1", &format!("{from}, valuesFile: values-blue.yaml"));
    let optional = "valuesFiles: [gone.yaml, values.yaml], ignoreMissingValuesFiles: true";
    apply(&world, "v1beta2", CHART, "v1beta2", &format!("{from}, {optional}"));
    assert_eq!(rendered(&world, &server, "v1", "1.0.0"), ["shop 1.0.0 red"]);
    assert_eq!(rendered(&world, &server, "v1beta1", "1.0.0+1"), ["shop 1.0.0+1 blue"]);
    assert_eq!(rendered(&world, &server, "v1beta2", "1.0.0+1"), ["shop 1.0.0+1 red"]);
    assert_eq!(world.get(CHART, "v1beta2")["status"]["observedValuesFiles"], json!(["values.yaml"]));
    assert_eq!(server.take_answers().iter().filter(|answer| *answer == "200 index.yaml").count(), 1);

    let (chart, repository) = (world.get(CHART, "v1"), world.get(REPOSITORY, "charts"));
    assert_eq!(chart.condition("Ready")["reason"], "ChartPullSucceeded");
    assert_eq!(chart["status"]["observedChartName"], "shop");
    assert_eq!(chart["status"]["observedSourceArtifactRevision"], repository["status"]["artifact"]["revision"]);
    assert!(chart.text("/status/artifact/path").ends_with("/v1/shop-1.0.0.tgz"));
    run(&world, "reconcile source chart v1 --with-source").success();
    assert!(server.take_answers().iter().all(|answer| answer == "304 index.yaml"));

    server.package("shop", "1.1.0");
    server.package("shop", "2.0.0");
    server.index(&[]);
    world.poke(REPOSITORY, "charts");
    assert_eq!(rendered(&world, &server, "v1", "1.1.0"), ["shop 1.1.0 red"]);
    assert!(run(&world, "get sources chart v1").success().contains("pulled 'shop' chart with version '1.1.0'"));

    world.wait_for(CHART, "v1beta1", Expect::ready().revision("2.0.0+1"));
    run(&world, "suspend source chart v1beta1").success();
    server.package("shop", "3.0.0");
    server.index(&[]);
    world.controller.restart();
    let url = world.get(CHART, "v1beta1").text("/status/artifact/url").to_owned();
    let restored = bowline_testbed::eventually("the suspended chart to be served again", || http_get(&url));
    assert!(server.template(&restored).contains("2.0.0+1"));

    world.wait_for(CHART, "v1", Expect::ready());
    world.reconcile(CHART, "v1");
    world.patch(CHART, "v1", json!({"spec": {"version": "9.x"}}));
    let failed = world.wait_for(CHART, "v1", Expect::not_ready("InvalidChartReference").message("9.x"));
    assert_eq!(failed["status"]["artifact"]["revision"], "1.1.0");
    world.patch(CHART, "v1beta2", json!({"spec": {"ignoreMissingValuesFiles": false}}));
    world.wait_for(CHART, "v1beta2", Expect::condition("BuildFailed", "True").reason("ValuesFilesError"));
    fs::write(server.folder().join("index.yaml"), "<html>").unwrap();
    world.poke(REPOSITORY, "charts");
    world.wait_for(REPOSITORY, "charts", Expect::not_ready("IndexationFailed"));
}

#[test]
fn charts_that_differ_only_in_their_values_leave_each_other_at_rest() {
    let (world, server) = (world_with(WorldOptions { proxy: true, ..WorldOptions::default() }), ChartServer::start());
    server.package("shop", "1.0.0");
    server.index(&[]);
    server.require("me", "hunter2");
    run(&world, "create secret helm login -u me -p hunter2").success();
    apply(&world, "v1", REPOSITORY, "charts", &format!("url: '{}', secretRef: {{name: login}}", server.url()));
    world.wait_for(REPOSITORY, "charts", Expect::ready());
    let from = "sourceRef: {kind: HelmRepository, name: charts}, chart: shop";
    apply(&world, "v1", CHART, "plain", from);
    apply(&world, "v1", CHART, "blue", &format!("{from}, valuesFiles: [values-blue.yaml]"));
    for (name, version) in [("plain", "1.0.0"), ("blue", "1.0.0+1")] {
        world.wait_for(CHART, name, Expect::ready().revision(version));
        world.reconcile(CHART, name);
    }

    world.proxy().take_requests();
    for name in ["plain", "blue", "plain", "blue"] {
        world.reconcile(CHART, name);
    }
    // Each check reads the Secret once.
    assert_eq!(world.proxy().requests().iter().filter(|it| it.path.contains("/secrets/login")).count(), 4);
}

#[test]
fn charts_are_packaged_from_git_and_buckets_with_their_dependencies() {
    let (world, server, bucket) = (world(), ChartServer::start(), S3Bucket::create());
    server.package("db", "1.0.0");
    server.index(&[]);
    server.require("me", "hunter2");
    for (path, content) in ChartServer::sample("shop", "1.0.0") {
        world.repo.write(&format!("chart/{path}"), &content);
        bucket.put(&format!("chart/{path}"), &content);
    }
    let needs = format!("dependencies: [{{name: db, version: 1.x, repository: '{}/'}}]", server.url());
    world.repo.write("chart/Chart.yaml", format!("{{apiVersion: v2, name: shop, version: 1.0.0, {needs}}}"));
    let from = "sourceRef: {kind: GitRepository, name: repo}, chart: ./chart";
    apply(&world, "v1", CHART, "by-version", from);
    world.wait_for(CHART, "by-version", Expect::condition("FetchFailed", "True").reason("NoSourceArtifact"));
    world.push("First");
    world.wait_for(CHART, "by-version", Expect::not_ready("DependencyBuildError").message("401"));

    run(&world, "create secret helm login -u me -p hunter2").success();
    apply(&world, "v1beta1", REPOSITORY, "charts", &format!("url: '{}', secretRef: {{name: login}}", server.url()));
    world.poke(CHART, "by-version");
    assert_eq!(rendered(&world, &server, "by-version", "1.0.0"), ["db 1.0.0 red", "shop 1.0.0 red"]);
    apply(&world, "v1", CHART, "by-revision", &format!("{from}, reconcileStrategy: Revision"));
    world.repo.write("chart/values.yaml", "colour: green");
    let revision = world.push("Second");
    world.wait_for(GIT_REPOSITORY, "repo", Expect::ready().revision(&revision));
    let version = format!("1.0.0+{}", &revision["main@sha1:".len()..][..12]);
    assert_eq!(rendered(&world, &server, "by-revision", &version)[1], format!("shop {version} green"));
    let kept = world.wait(CHART, "by-version", |it| it["status"]["observedSourceArtifactRevision"] == revision);
    assert_eq!(kept.condition("Ready")["reason"], "ChartPackageSucceeded");
    assert_eq!(rendered(&world, &server, "by-version", "1.0.0")[1], "shop 1.0.0 red");

    create_store(&world, &bucket);
    let from = "sourceRef: {kind: Bucket, name: store}, chart: chart";
    apply(&world, "v1", CHART, "stored", &format!("{from}, valuesFiles: [chart/values-blue.yaml]"));
    assert_eq!(rendered(&world, &server, "stored", "1.0.0+1"), ["shop 1.0.0+1 blue"]);
}

#[test]
fn a_chart_in_a_registry_is_found_and_verified() {
    let (world, helm, registry, key) = (world(), ChartServer::start(), Registry::start(), CosignKey::generate());
    let push = |version: &str| {
        let archive = helm.package("shop", version);
        let pushed = Output::of(helm.helm().args(["push", "--plain-http"]).arg(archive).arg(registry.url("charts")));
        let said = pushed.stderr.clone() + &pushed.success();
        said.lines().find_map(|line| line.strip_prefix("Digest: ")).unwrap().to_owned()
    };
    push("1.0.0");
    let digest = push("1.1.0+build.7");
    let url = registry.url("charts");
    run(&world, &format!("create source helm charts --url {url}")).success();
    assert_eq!(world.get(REPOSITORY, "charts")["status"]["artifact"], Value::Null);
    let from = "sourceRef: {kind: HelmRepository, name: charts}, chart: shop";
    apply(&world, "v1", CHART, "exact", &format!("{from}, version: 1.0.0"));
    assert_eq!(rendered(&world, &helm, "exact", "1.0.0"), ["shop 1.0.0 red"]);

    set_secret(&world, "keys", json!({"team.pub": key.public_pem()}));
    apply(&world, "v1", CHART, "signed", &format!("{from}, verify: {{secretRef: {{name: keys}}}}"));
    let refused = world.wait_for(CHART, "signed", Expect::condition("SourceVerified", "False"));
    assert_eq!(refused["status"]["artifact"], Value::Null);
    key.sign(&registry, "charts/shop", &digest, SignatureFormat::Legacy);
    world.poke(CHART, "signed");
    assert_eq!(rendered(&world, &helm, "signed", "1.1.0+build.7"), ["shop 1.1.0+build.7 red"]);
    world.wait_for(CHART, "signed", Expect::condition("SourceVerified", "True").message("team.pub"));
    set_secret(&world, "keys", json!({"team.pub": CosignKey::generate().public_pem()}));
    world.poke(CHART, "signed");
    world.wait_for(CHART, "signed", Expect::not_ready("ChartVerificationError"));

    let stalled = |reason, phrase| Expect::condition("Stalled", "True").reason(reason).message(phrase);
    apply(&world, "v1", CHART, "notation", &format!("{from}, verify: {{provider: notation}}"));
    world.wait_for(CHART, "notation", stalled("Unsupported", "notation"));
    apply(&world, "v1beta2", REPOSITORY, "cloud", &format!("url: '{url}', type: oci, provider: aws"));
    world.wait_for(REPOSITORY, "cloud", stalled("Unsupported", "workload identity"));
    apply(&world, "v1", REPOSITORY, "untyped", &format!("url: '{url}'"));
    world.wait_for(REPOSITORY, "untyped", stalled("URLInvalid", "spec.type"));
}
