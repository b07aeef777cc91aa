//! The files of a chart that is not packaged.

use bowline_manifest::{Answer, Diagnostic, Entry, EntryKind, Files, TreePath};

use super::ignore::{self, Ignore};
use super::{Budget, File};
use crate::Result;

const MAX_DEPTH: usize = 64;

/// The files that `.helmignore` lets through, in the order of a walk by name. Links are followed.
pub fn read_directory(files: &dyn Files, directory: &TreePath) -> Result<Vec<File>> {
    let path = directory.join(ignore::FILE).map_err(|error| Diagnostic::new(error.to_string()))?;
    let ignore = Ignore::parse(&files.read(&path).optional().map_err(Diagnostic::new)?.unwrap_or_default())?;
    let mut walk = Walk { source: files, ignore, budget: Budget::new(), files: Vec::new() };
    walk.directory(directory, "", 0)?;
    Ok(walk.files)
}

struct Walk<'a> {
    source: &'a dyn Files,
    ignore: Ignore,
    budget: Budget,
    files: Vec<File>,
}

impl Walk<'_> {
    fn directory(&mut self, directory: &TreePath, prefix: &str, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            let error = Diagnostic::new(format!("{prefix} is nested deeper than the limit of {MAX_DEPTH} directories"));
            return Err(error.with_hint("look for a symbolic link that leads to a directory above it"));
        }
        for entry in present(self.source.list(directory), directory)? {
            self.entry(&entry, format!("{prefix}{}", entry.path.file_name()), depth)?;
        }
        Ok(())
    }

    fn entry(&mut self, entry: &Entry, name: String, depth: usize) -> Result<()> {
        if self.ignore.covers(&name, entry.kind) {
            return Ok(());
        }
        if entry.kind == EntryKind::Directory {
            self.budget.spend(&name, 0)?;
            return self.directory(&entry.path, &format!("{name}/"), depth + 1);
        }
        match present(self.source.read(&entry.path), &entry.path) {
            Ok(data) => {
                self.budget.spend(&name, data.len() as u64)?;
                self.files.push(File::loaded(name, data));
                Ok(())
            }
            // A tree lists a link to a directory as a file.
            Err(error) => match self.source.stat(&entry.path) {
                Answer::Found(real) if real.kind == EntryKind::Directory => self.entry(&real, name, depth),
                _ => Err(error),
            },
        }
    }
}

fn present<T>(answer: Answer<T>, path: &TreePath) -> Result<T> {
    answer.optional().map_err(Diagnostic::new)?.ok_or_else(|| Diagnostic::new(format!("{path} does not exist")))
}
