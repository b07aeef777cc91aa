//! An immutable file tree in memory.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;

use crate::{Answer, Entry, EntryKind, Files, Host, TreePath};

/// Linux's limit.
const MAX_LINKS_FOLLOWED: usize = 40;

/// An entry of a Git tree that is neither a file nor a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// It is followed as long as it stays inside the tree.
    Symbolic(Bytes),
    /// Its content is not here, for the reason given, so asking for any of it fails.
    Submodule(String),
}

/// As in Git there are no empty directories, and as in Flux's artifacts no links, unless they are added.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    files: BTreeMap<TreePath, Bytes>,
    /// Sorted, once the tree is built.
    children: HashMap<TreePath, Vec<Entry>>,
    links: HashMap<TreePath, Link>,
}

impl Tree {
    /// Every file, sorted by path.
    pub fn iter(&self) -> impl Iterator<Item = (&TreePath, &Bytes)> {
        self.files.iter()
    }

    fn insert(&mut self, path: TreePath, content: Bytes) {
        self.files.insert(path.clone(), content);
        self.enlist(path);
    }

    /// A link is listed as a file, so that it is not passed over.
    #[must_use]
    pub fn with_links(mut self, links: impl IntoIterator<Item = (TreePath, Link)>) -> Self {
        for (path, link) in links {
            self.links.insert(path.clone(), link);
            self.enlist(path);
        }
        self.sorted()
    }

    pub fn links(&self) -> impl Iterator<Item = (&TreePath, &Link)> {
        self.links.iter()
    }

    pub fn lacks_a_submodule(&self) -> bool {
        self.links.values().any(|link| matches!(link, Link::Submodule(_)))
    }

    fn enlist(&mut self, path: TreePath) {
        let mut entry = Entry { path, kind: EntryKind::File };
        while let Some(parent) = entry.path.parent() {
            if let Some(siblings) = self.children.get_mut(&parent) {
                return siblings.push(entry);
            }
            self.children.insert(parent.clone(), vec![entry]);
            entry = Entry { path: parent, kind: EntryKind::Directory };
        }
    }

    fn sorted(mut self) -> Self {
        for entries in self.children.values_mut() {
            entries.sort();
            entries.dedup();
        }
        self
    }

    /// The path with no link in it. `followed` counts the links passed so far.
    fn resolve(&self, mut real: TreePath, path: &str, followed: &mut usize) -> Result<TreePath, String> {
        for segment in path.split('/') {
            let next = real.join(segment).map_err(|_| "a symbolic link leads outside the repository")?;
            real = match self.links.get(&next) {
                None => next,
                Some(Link::Submodule(reason)) => {
                    return Err(format!("{next} is a Git submodule that was not fetched: {reason}"));
                }
                Some(Link::Symbolic(target)) if target.starts_with(b"/") => {
                    return Err(format!("the symbolic link {next} leads outside the repository"));
                }
                Some(Link::Symbolic(_)) if *followed == MAX_LINKS_FOLLOWED => {
                    return Err(format!("the symbolic link {next} is in a loop, or in too long a chain"));
                }
                Some(Link::Symbolic(target)) => {
                    *followed += 1;
                    let target = self.resolve(real, &String::from_utf8_lossy(target), followed)?;
                    self.kind(&target).ok_or_else(|| format!("the symbolic link {next} leads to nothing"))?;
                    target
                }
            };
        }
        Ok(real)
    }

    /// Answers a question about what `path` leads to.
    fn about<T>(&self, path: &TreePath, answer: impl FnOnce(Entry) -> Answer<T>) -> Answer<T> {
        let real = if self.links.is_empty() {
            Ok(path.clone())
        } else {
            self.resolve(TreePath::root(), path.as_str(), &mut 0)
        };
        match real {
            Ok(path) => self.kind(&path).map_or(Answer::Absent, |kind| answer(Entry { path, kind })),
            Err(reason) => Answer::Failed(format!("cannot read {path}: {reason}")),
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
        tree.sorted()
    }
}

impl Files for Tree {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        self.about(path, Answer::Found)
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        self.about(path, |real| match real.kind {
            EntryKind::Directory => Answer::Failed(format!("{path} is a directory")),
            EntryKind::File => self.files.get(&real.path).cloned().into(),
        })
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        self.about(directory, |real| match real.kind {
            EntryKind::Directory => Answer::Found(self.children.get(&real.path).cloned().unwrap_or_default()),
            EntryKind::File => Answer::Failed(format!("{directory} is not a directory")),
        })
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
        let tree: Tree = ["a/y", "z", "a/b/x", "a/y"].into_iter().map(|name| (path(name), Bytes::from(name))).collect();
        let children = vec![
            Entry { path: path("a/b"), kind: EntryKind::Directory },
            Entry { path: path("a/y"), kind: EntryKind::File },
        ];
        assert_eq!(tree.list(&path("a")), Answer::Found(children));
        assert_eq!(tree.read(&path("a/b/x")), Answer::Found("a/b/x".into()));
        assert_eq!(tree.stat(&path("a/c")), Answer::Absent);
        assert!(matches!(tree.read(&path("a")), Answer::Failed(_)));
    }

    #[test]
    fn links_are_followed_or_refused_by_name() {
        let path = |text| TreePath::parse(text).unwrap();
        let links = [
            ("only/links", "../a/b"),
            ("chain", "only/links/../y"),
            ("loop", "loop"),
            ("up", "../a"),
            ("absolute", "/a"),
            ("broken", "gone"),
            ("vendored", "module/x"),
        ];
        let tree = Tree::from_iter(["a/b/x", "a/y"].map(|name| (path(name), Bytes::from(name))))
            .with_links(links.map(|(name, target)| (path(name), Link::Symbolic(target.into()))))
            .with_links([(path("module"), Link::Submodule("it has no URL".into()))]);
        assert_eq!(
            tree.stat(&path("only/links/x")),
            Answer::Found(Entry { path: path("a/b/x"), kind: EntryKind::File })
        );
        assert_eq!(tree.read(&path("chain")), Answer::Found("a/y".into()));
        assert_eq!(tree.stat(&path("only/links/z")), Answer::Absent);
        for (name, cause) in [
            ("loop", "in a loop"),
            ("up/y", "outside the repository"),
            ("absolute/y", "outside the repository"),
            ("broken", "leads to nothing"),
            ("module", "module is a Git submodule"),
            ("vendored", "module is a Git submodule"),
        ] {
            assert!(tree.stat(&path(name)).optional().unwrap_err().contains(cause), "{name}");
        }
    }
}
