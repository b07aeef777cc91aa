//! Health by CEL expressions.

use std::collections::HashMap;

use bowline_expr::{Predicate, PredicateError};
use bowline_manifest::GroupKind;
use serde_json::Value;

use super::Health;

/// Expressions over an object's top-level fields. An empty one counts as absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CustomHealth {
    pub group: String,
    /// `None` stands for each kind of the group that has no rule of its own.
    pub kind: Option<String>,
    pub current: String,
    pub in_progress: Option<String>,
    pub failed: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HealthRuleError {
    #[error("{subject} has two health checks; keep one")]
    Duplicate { subject: String },
    #[error("the health check for {subject}, in `{field}`: {cause}")]
    Expression { subject: String, field: &'static str, cause: PredicateError },
}

/// A rule for a whole group has an empty kind.
#[derive(Clone, Debug, Default)]
pub(super) struct Rules(HashMap<GroupKind, Rule>);

impl Rules {
    pub(super) fn compile(rules: impl IntoIterator<Item = CustomHealth>) -> Result<Self, HealthRuleError> {
        let mut compiled = HashMap::new();
        for rule in rules {
            let key = GroupKind::new(rule.group, rule.kind.unwrap_or_default());
            let subject = if key.kind.is_empty() { format!("the group {:?}", key.group) } else { key.to_string() };
            let compile = |field, source: &str| {
                Predicate::compile(source).map_err(|cause| HealthRuleError::Expression {
                    subject: subject.clone(),
                    field,
                    cause,
                })
            };
            let optional = |field, source: Option<String>| {
                source.filter(|source| !source.is_empty()).map(|source| compile(field, &source)).transpose()
            };
            let rule = Rule {
                in_progress: optional("inProgress", rule.in_progress)?,
                failed: optional("failed", rule.failed)?,
                current: compile("current", &rule.current)?,
            };
            if compiled.insert(key, rule).is_some() {
                return Err(HealthRuleError::Duplicate { subject });
            }
        }
        Ok(Self(compiled))
    }

    pub(super) fn find(&self, kind: &GroupKind) -> Option<&Rule> {
        self.0.get(kind).or_else(|| self.0.get(&GroupKind::new(&kind.group, "")))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    in_progress: Option<Predicate>,
    failed: Option<Predicate>,
    current: Predicate,
}

impl Rule {
    /// An expression that cannot be evaluated is no failure: a new object has no `status` for it to read.
    pub(super) fn assess(&self, object: &Value) -> Health {
        let steps = [
            (
                "inProgress",
                self.in_progress.as_ref(),
                Health::InProgress("the health check's `inProgress` is true".into()),
            ),
            ("failed", self.failed.as_ref(), Health::Failed("the health check's `failed` is true".into())),
            ("current", Some(&self.current), Health::Current),
        ];
        let verdict =
            steps.into_iter().find_map(|(field, predicate, verdict)| match predicate?.evaluate_fields(object) {
                Ok(holds) => holds.then_some(verdict),
                Err(error) => Some(Health::InProgress(format!("the health check's `{field}`: {error}"))),
            });
        verdict.unwrap_or_else(|| Health::InProgress("the health check's `current` is not true".into()))
    }
}
