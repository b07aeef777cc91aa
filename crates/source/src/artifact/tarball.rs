//! Reproducible tar.gz archives.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};

use bowline_manifest::{Digest, Tree, TreePath};
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest as _, Sha256};
use tar::{Builder, EntryType, Header};

/// The digest and size of the compressed bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tarball {
    pub digest: Digest,
    pub size: u64,
}

pub(super) fn write(tree: &Tree, output: impl Write) -> io::Result<Tarball> {
    let mut output = Measured { output, hasher: Sha256::new(), size: 0 };
    let mut archive = Builder::new(BufWriter::with_capacity(1 << 16, GzEncoder::new(&mut output, Compression::fast())));
    let mut directories = HashSet::from([TreePath::root()]);
    for (path, content) in tree.iter() {
        let ancestors = std::iter::successors(path.parent(), TreePath::parent);
        let new: Vec<_> = ancestors.take_while(|directory| directories.insert(directory.clone())).collect();
        for directory in new.iter().rev() {
            archive.append_data(&mut header(EntryType::Directory, 0o755, 0), directory.as_str(), io::empty())?;
        }
        archive.append_data(&mut header(EntryType::Regular, 0o644, content.len()), path.as_str(), &content[..])?;
    }
    archive.into_inner()?.into_inner()?.finish()?.flush()?;
    Ok(Tarball { digest: <[u8; 32]>::from(output.hasher.finalize()).into(), size: output.size })
}

fn header(kind: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}

struct Measured<W> {
    output: W,
    hasher: Sha256,
    size: u64,
}

impl<W: Write> Write for Measured<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write_all(bytes)?;
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
