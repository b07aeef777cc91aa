//! Signed requests to one origin, and what a refusal means.

use std::time::Duration;

use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::azure::{AzureAuthorizer, AzureCredential};
use object_store::client::{HttpRequest, HttpRequestBody};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::http::{Body, Session};
use crate::limits::{Budget, Deadline};
use crate::{Credentials, Error, ErrorKind, Fetcher, Transport};

const MAX_REDIRECTS: usize = 5;
/// Object stores shed load with errors that a client is expected to try again.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(400)];
/// For a page of a listing, or a token.
const MAX_DOCUMENT_BYTES: u64 = 32 << 20;

/// All but the characters that signatures leave as they are.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) enum Signer {
    Anonymous,
    Bearer(String),
    Aws { credential: AwsCredential, region: String },
    Azure { credential: AzureCredential, account: String },
}

pub(super) struct Server<'a> {
    session: Session<'a>,
    pub(super) signer: Signer,
    /// Sent with every request.
    pub(super) headers: HeaderMap,
    /// What to do when access is denied.
    pub(super) advice: &'static str,
    secrets: Vec<String>,
}

/// An answer other than success.
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    /// Where an S3 server says that the bucket is.
    pub(super) region: Option<String>,
    pub(super) error: Error,
}

impl<'a> Server<'a> {
    pub(super) fn open(
        fetcher: &'a Fetcher,
        url: &str,
        transport: &Transport,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let credentials = Credentials::default().with_transport(transport.clone());
        Ok(Self {
            session: Session::open(&fetcher.clients, url, &credentials, timeout)?,
            signer: Signer::Anonymous,
            headers: HeaderMap::new(),
            advice: "check that the credentials are current, and may list the bucket and read its objects",
            secrets: Vec::new(),
        })
    }

    pub(super) fn url(&self) -> &Url {
        self.session.url()
    }

    pub(super) fn restart_clock(&mut self, timeout: Duration) {
        self.session.deadline = Deadline::after(timeout);
    }

    /// Keeps a value out of all errors, in the forms in which it may travel.
    pub(super) fn conceal(&mut self, secret: &str) {
        let forms = [secret.to_owned(), escape(secret), form_urlencoded::byte_serialize(secret.as_bytes()).collect()];
        self.secrets.extend(forms.into_iter().filter(|form| !form.is_empty()));
    }

    /// Makes an error fit to leave the crate.
    pub(super) fn explain(&self, error: Error) -> Error {
        let conceal = |message: String| self.secrets.iter().fold(message, |text, secret| text.replace(secret, "***"));
        self.session.explain(error.map_message(conceal))
    }

    /// Follows redirects; another origin gets no signature.
    pub(super) fn get(&self, mut url: Url, headers: &HeaderMap) -> Result<Result<Body, Refusal>, Error> {
        for _ in 0..=MAX_REDIRECTS {
            let body = self.get_patiently(&url, headers)?;
            match body.redirect()? {
                Some(target) => url = target,
                None if body.status() == StatusCode::OK => return Ok(Ok(body)),
                None => return Ok(Err(self.refusal(body))),
            }
        }
        let message = format!("the server redirected more than {MAX_REDIRECTS} times; check spec.endpoint");
        Err(Error::new(ErrorKind::Server, message))
    }

    pub(super) fn document(&self, url: Url) -> Result<Vec<u8>, Error> {
        read_document(self.get(url, &HeaderMap::new())?.map_err(|refusal| refusal.error)?)
    }

    /// Posts to the server's own URL. A redirect is an error, because the form holds credentials.
    pub(super) fn post_form(&self, fields: &[(&str, &str)]) -> Result<Vec<u8>, Error> {
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let headers = [(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"))];
        let body = self.session.exchange(Method::POST, self.url(), headers.into_iter().collect(), Some(form.into()))?;
        if body.status() == StatusCode::OK {
            return read_document(body);
        }
        let Refusal { status, error, .. } = self.refusal(body);
        Err(if status.is_client_error() { Error::new(ErrorKind::Authentication, error.to_string()) } else { error })
    }

    fn get_patiently(&self, url: &Url, headers: &HeaderMap) -> Result<Body, Error> {
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            let outcome = self.session.exchange(Method::GET, url, self.signed(url, headers)?, None);
            let may_pass = match &outcome {
                Ok(body) => matches!(body.status().as_u16(), 429 | 500 | 502..=504),
                Err(error) => error.kind() == ErrorKind::Connection,
            };
            match pauses.next().filter(|_| may_pass) {
                Some(pause) => std::thread::sleep(pause),
                None => return outcome,
            }
        }
    }

    fn signed(&self, url: &Url, headers: &HeaderMap) -> Result<HeaderMap, Error> {
        let unsignable = |_| Error::new(ErrorKind::Server, "the request cannot be signed; check the object's key");
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        request.headers_mut().extend(self.headers.clone().into_iter().chain(headers.clone()));
        *request.uri_mut() = url.as_str().parse().map_err(|_| unsignable(()))?;
        let outcome = match &self.signer {
            _ if url.origin() != self.url().origin() => Ok(()),
            Signer::Anonymous => Ok(()),
            Signer::Bearer(token) => HeaderValue::try_from(format!("Bearer {token}"))
                .map(|value| drop(request.headers_mut().insert(AUTHORIZATION, value)))
                .map_err(drop),
            Signer::Aws { credential, region } => {
                AwsAuthorizer::new(credential, "s3", region).try_authorize(&mut request, None).map_err(drop)
            }
            Signer::Azure { credential, account } => {
                AzureAuthorizer::new(credential, account).try_authorize(&mut request).map_err(drop)
            }
        };
        outcome.map_err(unsignable)?;
        Ok(request.into_parts().0.headers)
    }

    fn refusal(&self, body: Body) -> Refusal {
        let (status, origin) = (body.status(), body.url().origin());
        let region = body.header("x-amz-bucket-region").map(str::to_owned);
        let complaint = Complaint::read(&body.limited(Budget::new(16 << 10, "bytes")).into_bytes().unwrap_or_default());
        let region = region.or(complaint.region.clone()).filter(|region| !region.is_empty());
        let elsewhere = origin != self.url().origin();
        let misplaced = match (&self.signer, &region) {
            (Signer::Aws { region: ours, .. }, Some(theirs)) => ours != theirs,
            _ => false,
        };
        let (kind, advice) = match status.as_u16() {
            _ if misplaced => {
                (ErrorKind::Server, &*format!("set spec.region to {}", region.as_deref().unwrap_or_default()))
            }
            401 | 403 if elsewhere => (
                ErrorKind::Authentication,
                "credentials are not sent to another origin after a redirect: use that address as spec.endpoint",
            ),
            401 | 403 => (ErrorKind::Authentication, self.advice),
            407 => (ErrorKind::Authentication, "check `username` and `password` in the proxy's Secret"),
            404 => {
                (ErrorKind::NotFound, "check spec.bucketName and spec.endpoint and, if it is private, the credentials")
            }
            _ => (ErrorKind::Server, "check the address, and the server's status and log"),
        };
        let server = if elsewhere { origin.ascii_serialization() } else { "the server".to_owned() };
        let error = Error::new(kind, format!("{server} answered {status}{}; {advice}", complaint.remark()));
        Refusal { status, region, error }
    }
}

/// The body of an error. Its other fields echo the request and its signature.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Complaint {
    code: String,
    message: String,
    region: Option<String>,
    /// A token service wraps it.
    error: Option<Box<Complaint>>,
}

impl Complaint {
    fn read(body: &[u8]) -> Self {
        if let Ok(json) = serde_json::from_slice::<Value>(body) {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            let message = json.get("error_description").unwrap_or(&json["error"]["message"]);
            return Self { code: text(&json["error"]), message: text(message), ..Self::default() };
        }
        // The reader recurses, and errors are not nested deeply.
        let shallow = body.iter().filter(|byte| **byte == b'<').count() < 100;
        let complaint: Self = shallow.then(|| quick_xml::de::from_reader(body).ok()).flatten().unwrap_or_default();
        match complaint.error {
            Some(inner) => *inner,
            None => complaint,
        }
    }

    /// Azure appends a request's id and time, which would make each retry look like news.
    fn remark(&self) -> String {
        let message = self.message.trim().lines().next().and_then(|line| line.split("Trace ID:").next()).unwrap_or("");
        let parts: Vec<_> = [self.code.trim(), message.trim()].into_iter().filter(|it| !it.is_empty()).collect();
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(": ")) }
    }
}

fn read_document(body: Body) -> Result<Vec<u8>, Error> {
    body.limited(Budget::new(MAX_DOCUMENT_BYTES, "bytes in one answer")).into_bytes()
}

/// `what` completes "the answer is not …". The parser's message is left out, since it may quote a token.
pub(super) fn parse_xml<T: DeserializeOwned>(document: &[u8], what: &str) -> Result<T, Error> {
    quick_xml::de::from_reader(document).map_err(|_| unreadable(what))
}

pub(super) fn unreadable(what: &str) -> Error {
    Error::corrupt(format_args!("the server's answer is not {what}"))
}

pub(super) fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// `url` with more path, which is already escaped.
pub(super) fn below(url: &Url, path: &str) -> Url {
    let mut below = url.clone();
    below.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
    below
}

/// `url` with a key whose slashes stay slashes.
pub(super) fn with_key(url: &Url, key: &str) -> Url {
    below(url, &key.split('/').map(escape).collect::<Vec<_>>().join("/"))
}

/// `url` with the parameters that are not empty. A space becomes `%20`, since servers disagree about `+`.
pub(super) fn with_query(url: &Url, parameters: &[(&str, &str)]) -> Url {
    let added = parameters.iter().filter(|(_, value)| !value.is_empty());
    let added = added.map(|(name, value)| format!("{}={}", escape(name), escape(value)));
    let query: Vec<_> = url.query().map(str::to_owned).into_iter().chain(added).collect();
    let mut url = url.clone();
    url.set_query(Some(query.join("&")).filter(|query| !query.is_empty()).as_deref());
    url
}
