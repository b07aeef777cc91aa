//! What all units of one process share.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use bowline_cluster::{Cluster, Error, InsecureTls, LedgerStore, Query};
use bowline_manifest::{Digest, GroupKind, Object, ObjectId};
use bowline_plan::registry::UnitResource;
use bowline_plan::{Installation, Ledger, Obstacle, Overrides, Registry, UnitId, command_line};
use bowline_source::RemoteBases;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore, mpsc, watch};

use crate::account::Loaded;
use crate::apis::KnownApis;
use crate::link::Site;
use crate::recovery::Marked;
use crate::rights::Grants;
use crate::tracker::Tracker;
use crate::{ConfigWatch, Unit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Controller,
    /// One deploy, with a user's own rights. The engine knows only the command-line units of one namespace.
    CommandLine,
}

#[derive(Default)]
pub struct Options {
    pub mode: Mode,
    /// Where the ledgers are kept.
    pub namespace: String,
    /// The CRDs that this process cannot work without.
    pub definitions: Vec<ObjectId>,
    /// `None` turns remote bases off.
    pub remote_bases: Option<RemoteBases>,
    pub config_watch: ConfigWatch,
    /// For the kubeconfigs that units name.
    pub insecure_tls: InsecureTls,
    pub overrides: Overrides,
    /// For a preview: what renders read in place of the cluster's ConfigMaps and Secrets of these names.
    pub stand_ins: Vec<Object>,
}

pub struct Started {
    pub engine: Engine,
    /// The units that have a ledger, whether or not their resources still exist.
    pub units: Vec<UnitId>,
    /// A unit arrives here when something that its last run relied on has changed.
    pub wakes: mpsc::UnboundedReceiver<UnitId>,
}

#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

type CatchUp = dyn Fn() -> BoxFuture<'static, Result<(), Error>> + Send + Sync;

pub(crate) struct Shared {
    pub(crate) mode: Mode,
    /// The cluster that has the ledgers, with the controller's own rights.
    pub(crate) home: Arc<Site>,
    /// By the digest of the kubeconfig.
    pub(crate) remotes: Mutex<HashMap<Digest, Weak<Site>>>,
    pub(crate) insecure_tls: InsecureTls,
    pub(crate) cluster_id: String,
    pub(crate) store: LedgerStore,
    pub(crate) installation: Installation,
    /// That of `home`.
    pub(crate) tracker: Tracker,
    pub(crate) remote_bases: Option<RemoteBases>,
    pub(crate) stand_ins: HashMap<ObjectId, Object>,
    pub(crate) render_slots: Arc<Semaphore>,
    pub(crate) renders: AtomicU64,
    /// Those of `home`.
    pub(crate) apis: KnownApis,
    pub(crate) grants: Grants,
    pub(crate) marked: OnceCell<Marked>,
    /// Set if other processes serve other units with the same ledgers.
    pub(crate) peers: OnceLock<Box<CatchUp>>,
    /// Ledgers read at the start, until their units are opened.
    loaded: Mutex<HashMap<UnitId, Box<Loaded>>>,
    registry: Mutex<Registry>,
    registry_changed: watch::Sender<()>,
    /// Units with deletions on hold for their siblings, and what each last found in the way.
    waiting: Mutex<HashMap<UnitId, Vec<Obstacle>>>,
    wake: mpsc::UnboundedSender<UnitId>,
}

impl Engine {
    /// Reads every ledger first, so that no unit acts without knowing what the others own.
    pub async fn start(cluster: Cluster, options: Options) -> Result<Started, Error> {
        let is_command_line = options.mode == Mode::CommandLine;
        let cluster_id = match cluster.id().await {
            Err(error) if is_command_line && error.has_code(403) => String::new(),
            id => id?,
        };
        let installation = find_installation(&cluster, &options).await?;
        let mut stored = LedgerStore::find(&cluster, Some(&options.namespace)).await?;
        stored.retain(|stored| command_line::is_unit(&stored.unit) == is_command_line);
        let mut registry = if is_command_line { Registry::sequential() } else { Registry::default() };
        let loaded: Vec<_> = stored.into_iter().map(|it| (it.unit.clone(), Box::new(Loaded::from(it)))).collect();
        for (unit, stored) in &loaded {
            registry.publish(unit, stored.ledger.clone().ok());
            if is_command_line && stored.ledger.as_ref().is_ok_and(|ledger| ledger.retirement.is_none()) {
                registry.observe_unit(unit, Some(UnitResource::of_command_line()));
            }
        }
        registry.take_affected();

        let units = loaded.iter().map(|(unit, _)| unit.clone()).collect();
        let (wake, wakes) = mpsc::unbounded_channel();
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let tracker = Tracker::new(cluster.clone(), options.config_watch, wake.clone());
        let shared = Shared {
            mode: options.mode,
            store: LedgerStore::new(cluster.clone(), &options.namespace),
            home: Arc::new(Site { cluster, tracker: tracker.clone() }),
            remotes: Mutex::default(),
            insecure_tls: options.insecure_tls,
            remote_bases: options.remote_bases,
            stand_ins: options.stand_ins.into_iter().map(|object| (object.id(), object)).collect(),
            // More than the cores, because a render may be waiting for a remote base.
            render_slots: Arc::new(Semaphore::new(cores * 2)),
            renders: AtomicU64::new(0),
            apis: KnownApis::default(),
            grants: Grants::default(),
            marked: OnceCell::new(),
            peers: OnceLock::new(),
            loaded: Mutex::new(loaded.into_iter().collect()),
            registry: Mutex::new(registry),
            registry_changed: watch::Sender::new(()),
            waiting: Mutex::default(),
            tracker,
            cluster_id,
            installation,
            wake,
        };
        Ok(Started { engine: Self(Arc::new(shared)), units, wakes })
    }

    /// The controller's own cluster and rights. Nothing that a unit declares is read or written through it.
    pub fn cluster(&self) -> &Cluster {
        &self.0.home.cluster
    }

    /// How often a unit's files have been read and evaluated, and not found unchanged.
    pub fn renders(&self) -> u64 {
        self.0.renders.load(Ordering::Relaxed)
    }

    /// Whether another render would have to wait for a thread.
    pub fn is_busy_rendering(&self) -> bool {
        self.0.render_slots.available_permits() == 0
    }

    pub fn cluster_id(&self) -> &str {
        &self.0.cluster_id
    }

    pub fn ledgers(&self) -> &LedgerStore {
        &self.0.store
    }

    /// The handle through which one unit works. There must be one at a time for each unit.
    pub fn unit(&self, id: &UnitId) -> Unit {
        Unit::new(self.clone(), id.clone(), self.0.loaded.lock().remove(id))
    }

    /// Makes this process one shard of several. Before each deletion, `catch_up` must bring the registry up to what the
    /// others have stored.
    pub fn set_peers(&self, catch_up: impl Fn() -> BoxFuture<'static, Result<(), Error>> + Send + Sync + 'static) {
        self.0.peers.get_or_init(|| Box::new(catch_up));
    }

    /// Takes in a ledger that another shard has stored, or with `None`, has removed.
    pub fn publish_foreign(&self, unit: &UnitId, ledger: Option<Ledger>) {
        self.0.loaded.lock().remove(unit);
        self.update(|registry| registry.publish(unit, ledger.map(Arc::new)));
    }

    pub fn registry_changes(&self) -> watch::Receiver<()> {
        self.0.registry_changed.subscribe()
    }

    pub fn read<T>(&self, read: impl FnOnce(&Registry) -> T) -> T {
        read(&self.0.registry.lock())
    }

    /// Changes the registry, and wakes the units for which that matters.
    pub fn update<T>(&self, change: impl FnOnce(&mut Registry) -> T) -> T {
        let mut registry = self.0.registry.lock();
        let result = change(&mut registry);
        let mut affected = registry.take_affected();
        let mut waiting = self.0.waiting.lock();
        affected.extend(waiting.extract_if(|unit, seen| registry.obstacles(unit) != *seen).map(|(unit, _)| unit));
        affected.into_iter().for_each(|unit| self.wake(unit));
        self.0.registry_changed.send_replace(());
        result
    }

    /// Waits until the registry satisfies `is_met`, for at most `limit`. Returns whether it does.
    pub async fn wait_until(&self, limit: Duration, is_met: impl Fn(&Registry) -> bool) -> bool {
        let mut changes = self.0.registry_changed.subscribe();
        let met = async { while !self.read(&is_met) && changes.changed().await.is_ok() {} };
        tokio::time::timeout(limit, met).await.is_ok()
    }

    pub(crate) fn wake(&self, unit: UnitId) {
        // Nobody listens when the engine runs a single deploy.
        let _ = self.0.wake.send(unit);
    }

    /// Wakes `unit` as soon as what is in its way is no longer `obstacles`.
    pub(crate) fn wake_when_obstacles_change(&self, unit: &UnitId, obstacles: Vec<Obstacle>) {
        self.0.waiting.lock().insert(unit.clone(), obstacles);
        self.update(|_| ());
    }
}

async fn find_installation(cluster: &Cluster, options: &Options) -> Result<Installation, Error> {
    if options.mode == Mode::CommandLine {
        return Ok(Installation::new(&options.namespace, "", options.definitions.iter().cloned()));
    }
    let username = cluster.user().await?.name;
    let mut installation = Installation::new(&options.namespace, &username, options.definitions.iter().cloned());
    installation.overrides.clone_from(&options.overrides);
    if installation.has_account() {
        for kind in ["ClusterRoleBinding", "RoleBinding"] {
            match cluster.list(&Query::new(GroupKind::new("rbac.authorization.k8s.io", kind))).await {
                Ok(bindings) => installation.add_roles(&bindings),
                // An account that may not see its bindings is in no position to delete its roles.
                Err(error) if error.has_code(403) => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(installation)
}
