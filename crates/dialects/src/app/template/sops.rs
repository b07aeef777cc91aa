//! The step that decrypts files for those after it.

use std::collections::BTreeMap;

use bowline_api::app::Sops;
use bowline_manifest::{Diagnostic, Encrypted, Object, ObjectId, SopsFormat};
use bytes::Bytes;

use super::{Bench, path_in_files};
use crate::app::workspace::entries;

/// The private keys of one step.
pub struct Keys {
    pub secret: ObjectId,
    pub cipher: Cipher,
    pub entries: BTreeMap<String, Bytes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cipher {
    Age,
    Pgp,
}

/// Gives the plaintext of each file, and marks the values that were encrypted as secret.
pub type Decrypt<'a> = dyn Fn(&Keys, &[Encrypted<'_>]) -> Result<Vec<Bytes>, Diagnostic> + 'a;

impl Bench<'_> {
    pub(super) fn sops(&mut self, step: &Sops, decrypt: &Decrypt<'_>) -> Result<(), Diagnostic> {
        let named = [(Cipher::Pgp, &step.pgp), (Cipher::Age, &step.age)];
        let named = named
            .into_iter()
            .find_map(|(cipher, keys)| Some((cipher, keys.as_ref()?.private_keys_secret_ref.as_ref()?)));
        let (cipher, secret) = named.ok_or_else(|| {
            Diagnostic::new("there are no keys to decrypt with").with_hint("set age.privateKeysSecretRef, or pgp's")
        })?;
        let secret = ObjectId::new("", "Secret", &self.surroundings.unit.namespace, &secret.name);
        let keys = Keys { entries: entries(self.host, &secret)?, secret, cipher };

        let found = self.gather(&step.paths)?.into_iter().filter_map(|file| {
            let (stem, extension) =
                file.source.rsplit_once(".sops.").filter(|(_, end)| ["yml", "yaml"].contains(end))?;
            Some((file.source.clone(), (format!("{stem}.{extension}"), file.content.clone())))
        });
        let found: BTreeMap<_, _> = found.collect();
        let format = SopsFormat::Yaml;
        let files = found.iter().map(|(file, (_, bytes))| Encrypted { file, bytes, input: format, output: format });
        let plaintexts = decrypt(&keys, &files.collect::<Vec<_>>())?;
        let replacements = found.iter().zip(plaintexts).map(|((old, (new, _)), plaintext)| {
            Ok::<_, Diagnostic>((path_in_files(old)?, path_in_files(new)?, plaintext))
        });
        self.files.replace(replacements.collect::<Result<_, _>>()?);
        Ok(())
    }
}

/// A custom resource may be encrypted for its operator to decrypt.
pub(super) fn refuse_ciphertext(object: &Object) -> Result<(), Diagnostic> {
    if !object.json()["sops"]["mac"].is_string()
        || object.id().group.contains('.') && !object.kind().starts_with("ENC[")
    {
        return Ok(());
    }
    let hint = "end the file's name in .sops.yml, and begin spec.template with a sops step that covers it";
    Err(Diagnostic::new("an object is still encrypted with SOPS").at(object.origin().cloned()).with_hint(hint))
}
