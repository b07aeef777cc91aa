//! Which unit writes an object that several declare.

use std::fmt;

use bowline_manifest::{Object, ObjectId};
use jiff::{SignedDuration, Timestamp};

use super::{Phase, Registry, UNIT_ELSEWHERE};
use crate::ledger::file_of;
use crate::{Claim, Ledger, Nested, OwnerMark, Sample, UnitId, When, changed_fields};

/// For this long after an object's creation, a senior claim that lost the race to create it takes it over.
const CONTEST: SignedDuration = SignedDuration::from_mins(5);
const TOGETHER_SECONDS: i64 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The unit holds the object, or may create or adopt it.
    Holder,
    /// The unit may take the object from this one.
    Successor(UnitId),
    /// Another unit holds it and declares it identically.
    Sharer,
    Conflict(Box<Conflict>),
    /// This unit has a say and is about to publish new claims: ask again when it has.
    Undecided(UnitId),
    /// The marks name a unit of which nothing is known here. It may be another controller's, or long gone.
    Stranger(UnitId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    pub object: ObjectId,
    /// The declaration in force. There is no unit when the object was made by hand.
    pub holder: (Option<UnitId>, Option<String>),
    /// The declaration that is not applied.
    pub rival: (UnitId, Option<String>),
    pub dispute: Dispute,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dispute {
    Fields(Vec<String>),
    /// The rival declares a different unit under its own name or an ancestor's.
    Name,
    /// The other unit and what it declares are not for the reader to see.
    Withheld {
        is_kept: bool,
    },
}

impl Conflict {
    /// Reduces it to what the status of this unit, which is one of the two, may tell.
    pub fn restrict_to(&mut self, reader: &Ledger) {
        if !self.holder.0.iter().chain([&self.rival.0]).all(|unit| reader.may_name(unit)) {
            self.dispute = Dispute::Withheld { is_kept: self.rival.0 != reader.unit };
        }
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |origin: &Option<String>| origin.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
        let rival = format!("{}{}", self.rival.0, place(&self.rival.1));
        let holder = self.holder.0.as_ref().map(|unit| format!("{unit}{}", place(&self.holder.1)));
        match &self.dispute {
            Dispute::Withheld { is_kept } => write!(
                f,
                "{} is declared differently by {UNIT_ELSEWHERE}, {}; ask an administrator to settle which should have it",
                self.object,
                if *is_kept { "whose version is not applied" } else { "which keeps it" },
            ),
            Dispute::Name => write!(
                f,
                "two different units have one name, {}: the one {} and the one declared by {rival}, which is not \
                 applied; rename one of them or move it to another namespace",
                self.object,
                holder.map_or("created outside Git".into(), |holder| format!("declared by {holder}")),
            ),
            Dispute::Fields(fields) => {
                let holder = holder.unwrap_or_default();
                write!(f, "{} is declared differently by {holder}, which keeps it, and by {rival}", self.object)?;
                if !fields.is_empty() {
                    write!(f, " (fields {})", Sample::of(fields))?;
                }
                f.write_str("; declare it in one place, or identically in both")
            }
        }
    }
}

impl Registry {
    /// What `unit`, which has published a claim on `id`, may do with it.
    pub fn standing(&self, unit: &UnitId, id: &ObjectId, live: Option<&Object>, now: Timestamp) -> Standing {
        let Some(mine) = self.claim(unit, id) else { return Standing::Holder };
        let marked = live.and_then(OwnerMark::read).map(|mark| mark.unit);
        if self.is_name_clash(unit, id) {
            return Standing::Conflict(Box::new(self.conflict(id, marked.as_ref(), unit)));
        }
        let holder = if live.is_some() { marked } else { self.first_in_line(unit, id).cloned() };
        let Some(holder) = holder.filter(|holder| holder != unit) else { return Standing::Holder };
        if !self.members.contains_key(&holder) {
            return Standing::Stranger(holder);
        }
        // A UID proves two clusters to be one even where their ids cannot be read.
        if !self.are_neighbours(unit, &holder) && !live.is_some_and(|it| self.has_recorded(&holder, id, it.uid())) {
            // In a remote cluster, the marks may be those of a namesake that the cluster's own controller serves.
            return if self.is_at_home(unit) { Standing::Successor(holder) } else { Standing::Stranger(holder) };
        }
        // A dropped unit works on until its parent deletes it. If it took objects, their holders would take them back.
        let is_staying = !self.is_leaving(unit);
        let theirs = if is_staying { self.active_claim(&holder, id) } else { self.claim_to_write(&holder, id) };
        let contested_since = live.and_then(created).filter(|created| now.duration_since(*created) < CONTEST);
        let outranks = |theirs: &Claim| {
            is_staying
                && !self.is_sequential
                && self.weighty_claim(unit, id).is_some()
                && contested_since.is_some_and(|at| (seniority(mine, at), unit) < (seniority(theirs, at), &holder))
        };
        match theirs {
            Some(theirs) if theirs.digest == mine.digest && live.is_some() => Standing::Sharer,
            Some(theirs) if theirs.digest == mine.digest => Standing::Holder,
            _ if self.is_catching_up(&holder) => Standing::Undecided(holder),
            Some(theirs) if !outranks(theirs) => Standing::Conflict(Box::new(self.conflict(id, Some(&holder), unit))),
            Some(_) => self.standing_of_senior(unit, id, holder),
            None => Standing::Successor(holder),
        }
    }

    /// A commit may edit a shared object in both units. The senior must not put the old content back before it has heard.
    fn standing_of_senior(&self, unit: &UnitId, id: &ObjectId, holder: UnitId) -> Standing {
        let parent = self.resource(unit).and_then(|resource| resource.parent.as_ref()).filter(|parent| *parent != unit);
        if let Some(parent) = parent.filter(|parent| self.is_catching_up(parent)) {
            return Standing::Undecided(parent.clone());
        }
        if self.is_catching_up(unit) || self.awaited().any(|it| it.subject == unit && Some(it.parent) == parent) {
            return Standing::Conflict(Box::new(self.conflict(id, Some(&holder), unit)));
        }
        Standing::Successor(holder)
    }

    /// The conflict in which `rival`'s declaration of `id` loses to `holder`'s.
    pub fn conflict(&self, id: &ObjectId, holder: Option<&UnitId>, rival: &UnitId) -> Conflict {
        let (kept, lost) = (holder.and_then(|holder| self.claim(holder, id)), self.claim(rival, id));
        let manifest = |claim: Option<&Claim>| claim?.desired.as_ref()?.unpack();
        let fields = manifest(kept).zip(manifest(lost)).map(|(kept, lost)| changed_fields(kept.json(), lost.json()));
        let applied_from = holder.and_then(|holder| self.ledger(holder)?.entries.get(id)?.origin.clone());
        Conflict {
            object: id.clone(),
            holder: (holder.cloned(), applied_from.or_else(|| kept?.origin.clone())),
            rival: (rival.clone(), lost.and_then(|claim| claim.origin.clone())),
            dispute: match self.is_name_clash(rival, id) {
                true => Dispute::Name,
                false => Dispute::Fields(fields.unwrap_or_default()),
            },
        }
    }

    /// The conflicts over objects that `unit` holds.
    pub fn challenges(&self, unit: &UnitId) -> Vec<Conflict> {
        let Some(ledger) = self.ledger(unit) else { return Vec::new() };
        let mut conflicts = Vec::new();
        for (id, mine) in &ledger.claims.objects {
            for rival in self.others(unit, id) {
                if mine.when == When::Always
                    && ledger.entries.get(id).is_some_and(|entry| entry.state.is_active())
                    && self.active_claim(rival, id).is_some_and(|theirs| theirs.digest != mine.digest)
                    && !self.is_catching_up(rival)
                {
                    conflicts.push(self.conflict(id, Some(unit), rival));
                }
            }
        }
        conflicts
    }

    /// Another unit that wants `id`. A unit keeps its own or an ancestor's resource alive only by a claim that it
    /// can apply, or one that was removed with its folder, or that misuses the name, could never be pruned.
    pub fn wanted_by(&self, unit: &UnitId, id: &ObjectId) -> Option<&UnitId> {
        let renders = |other| self.members.get(other).and_then(|it| it.attempt.as_ref()).is_some_and(|it| it.succeeded);
        self.others(unit, id).find(|other| {
            self.resource(other).is_some_and(|resource| resource.phase != Phase::Terminating)
                && self.weighty_claim(other, id).is_some()
                && (!self.is_forebear(other, id) || (renders(*other) && !self.is_name_clash(other, id)))
        })
    }

    /// Whether any other unit claims `id` or has it in its ledger.
    pub fn is_shared(&self, unit: &UnitId, id: &ObjectId) -> bool {
        self.others(unit, id).next().is_some()
    }

    /// Whether every unit that declares `id` in the controller's own cluster has rendered its newest revision, and its
    /// holder has applied that.
    pub fn is_rolled_out(&self, id: &ObjectId) -> bool {
        self.concerned_with(id).filter(|unit| self.is_at_home(unit)).all(|unit| {
            let entry = self.ledger(unit).and_then(|ledger| ledger.entries.get(id));
            let is_behind = |claim: &Claim| entry.is_some_and(|entry| entry.digest != Some(claim.digest));
            !self.is_catching_up(unit) && !self.active_claim(unit, id).is_some_and(is_behind)
        })
    }

    /// Whether a rollback keeps `id` as an earlier revision declared it, and `waiter` is no part of any rollback.
    pub fn is_kept_back(&self, id: &ObjectId, waiter: &UnitId) -> bool {
        let is_pinned = |unit: &UnitId| self.ledger(unit).is_some_and(|ledger| ledger.history.pin.is_some());
        let mut declarers = self.concerned_with(id);
        declarers.any(|unit| self.is_at_home(unit) && is_pinned(unit)) && !self.ancestry(waiter).iter().any(is_pinned)
    }

    fn others<'a>(&'a self, unit: &UnitId, id: &ObjectId) -> impl Iterator<Item = &'a UnitId> {
        let concerned = self.concerned_with(id);
        concerned.filter(move |other| *other != unit && self.are_neighbours(unit, other))
    }

    /// Whether `id`, as `unit` means it, is the unit's own resource or an ancestor's.
    fn is_forebear(&self, unit: &UnitId, id: &ObjectId) -> bool {
        self.is_at_home(unit) && self.ancestry(unit).contains(id)
    }

    /// Anyone can declare anything, so only a claim that the unit could carry out counts with others.
    fn weighty_claim(&self, unit: &UnitId, id: &ObjectId) -> Option<&Claim> {
        self.ledger(unit).filter(|ledger| !ledger.denied.contains(id))?.claims.objects.get(id)
    }

    fn claim(&self, unit: &UnitId, id: &ObjectId) -> Option<&Claim> {
        self.ledger(unit)?.claims.objects.get(id)
    }

    fn claim_to_write(&self, unit: &UnitId, id: &ObjectId) -> Option<&Claim> {
        self.resource(unit).filter(|resource| resource.phase != Phase::Terminating)?;
        self.weighty_claim(unit, id).filter(|claim| claim.when == When::Always)
    }

    /// A claim to write the object, by a unit that is staying.
    fn active_claim(&self, unit: &UnitId, id: &ObjectId) -> Option<&Claim> {
        self.claim_to_write(unit, id).filter(|_| !self.is_leaving(unit))
    }

    /// Who should create an absent object: the unit that had it, or else the senior claimant that is not suspended.
    fn first_in_line(&self, asker: &UnitId, id: &ObjectId) -> Option<&UnitId> {
        let rank = |unit| {
            let had_it = self.ledger(unit)?.entries.get(id).is_some_and(|entry| entry.state.is_active());
            let eligible = had_it || self.resource(unit)?.phase == Phase::Active;
            Some((!had_it, self.active_claim(unit, id).filter(|_| eligible)?.since, unit))
        };
        let neighbours = self.concerned_with(id).filter(|unit| self.are_neighbours(asker, unit));
        neighbours.filter_map(rank).min().map(|(_, _, unit)| unit)
    }

    /// A unit may edit its own resource, as a bootstrapped root does, but only from the file that has declared it so far.
    fn is_name_clash(&self, unit: &UnitId, id: &ObjectId) -> bool {
        let Some(claim @ Claim { nested: Some(Nested::Unit(declared)), .. }) = self.claim(unit, id) else {
            return false;
        };
        let differs = self.resource(id).is_some_and(|resource| resource.lineage != *declared);
        let held_from = self.ledger(unit).and_then(|ledger| ledger.entries.get(id)?.file());
        let is_edit = held_from.is_some() && held_from == claim.origin.as_deref().map(file_of);
        differs && !is_edit && self.is_forebear(unit, id)
    }
}

/// Units applied together are created a moment apart, perhaps across the turn of a second. So all claims that were
/// made just before the object was rank alike.
fn seniority(claim: &Claim, object_created: Timestamp) -> i64 {
    let created = object_created.as_second();
    if (created - TOGETHER_SECONDS..=created).contains(&claim.since) { created } else { claim.since }
}

fn created(live: &Object) -> Option<Timestamp> {
    live.json()["metadata"]["creationTimestamp"].as_str()?.parse().ok()
}
