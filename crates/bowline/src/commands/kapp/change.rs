//! What `deploy` and `delete` share: show the changes, ask, and make them.

use anyhow::{Context, anyhow, ensure};
use bowline_cluster::{Patch, Write};
use bowline_dialects::kapp::{self, App, Deployment, Masks, Options, Records};
use bowline_manifest::{Digest, ObjectId};
use bowline_plan::command_line::{self, KAPP_APP};
use bowline_plan::{Graph, Hold, Prospect};
use serde_json::{Value, json};

use super::plan::Plan;
use crate::deploy::{Local, check_outcome, check_preview};
use crate::flags::ExitWith;
use crate::output;
use crate::session::Session;

#[derive(clap::Args)]
#[group(id = "change")]
pub(super) struct Args {
    /// The name that the app had before
    #[arg(long, value_name = "NAME")]
    pub(super) prev_app: Option<String>,
    /// With --diff-run, exit with 2 if there are no changes and with 3 if there are
    #[arg(long)]
    diff_exit_status: bool,
    /// Exit with 2 if there were no changes and with 3 if there were
    #[arg(long)]
    apply_exit_status: bool,
}

pub(super) async fn open(session: &Session, app: &App) -> anyhow::Result<Local> {
    Local::open(&session.cluster, command_line::unit(KAPP_APP, &app.namespace, &app.name), None, None).await
}

/// The app under its former name, if that is the one that has a ledger.
pub(super) async fn open_former(session: &Session, app: &App, local: &Local) -> anyhow::Result<Option<Local>> {
    let Some(name) = app.former_name.clone().filter(|_| !local.exists()) else { return Ok(None) };
    Ok(Some(open(session, &App { name, ..app.clone() }).await?).filter(Local::exists))
}

pub(super) struct Change<'a> {
    pub(super) graph: &'a Graph,
    pub(super) label: &'a str,
    pub(super) masks: &'a Masks,
    pub(super) deployment: Option<&'a Deployment>,
    pub(super) is_retirement: bool,
    /// kapp's records of the app, whose deletion is no change to its objects.
    pub(super) records: &'a [ObjectId],
    pub(super) options: &'a Options,
}

impl Change<'_> {
    pub(super) async fn make(
        &self,
        local: &mut Local,
        app: &App,
        args: &Args,
        is_confirmed: bool,
    ) -> anyhow::Result<()> {
        self.announce(local).await;
        let preview = local.preview(self.graph).await;
        let plan = Plan::of(&preview, self, &local.ledger());
        if preview.failures.is_empty() {
            plan.print(self)?;
        }
        check_preview(&preview, &local.secrets)?;
        let has_changes = plan.has_changes();
        if !self.options.diff.run {
            if !is_confirmed && (has_changes || self.is_retirement) {
                output::confirm("Continue?", "--yes")?;
            }
            if preview.effects.iter().any(|effect| effect.prospect == Prospect::Hold(Hold::LedgerLost)) {
                self.vouch_for_found_objects(local).await?;
            }
            let outcome = local.execute(self.graph).await;
            if let Err(error) = check_outcome(&local.id, &outcome, &local.secrets) {
                record_failure(local, app).await.unwrap_or_else(|it| output::warning(format_args!("{it:#}")));
                return Err(error);
            }
            output::success("Succeeded");
        }
        let tells_status = args.apply_exit_status || (self.options.diff.run && args.diff_exit_status);
        ensure!(!tells_status, ExitWith(if has_changes { 3 } else { 2 }));
        Ok(())
    }

    async fn announce(&self, local: &mut Local) {
        if self.is_retirement {
            return local.retire();
        }
        let objects = Digest::of_parts(self.graph.applies().map(|step| step.desired.digest));
        local.claim(self.graph, &objects.to_string()).await;
    }

    /// What was found by kapp's label is not deleted on that evidence alone. The user has now seen it listed, so it
    /// becomes the unit's own; unlike an approval, that leaves the other guards in force.
    async fn vouch_for_found_objects(&self, local: &mut Local) -> anyhow::Result<()> {
        let graph = kapp::confirmation(&local.ledger(), self.label);
        local.claim(&graph, "kapp").await;
        let outcome = local.unit.execute(&graph, &local.options).await;
        if !outcome.completed {
            check_outcome(&local.id, &outcome, &local.secrets)?;
        }
        self.announce(local).await;
        Ok(())
    }
}

/// A hold or a conflict fails no step, so the graph may have recorded a success.
async fn record_failure(local: &Local, app: &App) -> anyhow::Result<()> {
    let found = local.unit.read(&Records::places(app)).await.into_iter().flatten().flatten();
    let state = Records::of(app, &found.collect::<Vec<_>>())?.state;
    let Some(state) = state.filter(|state| state.last_change.successful == Some(true)) else { return Ok(()) };
    let mut spec: Value = serde_json::from_str(state.record.json()["data"]["spec"].as_str().unwrap_or_default())?;
    spec.pointer_mut("/lastChange/successful").into_iter().for_each(|successful| *successful = false.into());
    let patch = Patch::Merge(json!({"data": {"spec": spec.to_string()}}));
    let cluster = local.unit.target().map_err(|error| anyhow!("{error}"))?;
    cluster.patch(&state.record, &patch, Write::by("kapp")).await.map(drop).context("cannot record the failure")
}
