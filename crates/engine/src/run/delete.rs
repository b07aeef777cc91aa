//! The `Delete` step. Every deletion that the engine makes goes through `remove`.

use std::time::Duration;

use bowline_cluster::{Deletion, Error, Patch};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::guards::{Review, Scrutiny};
use bowline_plan::{Action, Apply, Cause, Delete, Fate, Held, Hold, OrphanReason, Phase, Target, Terminating};
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::{RACES, Run, Stop, failure, stop_at};
use crate::tracker::Channel;

/// How long an object that is being recreated may take to go.
const REPLACEMENT_WAIT: Duration = Duration::from_secs(60);

impl Run<'_> {
    pub(super) async fn delete(&self, step: &Delete) -> Result<(), Stop> {
        let id = &step.id;
        let Cause::Unwanted(disposal) = step.cause else { return self.delete_declared(id).await };
        let verdicts = self.verdicts().await?;
        match verdicts.fates.get(id) {
            Some(Ok((Fate::Delete(_), live))) => {
                let judge = |review: &Review<'_>, live: Option<&Object>| review.judge(id, disposal, live);
                let (fate, live) = self.remove(id, live.clone(), &verdicts.obstacles, judge).await?;
                self.settle(id, &fate, live.as_ref());
                Ok(())
            }
            Some(Ok((Fate::Orphan(OrphanReason::Protected | OrphanReason::System), Some(live)))) => {
                self.label_as_orphan(live).await.map_err(|error| stop_at(Phase::Delete, id, error))
            }
            Some(Err(cause)) => Err(stop_at(Phase::Delete, id, cause)),
            _ => Ok(()),
        }
    }

    async fn label_as_orphan(&self, live: &Object) -> Result<(), Error> {
        let conventions = &self.graph.conventions;
        let is_owned = conventions.owner_labels.iter().all(|(key, value)| live.label(key) == Some(value));
        let Some(label) = conventions.orphan_label.filter(|label| is_owned && live.label(label).is_none()) else {
            return Ok(());
        };
        let mut labels: Map<_, _> =
            conventions.owner_labels.keys().map(|key| ((*key).to_owned(), Value::Null)).collect();
        labels.insert(label.to_owned(), "".into());
        let patch = Patch::Merge(json!({"metadata": {"uid": live.uid(), "labels": labels}}));
        self.cluster().patch(live, &patch, self.write()).await.map(drop)
    }

    async fn delete_declared(&self, id: &ObjectId) -> Result<(), Stop> {
        let live =
            self.read(&self.recorded(id), Channel::Managed).await.map_err(|error| stop_at(Phase::Delete, id, error))?;
        let is_recorded = self.account.read(|ledger| ledger.entries.contains_key(id));
        let (fate, live) = self.remove(id, live, &[], |review, live| review.judge_declared(live)).await?;
        match (&fate, live.as_ref()) {
            (Fate::Taken(holder), _) => return Err(stop_at(Phase::Delete, id, format!("it belongs to {holder}"))),
            (Fate::Orphan(reason), _) => return Err(stop_at(Phase::Delete, id, reason)),
            (Fate::Gone, _) => {
                self.applied.lock().remove(id);
                self.settle(id, &fate, None);
            }
            (_, live) if is_recorded => self.settle(id, &fate, live),
            (Fate::Hold(hold), _) => {
                self.outcome.lock().holds.push(Held {
                    object: id.clone(),
                    file: None,
                    hold: hold.clone(),
                    is_replacement: false,
                });
            }
            (_, Some(live)) => drop(self.terminating.lock().insert(id.clone(), live.clone())),
            (_, None) => {}
        }
        Ok(())
    }

    /// Deletes `live` so that the step can create it anew. Returns false if the deletion is held.
    pub(super) async fn make_way(&self, step: &Apply, live: &Object) -> Result<bool, Stop> {
        let id = &step.desired.id;
        let judge = |review: &Review<'_>, now: Option<&Object>| match now {
            // Another object of that name is not the one that was found unchangeable.
            Some(now) if now.uid() != live.uid() => Fate::Gone,
            _ => self.judge_making_way(review, step, now),
        };
        let fail = |cause: String| Stop::Failed(failure(Phase::Apply, &step.desired.object, cause));
        match self.remove(id, Some(live.clone()), &[], judge).await? {
            (fate @ Fate::Hold(_), live) => {
                self.account.edit(|ledger| {
                    if !ledger.entries.contains_key(id) {
                        ledger.intend(step, self.nonce.clone());
                    }
                    ledger.settle(id, &fate, live.as_ref());
                });
                return Ok(false);
            }
            (Fate::Orphan(reason), _) => return Err(fail(format!("it cannot be recreated: {reason}"))),
            (_, Some(live)) if live.is_terminating() => {
                self.terminating.lock().insert(id.clone(), live);
                self.await_gone(&[Target::from(&*step.desired)], REPLACEMENT_WAIT).await?;
            }
            _ => {}
        }
        Ok(true)
    }

    pub(super) fn judge_making_way(&self, review: &Review<'_>, step: &Apply, live: Option<&Object>) -> Fate {
        match review.judge_replaced(live) {
            Fate::Hold(Hold::Volume) if live.is_some_and(|live| self.asks_to_be_recreated(step, live)) => {
                Fate::Delete(Scrutiny::Needed)
            }
            fate => fate,
        }
    }

    /// Deletes the object if `judge` and a look at the cluster allow it, and returns what has become of it.
    async fn remove(
        &self,
        id: &ObjectId,
        mut live: Option<Object>,
        obstacles: &[bowline_plan::Obstacle],
        judge: impl Fn(&Review<'_>, Option<&Object>) -> Fate,
    ) -> Result<(Fate, Option<Object>), Stop> {
        let fail = |error| stop_at(Phase::Delete, id, format!("cannot be deleted: {error}"));
        let target = Target { id: id.clone(), version: live.as_ref().map(|live| live.version().to_owned()) };
        for _ in 0..RACES {
            let fate = self.judge(obstacles, |review| judge(review, live.as_ref()));
            let (Fate::Delete(scrutiny), Some(object)) = (&fate, &live) else { return Ok((fate, live)) };
            if *scrutiny == Scrutiny::Needed
                && let Some(hold) = self.look_before_deleting(object).await
            {
                return Ok((Fate::Hold(hold), live));
            }
            // A newer revision may want the object again, and another process may have taken the ledger over.
            if self.options.interrupt.is_cancelled() {
                return Err(Stop::Interrupted);
            }
            self.swapped.get_or_try_init(|| self.account.swap()).await?;
            if self.judge(obstacles, |review| judge(review, live.as_ref())) != fate {
                continue;
            }
            let deletion = match self.cluster().delete_unchanged(object, self.graph.conventions.propagation).await {
                Err(error) if error.is_conflict() => None,
                Err(error) if error.is_denied() && self.gives_up_on(id, &error) => {
                    return Ok((Fate::Orphan(OrphanReason::NoCredentials), live));
                }
                deletion => Some(deletion.map_err(fail)?),
            };
            let uid = object.uid().to_owned();
            live = match deletion {
                Some(Deletion::Gone) => None,
                _ => self.read(&target, Channel::Managed).await.map_err(fail)?,
            };
            if deletion.is_some() && live.as_ref().is_none_or(|live| live.uid() != uid) {
                self.account.edit(|ledger| ledger.settle(id, &Fate::Gone, None));
                self.report(id, Action::Deleted);
                return Ok((Fate::Gone, None));
            }
        }
        Err(stop_at(Phase::Delete, id, "it keeps changing while it is being deleted"))
    }
}

pub(super) fn describe(live: &Object) -> Terminating {
    let metadata = &live.json()["metadata"];
    let finalizers = [&metadata["finalizers"], &live.json()["spec"]["finalizers"]];
    let finalizers = finalizers.into_iter().filter_map(|list| list.as_array()).flatten().filter_map(|it| it.as_str());
    Terminating {
        object: live.id(),
        since: metadata["deletionTimestamp"].as_str().and_then(|it| it.parse().ok()).unwrap_or_else(Timestamp::now),
        finalizers: finalizers.map(str::to_owned).collect(),
    }
}
