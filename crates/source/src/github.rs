//! Installation tokens of a GitHub App.

use std::collections::BTreeMap;

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::{SignedDuration, Timestamp};
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject as _;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use crate::http::{Body, Session};
use crate::limits::{Budget, Deadline};
use crate::{Credentials, Error, ErrorKind, Fetcher};

/// A token lasts an hour. One with less than this left could expire in the middle of a fetch.
const MARGIN: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct App {
    id: u64,
    installation: Installation,
    private_key: Vec<u8>,
    api: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Installation {
    Id(u64),
    /// An organisation or a user.
    Owner(String),
}

#[derive(Clone, Deserialize)]
pub(crate) struct Token {
    token: String,
    expires_at: Timestamp,
}

impl App {
    /// `None` if the Secret has none of an App's keys.
    pub(crate) fn from_secret(data: &BTreeMap<String, Vec<u8>>) -> Result<Option<Self>, Error> {
        let text = |key: &str| {
            let value = data.get(key).map(|value| String::from_utf8_lossy(value.trim_ascii()).into_owned());
            value.filter(|value| !value.is_empty())
        };
        let number = |key| {
            let parsed = text(key).map(|text| text.parse()).transpose();
            parsed.map_err(|_| invalid(&format!("has a `{key}` that is not a number; copy it from the App's settings")))
        };
        let (id, private_key) = match (number("githubAppID")?, text("githubAppPrivateKey")) {
            (Some(id), Some(key)) => (id, key.into_bytes()),
            (None, None) => return Ok(None),
            _ => return Err(invalid("needs both `githubAppID` and `githubAppPrivateKey`; add the other")),
        };
        let installation = match (number("githubAppInstallationID")?, text("githubAppInstallationOwner")) {
            (Some(id), None) => Installation::Id(id),
            (None, Some(owner)) => Installation::Owner(owner),
            _ => return Err(invalid("needs just one of `githubAppInstallationID` and `githubAppInstallationOwner`")),
        };
        let api = text("githubAppBaseURL").unwrap_or_else(|| "https://api.github.com".to_owned());
        let app = Self { id, installation, private_key, api };
        app.key().map(|_| Some(app))
    }

    /// The user name and password that stand for the App, whose keys are in `own`.
    pub(crate) fn log_in(
        &self,
        fetcher: &Fetcher,
        own: &Credentials,
        deadline: Deadline,
    ) -> Result<Credentials, Error> {
        let _turn = fetcher.token_requests.wait_for(own.clone(), deadline)?;
        let token =
            match fetcher.tokens.get(own).filter(|token| token.expires_at.duration_since(Timestamp::now()) > MARGIN) {
                Some(token) => token,
                None => self.request_token(fetcher, own, deadline).map_err(|error| {
                    error.map_message(|cause| format!("cannot get a token for the GitHub App: {cause}"))
                })?,
            };
        fetcher.tokens.insert(own.clone(), token.clone(), 1);
        Ok(Credentials::login("x-access-token", &token.token).with_transport(own.transport().clone()))
    }

    fn request_token(&self, fetcher: &Fetcher, own: &Credentials, deadline: Deadline) -> Result<Token, Error> {
        #[derive(Deserialize)]
        struct Found {
            id: u64,
        }
        let credentials = Credentials::bearer(&self.jwt()?).with_transport(own.transport().clone());
        let session = Session::open(&fetcher.clients, &self.api, &credentials, deadline.remaining()?)?.until(deadline);
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/vnd.github+json"))]);
        let budget = || Budget::new(16 << 20, "bytes in an answer of GitHub");
        let find = |path: &[&str]| {
            session.get(below(session.url(), path), &headers, budget()).and_then(read::<Found>).map(|found| found.id)
        };
        let installation = match &self.installation {
            Installation::Id(id) => Ok(*id),
            Installation::Owner(owner) => find(&["orgs", owner, "installation"]).or_else(|error| match error.kind() {
                ErrorKind::NotFound => find(&["users", owner, "installation"]),
                _ => Err(error),
            }),
        };
        let token = installation.and_then(|id| {
            let url = below(session.url(), &["app", "installations", &id.to_string(), "access_tokens"]);
            session.post(&url, headers.clone(), Vec::new(), budget()).and_then(read)
        });
        token.map_err(|error| match session.explain(error) {
            error if error.kind() == ErrorKind::NotFound => {
                Error::new(ErrorKind::Authentication, format!("{error}; check that the App has this installation"))
            }
            error => error,
        })
    }

    fn jwt(&self) -> Result<String, Error> {
        // Backdated, and well within GitHub's ten minutes, because the clocks may differ either way.
        let now = Timestamp::now().as_second();
        let claims = json!({"iss": self.id.to_string(), "iat": now - 60, "exp": now + 300});
        let parts =
            [json!({"alg": "RS256", "typ": "JWT"}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
        let (signed, key) = (parts.join("."), self.key()?);
        let mut signature = vec![0; key.public_modulus_len()];
        key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature)
            .map_err(|_| invalid("has a `githubAppPrivateKey` that cannot sign; make a new key"))?;
        Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }

    fn key(&self) -> Result<RsaKeyPair, Error> {
        let key = match PrivateKeyDer::from_pem_slice(&self.private_key) {
            Ok(PrivateKeyDer::Pkcs1(key)) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
            Ok(PrivateKeyDer::Pkcs8(key)) => RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok(),
            _ => None,
        };
        key.ok_or_else(|| invalid("must hold an RSA key in PEM format as `githubAppPrivateKey`"))
    }
}

fn below(base: &Url, path: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    url
}

/// The parser's own error could quote a token.
fn read<T: DeserializeOwned>(body: Body) -> Result<T, Error> {
    serde_json::from_slice(&body.into_bytes()?)
        .map_err(|_| Error::new(ErrorKind::Server, "the answer is not from GitHub's API; check `githubAppBaseURL`"))
}

fn invalid(problem: &str) -> Error {
    Error::new(ErrorKind::Authentication, format!("the GitHub App's Secret {problem}"))
}
