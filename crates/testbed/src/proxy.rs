//! A proxy in front of the API server that records requests and makes some of them fail.

use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::json;

use crate::Client;
use crate::cluster::Access;
use crate::server::Server;
use crate::tls::ServerCertificate;

/// A controller renews its Lease all the time. Those requests are struck, and then recorded, only by a rule that names them.
const LEASES: &str = "/leases";

/// A rule for which requests fail, and how. Unless narrowed, it fails every request before it is forwarded.
#[derive(Clone, Debug)]
pub struct Fault {
    status: StatusCode,
    is_after_forwarding: bool,
    method: Option<String>,
    path_part: String,
    spares_dry_runs: bool,
    chance: Option<(f64, fastrand::Rng)>,
    remaining: Option<usize>,
}

impl Fault {
    /// Answers with this status. A 429 carries `Retry-After: 1`.
    pub fn status(status: u16) -> Self {
        Self {
            status: StatusCode::from_u16(status).expect("an HTTP status"),
            is_after_forwarding: false,
            method: None,
            path_part: String::new(),
            spares_dry_runs: false,
            chance: None,
            remaining: None,
        }
    }

    /// The request takes effect, and only its answer is lost.
    pub fn after_forwarding(self) -> Self {
        Self { is_after_forwarding: true, ..self }
    }

    pub fn method(self, method: &str) -> Self {
        Self { method: Some(method.to_owned()), ..self }
    }

    /// Only requests whose path and query contain `part`.
    pub fn path(self, part: &str) -> Self {
        Self { path_part: part.to_owned(), ..self }
    }

    pub fn sparing_dry_runs(self) -> Self {
        Self { spares_dry_runs: true, ..self }
    }

    /// Only this share of the matching requests, drawn from `seed`.
    pub fn rate(self, share: f64, seed: u64) -> Self {
        Self { chance: Some((share, fastrand::Rng::with_seed(seed))), ..self }
    }

    /// Only the first `count` times.
    pub fn times(self, count: usize) -> Self {
        Self { remaining: Some(count), ..self }
    }

    fn strikes(&mut self, request: &ApiRequest) -> bool {
        let strikes = self.remaining != Some(0)
            && self.method.as_ref().is_none_or(|method| *method == request.method)
            && request.path.contains(&self.path_part)
            && (!request.path.contains(LEASES) || self.path_part.contains(LEASES))
            && !(self.spares_dry_runs && request.is_dry_run())
            && self.chance.as_mut().is_none_or(|(share, random)| random.f64() < *share);
        if let (true, Some(remaining)) = (strikes, &mut self.remaining) {
            *remaining -= 1;
        }
        strikes
    }
}

/// A request that passed a [`Proxy`].
#[derive(Clone, Debug)]
pub struct ApiRequest {
    pub method: String,
    /// With the query.
    pub path: String,
    /// Decoded lossily.
    pub body: String,
    /// What the client was told.
    pub status: u16,
    /// Whether a [`Fault`] struck it.
    pub was_faulted: bool,
}

impl ApiRequest {
    /// Whether it asks for a change that lasts.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && !self.is_dry_run()
    }

    pub fn is_dry_run(&self) -> bool {
        self.has_parameter("dryRun=All") || (self.method == "DELETE" && self.body.contains(r#""dryRun":["All"]"#))
    }

    pub fn is_watch(&self) -> bool {
        self.has_parameter("watch=true") || self.has_parameter("watch=1")
    }

    fn has_parameter(&self, parameter: &str) -> bool {
        self.path.split(['?', '&']).skip(1).any(|found| found == parameter)
    }
}

/// A loopback HTTPS proxy to an API server. Credentials pass through, and watches stream.
pub struct Proxy {
    server: Server,
    client: Client,
    relay: Arc<Relay>,
}

struct Relay {
    upstream: Access,
    faults: Mutex<Vec<Fault>>,
    requests: Mutex<Vec<ApiRequest>>,
}

impl Proxy {
    /// Starts a proxy whose kubeconfig has the identity of `upstream`.
    pub fn start(upstream: &Client) -> Self {
        let relay =
            Arc::new(Relay { upstream: upstream.access.clone(), faults: Mutex::default(), requests: Mutex::default() });
        let certificate = ServerCertificate::generate();
        let ca_pem = certificate.authority.pem();
        let server = Server::start(Router::new().fallback(handle).with_state(Arc::clone(&relay)), Some(certificate));
        let client = Client::new(Access::new(server.url(), ca_pem, upstream.token().to_owned()));
        Self { server, client, relay }
    }

    /// A client whose requests, and those made with its kubeconfig, pass this proxy.
    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn kubeconfig(&self) -> &std::path::Path {
        self.client.kubeconfig()
    }

    /// Adds a rule. The first rule that strikes a request decides.
    pub fn inject(&self, fault: Fault) {
        self.relay.faults.lock().push(fault);
    }

    pub fn clear_faults(&self) {
        self.relay.faults.lock().clear();
    }

    /// The requests answered since the start or the last [`Proxy::take_requests`].
    pub fn requests(&self) -> Vec<ApiRequest> {
        self.relay.requests.lock().clone()
    }

    /// Returns the request log and empties it.
    pub fn take_requests(&self) -> Vec<ApiRequest> {
        std::mem::take(&mut self.relay.requests.lock())
    }

    /// Closes the port and all connections.
    pub fn stop(&self) {
        self.server.stop();
    }

    /// Cuts all connections, watches among them, and listens on the same port.
    pub fn restart(&self) {
        self.server.restart();
    }
}

async fn handle(State(relay): State<Arc<Relay>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, usize::MAX).await else { return StatusCode::BAD_REQUEST.into_response() };
    let mut entry = ApiRequest {
        method: head.method.to_string(),
        path: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        body: String::from_utf8_lossy(&body).into_owned(),
        status: 0,
        was_faulted: false,
    };
    let fault = relay.faults.lock().iter_mut().find_map(|fault| fault.strikes(&entry).then(|| fault.clone()));
    let response = match &fault {
        None => forward(&relay.upstream, head, &entry.path, body).await,
        Some(fault) => {
            if fault.is_after_forwarding {
                forward(&relay.upstream, head, &entry.path, body).await;
            }
            failure(fault.status, "injected by the testbed's proxy")
        }
    };
    entry.status = response.status().as_u16();
    entry.was_faulted = fault.is_some();
    if entry.was_faulted || !entry.path.contains(LEASES) {
        relay.requests.lock().push(entry);
    }
    response
}

async fn forward(upstream: &Access, mut head: Parts, path: &str, body: Bytes) -> Response {
    for name in [header::HOST, header::CONNECTION, header::CONTENT_LENGTH, header::TRANSFER_ENCODING] {
        head.headers.remove(name);
    }
    let request = upstream.http.request(head.method, format!("{}{path}", upstream.url));
    match request.headers(head.headers).body(body).send().await {
        Ok(answer) => axum::http::Response::from(answer).map(Body::new),
        Err(error) => failure(StatusCode::BAD_GATEWAY, &error.to_string()),
    }
}

/// An error in the API server's own format.
fn failure(status: StatusCode, message: &str) -> Response {
    let reason = match status {
        StatusCode::INTERNAL_SERVER_ERROR => "InternalError".to_owned(),
        StatusCode::GATEWAY_TIMEOUT => "Timeout".to_owned(),
        _ => status.canonical_reason().unwrap_or_default().replace(' ', ""),
    };
    let body = json!({
        "apiVersion": "v1",
        "kind": "Status",
        "status": "Failure",
        "code": status.as_u16(),
        "reason": reason,
        "message": message,
    });
    let retry_after = (status == StatusCode::TOO_MANY_REQUESTS).then_some([(header::RETRY_AFTER, "1")]);
    (status, retry_after, Json(body)).into_response()
}
