//! What to fetch, and what was found.

use std::fmt;
use std::time::Duration;

use bowline_api::GitTarget;
use gix_hash::ObjectId;

use crate::Credentials;

/// Not `Debug`, because the URL may hold credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct GitSource {
    pub url: String,
    pub reference: GitReference,
    pub credentials: Credentials,
    /// Bounds resolving and fetching together.
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GitReference {
    Branch(String),
    Tag(String),
    /// The tag with the highest version in this range.
    SemVer(String),
    /// A full ref, such as `refs/pull/7/head`.
    Name(String),
    /// A full commit id. The branch names the revision, and is searched if the server does not fetch by id.
    Commit {
        id: String,
        branch: Option<String>,
    },
    /// The remote's default branch.
    Head,
}

/// Which of a commit's files are wanted. The default is all but those of submodules.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checkout {
    pub submodules: bool,
    /// Unless empty, only the paths that begin with one of these, each of which must exist.
    pub sparse: Vec<String>,
}

/// A commit and the name that led to it, displayed as Flux does: `main@sha1:<hex>`, or `sha1:<hex>` without a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Revision {
    pub(super) name: Option<String>,
    pub(crate) commit: ObjectId,
    /// The tag object that led to the commit, if any.
    pub(super) tag: Option<ObjectId>,
    /// The full ref in whose history the commit lies, if known.
    pub(super) full_ref: Option<String>,
}

impl Revision {
    /// Such as `refs/heads/main`; `None` for a commit that was given by its id.
    pub fn full_ref(&self) -> Option<&str> {
        self.full_ref.as_deref()
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{name}@")?;
        }
        write!(f, "sha1:{}", self.commit)
    }
}

impl From<GitTarget<'_>> for GitReference {
    fn from(target: GitTarget<'_>) -> Self {
        match target {
            GitTarget::Commit { commit, branch } => Self::Commit { id: commit.into(), branch: branch.map(Into::into) },
            GitTarget::Name(name) => Self::Name(name.into()),
            GitTarget::Tag(tag) => Self::Tag(tag.into()),
            GitTarget::Semver(range) => Self::SemVer(range.into()),
            GitTarget::Branch(branch) => Self::Branch(branch.into()),
        }
    }
}
