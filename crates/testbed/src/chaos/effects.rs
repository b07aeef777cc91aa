//! What one commit does to the cluster, for comparing with a prediction.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::layout::CHART_SOURCE;
use super::tally::Counts;
use super::tree::{Defect, ROOT};
use super::{Chaos, Failure};
use crate::kinds::GIT_REPOSITORY;
use crate::{Fields, World};

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Effect {
    Created,
    Updated,
    /// It has another holder and the same UID.
    Moved,
    Deleted,
    Held,
    Orphaned,
}

/// All by the name of the object.
pub struct Effects {
    pub commit: String,
    pub effects: BTreeMap<String, Effect>,
    pub objects: BTreeMap<String, Value>,
    /// Several units declared these, and which of them held each is a matter of history.
    pub shared: BTreeSet<String>,
    /// These did not follow from the commit alone: a stalled unit declared them, or a held unit that was then approved.
    pub excused: BTreeSet<String>,
}

impl Chaos<'_> {
    /// The manifests of the root and the sources, which no unit declares.
    pub fn given_resources(&self) -> String {
        let source = |name| {
            let spec = self.world.get(GIT_REPOSITORY, name)["spec"].take();
            json!({"apiVersion": GIT_REPOSITORY.0, "kind": GIT_REPOSITORY.1, "metadata": {"name": name}, "spec": spec})
        };
        format!(
            "{}\n---\n{}\n---\n{}\n",
            self.rules.head().unit_manifest(ROOT),
            source(World::SOURCE),
            source(CHART_SOURCE)
        )
    }

    /// Writes a random change to the work tree, lets `foresee` look at it, and then commits it with no fault. It has
    /// no object that the server rejects, since only the server knows those.
    pub fn foreseen_round<T>(&mut self, foresee: impl FnOnce(&World) -> T) -> Result<(T, Effects), Failure> {
        self.round += 1;
        let (base, before) = (self.rules.head().clone(), self.look().0.objects);
        let commit = loop {
            let commit = self.author.random_commit(&[&base]);
            if commit.tree.units.values().all(|unit| unit.defect != Some(Defect::Rejected)) {
                break commit;
            }
        };
        self.write(&commit.tree);
        let (foreseen, message) = (foresee(&self.world), commit.message.clone());
        self.approvals.clear();
        self.commit(commit);
        self.world.poke(GIT_REPOSITORY, World::SOURCE);
        self.finish_round(&mut Counts::default()).map_err(|violations| self.failure(violations))?;

        let objects = self.look().0.objects;
        let effect = |name: &String| {
            Some((name.clone(), self.approvals.get(name).copied().or(effect(before.get(name), objects.get(name)))?))
        };
        let effects = before.keys().chain(objects.keys()).filter_map(effect).collect();
        let is_excused =
            |name: &String| base.is_parked(name) || base.declarers(name).any(|it| self.approvals.contains_key(it));
        let excused = base.wanted().into_keys().filter(is_excused).collect();
        let shared = base.objects.keys().filter(|name| base.declarers(name).count() > 1).cloned().collect();
        Ok((foreseen, Effects { commit: message, effects, objects, shared, excused }))
    }
}

fn effect(before: Option<&Value>, after: Option<&Value>) -> Option<Effect> {
    let holder = |object: &Value| object.annotation("bowline.dev/owner").split(';').nth(1).map(str::to_owned);
    let content = |object: &Value| json!([object["spec"], object["data"], object.annotation("bowline.dev/depends-on")]);
    match (before, after) {
        (Some(old), Some(new)) if old.uid() != new.uid() => Some(Effect::Created),
        (Some(old), Some(new)) if holder(old) != holder(new) => Some(Effect::Moved),
        (Some(old), Some(new)) => (content(old) != content(new)).then_some(Effect::Updated),
        (Some(_), None) => Some(Effect::Deleted),
        (None, after) => after.map(|_| Effect::Created),
    }
}
