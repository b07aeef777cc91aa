//! A cluster's version and APIs, as templates ask for them. Reading them takes a request for each API group.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use bowline_cluster::{Cluster, Error, Query, WatchEvent};
use bowline_manifest::GroupKind;
use parking_lot::Mutex;
use tokio::task::JoinSet;

/// Discovery follows a change to a CRD within this.
const SETTLING: Duration = Duration::from_secs(2);
/// No watch tells of an upgrade of the server.
const TRUSTED: Duration = Duration::from_secs(30);

pub struct Apis {
    pub server_version: String,
    /// Each served `group/version` and `group/version/Kind`.
    pub api_versions: BTreeSet<String>,
}

impl Apis {
    pub(crate) async fn read(cluster: &Cluster) -> Result<Arc<Self>, Error> {
        let (server_version, catalogue) = tokio::try_join!(cluster.server_version(), cluster.catalogue())?;
        Ok(Arc::new(Self { server_version, api_versions: catalogue.api_versions }))
    }
}

/// When a watch last told of a change; `None` while it could miss one.
type LastChange = Mutex<Option<Instant>>;

/// The last reading, for as long as watches show that no CRD or aggregated API has changed.
#[derive(Default)]
pub(crate) struct KnownApis {
    /// With the time at which it began.
    reading: tokio::sync::Mutex<Option<(Instant, Arc<Apis>)>>,
    watches: OnceLock<(JoinSet<()>, [Arc<LastChange>; 2])>,
}

impl KnownApis {
    pub(crate) async fn get(&self, cluster: &Cluster) -> Result<Arc<Apis>, Error> {
        let asked = Instant::now();
        let mut reading = self.reading.lock().await;
        let (_, changes) = self.watches.get_or_init(|| watch(cluster));
        let holds = |began: Instant| {
            let is_settled = |change: &Arc<LastChange>| change.lock().is_some_and(|change| change + SETTLING < began);
            began >= asked || (began.elapsed() < TRUSTED && changes.iter().all(is_settled))
        };
        match reading.as_ref().filter(|(began, _)| holds(*began)) {
            Some((_, apis)) => Ok(apis.clone()),
            None => Ok(reading.insert((Instant::now(), Apis::read(cluster).await?)).1.clone()),
        }
    }
}

fn watch(cluster: &Cluster) -> (JoinSet<()>, [Arc<LastChange>; 2]) {
    let mut tasks = JoinSet::new();
    let kinds = [("apiextensions.k8s.io", "CustomResourceDefinition"), ("apiregistration.k8s.io", "APIService")];
    let changes = kinds.map(|(group, kind)| {
        let change = Arc::default();
        let events = cluster.watch(Query::new(GroupKind::new(group, kind)).metadata_only());
        tasks.spawn(follow(events, Arc::downgrade(&change)));
        change
    });
    (tasks, changes)
}

async fn follow(mut events: tokio::sync::mpsc::Receiver<WatchEvent>, change: Weak<LastChange>) {
    let mut is_up = false;
    while let Some(event) = events.recv().await
        && let Some(change) = change.upgrade()
    {
        is_up = match event {
            WatchEvent::Listing | WatchEvent::Failed(_) => false,
            WatchEvent::Listed | WatchEvent::Resumed => true,
            WatchEvent::Changed(_) | WatchEvent::Deleted(_) => is_up,
        };
        *change.lock() = is_up.then(Instant::now);
    }
}
