//! Saying whether each Provider, Alert and Receiver can be used.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::condition::{READY, STALLED};
use bowline_api::names::{FINALIZER, REQUESTED_AT, reason};
use bowline_api::notification::{ALERT, AlertSpec, KINDS, NotificationStatus, PROVIDER};
use bowline_api::{ConditionStatus, DecodeError, Spec};
use bowline_cluster::{Error, Patch, Write};
use bowline_dialects::{Conditions, Event};
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_notify::{Alert, Problem, Provider, Receiver};
use bowline_plan::apply::content;
use jiff::Timestamp;
use serde_json::json;
use tokio::time::Instant;

use super::{COMPONENT, courier, read_secret};
use crate::events::{self, Subject};
use crate::hub::Hub;
use crate::preview::Trouble;
use crate::status::{finalizers, status_patch};

const INTERVAL: Duration = Duration::from_secs(600);
/// For a Secret or a Provider that is missing.
const RETRY: Duration = Duration::from_secs(5);

/// The last look at one resource.
struct Look {
    of: Digest,
    due: Instant,
    problem: Option<Problem>,
}

/// What a resource that can be used says of itself.
struct Usable {
    webhook_path: Option<String>,
    interval: Duration,
}

pub(super) async fn keep(hub: Arc<Hub>) {
    let mut looks = HashMap::<ObjectId, Look>::new();
    loop {
        let mut resources = hub.notifier.state.lock().resources.clone();
        resources.retain(|_, resource| hub.selects(resource));
        looks.retain(|id, _| resources.contains_key(id));
        for (id, resource) in resources {
            let of = Digest::of_parts([resource.uid(), &content(&resource).to_string()]);
            let last = looks.get(&id).filter(|last| last.of == of);
            if last.is_some_and(|last| last.due > Instant::now()) {
                continue;
            }
            let verdict = examine(&hub, &resource).await;
            let problem = verdict.as_ref().err().cloned();
            if let Some(problem) =
                problem.as_ref().filter(|it| last.is_none_or(|last| last.problem.as_ref() != Some(it)))
            {
                warn(&hub, &resource, problem).await;
            }
            let pause = match (write(&hub, &resource, &verdict).await, &verdict) {
                (Err(error), _) if !error.has_code(404) => RETRY,
                (_, Err(Problem::Secret(_))) => RETRY,
                (_, Err(Problem::Spec(_))) => INTERVAL,
                (_, Ok(usable)) => usable.interval.clamp(RETRY, INTERVAL),
            };
            looks.insert(id, Look { of, due: Instant::now() + pause, problem });
        }
        let due = looks.values().map(|look| look.due).min().unwrap_or_else(|| Instant::now() + INTERVAL);
        let _ = tokio::time::timeout_at(due, hub.notifier.bell.notified()).await;
    }
}

async fn examine(hub: &Hub, resource: &Object) -> Result<Usable, Problem> {
    let (id, is_open) = (resource.id(), hub.tenancy.allows_cross_namespace_refs);
    if id.kind == PROVIDER.kind {
        let provider = Provider::read(resource)?;
        provider.check(&courier::connection(hub, &id, &provider).await?.0)?;
        return Ok(Usable { webhook_path: None, interval: INTERVAL });
    }
    if id.kind == ALERT.kind {
        let provider = Alert::read(resource, is_open)?.provider();
        return match hub.notifier.state.lock().couriers.contains_key(&provider) {
            // Looking again costs no request.
            true => Ok(Usable { webhook_path: None, interval: RETRY }),
            false => Err(Problem::Secret(format!("{provider} does not exist or cannot be used, so nothing is sent"))),
        };
    }
    let receiver = Receiver::read(resource, is_open)?;
    let secret = read_secret(hub.engine.cluster(), &id.namespace, receiver.spec.secret_ref.as_ref()).await?;
    let interval = receiver.spec.interval.map_or(INTERVAL, |interval| interval.to_std());
    Ok(Usable { webhook_path: Some(receiver.path(&secret)?), interval })
}

/// Whether the resource could be used. A preview has no couriers, so an Alert is judged without its Provider.
pub(crate) async fn foresee(hub: &Hub, resource: &Object) -> Result<(), Trouble> {
    let verdict = match resource.kind() == ALERT.kind {
        true => Alert::read(resource, hub.tenancy.allows_cross_namespace_refs).map(drop).map_err(Problem::from),
        false => examine(hub, resource).await.map(drop),
    };
    verdict.map_err(|problem| match problem {
        Problem::Spec(error) => Trouble::Refused(error.into()),
        Problem::Secret(cause) => Trouble::Failed(cause),
    })
}

fn reason_for(problem: &Problem) -> &'static str {
    match problem {
        Problem::Spec(DecodeError::Unsupported { .. }) => reason::UNSUPPORTED,
        Problem::Spec(DecodeError::Invalid { .. }) => "ValidationFailed",
        Problem::Secret(_) => reason::DEPENDENCY_NOT_READY,
    }
}

/// Flux's own CRDs give a Provider and an Alert no status, so a problem is an event too.
async fn warn(hub: &Hub, resource: &Object, problem: &Problem) {
    let id = resource.id();
    for kind in KINDS.into_iter().filter(|kind| kind.kind == id.kind) {
        let subject = Subject { kind, id: &id, resource: Some(resource), revision: None, component: COMPONENT };
        events::store(hub.engine.cluster(), &subject, &Event::warning(reason_for(problem), problem.to_string())).await;
    }
}

async fn write(hub: &Hub, resource: &Object, verdict: &Result<Usable, Problem>) -> Result<(), Error> {
    let cluster = hub.engine.cluster();
    // Flux puts it there, and nothing is left to finalize.
    if resource.is_terminating() && finalizers(resource).any(|it| it == FINALIZER) {
        let others: Vec<_> = finalizers(resource).filter(|it| *it != FINALIZER).collect();
        let patch = json!({"metadata": {"resourceVersion": resource.resource_version(), "finalizers": others}});
        return cluster.patch(resource, &Patch::Merge(patch), Write::by(COMPONENT)).await.map(drop);
    }
    let previous = AlertSpec::decode_status(resource).unwrap_or_default();
    let mut conditions = Conditions::new(&previous.conditions, resource.generation().unwrap_or(0), Timestamp::now());
    let webhook_path = verdict.as_ref().ok().and_then(|usable| usable.webhook_path.clone());
    match verdict {
        Ok(_) => {
            let place = webhook_path.as_ref().map(|path| format!(" for path: {path}")).unwrap_or_default();
            conditions.set(
                READY,
                ConditionStatus::True,
                reason::SUCCEEDED,
                &format!("{} initialized{place}", resource.kind()),
            );
        }
        Err(problem) => {
            conditions.set(READY, ConditionStatus::False, reason_for(problem), &problem.to_string());
            if matches!(problem, Problem::Spec(_)) {
                conditions.set(STALLED, ConditionStatus::True, reason_for(problem), &problem.to_string());
            }
        }
    }
    let status = NotificationStatus {
        observed_generation: resource.generation(),
        conditions: conditions.finish(),
        last_handled_reconcile_at: resource.annotation(REQUESTED_AT).map(str::to_owned),
        webhook_path,
    };
    // Bowline's CRDs, and Flux's for a Receiver, give every resource a status from the start.
    if status != previous && resource.json().get("status").is_some() {
        cluster.patch(resource, &status_patch(resource, json!(status)), Write::by(COMPONENT)).await?;
    }
    Ok(())
}
