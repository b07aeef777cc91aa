//! A Git server on loopback, and repositories to fill it with.

mod backend;
mod repository;
mod ssh;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use axum::Router;
use parking_lot::Mutex;
use tempfile::TempDir;

use self::backend::Backend;
pub use self::backend::{GitAuth, GitRequest};
pub use self::repository::{Repository, Signer};
pub use self::ssh::{SshKey, SshServer, ssh_keygen};
use crate::scratch_folder;
use crate::server::Server;
use crate::tls::ServerCertificate;

/// Real `git http-backend` behind an HTTP server. It lets anyone in until [`GitServer::require`] is called.
pub struct GitServer {
    server: Server,
    backend: Arc<Backend>,
    folder: Arc<TempDir>,
}

impl GitServer {
    pub fn start() -> Self {
        Self::with_certificate(None)
    }

    /// A server that speaks HTTPS, with a certificate from an authority of its own: see [`GitServer::ca_pem`].
    pub fn start_tls() -> Self {
        Self::with_certificate(Some(ServerCertificate::generate()))
    }

    fn with_certificate(certificate: Option<ServerCertificate>) -> Self {
        let folder = Arc::new(scratch_folder());
        let backend = Arc::new(Backend {
            root: folder.path().join("served"),
            auth: Mutex::new(GitAuth::Anonymous),
            requests: Mutex::default(),
        });
        let router = Router::new().fallback(backend::handle).with_state(Arc::clone(&backend));
        Self { server: Server::start(router, certificate), backend, folder }
    }

    /// Sets the credentials that every later request must carry.
    pub fn require(&self, auth: GitAuth) {
        *self.backend.auth.lock() = auth;
    }

    /// Creates an empty repository on branch `main`, served at `/NAME.git`.
    pub fn repository(&self, name: &str) -> Repository {
        let bare = self.backend.root.join(format!("{name}.git"));
        let work_tree = self.folder.path().join("work").join(name);
        Repository::create(format!("{}/{name}.git", self.url()), bare, work_tree, Arc::clone(&self.folder))
    }

    /// `http://127.0.0.1:PORT`, or `https://…`.
    pub fn url(&self) -> String {
        self.server.url()
    }

    /// The certificate of the authority that signed the server's.
    #[track_caller]
    pub fn ca_pem(&self) -> String {
        self.server.ca_pem().expect("only a server from `GitServer::start_tls` has a certificate")
    }

    /// The requests answered since the start or the last [`GitServer::take_requests`].
    pub fn requests(&self) -> Vec<GitRequest> {
        self.backend.requests.lock().clone()
    }

    /// Returns the request log and empties it.
    pub fn take_requests(&self) -> Vec<GitRequest> {
        std::mem::take(&mut self.backend.requests.lock())
    }

    /// Closes the port and all connections. Commits still reach the repositories.
    pub fn stop(&self) {
        self.server.stop();
    }

    /// Listens again on the same port.
    pub fn restart(&self) {
        self.server.restart();
    }
}

/// `git`, to be run in `folder`, cut off from the user's and the system's configuration.
fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_TERMINAL_PROMPT", "0")]);
    command
}
