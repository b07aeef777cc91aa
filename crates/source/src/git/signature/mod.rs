//! Signatures on commits and tags.

mod openpgp;
mod ssh;

use std::collections::BTreeMap;

use gix_hash::ObjectId;
use gix_object::{CommitRefIter, Kind, TagRefIter};

use super::HASH;
use super::snapshot::malformed;
use crate::Error;

/// A commit or an annotated tag, taken apart into its signature and what that covers.
pub struct GitObject {
    id: ObjectId,
    signed: Option<Signed>,
}

struct Signed {
    signature: Vec<u8>,
    payload: Vec<u8>,
}

impl GitObject {
    pub(super) fn commit(id: ObjectId, data: &[u8]) -> Result<Self, Error> {
        let parts = CommitRefIter::signature(data, HASH).map_err(|_| malformed(Kind::Commit, id))?;
        let signed =
            parts.map(|(signature, rest)| Signed { signature: signature.to_vec(), payload: rest.to_bstring().into() });
        Ok(Self { id, signed })
    }

    pub(super) fn tag(id: ObjectId, data: &[u8]) -> Self {
        let signed = TagRefIter::signature(data)
            .map(|(signature, rest)| Signed { signature: signature.data.to_vec(), payload: rest.to_bstring().into() });
        Self { id, signed }
    }

    /// In hexadecimal.
    pub fn id(&self) -> String {
        self.id.to_string()
    }
}

/// Why an object is not trusted. The text completes a sentence that names the object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unverified {
    #[error("is not signed")]
    Unsigned,
    #[error("has a signature of a kind that is not supported: only PGP and SSH signatures are")]
    UnsupportedKind,
    #[error("has a signature that is damaged or does not match its content")]
    Mismatch,
    #[error("is signed with the key {0}, which is not among the trusted keys")]
    UnknownKey(String),
    #[error("is signed with the key {0}, which has been revoked")]
    RevokedKey(String),
    #[error("is signed with the key {0}, which has expired")]
    ExpiredKey(String),
    #[error("is signed with the key {0}, which is not certified for signing")]
    NotASigningKey(String),
    #[error("has a signature that has expired")]
    ExpiredSignature,
    #[error("has a signature made with {0}, which is too weak to trust")]
    WeakHash(String),
}

/// The public keys whose signatures are trusted.
pub struct SigningKeys {
    pgp: Vec<pgp::composed::SignedPublicKey>,
    ssh: Vec<ssh_key::PublicKey>,
    unreadable: Vec<String>,
}

impl SigningKeys {
    /// Entries whose names end with `.sshpub` hold lines of `authorized_keys`, and all others armored PGP keys.
    pub fn from_secret(data: &BTreeMap<String, Vec<u8>>) -> Self {
        let mut keys = Self { pgp: Vec::new(), ssh: Vec::new(), unreadable: Vec::new() };
        for (name, content) in data {
            let (text, ..) = encoding_rs::UTF_8.decode(content);
            let read = if name.ends_with(".sshpub") {
                ssh::read_keys(&text).map(|found| keys.ssh.extend(found))
            } else {
                openpgp::read_keys(&text).map(|found| keys.pgp.extend(found))
            };
            if read.is_none() {
                keys.unreadable.push(name.clone());
            }
        }
        keys
    }

    /// The entries that hold no keys of their kind. As in Flux, they do not keep the others from being used.
    pub fn unreadable(&self) -> &[String] {
        &self.unreadable
    }

    /// Returns the signer: the id of a PGP primary key, or the fingerprint of an SSH key.
    pub fn verify(&self, object: &GitObject) -> Result<String, Unverified> {
        let Signed { signature, payload } = object.signed.as_ref().ok_or(Unverified::Unsigned)?;
        match signature.trim_ascii() {
            armor if armor.starts_with(b"-----BEGIN PGP SIGNATURE-----") => openpgp::verify(&self.pgp, armor, payload),
            armor if armor.starts_with(b"-----BEGIN SSH SIGNATURE-----") => ssh::verify(&self.ssh, armor, payload),
            _ => Err(Unverified::UnsupportedKind),
        }
    }
}
