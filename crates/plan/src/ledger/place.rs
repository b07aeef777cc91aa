//! The cluster that a ledger is about, and what its unit has left in others.

use std::collections::BTreeMap;
use std::fmt;

use bowline_manifest::ObjectId;
use serde::{Deserialize, Serialize};

use super::{Doubt, Entry, Ledger, OrphanReason, State, codec};

#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// The cluster's id. Empty for a remote one whose credentials may not read it.
    pub cluster: &'a str,
    /// The API server's address; `None` for the cluster that has the ledger.
    pub server: Option<&'a str>,
}

impl Place<'_> {
    pub fn is_home(self) -> bool {
        self.server.is_none()
    }

    /// Home is home whatever its id: a ledger that is restored into another cluster has moved with its objects.
    pub fn is(self, other: Place<'_>) -> bool {
        match (self.server, other.server) {
            (Some(_), Some(_)) if !self.cluster.is_empty() && !other.cluster.is_empty() => {
                self.cluster == other.cluster
            }
            (mine, theirs) => mine == theirs,
        }
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.server {
            Some(server) => write!(f, "the cluster at {server}"),
            None => f.write_str("the controller's own cluster"),
        }
    }
}

/// A unit's objects in a cluster that it no longer works in. They are only ever reported.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remains {
    cluster: String,
    server: Option<String>,
    #[serde(with = "codec::by_object")]
    pub entries: BTreeMap<ObjectId, Entry>,
}

impl Remains {
    pub fn place(&self) -> Place<'_> {
        Place { cluster: &self.cluster, server: self.server.as_deref() }
    }
}

impl Ledger {
    pub fn place(&self) -> Place<'_> {
        Place { cluster: &self.cluster, server: self.server.as_deref() }
    }

    /// In a remote cluster, an object with the unit's name is a namesake.
    pub fn is_own_resource(&self, id: &ObjectId) -> bool {
        *id == self.unit && self.place().is_home()
    }

    /// Notes where the unit works. If that is another cluster, returns the objects that stay behind.
    ///
    /// What it once left in the new one is its concern again, but is no proof for a deletion.
    pub fn relocate(&mut self, to: Place<'_>) -> Vec<ObjectId> {
        let mut left = Vec::new();
        if !self.place().is(to) {
            let entries = std::mem::take(&mut self.entries);
            left.extend(entries.keys().cloned());
            self.left.push(Remains { cluster: std::mem::take(&mut self.cluster), server: self.server.take(), entries });
            for remains in self.left.extract_if(.., |remains| remains.place().is(to)) {
                let doubt = |entry| Entry { doubt: Some(Doubt::ClusterChanged), approved: false, ..entry };
                self.entries.extend(remains.entries.into_iter().map(|(id, entry)| (id, doubt(entry))));
            }
            self.left.retain(|remains| !remains.entries.is_empty());
            self.claims.objects.clear();
            self.denied.clear();
        } else if to.is_home() {
            self.move_to(to.cluster);
        }
        if !to.cluster.is_empty() {
            to.cluster.clone_into(&mut self.cluster);
        }
        self.server = to.server.map(str::to_owned);
        left
    }

    /// Strikes objects from the record of what was left in other clusters.
    pub fn forget_remains(&mut self, is_forgotten: impl Fn(&ObjectId, &Entry) -> bool) {
        self.left.iter_mut().for_each(|remains| remains.entries.retain(|id, entry| !is_forgotten(id, entry)));
        self.left.retain(|remains| !remains.entries.is_empty());
    }

    /// Lets an object go unseen, because the unit cannot get at it. Returns whether that is news.
    pub fn abandon(&mut self, id: &ObjectId, reason: OrphanReason) -> bool {
        let Some(entry) = self.entries.get_mut(id) else { return false };
        entry.approved = false;
        let is_news = !matches!(entry.state, State::Orphan { .. });
        if is_news {
            // Without a UID it can be listed, and never deleted.
            entry.state = State::Orphan { uid: entry.state.uid().unwrap_or_default().to_owned(), reason };
        }
        is_news
    }

    /// Enters an object of which only a resource's inventory tells, in a cluster that cannot be asked.
    pub fn presume(&mut self, id: &ObjectId, version: &str) {
        let entry = Entry::new(version, crate::Role::Managed, State::Owned { uid: String::new() });
        self.entries.entry(id.clone()).or_insert(Entry { doubt: Some(Doubt::LedgerLost), ..entry });
    }
}
