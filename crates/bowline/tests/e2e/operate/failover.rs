//! Leader election.

use bowline_testbed::kinds::{CONFIG_MAP, KUSTOMIZATION, Kind};
use bowline_testbed::manifests::config_map;
use bowline_testbed::{Controller, Fault, Fields, Signal, World, WorldOptions, eventually, http_get};

use crate::{binary, world, world_with};

const LEASE: Kind = Kind("coordination.k8s.io/v1", "Lease");

fn start_standby(world: &World) -> Controller {
    let standby = Controller::new(&binary(), world.cluster.kubeconfig(), &world.namespace, &[]);
    standby.restart();
    assert_eq!(role(&standby), "standby");
    standby
}

fn role(controller: &Controller) -> String {
    http_get(&format!("{}/readyz", controller.url())).map(|body| String::from_utf8(body).unwrap()).unwrap_or_default()
}

fn await_role(controller: &Controller, wanted: &str) {
    eventually(&format!("a controller to answer {wanted}"), || (role(controller) == wanted).then_some(()));
}

#[test]
fn a_standby_takes_over_when_the_leader_is_stopped_or_killed() {
    let world = world();
    world.repo.write("a.yaml", config_map("a", "red"));
    world.deploy("app", "");
    let standby = start_standby(&world);

    assert!(world.controller.stop().success());
    await_role(&standby, "ok");
    world.controller.restart();
    assert_eq!(role(&world.controller), "standby");

    standby.kill();
    world.repo.write("a.yaml", config_map("a", "green"));
    world.roll_out("app");
    assert_eq!(world.get(LEASE, "bowline")["spec"]["leaseTransitions"], 2);
}

#[test]
fn a_leader_that_was_paused_past_its_lease_drops_its_plan() {
    let world = world_with(WorldOptions { proxy: true, ..WorldOptions::default() });
    world.repo.write("a.yaml", config_map("a", "red")).write("b.yaml", config_map("b", "red"));
    world.deploy("app", "");
    let (standby, uid) = (start_standby(&world), world.get(CONFIG_MAP, "b").uid().to_owned());

    // The leader is paused while it keeps trying to delete b.
    world.proxy().inject(Fault::status(503).method("DELETE"));
    world.repo.remove("b.yaml");
    world.push("Drop b");
    eventually("an attempt to delete", || world.proxy().requests().into_iter().find(|it| it.was_faulted));
    world.controller.signal(Signal::SIGSTOP);
    world.repo.write("b.yaml", config_map("b", "red"));
    world.roll_out("app");

    world.proxy().take_requests();
    world.proxy().clear_faults();
    world.controller.signal(Signal::SIGCONT);
    await_role(&world.controller, "standby");
    let writes: Vec<_> = world.proxy().requests().into_iter().filter(|it| it.is_write() && it.status < 300).collect();
    assert!(writes.is_empty(), "{writes:#?}");
    assert_eq!(world.get(CONFIG_MAP, "b").uid(), uid);

    assert!(standby.stop().success());
    world.reconcile(KUSTOMIZATION, "app");
}

#[test]
fn nothing_is_written_while_the_lease_cannot_be_renewed() {
    let world = world_with(WorldOptions { proxy: true, ..WorldOptions::default() });
    world.repo.write("a.yaml", config_map("a", "red"));
    world.deploy("app", "");
    world.proxy().inject(Fault::status(503).path("/leases"));
    eventually("the fence to close", || world.controller.log().contains("nothing is written").then_some(()));

    world.proxy().take_requests();
    world.delete(CONFIG_MAP, "a");
    let is_look = |path: &str| path.ends_with("/configmaps/a");
    eventually("a look at the lost object", || world.proxy().requests().into_iter().find(|it| is_look(&it.path)));
    let renewals = || world.proxy().requests().iter().filter(|it| it.was_faulted).count();
    let seen = renewals();
    eventually("more renewals to fail", || (renewals() > seen + 4).then_some(()));
    assert!(world.find(CONFIG_MAP, "a").is_none());

    world.proxy().clear_faults();
    world.wait(CONFIG_MAP, "a", |_| true);
    assert_eq!(world.controller.log().matches("the controller is running").count(), 1);
}
