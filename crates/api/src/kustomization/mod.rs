//! Flux's `Kustomization`.

mod parts;
mod status;

use std::ops::Not;
use std::time;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::parts::{
    Decryption, DecryptionProvider, DeletionPolicy, Dependency, HealthCheckExpr, IgnoreRule, KubeConfig, PostBuild,
    SubstituteKind, SubstituteRef, SubstituteStrategy, Validation,
};
pub use self::status::{HistoryEntry, KustomizationStatus, Snapshot, SnapshotEntry};
use crate::decode::{non_empty, set_fields};
use crate::schema::AnyJson;
use crate::{
    BuildMetadata, CommonMetadata, Duration, Image, Json6902Patch, KUSTOMIZATION, ObjectRef, Patch, ServedKind,
    SourceRef, Spec,
};

/// A folder of a source, to be built with kustomize and kept applied.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KustomizationSpec {
    /// Where the files come from.
    pub source_ref: SourceRef,
    /// The folder to build; by default the source's root. Without a kustomization file, all YAML below it is taken.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The longest time between two runs.
    pub interval: Duration,
    /// The time until the next run after a failure; by default the interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_interval: Option<Duration>,
    /// The time allowed for applying and for health checks; by default the interval less 30s, and never under 30s.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Whether to delete objects that have left the source.
    pub prune: bool,
    /// What happens to the objects when this resource is deleted. MirrorPrune, the default, deletes them if prune is set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deletion_policy: Option<DeletionPolicy>,
    /// Stops all runs until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// Whether to recreate an object whose change touches an immutable field.
    #[schemars(extend("default" = false))]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub force: bool,
    /// Whether every applied object must be healthy for this resource to be ready. It overrides healthChecks.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub wait: bool,
    /// The objects that must be healthy for this resource to be ready.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub health_checks: Vec<ObjectRef>,
    /// Rules that judge the health of custom kinds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub health_check_exprs: Vec<HealthCheckExpr>,
    /// The Kustomizations that must be ready before this one is applied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Dependency>,
    /// The namespace for all namespaced objects, in place of their own.
    #[schemars(length(min = 1, max = 63))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub target_namespace: Option<String>,
    /// Text to put before each object's name.
    #[schemars(length(min = 1, max = 200))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub name_prefix: Option<String>,
    /// Text to put after each object's name.
    #[schemars(length(min = 1, max = 200))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub name_suffix: Option<String>,
    /// Labels and annotations for every object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub common_metadata: Option<CommonMetadata>,
    /// Patches to apply after those of the kustomization file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches: Vec<Patch>,
    /// Strategic merge patches, from v1beta1 and v1beta2. Prefer patches.
    #[schemars(with = "Vec<AnyJson>")]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches_strategic_merge: Vec<Value>,
    /// JSON patches, from v1beta1 and v1beta2. Prefer patches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patches_json6902: Vec<Json6902Patch>,
    /// Changes to container images.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// Folders of kustomize components to add, relative to the path.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub components: Vec<String>,
    /// Whether to pass over components that do not exist.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub ignore_missing_components: bool,
    /// The annotations about an object's origin that kustomize adds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub build_metadata: Vec<BuildMetadata>,
    /// Variables to substitute in the built objects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub post_build: Option<PostBuild>,
    /// Fields that others may change without being corrected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<IgnoreRule>,
    /// How to decrypt encrypted files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decryption: Option<Decryption>,
    /// The ServiceAccount, in this namespace, whose rights are used.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// Another cluster to apply to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kube_config: Option<KubeConfig>,
    /// From v1beta1 and v1beta2. Has no effect: the API server always validates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validation: Option<Validation>,
}

/// What deleting a Kustomization does to its objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finalization {
    Orphan,
    Delete,
    DeleteAndWait,
}

impl KustomizationSpec {
    pub fn timeout(&self) -> time::Duration {
        const MARGIN: time::Duration = time::Duration::from_secs(30);
        self.timeout.map_or(self.interval.to_std().saturating_sub(MARGIN), Duration::to_std).max(MARGIN)
    }

    pub fn retry_interval(&self) -> time::Duration {
        self.retry_interval.unwrap_or(self.interval).to_std()
    }

    /// The effective deletion policy. A suspended Kustomization leaves its objects alone under every policy.
    pub fn finalization(&self) -> Finalization {
        match self.deletion_policy.unwrap_or_default() {
            _ if self.suspend => Finalization::Orphan,
            DeletionPolicy::MirrorPrune if self.prune => Finalization::Delete,
            DeletionPolicy::MirrorPrune | DeletionPolicy::Orphan => Finalization::Orphan,
            DeletionPolicy::Delete => Finalization::Delete,
            DeletionPolicy::WaitForTermination => Finalization::DeleteAndWait,
        }
    }
}

impl Spec for KustomizationSpec {
    const KIND: &'static ServedKind = &KUSTOMIZATION;
    type Status = KustomizationStatus;

    fn unsupported(&self) -> Vec<String> {
        let needs_cloud_identity = |it: &Decryption| it.service_account_name.is_some() && it.secret_ref.is_none();
        set_fields(&[
            ("spec.decryption.serviceAccountName", self.decryption.as_ref().is_some_and(needs_cloud_identity)),
            ("spec.kubeConfig.configMapRef", self.kube_config.as_ref().is_some_and(|it| it.config_map_ref.is_some())),
        ])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec(mut fields: Value) -> KustomizationSpec {
        let required = json!({"interval": "10m", "prune": true, "sourceRef": {"kind": "GitRepository", "name": "a"}});
        for (key, value) in required.as_object().unwrap() {
            fields.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn the_timeout_follows_the_interval_down_to_thirty_seconds() {
        let seconds = |fields| spec(fields).timeout().as_secs();
        assert_eq!(seconds(json!({})), 570);
        assert_eq!(seconds(json!({"interval": "5s"})), 30);
        assert_eq!(seconds(json!({"timeout": "2m"})), 120);
        assert_eq!(seconds(json!({"timeout": "1s"})), 30);
    }

    #[test]
    fn retries_default_to_the_interval() {
        assert_eq!(spec(json!({})).retry_interval().as_secs(), 600);
        assert_eq!(spec(json!({"retryInterval": "3s"})).retry_interval().as_secs(), 3);
    }

    #[test]
    fn finalization_depends_on_policy_prune_and_suspend() {
        for (fields, expected) in [
            (json!({}), Finalization::Delete),
            (json!({"prune": false}), Finalization::Orphan),
            (json!({"prune": false, "deletionPolicy": "Delete"}), Finalization::Delete),
            (json!({"deletionPolicy": "Orphan"}), Finalization::Orphan),
            (json!({"deletionPolicy": "WaitForTermination"}), Finalization::DeleteAndWait),
            (json!({"deletionPolicy": "Delete", "suspend": true}), Finalization::Orphan),
        ] {
            assert_eq!(spec(fields.clone()).finalization(), expected, "{fields}");
        }
    }

    #[test]
    fn unimplemented_fields_are_named() {
        assert!(spec(json!({"validation": "client", "serviceAccountName": ""})).unsupported().is_empty());
        let all = spec(json!({
            "sourceRef": {"kind": "OCIRepository", "name": "a"},
            "decryption": {"provider": "sops", "serviceAccountName": "kms"},
            "serviceAccountName": "tenant",
            "kubeConfig": {"configMapRef": {"name": "remote"}},
        }));
        assert_eq!(all.unsupported(), ["spec.decryption.serviceAccountName", "spec.kubeConfig.configMapRef"]);
    }
}
