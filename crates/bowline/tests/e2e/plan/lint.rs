//! Each rule of `bowline lint`, with what it must not take for a fault.

use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Fields, Output};
use serde_json::{Value, json};

use super::{Fleet, HOME, NOTHING, ROOT, kustomization, maps, object, release, resource, source};

impl Fleet {
    fn lint(&self, flags: &[&str]) -> Output {
        Output::of(self.bowline("lint").args([ROOT, "--offline"]).args(flags))
    }

    fn report(&self) -> Value {
        let output = self.lint(&["-o", "json"]);
        serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output}"))
    }

    /// Each as `RULE FILE:LINE`.
    fn findings(&self) -> Vec<String> {
        let line = |it: &Value| {
            assert!(["/problem", "/consequence", "/fix"].iter().all(|part| !it.text(part).is_empty()), "{it}");
            format!("{} {}:{}", it.text("/rule"), it.text("/source/file"), it["source"]["line"])
        };
        self.report().items("/findings").iter().map(line).collect()
    }

    fn chart(&self, templates: &str) -> &Self {
        self.repo
            .write("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
            .write("chart/templates/all.yaml", templates);
        self
    }
}

/// In block style, with `rest` from line 10.
fn written_out(name: &str, rest: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata:\n  name: {name}\n  namespace: flux-system\n\
         spec:\n  interval: 1m\n  prune: true\n  targetNamespace: shop\n{rest}"
    )
}

fn local_release(name: &str, rest: &str) -> String {
    release(name, &format!("chart: {{spec: {{chart: ./chart, sourceRef: {HOME}}}}}\n{rest}"))
}

#[test]
fn a_finding_has_its_line_consequence_and_fix() {
    let fleet = Fleet::new();
    assert_eq!(
        fleet.unit("web", "", &maps("web")).lint(&["--strict"]).success(),
        "No findings. Rendered 2 of 2 units.\n"
    );

    fleet.declare(
        "web",
        &written_out(
            "web",
            &format!("  sourceRef: {HOME}\n  path: ./apps/web\n  dependsOn:\n  - name: flux-system\n  - name: dv\n"),
        ),
    );
    let expected = "\
clusters/prod/web.yaml:14: error: Kustomization/flux-system/web depends on Kustomization/flux-system/dv, which nothing declares [missing-dependency]
  consequence: the unit waits for it for ever, and applies nothing
  fix: correct the name, or remove the dependency

1 error, 0 warnings. Rendered 2 of 2 units.
";
    let output = fleet.lint(&[]);
    assert_eq!((output.code, &*output.stdout), (Some(1), expected));
    fleet.lint(&["--skip", "missing-dependency"]).success();
    assert!(fleet.lint(&["--skip", "nonsense"]).failure(2).contains("missing-path"));
}

#[test]
fn missing_paths_files_sources_and_variables() {
    let fleet = Fleet::new();
    fleet.declare("a", &written_out("a", &format!("  sourceRef: {HOME}\n  path: ./nowhere\n")));
    fleet.declare("b", &written_out("b", "  sourceRef: {kind: GitRepository, name: typo}\n"));
    fleet.unit("c", "", "").repo.write("apps/c/kustomization.yaml", "resources:\n- all.yaml\n- gone.yaml\n");
    fleet.unit(
        "d",
        "postBuild: {substitute: {A: a}}",
        &(config_map("one", "${A}${B}") + &config_map("two", "${C}${D:=d}")),
    );
    fleet.unit("e", "", "kind: [").declare("f", &local_release("f", ""));
    let expected = [
        "missing-path apps/c/kustomization.yaml:3",
        "undefined-variable apps/d/all.yaml:6",
        "undefined-variable apps/d/all.yaml:13",
        "broken-unit apps/e/all.yaml:1",
        "missing-path clusters/prod/a.yaml:11",
        "missing-source clusters/prod/b.yaml:10",
        "missing-path clusters/prod/f.yaml:4",
    ];
    assert_eq!(fleet.findings(), expected);
}

#[test]
fn what_may_come_from_elsewhere_is_unchecked_and_no_finding() {
    let fleet = Fleet::new();
    let made = json!({"resources": [{"kind": "Kustomization", "metadata": {"name": "made"}}]});
    fleet.declare("set", &resource("fluxcd.controlplane.io/v1", "ResourceSet", "set", &made));
    let spec = "dependsOn: [{name: made}]\npostBuild: {substituteFrom: [{kind: Secret, name: by-hand}]}";
    fleet.unit("web", spec, &config_map("web", "${DOMAIN}"));
    assert_eq!((fleet.findings().len(), fleet.report().items("/unchecked").len()), (0, 2));

    fleet.unit("db", "dependsOn: [{name: remote}]", &maps("db"));
    assert_eq!(fleet.findings(), ["missing-dependency clusters/prod/db.yaml:4"]);
    let other = source("GitRepository", "other", json!({"url": fleet.server.url() + "/other"}));
    fleet.declare("other", &(other + &kustomization("other", "sourceRef: {kind: GitRepository, name: other}")));
    assert_eq!(fleet.findings(), NOTHING);
    assert!(fleet.lint(&[]).success().contains("Kustomization/flux-system/other may declare it"));
}

#[test]
fn cycles_of_dependencies_and_of_waits() {
    let fleet = Fleet::new();
    let problems = || {
        Vec::from_iter(
            fleet
                .report()
                .items("/findings")
                .iter()
                .map(|it| it.text("/problem").replace("Kustomization/flux-system/", "")),
        )
    };
    fleet.unit("a", "dependsOn: [{name: b}]", "").unit("b", "dependsOn: [{name: c}]", "").unit(
        "c",
        "dependsOn: [{name: a}]",
        "",
    );
    assert_eq!(problems(), ["a depends on b, which depends on c, which depends on a"]);

    let parent = |spec: &str, child: &str| {
        fleet.repo.write("nested/child.yaml", kustomization("child", &format!("path: ./apps/a\n{child}")));
        fleet.declare("c", &kustomization("c", &format!("path: ./nested\n{spec}")));
        problems()
    };
    assert_eq!(parent("", "dependsOn: [{name: c}]"), NOTHING);
    assert_eq!(
        parent("wait: true", "dependsOn: [{name: c}]"),
        ["child depends on c, which waits for the health of child"]
    );
    assert_eq!(parent("dependsOn: [{name: child}]", ""), ["c depends on child, which is declared by c"]);

    let root = kustomization("flux-system", &format!("path: ./{ROOT}\ndependsOn: [{{name: first}}]"));
    let first = kustomization("first", "path: ./apps/a");
    fleet
        .declare("c", &kustomization("c", "path: ./apps/c"))
        .declare("flux-system/gotk-sync", &(root.clone() + &first));
    assert_eq!(problems(), NOTHING);
    fleet.declare("flux-system/gotk-sync", &root).declare("first", &first);
    assert_eq!(problems(), ["flux-system depends on first, which is declared by flux-system"]);
}

#[test]
fn one_name_with_two_meanings() {
    let fleet = Fleet::new();
    fleet.unit("a", "", &config_map("shared", "1")).unit("b", "", &config_map("shared", "1"));
    assert_eq!(fleet.findings(), NOTHING);
    assert_eq!(fleet.unit("b", "", &config_map("shared", "2")).findings(), ["ownership-conflict apps/b/all.yaml:1"]);
    assert!(fleet.report().text("/findings/0/problem").ends_with("a in apps/a/all.yaml:1 (fields .data.value)"));
    assert!(fleet.unit("b", "", &maps("twin twin")).findings()[0].starts_with("duplicate-name "));

    fleet.unit("b", "", "").declare("nested", &kustomization("nested", "path: ./nested"));
    for name in ["flux-system", "nested", "a"] {
        fleet.repo.write("nested/child.yaml", kustomization(name, "path: ./apps/b"));
        assert_eq!(fleet.findings(), ["duplicate-name nested/child.yaml:1"], "{name}");
    }
    fleet.declare("nested", &(local_release("one", "releaseName: web") + &local_release("two", "releaseName: web")));
    assert_eq!(fleet.chart("").findings(), ["duplicate-name clusters/prod/nested.yaml:6"]);
}

#[test]
fn a_root_that_does_not_list_its_installation() {
    let fleet = Fleet::new();
    let index = |resources: &str| {
        fleet.declare("kustomization", &format!("kind: Kustomization\nresources: [{resources}]\n")).findings()
    };
    let controller = with_metadata(
        &deployment("controller", "flux"),
        "namespace: flux-system\n  labels: {app.kubernetes.io/part-of: flux}",
    );
    fleet.unit("web", "", &maps("web")).declare("draft", &maps("draft")).declare("system", &controller);
    assert_eq!(index("web.yaml, system.yaml, flux-system/gotk-sync.yaml"), NOTHING);
    for incomplete in ["web.yaml, system.yaml", "web.yaml, flux-system/gotk-sync.yaml"] {
        assert_eq!(index(incomplete), ["omitted-installation clusters/prod/kustomization.yaml:2"]);
    }
}

#[test]
fn old_api_versions_go_by_the_cluster_and_by_the_crds() {
    let fleet = Fleet::new();
    let versions = "[{name: v1, served: true, storage: true}, {name: v1beta1, served: true, deprecated: true}]";
    let spec =
        format!("spec: {{group: shop.example, scope: Namespaced, names: {{kind: Thing}}, versions: {versions}}}");
    fleet.declare("crd", &object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things", &spec));
    let things =
        ["v1", "v1beta1", "v1alpha1"].map(|version| object(&format!("shop.example/{version}"), "Thing", version, ""));
    fleet.unit("web", "", &(things.concat() + &object("batch/v1beta1", "CronJob", "nightly", "")));
    fleet.declare(
        "old",
        &kustomization("old", "path: ./apps/web\ntargetNamespace: shop").replace("io/v1", "io/v1beta2"),
    );
    let expected = [
        "deprecated-api apps/web/all.yaml:6",
        "removed-api apps/web/all.yaml:11",
        "removed-api apps/web/all.yaml:16",
        "deprecated-api clusters/prod/old.yaml:1",
    ];
    assert_eq!(fleet.findings(), expected);

    fleet.unit("web", "", &object("batch/v1beta1", "CronJob", "nightly", ""));
    assert!(fleet.lint(&["--kube-version", "v1.24.3"]).success().contains("Kubernetes 1.25 removes"));
    fleet.lint(&["--kube-version", "1.24", "--strict"]).failure(1);
}

#[test]
fn namespace_settings_that_do_something_else() {
    let fleet = Fleet::new();
    let pinned = |manifest: String| with_metadata(&manifest, "namespace: pinned");
    fleet
        .declare("release", &local_release("web", "targetNamespace: shop"))
        .chart(&(deployment("web", "web") + &pinned(maps("aside"))));
    fleet.unit("web", "", &(object("v1", "Namespace", "shop", "") + &pinned(maps("moved"))));
    assert_eq!(fleet.findings(), NOTHING);

    fleet.chart(&(pinned(deployment("web", "web")) + &maps("aside"))).unit(
        "web",
        "",
        &object("v1", "Namespace", "dev", ""),
    );
    let spec = json!({"interval": "1m", "source": {"git": {"url": fleet.repo.url(), "path": "project"}}, "args": {"ns": "shop"}});
    fleet.declare("project", &resource("gitops.kluctl.io/v1beta1", "KluctlDeployment", "project", &spec));
    fleet
        .repo
        .write("project/deployment.yaml", "overrideNamespace: '{{ args.ns }}'\ndeployments:\n- path: a\n- path: b\n");
    fleet.repo.write("project/a/all.yaml", maps("a")).write("project/b/all.yaml", maps("b"));
    fleet.repo.write("project/b/kustomization.yaml", "namespace: pinned\nresources: [all.yaml]");
    let expected = [
        "rewritten-namespace apps/web/all.yaml:3",
        "ignored-namespace clusters/prod/release.yaml:4",
        "ignored-namespace project/deployment.yaml:4",
    ];
    assert_eq!(fleet.findings(), expected);
}

#[test]
fn sarif_names_the_rule_and_the_place() {
    let fleet = Fleet::new();
    fleet.unit("web", "", "").repo.write("apps/web/a b#.yaml", "a: 1\nkind: [");
    let output = fleet.lint(&["-o", "sarif"]);
    let sarif: Value = serde_json::from_str(&output.stdout).unwrap();
    let (run, result) = (&sarif["runs"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!((output.code, sarif.text("/version"), result.text("/level")), (Some(1), "2.1.0", "error"));
    assert_eq!(run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"], "broken-unit");
    let place = json!({"artifactLocation": {"uri": "apps/web/a%20b%23.yaml", "uriBaseId": "%SRCROOT%"}, "region": {"startLine": 2}});
    assert_eq!((result.text("/ruleId"), &result["locations"][0]["physicalLocation"]), ("broken-unit", &place));
}
