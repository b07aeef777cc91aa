//! Copies from one source into another.

use bowline_manifest::{Answer, EntryKind, Files as _, Tree, TreePath};

use crate::limits::{Budget, check_path};
use crate::{Error, ErrorKind, Limits};

/// `tree` with the file or folder `from` of `other` at `to`. A file may replace a file, but a folder replaces nothing.
pub fn include(tree: &Tree, other: &Tree, from: &str, to: &str, limits: &Limits) -> Result<Tree, Error> {
    let refused = |message: String| Error::new(ErrorKind::NotFound, message);
    let parse = |path: &str| TreePath::parse(path).map_err(|error| refused(format!("{error}; correct it")));
    let (from, to) = (parse(from)?, parse(to)?);
    let kind_of = |tree: &Tree, path: &TreePath| match tree.stat(path) {
        Answer::Found(entry) => Some(entry.kind),
        _ => None,
    };
    let copied_kind = kind_of(other, &from)
        .ok_or_else(|| refused(format!("the included source has no {from}; correct `fromPath` or its ignore rules")))?;
    let mut copies = Vec::new();
    for (rest, content) in other.iter().filter_map(|(path, content)| Some((path.strip_prefix(&from)?, content))) {
        let path = parse(&format!("{to}/{rest}"))?;
        check_path(path.as_str().len(), path.segments().count().saturating_sub(1), limits)?;
        let taken = kind_of(tree, &path).is_some_and(|kind| (kind, copied_kind) != (EntryKind::File, EntryKind::File));
        let mut folders = std::iter::successors(path.parent(), TreePath::parent);
        if taken || folders.any(|folder| kind_of(tree, &folder) == Some(EntryKind::File)) {
            return Err(refused(format!("{path} collides with what is there already; choose another `toPath`")));
        }
        copies.push((path, content.clone()));
    }
    let whole: Tree = tree.iter().map(|(path, content)| (path.clone(), content.clone())).chain(copies).collect();
    Budget::new(limits.entries, "files and directories").spend(whole.iter().count() as u64)?;
    let bytes = whole.iter().map(|(path, content)| (path.as_str().len() + content.len()) as u64).sum();
    Budget::new(limits.unpacked_bytes, "bytes once unpacked").spend(bytes)?;
    Ok(whole)
}
