//! A small blocking JSON client.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Access;
use crate::kinds::{self, Kind};
use crate::{Fields, Output, Tool, eventually, parse_yaml, runtime, scratch_folder, tool, unique_name};

/// The field manager of the writes that name none.
const MANAGER: &str = "testbed";
const TIMEOUT: Duration = Duration::from_secs(90);

/// A request that the API server refused or never answered.
#[derive(Clone, Debug)]
pub struct ApiError {
    /// `None` if there was no answer.
    pub status: Option<u16>,
    pub message: String,
}

impl fmt::Display for ApiError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status) => write!(formatter, "status {status}: {}", self.message),
            None => write!(formatter, "no answer: {}", self.message),
        }
    }
}

impl std::error::Error for ApiError {}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> Self {
        Self { status: None, message: format!("{:#}", anyhow::Error::from(error)) }
    }
}

/// One identity's access to a cluster. A `namespace` is ignored for cluster-scoped kinds.
#[derive(Clone)]
pub struct Client {
    pub(crate) access: Access,
    kubeconfig: PathBuf,
    folder: Arc<TempDir>,
    /// Discovery documents by API version.
    resources: Arc<Mutex<HashMap<String, Value>>>,
}

impl Client {
    pub(crate) fn new(access: Access) -> Self {
        let folder = scratch_folder();
        let kubeconfig = folder.path().join("kubeconfig");
        std::fs::write(&kubeconfig, access.kubeconfig()).expect("write a kubeconfig");
        Self { access, kubeconfig, folder: Arc::new(folder), resources: Arc::default() }
    }

    /// A kubeconfig file for this identity. It lasts as long as this client or a clone of it.
    pub fn kubeconfig(&self) -> &Path {
        &self.kubeconfig
    }

    pub fn url(&self) -> &str {
        &self.access.url
    }

    pub fn ca_pem(&self) -> &str {
        &self.access.ca_pem
    }

    pub fn token(&self) -> &str {
        &self.access.token
    }

    /// Runs the real `kubectl` as this identity.
    #[track_caller]
    pub fn kubectl(&self, arguments: &[&str]) -> Output {
        self.kubectl_with_input(arguments, "")
    }

    #[track_caller]
    pub fn kubectl_with_input(&self, arguments: &[&str], input: &str) -> Output {
        let mut command = Command::new(tool(Tool::Kubectl));
        command.env_clear().env("HOME", self.folder.path()).env("KUBECONFIG", &self.kubeconfig);
        Output::with_input(command.args(arguments), input)
    }

    /// Creates a namespace named `prefix` and a random suffix, and returns that name.
    #[track_caller]
    pub fn create_namespace(&self, prefix: &str) -> String {
        let name = unique_name(prefix);
        self.apply("", &format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}"));
        name
    }

    /// Creates a ServiceAccount if it is missing, and returns a client that acts as it. It has no roles yet.
    #[track_caller]
    pub fn service_account(&self, namespace: &str, name: &str) -> Self {
        self.apply(namespace, &format!("{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: {name}}}}}"));
        let path = format!("{}/token", self.path(kinds::SERVICE_ACCOUNT, namespace, name));
        let request = json!({"spec": {"expirationSeconds": 24 * 60 * 60}});
        let token = succeed(self.request("POST", &path, Some(&request))).text("/status/token").to_owned();
        Self::new(Access { token, ..self.access.clone() })
    }

    /// The object, or `None` if it does not exist.
    #[track_caller]
    pub fn find(&self, kind: Kind, namespace: &str, name: &str) -> Option<Value> {
        match self.request("GET", &self.path(kind, namespace, name), None) {
            Err(ApiError { status: Some(404), .. }) => None,
            answer => Some(succeed(answer)),
        }
    }

    /// The object, which must exist.
    #[track_caller]
    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Value {
        succeed(self.request("GET", &self.path(kind, namespace, name), None))
    }

    /// The objects in `namespace`, or in all namespaces if that is empty.
    #[track_caller]
    pub fn list(&self, kind: Kind, namespace: &str) -> Vec<Value> {
        succeed(self.request("GET", &self.path(kind, namespace, ""), None)).items("/items").to_vec()
    }

    /// Force-applies each document server-side, into `namespace` if it names none, and returns the results.
    #[track_caller]
    pub fn apply(&self, namespace: &str, yaml: &str) -> Vec<Value> {
        self.apply_as(MANAGER, namespace, yaml)
    }

    /// As [`Client::apply`], under a chosen field manager.
    #[track_caller]
    pub fn apply_as(&self, manager: &str, namespace: &str, yaml: &str) -> Vec<Value> {
        let results = parse_yaml(yaml).iter().map(|object| self.try_apply(manager, namespace, object)).collect();
        succeed(results)
    }

    /// Force-applies one object and returns the server's verdict.
    pub fn try_apply(&self, manager: &str, namespace: &str, object: &Value) -> Result<Value, ApiError> {
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or(namespace);
        let path = self.path(Kind(object.text("/apiVersion"), object.text("/kind")), namespace, object.name());
        let path = format!("{path}?fieldManager={manager}&force=true");
        runtime::wait(send(build(&self.access, Method::PATCH, &path, "application/apply-patch+yaml", object)))
    }

    /// Sends a JSON merge patch, or a JSON patch if `patch` is a list. `name` may end in `/status`.
    #[track_caller]
    pub fn patch(&self, kind: Kind, namespace: &str, name: &str, patch: Value) -> Value {
        self.patch_as(MANAGER, kind, namespace, name, patch)
    }

    /// As [`Client::patch`], under a chosen field manager.
    #[track_caller]
    pub fn patch_as(&self, manager: &str, kind: Kind, namespace: &str, name: &str, patch: Value) -> Value {
        let path = format!("{}?fieldManager={manager}", self.path(kind, namespace, name));
        succeed(self.request("PATCH", &path, Some(&patch)))
    }

    /// Asks for the deletion of an object that must exist, without waiting. Its dependents go in the background.
    #[track_caller]
    pub fn delete(&self, kind: Kind, namespace: &str, name: &str) {
        let options = json!({"propagationPolicy": "Background"});
        succeed(self.request("DELETE", &self.path(kind, namespace, name), Some(&options)));
    }

    /// Waits until the object exists and satisfies `accept`, and returns it.
    #[track_caller]
    pub fn wait(&self, kind: Kind, namespace: &str, name: &str, mut accept: impl FnMut(&Value) -> bool) -> Value {
        eventually(&format!("{} {namespace}/{name}", kind.1), || match self.find(kind, namespace, name) {
            Some(object) if accept(&object) => Ok(object),
            Some(object) => Err(describe(object)),
            None => Err("it does not exist".to_owned()),
        })
    }

    /// Waits until the object does not exist.
    #[track_caller]
    pub fn wait_gone(&self, kind: Kind, namespace: &str, name: &str) {
        eventually(&format!("{} {namespace}/{name} to go", kind.1), || {
            self.find(kind, namespace, name).map_or(Ok(()), |object| Err(describe(object)))
        });
    }

    /// Any request, such as `("GET", "/api/v1/pods?limit=1", None)`. A `PATCH` is typed as in [`Client::patch`].
    pub fn request(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, ApiError> {
        runtime::wait(send(json_request(&self.access, method.parse().expect("an HTTP method"), path, body)))
    }

    /// The URL path of an object, or of its collection if `name` is empty. Waits for a new CRD to be served.
    #[track_caller]
    pub fn path(&self, Kind(api_version, kind): Kind, namespace: &str, name: &str) -> String {
        let root = format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" });
        let select = |discovery: &Value| {
            let resources = discovery.items("/resources");
            resources.iter().find(|resource| resource["kind"] == kind && !resource.text("/name").contains('/')).cloned()
        };
        let known = self.resources.lock().get(api_version).and_then(select);
        let resource = known.unwrap_or_else(|| {
            eventually(&format!("the server to serve {api_version} {kind}"), || {
                let discovery = self.request("GET", &root, None).ok()?;
                self.resources.lock().insert(api_version.to_owned(), discovery.clone());
                select(&discovery)
            })
        });
        let is_scoped = resource["namespaced"] == true && !namespace.is_empty();
        let scope = if is_scoped { format!("/namespaces/{namespace}") } else { String::new() };
        format!("{root}{scope}/{}/{name}", resource.text("/name")).trim_end_matches('/').to_owned()
    }
}

pub(crate) fn json_request(access: &Access, method: Method, path: &str, body: Option<&Value>) -> RequestBuilder {
    let Some(body) = body else { return access.request(method, path) };
    let content_type = match (&method, body) {
        (&Method::PATCH, Value::Array(_)) => "application/json-patch+json",
        (&Method::PATCH, _) => "application/merge-patch+json",
        _ => "application/json",
    };
    build(access, method, path, content_type, body)
}

fn build(access: &Access, method: Method, path: &str, content_type: &str, body: &Value) -> RequestBuilder {
    access.request(method, path).header(CONTENT_TYPE, content_type).body(body.to_string())
}

/// An answer that is not JSON, such as that of `/readyz`, becomes a string.
pub(crate) async fn send(request: RequestBuilder) -> Result<Value, ApiError> {
    let response = request.timeout(TIMEOUT).send().await?;
    let (status, path) = (response.status(), response.url().path().to_owned());
    let text = response.text().await?;
    let body = serde_json::from_str(&text).unwrap_or_else(|_| Value::String(text.clone()));
    if status.is_success() {
        return Ok(body);
    }
    let message = format!("{} ({path})", body["message"].as_str().unwrap_or(&text));
    Err(ApiError { status: Some(status.as_u16()), message })
}

#[track_caller]
fn succeed<T>(answer: Result<T, ApiError>) -> T {
    match answer {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

fn describe(mut object: Value) -> String {
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("managedFields");
    }
    format!("{object:#}")
}
