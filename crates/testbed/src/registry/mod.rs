//! An OCI registry on loopback, and the real tools that fill it and sign what is in it.

mod cosign;
mod front;
mod sigstore;

use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use axum::Router;
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use tempfile::TempDir;

pub use self::cosign::{CosignKey, SignatureFormat};
use self::front::Front;
pub use self::front::{Canned, RegistryAuth, RegistryRequest, RegistrySettings};
pub use self::sigstore::{Flaw, Sigstore};
use crate::server::Server;
use crate::tls::ServerCertificate;
use crate::{Output, Port, Process, Tool, eventually, runtime, scratch_folder, tool};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// Real `crane registry serve`, behind a front that adds what production registries have: see [`RegistrySettings`].
///
/// The front also serves as a proxy for plain HTTP, by which every host is this registry. The methods that store things go past the front, so they need no login and are not logged.
pub struct Registry {
    server: Server,
    /// The same content without a login, as the storage to which a registry redirects.
    storage: Server,
    front: Arc<Front>,
    _crane: Process,
    _port: Port,
    home: TempDir,
}

impl Registry {
    pub const USERNAME: &str = "robot";
    pub const PASSWORD: &str = "pa55:w0rd-of-the-robot";
    pub const REFRESH_TOKEN: &str = "refresh-token-of-the-robot";
    /// What every token that the registry issues begins with.
    pub const TOKEN_PREFIX: &str = "issued-token-";

    pub fn start() -> Self {
        Self::with_certificate(None)
    }

    /// A registry that speaks HTTPS, with a certificate from an authority of its own: see [`Registry::ca_pem`].
    pub fn start_tls() -> Self {
        Self::with_certificate(Some(ServerCertificate::generate()))
    }

    /// As [`Registry::start_tls`], for clients with one certificate. Also returns that and its key, in PEM format.
    pub fn start_mutual_tls() -> (Self, String, String) {
        let client = rcgen::generate_simple_self_signed([Self::USERNAME.to_owned()]).expect("generate a certificate");
        let (certificate, key) = (client.cert.pem(), client.signing_key.serialize_pem());
        let server = ServerCertificate { client: Some(client.cert), ..ServerCertificate::generate() };
        (Self::with_certificate(Some(server)), certificate, key)
    }

    fn with_certificate(certificate: Option<ServerCertificate>) -> Self {
        let (port, home) = (Port::reserve(), scratch_folder());
        let mut command = isolated(Tool::Crane, home.path());
        command.args(["registry", "serve", "--address", &port.address().to_string()]);
        let mut crane = Process::spawn(&mut command, &home.path().join("crane.log"));
        eventually("the registry to listen", || {
            crane.assert_running();
            TcpStream::connect(port.address())
        });
        let front = Arc::new(Front {
            backend: format!("http://{}", port.address()),
            client: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().expect("make an HTTP client"),
            own_url: Mutex::default(),
            storage_url: Mutex::default(),
            settings: Mutex::default(),
            referrers: Mutex::default(),
            requests: Mutex::default(),
        });
        let server = Server::start(Router::new().fallback(front::handle).with_state(front.clone()), certificate);
        let storage = Server::start(Router::new().fallback(front::handle_storage).with_state(front.clone()), None);
        (*front.own_url.lock(), *front.storage_url.lock()) = (server.url(), storage.url());
        Self { server, storage, front, _crane: crane, _port: port, home }
    }

    /// `127.0.0.1:PORT`
    pub fn host(&self) -> String {
        self.server.url().rsplit('/').next().unwrap_or_default().to_owned()
    }

    /// `oci://127.0.0.1:PORT/NAME`
    pub fn url(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.host())
    }

    /// `http://127.0.0.1:PORT`, where blobs are redirected to.
    pub fn storage_url(&self) -> String {
        self.storage.url()
    }

    #[track_caller]
    pub fn ca_pem(&self) -> String {
        self.server.ca_pem().expect("only a registry from `Registry::start_tls` has a certificate")
    }

    /// Replaces the settings for all later requests.
    pub fn set(&self, settings: RegistrySettings) {
        *self.front.settings.lock() = settings;
    }

    /// Returns the log of the front and of the storage, and empties it.
    pub fn take_requests(&self) -> Vec<RegistryRequest> {
        std::mem::take(&mut self.front.requests.lock())
    }

    /// Docker's `config.json` with this password for [`Registry::USERNAME`].
    pub fn docker_config(&self, password: &str) -> String {
        let auth = BASE64_STANDARD.encode(format!("{}:{password}", Self::USERNAME));
        json!({"auths": {self.host(): {"auth": auth}}}).to_string()
    }

    /// One of the real tools, with an empty environment and home.
    pub fn command(&self, program: Tool) -> Command {
        isolated(program, self.home.path())
    }

    /// Pushes the files as one tar.gz layer with real `tar` and `oras`, and returns the manifest's digest.
    /// `name` is `REPOSITORY:TAG`, and `flags` go to `oras push`.
    #[track_caller]
    pub fn push(&self, name: &str, files: &[(&str, &str)], flags: &[&str]) -> String {
        let folder = scratch_folder();
        fs::write(folder.path().join("layer.tgz"), tarball(files)).expect("write a layer");
        let mut oras = self.command(Tool::Oras);
        oras.current_dir(folder.path()).args(["push", "--plain-http", "--format", "json", &self.direct(name)]);
        let pushed = Output::of(oras.arg("layer.tgz:application/vnd.cncf.flux.content.v1.tar+gzip").args(flags));
        let pushed: Value = serde_json::from_str(&pushed.success()).expect("oras prints JSON");
        pushed["digest"].as_str().expect("oras prints the digest").to_owned()
    }

    /// Stores a blob and returns its descriptor.
    #[track_caller]
    pub fn put_blob(&self, repository: &str, media_type: &str, bytes: &[u8]) -> Value {
        let digest = digest_of(bytes);
        self.store(reqwest::Method::POST, &format!("{repository}/blobs/uploads/?digest={digest}"), media_type, bytes);
        json!({"mediaType": media_type, "digest": digest, "size": bytes.len()})
    }

    /// Stores a manifest under `tag`, or else under its digest alone, and returns its descriptor.
    /// What an image's manifest must have, and `fields` lacks, is added.
    #[track_caller]
    pub fn put_manifest(&self, repository: &str, tag: Option<&str>, mut fields: Value) -> Value {
        fields["schemaVersion"] = 2.into();
        if fields.get("mediaType").is_none() {
            fields["mediaType"] = MANIFEST.into();
            fields["config"] = self.put_blob(repository, "application/vnd.oci.empty.v1+json", b"{}");
        }
        let (text, media_type) = (fields.to_string(), fields["mediaType"].as_str().unwrap_or_default());
        let digest = digest_of(text.as_bytes());
        let path = format!("{repository}/manifests/{}", tag.unwrap_or(&digest));
        self.store(reqwest::Method::PUT, &path, media_type, text.as_bytes());
        json!({"mediaType": media_type, "digest": digest, "size": text.len()})
    }

    /// The bytes at a path below `/v2/`.
    #[track_caller]
    pub fn read(&self, path: &str) -> Vec<u8> {
        let request = self.front.client.get(format!("{}/v2/{path}", self.front.backend));
        let read = runtime::wait(async move { request.send().await?.error_for_status()?.bytes().await });
        read.expect("read from the registry").into()
    }

    #[track_caller]
    fn store(&self, method: reqwest::Method, path: &str, media_type: &str, bytes: &[u8]) {
        let request = self.front.client.request(method, format!("{}/v2/{path}", self.front.backend));
        let request = request.header("content-type", media_type).body(bytes.to_vec());
        runtime::wait(async move { request.send().await?.error_for_status() }).expect("store in the registry");
    }

    fn direct(&self, name: &str) -> String {
        format!("{}/{name}", self.front.backend.trim_start_matches("http://"))
    }
}

/// A tar.gz of the files, made by real `tar`.
#[track_caller]
pub fn tarball(files: &[(&str, &str)]) -> Vec<u8> {
    let folder = scratch_folder();
    for (path, content) in files {
        let file = folder.path().join("files").join(path);
        fs::create_dir_all(file.parent().expect("a file has a folder")).expect("create a folder");
        fs::write(file, content).expect("write a file");
    }
    Output::of(Command::new("tar").current_dir(folder.path()).args(["-czf", "files.tgz", "-C", "files", "."]))
        .success();
    fs::read(folder.path().join("files.tgz")).expect("read what tar wrote")
}

/// Go never sends a request for loopback to a proxy, so one that is not there stops every other request.
fn isolated(program: Tool, home: &Path) -> Command {
    static CLOSED: LazyLock<Port> = LazyLock::new(Port::reserve);
    let mut command = Command::new(tool(program));
    command.current_dir(home).env_clear().env("HOME", home).env("COSIGN_PASSWORD", "");
    command.envs(["HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, format!("http://{}", CLOSED.address()))));
    command
}

fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}
