//! An app's objects as a graph.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use bowline_manifest::{Diagnostic, Digest, GroupKind, Object, ObjectId};
use bowline_plan::health::HealthRules;
use bowline_plan::{
    Apply, Await, Cause, Coverage, Delete, Desired, Disposal, Edge, Graph, Ledger, OwnerMark, Rebase, Recreate, Step,
    StepId, Target, Until, When, command_line,
};
use jiff::Timestamp;

use super::compare::is_as_wanted;
use super::names::{APP_LABEL, EXISTS, IS_APP_LABEL, NONCE, RENEW_DURATION, VERSIONED, has, problem};
use super::ready::Readiness;
use super::remove::removal_reads;
use super::rules::Op;
use super::state::{CLUSTER_SCOPE, Entry};
use super::steps::{Schedule, UNWANTED, Work, empty_graph, retention, target};
use super::strategy::{Treatment, UpdateStrategy};
use super::versions::{self, Settled};
use super::{Driver, Masks, Placed, Setting, labels, rebase};
use crate::flux::prune;

#[derive(Debug)]
pub struct Deployment {
    pub graph: Graph,
    /// Of the objects that the graph wants.
    pub digest: Digest,
    pub label: String,
    /// With `(cluster)` for cluster-scoped objects.
    pub namespaces: BTreeSet<String>,
    pub kinds: BTreeSet<GroupKind>,
    /// Other than the default one, and used because the manifests name them.
    pub named_namespaces: BTreeSet<String>,
    /// How many objects took the default namespace.
    pub defaulted: usize,
    /// When an object is next due for renewal.
    pub renew_at: Option<Timestamp>,
    /// Whether an object changes with every sync.
    pub has_nonce: bool,
    /// For each new version of an object, the one before it.
    pub predecessors: BTreeMap<ObjectId, Object>,
    /// Marked `exists`, and not there yet.
    pub expected: Vec<ObjectId>,
    /// kapp's record of the app, which the graph deletes if the app has a new name.
    pub records: Vec<ObjectId>,
    /// Whether kapp would show the logs of some Pods.
    pub follows_logs: bool,
    pub masks: Masks,
    pub(super) readiness: Arc<Readiness>,
}

impl Placed {
    /// The live objects that `lower` needs. Of those that the ledger has as applied, few are.
    pub fn reads(&self, ledger: &Ledger) -> Vec<Target> {
        let mut reads = BTreeMap::from_iter(removal_reads(ledger).into_iter().map(|it| (it.id.clone(), it)));
        for object in &self.objects {
            let (own, id) = (target(object), object.id());
            let is_applied = ledger.entries.get(&id).is_some_and(|it| it.state.is_in_force() && it.digest.is_some());
            if has(object, VERSIONED) {
                let next = versions::recorded(&id, ledger).last().map_or(1, |newest| newest.saturating_add(1));
                let next = Target { id: versions::version_id(&id, next), ..own.clone() };
                reads.insert(next.id.clone(), next);
            }
            match is_applied && !goes_by_live(object) && !labels::is_workload(object) {
                true => reads.remove(&id),
                false => reads.insert(id, own),
            };
        }
        reads.into_values().collect()
    }

    /// The objects whose annotations do not ask for a look at the live one.
    pub fn ordinary(&self) -> impl Iterator<Item = ObjectId> {
        self.objects.iter().filter(|object| !goes_by_live(object)).map(Object::id)
    }
}

fn goes_by_live(object: &Object) -> bool {
    [VERSIONED, RENEW_DURATION, EXISTS].into_iter().any(|it| has(object, it))
}

/// `sync` is when this deploy was asked for. `is_watched` says whether this process serves a resource.
pub fn lower(
    placed: &Placed,
    setting: Setting<'_>,
    sync: Timestamp,
    is_watched: impl Fn(&ObjectId) -> bool,
) -> Result<Deployment, Diagnostic> {
    let Setting { options, ledger, live, .. } = setting;
    let (config, label) = (&placed.config, super::label(setting.records, ledger));
    let (objects, renew_at) = prepare(placed, setting, &label, sync)?;
    let settled = versions::settle(&objects, config, ledger, live)?;
    let sorted = sort(&settled, placed, setting, &label, is_watched)?;

    let readiness = Arc::new(Readiness::new(config.clone(), options.behaviour.ignores_api_services));
    let retentions: Vec<_> = sorted.kept.iter().filter_map(|id| retention(id, ledger)).collect();
    let written = sorted.work.iter().filter_map(|work| match work {
        Work::Apply { step, .. } => Some(step.desired.digest.to_hex()),
        _ => None,
    });
    let digest = Digest::of_parts(written.chain(sorted.kept.iter().map(ToString::to_string)));
    let ids = || settled.objects.iter().map(Object::id).chain(sorted.kept.iter().cloned());
    let namespace = |id: ObjectId| if id.namespace.is_empty() { CLUSTER_SCOPE.to_owned() } else { id.namespace };
    let (namespaces, kinds) = (ids().map(namespace).collect(), ids().map(|id| id.group_kind()).collect());
    let destination = setting.records.destination(setting.app, |id| ids().any(|it| it == *id));
    if let Some(namesake) = settled.objects.iter().find(|it| Some(it.id()) == destination) {
        return Err(problem(namesake, "it would overwrite kapp's record of the app").with_hint("rename it"));
    }
    let (earlier, now) = (setting.records.state.as_ref(), setting.now);
    let entry = destination
        .map(|id| Entry {
            id,
            earlier,
            label: &label,
            kinds: &kinds,
            namespaces: &namespaces,
            objects: digest,
            options,
            now,
        })
        .filter(|entry| !entry.is_stored());

    let mut graph = empty_graph(&label, HealthRules::judged_by(readiness.clone()));
    let start = match &entry {
        Some(entry) => graph.add(Step::WriteRecord(entry.record(None)?), []),
        None => graph.add(Step::Barrier, []),
    };
    let retained = graph.add_stage(retentions, &[Edge::Success(start)]);
    let schedule = Schedule { work: sorted.work, config, readiness: readiness.clone(), options };
    let sent = schedule.add_to(&mut graph, retained)?;
    let absent = sorted.absent.into_iter().map(|id| (id, Disposal::Delete));
    let pruned = prune(&mut graph, ledger, absent, options.wait_limit(), vec![Edge::Success(sent)]);
    let done = graph.add_stage(final_waits(&schedule, setting), &pruned);
    if let Some(entry) = &entry {
        record_result(&mut graph, entry, start, done)?;
    }
    Ok(Deployment {
        graph,
        digest,
        renew_at,
        readiness,
        has_nonce: objects.iter().any(|object| has(object, NONCE)),
        predecessors: settled.predecessors.clone(),
        expected: sorted.expected,
        records: earlier.iter().map(|state| state.record.id()).collect(),
        follows_logs: options.behaviour.all_logs || (!options.behaviour.no_logs && objects.iter().any(asks_for_logs)),
        named_namespaces: placed.named_namespaces.clone(),
        defaulted: placed.defaulted,
        masks: Masks(config.clone()),
        label,
        namespaces,
        kinds,
    })
}

fn asks_for_logs(object: &Object) -> bool {
    let pods = [object.json(), &object.json()["spec"]["template"]];
    pods.iter().any(|pod| pod["metadata"]["annotations"].get("kapp.k14s.io/deploy-logs").is_some())
}

/// The objects with all that kapp adds to them, and the next renewal.
fn prepare(
    placed: &Placed,
    Setting { options, ledger, live, now, .. }: Setting<'_>,
    label: &str,
    sync: Timestamp,
) -> Result<(Vec<Object>, Option<Timestamp>), Diagnostic> {
    let (mut objects, mut renewals) = (Vec::with_capacity(placed.objects.len()), Vec::new());
    for object in &placed.objects {
        let mut object = labels::labelled(object, &placed.config, label, options)?;
        let current = match has(&object, VERSIONED) {
            true => versions::existing(&object.id(), ledger, live).pop().map(|(_, newest)| newest),
            false => live.get(&object.id()),
        };
        labels::set_nonce(&mut object, sync)?;
        renewals.extend(labels::renew(&mut object, current, now)?);
        objects.push(object);
    }
    labels::keep_selectors(&mut objects, label, live)?;
    Ok((objects, renewals.into_iter().min()))
}

/// What is to become of each object that is wanted or in the ledger.
#[derive(Default)]
struct Sorted<'a> {
    work: Vec<Work<'a>>,
    /// Neither written nor deleted.
    kept: BTreeSet<ObjectId>,
    expected: Vec<ObjectId>,
    /// Unwanted, and orphaned or gone already, so no rule applies.
    absent: Vec<&'a ObjectId>,
}

fn sort<'a>(
    settled: &'a Settled,
    placed: &Placed,
    setting: Setting<'a>,
    label: &str,
    is_watched: impl Fn(&ObjectId) -> bool,
) -> Result<Sorted<'a>, Diagnostic> {
    let Setting { options, ledger, live, now, .. } = setting;
    let mut sorted = Sorted { kept: settled.retained.iter().cloned().collect(), ..Sorted::default() };
    let mut written = HashSet::new();
    for object in &settled.objects {
        let (id, treatment) = (object.id(), Treatment::of(object, options)?);
        match (treatment, options.filter.matches(object, now)) {
            (Treatment::Write { update, expects_namesake }, true) => {
                if let Some(live) = live.get(&id) {
                    check_ownership(object, live, setting, label, expects_namesake)?;
                }
                if !written.insert(id) {
                    return Err(problem(object, "a version of another object has the same name").with_hint("rename it"));
                }
                let mut step = apply(object, update, placed);
                step.nested = crate::nested(&step.desired, |it| ledger.place().is_home() && is_watched(it));
                sorted.work.push(Work::Apply { changes: changes(&step, setting), step });
            }
            (Treatment::Exists, true) => {
                sorted.work.push(Work::Expect { object, is_absent: !live.contains_key(&id) });
                sorted.expected.extend((!live.contains_key(&id)).then(|| id.clone()));
                sorted.kept.insert(id);
            }
            _ => drop(sorted.kept.insert(id)),
        }
    }
    sorted.kept.retain(|id| !written.contains(id) && ledger.entries.get(id).is_some_and(|it| it.state.is_in_force()));
    for (id, entry) in ledger.entries.iter().filter(|(id, _)| !written.contains(*id)) {
        let is_spared = |live| options.behaviour.only_adds || !options.filter.matches(live, now);
        match live.get(id) {
            _ if sorted.kept.contains(id) => {}
            Some(live) if is_spared(live) && entry.state.is_in_force() => drop(sorted.kept.insert(id.clone())),
            Some(live) if is_spared(live) => {}
            Some(live) => sorted.work.push(Work::Delete(live, UNWANTED)),
            None if options.behaviour.only_adds => {}
            None => sorted.absent.push(id),
        }
    }
    Ok(sorted)
}

fn apply(object: &Object, update: UpdateStrategy, placed: &Placed) -> Apply {
    let (when, recreate) = match update {
        UpdateStrategy::Update => (When::Always, Recreate::Never),
        UpdateStrategy::FallbackOnReplace => (When::Always, Recreate::Guarded),
        UpdateStrategy::AlwaysReplace => (When::Always, Recreate::OnChange),
        UpdateStrategy::Skip => (When::IfAbsent, Recreate::Never),
    };
    let rebase = rebase::Rules::for_object(&placed.config, object).map(|rules| Arc::new(rules) as Arc<dyn Rebase>);
    Apply { when, recreate, rebase, ..Apply::new(Desired::new(object.clone())) }
}

/// Whether the manifest is news to the cluster. Drift is no change in this sense.
fn changes(step: &Apply, Setting { ledger, live, .. }: Setting<'_>) -> bool {
    let desired = &step.desired;
    let applied = ledger.entries.get(&desired.id).filter(|entry| entry.state.is_in_force()).and_then(|it| it.digest);
    match (applied, live.get(&desired.id)) {
        (Some(_), _) | (_, Some(_)) if step.when == When::IfAbsent => false,
        (Some(digest), _) => digest != desired.digest,
        (None, live) => !live.is_some_and(|live| is_as_wanted(&desired.object, live)),
    }
}

fn check_ownership(
    object: &Object,
    live: &Object,
    Setting { app, options, ledger, .. }: Setting<'_>,
    label: &str,
    expects_namesake: bool,
) -> Result<(), Diagnostic> {
    let holder = OwnerMark::read(live).map(|mark| mark.unit);
    // Between resources that a controller serves, the executor tells a move from a conflict.
    let may_move = app.driver != Driver::CommandLine && holder.as_ref().is_some_and(|it| !command_line::is_unit(it));
    match live.label(APP_LABEL) {
        _ if live.label(IS_APP_LABEL).is_some() => {
            Err(problem(object, "it would overwrite kapp's record of an app").with_hint("rename it"))
        }
        theirs if theirs == Some(label) || holder.as_ref() == Some(&ledger.unit) || may_move => Ok(()),
        Some(theirs) if !options.behaviour.overrides_ownership => {
            let owner = holder.map_or_else(|| "another app".to_owned(), |unit| unit.to_string());
            Err(problem(object, format!("it belongs to {owner}, whose label is {APP_LABEL}={theirs}")).with_hint(
                "remove it from one app, or take it with --dangerous-override-ownership-of-existing-resources=true",
            ))
        }
        _ if options.behaviour.refuses_existing && !expects_namesake => {
            Err(problem(object, "it exists, and --existing-non-labeled-resources-check=false forbids adopting it")
                .with_hint("annotate its manifest with kapp.k14s.io/create-strategy: fallback-on-update"))
        }
        _ => Ok(()),
    }
}

fn final_waits(schedule: &Schedule<'_>, Setting { app, options, ledger, .. }: Setting<'_>) -> Vec<Step> {
    let mut targets = schedule.awaited(schedule.work.iter(), Op::Upsert);
    targets.retain(|target| !ledger.is_own_resource(&target.id));
    match app.driver {
        _ if !options.wait => Vec::new(),
        Driver::CommandLine => {
            vec![
                Step::Await(Await { targets, until: Until::Healthy(options.wait_limit()) }),
                schedule.await_deletions(),
            ]
        }
        _ => vec![Step::Await(Await { targets, until: Until::Followed(Coverage::Named) })],
    }
}

fn record_result(graph: &mut Graph, entry: &Entry<'_>, start: StepId, done: StepId) -> Result<(), Diagnostic> {
    graph.add(Step::WriteRecord(entry.record(Some(true))?), [Edge::Success(done)]);
    graph.add(Step::WriteRecord(entry.record(Some(false))?), [Edge::Success(start), Edge::Failure(done)]);
    if let Some(former) = entry.earlier.map(|state| state.record.id()).filter(|id| *id != entry.id) {
        graph.add(Step::Delete(Delete { id: former, cause: Cause::Declared }), [Edge::Success(start)]);
    }
    Ok(())
}
