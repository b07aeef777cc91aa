//! API versions that have gone, or are going.

use bowline_api::kluctl::{KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT};
use bowline_manifest::Object;

use super::{Finding, Linter, Rule, finding};
use crate::Unit;

/// An API version, one of its kinds or `*` for the others, the minor version of Kubernetes that removed it, and its
/// successor.
const REMOVED: [(&str, &str, u32, &str); 28] = [
    ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration", 22, "admissionregistration.k8s.io/v1"),
    ("admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration", 22, "admissionregistration.k8s.io/v1"),
    ("apiextensions.k8s.io/v1beta1", "*", 22, "apiextensions.k8s.io/v1"),
    ("apiregistration.k8s.io/v1beta1", "*", 22, "apiregistration.k8s.io/v1"),
    ("apps/v1beta1", "*", 16, "apps/v1"),
    ("apps/v1beta2", "*", 16, "apps/v1"),
    ("autoscaling/v2beta1", "*", 25, "autoscaling/v2"),
    ("autoscaling/v2beta2", "*", 26, "autoscaling/v2"),
    ("batch/v1beta1", "*", 25, "batch/v1"),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest", 22, "certificates.k8s.io/v1"),
    ("coordination.k8s.io/v1beta1", "Lease", 22, "coordination.k8s.io/v1"),
    ("discovery.k8s.io/v1beta1", "*", 25, "discovery.k8s.io/v1"),
    ("extensions/v1beta1", "Ingress", 22, "networking.k8s.io/v1"),
    ("extensions/v1beta1", "NetworkPolicy", 16, "networking.k8s.io/v1"),
    ("extensions/v1beta1", "PodSecurityPolicy", 16, "Pod Security Admission"),
    ("extensions/v1beta1", "*", 16, "apps/v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", "*", 26, "flowcontrol.apiserver.k8s.io/v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", "*", 29, "flowcontrol.apiserver.k8s.io/v1"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", "*", 32, "flowcontrol.apiserver.k8s.io/v1"),
    ("networking.k8s.io/v1beta1", "Ingress", 22, "networking.k8s.io/v1"),
    ("networking.k8s.io/v1beta1", "IngressClass", 22, "networking.k8s.io/v1"),
    ("node.k8s.io/v1beta1", "*", 25, "node.k8s.io/v1"),
    ("policy/v1beta1", "PodSecurityPolicy", 25, "Pod Security Admission"),
    ("policy/v1beta1", "*", 25, "policy/v1"),
    ("rbac.authorization.k8s.io/v1beta1", "*", 22, "rbac.authorization.k8s.io/v1"),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", 22, "scheduling.k8s.io/v1"),
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity", 27, "storage.k8s.io/v1"),
    ("storage.k8s.io/v1beta1", "*", 22, "storage.k8s.io/v1"),
];
/// Newer than the others of its API version, and still served under it.
const STILL_BETA: &str = "VolumeAttributesClass";
const REJECTED: &str = "the server rejects it, so nothing of the unit's change is applied";

/// The rule, what is wrong with the version, the consequence, and what to use instead.
type Verdict = (Rule, String, &'static str, String);

impl Linter<'_> {
    pub(super) fn old_apis(&self, unit: &Unit) -> Vec<Finding> {
        let found = |object: &Object| {
            let (rule, state, consequence, successor) = self
                .of_kubernetes(object)
                .or_else(|| of_bowline(object))
                .or_else(|| self.of_definition(unit, object))?;
            let problem = format!("{} is {}, which {state}", object.id(), object.api_version());
            let fix = match unit.id.kind.as_str() {
                "HelmRelease" => format!("use {successor}, with a newer chart if need be"),
                _ => format!("use {successor}"),
            };
            Some(finding(
                rule,
                &object.id(),
                self.field_in(unit, object, &["apiVersion"]),
                [&problem, consequence, &fix],
            ))
        };
        let rendered = unit.outcome.iter().flat_map(|rendering| rendering.lasting());
        rendered.filter_map(|desired| found(&desired.object)).collect()
    }

    fn of_kubernetes(&self, object: &Object) -> Option<Verdict> {
        let is_it =
            |version: &str, kind: &str| version == object.api_version() && (kind == "*" || kind == object.kind());
        let (.., removed, successor) =
            REMOVED.into_iter().find(|it| is_it(it.0, it.1) && object.kind() != STILL_BETA)?;
        let minor = self.survey.kube_version.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).nth(1)?;
        Some(match minor.parse::<u32>().ok()? >= removed {
            true => (Rule::RemovedApi, format!("Kubernetes 1.{removed} removed"), REJECTED, successor.into()),
            false => (
                Rule::DeprecatedApi,
                format!("Kubernetes 1.{removed} removes"),
                "the unit fails after that upgrade",
                successor.into(),
            ),
        })
    }

    /// By the CRD in Git.
    fn of_definition(&self, unit: &Unit, object: &Object) -> Option<Verdict> {
        let definition = self.survey.world.definition(&object.id().group_kind()).filter(|_| unit.cluster.is_none())?;
        let versions = definition.json()["spec"]["versions"].as_array()?;
        let own = versions.iter().find(|it| it["name"] == object.version() && it["served"] == true);
        let current = versions
            .iter()
            .filter(|it| it["served"] == true && it["deprecated"] != true)
            .max_by_key(|it| it["storage"] == true);
        let successor = format!("{}/{}", object.id().group, current?["name"].as_str()?);
        match own {
            None => Some((Rule::RemovedApi, "its CRD does not serve".into(), REJECTED, successor)),
            Some(own) if own["deprecated"] == true => Some((
                Rule::DeprecatedApi,
                "its CRD marks as deprecated".into(),
                "the unit fails once the CRD drops it",
                successor,
            )),
            Some(_) => None,
        }
    }
}

fn of_bowline(object: &Object) -> Option<Verdict> {
    let id = object.id();
    let kind = bowline_api::defined_kinds().find(|kind| id.is(kind.group, kind.kind))?;
    let newest = if *kind == LEGACY_KLUCTL_DEPLOYMENT { KLUCTL_DEPLOYMENT.api_version() } else { kind.api_version() };
    if !kind.served_versions.contains(&object.version()) {
        return Some((Rule::RemovedApi, "Bowline does not serve".into(), REJECTED, newest));
    }
    let consequence =
        "Bowline serves it, but there is no way back to a release of the original tool that has dropped it";
    (object.api_version() != newest).then(|| (Rule::DeprecatedApi, "has been superseded".into(), consequence, newest))
}
