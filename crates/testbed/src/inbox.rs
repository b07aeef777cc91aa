//! A loopback server that takes any request, and a client that posts one.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use parking_lot::Mutex;

use crate::runtime;
use crate::server::Server;

#[derive(Clone, Debug)]
pub struct Letter {
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
    /// What it was answered with.
    pub status: u16,
}

#[derive(Default)]
struct Tray {
    letters: Vec<Letter>,
    answers: VecDeque<u16>,
}

pub struct Inbox {
    server: Server,
    tray: Arc<Mutex<Tray>>,
}

impl Inbox {
    /// It gives `answers` first, and then 200.
    pub fn start(answers: &[u16]) -> Self {
        let tray = Arc::new(Mutex::new(Tray { answers: answers.iter().copied().collect(), ..Tray::default() }));
        let take = async |State(tray): State<Arc<Mutex<Tray>>>, uri: Uri, headers: HeaderMap, body: String| {
            let mut tray = tray.lock();
            let status = tray.answers.pop_front().unwrap_or(200);
            tray.letters.push(Letter { path: uri.path().to_owned(), headers, body, status });
            StatusCode::from_u16(status).expect("an HTTP status")
        };
        Self { server: Server::start(Router::new().fallback(take).with_state(tray.clone()), None), tray }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn letters(&self) -> Vec<Letter> {
        self.tray.lock().letters.clone()
    }
}

/// The status and body of the answer from `http://127.0.0.1:PORT`. Any other address is an error, and is not dialled.
pub fn http_send(method: &str, url: &str, headers: &[(&str, &str)], body: String) -> anyhow::Result<(u16, Vec<u8>)> {
    let request = crate::world::loopback_request(method.parse()?, url)?.body(body);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    runtime::wait(async move {
        let answer = request.send().await?;
        Ok((answer.status().as_u16(), answer.bytes().await?.to_vec()))
    })
}
