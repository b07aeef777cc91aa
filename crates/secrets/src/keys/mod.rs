//! Private keys, and getting a file's data key with them.

mod age;
mod pgp;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::{Diagnostic, Object};

use crate::error::Error;
use crate::metadata::{Metadata, Provider, Recipient};
use crate::shamir;

/// A data key has 32 bytes and a share 33. Reading no more than this disarms a compressed message.
const MAX_UNWRAPPED_BYTES: u64 = 64;
/// A wrapped key takes under 3 KiB. Every further packet in one could cost a private-key operation.
const MAX_WRAPPED_BYTES: usize = 8 << 10;
/// Post-quantum recipients run to 2,000 characters.
const MAX_NAME_CHARS: usize = 160;
const MAX_NAMES: usize = 10;

/// Private keys. It has neither `Debug` nor `Display`, so it cannot be logged.
pub struct Keyring {
    origin: String,
    age: Vec<age::Identity>,
    pgp: Vec<pgp::Key>,
}

impl Keyring {
    /// An empty keyring. `origin` tells in messages where keys are taken from, as in "add the key to `origin`".
    pub fn new(origin: impl Into<String>) -> Self {
        Self { origin: origin.into(), age: Vec::new(), pgp: Vec::new() }
    }

    /// The keys in a Secret's entries named `*.agekey` and `*.asc`.
    pub fn from_secret(secret: &Object) -> Result<Self, Diagnostic> {
        let mut keys = Self::age_from_secret(secret)?;
        keys.origin = format!("{}, in an entry named *.agekey or *.asc", secret.id());
        keys.add_entries(secret, ".asc", Self::add_pgp)?;
        Ok(keys)
    }

    /// The keys in a Secret's entries named `*.agekey`.
    pub fn age_from_secret(secret: &Object) -> Result<Self, Diagnostic> {
        let mut keys = Self::new(format!("{}, in an entry named *.agekey", secret.id()));
        keys.add_entries(secret, ".agekey", Self::add_age)?;
        Ok(keys)
    }

    fn add_entries(
        &mut self,
        secret: &Object,
        extension: &str,
        add: fn(&mut Self, &str, &[u8]) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let entries = secret.json()["data"].as_object().into_iter().flatten();
        entries.filter(|(name, _)| name.ends_with(extension)).try_for_each(|(name, stored)| {
            let file = format!("{} entry {name}", secret.id());
            let bytes = STANDARD.decode(stored.as_str().unwrap_or_default());
            add(self, &file, &bytes.map_err(|_| Error::new("it is not base64").in_file(&file))?)
        })
    }

    /// Adds the identities in a file such as `age-keygen` writes.
    pub fn add_age(&mut self, file: &str, bytes: &[u8]) -> Result<(), Diagnostic> {
        self.age.extend(age::read(bytes).map_err(|error| error.in_file(file))?);
        Ok(())
    }

    /// Adds the private keys in a file such as `gpg --export-secret-keys` writes, armoured or not.
    pub fn add_pgp(&mut self, file: &str, bytes: &[u8]) -> Result<(), Diagnostic> {
        self.pgp.extend(pgp::read(bytes).map_err(|error| error.in_file(file))?);
        Ok(())
    }

    pub(crate) fn data_key(&self, metadata: &Metadata) -> Result<Vec<u8>, Error> {
        let (mut shares, mut closed) = (Vec::new(), Vec::new());
        for group in &metadata.groups {
            match group.iter().find_map(|recipient| self.unwrap_key(recipient)) {
                Some(share) if metadata.groups.len() == 1 => return Ok(share),
                Some(share) => shares.push(share),
                None => closed.push(group.as_slice()),
            }
            if shares.len() == metadata.threshold {
                return shamir::combine(&shares).ok_or_else(|| {
                    Error::new("the shares of the file's key groups do not fit together")
                        .with_hint("restore the sops metadata from history")
                });
            }
        }
        Err(self.locked_out(metadata, &closed))
    }

    /// The one place that knows which providers can be used.
    fn unwrap_key(&self, recipient: &Recipient) -> Option<Vec<u8>> {
        match recipient.provider {
            _ if recipient.wrapped.len() > MAX_WRAPPED_BYTES => None,
            Provider::Age => age::unwrap_key(&self.age, &recipient.wrapped),
            Provider::Pgp => pgp::unwrap_key(&self.pgp, &recipient.wrapped),
            Provider::Service(_) => None,
        }
    }

    fn locked_out(&self, metadata: &Metadata, closed: &[&[Recipient]]) -> Error {
        let any_of = |group: &&[Recipient]| {
            let names: Vec<_> = group.iter().take(MAX_NAMES).map(|recipient| self.describe(recipient)).collect();
            let more = group.len().checked_sub(MAX_NAMES + 1).map(|more| format!(" or {} more", more + 1));
            names.join(" or ") + &more.unwrap_or_default()
        };
        let lists = closed.iter().take(MAX_NAMES).map(any_of).collect::<Vec<_>>().join("] and [");
        let message = match metadata.groups.len() {
            1 => format!("no key opens the file, which is encrypted to {lists}"),
            groups => format!(
                "the file needs keys of {} of its {groups} key groups, and there is none for [{lists}]",
                metadata.threshold
            ),
        };
        let is_usable = |recipient: &Recipient| unsupported(recipient).is_none();
        let out_of_reach = closed.iter().filter(|group| !group.iter().any(is_usable)).count();
        Error::new(message).with_hint(if metadata.groups.len() - out_of_reach < metadata.threshold {
            "key services, workload identity, SSH keys and age plugins are not supported: add an age or PGP recipient with `sops updatekeys`".into()
        } else if self.age.is_empty() && self.pgp.is_empty() {
            format!("no keys were found: add the private key to {}", self.origin)
        } else {
            format!("add the private key to {}", self.origin)
        })
    }

    fn describe(&self, recipient: &Recipient) -> String {
        let mut name: String = recipient.name.chars().take(MAX_NAME_CHARS).collect();
        if name.len() < recipient.name.len() {
            name.push('…');
        }
        if let Some(kind) = unsupported(recipient) {
            return format!("{kind} key {name} (not supported)");
        }
        let damaged = "present, but the file's entry for it is damaged";
        let (kind, remark) = match recipient.provider {
            Provider::Age => ("age", self.age.iter().any(|key| key.recipient() == recipient.name).then_some(damaged)),
            _ => {
                let key = self.pgp.iter().find(|key| key.has_fingerprint(&recipient.name));
                ("PGP", key.map(|key| key.obstacle().unwrap_or(damaged)))
            }
        };
        format!("{kind} key {name}{}", remark.map(|remark| format!(" ({remark})")).unwrap_or_default())
    }
}

/// The name of the kind of key, if no keyring can hold one.
fn unsupported(recipient: &Recipient) -> Option<&'static str> {
    match recipient.provider {
        Provider::Service(name) => Some(name),
        Provider::Age if recipient.name.starts_with("ssh-") => Some("SSH"),
        // The text before the last 1 is the type of an age recipient.
        Provider::Age => match recipient.name.rsplit_once('1') {
            Some((kind, _)) if kind.starts_with("age1") && kind != "age1pq" => Some("age plugin"),
            _ => None,
        },
        Provider::Pgp => None,
    }
}
