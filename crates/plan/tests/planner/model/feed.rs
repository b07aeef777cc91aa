//! The sources that Apps and KluctlDeployments fetch for themselves. They have no resource, are lost in a crash, and
//! last as long as the watch shows a unit that names them.

use std::collections::{BTreeMap, BTreeSet};

use bowline_manifest::{Digest, ObjectId};
use bowline_plan::registry::{Edition, Incarnation, SourceResource, SourceRole};

use super::git::{Name, REPOSITORIES, SOURCES, Spec, source_id};
use super::process::{Fetch, State, origin};

/// The files of an App that fetches several things, or nothing.
pub(super) struct Combination {
    id: ObjectId,
    /// The one source among its inputs that follows the branch.
    input: Option<u8>,
    pub(super) stage: Stage,
    /// With the commit that the input had.
    offer: Option<(Edition, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Due,
    /// It has read this commit.
    Reading(usize),
    Idle,
}

fn incarnation(id: &ObjectId) -> Incarnation {
    Incarnation { uid: id.name.clone(), generation: 1 }
}

fn own_origin(id: &ObjectId) -> Digest {
    Digest::of(id.to_string())
}

impl State {
    /// Starts and stops feeds and combinations, so that there are those which the units name.
    pub(super) fn subscribe(&mut self) {
        let specs = self.memory.units.iter().filter_map(|(unit, live)| Some((*unit, live.record.manifest.spec()?)));
        let specs: BTreeMap<Name, Spec> = specs.collect();
        let named: BTreeSet<u8> = specs.values().filter_map(|spec| spec.followed()).collect();
        for feed in REPOSITORIES..SOURCES {
            match (named.contains(&feed), self.memory.sources.contains(&feed)) {
                (true, false) => self.start_source(feed),
                (false, true) => self.stop_source(feed),
                _ => {}
            }
        }
        let id_of = |unit: &Name| specs.get(unit).filter(|spec| spec.combines).map(|spec| spec.lineage(*unit).source);
        let gone: Vec<_> =
            self.memory.combinations.extract_if(.., |unit, it| id_of(unit).as_ref() != Some(&it.id)).collect();
        gone.iter().for_each(|(_, it)| self.update(|registry| registry.observe_source(&it.id, None)));
        for (unit, spec) in &specs {
            if let Some(id) = id_of(unit).filter(|_| !self.memory.combinations.contains_key(unit)) {
                self.start_combination(*unit, id, spec.followed());
            }
        }
    }

    pub(super) fn start_source(&mut self, source: u8) {
        let id = source_id(source);
        self.memory.sources.insert(source);
        self.memory.fetches.insert(source, Fetch::Due);
        self.update(|registry| {
            registry.observe_source(&id, Some(SourceResource::new(incarnation(&id), Some(origin()))))
        });
    }

    fn stop_source(&mut self, source: u8) {
        self.tell(|| format!("  s{source} stops"));
        self.memory.sources.remove(&source);
        self.memory.fetches.remove(&source);
        self.memory.fetched.remove(&source);
        self.update(|registry| registry.observe_source(&source_id(source), None));
    }

    fn start_combination(&mut self, unit: Name, id: ObjectId, input: Option<u8>) {
        let mut resource = SourceResource::new(incarnation(&id), Some(own_origin(&id)));
        if let Some(input) = input {
            (resource.inputs, resource.role) = (vec![source_id(input)], SourceRole::Generated);
        }
        self.update(|registry| registry.observe_source(&id, Some(resource)));
        self.memory.combinations.insert(unit, Combination { id, input, stage: Stage::Due, offer: None });
    }

    /// Wakes the combinations that `source` has news for.
    pub(super) fn pass_on(&mut self, source: u8) {
        for combination in self.memory.combinations.values_mut().filter(|it| it.input == Some(source)) {
            combination.stage = Stage::Due;
        }
    }

    pub(super) fn advance_combination(&mut self, unit: Name) {
        let Combination { id, input, stage, .. } = &self.memory.combinations[&unit];
        let (id, input, now) = (id.clone(), *input, self.now);
        let next = if let Stage::Reading(commit) = *stage {
            let revision = input.map_or("inline".into(), |_| format!("r{commit}, 1.0.0"));
            let edition = Edition { origin: own_origin(&id), revision, content: origin() };
            self.tell(|| format!("  the files of {unit:?} are at {}", edition.revision));
            let offer = Some((edition.clone(), commit));
            self.memory.combinations.entry(unit).and_modify(|it| it.offer = offer);
            self.supersede(unit);
            self.update(|registry| registry.source_fetched(&id, edition, now));
            Stage::Idle
        } else {
            self.update(|registry| registry.source_reading(&id, incarnation(&id)));
            input.map_or(Some(0), |input| self.memory.fetched.get(&input).copied()).map_or(Stage::Idle, Stage::Reading)
        };
        self.memory.combinations.entry(unit).and_modify(|it| it.stage = next);
    }

    /// What the unit may render: nothing while its combination is about to catch up, or is that of a newer spec.
    pub(super) fn delivery(&self, unit: Name, source: &ObjectId) -> Option<(Edition, usize)> {
        let combination = self.memory.combinations.get(&unit).filter(|it| it.id == *source)?;
        combination.offer.clone().filter(|_| self.memory.registry.pending_source(source) != Some(source))
    }
}
