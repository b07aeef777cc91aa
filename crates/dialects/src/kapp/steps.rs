//! Changes in their order, as steps of a graph.

use std::collections::HashMap;
use std::sync::Arc;

use bowline_manifest::{Diagnostic, Object, ObjectId};
use bowline_plan::health::HealthRules;
use bowline_plan::{
    Apply, Await, Cause, Check, Conventions, Delete, Desired, Disposal, Edge, Flag, Graph, Ledger, Step, StepId,
    Target, UnknownFields, Until, When,
};
use serde_json::json;

use super::Options;
use super::config::Config;
use super::names::{APP_LABEL, DELETE_STRATEGY, FIELD_MANAGER};
use super::order::{Gate, Order, Subject};
use super::ready::{Readiness, is_awaited};
use super::rules::Op;

pub(super) fn empty_graph(label: &str, health: HealthRules) -> Graph {
    let conventions = Conventions {
        field_manager: FIELD_MANAGER,
        // kapp itself writes under the same name, with updates.
        former_managers: &[FIELD_MANAGER],
        owner_labels: [(APP_LABEL, label.to_owned())].into(),
        // As the server does with the creates and updates that kapp sends.
        unknown_fields: UnknownFields::Drop,
        reports_adoption: true,
        marks_left_objects: true,
        orphan_label: Some("kapp.k14s.io/orphaned"),
        keep: &[Flag { key: DELETE_STRATEGY, value: "orphan" }],
        // A misspelt `orphan` must not end in a deletion.
        spares: Some(|live| live.annotation(DELETE_STRATEGY).is_some_and(|it| !it.is_empty())),
        ..Conventions::default()
    };
    Graph::new(conventions, health)
}

/// Marks all that the ledger has, and changes nothing else. After it, what was only found by its label can be deleted.
pub fn confirmation(ledger: &Ledger, label: &str) -> Graph {
    let mut graph = empty_graph(label, HealthRules::default());
    graph.add_stage(ledger.entries.keys().filter_map(|id| retention(id, ledger)), &[]);
    graph
}

/// Keeps an object that the unit has, without writing it.
pub(super) fn retention(id: &ObjectId, ledger: &Ledger) -> Option<Step> {
    let entry = ledger.entries.get(id).filter(|entry| entry.state.is_in_force())?;
    let api_version =
        if id.group.is_empty() { entry.version.clone() } else { format!("{}/{}", id.group, entry.version) };
    let metadata = json!({"namespace": id.namespace, "name": id.name});
    let object = Object::new(json!({"apiVersion": api_version, "kind": id.kind, "metadata": metadata})).ok()?;
    Some(Step::Apply(Apply { when: When::Never, ..Apply::new(Desired::new(object)) }))
}

pub(super) enum Work<'a> {
    Apply {
        step: Apply,
        changes: bool,
    },
    /// Someone else is to make the object.
    Expect {
        object: &'a Object,
        is_absent: bool,
    },
    Delete(&'a Object, Cause),
}

impl Work<'_> {
    fn subject(&self) -> Subject<'_> {
        match self {
            Self::Apply { step, changes } => {
                Subject { object: &step.desired.object, op: Op::Upsert, changes: *changes }
            }
            Self::Expect { object, is_absent } => Subject { object, op: Op::Upsert, changes: *is_absent },
            Self::Delete(object, _) => Subject { object, op: Op::Delete, changes: true },
        }
    }
}

pub(super) struct Schedule<'a> {
    pub(super) work: Vec<Work<'a>>,
    pub(super) config: &'a Config,
    pub(super) readiness: Arc<Readiness>,
    pub(super) options: &'a Options,
}

impl Schedule<'_> {
    /// Adds the work after `start`, and returns a step that succeeds when all its requests have been made.
    pub(super) fn add_to(&self, graph: &mut Graph, start: StepId) -> Result<StepId, Diagnostic> {
        let order = Order::of(&self.work.iter().map(Work::subject).collect::<Vec<_>>(), self.config)?;
        let mut steps = HashMap::new();
        for &node in &order.sequence {
            let earlier = order.waits_for(node).iter().filter_map(|node| steps.get(node)).copied();
            let edges: Vec<_> = earlier.chain([start]).map(Edge::Success).collect();
            let step = match (self.work.get(node), order.gate(node)) {
                (Some(work), _) => graph.add(self.step(work, order.deferred.contains(&node)), edges),
                (_, Some(Gate::Rule(_) | Gate::Gone)) => {
                    let members: Vec<_> = order.waits_for(node).iter().filter_map(|it| self.work.get(*it)).collect();
                    let sent = graph.add(Step::Barrier, edges);
                    graph.add_stage(self.waits(&members), &[Edge::Success(sent)])
                }
                _ => graph.add(Step::Barrier, edges),
            };
            steps.insert(node, step);
        }
        let all = (0..self.work.len()).filter_map(|node| steps.get(&node)).copied();
        Ok(graph.add(Step::Barrier, all.chain([start]).map(Edge::Success)))
    }

    fn step(&self, work: &Work<'_>, is_deferred: bool) -> Step {
        match work {
            // What it waits for may be what makes it acceptable.
            Work::Apply { step, .. } if is_deferred => Step::Apply(Apply { check: Check::Schema, ..step.clone() }),
            Work::Apply { step, .. } => Step::Apply(step.clone()),
            Work::Expect { object, .. } => {
                Step::Await(Await { targets: vec![target(object)], until: Until::Present(self.options.apply_timeout) })
            }
            Work::Delete(live, cause) => Step::Delete(Delete { id: live.id(), cause: *cause }),
        }
    }

    fn waits(&self, members: &[&Work<'_>]) -> Vec<Step> {
        let limit = self.options.wait_limit();
        let may_unblock = members.iter().any(|work| self.readiness.may_unblock_early(work.subject().object));
        let ready = if may_unblock { Until::Unblocked(limit) } else { Until::Healthy(limit) };
        let waits = [(Op::Upsert, ready), (Op::Delete, Until::Gone(limit))];
        let waits = waits.map(|(op, until)| Await { targets: self.awaited(members.iter().copied(), op), until });
        waits.into_iter().filter(|wait| !wait.targets.is_empty()).map(Step::Await).collect()
    }

    /// Those of the changes whose effect takes time.
    pub(super) fn awaited<'a>(&self, among: impl Iterator<Item = &'a Work<'a>>, op: Op) -> Vec<Target> {
        let subjects = among.map(Work::subject).filter(|subject| self.options.wait && subject.op == op);
        let takes_time = |object| if op == Op::Delete { is_awaited(object) } else { self.readiness.takes_time(object) };
        subjects.filter(|subject| takes_time(subject.object)).map(|subject| target(subject.object)).collect()
    }

    pub(super) fn await_deletions(&self) -> Step {
        let targets = self.awaited(self.work.iter(), Op::Delete);
        Step::Await(Await { targets, until: Until::Gone(self.options.wait_limit()) })
    }
}

pub(super) const UNWANTED: Cause = Cause::Unwanted(Disposal::Delete);

pub(super) fn target(object: &Object) -> Target {
    Target { id: object.id(), version: Some(object.version().to_owned()) }
}
