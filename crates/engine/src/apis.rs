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
/// A listing is no change. It could only have come just after one.
const SETTLING_AFTER_LISTING: Duration = Duration::from_millis(250);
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

/// When discovery will have followed all that a watch has told of; `None` while the watch could miss a change.
type SettledAt = Mutex<Option<Instant>>;

/// The last reading, for as long as watches show that no CRD or aggregated API has changed.
#[derive(Default)]
pub(crate) struct KnownApis {
    /// With the time at which it began.
    reading: tokio::sync::Mutex<Option<(Instant, Arc<Apis>)>>,
    watches: OnceLock<(JoinSet<()>, [Arc<SettledAt>; 2])>,
}

impl KnownApis {
    pub(crate) async fn get(&self, cluster: &Cluster) -> Result<Arc<Apis>, Error> {
        let asked = Instant::now();
        let mut reading = self.reading.lock().await;
        let (_, changes) = self.watches.get_or_init(|| watch(cluster));
        let holds = |began: Instant| {
            let is_settled = |change: &Arc<SettledAt>| change.lock().is_some_and(|change| change < began);
            began >= asked || (began.elapsed() < TRUSTED && changes.iter().all(is_settled))
        };
        match reading.as_ref().filter(|(began, _)| holds(*began)) {
            Some((_, apis)) => Ok(apis.clone()),
            None => Ok(reading.insert((Instant::now(), Apis::read(cluster).await?)).1.clone()),
        }
    }
}

fn watch(cluster: &Cluster) -> (JoinSet<()>, [Arc<SettledAt>; 2]) {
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

async fn follow(mut events: tokio::sync::mpsc::Receiver<WatchEvent>, change: Weak<SettledAt>) {
    while let Some(event) = events.recv().await
        && let Some(change) = change.upgrade()
    {
        let mut settled = change.lock();
        let delay = match event {
            WatchEvent::Listing | WatchEvent::Failed(_) => None,
            WatchEvent::Listed => Some(SETTLING_AFTER_LISTING),
            WatchEvent::Resumed => Some(SETTLING),
            WatchEvent::Changed(_) | WatchEvent::Deleted(_) => settled.map(|_| SETTLING),
        };
        *settled = delay.map(|delay| Instant::now() + delay);
    }
}
