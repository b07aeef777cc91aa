//! The graph that deletes an app.

use std::sync::Arc;

use bowline_manifest::{Diagnostic, Object, ObjectId};
use bowline_plan::health::HealthRules;
use bowline_plan::{Cause, Delete, Disposal, Edge, Graph, Ledger, State, Step, Target};

use super::config::Config;
use super::names::APP_LABEL;
use super::steps::{Schedule, UNWANTED, Work, empty_graph, retention};
use super::{Driver, Masks, Setting};
use crate::flux::{await_gone, prune};

#[derive(Debug)]
pub struct Removal {
    pub graph: Graph,
    pub label: String,
    /// False if a filter spares some objects. From the command line, the graph then claims them.
    pub is_whole: bool,
    /// The ConfigMaps in which kapp records the app and its history.
    pub records: Vec<ObjectId>,
    /// Why the objects go in the default order, and not by their change rules.
    pub warning: Option<Diagnostic>,
    pub masks: Masks,
}

/// The live objects whose change rules count when they are deleted.
pub fn removal_reads(ledger: &Ledger) -> Vec<Target> {
    let entries = ledger.entries.iter().filter(|(_, it)| it.approved || !matches!(it.state, State::Orphan { .. }));
    entries.map(|(id, entry)| Target { id: id.clone(), version: Some(entry.version.clone()) }).collect()
}

/// `dependents` are not in the ledger and ask to go with the app. `history` are kapp's records of its changes.
pub fn lower_removal(setting: Setting<'_>, disposal: Disposal, dependents: &[Object], history: &[Object]) -> Removal {
    let Setting { app, options, ledger, records, live, now } = setting;
    let (config, label) = (Config::built_in(), super::label(records, ledger));
    let mut graph = empty_graph(&label, HealthRules::default());
    let start = graph.add(Step::Barrier, []);
    let is_chosen = |object: &&Object| options.filter.matches(object, now);
    let mut work: Vec<_> = dependents.iter().filter(is_chosen).map(|it| Work::Delete(it, Cause::Declared)).collect();
    let (mut unordered, mut is_whole) = (Vec::new(), disposal == Disposal::Delete);
    for id in ledger.entries.keys() {
        match live.get(id).filter(|_| disposal == Disposal::Delete) {
            Some(live) if is_chosen(&live) => work.push(Work::Delete(live, UNWANTED)),
            Some(_) if app.driver == Driver::CommandLine => {
                graph.add_stage(retention(id, ledger), &[]);
                is_whole = false;
            }
            Some(_) => {
                unordered.push((id, Disposal::Orphan));
                is_whole = false;
            }
            // What a filter might have spared stays if it could not be read.
            None if options.filter != Default::default() => unordered.push((id, Disposal::Orphan)),
            None => unordered.push((id, disposal)),
        }
    }

    let schedule = Schedule { work, config: &config, readiness: Arc::default(), options };
    let (sent, warning) = match schedule.add_to(&mut graph, start) {
        Ok(sent) => (sent, None),
        Err(problem) => {
            let chosen = ledger.entries.keys().filter(|id| live.get(id).filter(is_chosen).is_some());
            unordered.extend(chosen.map(|id| (id, disposal)));
            (start, Some(problem))
        }
    };
    let unread = unordered.iter().map(|(id, _)| *id).filter(|id| options.wait && !ledger.is_own_resource(id));
    let mut waits = vec![await_gone(unread, options.wait_limit()), schedule.await_deletions()];
    if let Some(Step::Await(wait)) = waits.last_mut() {
        wait.targets.retain(|target| !ledger.is_own_resource(&target.id));
    }
    let pruned = prune(&mut graph, ledger, unordered.into_iter(), options.wait_limit(), vec![Edge::Success(sent)]);
    let mut done = graph.add_stage(waits, &pruned);

    let state: Vec<_> = records.state.iter().map(|state| state.record.id()).collect();
    // A controller holds what it knows only by kapp's record, and kapp cannot find those objects without that.
    let has_left = |id| live.get(id).is_some_and(|object| object.label(APP_LABEL) != Some(&label));
    let keeps_record = app.driver != Driver::CommandLine
        && ledger.entries.iter().any(|(id, it)| it.doubt.is_some() && !it.approved && !has_left(id));
    let stages =
        if is_whole && !keeps_record { vec![history.iter().map(Object::id).collect(), state] } else { Vec::new() };
    for ids in &stages {
        let steps = ids.iter().map(|id| Step::Delete(Delete { id: id.clone(), cause: Cause::Declared }));
        done = graph.add_stage(steps, &[Edge::Success(done)]);
    }
    Removal { graph, label, is_whole, records: stages.concat(), warning, masks: Masks(config) }
}
