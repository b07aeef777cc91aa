//! The verdicts of kstatus, with Flux's stricter rule for Jobs.

use bowline_manifest::{GroupKind, Object};
use jiff::{SignedDuration, Timestamp};

use super::fields::Fields;
use super::{Health, workloads};

/// How long a new Pod may be unschedulable before that counts as failure.
const SCHEDULING_GRACE: SignedDuration = SignedDuration::from_secs(15);

pub(super) fn assess(kind: &GroupKind, object: Fields<'_>, now: Timestamp) -> Health {
    let standard = object.conditions().find_map(|condition| match (condition.kind, condition.status) {
        ("Reconciling", "True") => Some(Health::InProgress(condition.explain())),
        ("Stalled", "True") => Some(Health::Failed(condition.explain())),
        _ => None,
    });
    standard.unwrap_or_else(|| match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "ConfigMap" | "Secret") | ("batch", "CronJob") | ("policy", "PodDisruptionBudget") => Health::Current,
        ("", "PersistentVolumeClaim") => claim(object),
        ("", "Pod") => pod(object, now),
        ("", "Service") => service(object),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => definition(object),
        ("apps" | "extensions", "DaemonSet") => workloads::daemon_set(object),
        ("apps" | "extensions", "Deployment") => workloads::deployment(object),
        ("apps" | "extensions", "ReplicaSet") => workloads::replica_set(object),
        ("apps", "StatefulSet") => workloads::stateful_set(object),
        ("batch", "Job") => job(object),
        ("kappctrl.k14s.io", "App") => app(object),
        _ => ready_condition(object),
    })
}

/// An App has no Ready condition, so the general rule would call a failed one healthy. As there, a failure may pass.
fn app(object: Fields<'_>) -> Health {
    match (object.condition("ReconcileSucceeded", "True"), object.text("/status/friendlyDescription")) {
        (Some(_), _) => Health::Current,
        (None, "") => Health::InProgress("not reconciled yet".into()),
        (None, description) => Health::InProgress(description.to_owned()),
    }
}

fn ready_condition(object: Fields<'_>) -> Health {
    match object.conditions().find(|condition| condition.kind == "Ready") {
        Some(ready) if matches!(ready.status, "False" | "Unknown") => Health::InProgress(ready.explain()),
        _ => Health::Current,
    }
}

fn claim(object: Fields<'_>) -> Health {
    match object.text("/status/phase") {
        "Bound" => Health::Current,
        "Lost" => Health::InProgress("its volume is lost".into()),
        _ => Health::InProgress("not bound to a volume".into()),
    }
}

/// As in kstatus, a load balancer's external address is not waited for.
fn service(object: Fields<'_>) -> Health {
    if object.text("/spec/type") == "LoadBalancer" && object.text("/spec/clusterIP").is_empty() {
        return Health::InProgress("no cluster IP".into());
    }
    Health::Current
}

fn definition(object: Fields<'_>) -> Health {
    let verdict = object.conditions().find_map(|condition| match (condition.kind, condition.status) {
        ("Established", "True") => Some(Health::Current),
        ("Established", "False") if condition.reason == "Installing" => None,
        ("Established" | "NamesAccepted", "False") => Some(Health::Failed(condition.explain())),
        _ => None,
    });
    verdict.unwrap_or_else(|| Health::InProgress("not established".into()))
}

/// Whether the object is a Job that Kubernetes removes because it has finished. Its result stands meanwhile.
pub(super) fn is_expiring(object: &Object) -> bool {
    let fields = Fields(object.json());
    object.id().is("batch", "Job")
        && fields.0["spec"]["ttlSecondsAfterFinished"].is_number()
        && ["Complete", "Failed"].iter().any(|end| fields.condition(end, "True").is_some())
}

fn job(object: Fields<'_>) -> Health {
    if object.0["spec"]["suspend"] == true || object.condition("Complete", "True").is_some() {
        Health::Current
    } else if let Some(failure) = object.condition("Failed", "True") {
        Health::Failed(failure.explain())
    } else if object.text("/status/startTime").is_empty() {
        Health::InProgress("not started".into())
    } else {
        let [active, succeeded, failed] = ["active", "succeeded", "failed"].map(|name| object.count(name));
        Health::InProgress(format!("running: {active} active, {succeeded} succeeded, {failed} failed"))
    }
}

fn pod(object: Fields<'_>, now: Timestamp) -> Health {
    match object.text("/status/phase") {
        // As in kstatus, a Pod that has ended has nothing left to do, however it ended.
        "Succeeded" | "Failed" => Health::Current,
        "Running" if object.condition("Ready", "True").is_some() => Health::Current,
        "Running" => {
            let crashing: Vec<&str> = object
                .items("/status/containerStatuses")
                .filter(|container| container.text("/state/waiting/reason") == "CrashLoopBackOff")
                .map(|container| container.text("/name"))
                .collect();
            if crashing.is_empty() {
                Health::InProgress("running but not ready".into())
            } else {
                Health::Failed(format!("containers keep crashing: {}", crashing.join(", ")))
            }
        }
        "Pending" => match object.condition("PodScheduled", "False").filter(|each| each.reason == "Unschedulable") {
            Some(condition) => {
                let created = object.text("/metadata/creationTimestamp").parse::<Timestamp>();
                let is_new = created.is_ok_and(|created| now.duration_since(created) < SCHEDULING_GRACE);
                let reason = format!("cannot be scheduled: {}", condition.explain());
                if is_new { Health::InProgress(reason) } else { Health::Failed(reason) }
            }
            None => Health::InProgress("pending".into()),
        },
        _ => Health::InProgress("its phase is not known".into()),
    }
}
