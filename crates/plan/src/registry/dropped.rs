//! Until when a unit that its parent has dropped wanted its objects.
//!
//! If it follows another origin than that parent, its own revision may be months old. Taken alone, that would make a
//! suspect of every sibling that has broken since.

use jiff::Timestamp;

use super::{Phase, Registry};
use crate::{Ledger, UnitId};

impl Registry {
    /// Notes the units that `new` no longer declares, and whose last declaration had reached the cluster.
    pub(super) fn note_dropped(&mut self, old: &Ledger, new: &Ledger) {
        let units = old.claims.objects.iter().filter(|(_, claim)| claim.changed.is_some());
        for (id, claim) in units.filter(|(id, _)| !new.claims.objects.contains_key(id)) {
            let is_seen = !self.announcements.contains_key(&(id.clone(), new.unit.clone()));
            let applied = new.entries.get(id).filter(|entry| is_seen && entry.digest == Some(claim.digest));
            if let Some(member) = self.members.get_mut(id) {
                member.as_declared_until = applied.and_then(|entry| Some(entry.departure?.last_wanted));
            }
        }
    }

    /// `last_declared`, if the claims of the unit are known to be those of its last spec and its newest files.
    pub(super) fn last_before_drop(&self, unit: &UnitId, last_declared: Timestamp) -> Option<Timestamp> {
        let member = self.members.get(unit)?;
        let (resource, ledger, attempt) =
            (member.resource.as_ref()?, member.ledger.as_ref()?, member.attempt.as_ref()?);
        let source = &resource.lineage.as_ref()?.source;
        // A deletion raises the generation by one.
        let has_last_spec = resource.phase == Phase::Terminating
            && attempt.incarnation.uid == resource.incarnation.uid
            && attempt.incarnation.generation.checked_add(1) == Some(resource.incarnation.generation)
            && member.as_declared_until == Some(last_declared);
        let has_last_files =
            self.sources.get(source)?.edition.as_ref() == Some(&attempt.edition) && self.lag(source).is_none();
        let is_current = attempt.succeeded && has_last_spec && has_last_files && ledger.history.pin.is_none();
        (is_current && last_declared > ledger.claims.arrived).then_some(last_declared)
    }
}
