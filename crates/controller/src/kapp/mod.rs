//! The reads that kapp's way of deploying needs, for Apps and for `bowline kapp`.

mod census;
mod planner;

use std::collections::BTreeSet;

use bowline_cluster::Error;
use bowline_dialects::kapp::{
    self, APP_LABEL, App, AppState, Deployment, Driver, LABEL_NOTE, Live, Options, Records, Removal, Setting,
};
use bowline_engine::{Search, Traces, Unit};
use bowline_manifest::{Diagnostic, GroupKind, Object};
use bowline_plan::command_line::KAPP_APP;
use bowline_plan::{Disposal, Ledger, Target};
use jiff::Timestamp;

pub(crate) use self::census::Census;
pub use self::planner::Planner;

/// Call it before `Unit::retire`. `app` is `None` when the resource has gone.
///
/// If the cluster cannot be read, the graph goes by the ledger alone, and running it shows what is wrong.
pub async fn removal(unit: &mut Unit, app: Option<&App>, options: &Options, disposal: Disposal) -> Removal {
    let mut problem = None;
    if let Some(app) = app.filter(|_| disposal == Disposal::Delete) {
        match planned_removal(unit, app, options).await {
            Ok(removal) => return removal,
            Err(error) => problem = Some(error),
        }
    }
    let ledger = unit.ledger();
    let (name, namespace) = (ledger.unit.name.clone(), ledger.unit.namespace.clone());
    let app =
        App { name, former_name: None, default_namespace: namespace.clone(), namespace, driver: Driver::Controller };
    let (records, live, now) = (Records::default(), Live::new(), Timestamp::now());
    let setting = Setting { app: &app, options, ledger: &ledger, records: &records, live: &live, now };
    Removal { warning: problem, ..kapp::lower_removal(setting, disposal, &[], &[]) }
}

/// As `removal`, but a failed read is an error.
pub async fn planned_removal(unit: &mut Unit, app: &App, options: &Options) -> Result<Removal, Diagnostic> {
    let records = Records::of(app, &read_records(unit, &Records::places(app)).await?)?;
    let label = kapp::label(&records, &unit.ledger());
    let mut history = Vec::new();
    if let Some(state) = &records.state {
        take_over(unit, app, options, state).await?;
        unit.note(LABEL_NOTE, &label);
        for labels in state.history_selectors() {
            let (kinds, namespaces) = (Some(vec![GroupKind::new("", "ConfigMap")]), [app.namespace.clone()].into());
            history.extend(search(unit, &Search { labels, kinds, namespaces, is_whole: false }).await?);
        }
        let mut seen = BTreeSet::new();
        history.retain(|it| it.namespace() == app.namespace && seen.insert(it.id()));
    }
    let ledger = unit.ledger();
    let mut dependents = Vec::new();
    if records.state.is_some() || !ledger.entries.is_empty() {
        dependents = search(unit, &labelled(&label, None, namespaces(&ledger, records.state.as_ref()))).await?;
        dependents.retain(|it| kapp::is_owned_for_deletion(it) && !ledger.entries.contains_key(&it.id()));
    }
    // The deletion of a claim may be held, and only what the ledger has can be approved.
    let claims: Vec<_> = dependents.extract_if(.., |it| it.id().is("", "PersistentVolumeClaim")).collect();
    take_in(unit, &label, &claims).await?;
    let ledger = unit.ledger();
    let live = read(unit, &kapp::removal_reads(&ledger)).await?;
    let setting = Setting { app, options, ledger: &ledger, records: &records, live: &live, now: Timestamp::now() };
    Ok(kapp::lower_removal(setting, Disposal::Delete, &dependents, &history))
}

/// The app's objects, and those that have inherited its label, as kapp shows them.
pub async fn inspect(unit: &Unit, deployment: &Deployment, options: &Options) -> Result<String, Diagnostic> {
    let ledger = unit.ledger();
    let everything = Search { is_whole: true, ..labelled(&deployment.label, None, namespaces(&ledger, None)) };
    let mut found = unit.search(&everything).await.map_err(unsearchable)?.objects;
    found.retain(|object| object.kind() != "PodMetrics");
    let title = format!("Resources in app '{}.app'", ledger.unit.name);
    kapp::inspection(&title, &found, Some(deployment), options, Timestamp::now()).map_err(Diagnostic::new)
}

/// What is at the names under which kapp may have recorded an app, in their order.
async fn read_records(unit: &Unit, places: &[Target]) -> Result<Vec<Object>, Diagnostic> {
    let mut found = read(unit, places).await?;
    Ok(places.iter().filter_map(|place| found.remove(&place.id)).collect())
}

/// Enters in the ledger what kapp has deployed, and for a controller, what `bowline kapp` has.
async fn take_over(unit: &mut Unit, app: &App, options: &Options, state: &AppState) -> Result<(), Diagnostic> {
    let ledger = unit.ledger();
    let is_same_app = |ledger: &Ledger| ledger.notes.get(LABEL_NOTE) == Some(&state.label);
    if state.is_known() && is_same_app(&ledger) && !ledger.entries.is_empty() {
        return Ok(());
    }
    if app.driver != Driver::CommandLine && !options.diff.run {
        let is_predecessor = |it: &Ledger| it.unit.namespace == app.namespace && is_same_app(it);
        let succession = unit.succeed(KAPP_APP, "kapp", is_predecessor).await;
        succession
            .map_err(|error| Diagnostic::new(format!("cannot take the app over from the command line: {error}")))?;
    }
    let mut found =
        search(unit, &labelled(&state.label, state.kinds.clone(), namespaces(&ledger, Some(state)))).await?;
    found.retain(kapp::is_deployed);
    take_in(unit, &state.label, &found).await
}

async fn take_in(unit: &mut Unit, label: &str, objects: &[Object]) -> Result<(), Diagnostic> {
    if objects.is_empty() {
        return Ok(());
    }
    let inventory = objects.iter().map(|it| Target { id: it.id(), version: None }).collect();
    let traces = Traces { inventory, owner_labels: [(APP_LABEL, label.to_owned())].into() };
    unit.take_in(&traces).await.map_err(unsearchable)
}

/// Where to look for an identity that cannot list across namespaces.
fn namespaces(ledger: &Ledger, state: Option<&AppState>) -> BTreeSet<String> {
    let recorded = ledger.entries.keys().map(|id| id.namespace.clone()).filter(|it| !it.is_empty());
    recorded.chain(state.into_iter().flat_map(AppState::namespaces)).collect()
}

fn labelled(label: &str, kinds: Option<Vec<GroupKind>>, namespaces: BTreeSet<String>) -> Search {
    Search { labels: format!("{APP_LABEL}={label}"), kinds, namespaces, is_whole: false }
}

/// A kind that the app is known to have must answer, unless the identity may not ask.
async fn search(unit: &Unit, search: &Search) -> Result<Vec<Object>, Diagnostic> {
    let found = unit.search(search).await.map_err(unsearchable)?;
    match found.unsearched.into_iter().find(|(_, error)| search.kinds.is_some() && !error.is_denied()) {
        Some((kind, error)) => Err(Diagnostic::new(format!("cannot look for the app's objects among {kind}: {error}"))),
        None => Ok(found.objects),
    }
}

fn unsearchable(error: Error) -> Diagnostic {
    Diagnostic::new(format!("cannot look for the app's objects: {error}"))
}

/// What may not be read counts as absent: if that matters, the executor's own read fails and says so.
async fn read(unit: &Unit, targets: &[Target]) -> Result<Live, Diagnostic> {
    let mut live = Live::new();
    for (target, answer) in targets.iter().zip(unit.read(targets).await) {
        match answer {
            Ok(found) => live.extend(found.map(|object| (target.id.clone(), object))),
            Err(Error::UnknownKind { .. }) => {}
            Err(error) if error.is_denied() => {}
            Err(error) => return Err(Diagnostic::new(format!("{}: cannot be read: {error}", target.id))),
        }
    }
    Ok(live)
}
