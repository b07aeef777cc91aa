//! Signing with real cosign, which is kept from every public service.

use std::fs;

use tempfile::TempDir;

use super::{Registry, isolated};
use crate::{Output, Tool, scratch_folder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignatureFormat {
    /// A layer under the tag `sha256-<hex>.sig`, as cosign 2 writes.
    Legacy,
    /// A Sigstore bundle that refers to the artifact, as cosign 3 writes.
    Bundle,
}

impl SignatureFormat {
    pub const ALL: [Self; 2] = [Self::Legacy, Self::Bundle];

    pub(super) fn flag(self) -> String {
        format!("--new-bundle-format={}", self == Self::Bundle)
    }
}

/// A key pair in cosign's files.
pub struct CosignKey(TempDir);

impl CosignKey {
    pub fn generate() -> Self {
        let folder = scratch_folder();
        Output::of(isolated(Tool::Cosign, folder.path()).arg("generate-key-pair")).success();
        Self(folder)
    }

    /// Takes an unencrypted private key in PEM format through `cosign import-key-pair`.
    pub fn import(private_pem: &str) -> Self {
        let folder = scratch_folder();
        fs::write(folder.path().join("given.pem"), private_pem).expect("write a private key");
        let arguments = ["import-key-pair", "--key=given.pem", "--output-key-prefix=cosign"];
        Output::of(isolated(Tool::Cosign, folder.path()).args(arguments)).success();
        Self(folder)
    }

    pub fn public_pem(&self) -> String {
        fs::read_to_string(self.0.path().join("cosign.pub")).expect("read a public key")
    }

    /// Signs through the front, which must be open and speak plain HTTP.
    #[track_caller]
    pub fn sign(&self, registry: &Registry, repository: &str, digest: &str, format: SignatureFormat) {
        let mut cosign = isolated(Tool::Cosign, self.0.path());
        cosign.args(["sign", "--yes", "--key=cosign.key", "--tlog-upload=false", "--use-signing-config=false"]);
        Output::of(cosign.args([format.flag(), format!("{}/{repository}@{digest}", registry.host())])).success();
    }
}
