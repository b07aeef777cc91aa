//! `helm-chart.yaml`.

use bowline_kluctl::{Capabilities, KubeVersion, Options, charts_to_pull};
use bowline_manifest::{Object, TreePath};
use serde_json::json;

use crate::{World, assert_fails, config_map, names, render, render_with};

pub(crate) const METADATA: &str = "{apiVersion: v2, name: app, version: 1.2.3}";
const DEFINITION: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec: {group: example.com, scope: Cluster, names: {kind: Thing}}";

#[test]
fn a_release_gives_crds_manifests_and_hooks_but_no_tests() {
    let hook = |name: &str| config_map(name) + &format!("  annotations: {{helm.sh/hook: {name}}}");
    let main = config_map("{{ .Release.Name }}")
        + "data: {text: '{{ .Values.text }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion.Minor }}'}";
    let world = |more: &str| {
        World::new(&[
            ("deployment.yaml", "{vars: [{values: {name: web}}], deployments: [{path: web}]}"),
            ("web/helm-chart.yml", &format!("helmChart:\n  path: chart\n  releaseName: {{{{ name }}}}\n  {more}")),
            ("web/helm-values.yaml", "text: {{ name | upper }}"),
            ("web/plain.yaml", &config_map("plain")),
            ("web/chart/Chart.yaml", METADATA),
            ("web/chart/crds/things.yaml", DEFINITION),
            ("web/chart/templates/main.yaml", &main),
            (
                "web/chart/templates/thing.yaml",
                "{apiVersion: example.com/v1, kind: Thing, metadata: {name: thing, namespace: x}}",
            ),
            ("web/chart/templates/hook.yaml", &hook("pre-install")),
            ("web/chart/templates/test.yaml", &hook("test")),
        ])
    };
    let capabilities = Capabilities { kube_version: KubeVersion::parse("1.29").unwrap(), ..Capabilities::default() };
    let mut rendered = render_with(&world("namespace: shop"), &Options { capabilities, ..Options::default() }).unwrap();
    assert_eq!(names(&rendered), ["things.example.com", "web", "thing", "pre-install", "plain"]);
    let hash = rendered.objects_hash();
    rendered.settle_namespaces(|kind| (kind.kind == "ConfigMap").then_some(true));
    assert_eq!(rendered.objects().map(Object::namespace).collect::<Vec<_>>(), ["", "shop", "", "shop", "default"]);
    assert_ne!(rendered.objects_hash(), hash);
    let web = &rendered.items[0].objects[1];
    assert_eq!(web.json()["data"]["text"], "WEB shop 29");
    assert_eq!(web.json()["metadata"]["annotations"], json!({"kluctl.io/deployment-item-dir": "web"}));
    assert_eq!(web.origin().unwrap().to_string(), "app/templates/main.yaml");
    assert_eq!(names(&render(&world("skipCRDs: true"))), ["web", "thing", "pre-install", "plain"]);
}

#[test]
fn remote_charts_are_read_from_where_helm_pull_puts_them() {
    let template = config_map("{{ .Release.Name }}");
    let chart = [("Chart.yaml", METADATA), ("templates/a.yaml", &template)];
    let cases = [
        (
            "repo: 'https://Charts.example.com:8443/Stable/', chartName: app, chartVersion: 1.2.3",
            "https_8443_charts.example.com/stable/app/1.2.3",
        ),
        ("repo: 'oci://example.com/team/app', chartVersion: 1.2.3", "oci_example.com/team/app/1.2.3"),
        (
            "git: {url: 'git@example.com:team/charts.git', ref: {tag: v1}, subDir: app}",
            "git_ssh_example.com/team/charts/app/refs/tags/v1",
        ),
    ];
    for (source, directory) in cases {
        let project = |more: &str, files: &[(&str, &str)]| {
            let config = format!("helmChart: {{releaseName: web, {source}{more}}}");
            let own = [
                ("deployment.yaml", "deployments: [{path: web}]"),
                ("web/helm-chart.yaml", &config),
                ("twin/helm-chart.yaml", &config),
            ];
            World::new(&[&own, files].concat())
                .with_remote("https://Charts.example.com:8443/Stable//app 1.2.3", &chart)
                .with_remote("oci://example.com/team/app 1.2.3", &chart)
                .with_remote(
                    "git@example.com:team/charts.git refs/tags/v1",
                    &[("app/Chart.yaml", METADATA), ("app/templates/a.yaml", &template)],
                )
        };
        let world = project("", &[]);
        assert_fails(
            &world,
            &format!("web/helm-chart.yaml:1: the chart has not been pre-pulled to .helm-charts/{directory}; run"),
        );
        let [pull] = &charts_to_pull(&world, &TreePath::root()).unwrap()[..] else { panic!("{source}") };
        let fetched = pull.source.fetch(&world).unwrap();
        let files: Vec<_> = fetched
            .iter()
            .map(|(path, content)| (format!("{}/{path}", pull.directory), str::from_utf8(content).unwrap()))
            .collect();
        let files: Vec<_> = files.iter().map(|(path, content)| (path.as_str(), *content)).collect();
        assert_eq!(names(&render(&project("", &files).files)), ["web"]);

        let skipping = project(", skipPrePull: true", &[]);
        assert_eq!(names(&render(&skipping)), ["web"]);
        assert!(charts_to_pull(&skipping, &TreePath::root()).unwrap().is_empty());
    }
}

#[test]
fn mistakes_in_a_release_are_refused() {
    let cases = [
        ("path: ../chart", "releaseName is missing"),
        ("releaseName: a", "helmChart needs one of repo, path and git"),
        ("releaseName: a, path: ../chart, repo: b", "helmChart has more than one of"),
        ("releaseName: a, repo: 'https://example.com', chartName: app", "chartVersion is missing"),
        (
            "releaseName: a, repo: 'https://example.com', chartName: app, chartVersion: ../../..",
            "the chart's name or version leads outside",
        ),
        (
            "releaseName: a, repo: 'https://example.com', chartName: app, chartVersion: 2.0.0",
            ".helm-charts/https_example.com/app/2.0.0 holds version 1.2.3",
        ),
        (
            "releaseName: a, path: ../chart, output: other.yaml",
            "the kustomization beside it does not include the rendered chart; add other.yaml",
        ),
    ];
    for (fields, error) in cases {
        let world = World::new(&[
            ("deployment.yaml", "deployments: [{path: web}]"),
            ("web/helm-chart.yaml", &format!("helmChart: {{{fields}}}")),
            ("web/kustomization.yaml", "resources: [helm-rendered.yaml]"),
            (".helm-charts/https_example.com/app/2.0.0/Chart.yaml", METADATA),
        ]);
        assert_fails(&world, &format!("web/helm-chart.yaml:1: {error}"));
    }
}
