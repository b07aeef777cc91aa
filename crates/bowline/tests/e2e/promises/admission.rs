//! Admission that changes an object, or wants another to exist first.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, namespace};
use bowline_testbed::{Expect, Fields, WorldOptions, eventually, unique_name};
use serde_json::json;

use super::support::*;
use crate::{world, world_with};

#[test]
fn a_pod_and_its_service_account_are_applied_together() {
    let world = world();
    let manifests = "
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: NAMESPACE}
spec: {serviceAccountName: runner, containers: [{name: main, image: 'web:1'}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: runner, namespace: NAMESPACE}
---
";
    let new = unique_name("new");
    world.repo.write("existing.yaml", manifests.replace("NAMESPACE", &world.namespace));
    world.repo.write("new.yaml", manifests.replace("NAMESPACE", &new) + &namespace(&new));
    world.deploy("app", "targetNamespace: null");
    for namespace in [&world.namespace, &new] {
        assert_eq!(world.cluster.get(POD, namespace, "web")["spec"]["serviceAccountName"], "runner");
    }
}

#[test]
fn what_admission_changes_is_not_drift() {
    let world = world_with(WorldOptions { cluster: Some(second_cluster()), proxy: true, ..WorldOptions::default() });
    let policy = r#"
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: NAME}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}
    resourceRules:
      - {apiGroups: [''], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps], resourceNames: [mutated]}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          [JSONPatch{op: "add", path: "/data/value", value: "admitted"},
           JSONPatch{op: "add", path: "/data/added", value: "here"}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME}"#;
    world.apply(&policy.replace("NAME", &world.namespace));
    let admitted = json!({"value": "admitted", "added": "here"});
    let probe = format!("{}?dryRun=All", world.cluster.path(CONFIG_MAP, &world.namespace, ""));
    let object = json!({"metadata": {"name": "mutated"}, "data": {"value": "red"}});
    eventually("the policy to take effect", || {
        world.cluster.request("POST", &probe, Some(&object)).is_ok_and(|it| it["data"] == admitted)
    });

    world.repo.write("a.yaml", config_map("mutated", "red"));
    world.deploy("app", "");
    assert_eq!(world.get(CONFIG_MAP, "mutated")["data"], admitted);
    world.proxy().take_requests();
    for _ in 0..10 {
        let app = world.reconcile(KUSTOMIZATION, "app");
        assert!(Expect::ready().is_met_by(&app) && app.condition("Contested").is_null(), "{app:#}");
    }
    let (writes, reads): (Vec<_>, Vec<_>) = world
        .proxy()
        .requests()
        .into_iter()
        .filter(|it| it.path.contains("/configmaps/mutated"))
        .partition(|it| it.is_write());
    assert!(writes.is_empty() && !reads.is_empty(), "{writes:#?}");
}
