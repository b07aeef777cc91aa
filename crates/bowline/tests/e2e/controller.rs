//! Starting `bowline controller`, and what its feature gates turn on.

mod artifact_generator;

use std::path::Path;

use bowline_testbed::kinds::NAMESPACE;
use bowline_testbed::{Controller, unique_name};

use crate::world;

#[test]
fn the_namespace_for_the_ledgers_is_created_if_it_is_missing() {
    let (world, namespace) = (world(), unique_name("fresh"));
    let binary = world.command();
    let controller = Controller::new(Path::new(binary.get_program()), world.cluster.kubeconfig(), &namespace, &[]);
    controller.restart();
    world.cluster.get(NAMESPACE, "", &namespace);
}

#[test]
fn an_address_in_use_and_a_flag_that_is_not_implemented_are_named() {
    let world = world();
    let address = world.controller.url().replace("http://", "");
    let taken = world.bowline(&["controller", "--watch-all-namespaces=false", "--listen", &address]);
    assert!(taken.stderr.contains(&format!("cannot listen on {address}")), "{}", taken.stderr);
    let refused = world.bowline(&["controller", "--insecure-kubeconfig-exec", "--listen", &address]);
    assert!(refused.stderr.contains("does not implement --insecure-kubeconfig-exec"), "{}", refused.stderr);
}
