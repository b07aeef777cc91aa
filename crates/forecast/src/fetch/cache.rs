//! A download as one file: a line of JSON, the files as a tar.gz, and the archive if there is one.

use std::io::{self, Write as _};
use std::path::Path;
use std::{fs, iter};

use bowline_manifest::{Digest, Link, Tree, TreePath};
use bowline_source::{Artifact, Limits};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Download;

#[derive(Serialize, Deserialize)]
struct Header {
    revision: String,
    files: (usize, Digest),
    archive: Option<Digest>,
    links: Vec<(String, String)>,
}

/// A damaged entry counts as absent.
pub(super) fn read(file: &Path) -> Option<Download> {
    let mut content = Bytes::from(fs::read(file).ok()?);
    let header: Header = serde_json::from_slice(&content.split_to(memchr::memchr(b'\n', &content)? + 1)).ok()?;
    let (length, digest) = header.files;
    let files = Artifact::from_tarball(content.get(..length)?, digest, &Limits::default()).ok()?.tree;
    let archive = header.archive.map(|_| content.slice(length..));
    let link = |(path, target): (String, String)| Some((TreePath::parse(&path).ok()?, Link::Symbolic(target.into())));
    let tree = Tree::clone(&files).with_links(header.links.into_iter().filter_map(link)).into();
    (archive.as_ref().map(Digest::of) == header.archive).then_some(Download {
        revision: header.revision,
        tree,
        archive,
        is_stale: false,
    })
}

/// The file appears whole or not at all, and only its owner may read it.
pub(super) fn write(file: &Path, download: &Download) -> io::Result<()> {
    let mut links = Vec::new();
    for (path, link) in download.tree.links() {
        let Link::Symbolic(target) = link else { return Err(io::Error::other("a submodule is missing")) };
        links.push((path.as_str().to_owned(), String::from_utf8_lossy(target).into_owned()));
    }
    let mut files = Vec::new();
    let digest = Artifact { tree: download.tree.clone() }.write_tarball(&mut files)?.digest;
    let archive = download.archive.as_ref().map(Digest::of);
    let header = Header { revision: download.revision.clone(), files: (files.len(), digest), archive, links };
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(draft, "{}", serde_json::to_string(&header)?)?;
    iter::once(&files[..]).chain(download.archive.as_deref()).try_for_each(|part| draft.write_all(part))?;
    draft.persist(file).map(drop).map_err(|error| error.error)
}
