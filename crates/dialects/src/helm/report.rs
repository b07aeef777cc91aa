//! A HelmRelease's conditions and events, derived from how a pass ended.

use std::time::Duration;

use bowline_api::Condition;
use bowline_api::ConditionStatus::{False, True, Unknown};
use bowline_api::helm::{DriftMode, HelmReleaseStatus, ReleaseAction};
use bowline_api::names::condition::{READY, RECONCILING, STALLED};
use bowline_api::names::reason::{DEPENDENCY_NOT_READY, PROGRESSING, RETRYING};
use bowline_plan::{Action, Outcome, Redactor, Sample, UnitId};
use jiff::Timestamp;

use super::progress::{RELEASED, REMEDIATED, TEST_SUCCESS};
use super::{Operation, Rest};
use crate::findings::{self, Findings, Summary};
use crate::flux::Refusal;
use crate::rollback::Notice;
use crate::{Conditions, Event, wording};

const DRIFTED: &str = "Drifted";

pub struct Pass<'a> {
    pub unit: &'a UnitId,
    pub generation: i64,
    /// The value of the annotation that asks for a run.
    pub request: Option<&'a str>,
    pub verdict: &'a Verdict,
    pub is_scheduled: bool,
    pub now: Timestamp,
    pub secrets: &'a Redactor,
    pub rollback: &'a Notice,
}

pub enum Verdict {
    Suspended,
    /// Nothing helps until the resource, or another that it names, is changed.
    Refused(Refusal),
    /// Work is under way, as the text says.
    Progressing(String),
    /// With a reason and a message. It will be tried again.
    Stopped(&'static str, String),
    /// No action is called for. If a revision stands, it has been looked after.
    Rested(Rest, Option<Box<Upkeep>>),
}

pub struct Upkeep {
    pub outcome: Outcome,
    pub drift_mode: DriftMode,
    /// How long a deleted object may take to go.
    pub timeout: Duration,
}

/// `status` is as the pass's `Progress` left it, and `previous` as the resource has it.
pub fn report(
    previous: &HelmReleaseStatus,
    mut status: HelmReleaseStatus,
    pass: &Pass<'_>,
) -> (HelmReleaseStatus, Vec<Event>) {
    let handled = pass.request.map(str::to_owned).or(previous.last_handled_reconcile_at.clone());
    let upkeep = if let Verdict::Rested(_, upkeep) = pass.verdict { upkeep.as_deref() } else { None };
    let findings = upkeep.map(|it| Findings::new(pass.unit, &it.outcome, pass.now, it.timeout));
    let ready = match pass.verdict {
        Verdict::Suspended => {
            let observed_generation = findings::generation_when_suspended(
                &previous.conditions,
                previous.observed_generation,
                pass.generation,
            );
            return (
                HelmReleaseStatus { observed_generation, last_handled_reconcile_at: handled, ..previous.clone() },
                Vec::new(),
            );
        }
        Verdict::Refused(Refusal { reason, message }) => Summary::failed(reason, message.clone()),
        Verdict::Progressing(message) => Summary::progressing(message.clone()),
        Verdict::Stopped(reason, message) => Summary::failed(reason, message.clone()),
        Verdict::Rested(rest, _) => summarise(&status, *rest, findings.as_ref()),
    }
    .without(pass.secrets);

    let mut conditions = Conditions::new(&previous.conditions, pass.generation, pass.now);
    match pass.verdict {
        Verdict::Refused(_) => conditions.set(STALLED, True, &ready.reason, &ready.message),
        Verdict::Rested(Rest::Exhausted, _) => {
            conditions.set(STALLED, True, "RetriesExceeded", &exhausted(&status, pass.unit))
        }
        _ if ready.status == Unknown => conditions.set(RECONCILING, True, PROGRESSING, &ready.message),
        _ if findings.as_ref().is_some_and(Findings::is_deployed)
            && matches!(pass.verdict, Verdict::Rested(Rest::InSync, _)) => {}
        _ => conditions.set(RECONCILING, True, RETRYING, "The last attempt failed and will be repeated"),
    }
    pass.rollback.set_ready(&mut conditions, &ready);
    if matches!(pass.verdict, Verdict::Refused(_) | Verdict::Rested(Rest::InSync | Rest::Exhausted, _)) {
        status.observed_generation = Some(pass.generation);
    }
    if ready.status != Unknown {
        status.last_handled_reconcile_at = handled;
    }
    let mut events = Vec::new();
    if let Some((upkeep, findings)) = upkeep.zip(findings) {
        findings.describe(&mut conditions, pass.secrets, "spec.driftDetection.ignore");
        describe_drift(&mut conditions, upkeep);
        status.inventory = Some(findings::inventory(&upkeep.outcome.inventory));
        events = change_events(&upkeep.outcome, pass.secrets);
    }
    let results =
        [RELEASED, TEST_SUCCESS, REMEDIATED].map(|type_| Conditions::find(&status.conditions, type_).cloned());
    status.conditions = conditions.finish().into_iter().chain(results.into_iter().flatten()).collect();

    // The end of an action has an event of its own.
    let is_told = |event: &Event| {
        status.conditions.iter().any(|it| {
            it.type_ != READY
                && it.reason == event.reason
                && event.message.starts_with(&it.message)
                && [RELEASED, TEST_SUCCESS, REMEDIATED].contains(&it.type_.as_str())
        })
    };
    let is_waiting = ready.reason == DEPENDENCY_NOT_READY;
    let announced = findings::condition_events(&previous.conditions, &status.conditions, pass.is_scheduled, is_waiting);
    events.extend(announced.into_iter().filter(|event| !is_told(event)));
    let drifted = |conditions: &[Condition]| {
        Conditions::find(conditions, DRIFTED).filter(|it| it.status == True).map(|it| it.message.clone())
    };
    let news = drifted(&status.conditions).filter(|message| drifted(&previous.conditions).as_ref() != Some(message));
    events.extend(news.map(|message| Event::warning("DriftDetected", message)));
    (status, events)
}

pub fn change_events(outcome: &Outcome, secrets: &Redactor) -> Vec<Event> {
    findings::redacted(wording::change_events(&outcome.changes, PROGRESSING), secrets)
}

/// What went wrong in a run, less secret values.
pub fn failure(outcome: &Outcome, secrets: &Redactor) -> String {
    wording::abridged(&secrets.redact(&findings::failures(outcome)))
}

/// An operation that failed before it wrote anything. It uses up no retry.
pub fn not_attempted(operation: Operation, cause: &str) -> Verdict {
    let reason = match operation {
        Operation::Install | Operation::Reinstall => "InstallFailed",
        Operation::Upgrade => "UpgradeFailed",
        Operation::Rollback => "RollbackFailed",
    };
    Verdict::Stopped(reason, format!("Helm {} failed: {cause}", operation.word()))
}

fn summarise(status: &HelmReleaseStatus, rest: Rest, findings: Option<&Findings<'_>>) -> Summary {
    let condition = |type_| Conditions::find(&status.conditions, type_);
    match rest {
        Rest::InSync => findings.and_then(|findings| findings.problems(&[])).unwrap_or_else(|| {
            let result = condition(TEST_SUCCESS).filter(|test| test.status == True).or(condition(RELEASED));
            let (reason, message) = result.map(|it| (it.reason.clone(), it.message.clone())).unwrap_or_default();
            Summary { status: True, reason, message: message + &findings.map(Findings::remarks).unwrap_or_default() }
        }),
        Rest::Busy(revision) => {
            Summary::progressing(format!("Waiting for the helm program to finish with revision {revision}"))
        }
        Rest::ChangedByHand(revision) => Summary::failed(
            "ReleaseChanged",
            format!(
                "revision {revision} was made with the helm program and is not what this resource asks for; it is \
                 upgraded at the next run, unless the resource is suspended"
            ),
        ),
        Rest::RetryAt(_) | Rest::Exhausted => {
            let failed = [TEST_SUCCESS, RELEASED].into_iter().filter_map(condition).find(|it| it.status == False);
            let results: Vec<_> = condition(REMEDIATED).into_iter().chain(failed).collect();
            let held = findings.and_then(|findings| findings.problems(&[])).map(|it| it.message);
            let messages: Vec<_> = results.iter().map(|it| it.message.clone()).chain(held).collect();
            Summary::failed(results.first().map_or(findings::FAILED, |it| &it.reason), messages.join("\n"))
        }
    }
}

fn exhausted(status: &HelmReleaseStatus, unit: &UnitId) -> String {
    let (action, attempts) = match status.last_attempted_release_action {
        Some(ReleaseAction::Upgrade) if status.upgrade_failures > 0 => ("upgrade", status.upgrade_failures),
        _ => ("install", status.install_failures),
    };
    let UnitId { namespace, name, .. } = unit;
    format!(
        "Failed to {action} after {attempts} attempt(s); to try again, run `bowline reconcile hr {name} -n {namespace} --reset`"
    )
}

fn describe_drift(conditions: &mut Conditions<'_>, Upkeep { outcome, drift_mode, .. }: &Upkeep) {
    let describe = |change: &bowline_plan::Change| match &change.action {
        Action::Reverted { fields, .. } => format!("{} changed ({})", change.object, Sample::of(fields)),
        _ => format!("{} removed", change.object),
    };
    match &outcome.drifted[..] {
        _ if *drift_mode == DriftMode::Disabled => {}
        [] => conditions.set(DRIFTED, False, "NoDriftDetected", "No drift detected against the cluster state"),
        drifted => {
            let message =
                format!("The cluster has drifted from the release:\n{}", wording::lines(drifted.iter().map(describe)));
            conditions.set(DRIFTED, True, "DriftDetected", &message);
        }
    }
}
