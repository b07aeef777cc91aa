//! Installs and upgrades that succeed.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, widget_definition};
use bowline_testbed::{Expect, Fields, Kind, unique_name};
use serde_json::json;

use super::*;
use crate::promises::support::{assert_gone, uid, value_of};

#[test]
fn an_install_and_upgrades_leave_what_flux_and_helm_would() {
    let world = charted_world();
    let about = config_map(
        "about",
        "{{ .Release.Name }} {{ .Release.Revision }} {{ .Release.IsUpgrade }} {{ .Chart.Version }}",
    );
    let installed =
        release(&world, &(deployment("web", "web:1") + &about + &config_map("old", "red")), "maxHistory: 2");
    let status = &installed["status"];
    assert_eq!(installed.condition("Released")["reason"], "InstallSucceeded");
    assert_eq!(
        installed.condition("Ready")["message"],
        format!("Helm install succeeded for release {}/app.v1 with chart demo@1.0.0", world.namespace)
    );
    assert_eq!(status["helmChart"], format!("{0}/{0}-app", world.namespace));
    assert_eq!(
        (&status["history"][0]["status"], &status["history"][0]["chartVersion"]),
        (&json!("deployed"), &json!("1.0.0"))
    );
    assert_eq!(status.items("/inventory/entries").len(), 3);
    let web = world.get(DEPLOYMENT, "web");
    assert_eq!(web["metadata"]["labels"]["app.kubernetes.io/managed-by"], "Helm");
    assert_eq!(web["metadata"]["labels"]["helm.toolkit.fluxcd.io/name"], "app");
    assert_eq!(web["metadata"]["annotations"]["meta.helm.sh/release-name"], "app");
    assert_eq!(web["metadata"]["managedFields"][0]["manager"], "helm-controller");
    assert_eq!(value_of(&world, "about"), "app 1 false 1.0.0");

    release(&world, &(deployment("web", "web:2") + &about), "maxHistory: 2");
    assert_eq!(
        (uid(&world, DEPLOYMENT, "web"), value_of(&world, "about")),
        (web.uid().into(), "app 2 true 1.0.0".into())
    );
    assert_gone(&world, CONFIG_MAP, "old");

    write_chart(&world, "1.1.0");
    world.push("Release a version");
    let upgraded = expect(&world, Expect::ready().reason("UpgradeSucceeded").revision("1.1.0"));
    assert_eq!(value_of(&world, "about"), "app 3 true 1.1.0");
    assert_eq!(statuses(&world, "app"), ["superseded", "deployed"]);
    assert_eq!(upgraded["status"]["history"][1]["status"], "superseded");
}

#[test]
fn random_values_cause_no_upgrade_and_no_drift_until_one_is_forced() {
    let world = charted_world();
    release(&world, &config_map("token", "{{ randAlphaNum 20 }}"), "driftDetection: {mode: enabled}");
    let token = world.get(CONFIG_MAP, "token");
    world.reconcile(HELM_RELEASE, "app");
    world.controller.restart();
    release(&world, &config_map("token", "{{ randAlphaNum 20 }}"), "{driftDetection: {mode: enabled}, timeout: 4m}");
    world.bowline(&["reconcile", "hr", "app", "--with-source"]).success();
    assert_eq!((world.get(CONFIG_MAP, "token"), statuses(&world, "app").len()), (token.clone(), 1));

    world.bowline(&["reconcile", "hr", "app", "--force"]).success();
    assert_ne!(world.get(CONFIG_MAP, "token")["data"], token["data"]);
    world.reconcile(HELM_RELEASE, "app");
    assert_eq!(statuses(&world, "app"), ["superseded", "deployed"]);
}

#[test]
fn values_come_from_secrets_and_config_maps_and_a_secret_one_is_never_shown() {
    let world = charted_world();
    let spec = "valuesFrom: [{kind: ConfigMap, name: values}, {kind: Secret, name: login, valuesKey: word, targetPath: db.word}]";
    let template = config_map("out", "{{ .Values.db.user }}:{{ .Values.db.word }}");
    declare(&world, &template, spec);
    expect(&world, Expect::not_ready("ValuesError").message("ConfigMap").message("does not exist"));
    let values = |user: &str| {
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: values}}, data: {{values.yaml: 'db: {{user: {user}}}'}}}}"
        )
    };
    world.apply(&values("first"));
    world.apply("{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: swordfish-42}}");
    expect(&world, Expect::ready());
    world.apply(&values("second"));
    world.wait(CONFIG_MAP, "out", |it| it["data"]["value"] == "second:swordfish-42");

    declare(&world, "{{ fail (printf \"bad word %s\" .Values.db.word) }}", spec);
    let failed = expect(&world, Expect::not_ready("UpgradeFailed").message("bad word").message("templates/all.yaml"));
    world.wait_for_event(HELM_RELEASE, "app", "bad word");
    let told = format!("{failed} {:?} {}", world.list(EVENT), world.controller.log());
    assert!(!told.contains("swordfish"), "{told}");
    assert_eq!(value_of(&world, "out"), "second:swordfish-42");
}

#[test]
fn templates_see_the_cluster_and_post_renderers_change_their_output() {
    let world = charted_world();
    world.apply(&config_map("outside", "found"));
    let lookup = r#"{{ (lookup `v1` `ConfigMap` .Release.Namespace `outside`).data.value }} {{ len (lookup `v1` `ConfigMap` .Release.Namespace `none`) }}"#;
    let cluster = r#"{{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has `autoscaling/v1/HorizontalPodAutoscaler` }} {{ .Capabilities.APIVersions.Has `policy/v1beta1` }}"#;
    let manifests = config_map("looked", lookup) + &config_map("cluster", cluster) + &deployment("web", "web:1");
    let edits = |tag: &str| {
        format!(
        "{{commonMetadata: {{labels: {{team: a}}}}, postRenderers: [{{kustomize: {{images: [{{name: web, newTag: '{tag}'}}],
          patches: [{{target: {{name: looked}}, patch: '- {{op: add, path: /data/more, value: patched}}'}}]}}}}]}}"
    )
    };
    release(&world, &manifests, &edits("2"));
    assert_eq!(world.get(CONFIG_MAP, "looked")["data"], json!({"value": "found 0", "more": "patched"}));
    assert_eq!(value_of(&world, "cluster"), "34 true false");
    release(&world, &manifests, &edits("3"));
    let web = world.get(DEPLOYMENT, "web");
    assert_eq!((web.text("/spec/template/spec/containers/0/image"), web.text("/metadata/labels/team")), ("web:3", "a"));
}

#[test]
fn definitions_come_first_follow_their_policy_and_outlive_the_release() {
    let (world, group) = (crate::world(), format!("{}.example.com", unique_name("helm")));
    let widget =
        |spec: &str| format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: one}}, spec: {spec}}}");
    let definition = |fields: &[&str]| {
        let mut definition = parse_yaml(&widget_definition(&group)).remove(0);
        let properties: serde_json::Map<_, _> =
            fields.iter().map(|name| ((*name).into(), json!({"type": "integer"}))).collect();
        definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"] =
            json!({"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}});
        definition.to_string()
    };
    world.repo.write("chart/crds/widget.yaml", definition(&["size"]));
    let world = with_chart(world);
    release(
        &world,
        &format!("{{{{ if .Capabilities.APIVersions.Has `{group}/v1` }}}}{}{{{{ end }}}}", widget("{size: 1}")),
        "",
    );
    let version = format!("{group}/v1");
    assert_eq!(world.get(Kind(&version, "Widget"), "one")["spec"]["size"], 1);

    write_chart(&world, "2.0.0");
    world.repo.write("chart/crds/widget.yaml", definition(&["size", "weight"]));
    world.push("Add a field");
    expect(&world, Expect::ready().revision("2.0.0"));
    world.wait_for_event(HELM_RELEASE, "app", "lacks the field .spec.weight");
    declare(&world, &widget("{weight: 2}"), "");
    expect(&world, Expect::not_ready("UpgradeFailed").message("nothing was changed").message("CreateReplace"));
    release(&world, &widget("{weight: 2}"), "upgrade: {crds: CreateReplace}");
    assert_eq!(world.get(Kind(&version, "Widget"), "one")["spec"], json!({"weight": 2}));

    delete_release(&world);
    assert!(world.find(Kind(&version, "Widget"), "one").is_none());
    assert!(world.bowline(&["get", "orphans"]).success().contains(&format!("widgets.{group}")));
    assert!(!world.cluster.get(CRD, "", &format!("widgets.{group}")).is_deleting());
}

#[test]
fn a_release_waits_for_its_dependencies_and_may_create_its_namespace() {
    let (world, target) = (charted_world(), unique_name("target"));
    let spec =
        format!("{{dependsOn: [{{name: base}}], targetNamespace: {target}, install: {{createNamespace: true}}}}");
    declare(&world, &config_map("settings", "{{ .Release.Name }}"), &spec);
    expect(&world, Expect::not_ready("DependencyNotReady").message("/base' not found"));
    assert!(world.cluster.find(NAMESPACE, "", &target).is_none());
    world.apply(&manifest(&world, "base", &config_map("base", "red"), ""));
    expect(&world, Expect::ready());
    assert_eq!(world.cluster.get(CONFIG_MAP, &target, "settings")["data"]["value"], format!("{target}-app"));
    assert_eq!(statuses(&world, &format!("{target}-app")), ["deployed"]);
}

#[test]
fn a_dependency_added_to_a_deployed_release_holds_only_its_next_upgrade() {
    let (world, spec) = (charted_world(), "dependsOn: [{name: base}]");
    release(&world, &config_map("settings", "red"), "");
    let dependent = release(&world, &config_map("settings", "red"), spec);
    assert_eq!(dependent["status"]["observedGeneration"], 2);
    declare(&world, &config_map("settings", "blue"), spec);
    expect(&world, Expect::not_ready("DependencyNotReady").message("/base' not found"));
    assert_eq!(value_of(&world, "settings"), "red");
    assert_eq!(statuses(&world, "app"), ["deployed"]);
}

#[test]
fn unknown_fields_and_foreign_objects_fail_or_pass_as_the_spec_says() {
    let world = charted_world();
    let mut odd = parse_yaml(&deployment("web", "web:1")).remove(0);
    odd["spec"]["template"]["spec"]["containers"][0]["colour"] = "red".into();
    odd["spec"]["shape"] = "round".into();
    let odd = format!("{odd}\n---\n");
    declare(&world, &odd, "");
    expect(&world, Expect::not_ready("InstallFailed").message("not declared in schema"));

    world.apply(&config_map("theirs", "red"));
    let manifests = odd + &config_map("theirs", "blue");
    declare(&world, &manifests, "install: {disableOpenAPIValidation: true, disableTakeOwnership: true}");
    expect(&world, Expect::not_ready("InstallFailed").message("theirs").message("taking ownership is turned off"));
    assert!(statuses(&world, "app").is_empty());
    release(&world, &manifests, "install: {disableOpenAPIValidation: true}");
    assert_eq!(value_of(&world, "theirs"), "blue");
}

#[test]
fn an_old_api_version_is_served() {
    let world = charted_world();
    let spec = "postRenderers: [{kustomize: {patchesStrategicMerge: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {value: blue}}]}}]";
    world.apply(&manifest(&world, "app", &config_map("a", "red"), spec).replace("fluxcd.io/v2", "fluxcd.io/v2beta1"));
    expect(&world, Expect::ready());
    assert_eq!(value_of(&world, "a"), "blue");
}
