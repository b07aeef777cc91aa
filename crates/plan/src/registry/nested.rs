//! Units and sources that a parent has rendered and that do not exist in that form yet. An object may be moving there.

use bowline_manifest::ObjectId;
use jiff::Timestamp;

use super::{Activity, Incarnation, Phase, Registry};
use crate::{Entry, Nested, State, UnitId, When};

/// A change that a parent is going to make, or has made and the watch has not shown.
pub(super) struct Announcement {
    since: Timestamp,
    applied: Option<Incarnation>,
}

/// A nested unit or source whose parent has yet to bring it about.
pub(super) struct Awaited<'a> {
    pub(super) subject: &'a ObjectId,
    pub(super) parent: &'a UnitId,
    /// `None` while it is making progress.
    pub(super) stuck_since: Option<Timestamp>,
}

impl Registry {
    /// `parent` has dealt with a nested unit or source: it wrote or found this incarnation, or with `None`, did not look.
    pub fn nested_applied_by(&mut self, parent: &UnitId, id: &ObjectId, written: Option<Incarnation>) {
        let key = (id.clone(), parent.clone());
        let Some(mut announcement) = self.announcements.remove(&key) else { return };
        // Leaving it alone now does not mean that the watch has shown an earlier write.
        announcement.applied = written.or(announcement.applied);
        if announcement.applied.as_ref().is_some_and(|written| !self.has_seen(id, written)) {
            self.announcements.insert(key, announcement);
        } else if self.ledger(id).is_some_and(|it| it.claims.objects.keys().any(|object| self.is_shared(id, object))) {
            // While its spec was in doubt, it may have given way to a junior claim.
            self.affected.insert(id.clone());
        }
    }

    /// Notes the nested units and sources that `parent` claims and has not applied.
    pub(super) fn announce(&mut self, parent: &UnitId) {
        let Some(ledger) = self.ledger(parent).cloned() else { return };
        for (id, claim) in ledger.claims.objects.iter().filter(|(id, _)| !ledger.denied.contains(id)) {
            let Some(nested @ (Nested::Unit(_) | Nested::Source)) = &claim.nested else { continue };
            let is_applied =
                |entry: &Entry| entry.digest == Some(claim.digest) && matches!(entry.state, State::Owned { .. });
            if !ledger.entries.get(id).is_some_and(is_applied) {
                let announcement = Announcement { since: ledger.claims.inputs_since, applied: None };
                self.announcements.insert((id.clone(), parent.clone()), announcement);
            } else if matches!(nested, Nested::Unit(_)) && self.resource(id).is_none() {
                self.deleted.insert(id.clone());
            }
        }
    }

    /// The watch shows this incarnation of a unit or source, or that it has gone.
    pub(super) fn see(&mut self, id: &ObjectId, seen: Option<&Incarnation>) {
        self.announcements.retain(|(subject, _), announcement| {
            let is_shown = |applied| seen.is_none_or(|seen| seen.has_reached(applied));
            subject != id || !announcement.applied.as_ref().is_some_and(is_shown)
        });
    }

    /// Keeps track of a unit's deletion for as long as a parent may bring the unit back.
    pub(super) fn note_deletion(&mut self, unit: &UnitId) {
        let may_return = match self.resource(unit) {
            Some(resource) => resource.phase == Phase::Terminating,
            None => self.concerned.contains_key(unit),
        };
        if may_return {
            self.deleted.insert(unit.clone());
        } else {
            self.deleted.remove(unit);
        }
    }

    /// Whether the watch has shown this incarnation of a unit or source, or a later one.
    pub fn has_seen(&self, id: &ObjectId, incarnation: &Incarnation) -> bool {
        let seen = self.resource(id).map(|it| &it.incarnation);
        let seen = seen.or(self.sources.get(id).map(|it| &it.resource.incarnation));
        seen.is_some_and(|seen| seen.has_reached(incarnation))
    }

    pub(super) fn awaited(&self) -> impl Iterator<Item = Awaited<'_>> {
        self.awaited_here().chain(self.awaited_elsewhere())
    }

    pub(super) fn awaited_here(&self) -> impl Iterator<Item = Awaited<'_>> {
        let announced = self.announcements.iter().map(|((subject, parent), announcement)| {
            let is_working = self.members.get(parent).is_some_and(|it| it.activity == Activity::Deploying);
            let stuck_since = (!is_working && announcement.applied.is_none()).then_some(announcement.since);
            Awaited { subject, parent, stuck_since }
        });
        let returning = self.deleted.iter().flat_map(move |subject| {
            self.concerned_with(subject).filter_map(move |parent| self.returning(subject, parent))
        });
        announced.chain(returning)
    }

    /// A deleted unit has no claims, so until it is back any object may be one that it wants.
    fn returning<'a>(&self, subject: &'a UnitId, parent: &'a UnitId) -> Option<Awaited<'a>> {
        let member = self.members.get(parent).filter(|_| self.is_at_home(parent) && !self.is_elsewhere(parent))?;
        let claims = &member.ledger.as_ref()?.claims;
        let is_denied = member.ledger.as_ref()?.denied.contains(subject);
        claims.objects.get(subject).filter(|claim| claim.when != When::Never && !is_denied)?;
        let since = match member.resource.as_ref()?.phase {
            Phase::Terminating => return None,
            Phase::Active if member.attempt.as_ref().is_some_and(|it| it.succeeded) => Timestamp::MAX,
            Phase::Active | Phase::Suspended => claims.inputs_since,
        };
        Some(Awaited { subject, parent, stuck_since: Some(since) })
    }
}
