//! What shards tell each other, all of it through the API server: their ledgers, and a report each.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use bowline_cluster::{Error, LedgerStore, Query};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::UnitId;
use bowline_plan::registry::{Incarnation, ShardReport};
use jiff::Timestamp;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

use crate::hub::Hub;
use crate::mirror::{self, Change, Follower};
use crate::schedule::Backoff;
use crate::{Options, Shard};

/// Gathers the changes of one commit into a few reports.
const REPORT_PAUSE: Duration = Duration::from_millis(100);
const WATCH_LAG_LIMIT: Duration = Duration::from_secs(10);

/// A Secret that another shard has written or deleted.
pub(crate) enum Bulletin {
    Seen(Change),
    /// The unit has left this shard, which may know a ledger that was never stored.
    Reread(UnitId),
}

struct Peers {
    hub: Arc<Hub>,
    own_name: String,
    resources: Vec<Query>,
    /// The metadata of each Secret as last taken in, by name.
    known: Mutex<HashMap<String, Object>>,
}

/// Follows the ledgers and reports, and keeps this shard's own report up to date.
pub(crate) async fn start(
    hub: &Arc<Hub>,
    shard: &Shard,
    options: &Options,
    mut bulletins: mpsc::UnboundedReceiver<Bulletin>,
    tasks: &mut JoinSet<()>,
) {
    let resources = options.served_kinds().map(|kind| options.query(kind).metadata_only()).collect();
    let peers = Arc::new(Peers { hub: hub.clone(), own_name: shard.name(), resources, known: Mutex::default() });
    let weak = Arc::downgrade(&peers);
    hub.engine.set_peers(move || {
        let peers = weak.upgrade();
        Box::pin(
            async move { peers.ok_or_else(|| Error::Malformed("the controller is stopping".into()))?.catch_up().await },
        )
    });
    let query = hub.engine.ledgers().heads_and_reports();
    tasks.spawn(mirror::follow(hub.engine.cluster(), query, Secrets(hub.clone())).await);
    tasks.spawn(keep_reporting(hub.clone(), shard.name()));
    tasks.spawn(async move {
        while let Some(bulletin) = bulletins.recv().await {
            let mut backoff = Backoff::default();
            while let Err(error) = peers.read(&bulletin).await {
                tracing::warn!("cannot read what another shard has stored: {error}");
                tokio::time::sleep_until(backoff.next_retry()).await;
            }
        }
    });
}

struct Secrets(Arc<Hub>);

impl Follower for Secrets {
    fn changed(&mut self, _: &ObjectId, change: Change) {
        if let Some(unit) = LedgerStore::unit_of(change.object()) {
            self.0.observe_ledger(&unit, &change);
        }
        self.0.post_bulletin(Bulletin::Seen(change));
    }

    fn set_down(&mut self, is_down: bool) {
        self.0.engine.update(|registry| registry.set_watch_down(is_down));
    }
}

async fn keep_reporting(hub: Arc<Hub>, name: String) {
    let (mut changes, mut backoff) = (hub.engine.registry_changes(), Backoff::default());
    let mut stored: Option<ShardReport> = None;
    loop {
        changes.mark_unchanged();
        let report = hub.engine.read(|registry| registry.report(Timestamp::now()));
        if stored.as_ref().is_none_or(|stored| !stored.is_equivalent(&report)) {
            if let Err(error) = hub.engine.ledgers().save_report(&name, &report).await {
                tracing::warn!("cannot store this shard's report, so other shards may hold deletions: {error}");
                tokio::time::sleep_until(backoff.next_retry()).await;
                continue;
            }
            backoff.reset();
            stored = Some(report);
        }
        if changes.changed().await.is_err() {
            return;
        }
        tokio::time::sleep(REPORT_PAUSE).await;
    }
}

impl Peers {
    async fn read(&self, bulletin: &Bulletin) -> Result<(), Error> {
        let known = &mut *self.known.lock().await;
        match bulletin {
            Bulletin::Seen(Change::Present(secret)) if is_news(known, secret) => self.take_in(known, secret).await?,
            Bulletin::Seen(Change::Present(_)) => {}
            Bulletin::Seen(Change::Gone(last)) => {
                if known.get(last.name()).is_none_or(|known| known.uid() == last.uid()) {
                    self.forget(known, last);
                }
            }
            Bulletin::Reread(unit) => {
                let stored = self.hub.engine.ledgers().load(unit).await?;
                self.hub.observe_foreign_ledger(unit, stored.and_then(|stored| stored.ledger.ok()));
            }
        }
        Ok(())
    }

    /// Makes the registry at least as new as the API server is now. A watch alone may be any time behind.
    async fn catch_up(&self) -> Result<(), Error> {
        let cluster = self.hub.engine.cluster();
        {
            let known = &mut *self.known.lock().await;
            let listed = cluster.list(&self.hub.engine.ledgers().heads_and_reports().metadata_only()).await?;
            let names: HashSet<_> = listed.iter().map(Object::name).collect();
            let gone: Vec<_> = known.values().filter(|secret| !names.contains(secret.name())).cloned().collect();
            gone.iter().for_each(|last| self.forget(known, last));
            for listed in &listed {
                if is_news(known, listed)
                    && !self.is_own(listed)
                    && let Some(secret) = cluster.get(&listed.id()).await?
                {
                    self.take_in(known, &secret).await?;
                }
            }
        }
        // Listed after the reports, so that a unit which a report takes to exist is not overlooked.
        let mut unseen = Vec::new();
        for query in &self.resources {
            match cluster.list(query).await {
                Err(Error::UnknownKind { .. }) => {}
                listed => unseen.extend(listed?.iter().map(|resource| (resource.id(), Incarnation::of(resource)))),
            }
        }
        let engine = &self.hub.engine;
        engine.read(|registry| unseen.retain(|(id, incarnation)| !registry.has_seen(id, incarnation)));
        match engine.wait_until(WATCH_LAG_LIMIT, |it| unseen.iter().all(|(id, seen)| it.has_seen(id, seen))).await {
            true => Ok(()),
            false => Err(Error::Unreachable {
                server: cluster.server().to_owned(),
                cause: "its watch on units and sources is behind".into(),
            }),
        }
    }

    fn is_own(&self, secret: &Object) -> bool {
        LedgerStore::unit_of(secret).is_some_and(|unit| self.hub.owns(&unit))
            || LedgerStore::shard_of(secret) == Some(&self.own_name)
    }

    async fn take_in(&self, known: &mut HashMap<String, Object>, secret: &Object) -> Result<(), Error> {
        if let Some(shard) = LedgerStore::shard_of(secret).filter(|shard| *shard != self.own_name) {
            self.hub.observe_report(shard, LedgerStore::report_in(secret));
        } else if let Some(unit) = LedgerStore::unit_of(secret).filter(|unit| !self.hub.owns(unit)) {
            let stored = self.hub.engine.ledgers().open(secret.clone()).await?;
            self.hub.observe_foreign_ledger(&unit, stored.and_then(|stored| stored.ledger.ok()));
        }
        known.extend(mirror::metadata_of(secret).map(|stub| (secret.name().to_owned(), stub)));
        Ok(())
    }

    fn forget(&self, known: &mut HashMap<String, Object>, last: &Object) {
        known.remove(last.name());
        if let Some(shard) = LedgerStore::shard_of(last) {
            self.hub.observe_report(shard, None);
        } else if let Some(unit) = LedgerStore::unit_of(last) {
            self.hub.observe_foreign_ledger(&unit, None);
        }
    }
}

fn is_news(known: &HashMap<String, Object>, secret: &Object) -> bool {
    let version = |secret: &Object| secret.resource_version().parse::<u64>().ok();
    known.get(secret.name()).and_then(version).zip(version(secret)).is_none_or(|(known, seen)| seen > known)
}
