//! What would start the old controllers again once they are stopped, and how to pause it.

use bowline_manifest::{Object, ObjectId};
use bowline_plan::apply::scaled_workload;

use super::findings::Findings;
use super::findings::Severity::{Note, Obstacle, Risk};
use super::findings::Topic::Restart;
use super::predecessors::Predecessor;
use super::{items, list_kind, text};
use crate::session::Session;

/// A kind of resource by which an operator keeps Deployments running.
struct Operator {
    group: &'static str,
    kind: &'static str,
    name: &'static str,
    manages: fn(&Object, &Object) -> bool,
    is_paused: fn(&Object) -> bool,
    remedy: &'static str,
}

const OPERATORS: [Operator; 3] = [
    Operator {
        group: "fluxcd.controlplane.io",
        kind: "FluxInstance",
        name: "the Flux Operator",
        manages: |instance, deployment| {
            let owner = ["namespace", "name"].map(|key| deployment.label(&format!("fluxcd.controlplane.io/{key}")));
            let is_flux = deployment.label("app.kubernetes.io/part-of") == Some("flux");
            owner == [Some(instance.namespace()), Some(instance.name())]
                || (is_flux && instance.namespace() == deployment.namespace())
        },
        is_paused: |instance| instance.annotation("fluxcd.controlplane.io/reconcile") == Some("disabled"),
        remedy: "annotate this with fluxcd.controlplane.io/reconcile=disabled",
    },
    Operator {
        group: "argoproj.io",
        kind: "Application",
        name: "Argo CD",
        manages: |application, deployment| {
            let server = text(&application.json()["spec"]["destination"]["server"]);
            (server.is_empty() || server.contains("kubernetes.default.svc"))
                && items(&application.json()["status"]["resources"]).any(|it| {
                    it["kind"] == "Deployment"
                        && it["namespace"] == deployment.namespace()
                        && it["name"] == deployment.name()
                })
        },
        is_paused: |application| {
            let automated = &application.json()["spec"]["syncPolicy"]["automated"];
            let is_skipped = application.annotation("argocd.argoproj.io/skip-reconcile") == Some("true");
            is_skipped || automated.is_null() || automated["enabled"] == false
        },
        remedy: "remove spec.syncPolicy.automated from this, and do not sync it by hand",
    },
    Operator {
        group: "keda.sh",
        kind: "ScaledObject",
        name: "KEDA",
        manages: |scaler, deployment| {
            scaler.namespace() == deployment.namespace()
                && scaler.json()["spec"]["scaleTargetRef"]["name"] == deployment.name()
        },
        is_paused: |scaler| match scaler.annotation("autoscaling.keda.sh/paused-replicas") {
            Some(replicas) => replicas == "0",
            None => scaler.annotation("autoscaling.keda.sh/paused") == Some("true"),
        },
        remedy: "annotate this with autoscaling.keda.sh/paused-replicas=0",
    },
];

/// The labels and annotations of tools that may work from elsewhere, with the kind that shows them in this cluster.
const TRACES: [(&str, &str, &str); 4] = [
    ("argocd.argoproj.io/tracking-id", "Application", "Argo CD"),
    ("fluxcd.controlplane.io/name", "FluxInstance", "the Flux Operator"),
    ("objectset.rio.cattle.io/id", "", "Rancher"),
    ("addonmanager.kubernetes.io/mode", "", "the cluster's add-on manager"),
];

/// A resource that must stay paused.
pub(super) struct Paused {
    id: ObjectId,
    operator: &'static Operator,
}

impl Paused {
    /// `result` is what a unit would make of some object.
    pub(super) fn check(&self, unit: &ObjectId, result: &Object, findings: &mut Findings) {
        if result.id() == self.id && !(self.operator.is_paused)(result) {
            let message = format!("it is paused by hand, which {unit} would undo; in Git, {}", self.operator.remedy);
            findings.add(Obstacle, Restart, self.id.clone(), message);
        }
    }
}

pub(super) async fn find(
    session: &Session,
    predecessors: &[Predecessor],
    findings: &mut Findings,
) -> anyhow::Result<Vec<Paused>> {
    let (mut paused, mut explained) = (Vec::new(), Vec::new());
    for operator in &OPERATORS {
        for resource in list_kind(session, operator.group, operator.kind, None).await? {
            let managed = predecessors.iter().filter(|it| (operator.manages)(&resource, &it.deployment));
            let managed: Vec<_> = managed.map(Predecessor::id).collect();
            let (Some(first), Operator { name, remedy, .. }) = (managed.first(), operator) else { continue };
            if (operator.is_paused)(&resource) {
                findings.add(
                    Note,
                    Restart,
                    resource.id(),
                    format_args!("it must stay paused, or {name} starts {first} again"),
                );
                paused.push(Paused { id: resource.id(), operator });
            } else {
                let message = format!("{name} would start {first} again; {remedy} (in Git, if it is declared there)");
                findings.add(Obstacle, Restart, resource.id(), message);
            }
            explained.extend(managed.into_iter().map(|id| (operator.kind, id)));
        }
    }
    for autoscaler in list_kind(session, "autoscaling", "HorizontalPodAutoscaler", None).await? {
        if let Some(target) = scaled_workload(&autoscaler).filter(|id| predecessors.iter().any(|it| it.id() == *id)) {
            let (severity, consequence) = match autoscaler.json()["spec"]["minReplicas"] == 0 {
                true => (Obstacle, "would start it again; delete this, or set minReplicas to 1"),
                false => (Note, "rests while that has no replicas; delete this to be sure"),
            };
            findings.add(severity, Restart, autoscaler.id(), format_args!("it scales {target}, and {consequence}"));
        }
    }
    for Predecessor { deployment, .. } in predecessors {
        check_owner(deployment, findings);
        let is_unexplained = |(key, kind, _): &&(&str, &'static str, _)| {
            deployment.label(key).or(deployment.annotation(key)).is_some()
                && !explained.contains(&(*kind, deployment.id()))
        };
        for (key, _, tool) in TRACES.iter().filter(is_unexplained) {
            let message = format!("it has {key}, so {tool} may start it again; have that leave it alone first");
            findings.add(Risk, Restart, deployment.id(), message);
        }
        check_deployer(session, deployment, findings).await?;
    }
    Ok(paused)
}

fn check_owner(deployment: &Object, findings: &mut Findings) {
    for owner in items(&deployment.json()["metadata"]["ownerReferences"]) {
        let (kind, name) = (text(&owner["kind"]), text(&owner["name"]));
        let (severity, remedy) = match kind {
            "ClusterServiceVersion" => (
                Obstacle,
                "OLM would start it again. Delete its Subscription, then the ClusterServiceVersion with \
                 `kubectl delete --cascade=orphan`",
            ),
            _ => (Risk, "the operator of that may start it again. Pause the operator first"),
        };
        findings.add(severity, Restart, deployment.id(), format_args!("it belongs to {kind} {name}, so {remedy}"));
    }
}

/// Bowline keeps stopped what it deploys itself. A unit in another cluster, or the helm program, does not.
async fn check_deployer(session: &Session, deployment: &Object, findings: &mut Findings) -> anyhow::Result<()> {
    let mut has_unit = false;
    for kind in [&bowline_api::KUSTOMIZATION, &bowline_api::HELM_RELEASE] {
        let [namespace, name] = ["namespace", "name"].map(|key| deployment.label(&format!("{}/{key}", kind.group)));
        let Some(unit) = namespace.zip(name).map(|(namespace, name)| kind.id(namespace, name)) else { continue };
        has_unit = true;
        if session.find_if_served(&unit).await?.is_none() {
            let message =
                format!("{unit} deployed it, and is not in this cluster; if it is in another, suspend it there");
            findings.add(Risk, Restart, deployment.id(), message);
        }
    }
    if let Some(release) = deployment.annotation("meta.helm.sh/release-name").filter(|_| !has_unit) {
        let message = format!("the next upgrade of the Helm release {release} starts it again, also through Terraform");
        findings.add(Note, Restart, deployment.id(), message);
    }
    Ok(())
}
