//! What a unit wants and what it owns. These types are the stored format: see `codec` before changing one.

mod claims;
mod codec;
mod entry;
pub mod history;
mod place;

use std::collections::{BTreeMap, BTreeSet};

use bowline_manifest::{Digest, Object, ObjectId};
use serde::{Deserialize, Serialize};

pub use self::claims::{Claim, Claims, Occasion};
pub use self::codec::FormatError;
pub(crate) use self::codec::{pack, unpack};
pub(crate) use self::entry::file_of;
pub use self::entry::{Departure, Doubt, Entry, OrphanReason, State};
use self::history::History;
pub use self::place::{Place, Remains};
use crate::{Access, Apply, Conventions, Disposal, Fate, Flag, Hold, Nonce, OwnerMark, Role, UnitId};

const REVISIONS_KEPT: usize = 10;

/// What a unit deploys. Two resources with one name are the same unit only if this is equal too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    pub source: ObjectId,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    pub unit: UnitId,
    /// The cluster in which the UIDs were seen.
    pub cluster: String,
    /// The address of that cluster, unless it is the one that has the ledger.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(default, skip_serializing_if = "Access::is_controllers")]
    pub access: Access,
    /// The UID of the unit's resource.
    #[serde(default)]
    pub resource: Option<String>,
    pub lineage: Option<Lineage>,
    /// The revisions that changed what the unit wants, newest first.
    pub revisions: Vec<String>,
    #[serde(default, skip_serializing_if = "History::is_blank")]
    pub history: History,
    pub claims: Claims,
    /// The claims on objects that the unit's identity may not write. They carry no weight with other units.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub denied: BTreeSet<ObjectId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left: Vec<Remains>,
    #[serde(with = "codec::by_object")]
    pub entries: BTreeMap<ObjectId, Entry>,
    /// Set from the moment that the unit's resource is deleted: what becomes of its objects.
    pub retirement: Option<Disposal>,
    /// What the dialect must remember of the unit, such as the value of a label that it chose.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: BTreeMap<String, String>,
}

impl Ledger {
    pub fn new(unit: UnitId, cluster: String) -> Self {
        Self {
            unit,
            cluster,
            server: None,
            access: Access::default(),
            resource: None,
            lineage: None,
            revisions: Vec::new(),
            history: History::default(),
            claims: Claims::default(),
            denied: BTreeSet::new(),
            left: Vec::new(),
            entries: BTreeMap::new(),
            retirement: None,
            notes: BTreeMap::new(),
        }
    }

    /// After the cluster's id changes, nothing is deleted on the strength of the old record alone.
    /// An empty id is one that may not be read, and is no sign of a change.
    pub fn move_to(&mut self, cluster: &str) {
        if self.cluster.is_empty() {
            cluster.clone_into(&mut self.cluster);
        } else if self.cluster != cluster && !cluster.is_empty() {
            cluster.clone_into(&mut self.cluster);
            for entry in self.entries.values_mut() {
                entry.doubt = Some(Doubt::ClusterChanged);
                entry.approved = false;
            }
        }
    }

    /// Enters an object that was found in the cluster after the ledger was lost.
    pub fn recover(&mut self, live: &Object) {
        let entry = Entry::new(live.version(), Role::Managed, State::Owned { uid: live.uid().to_owned() });
        self.entries.insert(live.id(), Entry { doubt: Some(Doubt::LedgerLost), inherited: true, ..entry });
    }

    /// Enters an object that another tool left behind, unless the unit knows or wants it. Returns whether it did.
    pub fn note_orphan(&mut self, live: &Object) -> bool {
        let id = live.id();
        let is_news = !self.entries.contains_key(&id) && !self.claims.objects.contains_key(&id);
        if is_news {
            let state = State::Orphan { uid: live.uid().to_owned(), reason: OrphanReason::Predecessor };
            self.entries.insert(id, Entry { inherited: true, ..Entry::new(live.version(), Role::Managed, state) });
        }
        is_news
    }

    /// Takes over another unit's entry for `live`. Holds are judged anew, and no approval passes.
    pub fn inherit_entry(&mut self, live: &Object, theirs: &Entry) {
        let state = match &theirs.state {
            orphan @ State::Orphan { .. } => orphan.clone(),
            _ => State::Owned { uid: live.uid().to_owned() },
        };
        self.entries.insert(live.id(), Entry { state, approved: false, departure: None, ..theirs.clone() });
    }

    /// The unit's resource exists, again perhaps. The same source and path inherit what the deleted unit still owned.
    pub fn revive(&mut self, resource: &str, lineage: &Lineage) {
        // A resource that was replaced unseen went without its finalizer, and so without its objects.
        let is_replaced = self.resource.replace(resource.to_owned()).is_some_and(|earlier| earlier != resource);
        if self.retirement.is_some() {
            self.history = History::default();
        }
        let retirement = self.retirement.take().or(is_replaced.then_some(Disposal::Orphan));
        let inherits = self.lineage.replace(lineage.clone()).as_ref() == Some(lineage);
        if retirement.is_some() || !inherits {
            // Files that it read in another life are news to it now.
            self.claims.inputs = None;
        }
        for entry in self.entries.values_mut().filter(|_| retirement.is_some()) {
            entry.state = match &entry.state {
                State::Orphan { uid, reason: OrphanReason::UnitDeleted } if inherits => {
                    State::Owned { uid: uid.clone() }
                }
                // The deleted unit had not got round to letting this one go.
                State::Owned { uid } | State::Held { uid, .. } if !inherits && retirement == Some(Disposal::Orphan) => {
                    State::Orphan { uid: uid.clone(), reason: OrphanReason::UnitDeleted }
                }
                _ => continue,
            };
        }
    }

    /// The entries that the unit no longer claims.
    pub fn unwanted(&self) -> impl Iterator<Item = (&ObjectId, &Entry)> {
        self.entries.iter().filter(|(id, _)| !self.claims.objects.contains_key(id))
    }

    pub fn holds(&self) -> impl Iterator<Item = (&ObjectId, &Entry, &Hold)> {
        self.entries.iter().filter_map(|(id, entry)| match &entry.state {
            State::Held { hold, .. } => Some((id, entry, hold)),
            _ => None,
        })
    }

    /// Names exactly the objects held now, by UID, so that an approval left in Git cannot release a later hold.
    pub fn approval_token(&self) -> Option<String> {
        let uids: Vec<_> = self.holds().filter_map(|(_, entry, _)| entry.state.uid()).collect();
        (!uids.is_empty()).then(|| Digest::of_parts(uids).to_hex().chars().take(12).collect())
    }

    /// Applies an approval annotation: a comma-separated list of tokens and of objects as `Kind/namespace/name`.
    pub fn approve(&mut self, annotation: &str) {
        let words: Vec<_> = annotation.split(',').map(str::trim).collect();
        let all = self.approval_token().is_some_and(|token| words.contains(&token.as_str()));
        for (id, entry) in &mut self.entries {
            if matches!(entry.state, State::Held { .. }) && (all || words.contains(&id.to_string().as_str())) {
                entry.approved = true;
            }
        }
    }

    /// Notes that the object is about to be created or marked. This must be stored before the write.
    pub fn intend(&mut self, step: &Apply, nonce: Nonce) {
        let (id, state) = (&step.desired.id, State::Intended { nonce });
        let (digest, revision) =
            self.entries.remove(id).map(|entry| (entry.digest, entry.revision)).unwrap_or_default();
        let entry = Entry::new(step.desired.object.version(), step.role, state);
        self.entries.insert(id.clone(), Entry { origin: step.desired.origin(), digest, revision, ..entry });
    }

    /// Notes that an intended object exists already.
    pub fn inherit(&mut self, id: &ObjectId) {
        self.entries.get_mut(id).into_iter().for_each(|entry| entry.inherited = true);
    }

    /// Notes that the object with this UID carries the unit's marks and is as the step wants it.
    pub fn own(&mut self, step: &Apply, conventions: &Conventions, uid: &str) {
        let desired = &step.desired;
        let unchanged = self.entries.get(&desired.id).filter(|entry| entry.digest == Some(desired.digest));
        let revision = self.history.pinned().map_or(self.claims.revision.as_str(), |(_, deploy)| deploy.revision());
        let entry = Entry {
            digest: Some(desired.digest),
            origin: desired.origin(),
            revision: unchanged.map_or_else(|| Some(revision.to_owned()), |entry| entry.revision.clone()),
            keep: Flag::any_on(conventions.keep, &desired.object),
            inherited: self.entries.get(&desired.id).is_some_and(|entry| entry.inherited),
            failure: self
                .entries
                .get(&desired.id)
                .filter(|it| it.state.uid() == Some(uid))
                .and_then(|it| it.failure.clone()),
            ..Entry::new(desired.object.version(), step.role, State::Owned { uid: uid.to_owned() })
        };
        self.entries.insert(desired.id.clone(), entry);
    }

    /// Notes that a wanted object was left as it is. If it is still the unit's, it is no longer on its way out.
    pub fn leave(&mut self, step: &Apply, conventions: &Conventions, live: Option<&Object>) {
        let Some(entry) = self.entries.get_mut(&step.desired.id) else { return };
        let is_ours = |live: &&Object| match OwnerMark::read(live) {
            Some(mark) => mark.unit == self.unit,
            None => entry.state.uid() == Some(live.uid()),
        };
        match live.filter(is_ours) {
            Some(live) => {
                entry.state = State::Owned { uid: live.uid().to_owned() };
                entry.keep = Flag::any_on(conventions.keep, &step.desired.object);
                (entry.role, entry.doubt, entry.approved) = (step.role, None, false);
            }
            None => drop(self.entries.remove(&step.desired.id)),
        }
    }

    /// Writes down what was decided about an object that is on its way out.
    pub fn settle(&mut self, id: &ObjectId, fate: &Fate, live: Option<&Object>) {
        let (Some(entry), Some(live)) = (self.entries.get_mut(id), live) else {
            self.entries.remove(id);
            return;
        };
        let uid = live.uid().to_owned();
        entry.approved &= entry.state.uid() == Some(live.uid()) && matches!(fate, Fate::Delete(_) | Fate::Terminating);
        entry.state = match fate {
            Fate::Gone | Fate::Taken(_) => {
                self.entries.remove(id);
                return;
            }
            // It is no longer on its way out, however long the other unit takes to come for it.
            Fate::Handover(_) if matches!(entry.state, State::Held { .. } | State::Deleting { .. }) => {
                State::Owned { uid }
            }
            Fate::Handover(_) => return,
            // A hold that needs a look at the cluster stands until that look has been taken.
            Fate::Delete(_) if matches!(entry.state, State::Held { .. } | State::Orphan { .. }) => return,
            Fate::Delete(_) | Fate::Terminating => State::Deleting { uid },
            Fate::Hold(hold) => State::Held { uid, hold: hold.clone() },
            Fate::Orphan(reason) => State::Orphan { uid, reason: *reason },
        };
    }

    /// Whether the two need not be stored apart. A revision that changes nothing for a unit costs it no write.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        (&self.cluster, &self.resource, &self.lineage) == (&other.cluster, &other.resource, &other.lineage)
            && (&self.server, &self.access) == (&other.server, &other.access)
            && (&self.denied, &self.left) == (&other.denied, &other.left)
            && (self.retirement, &self.notes) == (other.retirement, &other.notes)
            && self.claims.is_equivalent(&other.claims)
            && (&self.history, &self.entries) == (&other.history, &other.entries)
    }

    /// A deleted unit's ledger goes when it has nothing left to say.
    pub fn is_spent(&self) -> bool {
        self.retirement.is_some() && self.entries.is_empty() && self.left.is_empty()
    }

    fn remember_revision(&mut self, revision: &str) {
        self.revisions.retain(|known| known != revision);
        self.revisions.insert(0, revision.to_owned());
        self.revisions.truncate(REVISIONS_KEPT);
    }
}
