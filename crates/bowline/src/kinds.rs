//! All that the generic commands know about each kind. A new kind is one more entry of [`KINDS`].

use bowline_api::helm::HelmReleaseSpec;
use bowline_api::kluctl::{KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT};
use bowline_api::{Finalization, HELM_RELEASE, KUSTOMIZATION, KustomizationSpec, ServedKind, SourceRef, Spec};
use bowline_manifest::{Object, ObjectId};
use serde::Deserialize;

/// A word of the command line, and its other spellings.
pub(crate) struct Word {
    pub(crate) name: &'static str,
    pub(crate) aliases: &'static [&'static str],
}

pub(crate) struct Kind {
    pub(crate) api: &'static ServedKind,
    /// The word before this kind's own, as `source` is in `source git`.
    pub(crate) family: Option<&'static Word>,
    pub(crate) word: Word,
    /// A JSON pointer to the revision that `get` shows.
    pub(crate) revision: &'static str,
    /// What a run that succeeds has done to that revision.
    pub(crate) achievement: &'static str,
    /// JSON pointers to the names of Secrets that `export --with-credentials` includes.
    pub(crate) credentials: &'static [&'static str],
    /// The source that a resource reads, for the kinds that read one.
    pub(crate) source: Option<fn(&Object) -> Option<ObjectId>>,
    /// Whether deleting a resource deletes what it applied. In doubt, it does.
    pub(crate) deletes_inventory: fn(&Object) -> bool,
    /// The kind of the same name in an older group. The same words choose it.
    pub(crate) older: Option<&'static Kind>,
}

pub(crate) static SOURCES: Word = Word { name: "source", aliases: &["sources"] };

pub(crate) static GIT: Kind = Kind::source(
    &bowline_api::GIT_REPOSITORY,
    "git",
    &["/spec/secretRef/name", "/spec/proxySecretRef/name", "/spec/verify/secretRef/name"],
);

pub(crate) static BUCKETS: Kind = Kind::source(
    &bowline_api::BUCKET,
    "bucket",
    &[
        "/spec/secretRef/name",
        "/spec/certSecretRef/name",
        "/spec/proxySecretRef/name",
        "/spec/sts/secretRef/name",
        "/spec/sts/certSecretRef/name",
    ],
);

pub(crate) static HELM_REPOSITORIES: Kind =
    Kind::source(&bowline_api::HELM_REPOSITORY, "helm", &["/spec/secretRef/name", "/spec/certSecretRef/name"]);

pub(crate) static HELM_CHARTS: Kind = Kind {
    source: Some(|object| {
        Some(bowline_api::ChartSourceRef::deserialize(&object.json()["spec"]["sourceRef"]).ok()?.id(object.namespace()))
    }),
    ..Kind::source(&bowline_api::HELM_CHART, "chart", &["/spec/verify/secretRef/name"])
};

pub(crate) static EXTERNAL: Kind = Kind::source(&bowline_api::EXTERNAL_ARTIFACT, "external", &[]);

pub(crate) static ARTIFACTS: Word = Word { name: "artifact", aliases: &["artifacts"] };

pub(crate) static GENERATORS: Kind = Kind {
    family: Some(&ARTIFACTS),
    word: Word { name: "generator", aliases: &["generators"] },
    ..Kind::source(&bowline_api::ARTIFACT_GENERATOR, "generator", &[])
};

pub(crate) static OCI: Kind = Kind::source(
    &bowline_api::OCI_REPOSITORY,
    "oci",
    &[
        "/spec/secretRef/name",
        "/spec/certSecretRef/name",
        "/spec/proxySecretRef/name",
        "/spec/verify/secretRef/name",
        "/spec/verify/trustedRootSecretRef/name",
    ],
);

pub(crate) static KUSTOMIZATIONS: Kind = Kind {
    api: &KUSTOMIZATION,
    family: None,
    word: Word { name: "kustomization", aliases: &["kustomizations", "ks"] },
    revision: "/status/lastAppliedRevision",
    achievement: "applied",
    credentials: &[],
    source: Some(source_ref),
    deletes_inventory: |object| {
        !KustomizationSpec::decode(object).is_ok_and(|spec| spec.finalization() == Finalization::Orphan)
    },
    older: None,
};

pub(crate) static HELM_RELEASES: Kind = Kind {
    api: &HELM_RELEASE,
    family: None,
    word: Word { name: "helmrelease", aliases: &["helmreleases", "hr"] },
    revision: "/status/history/0/chartVersion",
    achievement: "applied",
    credentials: &[],
    source: Some(|object| HelmReleaseSpec::decode(object).ok()?.chart_source(&object.id())),
    deletes_inventory: |object| object.json()["spec"]["suspend"] != true,
    older: None,
};

pub(crate) static KLUCTL_DEPLOYMENTS: Kind = Kind {
    older: Some(&Kind::kluctl(&LEGACY_KLUCTL_DEPLOYMENT, "/status/lastDeployResult/revision")),
    ..Kind::kluctl(&KLUCTL_DEPLOYMENT, "/status/observedCommit")
};

pub(crate) static APPS: Kind = Kind {
    api: &bowline_api::APP,
    family: None,
    word: Word { name: "app", aliases: &["apps"] },
    revision: "/status/fetch/stdout",
    achievement: "applied",
    credentials: &[],
    source: Some(|_| None),
    deletes_inventory: |object| object.json()["spec"]["noopDelete"] != true,
    older: None,
};

/// In the order in which `get all` prints them.
pub(crate) static KINDS: &[&Kind] = &[
    &GIT,
    &OCI,
    &BUCKETS,
    &HELM_REPOSITORIES,
    &HELM_CHARTS,
    &EXTERNAL,
    &GENERATORS,
    &HELM_RELEASES,
    &KUSTOMIZATIONS,
    &KLUCTL_DEPLOYMENTS,
    &APPS,
];

impl Kind {
    const fn source(api: &'static ServedKind, name: &'static str, credentials: &'static [&'static str]) -> Self {
        Self {
            api,
            family: Some(&SOURCES),
            word: Word { name, aliases: &[] },
            revision: "/status/artifact/revision",
            achievement: "fetched",
            credentials,
            source: None,
            deletes_inventory: |_| false,
            older: None,
        }
    }

    const fn kluctl(api: &'static ServedKind, revision: &'static str) -> Self {
        Self {
            api,
            family: None,
            word: Word { name: "kluctldeployment", aliases: &["kluctldeployments", "kd"] },
            revision,
            achievement: "applied",
            credentials: &[],
            source: Some(source_ref),
            deletes_inventory: |object| {
                let spec = &object.json()["spec"];
                spec["delete"] == true && spec["suspend"] != true && spec["dryRun"] != true
            },
            older: None,
        }
    }

    /// This kind, and its older one.
    pub(crate) fn groups(&'static self) -> impl Iterator<Item = &'static Self> {
        std::iter::once(self).chain(self.older)
    }

    /// The others name their source themselves if they wish, and have no inventory in their status.
    pub(crate) fn is_of_flux(&self) -> bool {
        !self.api.is_optional()
    }

    pub(crate) fn of(id: &ObjectId) -> Option<&'static Self> {
        KINDS.iter().flat_map(|kind| kind.groups()).find(|kind| id.is(kind.api.group, kind.api.kind))
    }

    pub(crate) fn family_name(&self) -> Option<&'static str> {
        self.family.map(|family| family.name)
    }

    /// The words that choose this kind, such as `source git`.
    pub(crate) fn words(&self) -> String {
        self.family_name().into_iter().chain([self.word.name]).collect::<Vec<_>>().join(" ")
    }
}

fn source_ref(object: &Object) -> Option<ObjectId> {
    Some(SourceRef::deserialize(&object.json()["spec"]["sourceRef"]).ok()?.id(object.namespace()))
}
