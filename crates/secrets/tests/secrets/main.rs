//! Decryption of files that real `sops` encrypts, compared with what it decrypts.

#![cfg(test)]

mod damage;
mod formats;
mod keys;

use bowline_manifest::{Encrypted, SopsFormat};
use bowline_secrets::{Keyring, Mac, Plaintext};
use bowline_testbed::{AgeKey, Sops};

fn keyring(keys: &[&AgeKey]) -> Keyring {
    let mut keyring = Keyring::new("the test's keys");
    let file: String = keys.iter().map(|key| format!("{}\n", key.identity)).collect();
    keyring.add_age("keys.txt", file.as_bytes()).unwrap();
    keyring
}

fn sops() -> (Sops, Keyring) {
    let key = AgeKey::generate();
    let keys = keyring(&[&key]);
    (Sops::new(key), keys)
}

fn decrypt(file: &str, bytes: impl AsRef<[u8]>, keys: &Keyring, mac: Mac) -> Result<Plaintext, String> {
    let format = SopsFormat::for_name(file);
    let encrypted = Encrypted { file, bytes: bytes.as_ref(), input: format, output: format };
    bowline_secrets::decrypt(&encrypted, keys, mac).map_err(|error| error.to_string())
}

fn text(file: &str, bytes: impl AsRef<[u8]>, keys: &Keyring) -> Result<String, String> {
    decrypt(file, bytes, keys, Mac::Verify).map(|plaintext| String::from_utf8(plaintext.bytes).unwrap())
}

#[track_caller]
fn assert_fails(result: Result<String, String>, parts: &[&str]) {
    let error = result.unwrap_err();
    assert!(parts.iter().all(|part| error.contains(part)), "expected {parts:?} in: {error}");
}
