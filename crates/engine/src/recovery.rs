//! Finding a unit's objects when its ledger is missing.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bowline_cluster::{Cluster, Error, Query};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{OwnerMark, Target, UnitId, command_line, marks};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use crate::link::Link;
use crate::run::{PARALLEL_REQUESTS, read_live};
use crate::{Engine, Mode};

/// What a unit's resource says of earlier deploys, by Bowline or by the tool that it replaces.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    pub inventory: Vec<Target>,
    /// An unmarked object in the inventory is the unit's if it has these.
    pub owner_labels: BTreeMap<&'static str, String>,
}

/// The live objects that carry the unit's mark, or are in its inventory with its labels and nobody's mark.
pub(crate) async fn find_objects(
    engine: &Engine,
    link: &Link,
    unit: &UnitId,
    traces: &Traces,
) -> Result<Vec<Object>, Error> {
    let cluster = &link.cluster;
    let own_listing;
    let marked = if Arc::ptr_eq(&link.site, &engine.0.home) {
        engine.marked().await?
    } else {
        own_listing = list_marked(cluster, |holder| holder == unit).await?;
        &own_listing
    };
    let mut found = marked.lock().get(unit).cloned().unwrap_or_default();
    let known: std::collections::HashSet<_> = found.iter().map(Object::id).collect();
    found.extend(read_inventory(cluster, unit, traces, |id| known.contains(id)).await?);
    marked.lock().remove(unit);
    Ok(found)
}

pub(crate) async fn read_inventory(
    cluster: &Cluster,
    unit: &UnitId,
    traces: &Traces,
    is_known: impl Fn(&ObjectId) -> bool,
) -> Result<Vec<Object>, Error> {
    let missing: Vec<_> = traces.inventory.iter().filter(|target| !is_known(&target.id)).collect();
    // What the unit may not read, it could not delete either.
    let read =
        async |target| read_live(cluster, target).await.or_else(|it| if it.is_denied() { Ok(None) } else { Err(it) });
    let reads: Vec<_> = missing.into_iter().map(read).collect();
    let listed: Vec<_> = stream::iter(reads).buffered(PARALLEL_REQUESTS).try_collect().await?;
    let own = listed.into_iter().flatten().filter(|live| match OwnerMark::read(live) {
        Some(mark) => mark.unit == *unit,
        None => traces.owner_labels.iter().all(|(key, value)| live.label(key) == Some(value)),
    });
    Ok(own.collect())
}

/// Marked objects by holder, for the holders that have no ledger.
pub(crate) type Marked = Mutex<HashMap<UnitId, Vec<Object>>>;

impl Engine {
    /// The units that objects in the cluster name as their holder, and that have no ledger.
    pub async fn holders_without_ledger(&self) -> Result<Vec<UnitId>, Error> {
        Ok(self.marked().await?.lock().keys().cloned().collect())
    }

    /// Whether the listing has been made, and has objects of this unit that no ledger has taken in.
    pub(crate) fn has_strays(&self, unit: &UnitId) -> bool {
        self.0.marked.get().is_some_and(|marked| marked.lock().contains_key(unit))
    }

    /// One listing serves every unit: a unit that has no ledger has not run, so it has marked nothing since.
    async fn marked(&self) -> Result<&Marked, Error> {
        let is_served = |holder: &UnitId| command_line::is_unit(holder) == (self.0.mode == Mode::CommandLine);
        let has_no_ledger = |holder: &UnitId| is_served(holder) && self.read(|it| it.ledger(holder).is_none());
        self.0.marked.get_or_try_init(|| list_marked(self.cluster(), has_no_ledger)).await
    }
}

async fn list_marked(cluster: &Cluster, is_sought: impl Fn(&UnitId) -> bool) -> Result<Marked, Error> {
    let catalogue = cluster.catalogue().await?;
    for (group, error) in &catalogue.failures {
        tracing::warn!("only inventories can show which objects of the group {group} are ours: {error}");
    }
    let mut marked = HashMap::<_, Vec<_>>::new();
    for resource in catalogue.resources.iter().filter(|resource| resource.is_stored()) {
        let query = Query::new(resource.kind.clone()).labels(marks::MANAGED).metadata_only();
        let sought = |mut object: Object| {
            object.set_metadata("managedFields", None);
            Some((OwnerMark::read(&object).filter(|mark| is_sought(&mark.unit))?.unit, object))
        };
        let pages = cluster.pages(&query).map_ok(|page| page.into_iter().filter_map(sought).collect::<Vec<_>>());
        match pages.try_concat().await {
            Ok(found) => found.into_iter().for_each(|(unit, object)| marked.entry(unit).or_default().push(object)),
            // A server that is down or overloaded will answer later. One broken kind must not stop every unit.
            Err(error @ Error::Unreachable { .. }) => return Err(error),
            Err(error) if error.has_code(429) && !error.to_string().contains("initializing") => return Err(error),
            Err(error) if error.is_denied() => tracing::debug!("{error}"),
            Err(error) => tracing::warn!("only inventories can show which {} objects are ours: {error}", resource.kind),
        }
    }
    Ok(Mutex::new(marked))
}
