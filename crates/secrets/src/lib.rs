//! Decrypts SOPS files in process, with age and PGP keys, to the bytes that `sops --decrypt` prints.

mod cipher;
mod error;
mod format;
mod host;
mod keys;
mod metadata;
mod shamir;
mod tree;
mod walk;

use bowline_manifest::{Diagnostic, Encrypted};

pub use host::Decrypting;
pub use keys::Keyring;

use cipher::Cipher;
use error::Error;

/// The same as Flux's.
const MAX_FILE_BYTES: usize = 5 << 20;

/// Whether to check the code that SOPS computes over a whole file. Each encrypted value is authenticated in any case,
/// together with the keys that lead to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mac {
    /// As `sops` does: no value may have been changed, added, removed or reordered.
    Verify,
    /// As Flux does, because kustomize edits an object before it is decrypted.
    Ignore,
}

/// It has no `Debug`, so it cannot be logged.
pub struct Plaintext {
    pub bytes: Vec<u8>,
    /// The strings, numbers and dates that were encrypted, but for those that name a Kubernetes object.
    pub values: Vec<String>,
}

/// No error quotes a value, encrypted or not.
pub fn decrypt(encrypted: &Encrypted<'_>, keys: &Keyring, mac: Mac) -> Result<Plaintext, Diagnostic> {
    open(encrypted, keys, mac).map_err(|error| error.in_file(encrypted.file))
}

fn open(encrypted: &Encrypted<'_>, keys: &Keyring, mac: Mac) -> Result<Plaintext, Error> {
    if encrypted.bytes.len() > MAX_FILE_BYTES {
        return Err(Error::new(format!("the encrypted file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let (mut documents, metadata) = format::read(encrypted.input, encrypted.bytes)?;
    let cipher = Cipher::new(&keys.data_key(&metadata)?)?;
    let values = walk::decrypt(&mut documents, &metadata, &cipher, mac)?;
    Ok(Plaintext { bytes: format::write(encrypted.output, &documents)?, values })
}
