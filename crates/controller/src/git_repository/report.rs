//! A GitRepository's status and events, derived from its last check.

use std::sync::Arc;

use bowline_api::ConditionStatus::{False, True};
use bowline_api::names::REQUESTED_AT;
use bowline_api::names::condition::{ARTIFACT_IN_STORAGE, FETCH_FAILED, READY, RECONCILING, STALLED};
use bowline_api::names::reason::RETRYING;
use bowline_api::{Artifact, GitRepositoryStatus};
use bowline_dialects::{Conditions, Event};
use bowline_manifest::Object;
use jiff::Timestamp;

use super::fetch::{Failure, Outlook, Snapshot};

pub(super) struct Check {
    /// What is on offer, which after a failure is the last good revision.
    pub(super) snapshot: Option<Arc<Snapshot>>,
    pub(super) failure: Option<Failure>,
}

pub(super) fn report(
    resource: &Object,
    previous: &GitRepositoryStatus,
    check: &Check,
    address: &str,
) -> (GitRepositoryStatus, Vec<Event>) {
    let (generation, now) = (resource.generation().unwrap_or(0), Timestamp::now());
    let mut status = previous.clone();
    status.last_handled_reconcile_at =
        resource.annotation(REQUESTED_AT).map(str::to_owned).or(status.last_handled_reconcile_at);
    let is_suspended = resource.json()["spec"]["suspend"] == true;
    let has_lost_artifact = is_suspended && check.failure.as_ref().is_some_and(|it| it.outlook == Outlook::MayPass);
    let was_failing = Conditions::find(&previous.conditions, FETCH_FAILED).is_some();
    if is_suspended && !has_lost_artifact && !(was_failing && check.snapshot.is_some()) {
        status.artifact =
            check.snapshot.as_ref().map(|it| artifact(resource, it, previous, address, now)).or(status.artifact);
        return (status, Vec::new());
    }
    let on_offer = check.snapshot.as_ref().map(|snapshot| artifact(resource, snapshot, previous, address, now));
    // A suspended source keeps its record, which is all that says what to fetch again.
    status.artifact = on_offer.clone().or(status.artifact.filter(|_| is_suspended));
    status.observed_ignore = check.snapshot.as_ref().and_then(|snapshot| snapshot.ignore.clone());
    status.url = None;

    let stored = on_offer.map(|artifact| format!("stored artifact for revision '{}'", artifact.revision));
    let mut conditions = Conditions::new(&previous.conditions, generation, now);
    let event = match &check.failure {
        None => {
            let message = stored.clone().unwrap_or_default();
            conditions.set(READY, True, "Succeeded", &message);
            Event::normal("NewArtifact", message)
        }
        Some(Failure { reason, message, outlook }) => {
            if *outlook != Outlook::MayPass {
                conditions.set(STALLED, True, reason, message);
            } else {
                conditions.set(RECONCILING, True, RETRYING, "The last fetch failed and will be repeated");
            }
            conditions.set(READY, False, reason, message);
            conditions.set(FETCH_FAILED, True, reason, message);
            Event::warning(reason, message)
        }
    };
    stored.iter().for_each(|message| conditions.set(ARTIFACT_IN_STORAGE, True, "Succeeded", message));
    if check.failure.as_ref().is_none_or(|failure| failure.outlook != Outlook::MayPass) {
        status.observed_generation = Some(generation);
    }
    status.conditions = conditions.finish();
    let is_news = Conditions::find(&previous.conditions, READY).is_none_or(|ready| ready.message != event.message);
    (status, is_news.then_some(event).into_iter().collect())
}

fn artifact(
    resource: &Object,
    snapshot: &Snapshot,
    previous: &GitRepositoryStatus,
    address: &str,
    now: Timestamp,
) -> Artifact {
    let path = format!("gitrepository/{}/{}/{}", resource.namespace(), resource.name(), snapshot.file_name());
    let (revision, digest) = (snapshot.edition.revision.clone(), snapshot.edition.content.to_string());
    let unchanged = previous.artifact.as_ref().filter(|it| (&it.revision, &it.digest) == (&revision, &digest));
    Artifact {
        url: format!("http://{address}/{path}"),
        last_update_time: unchanged.map_or(now.into(), |artifact| artifact.last_update_time),
        size: snapshot.size.try_into().ok(),
        path,
        revision,
        digest,
        ..Artifact::default()
    }
}
