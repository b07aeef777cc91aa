//! The logins for Git, Helm repositories and registries: from flags, then variables, then the home folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use bowline_dialects::kluctl::Realm;
use bowline_dialects::kluctl::Service::{self, Git, Helm, Oci};
use bowline_kluctl_deploy::Login;
use clap::{Arg, ArgAction, ArgMatches, Command};

use super::environment::numbered;
use crate::flags::Misuse;
use crate::output;

pub(super) const HEADING: &str = "Credentials, where PLACE is HOST or HOST/PATH";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Text,
    File,
    Switch,
    /// `USER:PASSWORD`, or a token.
    Pair,
}

/// The service, the flag, the variable's last part, the key in a Secret, and what the value is.
const SETTINGS: [(Service, &str, &str, &str, Form); 22] = [
    (Git, "git-username", "USERNAME", "username", Form::Text),
    (Git, "git-password", "PASSWORD", "password", Form::Text),
    (Git, "git-ssh-key-file", "SSH_KEY", "identity", Form::File),
    (Git, "git-ssh-known-hosts-file", "", "known_hosts", Form::File),
    (Git, "git-ca-file", "CA_BUNDLE", "caFile", Form::File),
    (Helm, "helm-username", "USERNAME", "username", Form::Text),
    (Helm, "helm-password", "PASSWORD", "password", Form::Text),
    (Helm, "helm-creds", "", "", Form::Pair),
    (Helm, "helm-key-file", "KEY_FILE", "keyFile", Form::File),
    (Helm, "helm-cert-file", "CERT_FILE", "certFile", Form::File),
    (Helm, "helm-ca-file", "CA_FILE", "caFile", Form::File),
    (Helm, "helm-insecure-skip-tls-verify", "INSECURE_SKIP_TLS_VERIFY", "insecureSkipTlsVerify", Form::Switch),
    (Oci, "registry-username", "USERNAME", "username", Form::Text),
    (Oci, "registry-password", "PASSWORD", "password", Form::Text),
    (Oci, "registry-identity-token", "IDENTITY_TOKEN", "identityToken", Form::Text),
    (Oci, "registry-token", "TOKEN", "token", Form::Text),
    (Oci, "registry-creds", "", "", Form::Pair),
    (Oci, "registry-key-file", "KEY_FILE", "keyFile", Form::File),
    (Oci, "registry-cert-file", "CERT_FILE", "certFile", Form::File),
    (Oci, "registry-ca-file", "CA_FILE", "caFile", Form::File),
    (Oci, "registry-plain-http", "PLAIN_HTTP", "plainHttp", Form::Switch),
    (Oci, "registry-insecure-skip-tls-verify", "INSECURE_SKIP_TLS_VERIFY", "insecureSkipTlsVerify", Form::Switch),
];
const VARIABLES: [(Service, &str); 3] = [(Git, "KLUCTL_GIT"), (Helm, "KLUCTL_HELM"), (Oci, "KLUCTL_REGISTRY")];

/// The values of each flag of `SETTINGS`. They are not parsed by clap, whose errors would quote a password.
pub(super) struct CredentialFlags(Vec<Vec<String>>);

impl clap::Args for CredentialFlags {
    fn augment_args(command: Command) -> Command {
        command.args(SETTINGS.map(|(_, flag, _, _, form)| {
            let value = match form {
                Form::Text => "PLACE=TEXT",
                Form::File => "PLACE=FILE",
                Form::Switch => "PLACE",
                Form::Pair => "PLACE=USER:PASSWORD",
            };
            Arg::new(flag).long(flag).value_name(value).action(ArgAction::Append).help_heading(HEADING)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for CredentialFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let values = |flag| matches.get_many::<String>(flag).into_iter().flatten().cloned().collect();
        Ok(Self(SETTINGS.iter().map(|(_, flag, ..)| values(flag)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl CredentialFlags {
    pub(super) fn logins(&self) -> Result<Vec<Login>> {
        let mut logins = self.given()?;
        for (service, prefix) in VARIABLES {
            for variables in numbered(prefix) {
                logins.extend(from_variables(service, &variables)?);
            }
        }
        let Some(home) = env::home_dir() else { return Ok(logins) };
        logins.extend(git_credentials(&home).into_iter().chain(ssh_key(&home)).chain(docker_logins(&home)));
        let known_hosts = fs::read(home.join(".ssh/known_hosts")).unwrap_or_default();
        for login in logins.iter_mut().filter(|login| login.secret.contains_key("identity")) {
            login.secret.entry("known_hosts".into()).or_insert_with(|| known_hosts.clone());
        }
        Ok(logins)
    }

    fn given(&self) -> Result<Vec<Login>> {
        let mut logins = Vec::<Login>::new();
        for (&(service, flag, _, key, form), values) in SETTINGS.iter().zip(&self.0) {
            for text in values {
                let (place, value) = match text.split_once('=') {
                    Some(parts) => parts,
                    None if form == Form::Switch => (text.as_str(), "true"),
                    None => return Err(Misuse(format!("--{flag} takes HOST[/PATH]=VALUE")).into()),
                };
                let (host, path) = place.split_once('/').unwrap_or((place, ""));
                let new = login(service, host, path, secret(key, form, value)?);
                match logins.iter_mut().find(|login| login.realm == new.realm) {
                    Some(login) => login.secret.extend(new.secret),
                    None => logins.push(new),
                }
            }
        }
        Ok(logins)
    }
}

type Secret = BTreeMap<String, Vec<u8>>;

fn login(service: Service, host: &str, path: &str, secret: Secret) -> Login {
    Login { realm: Realm { service, host: host.to_owned(), path: path.to_owned() }, secret }
}

fn secret(key: &str, form: Form, value: &str) -> Result<Secret> {
    Ok(match (form, value.split_once(':')) {
        (Form::Pair, Some((user, password))) => {
            [("username".into(), user.into()), ("password".into(), password.into())].into()
        }
        (Form::Pair, None) => [("token".into(), value.into())].into(),
        (Form::File, _) => {
            let in_home = value.strip_prefix("~/").zip(env::home_dir()).map(|(rest, home)| home.join(rest));
            let file = in_home.unwrap_or_else(|| value.into());
            [(key.into(), fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?)].into()
        }
        (Form::Text | Form::Switch, _) => [(key.into(), value.into())].into(),
    })
}

fn from_variables(service: Service, variables: &BTreeMap<String, String>) -> Result<Option<Login>> {
    let repository = variables.get("REPOSITORY").and_then(|place| place.split_once('/'));
    let host = variables.get("HOST").map(|host| (host.as_str(), variables.get("PATH").map_or("", String::as_str)));
    let Some((host, path)) = repository.or(host) else { return Ok(None) };
    let mut data = Secret::new();
    for &(_, _, variable, key, form) in SETTINGS.iter().filter(|it| it.0 == service && !it.2.is_empty()) {
        data.extend(variables.get(variable).map(|value| secret(key, form, value)).transpose()?.unwrap_or_default());
    }
    data.extend(variables.get("PASS_CREDENTIALS_ALL").map(|value| ("passCredentialsAll".into(), value.clone().into())));
    Ok(Some(login(service, host, path, data)))
}

/// The file of Git's `store` helper: a URL with a user and a password on each line.
fn git_credentials(home: &Path) -> Vec<Login> {
    let text = fs::read_to_string(home.join(".git-credentials")).unwrap_or_default();
    let parse = |line: &str| {
        let url = url::Url::parse(line).ok()?;
        let decoded = |text: &str| percent_encoding::percent_decode_str(text).collect();
        let secret = [("username".into(), decoded(url.username())), ("password".into(), decoded(url.password()?))];
        Some(login(
            Git,
            &url[url::Position::BeforeHost..url::Position::AfterPort],
            url.path().trim_matches('/'),
            secret.into(),
        ))
    };
    text.lines().filter_map(parse).collect()
}

fn ssh_key(home: &Path) -> Option<Login> {
    let key =
        ["id_ed25519", "id_ecdsa", "id_rsa"].iter().find_map(|name| fs::read(home.join(".ssh").join(name)).ok())?;
    Some(login(Git, "*", "", [("identity".into(), key)].into()))
}

fn docker_logins(home: &Path) -> Vec<Login> {
    let folder = env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty());
    let file = folder.map_or_else(|| home.join(".docker"), PathBuf::from).join("config.json");
    let Some(config) = fs::read(&file).ok().filter(|config| !config.trim_ascii().is_empty()) else { return Vec::new() };
    let parsed: serde_json::Value = serde_json::from_slice(&config).unwrap_or_else(|error| {
        output::warning(format_args!("the logins in {} are not used: {error}", file.display()));
        serde_json::Value::Null
    });
    let servers = parsed["auths"].as_object().into_iter().flat_map(|auths| auths.keys());
    let hosts = servers.filter_map(|server| server.rsplit("://").next()?.split('/').next());
    let hosts = hosts.flat_map(|host| {
        if host == "index.docker.io" { vec![host, "docker.io", "registry-1.docker.io"] } else { vec![host] }
    });
    hosts.map(|host| login(Oci, host, "", [(".dockerconfigjson".into(), config.clone())].into())).collect()
}
