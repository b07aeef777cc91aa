//! The stored form of a ledger: gzipped JSON that states its format version.
//!
//! Every release must open what an earlier one wrote. A change that an older release would misread needs a new
//! version and a migration here, with the old fixture kept beside the new one.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::Ledger;

const VERSION: u32 = 1;
/// Enough for about a million objects.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("it has format version {0} and this release reads up to {VERSION}; run the newer release again")]
    Newer(u32),
    #[error("it is damaged: {0}")]
    Damaged(String),
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    ledger: T,
}

impl Ledger {
    pub fn encode(&self) -> Result<Vec<u8>, FormatError> {
        pack(&Stored { format: VERSION, ledger: self })
    }

    pub fn decode(packed: &[u8]) -> Result<Self, FormatError> {
        let json = unpack(packed)?;
        match serde_json::from_slice::<Stored<serde::de::IgnoredAny>>(&json).map_err(damaged)?.format {
            VERSION => Ok(serde_json::from_slice::<Stored<Self>>(&json).map_err(damaged)?.ledger),
            newer if newer > VERSION => Err(FormatError::Newer(newer)),
            other => Err(damaged(format!("there is no format version {other}"))),
        }
    }
}

pub(crate) fn pack(value: &impl Serialize) -> Result<Vec<u8>, FormatError> {
    let json = serde_json::to_vec(value).map_err(damaged)?;
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&json).and_then(|()| packed.finish()).map_err(damaged)
}

pub(crate) fn unpack(packed: &[u8]) -> Result<Vec<u8>, FormatError> {
    let mut json = Vec::new();
    GzDecoder::new(packed).take(MAX_UNPACKED_BYTES).read_to_end(&mut json).map_err(damaged)?;
    Ok(json)
}

fn damaged(cause: impl ToString) -> FormatError {
    FormatError::Damaged(cause.to_string())
}

/// A map from objects, with keys of the form `GROUP/KIND/NAMESPACE/NAME`.
pub(super) mod by_object {
    use std::collections::BTreeMap;

    use bowline_manifest::ObjectId;
    use serde::de::Error as _;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::marks::Qualified;

    pub(in crate::ledger) fn serialize<S: Serializer, T: Serialize>(
        map: &BTreeMap<ObjectId, T>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_map(map.iter().map(|(id, value)| (Qualified(id).to_string(), value)))
    }

    pub(in crate::ledger) fn deserialize<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
        deserializer: D,
    ) -> Result<BTreeMap<ObjectId, T>, D::Error> {
        let parse = |(key, value): (String, T)| match Qualified::parse(&key) {
            Some(id) => Ok((id, value)),
            None => Err(D::Error::custom(format!("{key:?} does not name an object"))),
        };
        BTreeMap::<String, T>::deserialize(deserializer)?.into_iter().map(parse).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    const VERSION_1: &str = include_str!("version-1.json");

    fn pack(json: &str) -> Vec<u8> {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(json.as_bytes()).unwrap();
        packed.finish().unwrap()
    }

    /// The fixture uses every state, hold and optional field, so nothing that version 1 can say is dropped.
    #[test]
    fn version_1_opens_whole() {
        let ledger = Ledger::decode(&pack(VERSION_1)).unwrap();
        let written: Value = serde_json::from_reader(GzDecoder::new(&ledger.encode().unwrap()[..])).unwrap();
        assert_eq!(written, serde_json::from_str::<Value>(VERSION_1).unwrap());
    }

    #[test]
    fn a_newer_format_is_told_apart_from_damage() {
        assert_eq!(Ledger::decode(&pack(r#"{"format": 2, "ledger": []}"#)), Err(FormatError::Newer(2)));
        let whole = pack(VERSION_1);
        assert!(matches!(Ledger::decode(&whole[..whole.len() - 9]), Err(FormatError::Damaged(_))));
    }
}
