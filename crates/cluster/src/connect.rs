//! Finding a cluster and logging in.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::ObjectId;
use http::Method;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;

use crate::Error;
use crate::discovery::Discovery;
use crate::error::root_cause;
use crate::transport::{Call, Transport};

/// Which cluster to use. With neither field set: `KUBECONFIG`, `~/.kube/config`, then the Pod's own account.
#[derive(Clone, Debug, Default)]
pub struct Connection {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot load the cluster's configuration: {0}; set KUBECONFIG or pass --kubeconfig")]
pub struct ConnectError(String);

/// A client for one cluster as one identity. Clones share connections, the request limit and discovery.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) transport: Arc<Transport>,
    pub(crate) discovery: Arc<Discovery>,
}

impl Cluster {
    /// Reads the configuration; no request is made yet.
    pub async fn connect(connection: &Connection) -> Result<Self, ConnectError> {
        let mut config = load_config(connection).await?;
        config.default_retry = false;
        config.connect_timeout = Some(Duration::from_secs(10));
        let server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        let client = kube::Client::try_from(config).map_err(describe)?;
        Ok(Self { transport: Arc::new(Transport::new(client, server)), discovery: Arc::default() })
    }

    /// The API server's address.
    pub fn server(&self) -> &str {
        self.transport.server()
    }

    /// The server's release, such as `v1.34.3`.
    pub async fn server_version(&self) -> Result<String, Error> {
        let version = self.transport.json(&Call::get("/version")).await?;
        Ok(version["gitVersion"].as_str().unwrap_or_default().to_owned())
    }

    /// The UID of `kube-system`, which lives exactly as long as the cluster's store.
    pub async fn id(&self) -> Result<String, Error> {
        let namespace = self.get_as("v1", &ObjectId::new("", "Namespace", "", "kube-system")).await?;
        namespace.map(|it| it.uid().to_owned()).ok_or_else(|| Error::Malformed("it has no kube-system yet".into()))
    }

    /// The user name under which the server knows this client.
    pub async fn username(&self) -> Result<String, Error> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let call = Call::new(Method::POST, "/apis/authentication.k8s.io/v1/selfsubjectreviews")
            .body("application/json", &review);
        let answer = self.transport.json(&call).await?;
        Ok(answer["status"]["userInfo"]["username"].as_str().unwrap_or_default().to_owned())
    }
}

async fn load_config(connection: &Connection) -> Result<kube::Config, ConnectError> {
    let named_in_environment = std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty());
    let kubeconfig = match &connection.kubeconfig {
        Some(path) => Kubeconfig::read_from(path),
        // A kubeconfig that was asked for and is broken must not fall through to the Pod's own cluster.
        None if named_in_environment || connection.context.is_some() => Kubeconfig::read(),
        None => return kube::Config::infer().await.map_err(describe),
    };
    let options = KubeConfigOptions { context: connection.context.clone(), ..KubeConfigOptions::default() };
    kube::Config::from_custom_kubeconfig(kubeconfig.map_err(describe)?, &options).await.map_err(describe)
}

fn describe(error: impl std::error::Error) -> ConnectError {
    let (summary, cause) = (error.to_string(), root_cause(&error));
    ConnectError(if summary.contains(&cause) { summary } else { format!("{summary}: {cause}") })
}
