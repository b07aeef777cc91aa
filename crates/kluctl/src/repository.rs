//! How projects name Git and OCI repositories.

use std::fmt;

use bowline_manifest::yaml::Node;
use bowline_manifest::yaml::record::{Decode, Decoder, records};
use bowline_manifest::{Diagnostic, RemoteGit};
use url::Url;

use crate::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RepoKind {
    Git,
    Oci,
}

/// A repository, whatever protocol and user reach it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RepoKey {
    kind: RepoKind,
    host: String,
    path: String,
}

impl RepoKey {
    pub fn of_url(url: &str) -> Result<Self> {
        let address = Address::parse(url)?;
        let host = address.port.map_or(address.host.clone(), |port| format!("{}:{port}", address.host));
        Ok(match address.scheme.as_str() {
            "oci" => Self { kind: RepoKind::Oci, host, path: address.path },
            _ => Self { kind: RepoKind::Git, host, path: address.git_path() },
        })
    }

    /// Reads `host/path`, which may follow `git://` or `oci://`.
    pub fn parse(text: &str, default_kind: RepoKind) -> Result<Self> {
        let (kind, rest) = match text.split_once("://") {
            Some(("git", rest)) => (RepoKind::Git, rest),
            Some(("oci", rest)) => (RepoKind::Oci, rest),
            _ => (default_kind, text),
        };
        let is_host = |host: &str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "0"));
            url::Host::parse(name).is_ok() && port.parse::<u16>().is_ok()
        };
        if !rest.split_once('/').is_some_and(|(host, _)| is_host(host)) {
            let error = Diagnostic::new(format!("{:?} is not a repository key", without_credentials(text)));
            return Err(error.with_hint("write the host and the path, as in example.com/team/repository"));
        }
        Self::of_url(&format!("{}://{rest}", kind.scheme()))
    }

    /// The rest of the path, if this repository is in `group`.
    pub fn below(&self, group: &Self) -> Option<&str> {
        let rest = self.path.strip_prefix(&group.path)?;
        let rest = if group.path.is_empty() { rest } else { rest.strip_prefix('/')? };
        (self.kind == group.kind && self.host == group.host).then_some(rest)
    }
}

impl RepoKind {
    fn scheme(self) -> &'static str {
        match self {
            Self::Git => "git",
            Self::Oci => "oci",
        }
    }
}

impl fmt::Display for RepoKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}/{}", self.kind.scheme(), self.host, self.path)
    }
}

/// The parts of a URL, or of Git's `user@host:path`.
pub(crate) struct Address {
    pub(crate) scheme: String,
    pub(crate) host: String,
    /// Unless it is the scheme's usual one.
    pub(crate) port: Option<u16>,
    /// With no `/` at either end.
    pub(crate) path: String,
}

impl Address {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let url = match text.split_once(':') {
            Some((host, path)) if !path.starts_with("//") => Url::parse(&format!("ssh://{host}/{path}")),
            _ => Url::parse(text),
        };
        let Some(url) = url.ok().filter(|url| url.host_str().is_some_and(|host| !host.is_empty())) else {
            let error = Diagnostic::new(format!("{:?} is not the URL of a repository", without_credentials(text)));
            return Err(error.with_hint("write one such as https://example.com/team/repository"));
        };
        Ok(Self {
            scheme: url.scheme().into(),
            host: url.host_str().unwrap_or_default().to_lowercase(),
            port: url.port().filter(|&port| !matches!((url.scheme(), port), ("ssh", 22) | ("git", 9418))),
            path: url.path().trim_matches('/').into(),
        })
    }

    pub(crate) fn git_path(&self) -> String {
        let path = self.path.to_lowercase();
        path.strip_suffix(".git").filter(|stem| !stem.ends_with('/')).unwrap_or(&path).into()
    }
}

/// A URL that is fit for a message.
pub(crate) fn without_credentials(url: &str) -> String {
    let url = url.split('?').next().unwrap_or_default();
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum GitRef {
    #[default]
    Head,
    Branch(String),
    Tag(String),
    Commit(String),
}

records! {
    struct RefFields {
        branch: String = "branch",
        tag: String = "tag",
        commit: String = "commit",
    }

    struct GitFields {
        url: String = "url",
        reference: GitRef = "ref",
        directory: String = "subDir",
    }
}

impl Decode for GitRef {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        let hint = "give one of branch, tag and commit, as in ref: {branch: main}";
        if !node.is_mapping() {
            return Err(decoder.mismatch(node, field, "a mapping").with_hint(hint));
        }
        let RefFields { at, branch, tag, commit } = decoder.decode(node, field)?;
        match (branch.is_empty(), tag.is_empty(), commit.is_empty()) {
            (false, true, true) => Ok(Self::Branch(branch)),
            (true, false, true) => Ok(Self::Tag(tag)),
            (true, true, false) => Ok(Self::Commit(commit)),
            _ => Err(Diagnostic::new("ref does not name exactly one revision").at(at).with_hint(hint)),
        }
    }
}

impl GitRef {
    pub(crate) fn in_repository(&self, url: &str) -> Result<RemoteGit> {
        Address::parse(url)?;
        let reference = match self {
            Self::Head => None,
            Self::Branch(name) => Some(format!("refs/heads/{name}")),
            Self::Tag(name) => Some(format!("refs/tags/{name}")),
            Self::Commit(id) => Some(id.clone()),
        };
        Ok(RemoteGit { url: url.into(), reference, timeout: None, submodules: false })
    }
}

/// A directory of a repository, or a URL alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct GitProject(pub(crate) GitFields);

impl Decode for GitProject {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        Ok(Self(match node.is_scalar() {
            true => GitFields { url: decoder.decode(node, field)?, ..GitFields::default() },
            false => decoder.decode(node, field)?,
        }))
    }
}
