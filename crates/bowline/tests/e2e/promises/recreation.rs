//! `force: true` recreates an object only when that is the one way to change it, and the new one is sound.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, with_metadata};
use bowline_testbed::{Expect, Fields, World, eventually};
use serde_json::json;

use super::support::*;
use crate::world;

#[track_caller]
fn push_and_fail(world: &World, cause: &str) {
    let failed = Expect::not_ready("ReconciliationFailed").revision(&world.push("Spoil"));
    world.wait_for(KUSTOMIZATION, "app", failed.message(cause));
}

#[test]
fn an_invalid_manifest_is_an_error_and_a_new_selector_recreates() {
    let world = world();
    let (old, reselected) = (deployment("web", "web:1"), deployment("web", "web:1").replace("app: web", "app: new"));
    world.repo.write("web.yaml", &old);
    world.deploy("app", "force: true");
    let before = uid(&world, DEPLOYMENT, "web");

    for manifest in [&old, &reselected] {
        world.repo.write("web.yaml", with_spec(manifest, "replicas: -1"));
        push_and_fail(&world, "spec.replicas");
        assert_eq!(uid(&world, DEPLOYMENT, "web"), before);
    }

    world.repo.write("web.yaml", &reselected);
    world.roll_out("app");
    assert_ne!(uid(&world, DEPLOYMENT, "web"), before);
    assert_eq!(world.get(DEPLOYMENT, "web").text("/spec/selector/matchLabels/app"), "new");
}

#[test]
fn a_bound_claim_is_recreated_only_if_it_opts_in() {
    let world = world();
    world.repo.write("data.yaml", claim("data", "slow"));
    world.deploy("app", "force: true");
    let before = wait_until_bound(&world, "data");

    world.repo.write("data.yaml", claim("data", "fast")).write("new.yaml", config_map("new", "red"));
    push_and_hold(&world, "app", &[&id(&world, PERSISTENT_VOLUME_CLAIM, "data")]);
    uid(&world, CONFIG_MAP, "new");
    assert!(Expect::not_ready("DeletionHeld").is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    assert_eq!(uid(&world, PERSISTENT_VOLUME_CLAIM, "data"), before);

    let opt_in = "annotations: {kustomize.toolkit.fluxcd.io/force: enabled}";
    world.repo.write("data.yaml", with_metadata(&claim("data", "fast"), opt_in));
    world.roll_out("app");
    let after = wait_until_bound(&world, "data");
    assert_ne!(after, before);
    assert!(Expect::ready().is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    assert_eq!(uid(&world, PERSISTENT_VOLUME_CLAIM, "data"), after);
}

#[test]
fn a_policy_causes_a_recreation_only_by_calling_the_field_immutable() {
    let world = world();
    let policy = "
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]
  validations:
    - {expression: object.data.value != 'frozen', message: changes are frozen today}
    - {expression: object.data.value != 'blue' || oldObject.data.value == 'blue', message: the value is immutable}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}";
    world.apply(&policy.replace("NAME", &world.namespace));
    world.repo.write("a.yaml", config_map("settings", "red"));
    world.deploy("app", "force: true");
    let before = uid(&world, CONFIG_MAP, "settings");
    let probe = format!("{}?dryRun=All", world.cluster.path(CONFIG_MAP, &world.namespace, "settings"));
    eventually("the policy to take effect", || {
        world.cluster.request("PATCH", &probe, Some(&json!({"data": {"value": "frozen"}}))).is_err()
    });

    world.repo.write("a.yaml", config_map("settings", "frozen"));
    push_and_fail(&world, "changes are frozen today");
    assert_eq!(uid(&world, CONFIG_MAP, "settings"), before);

    world.repo.write("a.yaml", config_map("settings", "blue"));
    world.roll_out("app");
    assert_ne!(uid(&world, CONFIG_MAP, "settings"), before);
    assert_eq!(value_of(&world, "settings"), "blue");
}

#[test]
fn a_port_that_another_service_has_is_no_reason_to_recreate() {
    let world = world();
    let service = |name: &str, port: &str| {
        let spec = format!("{{type: NodePort, ports: [{{port: 80{port}}}]}}");
        format!("apiVersion: v1\nkind: Service\nmetadata: {{name: {name}}}\nspec: {spec}\n")
    };
    let taken = world.apply(&service("other", ""))[0]["spec"]["ports"][0]["nodePort"].clone();
    world.repo.write("app.yaml", service("web", ""));
    world.deploy("app", "force: true");
    let before = uid(&world, SERVICE, "web");

    world.repo.write("app.yaml", service("web", &format!(", nodePort: {taken}")));
    push_and_fail(&world, "already allocated");
    assert_eq!(uid(&world, SERVICE, "web"), before);
}
