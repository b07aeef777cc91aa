//! `bowline create secret`

pub(in crate::commands) mod deploy_key;
mod git;
mod github_app;
mod helm;
mod oci;
mod proxy;
mod tls;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use bowline_manifest::Object;
use clap::builder::NonEmptyStringValueParser;
use serde_json::{Value, json};

use crate::globals::Globals;
use crate::output;
use crate::session::Session;

#[derive(clap::Subcommand)]
pub(super) enum Secret {
    /// Create or update a Secret with the credentials for a Git repository
    Git(git::Args),
    /// Create or update a Secret that describes a GitHub App
    Githubapp(github_app::Args),
    /// Create or update a Secret with the credentials for a Helm repository
    Helm(helm::Args),
    /// Create or update a Secret with the credentials for a registry
    Oci(oci::Args),
    /// Create or update a Secret with the address and credentials of a proxy
    Proxy(proxy::Args),
    /// Create or update a Secret with a certificate authority, a client certificate or both
    Tls(tls::Args),
}

/// What the flags of one kind of Secret amount to.
struct Content {
    name: String,
    /// The Secret's `type`; `None` leaves it out.
    secret_type: Option<&'static str>,
    data: BTreeMap<&'static str, String>,
}

impl Secret {
    pub(super) fn run(&self, args: &super::Args, globals: &Globals) -> anyhow::Result<()> {
        let Content { name, secret_type, data } = match self {
            Self::Git(git) => git.content()?,
            Self::Githubapp(app) => app.content()?,
            Self::Helm(helm) => helm.content()?,
            Self::Oci(oci) => oci.content(),
            Self::Proxy(proxy) => proxy.content()?,
            Self::Tls(tls) => tls.content()?,
        };
        let metadata = json!({"name": name, "namespace": globals.namespace_or_default()?});
        let secret = |field: &str, data: Value, secret_type: Option<&str>| {
            let mut json = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, field: data});
            if let Some(secret_type) = secret_type {
                json["type"] = secret_type.into();
            }
            Object::new(json).map(|mut secret| {
                args.label.iter().for_each(|(key, value)| secret.set_label(key, value));
                secret
            })
        };
        let readable = secret("stringData", json!(data), secret_type)?;
        if args.export {
            return output::print_documents([readable.json()]);
        }
        // Applied as `data`, because a key that is left out of `stringData` would stay.
        let encoded: BTreeMap<_, _> = data.iter().map(|(key, value)| (key, BASE64_STANDARD.encode(value))).collect();
        Session::run(globals, async |session| {
            let existing = session.find_object(&readable.id()).await?;
            // A Secret's type cannot change.
            let kept_type = existing.as_ref().and_then(|existing| existing.json()["type"].as_str());
            session.apply(&secret("data", json!(encoded), kept_type.or(secret_type))?).await?;
            output::success(format_args!(
                "{} {}",
                readable.id(),
                if existing.is_some() { "updated" } else { "created" }
            ));
            Ok(())
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Login {
    /// The user name for basic authentication
    #[arg(short, long, requires = "password", value_parser = NonEmptyStringValueParser::new())]
    username: Option<String>,
    /// The password or token for basic authentication
    #[arg(short, long, requires = "username", allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    password: Option<String>,
}

impl Login {
    pub(super) fn data(&self) -> BTreeMap<&'static str, String> {
        let values = [("username", &self.username), ("password", &self.password)];
        values.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect()
    }
}

/// `data` as the controller will read it from the Secret.
fn as_read(data: &BTreeMap<&'static str, String>) -> BTreeMap<String, Vec<u8>> {
    data.iter().map(|(key, text)| ((*key).to_owned(), text.clone().into_bytes())).collect()
}

/// The text of the file that `flag` names.
pub(in crate::commands) fn read_file(flag: &str, file: &Path) -> anyhow::Result<String> {
    let text = std::fs::read_to_string(file).with_context(|| format!("cannot read {flag} {}", file.display()))?;
    ensure!(!text.is_empty(), "{flag} {} is empty", file.display());
    Ok(text)
}
