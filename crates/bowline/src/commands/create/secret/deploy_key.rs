//! The Secret for an `ssh://` repository, as `create` and `bootstrap` make it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use bowline_source::{SshKeyKind, SshKeyPair, scan_host_key};

use crate::output;

const SCAN_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(in crate::commands) struct DeployKey {
    /// An SSH private key to use in place of a new one; --password is its passphrase
    #[arg(long, value_name = "FILE")]
    pub(in crate::commands) private_key_file: Option<PathBuf>,
    /// The kind of a new SSH key
    #[arg(long, value_name = "NAME", default_value = "ecdsa")]
    ssh_key_algorithm: Algorithm,
    /// The size of a new RSA key
    #[arg(long, value_name = "BITS", default_value = "2048", value_parser = clap::value_parser!(u16).range(2048..=8192))]
    ssh_rsa_bits: u16,
    /// The curve of a new ECDSA key
    #[arg(long, value_name = "NAME", default_value = "p384")]
    ssh_ecdsa_curve: Curve,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Algorithm {
    Rsa,
    Ecdsa,
    Ed25519,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Curve {
    P256,
    P384,
    P521,
}

impl DeployKey {
    /// Asks the server for its host key, and shows both public keys.
    pub(in crate::commands) fn secret(
        &self,
        url: &str,
        passphrase: Option<&str>,
    ) -> anyhow::Result<BTreeMap<&'static str, String>> {
        let mut data = BTreeMap::new();
        let key = if let Some(file) = &self.private_key_file {
            let context = || format!("cannot use --private-key-file {}", file.display());
            let pem = std::fs::read_to_string(file).with_context(context)?;
            data.extend(passphrase.map(|passphrase| ("password", passphrase.to_owned())));
            SshKeyPair::load(pem, passphrase.unwrap_or_default()).with_context(context)?
        } else {
            if passphrase.is_some() {
                output::warning("--password has no effect on a new key, which is not encrypted");
            }
            SshKeyPair::generate(self.kind())?
        };
        let known_hosts = scan_host_key(url, SCAN_TIMEOUT).context("cannot get the server's host key")?;
        output::success(format_args!("host key, to compare with what the host publishes: {}", known_hosts.trim_end()));
        output::success(format_args!("deploy key: {}", key.public.trim_end()));
        data.extend([("identity", key.private), ("identity.pub", key.public), ("known_hosts", known_hosts)]);
        Ok(data)
    }

    fn kind(&self) -> SshKeyKind {
        match (self.ssh_key_algorithm, self.ssh_ecdsa_curve) {
            (Algorithm::Rsa, _) => SshKeyKind::Rsa { bits: self.ssh_rsa_bits.into() },
            (Algorithm::Ecdsa, Curve::P256) => SshKeyKind::EcdsaP256,
            (Algorithm::Ecdsa, Curve::P384) => SshKeyKind::EcdsaP384,
            (Algorithm::Ecdsa, Curve::P521) => SshKeyKind::EcdsaP521,
            (Algorithm::Ed25519, _) => SshKeyKind::Ed25519,
        }
    }
}
