//! Keys that real `age-keygen` makes, and files that real `sops` encrypts.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::{Gpg, Output, Tool, scratch_folder, tool};

pub struct AgeKey {
    /// The whole file, with its comments.
    pub identity: String,
    pub recipient: String,
}

impl AgeKey {
    #[track_caller]
    pub fn generate() -> Self {
        Self::generate_with(&[])
    }

    #[track_caller]
    pub fn generate_with(flags: &[&str]) -> Self {
        let identity = Output::of(Command::new(tool(Tool::AgeKeygen)).args(flags)).success();
        let recipient = Output::with_input(Command::new(tool(Tool::AgeKeygen)).arg("-y"), &identity).success();
        Self { identity, recipient: recipient.trim().into() }
    }

    /// The manifest of a Secret that holds the key.
    pub fn secret(&self, name: &str) -> String {
        let data = json!({"identity.agekey": self.identity});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}).to_string()
    }
}

/// Runs `sops` in a folder of its own, with no keys but those given and nothing from the environment.
pub struct Sops {
    pub key: AgeKey,
    folder: TempDir,
}

impl Sops {
    pub fn new(key: AgeKey) -> Self {
        Self { key, folder: scratch_folder() }
    }

    /// Encrypts to the age key. `name` decides the format.
    #[track_caller]
    pub fn encrypt(&self, name: &str, plaintext: impl AsRef<[u8]>, flags: &[&str]) -> String {
        let mut command = self.command(name, plaintext.as_ref());
        Output::of(command.args(["--encrypt", "--age", &self.key.recipient]).args(flags).arg(name)).success()
    }

    /// Encrypts the `data` and `stringData` of Kubernetes objects, as Flux's guide does.
    #[track_caller]
    pub fn encrypt_data(&self, manifests: &str) -> String {
        self.encrypt("objects.yaml", manifests, &["--encrypted-regex", "^(data|stringData)$"])
    }

    /// Encrypts by one creation rule of a `.sops.yaml`.
    #[track_caller]
    pub fn encrypt_by_rule(&self, name: &str, plaintext: &str, rule: &serde_json::Value, gpg: Option<&Gpg>) -> String {
        self.write("rules.yaml", json!({"creation_rules": [rule]}).to_string().as_bytes());
        let mut command = self.command(name, plaintext.as_bytes());
        if let Some(gpg) = gpg {
            command.env("GNUPGHOME", gpg.home()).env("SOPS_GPG_EXEC", tool(Tool::Gpg));
        }
        Output::of(command.args(["--config", "rules.yaml", "--encrypt", name])).success()
    }

    #[track_caller]
    pub fn decrypt(&self, name: &str, encrypted: &str, flags: &[&str]) -> Vec<u8> {
        let mut command = self.command(name, encrypted.as_bytes());
        command.env("SOPS_AGE_KEY", &self.key.identity);
        Output::of(command.args(["--decrypt", "--output", "plaintext"]).args(flags).arg(name)).success();
        fs::read(self.path().join("plaintext")).expect("read what sops decrypted")
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.path().join(name), bytes).expect("write a file for sops");
    }

    fn command(&self, name: &str, input: &[u8]) -> Command {
        self.write(name, input);
        let mut command = Command::new(tool(Tool::Sops));
        command.current_dir(self.path()).env_clear().env("HOME", self.path()).env("SOPS_DISABLE_VERSION_CHECK", "1");
        command
    }
}
