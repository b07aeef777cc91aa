//! A Kustomization's objects as a graph: apply in Flux's stages, prune, then follow health.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use bowline_api::{Finalization, KustomizationSpec, ObjectRef};
use bowline_manifest::{ObjectId, split_api_version};
use bowline_plan::health::HealthRules;
use bowline_plan::{
    Apply, Await, Cause, Coverage, Delete, Desired, Disposal, Edge, Flag, Graph, Ledger, Recreate, State, Step, Target,
    Until, When,
};

use super::Settings;
use super::conventions::{HANDS_OFF, IF_NOT_PRESENT, conventions};
use crate::nested::is_unit;

/// How long definitions may take to be served, and custom resources to go before what serves them does.
pub(crate) const STAGE_WAIT: Duration = Duration::from_secs(60);

const EARLY_KINDS: [&str; 13] = [
    "ClusterRoleBinding",
    "ResourceQuota",
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "ConfigMap",
    "Secret",
    "Service",
    "LimitRange",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ApplyStage {
    Definitions,
    Classes,
    Early(usize),
    Others,
    Webhooks,
}

impl ApplyStage {
    fn of(id: &ObjectId) -> Self {
        match (id.group.as_str(), id.kind.as_str()) {
            ("apiextensions.k8s.io", "CustomResourceDefinition")
            | ("", "Namespace")
            | ("rbac.authorization.k8s.io", "ClusterRole") => Self::Definitions,
            (_, kind) if kind.ends_with("Class") => Self::Classes,
            (_, "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration") => Self::Webhooks,
            (_, kind) => EARLY_KINDS.iter().position(|early| *early == kind).map_or(Self::Others, Self::Early),
        }
    }
}

/// Whatever a finalizer may need goes after the objects that have one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum DeleteStage {
    Units,
    CustomResources,
    Workloads,
    Credentials,
    Definitions,
}

impl DeleteStage {
    fn of(id: &ObjectId) -> Self {
        let is_built_in = !id.group.contains('.') || id.group.ends_with(".k8s.io");
        match (ApplyStage::of(id), id.group.as_str(), id.kind.as_str()) {
            _ if is_unit(id) => Self::Units,
            (_, "rbac.authorization.k8s.io" | "source.toolkit.fluxcd.io" | "source.extensions.fluxcd.io", _)
            | (_, "", "Secret" | "ServiceAccount") => Self::Credentials,
            (ApplyStage::Definitions, ..) => Self::Definitions,
            _ if !is_built_in => Self::CustomResources,
            (ApplyStage::Classes, ..) => Self::Definitions,
            _ => Self::Workloads,
        }
    }
}

/// `is_watched` says whether this controller serves a resource.
pub fn lower(
    spec: &KustomizationSpec,
    settings: &Settings,
    objects: &[Arc<Desired>],
    ledger: &Ledger,
    is_watched: impl Fn(&ObjectId) -> bool,
) -> Graph {
    let mut graph = Graph::new(conventions(&ledger.unit), settings.health.clone());
    let is_watched = |id: &ObjectId| ledger.place().is_home() && is_watched(id);
    let mut stages = BTreeMap::<_, Vec<_>>::new();
    for desired in objects {
        stages.entry(ApplyStage::of(&desired.id)).or_default().push(desired);
    }
    let mut done = graph.add(Step::Barrier, []);
    for (stage, members) in stages {
        let steps = members.iter().map(|desired| Step::Apply(apply(desired, spec, settings, is_watched)));
        done = graph.add_stage(steps, &[Edge::Success(done)]);
        if stage <= ApplyStage::Classes {
            let targets = members.into_iter().map(|desired| Target::from(&**desired)).collect();
            done = graph.add(Step::Await(Await { targets, until: Until::Healthy(STAGE_WAIT) }), [Edge::Success(done)]);
        }
    }

    let wanted: HashSet<_> = objects.iter().map(|desired| &desired.id).collect();
    let disposal = if spec.prune { Disposal::Delete } else { Disposal::Orphan };
    let unwanted = ledger.entries.keys().filter(|id| !wanted.contains(id)).map(|id| (id, disposal));
    let pruned = prune(&mut graph, ledger, unwanted, spec.timeout(), vec![Edge::Success(done)]);

    let (mut targets, coverage): (Vec<_>, _) = match spec.wait {
        true => (objects.iter().map(|desired| Target::from(&**desired)).collect(), Coverage::Applied),
        false => (spec.health_checks.iter().map(health_target).collect(), Coverage::Named),
    };
    targets.retain(|target| !ledger.is_own_resource(&target.id));
    if !targets.is_empty() {
        graph.add(Step::Await(Await { targets, until: Until::Followed(coverage) }), pruned);
    }
    graph
}

/// The graph for a unit that is being deleted, or has been.
pub fn lower_removal(ledger: &Ledger, finalization: Finalization, timeout: Duration) -> Graph {
    let mut graph = Graph::new(conventions(&ledger.unit), HealthRules::default());
    let disposal = if finalization == Finalization::Orphan { Disposal::Orphan } else { Disposal::Delete };
    let pruned = prune(&mut graph, ledger, ledger.entries.keys().map(|id| (id, disposal)), timeout, Vec::new());
    if finalization == Finalization::DeleteAndWait {
        let others = ledger.entries.keys().filter(|id| !ledger.is_own_resource(id));
        graph.add(await_gone(others, timeout), pruned);
    }
    graph
}

/// Adds the deletions, and returns the edges that hold once they have all been made.
pub(crate) fn prune<'a>(
    graph: &mut Graph,
    ledger: &Ledger,
    unwanted: impl Iterator<Item = (&'a ObjectId, Disposal)>,
    timeout: Duration,
    mut edges: Vec<Edge>,
) -> Vec<Edge> {
    let mut stages = BTreeMap::<_, Vec<_>>::new();
    let mut last_that_deletes = None;
    for (id, disposal) in unwanted {
        stages.entry(DeleteStage::of(id)).or_default().push((id, disposal));
        if ledger.entries.get(id).is_some_and(|entry| entry.approved || !matches!(entry.state, State::Orphan { .. })) {
            last_that_deletes = last_that_deletes.max(Some(DeleteStage::of(id)));
        }
    }
    for (stage, members) in stages {
        let steps = members
            .iter()
            .map(|&(id, disposal)| Step::Delete(Delete { id: id.clone(), cause: Cause::Unwanted(disposal) }));
        let deleted = graph.add_stage(steps, &edges);
        edges = vec![Edge::Success(deleted)];
        if stage <= DeleteStage::CustomResources && Some(stage) < last_that_deletes {
            let limit = if stage == DeleteStage::Units { timeout } else { timeout.min(STAGE_WAIT) };
            let gone =
                await_gone(members.into_iter().map(|(id, _)| id).filter(|id| !ledger.is_own_resource(id)), limit);
            // One object that is stuck is reported, and does not keep the rest for ever.
            edges.push(Edge::After(graph.add(gone, [Edge::Success(deleted)])));
        }
    }
    edges
}

pub(crate) fn await_gone<'a>(ids: impl Iterator<Item = &'a ObjectId>, limit: Duration) -> Step {
    let targets = ids.map(|id| Target { id: id.clone(), version: None }).collect();
    Step::Await(Await { targets, until: Until::Gone(limit) })
}

fn apply(
    desired: &Arc<Desired>,
    spec: &KustomizationSpec,
    settings: &Settings,
    is_watched: impl Fn(&ObjectId) -> bool,
) -> Apply {
    let (object, ignore) = (&desired.object, settings.ignored.of(&desired.object));
    let when = if Flag::any_on(HANDS_OFF, object) {
        When::Never
    } else if Flag::any_on(IF_NOT_PRESENT, object) || ignore.iter().any(String::is_empty) {
        When::IfAbsent
    } else {
        When::Always
    };
    let recreate = if spec.force { Recreate::Guarded } else { Recreate::Never };
    Apply { when, recreate, ignore, nested: crate::nested(desired, is_watched), ..Apply::new(desired.clone()) }
}

fn health_target(check: &ObjectRef) -> Target {
    let (group, version) = split_api_version(check.api_version.as_deref().unwrap_or("apps/v1"));
    let id = ObjectId::new(group, &check.kind, check.namespace.as_deref().unwrap_or_default(), &check.name);
    Target { id, version: Some(version.to_owned()) }
}
