//! Credentials for a registry, from Docker's configuration files and from pull secrets.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde::Deserialize;

use super::address::{OciAddress, canonical_registry};
use crate::{Error, ErrorKind};

/// How to prove to one registry who we are. It cannot be printed.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum RegistryLogin {
    #[default]
    Anonymous,
    Password {
        username: String,
        password: String,
    },
    /// Docker's `identitytoken`, which the registry's token service exchanges for access.
    RefreshToken(String),
    /// Docker's `registrytoken`, which the registry takes as it is.
    AccessToken(String),
}

impl fmt::Debug for RegistryLogin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegistryLogin").finish_non_exhaustive()
    }
}

type Entries = BTreeMap<String, Entry>;

#[derive(Deserialize)]
struct Config {
    #[serde(alias = "Auths")]
    auths: Option<Entries>,
}

#[derive(Deserialize)]
struct Entry {
    auth: Option<String>,
    #[serde(alias = "Username")]
    username: Option<String>,
    #[serde(alias = "Password")]
    password: Option<String>,
    identitytoken: Option<String>,
    registrytoken: Option<String>,
}

impl RegistryLogin {
    /// Reads a Secret's decoded `data`: `.dockerconfigjson`, `.dockercfg`, or `username` and `password`.
    /// `None` if it has nothing for `address`.
    pub fn from_secret(data: &BTreeMap<String, Vec<u8>>, address: &OciAddress) -> Result<Option<Self>, Error> {
        if let Some(config) = data.get(".dockerconfigjson") {
            return Self::from_docker_config(config, address);
        }
        if let Some(entries) = data.get(".dockercfg") {
            return closest(parse(entries)?, address);
        }
        let text = |key: &str| data.get(key).map(|value| String::from_utf8_lossy(value).into_owned());
        Ok(text("username").zip(text("password")).map(|(username, password)| Self::Password { username, password }))
    }

    /// As [`RegistryLogin::from_secret`], with the further keys of Carvel's vendir.
    pub fn from_vendir_secret(data: &BTreeMap<String, Vec<u8>>, address: &OciAddress) -> Result<Option<Self>, Error> {
        if data.contains_key(".dockerconfigjson") {
            return Self::from_secret(data, address);
        }
        crate::carvel::check_keys(data, &["hostname", "username", "password", "token", "identity-token"])?;
        let text = |key: &str| data.get(key).map(|value| String::from_utf8_lossy(value).trim().to_owned());
        if text("hostname").is_some_and(|host| closeness(&host, address).is_none()) {
            return Ok(None);
        }
        let token = text("token").map(Self::AccessToken).or_else(|| text("identity-token").map(Self::RefreshToken));
        Ok(token.or(Self::from_secret(data, address)?))
    }

    /// Reads the `auths` of Docker's `config.json`. `None` if it has nothing for `address`.
    pub fn from_docker_config(config: &[u8], address: &OciAddress) -> Result<Option<Self>, Error> {
        closest(parse::<Config>(config)?.auths.unwrap_or_default(), address)
    }

    /// The value that follows `Basic` in an `Authorization` header.
    pub(super) fn basic(&self) -> Option<String> {
        let Self::Password { username, password } = self else { return None };
        Some(STANDARD.encode(format!("{username}:{password}")))
    }

    /// Every form in which a server might echo these credentials.
    pub(super) fn secrets(&self) -> Vec<String> {
        let plain = match self {
            Self::Anonymous => vec![],
            // A user name is often a token, but a short one is a word that messages need.
            Self::Password { username, password } if password.is_empty() || username.len() >= 16 => {
                vec![password, username]
            }
            Self::Password { password: secret, .. } | Self::RefreshToken(secret) | Self::AccessToken(secret) => {
                vec![secret]
            }
        };
        self.basic().into_iter().chain(plain.into_iter().map(|secret| secret.trim().to_owned())).collect()
    }
}

/// serde's own message is left out, because it quotes values.
fn parse<T: for<'a> Deserialize<'a>>(json: &[u8]) -> Result<T, Error> {
    serde_json::from_str(&encoding_rs::UTF_8.decode(json).0).map_err(|error| {
        let (line, column) = (error.line(), error.column());
        invalid(format!("the Docker configuration is malformed at line {line}, column {column}"))
    })
}

/// The entry with the longest path wins, and then one whose host has no wildcard.
fn closest(entries: Entries, address: &OciAddress) -> Result<Option<RegistryLogin>, Error> {
    let mut matching: Vec<_> =
        entries.into_iter().filter_map(|(key, entry)| Some((closeness(&key, address)?, entry))).collect();
    matching.sort_by_key(|(closeness, _)| std::cmp::Reverse(*closeness));
    matching.into_iter().find_map(|(_, entry)| entry.into_login(address).transpose()).transpose()
}

/// Keys are written `host`, `*.domain`, `host/path` or `https://host/v1/`.
fn closeness(key: &str, address: &OciAddress) -> Option<(usize, bool)> {
    let key = key.trim().to_lowercase();
    let key = key.split_once("://").map_or(key.as_str(), |(_, rest)| rest);
    let (host, path) = key.split_once('/').unwrap_or((key, ""));
    let (wanted, actual) = (canonical_registry(host).split(['.', ':']), address.registry().split(['.', ':']));
    let same_host = wanted.clone().count() == actual.clone().count()
        && host.contains(':') == address.registry().contains(':')
        && wanted.zip(actual).all(|(wanted, actual)| match wanted.split_once('*') {
            Some((start, end)) => actual.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => wanted == actual,
        });
    let mut parts = path.split('/').filter(|part| !part.is_empty()).peekable();
    parts.next_if(|part| matches!(*part, "v1" | "v2"));
    let parts: Vec<_> = parts.collect();
    let is_below = address.path().split('/').collect::<Vec<_>>().starts_with(&parts);
    (same_host && is_below).then_some((parts.len(), !host.contains('*')))
}

impl Entry {
    fn into_login(self, address: &OciAddress) -> Result<Option<RegistryLogin>, Error> {
        let present = |field: Option<String>| field.filter(|value| !value.is_empty());
        let token = (present(self.registrytoken).map(RegistryLogin::AccessToken))
            .or(present(self.identitytoken).map(RegistryLogin::RefreshToken));
        if token.is_some() {
            return Ok(token);
        }
        let Some(auth) = present(self.auth) else {
            let password = self.password.unwrap_or_default();
            return Ok(present(self.username).map(|username| RegistryLogin::Password { username, password }));
        };
        // `base64` wraps long lines, and Go reads past that.
        let pair = STANDARD_NO_PAD.decode(auth.replace(['\r', '\n', '='], "")).ok();
        let pair = pair.and_then(|bytes| String::from_utf8(bytes).ok());
        let (username, password) = pair
            .as_deref()
            .and_then(|pair| pair.split_once(':'))
            .ok_or_else(|| invalid(format!("the `auth` for {} is not USER:PASSWORD in base64", address.registry())))?;
        Ok(Some(RegistryLogin::Password { username: username.to_owned(), password: password.to_owned() }))
    }
}

fn invalid(cause: String) -> Error {
    let advice = "write it again with `docker login` or `kubectl create secret docker-registry`";
    Error::new(ErrorKind::Authentication, format!("{cause}; {advice}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn login(auths: &Value, name: &str) -> Result<Option<RegistryLogin>, Error> {
        let address = OciAddress::parse(&format!("oci://{name}")).unwrap();
        RegistryLogin::from_docker_config(json!({"auths": auths}).to_string().as_bytes(), &address)
    }

    #[test]
    fn the_closest_entry_is_taken_and_none_of_another_registry() {
        let keys = ["r.example", "r.example/team", "r.example:5000", "*.r.example", "eu.r.example", "docker.io/v1/"];
        let auths: Value = keys.iter().map(|key| (format!("https://{key}"), json!({"registrytoken": key}))).collect();
        for (name, key) in [
            ("r.example/a", Some("r.example")),
            ("r.example/team/a", Some("r.example/team")),
            ("r.example/teammate", Some("r.example")),
            ("r.example:5000/team/a", Some("r.example:5000")),
            ("us.r.example/a", Some("*.r.example")),
            ("eu.r.example/a", Some("eu.r.example")),
            ("team/a", Some("docker.io/v1/")),
            ("r.example:5001/a", None),
            ("a.b.r.example/a", None),
            ("r.example.other/a", None),
        ] {
            assert_eq!(login(&auths, name).unwrap(), key.map(|key| RegistryLogin::AccessToken(key.into())), "{name}");
        }
    }

    #[test]
    fn every_spelling_of_a_password_is_read_and_none_is_quoted() {
        let expected = RegistryLogin::Password { username: "me".into(), password: "a:bc".into() };
        for entry in [
            json!({"auth": "bWU6YTpiYw=="}),
            json!({"auth": "bWU6\nYTpiYw", "email": null}),
            json!({"auth": "", "username": "me", "password": "a:bc"}),
        ] {
            assert_eq!(login(&json!({"r.example": entry}), "r.example/a").unwrap().as_ref(), Some(&expected));
        }
        assert_eq!(login(&json!({"r.example": {}}), "r.example/a").unwrap(), None);
        for entry in [json!("hunter2"), json!({"auth": "hunter2"})] {
            let message = login(&json!({"r.example": entry}), "r.example/a").unwrap_err().to_string();
            assert!(message.contains("docker login") && !message.contains("hunter2"), "{message}");
        }
    }
}
