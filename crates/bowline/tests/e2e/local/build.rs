//! `bowline build`

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_testbed::kinds::*;
use bowline_testbed::manifests::config_map;
use bowline_testbed::{AgeKey, ChartServer, Fields, Sops, WorldOptions, parse_yaml};
use serde_json::Value;

use super::*;
use crate::{helm, world, world_with};

fn names(documents: &str) -> Vec<String> {
    parse_yaml(documents).iter().map(|it| it.name().to_owned()).collect()
}

fn named(documents: &str, name: &str) -> Value {
    parse_yaml(documents).into_iter().find(|it| it.name() == name).unwrap_or_else(|| panic!("no {name} in {documents}"))
}

#[test]
fn a_kustomization_is_built_as_the_controller_applies_it_and_secrets_are_masked() {
    let (world, sops) = (world(), Sops::new(AgeKey::generate()));
    world.apply(&(secret("vars", "password", MARKER) + &sops.key.secret("keys")));
    world.repo.write("base/kustomization.yaml", "resources: [all.yaml]");
    world
        .repo
        .write("base/all.yaml", config_map("plain", "${colour}") + &secret("login", "url", "db://${password}@db"));
    world.repo.write("app/kustomization.yaml", "resources: [../base, sealed.yaml]");
    world
        .repo
        .write("app/sealed.yaml", sops.encrypt_data(secret("sealed", "token", "t0ps3cret").trim_end_matches("---\n")));
    world.deploy(
        "app",
        "path: ./app\ncommonMetadata: {labels: {team: a}}\ndecryption: {provider: sops, secretRef: {name: keys}}\n\
         postBuild: {substitute: {colour: red}, substituteFrom: [{kind: Secret, name: vars}]}",
    );

    let built = run(&world, "build kustomization app --path app --in-memory-build");
    assert_says(&built.stderr, &["--show-secrets"]);
    let built = built.success();
    let (plain, mut live) = (named(&built, "plain"), world.get(CONFIG_MAP, "plain"));
    live["metadata"]["labels"].as_object_mut().unwrap().remove("bowline.dev/managed");
    for field in ["/data", "/metadata/labels", "/metadata/namespace"] {
        assert_eq!(plain.pointer(field), live.pointer(field), "{field}");
    }
    assert_eq!(named(&built, "login")["data"]["url"], STANDARD.encode("db://*****@db"));
    assert_eq!(named(&built, "sealed")["data"]["token"], STANDARD.encode("**SOPS**"));
    let shown = run(&world, "build ks app --path ./app/ --show-secrets").success();
    assert_eq!(named(&shown, "login")["data"], world.get(SECRET, "login")["data"]);

    world.repo.write("base/all.yaml", config_map("plain", "${shade}"));
    assert_says(&run(&world, "build ks app --path app").failure(1), &["cannot build Kustomization/", "shade"]);
    assert_says(&run(&world, "build ks absent --path app").failure(1), &["no Kustomization named absent"]);
}

#[test]
fn a_dry_run_needs_no_cluster_and_follows_nested_kustomizations() {
    let world = world_with(WorldOptions { controller_stopped: true, ..WorldOptions::default() });
    let variables = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let other = "sourceRef: {kind: OCIRepository, name: other}";
    let units = world.kustomization_manifest("apps", &format!("path: ./apps\n{variables}"))
        + &world.kustomization_manifest("other", other)
        + &world.kustomization_manifest("root", "path: ./root");
    world.repo.write("root/units.yaml", units).write("root/vars.yaml", config_map("vars", "red"));
    world.repo.write("apps/kustomization.yaml", "resources: [a.yaml, b.yaml, more]");
    world.repo.write("apps/a.yaml", config_map("a", "${value}")).write("apps/b.yaml", "kind: [");
    world.repo.write("apps/more/kustomization.yaml", "resources: [c.yaml]").write("apps/more/c.yaml", "kind: [");
    world.repo.write("elsewhere/d.yaml", config_map("d", "red"));
    let build = |line: &str| {
        let flags = "--dry-run --kubeconfig absent --kustomization-file root/units.yaml --ignore-paths b.yaml,/more/";
        run(&world, &format!("build ks {line} {flags}"))
    };

    let alone = build("apps --path apps");
    assert_says(&alone.stderr, &["${value} is not known", "vars was not read"]);
    assert_eq!(named(&alone.success(), "a")["data"]["value"], "${value}");
    assert_says(&build("apps --path apps --strict-substitute").failure(1), &["value has no value"]);
    world.repo.remove("apps/b.yaml").remove("apps/more").remove("apps/kustomization.yaml");
    assert_eq!(names(&build("apps --path elsewhere").success()), ["d"], "any folder can stand for spec.path");
    let sparse = world.kustomization_manifest("sparse", "{interval: null, prune: null, sourceRef: null}");
    world.repo.write("sparse.yaml", sparse);
    let built = run(&world, "build ks sparse --path elsewhere --kustomization-file sparse.yaml --dry-run");
    assert_eq!(names(&built.success()), ["d"], "a parent's patches may add what the API requires");

    assert_says(&build("root --path root -r").failure(1), &["--local-sources OCIRepository/"]);
    let all = build(&format!("root --path root -r --local-sources OCIRepository/{}/other=elsewhere", world.namespace));
    let all = all.success();
    assert_eq!(names(&all), ["apps", "other", "root", "vars", "a", "d"]);
    assert_eq!(named(&all, "a")["data"]["value"], "red");

    assert_says(&build("absent --path apps").failure(1), &["root/units.yaml has no Kustomization/"]);
    assert_says(&build("apps --path absent").failure(2), &["absent is not a folder"]);
    build("apps --path apps --local-sources repo=.").failure(2);
    assert_says(&run(&world, "build ks apps --path apps --dry-run").failure(2), &["needs --kustomization-file"]);
}

#[test]
fn a_release_is_built_from_its_own_chart_or_a_local_one() {
    let (world, charts) = (helm::with_chart(world()), ChartServer::start());
    world.apply(&secret("values", "values.yaml", &format!("password: {MARKER}")));
    let manifests = config_map("main", "{{ .Values.password }} on {{ .Capabilities.KubeVersion.Major }}");
    world.apply(&helm::manifest(&world, "app", &manifests, "valuesFrom: [{kind: Secret, name: values}]"));
    let built = run(&world, "build helmrelease app").success();
    assert_eq!(named(&built, "main")["data"]["value"], "***** on 1");
    world.repo.write("chart/templates/more.yaml", config_map("more", "red"));
    assert_eq!(names(&run(&world, "build hr app").success()), ["main"]);
    assert_eq!(names(&run(&world, "build hr app --path chart").success()), ["main", "more"]);

    charts.package("demo", "1.2.3");
    charts.index(&[]);
    let chart = "chart: {spec: {chart: demo, sourceRef: {kind: HelmRepository, name: charts}}}\nvalues: {colour: blue}";
    let repository = format!(
        "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {{name: charts}}, spec: {{url: '{}'}}}}",
        charts.url()
    );
    world.repo.write("release.yaml", format!("---\n{}{repository}", helm::manifest(&world, "other", "", chart)));
    let built = run(&world, "build hr other --dry-run --kubeconfig absent --helmrelease-file release.yaml").success();
    assert_eq!(named(&built, "demo")["data"], json!({"version": "1.2.3", "colour": "blue"}));
}
