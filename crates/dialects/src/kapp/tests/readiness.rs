use bowline_plan::health::Health;
use serde_json::{Value, json};

use super::object;
use crate::kapp::ready::Readiness;

#[test]
fn the_built_in_rules() {
    let conditions = |kind: &str, status: &str| json!({"conditions": [{"type": kind, "status": status}]});
    let rollout = json!({"replicas": 6, "updatedReplicas": 3, "availableReplicas": 5, "unavailableReplicas": 1});
    let cases = [
        ("apps/v1 Deployment", "", json!({"readyReplicas": 4}), "ok"),
        ("apps/v1 Deployment", "", json!({"readyReplicas": 4, "observedGeneration": 1}), "waits"),
        ("apps/v1 Deployment", "", json!({"readyReplicas": 3}), "waits"),
        ("apps/v1 Deployment", "", conditions("Progressing", "False"), "fails"),
        ("apps/v1 Deployment", "50%", rollout.clone(), "ok"),
        ("apps/v1 Deployment", "3", rollout.clone(), "waits"),
        ("apps/v1 Deployment", "most", rollout, "fails"),
        ("apps/v1 StatefulSet", "", json!({"replicas": 4, "readyReplicas": 4, "updatedReplicas": 4}), "ok"),
        ("apps/v1 StatefulSet", "", json!({"replicas": 5, "readyReplicas": 5, "updatedReplicas": 4}), "waits"),
        ("apps/v1 DaemonSet", "", json!({"desiredNumberScheduled": 2, "updatedNumberScheduled": 1}), "waits"),
        ("v1 Pod", "", json!({"phase": "Succeeded"}), "ok"),
        ("v1 Pod", "", json!({"phase": "Running"}), "waits"),
        ("v1 PersistentVolumeClaim", "", json!({"phase": "Pending"}), "ok"),
        ("example.com/v1 Widget", "", conditions("Ready", "False"), "ok"),
        ("apiregistration.k8s.io/v1 APIService", "", conditions("Available", "False"), "waits"),
        ("kappctrl.k14s.io/v1alpha1 App", "", conditions("Reconciling", "True"), "waits"),
        ("kappctrl.k14s.io/v1alpha1 App", "", conditions("ReconcileFailed", "True"), "fails"),
    ];
    for (kind, minimum, mut status, expected) in cases {
        if status["observedGeneration"] == Value::Null {
            status["observedGeneration"] = 2.into();
        }
        let (api_version, kind) = kind.split_once(' ').unwrap();
        let json = json!({"metadata": {"generation": 2}, "spec": {"replicas": 4}, "status": status});
        let mut object = object(api_version, kind, "a", json);
        if !minimum.is_empty() {
            object.set_annotation("kapp.k14s.io/apps-v1-deployment-wait-minimum-replicas-available", minimum);
        }
        let verdict = match Readiness::default().assess(&object) {
            Health::Current => "ok",
            Health::InProgress(_) => "waits",
            Health::Failed(_) => "fails",
        };
        assert_eq!(verdict, expected, "{}", object.json());
    }
}
