//! From a unit's `Access` to a client: which cluster that is, and as whom.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_cluster::{Cluster, Error, KubeconfigError};
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::health::HealthRules;
use bowline_plan::{Access, Failure, Phase, Place, Target, UnitId};

use crate::Engine;
use crate::tracker::{Channel, Interest, Tracker};

const DEFAULT_KEYS: [&str; 2] = ["value", "value.yaml"];
/// Each pass begins by asking a remote cluster which one it is, so one that hangs costs a pass no more than this.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a unit has no client. It never gets the controller's instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AccessError {
    #[error("{0}, which should hold the kubeconfig, does not exist; create it, or correct its name")]
    NoSecret(Box<ObjectId>),
    #[error("{secret} has no key {keys}, which should hold the kubeconfig")]
    NoKey { secret: Box<ObjectId>, keys: String },
    #[error("cannot read {0}, which holds the kubeconfig: {1}")]
    Unreadable(Box<ObjectId>, Error),
    #[error("the kubeconfig in {0} cannot be used: {1}")]
    Refused(Box<ObjectId>, KubeconfigError),
    #[error("cannot act as the unit's account: {0}")]
    Account(Error),
    #[error("the unit's cluster cannot be used: {cause}")]
    Unavailable { server: String, cause: Error },
    #[error("the unit's ledger has not been opened")]
    Unopened,
}

impl From<&AccessError> for Failure {
    fn from(error: &AccessError) -> Self {
        Self { phase: Phase::Apply, object: None, origin: None, cause: error.to_string() }
    }
}

/// One cluster under one set of credentials, with the watches that those allow.
pub(crate) struct Site {
    /// It impersonates no one.
    pub(crate) cluster: Cluster,
    pub(crate) tracker: Tracker,
}

/// One unit's way to its objects.
pub(crate) struct Link {
    pub(crate) site: Arc<Site>,
    /// The site's cluster, as the unit's account.
    pub(crate) cluster: Cluster,
    /// The controller's own cluster, as the unit's account.
    pub(crate) home: Cluster,
    /// `None` for the controller's own cluster.
    remote_id: Option<String>,
}

impl Link {
    pub(crate) fn place<'a>(&'a self, engine: &'a Engine) -> Place<'a> {
        match &self.remote_id {
            Some(cluster) => Place { cluster, server: Some(self.cluster.server()) },
            None => Place { cluster: &engine.0.cluster_id, server: None },
        }
    }
}

impl Engine {
    pub(crate) async fn link(&self, unit: &UnitId, access: &Access) -> Result<Link, AccessError> {
        let as_account = |cluster: &Cluster| match &access.account {
            Some(name) => cluster.as_account(&unit.namespace, name).map_err(AccessError::Account),
            None => Ok(cluster.clone()),
        };
        let home = as_account(self.cluster())?;
        let Some((secret, kubeconfig)) = access.kubeconfig_id(unit).zip(access.kubeconfig.as_ref()) else {
            return Ok(Link { site: self.0.home.clone(), cluster: home.clone(), home, remote_id: None });
        };
        let bytes = self.read_kubeconfig(unit, &secret, kubeconfig.key.as_deref()).await?;
        let site = self.site(&bytes).await.map_err(|error| AccessError::Refused(secret.into(), error))?;
        let (cluster, server) = (as_account(&site.cluster)?, site.cluster.server().to_owned());
        let greeting = tokio::time::timeout(GREETING_TIMEOUT, self.recognise(&site.cluster, &cluster)).await;
        let silence =
            |_| Error::Unreachable { server: server.clone(), cause: format!("no answer in {GREETING_TIMEOUT:?}") };
        let remote_id =
            greeting.map_err(silence).flatten().map_err(|cause| AccessError::Unavailable { server, cause })?;
        Ok(Link { site, cluster, home, remote_id })
    }

    /// The Secret is a credential, so the controller reads it. The unit is woken when it changes.
    async fn read_kubeconfig(&self, unit: &UnitId, id: &ObjectId, key: Option<&str>) -> Result<Vec<u8>, AccessError> {
        let target = Target { id: id.clone(), version: None };
        let lens = self.0.tracker.lens(unit, &target, Channel::Kubeconfig, Interest::Content, &HealthRules::default());
        let start = lens.start_read();
        let secret = self.cluster().get(id).await.map_err(|error| AccessError::Unreadable(id.clone().into(), error))?;
        lens.record(start, secret.as_ref());
        let secret = secret.ok_or_else(|| AccessError::NoSecret(id.clone().into()))?;
        let keys = key.map_or(DEFAULT_KEYS.to_vec(), |key| vec![key]);
        let value = keys.iter().find_map(|key| STANDARD.decode(secret.json()["data"][key].as_str()?).ok());
        value.ok_or_else(|| AccessError::NoKey { secret: id.clone().into(), keys: keys.join(" or ") })
    }

    /// Units share connections and watches only if their kubeconfigs, credentials included, are the same bytes.
    async fn site(&self, kubeconfig: &[u8]) -> Result<Arc<Site>, KubeconfigError> {
        let key = Digest::of(kubeconfig);
        if let Some(site) = self.0.remotes.lock().get(&key).and_then(std::sync::Weak::upgrade) {
            return Ok(site);
        }
        let cluster = Cluster::from_kubeconfig(kubeconfig, self.0.insecure_tls).await?.behind(self.cluster().fence());
        let site = Arc::new(Site { tracker: self.0.tracker.for_cluster(cluster.clone()), cluster });
        let mut remotes = self.0.remotes.lock();
        remotes.retain(|_, site| site.strong_count() > 0);
        Ok(remotes.entry(key).or_insert_with(|| Arc::downgrade(&site)).upgrade().unwrap_or(site))
    }

    /// The cluster's id, an empty one if it may not be read, or `None` if the cluster is the controller's own.
    async fn recognise(&self, cluster: &Cluster, as_account: &Cluster) -> Result<Option<String>, Error> {
        for client in [cluster, as_account] {
            match client.id().await {
                Ok(id) => return Ok(Some(id).filter(|id| *id != self.0.cluster_id)),
                Err(error) if error.has_code(403) => {}
                Err(error) => return Err(error),
            }
        }
        if cluster.server() == self.cluster().server() {
            return Ok(None);
        }
        // An account with the same UID in both is as good a witness as `kube-system`.
        let user = match cluster.user().await {
            Err(error) if error.has_code(403) || error.has_code(404) => return Ok(Some(String::new())),
            user => user?,
        };
        let namesake = match user.service_account() {
            Some(account) => self.cluster().get(&account).await?,
            None => None,
        };
        Ok(namesake.is_none_or(|it| it.uid() != user.uid).then(String::new))
    }
}
