//! The steps of a deploy: items side by side between barriers, and within an item one step after the other.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::ObjectId;
use bowline_plan::{Apply, Await, Cause, Check, Delete, Edge, Graph, Step, StepId, Target, Until};

use super::Lowering;
use super::annotations::{IS_READY, VALIDATE_IGNORE};
use super::deployment::{Item, Member};
use super::hooks::{Cleanup, Hook, Moment, Occasion};

/// Returns a step that succeeds if the whole deploy has.
pub(super) fn lower(lowering: &Lowering<'_>, graph: &mut Graph) -> StepId {
    let mut start = Cursor { last: graph.add(Step::Barrier, []), prepares: false };
    let mut rollout = Rollout { lowering, graph, essential: Vec::new(), cursor: start };
    let mut ends = Vec::new();
    for item in &lowering.deployment.items {
        rollout.cursor = start;
        rollout.item(item);
        ends.push(rollout.cursor);
        if item.is_barrier {
            let edges: Vec<_> = ends.iter().map(|end| rollout.following(end.last)).collect();
            let prepares = ends.drain(..).any(|end| end.prepares);
            start = Cursor { last: rollout.graph.add(Step::Barrier, edges), prepares };
        }
    }
    let edges = rollout.essential.into_iter().map(Edge::Success).chain(ends.iter().map(|end| Edge::After(end.last)));
    graph.add(Step::Barrier, edges.chain([Edge::After(start.last)]))
}

/// How far one item has got.
#[derive(Clone, Copy)]
struct Cursor {
    last: StepId,
    /// Whether the steps so far may make something that a later object needs to pass its dry run.
    prepares: bool,
}

struct Rollout<'a> {
    lowering: &'a Lowering<'a>,
    graph: &'a mut Graph,
    /// The steps that must succeed for the deploy to have.
    essential: Vec<StepId>,
    cursor: Cursor,
}

impl Rollout<'_> {
    fn item(&mut self, item: &Item) {
        let Lowering { live, ledger, options, .. } = self.lowering;
        let exists = item.members.iter().any(|member| live.contains_key(member.id()));
        let occasion = if exists { Occasion::Upgrade } else { Occasion::Initial };
        for id in &item.deletions {
            self.delete(id);
            self.cursor.prepares = true;
        }
        self.hooks(item, Moment::Before, occasion);

        let check = self.check();
        let mut applied = HashMap::new();
        for member in item.members.iter().filter(|member| member.is_ordinary()) {
            applied.insert(member.id(), self.append(Step::Apply(Apply { check, ..self.lowering.apply(member) }), None));
            let entry = ledger.entries.get(member.id()).filter(|entry| entry.state.is_in_force());
            self.cursor.prepares |= entry.is_none_or(|entry| entry.digest != Some(member.desired.digest));
        }
        for id in item.awaited.iter().filter(|_| !options.no_wait) {
            self.append(wait(id, Until::Healthy(options.readiness_timeout)), applied.get(id).copied());
            self.cursor.prepares = true;
        }
        self.hooks(item, Moment::After, occasion);
    }

    fn hooks(&mut self, item: &Item, moment: Moment, occasion: Occasion) {
        let hooks = item.members.iter().filter_map(|member| Some((member, member.hook()?)));
        let mut hooks: Vec<_> = hooks.filter(|(_, hook)| hook.runs_at(moment, occasion)).collect();
        hooks.sort_by_key(|(_, hook)| hook.weight);
        let clear = |(member, hook): &(&Arc<Member>, &Hook)| {
            hook.cleanups.contains(&Cleanup::BeforeCreation).then(|| self.delete(member.id()))
        };
        let cleared: Vec<_> = hooks.iter().map(clear).collect();

        let mut ran = Vec::new();
        for ((member, hook), cleared) in hooks.into_iter().zip(cleared) {
            let step = Apply { check: self.check(), ..self.lowering.apply(member) };
            let applied = self.append(Step::Apply(step), cleared);
            self.cursor.prepares = true;
            if hook.is_awaited && !self.lowering.options.no_wait {
                let limit = hook.timeout.unwrap_or(self.lowering.options.readiness_timeout);
                ran.push((member, hook, applied, self.append(wait(member.id(), end_of(member, limit)), Some(applied))));
            }
        }

        // They go only when all have run, or the deploy is given up: a later hook may need an earlier one.
        let mut done = vec![self.following(self.cursor.last)];
        let mut previous = self.cursor.last;
        for (member, hook, applied, ended) in ran.into_iter().rev() {
            for (cleanup, verdict) in
                [(Cleanup::Succeeded, Edge::Success(ended)), (Cleanup::Failed, Edge::Failure(ended))]
            {
                if hook.cleanups.contains(&cleanup) {
                    let edges = [Edge::Success(applied), verdict, Edge::After(previous)];
                    let deleted = self.graph.add(deletion(member.id()), edges);
                    previous = self.graph.add(self.gone(member.id()), [Edge::Success(deleted)]);
                    done.push(Edge::After(previous));
                }
            }
        }
        self.cursor.last = self.graph.add(Step::Barrier, done);
    }

    /// Returns the step that succeeds when the object has gone.
    fn delete(&mut self, id: &ObjectId) -> StepId {
        let deleted = self.append(deletion(id), None);
        self.append(self.gone(id), Some(deleted))
    }

    fn gone(&self, id: &ObjectId) -> Step {
        wait(id, Until::Gone(self.lowering.options.readiness_timeout))
    }

    /// Adds the item's next step. It is skipped if `needs` did not succeed.
    fn append(&mut self, step: Step, needs: Option<StepId>) -> StepId {
        let edges = [self.following(self.cursor.last)].into_iter().chain(needs.map(Edge::Success));
        self.cursor.last = self.graph.add(step, edges);
        self.essential.push(self.cursor.last);
        self.cursor.last
    }

    fn following(&self, step: StepId) -> Edge {
        if self.lowering.options.abort_on_error { Edge::Success(step) } else { Edge::After(step) }
    }

    fn check(&self) -> Check {
        if self.cursor.prepares { Check::Schema } else { Check::Full }
    }
}

/// A newer revision does not cut short the wait for a Job or a Pod, unless an annotation has the say on its readiness.
fn end_of(hook: &Member, limit: Duration) -> Until {
    let runs = hook.id().is("batch", "Job") || hook.id().is("", "Pod");
    let is_overruled = [IS_READY, VALIDATE_IGNORE].iter().any(|key| hook.desired.object.annotation(key).is_some());
    if runs && !is_overruled { Until::Finished(limit) } else { Until::Healthy(limit) }
}

fn deletion(id: &ObjectId) -> Step {
    Step::Delete(Delete { id: id.clone(), cause: Cause::Declared })
}

fn wait(id: &ObjectId, until: Until) -> Step {
    Step::Await(Await { targets: vec![Target { id: id.clone(), version: None }], until })
}
