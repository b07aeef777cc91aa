use serde_json::{Value, json};

use super::*;

const CREATED: &str = "2026-03-01T12:00:00Z";

fn object(api_version: &str, kind: &str, spec: Value, status: Value) -> Object {
    let metadata = json!({"name": "web", "generation": 2, "creationTimestamp": CREATED});
    Object::new(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}))
        .unwrap()
}

/// Each condition is `Type=Status` or `Type=Status=Reason`.
fn conditions(each: &[&str]) -> Value {
    let condition = |text: &&str| Value::from_iter(["type", "status", "reason"].into_iter().zip(text.split('=')));
    json!({"conditions": each.iter().map(condition).collect::<Value>()})
}

fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

fn assess(object: &Object) -> Health {
    HealthRules::default().assess(object, CREATED.parse().unwrap())
}

fn waiting(reason: &str) -> Health {
    Health::InProgress(reason.into())
}

fn failed(reason: &str) -> Health {
    Health::Failed(reason.into())
}

/// Checks that `healthy` is current, and the verdict after each change to it.
#[track_caller]
fn check(api_version: &str, kind: &str, spec: Value, healthy: Value, cases: &[(Value, Health)]) {
    assert_eq!(assess(&object(api_version, kind, spec.clone(), healthy.clone())), Health::Current);
    for (changes, expected) in cases {
        let status = with(healthy.clone(), changes.clone());
        assert_eq!(&assess(&object(api_version, kind, spec.clone(), status)), expected, "{changes}");
    }
}

#[test]
fn a_deployment_needs_every_pod_whatever_it_tolerates() {
    let spec =
        json!({"replicas": 1, "progressDeadlineSeconds": 600, "strategy": {"rollingUpdate": {"maxUnavailable": 1}}});
    let counts = json!({"observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1, "readyReplicas": 1});
    let healthy = with(counts.clone(), conditions(&["Available=True", "Progressing=True=NewReplicaSetAvailable"]));
    let cases = [
        (json!({"observedGeneration": 1}), waiting("its controller has seen generation 1, not yet 2")),
        (json!({"availableReplicas": null}), waiting("0 of 1 pods available")),
        (json!({"updatedReplicas": 0}), waiting("0 of 1 pods updated")),
        (json!({"replicas": 2}), waiting("2 pods, of which 1 must still go")),
        (
            conditions(&["Available=True", "Progressing=True=ReplicaSetUpdated"]),
            waiting("the new ReplicaSet is not available"),
        ),
        (conditions(&["Progressing=True=NewReplicaSetAvailable"]), waiting("not available")),
        (
            conditions(&["Progressing=False=ProgressDeadlineExceeded"]),
            failed("progress deadline exceeded: ProgressDeadlineExceeded"),
        ),
    ];
    check("apps/v1", "Deployment", spec, healthy, &cases);
    let no_deadline = json!({"progressDeadlineSeconds": i32::MAX});
    check("apps/v1", "Deployment", no_deadline, with(counts, conditions(&["Available=True"])), &[]);
}

#[test]
fn a_stateful_set_follows_its_update_strategy() {
    let healthy = json!({"replicas": 3, "readyReplicas": 3, "currentReplicas": 3, "updatedReplicas": 1});
    let cases = [
        (json!({"readyReplicas": 2}), waiting("2 of 3 pods ready")),
        (json!({"currentReplicas": 2}), waiting("2 of 3 pods at the current revision")),
        (json!({"updateRevision": "b"}), waiting("the update has not reached every pod")),
    ];
    check("apps/v1", "StatefulSet", json!({"replicas": 3}), healthy.clone(), &cases);
    let partitioned = json!({"replicas": 3, "updateStrategy": {"rollingUpdate": {"partition": 2}}});
    let cases = [
        (json!({"updateRevision": "b"}), Health::Current),
        (json!({"updatedReplicas": 0}), waiting("0 of 1 pods updated")),
    ];
    check("apps/v1", "StatefulSet", partitioned, healthy, &cases);
    check("apps/v1", "StatefulSet", json!({"updateStrategy": {"type": "OnDelete"}}), json!({}), &[]);
}

#[test]
fn daemon_sets_and_replica_sets_count_their_pods() {
    let cases = [
        (json!({"observedGeneration": null}), waiting("its controller has not seen it")),
        (json!({"desiredNumberScheduled": 2, "currentNumberScheduled": 2}), waiting("0 of 2 pods updated")),
    ];
    check("apps/v1", "DaemonSet", json!({}), json!({"observedGeneration": 2, "desiredNumberScheduled": 0}), &cases);
    let healthy = json!({"replicas": 1, "fullyLabeledReplicas": 1, "availableReplicas": 1, "readyReplicas": 1});
    let cases = [
        (conditions(&["ReplicaFailure=True=FailedCreate"]), waiting("FailedCreate")),
        (json!({"readyReplicas": 0}), waiting("0 of 1 pods ready")),
    ];
    check("apps/v1", "ReplicaSet", json!({}), healthy, &cases);
}

#[test]
fn a_job_is_current_only_when_complete_or_suspended() {
    let cases = [
        (conditions(&[]), waiting("not started")),
        (
            with(conditions(&[]), json!({"startTime": CREATED, "active": 1})),
            waiting("running: 1 active, 0 succeeded, 0 failed"),
        ),
        (conditions(&["Failed=True=BackoffLimitExceeded"]), failed("BackoffLimitExceeded")),
    ];
    check("batch/v1", "Job", json!({}), conditions(&["Complete=True"]), &cases);
    check("batch/v1", "Job", json!({"suspend": true}), json!({}), &[]);
}

#[test]
fn a_pod_fails_when_it_crashes_or_stays_unschedulable() {
    let crashing =
        json!({"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}]});
    let unschedulable = with(conditions(&["PodScheduled=False=Unschedulable"]), json!({"phase": "Pending"}));
    let cases = [
        (conditions(&["Ready=False"]), waiting("running but not ready")),
        (with(conditions(&[]), crashing), failed("containers keep crashing: app")),
        (json!({"phase": "Failed"}), Health::Current),
        (unschedulable.clone(), waiting("cannot be scheduled: Unschedulable")),
    ];
    check("v1", "Pod", json!({}), with(conditions(&["Ready=True"]), json!({"phase": "Running"})), &cases);
    let later = "2026-03-01T12:00:16Z".parse().unwrap();
    let verdict = HealthRules::default().assess(&object("v1", "Pod", json!({}), unschedulable), later);
    assert_eq!(verdict, failed("cannot be scheduled: Unschedulable"));
}

#[test]
fn claims_services_and_definitions_have_their_own_rules() {
    let cases = [(json!({"phase": "Pending"}), waiting("not bound to a volume"))];
    check("v1", "PersistentVolumeClaim", json!({}), json!({"phase": "Bound"}), &cases);
    check("v1", "Service", json!({"type": "LoadBalancer", "clusterIP": "10.0.0.9"}), json!({}), &[]);
    assert_eq!(assess(&object("v1", "Service", json!({"type": "LoadBalancer"}), json!({}))), waiting("no cluster IP"));
    let cases = [
        (conditions(&["NamesAccepted=True", "Established=False=Installing"]), waiting("not established")),
        (conditions(&["NamesAccepted=False=PluralConflict", "Established=True"]), failed("PluralConflict")),
    ];
    check("apiextensions.k8s.io/v1", "CustomResourceDefinition", json!({}), conditions(&["Established=True"]), &cases);
}

#[test]
fn other_kinds_follow_the_standard_conditions() {
    let cases = [
        (conditions(&["Ready=True"]), Health::Current),
        (conditions(&["Ready=Unknown"]), waiting("Ready is Unknown")),
        (conditions(&["Ready=True", "Reconciling=True=Progressing"]), waiting("Progressing")),
        (conditions(&["Ready=False", "Stalled=True=Invalid"]), failed("Invalid")),
        (
            json!({"conditions": [{"type": "Ready", "status": "False", "message": "é".repeat(400)}]}),
            waiting(&("é".repeat(300) + "...")),
        ),
        (json!({"conditions": "odd", "observedGeneration": "a1"}), Health::Current),
    ];
    check("example.test/v1", "Deployment", json!({}), json!({}), &cases);
    let mut leaving = object("v1", "ConfigMap", json!({}), json!({}));
    leaving.set_metadata("deletionTimestamp", Some(CREATED.into()));
    assert_eq!(assess(&leaving), waiting("being deleted"));
}

fn rule(kind: Option<&str>, current: &str) -> CustomHealth {
    CustomHealth {
        group: "example.test".into(),
        kind: kind.map(Into::into),
        current: current.into(),
        ..Default::default()
    }
}

#[test]
fn custom_expressions_run_in_the_order_of_flux() {
    let staged = CustomHealth {
        in_progress: Some("status.busy".into()),
        failed: Some("status.broken".into()),
        ..rule(Some("Db"), "status.up")
    };
    let rules = HealthRules::compile([rule(None, "kind == 'Cache'"), staged]).unwrap();
    let assess =
        |kind, status| rules.assess(&object("example.test/v1", kind, json!({}), status), Timestamp::UNIX_EPOCH);
    let db = |busy, broken, up| assess("Db", json!({"busy": busy, "broken": broken, "up": up}));
    assert_eq!(db(true, true, true), waiting("the health check's `inProgress` is true"));
    assert_eq!(db(false, true, true), failed("the health check's `failed` is true"));
    assert_eq!(db(false, false, true), Health::Current);
    assert_eq!(db(false, false, false), waiting("the health check's `current` is not true"));
    assert!(matches!(assess("Db", json!({})), Health::InProgress(reason) if reason.contains("No such key: busy")));
    assert_eq!(assess("Cache", conditions(&["Stalled=True"])), Health::Current);
    assert_ne!(assess("Cache", json!({"observedGeneration": 1})), Health::Current);
    assert_ne!(assess("Queue", json!({})), Health::Current);
}

#[test]
fn bad_rules_are_refused_by_name() {
    let error = |rules: Vec<CustomHealth>| HealthRules::compile(rules).unwrap_err().to_string();
    assert_eq!(error(vec![rule(Some("Db"), "true"); 2]), "Db.example.test has two health checks; keep one");
    assert!(
        error(vec![rule(None, "a ==")]).starts_with("the health check for the group \"example.test\", in `current`")
    );
}
