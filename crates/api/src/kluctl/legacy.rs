//! The `KluctlDeployment` of Kluctl's first controller.

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::yes;
use super::{CommonSpec, GitRef, KLUCTL_DEPLOYMENT};
use crate::decode::{non_empty, set_fields};
use crate::{Condition, LocalRef, ServedKind, SourceRef, Spec, Time};

pub const LEGACY_KLUCTL_DEPLOYMENT: ServedKind = ServedKind {
    group: "flux.kluctl.io",
    storage_version: "v1alpha1",
    served_versions: &["v1alpha1"],
    ..KLUCTL_DEPLOYMENT
};

/// A target of a Kluctl project, to be deployed when its objects change and at each interval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacySpec {
    /// Where the project is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<LegacySource>,
    /// A Flux source that has the project, in place of source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_ref: Option<SourceRef>,
    /// The project's folder in sourceRef.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Whether changed objects are deployed before deployInterval has passed.
    #[schemars(extend("default" = true))]
    #[serde(default = "yes")]
    pub deploy_on_changes: bool,
    /// Other names for the cluster's context, which is called default.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rename_contexts: Vec<ContextRename>,
    /// Whether to look in registries for newer images. Not implemented.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub update_images: bool,
    /// The Secrets for updateImages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub registry_secrets: Vec<LocalRef>,
    #[serde(flatten)]
    pub common: CommonSpec,
}

impl Spec for LegacySpec {
    const KIND: &'static ServedKind = &LEGACY_KLUCTL_DEPLOYMENT;
    type Status = LegacyStatus;

    fn unsupported(&self) -> Vec<String> {
        [set_fields(&[("spec.updateImages", self.update_images)]), self.common.unsupported()].concat()
    }
}

/// A project in a Git repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacySource {
    /// The repository's address.
    pub url: String,
    /// What to check out; by default the repository's default branch.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<GitRef>,
    /// The project's folder; by default the root.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The Secret for the repository's host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
}

/// A new name for a context.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextRename {
    /// Its name so far.
    pub old_context: String,
    /// Its new name.
    pub new_context: String,
}

/// The outcome of the latest runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacyStatus {
    /// The generation that was last acted on; -1 before the first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The value of reconcile.fluxcd.io/requestedAt that was last acted on.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_handled_reconcile_at: Option<String>,
    /// The value of deploy.flux.kluctl.io/requestedAt that was last acted on.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_handled_deploy_at: Option<String>,
    /// The source revision of the latest run.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_attempted_revision: Option<String>,
    /// The last deploy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_deploy_result: Option<LegacyResult>,
    /// The last prune.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_prune_result: Option<LegacyResult>,
    /// The last validation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_validate_result: Option<LegacyResult>,
    /// The value of the label kluctl.io/discriminator.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub discriminator: Option<String>,
    /// The target, as YAML.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub raw_target: Option<String>,
    /// Says that this resource gives way to one of its name in gitops.kluctl.io.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub ready_for_migration: bool,
}

/// How one command ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LegacyResult {
    /// When it ended.
    pub time: Time,
    /// The source revision.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The value of spec.target.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The value of spec.targetNameOverride.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub target_name_override: Option<String>,
    /// The hash of the rendered objects.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub objects_hash: Option<String>,
    /// The result, as YAML.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub raw_result: Option<String>,
    /// Why it failed.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}
