//! Starting up, in the order that keeps any unit from acting on half the facts.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bowline_api::{SERVED_KINDS, ServedKind, notification};
use bowline_cluster::{Cluster, Error, LedgerStore, Query, Write};
use bowline_dialects::flux::{FeatureGates, Gate};
use bowline_engine::{ConfigWatch, Engine, Started};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::Overrides;
use bowline_source::{Fetcher, RemoteBases};
use serde_json::json;
use tokio::task::JoinSet;

use crate::adoption::Adoption;
use crate::app::packages;
use crate::event_queue::{self, EventQueue};
use crate::http::{Role, Stage};
use crate::hub::Hub;
use crate::mirror::{self, Change, Follower};
use crate::{Election, Shard, Tenancy, notify, peers};

const REMOTE_BASE_TIMEOUT: Duration = Duration::from_secs(60);
/// The search lists every kind, which should not compete with the first passes.
const STRAY_SEARCH_DELAY: Duration = Duration::from_secs(15);
const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct Options {
    /// The controller's own namespace, where it keeps the ledgers.
    pub namespace: String,
    /// The one namespace whose resources are served; `None` for all.
    pub watched_namespace: Option<String>,
    /// The API groups whose resources are left to another controller.
    pub ignored_groups: Vec<String>,
    /// `None` serves resources whatever their labels.
    pub shard: Option<Shard>,
    pub election: Election,
    pub listen: SocketAddr,
    /// An address that serves nothing but webhooks.
    pub receiver_address: Option<SocketAddr>,
    /// The host and port at which other controllers reach `listen`, if not the same.
    pub advertised_address: Option<String>,
    pub allows_remote_bases: bool,
    pub feature_gates: FeatureGates,
    pub tenancy: Tenancy,
    /// A label selector for the ConfigMaps and Secrets whose changes take effect at once; `None` for all.
    pub watched_configs: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot listen on {0}: {1}; choose another address with --listen or --receiver-addr")]
    Listen(SocketAddr, std::io::Error),
    #[error("{0}; run `bowline install --crds-only`")]
    NoDefinitions(Error),
    #[error(
        "the namespace {0}, for the ledgers, cannot be created: {1}; create it, or choose another with --namespace"
    )]
    NoNamespace(String, Error),
    #[error("--watch-configs-label-selector is not a label selector: {0}")]
    Selector(Error),
    #[error("--default-service-account cannot be used: {0}")]
    DefaultAccount(Error),
    #[error("cannot start: {0}")]
    Cluster(#[from] Error),
    #[error("a task of the controller has crashed, which is a bug in Bowline: {0}")]
    Crashed(String),
}

impl Options {
    pub(crate) fn served_kinds(&self) -> impl Iterator<Item = &'static ServedKind> {
        SERVED_KINDS.iter().copied().filter(|kind| self.serves(kind.group))
    }

    pub(crate) fn query(&self, kind: &ServedKind) -> Query {
        Query::new(kind.group_kind()).version(kind.storage_version).namespace(self.watched_namespace.as_deref())
    }

    pub(crate) fn serves(&self, group: &str) -> bool {
        !self.ignored_groups.iter().any(|ignored| ignored == group)
    }
}

/// One term of work, which ends when the future is dropped.
pub(crate) async fn serve(
    cluster: &Cluster,
    options: &Options,
    address: SocketAddr,
    stage: &Stage,
) -> Result<std::convert::Infallible, StartError> {
    let mut tasks = JoinSet::new();
    let fetcher = Arc::new(Fetcher::default());
    let Started { engine, units, mut wakes } = loop {
        match start_engine(cluster, options, &fetcher).await {
            Err(StartError::Cluster(error)) if !error.has_code(401) && !error.has_code(403) => {
                tracing::warn!("waiting for the cluster: {error}");
                tokio::time::sleep(RETRY_PAUSE).await;
            }
            started => break started?,
        }
    };
    let advertised = options.advertised_address.clone().unwrap_or_else(|| address.to_string());
    let (bulletin_board, bulletins) = tokio::sync::mpsc::unbounded_channel();
    let (hub, mut spawned) = Hub::new(engine, fetcher, advertised, bulletin_board, options);

    for kind in options.served_kinds() {
        let query = options.query(kind);
        tasks.spawn(mirror::follow_once_defined(cluster, kind, query, Resources(hub.clone(), kind)).await);
    }
    match &options.shard {
        Some(shard) => peers::start(&hub, shard, options, bulletins, &mut tasks).await,
        None => drop(tasks.spawn(mirror::follow(cluster, hub.engine.ledgers().heads(), Ledgers(hub.clone())).await)),
    }
    if options.serves(notification::GROUP) {
        notify::start(&hub, options.watched_namespace.as_deref(), &mut tasks).await;
    }
    let is_main = options.shard.as_ref().is_none_or(Shard::is_main);
    for kind in packages::KINDS.iter().filter(|_| is_main && options.serves(bowline_api::APP.group)) {
        tasks.spawn(packages::refuse(cluster.clone(), kind, options.watched_namespace.clone()));
    }
    tasks.spawn(call_turns(hub.clone()));
    (0..event_queue::WRITERS).for_each(|_| drop(tasks.spawn(EventQueue::keep_writing(hub.clone()))));
    tasks.spawn(find_strays(hub.clone()));
    units.iter().for_each(|unit| hub.wake(unit));
    stage.set(Role::Leader(hub.clone()));
    tracing::info!(namespace = options.namespace, %address, "the controller is running");

    // No worker has run until here, so each starts with every resource and ledger known.
    loop {
        tokio::select! {
            Some(unit) = wakes.recv() => hub.wake(&unit),
            Some(worker) = spawned.recv() => drop(tasks.spawn(worker)),
            Some(ended) = tasks.join_next() => ended.map_err(|error| StartError::Crashed(error.to_string()))?,
        }
    }
}

struct Resources(Arc<Hub>, &'static ServedKind);

impl Follower for Resources {
    fn changed(&mut self, id: &ObjectId, change: Change) {
        self.0.observe(id, change);
    }

    fn set_down(&mut self, is_down: bool) {
        self.0.engine.update(|registry| registry.set_watch_down(is_down));
    }

    fn is_optional(&self) -> bool {
        self.1.is_optional()
    }
}

struct Ledgers(Arc<Hub>);

impl Follower for Ledgers {
    fn changed(&mut self, _: &ObjectId, change: Change) {
        if let Some(unit) = LedgerStore::unit_of(change.object()) {
            self.0.observe_ledger(&unit, &change);
        }
    }
}

async fn call_turns(hub: Arc<Hub>) {
    tokio::join!(hub.turns.keep_calling(&hub), hub.render_turns.keep_calling(&hub));
}

/// Objects whose unit and ledger both went while no controller ran become orphans, rather than being forgotten.
async fn find_strays(hub: Arc<Hub>) {
    loop {
        tokio::time::sleep(STRAY_SEARCH_DELAY).await;
        match hub.engine.holders_without_ledger().await {
            Ok(units) => return units.iter().for_each(|unit| hub.wake(unit)),
            Err(error) => tracing::warn!("cannot yet look for objects that have no ledger: {error}"),
        }
    }
}

pub(crate) async fn ensure_namespace(cluster: &Cluster, name: &str) -> Result<(), StartError> {
    let namespace = Object::new(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}))
        .map_err(|error| Error::Malformed(error.to_string()))?;
    if cluster.get(&namespace.id()).await?.is_none() {
        match cluster.create(&namespace, Write::by("bowline")).await {
            Ok(_) => tracing::info!("created the namespace {name}, for the ledgers"),
            Err(error) if error.is_conflict() => {}
            Err(error) => return Err(StartError::NoNamespace(name.to_owned(), error)),
        }
    }
    Ok(())
}

/// A standby with a bad flag must fail when it is started, and not when it is needed.
pub(crate) async fn check_flags(cluster: &Cluster, options: &Options) -> Result<(), StartError> {
    check_default_account(cluster, options)?;
    match config_watch(cluster, options).await {
        Err(error @ StartError::Selector(_)) => Err(error),
        _ => Ok(()),
    }
}

fn check_default_account(cluster: &Cluster, options: &Options) -> Result<(), StartError> {
    let Some(account) = &options.tenancy.default_account else { return Ok(()) };
    cluster.as_account(&options.namespace, account).map(drop).map_err(StartError::DefaultAccount)
}

async fn config_watch(cluster: &Cluster, options: &Options) -> Result<ConfigWatch, StartError> {
    let selector = match &options.watched_configs {
        _ if options.feature_gates.is_on(Gate::DisableConfigWatchers) => return Ok(ConfigWatch::Nothing),
        None => return Ok(ConfigWatch::All),
        Some(selector) => selector,
    };
    let probe = Query::object(&ObjectId::new("", "ConfigMap", &options.namespace, "probe")).labels(selector.as_str());
    match cluster.list(&probe).await {
        Err(error) if error.has_code(400) => Err(StartError::Selector(error)),
        listed => Ok(listed.map(|_| ConfigWatch::Labelled(selector.clone()))?),
    }
}

async fn start_engine(cluster: &Cluster, options: &Options, fetcher: &Arc<Fetcher>) -> Result<Started, StartError> {
    for kind in options.served_kinds() {
        match cluster.list(&Query::object(&kind.id(&options.namespace, "probe")).version(kind.storage_version)).await {
            Err(Error::UnknownKind { served, .. }) if kind.is_optional() && served.is_empty() => {
                tracing::info!("{} is served as soon as `bowline install --crds-only` has added its CRD", kind.kind);
            }
            Err(error @ Error::UnknownKind { .. }) => return Err(StartError::NoDefinitions(error)),
            listed => drop(listed?),
        }
    }
    check_default_account(cluster, options)?;
    let config_watch = config_watch(cluster, options).await?;
    ensure_namespace(cluster, &options.namespace).await?;
    let overrides = Adoption::overrides_in(cluster, &options.namespace).await?;
    Ok(Engine::start(cluster.clone(), engine_options(options, fetcher, config_watch, overrides)).await?)
}

pub(crate) fn engine_options(
    options: &Options,
    fetcher: &Arc<Fetcher>,
    config_watch: ConfigWatch,
    overrides: Overrides,
) -> bowline_engine::Options {
    bowline_engine::Options {
        mode: bowline_engine::Mode::Controller,
        namespace: options.namespace.clone(),
        definitions: SERVED_KINDS.iter().map(|kind| kind.crd_id()).collect(),
        remote_bases: options.allows_remote_bases.then(|| RemoteBases::new(fetcher.clone(), REMOTE_BASE_TIMEOUT)),
        insecure_tls: options.tenancy.insecure_tls,
        config_watch,
        overrides,
        stand_ins: Vec::new(),
    }
}
