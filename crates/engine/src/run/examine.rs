//! The first look at a wanted object: is it the unit's to write at all?

use std::sync::atomic::Ordering;

use bowline_cluster::{Error, LedgerStore};
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::health::Health;
use bowline_plan::registry::{Standing, UNIT_ELSEWHERE};
use bowline_plan::{
    Apply, Conflict, Drift, Flag, Override, OwnerMark, Phase, Role, State, Target, UnitId, When, command_line, marks,
};
use jiff::Timestamp;

use super::rehearse::CREATE_ONLY;
use super::{CLAIMS_WAIT, Depth, Run, Stop, failure};
use crate::tracker::{Channel, Reading};

/// The field manager of each kind of unit. An object that passes to another kind keeps no field of the last.
const UNIT_MANAGERS: [(&str, &str); 6] = [
    ("App", "kapp"),
    ("HelmRelease", "helm-controller"),
    ("KluctlDeployment", "kluctl"),
    ("Kustomization", "kustomize-controller"),
    (command_line::KAPP_APP, "kapp"),
    (command_line::KLUCTL_TARGET, "kluctl"),
];

pub(super) enum Examined {
    Left(Reason, Option<Object>),
    Candidate(Box<Candidate>),
}

/// Why a wanted object is not written.
pub(super) enum Reason {
    /// The manifest or the live object says so.
    Excluded,
    Paused(Timestamp),
    /// A Job that finished and was removed by its TTL.
    Expired,
    /// Another unit holds it, and it is as both want it.
    Shared,
    Conflict(Box<Conflict>),
    /// Repairs are backing off from a fight.
    Contested,
    /// The step does not repair drift.
    Drifted,
}

pub(super) struct Candidate {
    pub(super) live: Option<Object>,
    /// The mark to write.
    pub(super) mark: OwnerMark,
    pub(super) claim: Claim,
    /// The step's object once it has been rebased, or has yielded fields.
    pub(super) adjusted: Option<Object>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Claim {
    Holder,
    Successor(UnitId),
    /// The marks stay the holder's. The unit writes only if the holder has not brought the object up to date.
    Sharer,
    /// A unit of another controller holds it, so the unit never writes it.
    Outsider,
}

impl Candidate {
    pub(super) fn is_holder(&self) -> bool {
        matches!(self.claim, Claim::Holder | Claim::Successor(_))
    }

    /// The field manager of the unit from which the object is taken.
    pub(super) fn predecessor(&self) -> Option<&'static str> {
        let Claim::Successor(from) = &self.claim else { return None };
        manager_of(from)
    }

    /// The field manager of the holder with which the unit shares the object.
    pub(super) fn host(&self) -> Option<&'static str> {
        manager_of(&self.mark.unit).filter(|_| self.claim == Claim::Sharer)
    }
}

fn manager_of(unit: &UnitId) -> Option<&'static str> {
    UNIT_MANAGERS.iter().find(|(kind, _)| unit.kind == *kind).map(|(_, manager)| *manager)
}

impl Run<'_> {
    /// Stands for everything that decides whether an unchanged live object needs a write.
    pub(super) fn expectation(step: &Apply) -> Digest {
        Self::expectation_with(step, step.drift)
    }

    fn expectation_with(step: &Apply, drift: Drift) -> Digest {
        let rules = [step.rebase.as_ref().map(|it| it.digest()), step.arbiter.as_ref().map(|it| it.digest())];
        Digest::of_parts(
            [step.desired.digest.as_ref(), &[drift as u8]]
                .into_iter()
                .chain(rules.iter().flatten().map(Digest::as_ref))
                .chain(step.ignore.iter().map(String::as_bytes)),
        )
    }

    pub(super) fn is_current(&self, step: &Apply) -> bool {
        let id = &step.desired.id;
        let lens = self.lens(&Target::from(&*step.desired), Channel::Managed);
        // What needs no repair has no drift to report either.
        let verified = (lens.recall_verified(Self::expectation(step)))
            .or_else(|| lens.recall_verified(Self::expectation_with(step, Drift::Repair)));
        let is_recorded = |uid: String| {
            let is_it = |entry: &bowline_plan::Entry| {
                entry.state == State::Owned { uid } && entry.doubt.is_none() && entry.origin == step.desired.origin()
            };
            self.account.read(|ledger| ledger.entries.get(id).is_some_and(is_it))
        };
        self.options.depth < Depth::Everything && verified.is_some_and(is_recorded)
    }

    /// Spares a new object its read: a dry run that can only create shows as well that it is absent. `None` if it does not.
    pub(super) async fn try_as_new(&self, step: &Apply) -> Option<Box<Candidate>> {
        let id = &step.desired.id;
        let is_unknown = self.account.read(|ledger| !ledger.entries.contains_key(id))
            && self.engine.read(|registry| !registry.is_shared(&self.unit, id));
        let lens = self.lens(&Target::from(&*step.desired), Channel::Managed);
        if !is_unknown
            || step.when != When::Always
            || self.reason_to_leave(step, None).is_some()
            || self.foresight.is_some()
            || matches!(lens.recall(), Some(Reading::Present { .. }))
            || self.engine.read(|it| it.standing(&self.unit, id, None, Timestamp::now())) != Standing::Holder
            || self.finds_objects.load(Ordering::Relaxed)
        {
            return None;
        }
        let (start, mark) = (lens.start_read(), self.mark_for(step, None, &Claim::Holder));
        let result = self.cluster().apply(&self.creation(step, &mark), self.write().dry_run()).await;
        // An aggregated API might ignore the precondition, and answer with the version that it has stored.
        if !result.is_ok_and(|result| ["", CREATE_ONLY].contains(&result.resource_version())) {
            self.finds_objects.store(true, Ordering::Relaxed);
            return None;
        }
        lens.record(start, None);
        Some(Box::new(Candidate { live: None, mark, claim: Claim::Holder, adjusted: None }))
    }

    pub(super) async fn examine(&self, step: &Apply, phase: Phase) -> Result<Examined, Stop> {
        let fail = |error| Stop::Failed(failure(phase, &step.desired.object, error));
        let mut patience = CLAIMS_WAIT;
        loop {
            let live = match self.read(&Target::from(&*step.desired), Channel::Managed).await {
                // Its CRD exists and is not served yet. The write will say so, or find it served.
                Err(Error::UnknownKind { .. }) => None,
                live => live.map_err(fail)?,
            };
            if live.is_some() && phase == Phase::Preflight && self.graph.presumes_absent(&step.desired.id) {
                return Err(self.start_over());
            }
            self.foresee(step, live.as_ref(), None);
            if let Some(reason) = self.reason_to_leave(step, live.as_ref()) {
                return Ok(Examined::Left(reason, live));
            }
            let id = &step.desired.id;
            let claim = match self.engine.read(|it| it.standing(&self.unit, id, live.as_ref(), Timestamp::now())) {
                Standing::Holder => Claim::Holder,
                Standing::Successor(from) => Claim::Successor(from),
                Standing::Sharer => Claim::Sharer,
                Standing::Conflict(conflict) => return Ok(Examined::Left(Reason::Conflict(conflict), live)),
                Standing::Stranger(holder) => match self.still_holds(&holder, id).await {
                    Ok(true) => Claim::Outsider,
                    Ok(_) | Err(Error::UnknownKind { .. } | Error::BadName(_)) => Claim::Successor(holder),
                    // It may well exist.
                    Err(error) if error.is_denied() => Claim::Outsider,
                    Err(error) => return Err(fail(error)),
                },
                Standing::Undecided(other) => {
                    let (limit, began) = (patience, tokio::time::Instant::now());
                    let caught_up = self.engine.wait_until(limit, |registry| !registry.is_catching_up(&other));
                    if !self.interruptible(caught_up).await? {
                        let is_named = self.account.read(|ledger| ledger.may_name(&other));
                        let other = if is_named { other.to_string() } else { UNIT_ELSEWHERE.to_owned() };
                        let cause = format!("{other} may want it too, and has not rendered its newest revision yet");
                        return Err(Stop::Failed(failure(phase, &step.desired.object, cause)));
                    }
                    patience = patience.saturating_sub(began.elapsed());
                    continue;
                }
            };
            if let Some(cause) = live.as_ref().and_then(|live| self.reason_not_to_adopt(step, live)) {
                return Err(Stop::Failed(failure(phase, &step.desired.object, cause)));
            }
            let mark = self.mark_for(step, live.as_ref(), &claim);
            let adjusted = rebased(step, live.as_ref());
            let adjusted = adjusted.map_err(|cause| Stop::Failed(failure(phase, &step.desired.object, cause)))?;
            return Ok(Examined::Candidate(Box::new(Candidate { live, mark, claim, adjusted })));
        }
    }

    /// Whether a unit that this process does not serve is still there to hold the object that it has marked.
    async fn still_holds(&self, holder: &UnitId, id: &ObjectId) -> Result<bool, Error> {
        if !command_line::is_unit(holder) {
            return Ok(self.cluster().get(holder).await?.is_some_and(|resource| !resource.is_terminating()));
        }
        let stored = LedgerStore::new(self.link.site.cluster.clone(), &holder.namespace).load(holder).await?;
        Ok(stored.is_some_and(|it| it.ledger.map_or(true, |ledger| ledger.claims.objects.contains_key(id))))
    }

    fn reason_not_to_adopt(&self, step: &Apply, live: &Object) -> Option<String> {
        let conventions = &self.graph.conventions;
        let is_ours = OwnerMark::read(live).is_some_and(|mark| mark.unit == self.unit);
        let required = conventions.managed_annotations.iter();
        let mut required =
            required.filter(|_| conventions.adopts_only_annotated && step.role == Role::Managed && !is_ours);
        let (key, value) = required.find(|(key, value)| live.annotation(key) != Some(value))?;
        Some(format!("it exists, and taking ownership is turned off; to hand it over, annotate it with {key}={value}"))
    }

    fn reason_to_leave(&self, step: &Apply, live: Option<&Object>) -> Option<Reason> {
        match (step.when, live) {
            (When::Never, _) | (When::IfAbsent, Some(_)) => Some(Reason::Excluded),
            (_, Some(live)) if Flag::any_on(self.graph.conventions.hands_off, live) => Some(Reason::Excluded),
            (_, Some(live)) => marks::paused_until(live, Timestamp::now()).map(Reason::Paused),
            (_, None) if self.override_of(&step.desired.id) == Some(&Override::Absent) => Some(Reason::Excluded),
            (_, None) => self.has_expired(step).then_some(Reason::Expired),
        }
    }

    /// Restoring such a Job as drift would run it in a loop, so it returns only at the interval.
    fn has_expired(&self, step: &Apply) -> bool {
        let desired = &step.desired;
        let has_run = |entry: &bowline_plan::Entry| entry.digest == Some(desired.digest) && entry.state.uid().is_some();
        let was_cut_short = || {
            let reading = self.lens(&Target::from(&**desired), Channel::Managed).recall();
            matches!(reading, Some(Reading::Absent { last_health: Some(Health::InProgress(_)) }))
        };
        self.options.depth == Depth::Changes
            && expires(&desired.object)
            && self.account.read(|ledger| ledger.entries.get(&desired.id).is_some_and(has_run))
            && !was_cut_short()
    }

    /// A nonce that is on the object or in the ledger already is kept, so that an unchanged object is not written.
    fn mark_for(&self, step: &Apply, live: Option<&Object>, claim: &Claim) -> OwnerMark {
        let keeps_mark = |mark: &OwnerMark| mark.unit == self.unit || matches!(claim, Claim::Sharer | Claim::Outsider);
        live.and_then(OwnerMark::read).filter(keeps_mark).unwrap_or_else(|| {
            let intended = self.account.read(|ledger| match &ledger.entries.get(&step.desired.id)?.state {
                State::Intended { nonce } => Some(nonce.clone()),
                _ => None,
            });
            OwnerMark { unit: self.unit.clone(), nonce: intended.unwrap_or_else(|| self.nonce.clone()) }
        })
    }
}

fn rebased(step: &Apply, live: Option<&Object>) -> Result<Option<Object>, String> {
    let Some((rules, live)) = step.rebase.as_ref().zip(live) else { return Ok(None) };
    let object = rules.rebase(&step.desired.object, live)?;
    if object.id() == step.desired.id { Ok(Some(object)) } else { Err("a rebase rule changes its identity".into()) }
}

/// Whether Kubernetes removes the object by itself once it has finished.
pub(super) fn expires(object: &Object) -> bool {
    object.id().is("batch", "Job") && object.json()["spec"]["ttlSecondsAfterFinished"].is_number()
}
