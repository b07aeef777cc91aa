//! From an archive to a tree in memory. Modes, owners and times are not read.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};

use bowline_manifest::{Tree, TreePath};
use bytes::Bytes;
use flate2::bufread::GzDecoder;
use tar::{Archive, Entry, EntryType};

use crate::limits::{Budget, check_path};
use crate::{Error, ErrorKind, Limits};

/// The tar crate holds an entry's long name and pax records in memory before it hands the entry over.
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Symbolic links are dropped. Of two entries with one path, the later wins.
pub(crate) fn read(tarball: &[u8], limits: &Limits) -> Result<Tree, Error> {
    if !is_gzip(tarball) {
        return Err(Error::new(ErrorKind::Corrupt, "the archive is not compressed with gzip; publish it as a tar.gz"));
    }
    read_tar(Members(GzDecoder::new(tarball)), limits)
}

/// As [`read`], and the compression is optional.
pub(crate) fn read_any_tar(tarball: &[u8], limits: &Limits) -> Result<Tree, Error> {
    if is_gzip(tarball) { read(tarball, limits) } else { read_tar(tarball, limits) }
}

pub(crate) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

pub(crate) fn read_zip(zip: &[u8], limits: &Limits) -> Result<Tree, Error> {
    let mut archive = zip::ZipArchive::new(io::Cursor::new(zip)).map_err(io::Error::from)?;
    Budget::new(limits.entries, "files and directories").spend(archive.len() as u64)?;
    let (mut total, mut files) = (Budget::new(limits.unpacked_bytes, "bytes once unpacked"), BTreeMap::new());
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index).map_err(io::Error::from)?;
        let path = checked_path(entry.name_raw().to_vec(), limits)?.1;
        if entry.is_file() && !path.is_root() {
            let (size, mut content) = (entry.size(), Vec::new());
            total.spend(size)?;
            // Reading past the stated size is what compares the checksum.
            if entry.by_ref().take(size.saturating_add(1)).read_to_end(&mut content)? as u64 != size {
                return Err(refused(path.as_str(), "does not have the size that the archive states"));
            }
            files.insert(path, Bytes::from(content.into_boxed_slice()));
        }
    }
    assemble(files, limits, both_kinds)
}

pub(crate) fn both_kinds(path: &TreePath) -> Error {
    refused(path.as_str(), "is both a file and a directory")
}

fn read_tar(input: impl Read, limits: &Limits) -> Result<Tree, Error> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let total = Budget::new(limits.unpacked_bytes, "bytes once unpacked");
    let mut archive = Archive::new(Bounded { input, total, allowance: &allowance });
    let mut announced = Budget::new(limits.unpacked_bytes, "bytes once unpacked");
    let mut entries = Budget::new(limits.entries, "files and directories");
    let mut files = BTreeMap::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        entries.spend(1)?;
        announced.spend(entry.size())?;
        allowance.set(entry.size().saturating_add(MAX_HEADER_BYTES));
        if let Some(path) = file_path(&mut entry, limits)? {
            let mut content = Vec::new();
            if entry.read_to_end(&mut content)? as u64 != entry.size() {
                return Err(refused(path.as_str(), "is truncated"));
            }
            files.insert(path, Bytes::from(content.into_boxed_slice()));
        }
    }
    // The checksum of the compressed stream is at its very end.
    allowance.set(u64::MAX);
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    assemble(files, limits, both_kinds)
}

/// Makes a tree, counting the directories that the paths imply. `conflict` describes a file that has files below it.
pub(crate) fn assemble(
    files: BTreeMap<TreePath, Bytes>,
    limits: &Limits,
    conflict: impl FnOnce(&TreePath) -> Error,
) -> Result<Tree, Error> {
    let mut entries = Budget::new(limits.entries, "files and directories");
    let mut previous = TreePath::root();
    // The paths are sorted, so those below one directory follow one another.
    for path in files.keys() {
        entries.spend(1)?;
        let ancestors = std::iter::successors(path.parent(), TreePath::parent);
        for directory in ancestors.take_while(|directory| previous.strip_prefix(directory).is_none_or(str::is_empty)) {
            if files.contains_key(&directory) {
                return Err(conflict(&directory));
            }
            entries.spend(u64::from(!directory.is_root()))?;
        }
        previous = path.clone();
    }
    Ok(files.into_iter().collect())
}

/// `None` for an entry that adds no file.
fn file_path(entry: &mut Entry<'_, impl Read>, limits: &Limits) -> Result<Option<TreePath>, Error> {
    let kind = entry.header().entry_type();
    if kind == EntryType::XGlobalHeader {
        return Ok(None);
    }
    let (name, path) = checked_path(entry.path_bytes().into_owned(), limits)?;
    let mut records = entry.pax_extensions()?.into_iter().flatten().flatten();
    if kind == EntryType::GNUSparse || records.any(|record| record.key_bytes().starts_with(b"GNU.sparse.")) {
        return Err(refused(&name, "is a sparse file"));
    }
    match kind {
        EntryType::Directory | EntryType::Symlink => Ok(None),
        // The oldest format marks a directory by its name alone.
        EntryType::Regular if name.ends_with('/') => Ok(None),
        EntryType::Regular | EntryType::Continuous if !path.is_root() && !name.contains('\0') => Ok(Some(path)),
        _ => Err(refused(&name, "is not a plain file or directory")),
    }
}

/// An entry's name as text, and as a path.
fn checked_path(name: Vec<u8>, limits: &Limits) -> Result<(String, TreePath), Error> {
    check_path(name.len(), name.iter().filter(|byte| **byte == b'/').count(), limits)?;
    let name = String::from_utf8(name)
        .map_err(|error| refused(&String::from_utf8_lossy(error.as_bytes()), "has a name that is not UTF-8"))?;
    let escapes = name.starts_with('/') || name.split(['/', '\\']).any(|segment| segment == "..");
    let path = TreePath::parse(&name).ok().filter(|_| !escapes);
    let path = path.ok_or_else(|| refused(&name, "leads outside the archive"))?;
    Ok((name, path))
}

fn refused(name: &str, problem: &str) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the archive's entry {name:?} {problem}; publish the artifact again"))
}

/// Gzip members one after another. Zeros may follow the last, as when BSD tar writes to a pipe.
struct Members<'a>(GzDecoder<&'a [u8]>);

impl Read for Members<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(buffer)?;
            if count > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.iter().all(|byte| *byte == 0) {
                return Ok(count);
            }
            self.0 = GzDecoder::new(self.0.get_ref());
        }
    }
}

struct Bounded<'a, R> {
    input: R,
    total: Budget,
    /// What may still be read before the next entry appears.
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.total.spend(count as u64)?;
        let left = self.allowance.get().checked_sub(count as u64).ok_or_else(|| {
            let message = format!(
                "the archive has an entry with more than {MAX_HEADER_BYTES} bytes of headers, which is the limit; \
                 publish the artifact again"
            );
            Error::new(ErrorKind::LimitExceeded, message)
        })?;
        self.allowance.set(left);
        Ok(count)
    }
}
