//! OpenPGP private keys.

use std::io::Read as _;

use bowline_manifest::yaml;
use pgp::composed::{DecryptionOptions, Message, PublicOrSecret, SignedSecretKey, TheRing};
use pgp::types::KeyDetails as _;

use super::MAX_UNWRAPPED_BYTES;
use crate::error::Error;

const ARMOUR: &str = "-----BEGIN PGP ";

pub(super) enum Key {
    Private(Box<SignedSecretKey>),
    /// Flux accepts these too. Their fingerprints are kept to explain why a file does not open.
    Public(Vec<String>),
}

impl Key {
    /// SOPS records the key as the user named it: by a fingerprint or its end, perhaps with spaces or a `!`.
    pub(super) fn has_fingerprint(&self, name: &str) -> bool {
        let name = name.replace([' ', '!'], "").to_ascii_lowercase();
        let is_named = |fingerprint: &String| !name.is_empty() && fingerprint.ends_with(&name);
        match self {
            Self::Public(fingerprints) => fingerprints.iter().any(is_named),
            Self::Private(key) => {
                let subkeys = key.secret_subkeys.iter().map(|subkey| subkey.key.fingerprint());
                subkeys
                    .chain([key.primary_key.fingerprint()])
                    .any(|fingerprint| is_named(&hex::encode(fingerprint.as_bytes())))
            }
        }
    }

    /// Why the key may be of no use.
    pub(super) fn obstacle(&self) -> Option<&'static str> {
        let Self::Private(key) = self else { return Some("only its public half is present") };
        let is_locked = match key.secret_subkeys.as_slice() {
            [] => key.primary_key.secret_params().is_encrypted(),
            subkeys => subkeys.iter().any(|subkey| subkey.key.secret_params().is_encrypted()),
        };
        is_locked.then_some("present, but under a passphrase, which is not supported")
    }
}

/// The library's errors may print packets, so none is passed on.
pub(super) fn read(bytes: &[u8]) -> Result<Vec<Key>, Error> {
    let keys = match yaml::decode("", bytes) {
        Ok(text) => {
            let blocks = text.match_indices(ARMOUR).map(|(at, _)| read_block(&text.as_bytes()[at..]));
            blocks.collect::<Option<Vec<_>>>().map(|blocks| blocks.into_iter().flatten().collect())
        }
        Err(_) => read_block(bytes),
    };
    keys.filter(|keys| !keys.is_empty()).ok_or_else(|| {
        Error::new("this is not a PGP key, or it is damaged")
            .with_hint("give what `gpg --export-secret-keys --armor` prints")
    })
}

fn read_block(bytes: &[u8]) -> Option<Vec<Key>> {
    let convert = |key| match key {
        PublicOrSecret::Secret(key) => Key::Private(Box::new(key)),
        PublicOrSecret::Public(key) => {
            let subkeys = key.public_subkeys.iter().map(|subkey| subkey.key.fingerprint());
            Key::Public(subkeys.chain([key.primary_key.fingerprint()]).map(|it| hex::encode(it.as_bytes())).collect())
        }
    };
    PublicOrSecret::from_reader_many_buf(bytes).ok()?.0.map(|key| key.ok().map(convert)).collect()
}

pub(super) fn unwrap_key(keys: &[Key], wrapped: &str) -> Option<Vec<u8>> {
    let private = keys.iter().filter_map(|key| match key {
        Key::Private(key) => Some(&**key),
        Key::Public(_) => None,
    });
    // GnuPG 2.3 and later use an AEAD packet of their own for keys that they made.
    let decrypt_options = DecryptionOptions::default().enable_gnupg_aead();
    let ring = TheRing { secret_keys: private.collect(), decrypt_options, ..TheRing::default() };
    let (message, _) = Message::from_armor(wrapped.as_bytes()).ok()?;
    let (message, _) = message.decrypt_the_ring(ring, true).ok()?;
    let mut key = Vec::new();
    message.decompress().ok()?.take(MAX_UNWRAPPED_BYTES).read_to_end(&mut key).ok()?;
    Some(key)
}
