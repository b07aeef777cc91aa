//! Neither a key file nor an encrypted file, in any format, makes decryption panic.
//!
//! An input is a key file, a zero byte and an encrypted file. Seeds that `sops` has made reach past the key.

#![no_main]

use bowline_manifest::{Encrypted, SopsFormat};
use bowline_secrets::{Keyring, Mac};

const FORMATS: [SopsFormat; 5] =
    [SopsFormat::Yaml, SopsFormat::Json, SopsFormat::Dotenv, SopsFormat::Ini, SopsFormat::Binary];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let (key, bytes) = (parts.next().unwrap_or_default(), parts.next().unwrap_or(input));
    let mut keys = Keyring::new("the input");
    let _ = (keys.add_age("key", key), keys.add_pgp("key", key));
    for input in FORMATS {
        let output = FORMATS[bytes.len() % FORMATS.len()];
        let encrypted = Encrypted { file: "input", bytes, input, output };
        if bowline_secrets::decrypt(&encrypted, &keys, Mac::Ignore).is_ok() {
            let _ = bowline_secrets::decrypt(&Encrypted { output: input, ..encrypted }, &keys, Mac::Verify);
        }
    }
});
