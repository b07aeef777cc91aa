//! Requests under one deadline, with credentials bound to one origin.

pub(crate) mod address;
mod clients;
mod exchange;
mod post;
mod proxy;
mod tls;
mod transport;
mod tunnel;

use std::io::{self, Read};
use std::time::Duration;

use reqwest::blocking::Response;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Method, StatusCode};
use url::Url;

pub(crate) use self::clients::Clients;
pub use self::post::Answer;
pub use self::transport::Transport;
pub(crate) use self::transport::is_loopback;
use crate::limits::{Budget, Deadline};
use crate::{Credentials, Error, ErrorKind};

const MAX_REDIRECTS: usize = 10;

/// One operation on one URL.
pub(crate) struct Session<'a> {
    clients: &'a Clients,
    /// Has no user info.
    url: Url,
    credentials: Credentials,
    authorization: Option<HeaderValue>,
    pub(crate) deadline: Deadline,
}

impl<'a> Session<'a> {
    pub(crate) fn open(
        clients: &'a Clients,
        url: &str,
        credentials: &Credentials,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let url = address::parse(url)?;
        let credentials = credentials.completed_by(&url);
        Ok(Self {
            clients,
            url: address::without_user(url),
            authorization: credentials.authorization()?,
            credentials,
            deadline: Deadline::after(timeout),
        })
    }

    /// For a part of a longer operation.
    pub(crate) fn until(self, deadline: Deadline) -> Self {
        Self { deadline, ..self }
    }

    pub(crate) fn url(&self) -> &Url {
        &self.url
    }

    /// Follows redirects. Any final status but 2xx is an error.
    pub(crate) fn get(&self, mut url: Url, headers: &HeaderMap, budget: Budget) -> Result<Body, Error> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.send(Method::GET, &url, headers.clone(), None)?;
            let Some(location) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) else {
                return self.accept(response, budget);
            };
            url = redirect_target(&url, location)?;
        }
        let message = format!("the server redirected more than {MAX_REDIRECTS} times; check the URL");
        Err(Error::new(ErrorKind::Server, message))
    }

    /// Does not follow redirects. Any status but 2xx is an error.
    pub(crate) fn post(&self, url: &Url, headers: HeaderMap, body: Vec<u8>, budget: Budget) -> Result<Body, Error> {
        self.accept(self.send(Method::POST, url, headers, Some(body))?, budget)
    }

    /// Makes an error fit to leave the crate: it gains the URL, and loses any credentials that the server echoed.
    pub(crate) fn explain(&self, error: Error) -> Error {
        explain(error, &self.url, &self.credentials)
    }

    fn send(
        &self,
        method: Method,
        url: &Url,
        mut headers: HeaderMap,
        body: Option<Vec<u8>>,
    ) -> Result<Response, Error> {
        let client = if url.origin() == self.url.origin() {
            headers.extend(self.authorization.clone().map(|value| (AUTHORIZATION, value)));
            self.clients.for_url(url, self.credentials.transport())?
        } else {
            self.clients.for_url(url, &self.credentials.transport().anonymous())?
        };
        // A request's own timeout runs until the end of the body, so a server that drips cannot outlast it.
        let request = client.request(method, url.clone()).headers(headers).timeout(self.deadline.remaining()?);
        let request = if let Some(body) = body { request.body(body) } else { request };
        request.send().map_err(|error| broken(self.deadline, "the request failed", &error.without_url()))
    }

    fn accept(&self, response: Response, budget: Budget) -> Result<Body, Error> {
        let status = response.status();
        let body = Body { response, deadline: self.deadline, budget };
        if status.is_success() {
            return Ok(body);
        }
        let elsewhere = body.url().origin() != self.url.origin();
        let denied = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let (kind, advice) = match status {
            _ if denied && elsewhere => (
                ErrorKind::Authentication,
                "credentials are not sent to another origin after a redirect: use that address as the URL",
            ),
            _ if denied => (ErrorKind::Authentication, self.credentials.advice()),
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
                (ErrorKind::Authentication, "check `username` and `password` in the proxy's Secret")
            }
            StatusCode::NOT_FOUND | StatusCode::GONE => {
                (ErrorKind::NotFound, "check the URL and, if it is private, the credentials")
            }
            _ => (ErrorKind::Server, "check the server's status and log"),
        };
        let server = if elsewhere { body.url().origin().ascii_serialization() } else { "the server".to_owned() };
        let remark = body.remark().map(|remark| format!(" ({remark})")).unwrap_or_default();
        Err(Error::new(kind, format!("{server} answered {status}{remark}; {advice}")))
    }
}

/// An answer that fails once it passes its budget or the deadline.
pub(crate) struct Body {
    response: Response,
    deadline: Deadline,
    budget: Budget,
}

impl Body {
    pub(crate) fn new(response: Response, deadline: Deadline, budget: Budget) -> Self {
        Self { response, deadline, budget }
    }

    /// Where the answer came from, after redirects.
    pub(crate) fn url(&self) -> &Url {
        self.response.url()
    }

    pub(crate) fn has_type(&self, media_type: &str) -> bool {
        self.response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|value| value.as_bytes().starts_with(media_type.as_bytes()))
    }

    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// A short explanation in plain text, as Git hosts give. A long one is not cut, which could split a secret.
    fn remark(mut self) -> Option<String> {
        self.budget = Budget::new(400, "bytes");
        let bytes = self.has_type("text/plain").then(|| self.into_bytes().ok())??;
        Some(String::from_utf8_lossy(bytes.trim_ascii()).into_owned()).filter(|text| !text.is_empty())
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.deadline.remaining()?;
        let count =
            self.response.read(buffer).map_err(|error| broken(self.deadline, "the download broke off", &error))?;
        self.budget.spend(count as u64)?;
        Ok(count)
    }
}

/// As [`Session::explain`], for any URL.
pub(crate) fn explain(error: Error, url: &Url, credentials: &Credentials) -> Error {
    const MAX_CHARACTERS: usize = 1000;
    let mut secrets = credentials.secrets();
    secrets.extend(url.query().filter(|query| !query.is_empty()).map(str::to_owned));
    secrets.extend(url.query_pairs().map(|(_, value)| value.into_owned()).filter(|value| value.len() >= 8));
    error.map_message(|message| {
        let message = secrets.iter().fold(message, |message, secret| message.replace(secret, "***"));
        let printable = message.chars().map(|character| if character.is_control() { ' ' } else { character });
        format!("{}: {}", address::shown(url), printable.take(MAX_CHARACTERS).collect::<String>())
    })
}

pub(crate) fn redirect_target(from: &Url, location: &HeaderValue) -> Result<Url, Error> {
    let refused = |what: &str| Error::new(ErrorKind::Server, format!("the server redirected to {what}; check the URL"));
    let target = from.join(&String::from_utf8_lossy(location.as_bytes())).map_err(|_| refused("an invalid address"))?;
    match (from.scheme(), target.scheme()) {
        (_, "https") | ("http", "http") => Ok(address::without_user(target)),
        (_, "http") => Err(refused("plain HTTP, which is not followed from HTTPS")),
        _ => Err(refused("an address that is not HTTP or HTTPS")),
    }
}

pub(crate) fn broken(deadline: Deadline, what: &str, error: &(dyn std::error::Error + 'static)) -> Error {
    deadline.remaining().err().unwrap_or_else(|| {
        let cause = root_cause(error);
        let advice = if cause.contains("CertificateRequired") {
            "the server wants a client certificate: put it in the Secret as `tls.crt` and `tls.key`"
        } else if cause.contains("SOCKS") || cause.contains("tunnel") {
            "check the proxy and its credentials"
        } else if cause.contains("certificate") {
            "for a private authority, put its certificate in the Secret as `ca.crt`"
        } else {
            "check the URL, the network and the server"
        };
        Error::new(ErrorKind::Connection, format!("{what}: {cause}; {advice}"))
    })
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
