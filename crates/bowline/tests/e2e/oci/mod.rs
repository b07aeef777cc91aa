//! OCIRepositories, and the commands on artifacts, against a real registry.

mod commands;
mod repository;
mod verification;

use bowline_testbed::{Kind, Registry, World};
use serde_json::{Value, json};

pub(crate) const OCI_REPOSITORY: Kind = Kind("source.toolkit.fluxcd.io/v1", "OCIRepository");
pub(crate) const ON_OCI: &str = "sourceRef: {kind: OCIRepository, name: app}";

/// Creates or replaces the OCIRepository `app`, which follows the registry's `app`.
pub(crate) fn declare(world: &World, registry: &Registry, mut spec: Value) {
    spec["interval"] = "10m".into();
    spec.as_object_mut().unwrap().entry("url").or_insert(registry.url("app").into());
    let Kind(api_version, kind) = OCI_REPOSITORY;
    world.apply(
        &json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "app"}, "spec": spec}).to_string(),
    );
}

pub(crate) fn secret(world: &World, name: &str, key: &str, value: &str) {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {key: value}});
    world.apply(&secret.to_string());
}
