//! Template steps whose input is in the cluster.

use bowline_testbed::kinds::*;
use bowline_testbed::{AgeKey, ChartServer, Sops};

use super::*;

const OVERLAY: &str = r#"#@ load("@ytt:overlay", "overlay")
#@ load("@ytt:data", "data")
#@overlay/match by=overlay.all
---
data:
  #@overlay/match missing_ok=True
  facts: #@ "{} {} {}".format(data.values.app.team, data.values.version, "apps/v1" in data.values.apis)
"#;

#[test]
fn a_chart_gets_its_values_and_is_then_overlaid() {
    let (world, charts) = (world(), ChartServer::start());
    ["1.0.0", "1.1.0", "2.0.0"].iter().for_each(|version| drop(charts.package("web", version)));
    charts.index(&[]);
    secret(&world, "values", json!({"a.yml": "colour: green", "b.yml": "colour: violet"}));
    let items = json!([
        {"name": "app.team", "fieldPath": "metadata.labels['example.com/team']"},
        {"name": "version", "kubernetesVersion": {}},
        {"name": "apis", "kubernetesAPIs": {}},
    ]);
    let spec = json!({
        "fetch": [{"helmChart": {"name": "web", "version": "1.x", "repository": {"url": charts.url()}}}],
        "template": [
            {"helmTemplate": {"valuesFrom": [{"path": "values-blue.yaml"}, {"secretRef": {"name": "values"}}]}},
            {"ytt": {"inline": {"paths": {"overlay.yml": OVERLAY}}, "valuesFrom": [{"downwardAPI": {"items": items}}]}},
        ],
    });
    declare(&world, "app", &spec.to_string());
    await_failure(&world, "app", "BuildFailed", &["example.com/team", "spec.template[1].ytt"]);

    world.patch(APP, "app", json!({"metadata": {"labels": {"example.com/team": "red"}}}));
    await_success(&world, "app", "1.1.0");
    let server = world.cluster.request("GET", "/version", None).unwrap();
    let version = server.text("/gitVersion").trim_start_matches('v').split(['-', '+']).next().unwrap();
    let expected = json!({"version": "1.1.0", "colour": "violet", "facts": format!("red {version} True")});
    assert_eq!(world.get(CONFIG_MAP, "web")["data"], expected);

    secret(&world, "values", json!({"a.yml": "colour: green", "b.yml": "colour: orange"}));
    world.wait(CONFIG_MAP, "web", |it| it["data"]["colour"] == "orange");
    world.delete(SECRET, "values");
    await_failure(&world, "app", "BuildFailed", &["Secret/", "/values", "does not exist"]);
}

#[test]
fn decrypted_values_reach_the_templates_and_no_message() {
    let (world, sops) = (world(), Sops::new(AgeKey::generate()));
    let template = "#@ load(\"@ytt:data\", \"data\")\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n  \
                    labels:\n    token: #@ data.values.token\n";
    let values = |token: &str| sops.encrypt("values.yml", format!("token: {token}\n"), &[]);
    world.repo.write("app/config/settings.yml", template).write("app/values.sops.yml", values("first-marker"));
    world.apply(&sops.key.secret("keys"));
    let steps = "template:
- sops: {age: {privateKeysSecretRef: {name: keys}}}
- ytt: {paths: [config], valuesFrom: [{path: values.yml}]}";
    deploy(&world, "app", steps);
    assert_eq!(world.get(CONFIG_MAP, "settings").label("token"), "first-marker");

    world.repo.write("app/values.sops.yml", values("second marker"));
    push(&world, "app");
    let app = await_failure(&world, "app", "ReconciliationFailed", &["settings.yml", "*****"]);
    world.wait_for_event(APP, "app", "*****");
    let public = [app.to_string(), json!(world.list(EVENT)).to_string(), world.controller.log()].concat();
    assert!(!public.contains("second marker"));

    let encrypted = sops.encrypt_data("{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: b}}");
    world.repo.write("app/config/db.yml", encrypted);
    push(&world, "app");
    await_failure(&world, "app", "BuildFailed", &["db.yml:1", "still encrypted"]);
}
