//! Short ways to build graphs and read outcomes.

use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::Object;
use bowline_plan::health::HealthRules;
use bowline_plan::{
    Apply, Await, Cause, Check, Conventions, Delete, Desired, Disposal, Edge, Failure, Graph, Outcome, Role, Step,
    StepId, Target, Until,
};

/// Only a failing test waits this out.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn graph() -> Graph {
    Graph::new(Conventions { field_manager: "executor-test", ..Conventions::default() }, HealthRules::default())
}

/// Adds steps of which each needs the one before, and returns the last.
pub(crate) fn chain(graph: &mut Graph, first: Option<Edge>, steps: impl IntoIterator<Item = Step>) -> StepId {
    let start = graph.add(Step::Barrier, first);
    steps.into_iter().fold(start, |before, step| graph.add(step, [Edge::Success(before)]))
}

pub(crate) fn in_order(steps: impl IntoIterator<Item = Step>) -> Graph {
    let mut graph = graph();
    chain(&mut graph, None, steps);
    graph
}

pub(crate) fn plain(object: &Object) -> Apply {
    Apply::new(Desired::new(object.clone()))
}

pub(crate) fn apply(object: &Object) -> Step {
    Step::Apply(plain(object))
}

pub(crate) fn apply_checking(check: Check, object: &Object) -> Step {
    Step::Apply(Apply { check, ..plain(object) })
}

pub(crate) fn hook(object: &Object) -> Step {
    Step::Apply(Apply { role: Role::Hook, ..plain(object) })
}

pub(crate) fn record(object: &Object) -> Step {
    Step::WriteRecord(Arc::new(object.clone()))
}

pub(crate) fn prune(object: &Object) -> Step {
    Step::Delete(Delete { id: object.id(), cause: Cause::Unwanted(Disposal::Delete) })
}

pub(crate) fn delete_by_name(object: &Object) -> Step {
    Step::Delete(Delete { id: object.id(), cause: Cause::Declared })
}

pub(crate) fn wait(object: &Object, until: Until) -> Step {
    Step::Await(Await { targets: vec![Target::from(&*Desired::new(object.clone()))], until })
}

pub(crate) fn healthy(object: &Object) -> Step {
    wait(object, Until::Healthy(PATIENCE))
}

pub(crate) fn gone(object: &Object) -> Step {
    wait(object, Until::Gone(PATIENCE))
}

/// Such as `Created settings`.
pub(crate) fn changes(outcome: &Outcome) -> Vec<String> {
    outcome.changes.iter().map(|change| format!("{:?} {}", change.action, change.object.name)).collect()
}

pub(crate) fn inventory(outcome: &Outcome) -> Vec<&str> {
    outcome.inventory.iter().map(|target| target.id.name.as_str()).collect()
}

#[track_caller]
pub(crate) fn only_failure(outcome: &Outcome) -> &Failure {
    assert!(!outcome.completed && outcome.failures.len() == 1, "{outcome:#?}");
    &outcome.failures[0]
}
