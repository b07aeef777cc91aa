//! The task of one GitRepository: keep its newest revision on offer.

mod fetch;
mod report;

use std::sync::Arc;

use bowline_api::names::REQUESTED_AT;
use bowline_api::{GIT_REPOSITORY, GitRepositorySpec, Spec};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::registry::{Incarnation, SourceResource};
use jiff::Timestamp;
use tokio::time::Instant;

pub(crate) use self::fetch::Snapshot;
use self::fetch::{Failure, Prospect};
use crate::events::{self, Subject};
use crate::hub::Hub;
use crate::mailbox::Mailbox;
use crate::schedule::{self, Backoff};
use crate::status::{Finalizer, write_finalizer, write_status};

const COMPONENT: &str = "source-controller";

/// What a source has for its units once it has tried to fetch. A failure never takes away files that it had.
#[derive(Clone, PartialEq)]
pub(crate) enum Offer {
    Files(Arc<Snapshot>),
    Nothing { cause: String },
}

pub(crate) fn describe(resource: &Object) -> SourceResource {
    let spec = GitRepositorySpec::decode(resource).ok();
    SourceResource {
        incarnation: Incarnation::of(resource),
        origin: spec.as_ref().filter(|spec| !spec.suspend && !resource.is_terminating()).map(fetch::origin),
        credentials: spec.and_then(|spec| fetch::credentials_of(resource, &spec)),
    }
}

pub(crate) async fn work(hub: Arc<Hub>, id: ObjectId, mailbox: Arc<Mailbox>) {
    let mut worker = Worker { hub: hub.clone(), id: id.clone(), last: None, backoff: Backoff::default() };
    let (mut due, mut handled_request) = (None, None);
    loop {
        let (mail, interrupt) = mailbox.receive(due).await;
        let Some(resource) = hub.resource(&id) else {
            hub.set_offer(&id, None);
            (worker.last, due) = (None, None);
            if hub.dismiss(&id) {
                return;
            }
            continue;
        };
        let request = resource.annotation(REQUESTED_AT).map(str::to_owned);
        if mail.is_woken
            || request != handled_request
            || worker.last.as_ref().is_none_or(|(of, _)| *of != Incarnation::of(&resource))
        {
            // A fetch for a spec that has changed is abandoned, so that a server which hangs cannot delay its own remedy.
            let Some(next) = interrupt.run_until_cancelled(worker.check(&resource)).await else { continue };
            (due, handled_request) = (next, request);
        }
        if let Err(error) = worker.report(&resource).await {
            tracing::warn!(
                kind = id.kind,
                namespace = id.namespace,
                name = id.name,
                "cannot write the status: {error}"
            );
            due = due.into_iter().chain([worker.backoff.next_retry()]).min();
        }
    }
}

struct Worker {
    hub: Arc<Hub>,
    id: ObjectId,
    /// The last check, with the spec that it was for.
    last: Option<(Incarnation, report::Check)>,
    backoff: Backoff,
}

impl Worker {
    /// Looks for a new revision, and returns when to look again.
    async fn check(&mut self, resource: &Object) -> Option<Instant> {
        let (started, checked) = (Instant::now(), Timestamp::now());
        if self.last.as_ref().is_some_and(|(of, _)| of.uid != resource.uid()) {
            self.hub.set_offer(&self.id, None);
        }
        let held = match self.hub.offer(&self.id) {
            Some(Offer::Files(snapshot)) => Some(snapshot),
            _ => None,
        };
        let prospect = Prospect::of(resource);
        let result = match &prospect {
            Ok(prospect) => prospect.fetch(&self.hub, held.clone()).await,
            Err(failure) => Err(failure.clone()),
        };
        match &result {
            Ok(snapshot) => {
                let behind =
                    self.hub.engine.update(|it| it.source_fetched(&self.id, snapshot.edition.clone(), checked));
                self.hub.set_offer(&self.id, Some(Offer::Files(snapshot.clone())));
                behind.iter().for_each(|source| self.hub.wake(source));
                self.backoff.reset();
            }
            Err(failure) => {
                self.hub.engine.update(|registry| registry.source_failed(&self.id, checked));
                if held.is_none() {
                    self.hub.set_offer(&self.id, Some(Offer::Nothing { cause: failure.message.clone() }));
                }
            }
        }
        let interval = prospect
            .ok()
            .and_then(|it| schedule::after(started, it.spec.interval.to_std()).filter(|_| !it.spec.suspend));
        let retry = result.as_ref().err().is_some_and(Failure::may_pass).then(|| self.backoff.next_retry());
        let (snapshot, failure) =
            result.map_or_else(|failure| (held, Some(failure)), |snapshot| (Some(snapshot), None));
        self.last = Some((Incarnation::of(resource), report::Check { snapshot, failure }));
        interval.into_iter().chain(retry).min()
    }

    async fn report(&self, resource: &Object) -> Result<(), bowline_cluster::Error> {
        // Bowline needs no finalizer on a source, and takes off the one that Flux left.
        if resource.is_terminating() {
            return write_finalizer(&self.hub, resource, Finalizer::Remove, COMPONENT).await;
        }
        let Some((_, check)) = &self.last else { return Ok(()) };
        let previous = GitRepositorySpec::decode_status(resource).unwrap_or_default();
        let (status, events) = report::report(resource, &previous, check, &self.hub.advertised_address);
        write_status(&self.hub, resource, &status, COMPONENT).await?;
        let revision = status.artifact.as_ref().map(|artifact| artifact.revision.as_str());
        let subject =
            Subject { kind: &GIT_REPOSITORY, id: &self.id, uid: Some(resource.uid()), revision, component: COMPONENT };
        events::record(self.hub.engine.cluster(), &subject, events).await;
        Ok(())
    }
}
