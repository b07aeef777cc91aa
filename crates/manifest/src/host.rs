//! The one way in which a renderer reaches the world.

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;

use crate::{
    Diagnostic, Encrypted, GitRefs, HttpRequest, Inflation, Object, ObjectId, Position, Query, RemoteChart, RemoteOci,
    Selection, Tree, TreePath,
};

/// What the world said. Only `Absent` may be taken to mean that a thing does not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    Found(T),
    Absent,
    /// This host cannot know, for the reason given: it has no cluster, say, or may not use the network.
    Unknown(String),
    Failed(String),
}

impl<T> Answer<T> {
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::Found(value) => Answer::Found(convert(value)),
            Self::Absent => Answer::Absent,
            Self::Unknown(reason) => Answer::Unknown(reason),
            Self::Failed(reason) => Answer::Failed(reason),
        }
    }

    /// `None` only for `Absent`; `Unknown` and `Failed` give their reason as the error.
    pub fn optional(self) -> Result<Option<T>, String> {
        match self {
            Self::Found(value) => Ok(Some(value)),
            Self::Absent => Ok(None),
            Self::Unknown(reason) | Self::Failed(reason) => Err(reason),
        }
    }
}

impl<T> From<Option<T>> for Answer<T> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Self::Found)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum EntryKind {
    File,
    Directory,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entry {
    pub path: TreePath,
    pub kind: EntryKind,
}

/// A read-only file tree.
pub trait Files {
    /// What is at `path`. The entry holds the real path, with links resolved.
    fn stat(&self, path: &TreePath) -> Answer<Entry>;

    fn read(&self, path: &TreePath) -> Answer<Bytes>;

    /// A directory's children, sorted by name.
    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>>;
}

/// A Git repository that an input file names.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RemoteGit {
    pub url: String,
    /// A branch, tag, full ref or commit; `None` is the remote's `HEAD`.
    pub reference: Option<String>,
    /// As the file gives it: whole seconds, or a duration such as `1m30s`.
    pub timeout: Option<String>,
    pub submodules: bool,
}

/// Everything that a render may depend on besides its unit's spec. Each default answers for a host without that means.
pub trait Host {
    /// The source being rendered.
    fn files(&self) -> &dyn Files;

    fn fetch_git(&self, _remote: &RemoteGit) -> Answer<Arc<Tree>> {
        Answer::Unknown("remote bases are turned off".into())
    }

    fn fetch_url(&self, _url: &str) -> Answer<Bytes> {
        Answer::Unknown("remote bases are turned off".into())
    }

    fn fetch_oci(&self, _remote: &RemoteOci) -> Answer<Arc<Tree>> {
        Answer::Unknown("OCI artifacts are not fetched".into())
    }

    fn list_git_refs(&self, _url: &str) -> Answer<GitRefs> {
        Answer::Unknown("Git repositories are not fetched".into())
    }

    /// The newest commit that changed a file of the source.
    fn last_commit(&self, _file: &TreePath) -> Answer<String> {
        Answer::Unknown("the source was fetched without its history".into())
    }

    /// The body of a successful response. Status 404 is `Absent`.
    fn request(&self, _request: &HttpRequest) -> Answer<Bytes> {
        Answer::Unknown("HTTP requests are turned off".into())
    }

    /// An environment variable. A host that serves several tenants does not answer.
    fn environment(&self, _name: &str) -> Answer<String> {
        Answer::Unknown("environment variables are read only on the command line".into())
    }

    fn now(&self) -> Answer<SystemTime> {
        Answer::Unknown("there is no clock to read".into())
    }

    /// Reads objects from the cluster that the unit deploys to.
    fn select(&self, _selection: &Selection) -> Answer<Vec<Object>> {
        Answer::Unknown("there is no cluster to read from".into())
    }

    /// Reads a live object from the cluster that holds the unit.
    fn lookup(&self, _id: &ObjectId) -> Answer<Object> {
        Answer::Unknown("there is no cluster to read from".into())
    }

    /// Reads an object, or a list as the server sends it, from the cluster that the unit deploys to.
    fn query(&self, _query: &Query) -> Answer<serde_json::Value> {
        Answer::Unknown("there is no cluster to read from".into())
    }

    /// The files of a chart, with `Chart.yaml` at the root.
    fn fetch_chart(&self, _chart: &RemoteChart) -> Answer<Arc<Tree>> {
        Answer::Unknown("charts are not fetched from repositories".into())
    }

    /// What `helm template` prints.
    fn inflate(&self, _chart: &Inflation<'_>) -> Answer<String> {
        Answer::Unknown("Helm is not enabled".into())
    }

    /// Like `lookup`, but with the controller's own rights: a unit uses its decryption keys and never sees them.
    fn lookup_keys(&self, id: &ObjectId) -> Answer<Object> {
        self.lookup(id)
    }

    /// The plaintext of a SOPS file. The host marks each value that was encrypted as secret.
    fn decrypt(&self, encrypted: &Encrypted<'_>) -> Result<Bytes, Diagnostic> {
        Err(Diagnostic::new("there are no keys to decrypt with").at(Position::whole_file(encrypted.file)))
    }

    /// The values that `decrypt` has revealed so far, for a renderer that would quote or change a part of one.
    fn decrypted_values(&self) -> Vec<String> {
        Vec::new()
    }

    /// Keeps `value` out of logs, events and status.
    fn mark_secret(&self, _value: &str) {}
}
