//! `bowline create secret tls`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use bowline_source::Transport;

use super::{Content, as_read, read_file};
use crate::flags::Misuse;
use crate::operands::One;

#[derive(clap::Args)]
pub(in super::super) struct Args {
    #[command(flatten)]
    secret: One,
    #[command(flatten)]
    files: Files,
}

#[derive(clap::Args)]
pub(super) struct Files {
    /// A PEM file of certificate authorities to trust
    #[arg(long, value_name = "FILE")]
    ca_crt_file: Option<PathBuf>,
    /// A PEM file with the client's certificate
    #[arg(long, value_name = "FILE", requires = "tls_key_file")]
    tls_crt_file: Option<PathBuf>,
    /// A PEM file with that certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_crt_file")]
    tls_key_file: Option<PathBuf>,
}

impl Files {
    pub(super) fn read(&self) -> anyhow::Result<BTreeMap<&'static str, String>> {
        let mut data = BTreeMap::new();
        for (key, flag, file) in [
            ("ca.crt", "--ca-crt-file", &self.ca_crt_file),
            ("tls.crt", "--tls-crt-file", &self.tls_crt_file),
            ("tls.key", "--tls-key-file", &self.tls_key_file),
        ] {
            if let Some(file) = file {
                data.insert(key, read_file(flag, file)?);
            }
        }
        Transport::default().with_certificates(&as_read(&data)).context("the files would not make a valid Secret")?;
        Ok(data)
    }
}

impl Args {
    pub(super) fn content(&self) -> anyhow::Result<Content> {
        let data = self.files.read()?;
        ensure!(!data.is_empty(), Misuse("give --ca-crt-file, or --tls-crt-file with --tls-key-file, or all".into()));
        let secret_type = if data.contains_key("tls.crt") { "kubernetes.io/tls" } else { "Opaque" };
        Ok(Content { name: self.secret.name.clone(), secret_type: Some(secret_type), data })
    }
}
