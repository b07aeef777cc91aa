//! The `Apply` step: carrying out what preflight planned, and planning again if the object has changed since.

use std::time::Duration;

use bowline_cluster::{Error, Patch, Write};
use bowline_manifest::Object;
use bowline_plan::apply::Managers;
use bowline_plan::registry::Incarnation;
use bowline_plan::{Action, Apply, Contest, Nested, OwnerMark, Phase, Role, Target};
use jiff::Timestamp;

use super::examine::{Candidate, Reason};
use super::preflight::{Attempt, Plan, intend};
use super::prerequisites::advise;
use super::rehearse::{Rehearsed, Update};
use super::{Presence, RACES, Run, Stop, failure, look_again};
use crate::tracker::Channel;

/// Between tries of an object whose prerequisite was applied a moment ago, and may not have taken effect yet.
const SETTLING: [Duration; 5] = [
    Duration::from_millis(50),
    Duration::from_millis(150),
    Duration::from_millis(400),
    Duration::from_millis(1000),
    Duration::from_millis(2000),
];

const WEBHOOK_PAUSE: Duration = Duration::from_secs(1);

/// Why a plan did not work out.
enum Miss {
    /// The object is no longer as it was read.
    Raced,
    Refused(Error),
    Stop(Stop),
}

impl From<Error> for Miss {
    fn from(error: Error) -> Self {
        let is_other_object = error.refusal().is_some_and(|it| it.message.contains("metadata.uid"));
        if error.is_conflict() || is_other_object { Self::Raced } else { Self::Refused(error) }
    }
}

impl From<Stop> for Miss {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl Run<'_> {
    pub(super) async fn apply(&self, step: &Apply, plan: Plan) -> Result<(), Stop> {
        let fail = |cause: String| Stop::Failed(failure(Phase::Apply, &step.desired.object, cause));
        let (mut attempt, mut races, mut pauses) = (Attempt::Planned(plan), 0..RACES, SETTLING.iter());
        let (began, mut has_told) = (tokio::time::Instant::now(), false);
        loop {
            let (miss, candidate) = match attempt {
                Attempt::Planned(Plan::Current) => break self.finish(step, Presence::Managed, None),
                Attempt::Planned(Plan::Left(Reason::Excluded, Some(live))) if self.is_owed_marks(&live) => {
                    match self.mark(&live, &OwnerMark { unit: self.unit.clone(), nonce: self.nonce.clone() }).await {
                        Ok(marked) => break self.leave(step, Reason::Excluded, Some(&marked)),
                        Err(error) => (error.into(), None),
                    }
                }
                Attempt::Planned(Plan::Left(reason, live)) => break self.leave(step, reason, live.as_ref()),
                Attempt::Planned(Plan::Later) => (Miss::Raced, None),
                Attempt::Planned(Plan::Rehearsed(candidate, rehearsed)) => {
                    match self.carry_out(step, &candidate, rehearsed).await {
                        Ok(()) => break,
                        Err(miss) => (miss, Some(candidate)),
                    }
                }
                Attempt::Refused(candidate, error) => (Miss::Refused(error), Some(candidate)),
            };
            match miss {
                Miss::Stop(stop) => return Err(stop),
                Miss::Refused(error) if self.drops_more(step, &error) => {}
                Miss::Refused(error) if is_webhook_down(&error) && began.elapsed() < self.options.webhook_wait => {
                    if !std::mem::replace(&mut has_told, true) {
                        self.tell(|| bowline_plan::Progress::Waiting(step.desired.id.clone(), error.to_string()));
                    }
                    self.interruptible(tokio::time::sleep(WEBHOOK_PAUSE)).await?;
                }
                Miss::Raced if races.next().is_some() => {}
                Miss::Raced => return Err(fail("it keeps changing while it is being written".into())),
                Miss::Refused(error) => match pauses.next().filter(|_| may_settle(&error)) {
                    Some(pause) => self.interruptible(tokio::time::sleep(*pause)).await?,
                    None => return Err(fail(candidate.map_or_else(|| error.to_string(), |it| advise(&error, &it)))),
                },
            }
            attempt = self.attempt(step, Phase::Apply).await?;
        }
        Ok(())
    }

    /// Without the marks, an object that was taken in could not be pruned when its time comes.
    fn is_owed_marks(&self, live: &Object) -> bool {
        let is_recorded =
            |entry: &bowline_plan::Entry| entry.state.is_in_force() && entry.state.uid() == Some(live.uid());
        self.graph.conventions.marks_left_objects
            && OwnerMark::read(live).is_none()
            && self.account.read(|ledger| ledger.entries.get(&live.id()).is_some_and(is_recorded))
    }

    async fn carry_out(&self, step: &Apply, candidate: &Candidate, rehearsed: Rehearsed) -> Result<(), Miss> {
        match (rehearsed, &candidate.live) {
            (Rehearsed::Left(reason), live) => self.leave(step, reason, live.as_ref()),
            (Rehearsed::Unchanged, Some(live)) => {
                self.fights.lock().in_order(&step.desired.id);
                self.own(step, live);
            }
            (Rehearsed::Create, _) => {
                let action = if self.was_applied(step) { Action::Restored } else { Action::Created };
                self.create(step, candidate, action).await?;
            }
            (Rehearsed::Update(update), Some(live)) => self.update(step, candidate, live, *update).await?,
            (Rehearsed::Replace(whole), _) => {
                self.record_intent(step, candidate).await?;
                let written = self.record_write(step, self.cluster().replace(&whole, self.write())).await?;
                self.own(step, &written);
                self.report_write(step, Action::Configured);
            }
            (Rehearsed::Mark, Some(live)) => {
                self.record_intent(step, candidate).await?;
                let marked = self.mark(live, &candidate.mark).await?;
                self.account.edit(|ledger| ledger.own(step, &self.graph.conventions, marked.uid()));
                // Whether it has drifted is still to be seen.
                return Err(Miss::Raced);
            }
            (Rehearsed::Recreate, Some(live)) => {
                if self.make_way(step, live).await? {
                    let (mark, claim) =
                        (OwnerMark { nonce: self.nonce.clone(), ..candidate.mark.clone() }, candidate.claim.clone());
                    self.create(step, &Candidate { live: None, mark, claim, adjusted: None }, Action::Recreated)
                        .await?;
                } else {
                    self.finish(step, Presence::Exempt, None);
                }
            }
            (Rehearsed::Migrate, Some(live)) => {
                let mut managers = Managers::of(live);
                managers.move_to(step.desired.object.api_version());
                self.store_managers(live, &managers).await?;
                return Err(Miss::Raced);
            }
            _ => return Err(Miss::Raced),
        }
        Ok(())
    }

    async fn create(&self, step: &Apply, candidate: &Candidate, action: Action) -> Result<(), Miss> {
        self.record_intent(step, candidate).await?;
        let written = self.send(step, &self.creation(step, &candidate.mark), self.write()).await?;
        self.own(step, &written);
        self.report_write(step, action);
        Ok(())
    }

    async fn update(&self, step: &Apply, candidate: &Candidate, live: &Object, update: Update) -> Result<(), Miss> {
        self.record_intent(step, candidate).await?;
        let prepared = match &update.managers {
            Some(managers) => Some(self.store_managers(live, managers).await?),
            None => None,
        };
        let mut payload = self.payload(step, candidate);
        payload.set_metadata("uid", Some(live.uid().into()));
        // The holder's own write is right whatever else has happened. Any other rests on what was read.
        let is_unconditional = step.ignore.is_empty() && step.rebase.is_none() && step.arbiter.is_none();
        if !(candidate.is_holder() && OwnerMark::read(live).as_ref() == Some(&candidate.mark) && is_unconditional) {
            payload.set_metadata("resourceVersion", Some(prepared.as_ref().unwrap_or(live).resource_version().into()));
        }
        let write = self.write_for(candidate);
        let written = match (self.send(step, &payload, write).await, update.fallback, prepared) {
            (Err(Miss::Refused(error)), Some(fallback), Some(prepared)) if error.has_code(422) => {
                // A field that was set by hand cannot be removed. It stays, and belongs to nobody.
                let restored = self.store_managers(&prepared, &fallback).await?;
                payload.set_metadata("resourceVersion", Some(restored.resource_version().into()));
                self.send(step, &payload, write).await?
            }
            (written, ..) => written?,
        };
        if candidate.is_holder() {
            self.own(step, &written);
        } else {
            self.leave(step, Reason::Shared, Some(&written));
        }
        update.action.into_iter().for_each(|action| self.report_write(step, action));
        Ok(())
    }

    async fn record_intent(&self, step: &Apply, candidate: &Candidate) -> Result<(), Stop> {
        if let Some(nonce) = self.intent(step, candidate) {
            self.account.edit(|ledger| intend(ledger, step, nonce, candidate.live.is_some()));
            self.account.save().await?;
        }
        Ok(())
    }

    async fn store_managers(&self, live: &Object, managers: &Managers) -> Result<Object, Error> {
        self.cluster().patch(live, &Patch::Json(managers.patch(live)), self.write()).await
    }

    async fn send(&self, step: &Apply, payload: &Object, write: Write<'_>) -> Result<Object, Miss> {
        self.record_write(step, self.cluster().apply(payload, write)).await
    }

    async fn record_write(
        &self,
        step: &Apply,
        write: impl Future<Output = Result<Object, Error>>,
    ) -> Result<Object, Miss> {
        let lens = self.lens(&Target::from(&*step.desired), Channel::Managed);
        let start = lens.start_read();
        let written = write.await?;
        lens.record(start, Some(&written));
        Ok(written)
    }

    /// Whether an absent object was there as wanted, so that its absence is drift.
    pub(super) fn was_applied(&self, step: &Apply) -> bool {
        let id = &step.desired.id;
        let is_same =
            self.account.read(|ledger| ledger.entries.get(id).and_then(|it| it.digest)) == Some(step.desired.digest);
        is_same && step.role == Role::Managed && !super::examine::expires(&step.desired.object)
    }

    fn report_write(&self, step: &Apply, action: Action) {
        let object = step.desired.id.clone();
        if action == Action::Recreated {
            self.outcome.lock().changes.retain(|change| change.object != object);
        }
        let contest = match action.clone() {
            Action::Reverted { fields, manager } => Some(Contest { object: object.clone(), fields, manager }),
            Action::Restored => Some(Contest::over_existence(&object)),
            _ => None,
        };
        contest.into_iter().for_each(|contest| self.fights.lock().repaired(contest, Timestamp::now()));
        self.report(&object, action);
    }

    fn own(&self, step: &Apply, live: &Object) {
        self.account.edit(|ledger| ledger.own(step, &self.graph.conventions, live.uid()));
        self.lens(&Target::from(&*step.desired), Channel::Managed).verify(Some(Self::expectation(step)));
        self.finish(step, Presence::Managed, Some(live));
    }

    fn leave(&self, step: &Apply, reason: Reason, live: Option<&Object>) {
        let id = &step.desired.id;
        let has_entry = self.account.read(|ledger| ledger.entries.contains_key(id));
        let will_return = live.is_none() && matches!(reason, Reason::Expired | Reason::Contested | Reason::Drifted);
        if has_entry && !will_return {
            self.account.edit(|ledger| ledger.leave(step, &self.graph.conventions, live));
        }
        self.lens(&Target::from(&*step.desired), Channel::Managed).verify(None);
        let mut outcome = self.outcome.lock();
        let presence = match reason {
            Reason::Shared | Reason::Contested | Reason::Expired | Reason::Drifted => Presence::Managed,
            Reason::Excluded => Presence::Exempt,
            Reason::Paused(until) => {
                outcome.paused.push((id.clone(), until));
                look_again(&mut outcome, until);
                Presence::Managed
            }
            Reason::Conflict(conflict) => {
                outcome.conflicts.push(*conflict);
                Presence::Lost
            }
        };
        drop(outcome);
        self.finish(step, presence, live);
    }

    fn finish(&self, step: &Apply, presence: Presence, written: Option<&Object>) {
        let target = Target::from(&*step.desired);
        if matches!(step.nested, Some(Nested::Unit(_) | Nested::Source)) {
            let incarnation = written.map(Incarnation::of);
            self.engine.update(|registry| registry.nested_applied_by(&self.unit, &target.id, incarnation));
        }
        self.applied.lock().insert(target.id.clone(), (presence, target));
    }
}

fn is_webhook_down(error: &Error) -> bool {
    error.refusal().is_some_and(|refusal| refusal.is_webhook_failure())
}

/// Whether the refusal is of the sort that a prerequisite ends once it has taken effect.
fn may_settle(error: &Error) -> bool {
    matches!(error, Error::UnknownKind { .. }) || error.refusal().is_some_and(|it| it.message.contains("not found"))
}
