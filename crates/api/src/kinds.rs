//! The table of the kinds that Bowline serves.

use bowline_manifest::{GroupKind, Object, ObjectId};

use crate::names::GENERATOR_RECONCILE;
use crate::notification;

pub(crate) const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

#[derive(Debug, PartialEq, Eq)]
pub struct ServedKind {
    pub group: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    pub short_names: &'static [&'static str],
    pub categories: &'static [&'static str],
    pub storage_version: &'static str,
    /// Newest first.
    pub served_versions: &'static [&'static str],
}

pub const KUSTOMIZATION: ServedKind = ServedKind {
    group: "kustomize.toolkit.fluxcd.io",
    kind: "Kustomization",
    plural: "kustomizations",
    short_names: &["ks"],
    categories: &["all", "fluxcd", "fluxcd-appliers"],
    storage_version: "v1",
    served_versions: &["v1", "v1beta2", "v1beta1"],
};

pub const SERVED_KINDS: &[&ServedKind] = &[
    // In the order of `crds`.
    &crate::GIT_REPOSITORY,
    &crate::BUCKET,
    &crate::HELM_REPOSITORY,
    &crate::HELM_CHART,
    &crate::OCI_REPOSITORY,
    &crate::EXTERNAL_ARTIFACT,
    &crate::ARTIFACT_GENERATOR,
    &KUSTOMIZATION,
    &crate::HELM_RELEASE,
    &crate::APP,
    &crate::kluctl::KLUCTL_DEPLOYMENT,
    &crate::kluctl::LEGACY_KLUCTL_DEPLOYMENT,
];

/// Every kind that has a CRD, in the order of `crds`.
pub fn defined_kinds() -> impl Iterator<Item = &'static ServedKind> {
    SERVED_KINDS.iter().copied().chain(notification::KINDS)
}

impl ServedKind {
    pub(crate) const fn source(
        kind: &'static str,
        plural: &'static str,
        short_names: &'static [&'static str],
        served_versions: &'static [&'static str],
    ) -> Self {
        let categories = &["all", "fluxcd", "fluxcd-sources"];
        Self { group: SOURCE_GROUP, kind, plural, short_names, categories, storage_version: "v1", served_versions }
    }

    /// Whether resources of this kind provide files, rather than deploy them.
    pub fn is_source(&self) -> bool {
        self.group.starts_with("source.")
    }

    /// Whether the controller works without this kind's CRD, which earlier releases did not install.
    pub fn is_optional(&self) -> bool {
        !self.group.ends_with(".fluxcd.io") || self.group == notification::GROUP
    }

    /// An ArtifactGenerator has an annotation for this, and the other kinds a field.
    pub fn is_suspended(&self, resource: &Object) -> bool {
        let spec = &resource.json()["spec"];
        match *self {
            crate::ARTIFACT_GENERATOR => {
                resource.annotation(GENERATOR_RECONCILE).is_some_and(|it| it.eq_ignore_ascii_case("disabled"))
            }
            crate::APP => spec["paused"] == true || spec["canceled"] == true,
            _ => spec["suspend"] == true,
        }
    }

    pub fn of(id: &ObjectId) -> Option<&'static Self> {
        SERVED_KINDS.iter().copied().find(|served| id.is(served.group, served.kind))
    }

    /// The `apiVersion` of the storage version.
    pub fn api_version(&self) -> String {
        format!("{}/{}", self.group, self.storage_version)
    }

    pub fn crd_name(&self) -> String {
        format!("{}.{}", self.plural, self.group)
    }

    /// The identity of the CRD that defines this kind.
    pub fn crd_id(&self) -> ObjectId {
        ObjectId::new("apiextensions.k8s.io", "CustomResourceDefinition", "", self.crd_name())
    }

    pub fn group_kind(&self) -> GroupKind {
        GroupKind::new(self.group, self.kind)
    }

    pub fn id(&self, namespace: &str, name: &str) -> ObjectId {
        ObjectId::new(self.group, self.kind, namespace, name)
    }
}
