//! Flux's `ArtifactGenerator`.

use bowline_manifest::ObjectId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::non_empty;
use crate::kinds::SOURCE_GROUP;
use crate::{CommonMetadata, Condition, ServedKind, Spec};

pub const ARTIFACT_GENERATOR: ServedKind = ServedKind {
    group: "source.extensions.fluxcd.io",
    storage_version: "v1beta1",
    ..ServedKind::source("ArtifactGenerator", "artifactgenerators", &["ag"], &["v1beta1"])
};

/// Makes ExternalArtifacts from the files of other sources.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactGeneratorSpec {
    /// The sources to copy from.
    #[schemars(length(min = 1, max = 1000))]
    pub sources: Vec<GeneratorSource>,
    /// Folders to look for, as in @ALIAS/apps/{app}. The artifacts are made once for each, with the names filled in.
    #[schemars(length(max = 1024), pattern(r"^@([a-z0-9]([a-z0-9_-]*[a-z0-9])?)/(.*)$"))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path_pattern: Option<String>,
    /// The artifacts to make.
    #[schemars(length(min = 1, max = 1000))]
    pub artifacts: Vec<GeneratedArtifact>,
    /// Labels and annotations for every ExternalArtifact.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub common_metadata: Option<CommonMetadata>,
}

impl Spec for ArtifactGeneratorSpec {
    const KIND: &'static ServedKind = &ARTIFACT_GENERATOR;
    type Status = ArtifactGeneratorStatus;

    fn unsupported(&self) -> Vec<String> {
        let sources = self.sources.iter().enumerate();
        let unserved = sources.filter(|(_, source)| ServedKind::of(&source.id("")).is_none());
        unserved.map(|(index, source)| format!("spec.sources[{index}].kind: {}", source.kind)).collect()
    }
}

/// A source, and its name within the generator.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GeneratorSource {
    /// The name that follows the @ in other fields.
    #[schemars(length(max = 63), pattern(r"^[a-z0-9]([a-z0-9_-]*[a-z0-9])?$"))]
    pub alias: String,
    /// The source's kind.
    #[schemars(extend("enum" = ["Bucket", "GitRepository", "OCIRepository", "HelmChart", "ExternalArtifact"]))]
    pub kind: String,
    /// The source's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The source's namespace; by default the generator's.
    #[schemars(length(max = 63))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

impl GeneratorSource {
    /// The source as seen from a generator in `own_namespace`.
    pub fn id(&self, own_namespace: &str) -> ObjectId {
        ObjectId::new(SOURCE_GROUP, &self.kind, self.namespace.as_deref().unwrap_or(own_namespace), &self.name)
    }
}

/// One ExternalArtifact to make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GeneratedArtifact {
    /// The ExternalArtifact's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The source, as @ALIAS, whose revision the artifact takes; by default it is latest@DIGEST.
    #[schemars(length(max = 64), pattern(r"^@([a-z0-9]([a-z0-9_-]*[a-z0-9])?)$"))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The source, as @ALIAS, whose revision is recorded in the artifact's metadata.
    #[schemars(length(max = 64), pattern(r"^@([a-z0-9]([a-z0-9_-]*[a-z0-9])?)$"))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub origin_revision: Option<String>,
    /// What to copy, in order.
    #[schemars(length(min = 1))]
    pub copy: Vec<CopyOperation>,
}

/// Files to copy into an artifact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CopyOperation {
    /// A file, a folder or a pattern, as @ALIAS/PATH.
    #[schemars(length(min = 1, max = 1024), pattern(r"^@([a-z0-9]([a-z0-9_-]*[a-z0-9])?)/(.*)$"))]
    pub from: String,
    /// Where it goes, as @artifact/PATH.
    #[schemars(length(min = 1, max = 1024), pattern(r"^@(artifact)/(.*)$"))]
    pub to: String,
    /// Patterns of files and folders to leave out.
    #[schemars(length(max = 100))]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Overwrite, which is the default; Merge, for YAML; or Extract, for tar.gz archives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strategy: Option<CopyStrategy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum CopyStrategy {
    Overwrite,
    Merge,
    Extract,
}

/// The outcome of the latest run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactGeneratorStatus {
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The value of the requestedAt annotation that was last acted on.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile_at: Option<String>,
    /// The artifacts that have been made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inventory: Vec<GeneratedEntry>,
    /// A digest of the sources' artifacts at the latest run that succeeded.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub observed_sources_digest: Option<String>,
    /// The generation that was last acted on; -1 before the first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}

/// An ExternalArtifact that a generator has made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GeneratedEntry {
    /// Its name.
    pub name: String,
    /// Its namespace.
    pub namespace: String,
    /// Its archive's digest.
    pub digest: String,
    /// Its archive's file name.
    pub filename: String,
}
