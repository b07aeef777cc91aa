//! Looking at an object that has been applied, in a dialect that does not repair drift.

use bowline_cluster::{Cluster, Error, Patch, Write};
use bowline_manifest::Object;
use bowline_plan::apply::content;
use bowline_plan::{Action, Apply, Change, Drift, OwnerMark, changed_fields};
use serde_json::json;

use super::Run;
use super::examine::{Candidate, Claim, Reason};
use super::rehearse::Rehearsed;

impl Run<'_> {
    /// Whether a difference would be drift that the step leaves alone, rather than a write that is still owed.
    pub(super) fn only_observes(&self, step: &Apply, candidate: &Candidate) -> bool {
        let applied = self.account.read(|ledger| ledger.entries.get(&step.desired.id).map(|entry| entry.digest));
        let is_owed = match applied {
            Some(digest) => digest.is_some_and(|digest| digest != step.desired.digest),
            None => candidate.live.is_none(),
        };
        step.drift != Drift::Repair && !is_owed && !matches!(candidate.claim, Claim::Successor(_))
    }

    pub(super) async fn observe(&self, step: &Apply, candidate: &mut Candidate) -> Result<Rehearsed, Error> {
        let action = match &candidate.live.clone() {
            None => Action::Restored,
            Some(_) if !candidate.is_holder() => return Ok(Rehearsed::Left(Reason::Shared)),
            Some(live) if OwnerMark::read(live).as_ref() != Some(&candidate.mark) => return Ok(Rehearsed::Mark),
            Some(_) if step.drift == Drift::Ignore => return Ok(Rehearsed::Unchanged),
            Some(live) => {
                let fields = match self.dry_run(step, candidate).await {
                    Ok(result) if result.resource_version() != live.resource_version() => return Ok(Rehearsed::Raced),
                    Ok(result) => changed_fields(&content(live), &content(&result)),
                    Err(error) if error.has_code(422) => vec!["fields that cannot be changed back".to_owned()],
                    Err(error) => return Err(error),
                };
                if fields.is_empty() {
                    return Ok(Rehearsed::Unchanged);
                }
                Action::Reverted { fields, manager: None }
            }
        };
        let drifted = &mut self.outcome.lock().drifted;
        if step.drift == Drift::Report && drifted.iter().all(|change| change.object != step.desired.id) {
            drifted.push(Change { object: step.desired.id.clone(), action });
        }
        Ok(Rehearsed::Left(Reason::Drifted))
    }

    /// Writes the unit's marks and nothing else.
    pub(super) async fn mark(&self, live: &Object, mark: &OwnerMark) -> Result<Object, Error> {
        let mut marked = live.clone();
        mark.stamp(&mut marked);
        self.graph.conventions.owner_labels.iter().for_each(|(key, value)| marked.set_label(key, value));
        write_marks(self.cluster(), &marked, self.graph.conventions.field_manager).await
    }
}

/// Stores the labels and annotations of a live object that has been marked, unless it has changed since it was read.
pub(crate) async fn write_marks(cluster: &Cluster, marked: &Object, manager: &str) -> Result<Object, Error> {
    let metadata = &marked.json()["metadata"];
    let fields = ["annotations", "labels", "resourceVersion"].map(|key| (key.to_owned(), metadata[key].clone()));
    let patch = Patch::Merge(json!({"metadata": serde_json::Map::from_iter(fields)}));
    cluster.patch(marked, &patch, Write::by(manager)).await
}
