//! What the includes and variable sources of a project ask of a host.

use std::collections::BTreeMap;

/// An artifact in an OCI registry.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RemoteOci {
    /// `oci://host/repository`.
    pub url: String,
    /// With neither a tag nor a digest, the tag is `latest`.
    pub tag: Option<String>,
    /// It wins over the tag.
    pub digest: Option<String>,
}

/// The branches and tags of a Git repository.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GitRefs {
    /// The default branch, as in `refs/heads/main`.
    pub head: Option<String>,
    /// By the ref's full name.
    pub commits: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HttpRequest {
    pub method: String,
    pub url: String,
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
}

/// Some objects of one kind.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Selection {
    /// Without it, exactly one API group must have the kind.
    pub api_version: Option<String>,
    pub kind: String,
    /// Empty for all namespaces. It means nothing for a cluster-scoped kind.
    pub namespace: String,
    pub choice: Choice,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Choice {
    Name(String),
    /// The objects that have all of these.
    Labels(BTreeMap<String, String>),
}
