//! What a run's outcome means for a status. It is the same in every dialect that has Flux's conditions.

use std::time::Duration;

use bowline_api::ConditionStatus::{self, False, True, Unknown};
use bowline_api::names::condition::{CONTESTED, HEALTHY, PAUSED, READY};
use bowline_api::names::reason::{DELETION_HELD, HEALTH_CHECK_FAILED, OWNERSHIP_CONFLICT, PROGRESSING, PRUNE_FAILED};
use bowline_api::{Condition, Inventory, InventoryEntry};
use bowline_manifest::ObjectId;
use bowline_plan::health::Health;
use bowline_plan::{Failure, Outcome, Phase, Redactor, Target, Terminating, UnitId};
use jiff::Timestamp;

use crate::{Conditions, Event, wording};

pub(crate) const FAILED: &str = "ReconciliationFailed";
/// The resource must stay under the store's limit on an object. The ledger always has the whole list.
const INVENTORY_BYTES: usize = 600 << 10;

/// The Ready condition.
pub(crate) struct Summary {
    pub(crate) status: ConditionStatus,
    pub(crate) reason: String,
    pub(crate) message: String,
}

impl Summary {
    pub(crate) fn failed(reason: &str, message: String) -> Self {
        Self { status: False, reason: reason.to_owned(), message }
    }

    pub(crate) fn progressing(message: String) -> Self {
        Self { status: Unknown, reason: PROGRESSING.into(), message }
    }

    pub(crate) fn without(self, secrets: &Redactor) -> Self {
        Self { message: wording::abridged(&secrets.redact(&self.message)), ..self }
    }
}

pub(crate) struct Findings<'a> {
    pub(crate) unit: &'a UnitId,
    pub(crate) outcome: &'a Outcome,
    pub(crate) now: Timestamp,
    /// How long a deleted object may take to go.
    pub(crate) timeout: Duration,
    /// Whether objects that are not yet healthy still have time.
    pub(crate) may_become_healthy: bool,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(unit: &'a UnitId, outcome: &'a Outcome, now: Timestamp, timeout: Duration) -> Self {
        Self { unit, outcome, now, timeout, may_become_healthy: false }
    }

    pub(crate) fn unhealthy(&self) -> &[(ObjectId, Health)] {
        self.outcome.unhealthy.as_deref().unwrap_or_default()
    }

    fn has_failed_health(&self) -> bool {
        let has_failed = |(_, health): &(_, Health)| matches!(health, Health::Failed(_));
        !self.unhealthy().is_empty() && (!self.may_become_healthy || self.unhealthy().iter().any(has_failed))
    }

    /// Everything that could be applied was, and is healthy.
    pub(crate) fn is_deployed(&self) -> bool {
        self.outcome.completed && self.unhealthy().is_empty()
    }

    /// The deleted objects that should have gone by now.
    pub(crate) fn stuck(&self) -> Vec<&'a Terminating> {
        let is_overdue =
            |since: Timestamp| Duration::try_from(self.now.duration_since(since)).is_ok_and(|it| it >= self.timeout);
        self.outcome.terminating.iter().filter(|object| is_overdue(object.since)).collect()
    }

    /// The gravest problem gives the reason, and the message lists them all. `advice` is for the holds.
    pub(crate) fn problems(&self, advice: &[String]) -> Option<Summary> {
        let (outcome, mut problems) = (self.outcome, Vec::new());
        if !outcome.completed {
            let is_about_deletion = |failure: &Failure| {
                failure.phase == Phase::Delete
                    || outcome.terminating.iter().any(|it| Some(&it.object) == failure.object.as_ref())
            };
            let reason = if outcome.failures.iter().any(is_about_deletion) { PRUNE_FAILED } else { FAILED };
            problems.push((reason, failures(outcome)));
        }
        if self.has_failed_health() {
            problems
                .push((HEALTH_CHECK_FAILED, format!("health check failed:\n{}", wording::unhealthy(self.unhealthy()))));
        }
        let stuck = self.stuck();
        if outcome.completed && !stuck.is_empty() {
            problems.push((PRUNE_FAILED, wording::stuck(stuck)));
        }
        if !outcome.conflicts.is_empty() {
            problems.push((OWNERSHIP_CONFLICT, wording::lines(&outcome.conflicts)));
        }
        if !outcome.holds.is_empty() {
            problems.push((DELETION_HELD, wording::holds(self.unit, outcome, advice)));
        }
        let message = problems.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n");
        problems.first().map(|(reason, _)| Summary::failed(reason, message))
    }

    /// What a message of success must add.
    pub(crate) fn remarks(&self) -> String {
        let Outcome { paused, contested, left_behind, .. } = self.outcome;
        let counts =
            [(paused.len(), "paused"), (contested.len(), "contested"), (*left_behind, "left in another cluster")];
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("; {count} {state}")).collect()
    }

    /// Sets the conditions besides Ready. `ignore_field` is where the spec lists the fields that are left to others.
    pub(crate) fn describe(&self, conditions: &mut Conditions<'_>, secrets: &Redactor, ignore_field: &str) {
        let mut set =
            |type_, status, reason, message: String| conditions.set(type_, status, reason, &secrets.redact(&message));
        match &self.outcome.unhealthy {
            None => {}
            Some(unhealthy) if unhealthy.is_empty() => set(HEALTHY, True, "Succeeded", "Health check passed".into()),
            Some(unhealthy) if self.has_failed_health() => {
                set(HEALTHY, False, HEALTH_CHECK_FAILED, wording::unhealthy(unhealthy))
            }
            Some(unhealthy) => set(HEALTHY, Unknown, PROGRESSING, wording::unhealthy(unhealthy)),
        }
        if !self.outcome.paused.is_empty() {
            let pauses =
                self.outcome.paused.iter().map(|(id, until)| format!("{id} is not kept equal to Git until {until}"));
            set(PAUSED, True, "PausedByHand", wording::lines(pauses));
        }
        if !self.outcome.contested.is_empty() {
            let advice = format!(
                "Repairs are slowing down. Remove the fields from the manifest, or list them in {ignore_field}."
            );
            set(CONTESTED, True, "FieldContested", format!("{}\n{advice}", wording::lines(&self.outcome.contested)));
        }
    }
}

pub(crate) fn failures(outcome: &Outcome) -> String {
    let is_untouched = outcome.failures.iter().all(|failure| failure.phase == Phase::Preflight);
    let preface = if is_untouched { "dry-run failed, so nothing was changed:\n" } else { "" };
    format!("{preface}{}", wording::lines(&outcome.failures))
}

/// As in Flux, suspending a deployed unit does not stop its dependents. Its conditions keep their generation.
pub(crate) fn generation_when_suspended(
    conditions: &[Condition],
    observed: Option<i64>,
    generation: i64,
) -> Option<i64> {
    let ready = Conditions::find(conditions, READY).filter(|ready| ready.status != Unknown);
    if ready.is_some_and(|ready| ready.observed_generation <= observed) { Some(generation) } else { observed }
}

pub(crate) fn inventory(targets: &[Target]) -> Inventory {
    const ENTRY_OVERHEAD: usize = r#"{"id":"","v":""},"#.len();
    let mut room = INVENTORY_BYTES;
    let entries =
        targets.iter().map(|target| InventoryEntry::new(&target.id, target.version.as_deref().unwrap_or_default()));
    let fits = |entry: &InventoryEntry| {
        room.checked_sub(entry.id.len() + entry.version.len() + ENTRY_OVERHEAD).inspect(|left| room = *left).is_some()
    };
    Inventory { entries: entries.take_while(fits).collect() }
}

/// A condition is announced when it changes, and a failure again at each scheduled pass.
pub(crate) fn condition_events(
    previous: &[Condition],
    conditions: &[Condition],
    is_scheduled: bool,
    is_waiting: bool,
) -> Vec<Event> {
    let announce = |type_: &str| {
        let (before, now) = (Conditions::find(previous, type_), Conditions::find(conditions, type_)?);
        let is_new =
            before.is_none_or(|it| (it.status, &it.reason, &it.message) != (now.status, &now.reason, &now.message));
        match now.status {
            _ if now.message.is_empty() || !(is_new || (is_scheduled && type_ == READY)) => None,
            Unknown => None,
            status if is_waiting || (type_, status) == (READY, True) => Some(Event::normal(&now.reason, &now.message)),
            _ => Some(Event::warning(&now.reason, &now.message)),
        }
    };
    [READY, PAUSED, CONTESTED].into_iter().filter_map(announce).collect()
}

pub(crate) fn redacted(events: Vec<Event>, secrets: &Redactor) -> Vec<Event> {
    events.into_iter().map(|event| Event { message: secrets.redact(&event.message), ..event }).collect()
}
