//! What a unit wants, as of the newest revision that it could render.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bowline_manifest::{Digest, ObjectId};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Departure, Ledger, codec};
use crate::{Apply, Disposal, Nested, PackedObject, When};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claims {
    /// Empty until the first render. During a rollback it is the source's head, for which the claims stand in.
    pub revision: String,
    /// Stands for the repository and ref. Units with one origin are siblings.
    pub origin: Option<Digest>,
    /// The origins of the sources that the unit's own is made from. They make siblings too.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub upstream: BTreeSet<Digest>,
    /// The other origins that the unit's parent answers to. The resource, which names the parent, may go first.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub inherited: BTreeSet<Digest>,
    /// When `revision` was first seen, or earlier if that is not known.
    pub arrived: Timestamp,
    /// Of everything that the last attempt to render read, whether or not it succeeded.
    pub inputs: Option<Digest>,
    /// When the revision that last changed `inputs` arrived, or later if that is not known.
    pub inputs_since: Timestamp,
    #[serde(with = "codec::by_object")]
    pub objects: BTreeMap<ObjectId, Claim>,
}

impl Claims {
    pub(super) fn is_equivalent(&self, other: &Self) -> bool {
        (self.origin, &self.upstream, self.inputs) == (other.origin, &other.upstream, other.inputs)
            && (&self.inherited, &self.objects) == (&other.inherited, &other.objects)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    pub digest: Digest,
    pub when: When,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    /// In seconds: when the change that made this claim reached the cluster. The older of two claims is the senior.
    pub since: i64,
    /// For a nested unit: when the revision arrived that last changed its declaration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed: Option<Timestamp>,
    /// The manifest itself is not stored, so these two are known only once this process has rendered the unit.
    #[serde(skip)]
    pub(crate) desired: Option<Arc<PackedObject>>,
    #[serde(skip)]
    pub(crate) nested: Option<Nested>,
}

impl PartialEq for Claim {
    fn eq(&self, other: &Self) -> bool {
        (self.digest, self.when, &self.origin, self.since) == (other.digest, other.when, &other.origin, other.since)
    }
}

/// The circumstances of a change to a unit's claims.
#[derive(Clone, Debug)]
pub struct Occasion {
    pub revision: String,
    pub origin: Option<Digest>,
    pub upstream: BTreeSet<Digest>,
    pub inherited: BTreeSet<Digest>,
    /// `None` unless the revision is the origin's newest: the time of a late render says nothing of its place.
    pub arrived: Option<Timestamp>,
    /// Until when the files rendered before were the newest, where their revision does not tell.
    pub last_current: Option<Timestamp>,
    pub now: Timestamp,
    /// When the unit came to be: its parent's claim on it, or else the creation of its resource.
    pub born: i64,
    /// Whether another unit declares this one, so that a change to its spec is part of some revision.
    pub has_parent: bool,
    /// If that parent has dropped the unit: when the last revision that still had it arrived.
    pub last_declared: Option<Timestamp>,
}

impl Ledger {
    /// Replaces the claims with those of a successful render.
    pub fn claim<'a>(&mut self, steps: impl Iterator<Item = &'a Apply>, inputs: Digest, occasion: &Occasion) {
        let since = match self.claims.revision.as_str() {
            "" => occasion.born,
            revision if revision == occasion.revision => occasion.now.as_second(),
            _ => occasion.arrived.unwrap_or(occasion.now).as_second(),
        };
        let claim = |step: &Apply| Claim {
            digest: step.desired.digest,
            when: step.when,
            origin: step.desired.origin(),
            since: self.claims.objects.get(&step.desired.id).map_or(since, |claim| claim.since),
            changed: matches!(step.nested, Some(Nested::Unit(_))).then(|| {
                let unchanged = self.claims.objects.get(&step.desired.id).filter(|it| it.digest == step.desired.digest);
                unchanged.and_then(|claim| claim.changed).or(occasion.arrived).unwrap_or(occasion.now)
            }),
            desired: (self.claims.objects.get(&step.desired.id).filter(|it| it.digest == step.desired.digest))
                .and_then(|unchanged| unchanged.desired.clone())
                .or_else(|| Some(Arc::new(PackedObject::of(&step.desired.object)))),
            nested: step.nested.clone(),
        };
        let rendered = steps.map(|step| (step.desired.id.clone(), claim(step)));
        let objects = self.outstanding_claims().chain(rendered).collect();
        if objects != self.claims.objects {
            self.remember_revision(&occasion.revision);
        }
        self.replace_claims(objects, occasion);
        self.note_inputs(inputs, occasion);
        if self.claims.revision != occasion.revision {
            self.claims.revision.clone_from(&occasion.revision);
            self.claims.arrived = occasion.arrived.unwrap_or(self.claims.arrived);
        }
        self.claims.origin = occasion.origin;
        self.claims.upstream.clone_from(&occasion.upstream);
        self.claims.inherited.clone_from(&occasion.inherited);
    }

    /// A rollback keeps the head's claims on what the unit has yet to take over, or the holder would delete that.
    fn outstanding_claims(&self) -> impl Iterator<Item = (ObjectId, Claim)> {
        let is_outstanding = |id| self.entries.get(id).is_none_or(|it| it.inherited && it.state.uid().is_none());
        let claims =
            self.claims.objects.iter().filter(move |(id, _)| self.history.pin.is_some() && is_outstanding(*id));
        claims.map(|(id, claim)| (id.clone(), Claim { when: When::Never, nested: None, ..claim.clone() }))
    }

    /// Notes what a render read. After a failed one, the claims stay as they were.
    pub fn note_inputs(&mut self, inputs: Digest, occasion: &Occasion) {
        if self.claims.inputs != Some(inputs) {
            (self.claims.inputs, self.claims.inputs_since) = (Some(inputs), occasion.arrived.unwrap_or(occasion.now));
        }
    }

    /// The unit's resource is being deleted: it wants nothing any more.
    pub fn retire(&mut self, disposal: Disposal, occasion: &Occasion) {
        self.retirement = Some(disposal);
        self.claims.inherited.clone_from(&occasion.inherited);
        self.replace_claims(BTreeMap::new(), occasion);
    }

    fn replace_claims(&mut self, objects: BTreeMap<ObjectId, Claim>, occasion: &Occasion) {
        let is_dropped_later = occasion.last_declared.is_some_and(|declared| declared >= self.claims.arrived);
        let last_wanted = if self.history.pin.is_some() && self.retirement.is_none() {
            // No commit has dropped them, so none has moved them either.
            occasion.now
        } else if let Some(last_current) = occasion.last_current {
            last_current
        } else if self.claims.revision != occasion.revision || is_dropped_later {
            self.claims.arrived
        } else if occasion.has_parent {
            // The unit saw this revision before its parent changed it, but the change belongs to this revision.
            self.claims.arrived.checked_sub(SignedDuration::from_millis(1)).unwrap_or(self.claims.arrived)
        } else {
            occasion.now
        };
        // A unit that has taken over another's entries has made no claims yet.
        let unclaimed = || self.entries.values().filter(|it| it.state.is_in_force() && it.doubt.is_none()).count();
        let out_of = if self.claims.revision.is_empty() { unclaimed() } else { self.claims.objects.len() };
        let departure = Departure { last_wanted, out_of };
        for (id, entry) in &mut self.entries {
            if objects.contains_key(id) {
                entry.approved &= entry.departure.take().is_none();
            } else {
                entry.departure.get_or_insert(departure);
            }
        }
        self.claims.objects = objects;
    }
}
