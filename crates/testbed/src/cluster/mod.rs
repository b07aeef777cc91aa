//! A real control plane on loopback.

mod access;
mod client;
mod control_plane;
mod wire;

use std::ops::Deref;
use std::path::Path;
use std::sync::OnceLock;

pub(crate) use self::access::Access;
pub use self::client::{ApiError, Client};
pub(crate) use self::client::{json_request, send};
use self::control_plane::ControlPlane;
pub use self::wire::Wire;
use crate::node;
use crate::runtime::Task;

/// The environment variable that holds the kubeconfig of a running cluster for [`Cluster::shared`] to join.
pub const CLUSTER_VARIABLE: &str = "BOWLINE_TEST_CLUSTER";

/// etcd, kube-apiserver, kube-controller-manager and a stand-in node. Dereferences to its administrator's [`Client`].
pub struct Cluster {
    admin: Client,
    /// Absent for a cluster that another process runs.
    owned: Option<(Task, ControlPlane)>,
}

impl Cluster {
    /// The cluster that [`CLUSTER_VARIABLE`] names, else one for this whole process.
    ///
    /// Other tests use it at the same time, so take a [`unique_name`](crate::unique_name) for anything cluster-scoped.
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Cluster> = OnceLock::new();
        SHARED.get_or_init(|| match std::env::var_os(CLUSTER_VARIABLE) {
            Some(kubeconfig) => Self::join(Path::new(&kubeconfig)).unwrap_or_else(|error| {
                panic!("cannot join the cluster of {CLUSTER_VARIABLE}={}: {error:#}", kubeconfig.display())
            }),
            None => Self::start(),
        })
    }

    /// Starts a private cluster, which stops when it is dropped.
    pub fn start() -> Self {
        let control_plane = ControlPlane::start();
        let admin = control_plane.admin().clone();
        Self { owned: Some((node::start(&admin, control_plane.egress_socket()), control_plane)), admin }
    }

    fn join(kubeconfig: &Path) -> anyhow::Result<Self> {
        let admin = Client::new(Access::read(kubeconfig)?);
        admin.request("GET", "/version", None)?;
        Ok(Self { admin, owned: None })
    }

    /// The programs of a private cluster, with their process ids.
    pub fn processes(&self) -> Vec<(&'static str, u32)> {
        self.control_plane().processes()
    }

    /// Kills the API server of a private cluster.
    pub fn stop_api_server(&self) {
        self.control_plane().stop_api_server();
    }

    /// Kills the API server of a private cluster if it runs, starts it on the same port and waits until it is ready.
    pub fn restart_api_server(&self) {
        self.control_plane().restart_api_server();
    }

    /// Makes the etcd of a private cluster forget all revisions but the newest.
    pub fn compact_etcd(&self) {
        self.control_plane().compact_etcd();
    }

    fn control_plane(&self) -> &ControlPlane {
        &self.owned.as_ref().expect("only a cluster from `Cluster::start` can be disrupted").1
    }
}

impl Deref for Cluster {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.admin
    }
}
