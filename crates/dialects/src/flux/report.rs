//! A Kustomization's status and events, derived from how a pass ended.

use std::time::Duration;

use bowline_api::ConditionStatus::{self, False, True, Unknown};
use bowline_api::names::condition::{CONTESTED, HEALTHY, PAUSED, READY, RECONCILING, STALLED};
use bowline_api::names::reason::{
    DELETION_HELD, DEPENDENCY_NOT_READY, HEALTH_CHECK_FAILED, OWNERSHIP_CONFLICT, PROGRESSING, PRUNE_FAILED, RETRYING,
};
use bowline_api::{HistoryEntry, Inventory, InventoryEntry, KustomizationStatus};
use bowline_manifest::Digest;
use bowline_plan::health::Health;
use bowline_plan::{Outcome, Phase, Redactor, Target, UnitId};
use jiff::Timestamp;

use super::Refusal;
use crate::{Conditions, Event, wording};

const SUCCEEDED: &str = "ReconciliationSucceeded";
const FAILED: &str = "ReconciliationFailed";

const HISTORY_LENGTH: usize = 5;
/// The resource must stay under the store's limit on an object. The ledger always has the whole list.
const INVENTORY_BYTES: usize = 600 << 10;

pub struct Pass<'a> {
    pub unit: &'a UnitId,
    pub generation: i64,
    /// The value of the annotation that asks for a run.
    pub request: Option<&'a str>,
    pub revision: Option<&'a str>,
    pub verdict: Verdict<'a>,
    /// The pass was due to the interval, a request, or a new spec or revision, rather than to a change in the cluster.
    pub is_scheduled: bool,
    pub now: Timestamp,
    pub secrets: &'a Redactor,
}

pub enum Verdict<'a> {
    Suspended,
    Refused(Refusal),
    /// Work is under way, as the text says.
    Progressing(String),
    /// Nothing was applied.
    Stopped(Problem, String),
    Ran(Ran<'a>),
    /// A run that deletes the unit's objects.
    Removed(&'a Outcome),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Source,
    Build,
    Dependency,
    DependencyCycle,
    Other,
}

pub struct Ran<'a> {
    pub outcome: &'a Outcome,
    /// Of the rendered objects.
    pub digest: Digest,
    /// The revision of whatever the source's artifact was built from.
    pub origin_revision: Option<&'a str>,
    pub took: Duration,
    /// How long objects may take to become healthy, or to go.
    pub timeout: Duration,
    /// Whether that time is still running for health.
    pub may_become_healthy: bool,
    pub advice: Vec<String>,
}

/// The Ready condition.
struct Summary {
    status: ConditionStatus,
    reason: &'static str,
    message: String,
}

impl Summary {
    fn failed(reason: &'static str, message: String) -> Self {
        Self { status: False, reason, message }
    }
}

pub fn report(previous: &KustomizationStatus, pass: &Pass<'_>) -> (KustomizationStatus, Vec<Event>) {
    let mut status = previous.clone();
    let mut conditions = Conditions::new(&previous.conditions, pass.generation, pass.now);
    let mut events = Vec::new();
    let ready = match &pass.verdict {
        Verdict::Suspended => {
            // As in Flux, suspending a deployed unit does not stop its dependents. Its conditions keep their generation.
            let ready = Conditions::find(&previous.conditions, READY).filter(|ready| ready.status != Unknown);
            if ready.is_some_and(|ready| ready.observed_generation <= previous.observed_generation) {
                status.observed_generation = Some(pass.generation);
            }
            status.last_handled_reconcile_at = pass.request.map(str::to_owned).or(status.last_handled_reconcile_at);
            return (status, events);
        }
        Verdict::Refused(Refusal { reason, message }) => Summary::failed(reason, message.clone()),
        Verdict::Progressing(message) => Summary { status: Unknown, reason: PROGRESSING, message: message.clone() },
        Verdict::Stopped(problem, message) => Summary::failed(problem.reason(), message.clone()),
        Verdict::Ran(ran) => summarise(pass, ran),
        Verdict::Removed(outcome) => Summary::failed(PRUNE_FAILED, wording::lines(&outcome.failures)),
    };
    let ready = Summary { message: wording::abridged(&pass.secrets.redact(&ready.message)), ..ready };

    let is_stalled = matches!(pass.verdict, Verdict::Refused(_) | Verdict::Stopped(Problem::DependencyCycle, _));
    let is_deployed = matches!(&pass.verdict, Verdict::Ran(ran) if ran.is_deployed());
    if is_stalled {
        conditions.set(STALLED, True, ready.reason, &ready.message);
    } else if ready.status == Unknown {
        conditions.set(RECONCILING, True, PROGRESSING, &ready.message);
    } else if !is_deployed {
        conditions.set(RECONCILING, True, RETRYING, "The last attempt failed and will be repeated");
    }
    conditions.set(READY, ready.status, ready.reason, &ready.message);
    if is_stalled || is_deployed {
        status.observed_generation = Some(pass.generation);
    }
    if ready.status != Unknown {
        status.last_handled_reconcile_at = pass.request.map(str::to_owned).or(status.last_handled_reconcile_at);
    }
    if matches!(
        pass.verdict,
        Verdict::Ran(_) | Verdict::Progressing(_) | Verdict::Stopped(Problem::Build | Problem::Source, _)
    ) {
        status.last_attempted_revision = pass.revision.map(str::to_owned).or(status.last_attempted_revision);
    }
    if let Verdict::Ran(ran) = &pass.verdict
        && is_deployed
    {
        status.last_applied_revision = pass.revision.map(str::to_owned);
        status.last_applied_origin_revision = ran.origin_revision.map(str::to_owned);
    }
    match &pass.verdict {
        Verdict::Ran(ran) => {
            describe_run(&mut conditions, ran, pass.secrets);
            events = wording::change_events(&ran.outcome.changes, PROGRESSING);
            status.inventory = Some(inventory(&ran.outcome.inventory));
            if ready.status != Unknown {
                remember(&mut status.history, pass, ran, ready.reason);
            }
        }
        Verdict::Removed(outcome) => events = removal_events(pass.unit, outcome),
        _ => {}
    }
    status.conditions = conditions.finish();
    events.extend(condition_events(previous, &status, pass));
    (status, redacted(events, pass.secrets))
}

/// A run that was superseded has no verdict, but what it changed has still happened.
pub fn interrupted_events(outcome: &Outcome, secrets: &Redactor) -> Vec<Event> {
    redacted(wording::change_events(&outcome.changes, PROGRESSING), secrets)
}

fn redacted(events: Vec<Event>, secrets: &Redactor) -> Vec<Event> {
    events.into_iter().map(|event| Event { message: secrets.redact(&event.message), ..event }).collect()
}

impl Problem {
    fn reason(self) -> &'static str {
        match self {
            Self::Source => "ArtifactFailed",
            Self::Build => "BuildFailed",
            Self::Dependency => DEPENDENCY_NOT_READY,
            Self::DependencyCycle => "DependencyCycle",
            Self::Other => FAILED,
        }
    }
}

impl Ran<'_> {
    fn unhealthy(&self) -> &[(bowline_manifest::ObjectId, Health)] {
        self.outcome.unhealthy.as_deref().unwrap_or_default()
    }

    fn has_failed_health(&self) -> bool {
        let has_failed = |(_, health): &(_, Health)| matches!(health, Health::Failed(_));
        !self.unhealthy().is_empty() && (!self.may_become_healthy || self.unhealthy().iter().any(has_failed))
    }

    /// Everything that could be applied was, and is healthy.
    fn is_deployed(&self) -> bool {
        self.outcome.completed && self.unhealthy().is_empty()
    }
}

/// The gravest problem gives the reason, and the message lists them all.
fn summarise(pass: &Pass<'_>, ran: &Ran<'_>) -> Summary {
    let (outcome, revision) = (ran.outcome, pass.revision.unwrap_or_default());
    let mut problems = Vec::new();
    if !outcome.completed {
        let is_about_deletion = |failure: &bowline_plan::Failure| {
            failure.phase == Phase::Delete
                || outcome.terminating.iter().any(|it| Some(&it.object) == failure.object.as_ref())
        };
        let reason = if outcome.failures.iter().any(is_about_deletion) { PRUNE_FAILED } else { FAILED };
        let is_untouched = outcome.failures.iter().all(|failure| failure.phase == Phase::Preflight);
        let preface = if is_untouched { "dry-run failed, so nothing was changed:\n" } else { "" };
        problems.push((reason, format!("{preface}{}", wording::lines(&outcome.failures))));
    }
    if ran.has_failed_health() {
        problems.push((HEALTH_CHECK_FAILED, format!("health check failed:\n{}", wording::unhealthy(ran.unhealthy()))));
    }
    let is_overdue =
        |since: Timestamp| Duration::try_from(pass.now.duration_since(since)).is_ok_and(|it| it >= ran.timeout);
    let stuck: Vec<_> = outcome.terminating.iter().filter(|object| is_overdue(object.since)).collect();
    if outcome.completed && !stuck.is_empty() {
        problems.push((PRUNE_FAILED, wording::stuck(stuck)));
    }
    if !outcome.conflicts.is_empty() {
        problems.push((OWNERSHIP_CONFLICT, wording::lines(&outcome.conflicts)));
    }
    if !outcome.holds.is_empty() {
        problems.push((DELETION_HELD, wording::holds(pass.unit, outcome, &ran.advice)));
    }

    if let Some((reason, _)) = problems.first() {
        return Summary::failed(reason, problems.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n"));
    }
    if !ran.unhealthy().is_empty() {
        let message =
            format!("Running health checks for revision {revision}:\n{}", wording::unhealthy(ran.unhealthy()));
        return Summary { status: Unknown, reason: PROGRESSING, message };
    }
    let mut message = format!("Applied revision: {revision}");
    let left = (outcome.left_behind, "left in another cluster");
    for (count, state) in [(outcome.paused.len(), "paused"), (outcome.contested.len(), "contested"), left] {
        if count > 0 {
            message += &format!("; {count} {state}");
        }
    }
    Summary { status: True, reason: SUCCEEDED, message }
}

fn describe_run(conditions: &mut Conditions<'_>, ran: &Ran<'_>, secrets: &Redactor) {
    let mut set =
        |type_, status, reason, message: String| conditions.set(type_, status, reason, &secrets.redact(&message));
    match &ran.outcome.unhealthy {
        None => {}
        Some(unhealthy) if unhealthy.is_empty() => set(HEALTHY, True, "Succeeded", "Health check passed".into()),
        Some(unhealthy) if ran.has_failed_health() => {
            set(HEALTHY, False, HEALTH_CHECK_FAILED, wording::unhealthy(unhealthy))
        }
        Some(unhealthy) => set(HEALTHY, Unknown, PROGRESSING, wording::unhealthy(unhealthy)),
    }
    if !ran.outcome.paused.is_empty() {
        let pauses =
            ran.outcome.paused.iter().map(|(id, until)| format!("{id} is not kept equal to Git until {until}"));
        set(PAUSED, True, "PausedByHand", wording::lines(pauses));
    }
    if !ran.outcome.contested.is_empty() {
        let advice = "Repairs are slowing down. Remove the fields from the manifest, or list them in spec.ignore.";
        set(CONTESTED, True, "FieldContested", format!("{}\n{advice}", wording::lines(&ran.outcome.contested)));
    }
}

fn inventory(targets: &[Target]) -> Inventory {
    const ENTRY_OVERHEAD: usize = r#"{"id":"","v":""},"#.len();
    let mut room = INVENTORY_BYTES;
    let entries =
        targets.iter().map(|target| InventoryEntry::new(&target.id, target.version.as_deref().unwrap_or_default()));
    let fits = |entry: &InventoryEntry| {
        room.checked_sub(entry.id.len() + entry.version.len() + ENTRY_OVERHEAD).inspect(|left| room = *left).is_some()
    };
    Inventory { entries: entries.take_while(fits).collect() }
}

/// A pass that only confirms the last one, at no one's request, is not history.
fn remember(history: &mut Vec<HistoryEntry>, pass: &Pass<'_>, ran: &Ran<'_>, reason: &str) {
    let digest = ran.digest.to_string();
    let revisions = [("revision", pass.revision), ("originRevision", ran.origin_revision)];
    let metadata = revisions.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.to_owned()))).collect();
    let position = history.iter().position(|entry| entry.digest == digest && entry.last_reconciled_status == reason);
    if !pass.is_scheduled && position == Some(0) && history.first().is_some_and(|entry| entry.metadata == metadata) {
        return;
    }
    let earlier = position.map(|position| history.remove(position));
    let entry = HistoryEntry {
        first_reconciled: earlier.as_ref().map_or(pass.now.into(), |entry| entry.first_reconciled),
        total_reconciliations: earlier.map_or(0, |entry| entry.total_reconciliations).saturating_add(1),
        last_reconciled: pass.now.into(),
        last_reconciled_duration: Duration::from_millis(ran.took.as_millis().try_into().unwrap_or(u64::MAX)).into(),
        last_reconciled_status: reason.to_owned(),
        digest,
        metadata,
    };
    history.insert(0, entry);
    history.truncate(HISTORY_LENGTH);
}

fn removal_events(unit: &UnitId, outcome: &Outcome) -> Vec<Event> {
    let mut events = wording::change_events(&outcome.changes, PROGRESSING);
    events
        .extend((!outcome.holds.is_empty()).then(|| Event::warning(DELETION_HELD, wording::holds(unit, outcome, &[]))));
    events
}

/// A condition is announced when it changes, and a failure again at each scheduled pass.
fn condition_events(previous: &KustomizationStatus, status: &KustomizationStatus, pass: &Pass<'_>) -> Vec<Event> {
    let announce = |type_: &str| {
        let (before, now) =
            (Conditions::find(&previous.conditions, type_), Conditions::find(&status.conditions, type_)?);
        let is_new =
            before.is_none_or(|it| (it.status, &it.reason, &it.message) != (now.status, &now.reason, &now.message));
        match (type_, now.status, &pass.verdict) {
            _ if now.message.is_empty() || !(is_new || (pass.is_scheduled && type_ == READY)) => None,
            (_, Unknown, _) => None,
            (READY, True, _) | (_, _, Verdict::Stopped(Problem::Dependency, _)) => {
                Some(Event::normal(&now.reason, &now.message))
            }
            _ => Some(Event::warning(&now.reason, &now.message)),
        }
    };
    [READY, PAUSED, CONTESTED].into_iter().filter_map(announce).collect()
}
