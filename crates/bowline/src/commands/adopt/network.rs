//! What points at the old controllers' Pods: Services for webhooks, NetworkPolicies, and an aggregated API.

use bowline_api::notification;
use bowline_controller::adoption::Alteration;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::Override;
use bowline_plan::apply::content;
use serde_json::{Value, json};

use super::findings::Findings;
use super::findings::Severity::{Note, Obstacle, Risk};
use super::findings::Topic::{Coverage, Installation};
use super::predecessors::{Family, Predecessor, selects};
use super::{items, list_kind};
use crate::installation::{NAME, PART_OF, WEBHOOK_PORT, WEBHOOK_PORT_NAME};
use crate::session::Session;

const PACKAGING_API: &str = "v1alpha1.data.packaging.carvel.dev";

fn labels(predecessor: &Predecessor) -> &Value {
    &predecessor.pod()["metadata"]["labels"]
}

/// The Services through which webhooks reach Flux. They keep their names and addresses, and select Bowline.
pub(super) async fn redirections(
    session: &Session,
    predecessors: &[Predecessor],
    findings: &mut Findings,
) -> anyhow::Result<Vec<Alteration>> {
    let mut alterations = Vec::new();
    for receiver in predecessors.iter().filter(|it| it.group == notification::GROUP) {
        let namespace = receiver.deployment.namespace();
        let own_port =
            receiver.value("receiverAddr").and_then(|address| address.rsplit(':').next()?.parse::<u16>().ok());
        for service in list_kind(session, "", "Service", Some(namespace)).await? {
            let (spec, selector) = (&service.json()["spec"], &service.json()["spec"]["selector"]);
            if !selector.is_object() || !selects(&json!({"matchLabels": selector}), labels(receiver)) {
                continue;
            }
            let targets = |port: Value| items(&spec["ports"]).any(|it| it["targetPort"] == port);
            if !targets(WEBHOOK_PORT_NAME.into()) && !targets(WEBHOOK_PORT.into()) {
                if let Some(port) = own_port.filter(|port| targets((*port).into())) {
                    let message = format!(
                        "it sends webhooks to port {port}, and Bowline takes them on {WEBHOOK_PORT_NAME}; make that its targetPort"
                    );
                    findings.add(Risk, Installation, service.id(), message);
                }
            } else if namespace == session.namespace {
                let becomes = Override::Selects([("app".to_owned(), NAME.to_owned())].into());
                alterations.push(Alteration { object: service.id(), becomes, before: selector.clone() });
            } else {
                let message =
                    format!("it cannot send webhooks to Bowline in another namespace; adopt with -n {namespace}");
                findings.add(Obstacle, Installation, service.id(), message);
            }
        }
    }
    Ok(alterations)
}

/// While an aggregated API does not answer, no Namespace of the cluster can finish being deleted.
pub(super) async fn removals(
    session: &Session,
    predecessors: &[Predecessor],
    findings: &mut Findings,
) -> anyhow::Result<Option<Alteration>> {
    let id = ObjectId::new("apiregistration.k8s.io", "APIService", "", PACKAGING_API);
    let is_kapps = |api: &Object| {
        let namespace = &api.json()["spec"]["service"]["namespace"];
        predecessors.iter().any(|it| it.family == Family::Kapp && *namespace == it.deployment.namespace())
    };
    let Some(api) = session.find_object(&id).await?.filter(is_kapps) else { return Ok(None) };
    let message = "it is deleted, since an API that does not answer blocks the deletion of Namespaces. Packages stay \
                   stored, and cannot be read or applied until --undo puts it back";
    findings.add(Note, Coverage, id.clone(), message);
    Ok(Some(Alteration { object: id, becomes: Override::Absent, before: content(&api) }))
}

/// Lets through to Bowline's Pod, and from it, what the namespace's policies allow only the old controllers.
pub(super) async fn policy(
    session: &Session,
    predecessors: &[Predecessor],
    pod_labels: &Value,
) -> anyhow::Result<Option<Object>> {
    let mut policies = list_kind(session, "networking.k8s.io", "NetworkPolicy", Some(&session.namespace)).await?;
    policies.retain(|policy| policy.name() != NAME);
    let neighbours = || predecessors.iter().filter(|it| it.deployment.namespace() == session.namespace);
    let mut spec = json!({"podSelector": {"matchLabels": {PART_OF.0: PART_OF.1}}});
    let mut types = Vec::new();
    for (direction, field) in [("Ingress", "ingress"), ("Egress", "egress")] {
        let specs = policies.iter().map(|policy| &policy.json()["spec"]);
        let specs = specs.filter(|spec| items(&spec["policyTypes"]).any(|it| it == direction));
        let (own, others): (Vec<_>, Vec<_>) = specs.partition(|spec| selects(&spec["podSelector"], pod_labels));
        let theirs = others.iter().filter(|spec| neighbours().any(|it| selects(&spec["podSelector"], labels(it))));
        let rules: Vec<_> = theirs.flat_map(|spec| items(&spec[field])).collect();
        // A Pod that no policy selects is open, and a policy of its own would close it.
        if !own.is_empty() && !rules.is_empty() {
            // With the rules that it has already, so that it stands alone once Flux's policies have gone.
            spec[field] = rules.into_iter().chain(own.iter().flat_map(|spec| items(&spec[field]))).cloned().collect();
            types.push(direction);
        }
    }
    spec["policyTypes"] = json!(types);
    let metadata = json!({"name": NAME, "namespace": session.namespace, "labels": {PART_OF.0: PART_OF.1}});
    let policy =
        json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec});
    Ok(Object::new(policy).ok().filter(|_| !types.is_empty()))
}
