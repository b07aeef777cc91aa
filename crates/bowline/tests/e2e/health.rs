//! `wait`, `healthChecks` and `healthCheckExprs`.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, job, widget_definition, workload};
use bowline_testbed::{Expect, Fields, World, unique_name};
use serde_json::json;

use crate::world;

fn unhealthy(name: &str) -> Expect {
    Expect::not_ready("HealthCheckFailed").message(name)
}

fn check_of(world: &World, name: &str) -> String {
    format!("healthChecks: [{{apiVersion: apps/v1, kind: Deployment, name: {name}, namespace: {}}}]", world.namespace)
}

#[test]
fn wait_covers_every_kind_that_has_a_status() {
    let world = world();
    let workloads =
        [deployment("web", "a:1"), workload("StatefulSet", "store", "a:1"), workload("DaemonSet", "agent", "a:1")];
    world.repo.write("workloads.yaml", workloads.concat() + &job("migrate", "a:1"));
    world.repo.write(
        "others.yaml",
        "
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, ports: [{port: 80}]}",
    );
    let app = world.deploy("app", "wait: true");

    assert!(Expect::condition("Healthy", "True").reason("Succeeded").is_met_by(&app), "{app:#}");
    assert_eq!(world.get(DEPLOYMENT, "web")["status"]["availableReplicas"], 1);
    assert_eq!(world.get(STATEFUL_SET, "store")["status"]["readyReplicas"], 1);
    assert_eq!(world.get(DAEMON_SET, "agent")["status"]["numberReady"], 1);
    assert_eq!(world.get(PERSISTENT_VOLUME_CLAIM, "data")["status"]["phase"], "Bound");
}

#[test]
fn without_checks_an_unready_workload_is_no_obstacle() {
    let world = world();
    world.repo.write("app.yaml", deployment("web", "testbed/unready"));
    assert!(world.deploy("app", "").condition("Healthy").is_null());
}

#[test]
fn an_unready_workload_times_out_and_recovers_by_itself() {
    let world = world();
    world.repo.write("app.yaml", deployment("web", "testbed/unready"));
    let revision = world.push("First");
    world.kustomization("app", "{wait: true, timeout: 3s}");
    let app = world.wait_for(KUSTOMIZATION, "app", unhealthy("web").revision(&revision));
    assert_eq!(app.condition("Healthy")["status"], "False");
    assert_eq!(app.text("/status/lastAppliedRevision"), "");

    world.set_pod_behaviour("run");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&revision));
}

#[test]
fn a_failed_job_fails_the_check_without_waiting_for_the_timeout() {
    let world = world();
    world.repo.write("app.yaml", job("migrate", "testbed/fail"));
    world.push("First");
    world.kustomization("app", "wait: true");
    world.wait_for(KUSTOMIZATION, "app", unhealthy("migrate"));
}

#[test]
fn a_new_commit_does_not_queue_behind_a_health_check() {
    let world = world();
    world.repo.write("app.yaml", deployment("web", "testbed/unready"));
    world.push("Broken");
    world.kustomization("app", "wait: true");
    world.wait(DEPLOYMENT, "web", |it| it["status"]["replicas"] == 1);
    let waiting = world.wait_for(KUSTOMIZATION, "app", Expect::condition("Reconciling", "True"));
    assert_ne!(waiting.condition("Ready")["status"], "True");

    world.repo.write("app.yaml", deployment("web", "web:2"));
    world.roll_out("app");
}

#[test]
fn health_keeps_following_the_cluster() {
    let world = world();
    world.repo.write("app.yaml", deployment("web", "web:1"));
    world.deploy("app", "{wait: true, timeout: 3s}");
    world.set_pod_behaviour("unready");
    world.wait_for(KUSTOMIZATION, "app", unhealthy("web"));
    world.set_pod_behaviour("run");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
}

#[test]
fn health_checks_name_what_counts_even_if_someone_else_makes_it() {
    let world = world();
    world.repo.write("app.yaml", deployment("unchecked", "testbed/unready"));
    world.push("First");
    world.kustomization("app", &format!("timeout: 3s\nretryInterval: 1s\n{}", check_of(&world, "foreign")));
    world.wait_for(KUSTOMIZATION, "app", unhealthy("foreign"));

    world.apply(&deployment("foreign", "foreign:1"));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
}

#[test]
fn wait_overrides_health_checks() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "red"));
    world.deploy("app", &format!("wait: true\n{}", check_of(&world, "absent")));
}

#[test]
fn pruning_does_not_wait_for_health() {
    let world = world();
    world.repo.write("app.yaml", config_map("old", "red"));
    world.deploy("app", "wait: true");
    world.repo.write("app.yaml", deployment("web", "testbed/unready"));
    world.push("Replace");
    world.wait_gone(CONFIG_MAP, "old");
}

#[test]
fn expressions_judge_a_custom_resource() {
    let world = world();
    let group = format!("{}.example.com", unique_name("health"));
    let api_version = format!("{group}/v1");
    world.repo.write("definition.yaml", widget_definition(&group));
    world.repo.write("widget.yaml", format!("apiVersion: {api_version}\nkind: Widget\nmetadata: {{name: one}}\n"));
    world.push("First");
    let spec = "
wait: true
healthCheckExprs:
  - apiVersion: VERSION
    kind: Widget
    inProgress: status.phase == 'Starting'
    failed: status.phase == 'Broken'
    current: status.phase == 'Working'";
    world.kustomization("app", &spec.replace("VERSION", &api_version));

    let widget = Kind(&api_version, "Widget");
    world.wait(widget, "one", |_| true);
    world.patch(widget, "one/status", json!({"status": {"phase": "Broken"}}));
    world.wait_for(KUSTOMIZATION, "app", unhealthy("one"));
    world.patch(widget, "one/status", json!({"status": {"phase": "Working"}}));
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
}

#[test]
fn a_malformed_expression_stalls_before_anything_is_applied() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "red"));
    world.push("First");
    world.kustomization("app", "{wait: true, healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, current: 'data.'}]}");
    world.wait_for(KUSTOMIZATION, "app", Expect::condition("Stalled", "True").reason("InvalidCELExpression"));
    assert!(world.find(CONFIG_MAP, "settings").is_none());
}
