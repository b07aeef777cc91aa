//! What a cluster serves, as far as that is known without one.

use bowline_manifest::{GroupKind, split_api_version};

/// The version whose default APIs are listed below.
pub(crate) const KUBE_VERSION: &str = "v1.34.0";

/// An API version, its namespaced kinds and its cluster-scoped ones.
const BUILT_IN: [(&str, &str, &str); 22] = [
    (
        "v1",
        "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
        "Namespace Node PersistentVolume",
    ),
    (
        "admissionregistration.k8s.io/v1",
        "",
        "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding \
         ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io/v1", "", "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", "", "APIService"),
    ("apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""),
    ("authentication.k8s.io/v1", "", "SelfSubjectReview TokenReview"),
    ("authorization.k8s.io/v1", "LocalSubjectAccessReview", "SelfSubjectAccessReview SubjectAccessReview"),
    ("autoscaling/v1", "HorizontalPodAutoscaler", ""),
    ("autoscaling/v2", "HorizontalPodAutoscaler", ""),
    ("batch/v1", "CronJob Job", ""),
    ("certificates.k8s.io/v1", "", "CertificateSigningRequest"),
    ("coordination.k8s.io/v1", "Lease", ""),
    ("discovery.k8s.io/v1", "EndpointSlice", ""),
    ("events.k8s.io/v1", "Event", ""),
    ("flowcontrol.apiserver.k8s.io/v1", "", "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io/v1", "Ingress NetworkPolicy", "IPAddress IngressClass ServiceCIDR"),
    ("node.k8s.io/v1", "", "RuntimeClass"),
    ("policy/v1", "PodDisruptionBudget", ""),
    ("rbac.authorization.k8s.io/v1", "Role RoleBinding", "ClusterRole ClusterRoleBinding"),
    ("resource.k8s.io/v1", "ResourceClaim ResourceClaimTemplate", "DeviceClass ResourceSlice"),
    ("scheduling.k8s.io/v1", "", "PriorityClass"),
    (
        "storage.k8s.io/v1",
        "CSIStorageCapacity",
        "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
    ),
];

/// Kinds of which another controller makes units or whole applications.
const EXPANDED_ELSEWHERE: [(&str, &str); 10] = [
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
    ("fleet.cattle.io", "GitRepo"),
    ("fluxcd.controlplane.io", "FluxInstance"),
    ("fluxcd.controlplane.io", "ResourceSet"),
    ("helm.cattle.io", "HelmChart"),
    ("infra.contrib.fluxcd.io", "Terraform"),
    ("packaging.carvel.dev", "PackageInstall"),
    ("templates.kluctl.io", "ObjectTemplate"),
    ("templates.weave.works", "GitOpsSet"),
];

/// For the kinds of Kubernetes and of Bowline.
pub(crate) fn is_namespaced(GroupKind { group, kind }: &GroupKind) -> Option<bool> {
    let has = |kinds: &str| kinds.split_whitespace().any(|it| it == kind);
    let mut rows = BUILT_IN.iter().filter(|(version, ..)| split_api_version(version).0 == group);
    let built_in = rows.find_map(|(_, namespaced, global)| (has(namespaced) || has(global)).then(|| has(namespaced)));
    built_in.or_else(|| bowline_api::defined_kinds().any(|it| it.group == group && it.kind == kind).then_some(true))
}

/// Kubernetes' own kinds, each with whether it has namespaces.
pub(crate) fn built_in() -> impl Iterator<Item = (GroupKind, bool)> {
    BUILT_IN.iter().flat_map(|(version, namespaced, global)| {
        let kinds = |names: &'static str, is_namespaced| {
            names
                .split_whitespace()
                .map(move |kind| (GroupKind::new(split_api_version(version).0, kind), is_namespaced))
        };
        kinds(namespaced, true).chain(kinds(global, false))
    })
}

/// For a kind whose CRD is not at hand, by the way in which such kinds are named.
pub(crate) fn sounds_namespaced(GroupKind { group, kind }: &GroupKind) -> bool {
    let is_global = kind.strip_prefix("Cluster").is_some_and(|rest| !rest.is_empty()) || kind.ends_with("Class");
    !is_global && group != "admissionregistration.k8s.io"
}

/// As `.Capabilities.APIVersions` has them.
pub(crate) fn api_versions() -> impl Iterator<Item = String> {
    let built_in = BUILT_IN.iter().flat_map(|(version, namespaced, global)| {
        namespaced.split_whitespace().chain(global.split_whitespace()).map(|kind| ((*version).to_owned(), kind))
    });
    let own = bowline_api::defined_kinds()
        .flat_map(|it| it.served_versions.iter().map(|version| (format!("{}/{version}", it.group), it.kind)));
    built_in.chain(own).flat_map(|(version, kind)| [format!("{version}/{kind}"), version])
}

pub(crate) fn is_expanded_elsewhere(id: &bowline_manifest::ObjectId) -> bool {
    EXPANDED_ELSEWHERE.iter().any(|(group, kind)| id.is(group, kind))
}
