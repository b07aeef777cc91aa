//! The task of one source: keep its newest revision on offer.

use std::sync::Arc;

use bowline_api::names::REQUESTED_AT;
use bowline_api::{ConditionStatus, DecodeError, HELM_CHART, Spec};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::registry::Incarnation;
use jiff::Timestamp;
use serde::Serialize;
use tokio::time::Instant;

use super::failure::Failure;
use super::helm_chart::OBSERVED_REVISION;
use super::report::{self, Check};
use super::{Offer, Source, fetch, is_suspended};
use crate::hub::{Conclusion, Hub, Urgency};
use crate::mailbox::Mailbox;
use crate::schedule::{self, Backoff};
use crate::status::{Finalizer, write_finalizer};
use crate::turns::Need;

const COMPONENT: &str = "source-controller";

pub(super) async fn work<S: Source>(hub: Arc<Hub>, id: ObjectId, mailbox: Arc<Mailbox>) {
    let mut worker = Worker { hub: hub.clone(), id: id.clone(), last: None, backoff: Backoff::default(), round: 0 };
    let (mut due, mut handled_request, mut is_owed, mut was_abandoned) = (None, None, false, false);
    loop {
        let (mail, interrupt) = mailbox.receive(due).await;
        let Some(resource) = hub.resource(&id) else {
            hub.withdraw(&id);
            (worker.last, due) = (None, None);
            if hub.dismiss(&id) {
                return;
            }
            continue;
        };
        let request = resource.annotation(REQUESTED_AT).map(str::to_owned);
        if let Some(round) = mail.behind {
            worker.round = worker.round.max(round);
            due = due.into_iter().chain([schedule::catch_up(round)]).min();
        }
        is_owed |= mail.is_woken
            || due.is_some_and(|due| due <= Instant::now())
            || request != handled_request
            || worker.last.as_ref().is_none_or(|(of, _)| *of != Incarnation::of(&resource));
        if is_owed && !worker.take_turn(Need::Change) {
            due = None;
            continue;
        }
        if is_owed {
            let began = Instant::now();
            // A fetch for a spec that has changed is abandoned, so that a server which hangs cannot delay its own remedy.
            let check = worker.check::<S>(&resource, Urgency::after(was_abandoned));
            let checked = Box::pin(interrupt.run_until_cancelled(check)).await;
            hub.render_turns.end(&id);
            was_abandoned = !matches!(checked, Some(Ok(_)));
            let Some(Ok(next)) = checked else {
                due = None;
                continue;
            };
            (due, handled_request, is_owed) = (next, request, false);
            hub.tallies.pass_took(&id, began.elapsed());
        }
        if let Err(cause) = Box::pin(worker.report::<S>(&resource)).await {
            tracing::warn!(kind = id.kind, namespace = id.namespace, name = id.name, "{cause}");
            due = due.into_iter().chain([worker.backoff.next_retry()]).min();
        }
    }
}

struct Worker {
    hub: Arc<Hub>,
    id: ObjectId,
    /// The last check, with the spec that it was for.
    last: Option<(Incarnation, Check)>,
    backoff: Backoff,
    /// The [`Conclusion::round`] of the next check.
    round: u32,
}

/// An input has not had its first chance to fetch. The worker is woken when it has.
pub(super) struct TooEarly;

impl Worker {
    /// One commit sets off every chart of a repository, so charts take turns. If this is not its turn, mail follows.
    fn take_turn(&self, need: Need) -> bool {
        let is_queued = self.id.is(HELM_CHART.group, HELM_CHART.kind) && !self.hub.is_preview();
        !is_queued || self.hub.render_turns.take(&self.hub, &self.id, need)
    }

    /// Looks for a new revision, and returns when to look again.
    async fn check<S: Source>(&mut self, resource: &Object, urgency: Urgency) -> Result<Option<Instant>, TooEarly> {
        let (started, checked) = (Instant::now(), Timestamp::now());
        if self.last.take_if(|(of, _)| of.uid != resource.uid()).is_some() {
            self.hub.withdraw(&self.id);
        }
        let held = self.hub.offer(&self.id).and_then(Offer::files);
        let spec = usable_spec::<S>(resource);
        let needs_inputs = !is_suspended(resource) || held.is_none();
        let inputs = spec.iter().filter(|_| needs_inputs).flat_map(|spec| spec.inputs(resource.namespace()));
        let result = match (&spec, self.hub.gather(resource, &inputs.collect::<Vec<_>>())) {
            (Err(failure), _) => Err(failure.clone()),
            (_, Err(cause)) => {
                let failure = Failure::new(cause.ok_or(TooEarly)?).because(S::NO_INPUT.1);
                Err(failure.shown_as(S::NO_INPUT.0, ConditionStatus::True))
            }
            (Ok(spec), Ok(offers)) => {
                let inputs = offers.into_iter().filter_map(Offer::files).collect();
                fetch::newest(&self.hub, resource, spec, inputs, held.clone(), urgency).await
            }
        };
        let conclusion = Conclusion::of(checked, result.clone().map_err(|it| it.message), held.clone());
        self.hub.conclude(&self.id, Conclusion { round: std::mem::take(&mut self.round), ..conclusion });
        if result.is_ok() {
            self.backoff.reset();
        }
        let interval = spec.ok().and_then(|spec| spec.interval()).filter(|_| !is_suspended(resource));
        let retry = result.as_ref().err().is_some_and(Failure::may_pass).then(|| self.backoff.next_retry());
        let (snapshot, failure) =
            result.map_or_else(|failure| (held, Some(failure)), |snapshot| (Some(snapshot), None));
        self.last = Some((Incarnation::of(resource), Check { snapshot, failure }));
        Ok(interval.and_then(|interval| schedule::after(started, interval)).into_iter().chain(retry).min())
    }

    async fn report<S: Source>(&self, resource: &Object) -> Result<(), String> {
        // Bowline needs no finalizer on a source, and takes off the one that Flux left.
        if resource.is_terminating() {
            let removed = write_finalizer(&self.hub, resource, Finalizer::Remove, COMPONENT).await;
            return removed.map_err(|error| format!("cannot remove the finalizer: {error}"));
        }
        let Some((_, check)) = &self.last else { return Ok(()) };
        let (status, events) = report::report(resource, check, S::FAILED);
        if tells_only_of_its_input(resource, &status) && !self.take_turn(Need::Routine) {
            return Ok(());
        }
        let revision = status.common.artifact.as_ref().map(|artifact| artifact.revision.as_str());
        let published = report::publish(&self.hub, resource, &status, revision, events, COMPONENT).await;
        self.hub.render_turns.end(&self.id);
        published
    }
}

/// Whether the one news in a status is that the source's input has moved, for which nobody waits.
fn tells_only_of_its_input(resource: &Object, status: &impl Serialize) -> bool {
    let (stored, mut status) = (&resource.json()["status"], serde_json::to_value(status).unwrap_or_default());
    let observed = status.get_mut(OBSERVED_REVISION).filter(|it| **it != stored[OBSERVED_REVISION]);
    observed.map(|it| it.clone_from(&stored[OBSERVED_REVISION])).is_some() && status == *stored
}

pub(super) fn usable_spec<S: Spec>(resource: &Object) -> Result<S, Failure> {
    let spec = S::decode(resource)?;
    let fields = spec.unsupported();
    if fields.is_empty() { Ok(spec) } else { Err(DecodeError::Unsupported { fields }.into()) }
}
