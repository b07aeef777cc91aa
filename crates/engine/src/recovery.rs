//! Finding a unit's objects when its ledger is missing.

use std::collections::{BTreeMap, HashMap};

use bowline_cluster::{Cluster, Error, Query};
use bowline_manifest::Object;
use bowline_plan::{OwnerMark, Target, UnitId, marks};
use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use crate::Engine;
use crate::run::{PARALLEL_REQUESTS, read_live};

/// What a unit's resource says of earlier deploys, by Bowline or by the tool that it replaces.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    pub inventory: Vec<Target>,
    /// An unmarked object in the inventory is the unit's if it has these.
    pub owner_labels: BTreeMap<&'static str, String>,
}

/// The live objects that carry the unit's mark, or are in its inventory with its labels and nobody's mark.
pub(crate) async fn find_objects(engine: &Engine, unit: &UnitId, traces: &Traces) -> Result<Vec<Object>, Error> {
    let cluster = engine.cluster();
    // One listing serves every unit: a unit that has no ledger has not run, so it has marked nothing since.
    let marked = engine.0.marked.get_or_try_init(|| list_marked(cluster)).await?;
    let mut found = marked.lock().get(unit).cloned().unwrap_or_default();
    let known: std::collections::HashSet<_> = found.iter().map(Object::id).collect();

    let missing: Vec<_> = traces.inventory.iter().filter(|target| !known.contains(&target.id)).collect();
    let reads: Vec<_> = missing.into_iter().map(|target| read_live(cluster, target)).collect();
    let listed: Vec<_> = stream::iter(reads).buffered(PARALLEL_REQUESTS).try_collect().await?;
    found.extend(listed.into_iter().flatten().filter(|live| match OwnerMark::read(live) {
        Some(mark) => mark.unit == *unit,
        None => traces.owner_labels.iter().all(|(key, value)| live.label(key) == Some(value)),
    }));
    marked.lock().remove(unit);
    Ok(found)
}

async fn list_marked(cluster: &Cluster) -> Result<Mutex<HashMap<UnitId, Vec<Object>>>, Error> {
    let catalogue = cluster.catalogue().await?;
    for (group, error) in &catalogue.failures {
        tracing::warn!("only inventories can show which objects of the group {group} are ours: {error}");
    }
    let mut marked = HashMap::<_, Vec<_>>::new();
    for resource in catalogue.resources.iter().filter(|resource| resource.is_stored()) {
        let query = Query::new(resource.kind.clone()).labels(marks::MANAGED).metadata_only();
        match cluster.list(&query).await {
            Ok(objects) => objects.into_iter().for_each(|mut object| {
                object.set_metadata("managedFields", None);
                if let Some(mark) = OwnerMark::read(&object) {
                    marked.entry(mark.unit).or_default().push(object);
                }
            }),
            // A server that is down or overloaded will answer later. One broken kind must not stop every unit.
            Err(error @ Error::Unreachable { .. }) => return Err(error),
            Err(error) if error.has_code(429) => return Err(error),
            Err(error) => tracing::warn!("only inventories can show which {} objects are ours: {error}", resource.kind),
        }
    }
    Ok(Mutex::new(marked))
}
