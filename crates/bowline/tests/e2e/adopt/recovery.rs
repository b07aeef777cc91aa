//! Runs that are cut short, and ledgers that Flux has worked past.

use bowline_testbed::manifests::config_map;
use bowline_testbed::{Expect, Fault};

use super::*;

/// Fails `adopt FLAGS` at each of these writes in turn, and then lets it finish.
#[track_caller]
fn interrupt(world: &World, flags: &[&str], writes: &[(&str, &str)]) {
    for (method, path) in writes {
        world.proxy().inject(Fault::status(403).method(method).path(path).sparing_dry_runs());
        assert_eq!(adopt(world, flags).code, Some(1), "{method} {path}");
        assert!(world.proxy().take_requests().iter().any(|request| request.was_faulted), "{method} {path}");
        world.proxy().clear_faults();
        let is_running = |name| world.find(DEPLOYMENT, name).is_some_and(|it| it["spec"]["replicas"] != 0);
        assert!(!(is_running("bowline") && FLUX.into_iter().any(is_running)), "both run after {method} {path}");
    }
    adopt(world, flags).success();
}

#[test]
fn both_ways_can_be_repeated_from_any_point() {
    let world = flux_world();
    world.patch(DEPLOYMENT, FLUX[2], json!({"spec": {"replicas": 3}}));
    let writes = [
        ("PATCH", "bowline-adoption"),
        ("PATCH", FLUX[0]),
        ("PATCH", "clusterrolebindings"),
        ("PATCH", "deployments/bowline"),
    ];
    interrupt(&world, &["-s"], &writes);
    assert_eq!(FLUX.map(|name| replicas(&world, name)), [0; 4]);

    let writes = [
        ("DELETE", "deployments/bowline"),
        ("DELETE", "clusterrolebindings"),
        ("PATCH", FLUX[2]),
        ("DELETE", "bowline-adoption"),
    ];
    interrupt(&world, &["--undo", "-s"], &writes);
    assert_eq!(FLUX.map(|name| replicas(&world, name)), [1, 1, 3, 1]);
    assert!(world.find(SECRET, "bowline-adoption").is_none() && world.find(SERVICE, "webhook-receiver").is_none());
}

#[test]
fn a_ledger_from_before_flux_last_ran_deletes_nothing() {
    let mut world = world();
    world.controller.restart();
    world.repo.write("app/all.yaml", config_map("a", "red") + &config_map("kept", "red"));
    world.deploy("app", "path: ./app");
    empower(&world);
    world.apply(&documents(FLUX.map(|name| controller(name, &[CONFINED]))));
    assert_findings(&dry_run(&world, &[], 1), "obstacle", &[("bowline", "another Bowline")]);
    world.controller.stop();

    // Under Flux it left Git while pruning was off.
    flux_unit(&world, "app", &config_map("a", "red"), &config_map("a", "red"));
    assert_eq!(changes(outlook(&dry_run(&world, &[], 0), KUSTOMIZATION, "app")), ["hold kept"]);
    adopt(&world, &["-s"]).success();
    run_installed(&mut world);
    world.wait_for(KUSTOMIZATION, "app", Expect::not_ready("DeletionHeld").message("kept"));
    world.get(CONFIG_MAP, "kept");
}
