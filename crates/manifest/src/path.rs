//! Paths that cannot leave their tree.

use std::fmt;
use std::sync::Arc;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the path {0:?} leads outside the source")]
pub struct PathError(String);

/// A normalised, `/`-separated path from the root of a tree. The root itself is the empty path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TreePath(Arc<str>);

impl TreePath {
    pub fn root() -> Self {
        Self::default()
    }

    pub fn parse(path: &str) -> Result<Self, PathError> {
        Self::root().join(path)
    }

    /// Resolves `.` and `..` as text. A leading `/` starts again at the root.
    pub fn join(&self, path: &str) -> Result<Self, PathError> {
        let mut segments: Vec<&str> = if path.starts_with('/') { Vec::new() } else { self.segments().collect() };
        for segment in path.split('/') {
            match segment {
                "" | "." => {}
                ".." => drop(segments.pop().ok_or_else(|| PathError(path.to_owned()))?),
                name => segments.push(name),
            }
        }
        Ok(Self(segments.join("/").into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn segments(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|segment| !segment.is_empty())
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    pub fn parent(&self) -> Option<Self> {
        (!self.is_root()).then(|| Self(self.0.rsplit_once('/').map_or("", |(parent, _)| parent).into()))
    }

    /// The rest of this path below `directory`: empty for the directory itself, `None` outside it.
    pub fn strip_prefix(&self, directory: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(directory.as_str())?;
        if directory.is_root() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }
}

impl fmt::Display for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_root() { "." } else { &self.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_normalise_and_stay_inside() {
        let base = TreePath::parse("./apps//web/").unwrap();
        assert_eq!(base.join("../db/./x.yaml").unwrap().as_str(), "apps/db/x.yaml");
        assert_eq!(base.join("/top").unwrap().as_str(), "top");
        assert!(base.join("../../..").is_err());
    }

    #[test]
    fn a_prefix_ends_at_a_separator() {
        let path = TreePath::parse("apps/web").unwrap();
        assert_eq!(path.strip_prefix(&TreePath::parse("apps").unwrap()), Some("web"));
        assert_eq!(path.strip_prefix(&TreePath::parse("app").unwrap()), None);
        assert_eq!(path.strip_prefix(&TreePath::root()), Some("apps/web"));
    }
}
