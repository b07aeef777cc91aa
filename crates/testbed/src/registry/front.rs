//! What stands between a client and the real registry.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderName, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{MANIFEST, Registry, digest_of};

/// How a [`Registry`] departs from one that is open to all and plain.
#[derive(Clone, Debug, Default)]
pub struct RegistrySettings {
    pub auth: RegistryAuth,
    /// Tags come in pages of this size.
    pub tags_per_page: Option<usize>,
    /// Blobs are downloaded from another origin.
    pub redirects_blobs: bool,
    /// The referrers API is served, for manifests that are pushed through the front from now on.
    pub lists_referrers: bool,
    pub canned: Vec<Canned>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RegistryAuth {
    #[default]
    Open,
    /// Every request carries the user name and password.
    Basic,
    /// Every request carries a token for its scope, issued for the password or the refresh token.
    Token,
    /// As `Token`, but anyone gets a token to pull.
    PublicToken,
}

/// The answer to every admitted request whose path contains `part`, at the front or at the storage.
#[derive(Clone, Debug)]
pub struct Canned {
    pub part: String,
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    /// `None` for a body that never arrives.
    pub body: Option<Vec<u8>>,
}

impl Canned {
    pub fn new(part: &str, status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { part: part.to_owned(), status, headers: Vec::new(), body: Some(body.into()) }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

#[derive(Clone, Debug)]
pub struct RegistryRequest {
    pub method: String,
    /// With the query. At the storage it begins with `/storage`.
    pub path: String,
    pub authorization: Option<String>,
}

pub(super) struct Front {
    pub(super) backend: String,
    pub(super) client: reqwest::Client,
    pub(super) own_url: Mutex<String>,
    pub(super) storage_url: Mutex<String>,
    pub(super) settings: Mutex<RegistrySettings>,
    /// Descriptors, by the path at which they are listed.
    pub(super) referrers: Mutex<BTreeMap<String, Vec<Value>>>,
    pub(super) requests: Mutex<Vec<RegistryRequest>>,
}

pub(super) async fn handle(State(front): State<Arc<Front>>, request: Request) -> Response {
    let (head, body) = front.receive(request).await;
    let (settings, path) = (front.settings.lock().clone(), head.uri.path());
    if path == "/token" {
        return canned(&settings, path).unwrap_or_else(|| issue_token(settings.auth, &head, &body));
    }
    if let Some(answer) = front.challenge(settings.auth, &head).or_else(|| canned(&settings, path)) {
        return answer;
    }
    match (&head.method, settings.tags_per_page) {
        (&Method::CONNECT, _) => StatusCode::BAD_GATEWAY.into_response(),
        (&Method::GET, _) if settings.redirects_blobs && path.contains("/blobs/sha256:") => {
            let location = format!("{}/storage{}", front.storage_url.lock(), path.replace("/blobs/", "/objects/"));
            (StatusCode::TEMPORARY_REDIRECT, [(header::LOCATION, location)]).into_response()
        }
        (&Method::GET, _) if settings.lists_referrers && path.contains("/referrers/") => {
            let manifests = front.referrers.lock().get(path).cloned().unwrap_or_default();
            let index = "application/vnd.oci.image.index.v1+json";
            let body = json!({"schemaVersion": 2, "mediaType": index, "manifests": manifests});
            ([(header::CONTENT_TYPE, index)], body.to_string()).into_response()
        }
        (&Method::GET, Some(size)) if path.ends_with("/tags/list") => front.page_of_tags(&head, size).await,
        (method, _) => {
            if method == Method::PUT && settings.lists_referrers {
                front.note_referrer(path, &body);
            }
            front.forward(&head, head.uri.path_and_query().map_or(path, |target| target.as_str()), body).await
        }
    }
}

pub(super) async fn handle_storage(State(front): State<Arc<Front>>, request: Request) -> Response {
    let (head, body) = front.receive(request).await;
    let answer = canned(&front.settings.lock(), head.uri.path());
    match answer {
        Some(answer) => answer,
        None => {
            front.forward(&head, &head.uri.path().replace("/storage", "").replace("/objects/", "/blobs/"), body).await
        }
    }
}

impl Front {
    async fn receive(&self, request: Request) -> (Parts, Bytes) {
        let (head, body) = request.into_parts();
        let authorization = authorization(&head).map(str::to_owned);
        let logged = RegistryRequest { method: head.method.to_string(), path: head.uri.to_string(), authorization };
        self.requests.lock().push(logged);
        (head, to_bytes(body, usize::MAX).await.unwrap_or_default())
    }

    /// `None` if the request may pass.
    fn challenge(&self, auth: RegistryAuth, head: &Parts) -> Option<Response> {
        let path = head.uri.path().strip_prefix("/v2/").unwrap_or_default();
        let ends = ["/manifests/", "/blobs/", "/tags/", "/referrers/"];
        let repository = ends.iter().find_map(|end| Some(path.split_once(end)?.0)).unwrap_or_default();
        let actions = if matches!(head.method, Method::GET | Method::HEAD) { "pull" } else { "pull,push" };
        let scope = format!("repository:{repository}:{actions}");
        let token = authorization(head).and_then(|it| it.strip_prefix("Bearer ")?.strip_prefix(Registry::TOKEN_PREFIX));
        let granted = token.and_then(|token| String::from_utf8(hex::decode(token).ok()?).ok());
        let challenge = match auth {
            RegistryAuth::Open => return None,
            RegistryAuth::Basic if has_password(head) => return None,
            RegistryAuth::Basic => r#"Basic realm="testbed""#.to_owned(),
            _ if granted.is_some_and(|granted| repository.is_empty() || granted.contains(&scope)) => return None,
            _ => format!(r#"Bearer realm="{}/token",service="testbed",scope="{scope}""#, self.own_url.lock()),
        };
        let body = json!({"errors": [{"code": "UNAUTHORIZED", "message": "authentication required"}]});
        Some((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, challenge)], Json(body)).into_response())
    }

    async fn page_of_tags(&self, head: &Parts, size: usize) -> Response {
        let path = head.uri.path();
        let all = to_bytes(self.forward(head, path, Bytes::new()).await.into_body(), usize::MAX).await;
        let all: Value = serde_json::from_slice(&all.unwrap_or_default()).unwrap_or_default();
        let last = parameters(&head.uri).into_iter().find(|(name, _)| name == "last").unwrap_or_default().1;
        let tags = all["tags"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut rest = tags.filter(|tag| **tag > *last);
        let page: Vec<_> = rest.by_ref().take(size).collect();
        let link = rest.next().and(page.last()).map(|last| format!(r#"<{path}?n={size}&last={last}>; rel="next""#));
        (link.map(|link| [(header::LINK, link)]), Json(json!({"tags": page}))).into_response()
    }

    fn note_referrer(&self, path: &str, body: &[u8]) -> Option<()> {
        let manifest: Value = serde_json::from_slice(body).ok()?;
        let listing =
            format!("{}/referrers/{}", path.split_once("/manifests/")?.0, manifest["subject"]["digest"].as_str()?);
        self.referrers.lock().entry(listing).or_default().push(json!({
            "mediaType": MANIFEST,
            "digest": digest_of(body),
            "size": body.len(),
            "artifactType": manifest["artifactType"],
        }));
        Some(())
    }

    async fn forward(&self, head: &Parts, target: &str, body: Bytes) -> Response {
        let mut headers = head.headers.clone();
        headers.remove(header::TRANSFER_ENCODING);
        let request = self.client.request(head.method.clone(), format!("{}{target}", self.backend));
        let answer = async {
            let answer = request.headers(headers).body(body).send().await?;
            let (status, mut headers) = (answer.status(), answer.headers().clone());
            headers.remove(header::TRANSFER_ENCODING);
            reqwest::Result::Ok((status, headers, Body::from(answer.bytes().await?)).into_response())
        };
        answer.await.unwrap_or_else(|error| (StatusCode::BAD_GATEWAY, error.to_string()).into_response())
    }
}

fn canned(settings: &RegistrySettings, path: &str) -> Option<Response> {
    let canned = settings.canned.iter().find(|canned| path.contains(&canned.part))?;
    let endless = || Body::from_stream(futures::stream::pending::<std::io::Result<Bytes>>());
    let mut answer = Response::new(canned.body.clone().map_or_else(endless, Body::from));
    *answer.status_mut() = StatusCode::from_u16(canned.status).expect("a canned status is valid");
    for (name, value) in &canned.headers {
        answer.headers_mut().append(HeaderName::from_static(name), value.parse().expect("a canned header is valid"));
    }
    Some(answer)
}

/// A token spells out its scopes.
fn issue_token(auth: RegistryAuth, head: &Parts, body: &[u8]) -> Response {
    let form = format!("/?{}", String::from_utf8_lossy(body)).parse().unwrap_or_default();
    let asked = [parameters(&head.uri), parameters(&form)].concat();
    let values =
        |wanted: &str| -> Vec<_> { asked.iter().filter(|it| it.0 == wanted).map(|it| it.1.as_str()).collect() };
    let scopes = values("scope").join(" ").replace("push,pull", "pull,push");
    let is_known = has_password(head)
        || values("refresh_token") == [Registry::REFRESH_TOKEN] && values("grant_type") == ["refresh_token"];
    let is_public = auth == RegistryAuth::PublicToken && authorization(head).is_none() && !scopes.contains("push");
    if values("service") != ["testbed"] || !(is_known || is_public) {
        return (StatusCode::UNAUTHORIZED, Json(json!({"details": "incorrect username or password"}))).into_response();
    }
    let field = if head.method == Method::POST { "access_token" } else { "token" };
    Json(json!({field: format!("{}{}", Registry::TOKEN_PREFIX, hex::encode(scopes))})).into_response()
}

fn has_password(head: &Parts) -> bool {
    let expected = BASE64_STANDARD.encode(format!("{}:{}", Registry::USERNAME, Registry::PASSWORD));
    authorization(head) == Some(&format!("Basic {expected}"))
}

fn authorization(head: &Parts) -> Option<&str> {
    head.headers.get(header::AUTHORIZATION)?.to_str().ok()
}

fn parameters(uri: &Uri) -> Vec<(String, String)> {
    Query::try_from_uri(uri).map(|Query(pairs)| pairs).unwrap_or_default()
}
