//! What Helm charts, and the kustomizations that use them, ask of a host.

use bytes::Bytes;

use crate::{Files, TreePath};

/// The arguments of a template's `lookup`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Query {
    pub api_version: String,
    pub kind: String,
    /// Empty for all namespaces. It means nothing for a cluster-scoped kind.
    pub namespace: String,
    /// Empty for a list.
    pub name: String,
}

/// A chart in a Helm repository or an OCI registry.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RemoteChart {
    pub repository: String,
    pub name: String,
    /// A version or a range.
    pub version: String,
}

/// A chart to render, with the arguments of `helm template`.
pub struct Inflation<'a> {
    pub files: &'a dyn Files,
    pub directory: TreePath,
    pub release_name: Option<String>,
    /// A template that gives the release's name.
    pub name_template: Option<String>,
    pub namespace: Option<String>,
    /// The name and content of each values file. Later ones win.
    pub values: Vec<(String, Bytes)>,
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
    pub include_crds: bool,
    pub skip_hooks: bool,
    pub skip_tests: bool,
}
