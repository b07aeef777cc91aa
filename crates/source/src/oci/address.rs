//! Names of repositories, and of the artifacts in them.

use std::fmt;

use bowline_manifest::Digest;
use url::Url;

use crate::{Error, ErrorKind};

pub(super) const DOCKER_HUB: &str = "index.docker.io";

/// A repository in a registry, displayed as `registry/path`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OciAddress {
    /// The host in lower case, with its port if one was written.
    registry: String,
    path: String,
}

impl OciAddress {
    /// Reads `oci://registry/path`. As in Docker, a first part that does not look like a host is on Docker Hub.
    pub fn parse(url: &str) -> Result<Self, Error> {
        match Self::parse_artifact(url)? {
            (address, None) => Ok(address),
            (_, Some(_)) => Err(invalid_url("it ends in a tag or digest, which is given separately")),
        }
    }

    /// As [`OciAddress::parse`], with an optional `:tag` or `@digest` at the end. Given both, the digest counts.
    pub fn parse_artifact(url: &str) -> Result<(Self, Option<OciReference>), Error> {
        let name = url.trim().strip_prefix("oci://").ok_or_else(|| invalid_url("it does not begin with oci://"))?;
        let (registry, rest) = match name.split_once('/') {
            Some((host, _)) if host.contains('@') => {
                return Err(invalid_url("it holds credentials, which are given separately"));
            }
            Some((host, rest)) if host == "localhost" || host.contains(['.', ':']) => (host.to_lowercase(), rest),
            _ => (DOCKER_HUB.to_owned(), name),
        };
        let is_host = !registry.contains(['?', '#', '\\']) && !registry.contains(char::is_whitespace);
        if !is_host || Url::parse(&format!("https://{registry}")).is_err() {
            return Err(invalid_url("the registry is not a host with an optional port"));
        }
        let (rest, digest) = rest.split_once('@').map_or((rest, None), |(rest, digest)| (rest, Some(digest)));
        let (path, tag) = rest.split_once(':').map_or((rest, None), |(path, tag)| (path, Some(tag)));
        let path = path.trim_end_matches('/');
        if path.len() > 255 || !path.split('/').all(is_path_part) {
            return Err(invalid_url("its path must be lower-case letters, digits, `.`, `_` and `-`, between slashes"));
        }
        let reference = match (digest, tag) {
            (Some(digest), _) => Some(OciReference::digest(digest)?),
            (None, Some(tag)) => Some(OciReference::Tag(checked_tag(tag)?.to_owned())),
            (None, None) => None,
        };
        let registry = canonical_registry(&registry).to_owned();
        let library = if registry == DOCKER_HUB && !path.contains('/') { "library/" } else { "" };
        Ok((Self { registry, path: format!("{library}{path}") }, reference))
    }

    pub fn registry(&self) -> &str {
        &self.registry
    }

    pub(super) fn path(&self) -> &str {
        &self.path
    }
}

impl fmt::Display for OciAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.registry, self.path)
    }
}

pub(super) fn canonical_registry(registry: &str) -> &str {
    if matches!(registry, "docker.io" | "registry-1.docker.io") { DOCKER_HUB } else { registry }
}

fn is_path_part(part: &str) -> bool {
    !matches!(part, "" | "." | "..")
        && part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._-".contains(&byte))
}

/// A tag becomes part of a URL, so whatever the registry lists passes through here too.
pub(super) fn checked_tag(tag: &str) -> Result<&str, Error> {
    let is_tag = (1..=128).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    is_tag.then_some(tag).ok_or_else(|| {
        let message = format!("{tag:?} is not a tag; write up to 128 letters, digits, `_`, `.` and `-`");
        Error::new(ErrorKind::InvalidReference, message)
    })
}

/// Never quotes the URL, in which there may be a password.
fn invalid_url(cause: &str) -> Error {
    Error::new(ErrorKind::InvalidUrl, format!("the URL is invalid: {cause}; write it as oci://registry/path"))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OciReference {
    Tag(String),
    Digest(Digest),
    /// The tag with the highest version in `range`, of those in which the regular expression `filter` finds a match.
    SemVer {
        range: String,
        filter: Option<String>,
        style: TagStyle,
    },
}

impl OciReference {
    /// What an OCIRepository follows.
    pub fn of(spec: &bowline_api::OciRepositorySpec) -> Result<Self, Error> {
        use bowline_api::OciTarget;
        Ok(match spec.target() {
            OciTarget::Digest(digest) => Self::digest(digest)?,
            OciTarget::Tag(tag) => Self::Tag(tag.to_owned()),
            OciTarget::Semver { range, filter } => {
                let style = if spec.is_chart() { TagStyle::Helm } else { TagStyle::Plain };
                Self::SemVer { range: range.to_owned(), filter: filter.map(str::to_owned), style }
            }
        })
    }

    pub fn digest(text: &str) -> Result<Self, Error> {
        let digest = text.parse().map_err(|cause| {
            Error::new(ErrorKind::InvalidReference, format!("the digest {cause}; give the manifest's whole digest"))
        });
        digest.map(Self::Digest)
    }
}

impl Default for OciReference {
    fn default() -> Self {
        Self::Tag("latest".to_owned())
    }
}

/// How tags spell versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TagStyle {
    Plain,
    /// A tag cannot hold `+`, so Helm writes `_` before build metadata.
    Helm,
}

/// A manifest and the tag that led to it, displayed as Flux does: `1.0@sha256:<hex>`, or the digest alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OciRevision {
    pub tag: Option<String>,
    pub digest: Digest,
}

impl fmt::Display for OciRevision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(tag) = &self.tag {
            write!(f, "{tag}@")?;
        }
        write!(f, "{}", self.digest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_completed_as_docker_does() {
        for (url, name) in [
            ("oci://Registry.Example:5000/a/b/", "registry.example:5000/a/b"),
            ("oci://localhost/a", "localhost/a"),
            ("oci://[::1]:5000/a", "[::1]:5000/a"),
            ("oci://docker.io/app", "index.docker.io/library/app"),
            ("oci://team/app", "index.docker.io/team/app"),
        ] {
            assert_eq!(OciAddress::parse(url).unwrap().to_string(), name);
        }
        let digest = Digest::of("a");
        let reference = |end: &str| OciAddress::parse_artifact(&format!("oci://r.example:1/a{end}")).unwrap().1;
        assert_eq!(reference(":v1"), Some(OciReference::Tag("v1".into())));
        assert_eq!(reference(&format!(":v1@{digest}")), Some(OciReference::Digest(digest)));
    }

    #[test]
    fn a_bad_url_is_refused_without_being_quoted() {
        for (url, cause) in [
            ("https://r.example/a", "oci://"),
            ("oci://r.example/a:v1", "ends in a tag"),
            ("oci://me:hunter2@r.example/a", "credentials"),
            ("oci://me:hunter2/x@r.example/a", "not a host"),
            ("oci://r.example/../hunter2", "its path"),
            ("oci://r.example/a?hunter2", "its path"),
            ("oci://r.example/", "its path"),
            ("oci://r.example#.other.example/a", "not a host"),
        ] {
            let message = OciAddress::parse(url).unwrap_err().to_string();
            assert!(message.contains(cause) && !message.contains("hunter2"), "{url}: {message}");
        }
    }
}
