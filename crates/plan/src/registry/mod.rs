//! What all units want and own, and how far each has got with the newest revision.

mod dropped;
mod nested;
mod ownership;
mod shards;
mod siblings;
mod sightings;
mod sources;
mod tenancy;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use bowline_manifest::{Digest, Object, ObjectId};
use jiff::Timestamp;

use self::nested::Announcement;
pub use self::ownership::{Conflict, Dispute, Standing};
use self::shards::Shards;
pub use self::shards::{ShardNews, ShardReport};
pub use self::siblings::Obstacle;
pub use self::sightings::Sightings;
pub use self::sources::{Edition, SourceResource, SourceRole};
use self::sources::{Head, Source};
pub use self::tenancy::UNIT_ELSEWHERE;
use crate::{KubeconfigRef, Ledger, Lineage, Occasion, UnitId};

/// One state of a resource's spec.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Incarnation {
    pub uid: String,
    pub generation: i64,
}

impl Incarnation {
    pub fn of(resource: &Object) -> Self {
        Self { uid: resource.uid().to_owned(), generation: resource.generation().unwrap_or(0) }
    }

    fn has_reached(&self, other: &Self) -> bool {
        self.uid == other.uid && self.generation >= other.generation
    }
}

/// A unit's resource, as last seen.
#[derive(Clone, Debug, PartialEq)]
pub struct UnitResource {
    pub incarnation: Incarnation,
    pub created: Timestamp,
    /// `None` when the spec cannot be read.
    pub lineage: Option<Lineage>,
    /// The unit that holds this resource.
    pub parent: Option<UnitId>,
    pub depends_on: Vec<ObjectId>,
    pub phase: Phase,
    pub kubeconfig: Option<KubeconfigRef>,
}

impl UnitResource {
    /// Stands in for the resource that a command-line unit does not have.
    pub fn of_command_line() -> Self {
        Self {
            incarnation: Incarnation { uid: String::new(), generation: 0 },
            created: Timestamp::default(),
            lineage: None,
            parent: None,
            depends_on: Vec::new(),
            phase: Phase::Active,
            kubeconfig: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Active,
    Suspended,
    Terminating,
}

/// A unit's last attempt to render.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub incarnation: Incarnation,
    pub edition: Edition,
    pub succeeded: bool,
    /// What its files appear to declare, if it failed.
    pub sightings: Sightings,
}

/// Whether a unit is getting on with its claims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    Deploying,
    #[default]
    Idle,
}

#[derive(Default)]
struct Member {
    resource: Option<UnitResource>,
    ledger: Option<Arc<Ledger>>,
    attempt: Option<Attempt>,
    activity: Activity,
    /// If its parent has dropped it with the last declaration applied: when the last revision that had it arrived.
    as_declared_until: Option<Timestamp>,
    /// Of the claims in `ledger`, once a shard has needed it.
    claims_digest: OnceLock<Digest>,
}

#[derive(Default)]
pub struct Registry {
    members: HashMap<UnitId, Box<Member>>,
    sources: HashMap<ObjectId, Box<Source>>,
    heads: HashMap<Digest, Head>,
    /// For each origin, when the last change arrived that left a unit unable to render.
    breakages: HashMap<Digest, Timestamp>,
    /// By nested unit or source, and parent.
    announcements: BTreeMap<(ObjectId, UnitId), Announcement>,
    /// Units that are being deleted, or have gone and are still in some ledger.
    deleted: BTreeSet<UnitId>,
    /// For each object, the units that claim it or have it in their ledgers, in order. Nearly always it is one.
    concerned: HashMap<ObjectId, Vec<Arc<UnitId>>>,
    /// How many of the watches on units and sources are down.
    blind_watches: usize,
    /// Units for which something has changed, until they are collected to be woken.
    affected: BTreeSet<UnitId>,
    /// Units are deployed one at a time, so none can have lost a race for an object.
    is_sequential: bool,
    shards: Shards,
}

impl Registry {
    /// For units that are deployed from the command line.
    pub fn sequential() -> Self {
        Self { is_sequential: true, ..Self::default() }
    }

    pub fn ledger(&self, unit: &UnitId) -> Option<&Arc<Ledger>> {
        self.members.get(unit)?.ledger.as_ref()
    }

    pub fn resource(&self, unit: &UnitId) -> Option<&UnitResource> {
        self.members.get(unit)?.resource.as_ref()
    }

    /// The units whose decisions the changes since the last call may alter.
    pub fn take_affected(&mut self) -> BTreeSet<UnitId> {
        std::mem::take(&mut self.affected)
    }

    /// Records that a watch on units or sources has gone down, or is back.
    pub fn set_watch_down(&mut self, is_down: bool) {
        self.blind_watches = if is_down { self.blind_watches + 1 } else { self.blind_watches.saturating_sub(1) };
    }

    /// Records a unit's resource, or that it has gone.
    pub fn observe_unit(&mut self, unit: &UnitId, resource: Option<UnitResource>) {
        if self.resource(unit) == resource.as_ref() {
            return;
        }
        self.see(unit, resource.as_ref().map(|it| &it.incarnation));
        if self.resource(unit).zip(resource.as_ref()).is_some_and(|(old, new)| old.parent != new.parent) {
            // What a unit may write and delete depends on who its ancestors are.
            let line: Vec<_> = self.members.keys().filter(|it| self.ancestry(it).contains(unit)).cloned().collect();
            self.affected.extend(line);
        }
        self.members.entry(unit.clone()).or_default().resource = resource;
        self.note_deletion(unit);
        self.affect_rivals(unit);
        self.forget_if_empty(unit);
    }

    /// The circumstances in which `unit` renders `edition`, or with `None`, is deleted.
    pub fn occasion(&self, unit: &UnitId, edition: Option<&Edition>, now: Timestamp) -> Occasion {
        let resource = self.resource(unit);
        let parent = resource.and_then(|it| it.parent.as_ref());
        let declared = parent.and_then(|parent| self.ledger(parent)?.claims.objects.get(unit));
        let claims = self.ledger(unit).map(|ledger| &ledger.claims);
        let revision = edition.map(|it| &it.revision).or(claims.map(|it| &it.revision)).cloned().unwrap_or_default();
        let origin = edition.map(|it| it.origin);
        let mut upstream = self.composed_source(unit).map(|(id, _)| self.origins_of(id)).unwrap_or_default();
        upstream.retain(|other| Some(*other) != origin);
        let mut inherited = self.origins_inherited_by(unit);
        inherited.retain(|other| Some(*other) != origin.or(claims.and_then(|it| it.origin)));
        let last_declared = parent.and_then(|it| Some(self.ledger(it)?.entries.get(unit)?.departure?.last_wanted));
        Occasion {
            arrived: edition.and_then(|edition| self.arrival(unit, edition)),
            last_current: match edition {
                Some(edition) => self.last_current(unit, edition).max(self.last_as_declared(unit, edition)),
                None => last_declared.and_then(|declared| self.last_before_drop(unit, declared)),
            },
            born: declared.map_or_else(|| resource.map_or(now, |it| it.created).as_second(), |claim| claim.since),
            has_parent: parent.is_some(),
            last_declared,
            revision,
            origin,
            upstream,
            inherited,
            now,
        }
    }

    /// Makes a unit's ledger known to the others, or with `None`, that it has none any more.
    pub fn publish(&mut self, unit: &UnitId, ledger: Option<Arc<Ledger>>) {
        let member = self.members.entry(unit.clone()).or_default();
        member.claims_digest.take();
        let previous = std::mem::replace(&mut member.ledger, ledger.clone());
        let touched = |ledger: &Ledger, id| {
            let claim = ledger.claims.objects.get(id).map(|claim| (claim.digest, claim.when, claim.desired.is_some()));
            let claim = claim.map(|claim| (claim, ledger.denied.contains(id)));
            (claim, ledger.entries.get(id).map(|entry| (entry.state.clone(), entry.digest)))
        };
        let has_moved = previous.as_ref().zip(ledger.as_ref()).is_some_and(|(old, new)| !old.place().is(new.place()));
        let shared = Arc::new(unit.clone());
        for id in previous.iter().chain(&ledger).flat_map(|it| it.claims.objects.keys().chain(it.entries.keys())) {
            let [before, after] = [&previous, &ledger].map(|it| it.as_ref().map_or((None, None), |it| touched(it, id)));
            if before != after || has_moved {
                self.index(&shared, id, after != (None, None));
            }
        }
        if let Some((old, new)) = previous.as_ref().zip(ledger.as_ref()) {
            self.note_dropped(old, new);
        }
        let claims = |id: &ObjectId| ledger.as_ref().is_some_and(|ledger| ledger.claims.objects.contains_key(id));
        self.announcements.retain(|(id, parent), _| parent != unit || claims(id));
        self.forget_if_empty(unit);
    }

    /// Records an attempt to render, whose claims have been published. Nested units that it changes are announced.
    pub fn attempted(&mut self, unit: &UnitId, mut attempt: Attempt) {
        if !attempt.succeeded {
            attempt.sightings =
                self.ledger(unit).map_or(attempt.sightings.clone(), |it| attempt.sightings.beyond(&it.claims));
            self.note_breakage(unit, attempt.edition.origin);
        }
        let member = self.members.entry(unit.clone()).or_default();
        if member.attempt.replace(attempt.clone()).as_ref() == Some(&attempt) {
            return;
        }
        self.announce(unit);
        self.affect_rivals(unit);
    }

    pub fn set_activity(&mut self, unit: &UnitId, activity: Activity) {
        if let Some(member) = self.members.get_mut(unit) {
            member.activity = activity;
        }
    }

    /// The objects that `unit` cannot work without: its own and its ancestors' resources, sources and credentials.
    pub(crate) fn lifeline(&self, unit: &UnitId) -> (Vec<UnitId>, Vec<ObjectId>) {
        let units = self.ancestry(unit);
        let lineage =
            |unit| self.resource(unit).and_then(|it| it.lineage.as_ref()).or(self.ledger(unit)?.lineage.as_ref());
        let sources = units.iter().filter_map(lineage).flat_map(|lineage| self.provisions(&lineage.source)).collect();
        (units, sources)
    }

    /// The unit, its parent, and so on.
    fn ancestry(&self, unit: &UnitId) -> Vec<UnitId> {
        let mut line = vec![unit.clone()];
        while let Some(parent) = line.last().and_then(|last| self.resource(last)?.parent.as_ref())
            && !line.contains(parent)
        {
            line.push(parent.clone());
        }
        line
    }

    fn index(&mut self, unit: &Arc<UnitId>, id: &ObjectId, is_concerned: bool) {
        let units = self.concerned.entry(id.clone()).or_default();
        self.affected.extend(units.iter().filter(|other| *other != unit).map(|other| UnitId::clone(other)));
        match (units.binary_search(unit), is_concerned) {
            (Err(place), true) => {
                units.reserve_exact(1);
                units.insert(place, unit.clone());
            }
            (Ok(place), false) => drop(units.remove(place)),
            _ => {}
        }
        if units.is_empty() {
            self.concerned.remove(id);
            self.note_deletion(id);
        }
    }

    fn affect_rivals(&mut self, unit: &UnitId) {
        let Some(ledger) = self.ledger(unit).cloned() else { return };
        let rivals = ledger.claims.objects.keys().filter_map(|id| self.concerned.get(id)).flatten().map(Arc::as_ref);
        self.affected.extend(rivals.filter(|other| *other != unit).cloned());
    }

    fn concerned_with(&self, id: &ObjectId) -> impl Iterator<Item = &UnitId> + use<'_> {
        self.concerned.get(id).into_iter().flatten().map(Arc::as_ref)
    }

    fn forget_if_empty(&mut self, unit: &UnitId) {
        if self.members.get(unit).is_some_and(|member| member.resource.is_none() && member.ledger.is_none()) {
            self.members.remove(unit);
        }
    }
}
