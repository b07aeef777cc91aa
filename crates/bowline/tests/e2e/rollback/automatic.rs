//! `bowline.dev/rollback: on-failure` on a Kustomization.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{deployment, job};

use super::*;
use crate::promises::support::{annotate, events, value_of};
use crate::world;

#[test]
fn a_revision_that_fails_its_health_check_goes_back_to_the_last_healthy_one_once() {
    let world = world();
    let image = || world.get(DEPLOYMENT, "web").text("/spec/template/spec/containers/0/image").to_owned();
    world.repo.write("app/all.yaml", deployment("web", "web:1"));
    let good = world.push("Add");
    declare_automatic(&world, "app", "");
    world.wait_for(KUSTOMIZATION, "app", Expect::ready().revision(&good));

    world.repo.write("app/all.yaml", deployment("web", "web:2") + &job("migrate", "testbed/fail"));
    let bad = world.push("Break");
    let expected = rolled_back().revision(&good).message(&bad).message("because the head failed: Job/");
    let unit = world.wait_for(KUSTOMIZATION, "app", expected.clone());
    assert_eq!((unit.condition("RolledBack").text("/reason"), image()), ("HealthCheckFailed", "web:1".into()));
    world.wait_gone(JOB, "migrate");
    await_history(&world, "ks/app", "2 Unhealthy Undone, 1 Healthy Pinned");
    world.controller.restart();
    assert!(expected.is_met_by(&world.reconcile(KUSTOMIZATION, "app")));
    assert_eq!(events(&world, "RollbackStarted").len(), 1);

    world.repo.write("app/all.yaml", deployment("web", "web:2") + &job("again", "testbed/fail"));
    let worse = world.push("Break again");
    world.wait_for(KUSTOMIZATION, "app", rolled_back().revision(&good).message(&worse));
    assert_eq!(image(), "web:1", "the revision that was unhealthy is passed over");

    world.repo.write("app/all.yaml", deployment("web", "web:3"));
    world.roll_out("app");
    world.set_pod_behaviour("unready");
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("HealthCheckFailed"));
    await_history(&world, "ks/app", "4 Healthy Current, 3 Unhealthy Undone, 2 Unhealthy Undone, 1 Healthy Superseded");
    assert_eq!((events(&world, "RollbackStarted").len(), image()), (2, "web:3".into()), "it had been healthy");
}

#[test]
fn a_failure_that_no_rollback_can_mend_is_left_and_explained() {
    let world = world();
    let refused = |part| Expect::condition("RollbackRefused", "True").message(part);
    world.repo.write("app/all.yaml", job("first", "testbed/fail"));
    world.push("Add");
    declare_automatic(&world, "app", "");
    world.wait_for(KUSTOMIZATION, "app", refused("no earlier revision is on record as healthy"));

    world.repo.write("app/all.yaml", config_map("main", "red") + &job("run-${end}", "${image}"));
    declare_automatic(&world, "app", "postBuild: {substitute: {end: well, image: run}}");
    assert!(world.roll_out("app").condition("RollbackRefused").is_null());
    world.repo.write("README.md", "It changes no object.");
    world.roll_out("app");
    declare_automatic(&world, "app", "postBuild: {substitute: {end: badly, image: testbed/fail}}");
    let unit = world.wait_for(KUSTOMIZATION, "app", refused("gives the same objects"));
    assert!(unit.condition("RolledBack").is_null());
    let unit = world.reconcile(KUSTOMIZATION, "app");
    assert!(Expect::not_ready("HealthCheckFailed").is_met_by(&unit) && unit.condition("RolledBack").is_null());
    assert_eq!((events(&world, "RollbackStarted").len(), value_of(&world, "main")), (1, "red".into()));

    annotate(&world, KUSTOMIZATION, "app", "bowline.dev/rollback", "always");
    world.wait_for(KUSTOMIZATION, "app", refused("set it to on-failure or off").reason("InvalidSpec"));
}
