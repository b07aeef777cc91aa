//! HelmReleases, followed into their charts.

use bowline_testbed::manifests::deployment;
use bowline_testbed::{ChartServer, Fields};
use serde_json::json;

use super::{Fleet, HOME, NOTHING, field, maps, object, release, source};

fn chart(fleet: &Fleet, version: &str, templates: &str) {
    fleet.repo.write("charts/web/Chart.yaml", format!("apiVersion: v2\nname: web\nversion: {version}\n"));
    fleet.repo.write("charts/web/templates/all.yaml", templates);
}

fn local_release(rest: &str) -> String {
    release("web", &format!("chart: {{spec: {{chart: ./charts/web, sourceRef: {HOME}}}}}\n{rest}"))
}

fn remote_release(server: &ChartServer, version: &str, rest: &str) -> String {
    let chart = format!("{{chart: web, version: {version:?}, sourceRef: {{kind: HelmRepository, name: charts}}}}");
    source("HelmRepository", "charts", json!({"url": server.url()}))
        + &release("web", &format!("chart: {{spec: {chart}}}\n{rest}"))
}

#[test]
fn a_changed_value_shows_as_the_field_of_the_deployment() {
    let fleet = Fleet::new();
    let hook = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {helm.sh/hook: 'pre-upgrade,post-upgrade'}}\nspec: {backoffLimit: {{ .Values.tag }}}\n---\n";
    let optional = format!("{{{{ if .Values.extra }}}}\n{}{{{{ end }}}}\n", maps("extra"));
    chart(&fleet, "1.0.0", &(deployment("web", "web:{{ .Values.tag }}") + hook + &optional));
    fleet.declare("web", &local_release("values: {tag: 1, extra: true}")).commit();
    assert_eq!(
        fleet.declare("web", &local_release("values: {tag: 1, extra: true}\ntimeout: 1m")).plan(&[]).changes(),
        ["update HelmRelease/web"]
    );

    let plan = fleet.declare("web", &local_release("values: {tag: 2}")).plan(&[]);
    assert_eq!(
        plan.changes(),
        ["delete ConfigMap/extra", "hook Job/migrate", "update Deployment/web", "update HelmRelease/web"]
    );
    assert_eq!(plan.change("Job", "migrate")["fields"], json!([field(".spec.backoffLimit", 1, 2)]));
    let change = plan.change("Deployment", "web");
    assert_eq!(change["fields"], json!([field(".spec.template.spec.containers[name=main].image", "web:1", "web:2")]));
    assert_eq!(change["source"], json!({"file": "charts/web/templates/all.yaml", "line": null, "local": true}));
}

#[test]
fn a_chart_whose_version_stays_is_not_released() {
    let fleet = Fleet::new();
    chart(&fleet, "1.0.0", &maps("old"));
    fleet.declare("web", &local_release("")).commit();
    chart(&fleet, "1.0.0", &maps("new"));
    let plan = fleet.plan(&[]);
    assert!(plan.changes().is_empty() && plan.notice("partial", "web", "raise the version"));
    chart(&fleet, "1.0.1", &maps("new"));
    assert_eq!(fleet.plan(&[]).changes(), ["create ConfigMap/new", "delete ConfigMap/old"]);
}

#[test]
fn random_values_and_lookups_are_no_changes() {
    let fleet = Fleet::new();
    let data = "data: {salt: '{{ randAlpha 20 }}', seen: '{{ len (lookup \"v1\" \"Pod\" \"\" \"\") }}'}";
    chart(&fleet, "1.0.0", &(object("v1", "ConfigMap", "drawn", data) + &deployment("web", "web:{{ .Values.tag }}")));
    fleet.declare("web", &local_release("values: {tag: 1}")).commit().unit("other", "", &maps("other"));
    let plan = fleet.plan(&[]);
    assert_eq!(plan.changes(), ["create ConfigMap/other", "create Kustomization/other"]);
    assert!(!plan.notice("partial", "web", "lookup finds nothing without the cluster; a template uses random"));

    let plan = fleet.commit().declare("web", &local_release("values: {tag: 2}")).plan(&[]);
    assert_eq!(plan.changes(), ["unknown ConfigMap/drawn", "update Deployment/web", "update HelmRelease/web"]);
    assert_eq!(plan.change("ConfigMap", "drawn")["fields"][0]["after"], "(random)");
}

#[test]
fn values_come_from_what_git_declares_and_secret_ones_are_masked() {
    let fleet = Fleet::new();
    let values = |tag: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: values, namespace: flux-system}}\nstringData: {{values.yaml: 'tag: {tag}'}}\n"
        )
    };
    chart(&fleet, "1.0.0", &deployment("web", "web:{{ .Values.tag }}"));
    fleet.declare("web", &local_release("valuesFrom: [{kind: Secret, name: values}]")).commit();
    assert!(!fleet.plan(&[]).notice("unknown", "web", "it needs Secret/flux-system/values"));

    let plan = fleet.declare("values", &values("first")).commit().declare("values", &values("second")).plan(&[]);
    assert_eq!(plan.change("Deployment", "web")["fields"][0]["after"], "web:*****");
    assert!(!plan.json.to_string().contains("second"));
    assert!(fleet.declare("values", "").plan(&[]).notice("unknown", "web", "it needs Secret/flux-system/values"));
}

#[test]
fn a_chart_sees_the_crds_in_git_and_the_given_cluster() {
    let fleet = Fleet::new();
    let gated =
        |api: &str, name| format!("{{{{ if .Capabilities.APIVersions.Has {api:?} }}}}\n{}{{{{ end }}}}\n", maps(name));
    let templates =
        [gated("shop.example/v1/Thing", "defined"), gated("a.example/v1", "given"), gated("policy/v1beta1", "gone")];
    chart(
        &fleet,
        "1.0.0",
        &(templates.concat() + &maps("v{{.Capabilities.KubeVersion.Minor}}").replace("name: v", "name: minor-")),
    );
    let spec =
        "spec: {group: shop.example, scope: Cluster, names: {kind: Thing}, versions: [{name: v1, served: true}]}";
    fleet.unit("crds", "", &object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things", spec)).commit();
    let plan =
        fleet.declare("web", &local_release("")).plan(&["--kube-version", "1.31", "--api-versions", "a.example/v1"]);
    assert_eq!(
        plan.changes(),
        ["create ConfigMap/defined", "create ConfigMap/given", "create ConfigMap/minor-31", "create HelmRelease/web"]
    );
}

#[test]
fn a_chart_is_fetched_once_and_then_comes_from_the_cache() {
    let (fleet, server) = (Fleet::new(), ChartServer::start());
    ["1.0.0", "2.0.0"].iter().for_each(|version| drop(server.package("web", version)));
    server.index(&[]);
    fleet
        .declare("web", &remote_release(&server, "1.0.0", ""))
        .commit()
        .declare("web", &remote_release(&server, "2.0.0", ""));
    let plan = fleet.plan(&["--offline"]);
    assert!(plan.notice("unknown", "web", "web 2.0.0 is not fetched") && plan.changes() == ["update HelmRelease/web"]);

    for (flags, requests) in [(&[][..], 3), (&[], 0), (&["--offline"], 0)] {
        let change = fleet.plan(flags).change("ConfigMap", "web").clone();
        assert_eq!(change["fields"], json!([field(".data.version", "1.0.0", "2.0.0")]));
        assert_eq!((change.text("/source/file"), server.take_answers().len()), ("web/templates/config.yaml", requests));
    }
    for entry in std::fs::read_dir(fleet.home.path().join(".cache/bowline/sources")).unwrap() {
        let path = entry.unwrap().path();
        std::fs::write(&path, [std::fs::read(&path).unwrap(), b"damage".into()].concat()).unwrap();
    }
    assert_eq!((fleet.plan(&[]).changes().len(), server.take_answers().len()), (2, 3));
    assert!(fleet.declare("web", &remote_release(&server, "3.0.0", "")).plan(&[]).notice("breaks", "web", "3.0.0"));
}

#[test]
fn a_mapped_repository_gives_the_version_that_it_has_or_says_so() {
    let (fleet, server) = (Fleet::new(), ChartServer::start());
    ["1.0.0", "1.1.0"].iter().for_each(|version| drop(server.package("web", version)));
    let mapping = format!("HelmRepository/charts={}", server.folder().display());
    let plan = |version| {
        fleet.declare("web", &remote_release(&server, version, "")).plan(&["--offline", "--source", &mapping])
    };
    fleet.declare("web", &remote_release(&server, "1.0.0", "")).commit();
    assert_eq!(plan("1.0.0").changes(), NOTHING);
    assert_eq!(plan("1.x").change("ConfigMap", "web")["fields"], json!([field(".data.version", "1.0.0", "1.1.0")]));
    assert!(plan("2.0.0").notice("partial", "web", "2.0.0 is asked for"));
}
