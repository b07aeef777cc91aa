//! Credentials from a Secret with Flux's keys.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::percent_decode_str;
use reqwest::header::HeaderValue;
use url::Url;

use crate::github::App;
use crate::{Error, ErrorKind, Transport};

/// How to prove who we are, and how to reach the server. The default is anonymous. It cannot be printed.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Credentials {
    username: Vec<u8>,
    password: Vec<u8>,
    bearer_token: Vec<u8>,
    /// An SSH key, of which `password` is the passphrase.
    identity: Vec<u8>,
    known_hosts: Vec<u8>,
    /// Without `known_hosts`, any SSH server is taken for the right one.
    trusts_any_host: bool,
    github_app: Option<App>,
    transport: Transport,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

impl Credentials {
    /// Reads a Secret's decoded `data`. An empty key counts as absent, and `bearerToken` wins over `username`.
    pub fn from_secret(data: &BTreeMap<String, Vec<u8>>) -> Result<Self, Error> {
        let present = |key: &str| data.get(key).filter(|value| !value.is_empty());
        let mut credentials = Self {
            identity: present("identity").cloned().unwrap_or_default(),
            known_hosts: present("known_hosts").cloned().unwrap_or_default(),
            github_app: App::from_secret(data)?,
            transport: Transport::default().with_certificates(data)?,
            ..Self::default()
        };
        if let Some(token) = present("bearerToken") {
            credentials.bearer_token = token.trim_ascii().to_vec();
        } else {
            credentials.username = present("username").cloned().unwrap_or_default();
            credentials.password = present("password").cloned().unwrap_or_default();
        }
        Ok(credentials)
    }

    /// Reads a Secret's decoded `data` by the keys of Carvel's vendir, for which `ssh-knownhosts` is optional.
    pub fn from_vendir_secret(data: &BTreeMap<String, Vec<u8>>) -> Result<Self, Error> {
        const KEYS: [&str; 4] = ["username", "password", "ssh-privatekey", "ssh-knownhosts"];
        crate::carvel::check_keys(data, &KEYS)?;
        let [username, password, identity, known_hosts] = KEYS.map(|key| data.get(key).cloned());
        let trusts_any_host = known_hosts.is_none();
        let [username, password, identity, known_hosts] =
            [username, password, identity, known_hosts].map(Option::unwrap_or_default);
        Ok(Self { username, password, identity, known_hosts, trusts_any_host, ..Self::default() })
    }

    pub(crate) fn login(username: &str, password: &str) -> Self {
        Self { username: username.into(), password: password.into(), ..Self::default() }
    }

    pub(crate) fn bearer(token: &str) -> Self {
        Self { bearer_token: token.into(), ..Self::default() }
    }

    /// Whether the Secret describes a GitHub App, whose tokens then stand in for any other credentials.
    pub fn is_github_app(&self) -> bool {
        self.github_app.is_some()
    }

    pub(crate) fn github_app(&self) -> Option<&App> {
        self.github_app.as_ref()
    }

    /// The SSH key, its passphrase and `known_hosts`, which is empty if any server will do.
    pub(crate) fn for_ssh(&self) -> Result<[&[u8]; 3], Error> {
        if self.identity.is_empty() || (self.known_hosts.is_empty() && !self.trusts_any_host) {
            return Err(invalid(
                "SSH needs a Secret with a private key as `identity` and the server's key in `known_hosts`; \
                 `bowline create secret git` makes one. For an App the keys are `ssh-privatekey` and `ssh-knownhosts`",
            ));
        }
        Ok([&self.identity, &self.password, &self.known_hosts])
    }

    /// Replaces the transport, which `from_secret` takes from the Secret's certificates.
    #[must_use]
    pub fn with_transport(self, transport: Transport) -> Self {
        Self { transport, ..self }
    }

    pub fn transport(&self) -> &Transport {
        &self.transport
    }

    /// Takes from the URL whichever of user name and password the Secret lacks.
    pub(crate) fn completed_by(&self, url: &Url) -> Self {
        let or_url = |own: &[u8], text| if own.is_empty() { percent_decode_str(text).collect() } else { own.to_vec() };
        Self {
            username: or_url(&self.username, url.username()),
            password: or_url(&self.password, url.password().unwrap_or_default()),
            ..self.clone()
        }
    }

    /// The `Authorization` header; `None` when anonymous.
    pub(crate) fn authorization(&self) -> Result<Option<HeaderValue>, Error> {
        let value = match (&self.bearer_token[..], &self.username[..], &self.password[..]) {
            ([], [], []) => return Ok(None),
            ([], [], _) => return Err(invalid("there is a password but no user name; add `username` to the Secret")),
            ([], _, _) => format!("Basic {}", self.basic()).into_bytes(),
            (token, [], []) => [b"Bearer ", token].concat(),
            _ => return Err(invalid("there are both a `bearerToken` and credentials in the URL; remove one")),
        };
        let mut header = HeaderValue::from_bytes(&value)
            .map_err(|_| invalid("the Secret's `bearerToken` holds a line break or control character; remove it"))?;
        header.set_sensitive(true);
        Ok(Some(header))
    }

    /// Every form in which a server might echo these credentials.
    pub(crate) fn secrets(&self) -> Vec<String> {
        // A user name is often a token, but a short one is a word that messages need.
        let token_as_name = self.password.is_empty() || self.username.len() >= 16;
        let basic = (!self.username.is_empty()).then(|| self.basic());
        let values = [Some(&self.bearer_token), Some(&self.password), token_as_name.then_some(&self.username)];
        let texts = values.into_iter().flatten().map(|value| String::from_utf8_lossy(value.trim_ascii()).into_owned());
        basic.into_iter().chain(texts).chain(self.transport.secrets()).filter(|secret| !secret.is_empty()).collect()
    }

    /// What to do when the server turns these credentials down.
    pub(crate) fn advice(&self) -> &'static str {
        if self.username.ends_with(b"\n") || self.password.ends_with(b"\n") {
            "the user name or password ends with a line break, which is sent as part of it: remove that"
        } else if self.username.is_empty() && self.bearer_token.is_empty() && !self.identity.is_empty() {
            "the Secret holds an SSH key, which HTTP cannot use: use the repository's ssh:// URL"
        } else if self.username.is_empty() && self.bearer_token.is_empty() {
            "no credentials were given: provide a user name and password, or a bearer token"
        } else {
            "check that the credentials are current and may read it"
        }
    }

    fn basic(&self) -> String {
        STANDARD.encode([&self.username[..], b":", &self.password[..]].concat())
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Authentication, message)
}
