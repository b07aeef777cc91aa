//! When Kluctl takes a live object for ready. A kind that it has no rule for is ready once its controller has seen it.

use bowline_manifest::{Digest, Object};
use bowline_plan::health::Health::{self, Current, Failed, InProgress};
use bowline_plan::health::{Fields, Judge};

use super::annotations::{IS_READY, VALIDATE_IGNORE, is_on, switch};

#[derive(Debug)]
pub(crate) struct Readiness;

impl Judge for Readiness {
    fn judge(&self, live: &Object) -> Option<Health> {
        Some(assess(live))
    }

    fn digest(&self) -> Digest {
        Digest::of("kluctl")
    }
}

pub(super) fn assess(live: &Object) -> Health {
    let fields = Fields(live.json());
    match switch(live, IS_READY) {
        _ if is_on(live, VALIDATE_IGNORE) => return Current,
        Ok(Some(true)) => return Current,
        Ok(Some(false)) => return InProgress(format!("its annotation {IS_READY} is false")),
        _ => {}
    }
    if let Some((wanted, seen)) = live.generation().zip(fields.number("/status/observedGeneration"))
        && wanted != seen
    {
        return InProgress(format!("its controller has seen generation {seen}, not yet {wanted}"));
    }
    let id = live.id();
    match (id.group.as_str(), id.kind.as_str()) {
        ("", "Pod") => pod(fields),
        ("", "PersistentVolumeClaim") => unless(fields.text("/status/phase") == "Bound", "it is not bound"),
        ("", "Service") => service(fields),
        ("batch", "Job") => match fields.condition("Failed", "True") {
            Some(failure) => Failed(failure.explain()),
            None => unless(fields.condition("Complete", "True").is_some(), "it has not completed"),
        },
        ("apps", "Deployment") if fields.number("/spec/replicas").is_some_and(|it| it > 0) => {
            pods(fields.count("readyReplicas"), fields.count("replicas").max(1), "ready")
        }
        ("apps", "DaemonSet") if is_rolled(fields) => daemon_set(fields),
        ("apps", "StatefulSet") if is_rolled(fields) => stateful_set(fields),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => match fields.condition("NamesAccepted", "False") {
            _ if fields.condition("Established", "True").is_some() => Current,
            Some(refusal) => Failed(refusal.explain()),
            None => InProgress("it is not established".into()),
        },
        ("cluster.x-k8s.io", "MachineDeployment") => machine_deployment(fields),
        _ => Current,
    }
}

/// Kluctl runs Pods as it does Jobs, so one that is merely running is not ready.
fn pod(fields: Fields<'_>) -> Health {
    let failed = fields.items("/status/containerStatuses").find(|it| it.text("/state/terminated/reason") == "Error");
    match (failed, fields.text("/status/phase")) {
        (Some(container), _) => Failed(format!("the container {} exited with an error", container.text("/name"))),
        (None, "Succeeded") => Current,
        (None, "Failed") => Failed("its phase is Failed".into()),
        (None, _) => InProgress("it has not run to its end".into()),
    }
}

fn service(fields: Fields<'_>) -> Health {
    let has = |path: &str| fields.items(path).next().is_some();
    let is_reachable = has("/spec/externalIPs") || has("/status/loadBalancer/ingress");
    unless(fields.text("/spec/type") != "LoadBalancer" || is_reachable, "its load balancer has no address")
}

fn is_rolled(fields: Fields<'_>) -> bool {
    fields.text("/spec/updateStrategy/type") == "RollingUpdate"
}

fn daemon_set(fields: Fields<'_>) -> Health {
    const TOLERATED_UNREADY: i64 = 1;
    let wanted = fields.count("desiredNumberScheduled");
    match pods(fields.count("updatedNumberScheduled"), wanted, "updated") {
        _ if fields.number("/status/observedGeneration").is_none() => InProgress("it has no status yet".into()),
        Current => pods(fields.count("numberReady"), wanted - TOLERATED_UNREADY, "ready"),
        waiting => waiting,
    }
}

fn stateful_set(fields: Fields<'_>) -> Health {
    let wanted = fields.number("/spec/replicas").unwrap_or(1);
    let partition = fields.number("/spec/updateStrategy/rollingUpdate/partition").unwrap_or(0);
    match pods(fields.count("updatedReplicas"), wanted - partition, "updated") {
        Current => pods(fields.count("readyReplicas"), wanted, "ready"),
        waiting => waiting,
    }
}

fn machine_deployment(fields: Fields<'_>) -> Health {
    if let Some(kind) = ["Ready", "Available"].into_iter().find(|kind| fields.condition(kind, "True").is_none()) {
        return InProgress(format!("its condition {kind} is not true"));
    }
    let is_whole =
        fields.count("readyReplicas") >= fields.count("replicas") && fields.count("unavailableReplicas") == 0;
    unless(is_whole, "not all of its machines are ready")
}

fn pods(present: i64, needed: i64, state: &str) -> Health {
    unless(present >= needed, &format!("{present} of {needed} pods are {state}"))
}

fn unless(is_ready: bool, reason: &str) -> Health {
    if is_ready { Current } else { InProgress(reason.to_owned()) }
}

#[cfg(test)]
mod tests {
    use bowline_manifest::yaml;

    use super::*;

    #[test]
    fn each_kind_is_judged_by_its_own_rule() {
        let rolled = "updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}";
        let daemons = |ready| {
            format!(
                "spec: {{{rolled}}}, status: {{observedGeneration: 2, desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberReady: {ready}}}"
            )
        };
        let stateful = |updated| {
            format!("spec: {{replicas: 3, {rolled}}}, status: {{updatedReplicas: {updated}, readyReplicas: 3}}")
        };
        let cases = [
            ("apps/v1 Deployment", "spec: {replicas: 2}, status: {}", "waits"),
            ("apps/v1 Deployment", "spec: {replicas: 2}, status: {replicas: 3, readyReplicas: 2}", "waits"),
            ("apps/v1 Deployment", "spec: {replicas: 2}, status: {replicas: 2, readyReplicas: 2}", "ready"),
            ("apps/v1 Deployment", "spec: {replicas: 0}, status: {}", "ready"),
            ("apps/v1 DaemonSet", &format!("spec: {{{rolled}}}, status: {{}}"), "waits"),
            ("apps/v1 DaemonSet", &daemons(1), "waits"),
            ("apps/v1 DaemonSet", &daemons(2), "ready"),
            ("apps/v1 StatefulSet", &stateful(1), "waits"),
            ("apps/v1 StatefulSet", &stateful(2), "ready"),
            ("v1 Pod", "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", "waits"),
            ("v1 Pod", "status: {containerStatuses: [{name: a, state: {terminated: {reason: Error}}}]}", "failed"),
            ("v1 Pod", "status: {phase: Succeeded}", "ready"),
            ("batch/v1 Job", "status: {active: 1}", "waits"),
            ("batch/v1 Job", "status: {conditions: [{type: Failed, status: 'True'}]}", "failed"),
            ("v1 Service", "spec: {type: LoadBalancer}", "waits"),
            ("v1 Service", "spec: {type: LoadBalancer, externalIPs: [192.0.2.1]}", "ready"),
            ("example.com/v1 Widget", "status: {observedGeneration: 1}", "waits"),
            ("example.com/v1 Widget", "status: {conditions: [{type: Ready, status: 'False'}]}", "ready"),
        ];
        for (kind, fields, expected) in cases {
            let kind = kind.replace(' ', ", kind: ");
            let text = format!("{{apiVersion: {kind}, metadata: {{generation: 2}}, {fields}}}");
            let (json, _) = yaml::parse_json("case", text.as_bytes()).unwrap().remove(0);
            let verdict = match assess(&Object::new(json).unwrap()) {
                Current => "ready",
                InProgress(_) => "waits",
                Failed(_) => "failed",
            };
            assert_eq!(verdict, expected, "{text}");
        }
    }
}
