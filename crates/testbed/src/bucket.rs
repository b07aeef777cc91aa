//! Buckets in a real MinIO server on loopback, which all tests of a process share.

use std::process::Command;
use std::sync::LazyLock;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Method, Response, Uri};
use futures::StreamExt;
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::HttpRequest;
use reqwest::{Client, Url};
use serde_json::json;
use tempfile::TempDir;

use crate::server::Server;
use crate::tls::ServerCertificate;
use crate::{Port, Process, Tool, eventually, runtime, scratch_folder, tool, unique_name};

static MINIO: LazyLock<Minio> = LazyLock::new(Minio::start);

struct Minio {
    port: Port,
    client: Client,
    _process: Process,
    _folder: TempDir,
}

impl Minio {
    fn start() -> Self {
        let (port, folder) = (Port::reserve(), scratch_folder());
        let mut command = Command::new(tool(Tool::Minio));
        command.args(["server", "--quiet", "--address", &port.address().to_string()]).arg(folder.path().join("data"));
        command.env_clear().env("HOME", folder.path()).envs([
            ("MINIO_ROOT_USER", S3Bucket::ACCESS_KEY),
            ("MINIO_ROOT_PASSWORD", S3Bucket::SECRET_KEY),
            ("MINIO_SITE_REGION", S3Bucket::REGION),
            ("MINIO_UPDATE", "off"),
            ("MINIO_BROWSER", "off"),
            ("MINIO_CALLHOME_ENABLE", "off"),
            ("MINIO_API_ODIRECT", "off"),
            ("MINIO_CI_CD", "on"),
        ]);
        let mut process = Process::spawn(&mut command, &folder.path().join("log"));
        // A connection is used once, so that the server never closes one that is about to be used.
        let client = Client::builder().no_proxy().pool_max_idle_per_host(0).tls_certs_only([]).build();
        let client = client.expect("make an HTTP client");
        let url = Url::parse(&format!("http://{}/", port.address())).expect("a URL");
        eventually("MinIO to answer", || {
            process.assert_running();
            runtime::wait(send(client.clone(), "s3", Method::GET, url.clone(), Vec::new()))
        });
        Self { port, client, _process: process, _folder: folder }
    }
}

/// Sends a request as the administrator, and returns the body of a successful answer.
async fn send(client: Client, service: &str, method: Method, url: Url, body: Vec<u8>) -> anyhow::Result<String> {
    let (key_id, secret_key) = (S3Bucket::ACCESS_KEY.into(), S3Bucket::SECRET_KEY.into());
    let mut request = HttpRequest::new(body.clone().into());
    (*request.method_mut(), *request.uri_mut()) = (method.clone(), url.as_str().parse()?);
    if service == "sts" {
        request.headers_mut().insert("content-type", "application/x-www-form-urlencoded".parse()?);
    }
    AwsAuthorizer::new(&AwsCredential { key_id, secret_key, token: None }, service, S3Bucket::REGION)
        .try_authorize(&mut request, None)?;
    let response = client.request(method, url).headers(request.headers().clone()).body(body).send().await?;
    let (status, text) = (response.status(), response.text().await?);
    anyhow::ensure!(status.is_success(), "MinIO answered {status}: {text}");
    Ok(text)
}

/// A new bucket that only the administrator may read.
pub struct S3Bucket {
    pub name: String,
    /// As `HOST:PORT`; the server speaks plain HTTP.
    pub endpoint: String,
}

impl S3Bucket {
    pub const ACCESS_KEY: &str = "testbed";
    pub const SECRET_KEY: &str = "testbed/secret+key";
    /// Not the default of S3 clients, so they have to be told or to find out.
    pub const REGION: &str = "eu-testbed-1";

    #[track_caller]
    pub fn create() -> Self {
        let bucket = Self { name: unique_name("bucket"), endpoint: MINIO.port.address().to_string() };
        bucket.request("s3", Method::PUT, bucket.url(&bucket.name), Vec::new());
        bucket
    }

    #[track_caller]
    pub fn put(&self, key: &str, content: impl AsRef<[u8]>) -> &Self {
        self.request("s3", Method::PUT, self.object_url(key), content.as_ref().to_vec());
        self
    }

    #[track_caller]
    pub fn put_all(&self, objects: &[(String, String)]) {
        let put = |(key, content): &(String, String)| {
            send(MINIO.client.clone(), "s3", Method::PUT, self.object_url(key), content.clone().into_bytes())
        };
        let puts = futures::stream::iter(objects.iter().map(put).collect::<Vec<_>>()).buffer_unordered(8);
        for outcome in runtime::wait(puts.collect::<Vec<_>>()) {
            outcome.expect("put an object");
        }
    }

    #[track_caller]
    pub fn delete(&self, key: &str) -> &Self {
        self.request("s3", Method::DELETE, self.object_url(key), Vec::new());
        self
    }

    /// Lets anyone list and read.
    #[track_caller]
    pub fn publish(&self) {
        let resources = [format!("arn:aws:s3:::{}", self.name), format!("arn:aws:s3:::{}/*", self.name)];
        let actions = ["s3:ListBucket", "s3:GetObject"];
        let statement = json!({"Effect": "Allow", "Principal": "*", "Action": actions, "Resource": resources});
        let policy = json!({"Version": "2012-10-17", "Statement": [statement]});
        self.request("s3", Method::PUT, self.url(&format!("{}?policy=", self.name)), policy.to_string().into());
    }

    /// The server's answer to `AssumeRole`, which holds temporary keys.
    #[track_caller]
    pub fn assume_role(&self) -> String {
        self.request("sts", Method::POST, self.url(""), b"Action=AssumeRole&Version=2011-06-15".into())
    }

    fn url(&self, path: &str) -> Url {
        Url::parse(&format!("http://{}/{path}", self.endpoint)).expect("a URL")
    }

    fn object_url(&self, key: &str) -> Url {
        let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            true => char::from(byte).to_string(),
            false => format!("%{byte:02X}"),
        };
        self.url(&format!("{}/{}", self.name, key.bytes().map(escape).collect::<String>()))
    }

    #[track_caller]
    fn request(&self, service: &'static str, method: Method, url: Url, body: Vec<u8>) -> String {
        runtime::wait(send(MINIO.client.clone(), service, method, url, body)).expect("ask MinIO")
    }
}

/// An HTTPS server that passes reads on to MinIO.
pub struct S3TlsFront(Server);

impl S3TlsFront {
    pub fn start() -> Self {
        let (client, address) = (MINIO.client.clone(), MINIO.port.address());
        let relay = async move |uri: Uri, headers: HeaderMap| {
            let answer = client.get(format!("http://{address}{uri}")).headers(headers).send().await.expect("ask MinIO");
            let mut response = Response::new(Body::empty());
            (*response.status_mut(), *response.headers_mut()) = (answer.status(), answer.headers().clone());
            let body: Bytes = answer.bytes().await.expect("read MinIO's answer");
            response.map(|_| Body::from(body))
        };
        Self(Server::start(Router::new().fallback(relay), Some(ServerCertificate::generate())))
    }

    /// As `HOST:PORT`.
    pub fn endpoint(&self) -> String {
        self.0.url().replace("https://", "")
    }

    pub fn ca_pem(&self) -> String {
        self.0.ca_pem().unwrap_or_default()
    }
}
