//! Which objects a bucket has, and where each goes in the tree.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use bowline_api::BucketSpec;
use bowline_manifest::{Digest, TreePath};
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use sha2::{Digest as _, Sha256};

use super::server::Server;
use super::{Objects, Protocol};
use crate::artifact::{IGNORE_FILE, Rules, assemble};
use crate::limits::{Budget, check_path};
use crate::{Artifact, Error, ErrorKind, Limits};

const MAX_IGNORE_FILE_BYTES: u64 = 1 << 20;

/// One version of an object.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Listed {
    /// As it enters the revision.
    pub(super) etag: String,
    /// `None` for an object that the server unpacks on the way.
    pub(super) size: Option<u64>,
    /// Google's way to ask for a version. Elsewhere the ETag is.
    pub(super) generation: Option<String>,
}

pub(super) struct Page {
    pub(super) objects: Vec<(String, Listed)>,
    /// Where the next page starts, if there is one.
    pub(super) next: Option<String>,
}

pub(super) struct Index(pub(super) BTreeMap<String, Listed>);

impl Index {
    /// Lists to the end or fails.
    pub(super) fn read(
        server: &Server<'_>,
        protocol: &dyn Protocol,
        spec: &BucketSpec,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let ignore_file = read_ignore_file(server, protocol)?;
        let rules = Rules::for_bucket(ignore_file.as_deref(), spec.ignore.as_deref())?;
        let mut entries = Budget::new(limits.entries, "files and directories");
        let mut bytes = Budget::new(limits.unpacked_bytes, "bytes");
        let (mut index, mut marker, mut markers) = (BTreeMap::new(), None, HashSet::new());
        loop {
            let page = protocol.page(server, spec.prefix.as_deref().unwrap_or_default(), marker.as_deref())?;
            for (key, listed) in page.objects {
                if key == IGNORE_FILE && ignore_file.is_none() {
                    return Err(Error::corrupt(format_args!("{IGNORE_FILE} is listed, but was not found")));
                }
                if key.ends_with('/') || key == IGNORE_FILE || rules.ignores_key(&key) {
                    continue;
                }
                check(&key, &listed, limits)?;
                entries.spend(1)?;
                bytes.spend(listed.size.unwrap_or(0).saturating_add((key.len() + listed.etag.len()) as u64))?;
                index.insert(key, listed);
            }
            match page.next.filter(|next| !next.is_empty()) {
                None => return Ok(Self(index)),
                Some(next) if markers.insert(Digest::of(&next)) => marker = Some(next),
                Some(_) => return Err(Error::corrupt("the listing runs in a circle")),
            }
        }
    }

    pub(super) fn revision(&self) -> Digest {
        let lines = self.0.iter().map(|(key, listed)| format!("{key} {}\n", listed.etag));
        <[u8; 32]>::from(lines.fold(Sha256::new(), Sha256::chain_update).finalize()).into()
    }
}

/// The one at the bucket's root counts, whatever the prefix.
fn read_ignore_file(server: &Server<'_>, protocol: &dyn Protocol) -> Result<Option<Vec<u8>>, Error> {
    match server.get(protocol.object_url(server.url(), IGNORE_FILE, None), &HeaderMap::new())? {
        Ok(body) => body.limited(Budget::new(MAX_IGNORE_FILE_BYTES, "bytes in .sourceignore")).into_bytes().map(Some),
        Err(refusal) if refusal.status == StatusCode::NOT_FOUND => Ok(None),
        Err(refusal) => Err(refusal.error.map_message(|message| format!("cannot look for {IGNORE_FILE}: {message}"))),
    }
}

fn check(key: &str, listed: &Listed, limits: &Limits) -> Result<(), Error> {
    check_path(key.len(), key.matches('/').count(), limits)?;
    // In a URL, these would also name another object, or another bucket.
    if key.is_empty() || key.contains('\0') || key.split('/').any(|segment| matches!(segment, "." | "..")) {
        return Err(unusable(key, "is not a path inside the artifact"));
    }
    if listed.etag.trim_matches('"').is_empty() {
        return Err(unusable(key, "is listed without an ETag, so changes to it would go unseen"));
    }
    Ok(())
}

/// Doubled and leading slashes are dropped.
pub(super) fn artifact(objects: &Objects, limits: &Limits) -> Result<Artifact, Error> {
    let mut files = BTreeMap::new();
    for (key, (_, content)) in objects {
        let path = TreePath::parse(key).map_err(|_| unusable(key, "is not a path inside the artifact"))?;
        if files.insert(path.clone(), content.clone()).is_some() {
            return Err(unusable(key, &format!("and another both stand for the file {path}")));
        }
    }
    let tree = assemble(files, limits, |both| unusable(both.as_str(), "is also the folder of other objects"))?;
    Ok(Artifact { tree: Arc::new(tree) })
}

fn unusable(key: &str, problem: &str) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the object {key:?} {problem}; rename it, or name it in spec.ignore"))
}
