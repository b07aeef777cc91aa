//! `bowline create secret githubapp`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context;
use bowline_source::Credentials;

use super::{Content, as_read, read_file};
use crate::operands::One;

#[derive(clap::Args)]
pub(in super::super) struct Args {
    #[command(flatten)]
    secret: One,
    /// The App's ID
    #[arg(long, value_name = "ID")]
    app_id: u64,
    /// The ID of the App's installation
    #[arg(long, value_name = "ID", required_unless_present = "app_installation_owner")]
    app_installation_id: Option<u64>,
    /// The organisation or user that has installed the App
    #[arg(long, value_name = "NAME", conflicts_with = "app_installation_id")]
    app_installation_owner: Option<String>,
    /// A PEM file with the App's private key
    #[arg(long, value_name = "FILE")]
    app_private_key: PathBuf,
    /// The address of the API of a GitHub Enterprise server
    #[arg(long, value_name = "URL")]
    app_base_url: Option<String>,
}

impl Args {
    pub(super) fn content(&self) -> anyhow::Result<Content> {
        let values = [
            ("githubAppID", Some(self.app_id.to_string())),
            ("githubAppInstallationID", self.app_installation_id.map(|id| id.to_string())),
            ("githubAppInstallationOwner", self.app_installation_owner.clone()),
            ("githubAppPrivateKey", Some(read_file("--app-private-key", &self.app_private_key)?)),
            ("githubAppBaseURL", self.app_base_url.clone()),
        ];
        let data: BTreeMap<_, _> = values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        Credentials::from_secret(&as_read(&data)).context("the flags would not make a valid Secret")?;
        Ok(Content { name: self.secret.name.clone(), secret_type: None, data })
    }
}
