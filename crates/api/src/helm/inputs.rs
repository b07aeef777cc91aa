//! What a release is made from: the chart, values and post-renderers.

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::decode::non_empty;
use crate::schema::AnyJson;
use crate::{CommonMetadata, Duration, Image, Json6902Patch, LocalRef, Patch, SubstituteKind};

/// The HelmChart to make.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartTemplate {
    /// Its labels and annotations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<CommonMetadata>,
    /// Its spec.
    pub spec: ChartTemplateSpec,
}

/// Which chart to take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartTemplateSpec {
    /// The chart's name in a HelmRepository, or its path in another source.
    #[schemars(length(min = 1, max = 2048))]
    pub chart: String,
    /// A version or a range; by default the newest. It counts only for a HelmRepository.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Where the chart is. The HelmChart is made in its namespace.
    pub source_ref: ChartHome,
    /// How often to look for a new version; by default the release's interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<Duration>,
    /// What makes a new chart: a new version (ChartVersion, the default) or any new revision of the source (Revision).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reconcile_strategy: Option<ChartStrategy>,
    /// Files to merge, in order, in place of the chart's values.yaml.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values_files: Vec<String>,
    /// The older form of valuesFiles; it is merged first.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub values_file: Option<String>,
    /// Whether to pass over values files that do not exist.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub ignore_missing_values_files: bool,
    /// The signature that a chart from an OCI registry must have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verify: Option<ChartVerification>,
}

/// A source of charts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartHome {
    /// Has no effect: the kind alone identifies the API.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// The source's kind.
    pub kind: ChartHomeKind,
    /// The source's name.
    pub name: String,
    /// The source's namespace; by default that of the referring resource.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ChartHomeKind {
    #[default]
    HelmRepository,
    GitRepository,
    Bucket,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ChartStrategy {
    ChartVersion,
    Revision,
}

/// How to check a chart's signature.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartVerification {
    /// The tool that signed it; cosign by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<SignatureProvider>,
    /// The Secret with the public keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SignatureProvider {
    Cosign,
    Notation,
}

/// A source whose artifact is a chart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartRef {
    /// Has no effect: the kind alone identifies the API.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub api_version: Option<String>,
    /// The source's kind.
    pub kind: ChartRefKind,
    /// The source's name.
    pub name: String,
    /// The source's namespace; by default that of the referring resource.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ChartRefKind {
    #[serde(rename = "OCIRepository")]
    OciRepository,
    HelmChart,
    ExternalArtifact,
}

impl ChartRefKind {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::OciRepository => "OCIRepository",
            Self::HelmChart => "HelmChart",
            Self::ExternalArtifact => "ExternalArtifact",
        }
    }
}

/// One key of a Secret or ConfigMap in the same namespace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValuesRef {
    /// The object's kind.
    pub kind: SubstituteKind,
    /// The object's name.
    pub name: String,
    /// The key to read; values.yaml by default.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub values_key: Option<String>,
    /// Where to put the key's text, written as for --set. Without it, the text is a values file.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub target_path: Option<String>,
    /// Whether the text for targetPath is one string, whatever commas and brackets it has.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub literal: bool,
    /// Whether the object or the key may be absent.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub optional: bool,
}

/// A change to the chart's output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PostRenderer {
    /// Edits by kustomize.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kustomize: Option<KustomizeEdits>,
}

/// Edits by kustomize.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KustomizeEdits {
    /// Strategic merge and JSON patches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
    /// An older form of patches.
    #[schemars(with = "Vec<AnyJson>")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches_strategic_merge: Vec<Value>,
    /// An older form of patches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches_json6902: Vec<Json6902Patch>,
    /// Images to replace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PostRenderStrategy {
    NoHooks,
    Combined,
    Separate,
}
