//! `bowline create secret git`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use bowline_source::Credentials;
use clap::builder::NonEmptyStringValueParser;

use super::deploy_key::DeployKey;
use super::{Content, as_read, read_file};
use crate::flags::Misuse;
use crate::operands::One;

#[derive(clap::Args)]
pub(in super::super) struct Args {
    #[command(flatten)]
    secret: One,
    /// The repository's SSH, HTTPS or HTTP address
    #[arg(long)]
    url: String,
    /// The user name for basic authentication
    #[arg(short, long, requires = "password", value_parser = NonEmptyStringValueParser::new())]
    username: Option<String>,
    /// The password or token for basic authentication, or the passphrase of an SSH key
    #[arg(short, long, allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    password: Option<String>,
    /// A token for bearer authentication
    #[arg(long, value_name = "TOKEN", conflicts_with_all = ["username", "password"], value_parser = NonEmptyStringValueParser::new())]
    bearer_token: Option<String>,
    /// A PEM file of certificate authorities to trust
    #[arg(long, value_name = "FILE")]
    ca_crt_file: Option<PathBuf>,
    #[command(flatten)]
    key: DeployKey,
}

impl Args {
    pub(super) fn content(&self) -> anyhow::Result<Content> {
        let data = match self.url.split_once("://") {
            Some(("ssh", _)) => {
                ensure!(
                    self.bearer_token.is_none() && self.ca_crt_file.is_none(),
                    Misuse("--bearer-token and --ca-crt-file do not apply to an ssh:// address".into())
                );
                self.key.secret(&self.url, self.password.as_deref())?
            }
            Some(("http" | "https", _)) => self.for_http()?,
            _ => bail!(Misuse("--url must be an address that starts with ssh://, https:// or http://".into())),
        };
        Ok(Content { name: self.secret.name.clone(), secret_type: None, data })
    }

    fn for_http(&self) -> anyhow::Result<BTreeMap<&'static str, String>> {
        ensure!(self.key.private_key_file.is_none(), Misuse("--private-key-file needs an ssh:// address".into()));
        ensure!(
            self.username.is_some() || self.bearer_token.is_some(),
            Misuse("give --username with --password, or --bearer-token".into())
        );
        let ca = self.ca_crt_file.as_ref().map(|file| read_file("--ca-crt-file", file)).transpose()?;
        let values = [
            ("username", &self.username),
            ("password", &self.password),
            ("bearerToken", &self.bearer_token),
            ("ca.crt", &ca),
        ];
        let data = values.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect();
        Credentials::from_secret(&as_read(&data)).context("the flags would not make a valid Secret")?;
        Ok(data)
    }
}
