//! HTTP to the API server: bounded concurrency, time limits and retries.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{HeaderValue, Method, Request, Response};
use http_body_util::{BodyExt as _, Limited};
use kube::client::Body;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::error::root_cause;
use crate::{Error, Fence, Refusal};

/// Permits are granted first come, first served, so a huge unit cannot starve the others.
const REQUESTS_IN_FLIGHT: usize = 16;
/// Just past the server's own limit, so that its answer wins where there is one.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(65);
/// Just past the longest that one admission webhook may take.
const FOREIGN_TIMEOUT: Duration = Duration::from_secs(35);
/// A request to a foreign server that fails after this long makes the others fail at once for as long again.
/// Otherwise each object of a unit would wait out the time limit in turn.
const STALL: Duration = Duration::from_secs(10);
/// Far above a page of the largest objects that are seen in practice.
const FOREIGN_ANSWER_BYTES: usize = 256 << 20;
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A request that can be sent more than once. Every write that Bowline makes is idempotent or has a precondition.
pub(crate) struct Call {
    method: Method,
    path: String,
    accept: &'static str,
    body: Option<(&'static str, Bytes)>,
}

impl Call {
    pub(crate) fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), accept: "application/json", body: None }
    }

    pub(crate) fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path)
    }

    pub(crate) fn accept(mut self, media_types: &'static str) -> Self {
        self.accept = media_types;
        self
    }

    pub(crate) fn body(mut self, media_type: &'static str, json: &Value) -> Self {
        self.body = Some((media_type, json.to_string().into()));
        self
    }

    /// A dry run, or a question about an identity.
    fn stores_nothing(&self) -> bool {
        let reviews = ["/apis/authentication.k8s.io/", "/apis/authorization.k8s.io/"];
        self.path.ends_with("&dryRun=All") || reviews.iter().any(|group| self.path.starts_with(group))
    }

    fn request(&self, user: Option<&HeaderValue>) -> Result<Request<Body>, Error> {
        let mut builder = Request::builder()
            .method(&self.method)
            .uri(&self.path)
            .header(ACCEPT, self.accept)
            .header(USER_AGENT, concat!("bowline/", env!("CARGO_PKG_VERSION")));
        if let Some(user) = user {
            builder = builder.header("Impersonate-User", user);
        }
        match &self.body {
            Some((media_type, bytes)) => builder.header(CONTENT_TYPE, *media_type).body(bytes.clone().into()),
            None => builder.body(Bytes::new().into()),
        }
        .map_err(|error| Error::BadName(format!("cannot request {}: {error}", self.path)))
    }
}

/// Who chose the server.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trust {
    /// Whoever runs this process.
    Own,
    /// The author of a resource.
    Foreign,
}

struct Line {
    client: kube::Client,
    server: String,
    trust: Trust,
    permits: Semaphore,
    stalled: Mutex<Option<(Instant, Error)>>,
}

#[derive(Clone)]
pub(crate) struct Transport {
    line: Arc<Line>,
    /// Whom every request impersonates.
    user: Option<HeaderValue>,
    pub(crate) fence: Option<Fence>,
}

impl Transport {
    pub(crate) fn new(client: kube::Client, server: String, trust: Trust) -> Self {
        let (permits, stalled) = (Semaphore::new(REQUESTS_IN_FLIGHT), Mutex::default());
        Self { line: Arc::new(Line { client, server, trust, permits, stalled }), user: None, fence: None }
    }

    pub(crate) fn as_user(&self, user: Option<HeaderValue>) -> Self {
        Self { user, ..self.clone() }
    }

    pub(crate) fn behind(&self, fence: Option<Fence>) -> Self {
        Self { fence, ..self.clone() }
    }

    pub(crate) fn apart(&self) -> Self {
        Self {
            line: Self::new(self.line.client.clone(), self.line.server.clone(), self.line.trust).line,
            ..self.clone()
        }
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.line.permits.available_permits() <= REQUESTS_IN_FLIGHT * 2 / 3
    }

    /// How large an answer or a watch's event may be.
    pub(crate) fn answer_limit(&self) -> usize {
        if self.line.trust == Trust::Own { usize::MAX } else { FOREIGN_ANSWER_BYTES }
    }

    pub(crate) fn server(&self) -> &str {
        &self.line.server
    }

    /// Sends the call, repeating it after throttling, a server fault or a lost connection.
    pub(crate) async fn json(&self, call: &Call) -> Result<Value, Error> {
        let mut attempt = 1;
        loop {
            let (error, asked_pause) = match self.exchange(call).await {
                Ok(response) if response.status().is_success() => {
                    return serde_json::from_slice(response.body()).map_err(|it| Error::Malformed(it.to_string()));
                }
                Ok(response) => (refusal(&response), retry_after(&response)),
                Err(error) => (error, None),
            };
            let passing =
                matches!(error, Error::Unreachable { .. }) || error.refusal().is_some_and(Refusal::is_passing);
            if !passing || attempt == ATTEMPTS {
                return Err(error);
            }
            let backoff = (FIRST_PAUSE * 2u32.pow(attempt - 1)).mul_f64(0.5 + fastrand::f64());
            tokio::time::sleep(asked_pause.unwrap_or(backoff).min(LONGEST_PAUSE)).await;
            attempt += 1;
        }
    }

    /// Opens a long response. It takes no permit and is not repeated.
    pub(crate) async fn stream(&self, call: &Call) -> Result<Body, Error> {
        self.within_timeout(async {
            let response = self.send(call).await?;
            if response.status().is_success() {
                return Ok(response.into_body());
            }
            Err(refusal(&self.collect(response).await?))
        })
        .await
    }

    pub(crate) fn unreachable(&self, error: &dyn std::error::Error) -> Error {
        Error::Unreachable { server: self.line.server.clone(), cause: root_cause(error) }
    }

    async fn exchange(&self, call: &Call) -> Result<Response<Bytes>, Error> {
        let _permit = self.line.permits.acquire().await;
        match self.fence.as_ref().filter(|_| call.method != Method::GET) {
            Some(fence) if !fence.is_read_only => fence.pass().await,
            Some(_) if !call.stores_nothing() => {
                return Err(Error::BadName(format!("a preview does not {} {}", call.method, call.path)));
            }
            _ => {}
        }
        if let Some((_, error)) = self.line.stalled.lock().as_ref().filter(|(since, _)| since.elapsed() < STALL) {
            return Err(error.clone());
        }
        let began = Instant::now();
        let answer = self.within_timeout(async { self.collect(self.send(call).await?).await }).await;
        if let (Err(error), Trust::Foreign, true) = (&answer, self.line.trust, began.elapsed() >= STALL) {
            *self.line.stalled.lock() = Some((Instant::now(), error.clone()));
        }
        answer
    }

    async fn send(&self, call: &Call) -> Result<Response<Body>, Error> {
        self.line.client.send(call.request(self.user.as_ref())?).await.map_err(|error| self.unreachable(&error))
    }

    async fn collect(&self, response: Response<Body>) -> Result<Response<Bytes>, Error> {
        let (head, body) = response.into_parts();
        let body = Limited::new(body, self.answer_limit()).collect().await;
        Ok(Response::from_parts(head, body.map_err(|error| self.unreachable(&*error))?.to_bytes()))
    }

    async fn within_timeout<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let limit = if self.line.trust == Trust::Own { REQUEST_TIMEOUT } else { FOREIGN_TIMEOUT };
        tokio::time::timeout(limit, work).await.unwrap_or_else(|elapsed| Err(self.unreachable(&elapsed)))
    }
}

fn refusal(response: &Response<Bytes>) -> Error {
    Error::Refused(Refusal::from_body(response.status().as_u16(), response.body()))
}

fn retry_after(response: &Response<Bytes>) -> Option<Duration> {
    response.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs)
}
