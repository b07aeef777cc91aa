//! Which ConfigMaps are kapp's records of apps. One watch spares each App its look under every name that one may have.

use std::collections::HashSet;
use std::sync::{Arc, Once};

use bowline_cluster::{Query, WatchEvent};
use bowline_dialects::kapp::IS_APP_LABEL;
use bowline_manifest::{GroupKind, ObjectId};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use crate::hub::Hub;

pub(crate) struct Census {
    query: Query,
    started: Once,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    records: HashSet<ObjectId>,
    is_listed: bool,
    is_down: bool,
}

impl Census {
    pub(crate) fn new(namespace: Option<&str>) -> Self {
        let query = Query::new(GroupKind::new("", "ConfigMap")).namespace(namespace).labels(IS_APP_LABEL);
        Self { query: query.metadata_only(), started: Once::new(), known: Mutex::default() }
    }

    /// Whether a working watch shows that this is no record. The first question starts the watch.
    pub(super) fn rules_out(hub: &Arc<Hub>, id: &ObjectId) -> bool {
        let Self { query, started, known } = &hub.census;
        started.call_once(|| hub.spawn(follow(hub.clone(), hub.engine.cluster().watch(query.clone()))));
        let known = known.lock();
        known.is_listed && !known.is_down && !known.records.contains(id)
    }
}

async fn follow(hub: Arc<Hub>, mut events: mpsc::Receiver<WatchEvent>) {
    while let Some(event) = events.recv().await {
        let known = &mut *hub.census.known.lock();
        match event {
            WatchEvent::Listing => *known = Known::default(),
            WatchEvent::Listed => known.is_listed = true,
            WatchEvent::Changed(record) => drop(known.records.insert(record.id())),
            WatchEvent::Deleted(record) => drop(known.records.remove(&record.id())),
            WatchEvent::Failed(_) => known.is_down = true,
            WatchEvent::Resumed => known.is_down = false,
        }
    }
}
