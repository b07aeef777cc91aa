//! Reading a unit's cluster as the unit, and entering in its ledger what other tools have left there.

use std::collections::BTreeSet;
use std::sync::Arc;

use bowline_cluster::{Cluster, Error, Query, Scope};
use bowline_manifest::{GroupKind, Object};
use bowline_plan::{OwnerMark, Target};

use super::Unit;
use crate::run::{in_parallel, read_live};
use crate::{Apis, Mode};

#[derive(Clone, Debug, Default)]
pub struct Search {
    /// A label selector.
    pub labels: String,
    /// `None` for every kind that the cluster stores.
    pub kinds: Option<Vec<GroupKind>>,
    /// Where to look if the identity may not list across namespaces.
    pub namespaces: BTreeSet<String>,
    /// Whether more than each object's metadata is needed.
    pub is_whole: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Found {
    pub objects: Vec<Object>,
    /// The kinds or API groups that could not be searched anywhere, and why.
    pub unsearched: Vec<(String, Error)>,
}

/// As `Unit::read`, for a caller that has no unit.
pub async fn read_all(cluster: &Cluster, targets: &[Target]) -> Vec<Result<Option<Object>, Error>> {
    in_parallel(targets.iter().map(|target| read_live(cluster, target)).collect()).await
}

impl Unit {
    fn reader(&self) -> Result<&Cluster, Error> {
        self.target().map_err(|error| Error::BadName(error.to_string()))
    }

    /// The live objects, in order. A kind without a CRD has none.
    pub async fn read(&self, targets: &[Target]) -> Vec<Result<Option<Object>, Error>> {
        match self.reader() {
            Ok(cluster) => read_all(cluster, targets).await,
            Err(error) => vec![Err(error); targets.len()],
        }
    }

    /// What the unit's cluster serves at this moment.
    pub async fn apis(&self) -> Result<Arc<Apis>, Error> {
        let is_at_home = self.link.as_ref().is_ok_and(|link| Arc::ptr_eq(&link.site, &self.engine.0.home));
        match is_at_home && self.engine.0.mode == Mode::Controller {
            true => self.engine.0.apis.get(self.engine.cluster()).await,
            false => Apis::read(self.reader()?).await,
        }
    }

    pub async fn search(&self, search: &Search) -> Result<Found, Error> {
        search.run(self.reader()?).await
    }

    /// Records as orphans those of the objects that no unit has marked, wants or knows. Returns how many are new.
    pub fn note_orphans(&mut self, objects: &[Object]) -> usize {
        let is_unknown = |live: &&Object| {
            OwnerMark::read(live).is_none() && !self.engine.read(|registry| registry.is_shared(&self.id, &live.id()))
        };
        let unknown: Vec<_> = objects.iter().filter(is_unknown).collect();
        if unknown.is_empty() {
            return 0;
        }
        self.account.edit(|ledger| unknown.into_iter().filter(|live| ledger.note_orphan(live)).count())
    }
}

impl Search {
    pub async fn run(&self, cluster: &Cluster) -> Result<Found, Error> {
        let catalogue = cluster.catalogue().await?;
        let is_sought = |kind: &GroupKind| match &self.kinds {
            Some(kinds) => kinds.contains(kind),
            None => kind.kind != "Event",
        };
        let has_group = |group: &str| self.kinds.as_ref().is_none_or(|kinds| kinds.iter().any(|it| it.group == group));
        let mut found = Found::default();
        let failures = catalogue.failures.iter().filter(|(group, _)| has_group(group));
        found.unsearched.extend(failures.map(|(group, error)| (group.to_string(), error.clone())));
        let resources: Vec<_> = catalogue.resources.iter().filter(|it| it.is_stored() && is_sought(&it.kind)).collect();
        let listings = in_parallel(resources.iter().map(|it| self.list(cluster, &it.kind, it.scope)).collect()).await;
        for (resource, listing) in resources.into_iter().zip(listings) {
            match listing {
                Ok(objects) => found.objects.extend(objects),
                Err(Error::UnknownKind { .. }) => {}
                Err(error @ Error::Unreachable { .. }) => return Err(error),
                Err(error) => found.unsearched.push((resource.kind.to_string(), error)),
            }
        }
        Ok(found)
    }

    async fn list(&self, cluster: &Cluster, kind: &GroupKind, scope: Scope) -> Result<Vec<Object>, Error> {
        let query = Query::new(kind.clone()).labels(self.labels.as_str());
        let query = if self.is_whole { query } else { query.metadata_only() };
        let mut listing = cluster.list(&query).await;
        if scope == Scope::Namespaced && listing.as_ref().is_err_and(Error::is_denied) {
            for namespace in &self.namespaces {
                match (cluster.list(&query.clone().namespace(namespace.as_str())).await, &mut listing) {
                    (Ok(objects), Ok(all)) => all.extend(objects),
                    (Ok(objects), denied) => *denied = Ok(objects),
                    (Err(error), _) if error.is_denied() => {}
                    (Err(error), _) => return Err(error),
                }
            }
        }
        listing
    }
}
