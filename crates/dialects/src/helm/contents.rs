//! The objects of one revision, as they are sent to the cluster.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;

use bowline_helm::{HookEvent, Manifest};
use bowline_manifest::{Diagnostic, Digest, GroupKind, Object, ObjectId};
use bowline_plan::{Desired, PackedObject};
use serde_json::{Value, json};

use super::Record;
use crate::flux;

/// A revision's objects, sorted by the part that they play.
#[derive(Clone, Debug)]
pub struct Parts<T> {
    /// In the order in which Helm installs them.
    pub(super) objects: Vec<T>,
    /// In the order in which they run.
    pub(super) hooks: Vec<Hook<T>>,
    /// From the chart's `crds` folder. A record does not have them.
    pub(super) definitions: Vec<T>,
}

#[derive(Clone, Debug)]
pub(super) struct Hook<T> {
    /// Its place among the record's hooks.
    pub(super) index: usize,
    pub(super) events: Vec<HookEvent>,
    pub(super) delete_policies: Vec<String>,
    pub(super) object: T,
}

/// Each object has the namespace that its template gave it, if any.
pub type Unplaced = Parts<Object>;
pub type Contents = Parts<Arc<Desired>>;
pub type PackedContents = Parts<PackedObject>;

impl<T> Parts<T> {
    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.objects.iter().chain(self.auxiliary())
    }

    /// What Helm creates and does not count as part of the release.
    pub(super) fn auxiliary(&self) -> impl Iterator<Item = &T> {
        self.hooks.iter().map(|hook| &hook.object).chain(&self.definitions)
    }

    fn try_map<U, E>(self, mut convert: impl FnMut(T) -> Result<U, E>) -> Result<Parts<U>, E> {
        let hook = |Hook { index, events, delete_policies, object }| {
            Ok(Hook { index, events, delete_policies, object: convert(object)? })
        };
        Ok(Parts {
            hooks: self.hooks.into_iter().map(hook).collect::<Result<_, E>>()?,
            objects: self.objects.into_iter().map(&mut convert).collect::<Result<_, _>>()?,
            definitions: self.definitions.into_iter().map(&mut convert).collect::<Result<_, _>>()?,
        })
    }
}

impl Unplaced {
    pub fn of(record: &Record) -> Result<Self, Diagnostic> {
        let mut parts = Self { objects: Vec::new(), hooks: Vec::new(), definitions: Vec::new() };
        for manifest in bowline_helm::parse_manifest_text(&record.manifest)? {
            parts.objects.extend(manifest.objects()?);
        }
        let mut hooks: Vec<_> = record.hooks.iter().enumerate().collect();
        hooks.sort_by_key(|(_, hook)| (hook.weight, &hook.name));
        for (index, hook) in hooks {
            let manifest = Manifest { source: hook.path.clone(), text: hook.manifest.clone(), ..Manifest::default() };
            for mut object in manifest.objects()? {
                name_if_generated(&mut object, &json!([record.name, record.version, index]));
                let (events, delete_policies) = (hook.events.clone(), hook.delete_policies.clone());
                parts.hooks.push(Hook { index, events, delete_policies, object });
            }
        }
        parts.try_map(prepare)
    }

    /// Subcharts often bring the same CRD. As in Helm, the first counts.
    pub(super) fn with_definitions(mut self, mut definitions: Vec<Object>) -> Result<Self, Diagnostic> {
        let mut seen: HashSet<_> = self.objects.iter().map(Object::id).collect();
        definitions.retain(|definition| seen.insert(definition.id()));
        self.definitions = definitions.into_iter().map(prepare).collect::<Result<_, _>>()?;
        Ok(self)
    }

    /// Fails if an object is of a kind that neither the cluster nor the chart defines, since its identity is not known.
    pub fn require_kinds(&self, is_namespaced: &HashMap<GroupKind, bool>) -> Result<(), Diagnostic> {
        let Some(object) = self.objects.iter().find(|it| !is_namespaced.contains_key(&it.id().group_kind())) else {
            return Ok(());
        };
        Err(Diagnostic::new(format!("{}: the cluster has no kind {}", object.id(), object.id().group_kind()))
            .at(object.origin().cloned())
            .with_hint("install its CRD first, in a unit that this one depends on"))
    }

    /// Gives the release's namespace to the objects that need one and have none.
    pub fn place(self, namespace: &str, is_namespaced: &HashMap<GroupKind, bool>) -> Result<Contents, Diagnostic> {
        let mut contents = self.try_map(|mut object| {
            match is_namespaced.get(&object.id().group_kind()) {
                Some(false) => object.set_metadata("namespace", None),
                _ if object.namespace().is_empty() => object.set_metadata("namespace", Some(namespace.into())),
                _ => {}
            }
            Ok::<_, Diagnostic>(Desired::new(object))
        })?;
        // Charts do repeat an object, as when two subcharts each bring one ServiceAccount.
        let mut seen = HashSet::new();
        contents.objects.retain(|desired| seen.insert(desired.digest));
        flux::require_identities(contents.objects.iter().map(|desired| &desired.object))?;
        Ok(contents)
    }
}

impl Contents {
    pub fn digest(&self) -> Digest {
        Digest::of_parts(self.all().map(|desired| desired.digest))
    }

    pub fn object_ids(&self) -> impl Iterator<Item = &ObjectId> {
        self.objects.iter().map(|desired| &desired.id)
    }

    pub fn definitions(&self) -> &[Arc<Desired>] {
        &self.definitions
    }

    pub fn pack(&self) -> PackedContents {
        let Ok(packed) = self.clone().try_map(|desired| Ok::<_, Infallible>(PackedObject::of(&desired.object)));
        packed
    }
}

impl PackedContents {
    /// As [`PackedObject::unpack`].
    pub fn unpack(&self) -> Option<Contents> {
        self.clone().try_map(|packed| packed.unpack().map(Desired::new).ok_or(())).ok()
    }
}

/// The ledger must know an object's name before the object is made, so the server cannot choose it.
fn name_if_generated(object: &mut Object, seed: &Value) {
    const MAX_PREFIX: usize = 58;
    if let Some(prefix) = object.json()["metadata"]["generateName"].as_str().filter(|_| object.name().is_empty()) {
        let suffix = Digest::of_json(seed).to_hex();
        let name: String = prefix.chars().take(MAX_PREFIX).chain(suffix.chars().take(5)).collect();
        object.set_metadata("name", Some(name.into()));
    }
}

/// The owner labels are marks, which go on as the object is written.
fn prepare(object: Object) -> Result<Object, Diagnostic> {
    flux::require_identities([&object])?;
    let mut object = flux::normalize(object, None)?;
    if let Some(mut labels) = object.json()["metadata"]["labels"].as_object().cloned() {
        labels.retain(|key, _| !["helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"].contains(&&**key));
        object.set_metadata("labels", (!labels.is_empty()).then(|| labels.into()));
    }
    Ok(object)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_contents_keep_each_object_in_its_part() {
        let object = |name: &str| {
            let json = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "ratio": 1.0});
            Desired::new(Object::new(json).unwrap().with_origin(bowline_manifest::Position::whole_file(name)))
        };
        let (events, delete_policies) = (vec![HookEvent::PreInstall], vec!["hook-succeeded".into()]);
        let contents = Contents {
            objects: vec![object("b"), object("a")],
            hooks: vec![Hook { index: 3, events, delete_policies, object: object("hook") }],
            definitions: vec![object("definition")],
        };
        assert_eq!(format!("{:?}", contents.pack().unpack().unwrap()), format!("{contents:?}"));
    }
}
