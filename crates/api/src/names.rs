//! Names that clients, Flux's included, look for in a cluster.

pub const FINALIZER: &str = "finalizers.fluxcd.io";

/// A new value of this annotation asks for a run now; `status.lastHandledReconcileAt` echoes it afterwards.
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

/// With the value of `REQUESTED_AT`, this asks a HelmRelease to upgrade whatever its state.
pub const FORCE_AT: &str = "reconcile.fluxcd.io/forceAt";
/// With the value of `REQUESTED_AT`, this asks a HelmRelease to forget its failures.
pub const RESET_AT: &str = "reconcile.fluxcd.io/resetAt";
/// The annotation that suspends an ArtifactGenerator when it is `disabled`.
pub const GENERATOR_RECONCILE: &str = "source.extensions.fluxcd.io/reconcile";

/// The label that names the Kustomization which applied an object.
pub const OWNER_NAME: &str = "kustomize.toolkit.fluxcd.io/name";
/// The label that gives that Kustomization's namespace.
pub const OWNER_NAMESPACE: &str = "kustomize.toolkit.fluxcd.io/namespace";

/// The key, in an artifact's metadata, of the revision that it was built from.
pub const ORIGIN_REVISION: &str = "org.opencontainers.image.revision";

/// Condition types.
pub mod condition {
    pub const READY: &str = "Ready";
    pub const RECONCILING: &str = "Reconciling";
    pub const STALLED: &str = "Stalled";
    pub const HEALTHY: &str = "Healthy";
    pub const ARTIFACT_IN_STORAGE: &str = "ArtifactInStorage";
    pub const FETCH_FAILED: &str = "FetchFailed";
    pub const SOURCE_VERIFIED: &str = "SourceVerified";
    pub const INCLUDE_UNAVAILABLE: &str = "IncludeUnavailable";
    pub const PAUSED: &str = "Paused";
    pub const CONTESTED: &str = "Contested";
    pub const ROLLED_BACK: &str = "RolledBack";
    pub const ROLLBACK_REFUSED: &str = "RollbackRefused";
}

/// The reasons of conditions that more than their writer decides by.
pub mod reason {
    pub const SUCCEEDED: &str = "Succeeded";
    pub const PROGRESSING: &str = "Progressing";
    pub const RETRYING: &str = "ProgressingWithRetry";
    pub const DEPENDENCY_NOT_READY: &str = "DependencyNotReady";
    pub const HEALTH_CHECK_FAILED: &str = "HealthCheckFailed";
    pub const PRUNE_FAILED: &str = "PruneFailed";
    pub const DELETION_HELD: &str = "DeletionHeld";
    pub const OWNERSHIP_CONFLICT: &str = "OwnershipConflict";
    pub const ROLLED_BACK: &str = "RolledBack";
    pub const ROLLBACK_REQUESTED: &str = "Requested";
    pub const INVALID_SPEC: &str = "InvalidSpec";
    pub const UNSUPPORTED: &str = "Unsupported";
}
