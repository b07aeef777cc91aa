//! A run that writes nothing: its preflight and its guards' verdicts, as effects.

use std::collections::{HashMap, HashSet};

use bowline_manifest::{Object, ObjectId};
use bowline_plan::apply::is_adoption;
use bowline_plan::guards::Scrutiny;
use bowline_plan::{Action, Apply, Cause, Delete, Effect, Fate, OwnerMark, Phase, Preview, Prospect, Role, Step};
use parking_lot::Mutex;

use super::examine::{Claim, Reason};
use super::preflight::Plan;
use super::rehearse::Rehearsed;
use super::{Run, Stop, stop_at};
use crate::tracker::Channel;

/// How an object was read, and what the server's dry run made of it.
type States = (Option<Object>, Option<Object>);

/// What only a preview keeps.
#[derive(Default)]
pub(super) struct Foresight {
    seen: Mutex<HashMap<ObjectId, States>>,
    /// The UIDs of the objects that would have been deleted by now.
    pub(super) gone: Mutex<HashSet<String>>,
}

impl Run<'_> {
    pub(super) fn foresee(&self, step: &Apply, live: Option<&Object>, result: Option<&Object>) {
        if let Some(foresight) = &self.foresight {
            foresight.seen.lock().insert(step.desired.id.clone(), (live.cloned(), result.cloned()));
        }
    }

    /// The run's account must be a draft, which stores and publishes nothing.
    pub(crate) async fn preview(mut self) -> Preview {
        self.foresight = Some(Foresight::default());
        let mut plans = self.survey().await.plans;
        let (mut effects, mut cleared) = (Vec::<Effect>::new(), HashSet::new());
        let mut walk = self.graph.walk();
        let mut reached = HashSet::new();
        while let Some((id, _)) = walk.next_step() {
            reached.insert(id);
            walk.finish(id, bowline_plan::End::Succeeded);
        }
        for (id, step) in self.graph.steps().filter(|(id, _)| reached.contains(id)) {
            match step {
                Step::Apply(apply) => {
                    let Some(plan) = plans.remove(&id) else { continue };
                    let is_cleared = cleared.contains(&apply.desired.id);
                    if is_cleared {
                        effects.retain(|it| it.object != apply.desired.id || it.prospect != Prospect::Delete);
                    }
                    effects.push(self.effect_of_apply(apply, plan, is_cleared));
                }
                // A hook that is cleared away after its run is shown as the run.
                Step::Delete(delete) if delete.cause == Cause::Declared && is_shown(&effects, &delete.id) => {}
                Step::Delete(delete) => {
                    cleared.extend((delete.cause == Cause::Declared).then_some(&delete.id));
                    match self.effect_of_delete(delete).await {
                        Ok(effect) => effects.extend(effect),
                        Err(stop) => _ = self.note(Err(stop)),
                    }
                }
                _ => {}
            }
        }
        let mut outcome = self.outcome.into_inner();
        outcome.yielded.sort();
        Preview { effects, failures: outcome.failures, conflicts: outcome.conflicts, yielded: outcome.yielded }
    }

    fn effect_of_apply(&self, step: &Apply, plan: Plan, is_cleared: bool) -> Effect {
        let id = &step.desired.id;
        let seen = self.foresight.as_ref().and_then(|it| it.seen.lock().remove(id));
        let (live, result) = seen.unwrap_or_default();
        let is_new = |live: &Object| self.account.read(|ledger| is_adoption(ledger, live));
        let result = if matches!(plan, Plan::Rehearsed(_, Rehearsed::Mark)) { live.clone() } else { result };
        let prospect = match plan {
            Plan::Current => Prospect::Unchanged,
            Plan::Left(reason, _) | Plan::Rehearsed(_, Rehearsed::Left(reason)) => {
                if let Reason::Conflict(conflict) = reason {
                    self.outcome.lock().conflicts.push(*conflict);
                }
                Prospect::Leave
            }
            _ if live.is_none() => Prospect::Create,
            _ if is_cleared => Prospect::Recreate,
            _ if self.is_kept_by_other(step, live.as_ref()) => Prospect::Leave,
            Plan::Rehearsed(_, Rehearsed::Recreate) => self.prospect_of_replacing(step, live.as_ref()),
            Plan::Rehearsed(candidate, _) if matches!(candidate.claim, Claim::Successor(_)) => Prospect::Adopt,
            _ if live.as_ref().is_some_and(is_new) => Prospect::Adopt,
            Plan::Rehearsed(_, Rehearsed::Update(update)) => match update.action {
                Some(Action::Configured | Action::Reverted { .. }) => Prospect::Update,
                _ => Prospect::Unchanged,
            },
            Plan::Rehearsed(_, Rehearsed::Unchanged | Rehearsed::Mark) => Prospect::Unchanged,
            // The dry run found nothing to change, and an earlier step may yet alter that.
            Plan::Later if result.is_some() => Prospect::Unchanged,
            Plan::Rehearsed(..) | Plan::Later => Prospect::Update,
        };
        let result = result.or_else(|| prospect.writes().then(|| step.desired.object.clone()));
        Effect { object: id.clone(), role: step.role, prospect, origin: step.desired.origin(), live, result }
    }

    /// A unit that only previews has published no claim, so its standing has not shown that another holds the object.
    fn is_kept_by_other(&self, step: &Apply, live: Option<&Object>) -> bool {
        let id = &step.desired.id;
        let Some(holder) = live.and_then(OwnerMark::read).map(|mark| mark.unit) else { return false };
        self.engine.read(|registry| {
            let is_unclaimed = registry.ledger(&self.unit).is_none_or(|it| !it.claims.objects.contains_key(id));
            let theirs = registry.ledger(&holder).and_then(|it| it.claims.objects.get(id));
            let Some(theirs) = theirs.filter(|_| is_unclaimed && holder != self.unit) else { return false };
            if theirs.digest != step.desired.digest {
                self.outcome.lock().conflicts.push(registry.conflict(id, Some(&holder), &self.unit));
            }
            true
        })
    }

    fn prospect_of_replacing(&self, step: &Apply, live: Option<&Object>) -> Prospect {
        match self.judge(&[], |review| self.judge_making_way(review, step, live)) {
            Fate::Hold(hold) => Prospect::Hold(hold),
            _ => Prospect::Recreate,
        }
    }

    async fn effect_of_delete(&self, step: &Delete) -> Result<Option<Effect>, Stop> {
        let id = &step.id;
        let (fate, live) = match step.cause {
            Cause::Declared => {
                let live = self.read(&self.recorded(id), Channel::Managed).await;
                let live = live.map_err(|error| stop_at(Phase::Delete, id, error))?;
                match self.judge(&[], |review| review.judge_declared(live.as_ref())) {
                    Fate::Taken(holder) => return Err(stop_at(Phase::Delete, id, format!("it belongs to {holder}"))),
                    fate => (fate, live),
                }
            }
            Cause::Unwanted(_) => match self.verdicts().await?.fates.get(id) {
                Some(verdict) => verdict.clone().map_err(|cause| stop_at(Phase::Delete, id, cause))?,
                None => return Ok(None),
            },
        };
        let Some(object) = &live else { return Ok(None) };
        let prospect = match fate {
            Fate::Gone | Fate::Taken(_) => return Ok(None),
            Fate::Handover(unit) => Prospect::Handover(unit),
            Fate::Orphan(reason) => Prospect::Orphan(reason),
            Fate::Hold(hold) => Prospect::Hold(hold),
            Fate::Terminating | Fate::Delete(Scrutiny::Waived) => Prospect::Delete,
            Fate::Delete(Scrutiny::Needed) => {
                self.look_before_deleting(object).await.map_or(Prospect::Delete, Prospect::Hold)
            }
        };
        if let Some(foresight) = self.foresight.as_ref().filter(|_| prospect == Prospect::Delete) {
            foresight.gone.lock().insert(object.uid().to_owned());
        }
        let role = self.account.read(|ledger| ledger.entries.get(id).map_or(Role::Managed, |entry| entry.role));
        let origin = self.account.read(|ledger| ledger.entries.get(id)?.origin.clone());
        Ok(Some(Effect { object: id.clone(), role, prospect, origin, live, result: None }))
    }
}

fn is_shown(effects: &[Effect], id: &ObjectId) -> bool {
    effects.iter().rev().any(|effect| effect.object == *id)
}
