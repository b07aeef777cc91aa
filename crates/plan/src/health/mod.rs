//! Whether a live object has become what its spec asks for, by the rules of kstatus or by a unit's own expressions.

mod builtin;
mod custom;
mod fields;
mod workloads;

use std::sync::Arc;

use bowline_manifest::{Digest, GroupKind, Object};
use jiff::Timestamp;

pub use custom::{CustomHealth, HealthRuleError};
pub use fields::{Condition, Fields};

/// The text is a short reason, without the object's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    Current,
    InProgress(String),
    Failed(String),
}

/// A dialect's own rules, which come before all others.
pub trait Judge: std::fmt::Debug + Send + Sync {
    /// `None` leaves the object to the other rules. It is called for each event of a watch, so it must be quick.
    fn judge(&self, object: &Object) -> Option<Health>;

    /// Whether the steps that wait for the object may go ahead although it is not healthy yet.
    fn unblocks(&self, _object: &Object) -> bool {
        false
    }

    /// Of the rules: verdicts are reached again when this changes.
    fn digest(&self) -> Digest;
}

/// The built-in rules, and custom ones that replace them for some kinds.
#[derive(Clone, Debug, Default)]
pub struct HealthRules {
    custom: Arc<custom::Rules>,
    /// What `custom` was compiled from.
    source: Arc<[CustomHealth]>,
    judge: Option<(Digest, Arc<dyn Judge>)>,
}

impl PartialEq for HealthRules {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source && self.judge.as_ref().map(|it| it.0) == other.judge.as_ref().map(|it| it.0)
    }
}

impl HealthRules {
    pub fn compile(rules: impl IntoIterator<Item = CustomHealth>) -> Result<Self, HealthRuleError> {
        let source: Arc<[_]> = rules.into_iter().collect();
        Ok(Self { custom: Arc::new(custom::Rules::compile(source.iter().cloned())?), source, judge: None })
    }

    pub fn judged_by(judge: Arc<dyn Judge>) -> Self {
        Self { judge: Some((judge.digest(), judge)), ..Self::default() }
    }

    pub fn unblocks(&self, object: &Object) -> bool {
        self.judge.as_ref().is_some_and(|(_, judge)| judge.unblocks(object))
    }

    /// Whether the user has given the rule for this kind.
    pub fn is_custom(&self, kind: &GroupKind) -> bool {
        self.custom.find(kind).is_some()
    }

    /// `now` matters only to a Pod that cannot be scheduled.
    pub fn assess(&self, object: &Object, now: Timestamp) -> Health {
        if object.is_terminating() && !builtin::is_expiring(object) {
            return Health::InProgress("being deleted".into());
        }
        if let Some(health) = self.judge.as_ref().and_then(|(_, judge)| judge.judge(object)) {
            return health;
        }
        if let (Some(wanted), Some(seen)) =
            (object.generation(), object.json()["status"]["observedGeneration"].as_i64())
            && wanted != seen
        {
            return Health::InProgress(format!("its controller has seen generation {seen}, not yet {wanted}"));
        }
        let kind = object.id().group_kind();
        match self.custom.find(&kind) {
            Some(rule) => rule.assess(object.json()),
            None => builtin::assess(&kind, Fields(object.json()), now),
        }
    }
}

#[cfg(test)]
mod tests;
