//! One copy operation after another, into an artifact that is being put together.

use std::collections::{BTreeMap, HashSet};

use bowline_api::{CopyOperation, CopyStrategy};
use bowline_manifest::{Entry, EntryKind, Files as _, Glob, Tree, TreePath};
use bytes::Bytes;

use super::merge::merged;
use super::wildcard::{Exclusions, Wildcard, malformed};
use crate::artifact::ignore::Rules;
use crate::artifact::unpack;
use crate::limits::{Budget, check_path};
use crate::{Error, Limits};

/// An estimate of what a tree needs for a file besides its path and content.
const BYTES_PER_FILE: usize = 200;

pub(super) struct Stage<'a> {
    files: BTreeMap<TreePath, Bytes>,
    folders: HashSet<TreePath>,
    limits: &'a Limits,
    size: Budget,
    entries: Budget,
    memory: &'a mut Budget,
}

impl<'a> Stage<'a> {
    pub(super) fn new(limits: &'a Limits, memory: &'a mut Budget) -> Self {
        let size = Budget::new(limits.unpacked_bytes, "bytes copied into one artifact");
        let entries = Budget::new(limits.entries, "files copied into one artifact");
        Self { files: BTreeMap::new(), folders: HashSet::from([TreePath::root()]), limits, size, entries, memory }
    }

    /// What Flux ignores by default is left out, whatever the sources' own rules were.
    pub(super) fn finish(self) -> Result<Tree, Error> {
        let rules = Rules::load(&Tree::default(), None)?;
        Ok(self.files.into_iter().filter(|(path, _)| !rules.ignores(path)).collect())
    }

    /// `from` is the operation's own, less the alias that stands for `source`.
    pub(super) fn copy(&mut self, source: &Tree, from: &str, operation: &CopyOperation) -> Result<(), String> {
        let to = operation.to.strip_prefix("@artifact/").ok_or("write the destination as @artifact/PATH")?;
        let to = TreePath::parse(to).map_err(|_| "the destination leads outside the artifact")?;
        let from = TreePath::parse(from).map_err(|error| error.to_string())?;
        match is_pattern(from.as_str()) {
            true => self.copy_matches(source, &from, &to, operation),
            false => self.copy_named(source, &from, &to, operation),
        }
    }

    fn copy_named(
        &mut self,
        source: &Tree,
        from: &TreePath,
        to: &TreePath,
        operation: &CopyOperation,
    ) -> Result<(), String> {
        let entry = source.stat(from).optional()?;
        let entry = entry.ok_or_else(|| format!("the source has no {from}; correct the path, or the ignore rules"))?;
        let is_folder = entry.kind == EntryKind::Directory;
        let base = if is_folder { from.clone() } else { TreePath::root() };
        let exclusions = Exclusions::parse(&operation.exclude, base)?;
        if !is_folder && exclusions.covers(from) {
            return Ok(());
        }
        if operation.strategy == Some(CopyStrategy::Extract) {
            return match is_archive(&entry) {
                true => self.extract(source, from, to),
                false => Err(format!("{from} is not a .tar.gz or .tgz file, so it cannot be extracted")),
            };
        }
        let is_into = is_folder || operation.to.ends_with('/') || self.folders.contains(to);
        let to = if is_into { below(to, from.file_name())? } else { to.clone() };
        self.copy_entry(source, &entry, to, operation, &exclusions)
    }

    fn copy_matches(
        &mut self,
        source: &Tree,
        pattern: &TreePath,
        to: &TreePath,
        operation: &CopyOperation,
    ) -> Result<(), String> {
        let literal: Vec<_> = pattern.segments().take_while(|name| !is_pattern(name)).collect();
        let base = below(&TreePath::root(), &literal.join("/"))?;
        let is_extract = operation.strategy == Some(CopyStrategy::Extract);
        let mut matches = if is_extract { deep_matches(source, pattern)? } else { level_matches(source, pattern)? };
        if matches.is_empty() {
            return Err("nothing matches; correct the pattern, or the source's ignore rules".into());
        }
        // Only `FOLDER/**` drops the folder. Any other pattern keeps each match's whole path.
        let dropped = pattern.parent().filter(|folder| pattern.file_name() == "**" && *folder == base);
        let exclusions = Exclusions::parse(&operation.exclude, base)?;
        matches.retain(|entry| !exclusions.covers(&entry.path));
        if matches.is_empty() {
            return Err("all that matches is excluded; correct the patterns".into());
        }
        for entry in matches {
            if !is_extract {
                let kept = dropped.as_ref().and_then(|folder| entry.path.strip_prefix(folder));
                self.copy_entry(
                    source,
                    &entry,
                    below(to, kept.unwrap_or(entry.path.as_str()))?,
                    operation,
                    &exclusions,
                )?;
            } else if is_archive(&entry) {
                self.extract(source, &entry.path, to)?;
            }
        }
        Ok(())
    }

    /// Only a file that was itself named or matched is merged. Those in a folder always overwrite.
    fn copy_entry(
        &mut self,
        source: &Tree,
        entry: &Entry,
        to: TreePath,
        operation: &CopyOperation,
        exclusions: &Exclusions,
    ) -> Result<(), String> {
        if entry.kind == EntryKind::Directory {
            self.make_folder(&to)?;
            for inner in walk(source, &entry.path, |path| !exclusions.covers(path))? {
                let place = below(&to, inner.path.strip_prefix(&entry.path).unwrap_or_default())?;
                match inner.kind {
                    EntryKind::Directory => self.make_folder(&place)?,
                    EntryKind::File => self.write(place, read(source, &inner.path)?, 0)?,
                }
            }
            return Ok(());
        }
        let content = read(source, &entry.path)?;
        match self.files.get(&to).filter(|_| operation.strategy == Some(CopyStrategy::Merge)) {
            Some(earlier) => {
                let merged = merged([(&to, earlier), (&entry.path, &content)])?;
                let length = merged.len();
                self.write(to, merged.into(), length)
            }
            None => self.write(to, content, 0),
        }
    }

    fn extract(&mut self, source: &Tree, archive: &TreePath, to: &TreePath) -> Result<(), String> {
        // Once the budget is spent, no further archive is unpacked only to be thrown away.
        self.memory.spend(0).map_err(|error| error.to_string())?;
        let tree = unpack(&read(source, archive)?, self.limits).map_err(|error| format!("{archive}: {error}"))?;
        self.make_folder(to)?;
        tree.iter()
            .try_for_each(|(path, content)| self.write(below(to, path.as_str())?, content.clone(), content.len()))
    }

    /// `new_bytes` is how much of the content is not shared with a source.
    fn write(&mut self, path: TreePath, content: Bytes, new_bytes: usize) -> Result<(), String> {
        if self.folders.contains(&path) {
            return Err(clash(&path));
        }
        self.charge(&path, content.len(), new_bytes).map_err(|error| error.to_string())?;
        self.make_folder(&path.parent().unwrap_or_default())?;
        self.files.insert(path, content);
        Ok(())
    }

    fn make_folder(&mut self, path: &TreePath) -> Result<(), String> {
        for folder in std::iter::successors(Some(path.clone()), TreePath::parent) {
            if self.files.contains_key(&folder) {
                return Err(clash(&folder));
            }
            if !self.folders.insert(folder.clone()) {
                break;
            }
            self.charge(&folder, 0, 0).map_err(|error| error.to_string())?;
        }
        Ok(())
    }

    fn charge(&mut self, path: &TreePath, bytes: usize, new_bytes: usize) -> Result<(), Error> {
        let length = path.as_str().len();
        check_path(length, path.segments().skip(1).count(), self.limits)?;
        self.entries.spend(1)?;
        self.size.spend(bytes as u64)?;
        self.memory.spend((BYTES_PER_FILE + length + new_bytes) as u64)
    }
}

/// Each name of the pattern stands for exactly one name, so here `**` is the same as `*`.
fn level_matches(source: &Tree, pattern: &TreePath) -> Result<Vec<Entry>, String> {
    let mut found = vec![Entry { path: TreePath::root(), kind: EntryKind::Directory }];
    for name in pattern.segments() {
        let glob = Glob::parse(name).ok_or_else(|| malformed(pattern.as_str()))?;
        for folder in std::mem::take(&mut found).iter().filter(|entry| entry.kind == EntryKind::Directory) {
            let entries = source.list(&folder.path).optional()?.unwrap_or_default();
            found.extend(entries.into_iter().filter(|entry| glob.matches(entry.path.file_name())));
        }
    }
    Ok(found)
}

fn deep_matches(source: &Tree, pattern: &TreePath) -> Result<Vec<Entry>, String> {
    let wildcard = Wildcard::parse(pattern.as_str())?;
    let mut found = walk(source, &TreePath::root(), |_| true)?;
    found.retain(|entry| wildcard.matches(entry.path.as_str()));
    Ok(found)
}

/// All that is below `top`, a folder's own entries before those of its folders. What is not accepted is not entered.
pub(super) fn walk(source: &Tree, top: &TreePath, accept: impl Fn(&TreePath) -> bool) -> Result<Vec<Entry>, String> {
    let (mut found, mut pending) = (Vec::new(), vec![top.clone()]);
    while let Some(folder) = pending.pop() {
        let mut entries = source.list(&folder).optional()?.unwrap_or_default();
        entries.retain(|entry| accept(&entry.path));
        pending.extend(entries.iter().rev().filter(|it| it.kind == EntryKind::Directory).map(|it| it.path.clone()));
        found.append(&mut entries);
    }
    Ok(found)
}

fn read(source: &Tree, path: &TreePath) -> Result<Bytes, String> {
    source.read(path).optional()?.ok_or_else(|| format!("the source has no {path}"))
}

fn below(folder: &TreePath, path: &str) -> Result<TreePath, String> {
    folder.join(path).map_err(|error| error.to_string())
}

fn is_pattern(path: &str) -> bool {
    path.contains(['*', '?', '[', ']'])
}

fn is_archive(entry: &Entry) -> bool {
    let name = entry.path.file_name().to_lowercase();
    entry.kind == EntryKind::File && [".tar.gz", ".tgz"].iter().any(|suffix| name.ends_with(suffix))
}

fn clash(path: &TreePath) -> String {
    format!("{path} would be both a file and a folder; choose another destination")
}
