//! HTTP to the API server: bounded concurrency, time limits and retries.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{Method, Request, Response};
use kube::client::Body;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::error::root_cause;
use crate::{Error, Refusal};

/// Permits are granted first come, first served, so a huge unit cannot starve the others.
const REQUESTS_IN_FLIGHT: usize = 16;
/// Just past the server's own limit, so that its answer wins where there is one.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(65);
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

    fn request(&self) -> Result<Request<Body>, Error> {
        let builder = Request::builder()
            .method(&self.method)
            .uri(&self.path)
            .header(ACCEPT, self.accept)
            .header(USER_AGENT, concat!("bowline/", env!("CARGO_PKG_VERSION")));
        match &self.body {
            Some((media_type, bytes)) => builder.header(CONTENT_TYPE, *media_type).body(bytes.clone().into()),
            None => builder.body(Bytes::new().into()),
        }
        .map_err(|error| Error::BadName(format!("cannot request {}: {error}", self.path)))
    }
}

pub(crate) struct Transport {
    client: kube::Client,
    server: String,
    permits: Semaphore,
}

impl Transport {
    pub(crate) fn new(client: kube::Client, server: String) -> Self {
        Self { client, server, permits: Semaphore::new(REQUESTS_IN_FLIGHT) }
    }

    pub(crate) fn server(&self) -> &str {
        &self.server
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
        Error::Unreachable { server: self.server.clone(), cause: root_cause(error) }
    }

    async fn exchange(&self, call: &Call) -> Result<Response<Bytes>, Error> {
        let _permit = self.permits.acquire().await;
        self.within_timeout(async { self.collect(self.send(call).await?).await }).await
    }

    async fn send(&self, call: &Call) -> Result<Response<Body>, Error> {
        self.client.send(call.request()?).await.map_err(|error| self.unreachable(&error))
    }

    async fn collect(&self, response: Response<Body>) -> Result<Response<Bytes>, Error> {
        let (head, body) = response.into_parts();
        Ok(Response::from_parts(head, body.collect_bytes().await.map_err(|error| self.unreachable(&error))?))
    }

    async fn within_timeout<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        tokio::time::timeout(REQUEST_TIMEOUT, work).await.unwrap_or_else(|elapsed| Err(self.unreachable(&elapsed)))
    }
}

fn refusal(response: &Response<Bytes>) -> Error {
    Error::Refused(Refusal::from_body(response.status().as_u16(), response.body()))
}

fn retry_after(response: &Response<Bytes>) -> Option<Duration> {
    response.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs)
}
