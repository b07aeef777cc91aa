//! A commit's files, read from its objects.

use std::collections::HashSet;

use bowline_manifest::{Link, Tree, TreePath};
use gix_hash::ObjectId;
use gix_object::tree::EntryKind;
use gix_object::{Kind, TreeRefIter};

use super::HASH;
use super::pack::Objects;
use crate::limits::{Budget, check_path};
use crate::{Error, ErrorKind, Limits};

/// What becomes of symbolic links and submodules.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Links {
    Drop,
    Keep,
}

/// The limits apply again, because a few objects can name one another many times over.
pub(super) fn read(objects: &Objects, commit: ObjectId, links: Links, limits: &Limits) -> Result<Tree, Error> {
    let malformed = |kind: Kind, id: ObjectId| Error::corrupt(format_args!("the {kind} {id} is malformed"));
    let root = objects.commit(commit)?.tree_id().map_err(|_| malformed(Kind::Commit, commit))?;
    let mut entries = Budget::new(limits.entries, "files and directories");
    let mut bytes = Budget::new(limits.unpacked_bytes, "bytes once unpacked");
    let (mut files, mut kept_links) = (Vec::new(), Vec::new());
    let mut directories = vec![(TreePath::root(), root, 0)];
    while let Some((directory, id, depth)) = directories.pop() {
        // Git knows the empty tree without storing it, so a pack need not hold it.
        if id.is_empty_tree() {
            continue;
        }
        let mut seen = HashSet::new();
        for entry in TreeRefIter::from_bytes(objects.get(id, Kind::Tree)?, HASH) {
            let entry = entry.map_err(|_| malformed(Kind::Tree, id))?;
            check_path(directory.as_str().len() + entry.filename.len(), depth, limits)?;
            let path = child(&directory, entry.filename, &mut seen)?;
            entries.spend(1)?;
            bytes.spend(path.as_str().len() as u64)?;
            match entry.mode.kind() {
                EntryKind::Tree => directories.push((path, entry.oid.to_owned(), depth + 1)),
                EntryKind::Blob | EntryKind::BlobExecutable => {
                    let content = objects.get(entry.oid.to_owned(), Kind::Blob)?;
                    bytes.spend(content.len() as u64)?;
                    files.push((path, content.clone()));
                }
                EntryKind::Link | EntryKind::Commit if links == Links::Drop => {}
                EntryKind::Link => {
                    let target = objects.get(entry.oid.to_owned(), Kind::Blob)?;
                    check_path(target.len(), depth, limits)?;
                    kept_links.push((path, Link::Symbolic(target.clone())));
                }
                EntryKind::Commit => kept_links.push((path, Link::Submodule)),
            }
        }
    }
    Ok(Tree::from_iter(files).with_links(kept_links))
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
