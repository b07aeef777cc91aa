//! Serves container logs to the API server, at the end of its one way out. Any other destination is turned away.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::Router;
use axum::body::Body;
use axum::extract::{Path as Segments, Query, State};
use axum::http::StatusCode;
use axum::routing::get;
use reqwest::Method;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use super::{NODE, PORT};
use crate::Fields;
use crate::cluster::{Access, json_request, send};
use crate::tls::ServerCertificate;

/// Followed by a container's name, on a Pod: the file that is that container's log.
pub const LOG_ANNOTATION: &str = "testbed.bowline.dev/log-";

pub(super) async fn serve(socket: &Path, access: Access) {
    let listener = UnixListener::bind(socket).expect("listen for the API server");
    let routes = Router::new().route("/containerLogs/{namespace}/{pod}/{container}", get(log)).with_state(access);
    let (tls, mut connections) = (ServerCertificate::generate().acceptor(), JoinSet::new());
    while let Ok((stream, _)) = listener.accept().await {
        connections.spawn(tunnel(stream, tls.clone(), routes.clone()));
        while connections.try_join_next().is_some() {}
    }
}

async fn tunnel(mut stream: UnixStream, tls: TlsAcceptor, routes: Router) -> anyhow::Result<()> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await?);
    }
    let is_for_node = head.starts_with(format!("CONNECT {NODE}:{PORT} ").as_bytes());
    let status = if is_for_node { "200 OK" } else { "502 The testbed has no way out" };
    stream.write_all(format!("HTTP/1.1 {status}\r\n\r\n").as_bytes()).await?;
    ensure!(is_for_node, "turned away");
    crate::server::serve(tls.accept(stream).await?, routes).await
}

async fn log(
    State(access): State<Access>,
    Segments((namespace, pod, container)): Segments<(String, String, String)>,
    Query(parameters): Query<Vec<(String, String)>>,
) -> Result<Body, (StatusCode, String)> {
    let parameter = |name: &str| parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str());
    let open = async {
        let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}");
        let pod = send(json_request(&access, Method::GET, &path, None)).await?;
        let file = pod.annotation(&format!("{LOG_ANNOTATION}{container}")).to_owned();
        let text = std::fs::read(&file).with_context(|| format!("container {container:?} is waiting to start"))?;
        anyhow::Ok((file, text))
    };
    let (file, text) = open.await.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    let tail = parameter("tailLines").and_then(|count| count.parse().ok()).unwrap_or(usize::MAX);
    let start =
        text.len() - text.split_inclusive(|byte| *byte == b'\n').rev().take(tail).map(<[u8]>::len).sum::<usize>();
    if parameter("follow") != Some("true") {
        return Ok(text[start..].to_vec().into());
    }
    let chunks = futures::stream::unfold((file, start), async |(file, sent)| {
        loop {
            let text = std::fs::read(&file).ok()?;
            if text.len() > sent {
                return Some((Ok::<_, std::io::Error>(text[sent..].to_vec()), (file, text.len())));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    });
    Ok(Body::from_stream(chunks))
}
