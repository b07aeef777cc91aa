//! Flux's `ExternalArtifact`.

use bowline_manifest::{ObjectId, split_api_version};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::non_empty;
use crate::{ARTIFACT_GENERATOR, Artifact, Condition, ObjectRef, ServedKind, Spec};

pub const EXTERNAL_ARTIFACT: ServedKind = ServedKind::source("ExternalArtifact", "externalartifacts", &["ea"], &["v1"]);

/// Files that an ArtifactGenerator or another controller provides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExternalArtifactSpec {
    /// The resource that the artifact is made for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_ref: Option<ObjectRef>,
}

impl ExternalArtifactSpec {
    /// The ArtifactGenerator that makes it, if one does. A generator makes artifacts only in its own namespace.
    pub fn generator(&self, namespace: &str) -> Option<ObjectId> {
        let maker = self.source_ref.as_ref()?;
        let group = maker.api_version.as_deref().map(|it| split_api_version(it).0);
        let is_generator = maker.kind == ARTIFACT_GENERATOR.kind
            && group.is_none_or(|group| group == ARTIFACT_GENERATOR.group)
            && maker.namespace.as_deref().is_none_or(|own| own == namespace);
        is_generator.then(|| ARTIFACT_GENERATOR.id(namespace, &maker.name))
    }
}

impl Spec for ExternalArtifactSpec {
    const KIND: &'static ServedKind = &EXTERNAL_ARTIFACT;
    type Status = ExternalArtifactStatus;

    fn unsupported(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The artifact, as its maker describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExternalArtifactStatus {
    /// Ready, and whatever else the maker reports.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artifact: Option<Artifact>,
    /// For a generated artifact, the value of the requestedAt annotation that was last acted on.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile_at: Option<String>,
}
