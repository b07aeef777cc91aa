//! Flux's `HelmChart`.

use std::ops::Not;

use bowline_manifest::ObjectId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::{non_empty, set_fields};
use crate::{AccessFrom, Duration, LocalRef, OidcIdentity, ServedKind, SignatureProvider, SourceStatus, Spec};

pub const HELM_CHART: ServedKind =
    ServedKind::source("HelmChart", "helmcharts", &["hc"], &["v1", "v1beta2", "v1beta1"]);

/// A Helm chart to follow, in a repository of charts or among the files of another source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.verify) || self.sourceRef.kind == 'HelmRepository'",
    "message": "verify needs a HelmRepository as the source",
}]))]
pub struct HelmChartSpec {
    /// The chart's name in a HelmRepository, or the path of its folder or archive in another source.
    pub chart: String,
    /// A version or a range of versions; the highest within it is taken. Only for a HelmRepository.
    #[schemars(extend("default" = "*"))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The source, in the same namespace.
    pub source_ref: ChartSourceRef,
    /// The time between two checks for a new chart.
    pub interval: Duration,
    /// What makes a new artifact of a chart in Git or a bucket: a new version, or any new revision of the source.
    #[schemars(extend("default" = "ChartVersion"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reconcile_strategy: Option<ReconcileStrategy>,
    /// Files that are merged in order and replace the chart's values.yaml.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values_files: Vec<String>,
    /// Passes over the valuesFiles that do not exist.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub ignore_missing_values_files: bool,
    /// Stops all fetching until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// Which signatures a chart in a registry must have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verify: Option<ChartVerification>,
    /// From v1beta1 and v1beta2: a file that is merged before valuesFiles.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub values_file: Option<String>,
    /// From v1beta1 and v1beta2. Has no effect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access_from: Option<AccessFrom>,
}

impl HelmChartSpec {
    /// `valuesFile`, then `valuesFiles`.
    pub fn all_values_files(&self) -> Vec<String> {
        self.values_file.iter().chain(&self.values_files).cloned().collect()
    }

    /// Empty if the chart keeps its own values.
    pub fn values_to_merge(&self) -> Vec<String> {
        let is_default =
            |path: &str| bowline_manifest::TreePath::parse(path).is_ok_and(|it| it.as_str() == "values.yaml");
        Some(self.all_values_files()).filter(|all| !matches!(&all[..], [only] if is_default(only))).unwrap_or_default()
    }

    /// The version with the source's revision and, if values are merged, the generation as its build metadata.
    pub fn built_version(&self, own: &str, source_hash: Option<&str>, generation: &str) -> String {
        let generation = (!self.values_to_merge().is_empty()).then_some(generation);
        let metadata: Vec<_> =
            source_hash.map(|hash| hash.get(..12).unwrap_or(hash)).into_iter().chain(generation).collect();
        let plain = own.trim_start_matches('v').split('+').next().unwrap_or_default();
        if metadata.is_empty() { own.to_owned() } else { format!("{plain}+{}", metadata.join(".")) }
    }
}

impl Spec for HelmChartSpec {
    const KIND: &'static ServedKind = &HELM_CHART;
    type Status = HelmChartStatus;

    fn unsupported(&self) -> Vec<String> {
        let notation = self.verify.as_ref().is_some_and(|verify| verify.provider == SignatureProvider::Notation);
        set_fields(&[("spec.verify.provider: notation", notation)])
    }
}

/// Where a chart comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartSourceRef {
    /// Has no effect: the kind alone identifies the API.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// The source's kind.
    pub kind: ChartSourceKind,
    /// The source's name.
    pub name: String,
}

impl ChartSourceRef {
    /// The source of a chart in `namespace`.
    pub fn id(&self, namespace: &str) -> ObjectId {
        ObjectId::new(HELM_CHART.group, self.kind.as_str(), namespace, &self.name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ChartSourceKind {
    #[default]
    HelmRepository,
    GitRepository,
    Bucket,
}

impl ChartSourceKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::HelmRepository => "HelmRepository",
            Self::GitRepository => "GitRepository",
            Self::Bucket => "Bucket",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ReconcileStrategy {
    ChartVersion,
    Revision,
}

/// A check of a chart's signatures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartVerification {
    /// The tool that signed.
    #[schemars(extend("default" = "cosign"))]
    pub provider: SignatureProvider,
    /// A Secret with the trusted public keys. Without it, signatures are keyless.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// The identities of which one must have made a keyless signature.
    #[serde(rename = "matchOIDCIdentity")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub match_oidc_identity: Vec<OidcIdentity>,
}

/// The outcome of the latest build.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmChartStatus {
    #[serde(flatten)]
    pub common: SourceStatus,
    /// The name of the chart in the artifact.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub observed_chart_name: Option<String>,
    /// The revision of the source that was last looked at.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub observed_source_artifact_revision: Option<String>,
    /// With ignoreMissingValuesFiles, the values files that were found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub observed_values_files: Vec<String>,
    /// Flux's address for the latest artifact. Never written.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}
