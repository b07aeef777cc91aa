//! A unit or a source, as the pages show it.

use bowline_api::names::condition::{CONTESTED, PAUSED, READY, ROLLBACK_REFUSED, ROLLED_BACK};
use bowline_api::names::reason;
use bowline_api::{Condition, ConditionStatus, EXTERNAL_ARTIFACT};
use bowline_dialects::flux;
use bowline_forecast::cluster_of;
use bowline_plan::OwnerMark;
use bowline_web::view::{self, State};
use url::Url;

use crate::commands::get::shorten_hashes;
use crate::resource::Resource;
use crate::wait::{self, Verdict};

const WITHOUT_SOURCE: [&str; 2] = ["ArtifactFailed", "NoSourceArtifact"];
/// A status has only its gravest problem as its reason, and all of them in its message.
const WORDS_OF_CONFLICT: [&str; 2] = [" is declared differently by ", "two different units have one name"];
const CAVEATS: [(&str, &str); 4] =
    [(PAUSED, "Paused"), (CONTESTED, "Contested"), ("Drifted", "Drifted"), (ROLLED_BACK, "Rolled back")];

/// Only these fields of a spec are shown: others may hold credentials or values.
const FACTS: [(&str, &[&str]); 7] = [
    ("Path", &["/spec/path", "/spec/source/git/path", "/spec/source/oci/path", "/spec/source/path"]),
    ("Chart", &["/spec/chart/spec/chart", "/spec/chart"]),
    ("Follows", &["/spec/ref/commit", "/spec/ref/name", "/spec/ref/semver", "/spec/ref/tag", "/spec/ref/branch"]),
    ("Target", &["/spec/target"]),
    ("Target namespace", &["/spec/targetNamespace"]),
    ("Account", &["/spec/serviceAccountName"]),
    ("Interval", &["/spec/interval", "/spec/syncPeriod"]),
];

pub(super) fn describe(resource: &Resource) -> view::Resource {
    let (id, ready, message) = (resource.id(), resource.condition(READY), resource.readiness().message);
    let reason = ready.as_ref().map(|ready| ready.reason.clone()).unwrap_or_default();
    let conflicts = message.lines().filter(|line| WORDS_OF_CONFLICT.iter().any(|words| line.contains(words)));
    let holding = |name| resource.condition(name).filter(|it| it.status == ConditionStatus::True);
    let caveats = CAVEATS.iter().filter_map(|(name, label)| Some((*label, holding(name)?.message)));
    let refusal = resource.condition(ROLLBACK_REFUSED).map(|it| ("Rollback refused", it.message));
    view::Resource {
        uid: resource.object.uid().to_owned(),
        is_unit: !resource.kind.api.is_source(),
        state: state(resource, &reason),
        is_usable: flux::is_usable(&resource.object),
        lacks_source: WITHOUT_SOURCE.contains(&reason.as_str()),
        is_suspended: resource.is_suspended(),
        is_rolled_back: bowline_dialects::rollback::is_shown_on(&resource.object),
        can_reconcile: !resource.is_foreign(),
        can_suspend: *resource.kind.api != EXTERNAL_ARTIFACT,
        revision: resource.revision().map(shorten_hashes),
        created: resource.text_at("/metadata/creationTimestamp").and_then(|text| text.parse().ok()),
        since: since(resource, ready.as_ref()),
        parent: OwnerMark::read(&resource.object).map(|mark| mark.unit).filter(|unit| *unit != id),
        sources: resource.source().into_iter().chain(resource.inputs()).collect(),
        dependencies: resource.dependencies(),
        facts: facts(resource),
        caveats: caveats.chain(refusal).map(|(label, text)| (label, shorten_hashes(&text))).collect(),
        conflicts: conflicts.map(str::to_owned).collect(),
        message: shorten_hashes(&message),
        reason,
        id,
    }
}

fn state(resource: &Resource, reason: &str) -> State {
    match (wait::verdict(resource, None), reason) {
        _ if resource.object.is_terminating() => State::Deleting,
        _ if resource.is_suspended() => State::Suspended,
        (_, reason::DELETION_HELD) => State::Held,
        (_, reason::OWNERSHIP_CONFLICT) => State::Conflict,
        (_, reason::ROLLED_BACK) => State::RolledBack,
        (Verdict::Pending, reason::DEPENDENCY_NOT_READY) => State::Blocked,
        (Verdict::Pending, _) => State::Progressing,
        (Verdict::Failed, _) => State::Failed,
        (Verdict::Ready, _) => State::Ready,
    }
}

/// An App's conditions have no times.
fn since(resource: &Resource, ready: Option<&Condition>) -> Option<jiff::Timestamp> {
    let conditions = resource.object.json()["status"]["conditions"].as_array();
    let own = conditions.filter(|_| ready.is_some())?.iter().find(|condition| condition["type"] == READY);
    own.and_then(|it| it["lastTransitionTime"].as_str()).or(resource.text_at("/status/deploy/updatedAt"))?.parse().ok()
}

fn facts(resource: &Resource) -> Vec<(&'static str, String)> {
    let first = |pointers: &[&str]| pointers.iter().find_map(|pointer| resource.text_at(pointer));
    let address = first(&["/spec/url", "/spec/source/git/url", "/spec/source/url", "/spec/fetch/0/git/url"]);
    let plain = FACTS.iter().filter_map(|(label, pointers)| Some((*label, first(pointers)?.to_owned())));
    let cluster = cluster_of(&resource.object).map(|secret| ("Remote cluster", secret));
    address.and_then(harmless).map(|it| ("Address", it)).into_iter().chain(plain).chain(cluster).collect()
}

/// The host and the last segment. Credentials may come before, between and after them.
fn harmless(address: &str) -> Option<String> {
    let url = Url::parse(address).ok()?;
    let segments: Vec<_> = url.path_segments()?.filter(|segment| !segment.is_empty()).collect();
    let gap = if segments.len() > 1 { "…/" } else { "" };
    Some(format!("{}/{gap}{}", url.host_str()?, segments.last().unwrap_or(&"")))
}
