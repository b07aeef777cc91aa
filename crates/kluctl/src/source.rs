//! The file trees that a project is made of: its own, and those that it includes.

use std::sync::Arc;

use bowline_manifest::{Answer, Diagnostic, Entry, EntryKind, Files, Host, RemoteGit, RemoteOci, Tree, TreePath};
use bytes::Bytes;

use crate::Result;
use crate::repository::without_credentials;

#[derive(Clone, Default)]
pub(crate) struct Source {
    /// `None` for the host's own files.
    remote: Option<(Remote, Arc<Tree>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Remote {
    Git(RemoteGit),
    Oci(RemoteOci),
}

impl Remote {
    fn name(&self) -> String {
        without_credentials(match self {
            Self::Git(git) => &git.url,
            Self::Oci(oci) => &oci.url,
        })
    }

    pub(crate) fn fetch(self, host: &dyn Host) -> Result<Source> {
        let answer = match &self {
            Self::Git(git) => host.fetch_git(git),
            Self::Oci(oci) => host.fetch_oci(oci),
        };
        let tree = found(answer, &format!("cannot fetch {}", self.name()))?;
        Ok(Source { remote: Some((self, tree)) })
    }
}

/// What the host was asked for, if it exists. `failure` opens the error.
pub(crate) fn optional<T>(answer: Answer<T>, failure: &str) -> Result<Option<T>> {
    answer.optional().map_err(|reason| Diagnostic::new(format!("{failure}: {reason}")))
}

pub(crate) fn found<T>(answer: Answer<T>, failure: &str) -> Result<T> {
    optional(answer, failure)?.ok_or_else(|| Diagnostic::new(format!("{failure}: it does not exist")))
}

pub(crate) fn join(directory: &TreePath, path: &str) -> Result<TreePath> {
    directory.join(path.trim_start_matches('/')).map_err(|error| Diagnostic::new(error.to_string()))
}

impl Source {
    pub(crate) fn remote(&self) -> Option<&Remote> {
        self.remote.as_ref().map(|(remote, _)| remote)
    }

    pub(crate) fn files<'a>(&'a self, host: &'a dyn Host) -> &'a dyn Files {
        self.remote.as_ref().map_or_else(|| host.files(), |(_, tree)| &**tree)
    }

    /// How messages name a path.
    pub(crate) fn label(&self, path: &TreePath) -> String {
        self.remote().map_or_else(|| path.to_string(), |remote| format!("{}//{path}", remote.name()))
    }

    pub(crate) fn kind(&self, host: &dyn Host, path: &TreePath) -> Result<Option<EntryKind>> {
        Ok(self.files(host).stat(path).optional().map_err(Diagnostic::new)?.map(|entry| entry.kind))
    }

    pub(crate) fn is_file(&self, host: &dyn Host, path: &TreePath) -> Result<bool> {
        Ok(self.kind(host, path)? == Some(EntryKind::File))
    }

    /// Checks that `path` is a directory.
    pub(crate) fn directory(&self, host: &dyn Host, path: TreePath) -> Result<TreePath> {
        match self.kind(host, &path)? {
            Some(EntryKind::Directory) => Ok(path),
            Some(EntryKind::File) => Err(Diagnostic::new(format!("{} is a file, not a directory", self.label(&path)))),
            None => Err(Diagnostic::new(format!("the directory {} does not exist", self.label(&path)))),
        }
    }

    pub(crate) fn read(&self, host: &dyn Host, path: &TreePath) -> Result<Bytes> {
        let content = self.files(host).read(path).optional().map_err(Diagnostic::new)?;
        content.ok_or_else(|| Diagnostic::new(format!("the file {} does not exist", self.label(path))))
    }

    /// The file `stem.yml`, else `stem.yaml`.
    pub(crate) fn find_yaml(&self, host: &dyn Host, directory: &TreePath, stem: &str) -> Result<Option<TreePath>> {
        for extension in ["yml", "yaml"] {
            let path = join(directory, &format!("{stem}.{extension}"))?;
            if self.is_file(host, &path)? {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// The files below a directory, depth first. Links to directories, `.git` and what `enters` refuses are passed
    /// over. A broken link counts as a file.
    pub(crate) fn walk(
        &self,
        host: &dyn Host,
        directory: &TreePath,
        enters: impl Fn(&TreePath) -> Result<bool>,
    ) -> Result<Vec<TreePath>> {
        let files = self.files(host);
        let real = |path: &TreePath| files.stat(path).optional().ok().flatten();
        let (mut found, mut pending) = (Vec::new(), vec![directory.clone()]);
        while let Some(path) = pending.pop() {
            let Some(Entry { kind: EntryKind::Directory, path: target }) = real(&path) else {
                found.push(path);
                continue;
            };
            let expected = path.parent().and_then(|parent| real(&parent)?.path.join(path.file_name()).ok());
            if (path == *directory || expected == Some(target)) && enters(&path)? {
                let children = files.list(&path).optional().map_err(Diagnostic::new)?.unwrap_or_default();
                let names = children.iter().rev().map(|child| child.path.file_name()).filter(|name| *name != ".git");
                pending.extend(names.filter_map(|name| path.join(name).ok()));
            }
        }
        Ok(found)
    }
}
