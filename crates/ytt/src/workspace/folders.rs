//! The folders that the files' paths imply. Those below `_ytt_lib` are private libraries.

use bowline_starlark::{Result, spend};
use indexmap::IndexMap;

use super::FileId;
use crate::error::fail;

const PRIVATE: &str = "_ytt_lib";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FolderId(usize);

impl FolderId {
    pub(crate) const ROOT: Self = Self(0);
}

#[derive(Default)]
struct Folder {
    /// Of the folder's path, with the slash after it.
    prefix_length: usize,
    /// Two files may have one name.
    files: Vec<(String, FileId)>,
    folders: IndexMap<String, FolderId>,
}

pub(super) struct Folders {
    all: Vec<Folder>,
    of_file: Vec<FolderId>,
}

impl Folders {
    pub(super) fn new<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        let (mut all, mut of_file) = (vec![Folder::default()], Vec::new());
        for (file, path) in paths.enumerate() {
            let (mut folder, mut rest) = (FolderId::ROOT, path);
            while let Some((name, below)) = rest.split_once('/') {
                let new = FolderId(all.len());
                (folder, rest) = (*all[folder.0].folders.entry(name.to_owned()).or_insert(new), below);
                if folder == new {
                    all.push(Folder { prefix_length: path.len() - rest.len(), ..Folder::default() });
                }
            }
            all[folder.0].files.push((rest.to_owned(), file));
            of_file.push(folder);
        }
        Self { all, of_file }
    }

    pub(super) fn of_file(&self, file: FileId) -> FolderId {
        self.of_file[file]
    }

    pub(super) fn prefix_length(&self, folder: FolderId) -> usize {
        self.all[folder.0].prefix_length
    }

    /// A folder's own files come before those of its folders. Private libraries are left out.
    pub(super) fn files_below(&self, folder: FolderId) -> Vec<FileId> {
        let (mut files, mut waiting) = (Vec::new(), vec![folder]);
        while let Some(FolderId(next)) = waiting.pop() {
            files.extend(self.all[next].files.iter().map(|(_, file)| file));
            waiting.extend(self.all[next].folders.iter().rev().filter(|(name, _)| *name != PRIVATE).map(|(_, id)| id));
        }
        files
    }

    pub(super) fn folder(&self, start: FolderId, path: &str) -> Result<FolderId> {
        path.split('/').try_fold(start, |folder, name| match (name, self.all[folder.0].folders.get(name)) {
            (PRIVATE, _) => {
                fail(format!("{PRIVATE} is private; reach a library in it as @name:file or with library.get()"))
            }
            (_, Some(found)) => Ok(*found),
            ("." | "..", _) => fail(format!("a path cannot have {name} in it; start it with / to go from the top")),
            _ => fail(format!("there is no folder {name} among the files given")),
        })
    }

    pub(super) fn file(&self, start: FolderId, path: &str) -> Result<FileId> {
        let (folder, name) = match path.rsplit_once('/') {
            Some((folder, name)) => (self.folder(start, folder)?, name),
            None => (start, path),
        };
        spend(self.all[folder.0].files.len() / 16)?;
        match self.all[folder.0].files.iter().find(|(known, _)| known == name) {
            Some((_, file)) => Ok(*file),
            None => {
                fail(format!("there is no file {path} among the files given; paths start at the file's own folder"))
            }
        }
    }

    pub(super) fn library(&self, start: FolderId, path: &str) -> Result<FolderId> {
        let Some(private) = self.all[start.0].folders.get(PRIVATE) else {
            return fail(format!("there is no library {path}, as there is no {PRIVATE} folder beside this file"));
        };
        self.folder(*private, path)
            .map_err(|error| error.context(format_args!("cannot find the library {path} in {PRIVATE}")))
    }
}
