//! `bowline create source git`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_api::{Duration, GitProvider, GitRef, GitRepositorySpec, LocalRef};
use clap::builder::NonEmptyStringValueParser;

use super::Draft;
use crate::flags::{Misuse, refused};
use crate::kinds::GIT;
use crate::operands::{One, object_name};
use crate::output;

const REFUSED: [&str; 7] = [
    "private-key-file",
    "proxy-secret-ref",
    "recurse-submodules",
    "sparse-checkout-paths",
    "ssh-ecdsa-curve",
    "ssh-key-algorithm",
    "ssh-rsa-bits",
];

#[derive(clap::Args)]
#[command(args = REFUSED.map(refused))]
pub(super) struct Args {
    #[command(flatten)]
    resource: One,
    /// The repository's HTTP or HTTPS address
    #[arg(long)]
    url: String,
    #[command(flatten)]
    reference: Reference,
    /// The user name for basic authentication
    #[arg(short, long, requires = "password", value_parser = NonEmptyStringValueParser::new())]
    username: Option<String>,
    /// The password or token for basic authentication
    #[arg(short, long, requires = "username", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    password: Option<String>,
    /// A PEM file of certificate authorities to trust
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// An existing Secret with the credentials
    #[arg(long, value_name = "NAME", value_parser = object_name, conflicts_with_all = ["username", "password", "ca_file"])]
    secret_ref: Option<String>,
    /// Patterns, as in .gitignore, of files to leave out
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    ignore_paths: Vec<String>,
    /// Who issues the credentials; only generic is implemented
    #[arg(long, value_parser = |text: &str| serde_json::from_value::<GitProvider>(text.into()))]
    provider: Option<GitProvider>,
    /// Ask no questions; over HTTP there are none
    #[arg(short, long)]
    silent: bool,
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
            Misuse("--url must be an address that starts with https:// or http://".into())
        );
        ensure!(
            timeout.is_none_or(|timeout| timeout < Duration::from_secs(3600)),
            Misuse("--fetch-timeout must be less than an hour".into())
        );
        let credentials = self.credentials()?;
        let own_secret = (!credentials.is_empty()).then(|| self.resource.name.clone());
        let spec = GitRepositorySpec {
            url: self.url.clone(),
            reference: Some(self.reference.choose()),
            interval,
            timeout: timeout.filter(|timeout| !timeout.to_std().is_zero()),
            secret_ref: self.secret_ref.clone().or(own_secret).map(|name| LocalRef { name }),
            ignore: (!self.ignore_paths.is_empty()).then(|| self.ignore_paths.join("\n")),
            provider: self.provider,
            ..GitRepositorySpec::default()
        };
        if scheme == Some("http") && self.password.is_some() {
            output::warning("the password will travel unencrypted, because the address is not HTTPS");
        }
        Ok(Draft { credentials, ..Draft::new(&GIT, &self.resource.name, &spec)? })
    }

    fn credentials(&self) -> anyhow::Result<BTreeMap<&'static str, String>> {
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
