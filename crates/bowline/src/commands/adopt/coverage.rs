//! Whether Bowline would serve just what the old controllers do, under the CRDs that they have.

use std::collections::BTreeSet;

use bowline_api::{ServedKind, defined_kinds};
use bowline_cluster::{Error, Query};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::Sample;

use super::findings::Findings;
use super::findings::Severity::{Note, Obstacle, Risk};
use super::findings::Topic::{Configuration, Coverage, Installation};
use super::predecessors::Predecessor;
use super::{list, list_kind};
use crate::session::Session;

const SHARD_KEY: &str = "sharding.fluxcd.io/key";
const SELECTOR: &str = "watch-label-selector";

/// The CRDs without which the controller does not start, and that the cluster lacks. None is ever replaced.
pub(super) async fn missing_definitions(
    session: &Session,
    ignored_groups: &[String],
    findings: &mut Findings,
) -> anyhow::Result<Vec<ObjectId>> {
    let mut missing = Vec::new();
    for kind in defined_kinds().filter(|kind| !ignored_groups.iter().any(|group| group == kind.group)) {
        let lookup = async {
            match session.cluster.resource(&kind.group_kind(), Some(kind.storage_version)).await {
                Err(Error::UnknownKind { served, .. }) => Ok(Some(served)),
                found => found.map(|_| None),
            }
        };
        match session.request(format_args!("look up {}", kind.crd_name()), lookup).await? {
            Some(served) if !served.is_empty() => {
                let (served, needed) = (served.join(", "), kind.storage_version);
                let message =
                    format!("it serves only {served}, and Bowline reads {needed}; upgrade Flux to 2.6 or later first");
                findings.add(Obstacle, Installation, kind.crd_id(), message);
            }
            Some(_) if !kind.is_optional() => missing.push(kind.crd_id()),
            _ => {}
        }
    }
    Ok(missing)
}

/// Looks for resources of `groups` that no old controller serves. Returns the groups that Bowline can leave alone too.
pub(super) async fn unserved_groups(
    session: &Session,
    predecessors: &[Predecessor],
    groups: &BTreeSet<&'static str>,
    findings: &mut Findings,
) -> anyhow::Result<BTreeSet<&'static str>> {
    let scope = predecessors.iter().find_map(Predecessor::watched_namespace);
    let mut ignored = BTreeSet::new();
    for kind in defined_kinds().filter(|kind| groups.contains(kind.group)) {
        let serving: Vec<_> = predecessors.iter().filter(|it| it.group == kind.group).collect();
        for id in unserved(session, kind, scope, &serving).await? {
            if serving.is_empty() && kind.is_optional() {
                if ignored.insert(kind.group) {
                    let message =
                        format!("no controller serves {}, so Bowline leaves that group alone too", kind.group);
                    findings.add(Note, Coverage, id, message);
                }
                continue;
            }
            let cause = if serving.is_empty() { "no controller of its kind was found" } else { "no shard selects it" };
            let message = format!("{cause}, and Bowline would begin to serve it; suspend or delete it first");
            findings.add(Obstacle, Coverage, id, message);
        }
    }
    Ok(ignored)
}

async fn unserved(
    session: &Session,
    kind: &ServedKind,
    scope: Option<&str>,
    serving: &[&Predecessor],
) -> anyhow::Result<BTreeSet<ObjectId>> {
    // No selector applies to an ExternalArtifact, which is served by whatever makes it.
    if serving.iter().any(|it| it.value(SELECTOR).is_none()) || *kind == bowline_api::EXTERNAL_ARTIFACT {
        return Ok(BTreeSet::new());
    }
    let all = list_kind(session, kind.group, kind.kind, scope).await?;
    let mut unserved: BTreeSet<_> = all.iter().filter(|it| !kind.is_suspended(it)).map(Object::id).collect();
    for selector in serving.iter().filter_map(|it| it.value(SELECTOR)) {
        let query = Query::new(kind.group_kind()).namespace(scope).labels(selector).metadata_only();
        for served in list(session, format_args!("the {} that {selector} selects", kind.plural), query).await? {
            unserved.remove(&served.id());
        }
    }
    Ok(unserved)
}

/// Shards divide work, and one controller can do it all. Any other selector keeps resources out.
pub(super) fn check_selectors(predecessors: &[Predecessor], findings: &mut Findings) {
    let is_main = |selector: &str| selector.strip_prefix('!').is_some_and(|key| key.trim() == SHARD_KEY);
    for predecessor in predecessors {
        let Some(selector) = predecessor.value(SELECTOR) else { continue };
        let mut peers = predecessors.iter().filter(|peer| peer.group == predecessor.group);
        let has_main = peers.any(|peer| peer.value(SELECTOR).is_none_or(is_main));
        let (severity, consequence) = match has_main && is_about_shards(selector) {
            true => (Note, "is dropped: one Bowline serves every shard, whatever its key"),
            false => (Obstacle, "keeps resources out, and Bowline would serve them all; remove it first"),
        };
        findings.add(severity, Configuration, predecessor.id(), format_args!("--{SELECTOR}={selector} {consequence}"));
    }
}

/// Whether the selector is one requirement, on the key of shards.
fn is_about_shards(selector: &str) -> bool {
    let Some(rest) = selector.trim_start_matches(['!', ' ']).strip_prefix(SHARD_KEY) else { return false };
    let outside_sets = rest.split(['(', ')']).step_by(2);
    (rest.is_empty() || rest.starts_with([' ', '=', '!'])) && !outside_sets.into_iter().any(|part| part.contains(','))
}

/// Names the resources that go with the old controllers, and that Bowline does not serve.
pub(super) async fn check_unsupported_kinds(
    session: &Session,
    predecessors: &[Predecessor],
    findings: &mut Findings,
) -> anyhow::Result<()> {
    let scope = predecessors.iter().find_map(Predecessor::watched_namespace);
    let has = |suffix: &str| predecessors.iter().any(|it| it.group.ends_with(suffix));
    let mut kinds = Vec::new();
    if has(".fluxcd.io") {
        let consequence = "Bowline has no image automation. It stops working unless Flux's two image controllers, which \
                           are left as they are, go on running, and Alerts no longer tell of it";
        let names = ["ImageRepository", "ImagePolicy", "ImageUpdateAutomation"];
        kinds.extend(names.map(|kind| ("image.toolkit.fluxcd.io", kind, consequence)));
    }
    if has(bowline_api::APP.group) {
        let consequence = "Bowline has no packages. What they have installed is still looked after, but nothing follows \
                           new versions or values, and nothing removes their finalizers";
        kinds.extend(["PackageInstall", "PackageRepository"].map(|kind| ("packaging.carvel.dev", kind, consequence)));
    }
    for (group, kind, consequence) in kinds {
        let found = list_kind(session, group, kind, scope).await?;
        let Some((first, others)) = found.split_first() else { continue };
        let others = Sample::of(others.iter().map(Object::id)).non_empty();
        let others = others.map(|others| format!(". The same goes for {others}")).unwrap_or_default();
        findings.add(Risk, Coverage, first.id(), format_args!("{consequence}{others}"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_key_of_shards_makes_a_selector_one_for_shards() {
        for selector in ["!KEY", "KEY=a", "KEY in (a, b)", "KEY!=a"] {
            assert!(is_about_shards(&selector.replace("KEY", SHARD_KEY)), "{selector}");
        }
        for selector in ["team=a", "KEY=a,team=b", "KEY in (a),!paused", "KEYs=a"] {
            assert!(!is_about_shards(&selector.replace("KEY", SHARD_KEY)), "{selector}");
        }
    }
}
