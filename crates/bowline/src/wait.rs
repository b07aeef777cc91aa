//! Waiting for the controller's answer.

use std::time::Duration;

use anyhow::{Context, bail};
use bowline_api::ConditionStatus;
use bowline_api::names::{REQUESTED_AT, condition, reason};
use serde_json::Value;
use tokio::time::Instant;

use crate::kinds::Kind;
use crate::output;
use crate::resource::Resource;
use crate::session::Session;

pub(crate) const NO_CONTROLLER: &str = "it may be that no controller is running (see `bowline controller`)";

/// Paces the looks at an object: quick at first, then one a second.
pub(crate) struct Poll {
    pause: Duration,
    deadline: Option<Instant>,
}

impl Poll {
    pub(crate) fn new(session: &Session) -> Self {
        Self { pause: Duration::from_millis(50), deadline: session.wait_deadline() }
    }

    /// Pauses before the next look, or returns false when the time is up.
    pub(crate) async fn again(&mut self) -> bool {
        let left = self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        tokio::time::sleep(self.pause.min(left)).await;
        self.pause = (self.pause * 3 / 2).min(Duration::from_secs(1));
        !left.is_zero()
    }
}

/// Adds a request for a run to a merge patch. The status echoes it, which tells a fresh verdict from an old one.
pub(crate) fn with_request(mut patch: Value) -> Value {
    patch["metadata"]["annotations"][REQUESTED_AT] = jiff::Timestamp::now().to_string().into();
    patch
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Pending,
    Ready,
    Failed,
}

pub(crate) fn verdict(resource: &Resource, request: Option<&str>) -> Verdict {
    let holds = |name| resource.condition(name).is_some_and(|condition| condition.status == ConditionStatus::True);
    if request.is_some_and(|request| !resource.has_handled(request)) {
        return Verdict::Pending;
    }
    match resource.condition(condition::READY).as_ref().map(|ready| (ready.status, ready.reason.as_str())) {
        _ if holds(condition::STALLED) => Verdict::Failed,
        Some((ConditionStatus::True, _)) if !holds(condition::RECONCILING) => Verdict::Ready,
        Some((ConditionStatus::False, reason::DEPENDENCY_NOT_READY | reason::PROGRESSING)) => Verdict::Pending,
        // A KluctlDeployment fails validation for as long as its objects are rolling out.
        _ if resource.condition(condition::RECONCILING).is_some_and(|it| it.reason == reason::PROGRESSING) => {
            Verdict::Pending
        }
        Some((ConditionStatus::False, _)) => Verdict::Failed,
        _ => Verdict::Pending,
    }
}

/// Whether the resource's source has yet to be fetched, which would explain a failure that is about to pass.
async fn source_is_pending(session: &Session, resource: &Resource) -> bool {
    let Some((kind, id)) = resource.source().and_then(|id| Some((Kind::of(&id)?, id))) else { return false };
    let source = session.find(kind, &id).await.ok().flatten();
    source.is_some_and(|source| {
        !source.is_suspended() && source.revision().is_none() && verdict(&source, None) == Verdict::Pending
    })
}

/// Waits for the verdict on `written`, which is the resource as the server returned it from a write.
pub(crate) async fn until_ready(session: &Session, written: &Resource) -> anyhow::Result<()> {
    let (kind, id) = (written.kind, written.id());
    let request = written.request();
    let request = request.as_deref();
    output::waiting(format_args!("waiting for {id}"));
    let mut poll = Poll::new(session);
    let (mut failed_before, mut reported) = (false, None);
    loop {
        let resource = session.find(kind, &id).await?.with_context(|| format!("{id} was deleted during the wait"))?;
        let message = resource.readiness().message;
        match verdict(&resource, request) {
            Verdict::Ready => {
                let revision =
                    resource.revision().map(|revision| format!(": {} revision {revision}", kind.achievement));
                output::success(format_args!("{id} is ready{}", revision.unwrap_or_default()));
                return Ok(());
            }
            // A second look covers the moment between a source's arrival and the run that it wakes.
            Verdict::Failed if !source_is_pending(session, &resource).await => {
                if std::mem::replace(&mut failed_before, true) {
                    bail!("{id} is not ready: {message}");
                }
            }
            _ if resource.is_suspended() => bail!("{id} was suspended during the wait"),
            Verdict::Pending | Verdict::Failed => failed_before = false,
        }
        let ready = resource.condition(condition::READY);
        if ready.is_some_and(|ready| ready.reason == reason::DEPENDENCY_NOT_READY)
            && reported.as_ref() != Some(&message)
        {
            output::waiting(reported.insert(message.clone()));
        }
        if !poll.again().await {
            let unanswered = request.is_some_and(|request| !resource.has_handled(request));
            let subject = if unanswered { "the request is unanswered, and its status" } else { "its status" };
            bail!("timed out waiting for {id}: {subject} says {message:?}; {NO_CONTROLLER}");
        }
    }
}

/// Waits until `deleted` has gone. Another object of the same name does not count.
pub(crate) async fn until_gone(session: &Session, deleted: &Resource) -> anyhow::Result<()> {
    let id = deleted.id();
    let mut poll = Poll::new(session);
    while let Some(resource) = session.find(deleted.kind, &id).await?
        && resource.object.uid() == deleted.object.uid()
    {
        if !poll.again().await {
            bail!(
                "timed out waiting for {id} to go: the finalizers {} hold it, and its status says {:?}; {NO_CONTROLLER}",
                resource.object.json()["metadata"]["finalizers"],
                resource.readiness().message,
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use bowline_manifest::Object;
    use serde_json::json;

    use super::*;
    use crate::kinds::KUSTOMIZATIONS;

    fn resource(conditions: &[(&str, &str, &str)]) -> Resource {
        let condition = |(name, status, reason): &(&str, &str, &str)| {
            json!({
                "type": name, "status": status, "reason": reason, "message": "",
                "lastTransitionTime": "2024-01-01T00:00:00Z", "observedGeneration": 1,
            })
        };
        let json = json!({
            "kind": "Kustomization",
            "metadata": {"generation": 1, "annotations": {REQUESTED_AT: "new"}},
            "status": {"lastHandledReconcileAt": "old", "conditions": conditions.iter().map(condition).collect::<Vec<_>>()},
        });
        Resource { kind: &KUSTOMIZATIONS, object: Object::new(json).unwrap() }
    }

    #[test]
    fn only_a_finished_run_gives_a_verdict() {
        let ready = ("Ready", "True", "ReconciliationSucceeded");
        for (conditions, expected) in [
            (vec![], Verdict::Pending),
            (vec![ready], Verdict::Ready),
            (vec![ready, ("Reconciling", "True", "Progressing")], Verdict::Pending),
            (vec![("Ready", "Unknown", "Progressing")], Verdict::Pending),
            (vec![("Ready", "False", "DependencyNotReady")], Verdict::Pending),
            (vec![("Ready", "False", "BuildFailed"), ("Reconciling", "True", "ProgressingWithRetry")], Verdict::Failed),
            (vec![("Ready", "False", "DependencyNotReady"), ("Stalled", "True", "Cycle")], Verdict::Failed),
        ] {
            assert_eq!(verdict(&resource(&conditions), None), expected, "{conditions:?}");
            assert_eq!(verdict(&resource(&conditions), Some("new")), Verdict::Pending, "{conditions:?}");
        }
    }
}
