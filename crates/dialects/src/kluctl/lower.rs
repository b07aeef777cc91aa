//! A command on a target as a graph, and the claims that go with it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use bowline_manifest::{Object, ObjectId};
use bowline_plan::health::HealthRules;
use bowline_plan::{
    Apply, Arbiter, Await, Check, Coverage, Desired, Disposal, Drift, Edge, Flag, Graph, Ledger, Recreate, Role, Step,
    Target, Until, When,
};

use super::conventions::{KEEP, conventions};
use super::deployment::{Deployment, Member};
use super::readiness::Readiness;
use super::{DiffOptions, rollout};
use crate::{flux, nested};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// If all else succeeds, it ends by disposing of what has left the source.
    Deploy(Disposal),
    Prune,
    /// Looks after what has been deployed: it runs no hook, reports drift, follows readiness and goes on disposing.
    Watch(Disposal),
    Delete,
}

/// What to try when the server refuses to change an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnError {
    #[default]
    Fail,
    Replace,
    /// If replacing fails too, delete the object and create it anew.
    ForceReplace,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub force_apply: bool,
    pub on_error: OnError,
    pub abort_on_error: bool,
    pub no_wait: bool,
    /// Whether a command lasts until what it has deleted has gone.
    pub awaits_deletions: bool,
    /// For each object.
    pub readiness_timeout: Duration,
    pub diff: DiffOptions,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            force_apply: false,
            on_error: OnError::Fail,
            abort_on_error: false,
            no_wait: false,
            awaits_deletions: true,
            readiness_timeout: Duration::from_secs(300),
            diff: DiffOptions::default(),
        }
    }
}

pub struct Lowering<'a> {
    pub deployment: &'a Deployment,
    pub command: Command,
    pub options: &'a Options,
    pub ledger: &'a Ledger,
    /// Whether this controller serves a resource.
    pub is_watched: &'a (dyn Fn(&ObjectId) -> bool + Sync),
    /// Those of `to_read` that exist.
    pub live: HashMap<ObjectId, Object>,
}

impl Lowering<'_> {
    /// The objects whose state decides what the graphs are.
    pub fn to_read(&self) -> Vec<Target> {
        let mut targets = Vec::new();
        for item in self.deployment.items.iter().filter(|_| matches!(self.command, Command::Deploy(_))) {
            let has_occasions = item.members.iter().filter_map(|it| it.hook()).any(|hook| hook.depends_on_occasion());
            if has_occasions || self.options.on_error == OnError::ForceReplace {
                targets.extend(item.members.iter().map(|member| Target::from(&*member.desired)));
            }
        }
        if !self.deployment.filter.is_empty() {
            let unrendered = self.unrendered().filter(|id| !self.deployment.hidden.contains_key(*id));
            targets.extend(unrendered.map(|id| Target { id: id.clone(), version: None }));
        }
        targets
    }

    /// What the unit wants. The graph is not for running.
    pub fn claims(&self) -> Graph {
        let members = self.deployment.members().filter(|_| self.command != Command::Delete);
        let active = members.map(|member| match member.is_ordinary() {
            true => self.apply(member),
            false => Apply { when: When::Never, ..self.apply(member) },
        });
        let claimed = self.unrendered().filter(|id| self.ledger.claims.objects.contains_key(id) && self.is_hidden(id));
        let hidden = claimed.filter_map(|id| match self.deployment.hidden.get(id) {
            Some(desired) => Some(desired.clone()),
            None => Desired::bare(id, &self.ledger.entries.get(id)?.version),
        });
        let passive = hidden.map(|desired| Apply { when: When::Never, ..Apply::new(desired) });
        let mut graph = empty_graph();
        graph.add_stage(active.chain(passive).map(Step::Apply), &[]);
        graph
    }

    pub fn graph(&self) -> Graph {
        let mut graph = empty_graph();
        let (edges, disposal) = match self.command {
            Command::Deploy(disposal) => (vec![Edge::Success(rollout::lower(self, &mut graph))], disposal),
            Command::Watch(disposal) => (self.watch(&mut graph), disposal),
            Command::Prune | Command::Delete => (Vec::new(), Disposal::Delete),
        };
        let going: Vec<_> = self.unrendered().filter(|id| !self.is_hidden(id)).collect();
        let waits =
            self.options.awaits_deletions && !self.options.no_wait && !matches!(self.command, Command::Watch(_));
        dispose(&mut graph, self.ledger, &going, |_| disposal, waits.then_some(self.options.readiness_timeout), edges);
        graph
    }

    fn watch(&self, graph: &mut Graph) -> Vec<Edge> {
        let ordinary = self.deployment.members().filter(|member| member.is_ordinary());
        let steps = ordinary.map(|member| Apply { drift: Drift::Report, check: Check::Schema, ..self.apply(member) });
        let observed = graph.add_stage(steps.map(Step::Apply), &[]);
        let followed =
            self.deployment.lasting().filter(|it| !it.may_be_absent() && !self.ledger.is_own_resource(it.id()));
        let targets = followed.map(|member| Target::from(&*member.desired)).collect();
        graph.add(Step::Await(Await { targets, until: Until::Followed(Coverage::Applied) }), [Edge::After(observed)]);
        vec![Edge::Success(observed)]
    }

    pub(super) fn apply(&self, member: &Arc<Member>) -> Apply {
        let (options, desired) = (self.options, &member.desired);
        let is_kept = self.live.get(member.id()).into_iter().chain([&desired.object]).any(|it| Flag::any_on(KEEP, it));
        let may_recreate = options.on_error == OnError::ForceReplace && !is_kept;
        let is_watched = |id: &ObjectId| self.ledger.place().is_home() && (self.is_watched)(id);
        Apply {
            role: if member.is_ordinary() { Role::Managed } else { Role::Hook },
            arbiter: (!options.force_apply).then(|| member.clone() as Arc<dyn Arbiter>),
            replaces: options.on_error != OnError::Fail,
            recreate: if may_recreate { Recreate::Guarded } else { Recreate::Never },
            nested: nested(desired, is_watched),
            ..Apply::new(desired.clone())
        }
    }

    /// What the ledger has and the command does not keep by declaring it.
    fn unrendered(&self) -> impl Iterator<Item = &ObjectId> {
        let wanted = self.deployment.members().filter(|_| self.command != Command::Delete);
        let wanted: HashSet<_> = wanted.map(|member| member.id()).collect();
        self.ledger.entries.keys().filter(move |id| !wanted.contains(id))
    }

    /// Whether the filter keeps the command from an object that the ledger has.
    fn is_hidden(&self, id: &ObjectId) -> bool {
        let Deployment { filter, hidden, blind_spots, .. } = self.deployment;
        let is_rendered = || self.deployment.members().any(|member| member.id() == id);
        hidden.contains_key(id)
            || self.live.get(id).is_some_and(|live| !filter.selects(live))
            || (!blind_spots.is_empty() && !is_rendered())
    }
}

/// The graph for a unit that is being deleted, or has been. `wait` is how long its objects may take to go.
pub fn lower_removal(ledger: &Ledger, disposal: impl Fn(&ObjectId) -> Disposal, wait: Option<Duration>) -> Graph {
    let mut graph = empty_graph();
    dispose(&mut graph, ledger, &ledger.entries.keys().collect::<Vec<_>>(), disposal, wait, Vec::new());
    graph
}

fn dispose(
    graph: &mut Graph,
    ledger: &Ledger,
    going: &[&ObjectId],
    disposal: impl Fn(&ObjectId) -> Disposal,
    wait: Option<Duration>,
    edges: Vec<Edge>,
) {
    let timeout = wait.unwrap_or(flux::STAGE_WAIT);
    let pruned = flux::prune(graph, ledger, going.iter().map(|id| (*id, disposal(id))), timeout, edges);
    if let Some(limit) = wait {
        graph.add(flux::await_gone(going.iter().copied().filter(|id| !ledger.is_own_resource(id)), limit), pruned);
    }
}

fn empty_graph() -> Graph {
    Graph::new(conventions(), HealthRules::judged_by(Arc::new(Readiness)))
}
