//! What becomes of an object that its unit no longer wants.

use bowline_manifest::{Object, ObjectId};

use super::is_bound_claim;
use crate::marks::is_guard_off;
use crate::{
    Conventions, Disposal, Doubt, Entry, Flag, Hold, Installation, Ledger, Obstacle, OrphanReason, OwnerMark, Registry,
    Role, Sample, State, UnitId,
};

const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];
/// Smaller units can lose half their objects in an ordinary commit.
const SHRINK_GUARD_FROM: usize = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It does not exist, or was never the unit's.
    Gone,
    /// Another unit holds it now.
    Taken(UnitId),
    /// Another unit wants it. The entry stays until that unit has taken it, or wants it no more either.
    Handover(UnitId),
    Terminating,
    Orphan(OrphanReason),
    Hold(Hold),
    Delete(Scrutiny),
}

/// Whether a deletion must still pass the look at what it would take with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scrutiny {
    Needed,
    Waived,
}

/// Whether a unit has opted out of the holds on dangerous deletions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Guards {
    #[default]
    On,
    /// The deletions undo a failure, so their number is no sign of a mistake.
    Undoing,
    Off,
}

/// What a decision to delete is based on, besides the object.
pub struct Review<'a> {
    pub ledger: &'a Ledger,
    pub registry: &'a Registry,
    pub installation: &'a Installation,
    pub conventions: &'a Conventions,
    pub obstacles: &'a [Obstacle],
    pub guards: Guards,
}

impl Review<'_> {
    /// Judges all of a unit's unwanted objects together, since too many at once are held.
    pub fn judge_all(&self, objects: &[(&ObjectId, Disposal, Option<&Object>)]) -> Vec<Fate> {
        let mut fates: Vec<_> = objects.iter().map(|(id, disposal, live)| self.judge(id, *disposal, *live)).collect();
        let counts = |fate: &Fate, live: Option<&Object>| {
            let goes = matches!(fate, Fate::Delete(Scrutiny::Needed) | Fate::Hold(_));
            goes && !matches!(fate, Fate::Hold(Hold::Shrink { .. })) && !live.is_some_and(is_finished_job)
        };
        let leaving: Vec<_> = (0..fates.len()).filter(|index| counts(&fates[*index], objects[*index].2)).collect();
        let size_before = |index: &usize| Some(self.ledger.entries.get(objects[*index].0)?.departure?.out_of);
        let to = self.ledger.claims.objects.len();
        // What has moved, expired or gone by itself is no part of the loss.
        let from = leaving.iter().filter_map(size_before).max().unwrap_or(0).min(to + leaving.len());
        if self.ledger.retirement.is_none()
            && self.guards != Guards::Undoing
            && from >= SHRINK_GUARD_FROM
            && to * 2 < from
        {
            for index in leaving {
                if matches!(&fates[index], Fate::Delete(_) | Fate::Hold(Hold::Volume)) {
                    fates[index] = Fate::Hold(Hold::Shrink { from, to });
                }
            }
        }
        fates
    }

    /// Judges one unwanted object that is in the ledger.
    pub fn judge(&self, id: &ObjectId, disposal: Disposal, live: Option<&Object>) -> Fate {
        let (Some(entry), Some(live)) = (self.ledger.entries.get(id), live) else { return Fate::Gone };
        // While its kind was unknown it was given a namespace that it cannot have. It is wanted under its true name.
        if self.ledger.claims.objects.contains_key(&live.id()) && live.id() != *id {
            return Fate::Gone;
        }
        if let Some(fate) = self.if_not_ours(entry, live) {
            return fate;
        }
        if live.is_terminating() {
            return Fate::Terminating;
        }
        if let Some(unit) = self.registry.wanted_by(&self.ledger.unit, id) {
            return Fate::Handover(unit.clone());
        }
        if is_system_namespace(id) {
            return Fate::Orphan(OrphanReason::System);
        }
        if entry.approved {
            return Fate::Delete(Scrutiny::Waived);
        }
        if let Some(reason) = self.reason_to_let_go(entry, disposal, live) {
            return Fate::Orphan(reason);
        }
        let blocking = self.obstacles.iter().filter(|it| it.blocks(id, entry.departure));
        let waiting = Sample::of(blocking.map(|it| it.describe_to(self.ledger))).non_empty();
        match (&entry.state, entry.doubt, waiting) {
            // Whoever is asked to approve must hear the gravest reason.
            (_, Some(_), _) if matches!(self.weigh(live), Fate::Hold(_)) => self.weigh(live),
            (_, Some(Doubt::LedgerLost), _) => Fate::Hold(Hold::LedgerLost),
            (_, Some(Doubt::ClusterChanged), _) => Fate::Hold(Hold::ClusterChanged),
            (State::Held { hold: hold @ Hold::Shrink { .. }, .. }, ..) if self.is_guarded(live) => {
                Fate::Hold(hold.clone())
            }
            (_, _, Some(units)) => Fate::Hold(Hold::Waiting { units }),
            _ => match self.weigh(live) {
                Fate::Delete(Scrutiny::Needed) if entry.inherited && self.is_rolling_back() => {
                    Fate::Hold(Hold::Inherited)
                }
                fate => fate,
            },
        }
    }

    /// Judges a deletion that the user declared by name.
    pub fn judge_declared(&self, live: Option<&Object>) -> Fate {
        // A hook that has run is deleted by whoever runs one of its name next, as after a unit is renamed.
        let is_leftover = |holder: &UnitId| {
            let entry = live.and_then(|live| self.registry.ledger(holder)?.entries.get(&live.id()));
            entry.is_some_and(|entry| entry.role == Role::Hook)
        };
        match live.and_then(OwnerMark::read).map(|mark| mark.unit) {
            Some(holder) if holder != self.ledger.unit && !is_leftover(&holder) => Fate::Taken(holder),
            _ => self.judge_replaced(live),
        }
    }

    /// Judges a deletion that makes way for a new object of the same name, which the unit has the standing to write.
    pub fn judge_replaced(&self, live: Option<&Object>) -> Fate {
        let Some(live) = live else { return Fate::Gone };
        let entry = self.ledger.entries.get(&live.id());
        if live.is_terminating() {
            Fate::Terminating
        } else if is_system_namespace(&live.id()) {
            Fate::Orphan(OrphanReason::System)
        } else if entry.is_some_and(|entry| entry.approved && entry.state.uid() == Some(live.uid())) {
            Fate::Delete(Scrutiny::Waived)
        } else {
            self.weigh(live)
        }
    }

    /// The fate of an object that is not provably the one that the unit made.
    fn if_not_ours(&self, entry: &Entry, live: &Object) -> Option<Fate> {
        let mark = OwnerMark::read(live);
        let is_marked = mark.as_ref().is_some_and(|mark| mark.unit == self.ledger.unit);
        if let Some(holder) = mark.as_ref().map(|mark| &mark.unit).filter(|_| !is_marked) {
            let has_it = self.registry.ledger(holder).is_some_and(|it| it.entries.contains_key(&live.id()));
            if has_it || entry.approved {
                return Some(Fate::Taken(holder.clone()));
            }
        }
        match &entry.state {
            State::Intended { nonce } if is_marked && mark.is_some_and(|mark| mark.nonce == *nonce) => None,
            state if state.uid() == Some(live.uid()) => None,
            State::Intended { .. } | State::Deleting { .. } | State::Orphan { .. } if !is_marked => Some(Fate::Gone),
            State::Orphan { reason, .. } => Some(Fate::Orphan(*reason)),
            _ => Some(Fate::Orphan(OrphanReason::Replaced)),
        }
    }

    fn reason_to_let_go(&self, entry: &Entry, disposal: Disposal, live: &Object) -> Option<OrphanReason> {
        let is_marked = OwnerMark::read(live).is_some_and(|mark| mark.unit == self.ledger.unit);
        let is_labelled = self.conventions.owner_labels.iter().all(|(key, value)| live.label(key) == Some(value));
        let is_spared = self.conventions.spares.is_some_and(|spares| spares(live));
        let is_lasting_hook = entry.role == Role::Hook && !self.conventions.prunes_orphans;
        match (&entry.state, disposal) {
            (State::Orphan { reason, .. }, _)
                if disposal == Disposal::Orphan || !self.conventions.reconsiders(*reason) =>
            {
                Some(*reason)
            }
            _ if entry.keep || is_spared || Flag::any_on(self.conventions.keep, live) => Some(OrphanReason::Protected),
            (_, Disposal::Orphan) if is_lasting_hook && self.ledger.retirement != Some(Disposal::Orphan) => {
                Some(OrphanReason::Hook)
            }
            (_, Disposal::Orphan) if self.ledger.retirement.is_some() => Some(OrphanReason::UnitDeleted),
            (_, Disposal::Orphan) => Some(OrphanReason::PruneOff),
            // A rebuilt ledger also has objects that another tool applied, which never had the mark.
            _ if !is_labelled || !(is_marked || entry.doubt == Some(Doubt::LedgerLost)) => Some(OrphanReason::Unmarked),
            _ => None,
        }
    }

    /// The dangers that show on the object itself.
    fn weigh(&self, live: &Object) -> Fate {
        if !self.is_guarded(live) {
            return Fate::Delete(Scrutiny::Waived);
        }
        let id = live.id();
        let is_at_home = self.ledger.place().is_home();
        let (units, sources) = if is_at_home { self.registry.lifeline(&self.ledger.unit) } else { Default::default() };
        if is_at_home && self.installation.includes(live) {
            Fate::Hold(Hold::Installation)
        } else if units.contains(&id) {
            Fate::Hold(Hold::OwnResource)
        } else if sources.contains(&id) {
            Fate::Hold(Hold::OwnSource)
        } else if id.is("", "PersistentVolume") || is_bound_claim(live) {
            Fate::Hold(Hold::Volume)
        } else {
            Fate::Delete(Scrutiny::Needed)
        }
    }

    fn is_rolling_back(&self) -> bool {
        self.ledger.history.pin.is_some() && self.ledger.retirement.is_none()
    }

    fn is_guarded(&self, live: &Object) -> bool {
        self.guards != Guards::Off && !is_guard_off(live)
    }
}

fn is_system_namespace(id: &ObjectId) -> bool {
    id.is("", "Namespace") && SYSTEM_NAMESPACES.contains(&id.name.as_str())
}

fn is_finished_job(live: &Object) -> bool {
    let mut conditions = live.json()["status"]["conditions"].as_array().into_iter().flatten();
    live.id().is("batch", "Job")
        && conditions.any(|it| it["status"] == "True" && (it["type"] == "Complete" || it["type"] == "Failed"))
}
