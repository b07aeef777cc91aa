//! An immutable file tree in memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bytes::Bytes;

use crate::{Answer, Entry, EntryKind, Files, Host, TreePath};

/// Regular files only: as in Git there are no empty directories, and as in Flux's artifacts no links.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    files: BTreeMap<TreePath, Bytes>,
    children: HashMap<TreePath, BTreeSet<Entry>>,
}

impl Tree {
    /// Every file, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = (&TreePath, &Bytes)> {
        self.files.iter()
    }

    fn insert(&mut self, path: TreePath, content: Bytes) {
        self.files.insert(path.clone(), content);
        let mut entry = Entry { path, kind: EntryKind::File };
        while let Some(parent) = entry.path.parent() {
            if !self.children.entry(parent.clone()).or_default().insert(entry) {
                break;
            }
            entry = Entry { path: parent, kind: EntryKind::Directory };
        }
    }

    fn kind(&self, path: &TreePath) -> Option<EntryKind> {
        if self.files.contains_key(path) {
            Some(EntryKind::File)
        } else {
            (path.is_root() || self.children.contains_key(path)).then_some(EntryKind::Directory)
        }
    }
}

impl FromIterator<(TreePath, Bytes)> for Tree {
    fn from_iter<I: IntoIterator<Item = (TreePath, Bytes)>>(files: I) -> Self {
        let mut tree = Self::default();
        for (path, content) in files {
            tree.insert(path, content);
        }
        tree
    }
}

impl Files for Tree {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        self.kind(path).map(|kind| Entry { path: path.clone(), kind }).into()
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        match self.kind(path) {
            Some(EntryKind::Directory) => Answer::Failed(format!("{path} is a directory")),
            _ => self.files.get(path).cloned().into(),
        }
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        match self.kind(directory) {
            Some(EntryKind::Directory) => {
                Answer::Found(self.children.get(directory).into_iter().flatten().cloned().collect())
            }
            Some(EntryKind::File) => Answer::Failed(format!("{directory} is not a directory")),
            None => Answer::Absent,
        }
    }
}

/// A tree alone is a host with no network and no cluster.
impl Host for Tree {
    fn files(&self) -> &dyn Files {
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directories_follow_from_the_files() {
        let path = |text| TreePath::parse(text).unwrap();
        let tree: Tree = ["a/b/x", "a/y", "z"].into_iter().map(|name| (path(name), Bytes::from(name))).collect();
        let children = vec![
            Entry { path: path("a/b"), kind: EntryKind::Directory },
            Entry { path: path("a/y"), kind: EntryKind::File },
        ];
        assert_eq!(tree.list(&path("a")), Answer::Found(children));
        assert_eq!(tree.read(&path("a/b/x")), Answer::Found("a/b/x".into()));
        assert_eq!(tree.stat(&path("a/c")), Answer::Absent);
        assert!(matches!(tree.read(&path("a")), Answer::Failed(_)));
    }
}
