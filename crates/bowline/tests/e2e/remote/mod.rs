//! Units whose kubeconfig leads to a second control plane.

mod kubeconfigs;
mod outages;
mod ownership;

use bowline_testbed::kinds::CONFIG_MAP;
use bowline_testbed::{Client, Fields, World};
use serde_json::json;

use crate::promises::support::second_cluster;
use crate::world;

/// A world whose namespace exists in the second cluster too. The Secret `remote` leads there, as the administrator.
fn worlds() -> (World, &'static Client) {
    let (world, remote) = (world(), second_cluster());
    remote.apply("", &bowline_testbed::manifests::namespace(&world.namespace));
    store(&world, "remote", "value", &kubeconfig(remote));
    (world, remote)
}

fn kubeconfig(client: &Client) -> String {
    std::fs::read_to_string(client.kubeconfig()).unwrap()
}

#[track_caller]
fn store(world: &World, secret: &str, key: &str, text: &str) {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret}, "stringData": {key: text}});
    world.apply(&secret.to_string());
}

/// The spec of a unit for the folder `path`, in the cluster that `secret` leads to.
fn via(secret: &str, path: &str) -> String {
    format!("path: ./{path}\nkubeConfig: {{secretRef: {{name: {secret}}}}}")
}

fn value_in(cluster: &Client, world: &World, name: &str) -> Option<String> {
    cluster.find(CONFIG_MAP, &world.namespace, name).map(|it| it.text("/data/value").to_owned())
}
