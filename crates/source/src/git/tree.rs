//! A commit's files, read from its objects.

use std::collections::HashSet;

use bowline_manifest::{Link, Tree, TreePath};
use bytes::Bytes;
use gix_hash::ObjectId;
use gix_object::tree::EntryKind;
use gix_object::{Kind, TreeRefIter};

use super::HASH;
use super::snapshot::{Snapshot, malformed};
use crate::limits::{Budget, check_path};
use crate::{Error, ErrorKind, Limits};

/// What becomes of symbolic links, and of submodules that are not fetched.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Links {
    Drop,
    Keep,
}

/// A submodule's place in a tree.
pub(super) struct Gitlink {
    /// From the root of the outermost repository.
    pub(super) path: TreePath,
    pub(super) commit: ObjectId,
}

/// The files of a repository and its submodules. The limits apply again, and to all of them together, because a few
/// objects can name one another many times over.
pub(super) struct TreeBuilder<'a> {
    limits: &'a Limits,
    links: Links,
    entries: Budget,
    bytes: Budget,
    files: Vec<(TreePath, Bytes)>,
    kept_links: Vec<(TreePath, Link)>,
}

impl<'a> TreeBuilder<'a> {
    pub(super) fn new(limits: &'a Limits, links: Links) -> Self {
        let entries = Budget::new(limits.entries, "files and directories");
        let bytes = Budget::new(limits.unpacked_bytes, "bytes once unpacked");
        Self { limits, links, entries, bytes, files: Vec::new(), kept_links: Vec::new() }
    }

    /// Puts the files of a commit below `root`, as far as `sparse` wants them, and returns its submodules.
    pub(super) fn add(
        &mut self,
        snapshot: &Snapshot,
        root: &TreePath,
        sparse: &mut Sparse,
    ) -> Result<Vec<Gitlink>, Error> {
        let mut gitlinks = Vec::new();
        let mut directories = vec![(root.clone(), snapshot.root()?, root.segments().count())];
        while let Some((directory, id, depth)) = directories.pop() {
            let mut seen = HashSet::new();
            for entry in TreeRefIter::from_bytes(snapshot.tree(id)?, HASH) {
                let entry = entry.map_err(|_| malformed(Kind::Tree, id))?;
                check_path(directory.as_str().len() + entry.filename.len(), depth, self.limits)?;
                let path = child(&directory, entry.filename, &mut seen)?;
                self.entries.spend(1)?;
                self.bytes.spend(path.as_str().len() as u64)?;
                let (id, kind) = (entry.oid.to_owned(), entry.mode.kind());
                if !sparse.wants(&path, matches!(kind, EntryKind::Tree | EntryKind::Commit)) {
                    continue;
                }
                match kind {
                    EntryKind::Tree => directories.push((path, id, depth + 1)),
                    EntryKind::Commit => gitlinks.push(Gitlink { path, commit: id }),
                    EntryKind::Blob | EntryKind::BlobExecutable => {
                        let content = snapshot.objects.get(id, Kind::Blob)?;
                        self.bytes.spend(content.len() as u64)?;
                        self.files.push((path, content.clone()));
                    }
                    EntryKind::Link if self.links == Links::Drop => {}
                    EntryKind::Link => {
                        let target = snapshot.objects.get(id, Kind::Blob)?;
                        check_path(target.len(), depth, self.limits)?;
                        self.kept_links.push((path, Link::Symbolic(target.clone())));
                    }
                }
            }
        }
        Ok(gitlinks)
    }

    pub(super) fn leave_out(&mut self, gitlink: Gitlink, reason: &str) {
        if self.links == Links::Keep {
            self.kept_links.push((gitlink.path, Link::Submodule(reason.to_owned())));
        }
    }

    /// Where links are kept, a submodule that cannot be fetched fails only those who read from it.
    pub(super) fn defers_failures(&self) -> bool {
        self.links == Links::Keep
    }

    pub(super) fn finish(self) -> Tree {
        Tree::from_iter(self.files).with_links(self.kept_links)
    }
}

/// The paths of a sparse checkout, each with whether it has been met.
pub(super) struct Sparse(Vec<(String, bool)>);

impl Sparse {
    pub(super) fn new(paths: &[String]) -> Self {
        let prefixes = paths.iter().map(|path| if path == "." { "" } else { path.strip_prefix("./").unwrap_or(path) });
        Self(prefixes.map(|prefix| (prefix.to_owned(), prefix.is_empty())).collect())
    }

    /// As in Flux the paths are prefixes of text, so `app` also takes `apps`, and `app/` does not.
    fn wants(&mut self, path: &TreePath, is_directory: bool) -> bool {
        let (path, mut wanted) = (path.as_str(), self.0.is_empty());
        for (prefix, met) in &mut self.0 {
            let rest = prefix.strip_prefix(path);
            *met |= rest == Some("") || (is_directory && rest == Some("/"));
            wanted |= path.starts_with(&**prefix) || (is_directory && rest.is_some_and(|rest| rest.starts_with('/')));
        }
        wanted
    }

    /// A misspelt path must not pass for an empty one.
    pub(super) fn check_all_met(&self) -> Result<(), Error> {
        self.0.iter().find(|(_, met)| !met).map_or(Ok(()), |(prefix, _)| {
            let message =
                format!("the commit has no {prefix:?}, which the sparse checkout names; correct or remove it");
            Err(Error::new(ErrorKind::NotFound, message))
        })
    }
}

fn child(directory: &TreePath, name: &[u8], seen: &mut HashSet<TreePath>) -> Result<TreePath, Error> {
    // One stray name in an old encoding should not keep the whole repository from being deployed.
    let name = String::from_utf8_lossy(name);
    let refused = |problem: &str| {
        let message = format!("the directory {directory} has {problem} {name:?}; remove it in a new commit");
        Error::new(ErrorKind::Corrupt, message)
    };
    let safe = !matches!(&*name, "" | "." | "..") && !name.contains('/') && !name.eq_ignore_ascii_case(".git");
    let path = directory.join(&name).ok().filter(|_| safe).ok_or_else(|| refused("an entry with the unsafe name"))?;
    if seen.insert(path.clone()) { Ok(path) } else { Err(refused("a second entry named")) }
}
