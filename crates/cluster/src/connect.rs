//! Finding a cluster and logging in.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::ObjectId;
use http::Method;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;

use crate::discovery::Discovery;
use crate::error::root_cause;
use crate::transport::{Call, Transport, Trust};
use crate::{Error, Fence, InsecureTls, KubeconfigError, kubeconfig};

const SERVICE_ACCOUNTS: &str = "system:serviceaccount:";

/// Which cluster to use. With neither field set: `KUBECONFIG`, `~/.kube/config`, then the Pod's own account.
#[derive(Clone, Debug, Default)]
pub struct Connection {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

/// What a kubeconfig says of the context in use. Inside a Pod, or without a kubeconfig, both are absent.
#[derive(Clone, Debug, Default)]
pub struct ContextInUse {
    pub name: Option<String>,
    pub namespace: Option<String>,
}

impl Connection {
    pub fn context_in_use(&self) -> ContextInUse {
        let file = self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from).unwrap_or_default();
        let name = self.context.clone().or(file.current_context);
        let context = file.contexts.into_iter().find(|context| Some(&context.name) == name.as_ref());
        ContextInUse { name, namespace: context.and_then(|it| it.context?.namespace).filter(|it| !it.is_empty()) }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot load the cluster's configuration: {0}; set KUBECONFIG or pass --kubeconfig")]
pub struct ConnectError(String);

/// Who the server takes a client for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub name: String,
    /// Empty for a user that is no object, such as one with a client certificate.
    pub uid: String,
}

impl User {
    pub fn service_account(&self) -> Option<ObjectId> {
        let (namespace, name) = self.name.strip_prefix(SERVICE_ACCOUNTS)?.split_once(':')?;
        Some(ObjectId::new("", "ServiceAccount", namespace, name))
    }
}

/// A client for one cluster as one identity. Clones share connections, the request limit and discovery.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) transport: Transport,
    pub(crate) discovery: Arc<Discovery>,
    /// The kubeconfig has `as`.
    is_impersonating: bool,
    context_namespace: Arc<str>,
}

impl Cluster {
    /// Reads the configuration; no request is made yet.
    pub async fn connect(connection: &Connection) -> Result<Self, ConnectError> {
        Self::new(load_config(connection).await?, Trust::Own).map_err(describe)
    }

    /// As `connect`, from a kubeconfig that may come from anyone. Nothing of this process's own identity is used.
    pub async fn from_kubeconfig(bytes: &[u8], tls: InsecureTls) -> Result<Self, KubeconfigError> {
        // The libraries' messages may quote a credential.
        let file = serde_json::from_value(kubeconfig::sanitize(bytes, tls)?).map_err(|_| KubeconfigError::Unusable)?;
        let config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
        config.ok().and_then(|config| Self::new(config, Trust::Foreign).ok()).ok_or(KubeconfigError::Unusable)
    }

    fn new(mut config: kube::Config, trust: Trust) -> Result<Self, kube::Error> {
        config.default_retry = false;
        config.connect_timeout = Some(Duration::from_secs(10));
        let server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        let is_impersonating = config.auth_info.impersonate.is_some();
        let context_namespace = config.default_namespace.as_str().into();
        let transport = Transport::new(kube::Client::try_from(config)?, server, trust);
        Ok(Self { transport, discovery: Arc::default(), is_impersonating, context_namespace })
    }

    /// A client that acts as a ServiceAccount, and shares all else with this one.
    pub fn as_account(&self, namespace: &str, name: &str) -> Result<Self, Error> {
        if self.is_impersonating {
            // The kubeconfig's header would replace the account's.
            return Err(Error::BadName("the controller's own kubeconfig impersonates a user already".into()));
        }
        // The server takes a malformed account for an ordinary user of that name.
        let is_name = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-' || it == '.';
        let user = format!("{SERVICE_ACCOUNTS}{namespace}:{name}").parse().ok();
        let user = user.filter(|_| !name.is_empty() && name.chars().all(is_name));
        let user = user.ok_or_else(|| Error::BadName(format!("{name:?} is not a valid name for a ServiceAccount")))?;
        Ok(Self { transport: self.transport.as_user(Some(user)), ..self.clone() })
    }

    /// A client whose writes wait while `fence` is closed.
    #[must_use]
    pub fn behind(&self, fence: Option<Fence>) -> Self {
        Self { transport: self.transport.behind(fence), ..self.clone() }
    }

    /// A client that refuses to send anything but reads and dry runs.
    #[must_use]
    pub fn read_only(&self) -> Self {
        self.behind(Some(Fence::read_only()))
    }

    pub fn is_read_only(&self) -> bool {
        self.transport.fence.as_ref().is_some_and(|fence| fence.is_read_only)
    }

    pub fn fence(&self) -> Option<Fence> {
        self.transport.fence.clone()
    }

    /// A client whose requests do not count against this one's limit.
    #[must_use]
    pub fn apart(&self) -> Self {
        Self { transport: self.transport.apart(), ..self.clone() }
    }

    /// Whether over a third of the requests that may be in flight are.
    pub fn is_busy(&self) -> bool {
        self.transport.is_busy()
    }

    /// For what all who share this client may learn of: the kinds that the server has.
    pub(crate) fn without_account(&self) -> Self {
        Self { transport: self.transport.as_user(None), ..self.clone() }
    }

    /// The namespace that the kubeconfig's context names, or else `default`.
    pub fn context_namespace(&self) -> &str {
        &self.context_namespace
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

    pub async fn user(&self) -> Result<User, Error> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let call = Call::new(Method::POST, "/apis/authentication.k8s.io/v1/selfsubjectreviews")
            .body("application/json", &review);
        let answer = self.transport.json(&call).await?;
        let field = |name: &str| answer["status"]["userInfo"][name].as_str().unwrap_or_default().to_owned();
        Ok(User { name: field("username"), uid: field("uid") })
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
