//! One command on one target.

use std::collections::HashMap;
use std::time::Duration;

use bowline_cluster::Error;
use bowline_dialects::kluctl::{
    self, Command, CommandResult, Deployment, DiffOptions, Leftovers, Lowering, Options, Reference, Remark, Reporter,
    Stage,
};
use bowline_engine::{RunOptions, Search, Unit};
use bowline_kluctl::Filter;
use bowline_manifest::{Diagnostic, Object, ObjectId};
use bowline_plan::{Disposal, Graph, Ledger, Outcome, Redactor, Target};

pub struct Pass<'a> {
    /// For `Unit::claim`, and not for running.
    pub claims: Graph,
    pub graph: Graph,
    deployment: &'a Deployment,
    command: Command,
    diff: DiffOptions,
}

/// Reads the few live objects that decide what the command does. `is_watched` says whether a controller serves a
/// resource.
pub async fn lower<'a>(
    unit: &Unit,
    deployment: &'a Deployment,
    command: Command,
    options: &Options,
    is_watched: &(dyn Fn(&ObjectId) -> bool + Sync),
) -> Result<Pass<'a>, Diagnostic> {
    let ledger = &unit.ledger();
    let mut lowering = Lowering { deployment, command, options, ledger, is_watched, live: HashMap::new() };
    lowering.live = read(unit, &lowering.to_read()).await?;
    Ok(Pass { claims: lowering.claims(), graph: lowering.graph(), deployment, command, diff: options.diff })
}

/// The graph for a unit that has been retired. What the filter hides is left as orphans.
pub async fn lower_removal(
    unit: &Unit,
    filter: &Filter,
    disposal: Disposal,
    wait: Option<Duration>,
) -> Result<Graph, Diagnostic> {
    let ledger = unit.ledger();
    let must_look = !filter.is_empty() && disposal == Disposal::Delete && unit.access_error().is_none();
    let ids = ledger.entries.keys().filter(|_| must_look);
    let live = read(unit, &ids.map(|id| Target { id: id.clone(), version: None }).collect::<Vec<_>>()).await?;
    let is_hidden = |id: &ObjectId| live.get(id).is_some_and(|live| !filter.selects(live));
    Ok(kluctl::lower_removal(&ledger, |id| if is_hidden(id) { Disposal::Orphan } else { disposal }, wait))
}

async fn read(unit: &Unit, targets: &[Target]) -> Result<HashMap<ObjectId, Object>, Diagnostic> {
    let mut objects = HashMap::new();
    for (Target { id, .. }, read) in targets.iter().zip(unit.read(targets).await) {
        let live = match read {
            // Its CRD is yet to come.
            Err(Error::UnknownKind { .. }) if !unit.ledger().entries.contains_key(id) => None,
            // A deleted unit that has lost its rights must still go, and its run records what it cannot reach.
            Err(error) if error.is_denied() && unit.ledger().retirement.is_some() => None,
            read => read.map_err(|error| Diagnostic::new(format!("cannot read {id}: {error}")))?,
        };
        objects.extend(live.map(|live| (id.clone(), live)));
    }
    Ok(objects)
}

impl Pass<'_> {
    /// What running the graph would do, once the unit has claimed. Nothing is written.
    pub async fn foresee(&self, unit: &Unit, options: &RunOptions, secrets: &Redactor) -> CommandResult {
        let ledger = unit.ledger();
        let preview = unit.preview(&self.graph, ledger.retirement, options).await;
        Reporter::new(self.deployment, self.command, &ledger, secrets).foresee(&preview, self.diff)
    }

    pub fn conclude(
        &self,
        foreseen: CommandResult,
        outcome: &Outcome,
        ledger: &Ledger,
        secrets: &Redactor,
    ) -> CommandResult {
        Reporter::new(self.deployment, self.command, ledger, secrets).conclude(foreseen, outcome)
    }

    /// Lists every kind by the target's labels, and enters what Kluctl itself has left behind as orphans. Returns
    /// warnings of what could not be searched, and of other units with the same discriminator.
    pub async fn find_leftovers(&self, unit: &mut Unit) -> Vec<Remark> {
        let ledger = unit.ledger();
        let warning = |message: String| Remark::new(Stage::Prune, Reference::default(), message);
        let (mut objects, mut unsearched, mut cause) = (Vec::new(), Vec::new(), None);
        for labels in self.deployment.selectors() {
            let search = Search { labels, namespaces: self.deployment.namespaces(&ledger), ..Search::default() };
            match unit.search(&search).await {
                Ok(found) => {
                    objects.extend(found.objects);
                    cause = cause.or(found.unsearched.first().map(|(_, error)| error.to_string()));
                    unsearched.extend(found.unsearched.into_iter().map(|(kind, _)| kind));
                }
                Err(error) => return vec![warning(format!("cannot search for what Kluctl has left behind: {error}"))],
            }
        }
        let Leftovers { orphans, collisions: mut warnings } = self.deployment.leftovers(objects, self.command, &ledger);
        unit.note_orphans(&orphans);
        unsearched.sort();
        unsearched.dedup();
        warnings.extend(cause.map(|cause| {
            warning(format!(
                "these kinds could not be searched for what Kluctl itself has left behind, though what Bowline has \
                 deployed of them is pruned: {}. The first error: {cause}",
                unsearched.join(", ")
            ))
        }));
        warnings
    }
}
