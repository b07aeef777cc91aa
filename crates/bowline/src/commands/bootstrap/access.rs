//! How you reach the repository, and how the cluster is to.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use url::Url;

use crate::commands::create::secret::deploy_key::DeployKey;
use crate::commands::create::secret::read_file;
use crate::flags::Misuse;

#[derive(clap::Args)]
pub(super) struct Access {
    /// The repository's SSH or HTTPS address
    #[arg(long)]
    url: String,
    /// The user name for basic authentication, or for SSH
    #[arg(short, long, default_value = "git")]
    username: String,
    /// The password or token, or the passphrase of an SSH key
    #[arg(short, long, env = "GIT_PASSWORD", hide_env_values = true, allow_hyphen_values = true)]
    pub(super) password: Option<String>,
    /// Have the cluster fetch over HTTPS with the password, and not over SSH with a key
    #[arg(long, conflicts_with_all = ["private_key_file", "ssh_hostname"])]
    token_auth: bool,
    /// Send the password as a bearer token
    #[arg(long, requires = "password")]
    with_bearer_token: bool,
    /// Accept an http:// address
    #[arg(long)]
    allow_insecure_http: bool,
    /// A PEM file of certificate authorities to trust
    #[arg(long, value_name = "FILE")]
    pub(super) ca_file: Option<PathBuf>,
    /// The host and port at which the cluster reaches the repository over SSH
    #[arg(long, value_name = "HOST[:PORT]")]
    ssh_hostname: Option<String>,
    #[command(flatten)]
    pub(super) key: DeployKey,
}

impl Access {
    pub(super) fn check(&self) -> Result<(), Misuse> {
        let url = self.url()?;
        let misuse = |message: &str| Err(Misuse(message.to_owned()));
        match url.scheme() {
            _ if url.password().is_some() => misuse("--url would be committed; give the password with --password"),
            "http" if !self.allow_insecure_http => misuse("an http:// address needs --allow-insecure-http"),
            _ => self.cluster_url().map(drop),
        }
    }

    pub(super) fn url(&self) -> Result<Url, Misuse> {
        let url = Url::parse(&self.url).ok().filter(|url| ["ssh", "https", "http"].contains(&url.scheme()));
        let url = url.filter(|url| url.host_str().is_some_and(|host| !host.starts_with('-')));
        url.ok_or_else(|| Misuse("--url must be an address that starts with ssh://, https:// or http://".into()))
    }

    pub(super) fn is_ssh(&self) -> bool {
        self.url.starts_with("ssh:")
    }

    /// A port means nothing to another protocol, so it goes when that changes.
    pub(super) fn cluster_url(&self) -> Result<String, Misuse> {
        let url = self.url()?;
        let (host, path) = (url.host_str().unwrap_or_default(), url.path());
        let keeps_protocol = self.is_ssh() != self.token_auth;
        let port = url.port().filter(|_| keeps_protocol).map(|port| format!(":{port}")).unwrap_or_default();
        if self.token_auth {
            return Ok(format!("{}://{host}{port}{path}", if keeps_protocol { url.scheme() } else { "https" }));
        }
        let user = if self.is_ssh() && !url.username().is_empty() { url.username() } else { "git" };
        let user = if self.is_ssh() && self.username != "git" { &self.username } else { user };
        let url = format!("ssh://{user}@{}{path}", self.ssh_hostname.clone().unwrap_or(format!("{host}{port}")));
        Url::parse(&url).map(|_| url).map_err(|error| Misuse(format!("--ssh-hostname is not a host: {error}")))
    }

    /// The `Authorization` header for your own requests.
    pub(super) fn authorization(&self) -> Option<String> {
        let password = self.password.as_ref().filter(|_| !self.is_ssh())?;
        let basic = || format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{password}", self.username)));
        Some(if self.with_bearer_token { format!("Bearer {password}") } else { basic() })
    }

    pub(super) fn has_credentials(&self) -> bool {
        !self.token_auth || self.password.is_some() || self.ca_file.is_some()
    }

    pub(super) fn makes_a_key(&self) -> bool {
        !self.token_auth && self.key.private_key_file.is_none()
    }

    /// The data of the cluster's Secret.
    pub(super) fn secret(&self) -> anyhow::Result<BTreeMap<&'static str, String>> {
        if !self.token_auth {
            let passphrase = self.password.as_deref().filter(|_| self.is_ssh() && !self.makes_a_key());
            let (url, is_changed) = (self.cluster_url()?, !self.is_ssh());
            let secret = self.key.secret(&url, passphrase);
            let advice = || format!("without --token-auth, the cluster fetches {url} over SSH (see --ssh-hostname)");
            return if is_changed { secret.with_context(advice) } else { secret };
        }
        let mut data = BTreeMap::new();
        match self.password.clone() {
            Some(token) if self.with_bearer_token => data.extend([("bearerToken", token)]),
            Some(password) => data.extend([("username", self.username.clone()), ("password", password)]),
            None => {}
        }
        ensure!(data.values().all(|value| !value.is_empty()), Misuse("--username or --password is empty".into()));
        data.extend(
            self.ca_file.as_ref().map(|file| read_file("--ca-file", file)).transpose()?.map(|it| ("ca.crt", it)),
        );
        Ok(data)
    }
}
