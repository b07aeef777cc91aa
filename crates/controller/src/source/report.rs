//! A source's status and events, derived from its last check.

use std::sync::Arc;

use bowline_api::ConditionStatus::{False, True};
use bowline_api::names::REQUESTED_AT;
use bowline_api::names::condition::{ARTIFACT_IN_STORAGE, READY, RECONCILING, STALLED};
use bowline_api::names::reason::{RETRYING, SUCCEEDED};
use bowline_api::{Condition, ServedKind, SourceStatus};
use bowline_dialects::{Conditions, Event};
use bowline_manifest::Object;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::failure::{Failure, Outlook};
use super::{Snapshot, is_suspended};
use crate::events::{self, Subject};
use crate::hub::Hub;
use crate::status::write_status;

pub(super) struct Check {
    /// What is on offer, which after a failure is the last good revision.
    pub(super) snapshot: Option<Arc<Snapshot>>,
    pub(super) failure: Option<Failure>,
}

/// The status of any kind of source.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Status {
    #[serde(flatten)]
    pub(super) common: SourceStatus,
    #[serde(flatten)]
    observed: Map<String, Value>,
}

pub(super) fn report(resource: &Object, check: &Check, general_reason: &'static str) -> (Status, Vec<Event>) {
    let Status { common: previous, observed } = Status::deserialize(&resource.json()["status"]).unwrap_or_default();
    let (generation, snapshot) = (resource.generation().unwrap_or(0), check.snapshot.as_deref());
    let mut status = Status { common: previous.clone(), observed };
    let common = &mut status.common;
    common.last_handled_reconcile_at =
        resource.annotation(REQUESTED_AT).map(str::to_owned).or(common.last_handled_reconcile_at.take());

    // A suspended source keeps its record, which is all that says what to fetch again.
    let is_suspended = is_suspended(resource);
    let record = snapshot.map(|it| &it.record).filter(|record| !record.revision.is_empty());
    common.artifact = record.cloned().or(common.artifact.take().filter(|_| is_suspended));
    let has_lost_artifact = check.failure.as_ref().is_some_and(|it| it.outlook == Outlook::MayPass);
    let was_failing = Conditions::find(&previous.conditions, READY).is_some_and(|ready| ready.status == False);
    if is_suspended && !has_lost_artifact && !(was_failing && snapshot.is_some()) {
        return (status, Vec::new());
    }
    if !is_suspended || snapshot.is_some() {
        status.observed = snapshot.map(|it| it.fetched.observed.clone()).unwrap_or_default();
    }

    let usual = record.map(|record| (SUCCEEDED, format!("stored artifact for revision '{}'", record.revision)));
    let (reason, message) = snapshot.and_then(|it| it.fetched.verdict.clone()).or(usual).unwrap_or_default();
    let mut conditions = Conditions::new(&previous.conditions, generation, Timestamp::now());
    let event = match &check.failure {
        Some(failure) => set_readiness(&mut conditions, Err(failure), "NewArtifact", general_reason),
        None => {
            conditions.set(READY, True, reason, &message);
            Event::normal("NewArtifact", message.clone())
        }
    };
    if let Some(Failure { condition: (name, status), .. }) = &check.failure {
        conditions.set(name, *status, &event.reason, &event.message);
    }
    if record.is_some() {
        conditions.set(ARTIFACT_IN_STORAGE, True, reason, &message);
    }
    for (name, message) in snapshot.iter().flat_map(|it| &it.fetched.conditions) {
        if check.failure.as_ref().is_none_or(|failure| failure.condition.0 != *name) {
            conditions.set(name, True, SUCCEEDED, message);
        }
    }
    if check.failure.as_ref().is_none_or(|failure| failure.outlook != Outlook::MayPass) {
        common.observed_generation = Some(generation);
    }
    common.conditions = conditions.finish();
    (status, if_news(&previous.conditions, event).into_iter().collect())
}

/// Sets Ready, and after a failure Stalled or Reconciling. Returns the event that says the same.
pub(super) fn set_readiness(
    conditions: &mut Conditions<'_>,
    outcome: Result<&str, &Failure>,
    success_event: &str,
    general_reason: &'static str,
) -> Event {
    match outcome {
        Ok(message) => {
            conditions.set(READY, True, SUCCEEDED, message);
            Event::normal(success_event, message)
        }
        Err(Failure { reason, message, outlook, .. }) => {
            let reason = reason.unwrap_or(general_reason);
            if *outlook != Outlook::MayPass {
                conditions.set(STALLED, True, reason, message);
            } else {
                conditions.set(RECONCILING, True, RETRYING, "The last attempt failed and will be repeated");
            }
            conditions.set(READY, False, reason, message);
            Event::warning(reason, message)
        }
    }
}

pub(super) fn if_news(previous: &[Condition], event: Event) -> Option<Event> {
    let message = &event.message[..event.message.floor_char_boundary(Condition::MAX_MESSAGE_LENGTH)];
    Conditions::find(previous, READY).is_none_or(|ready| ready.message != message).then_some(event)
}

/// Writes the status, then the events. `component` is the Flux controller that would have.
pub(super) async fn publish(
    hub: &Arc<Hub>,
    resource: &Object,
    status: &impl Serialize,
    revision: Option<&str>,
    events: Vec<Event>,
    component: &'static str,
) -> Result<(), String> {
    write_status(hub, resource, status, component)
        .await
        .map_err(|error| format!("cannot write the status: {error}"))?;
    let id = resource.id();
    if let Some(kind) = ServedKind::of(&id) {
        let subject = Subject { kind, id: &id, resource: Some(resource), revision, component };
        events::record(hub, &subject, events);
    }
    Ok(())
}
