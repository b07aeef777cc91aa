//! age identities: X25519, and its post-quantum hybrid with ML-KEM.

use std::io::Read as _;

use age::armor::ArmoredReader;
use bowline_manifest::yaml;

use super::MAX_UNWRAPPED_BYTES;
use crate::error::Error;

pub(super) enum Identity {
    Classic(age::x25519::Identity),
    Hybrid(Box<age::pq::Identity>),
}

impl Identity {
    pub(super) fn recipient(&self) -> String {
        match self {
            Self::Classic(identity) => identity.to_public().to_string(),
            Self::Hybrid(identity) => identity.to_public().to_string(),
        }
    }

    fn as_dyn(&self) -> &dyn age::Identity {
        match self {
            Self::Classic(identity) => identity,
            Self::Hybrid(identity) => &**identity,
        }
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Identity>, Error> {
    let text = yaml::decode("", bytes)?.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let identity = |(line, number): (&str, u32)| {
        let classic = line.parse().map(Identity::Classic);
        classic.or_else(|_| line.parse().map(Box::new).map(Identity::Hybrid)).map_err(|_| {
            Error::at(number, why_not(line)).with_hint("give the AGE-SECRET-KEY- line that age-keygen writes")
        })
    };
    lines.map(identity).collect()
}

/// The line may be most of a key, so it is never quoted.
fn why_not(line: &str) -> &'static str {
    [
        ("AGE-SECRET-KEY-", "the age identity is damaged or cut short"),
        ("AGE-PLUGIN-", "age plugins are not supported"),
        ("age1", "this is a public key, which cannot decrypt"),
        ("-----BEGIN AGE ", "age identities under a passphrase are not supported"),
        ("-----BEGIN PGP ", "this is a PGP key, which belongs in an entry named *.asc"),
        ("-----BEGIN ", "SSH keys are not supported as age identities"),
    ]
    .into_iter()
    .find_map(|(start, cause)| line.starts_with(start).then_some(cause))
    .unwrap_or("this is not an age identity")
}

pub(super) fn unwrap_key(identities: &[Identity], wrapped: &str) -> Option<Vec<u8>> {
    let decryptor = age::Decryptor::new_buffered(ArmoredReader::new(wrapped.trim().as_bytes())).ok()?;
    let reader = decryptor.decrypt(identities.iter().map(Identity::as_dyn)).ok()?;
    let mut key = Vec::new();
    reader.take(MAX_UNWRAPPED_BYTES).read_to_end(&mut key).ok()?;
    Some(key)
}
