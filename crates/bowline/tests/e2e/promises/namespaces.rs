//! A Namespace is deleted only when nothing of value would go with it.

use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, deployment, namespace};
use bowline_testbed::{Expect, Fault, World, unique_name};

use super::support::*;
use crate::world;

fn deploy(world: &World, going: &str) {
    world.repo.write("kept.yaml", in_namespace(&config_map("kept", "red"), &world.namespace));
    world.repo.write("going.yaml", going);
    world.deploy("app", "{targetNamespace: null, wait: true, retryInterval: 1s}");
    world.repo.remove("going.yaml");
}

#[test]
fn a_namespace_is_held_for_foreign_objects_and_claims_but_not_for_what_kubernetes_put_there() {
    let world = world();
    let by_hand = world.cluster.create_namespace("by-hand");
    world.cluster.apply(&by_hand, "{apiVersion: v1, kind: Secret, metadata: {name: foreign}}");
    let [with_data, furnished] = ["with-data", "furnished"].map(unique_name);
    let service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec: {selector: {app: web}, ports: [{port: 80}]}\n---\n";
    let going = [
        [&by_hand, &with_data, &furnished].map(|name| namespace(name)).concat(),
        in_namespace(&config_map("ours", "red"), &by_hand),
        in_namespace(&claim("data", "fast"), &with_data),
        in_namespace(&deployment("web", "web:1"), &furnished),
        in_namespace(service, &furnished),
    ];
    deploy(&world, &going.concat());
    world.cluster.wait(Kind("v1", "Endpoints"), &furnished, "web", |_| true);
    let uids = || [&by_hand, &with_data].map(|name| uid(&world, NAMESPACE, name));
    let before = uids();

    let parts =
        [&format!("Namespace/{by_hand}"), &format!("Secret/{by_hand}/foreign"), &format!("Namespace/{with_data}")];
    let message = push_and_hold(&world, "app", &parts.map(String::as_str));
    assert!(!message.contains(&furnished), "{message}");
    assert!(world.cluster.find(CONFIG_MAP, &by_hand, "ours").is_none());
    world.wait_gone(NAMESPACE, &furnished);
    assert_eq!(uids(), before);

    world.cluster.delete(SECRET, &by_hand, "foreign");
    world.reconcile(KUSTOMIZATION, "app");
    world.wait_gone(NAMESPACE, &by_hand);
    assert_eq!(uid(&world, NAMESPACE, &with_data), before[1]);
}

#[test]
fn a_namespace_that_cannot_be_looked_into_is_held_until_it_can() {
    let world = proxied_world();
    let name = unique_name("opaque");
    deploy(&world, &namespace(&name));
    world.proxy().inject(Fault::status(403).method("GET").path(&format!("/namespaces/{name}/secrets")));
    push_and_hold(&world, "app", &[&format!("Namespace/{name}"), "cannot be listed"]);
    uid(&world, NAMESPACE, &name);

    world.proxy().clear_faults();
    world.wait_for(KUSTOMIZATION, "app", Expect::ready());
    world.wait_gone(NAMESPACE, &name);
}

#[test]
fn a_system_namespace_is_let_go_with_a_warning_and_the_unit_stays_ready() {
    let world = world_apart();
    let names = ["default", "kube-node-lease"];
    let before = names.map(|name| uid(&world, NAMESPACE, name));
    deploy(&world, &names.map(namespace).concat());
    annotate(&world, KUSTOMIZATION, "app", "bowline.dev/guard", "off");
    world.roll_out("app");
    for name in names {
        assert_eq!(wait_for_reason(&world, "Orphaned", &format!("Namespace/{name}"))["type"], "Warning");
    }
    assert_eq!(names.map(|name| uid(&world, NAMESPACE, name)), before);
}
