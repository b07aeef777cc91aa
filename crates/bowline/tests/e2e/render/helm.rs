//! `bowline render helm`, and charts in kustomizations.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use bowline_testbed::{ChartServer, Output, Tool, scratch_folder, tool};

const TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  release: {{ toJson .Release | quote }}
  values: {{ toJson .Values | quote }}
  cluster: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has `x/v1` }}
  found: {{ lookup `v1` `Secret` `a` `b` | len | quote }}
";
const HOOK: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}-EVENT\n  \
    annotations: {helm.sh/hook: EVENT}\n";
const CRD: &str = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n";

fn write(root: &Path, name: &str, text: &str) {
    fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
    fs::write(root.join(name), text).unwrap();
}

fn write_chart(chart: &Path) {
    write(chart, "Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n");
    write(chart, "values.yaml", "size: 1\nimage: {name: web, tag: v1}\nlist: [a]\nempty:\n");
    write(chart, "values.schema.json", r#"{"properties": {"size": {"type": "integer"}}}"#);
    write(chart, "crds/a.yaml", CRD);
    write(chart, "templates/map.yaml", TEMPLATE);
    write(
        chart,
        "templates/hooks.yaml",
        &["test", "pre-install"].map(|event| HOOK.replace("EVENT", event)).join("---\n"),
    );
}

/// With no configuration and no cluster.
fn run(program: &Path, folder: &Path, line: &str, input: &str) -> Output {
    let mut command = Command::new(program);
    command.env_clear().env("KUBECONFIG", "/dev/null").args(line.split_whitespace()).current_dir(folder);
    Output::with_input(&mut command, input)
}

fn files_below(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        match fs::read_to_string(entry.path()) {
            Ok(text) => drop(files.insert(name, text)),
            Err(_) => files
                .extend(files_below(&entry.path()).into_iter().map(|(below, text)| (format!("{name}/{below}"), text))),
        }
    }
    files
}

#[test]
fn flags_work_as_in_helm() {
    let folder = scratch_folder();
    let root = folder.path();
    write_chart(&root.join("app"));
    write(root, "app/crds/large.yaml", &"# filler\n".repeat(10_000));
    write(root, "one.yaml", "size: 2\nimage: {tag: null}\n");
    let ours = |line: &str| run(crate::binary().as_ref(), root, &format!("render helm {line}"), "size: 3\n");
    let real = |line: &str| run(&tool(Tool::Helm), root, &format!("template {line}"), "size: 3\n");
    run(&tool(Tool::Helm), root, "package app", "").success();
    for line in [
        "app",
        "web app-1.0.0.tgz -n shop --include-crds --is-upgrade --kube-version 1.30 -a y/v1,x/v1 --skip-tests",
        "web app --set-literal a=1,2 --set-file b=one.yaml --set-string c=1 --set c=2,d=2 --set-json d=3 -f one.yaml,-",
        "app --name-template {{`WEB`|lower}} --no-hooks --create-namespace --version 9 --dry-run=client",
        "-g app -s templates/hooks.yaml -s templates/m* --set size=big --skip-schema-validation",
    ] {
        assert_eq!(ours(line).success(), real(line).success(), "{line}");
    }

    let line = "web app --include-crds --release-name --output-dir out";
    let (printed, written) = (real(line).success(), files_below(&root.join("out")));
    fs::remove_dir_all(root.join("out")).unwrap();
    assert_eq!((ours(line).success(), files_below(&root.join("out"))), (printed, written));

    for (line, code, cause) in [
        ("web app --set size=big", 1, "app/values.schema.json: the values do not meet the schema: at .Values.size"),
        ("web app -s templates/none.yaml", 1, "no template that matches"),
        ("Web app", 1, "not a valid release name"),
        ("web stable/app", 1, "a local directory or .tgz"),
        ("web app -g", 2, "not two"),
        ("web app --dependency-update", 2, "does not implement --dependency-update"),
    ] {
        assert!(ours(line).failure(code).contains(cause), "{line}");
    }
}

fn assert_builds_alike(root: &Path, flags: &str) -> String {
    let line = format!("top --enable-helm {flags}");
    let ours = run(crate::binary().as_ref(), root, &format!("render kustomize {line}"), "").success();
    let real = format!("build {line} --helm-command {}", tool(Tool::Helm).display());
    assert_eq!(ours, run(&tool(Tool::Kustomize), root, &real, "").success());
    ours
}

#[test]
fn kustomizations_inflate_charts_as_in_kustomize() {
    let folder = scratch_folder();
    let root = folder.path();
    write_chart(&root.join("base/charts/app"));
    write_chart(&root.join("top/vendor/app"));
    write(root, "base/own.yaml", "size: 5\nimage: {name: own}\n");
    write(root, "base/more.yaml", "list: [more]\n");
    let inline = "valuesInline: {size: 2, image: {tag: null, pull: 'yes'}, list: [b]}";
    let base = format!(
        "helmCharts:
- {{name: app, includeCRDs: true, skipTests: true}}
- {{name: app, releaseName: a, namespace: own, skipHooks: true, kubeVersion: '1.29', apiVersions: [x/v1], {inline}}}
- {{name: app, releaseName: b, valuesMerge: merge, valuesFile: own.yaml, {inline}}}
- {{name: app, nameTemplate: '{{{{ lower `C` }}}}', valuesMerge: replace, additionalValuesFiles: [more.yaml], {inline}}}
"
    );
    write(root, "base/kustomization.yaml", &base);
    let top = "resources: [../base]
namespace: shop
namePrefix: top-
buildMetadata: [originAnnotations]
configMapGenerator: [{name: plain}]
helmChartInflationGenerator: [{chartName: app, chartHome: vendor, releaseName: old, valuesLocal: {size: 7}}]
generators:
- |
  {apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: x}, name: app, chartHome: vendor, releaseName: plugin}
";
    write(root, "top/kustomization.yaml", top);
    assert!(assert_builds_alike(root, "--helm-kube-version 1.31.0").contains("v1.29 true"));
    // In kustomize, one chart's own API versions overwrite the flag's for all the others.
    write(root, "base/kustomization.yaml", &base.replace("apiVersions: [x/v1], ", ""));
    assert!(assert_builds_alike(root, "--helm-api-versions x/v1").contains("v1.36.0 true"));
    assert!(super::render(root, "top").failure(1).contains("base/kustomization.yaml:2: helmCharts"));
}

#[test]
fn a_chart_is_pulled_from_its_repository_unless_that_is_turned_off() {
    let (server, folder) = (ChartServer::start(), scratch_folder());
    let root = folder.path();
    for version in ["1.0.0", "2.0.0"] {
        server.package("shop", version);
    }
    server.index(&[]);
    let chart = format!("{{name: shop, repo: '{}', version: 1.0.0, valuesInline: {{size: 1}}}}", server.url());
    write(root, "top/kustomization.yaml", &format!("helmCharts: [{chart}]\n"));

    assert!(super::render(root, "top --enable-helm --no-remote-bases").failure(1).contains("turned off"));
    assert!(server.take_answers().is_empty());
    assert!(assert_builds_alike(root, "").contains("version: 1.0.0"));
}
