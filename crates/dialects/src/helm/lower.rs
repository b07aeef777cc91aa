//! Helm's actions as graphs, and the claims that go with them.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::helm::{self as api, CrdPolicy, DriftMode, Patience};
use bowline_helm::HookEvent;
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{
    Apply, Await, Cause, Check, Conventions, Coverage, Delete, Desired, Disposal, Drift, Edge, Entry, Flag, Graph,
    HandEditPolicy, Ledger, Propagation, Recreate, Role, Step, StepId, Target, UnitId, UnknownFields, Until, When,
};
use serde_json::json;

use super::{Contents, Release, Settings, hooks, owner_labels};
use crate::flux::{self, STAGE_WAIT};

const KEEP: Flag = Flag { key: "helm.sh/resource-policy", value: "keep" };
const NO_DRIFT_DETECTION: Flag = Flag { key: "helm.toolkit.fluxcd.io/driftDetection", value: "disabled" };
/// By which Helm knows the objects of all releases.
pub const MANAGED_BY_HELM: (&str, &str) = ("app.kubernetes.io/managed-by", "Helm");

/// The ways to make a new revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Install,
    /// An install that first takes away the release which the spec used to name.
    Reinstall,
    Upgrade,
    Rollback,
}

impl Operation {
    pub fn word(self) -> &'static str {
        match self {
            Self::Install | Self::Reinstall => "install",
            Self::Upgrade => "upgrade",
            Self::Rollback => "rollback",
        }
    }

    pub(super) fn action(self) -> api::ReleaseAction {
        match self {
            Self::Install | Self::Reinstall => api::ReleaseAction::Install,
            Self::Upgrade | Self::Rollback => api::ReleaseAction::Upgrade,
        }
    }
}

pub struct Change<'a> {
    pub operation: Operation,
    pub contents: &'a Contents,
    /// The Secret that records the revision as pending.
    pub record: Object,
    /// For a reinstall, what the former release had.
    pub former: Option<&'a Contents>,
    pub creates_namespace: bool,
    /// Those of the hooks' Secrets that exist.
    pub existing: Vec<ObjectId>,
    pub is_client_side: bool,
}

/// A graph prunes what the ledger does not claim, so its claims are published first.
pub struct Lowering<'a> {
    pub settings: &'a Settings,
    pub ledger: &'a Ledger,
    /// Whether this controller serves a resource.
    pub is_watched: &'a (dyn Fn(&ObjectId) -> bool + Sync),
}

/// The options of one operation.
#[derive(Clone)]
struct Manner {
    patience: Patience,
    events: [HookEvent; 2],
    waits_for_jobs: bool,
    replaces: bool,
    is_lenient: bool,
    takes_ownership: bool,
    definitions: When,
}

impl Manner {
    fn of(settings: &Settings, operation: Operation) -> Self {
        let api::HelmReleaseSpec { install, upgrade, rollback, .. } = &settings.spec;
        let common = if operation.action() == api::ReleaseAction::Install { &install.common } else { &upgrade.common };
        let installing = Self {
            patience: common.patience.clone(),
            events: [HookEvent::PreInstall, HookEvent::PostInstall],
            waits_for_jobs: !common.disable_wait_for_jobs,
            replaces: false,
            is_lenient: common.disable_open_api_validation,
            takes_ownership: !common.disable_take_ownership,
            definitions: if common.crds == Some(CrdPolicy::CreateReplace) { When::Always } else { When::IfAbsent },
        };
        match operation {
            Operation::Install | Operation::Reinstall => installing,
            Operation::Upgrade => {
                Self { events: [HookEvent::PreUpgrade, HookEvent::PostUpgrade], replaces: upgrade.force, ..installing }
            }
            Operation::Rollback => Self {
                patience: rollback.patience.clone(),
                events: [HookEvent::PreRollback, HookEvent::PostRollback],
                waits_for_jobs: !rollback.disable_wait_for_jobs,
                replaces: rollback.force,
                // The revision has been released once, so whatever was dropped then may be dropped again.
                is_lenient: true,
                takes_ownership: true,
                ..installing
            },
        }
    }
}

impl Lowering<'_> {
    /// What the unit wants while `contents` is, or is about to be, its release. The graph is not for running.
    ///
    /// `spared` is not written, and not deleted either.
    pub fn claims(&self, contents: Option<&Contents>, spared: &[Arc<Desired>]) -> Graph {
        // No record lists the CRDs and the namespace that were made for the release.
        let groundwork = self.ledger.entries.iter().filter(|(id, entry)| {
            let is_made = (entry.role == Role::Hook && entry.departure.is_none()) || entry.doubt.is_some();
            is_made && (is_definition(id) || (id.is("", "Namespace") && id.name == self.settings.release.namespace))
        });
        let groundwork = groundwork.filter_map(|(id, entry)| Desired::bare(id, &entry.version));
        let passive = groundwork.chain(contents.iter().flat_map(|it| it.auxiliary()).chain(spared).cloned());
        let passive = passive.map(|desired| Apply { when: When::Never, ..Apply::new(desired) });
        let active = contents.iter().flat_map(|contents| &contents.objects).map(|desired| self.apply(desired));
        let mut graph = Graph::default();
        graph.add_stage(passive.chain(active).map(Step::Apply), &[]);
        graph
    }

    /// What the source wants and undoing a failure must not delete, because the failure did not make it.
    pub fn spared(&self, wanted: &Contents, last_good: Option<&Contents>) -> Vec<Arc<Desired>> {
        let was_released = |id| last_good.is_some_and(|contents| contents.object_ids().any(|other| other == id));
        let is_spared = |id| self.ledger.entries.get(id).is_none_or(|entry| entry.inherited && !was_released(id));
        wanted.objects.iter().filter(|desired| is_spared(&desired.id)).chain(wanted.auxiliary()).cloned().collect()
    }

    pub fn change(&self, change: Change<'_>) -> Graph {
        let (manner, contents) = (Manner::of(self.settings, change.operation), change.contents);
        let timeout = self.settings.spec.timeout(manner.patience.timeout);
        let mut graph =
            self.graph(&Manner { is_lenient: manner.is_lenient || change.is_client_side, ..manner.clone() });
        let mut done = self.groundwork(&mut graph, &change, &manner);
        let is_reinstall = change.operation == Operation::Reinstall;
        if is_reinstall {
            done = self.take_away(&mut graph, change.former, None, done);
        }
        // From here on, the record shows that a former release has been taken away.
        done = graph.add(Step::WriteRecord(created_only(change.record).into()), [Edge::Success(done)]);

        let [mut before, after] =
            manner.events.map(|event| hooks_unless_disabled(Some(contents), event, &manner.patience));
        // An install that is repeated must not draw a new password for a database that has started with the first.
        if change.operation == Operation::Install && contents.object_ids().any(|id| self.has(id)) {
            before.retain(|hook| !(hook.object.id.is("", "Secret") && change.existing.contains(&hook.object.id)));
        }
        done = hooks::lower(&mut graph, &before, done, timeout);
        let check = if before.is_empty() && !is_reinstall { Check::Full } else { Check::Schema };
        // Helm would have deleted an object that both releases have, so it may be recreated if it cannot be changed.
        let recreate = if is_reinstall { Recreate::Guarded } else { Recreate::Never };
        done = in_stages(&mut graph, contents, done, |desired| Apply { check, recreate, ..self.apply(desired) });
        if !is_reinstall {
            done = prune(&mut graph, self.ledger, |_| true, timeout, done);
        }
        if !manner.patience.disable_wait {
            let targets = targets(contents, |id| manner.waits_for_jobs || !is_job(id));
            done = graph.add(Step::Await(Await { targets, until: Until::Healthy(timeout) }), [Edge::Success(done)]);
        }
        hooks::lower(&mut graph, &after, done, timeout);
        graph
    }

    /// Looks after a revision that has been released: drift, what is left to prune, and health.
    pub fn keep(&self, contents: &Contents, made_by: Operation) -> Graph {
        let (spec, manner) = (&self.settings.spec, Manner::of(self.settings, made_by));
        let mut graph = self.graph(&Manner { is_lenient: true, replaces: false, takes_ownership: true, ..manner });
        let start = graph.add(Step::Barrier, []);
        let applied = in_stages(&mut graph, contents, start, |desired| {
            let ignore = self.settings.ignored.of(&desired.object);
            let is_exempt = Flag::any_on(&[NO_DRIFT_DETECTION], &desired.object) || ignore.iter().any(String::is_empty);
            let drift = match spec.drift_detection.mode {
                DriftMode::Enabled if !is_exempt => Drift::Repair,
                DriftMode::Warn if !is_exempt => Drift::Report,
                _ => Drift::Ignore,
            };
            // A Job that had run and gone before the release was taken over must not run again.
            let has_gone = is_job(&desired.id) && !self.ledger.entries.contains_key(&desired.id);
            let ignore = if is_exempt { Vec::new() } else { ignore };
            Apply { drift, ignore, when: if has_gone { When::Never } else { When::Always }, ..self.apply(desired) }
        });
        let pruned = prune(&mut graph, self.ledger, |_| true, spec.timeout(None), applied);
        if !Manner::of(self.settings, made_by).patience.disable_wait {
            let targets = targets(contents, |id| !is_job(id) && !self.ledger.is_own_resource(id));
            graph.add(
                Step::Await(Await { targets, until: Until::Followed(Coverage::Applied) }),
                [Edge::Success(pruned)],
            );
        }
        graph
    }

    pub fn test(&self, contents: &Contents) -> Graph {
        let spec = &self.settings.spec;
        let mut graph = self.graph(&Manner::of(self.settings, Operation::Rollback));
        let start = graph.add(Step::Barrier, []);
        let tests = contents.hooks_for(HookEvent::Test, &spec.test.filters);
        hooks::lower(&mut graph, &tests, start, spec.timeout(spec.test.timeout));
        graph
    }

    /// Deletes all that is not claimed. `record` says that the release is being uninstalled; it is written once the
    /// hooks before the deletion have run, and is absent if it says so already.
    pub fn uninstall(&self, contents: Option<&Contents>, record: Option<Object>) -> Graph {
        let mut graph = self.graph(&Manner::of(self.settings, Operation::Rollback));
        let start = graph.add(Step::Barrier, []);
        let contents = contents.map(|contents| match record {
            Some(_) => contents.clone(),
            None => contents.without(HookEvent::PreDelete),
        });
        self.take_away(&mut graph, contents.as_ref(), record, start);
        graph
    }

    fn take_away(
        &self,
        graph: &mut Graph,
        contents: Option<&Contents>,
        record: Option<Object>,
        after: StepId,
    ) -> StepId {
        let api::Uninstall { patience, deletion_propagation, .. } = &self.settings.spec.uninstall;
        let timeout = self.settings.spec.timeout(patience.timeout);
        graph.conventions.propagation = match deletion_propagation {
            api::Propagation::Background => Propagation::Background,
            api::Propagation::Foreground => Propagation::Foreground,
            api::Propagation::Orphan => Propagation::Orphan,
        };
        let events = [HookEvent::PreDelete, HookEvent::PostDelete];
        let [before, later] = events.map(|event| hooks_unless_disabled(contents, event, patience));
        let mut done = hooks::lower(graph, &before, after, timeout);
        if let Some(record) = record {
            done = graph.add(Step::WriteRecord(record.into()), [Edge::Success(done)]);
        }
        let is_running = |id: &ObjectId| before.iter().chain(&later).any(|hook| hook.object.id == *id);
        done = prune(graph, self.ledger, |id| !is_running(id), timeout, done);
        if !patience.disable_wait {
            let going = self.ledger.unwanted().map(|(id, _)| id).filter(|id| !self.ledger.is_own_resource(id));
            let gone = graph.add(flux::await_gone(going, timeout), [Edge::Success(done)]);
            done = graph.add(Step::Barrier, [Edge::Success(done), Edge::After(gone)]);
        }
        hooks::lower(graph, &later, done, timeout)
    }

    /// What must exist before the record and the hooks, and is never deleted.
    fn groundwork(&self, graph: &mut Graph, change: &Change<'_>, manner: &Manner) -> StepId {
        let name = &self.settings.release.namespace;
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}});
        let namespace = Object::new(namespace).ok().filter(|_| change.creates_namespace).map(Desired::new);
        let definitions = &change.contents.definitions;
        let steps = definitions.iter().map(|it| (it.clone(), manner.definitions));
        let steps = steps.chain(namespace.map(|it| (it, When::IfAbsent)));
        let made = graph
            .add_stage(steps.map(|(it, when)| Step::Apply(Apply { role: Role::Hook, when, ..Apply::new(it) })), &[]);
        await_definitions(graph, definitions, made)
    }

    fn has(&self, id: &ObjectId) -> bool {
        self.ledger.entries.get(id).is_some_and(|entry| entry.state.is_in_force())
    }

    fn apply(&self, desired: &Arc<Desired>) -> Apply {
        let is_watched = |id: &ObjectId| self.ledger.place().is_home() && (self.is_watched)(id);
        Apply { nested: crate::nested(desired, is_watched), ..Apply::new(desired.clone()) }
    }

    fn graph(&self, manner: &Manner) -> Graph {
        let Release { name, namespace, .. } = &self.settings.release;
        let annotations = [("meta.helm.sh/release-name", name), ("meta.helm.sh/release-namespace", namespace)];
        let conventions = Conventions {
            managed_labels: [(MANAGED_BY_HELM.0, MANAGED_BY_HELM.1.to_owned())].into(),
            managed_annotations: annotations.map(|(key, value)| (key, value.clone())).into(),
            adopts_only_annotated: !manner.takes_ownership,
            hand_edits: if manner.replaces { HandEditPolicy::Undo } else { HandEditPolicy::Keep },
            unknown_fields: if manner.is_lenient { UnknownFields::Drop } else { UnknownFields::Refuse },
            ..conventions(&self.settings.unit)
        };
        Graph::new(conventions, self.settings.health.clone())
    }
}

fn conventions(unit: &UnitId) -> Conventions {
    Conventions {
        field_manager: "helm-controller",
        former_managers: &["helm", "helm-controller"],
        owner_labels: owner_labels(unit),
        keep: &[KEEP],
        control_prefixes: &["helm.toolkit.fluxcd.io/", "reconcile.fluxcd.io/", "helm.sh/resource-policy"],
        ..Conventions::default()
    }
}

/// Deletes, or lets go, all that the ledger does not claim. It needs no spec, so it serves a unit that has gone.
pub fn lower_leftovers(ledger: &Ledger, timeout: Duration) -> Graph {
    let mut graph = Graph::new(conventions(&ledger.unit), Default::default());
    let start = graph.add(Step::Barrier, []);
    prune(&mut graph, ledger, |_| true, timeout, start);
    graph
}

/// Writes release records in order, and then deletes others.
pub fn bookkeeping(unit: &UnitId, written: Vec<Object>, deleted: Vec<ObjectId>) -> Graph {
    let mut graph = Graph::new(conventions(unit), Default::default());
    let mut done = graph.add(Step::Barrier, []);
    let deletions = deleted.into_iter().map(|id| Step::Delete(Delete { id, cause: Cause::Declared }));
    for step in written.into_iter().map(|record| Step::WriteRecord(record.into())).chain(deletions) {
        done = graph.add(step, [Edge::Success(done)]);
    }
    graph
}

fn prune(
    graph: &mut Graph,
    ledger: &Ledger,
    admit: impl Fn(&ObjectId) -> bool,
    timeout: Duration,
    after: StepId,
) -> StepId {
    // Helm never deletes what a hook has made, and charts rely on that to keep things. A run that is over holds nothing.
    let disposal = |id: &ObjectId, entry: &Entry| match ledger.retirement {
        Some(Disposal::Orphan) => Disposal::Orphan,
        _ if entry.role == Role::Hook && !is_job(id) && !id.is("", "Pod") => Disposal::Orphan,
        _ => Disposal::Delete,
    };
    let unwanted = ledger.unwanted().filter(|(id, _)| admit(id)).map(|(id, entry)| (id, disposal(id, entry)));
    let edges = flux::prune(graph, ledger, unwanted, timeout, vec![Edge::Success(after)]);
    graph.add(Step::Barrier, edges)
}

/// Helm applies one kind at a time, in the order of the manifest.
fn in_stages(graph: &mut Graph, contents: &Contents, after: StepId, step: impl Fn(&Arc<Desired>) -> Apply) -> StepId {
    contents.objects.chunk_by(|a, b| a.id.kind == b.id.kind).fold(after, |done, members| {
        let steps: Vec<_> = members.iter().map(&step).collect();
        let may_write = steps.iter().all(|step| step.drift == Drift::Repair);
        let applied = graph.add_stage(steps.into_iter().map(Step::Apply), &[Edge::Success(done)]);
        if may_write { await_definitions(graph, members, applied) } else { applied }
    })
}

fn await_definitions(graph: &mut Graph, objects: &[Arc<Desired>], after: StepId) -> StepId {
    let targets: Vec<_> = objects.iter().filter(|it| is_definition(&it.id)).map(|it| Target::from(&**it)).collect();
    if targets.is_empty() {
        return after;
    }
    graph.add(Step::Await(Await { targets, until: Until::Healthy(STAGE_WAIT) }), [Edge::Success(after)])
}

fn hooks_unless_disabled<'a>(
    contents: Option<&'a Contents>,
    event: HookEvent,
    patience: &Patience,
) -> Vec<&'a hooks::Placed> {
    contents.filter(|_| !patience.disable_hooks).map(|contents| contents.hooks_for(event, &[])).unwrap_or_default()
}

fn targets(contents: &Contents, admit: impl Fn(&ObjectId) -> bool) -> Vec<Target> {
    contents.objects.iter().filter(|desired| admit(&desired.id)).map(|desired| Target::from(&**desired)).collect()
}

/// Two writers must not both make a revision, and an apply with this version can only create.
fn created_only(mut record: Object) -> Object {
    record.set_metadata("resourceVersion", Some("1".into()));
    record
}

fn is_job(id: &ObjectId) -> bool {
    id.is("batch", "Job")
}

fn is_definition(id: &ObjectId) -> bool {
    id.is("apiextensions.k8s.io", "CustomResourceDefinition")
}
