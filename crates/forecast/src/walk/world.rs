//! What the units rendered so far have declared, and what each has asked of that.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use bowline_api::{ARTIFACT_GENERATOR, ServedKind};
use bowline_manifest::{Digest, GroupKind, ObjectId};
use bowline_plan::guards::crd_kind;
use bowline_plan::{Desired, UnitId};

use super::Walk;
use super::root::Given;
use crate::{Nesting, Outside, Unit, kinds};

/// The controller's own cluster, as far as renders read it.
#[derive(Default)]
pub(crate) struct World {
    objects: HashMap<ObjectId, Arc<Desired>>,
    generators: Vec<Arc<Desired>>,
    /// Each CRD, with the unit that brings it.
    definitions: BTreeMap<GroupKind, (Arc<Desired>, UnitId)>,
}

/// A unit that is to be rendered.
pub(super) struct Placement {
    pub(super) id: UnitId,
    pub(super) resource: Arc<Desired>,
    pub(super) parent: Option<UnitId>,
}

/// The units that others tend to wait for go first, which spares those a render in vain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    Kustomizations,
    LackingVariables,
    OtherDialects,
}

impl Placement {
    pub(super) fn is_that_of(&self, unit: &Unit) -> bool {
        self.parent == unit.parent && self.resource.object == unit.resource
    }

    pub(super) fn turn(&self, world: &World) -> Turn {
        let references = self.resource.object.json()["spec"]["postBuild"]["substituteFrom"].as_array();
        let is_declared = |reference: &serde_json::Value| {
            let text = |field: &str| reference[field].as_str().unwrap_or_default();
            world.objects.contains_key(&ObjectId::new("", text("kind"), &self.id.namespace, text("name")))
        };
        match self.resource.object.kind() {
            "Kustomization" if references.into_iter().flatten().all(is_declared) => Turn::Kustomizations,
            "Kustomization" => Turn::LackingVariables,
            _ => Turn::OtherDialects,
        }
    }
}

pub(super) fn is_unit(id: &ObjectId) -> bool {
    ServedKind::of(id).is_some_and(|kind| !kind.is_source())
}

pub(super) fn names_artifact(generator: &Desired, name: &str) -> bool {
    generator.object.json()["spec"]["artifacts"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|artifact| artifact["name"] == name)
}

impl World {
    /// Goes through the units from the root down, so a declaration of an ancestor makes no unit.
    pub(super) fn gather<'a>(
        walk: &Walk<'_>,
        given: &mut Given,
        visited: impl Fn(&UnitId) -> Option<&'a Unit>,
    ) -> (Self, BTreeMap<UnitId, Placement>) {
        given.follow_edits(&visited);
        let mut world = Self::default();
        let mut placements: BTreeMap<_, _> = given.placements().map(|it| (it.id.clone(), it)).collect();
        let mut pending: VecDeque<_> = placements.keys().cloned().collect();
        while let Some(id) = pending.pop_front() {
            let Some(unit) = visited(&id).filter(|unit| unit.cluster.is_none()) else { continue };
            for desired in unit.in_force().into_iter().flat_map(|rendering| rendering.lasting()) {
                world.add(desired, &id);
                if !is_unit(&desired.id) || walk.walker.options.nested == Nesting::Stop {
                    continue;
                }
                // Of two declarations, the one that is in the cluster already stays in force.
                let had_it = walk.earlier.and_then(|it| it.units.get(&desired.id)?.parent.as_ref()) == Some(&id);
                let placement =
                    Placement { id: desired.id.clone(), resource: desired.clone(), parent: Some(id.clone()) };
                match placements.get(&desired.id) {
                    None => pending.push_back(desired.id.clone()),
                    Some(other) if had_it && other.parent.is_some() => {}
                    Some(_) => continue,
                }
                placements.insert(desired.id.clone(), placement);
            }
        }
        given.resources().iter().for_each(|desired| world.add(desired, &desired.id));
        world.generators.sort_by(|a, b| a.id.cmp(&b.id));
        (world, placements)
    }

    fn add(&mut self, desired: &Arc<Desired>, unit: &UnitId) {
        let id = &desired.id;
        if id.kind == "CustomResourceDefinition" {
            if let Some(kind) = crd_kind(&desired.object) {
                self.definitions.entry(kind).or_insert_with(|| (desired.clone(), unit.clone()));
            }
        } else if (id.is("", "ConfigMap") || id.is("", "Secret") || ServedKind::of(id).is_some())
            && !self.objects.contains_key(id)
        {
            self.objects.insert(id.clone(), desired.clone());
            self.generators.extend((id.kind == ARTIFACT_GENERATOR.kind).then(|| desired.clone()));
        }
    }

    pub(crate) fn object(&self, id: &ObjectId) -> Option<&Arc<Desired>> {
        self.objects.get(id)
    }

    pub(crate) fn definition(&self, kind: &GroupKind) -> Option<&bowline_manifest::Object> {
        self.definitions.get(kind).map(|(definition, _)| &definition.object)
    }

    pub(crate) fn is_namespaced(&self, kind: &GroupKind) -> Option<bool> {
        let defined = || Some(self.definition(kind)?.json()["spec"]["scope"] != "Cluster");
        kinds::is_namespaced(kind).or_else(defined)
    }

    /// The generator that names this source as one of its artifacts.
    pub(crate) fn generator_of(&self, source: &ObjectId) -> Option<&ObjectId> {
        let mut generators = self.generators_in(&source.namespace).filter(|_| source.kind == "ExternalArtifact");
        generators.find(|generator| names_artifact(generator, &source.name)).map(|generator| &generator.id)
    }

    fn generators_in(&self, namespace: &str) -> impl Iterator<Item = &Arc<Desired>> {
        self.generators.iter().filter(move |generator| generator.id.namespace == namespace)
    }

    /// A chart that brings a CRD unless it is there would never settle if it saw its own.
    fn api_versions(&self, groups: Option<&BTreeSet<String>>, asker: &UnitId) -> Vec<String> {
        let is_seen =
            |kind: &GroupKind, unit| unit != asker && groups.is_none_or(|groups| groups.contains(&kind.group));
        let mut served = Vec::new();
        for (GroupKind { group, kind }, (definition, _)) in
            self.definitions.iter().filter(|(kind, (_, unit))| is_seen(kind, unit))
        {
            let versions = definition.object.json()["spec"]["versions"].as_array().into_iter().flatten();
            for version in versions.filter(|it| it["served"] == true).filter_map(|it| it["name"].as_str()) {
                served.extend([format!("{group}/{version}"), format!("{group}/{version}/{kind}")]);
            }
        }
        served
    }
}

/// A question to the world, with its answer.
#[derive(Clone)]
pub(super) enum Asked {
    Object(ObjectId, Option<Digest>),
    Generators(String, Vec<Digest>),
    /// The answer may have been a guess.
    IsNamespaced(GroupKind, bool),
    ApiVersions {
        groups: Option<BTreeSet<String>>,
        asker: UnitId,
        served: Vec<String>,
    },
}

impl Asked {
    pub(super) fn holds_in(&self, world: &World) -> bool {
        match self {
            Self::Object(id, digest) => world.object(id).map(|it| it.digest) == *digest,
            Self::Generators(namespace, digests) => world.generators_in(namespace).map(|it| &it.digest).eq(digests),
            Self::IsNamespaced(kind, answer) => world.is_namespaced(kind).is_none_or(|known| known == *answer),
            Self::ApiVersions { groups, asker, served } => world.api_versions(groups.as_ref(), asker) == *served,
        }
    }
}

/// The world, and a record of what was asked of it.
pub(super) struct View<'a> {
    pub(super) world: &'a World,
    pub(super) outside: Option<&'a dyn Outside>,
    asked: RefCell<Vec<Asked>>,
}

impl<'a> View<'a> {
    pub(super) fn new(world: &'a World, outside: Option<&'a dyn Outside>) -> Self {
        Self { world, outside, asked: RefCell::default() }
    }

    pub(super) fn into_asked(self) -> Vec<Asked> {
        self.asked.into_inner()
    }

    pub(super) fn note(&self, asked: impl IntoIterator<Item = Asked>) {
        self.asked.borrow_mut().extend(asked);
    }

    pub(super) fn object(&self, id: &ObjectId) -> Option<Arc<Desired>> {
        let declared = self.world.object(id).cloned();
        self.note([Asked::Object(id.clone(), declared.as_ref().map(|it| it.digest))]);
        declared.or_else(|| self.outside?.lookup(id).optional().ok()?.map(Desired::new))
    }

    pub(super) fn generators_in(&self, namespace: &str) -> Vec<Arc<Desired>> {
        let generators: Vec<_> = self.world.generators_in(namespace).cloned().collect();
        self.note([Asked::Generators(namespace.to_owned(), generators.iter().map(|it| it.digest).collect())]);
        generators
    }

    pub(super) fn is_namespaced(&self, kind: &GroupKind, guess: bool) -> bool {
        let answer = self.world.is_namespaced(kind).or_else(|| self.outside?.is_namespaced(kind)).unwrap_or(guess);
        self.note([Asked::IsNamespaced(kind.clone(), answer)]);
        answer
    }

    /// Those of the CRDs in `groups`, or of all.
    pub(super) fn api_versions(&self, groups: Option<BTreeSet<String>>, asker: &UnitId) -> Vec<String> {
        let served = self.world.api_versions(groups.as_ref(), asker);
        self.note([Asked::ApiVersions { groups, asker: asker.clone(), served: served.clone() }]);
        served
    }
}
