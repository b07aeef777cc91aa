//! From a tar.gz back to a tree.

use std::collections::BTreeMap;
use std::io::{self, Read};

use bowline_manifest::{Tree, TreePath};
use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use tar::{Archive, EntryType};

use crate::limits::{Budget, check_path};
use crate::{Error, ErrorKind, Limits};

pub(super) fn read(tarball: &[u8], limits: &Limits) -> Result<Tree, Error> {
    let budget = Budget::new(limits.unpacked_bytes, "bytes once unpacked");
    let mut archive = Archive::new(Budgeted { input: MultiGzDecoder::new(tarball), budget });
    let mut entries = Budget::new(limits.entries, "files and directories");
    let mut files = BTreeMap::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        entries.spend(1)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        check_path(name.len(), name.matches('/').count(), limits)?;
        let path = TreePath::parse(&name).ok().filter(|_| !name.starts_with('/'));
        let path = path.ok_or_else(|| refused(&name, "leads outside the archive"))?;
        match entry.header().entry_type() {
            EntryType::Regular if !path.is_root() => {
                let mut content = Vec::new();
                if entry.read_to_end(&mut content)? as u64 != entry.size() {
                    return Err(refused(&name, "is truncated"));
                }
                files.insert(path, Bytes::from(content));
            }
            EntryType::Directory | EntryType::Symlink | EntryType::XGlobalHeader => {}
            _ => return Err(refused(&name, "is not a plain file or directory")),
        }
    }
    // The checksum of the compressed stream is at its very end.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    let mut directories = files.keys().flat_map(|path| std::iter::successors(path.parent(), TreePath::parent));
    if let Some(both) = directories.find(|directory| files.contains_key(directory)) {
        return Err(refused(both.as_str(), "is both a file and a directory"));
    }
    Ok(files.into_iter().collect())
}

fn refused(name: &str, problem: &str) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the archive's entry {name:?} {problem}; publish the artifact again"))
}

struct Budgeted<R> {
    input: R,
    budget: Budget,
}

impl<R: Read> Read for Budgeted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.budget.spend(count as u64)?;
        Ok(count)
    }
}
