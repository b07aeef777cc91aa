//! The SOPS keys of the person who runs a command.

use std::path::PathBuf;
use std::{env, fs};

use bowline_secrets::Keyring;

use crate::output;

/// The age keys in the places where `sops` looks. One that cannot be used matters only to a project that needs it.
pub(crate) fn keys() -> Keyring {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
    let config = variable("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")));
    let usual = config.map(|folder| folder.join("sops/age/keys.txt")).filter(|file| file.exists());
    let files = variable("SOPS_AGE_KEY_FILE").map(PathBuf::from).into_iter().chain(usual);
    let files = files.map(|file| (file.display().to_string(), fs::read(&file)));
    let inline = variable("SOPS_AGE_KEY").map(|key| ("SOPS_AGE_KEY".to_owned(), Ok(key.into_encoded_bytes())));

    let mut keys = Keyring::new("SOPS_AGE_KEY, the file in SOPS_AGE_KEY_FILE or ~/.config/sops/age/keys.txt");
    for (name, content) in inline.into_iter().chain(files) {
        let added = content.map_err(|error| format!("cannot read {name}: {error}"));
        added
            .and_then(|it| keys.add_age(&name, &it).map_err(|error| error.to_string()))
            .unwrap_or_else(output::warning);
    }
    keys
}
