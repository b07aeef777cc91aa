//! The task of one ExternalArtifact: offer what its generator has built, or download what another controller serves.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::REQUESTED_AT;
use bowline_api::{EXTERNAL_ARTIFACT, ExternalArtifactSpec, ExternalArtifactStatus, Spec};
use bowline_dialects::flux::Gate;
use bowline_dialects::{Conditions, Event};
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::registry::{Incarnation, SourceResource, SourceRole};
use bowline_source::Tarball;
use jiff::Timestamp;
use tokio::time::Instant;

use super::generator::{COMPONENT, file_name};
use super::snapshot::Place;
use super::{Driver, Failure, Fetched, Offer, Snapshot, own_origin, report};
use crate::events::{self, Subject};
use crate::hub::{Conclusion, Hub, Urgency};
use crate::mailbox::Mailbox;
use crate::schedule::Backoff;

const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) const DRIVER: Driver =
    Driver { kind: &EXTERNAL_ARTIFACT, describe, work: |hub, id, mailbox| Box::pin(work(hub, id, mailbox)) };

pub(super) fn generator_of(resource: &Object) -> Option<ObjectId> {
    ExternalArtifactSpec::decode(resource).ok()?.generator(resource.namespace())
}

fn describe(resource: &Object) -> SourceResource {
    let generator = generator_of(resource);
    SourceResource {
        role: if generator.is_some() { SourceRole::Generated } else { SourceRole::Fetcher },
        inputs: generator.into_iter().collect(),
        ..SourceResource::new(Incarnation::of(resource), Some(own_origin(&resource.id())))
    }
}

async fn work(hub: Arc<Hub>, id: ObjectId, mailbox: Arc<Mailbox>) {
    let (mut due, mut backoff): (Option<Instant>, _) = (None, Backoff::default());
    let (mut was_abandoned, mut last_failure) = (false, None);
    loop {
        let (_, interrupt) = mailbox.receive(due.take()).await;
        let Some(resource) = hub.resource(&id) else {
            hub.withdraw(&id);
            if hub.dismiss(&id) {
                return;
            }
            continue;
        };
        let result = match generator_of(&resource) {
            Some(generator) => follow_generator(&hub, &resource, &generator).await,
            None => {
                let following = follow_status(&hub, &resource, Urgency::after(was_abandoned));
                let result = interrupt.run_until_cancelled(following).await;
                was_abandoned = result.is_none();
                let Some(result) = result else { continue };
                if let Some(cause) = result.as_ref().err().filter(|cause| last_failure.as_ref() != Some(*cause)) {
                    report_failure(&hub, &resource, cause);
                }
                last_failure = result.clone().err();
                result
            }
        };
        match result {
            Ok(()) => backoff.reset(),
            Err(cause) => {
                tracing::warn!(kind = id.kind, namespace = id.namespace, name = id.name, "{cause}");
                due = Some(backoff.next_retry());
            }
        }
    }
}

/// An artifact that its generator fails to build again stays on offer as it was.
async fn follow_generator(hub: &Arc<Hub>, resource: &Object, generator: &ObjectId) -> Result<(), String> {
    let (id, checked) = (resource.id(), Timestamp::now());
    let previous = ExternalArtifactSpec::decode_status(resource).unwrap_or_default();
    let held = hub.offer(&id).and_then(Offer::files);
    // Asked first, since a generator that has caught up in between has also replaced its offer.
    let is_pending = hub.is_pending(&id, generator);
    let product = match hub.gather(resource, std::slice::from_ref(generator)).as_deref() {
        Ok([Offer::Artifacts(harvest)]) => match harvest.products.get(resource.name()) {
            Some(product) => product.outcome.clone().map_err(|cause| format!("{generator} cannot make it: {cause}")),
            None => Err(format!("{generator} has no artifact of this name; add one, or delete this resource")),
        },
        Err(Some(cause)) => Err(cause.clone()),
        Ok(_) | Err(None) => return Ok(()),
    };
    if product.is_err() && is_pending {
        return Ok(());
    }
    let reported = held.as_ref().map(|held| &held.record).or(previous.artifact.as_ref());
    let result = product.map(|(fetched, tarball)| snapshot(hub, &id, fetched, tarball, tarball.digest, reported));
    let conclusion = Conclusion::of(checked, result.clone(), held);
    let artifact = conclusion.offer.clone().files().map(|snapshot| snapshot.record.clone());
    hub.conclude(&id, conclusion);

    let result = result.map(|_| "Artifact is ready").map_err(Failure::new);
    let mut conditions = Conditions::new(&previous.conditions, resource.generation().unwrap_or(0), Timestamp::now());
    let event = report::set_readiness(&mut conditions, result.as_ref().copied(), "NewArtifact", "BuildFailed");
    let events = report::if_news(&previous.conditions, event).filter(|_| result.is_err()).into_iter().collect();
    let status = ExternalArtifactStatus {
        conditions: conditions.finish(),
        artifact,
        last_handled_reconcile_at: resource.annotation(REQUESTED_AT).map(str::to_owned),
    };
    let revision = status.artifact.as_ref().map(|artifact| artifact.revision.as_str());
    report::publish(hub, resource, &status, revision, events, COMPONENT).await
}

/// The status is its maker's, so a failure cannot be shown there.
fn report_failure(hub: &Hub, resource: &Object, cause: &str) {
    let id = resource.id();
    let subject =
        Subject { kind: &EXTERNAL_ARTIFACT, id: &id, resource: Some(resource), revision: None, component: COMPONENT };
    let event = Event::warning("ArtifactFailed", format!("cannot download the artifact: {cause}"));
    events::record(hub, &subject, vec![event]);
}

/// Fails if the download does, which leaves the last good files on offer.
async fn follow_status(hub: &Arc<Hub>, resource: &Object, urgency: Urgency) -> Result<(), String> {
    let (id, checked) = (resource.id(), Timestamp::now());
    // It has no inputs, but may have had a generator until now.
    let _ = hub.gather(resource, &[]);
    let record = match ExternalArtifactSpec::decode_status(resource).map(|status| status.artifact) {
        _ if !hub.feature_gates.is_on(Gate::ExternalArtifact) => {
            Err("the controller runs without --feature-gates=ExternalArtifact=true".to_owned())
        }
        Ok(Some(record)) => Ok(record),
        Ok(None) => Err("the controller that makes it has not published one yet".to_owned()),
        Err(error) => Err(error.to_string()),
    };
    let result = match &record {
        Ok(record) => download(hub, &id, record, urgency).await,
        Err(cause) => Err(cause.clone()),
    };
    let held = hub.offer(&id).and_then(Offer::files).filter(|_| record.is_ok());
    hub.conclude(&id, Conclusion::of(checked, result.clone(), held));
    // Only a download is worth repeating.
    record.map_or(Ok(()), |_| result.map(drop))
}

async fn download(
    hub: &Hub,
    id: &ObjectId,
    record: &bowline_api::Artifact,
    urgency: Urgency,
) -> Result<Arc<Snapshot>, String> {
    let recipe = Digest::of(&record.digest);
    let (artifact, archive) = match hub.offer(id).and_then(Offer::files).filter(|held| held.recipe == recipe) {
        Some(held) => (held.artifact.clone(), held.fetched.verbatim.clone().unwrap_or_default()),
        None => {
            let (fetcher, url, digest) = (hub.fetcher.clone(), record.url.clone(), record.digest.clone());
            let download =
                hub.fetch_slots.run(id, urgency, move || fetcher.download_artifact(&url, &digest, DOWNLOAD_TIMEOUT));
            download.await.map_err(|crash| format!("the download crashed: {crash}"))?.map_err(|it| it.to_string())?
        }
    };
    let tarball = Tarball { digest: record.digest.parse()?, size: archive.len() as u64 };
    let revision = if record.revision.is_empty() { &record.digest } else { &record.revision };
    let fetched = Fetched {
        verbatim: Some(archive),
        metadata: record.metadata.clone(),
        ..Fetched::new(revision.clone(), artifact)
    };
    Ok(snapshot(hub, id, fetched, tarball, recipe, Some(record)))
}

fn snapshot(
    hub: &Hub,
    source: &ObjectId,
    fetched: Fetched,
    tarball: Tarball,
    recipe: Digest,
    reported: Option<&bowline_api::Artifact>,
) -> Arc<Snapshot> {
    let place = Place { address: &hub.advertised_address, source, file_name: file_name(&tarball), reported };
    Arc::new(Snapshot::new(fetched, tarball, own_origin(source), recipe, &place))
}
