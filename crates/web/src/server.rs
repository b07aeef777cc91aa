//! The routes: the pages' files, which hold nothing of the cluster, and two calls that need the token.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use tokio::net::TcpListener;
use tokio::sync::mpsc;

use crate::gate::{self, Token};
use crate::{Board, Call, assets};

/// Each call is answered on its board, and is over when that is dropped.
pub type Calls = mpsc::UnboundedReceiver<(Call, Board)>;

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    token: Token,
    overview: Arc<Board>,
    calls: mpsc::UnboundedSender<(Call, Board)>,
}

impl Server {
    /// Listens on loopback, on a free port if `port` is 0. Every page follows `overview`.
    pub async fn bind(port: u16, overview: Arc<Board>) -> io::Result<(Self, Calls)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let (calls, received) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared { token: Token::random()?, overview, calls });
        Ok((Self { address: listener.local_addr()?, listener, shared }, received))
    }

    /// The token is in the fragment, which a browser sends nowhere.
    pub fn url(&self) -> String {
        format!("http://{}/#token={}", self.address, self.shared.token.as_str())
    }

    pub async fn run(self) -> io::Result<()> {
        let routes = Router::new()
            .route("/internal/overview", post(overview))
            .route("/internal/call", post(call))
            .route_layer(middleware::from_fn_with_state(self.shared.clone(), authorise))
            .fallback(get(asset))
            .layer(middleware::from_fn(gate::guard))
            .with_state(self.shared);
        axum::serve(self.listener, routes).await
    }
}

async fn authorise(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    match shared.token.is_in(request.headers()) {
        true => next.run(request).await,
        false => (StatusCode::UNAUTHORIZED, "open the address that `bowline ui` printed").into_response(),
    }
}

async fn overview(State(shared): State<Arc<Shared>>) -> Response {
    streamed(&shared.overview)
}

async fn call(State(shared): State<Arc<Shared>>, Json(call): Json<Call>) -> Response {
    let board = Board::default();
    let response = streamed(&board);
    match shared.calls.send((call, board)) {
        Ok(()) => response,
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "`bowline ui` is stopping").into_response(),
    }
}

fn streamed(board: &Board) -> Response {
    ([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(board.lines())).into_response()
}

async fn asset(uri: Uri) -> Response {
    let name = uri.path().strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or("index.html");
    match assets::find(name) {
        Some(content) => ([(header::CONTENT_TYPE, assets::media_type(name))], content).into_response(),
        None => (StatusCode::NOT_FOUND, "the dashboard has no such page").into_response(),
    }
}
