//! The files of a repository at one moment.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use bowline_manifest::{Answer, Digest, Files as _, Link, Tree, TreePath};

use super::CheckoutError;
use super::git::{Git, Item};

#[derive(Clone)]
pub struct Revision(Arc<Snapshot>);

struct Snapshot {
    files: Arc<Tree>,
    /// `None` if the files are not those of a commit.
    commit: Option<String>,
    submodules: Vec<TreePath>,
    key: Digest,
    by_name: OnceLock<HashMap<String, Vec<TreePath>>>,
}

impl Revision {
    pub fn empty() -> Self {
        Self::new(Tree::default(), None, Vec::new())
    }

    pub(super) fn new(files: Tree, commit: Option<String>, submodules: Vec<TreePath>) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let key = Digest::of(commit.clone().unwrap_or_else(|| SERIAL.fetch_add(1, Ordering::Relaxed).to_string()));
        Self(Arc::new(Snapshot { files: files.into(), commit, submodules, key, by_name: OnceLock::new() }))
    }

    pub(super) fn of_commit(git: &Git, commit: &str) -> Result<Self, CheckoutError> {
        let submodule = |git: &Git, commit: &str| Self::of_commit(git, commit).ok();
        Ok(Self::assemble(git, git.items(commit)?, Some(commit.to_owned()), submodule))
    }

    /// What `git add -A` and a commit would make. A file that Git takes for unchanged is read as it was committed, so
    /// that neither line-end conversion nor a sparse checkout shows as a change.
    pub(super) fn of_working_tree(git: &Git) -> Result<Self, CheckoutError> {
        let (head, changed) = (git.commit("HEAD"), git.uncommitted()?);
        let mut items = BTreeMap::from_iter(head.as_ref().map(|head| git.items(head)).transpose()?.unwrap_or_default());
        let commit = head.filter(|_| changed.is_empty());
        for (path, is_kept) in changed {
            let local = git.folder.join(path.as_str());
            let unreadable = |error| CheckoutError::Unreadable(local.clone(), error);
            let item = match fs::symlink_metadata(&local) {
                _ if !is_kept => None,
                Ok(kind) if kind.is_file() => Some(Item::File(fs::read(&local).map_err(unreadable)?.into())),
                Ok(kind) if kind.is_symlink() => {
                    let target = fs::read_link(&local).map_err(unreadable)?;
                    Some(Item::Link(target.into_os_string().into_encoded_bytes().into()))
                }
                Ok(_) => git.submodule(&path).map(|_| Item::Submodule(String::new())),
                Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => None,
                Err(error) => return Err(unreadable(error)),
            };
            match item {
                Some(item) => items.insert(path, item),
                None => items.remove(&path),
            };
        }
        Ok(Self::assemble(git, items, commit, |git, _| Self::of_working_tree(git).ok()))
    }

    fn assemble(
        git: &Git,
        items: impl IntoIterator<Item = (TreePath, Item)>,
        commit: Option<String>,
        read_submodule: impl Fn(&Git, &str) -> Option<Self>,
    ) -> Self {
        let (mut files, mut links, mut submodules) = (Vec::new(), Vec::new(), Vec::new());
        for (path, item) in items {
            match item {
                Item::File(content) => files.push((path, content)),
                Item::Link(target) => links.push((path, Link::Symbolic(target))),
                Item::Submodule(commit) => {
                    match git.submodule(&path).and_then(|git| read_submodule(&git, &commit)) {
                        Some(inner) => {
                            let inner = moved(inner.files(), |it| path.join(it.as_str()).ok());
                            files.extend(inner.iter().map(|(path, content)| (path.clone(), content.clone())));
                            links.extend(inner.links().map(|(path, link)| (path.clone(), link.clone())));
                        }
                        None => links.push((path.clone(), Link::Submodule("its commit is not checked out".into()))),
                    }
                    submodules.push(path);
                }
            }
        }
        Self::new(Tree::from_iter(files).with_links(links), commit, submodules)
    }

    /// With symbolic links, and the submodules that are checked out.
    pub fn files(&self) -> &Arc<Tree> {
        &self.0.files
    }

    /// `None` if there are uncommitted changes.
    pub fn commit(&self) -> Option<&str> {
        self.0.commit.as_deref()
    }

    pub fn has(&self, path: &TreePath) -> bool {
        let is_empty = || self.files().iter().next().is_none();
        self.files().stat(path) != Answer::Absent && !(path.is_root() && is_empty())
    }

    pub(crate) fn key(&self) -> Digest {
        self.0.key
    }

    pub(crate) fn submodules(&self) -> &[TreePath] {
        &self.0.submodules
    }

    pub(crate) fn files_named(&self, name: &str) -> &[TreePath] {
        let index = self.0.by_name.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::new();
            for (path, _) in self.files().iter() {
                index.entry(path.file_name().to_owned()).or_default().push(path.clone());
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }
}

/// The files and links for which `place` has a new path.
pub(crate) fn moved(tree: &Tree, place: impl Fn(&TreePath) -> Option<TreePath>) -> Tree {
    let files = tree.iter().filter_map(|(path, content)| Some((place(path)?, content.clone())));
    Tree::from_iter(files).with_links(tree.links().filter_map(|(path, link)| Some((place(path)?, link.clone()))))
}
