//! A cluster that equals Git is left in peace.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, job};
use bowline_testbed::{World, eventually};
use serde_json::Value;

use super::support::*;

/// Waits until the interval of `app` has come round this many more times.
fn await_intervals(world: &World, count: u64) {
    let runs = |app: &Value| app["status"]["history"][0]["totalReconciliations"].as_u64().unwrap_or(0);
    let before = runs(&world.get(KUSTOMIZATION, "app"));
    world.wait(KUSTOMIZATION, "app", |app| runs(app) >= before + count);
}

#[test]
fn intervals_and_unrelated_commits_cost_no_request_for_any_object() {
    let world = proxied_world();
    world.repo.write("app/all.yaml", config_maps("resting", 20) + &deployment("resting", "web:1"));
    world.deploy("app", "{path: ./app, interval: 1s, wait: true}");
    await_intervals(&world, 1);
    assert!(world.proxy().take_requests().iter().any(|request| request.path.contains("/configmaps/resting-0")));

    await_intervals(&world, 2);
    world.repo.write("README.md", "No manifest changes.");
    world.roll_out("app");
    await_intervals(&world, 1);
    let mut requests = world.proxy().take_requests();
    requests.retain(|it| {
        !it.is_watch() && ["/configmaps", "/deployments", "/secrets"].iter().any(|kind| it.path.contains(kind))
    });
    assert_eq!(requests.iter().map(|it| format!("{} {}", it.method, it.path)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_job_that_expires_at_once_returns_only_at_the_interval() {
    let world = proxied_world();
    let expiring = with_spec(&job("once", "once:1"), "ttlSecondsAfterFinished: 0");
    world.repo.write("job.yaml", expiring).write("settings.yaml", config_map("settings", "red"));
    let runs = || world.proxy().requests().iter().filter(|it| it.is_write() && it.path.contains("/jobs/once")).count();
    world.deploy("app", "wait: true");
    world.wait_gone(JOB, "once");

    await_a_run(&world, "settings");
    world.repo.write("settings.yaml", config_map("settings", "blue"));
    world.roll_out("app");
    assert_eq!(runs(), 1);

    world.kustomization("app", "{wait: true, interval: 1s}");
    eventually("the Job to run again", || runs() > 1);
}
