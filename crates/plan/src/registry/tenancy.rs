//! What follows from units working in different clusters, and as different identities.

use bowline_manifest::{Object, ObjectId};

use super::{Member, Registry};
use crate::access::binds;
use crate::{Hold, Ledger, Sample, State, UnitId};

/// How a message puts a unit that its reader may know nothing of.
pub const UNIT_ELSEWHERE: &str = "a unit in another namespace";

impl Ledger {
    /// Whether the unit's status may tell of `other`. An account's readers are taken to see its own namespace only.
    pub fn may_name(&self, other: &ObjectId) -> bool {
        self.access.account.is_none() || other.namespace == self.unit.namespace
    }
}

impl Registry {
    /// Whether the unit's objects are in the controller's own cluster, as far as is known.
    pub fn is_at_home(&self, unit: &UnitId) -> bool {
        self.ledger(unit).is_none_or(|ledger| ledger.place().is_home())
    }

    /// Whether the two mean the same object by one identity.
    pub(super) fn are_neighbours(&self, a: &UnitId, b: &UnitId) -> bool {
        match self.ledger(a).zip(self.ledger(b)) {
            Some((a, b)) => a.place().is(b.place()),
            None => self.is_at_home(a) && self.is_at_home(b),
        }
    }

    /// Whether `other` is settled in a remote cluster that is not `unit`'s, so that no object can move to it.
    pub(super) fn is_abroad(&self, unit: &UnitId, other: &UnitId) -> bool {
        let is_settled = |member: &Member| {
            let both = member.resource.as_ref().zip(member.ledger.as_ref());
            both.is_some_and(|(resource, ledger)| resource.kubeconfig == ledger.access.kubeconfig)
        };
        !self.is_at_home(other)
            && !self.are_neighbours(unit, other)
            && self.members.get(other).is_some_and(|it| is_settled(it))
    }

    /// Whether some unit has the very object with this UID in its ledger, in whichever cluster.
    pub fn is_recorded(&self, id: &ObjectId, uid: &str) -> bool {
        self.concerned_with(id).any(|unit| self.has_recorded(unit, id, uid))
    }

    pub(super) fn has_recorded(&self, unit: &UnitId, id: &ObjectId, uid: &str) -> bool {
        self.ledger(unit).and_then(|it| it.entries.get(id)).is_some_and(|entry| entry.state.uid() == Some(uid))
    }

    /// Whether `credentials_hold` could find anything, and so is worth a listing of bindings.
    pub fn has_accounts(&self) -> bool {
        self.members.values().filter_map(|member| member.ledger.as_ref()).any(|it| it.access.account.is_some())
    }

    /// Why `owner` must not delete yet what makes up an identity: the unit's own, or that of one that is being deleted.
    /// A unit that stays has no say, so that its rights can be taken away.
    ///
    /// `bindings` are those that grant `live`, if it is a role.
    pub fn credentials_hold(&self, owner: &Ledger, live: &Object, bindings: &[Object]) -> Option<Hold> {
        let id = live.id();
        let is_needed_by = |user: &Ledger| {
            let is_part =
                |account: ObjectId| account == id || [live].into_iter().chain(bindings).any(|it| binds(it, &account));
            (owner.place().is_home() && user.access.kubeconfig_id(&user.unit).as_ref() == Some(&id))
                || (owner.place().is(user.place()) && user.access.account_id(&user.unit).is_some_and(is_part))
        };
        if is_needed_by(owner) {
            return Some(Hold::OwnCredentials);
        }
        let has_work = |user: &Ledger| {
            user.entries.values().any(|entry| !matches!(entry.state, State::Held { .. } | State::Orphan { .. }))
        };
        let is_going = |unit| self.is_leaving(unit) || self.is_going_with_ancestor(unit);
        let users = self.members.values().filter_map(|member| member.ledger.as_deref());
        let users = users.filter(|user| is_needed_by(user) && is_going(&user.unit) && has_work(user));
        let name =
            |user: &Ledger| if owner.may_name(&user.unit) { user.unit.to_string() } else { UNIT_ELSEWHERE.into() };
        let names: std::collections::BTreeSet<_> = users.map(name).collect();
        Sample::of(names).non_empty().map(|units| Hold::Credentials { units })
    }

    /// Whether a unit further up is leaving that has yet to let go of the next in line.
    fn is_going_with_ancestor(&self, unit: &UnitId) -> bool {
        let is_owned = |pair: &&[UnitId]| {
            let [child, parent] = pair else { return false };
            let entry = self.ledger(parent).and_then(|ledger| ledger.entries.get(child));
            entry.is_some_and(|entry| matches!(entry.state, State::Owned { .. } | State::Deleting { .. }))
        };
        self.ancestry(unit).windows(2).take_while(is_owned).filter_map(<[_]>::last).any(|it| self.is_leaving(it))
    }
}
