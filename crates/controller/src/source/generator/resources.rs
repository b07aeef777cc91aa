//! Writing and deleting the ExternalArtifact resources of one generator. Each writes its own status.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bowline_api::{ARTIFACT_GENERATOR, ArtifactGeneratorSpec, CommonMetadata, EXTERNAL_ARTIFACT, Spec};
use bowline_manifest::{Digest, Object};
use serde_json::{Value, json};

use super::{COMPONENT, Harvest};
use crate::hub::Hub;
use crate::source::external::generator_of;

const GENERATOR_LABEL: &str = "source.extensions.fluxcd.io/generator";

#[derive(Default)]
pub(super) struct Resources {
    /// What this process last applied, by name. Only an apply takes off a label that is no longer wanted.
    applied: HashMap<String, Digest>,
}

#[derive(Default)]
pub(super) struct Written {
    /// By name, why a resource is not as it should be.
    pub(super) problems: BTreeMap<String, String>,
    /// A resource that the generator may write does not exist, and could not be created.
    pub(super) is_incomplete: bool,
    /// One has been created that the watch has yet to show.
    pub(super) is_unseen: bool,
}

impl Resources {
    /// Has the generator woken at the next change to any of them.
    pub(super) async fn write(
        &mut self,
        hub: &Arc<Hub>,
        generator: &Object,
        common: Option<&CommonMetadata>,
        harvest: &Harvest,
    ) -> Written {
        let mut written = Written::default();
        self.applied.retain(|name, _| harvest.products.contains_key(name));
        for (name, product) in &harvest.products {
            let id = EXTERNAL_ARTIFACT.id(generator.namespace(), name);
            let live = hub.resource_for(&generator.id(), &id);
            if let Some(maker) = live.as_deref().and_then(|live| other_maker(hub, generator, live)) {
                written.problems.insert(name.clone(), format!("{id} is made by {maker}; choose another name"));
                continue;
            }
            let desired = manifest(generator, name, common, &product.labels);
            let digest = Digest::of_json(&desired);
            if self.applied.get(name) == Some(&digest) && live.as_ref().is_some_and(|it| contains(it.json(), &desired))
            {
                continue;
            }
            match apply(hub, desired).await {
                Ok(object) => {
                    self.applied.insert(name.clone(), digest);
                    hub.observe_written(object);
                    written.is_unseen |= hub.resource(&id).is_none();
                }
                Err(cause) => {
                    written.is_incomplete |= live.is_none();
                    written.problems.insert(name.clone(), format!("cannot write {id}: {cause}"));
                }
            }
        }
        written
    }
}

async fn apply(hub: &Arc<Hub>, manifest: Value) -> Result<Object, String> {
    let object = Object::new(manifest).map_err(|error| error.to_string())?;
    hub.apply_own(&object, COMPONENT).await.map_err(|error| error.to_string())
}

/// Deletes the generator's resources that are not wanted, and returns those that it deleted.
pub(super) async fn prune(
    hub: &Hub,
    generator: &Object,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Arc<Object>>, String> {
    let inventory = ArtifactGeneratorSpec::decode_status(generator).unwrap_or_default().inventory;
    // To name the generator is not enough: anyone may write that.
    let mut unwanted = hub.consumers(&generator.id());
    unwanted.retain(|live| {
        let is_listed = inventory.iter().any(|entry| entry.name == live.name());
        (is_listed || live.label(GENERATOR_LABEL) == Some(generator.uid()))
            && !is_wanted(live.name())
            && !live.is_terminating()
    });
    for live in unwanted.iter().filter(|_| !hub.is_preview()) {
        let deleted = hub.engine.cluster().delete_unchanged(live, Default::default()).await;
        deleted.map_err(|error| format!("cannot delete {}: {error}", live.id()))?;
    }
    Ok(unwanted)
}

/// Who keeps `generator` from writing `live`. What a deleted generator made is free to be taken.
fn other_maker(hub: &Hub, generator: &Object, live: &Object) -> Option<String> {
    match generator_of(live) {
        _ if live.label(GENERATOR_LABEL) == Some(generator.uid()) => None,
        Some(other) if other == generator.id() => None,
        Some(other) => hub.resource(&other).filter(|it| !it.is_terminating()).map(|_| other.to_string()),
        None => Some("another controller".to_owned()),
    }
}

fn manifest(generator: &Object, name: &str, common: Option<&CommonMetadata>, own: &BTreeMap<String, String>) -> Value {
    let (mut labels, annotations) = common.map(|it| (it.labels.clone(), it.annotations.clone())).unwrap_or_default();
    labels.extend(own.clone());
    labels.insert("app.kubernetes.io/managed-by".into(), COMPONENT.into());
    labels.insert(GENERATOR_LABEL.into(), generator.uid().into());
    json!({
        "apiVersion": EXTERNAL_ARTIFACT.api_version(),
        "kind": EXTERNAL_ARTIFACT.kind,
        "metadata": {"name": name, "namespace": generator.namespace(), "labels": labels, "annotations": annotations},
        "spec": {"sourceRef": {
            "apiVersion": ARTIFACT_GENERATOR.api_version(),
            "kind": ARTIFACT_GENERATOR.kind,
            "name": generator.name(),
            "namespace": generator.namespace(),
        }},
    })
}

fn contains(live: &Value, desired: &Value) -> bool {
    match desired.as_object() {
        Some(fields) => fields.iter().all(|(key, value)| contains(&live[key], value)),
        None => live == desired,
    }
}
