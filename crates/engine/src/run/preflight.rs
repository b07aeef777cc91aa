//! Dry-running every change before the first write, and recording the intent to make them.

use std::collections::{HashMap, HashSet};

use bowline_cluster::{Error, Refusal};
use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_plan::apply::check_against_definition;
use bowline_plan::guards::crd_kind;
use bowline_plan::{Apply, Cause, Check, Nested, Phase, State, Step, StepId};

use super::examine::{Candidate, Examined, Reason};
use super::rehearse::{Rehearsed, refuses_change};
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

/// The objects that this run is going to write.
struct Changing<'a> {
    ids: Ids<'a>,
    names: HashSet<&'a str>,
    definitions: HashMap<GroupKind, &'a Object>,
    has_nested_unit: bool,
}

impl<'a> Changing<'a> {
    fn of(steps: impl Iterator<Item = &'a Apply> + Clone) -> Self {
        let objects = steps.clone().map(|step| &step.desired.object);
        Self {
            ids: steps.clone().map(|step| &step.desired.id).collect(),
            names: objects.clone().map(Object::name).collect(),
            definitions: objects.filter_map(|object| Some((crd_kind(object)?, object))).collect(),
            has_nested_unit: steps.into_iter().any(is_unit),
        }
    }

    fn has_namespace_of(&self, id: &ObjectId) -> bool {
        self.ids.contains(&ObjectId::new("", "Namespace", "", &id.namespace))
    }

    /// Admission says in words what it missed: a ServiceAccount, a class, a Role, a webhook's Service.
    fn is_missed_in(&self, refusal: &Refusal, own: &ObjectId) -> bool {
        let words: Vec<_> = refusal.message.split('"').skip(1).step_by(2).collect();
        let own_mentions = words.iter().filter(|word| **word == own.name).count();
        let is_prerequisite = |word: &&str| self.names.contains(word) && (*word != own.name || own_mentions > 1);
        let is_absence = ["not found", "does not exist", "was found"].iter().any(|it| refusal.message.contains(it));
        is_absence
            && (words.iter().any(is_prerequisite)
                || refusal.message.split(' ').any(|it| it != own.name && self.names.contains(it)))
    }
}

fn is_unit(step: &Apply) -> bool {
    matches!(step.nested, Some(Nested::Unit(_) | Nested::Elsewhere))
}

impl Run<'_> {
    pub(super) async fn preflight(&self) -> Result<HashMap<StepId, Plan>, Stop> {
        let (mut plans, mut pending, mut records, mut cleared) = (HashMap::new(), Vec::new(), Vec::new(), Ids::new());
        for (id, step) in self.graph.steps() {
            match step {
                Step::Delete(delete) if delete.cause == Cause::Declared => drop(cleared.insert(&delete.id)),
                Step::Apply(apply) if !cleared.contains(&apply.desired.id) && self.is_current(apply) => {
                    plans.insert(id, Plan::Current);
                }
                Step::Apply(apply) => pending.push((id, apply, cleared.contains(&apply.desired.id))),
                Step::WriteRecord(record) => records.push(record),
                _ => {}
            }
        }

        let attempts = pending.iter().map(|(_, step, is_cleared)| self.first_attempt(step, *is_cleared));
        let attempts: Vec<_> = in_parallel(attempts.collect()).await;
        let writes = pending.iter().zip(&attempts).filter(|(_, attempt)| attempt.as_ref().is_ok_and(Attempt::writes));
        let changing = Changing::of(writes.map(|((_, step, _), _)| *step).collect::<Vec<_>>().into_iter());
        let decided = pending.iter().zip(attempts).map(|((_, step, _), attempt)| self.decide(step, attempt, &changing));
        let decided = in_parallel(decided.collect()).await;
        let checked =
            in_parallel(records.into_iter().map(|record| self.check_record(record, &changing)).collect()).await;

        let mut intents = Vec::new();
        let mut stops: Vec<_> = checked.into_iter().filter_map(Result::err).collect();
        for ((id, step, _), result) in pending.into_iter().zip(decided) {
            match result {
                Ok((plan, intent)) => {
                    intents.extend(intent.map(|nonce| (step, nonce)));
                    plans.insert(id, plan);
                }
                Err(stop) => stops.push(stop),
            }
        }
        if !stops.is_empty() {
            stops.into_iter().for_each(|stop| _ = self.note(Err(stop)));
            return Err(Stop::Reported);
        }
        if !intents.is_empty() {
            self.account.edit(|ledger| intents.into_iter().for_each(|(step, nonce)| ledger.intend(step, nonce)));
        }
        // Claims and intents both: neither may be lost once anything has been written.
        if !changing.ids.is_empty() {
            self.account.save().await?;
        }
        Ok(plans)
    }

    /// Examines and rehearses one object, again if it changes in between.
    pub(super) async fn attempt(&self, step: &Apply, phase: Phase) -> Result<Attempt, Stop> {
        for _ in 0..RACES {
            let candidate = match self.examine(step, phase).await? {
                Examined::Left(reason, live) => return Ok(Attempt::Planned(Plan::Left(reason, live))),
                Examined::Candidate(candidate) => candidate,
            };
            match self.rehearse(step, &candidate).await {
                Ok(Rehearsed::Raced) => {}
                Ok(rehearsed) => return Ok(Attempt::Planned(Plan::Rehearsed(candidate, rehearsed))),
                Err(error) => return Ok(Attempt::Refused(candidate, error)),
            }
        }
        Err(Stop::Failed(failure(phase, &step.desired.object, "it keeps changing between the read and the dry run")))
    }

    /// `is_cleared`: an earlier step deletes the object, so it must be acceptable as a new one.
    async fn first_attempt(&self, step: &Apply, is_cleared: bool) -> Result<Attempt, Stop> {
        if !is_cleared {
            return self.attempt(step, Phase::Preflight).await;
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
    ) -> Result<(Plan, Option<bowline_plan::Nonce>), Stop> {
        match attempt? {
            Attempt::Planned(plan) => {
                let intent = match &plan {
                    Plan::Rehearsed(candidate, Rehearsed::Create | Rehearsed::Update(_)) => {
                        self.intent(step, candidate)
                    }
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
    pub(super) fn intent(&self, step: &Apply, candidate: &Candidate) -> Option<bowline_plan::Nonce> {
        let proves = |state: &State| match state {
            State::Intended { nonce } => *nonce == candidate.mark.nonce,
            state => candidate.live.as_ref().is_some_and(|live| state.uid() == Some(live.uid())),
        };
        let is_proven =
            self.account.read(|ledger| ledger.entries.get(&step.desired.id).is_some_and(|it| proves(&it.state)));
        (candidate.is_holder() && !is_proven).then(|| candidate.mark.nonce.clone())
    }

    /// `Ok` when something else in this change may remove the cause of the refusal, and the object's schema is sound.
    async fn excuse(
        &self,
        step: &Apply,
        candidate: &Candidate,
        error: &Error,
        changing: &Changing<'_>,
    ) -> Result<(), String> {
        let (id, object) = (&step.desired.id, &step.desired.object);
        if let Some(definition) = changing.definitions.get(&id.group_kind()) {
            return check_against_definition(object, definition);
        }
        let is_excused = match error {
            Error::UnknownKind { served, .. } => {
                let was_excused =
                    self.account.read(|ledger| ledger.entries.get(id).is_some_and(|it| it.state.uid().is_none()));
                let may_be_installed = changing.has_nested_unit || (was_excused && self.graph.applies().any(is_unit));
                step.check == Check::Schema || (served.is_empty() && may_be_installed)
            }
            // An earlier step may delete what has the port or address.
            Error::Refused(refusal) if refusal.is_allocation_clash() => step.check == Check::Schema,
            Error::Refused(refusal) if is_about_the_manifest(refusal) => false,
            Error::Refused(refusal) if changing.has_namespace_of(id) && refusal.code == 404 => {
                return self.check_elsewhere(step, candidate).await;
            }
            Error::Refused(refusal) => {
                let is_admission = refusal.code == 403 || refusal.is_policy_denial();
                step.check == Check::Schema
                    || (is_admission && changing.has_namespace_of(id))
                    || changing.is_missed_in(refusal, id)
            }
            _ => false,
        };
        if is_excused { Ok(()) } else { Err(advise(error, candidate)) }
    }

    /// The server validates only in a namespace that exists. What admission says about that other one does not count.
    async fn check_elsewhere(&self, step: &Apply, candidate: &Candidate) -> Result<(), String> {
        let mut object = self.creation(step, &candidate.mark);
        object.set_metadata("namespace", Some("default".into()));
        match self.cluster().apply(&object, self.write().dry_run()).await {
            Err(Error::Refused(refusal)) if is_about_the_manifest(&refusal) => Err(refusal.to_string()),
            _ => Ok(()),
        }
    }

    async fn check_record(&self, record: &Object, changing: &Changing<'_>) -> Result<(), Stop> {
        match self.cluster().apply(record, self.write().dry_run()).await {
            Err(error) if !(error.has_code(404) && changing.has_namespace_of(&record.id())) => {
                Err(Stop::Failed(failure(Phase::Preflight, record, error)))
            }
            _ => Ok(()),
        }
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

/// No other object can make such a refusal go away.
fn is_about_the_manifest(refusal: &Refusal) -> bool {
    refusal.is_schema_mismatch() || (matches!(refusal.code, 400 | 413 | 422) && !refusal.is_policy_denial())
}

/// The refusal, with the next step where it is not plain.
pub(super) fn advise(error: &Error, candidate: &Candidate) -> String {
    match error {
        Error::UnknownKind { served, .. } if served.is_empty() => {
            format!(
                "{error}; check apiVersion and kind, or install its CRD first, in this unit or one that it depends on"
            )
        }
        _ if candidate.live.is_some() && refuses_change(error) && error.to_string().contains("immutable") => {
            format!("{error}; restore the old value, or force the object to be recreated")
        }
        _ => error.to_string(),
    }
}
