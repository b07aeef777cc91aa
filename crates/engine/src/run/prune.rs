//! The review of all that a unit no longer wants, made once, before the first of it is deleted.

use std::collections::HashMap;

use bowline_manifest::{Object, ObjectId};
use bowline_plan::guards::Review;
use bowline_plan::{Action, Cause, Disposal, Fate, Hold, Obstacle, OrphanReason, Phase, Registry, State, Step, Target};
use tokio::time::Instant;

use super::{CLAIMS_WAIT, Depth, Run, Stop, in_parallel, stop_at};
use crate::Mode;
use crate::tracker::Channel;

/// For each object that was reviewed: how it was read, or why it could not be.
pub(super) struct Verdicts {
    pub(super) fates: HashMap<ObjectId, Result<(Fate, Option<Object>), String>>,
    pub(super) obstacles: Vec<Obstacle>,
}

impl Run<'_> {
    pub(super) async fn verdicts(&self) -> Result<&Verdicts, Stop> {
        let review = self.review.get_or_init(|| async {
            self.review_unwanted().await.map_err(|stop| match stop {
                Stop::Failed(failure) => Some(failure),
                _ => None,
            })
        });
        review.await.as_ref().map_err(|failure| failure.clone().map_or(Stop::Interrupted, Stop::Failed))
    }

    pub(super) fn judge<T>(&self, obstacles: &[Obstacle], judge: impl FnOnce(&Review<'_>) -> T) -> T {
        self.account.read(|ledger| {
            self.engine.read(|registry| {
                let (installation, conventions) = (&self.engine.0.installation, &self.graph.conventions);
                judge(&Review { ledger, registry, installation, conventions, obstacles, guards: self.options.guards })
            })
        })
    }

    /// The object at the version that the ledger has for it.
    pub(super) fn recorded(&self, id: &ObjectId) -> Target {
        Target { id: id.clone(), version: self.account.read(|ledger| Some(ledger.entries.get(id)?.version.clone())) }
    }

    /// Writes a fate into the ledger and the outcome.
    pub(super) fn settle(&self, id: &ObjectId, fate: &Fate, live: Option<&Object>) {
        let Some(before) = self.account.read(|ledger| Some(ledger.entries.get(id)?.state.clone())) else { return };
        self.account.edit(|ledger| ledger.settle(id, fate, live));
        match (fate, before, live) {
            (Fate::Gone, State::Deleting { .. }, _) => self.report(id, Action::Deleted),
            (Fate::Orphan(_), State::Orphan { .. }, _) => {}
            (Fate::Orphan(reason), ..) => self.report(id, Action::Orphaned(*reason)),
            (Fate::Terminating, _, Some(live)) => drop(self.terminating.lock().insert(id.clone(), live.clone())),
            _ => {}
        }
    }

    /// Lets the object go if the error shows that a confined unit will not get at it, and nothing is gained by failing.
    pub(super) fn gives_up_on(&self, id: &ObjectId, error: &bowline_cluster::Error) -> bool {
        let reason = self.account.read(|ledger| match (ledger.retirement, &ledger.entries.get(id)?.state) {
            _ if ledger.access.is_controllers() => None,
            (_, State::Orphan { reason, .. }) if error.is_denied() => Some(*reason),
            (Some(Disposal::Orphan), State::Orphan { .. }) | (None, _) => None,
            (Some(Disposal::Orphan), _) => Some(OrphanReason::UnitDeleted),
            (Some(Disposal::Delete), _) => error.is_denied().then_some(OrphanReason::NoCredentials),
        });
        if let Some(reason) = reason
            && self.account.edit(|ledger| ledger.abandon(id, reason))
        {
            self.report(id, Action::Orphaned(reason));
        }
        reason.is_some()
    }

    async fn review_unwanted(&self) -> Result<Verdicts, Stop> {
        let unwanted: Vec<_> = (self.graph.steps())
            .filter_map(|(_, step)| match step {
                Step::Delete(delete) => match delete.cause {
                    Cause::Unwanted(disposal) if !self.is_settled_orphan(&delete.id, disposal) => {
                        Some((self.recorded(&delete.id), disposal))
                    }
                    _ => None,
                },
                _ => None,
            })
            .collect();
        let reads = in_parallel(unwanted.iter().map(|(target, _)| self.read(target, Channel::Managed)).collect()).await;
        let mut subjects: Vec<(&ObjectId, Disposal, Option<&Object>)> = Vec::new();
        let mut abandoned = Vec::new();
        for ((target, disposal), live) in unwanted.iter().zip(&reads) {
            match live {
                Ok(live) => subjects.push((&target.id, *disposal, live.as_ref())),
                Err(error) if self.gives_up_on(&target.id, error) => abandoned.push(&target.id),
                // Without this one the size of the loss is not known, so none of them goes.
                Err(error @ bowline_cluster::Error::Unreachable { .. }) => {
                    return Err(stop_at(Phase::Delete, &target.id, error));
                }
                Err(_) => {}
            }
        }

        let (fates, obstacles) = self.judge_when_claims_are_in(&subjects).await?;
        let mut verdicts = HashMap::new();
        for ((id, _, live), fate) in subjects.into_iter().zip(fates) {
            let fate = match fate {
                // Nothing deploys the other unit by itself, so the object must stay in sight until then.
                Fate::Handover(_) if self.engine.0.mode == Mode::CommandLine => Fate::Orphan(OrphanReason::Wanted),
                fate => fate,
            };
            self.settle(id, &fate, live);
            verdicts.insert(id.clone(), Ok((fate, live.cloned())));
        }
        let unread = unwanted.iter().zip(&reads).filter_map(|((target, _), read)| Some((target, read.as_ref().err()?)));
        verdicts.extend(unread.map(|(target, error)| (target.id.clone(), Err(error.to_string()))));
        abandoned.into_iter().for_each(|id| drop(verdicts.remove(id)));
        Ok(Verdicts { fates: verdicts, obstacles })
    }

    /// Waits, for a while, for the units that the objects may have moved to.
    async fn judge_when_claims_are_in(
        &self,
        subjects: &[(&ObjectId, Disposal, Option<&Object>)],
    ) -> Result<(Vec<Fate>, Vec<Obstacle>), Stop> {
        let deadline = Instant::now() + CLAIMS_WAIT;
        let mut is_caught_up = false;
        loop {
            let mut obstacles = self.engine.read(|registry| registry.obstacles(&self.unit));
            // A preview would wait in vain for the nested units that only the run after it applies.
            obstacles.retain(|obstacle| self.foresight.is_none() || !obstacle.is_passing());
            let fates = self.judge(&obstacles, |review| review.judge_all(subjects));
            let is_waiting = fates.iter().any(|fate| matches!(fate, Fate::Hold(Hold::Waiting { .. })));
            let doomed = subjects.iter().zip(&fates).find(|(_, fate)| matches!(fate, Fate::Delete(_)));
            if is_waiting && obstacles.iter().any(Obstacle::is_passing) && Instant::now() < deadline {
                let is_clear = |registry: &Registry| !registry.obstacles(&self.unit).iter().any(Obstacle::is_passing);
                let limit = deadline.saturating_duration_since(Instant::now());
                self.interruptible(self.engine.wait_until(limit, is_clear)).await?;
                is_caught_up = false;
            } else if let (Some(catch_up), Some(((id, ..), _)), false) =
                (self.engine.0.peers.get(), doomed, is_caught_up)
            {
                self.interruptible(catch_up()).await?.map_err(|error| stop_at(Phase::Delete, id, &error))?;
                is_caught_up = true;
            } else {
                if is_waiting {
                    self.engine.wake_when_obstacles_change(&self.unit, obstacles.clone());
                }
                return Ok((fates, obstacles));
            }
        }
    }

    /// An orphan is read again only when its watch says that something has happened to it.
    fn is_settled_orphan(&self, id: &ObjectId, disposal: Disposal) -> bool {
        let stays = |reason| disposal == Disposal::Orphan || !self.graph.conventions.reconsiders(reason);
        let is_orphan = |entry: &bowline_plan::Entry| {
            matches!(entry.state, State::Orphan { reason, .. } if stays(reason)) && !entry.approved
        };
        self.options.depth < Depth::Everything
            && self.account.read(|ledger| ledger.entries.get(id).is_some_and(is_orphan))
            && !self.engine.read(|registry| registry.is_shared(&self.unit, id))
            && self.lens(&self.recorded(id), Channel::Managed).recall().is_some()
    }
}
