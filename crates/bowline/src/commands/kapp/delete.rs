//! `bowline kapp delete`.

use bowline_controller::kapp::planned_removal;

use super::change::{self, Change};
use super::flags::{DELETE, Shared};
use super::{AppArgs, absence};
use crate::globals::Globals;
use crate::output;
use crate::session::Session;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    app: AppArgs,
    #[command(flatten)]
    change: change::Args,
    #[command(flatten)]
    shared: Shared<DELETE>,
}

pub(super) fn run(args: &Args, is_confirmed: bool, globals: &Globals) -> anyhow::Result<()> {
    let (app, options) = (args.app.app(args.change.prev_app.as_deref(), globals)?, &args.shared.0);
    Session::run(globals, async |session| {
        let local = change::open(session, &app).await?;
        let mut local = change::open_former(session, &app, &local).await?.unwrap_or(local);
        let removal = planned_removal(&mut local.unit, &app, options).await?;
        let has_objects =
            local.ledger().entries.values().any(|it| !matches!(it.state, bowline_plan::State::Orphan { .. }));
        if removal.records.is_empty() && !has_objects && !local.exists() {
            // As with kapp, a script may delete an app that was never deployed.
            output::warning(absence(&app));
            return Ok(());
        }
        if let Some(problem) = &removal.warning {
            output::warning(format_args!("the objects go in the default order: {problem}"));
        }
        if !removal.is_whole {
            output::warning(format_args!("the app {} stays, with the objects that the filters leave out", app.name));
        }
        let change = Change {
            graph: &removal.graph,
            label: &removal.label,
            masks: &removal.masks,
            deployment: None,
            is_retirement: removal.is_whole,
            records: &removal.records,
            options,
        };
        change.make(&mut local, &app, &args.change, is_confirmed).await
    })
}
