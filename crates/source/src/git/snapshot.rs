//! The objects of one commit, kept so that the next fetch can build on them.

use std::sync::Arc;

use gix_hash::ObjectId;
use gix_object::tag::ref_iter::Token;
use gix_object::tree::EntryKind;
use gix_object::{Kind, TagRefIter, TreeRefIter};

use super::HASH;
use super::pack::Objects;
use super::upload_pack::Access;
use crate::cache::Cache;
use crate::limits::Deadline;
use crate::turns::Turns;
use crate::{Error, ErrorKind, GitObject, GitReference, Revision};

const CACHE_BYTES: u64 = 256 << 20;
const CACHE_ENTRIES: u64 = 4096;

/// A commit with all its trees and files, and the tag objects that led to it.
pub(super) struct Snapshot {
    pub(super) commit: ObjectId,
    pub(super) objects: Objects,
}

impl Snapshot {
    /// Fails unless `fetched` holds the whole commit.
    pub(super) fn of(fetched: &Objects, commit: ObjectId, mut tag: Option<ObjectId>) -> Result<Self, Error> {
        let mut snapshot = Self { commit, objects: Objects::default() };
        snapshot.objects.adopt(fetched, commit, Kind::Commit)?;
        // The tag may have been replaced since it was listed, which matters only to one who asks for it.
        while let Some(id) = tag.filter(|id| snapshot.objects.adopt(fetched, *id, Kind::Tag).is_ok()) {
            tag = snapshot.target_of(id).ok();
        }
        let mut trees = vec![snapshot.root()?];
        while let Some(id) = trees.pop() {
            if id.is_empty_tree() || !snapshot.objects.adopt(fetched, id, Kind::Tree)? {
                continue;
            }
            for entry in TreeRefIter::from_bytes(fetched.get(id, Kind::Tree)?, HASH) {
                let entry = entry.map_err(|_| malformed(Kind::Tree, id))?;
                match entry.mode.kind() {
                    EntryKind::Tree => trees.push(entry.oid.to_owned()),
                    EntryKind::Commit => {}
                    _ => drop(snapshot.objects.adopt(fetched, entry.oid.to_owned(), Kind::Blob)?),
                }
            }
        }
        Ok(snapshot)
    }

    pub(super) fn is_of(&self, revision: &Revision) -> bool {
        self.commit == revision.commit && revision.tag.is_none_or(|id| self.objects.get(id, Kind::Tag).is_ok())
    }

    pub(super) fn root(&self) -> Result<ObjectId, Error> {
        self.objects.commit(self.commit)?.tree_id().map_err(|_| malformed(Kind::Commit, self.commit))
    }

    pub(super) fn tree(&self, id: ObjectId) -> Result<&[u8], Error> {
        // Git knows the empty tree without storing it, so a pack need not hold it.
        if id.is_empty_tree() { Ok(&[]) } else { Ok(self.objects.get(id, Kind::Tree)?) }
    }

    /// A regular file in the root.
    pub(super) fn file(&self, name: &str) -> Result<Option<&[u8]>, Error> {
        let mut entries = TreeRefIter::from_bytes(self.tree(self.root()?)?, HASH).map_while(Result::ok);
        let entry = entries.find(|entry| entry.filename == name && entry.mode.is_blob());
        entry.map(|entry| Ok(&self.objects.get(entry.oid.to_owned(), Kind::Blob)?[..])).transpose()
    }

    pub(super) fn commit_object(&self) -> Result<GitObject, Error> {
        GitObject::commit(self.commit, self.objects.get(self.commit, Kind::Commit)?)
    }

    /// Which commit a tag leads to, and that `full_ref` is its name, are only the server's word until checked here.
    pub(super) fn tag_object(&self, tag: ObjectId, full_ref: &str) -> Result<GitObject, Error> {
        let data = self.objects.get(tag, Kind::Tag)?;
        let mut target = tag;
        while let Ok(next) = self.target_of(target) {
            target = next;
        }
        if target != self.commit {
            return Err(Error::corrupt(format_args!("the tag {tag} does not lead to the commit {}", self.commit)));
        }
        let name = TagRefIter::from_bytes(data, HASH).find_map(|token| match token {
            Ok(Token::Name(name)) => Some(name),
            _ => None,
        });
        let name = name.ok_or_else(|| malformed(Kind::Tag, tag))?;
        if full_ref.strip_prefix("refs/tags/").is_none_or(|short| name != short) {
            let message = format!("{full_ref} points at a tag that was made as {name:?}; sign a tag of the ref's name");
            return Err(Error::new(ErrorKind::Corrupt, message));
        }
        Ok(GitObject::tag(tag, data))
    }

    fn target_of(&self, tag: ObjectId) -> Result<ObjectId, Error> {
        TagRefIter::from_bytes(self.objects.get(tag, Kind::Tag)?, HASH)
            .target_id()
            .map_err(|_| malformed(Kind::Tag, tag))
    }
}

pub(super) fn malformed(kind: Kind, id: ObjectId) -> Error {
    Error::corrupt(format_args!("the {kind} {id} is malformed"))
}

/// The latest snapshot of each reference.
pub(crate) struct Snapshots {
    by_reference: Cache<(Access, GitReference), Arc<Snapshot>>,
    /// For a reference that has no snapshot yet, the repository's latest is the next best thing.
    latest: Cache<Access, GitReference>,
    downloads: Turns<(Access, GitReference)>,
}

impl Snapshots {
    pub(crate) fn new() -> Self {
        Self { by_reference: Cache::new(CACHE_BYTES), latest: Cache::new(CACHE_ENTRIES), downloads: Turns::new() }
    }

    /// Calls `download`, with something to build on, only if the revision is not here.
    pub(super) fn get(
        &self,
        access: Access,
        reference: GitReference,
        revision: &Revision,
        deadline: Deadline,
        download: impl FnOnce(Option<&Snapshot>) -> Result<Snapshot, Error>,
    ) -> Result<Arc<Snapshot>, Error> {
        let key = (access.clone(), reference.clone());
        let _turn = self.downloads.wait_for(key.clone(), deadline)?;
        let of_another = || self.by_reference.get(&(access.clone(), self.latest.get(&access)?));
        let snapshot = match self.by_reference.get(&key).or_else(of_another) {
            Some(have) if have.is_of(revision) => have,
            have => Arc::new(download(have.as_deref())?),
        };
        self.by_reference.insert(key, Arc::clone(&snapshot), snapshot.objects.bytes().max(CACHE_BYTES / CACHE_ENTRIES));
        self.latest.insert(access, reference, 1);
        Ok(snapshot)
    }
}
