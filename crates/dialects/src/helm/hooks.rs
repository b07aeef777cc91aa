//! Hooks and tests: the steps that run them, and what the record says of their runs.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::helm::TestFilter;
use bowline_helm::HookEvent;
use bowline_plan::{
    Apply, Await, Cause, Check, Delete, Desired, Edge, Graph, Outcome, Role, Step, StepId, Target, Until,
};
use jiff::Timestamp;

use super::contents::Hook;
use super::record::HookRun;
use super::{Contents, Record, Settings};

const SUCCEEDED: &str = "Succeeded";
const FAILED: &str = "Failed";

pub(super) type Placed = Hook<Arc<Desired>>;

impl Placed {
    fn is_deleted(&self, policy: &str) -> bool {
        let policies = &self.delete_policies;
        self.object.id.kind != "CustomResourceDefinition"
            && (policies.iter().any(|own| own == policy) || (policies.is_empty() && policy == "before-hook-creation"))
    }

    /// Adds its deletion and the wait for that, if it has this policy.
    fn delete(&self, graph: &mut Graph, policy: &str, edges: Vec<Edge>, timeout: Duration) -> Vec<Edge> {
        if !self.is_deleted(policy) {
            return edges;
        }
        let deleted = graph.add(Step::Delete(Delete { id: self.object.id.clone(), cause: Cause::Declared }), edges);
        vec![Edge::Success(graph.add(self.wait(Until::Gone(timeout)), [Edge::Success(deleted)]))]
    }

    fn wait(&self, until: Until) -> Step {
        Step::Await(Await { targets: vec![Target::from(&*self.object)], until })
    }
}

impl Contents {
    pub(super) fn without(&self, event: HookEvent) -> Self {
        let mut contents = self.clone();
        contents.hooks.iter_mut().for_each(|hook| hook.events.retain(|other| *other != event));
        contents
    }

    /// The Secrets among the hooks before an install.
    pub fn early_secrets(&self) -> impl Iterator<Item = &bowline_manifest::ObjectId> {
        self.hooks_for(HookEvent::PreInstall, &[])
            .into_iter()
            .map(|hook| &hook.object.id)
            .filter(|id| id.is("", "Secret"))
    }

    /// Whether the object is a hook that runs after the release's objects have been deleted.
    pub fn is_last_hook(&self, id: &bowline_manifest::ObjectId) -> bool {
        let is_it = |event| self.hooks_for(event, &[]).iter().any(|hook| hook.object.id == *id);
        is_it(HookEvent::PostDelete) && !is_it(HookEvent::PreDelete)
    }

    pub(super) fn hooks_for(&self, event: HookEvent, filters: &[TestFilter]) -> Vec<&Placed> {
        let runs = |hook: &&Placed| hook.events.contains(&event) && is_selected(&hook.object.id.name, filters);
        self.hooks.iter().filter(runs).collect()
    }
}

fn is_selected(name: &str, filters: &[TestFilter]) -> bool {
    let has = |exclude| filters.iter().any(|filter| filter.exclude == exclude && filter.name == name);
    !has(true) && (has(false) || filters.iter().all(|filter| filter.exclude))
}

/// Adds the hooks one after the other, and returns a step that succeeds when they all have and have been cleaned up.
pub(super) fn lower(graph: &mut Graph, hooks: &[&Placed], after: StepId, timeout: Duration) -> StepId {
    let (mut last, mut finished) = (after, Vec::new());
    for hook in hooks {
        let cleared = hook.delete(graph, "before-hook-creation", vec![Edge::Success(last)], timeout);
        let step = Apply { role: Role::Hook, check: Check::Schema, ..Apply::new(hook.object.clone()) };
        let created = graph.add(Step::Apply(step), cleared);
        last = graph.add(hook.wait(Until::Finished(timeout)), [Edge::Success(created)]);
        hook.delete(graph, "hook-failed", vec![Edge::Success(created), Edge::Failure(last)], timeout);
        finished.push(last);
    }
    // Those that succeeded go once all have run, or one has failed: a later hook may need an earlier one.
    let mut done = vec![Edge::Success(last)];
    for (hook, own) in hooks.iter().zip(finished) {
        done.extend(hook.delete(graph, "hook-succeeded", vec![Edge::Success(own), Edge::After(last)], timeout));
    }
    graph.add(Step::Barrier, done)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tests {
    Off,
    Due,
    Passed(usize),
    Failed,
}

pub(super) fn selected_tests<'a>(
    settings: &'a Settings,
    record: &'a Record,
) -> impl Iterator<Item = &'a super::record::Hook> {
    let filters = &settings.spec.test.filters;
    record.hooks.iter().filter(|hook| hook.events.contains(&HookEvent::Test) && is_selected(&hook.name, filters))
}

pub(super) fn tests(settings: &Settings, record: &Record) -> Tests {
    let phases: Vec<_> = selected_tests(settings, record).map(|hook| hook.last_run.phase.as_str()).collect();
    match phases.iter().all(|phase| *phase == SUCCEEDED) {
        _ if !settings.spec.test.enable => Tests::Off,
        _ if phases.contains(&FAILED) => Tests::Failed,
        true => Tests::Passed(phases.len()),
        false => Tests::Due,
    }
}

impl Record {
    /// Notes how the selected tests ended. They run in order, and stop at the first that fails.
    #[must_use]
    pub fn tested(
        mut self,
        settings: &Settings,
        contents: &Contents,
        outcome: &Outcome,
        times: [Timestamp; 2],
    ) -> Self {
        for hook in contents.hooks_for(HookEvent::Test, &settings.spec.test.filters) {
            let has_failed = outcome.failures.iter().any(|failure| failure.object.as_ref() == Some(&hook.object.id));
            if let Some(stored) = self.hooks.get_mut(hook.index) {
                let ([started_at, completed_at], phase) =
                    (times.map(Into::into), if has_failed { FAILED } else { SUCCEEDED });
                stored.last_run = HookRun { started_at, completed_at, phase: phase.into() };
            }
            if has_failed {
                break;
            }
        }
        self
    }

    pub fn has_failed_tests(&self, settings: &Settings) -> bool {
        tests(settings, self) == Tests::Failed && !settings.spec.test.ignore_failures
    }
}
