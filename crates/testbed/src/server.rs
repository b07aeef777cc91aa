//! An HTTP server on loopback that can go down and come back on the same port.

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

use crate::port::{self, Port};
use crate::tls::ServerCertificate;
use crate::{eventually, runtime};

pub(crate) struct Server {
    port: Port,
    router: Router,
    certificate: Option<ServerCertificate>,
    running: Mutex<Option<Running>>,
}

struct Running {
    /// Dropping this ends the task.
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Server {
    pub(crate) fn start(router: Router, certificate: Option<ServerCertificate>) -> Self {
        let server = Self { port: Port::reserve(), router, certificate, running: Mutex::new(None) };
        server.restart();
        server
    }

    pub(crate) fn url(&self) -> String {
        let scheme = if self.certificate.is_some() { "https" } else { "http" };
        format!("{scheme}://{}", self.port.address())
    }

    pub(crate) fn ca_pem(&self) -> Option<String> {
        self.certificate.as_ref().map(|certificate| certificate.authority.pem())
    }

    /// Returns once the port and every open connection are closed.
    pub(crate) fn stop(&self) {
        if let Some(Running { stop, task }) = self.running.lock().take() {
            drop(stop);
            runtime::wait(task).expect("the server's task ends cleanly");
        }
    }

    pub(crate) fn restart(&self) {
        self.stop();
        let address = self.port.address();
        // A child that another thread is just spawning holds a copy of the old socket for a moment.
        let listener = eventually("the server's port to be free", || {
            runtime::wait(async move { port::bind(address)?.listen(1024) })
        });
        let tls = self.certificate.as_ref().map(ServerCertificate::acceptor);
        let (stop, stopped) = oneshot::channel();
        let task = runtime::spawn(accept(listener, tls, self.router.clone(), stopped));
        *self.running.lock() = Some(Running { stop, task });
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, router: Router, mut stopped: oneshot::Receiver<()>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            _ = &mut stopped => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => if let Ok((stream, _)) = accepted {
                connections.spawn(handshake(stream, tls.clone(), router.clone()));
            },
        }
    }
    drop(listener);
    connections.shutdown().await;
}

async fn handshake(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router) -> anyhow::Result<()> {
    stream.set_nodelay(true)?;
    match tls {
        Some(tls) => serve(tls.accept(stream).await?, router).await,
        None => serve(stream, router).await,
    }
}

pub(crate) async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) -> anyhow::Result<()> {
    Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).await?)
}
