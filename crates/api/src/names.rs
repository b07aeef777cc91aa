//! Names that Flux's tools look for in a cluster.

pub const FINALIZER: &str = "finalizers.fluxcd.io";

/// A new value of this annotation asks for a run now; `status.lastHandledReconcileAt` echoes it afterwards.
pub const REQUESTED_AT: &str = "reconcile.fluxcd.io/requestedAt";

/// The label that names the Kustomization which applied an object.
pub const OWNER_NAME: &str = "kustomize.toolkit.fluxcd.io/name";
/// The label that gives that Kustomization's namespace.
pub const OWNER_NAMESPACE: &str = "kustomize.toolkit.fluxcd.io/namespace";

/// Condition types.
pub mod condition {
    pub const READY: &str = "Ready";
    pub const RECONCILING: &str = "Reconciling";
    pub const STALLED: &str = "Stalled";
    pub const HEALTHY: &str = "Healthy";
    pub const ARTIFACT_IN_STORAGE: &str = "ArtifactInStorage";
    pub const FETCH_FAILED: &str = "FetchFailed";
}
