//! Health probes, and the sources' tarballs for other controllers.

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use bowline_api::GIT_REPOSITORY;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::git_repository::Offer;
use crate::hub::Hub;

/// Tarballs are packed on request, so that the controller needs no disk. This bounds the work that callers can cause.
static PACKING: Semaphore = Semaphore::const_new(2);

/// The hub is set once the controller is running.
type Serving = Arc<OnceLock<Arc<Hub>>>;

pub(crate) async fn serve(listener: TcpListener, serving: Serving) {
    let routes = Router::new()
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(ready))
        .route("/gitrepository/{namespace}/{name}/{file}", get(artifact));
    if let Err(error) = axum::serve(listener, routes.with_state(serving)).await {
        tracing::error!("the HTTP server has stopped: {error}");
    }
}

async fn ready(State(serving): State<Serving>) -> Result<&'static str, StatusCode> {
    serving.get().map(|_| "ok").ok_or(StatusCode::SERVICE_UNAVAILABLE)
}

async fn artifact(
    State(serving): State<Serving>,
    Path((namespace, name, file)): Path<(String, String, String)>,
) -> Result<impl IntoResponse, StatusCode> {
    let hub = serving.get().ok_or(StatusCode::SERVICE_UNAVAILABLE)?;
    let snapshot = match hub.offer(&GIT_REPOSITORY.id(&namespace, &name)) {
        Some(Offer::Files(snapshot)) if snapshot.file_name() == file => snapshot,
        _ => return Err(StatusCode::NOT_FOUND),
    };
    let slot = PACKING.acquire().await;
    let packed = tokio::task::spawn_blocking(move || {
        let (mut tarball, _slot) = (Vec::new(), slot);
        snapshot.artifact.write_tarball(&mut tarball).map(|_| tarball).ok()
    });
    let tarball = packed.await.ok().flatten().ok_or(StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, "application/gzip")], tarball))
}
