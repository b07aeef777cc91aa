//! Unpacks a pack as it arrives.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use bytes::Bytes;
use gix_hash::ObjectId;
use gix_hash::{Hasher, Prefix};
use gix_object::{CommitRefIter, Kind};
use gix_pack::data::entry::Header;
use gix_pack::data::{Entry, header};
use gix_zlib::Decompress;

use super::packet::read_buffered;
use super::snapshot::Snapshot;
use super::{HASH, delta};
use crate::limits::{Budget, Deadline};
use crate::{Error, ErrorKind, Limits};

type Object = (Kind, Bytes);

/// Objects under ids computed from their content, so whatever is reached from a commit id is authentic.
#[derive(Clone, Default)]
pub(super) struct Objects(HashMap<ObjectId, Object>);

impl Objects {
    /// The pack's deltas may build on the objects of `have`.
    pub(super) fn read(
        input: impl BufRead,
        limits: &Limits,
        have: Option<&Snapshot>,
        deadline: Deadline,
    ) -> Result<Self, Error> {
        let mut input = Checksummed { input, hasher: gix_hash::hasher(HASH), offset: 0 };
        let mut start = [0; header::SIZE];
        input.read_exact(&mut start)?;
        let (_, count) = header::decode(&start).map_err(|_| Error::corrupt("the server did not send a pack"))?;
        Budget::new(limits.entries, "Git objects").spend(count.into())?;

        let mut unpacker = Unpacker {
            objects: have.map(|have| have.objects.clone()).unwrap_or_default(),
            by_offset: HashMap::new(),
            waiting: HashMap::new(),
            budget: Budget::new(limits.unpacked_bytes, "bytes once unpacked"),
            inflater: Decompress::new(),
            deadline,
        };
        for _ in 0..count {
            unpacker.read_entry(&mut input)?;
        }

        let mut checksum = [0; 20];
        input.input.read_exact(&mut checksum)?;
        if !input.hasher.try_finalize().is_ok_and(|actual| actual.as_slice() == checksum) {
            return Err(Error::corrupt("the pack does not match its checksum"));
        }
        if !unpacker.waiting.is_empty() {
            return Err(Error::corrupt("the pack holds a delta without its base"));
        }
        Ok(unpacker.objects)
    }

    pub(super) fn get(&self, id: ObjectId, kind: Kind) -> Result<&Bytes, Error> {
        match self.0.get(&id) {
            Some((found, data)) if *found == kind => Ok(data),
            Some((found, _)) if kind == Kind::Commit => {
                Err(Error::new(ErrorKind::NotFound, format!("{id} is a {found}, not a commit; name a commit")))
            }
            _ => Err(Error::corrupt(format_args!("the pack lacks the {kind} {id}"))),
        }
    }

    /// Copies an object from `other`, and says whether it is new here.
    pub(super) fn adopt(&mut self, other: &Self, id: ObjectId, kind: Kind) -> Result<bool, Error> {
        Ok(self.0.insert(id, (kind, other.get(id, kind)?.clone())).is_none())
    }

    /// An estimate of the memory that they take.
    pub(super) fn bytes(&self) -> u64 {
        const PER_OBJECT: usize = 128;
        self.0.values().map(|(_, data)| (PER_OBJECT + data.len()) as u64).sum()
    }

    pub(super) fn commit(&self, id: ObjectId) -> Result<CommitRefIter<'_>, Error> {
        Ok(CommitRefIter::from_bytes(self.get(id, Kind::Commit)?, HASH))
    }

    pub(super) fn commits(&self) -> impl Iterator<Item = ObjectId> {
        self.0.iter().filter(|(_, (kind, _))| *kind == Kind::Commit).map(|(id, _)| *id)
    }

    pub(super) fn commit_starting_with(&self, prefix: Prefix) -> Result<Option<ObjectId>, Error> {
        let mut matches = self.commits().filter(|id| prefix.cmp_oid(id).is_eq());
        match (matches.next(), matches.next()) {
            (Some(one), Some(other)) => {
                let message = format!("{prefix} could be {one} or {other}; give the full commit id");
                Err(Error::new(ErrorKind::InvalidReference, message))
            }
            (found, _) => Ok(found),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Base {
    Offset(u64),
    Id(ObjectId),
}

struct Unpacker {
    objects: Objects,
    by_offset: HashMap<u64, Object>,
    /// Deltas, with their offsets, whose base has not been seen yet.
    waiting: HashMap<Base, Vec<(u64, Vec<u8>)>>,
    budget: Budget,
    inflater: Decompress,
    deadline: Deadline,
}

impl Unpacker {
    fn read_entry(&mut self, input: &mut Checksummed<impl BufRead>) -> Result<(), Error> {
        let offset = input.offset;
        let entry = Entry::from_read(input, offset, HASH.len_in_bytes())?;
        let data = self.inflate(input, entry.decompressed_size)?;
        let base = match entry.header {
            Header::Commit => return self.add(offset, Kind::Commit, data),
            Header::Tree => return self.add(offset, Kind::Tree, data),
            Header::Blob => return self.add(offset, Kind::Blob, data),
            Header::Tag => return self.add(offset, Kind::Tag, data),
            Header::OfsDelta { base_distance } => Base::Offset(offset.saturating_sub(base_distance)),
            Header::RefDelta { base_id } => Base::Id(base_id),
        };
        let known = match &base {
            Base::Offset(offset) => self.by_offset.get(offset),
            Base::Id(id) => self.objects.0.get(id),
        };
        if let Some((kind, base)) = known {
            let object = delta::apply(base, &data, &mut self.budget)?;
            return self.add(offset, *kind, object);
        }
        self.waiting.entry(base).or_default().push((offset, data));
        Ok(())
    }

    fn inflate(&mut self, input: &mut impl BufRead, size: u64) -> Result<Vec<u8>, Error> {
        self.budget.spend(size)?;
        // The spare byte lets the inflater reach the end of the stream, and shows up an object that is too long.
        let mut data = vec![0; size as usize + 1];
        self.inflater.reset();
        if gix_zlib::stream::inflate::read(input, &mut self.inflater, &mut data)? as u64 != size {
            return Err(Error::corrupt("the pack holds a truncated or damaged object"));
        }
        data.pop();
        Ok(data)
    }

    /// Stores an object, and then every delta that was waiting for it.
    fn add(&mut self, offset: u64, kind: Kind, data: Vec<u8>) -> Result<(), Error> {
        let mut ready = vec![(offset, Bytes::from(data))];
        while let Some((offset, data)) = ready.pop() {
            self.deadline.remaining()?;
            let id = gix_object::compute_hash(HASH, kind, &data)
                .map_err(|_| Error::corrupt("the pack holds an object made for a SHA-1 collision"))?;
            for base in [Base::Offset(offset), Base::Id(id)] {
                for (offset, delta) in self.waiting.remove(&base).unwrap_or_default() {
                    ready.push((offset, delta::apply(&data, &delta, &mut self.budget)?.into()));
                }
            }
            self.by_offset.insert(offset, (kind, data.clone()));
            self.objects.0.insert(id, (kind, data));
        }
        Ok(())
    }
}

/// Hashes and counts the bytes that are consumed.
struct Checksummed<R> {
    input: R,
    hasher: Hasher,
    offset: u64,
}

impl<R: BufRead> BufRead for Checksummed<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.input.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        // With bytes left to consume, `fill_buf` only hands them out again.
        if amount > 0
            && let Ok(buffer) = self.input.fill_buf()
        {
            self.hasher.update(buffer.get(..amount).unwrap_or(buffer));
        }
        self.input.consume(amount);
        self.offset += amount as u64;
    }
}

impl<R: BufRead> Read for Checksummed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}
