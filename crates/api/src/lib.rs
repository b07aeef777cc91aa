//! The resource types that Bowline serves, and their CRDs.
//!
//! Doc comments on the types become the descriptions that `kubectl explain` shows. An optional text that is empty
//! decodes as absent, because the Go tools cannot tell the two apart.

pub mod app;
mod artifact_generator;
mod bucket;
mod condition;
mod crd;
mod decode;
mod duration;
mod external_artifact;
mod git_repository;
pub mod helm;
mod helm_chart;
mod helm_repository;
mod inventory;
mod kinds;
pub mod kluctl;
mod kustomization;
mod kustomize;
pub mod names;
pub mod notification;
mod oci_repository;
mod reference;
mod schema;
mod source;
mod time;

pub use app::APP;
pub use artifact_generator::{
    ARTIFACT_GENERATOR, ArtifactGeneratorSpec, ArtifactGeneratorStatus, CopyOperation, CopyStrategy, GeneratedArtifact,
    GeneratedEntry, GeneratorSource,
};
pub use bucket::{BUCKET, BucketProvider, BucketSpec, BucketStatus, BucketSts, StsProvider};
pub use condition::{Condition, ConditionStatus};
pub use crd::crds;
pub use decode::{DecodeError, Spec};
pub use duration::{Duration, DurationError};
pub use external_artifact::{EXTERNAL_ARTIFACT, ExternalArtifactSpec, ExternalArtifactStatus};
pub use git_repository::{
    GIT_REPOSITORY, GitImplementation, GitInclude, GitProvider, GitRef, GitRepositorySpec, GitRepositoryStatus,
    GitTarget, GitVerification, GitVerificationMode,
};
pub use helm::HELM_RELEASE;
pub use helm_chart::{
    ChartSourceKind, ChartSourceRef, ChartVerification, HELM_CHART, HelmChartSpec, HelmChartStatus, ReconcileStrategy,
};
pub use helm_repository::{HELM_REPOSITORY, HelmRepositorySpec, HelmRepositoryStatus, HelmRepositoryType};
pub use inventory::{Inventory, InventoryEntry, InventoryIdError};
pub use kinds::{KUSTOMIZATION, SERVED_KINDS, ServedKind, defined_kinds};
pub use kustomization::{
    Decryption, DecryptionProvider, DeletionPolicy, Dependency, Finalization, HealthCheckExpr, HistoryEntry,
    IgnoreRule, KubeConfig, KustomizationSpec, KustomizationStatus, PostBuild, Snapshot, SnapshotEntry, SubstituteKind,
    SubstituteRef, SubstituteStrategy, Validation,
};
pub use kustomize::{
    BuildMetadata, CommonMetadata, Image, Json6902Patch, JsonOperation, JsonOperationKind, Patch, Selector,
};
pub use oci_repository::{
    LayerOperation, LayerSelector, OCI_REPOSITORY, OciProvider, OciRef, OciRepositorySpec, OciRepositoryStatus,
    OciTarget, OciVerification, OidcIdentity, SignatureProvider,
};
pub use reference::{LocalRef, ObjectRef, SecretKeyRef, SourceKind, SourceRef};
pub use source::{AccessFrom, Artifact, NamespaceSelector, SourceStatus};
pub use time::Time;
