//! The status keeps telling the truth across restarts, repairs and edits to the checks themselves.

use bowline_testbed::Expect;
use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, job, with_metadata};

use super::support::*;
use crate::world;

fn failed(name: &str) -> Expect {
    Expect::not_ready("HealthCheckFailed").message(name)
}

#[test]
fn a_job_that_failed_and_expired_stays_failed_across_a_restart_and_a_repair() {
    let world = world();
    world.repo.write("job.yaml", with_spec(&job("migrate", "testbed/fail"), "ttlSecondsAfterFinished: 0"));
    world.repo.write("settings.yaml", config_map("settings", "red"));
    world.push("First");
    world.kustomization("app", "wait: true");
    world.wait_for(KUSTOMIZATION, "app", failed("migrate"));
    world.wait_gone(JOB, "migrate");

    world.controller.restart();
    await_a_run(&world, "settings");
    wait_for_reason(&world, "DriftReverted", "settings");
    assert!(failed("migrate").is_met_by(&world.get(KUSTOMIZATION, "app")));
}

#[test]
fn a_repair_to_one_object_gives_a_failed_one_no_more_time() {
    let world = world();
    world.repo.write("app.yaml", deployment("web", "web:1") + &config_map("settings", "red"));
    world.deploy("app", "wait: true");
    world.set_pod_behaviour("unready");
    world.wait_for(KUSTOMIZATION, "app", failed("web"));

    await_a_run(&world, "settings");
    wait_for_reason(&world, "DriftReverted", "settings");
    assert!(failed("web").is_met_by(&world.get(KUSTOMIZATION, "app")));
}

#[test]
fn a_named_check_counts_for_an_object_that_the_unit_leaves_alone() {
    let world = world();
    let once = "annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}";
    world.apply(&deployment("web", "testbed/unready"));
    world.repo.write("app.yaml", with_metadata(&deployment("web", "web:1"), once));
    world.push("First");
    let check = format!("{{apiVersion: apps/v1, kind: Deployment, name: web, namespace: {}}}", world.namespace);
    world.kustomization("app", &format!("healthChecks: [{check}]"));
    world.wait_for(KUSTOMIZATION, "app", Expect::condition("Healthy", "Unknown").message("web"));

    world.set_pod_behaviour("run");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
}

#[test]
fn a_new_expression_is_applied_to_an_object_that_has_not_changed() {
    let world = world();
    world.repo.write("app.yaml", config_map("settings", "red"));
    world.deploy("app", "wait: true");
    let rule = "{apiVersion: v1, kind: ConfigMap, current: 'false', failed: \"data.value == 'red'\"}";
    world.kustomization("app", &format!("{{wait: true, healthCheckExprs: [{rule}]}}"));
    world.wait_for(KUSTOMIZATION, "app", failed("settings"));
}

#[test]
fn a_secret_that_the_server_quotes_in_its_refusal_is_not_shown() {
    let world = world();
    let data = "stringData: {config: {user: someone, password: marker-4711}}";
    world.repo.write("secret.yaml", format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: login}}\n{data}\n"));
    world.push("First");
    world.kustomization("app", "");
    let app = world.wait_for(KUSTOMIZATION, "app", Expect::condition("Ready", "False").message("secret.yaml:1"));
    let event = world.wait_for_event(KUSTOMIZATION, "app", "secret.yaml:1");
    let shown = format!("{app} {event} {}", world.controller.log());
    assert!(!shown.contains("marker-4711"), "{shown}");
}
