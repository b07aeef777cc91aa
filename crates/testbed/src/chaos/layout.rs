//! The kinds of unit, and the ways in which each can have its objects.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::kinds::{APP, HELM_RELEASE, KLUCTL_DEPLOYMENT, KUSTOMIZATION, LEGACY_KLUCTL_DEPLOYMENT};
use crate::{Fields, Kind, World};

const OLD_KUSTOMIZATION: Kind = Kind("kustomize.toolkit.fluxcd.io/v1beta2", "Kustomization");
const OLD_HELM_RELEASE: Kind = Kind("helm.toolkit.fluxcd.io/v2beta2", "HelmRelease");
pub(super) const UNIT_KINDS: [Kind; 5] =
    [KUSTOMIZATION, HELM_RELEASE, APP, KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT];
/// Far longer than a round may take, so that a lost wake-up fails it.
const INTERVAL: &str = "10m";
/// The service account of the Apps, whose rights end at the namespace.
pub(super) const ACCOUNT: &str = "deployer";
/// The source of a second repository, which has [`CHART_OF_VALUES`] and never changes.
pub(super) const CHART_SOURCE: &str = "charts";
const CHART_METADATA: &str = "{apiVersion: v2, name: objects, version: 1.0.0}\n";
pub(super) const CHART_OF_VALUES: [(&str, &str); 2] = [
    ("chart/Chart.yaml", CHART_METADATA),
    ("chart/templates/all.yaml", "{{ range .Values.files }}\n---\n{{ . }}\n{{ end }}\n"),
];

/// Texts by their paths.
pub(super) type Files = BTreeMap<String, String>;

/// Where a run takes place.
#[derive(Clone, Default)]
pub(super) struct Site {
    pub(super) namespace: String,
    pub(super) url: String,
    pub(super) charts_url: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Layout {
    /// A Kustomization with a file an object, and no `kustomization.yaml`.
    Scanned,
    /// A Kustomization with a file an object, each named in `kustomization.yaml`.
    Listed,
    /// A Kustomization with all objects in one file, which `kustomization.yaml` names.
    Bundled,
    /// A HelmRelease whose folder is a chart, with a template an object.
    Templates,
    /// A HelmRelease that has its objects in its values, and its chart in another repository.
    Values,
    /// An App that fetches its folder.
    Fetched,
    /// An App that fetches its folder and the other repository.
    Combined,
    /// An App that has its objects in its spec.
    Inline,
    /// A KluctlDeployment that fetches its folder, which is a project.
    Project,
    /// A KluctlDeployment of the legacy group, which has its project from the GitRepository.
    LegacyProject,
}

impl Layout {
    pub(super) const FOR_KUSTOMIZATIONS: &[Self] = &[Self::Scanned, Self::Listed, Self::Bundled];
    pub(super) const FOR_RELEASES: &[Self] = &[Self::Templates, Self::Values];
    pub(super) const FOR_APPS: &[Self] = &[Self::Fetched, Self::Combined, Self::Inline];
    pub(super) const FOR_KLUCTL: &[Self] = &[Self::Project, Self::LegacyProject];
    pub(super) const BY_DIALECT: [&[Self]; 4] =
        [Self::FOR_KUSTOMIZATIONS, Self::FOR_RELEASES, Self::FOR_APPS, Self::FOR_KLUCTL];

    /// The kind of such a unit, in its newest version and in its oldest.
    pub(super) fn kinds(self) -> [Kind<'static>; 2] {
        match self {
            Self::Scanned | Self::Listed | Self::Bundled => [KUSTOMIZATION, OLD_KUSTOMIZATION],
            Self::Templates | Self::Values => [HELM_RELEASE, OLD_HELM_RELEASE],
            Self::Fetched | Self::Combined | Self::Inline => [APP; 2],
            Self::Project => [KLUCTL_DEPLOYMENT; 2],
            Self::LegacyProject => [LEGACY_KLUCTL_DEPLOYMENT; 2],
        }
    }

    /// Whether the objects are in the unit's spec, so that it has no folder and sees no commits.
    pub(super) fn is_inline(self) -> bool {
        matches!(self, Self::Values | Self::Inline)
    }

    pub(super) fn is_flux(self) -> bool {
        [KUSTOMIZATION, HELM_RELEASE].contains(&self.kinds()[0])
    }

    /// Whether one manifest gives the same object in both. kapp adds labels to it, and Kluctl the name of its folder.
    pub(super) fn can_share_with(self, other: Self) -> bool {
        (self.is_flux() && other.is_flux()) || [self, other].iter().all(|it| Self::FOR_APPS.contains(it))
    }

    pub(super) fn spec(self, site: &Site, path: &str, manifests: impl FnOnce() -> Files) -> Value {
        let source = |name| json!({"kind": "GitRepository", "name": name});
        let release = |chart, values| json!({"chart": {"spec": chart}, "values": values, "interval": INTERVAL});
        let git = |url, path| json!({"git": {"url": url, "ref": "origin/main", "subPath": path}});
        let app = |fetch, ytt| {
            let (template, deploy) = (json!([{"ytt": ytt}]), json!([{"kapp": {}}]));
            json!({"fetch": fetch, "template": template, "deploy": deploy, "serviceAccountName": ACCOUNT, "syncPeriod": INTERVAL})
        };
        let mut spec = match self {
            Self::Scanned | Self::Listed | Self::Bundled => json!({
                "path": path,
                "prune": true,
                "sourceRef": source(World::SOURCE),
                "targetNamespace": site.namespace,
                "interval": INTERVAL,
            }),
            Self::Templates => release(
                json!({"chart": path, "reconcileStrategy": "Revision", "sourceRef": source(World::SOURCE)}),
                json!({}),
            ),
            Self::Values => {
                release(json!({"chart": "./chart", "sourceRef": source(CHART_SOURCE)}), json!({"files": manifests()}))
            }
            Self::Fetched => app(json!([git(&site.url, path)]), json!({})),
            Self::Combined => {
                app(json!([git(&site.url, path), git(&site.charts_url, "chart")]), json!({"paths": ["0"]}))
            }
            Self::Inline => app(json!([{"inline": {"paths": manifests()}}]), json!({})),
            Self::Project => json!({"source": {"git": {"url": site.url, "path": path}}}),
            Self::LegacyProject => json!({"sourceRef": source(World::SOURCE), "path": path, "deployInterval": "never"}),
        };
        if Self::FOR_KLUCTL.contains(&self) {
            (spec["prune"], spec["delete"], spec["interval"]) = (true.into(), true.into(), INTERVAL.into());
        }
        spec
    }

    /// Makes a unit's status independent of that of its children, as a Kustomization's is by default.
    pub(super) fn ignore_health(self, spec: &mut Value) {
        if Self::FOR_APPS.contains(&self) {
            spec["deploy"][0]["kapp"]["rawOptions"] = json!(["--wait=false"]);
        } else if Self::FOR_KLUCTL.contains(&self) {
            spec["validate"] = false.into();
        }
    }

    /// What the unit's folder holds.
    pub(super) fn files(self, site: &Site, manifests: Files) -> Files {
        let mut files = Files::new();
        let (folder, index) = match self {
            Self::Values | Self::Inline => return files,
            Self::Scanned | Self::Fetched | Self::Combined => return manifests,
            Self::Listed | Self::Bundled => {
                ("", ("kustomization.yaml", json!({"resources": manifests.keys().collect::<Vec<_>>()}).to_string()))
            }
            Self::Templates => ("templates/", ("Chart.yaml", CHART_METADATA.to_owned())),
            Self::Project | Self::LegacyProject => {
                let project = json!({"deployments": [{"path": "objects"}], "overrideNamespace": site.namespace});
                ("objects/", ("deployment.yaml", project.to_string()))
            }
        };
        files.extend(manifests.into_iter().map(|(file, text)| (format!("{folder}{file}"), text)));
        files.insert(index.0.to_owned(), index.1);
        files
    }
}

pub(super) fn is_unit(kind: &str) -> bool {
    UNIT_KINDS.iter().any(|it| it.1 == kind)
}

/// The folder that a unit's resource names.
pub(super) fn path_of(unit: &Value) -> &str {
    let places = ["/spec/chart/spec/chart", "/spec/fetch/0/git/subPath", "/spec/source/git/path", "/spec/path"];
    places.iter().map(|place| unit.text(place)).find(|path| !path.is_empty()).unwrap_or_default()
}

/// The files that a unit's resource carries.
pub(super) fn files_in(unit: &Value) -> Option<&Value> {
    unit.pointer("/spec/values/files").or_else(|| unit.pointer("/spec/fetch/0/inline/paths"))
}
