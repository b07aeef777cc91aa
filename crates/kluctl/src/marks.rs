//! The labels and annotations that matter while rendering.

pub(crate) const BARRIER: &str = "kluctl.io/barrier";
pub(crate) const DISCRIMINATOR: &str = "kluctl.io/discriminator";
/// It carries a release's namespace until the scopes of kinds are known.
pub(crate) const HELM_NAMESPACE: &str = "kluctl.io/helm-install-namespace";
pub(crate) const IGNORE: &str = "kluctl.io/ignore";
pub(crate) const ITEM_DIRECTORY: &str = "kluctl.io/deployment-item-dir";
pub(crate) const SKIP_DELETE_IF_TAGS: &str = "kluctl.io/skip-delete-if-tags";
/// A number follows it.
pub(crate) const TAG: &str = "kluctl.io/tag-";
pub(crate) const WAIT_READINESS: &str = "kluctl.io/wait-readiness";

/// By the rules of Go's `strconv.ParseBool`.
pub(crate) fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "t" | "T" | "true" | "True" | "TRUE"))
}
