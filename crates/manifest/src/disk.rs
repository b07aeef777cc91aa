//! The local disk as a file tree.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bytes::Bytes;

use crate::yaml::MAX_FILE_BYTES;
use crate::{Answer, Entry, EntryKind, Files, Host, TreePath};

/// The files below one folder. Links are followed as long as they stay inside it.
#[derive(Clone, Debug)]
pub struct DiskFiles {
    root: PathBuf,
}

impl DiskFiles {
    pub fn new(root: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self { root: fs::canonicalize(root)? })
    }

    /// The place in this tree of an existing path, which may be relative to the working directory.
    pub fn locate(&self, path: impl AsRef<Path>) -> io::Result<TreePath> {
        let real = fs::canonicalize(path)?;
        let inside = real.strip_prefix(&self.root).map_err(|_| io::Error::other("it leads outside the source"))?;
        let text = inside.to_str().ok_or_else(|| io::Error::other("its name is not UTF-8"))?;
        TreePath::parse(text).map_err(io::Error::other)
    }

    fn on_disk(&self, path: &TreePath) -> PathBuf {
        self.root.join(path.as_str())
    }

    /// Like `on_disk`, but refuses a link that leaves the tree.
    fn confined(&self, path: &TreePath) -> io::Result<PathBuf> {
        let path = self.on_disk(path);
        if self.root.parent().is_none() { Ok(path) } else { Ok(self.on_disk(&self.locate(path)?)) }
    }

    fn read_file(&self, path: &TreePath) -> io::Result<Bytes> {
        let path = self.confined(path)?;
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(io::Error::other(if metadata.is_dir() {
                "it is a directory"
            } else {
                "it is not a regular file"
            }));
        }
        if metadata.len() > MAX_FILE_BYTES as u64 {
            return Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
        }
        Ok(fs::read(path)?.into())
    }

    fn children(&self, directory: &TreePath) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for child in fs::read_dir(self.confined(directory)?)? {
            let child = child?;
            let name = child.file_name();
            let name = name.to_str().ok_or_else(|| io::Error::other(format!("the name {name:?} is not UTF-8")))?;
            let kind = match child.file_type()? {
                // A broken link is listed as a file, so that reading it fails and it is not passed over.
                link if link.is_symlink() => kind_of(&child.path()).unwrap_or(EntryKind::File),
                folder if folder.is_dir() => EntryKind::Directory,
                _ => EntryKind::File,
            };
            entries.push(Entry { path: directory.join(name).map_err(io::Error::other)?, kind });
        }
        entries.sort();
        Ok(entries)
    }
}

fn kind_of(path: &Path) -> io::Result<EntryKind> {
    Ok(if fs::metadata(path)?.is_dir() { EntryKind::Directory } else { EntryKind::File })
}

fn answer<T>(root: &Path, path: &TreePath, result: io::Result<T>) -> Answer<T> {
    match result {
        Ok(value) => Answer::Found(value),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Answer::Absent,
        Err(error) => Answer::Failed(format!("cannot read {}: {error}", root.join(path.as_str()).display())),
    }
}

impl Files for DiskFiles {
    fn stat(&self, path: &TreePath) -> Answer<Entry> {
        let on_disk = self.on_disk(path);
        answer(&self.root, path, kind_of(&on_disk).and_then(|kind| Ok(Entry { path: self.locate(&on_disk)?, kind })))
    }

    fn read(&self, path: &TreePath) -> Answer<Bytes> {
        answer(&self.root, path, self.read_file(path))
    }

    fn list(&self, directory: &TreePath) -> Answer<Vec<Entry>> {
        match self.children(directory) {
            Err(error) if error.kind() == ErrorKind::NotADirectory => {
                Answer::Failed(format!("{directory} is not a directory"))
            }
            result => answer(&self.root, directory, result),
        }
    }
}

/// The disk alone is a host with no network and no cluster.
impl Host for DiskFiles {
    fn files(&self) -> &dyn Files {
        self
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_inside_the_root_only() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("root");
        fs::create_dir_all(root.join("real")).unwrap();
        fs::write(root.join("real/é.yaml"), "inside").unwrap();
        fs::write(folder.path().join("secret"), "outside").unwrap();
        symlink("real", root.join("link")).unwrap();
        symlink("../secret", root.join("escape")).unwrap();

        let files = DiskFiles::new(&root).unwrap();
        let path = |text| TreePath::parse(text).unwrap();
        let real = Entry { path: path("real/é.yaml"), kind: EntryKind::File };
        assert_eq!(files.stat(&path("link/é.yaml")), Answer::Found(real.clone()));
        assert_eq!(files.list(&path("real")), Answer::Found(vec![real]));
        assert_eq!(files.read(&path("link/é.yaml")), Answer::Found("inside".into()));
        assert_eq!(files.read(&path("missing")), Answer::Absent);
        assert!(matches!(files.read(&path("escape")), Answer::Failed(_)));
        assert!(matches!(files.stat(&path("escape")), Answer::Failed(_)));
        assert!(matches!(files.read(&path("real")), Answer::Failed(_)));
    }
}
