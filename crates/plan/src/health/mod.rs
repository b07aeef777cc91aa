//! Whether a live object has become what its spec asks for, by the rules of kstatus or by a unit's own expressions.

mod builtin;
mod custom;
mod fields;
mod workloads;

use bowline_manifest::Object;
use jiff::Timestamp;

pub use custom::{CustomHealth, HealthRuleError};

/// The text is a short reason, without the object's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    Current,
    InProgress(String),
    Failed(String),
}

/// The built-in rules, and custom ones that replace them for some kinds.
#[derive(Clone, Debug, Default)]
pub struct HealthRules {
    custom: custom::Rules,
}

impl HealthRules {
    pub fn compile(rules: impl IntoIterator<Item = CustomHealth>) -> Result<Self, HealthRuleError> {
        custom::Rules::compile(rules).map(|custom| Self { custom })
    }

    /// `now` matters only to a Pod that cannot be scheduled.
    pub fn assess(&self, object: &Object, now: Timestamp) -> Health {
        if object.is_terminating() {
            return Health::InProgress("being deleted".into());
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
            None => builtin::assess(&kind, fields::Fields(object.json()), now),
        }
    }
}

#[cfg(test)]
mod tests;
