//! Deploying a unit from the command line, through the engine and with no controller.

mod approved;
mod diff;
mod report;

use std::sync::Arc;

use anyhow::Context;
use bowline_cluster::{Cluster, LedgerStore};
use bowline_engine::{Depth, Engine, Mode, Options, RunOptions, Traces, Unit};
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::registry::{Activity, Attempt, Edition, UnitResource};
use bowline_plan::{
    Access, Disposal, Entry, Graph, Ledger, Lineage, Outcome, Preview, Redactor, State, UnitId, command_line,
};
use bowline_source::RemoteBases;
use tokio::sync::mpsc;

pub(crate) use self::approved::delete_approved;
pub(crate) use self::diff::{diff, without_bookkeeping};
pub(crate) use self::report::{check_outcome, check_preview, describe};
use crate::session::explain;

/// One command-line unit, open. Nothing is stored before `execute`.
pub(crate) struct Local {
    engine: Engine,
    pub(crate) unit: Unit,
    pub(crate) id: UnitId,
    /// What must not be printed.
    pub(crate) secrets: Redactor,
    pub(crate) options: RunOptions,
}

impl Local {
    /// With `traces`, a missing ledger is rebuilt from the marks in the cluster, which lists every kind.
    pub(crate) async fn open(
        cluster: &Cluster,
        id: UnitId,
        traces: Option<&Traces>,
        remote_bases: Option<RemoteBases>,
    ) -> anyhow::Result<Self> {
        let options =
            Options { mode: Mode::CommandLine, namespace: id.namespace.clone(), remote_bases, ..Options::default() };
        let started = Engine::start(cluster.clone(), options).await.map_err(explain);
        let purpose = || format!("cannot read the ledgers, which are Secrets in namespace {}", id.namespace);
        let engine = started.with_context(purpose)?.engine;
        let mut unit = engine.unit(&id);
        unit.open(Some(Access::default()), traces).await.with_context(|| format!("cannot open {id}"))?;
        let options = RunOptions { depth: Depth::Everything, ..RunOptions::default() };
        Ok(Self { engine, unit, id, secrets: Redactor::default(), options })
    }

    pub(crate) fn ledger(&self) -> Arc<Ledger> {
        self.unit.ledger()
    }

    /// Whether the unit has been deployed, and not deleted since.
    pub(crate) fn exists(&self) -> bool {
        let ledger = self.ledger();
        ledger.retirement.is_none() && (ledger.claims.inputs.is_some() || !ledger.entries.is_empty())
    }

    /// Makes the graph's objects the ones that the unit wants. `revision` names them in the ledger.
    pub(crate) async fn claim(&mut self, graph: &Graph, revision: &str) {
        let resource = UnitResource::of_command_line();
        let content = Digest::of_parts(graph.applies().map(|step| step.desired.digest));
        let edition = Edition { origin: Digest::of(self.id.to_string()), revision: revision.to_owned(), content };
        let incarnation = resource.incarnation.clone();
        self.unit.revive(&incarnation.uid, &Lineage { source: self.id.clone(), path: String::new() });
        self.engine.update(|registry| registry.observe_unit(&self.id, Some(resource)));
        let attempt = Attempt { incarnation, edition, succeeded: true, sightings: Default::default() };
        self.unit.claim(attempt, content, Some((graph, content)), Activity::Deploying).await;
    }

    /// Makes the unit want nothing, so that its ledger goes with the last of its objects.
    pub(crate) fn retire(&mut self) {
        self.engine.update(|registry| registry.observe_unit(&self.id, None));
        self.unit.retire(Disposal::Delete);
    }

    /// What `execute` would do, after `claim` or `retire`.
    pub(crate) async fn preview(&self, graph: &Graph) -> Preview {
        self.unit.preview(graph, self.ledger().retirement, &self.options).await
    }

    /// Runs the graph, after `claim` or `retire`, and prints its progress.
    pub(crate) async fn execute(&mut self, graph: &Graph) -> Outcome {
        let (sender, mut progress) = mpsc::unbounded_channel();
        let options = RunOptions { progress: Some(sender), ..self.options.clone() };
        let run = async {
            let options = options;
            self.unit.execute(graph, &options).await
        };
        let print = async {
            while let Some(news) = progress.recv().await {
                report::progress(&news, &self.secrets);
            }
        };
        let (outcome, ()) = tokio::join!(run, print);
        self.forget_what_was_handed_over().await;
        outcome
    }

    /// No process looks after the other units' ledgers, so the one that takes an object strikes it from them.
    async fn forget_what_was_handed_over(&self) {
        let own = self.ledger();
        if !own.entries.keys().any(|id| self.engine.read(|registry| registry.is_shared(&self.id, id))) {
            return;
        }
        let is_taken = |id: &ObjectId, state: &State| {
            let is_mine = |entry: &Entry| entry.state.is_in_force() && entry.state.uid() == state.uid();
            !state.is_in_force() && own.entries.get(id).is_some_and(is_mine)
        };
        let others = LedgerStore::find(self.engine.cluster(), Some(&self.id.namespace)).await.unwrap_or_default();
        for stored in others.into_iter().filter(|it| command_line::is_unit(&it.unit)) {
            let Ok(mut ledger) = stored.ledger else { continue };
            if ledger.entries.extract_if(.., |id, entry| is_taken(id, &entry.state)).count() == 0 {
                continue;
            }
            // An entry that stays is only listed as an orphan for longer: the object's marks keep it from being deleted.
            let _ = match ledger.is_spent() {
                true => stored.store.remove(&stored.receipt).await,
                false => stored.store.save(&ledger, Some(&stored.receipt)).await.map(drop),
            };
        }
    }
}
