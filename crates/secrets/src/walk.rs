//! Decrypting every value of a file in place, and checking the file's MAC.

use bowline_manifest::Envelope;
use sha2::{Digest, Sha256, Sha512};

use crate::Mac;
use crate::cipher::Cipher;
use crate::error::Error;
use crate::metadata::{Metadata, Rule};
use crate::tree::{Document, Entry, Value};

/// The path is authenticated anew with each value below it.
const MAX_PATH_BYTES: usize = 8 << 10;

/// These show wherever an object does, so hiding them would only make messages unreadable.
const PUBLIC_PATHS: [&str; 4] = ["apiVersion:", "kind:", "metadata:name:", "metadata:namespace:"];

/// Returns the values to keep secret.
pub(crate) fn decrypt(
    documents: &mut [Document],
    metadata: &Metadata,
    cipher: &Cipher,
    mac: Mac,
) -> Result<Vec<String>, Error> {
    let mut walk = Walk { metadata, cipher, path: String::new(), hash: Sha512::new(), values: Vec::new() };
    if metadata.mac_only_encrypted {
        walk.hash.update(Sha256::digest("sops"));
    }
    documents.iter_mut().try_for_each(|document| walk.mapping(document, false))?;
    if mac == Mac::Verify {
        let stored = Envelope::parse(&metadata.mac).and_then(|mac| cipher.open(&mac, &metadata.last_modified));
        if !matches!(stored, Some(Value::Text(stored)) if stored == hex::encode_upper(walk.hash.finalize()).as_bytes())
        {
            return Err(Error::new("the file's MAC does not match: it was changed after it was encrypted")
                .with_hint("restore it from history, and edit it only with sops"));
        }
    }
    Ok(walk.values)
}

struct Walk<'a> {
    metadata: &'a Metadata,
    cipher: &'a Cipher,
    /// The keys that lead to the current value, each followed by a colon. Lists add nothing.
    path: String,
    hash: Sha512,
    values: Vec<String>,
}

impl Walk<'_> {
    /// `is_matched` tells whether a key above has matched the file's rule.
    fn mapping(&mut self, entries: &mut [Entry], is_matched: bool) -> Result<(), Error> {
        for entry in entries {
            let outer = self.path.len();
            if !entry.is_comment() {
                self.path.extend([&entry.key, ":"]);
            }
            if self.path.len() > MAX_PATH_BYTES {
                let message =
                    format!("the keys that lead to a value are longer than the limit of {MAX_PATH_BYTES} bytes");
                return Err(Error::at(entry.line, message));
            }
            let is_matched = is_matched
                || matches!(&self.metadata.rule, Rule::Except(keys) | Rule::Only(keys) if keys.matches(&entry.key));
            self.entry(entry, is_matched)?;
            self.path.truncate(outer);
        }
        Ok(())
    }

    fn entry(&mut self, entry: &mut Entry, is_matched: bool) -> Result<(), Error> {
        match &mut entry.value {
            Value::Map(entries) => self.mapping(entries, is_matched),
            Value::List(items) => items.iter_mut().try_for_each(|item| self.entry(item, is_matched)),
            Value::Null => Ok(()),
            // A comment that does not open was added or moved by hand, and stays as it is. One that opens is no
            // longer inline, as in SOPS.
            Value::Comment { text, .. } => {
                if let Some(comment @ Value::Comment { .. }) = Envelope::parse(text).and_then(|it| self.open(&it)) {
                    entry.value = comment;
                }
                Ok(())
            }
            _ => self.scalar(entry, is_matched),
        }
    }

    fn open(&self, envelope: &Envelope<'_>) -> Option<Value> {
        self.cipher.open(envelope, if self.path.is_empty() { ":" } else { &self.path })
    }

    fn scalar(&mut self, entry: &mut Entry, is_matched: bool) -> Result<(), Error> {
        let envelope = match &entry.value {
            Value::Text(bytes) if bytes.is_empty() => return Ok(()),
            Value::Text(bytes) => std::str::from_utf8(bytes).ok().and_then(Envelope::parse),
            _ => None,
        };
        let is_encrypted = match self.metadata.rule {
            Rule::Except(_) => !is_matched,
            Rule::Only(_) => is_matched,
            Rule::ByForm => envelope.is_some(),
        };
        if is_encrypted {
            let refuse = |cause: &str, hint: &str| {
                let path = self.path.trim_end_matches(':').replace(':', ".");
                Error::at(entry.line, format!("the value of {path} {cause}")).with_hint(hint)
            };
            let envelope = envelope.ok_or_else(|| {
                refuse(
                    "is not encrypted, though the file's sops metadata says that it is",
                    "add it with sops, or encrypt with an encrypted_regex that leaves it out",
                )
            })?;
            entry.value = self.open(&envelope).ok_or_else(|| {
                refuse(
                    "does not open with the file's key",
                    "it was damaged, moved to another field or copied from another file: set it again with sops",
                )
            })?;
        }
        let Some(bytes) = entry.value.canonical() else { return Ok(()) };
        if is_encrypted || !self.metadata.mac_only_encrypted {
            self.hash.update(&bytes);
        }
        if is_encrypted && !matches!(entry.value, Value::Bool(_)) && !PUBLIC_PATHS.contains(&self.path.as_str()) {
            self.values.push(String::from_utf8_lossy(&bytes).into());
        }
        Ok(())
    }
}
