//! Steps joined by success and failure edges, and the order in which they may run.

use std::collections::{BTreeSet, VecDeque};

use bowline_manifest::ObjectId;

use crate::health::HealthRules;
use crate::{Apply, Await, Conventions, Drift, Step, Until};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StepId(usize);

/// What a step needs of an earlier one. It runs when all its success edges hold and, if it has failure edges, one does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Success(StepId),
    /// Holds when that step failed, or could not run because one before it failed.
    Failure(StepId),
    /// Only orders the two.
    After(StepId),
}

impl Edge {
    fn source(self) -> StepId {
        match self {
            Self::Success(step) | Self::Failure(step) | Self::After(step) => step,
        }
    }
}

/// One unit's work for one pass. Edges can only name steps added earlier, so there are no cycles.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub conventions: Conventions,
    pub health: HealthRules,
    nodes: Vec<(Step, Vec<Edge>)>,
    presumed_absent: BTreeSet<ObjectId>,
}

impl Graph {
    pub fn new(conventions: Conventions, health: HealthRules) -> Self {
        Self { conventions, health, ..Self::default() }
    }

    /// Notes that the graph was made without reading these objects or records. Should one exist, the run is interrupted
    /// with nothing written, so such a record must be the first step.
    pub fn presume_absent(&mut self, ids: impl IntoIterator<Item = ObjectId>) {
        self.presumed_absent.extend(ids);
    }

    pub fn presumes_absent(&self, id: &ObjectId) -> bool {
        self.presumed_absent.contains(id)
    }

    pub fn add(&mut self, step: Step, edges: impl IntoIterator<Item = Edge>) -> StepId {
        self.nodes.push((step, edges.into_iter().collect()));
        StepId(self.nodes.len() - 1)
    }

    /// Adds steps that run side by side, and returns a barrier that succeeds when they all have.
    pub fn add_stage(&mut self, steps: impl IntoIterator<Item = Step>, edges: &[Edge]) -> StepId {
        let mut joined = edges.to_vec();
        for step in steps {
            joined.push(Edge::Success(self.add(step, edges.iter().copied())));
        }
        self.add(Step::Barrier, joined)
    }

    /// Every step, in an order that respects the edges.
    pub fn steps(&self) -> impl Iterator<Item = (StepId, &Step)> {
        self.nodes.iter().enumerate().map(|(index, (step, _))| (StepId(index), step))
    }

    pub fn applies(&self) -> impl Iterator<Item = &Apply> {
        self.steps().filter_map(|(_, step)| match step {
            Step::Apply(apply) => Some(apply),
            _ => None,
        })
    }

    /// The same steps, with drift repaired even where they would report it or leave it.
    #[must_use]
    pub fn repairing_drift(mut self) -> Self {
        for (step, _) in &mut self.nodes {
            if let Step::Apply(apply) = step {
                apply.drift = Drift::Repair;
            }
        }
        self
    }

    /// The objects whose health is followed after the run.
    pub fn followed(&self) -> impl Iterator<Item = &ObjectId> {
        let waits = self.steps().filter_map(|(_, step)| match step {
            Step::Await(Await { targets, until: Until::Followed(_) }) => Some(targets),
            _ => None,
        });
        waits.flatten().map(|target| &target.id)
    }

    /// Whether nothing runs beside the first step, nor after it if it fails.
    pub fn hinges_on(&self, first: StepId) -> bool {
        let mut walk = self.walk();
        let is_alone = walk.next_step().is_some_and(|(id, _)| id == first) && walk.next_step().is_none();
        is_alone && {
            walk.finish(first, End::Failed);
            walk.next_step().is_none()
        }
    }

    pub fn walk(&self) -> Walk<'_> {
        let mut successors = vec![Vec::new(); self.nodes.len()];
        for (index, (_, edges)) in self.nodes.iter().enumerate() {
            edges.iter().for_each(|edge| successors[edge.source().0].push(index));
        }
        let unmet: Vec<_> = self.nodes.iter().map(|(_, edges)| edges.len()).collect();
        let unblocked = (0..unmet.len()).filter(|index| unmet[*index] == 0).collect();
        Walk { graph: self, successors, unmet, unblocked, ends: vec![None; self.nodes.len()] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Succeeded,
    Failed,
    /// It lies behind a failure edge, and nothing failed.
    NotNeeded,
}

/// One run through a graph: hands out the steps that may start, and learns how they ended.
pub struct Walk<'a> {
    graph: &'a Graph,
    successors: Vec<Vec<usize>>,
    unmet: Vec<usize>,
    unblocked: VecDeque<usize>,
    ends: Vec<Option<End>>,
}

impl<'a> Walk<'a> {
    /// A step that may start now. Barriers, and steps whose edges do not hold, end here without being handed out.
    pub fn next_step(&mut self) -> Option<(StepId, &'a Step)> {
        while let Some(index) = self.unblocked.pop_front() {
            let (step, edges) = &self.graph.nodes[index];
            match (self.verdict(edges), step) {
                (End::Succeeded, Step::Barrier) => self.finish(StepId(index), End::Succeeded),
                (End::Succeeded, step) => return Some((StepId(index), step)),
                (end, _) => self.finish(StepId(index), end),
            }
        }
        None
    }

    pub fn finish(&mut self, step: StepId, end: End) {
        self.ends[step.0] = Some(end);
        for successor in std::mem::take(&mut self.successors[step.0]) {
            self.unmet[successor] -= 1;
            if self.unmet[successor] == 0 {
                self.unblocked.push_back(successor);
            }
        }
    }

    /// Whether every step has ended and none failed.
    pub fn succeeded(&self) -> bool {
        self.ends.iter().all(|end| matches!(end, Some(End::Succeeded | End::NotNeeded)))
    }

    fn verdict(&self, edges: &[Edge]) -> End {
        let ended = |step: StepId, end| self.ends[step.0] == Some(end);
        let required = |end| edges.iter().any(|edge| matches!(*edge, Edge::Success(step) if ended(step, end)));
        let mut triggers = edges.iter().filter(|edge| matches!(edge, Edge::Failure(_))).peekable();
        let untriggered = triggers.peek().is_some() && !triggers.any(|edge| ended(edge.source(), End::Failed));
        if required(End::Failed) {
            End::Failed
        } else if untriggered || required(End::NotNeeded) {
            End::NotNeeded
        } else {
            End::Succeeded
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work() -> Step {
        Step::Await(Await { targets: Vec::new(), until: Until::Gone(std::time::Duration::ZERO) })
    }

    fn run(graph: &Graph, failing: Option<StepId>) -> (Vec<StepId>, bool) {
        let (mut walk, mut ran) = (graph.walk(), Vec::new());
        while let Some((id, _)) = walk.next_step() {
            ran.push(id);
            walk.finish(id, if Some(id) == failing { End::Failed } else { End::Succeeded });
        }
        (ran, walk.succeeded())
    }

    #[test]
    fn a_failure_passes_through_barriers_to_the_failure_edge() {
        let mut graph = Graph::default();
        let hook = graph.add(work(), []);
        let barrier = graph.add(Step::Barrier, [Edge::Success(hook)]);
        let main = graph.add(work(), [Edge::Success(barrier)]);
        let rollback = graph.add(work(), [Edge::Failure(main)]);
        let after_rollback = graph.add(work(), [Edge::Success(rollback)]);
        let cleanup = graph.add(work(), [Edge::After(after_rollback)]);

        assert_eq!(run(&graph, None), (vec![hook, main, cleanup], true));
        assert_eq!(run(&graph, Some(hook)), (vec![hook, rollback, after_rollback, cleanup], false));
    }

    #[test]
    fn a_graph_hinges_only_on_a_first_step_whose_failure_stops_all_others() {
        let mut graph = Graph::default();
        let start = graph.add(Step::Barrier, []);
        let first = graph.add(work(), [Edge::Success(start)]);
        let second = graph.add(work(), [Edge::Success(first)]);
        graph.add(work(), [Edge::Success(first), Edge::Failure(second)]);
        assert!(graph.hinges_on(first) && !graph.hinges_on(second));

        for edge in [Edge::Success(start), Edge::After(first), Edge::Failure(second)] {
            let mut graph = graph.clone();
            graph.add(work(), [edge]);
            assert!(!graph.hinges_on(first), "{edge:?}");
        }
    }

    #[test]
    fn a_stage_waits_for_all_its_steps_and_an_empty_one_passes_failure_on() {
        let mut graph = Graph::default();
        let first = graph.add_stage([work(), work()], &[]);
        let empty = graph.add_stage([], &[Edge::Success(first)]);
        graph.add(work(), [Edge::Success(empty)]);

        let mut walk = graph.walk();
        let (one, two) = (walk.next_step().unwrap().0, walk.next_step().unwrap().0);
        walk.finish(one, End::Succeeded);
        assert!(walk.next_step().is_none());
        assert_eq!(run(&graph, Some(two)), (vec![one, two], false));
    }
}
