//! Requests to one repository under one deadline, with credentials bound to their origin.

use bytes::Bytes;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use reqwest::{Method, StatusCode};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::answer::Answer;
use super::challenge::{Challenge, TokenService};
use super::{OciSource, RegistryLogin};
use crate::http::{Clients, broken, is_loopback};
use crate::limits::{Budget, Deadline};
use crate::{Error, ErrorKind};

const MAX_REDIRECTS: usize = 10;
const MAX_PAGES: u64 = 10_000;
const LISTING_BYTES: u64 = 32 << 20;
const TOKEN_BYTES: u64 = 1 << 20;

pub(super) struct Request {
    method: Method,
    /// An absolute URL, or one relative to the repository.
    target: String,
    accept: Option<&'static str>,
    /// With its media type.
    body: Option<(String, Bytes)>,
}

impl Request {
    pub(super) fn new(method: Method, target: impl Into<String>) -> Self {
        Self { method, target: target.into(), accept: None, body: None }
    }

    pub(super) fn accepting(self, media_types: &'static str) -> Self {
        Self { accept: Some(media_types), ..self }
    }

    pub(super) fn carrying(self, media_type: &str, body: Bytes) -> Self {
        Self { body: Some((media_type.to_owned(), body)), ..self }
    }
}

pub(super) struct Client<'a> {
    clients: &'a Clients,
    source: OciSource,
    deadline: Deadline,
    /// Ends in `/v2/<repository>/`.
    base: Url,
    /// Whether the registry has answered, which settles the scheme.
    has_answered: bool,
    actions: &'static str,
    /// Absent until the registry asks.
    authorization: Option<HeaderValue>,
    /// The tokens issued so far.
    tokens: Vec<String>,
}

impl<'a> Client<'a> {
    pub(super) fn open(clients: &'a Clients, source: OciSource) -> Result<Self, Error> {
        let (base, deadline) = (base(&source, "https")?, Deadline::after(source.timeout));
        let (authorization, tokens) = Default::default();
        Ok(Self { clients, source, deadline, base, has_answered: false, actions: "pull", authorization, tokens })
    }

    /// From now on, tokens are requested for writing too.
    pub(super) fn ask_to_push(&mut self) {
        self.actions = "pull,push";
    }

    /// Follows redirects and answers a challenge. Any status may come back.
    pub(super) fn send(&mut self, request: &Request) -> Result<Answer, Error> {
        let answer = if self.has_answered { self.to_registry(request)? } else { self.first_contact(request)? };
        self.has_answered = true;
        // A server that was reached by a redirect does not get to say where credentials go.
        let is_challenge = answer.status() == StatusCode::UNAUTHORIZED && answer.url().origin() == self.base.origin();
        let authorization = match (Challenge::of(answer.headers()).filter(|_| is_challenge), &self.source.login) {
            (None, _) => None,
            (Some(_), RegistryLogin::AccessToken(token)) => Some(format!("Bearer {}", token.trim())),
            (Some(Challenge::Basic), login) => login.basic().map(|basic| format!("Basic {basic}")),
            (Some(Challenge::Bearer(service)), _) => Some(format!("Bearer {}", self.token(&service)?)),
        };
        match authorization.as_deref().map(sensitive).transpose()? {
            Some(new) if self.authorization.as_ref() != Some(&new) => {
                self.authorization = Some(new);
                self.to_registry(request)
            }
            _ => Ok(answer),
        }
    }

    /// As [`Client::send`], but any status other than 2xx is an error. `what` names the thing asked for.
    pub(super) fn expect(&mut self, request: &Request, what: &str) -> Result<Answer, Error> {
        let answer = self.send(request)?;
        if answer.status().is_success() {
            return Ok(answer);
        }
        if answer.url().origin() == self.base.origin() {
            return Err(self.refusal(answer, "the registry", what));
        }
        let server = answer.url().origin().ascii_serialization();
        let message = format!(
            "the registry sent the request for {what} on to {server}, which gets no credentials and answered {}; \
             check the registry's storage",
            answer.into_complaint()
        );
        Err(Error::new(ErrorKind::Server, message))
    }

    /// The body of a listing and of each page that follows it.
    pub(super) fn pages(&mut self, first: &str, what: &str) -> Result<Vec<Vec<u8>>, Error> {
        let listing = || Budget::new(LISTING_BYTES, "bytes in one listing");
        let (mut bytes, mut count) = (listing(), Budget::new(MAX_PAGES, "pages in one listing"));
        let (mut pages, mut next) = (Vec::new(), Some(first.to_owned()));
        while let Some(target) = next {
            count.spend(1)?;
            let answer = self.expect(&Request::new(Method::GET, target), what)?;
            next = answer.next_page()?.map(String::from);
            let page = answer.into_bytes(listing())?;
            bytes.spend(page.len() as u64)?;
            pages.push(page);
        }
        Ok(pages)
    }

    /// Makes an error fit to leave the crate: it gains the address, and loses any credentials that a server echoed.
    pub(super) fn explain(&self, error: Error) -> Error {
        const MAX_CHARACTERS: usize = 2000;
        let secrets = [self.source.login.secrets(), self.source.transport.secrets(), self.tokens.clone()].concat();
        error.map_message(|message| {
            let secrets = secrets.iter().filter(|secret| !secret.is_empty());
            let message = secrets.fold(message, |message, secret| message.replace(secret, "***"));
            let words: Vec<_> =
                message.split(|it: char| it.is_control() || it == ' ').filter(|it| !it.is_empty()).collect();
            format!(
                "oci://{}: {}",
                self.source.address,
                words.join(" ").chars().take(MAX_CHARACTERS).collect::<String>()
            )
        })
    }

    /// Tries TLS, and then plain HTTP where that is allowed.
    fn first_contact(&mut self, request: &Request) -> Result<Answer, Error> {
        let failure = match self.to_registry(request) {
            Err(error) if error.kind() == ErrorKind::Connection => error,
            outcome => return outcome,
        };
        if !self.source.insecure && !is_loopback(&self.base) {
            let hint = "a registry that speaks plain HTTP has to be marked as insecure";
            let hinted = |cause: String| if cause.contains("certificate") { cause } else { format!("{cause}; {hint}") };
            return Err(failure.map_message(hinted));
        }
        let secure = std::mem::replace(&mut self.base, base(&self.source, "http")?);
        match self.to_registry(request) {
            // This status is how a server that does speak TLS turns plain HTTP away.
            Ok(answer) if answer.status() != StatusCode::BAD_REQUEST => Ok(answer),
            Err(error) if error.kind() != ErrorKind::Connection => Err(error),
            _ => {
                self.base = secure;
                Err(failure)
            }
        }
    }

    fn to_registry(&self, request: &Request) -> Result<Answer, Error> {
        self.exchange(request, &self.base, self.authorization.as_ref())
    }

    /// Follows redirects. Only the origin of `home` is shown `authorization` and the client certificate.
    fn exchange(&self, request: &Request, home: &Url, authorization: Option<&HeaderValue>) -> Result<Answer, Error> {
        let mut url = home.join(&request.target).map_err(Error::corrupt)?;
        for _ in 0..=MAX_REDIRECTS {
            let is_home = url.origin() == home.origin();
            let transport = if is_home { &self.source.transport } else { &self.source.transport.anonymous() };
            let client = self.clients.for_url(&url, transport)?;
            // A request's own timeout runs until the end of the body, so a server that drips cannot outlast it.
            let mut builder = client.request(request.method.clone(), url).timeout(self.deadline.remaining()?);
            if let Some(authorization) = authorization.filter(|_| is_home) {
                builder = builder.header(AUTHORIZATION, authorization);
            }
            if let Some(accept) = request.accept {
                builder = builder.header(ACCEPT, accept);
            }
            if let Some((media_type, body)) = &request.body {
                builder =
                    builder.header(CONTENT_TYPE, media_type).header(CONTENT_LENGTH, body.len()).body(body.clone());
            }
            let response =
                builder.send().map_err(|error| broken(self.deadline, "the request failed", &error.without_url()))?;
            let answer = Answer { response, deadline: self.deadline };
            match if answer.status().is_redirection() { answer.location()? } else { None } {
                // The body of a POST may be a refresh token.
                Some(next) if request.method != Method::POST || next.origin() == home.origin() => url = next,
                _ => return Ok(answer),
            }
        }
        let message = format!("the registry redirected more than {MAX_REDIRECTS} times; check its settings");
        Err(Error::new(ErrorKind::Server, message))
    }

    fn token(&mut self, service: &TokenService) -> Result<String, Error> {
        let mut url = service.url(&self.base)?;
        let own_scope = format!("repository:{}:{}", self.source.address.path(), self.actions);
        let mut scopes = vec![own_scope.as_str()];
        scopes.extend(service.scopes.iter().map(String::as_str).filter(|scope| *scope != own_scope));
        let name = service.service.as_deref().map(|name| ("service", name));
        let request = if let RegistryLogin::RefreshToken(token) = &self.source.login {
            let form = form_urlencoded::Serializer::new(String::new())
                .extend_pairs([("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "bowline")])
                .extend_pairs(name)
                .append_pair("scope", &scopes.join(" "))
                .finish();
            Request::new(Method::POST, url.clone()).carrying("application/x-www-form-urlencoded", form.into())
        } else {
            url.query_pairs_mut().extend_pairs(scopes.iter().map(|scope| ("scope", scope))).extend_pairs(name);
            Request::new(Method::GET, url.clone())
        };
        let basic = self.source.login.basic().map(|basic| sensitive(&format!("Basic {basic}"))).transpose()?;
        let answer = self.exchange(&request, &url, basic.as_ref())?;
        let server = format!("the token service at {}", url.origin().ascii_serialization());
        if !answer.status().is_success() {
            // Whatever the status, nothing has been learned of what the repository holds.
            let refusal = self.refusal(answer, &server, "a token");
            let kind = if refusal.kind() == ErrorKind::NotFound { ErrorKind::Server } else { refusal.kind() };
            return Err(Error::new(kind, refusal.to_string()));
        }
        let body = answer.into_bytes(Budget::new(TOKEN_BYTES, "bytes in one token"))?;
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let token = ["access_token", "token"].iter().find_map(|key| body[key].as_str().filter(|it| !it.is_empty()));
        let token = token.ok_or_else(|| Error::corrupt(format_args!("{server} answered with no token")))?;
        self.tokens.push(token.to_owned());
        Ok(token.to_owned())
    }

    fn refusal(&self, answer: Answer, server: &str, what: &str) -> Error {
        let (kind, advice) = match answer.status() {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => (ErrorKind::Authentication, self.login_advice()),
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
                (ErrorKind::Authentication, "check the proxy's user name and password".to_owned())
            }
            StatusCode::NOT_FOUND => {
                (ErrorKind::NotFound, "check the address and the reference, or push it".to_owned())
            }
            StatusCode::TOO_MANY_REQUESTS => (ErrorKind::Server, "log in, or ask less often".to_owned()),
            _ => (ErrorKind::Server, "check the registry's status and log".to_owned()),
        };
        Error::new(kind, format!("asked for {what}, {server} answered {}; {advice}", answer.into_complaint()))
    }

    fn login_advice(&self) -> String {
        match &self.source.login {
            RegistryLogin::Anonymous => format!(
                "no credentials for {} were given: provide some, or check the repository's name",
                self.source.address.registry()
            ),
            RegistryLogin::Password { password, .. } if password.ends_with('\n') => {
                "the password ends with a line break, which is sent as part of it: remove that".to_owned()
            }
            _ => format!("check that the credentials are current and may {}", self.actions.replace(',', " and ")),
        }
    }
}

fn base(source: &OciSource, scheme: &str) -> Result<Url, Error> {
    let text = format!("{scheme}://{}/v2/{}/", source.address.registry(), source.address.path());
    Url::parse(&text).map_err(|error| Error::new(ErrorKind::InvalidUrl, format!("the URL is invalid: {error}")))
}

fn sensitive(value: &str) -> Result<HeaderValue, Error> {
    let mut header = HeaderValue::from_str(value).map_err(|_| {
        Error::new(ErrorKind::Authentication, "the token holds a line break or control character; remove it")
    })?;
    header.set_sensitive(true);
    Ok(header)
}
