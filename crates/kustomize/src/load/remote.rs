//! Kustomize's notation for a directory in a Git repository.

use bowline_manifest::{RemoteGit, TreePath};
use percent_encoding::percent_decode_str;

/// A directory in a Git repository, such as `https://example.com/org/repo//deploy?ref=v1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteBase {
    pub(crate) repository: RemoteGit,
    pub(crate) directory: TreePath,
}

fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

impl RemoteBase {
    /// `None` for anything else, such as a local path.
    pub fn parse(text: &str) -> Option<Self> {
        let (address, query) = text.split_once('?').unwrap_or((text, ""));
        let (host, path) = split_host(strip_prefix(address, "git::").unwrap_or(address))?;
        let end = repository_length(path, host == "file://").filter(|&end| end > 0)?;
        let parameter = |name: &str| {
            let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
            Some(percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned())
                .filter(|value| !value.is_empty())
        };
        Some(Self {
            repository: RemoteGit {
                url: host + &path[..end],
                reference: parameter("ref").or_else(|| parameter("version")),
                timeout: parameter("timeout"),
                submodules: !matches!(
                    parameter("submodules").as_deref(),
                    Some("0" | "f" | "F" | "false" | "False" | "FALSE")
                ),
            },
            directory: TreePath::parse(&path[end..]).ok()?,
        })
    }
}

/// Everything up to the repository's path, separator included, and the rest.
fn split_host(address: &str) -> Option<(String, &str)> {
    let with_scheme =
        ["ssh://", "https://", "http://", "file://"].into_iter().find_map(|s| Some((s, strip_prefix(address, s)?)));
    let (scheme, rest) = with_scheme.unwrap_or(("", address));
    if scheme == "file://" {
        return Some((scheme.into(), rest));
    }
    let is_user = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let (user, rest) = rest.split_at(rest.find('@').filter(|&at| is_user(&rest[..at])).map_or(0, |at| at + 1));
    let is_github = strip_prefix(rest, "github.com").is_some_and(|after| after.starts_with(['/', ':']));
    if scheme.is_empty() && user.is_empty() && !is_github {
        return None;
    }
    let (host, path) = rest.split_at(rest.find(|c| c == '/' || (c == ':' && scheme.is_empty()))? + 1);
    let prefix = match is_github {
        true if scheme == "ssh://" || !user.is_empty() => format!("{user}github.com:"),
        true => "https://github.com/".into(),
        false => format!("{scheme}{user}{host}"),
    };
    Some((prefix, path))
}

/// The repository ends one segment after `_git/`, at `//`, after `.git`, or else after two segments.
fn repository_length(path: &str, is_local: bool) -> Option<usize> {
    let segment_end = |start: usize| path[start..].find('/').map_or(path.len(), |slash| start + slash);
    path.find("_git/")
        .map(|marker| segment_end(marker + "_git/".len()))
        .or_else(|| path.find("//"))
        .or_else(|| path.find(".git").map(|suffix| suffix + ".git".len()))
        .or_else(|| if is_local { Some(path.len()) } else { path.find('/').map(|slash| segment_end(slash + 1)) })
}

/// A URL fit for messages: no user, password or query.
pub(super) fn without_credentials(url: &str) -> String {
    let url = url.split('?').next().unwrap_or(url);
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_notation_gives_its_repository_directory_and_ref() {
        let cases = [
            ("https://example.com/org/repo//a/b?ref=v1&timeout=9", "https://example.com/org/repo", "a/b", Some("v1")),
            ("https://example.com/org/repo/a?version=x%2Fy", "https://example.com/org/repo", "a", Some("x/y")),
            ("git::https://example.com/a/b/c.git/d", "https://example.com/a/b/c.git", "d", None),
            ("https://example.com/org/p/_git/repo/d", "https://example.com/org/p/_git/repo", "d", None),
            ("github.com/org/repo/config?ref=main", "https://github.com/org/repo", "config", Some("main")),
            ("ssh://git@github.com/org/repo", "git@github.com:org/repo", "", None),
            ("git@example.com:org/repo.git//d", "git@example.com:org/repo.git", "d", None),
            ("ssh://git@example.com:2222/org/repo/d", "ssh://git@example.com:2222/org/repo", "d", None),
            ("file:///srv/repo//d", "file:///srv/repo", "d", None),
        ];
        for (text, url, directory, reference) in cases {
            let RemoteBase { repository, directory: found } = RemoteBase::parse(text).unwrap();
            assert_eq!(
                (repository.url.as_str(), found.as_str(), repository.reference.as_deref()),
                (url, directory, reference)
            );
        }
        let timeout = RemoteBase::parse(cases[0].0).unwrap().repository.timeout;
        assert_eq!(timeout.as_deref(), Some("9"));
        let submodules = |query| RemoteBase::parse(&format!("github.com/o/r?{query}")).unwrap().repository.submodules;
        assert_eq!(["ref=v1", "submodules=false", "submodules=maybe"].map(submodules), [true, false, true]);
        for local in
            ["../base", "example.com/org/repo", "/abs", "https://example.com/file.yaml", "github.com/o/r/../.."]
        {
            assert_eq!(RemoteBase::parse(local), None, "{local}");
        }
    }
}
