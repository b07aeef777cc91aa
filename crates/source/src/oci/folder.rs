//! Local folders to push, and to pull into.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use bowline_manifest::{Tree, TreePath};
use bytes::Bytes;

use crate::artifact::Rules;

/// What becomes of symbolic links in a folder that is packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FolderLinks {
    Skip,
    /// The target takes the link's place, wherever it lies.
    Follow,
}

/// The files of a local folder.
pub struct PackedFolder {
    pub tree: Tree,
    /// Links, sockets and the like that no pattern ignores.
    pub skipped: Vec<PathBuf>,
}

impl PackedFolder {
    /// Reads a folder, or one file, less what `ignore` matches. No `.sourceignore` and no default pattern applies.
    pub fn read(root: &Path, ignore: &[String], links: FolderLinks) -> io::Result<Self> {
        let rules = Rules::for_bucket(None, Some(&ignore.join("\n")))?;
        let (mut files, mut skipped) = (Vec::new(), Vec::new());
        let mut kept = |local: PathBuf, path: TreePath, is_file: bool| -> io::Result<()> {
            match (rules.ignores_key(path.as_str()), is_file) {
                (true, _) => {}
                (false, true) => files.push((path, Bytes::from(fs::read(&local).map_err(at(&local))?))),
                (false, false) => skipped.push(local),
            }
            Ok(())
        };
        // Each folder with the real paths of those that it lies in.
        let mut folders = Vec::new();
        if fs::metadata(root).map_err(at(root))?.is_dir() {
            folders.push((root.to_owned(), TreePath::root(), Vec::new()));
        } else {
            kept(root.to_owned(), child(&TreePath::root(), root)?, true)?;
        }
        while let Some((folder, path, mut above)) = folders.pop() {
            let real = folder.canonicalize().map_err(at(&folder))?;
            if above.contains(&real) {
                return Err(at(&folder)(io::Error::other("it links to a folder that it lies in; remove the link")));
            }
            above.push(real);
            for entry in fs::read_dir(&folder).map_err(at(&folder))? {
                let local = entry.map_err(at(&folder))?.path();
                let path = child(&path, &local)?;
                let follows = links == FolderLinks::Follow && !rules.ignores_key(path.as_str());
                let kind = if follows { fs::metadata(&local) } else { fs::symlink_metadata(&local) };
                match kind.map_err(at(&local))? {
                    kind if kind.is_dir() => folders.push((local, path, above.clone())),
                    kind => kept(local, path, kind.is_file())?,
                }
            }
        }
        skipped.sort();
        Ok(Self { tree: files.into_iter().collect(), skipped })
    }

    /// Writes `tree` below `root`, replacing files of the same names and leaving all others.
    /// If a symbolic link or anything of the wrong kind is in the way of one file, nothing is written.
    pub fn write(tree: &Tree, root: &Path) -> io::Result<()> {
        tree.iter().try_for_each(|(path, _)| check_way(root, path))?;
        tree.iter().try_for_each(|(path, content)| {
            let local = root.join(path.as_str());
            replace(&local, content).map_err(at(&local))
        })
    }
}

fn child(parent: &TreePath, local: &Path) -> io::Result<TreePath> {
    let path = local.file_name().and_then(|name| parent.join(name.to_str()?).ok());
    path.ok_or_else(|| at(local)(io::Error::other("its name is not UTF-8; rename it")))
}

fn check_way(root: &Path, file: &TreePath) -> io::Result<()> {
    let (mut local, mut names) = (root.to_owned(), file.segments().peekable());
    while let Some(name) = names.next() {
        local.push(name);
        let problem = match fs::symlink_metadata(&local) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            Err(error) => return Err(at(&local)(error)),
            Ok(kind) if kind.is_symlink() => "a symbolic link",
            Ok(kind) if names.peek().is_some() && !kind.is_dir() => "not a folder",
            Ok(kind) if names.peek().is_none() && !kind.is_file() => "not a file",
            Ok(_) => continue,
        };
        let message = format!("it is {problem}, and in the way of {file}; remove it, or pull into another folder");
        return Err(at(&local)(io::Error::other(message)));
    }
    Ok(())
}

/// The old file is unlinked, not overwritten: it may have another name elsewhere.
fn replace(file: &Path, content: &[u8]) -> io::Result<()> {
    file.parent().map(fs::create_dir_all).transpose()?;
    match fs::remove_file(file) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => File::create_new(file)?.write_all(content),
    }
}

fn at(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
