//! Health probes, metrics, and the sources' tarballs for other controllers.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, RawQuery, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::hub::Hub;
use crate::source::{Driver, Offer};
use crate::{metrics, streamed};

/// Tarballs are packed on request, so that the controller needs no disk. This bounds the work that callers can cause.
static PACKING: Semaphore = Semaphore::const_new(2);

#[derive(Clone, Default)]
pub(crate) enum Role {
    #[default]
    Starting,
    /// It counts as ready, or a rolling update would wait for it for ever.
    Standby,
    Leader(Arc<Hub>),
}

/// The process's role, as the routes see it.
#[derive(Clone, Default)]
pub(crate) struct Stage(Arc<Mutex<Role>>);

impl Stage {
    pub(crate) fn set(&self, role: Role) {
        *self.0.lock() = role;
    }

    fn hub(&self) -> Option<Arc<Hub>> {
        match &*self.0.lock() {
            Role::Leader(hub) => Some(hub.clone()),
            Role::Starting | Role::Standby => None,
        }
    }
}

pub(crate) fn routes(stage: Stage) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(ready))
        .route("/metrics", get(scrape))
        .route("/{kind}/{namespace}/{name}/{file}", get(artifact))
        .with_state(stage)
}

/// Without a listener, it never ends.
pub(crate) async fn serve(listener: Option<TcpListener>, routes: Router) -> std::io::Result<()> {
    match listener {
        Some(listener) => axum::serve(listener, routes).await,
        None => std::future::pending().await,
    }
}

async fn ready(State(stage): State<Stage>) -> Result<&'static str, StatusCode> {
    match *stage.0.lock() {
        Role::Starting => Err(StatusCode::SERVICE_UNAVAILABLE),
        Role::Standby => Ok("standby"),
        Role::Leader(_) => Ok("ok"),
    }
}

async fn scrape(State(stage): State<Stage>) -> impl IntoResponse {
    let hub = stage.hub();
    let body = streamed::text(move |body| metrics::scrape(hub.as_deref(), body)).await;
    ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], body)
}

async fn artifact(
    State(stage): State<Stage>,
    Path((kind, namespace, name, file)): Path<(String, String, String, String)>,
    RawQuery(query): RawQuery,
) -> Result<impl IntoResponse, StatusCode> {
    let hub = stage.hub().ok_or(StatusCode::SERVICE_UNAVAILABLE)?;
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
