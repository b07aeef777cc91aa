//! `bowline create source git`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_api::{Duration, GitProvider, GitRef, GitRepositorySpec, LocalRef};
use clap::builder::NonEmptyStringValueParser;

use super::Draft;
use super::secret::deploy_key::DeployKey;
use crate::flags::Misuse;
use crate::kinds::GIT;
use crate::operands::{One, object_name};
use crate::output;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    resource: One,
    /// The repository's SSH, HTTPS or HTTP address
    #[arg(long)]
    url: String,
    #[command(flatten)]
    reference: Reference,
    /// The user name for basic authentication
    #[arg(short, long, requires = "password", value_parser = NonEmptyStringValueParser::new())]
    username: Option<String>,
    /// The password or token for basic authentication, or the passphrase of an SSH key
    #[arg(short, long, allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    password: Option<String>,
    /// A PEM file of certificate authorities to trust
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// An existing Secret with the credentials
    #[arg(long, value_name = "NAME", value_parser = object_name, conflicts_with_all = ["username", "password", "ca_file", "private_key_file"])]
    secret_ref: Option<String>,
    #[command(flatten)]
    key: DeployKey,
    /// A Secret with the address and credentials of a proxy
    #[arg(long, value_name = "NAME", value_parser = object_name)]
    proxy_secret_ref: Option<String>,
    /// Fetch the submodules too
    #[arg(long)]
    recurse_submodules: bool,
    /// The only folders to check out
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    sparse_checkout_paths: Vec<String>,
    /// Patterns, as in .gitignore, of files to leave out
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    ignore_paths: Vec<String>,
    /// Who issues the credentials; generic and github are implemented
    #[arg(long, value_parser = |text: &str| serde_json::from_value::<GitProvider>(text.into()))]
    provider: Option<GitProvider>,
    /// Do not ask whether the SSH key has been added to the repository
    #[arg(short, long)]
    silent: bool,
    #[arg(from_global)]
    export: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct Reference {
    /// The branch to follow
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    branch: Option<String>,
    /// The tag to follow
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    tag: Option<String>,
    /// Follow the highest tag in this range of versions
    #[arg(long, value_name = "RANGE", value_parser = NonEmptyStringValueParser::new())]
    tag_semver: Option<String>,
    /// The full reference to follow, such as refs/pull/7/head
    #[arg(long, value_name = "REF", value_parser = NonEmptyStringValueParser::new())]
    ref_name: Option<String>,
    /// The commit to stay at
    #[arg(long, value_name = "HASH", value_parser = NonEmptyStringValueParser::new())]
    commit: Option<String>,
}

impl Reference {
    /// Keeps the flag that `flux create` prefers. A commit keeps its branch too.
    fn choose(&self) -> GitRef {
        let mut chosen = GitRef::default();
        let mut winner = None;
        for (flag, value, field) in [
            ("--commit", &self.commit, &mut chosen.commit),
            ("--ref-name", &self.ref_name, &mut chosen.name),
            ("--tag-semver", &self.tag_semver, &mut chosen.semver),
            ("--tag", &self.tag, &mut chosen.tag),
            ("--branch", &self.branch, &mut chosen.branch),
        ] {
            match (winner, flag) {
                _ if value.is_none() => {}
                (None, _) | (Some("--commit"), "--branch") => {
                    field.clone_from(value);
                    winner = Some(flag);
                }
                (Some(winner), _) => output::warning(format_args!("{flag} has no effect beside {winner}")),
            }
        }
        chosen
    }
}

impl Args {
    pub(super) fn draft(&self, interval: Duration, timeout: Option<Duration>) -> anyhow::Result<Draft> {
        let scheme = self.url.split_once("://").filter(|(_, rest)| !rest.is_empty()).map(|(scheme, _)| scheme);
        ensure!(
            matches!(scheme, Some("http" | "https" | "ssh")),
            Misuse("--url must be an address that starts with ssh://, https:// or http://".into())
        );
        let timeout = super::fetch_timeout(timeout)?;
        ensure!(
            self.provider != Some(GitProvider::Github) || self.secret_ref.is_some(),
            Misuse("--provider github needs --secret-ref; `bowline create secret githubapp` makes the Secret".into())
        );
        let credentials = if scheme == Some("ssh") { self.deploy_key()? } else { self.login()? };
        let own_secret = (!credentials.is_empty()).then(|| self.resource.name.clone());
        let spec = GitRepositorySpec {
            url: self.url.clone(),
            reference: Some(self.reference.choose()),
            interval,
            timeout,
            secret_ref: self.secret_ref.clone().or(own_secret).map(|name| LocalRef { name }),
            ignore: (!self.ignore_paths.is_empty()).then(|| self.ignore_paths.join("\n")),
            provider: self.provider,
            proxy_secret_ref: self.proxy_secret_ref.clone().map(|name| LocalRef { name }),
            recurse_submodules: self.recurse_submodules,
            sparse_checkout: self.sparse_checkout_paths.clone(),
            ..GitRepositorySpec::default()
        };
        if scheme == Some("http") && self.password.is_some() {
            output::warning("the password will travel unencrypted, because the address is not HTTPS");
        }
        Ok(Draft { credentials, ..Draft::new(&GIT, &self.resource.name, &spec)? })
    }

    fn deploy_key(&self) -> anyhow::Result<BTreeMap<&'static str, String>> {
        ensure!(self.ca_file.is_none(), Misuse("--ca-file does not apply to an ssh:// address".into()));
        ensure!(
            !self.export || (self.key.private_key_file.is_none() && self.password.is_none()),
            Misuse("--export prints no credentials; use `bowline create secret git` and --secret-ref".into())
        );
        if self.export || self.secret_ref.is_some() {
            return Ok(BTreeMap::new());
        }
        let data = self.key.secret(&self.url, self.password.as_deref())?;
        if !self.silent {
            output::confirm("Have you added the deploy key to the repository?", "--silent")?;
        }
        Ok(data.into_iter().map(|(key, value)| (key, BASE64_STANDARD.encode(value))).collect())
    }

    fn login(&self) -> anyhow::Result<BTreeMap<&'static str, String>> {
        ensure!(self.key.private_key_file.is_none(), Misuse("--private-key-file needs an ssh:// address".into()));
        ensure!(self.username.is_some() || self.password.is_none(), Misuse("--password needs --username".into()));
        let mut data = BTreeMap::new();
        for (key, value) in [("username", &self.username), ("password", &self.password)] {
            data.extend(value.as_ref().map(|value| (key, BASE64_STANDARD.encode(value))));
        }
        if let Some(file) = &self.ca_file {
            let bundle = std::fs::read(file).with_context(|| format!("cannot read --ca-file {}", file.display()))?;
            ensure!(!bundle.is_empty(), "--ca-file {} is empty", file.display());
            data.insert("ca.crt", BASE64_STANDARD.encode(bundle));
        }
        Ok(data)
    }
}
