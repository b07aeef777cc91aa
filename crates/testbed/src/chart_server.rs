//! A Helm repository on loopback, whose charts real `helm` packages and indexes.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use axum::Router;
use axum::http::header::{AUTHORIZATION, ETAG, IF_NONE_MATCH};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::server::Server;
use crate::tls::ServerCertificate;
use crate::{Output, Tool, scratch_folder, tool};

pub struct ChartServer {
    server: Server,
    home: TempDir,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    authorization: Option<String>,
    answers: Vec<String>,
}

impl ChartServer {
    pub fn start() -> Self {
        Self::start_with(None)
    }

    /// Speaks HTTPS, with a certificate from an authority of its own: see [`ChartServer::ca_pem`].
    pub fn start_tls() -> Self {
        Self::start_with(Some(ServerCertificate::generate()))
    }

    fn start_with(certificate: Option<ServerCertificate>) -> Self {
        let (home, state) = (scratch_folder(), Arc::<Mutex<State>>::default());
        let (root, shared) = (home.path().to_owned(), state.clone());
        fs::create_dir(root.join("charts")).expect("create a folder");
        let answer = async move |uri: Uri, headers: HeaderMap| {
            let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
            let content = fs::read(root.join(uri.path().trim_start_matches('/'))).ok();
            let mut hasher = DefaultHasher::new();
            content.hash(&mut hasher);
            let (etag, mut state) = (format!("\"{:x}\"", hasher.finish()), shared.lock());
            let (status, body) = match content {
                _ if state.authorization.as_deref() != header(AUTHORIZATION) => (StatusCode::UNAUTHORIZED, Vec::new()),
                None => (StatusCode::NOT_FOUND, Vec::new()),
                Some(_) if header(IF_NONE_MATCH) == Some(&etag) => (StatusCode::NOT_MODIFIED, Vec::new()),
                Some(content) => (StatusCode::OK, content),
            };
            state.answers.push(format!("{} {}", status.as_u16(), uri.path().trim_start_matches("/charts/")));
            (status, [(ETAG, etag)], body).into_response()
        };
        Self { server: Server::start(Router::new().fallback(answer), certificate), home, state }
    }

    pub fn url(&self) -> String {
        format!("{}/charts", self.server.url())
    }

    pub fn ca_pem(&self) -> String {
        self.server.ca_pem().unwrap_or_default()
    }

    /// What [`ChartServer::url`] serves.
    pub fn folder(&self) -> PathBuf {
        self.home.path().join("charts")
    }

    /// From now on only this login is served. Until then, only requests without any are.
    pub fn require(&self, username: &str, password: &str) {
        self.state.lock().authorization =
            Some(format!("Basic {}", BASE64_STANDARD.encode([username, password].join(":"))));
    }

    /// Returns the answers so far, such as `304 index.yaml`, and forgets them.
    pub fn take_answers(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().answers)
    }

    /// The files of a chart that renders one ConfigMap with its name, its version and the value `colour`.
    pub fn sample(name: &str, version: &str) -> Vec<(&'static str, String)> {
        let config_map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}\n\
            data:\n  version: {{ quote .Chart.Version }}\n  colour: {{ quote .Values.colour }}\n";
        vec![
            ("Chart.yaml", format!("apiVersion: v2\nname: {name}\nversion: {version}\n")),
            ("values.yaml", "colour: red\n".into()),
            ("values-blue.yaml", "colour: blue\n".into()),
            ("templates/config.yaml", config_map.into()),
        ]
    }

    /// Packages a [`ChartServer::sample`] into the folder, without touching the index, and returns the archive's path.
    #[track_caller]
    pub fn package(&self, name: &str, version: &str) -> PathBuf {
        let chart = scratch_folder();
        fs::create_dir(chart.path().join("templates")).expect("create a folder");
        for (path, content) in Self::sample(name, version) {
            fs::write(chart.path().join(path), content).expect("write a file");
        }
        Output::of(self.helm().arg("package").arg(chart.path()).arg("--destination").arg(self.folder())).success();
        self.folder().join(format!("{name}-{version}.tgz"))
    }

    /// Indexes the folder with these flags of `helm repo index`.
    #[track_caller]
    pub fn index(&self, flags: &[&str]) {
        Output::of(self.helm().args(["repo", "index"]).arg(self.folder()).args(flags)).success();
    }

    /// What `helm template` makes of an archive.
    #[track_caller]
    pub fn template(&self, archive: &[u8]) -> String {
        let folder = scratch_folder();
        let file: &Path = &folder.path().join("chart.tgz");
        fs::write(file, archive).expect("write a file");
        Output::of(self.helm().args(["template", "release"]).arg(file)).success()
    }

    /// Real `helm`, with an empty environment and home.
    pub fn helm(&self) -> Command {
        let mut command = Command::new(tool(Tool::Helm));
        command.env_clear().env("HOME", self.home.path());
        command
    }
}
