//! The rules of `Config` documents.

use bowline_testbed::kinds::{CONFIG_MAP, DEPLOYMENT, SECRET};
use bowline_testbed::manifests::{config_map, deployment, widget_definition};
use bowline_testbed::{Fields, Kind, unique_name};
use serde_json::json;

use super::{Shop, annotated, assert_has, label, operations, secret};

fn config(rules: &str) -> String {
    format!("apiVersion: kapp.k14s.io/v1alpha1\nkind: Config\n{rules}\n---\n")
}

#[test]
fn rebase_rules_keep_what_others_have_set() {
    let shop = Shop::new();
    let rules = config(
        r#"rebaseRules:
- path: [spec, replicas]
  type: copy
  sources: [existing, new]
  resourceMatchers: [{apiVersionKindMatcher: {apiVersion: apps/v1, kind: Deployment}}]
- path: [data, {regex: "^kept-"}]
  type: copy
  sources: [new, existing]
  resourceMatchers: [{kindNamespaceNameMatcher: {kind: ConfigMap, namespace: NAMESPACE, name: settings}}]
- resourceMatchers: [{apiGroupKindMatcher: {apiGroup: "", kind: Secret}}]
  ytt:
    overlayContractV1:
      overlay.yml: |
        #@ load("@ytt:data", "data")
        #@ load("@ytt:overlay", "overlay")
        #@overlay/match by=overlay.all
        ---
        data:
          seed: #@ data.values.existing.data.seed"#,
    );
    let manifests = |image: &str, seed: &str| {
        let web = deployment("web", image).replacen("spec:\n", "spec:\n  replicas: 1\n", 1);
        let seeded = secret("random", &format!("seed: {seed}"));
        rules.replace("NAMESPACE", &shop.namespace) + &web + &config_map("settings", image) + &seeded
    };
    shop.try_deploy(&manifests("web:1", "first"), "--wait=false").success();
    let seed = shop.get(SECRET, "random")["data"].clone();
    shop.cluster.patch_as("autoscaler", DEPLOYMENT, &shop.namespace, "web", json!({"spec": {"replicas": 2}}));
    shop.kubectl(&["patch", "configmap", "settings", "-p", r#"{"data": {"kept-a": "1", "stray": "2"}}"#]).success();

    shop.try_deploy(&manifests("web:2", "second"), "--wait=false").success();
    let web = shop.get(DEPLOYMENT, "web");
    assert_eq!((&web["spec"]["replicas"], web.text("/spec/template/spec/containers/0/image")), (&json!(2), "web:2"));
    assert_eq!(shop.get(CONFIG_MAP, "settings")["data"], json!({"value": "web:2", "kept-a": "1"}));
    assert_eq!(shop.get(SECRET, "random")["data"], seed);
    assert!(operations(&shop.try_deploy(&manifests("web:2", "third"), "--wait=false").success()).is_empty());
}

#[test]
fn wait_label_template_and_mask_rules_reach_custom_resources() {
    let (shop, group) = (Shop::new(), format!("{}.example.com", unique_name("kapp")));
    let api_version = format!("{group}/v1");
    let widget = Kind(&api_version, "Widget");
    let rules = r#"additionalLabels: {team: harbour}
ownershipLabelRules: [{path: [spec, pods, labels], resourceMatchers: &widgets [{customResourceMatcher: {}}]}]
labelScopingRules: [{path: [spec, selector], resourceMatchers: *widgets}]
diffMaskRules: [{path: [spec, login], resourceMatchers: *widgets}]
templateRules:
- resourceMatchers: [{apiVersionKindMatcher: {apiVersion: v1, kind: ConfigMap}}]
  affectedResources: {objectReferences: [{path: [spec], nameKey: settings, resourceMatchers: *widgets}]}
changeGroupBindings: [{name: "widgets-{name}", resourceMatchers: *widgets}]
changeRuleBindings:
- rules: [upsert after upserting widgets-gear]
  resourceMatchers: [{hasAnnotationMatcher: {keys: [kapp.k14s.io/last]}}]
waitRules:
- resourceMatchers: *widgets
  conditionMatchers:
  - {type: Broken, status: "True", failure: true}
  - {type: Started, status: "True", unblockChanges: true}
  - {type: Turning, status: "True", success: true}"#;
    let objects = format!("apiVersion: {api_version}\nkind: Widget\nmetadata: {{name: gear}}\n")
        + "spec: {selector: {}, settings: settings, login: {password: hidden-word}}\n---\n"
        + &widget_definition(&group)
        + &annotated(&config_map("settings", "red"), &["versioned: ''"])
        + &annotated(&config_map("last", "red"), &["last: ''"]);
    let manifests = config(rules) + &objects;
    let preview = shop.try_deploy(&manifests, "-c --diff-run").success();
    assert!(preview.contains("password: <-- value not shown") && !preview.contains("hidden-word"), "{preview}");

    shop.try_deploy(&manifests, "--filter-kind CustomResourceDefinition").success();
    assert_has(&shop.try_deploy(&manifests, "--wait-timeout 300ms").failure(1), &["/gear: it is not ready"]);
    let gear = shop.get(widget, "gear");
    assert_eq!(gear["spec"]["selector"], json!({"kapp.k14s.io/app": label(&gear)}));
    assert_eq!([gear.text("/spec/pods/labels/team"), gear.text("/spec/settings")], ["harbour", "settings-ver-1"]);

    let report = |kind: &str| {
        shop.patch(widget, "gear/status", json!({"status": {"conditions": [{"type": kind, "status": "True"}]}}))
    };
    report("Broken");
    assert_has(&shop.try_deploy(&manifests, "").failure(1), &["it failed: Broken is True"]);
    assert!(shop.find(CONFIG_MAP, "last").is_none());
    report("Started");
    assert_has(&shop.try_deploy(&manifests, "--wait-timeout 300ms").failure(1), &["/last created", "Started is True"]);
    report("Turning");
    shop.deploy(&manifests);

    let by_function = r#"waitRules:
- resourceMatchers: [{customResourceMatcher: {}}]
  ytt:
    funcContractV1:
      resource.star: |
        def is_done(resource):
          return {"done": True, "successful": False, "message": resource.status.conditions[0].type + " too fast"}
        end"#;
    assert_has(&shop.try_deploy(&(config(by_function) + &objects), "").failure(1), &["it failed: Turning too fast"]);
    shop.kapp("delete -a shop -y").success();
}
