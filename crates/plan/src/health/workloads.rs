//! Kinds whose health is a count of their pods.

use super::Health;
use super::fields::Fields;

pub(super) fn deployment(object: Fields<'_>) -> Health {
    let progress = object.conditions().find(|condition| condition.kind == "Progressing");
    if let Some(stuck) = progress.filter(|condition| condition.reason == "ProgressDeadlineExceeded") {
        return Health::Failed(format!("progress deadline exceeded: {}", stuck.explain()));
    }
    // Without a deadline, which the largest 32-bit number also means, the controller sets no Progressing condition.
    let has_deadline =
        object.number("/spec/progressDeadlineSeconds").is_some_and(|seconds| seconds != i64::from(i32::MAX));
    let is_rolled_out = progress.is_some_and(|each| each.status == "True" && each.reason == "NewReplicaSetAvailable");
    let wanted = wanted_replicas(object);
    let waiting = shortfall(object, wanted, &[("replicas", "created"), ("updatedReplicas", "updated")])
        .or_else(|| surplus(object, wanted))
        .or_else(|| shortfall(object, wanted, &[("availableReplicas", "available"), ("readyReplicas", "ready")]))
        .or_else(|| (has_deadline && !is_rolled_out).then(|| "the new ReplicaSet is not available".into()))
        .or_else(|| object.condition("Available", "True").is_none().then(|| "not available".into()));
    verdict(waiting)
}

pub(super) fn replica_set(object: Fields<'_>) -> Health {
    let wanted = wanted_replicas(object);
    let counters =
        [("fullyLabeledReplicas", "labelled"), ("availableReplicas", "available"), ("readyReplicas", "ready")];
    let waiting = object.condition("ReplicaFailure", "True").map(|failure| failure.explain());
    verdict(waiting.or_else(|| shortfall(object, wanted, &counters)).or_else(|| surplus(object, wanted)))
}

pub(super) fn stateful_set(object: Fields<'_>) -> Health {
    if object.text("/spec/updateStrategy/type") == "OnDelete" {
        return Health::Current;
    }
    let wanted = wanted_replicas(object);
    let rollout = || match object.number("/spec/updateStrategy/rollingUpdate/partition") {
        Some(partition) => shortfall(object, wanted.saturating_sub(partition), &[("updatedReplicas", "updated")]),
        None => shortfall(object, wanted, &[("currentReplicas", "at the current revision")]).or_else(|| {
            let is_changing = object.text("/status/currentRevision") != object.text("/status/updateRevision");
            is_changing.then(|| "the update has not reached every pod".into())
        }),
    };
    let waiting = shortfall(object, wanted, &[("replicas", "created"), ("readyReplicas", "ready")]);
    verdict(waiting.or_else(|| surplus(object, wanted)).or_else(rollout))
}

pub(super) fn daemon_set(object: Fields<'_>) -> Health {
    // A new DaemonSet wants zero pods until its controller has looked at it.
    let (Some(_), Some(wanted)) =
        (object.number("/status/observedGeneration"), object.number("/status/desiredNumberScheduled"))
    else {
        return Health::InProgress("its controller has not seen it".into());
    };
    let counters = [
        ("currentNumberScheduled", "scheduled"),
        ("updatedNumberScheduled", "updated"),
        ("numberAvailable", "available"),
        ("numberReady", "ready"),
    ];
    verdict(shortfall(object, wanted, &counters))
}

fn wanted_replicas(object: Fields<'_>) -> i64 {
    object.number("/spec/replicas").unwrap_or(1)
}

/// Describes the first counter, given as its status field and a word for it, that is below `wanted`.
fn shortfall(object: Fields<'_>, wanted: i64, counters: &[(&str, &str)]) -> Option<String> {
    let (field, state) = counters.iter().find(|(field, _)| object.count(field) < wanted)?;
    Some(format!("{} of {wanted} pods {state}", object.count(field)))
}

fn surplus(object: Fields<'_>, wanted: i64) -> Option<String> {
    let present = object.count("replicas");
    (present > wanted).then(|| format!("{present} pods, of which {} must still go", present.saturating_sub(wanted)))
}

fn verdict(waiting_for: Option<String>) -> Health {
    waiting_for.map_or(Health::Current, Health::InProgress)
}
