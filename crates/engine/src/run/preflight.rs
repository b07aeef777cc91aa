//! Dry-running every change before the first write, and recording the intent to make them.

use std::collections::{BTreeMap, HashMap};

use bowline_cluster::Error;
use bowline_manifest::Object;
use bowline_plan::{Apply, Cause, Check, Ledger, Nonce, Phase, State, Step, StepId};

use super::examine::{Candidate, Examined, Reason};
use super::prerequisites::Changing;
use super::rehearse::Rehearsed;
use super::{Ids, RACES, Run, Stop, failure, in_parallel};

/// What an `Apply` step will do when its turn comes.
pub(super) enum Plan {
    Current,
    Left(Reason, Option<Object>),
    Rehearsed(Box<Candidate>, Rehearsed),
    /// It depends on what earlier steps do, so it is looked at again then.
    Later,
}

/// A plan, or the refusal that the rest of the change may yet excuse.
pub(super) enum Attempt {
    Planned(Plan),
    Refused(Box<Candidate>, Error),
}

/// What the dry runs have found. Their failures are in the outcome.
pub(super) struct Survey<'a> {
    pub(super) plans: HashMap<StepId, Plan>,
    /// With each nonce, whether the object exists.
    intents: Vec<(&'a Apply, Nonce, bool)>,
    has_passed: bool,
    has_writes: bool,
}

impl<'a> Run<'a> {
    pub(super) async fn preflight(&self) -> Result<HashMap<StepId, Plan>, Stop> {
        let Survey { plans, intents, has_passed, has_writes } = self.survey().await;
        if !has_passed {
            return Err(Stop::Reported);
        }
        if !intents.is_empty() {
            self.account.edit(|ledger| {
                intents.into_iter().for_each(|(step, nonce, exists)| intend(ledger, step, nonce, exists))
            });
        }
        // Claims and intents both: neither may be lost once anything has been written.
        if has_writes {
            self.account.save().await?;
        }
        Ok(plans)
    }

    pub(super) async fn survey(&self) -> Survey<'a> {
        let (mut plans, mut pending, mut records, mut cleared) =
            (HashMap::new(), Vec::new(), BTreeMap::new(), Ids::new());
        for (id, step) in self.graph.steps() {
            match step {
                Step::Delete(delete) if delete.cause == Cause::Declared => drop(cleared.insert(&delete.id)),
                Step::Apply(apply) if !cleared.contains(&apply.desired.id) && self.is_current(apply) => {
                    plans.insert(id, Plan::Current);
                }
                Step::Apply(apply) => pending.push((id, apply, cleared.contains(&apply.desired.id))),
                // The first state of a record speaks for its later ones.
                Step::WriteRecord(record) => drop(records.entry(record.id()).or_insert((id, record))),
                _ => {}
            }
        }

        // A record that is written before all else is its own trial.
        records.retain(|_, (id, _)| self.foresight.is_some() || !self.graph.hinges_on(*id));

        let attempts = pending.iter().map(|(_, step, is_cleared)| self.first_attempt(step, *is_cleared));
        let attempts: Vec<_> = in_parallel(attempts.collect()).await;
        let writes = pending.iter().zip(&attempts).filter(|(_, attempt)| attempt.as_ref().is_ok_and(Attempt::writes));
        let changing = Changing::of(writes.map(|((_, step, _), _)| *step).collect());
        let decided = pending.iter().zip(attempts).map(|((_, step, _), attempt)| self.decide(step, attempt, &changing));
        let decided = in_parallel(decided.collect()).await;
        let checked =
            in_parallel(records.into_values().map(|(_, record)| self.check_record(record, &changing)).collect()).await;

        let mut intents = Vec::new();
        let mut stops: Vec<_> = checked.into_iter().filter_map(Result::err).collect();
        for ((id, step, _), result) in pending.into_iter().zip(decided) {
            match result {
                Ok((plan, intent)) => {
                    let exists = !matches!(plan, Plan::Rehearsed(_, Rehearsed::Create));
                    intents.extend(intent.map(|nonce| (step, nonce, exists)));
                    plans.insert(id, plan);
                }
                Err(stop) => stops.push(stop),
            }
        }
        let has_passed = stops.is_empty();
        stops.into_iter().for_each(|stop| _ = self.note(Err(stop)));
        Survey { plans, intents, has_passed, has_writes: !changing.is_empty() }
    }

    /// Examines and rehearses one object, again if it changes in between.
    pub(super) async fn attempt(&self, step: &Apply, phase: Phase) -> Result<Attempt, Stop> {
        let mut races = 0..RACES;
        loop {
            let mut candidate = match self.examine(step, phase).await? {
                Examined::Left(reason, live) => return Ok(Attempt::Planned(Plan::Left(reason, live))),
                Examined::Candidate(candidate) => candidate,
            };
            match self.rehearse(step, &mut candidate).await {
                Ok(Rehearsed::Raced) if races.next().is_some() => {}
                Ok(Rehearsed::Raced) => break,
                Err(error) if self.drops_more(step, &error) => {}
                Ok(rehearsed) => return Ok(Attempt::Planned(Plan::Rehearsed(candidate, rehearsed))),
                Err(error) => return Ok(Attempt::Refused(candidate, error)),
            }
        }
        Err(Stop::Failed(failure(phase, &step.desired.object, "it keeps changing between the read and the dry run")))
    }

    /// `is_cleared`: an earlier step deletes the object, so it must be acceptable as a new one.
    async fn first_attempt(&self, step: &Apply, is_cleared: bool) -> Result<Attempt, Stop> {
        if !is_cleared {
            return match self.try_as_new(step).await {
                Some(candidate) => Ok(Attempt::Planned(Plan::Rehearsed(candidate, Rehearsed::Create))),
                None => Box::pin(self.attempt(step, Phase::Preflight)).await,
            };
        }
        Ok(match self.examine(step, Phase::Preflight).await? {
            Examined::Left(..) => Attempt::Planned(Plan::Later),
            Examined::Candidate(candidate) => match self.check_as_new(step, &candidate.mark).await {
                Ok(()) => Attempt::Planned(Plan::Later),
                Err(error) => Attempt::Refused(candidate, error),
            },
        })
    }

    /// The final plan for a step, with the nonce to record as its intent if it needs one.
    async fn decide(
        &self,
        step: &Apply,
        attempt: Result<Attempt, Stop>,
        changing: &Changing<'_>,
    ) -> Result<(Plan, Option<Nonce>), Stop> {
        match attempt? {
            // An earlier step may delete or change it.
            Attempt::Planned(Plan::Rehearsed(_, Rehearsed::Unchanged)) if step.check == Check::Schema => {
                Ok((Plan::Later, None))
            }
            Attempt::Planned(plan) => {
                let intent = match &plan {
                    Plan::Rehearsed(
                        candidate,
                        Rehearsed::Create | Rehearsed::Update(_) | Rehearsed::Replace(_) | Rehearsed::Mark,
                    ) => self.intent(step, candidate),
                    _ => None,
                };
                Ok((plan, intent))
            }
            Attempt::Refused(candidate, error) => {
                let excused = self.excuse(step, &candidate, &error, changing).await;
                excused.map_err(|cause| Stop::Failed(failure(Phase::Preflight, &step.desired.object, cause)))?;
                let intent = self.intent(step, &candidate);
                Ok((
                    if candidate.live.is_some() { Plan::Later } else { Plan::Rehearsed(candidate, Rehearsed::Create) },
                    intent,
                ))
            }
        }
    }

    /// The nonce to record, unless the ledger can already prove that the written object is the unit's.
    pub(super) fn intent(&self, step: &Apply, candidate: &Candidate) -> Option<Nonce> {
        let proves = |state: &State| match state {
            State::Intended { nonce } => *nonce == candidate.mark.nonce,
            state => candidate.live.as_ref().is_some_and(|live| state.uid() == Some(live.uid())),
        };
        let is_proven =
            self.account.read(|ledger| ledger.entries.get(&step.desired.id).is_some_and(|it| proves(&it.state)));
        (candidate.is_holder() && !is_proven).then(|| candidate.mark.nonce.clone())
    }
}

pub(super) fn intend(ledger: &mut Ledger, step: &Apply, nonce: Nonce, exists: bool) {
    ledger.intend(step, nonce);
    if exists {
        ledger.inherit(&step.desired.id);
    }
}

impl Attempt {
    fn writes(&self) -> bool {
        !matches!(
            self,
            Self::Planned(
                Plan::Current | Plan::Left(..) | Plan::Rehearsed(_, Rehearsed::Unchanged | Rehearsed::Left(_))
            )
        )
    }
}
