//! The CGI gateway to `git http-backend`.

use std::io::Read;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use anyhow::Context;
use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;

/// The credentials that a [`GitServer`](crate::GitServer) asks for.
#[derive(Clone, Debug)]
pub enum GitAuth {
    Anonymous,
    Basic { username: String, password: String },
    Bearer(String),
}

impl GitAuth {
    pub fn basic(username: &str, password: &str) -> Self {
        Self::Basic { username: username.to_owned(), password: password.to_owned() }
    }

    pub fn bearer(token: &str) -> Self {
        Self::Bearer(token.to_owned())
    }

    fn admits(&self, authorization: Option<&str>) -> bool {
        let expected = match self {
            Self::Anonymous => return true,
            Self::Basic { username, password } => {
                format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}")))
            }
            Self::Bearer(token) => format!("Bearer {token}"),
        };
        authorization == Some(&expected)
    }
}

/// A request that a [`GitServer`](crate::GitServer) answered.
#[derive(Clone, Debug)]
pub struct GitRequest {
    pub method: String,
    /// With the query.
    pub path: String,
    pub authorization: Option<String>,
    /// Decompressed, and decoded lossily.
    pub body: String,
    pub status: u16,
    /// The length of the answer's body.
    pub answer_bytes: usize,
}

impl GitRequest {
    /// Whether the client asked for objects, not just for refs.
    pub fn is_fetch(&self) -> bool {
        self.path.ends_with("/git-upload-pack") && self.body.contains("want ")
    }
}

pub(super) struct Backend {
    pub(super) root: PathBuf,
    pub(super) auth: Mutex<GitAuth>,
    pub(super) requests: Mutex<Vec<GitRequest>>,
}

pub(super) async fn handle(State(backend): State<Arc<Backend>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = read_body(&head, body).await else { return StatusCode::BAD_REQUEST.into_response() };
    let authorization = header_text(&head, "authorization");
    let admitted = backend.auth.lock().admits(authorization);
    let response = if admitted {
        let answer = run_backend(&backend, &head, &body).await;
        answer.unwrap_or_else(|error| (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")).into_response())
    } else {
        (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, r#"Basic realm="testbed""#)]).into_response()
    };
    backend.requests.lock().push(GitRequest {
        method: head.method.to_string(),
        path: head.uri.to_string(),
        authorization: authorization.map(str::to_owned),
        body: String::from_utf8_lossy(&body).into_owned(),
        status: response.status().as_u16(),
        answer_bytes: response.body().size_hint().lower() as usize,
    });
    response
}

fn header_text<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

async fn read_body(head: &Parts, body: Body) -> anyhow::Result<Bytes> {
    let body = to_bytes(body, usize::MAX).await?;
    if header_text(head, "content-encoding") != Some("gzip") {
        return Ok(body);
    }
    let mut plain = Vec::new();
    GzDecoder::new(&*body).read_to_end(&mut plain)?;
    Ok(plain.into())
}

async fn run_backend(backend: &Backend, head: &Parts, body: &[u8]) -> anyhow::Result<Response> {
    let mut child = tokio::process::Command::from(super::git(&std::env::temp_dir()))
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", &backend.root)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        // The backend accepts pushes only from a named user.
        .env("REMOTE_USER", "testbed")
        .env("REQUEST_METHOD", head.method.as_str())
        .env("PATH_INFO", head.uri.path())
        .env("QUERY_STRING", head.uri.query().unwrap_or_default())
        .env("CONTENT_LENGTH", body.len().to_string())
        .envs(header_text(head, "content-type").map(|value| ("CONTENT_TYPE", value)))
        .envs(header_text(head, "git-protocol").map(|value| ("GIT_PROTOCOL", value)))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .context("cannot run git")?;
    let mut input = child.stdin.take().context("git has no standard input")?;
    // A backend that refuses the request exits without reading it, so a failed write is no error.
    let (_, output) = tokio::join!(async move { input.write_all(body).await }, child.wait_with_output());
    let output = output?;
    parse_cgi(output.stdout.into()).with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())
}

fn parse_cgi(output: Bytes) -> anyhow::Result<Response> {
    let end = output.windows(4).position(|window| window == b"\r\n\r\n").context("git http-backend sent no headers")?;
    let mut response = Response::builder();
    for (name, value) in str::from_utf8(&output[..end])?.lines().filter_map(|line| line.split_once(": ")) {
        response = match name {
            "Status" => response.status(value.split(' ').next().unwrap_or_default()),
            _ => response.header(name, value),
        };
    }
    Ok(response.body(Body::from(output.slice(end + 4..)))?)
}
