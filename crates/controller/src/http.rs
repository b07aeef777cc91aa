//! Health probes, and the sources' tarballs for other controllers.

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::extract::{Path, RawQuery, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::hub::Hub;
use crate::source::{Driver, Offer};

/// Tarballs are packed on request, so that the controller needs no disk. This bounds the work that callers can cause.
static PACKING: Semaphore = Semaphore::const_new(2);

/// The hub is set once the controller is running.
type Serving = Arc<OnceLock<Arc<Hub>>>;

pub(crate) async fn serve(listener: TcpListener, serving: Serving) {
    let routes = Router::new()
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(ready))
        .route("/{kind}/{namespace}/{name}/{file}", get(artifact));
    if let Err(error) = axum::serve(listener, routes.with_state(serving)).await {
        tracing::error!("the HTTP server has stopped: {error}");
    }
}

async fn ready(State(serving): State<Serving>) -> Result<&'static str, StatusCode> {
    serving.get().map(|_| "ok").ok_or(StatusCode::SERVICE_UNAVAILABLE)
}

async fn artifact(
    State(serving): State<Serving>,
    Path((kind, namespace, name, file)): Path<(String, String, String, String)>,
    RawQuery(query): RawQuery,
) -> Result<impl IntoResponse, StatusCode> {
    let hub = serving.get().ok_or(StatusCode::SERVICE_UNAVAILABLE)?;
    let source = Driver::for_folder(&kind).ok_or(StatusCode::NOT_FOUND)?.kind.id(&namespace, &name);
    let snapshot = hub.offer(&source).and_then(Offer::files);
    let snapshot = snapshot
        .filter(|it| it.is_named_by(&file, query.as_deref().unwrap_or_default()))
        .ok_or(StatusCode::NOT_FOUND)?;
    let slot = PACKING.acquire().await;
    let packed = tokio::task::spawn_blocking(move || {
        let _slot = slot;
        snapshot.pack().ok()
    });
    let tarball = packed.await.ok().flatten().ok_or(StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, "application/gzip")], tarball))
}
