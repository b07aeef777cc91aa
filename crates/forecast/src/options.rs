//! What a walk is told besides the files.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bowline_api::SERVED_KINDS;
use bowline_kluctl::RepoKey;
use bowline_manifest::{Answer, GroupKind, Object, ObjectId, Query, Selection, Tree};
use bowline_secrets::Keyring;
use serde_json::Value;

pub struct Options {
    /// The controller's, and that of given resources which name none.
    pub namespace: String,
    /// Nothing is fetched, and the cache is still read.
    pub offline: bool,
    /// The first that matches counts.
    pub mappings: Vec<Mapping>,
    /// Values for the variables that Git does not give in the clear.
    pub variables: BTreeMap<String, String>,
    pub kube_version: Option<String>,
    /// What the cluster serves besides the built-in kinds and the CRDs in Git.
    pub api_versions: Vec<String>,
    pub keys: Option<Keyring>,
    /// Where fetched sources are kept.
    pub cache: Option<PathBuf>,
    /// The ref that the working tree is to be merged into.
    pub base: Option<String>,
    pub outside: Option<Arc<dyn Outside>>,
    pub nested: Nesting,
}

impl Options {
    pub(crate) fn kube_version(&self) -> &str {
        self.kube_version.as_deref().unwrap_or(crate::kinds::KUBE_VERSION)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            namespace: "flux-system".to_owned(),
            offline: false,
            mappings: Vec::new(),
            variables: BTreeMap::new(),
            kube_version: None,
            api_versions: Vec::new(),
            keys: None,
            cache: None,
            base: None,
            outside: None,
            nested: Nesting::Follow,
        }
    }
}

/// What becomes of the units that a unit declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Follow,
    Stop,
}

/// A cluster, which answers for what Git does not declare. It is asked from the walk's own threads.
pub trait Outside: Send + Sync {
    fn lookup(&self, id: &ObjectId) -> Answer<Object>;
    fn query(&self, query: &Query) -> Answer<Value>;
    fn select(&self, selection: &Selection) -> Answer<Vec<Object>>;
    fn is_namespaced(&self, kind: &GroupKind) -> Option<bool>;
}

/// A folder of this machine that stands in for a source.
#[derive(Clone, Debug)]
pub struct Mapping {
    subject: Subject,
    folder: PathBuf,
    /// In place of those in the folder.
    pub(crate) files: Option<Arc<Tree>>,
}

#[derive(Clone, Debug)]
enum Subject {
    Named { kind: Option<String>, namespace: Option<String>, name: String },
    Url(String),
}

impl Mapping {
    /// Reads `[KIND/][NAMESPACE/]NAME=DIR` or `URL=DIR`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let usage = "write it as [KIND/][NAMESPACE/]NAME=DIR or URL=DIR";
        let (subject, folder) = text.split_once('=').filter(|(_, folder)| !folder.is_empty()).ok_or(usage)?;
        let kinds = || SERVED_KINDS.iter().filter(|it| it.is_source() && it.kind != "ArtifactGenerator");
        let kind = |word: &str| kinds().map(|it| it.kind.to_owned()).find(|kind| kind.eq_ignore_ascii_case(word));
        let named = |kind, namespace: Option<&str>, name: &str| Subject::Named {
            kind,
            namespace: namespace.map(str::to_owned),
            name: name.to_owned(),
        };
        let parts: Vec<_> = subject.split('/').collect();
        let subject = match parts[..] {
            _ if subject.contains(':') => Subject::Url(subject.to_owned()),
            _ if parts.contains(&"") => return Err(usage.to_owned()),
            [name] => named(None, None, name),
            [first, name] if kind(first).is_some() => named(kind(first), None, name),
            [first, namespace, name] if kind(first).is_some() => named(kind(first), Some(namespace), name),
            [namespace, name] if !namespace.contains(char::is_uppercase) => named(None, Some(namespace), name),
            [first, _] | [first, _, _] => {
                let kinds: Vec<_> = kinds().map(|it| it.kind).collect();
                return Err(format!("{first} is not a kind of source; they are {}", kinds.join(", ")));
            }
            _ => return Err(usage.to_owned()),
        };
        Ok(Self { subject, folder: folder.into(), files: None })
    }

    pub fn of_files(source: &ObjectId, files: Tree) -> Self {
        let ObjectId { kind, namespace, name, .. } = source.clone();
        Self {
            subject: Subject::Named { kind: Some(kind), namespace: Some(namespace), name },
            folder: PathBuf::new(),
            files: Some(files.into()),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn matches(&self, source: Option<&ObjectId>, url: Option<&str>) -> bool {
        match &self.subject {
            Subject::Url(own) => url.is_some_and(|url| is_same_address(own, url)),
            Subject::Named { kind, namespace, name } => source.is_some_and(|id| {
                kind.as_ref().is_none_or(|kind| *kind == id.kind)
                    && namespace.as_ref().is_none_or(|namespace| *namespace == id.namespace)
                    && (*name == id.name || *name == format!("{}.{}", id.name, id.namespace))
            }),
        }
    }
}

/// The source, without the folder.
impl fmt::Display for Mapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Subject::Url(url) => f.write_str(&shown(url)),
            Subject::Named { kind, namespace, name } => {
                kind.iter().chain(namespace).try_for_each(|part| write!(f, "{part}/"))?;
                f.write_str(name)
            }
        }
    }
}

/// Whether two URLs lead to one repository, whatever protocol and user reach it.
pub(crate) fn is_same_address(one: &str, other: &str) -> bool {
    one == other || matches!((RepoKey::of_url(one), RepoKey::of_url(other)), (Ok(one), Ok(other)) if one == other)
}

/// A URL without user, password and query.
pub(crate) fn shown(url: &str) -> String {
    let url = url.split('?').next().unwrap_or_default();
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    format!("{scheme}://{}", rest.split_once('@').filter(|(user, _)| !user.contains('/')).map_or(rest, |it| it.1))
}
