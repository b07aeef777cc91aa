//! Signatures that `ssh-keygen -Y sign` makes.

use ssh_key::authorized_keys::Entry;
use ssh_key::{HashAlg, PublicKey, SshSig};

use super::Unverified;

/// Keeps a signature that was made for another purpose from passing.
const NAMESPACE: &str = "git";

pub(super) fn read_keys(text: &str) -> Option<Vec<PublicKey>> {
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let read = |line: String| {
        // The parser takes options before a key only if a comment follows it.
        let entry: Entry = format!("{line} comment").parse().ok()?;
        Some(entry.public_key().clone())
    };
    let keys: Vec<_> =
        lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(read).collect::<Option<_>>()?;
    (!keys.is_empty()).then_some(keys)
}

pub(super) fn verify(keys: &[PublicKey], armor: &[u8], payload: &[u8]) -> Result<String, Unverified> {
    let signature = SshSig::from_pem(armor).map_err(|_| Unverified::Mismatch)?;
    let signer = signature.public_key().fingerprint(HashAlg::Sha256).to_string();
    match keys.iter().find(|key| key.key_data() == signature.public_key()) {
        Some(key) => key.verify(NAMESPACE, payload, &signature).map(|()| signer).map_err(|_| Unverified::Mismatch),
        None => Err(Unverified::UnknownKey(signer)),
    }
}
