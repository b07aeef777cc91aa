//! The labels and annotations that Bowline writes on objects or reads from them.

use std::fmt;

use bowline_manifest::{Object, ObjectId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::UnitId;

/// On every managed object, so that one watch a kind sees them all. It never causes a deletion.
pub const MANAGED: &str = "bowline.dev/managed";
/// On every managed object: see [`OwnerMark`].
pub const OWNER: &str = "bowline.dev/owner";
/// `"off"` on an object or a unit turns the holds on dangerous deletions off.
pub const GUARD: &str = "bowline.dev/guard";
/// On a unit: held deletions that may go ahead.
pub const APPROVE: &str = "bowline.dev/approve";
/// On a live object: the time until which it is not written.
pub const PAUSED_UNTIL: &str = "bowline.dev/paused-until";
/// On a unit: objects of any kind that must be ready first.
pub const DEPENDS_ON: &str = "bowline.dev/depends-on";
/// On a unit: `on-failure` rolls back a revision that does not become healthy.
pub const ROLLBACK: &str = "bowline.dev/rollback";
/// On a unit: a request to roll back, or to return to the source's head.
pub const ROLLBACK_TO: &str = "bowline.dev/rollback-to";

pub(crate) const PREFIX: &str = "bowline.dev/";

pub fn is_guard_off(object: &Object) -> bool {
    object.annotation(GUARD) == Some("off")
}

/// The end of a pause that is still running.
pub fn paused_until(live: &Object, now: Timestamp) -> Option<Timestamp> {
    live.annotation(PAUSED_UNTIL)?.parse().ok().filter(|until| *until > now)
}

/// A random number, recorded before an object is written, by which the object is recognised after a crash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Nonce(String);

impl From<u64> for Nonce {
    fn from(random: u64) -> Self {
        Self(format!("{random:016x}"))
    }
}

/// Which unit holds an object, written as `v1;UNIT;NONCE;OBJECT`.
///
/// The object's own identity is part of it because controllers copy annotations, as from a Deployment to its
/// ReplicaSets, and a copy must prove nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnerMark {
    pub unit: UnitId,
    pub nonce: Nonce,
}

impl OwnerMark {
    pub fn read(live: &Object) -> Option<Self> {
        let mut parts = live.annotation(OWNER)?.strip_prefix("v1;")?.splitn(3, ';');
        let (unit, nonce, object) = (parts.next()?, parts.next()?, parts.next()?);
        let unit = Qualified::parse(unit)?;
        (Qualified::parse(object)? == live.id()).then(|| Self { unit, nonce: Nonce(nonce.to_owned()) })
    }

    pub fn stamp(&self, object: &mut Object) {
        let mark = format!("v1;{};{};{}", Qualified(&self.unit), self.nonce.0, Qualified(&object.id()));
        object.set_label(MANAGED, "true");
        object.set_annotation(OWNER, &mark);
    }
}

/// An identity as `GROUP/KIND/NAMESPACE/NAME`. Kubernetes allows no `/` in any of the four.
pub struct Qualified<'a>(pub &'a ObjectId);

impl Qualified<'_> {
    pub fn parse(text: &str) -> Option<ObjectId> {
        let mut parts = text.splitn(4, '/');
        Some(ObjectId::new(parts.next()?, parts.next()?, parts.next()?, parts.next()?))
    }
}

impl fmt::Display for Qualified<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ObjectId { group, kind, namespace, name } = self.0;
        write!(f, "{group}/{kind}/{namespace}/{name}")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_mark_proves_nothing_on_an_object_that_copied_it() {
        let object = |kind| Object::new(json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "a;b"}}));
        let mark = OwnerMark { unit: ObjectId::new("example.com", "Unit", "ns", "web"), nonce: 255.into() };
        let mut original = object("Deployment").unwrap();
        mark.stamp(&mut original);
        let text = original.annotation(OWNER).unwrap();
        assert_eq!(text, "v1;example.com/Unit/ns/web;00000000000000ff;apps/Deployment//a;b");
        assert_eq!(OwnerMark::read(&original), Some(mark));

        let mut copy = object("ReplicaSet").unwrap();
        copy.set_annotation(OWNER, text);
        assert_eq!(OwnerMark::read(&copy), None);
    }
}
