//! What the tests of the promises share.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_testbed::kinds::*;
use bowline_testbed::manifests::{config_map, with_metadata};
use bowline_testbed::{Cluster, Expect, Fields, World, WorldOptions, eventually, eventually_eq};
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::world_with;

pub(crate) const GUARD_OFF: &str = "annotations: {bowline.dev/guard: 'off'}";

/// For tests that need a second cluster, or that stake what every other test needs, such as the CRDs.
pub(crate) fn second_cluster() -> &'static Cluster {
    static CLUSTER: LazyLock<Cluster> = LazyLock::new(Cluster::start);
    &CLUSTER
}

#[track_caller]
pub(crate) fn world_apart() -> World {
    world_with(WorldOptions { cluster: Some(second_cluster()), ..WorldOptions::default() })
}

#[track_caller]
pub(crate) fn proxied_world() -> World {
    world_with(WorldOptions { proxy: true, ..WorldOptions::default() })
}

/// How messages name an object in the world's namespace.
pub(crate) fn id(world: &World, kind: Kind, name: &str) -> String {
    format!("{}/{}/{name}", kind.1, world.namespace)
}

/// The UID of an object that exists and is not being deleted.
#[track_caller]
pub(crate) fn uid(world: &World, kind: Kind, name: &str) -> String {
    let object = world.get(kind, name);
    assert!(!object.is_deleting(), "{} {name} is being deleted", kind.1);
    object.uid().to_owned()
}

#[track_caller]
pub(crate) fn value_of(world: &World, config_map: &str) -> String {
    world.get(CONFIG_MAP, config_map).text("/data/value").to_owned()
}

/// The Kustomization that an object's label names.
#[track_caller]
pub(crate) fn owner(world: &World, kind: Kind, name: &str) -> String {
    world.get(kind, name).label("kustomize.toolkit.fluxcd.io/name").to_owned()
}

#[track_caller]
pub(crate) fn assert_gone(world: &World, kind: Kind, name: &str) {
    assert!(world.find(kind, name).is_none(), "{} {name} still exists", kind.1);
}

#[track_caller]
pub(crate) fn annotate(world: &World, kind: Kind, name: &str, key: &str, value: impl Into<Value>) {
    world.patch(kind, name, json!({"metadata": {"annotations": {key: value.into()}}}));
}

/// Pushes, and waits for each of the Kustomizations to be ready at that revision.
#[track_caller]
pub(crate) fn roll_out_all(world: &World, units: &[&str]) {
    let revision = world.push("Change");
    for unit in units {
        world.wait_for(KUSTOMIZATION, unit, Expect::ready().revision(&revision));
    }
}

/// Pushes, and deploys each folder as a Kustomization of the same name.
#[track_caller]
pub(crate) fn deploy_folders(world: &World, units: &[&str]) {
    let revision = world.push("Deploy");
    for unit in units {
        world.kustomization(unit, &format!("path: ./{unit}"));
    }
    for unit in units {
        world.wait_for(KUSTOMIZATION, unit, Expect::ready().revision(&revision));
    }
}

/// Pushes, and waits for the Kustomization to hold a deletion at that revision. Returns what it says.
#[track_caller]
pub(crate) fn push_and_hold(world: &World, unit: &str, parts: &[&str]) -> String {
    let held = Expect::not_ready("DeletionHeld").revision(&world.push("Remove"));
    ready_message(&world.wait_for(KUSTOMIZATION, unit, parts.iter().fold(held, |held, part| held.message(part))))
}

pub(crate) fn ready_message(unit: &Value) -> String {
    unit.condition("Ready").text("/message").to_owned()
}

/// Edits a ConfigMap and waits for the repair, which shows that its unit has run since this call began.
#[track_caller]
pub(crate) fn await_a_run(world: &World, config_map: &str) {
    world.patch(CONFIG_MAP, config_map, json!({"data": {"value": "edited"}}));
    world.wait(CONFIG_MAP, config_map, |it| it["data"]["value"] != "edited");
}

#[track_caller]
pub(crate) fn delete_unit(world: &World, unit: &str) {
    world.delete(KUSTOMIZATION, unit);
    world.wait_gone(KUSTOMIZATION, unit);
}

pub(crate) fn events(world: &World, reason: &str) -> Vec<Value> {
    world.list(EVENT).into_iter().filter(|event| event["reason"] == reason).collect()
}

#[track_caller]
pub(crate) fn wait_for_reason(world: &World, reason: &str, part: &str) -> Value {
    eventually(&format!("a {reason} event that says {part:?}"), || {
        let events = events(world, reason);
        let found = events.iter().find(|event| event.text("/message").contains(part)).cloned();
        found.ok_or_else(|| format!("{:#?}", events.iter().map(|it| it.text("/message")).collect::<Vec<_>>()))
    })
}

pub(crate) fn ledger_secret(world: &World, unit: &str) -> Option<Value> {
    let suffix = format!("/{}", id(world, KUSTOMIZATION, unit));
    world.list(SECRET).into_iter().find(|secret| secret.annotation("bowline.dev/unit").ends_with(&suffix))
}

pub(crate) fn stored_ledger(world: &World, unit: &str) -> Option<Value> {
    let packed = BASE64_STANDARD.decode(ledger_secret(world, unit)?.text("/data/ledger")).unwrap();
    Some(serde_json::from_reader::<_, Value>(GzDecoder::new(&packed[..])).unwrap()["ledger"].take())
}

/// Waits until the stored ledger has the object as `owned`, `held`, `orphan` or `deleting`, or `""` for no entry.
#[track_caller]
pub(crate) fn wait_for_entry(world: &World, unit: &str, object: &str, state: &str) {
    let stored_state = || {
        let stored = stored_ledger(world, unit)?;
        let mut entries = stored["entries"].as_object().unwrap().iter();
        let (_, entry) = entries.find(|(key, _)| key.replace("//", "/").ends_with(&format!("/{object}")))?;
        Some(entry.text("/state/is").to_owned())
    };
    eventually_eq(&format!("{object} in the ledger of {unit}"), state, || stored_state().unwrap_or_default());
}

/// Kubernetes keeps time in seconds, so only then is what follows later than what came before.
pub(crate) fn await_next_second() {
    let now = jiff::Timestamp::now().as_second();
    bowline_testbed::eventually("the next second", || jiff::Timestamp::now().as_second() > now);
}

/// ConfigMaps named `PREFIX-0` and so on.
pub(crate) fn config_maps(prefix: &str, count: usize) -> String {
    (0..count).map(|index| config_map(&format!("{prefix}-{index}"), "red")).collect()
}

pub(crate) fn in_namespace(manifest: &str, namespace: &str) -> String {
    with_metadata(manifest, &format!("namespace: {namespace}"))
}

/// A workload's manifest with a line added to its spec.
pub(crate) fn with_spec(manifest: &str, line: &str) -> String {
    manifest.replacen("\nspec:\n", &format!("\nspec:\n  {line}\n"), 1)
}

/// A PersistentVolumeClaim. With an empty class it is never bound.
pub(crate) fn claim(name: &str, class: &str) -> String {
    format!(
        "apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {name}
spec:
  accessModes: [ReadWriteOnce]
  resources: {{requests: {{storage: 1Gi}}}}
  storageClassName: {class:?}
---
"
    )
}

/// A PersistentVolume whose storage class has its name, so that no other test's claim binds it.
pub(crate) fn volume(name: &str) -> String {
    format!(
        "apiVersion: v1
kind: PersistentVolume
metadata:
  name: {name}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {{storage: 1Gi}}
  csi: {{driver: example.com, volumeHandle: {name}}}
  storageClassName: {name}
---
"
    )
}

#[track_caller]
pub(crate) fn wait_until_bound(world: &World, claim: &str) -> String {
    world.wait(PERSISTENT_VOLUME_CLAIM, claim, |it| it["status"]["phase"] == "Bound").uid().to_owned()
}
