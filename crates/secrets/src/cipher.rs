//! Opening one encrypted value with a file's data key.

use aes_gcm::aead::consts::U32;
use aes_gcm::aead::{Aead, Payload};
use aes_gcm::aes::Aes256;
use aes_gcm::{AesGcm, KeyInit, Nonce};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::Envelope;

use crate::error::Error;
use crate::tree::Value;

/// SOPS uses nonces of 32 bytes.
pub(crate) struct Cipher(AesGcm<Aes256, U32>);

impl Cipher {
    pub(crate) fn new(data_key: &[u8]) -> Result<Self, Error> {
        AesGcm::new_from_slice(data_key).map(Self).map_err(|_| {
            Error::new("the file's data key has the wrong length").with_hint("restore the sops metadata from history")
        })
    }

    /// `None` unless the value was encrypted with this key for this `context`, and is of the type that it claims.
    pub(crate) fn open(&self, envelope: &Envelope<'_>, context: &str) -> Option<Value> {
        let [data, iv, tag] = [envelope.data, envelope.iv, envelope.tag].map(|part| STANDARD.decode(part).ok());
        let nonce = Nonce::<U32>::try_from(iv?.as_slice()).ok()?;
        let bytes = self.0.decrypt(&nonce, Payload { msg: &[data?, tag?].concat(), aad: context.as_bytes() }).ok()?;
        if matches!(envelope.kind, "str" | "bytes") {
            return Some(Value::Text(bytes));
        }
        let text = String::from_utf8(bytes).ok()?;
        match envelope.kind {
            "int" => text.parse().ok().map(Value::Int),
            "float" => text.parse().ok().map(Value::Float),
            "bool" => text.to_ascii_lowercase().parse().ok().map(Value::Bool),
            // The type is not authenticated, and a date is written without quotes.
            "time" if text.bytes().all(|byte| b"0123456789TZ+-:.".contains(&byte)) => Some(Value::Time(text)),
            "comment" => Some(Value::Comment { text, is_inline: false }),
            _ => None,
        }
    }
}
