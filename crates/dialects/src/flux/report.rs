//! A Kustomization's status and events, derived from how a pass ended.

use std::time::Duration;

use bowline_api::ConditionStatus::{True, Unknown};
use bowline_api::names::condition::{RECONCILING, STALLED};
use bowline_api::names::reason::{DELETION_HELD, DEPENDENCY_NOT_READY, PROGRESSING, PRUNE_FAILED, RETRYING};
use bowline_api::{HistoryEntry, KustomizationStatus};
use bowline_manifest::Digest;
use bowline_plan::{Outcome, Redactor, UnitId};
use jiff::Timestamp;

use super::Refusal;
use crate::findings::{self, FAILED, Findings, Summary, redacted};
use crate::rollback::Notice;
use crate::{Conditions, Event, wording};

const SUCCEEDED: &str = "ReconciliationSucceeded";

const HISTORY_LENGTH: usize = 5;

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
    pub rollback: &'a Notice,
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

pub fn report(previous: &KustomizationStatus, pass: &Pass<'_>) -> (KustomizationStatus, Vec<Event>) {
    let mut status = previous.clone();
    let mut conditions = Conditions::new(&previous.conditions, pass.generation, pass.now);
    let mut events = Vec::new();
    let ready = match &pass.verdict {
        Verdict::Suspended => {
            status.observed_generation = findings::generation_when_suspended(
                &previous.conditions,
                previous.observed_generation,
                pass.generation,
            );
            status.last_handled_reconcile_at = pass.request.map(str::to_owned).or(status.last_handled_reconcile_at);
            return (status, events);
        }
        Verdict::Refused(Refusal { reason, message }) => Summary::failed(reason, message.clone()),
        Verdict::Progressing(message) => Summary::progressing(message.clone()),
        Verdict::Stopped(problem, message) => Summary::failed(problem.reason(), message.clone()),
        Verdict::Ran(ran) => summarise(pass, ran),
        Verdict::Removed(outcome) => Summary::failed(PRUNE_FAILED, wording::lines(&outcome.failures)),
    };
    let ready = ready.without(pass.secrets);

    let is_stalled = matches!(pass.verdict, Verdict::Refused(_) | Verdict::Stopped(Problem::DependencyCycle, _));
    let is_deployed = matches!(&pass.verdict, Verdict::Ran(ran) if ran.findings(pass).is_deployed());
    if is_stalled {
        conditions.set(STALLED, True, &ready.reason, &ready.message);
    } else if ready.status == Unknown {
        conditions.set(RECONCILING, True, PROGRESSING, &ready.message);
    } else if !is_deployed {
        conditions.set(RECONCILING, True, RETRYING, "The last attempt failed and will be repeated");
    }
    pass.rollback.set_ready(&mut conditions, &ready);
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
            ran.findings(pass).describe(&mut conditions, pass.secrets, "spec.ignore");
            events = wording::change_events(&ran.outcome.changes, PROGRESSING);
            status.inventory = Some(findings::inventory(&ran.outcome.inventory));
            if ready.status != Unknown {
                remember(&mut status.history, pass, ran, &ready.reason);
            }
        }
        Verdict::Removed(outcome) => events = removal_events(pass.unit, outcome, pass.secrets),
        _ => {}
    }
    status.conditions = conditions.finish();
    let is_waiting = matches!(pass.verdict, Verdict::Stopped(Problem::Dependency, _));
    events.extend(findings::condition_events(&previous.conditions, &status.conditions, pass.is_scheduled, is_waiting));
    (status, redacted(events, pass.secrets))
}

/// A run that was superseded has no verdict, but what it changed has still happened.
pub fn interrupted_events(outcome: &Outcome, secrets: &Redactor) -> Vec<Event> {
    redacted(wording::change_events(&outcome.changes, PROGRESSING), secrets)
}

impl Problem {
    pub fn reason(self) -> &'static str {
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
    fn findings<'a>(&'a self, pass: &'a Pass<'_>) -> Findings<'a> {
        Findings {
            may_become_healthy: self.may_become_healthy,
            ..Findings::new(pass.unit, self.outcome, pass.now, self.timeout)
        }
    }
}

fn summarise(pass: &Pass<'_>, ran: &Ran<'_>) -> Summary {
    let (findings, revision) = (ran.findings(pass), pass.revision.unwrap_or_default());
    findings.problems(&ran.advice).unwrap_or_else(|| match findings.unhealthy() {
        [] => Summary {
            status: True,
            reason: SUCCEEDED.into(),
            message: format!("Applied revision: {revision}{}", findings.remarks()),
        },
        unhealthy => Summary::progressing(format!(
            "Running health checks for revision {revision}:\n{}",
            wording::unhealthy(unhealthy)
        )),
    })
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

/// What to tell of a run that deletes a unit's objects.
pub fn removal_events(unit: &UnitId, outcome: &Outcome, secrets: &Redactor) -> Vec<Event> {
    let events = wording::change_events(&outcome.changes, PROGRESSING).into_iter().chain(hold_event(unit, outcome));
    redacted(events.collect(), secrets)
}

pub fn hold_event(unit: &UnitId, outcome: &Outcome) -> Option<Event> {
    (!outcome.holds.is_empty()).then(|| Event::warning(DELETION_HELD, wording::holds(unit, outcome, &[])))
}
