//! `bowline kapp deploy`.

use std::time::Duration;

use bowline_controller::kapp::Planner;
use bowline_plan::{PackedObject, Redactor};
use jiff::Timestamp;

use super::change::{self, Change};
use super::flags::{DEPLOY, Shared};
use super::{AppArgs, files};
use crate::globals::Globals;
use crate::output;
use crate::session::Session;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    app: AppArgs,
    /// A file, a folder, a URL, or - for standard input
    #[arg(short, long = "file", required = true, value_name = "PATH", value_delimiter = ',')]
    files: Vec<String>,
    #[command(flatten)]
    change: change::Args,
    #[command(flatten)]
    shared: Shared<DEPLOY>,
}

pub(super) fn run(args: &Args, is_confirmed: bool, globals: &Globals) -> anyhow::Result<()> {
    let (mut app, options) = (args.app.app(args.change.prev_app.as_deref(), globals)?, &args.shared.0);
    let objects = files::read(&args.files, globals.time_limit().unwrap_or(Duration::from_hours(24)))?;
    Session::run(globals, async |session| {
        let mut local = change::open(session, &app).await?;
        if let Some(mut former) = change::open_former(session, &app, &local).await? {
            if options.diff.run {
                std::mem::swap(&mut local, &mut former);
                app.name.clone_from(&local.id.name);
            } else {
                if !is_confirmed {
                    output::confirm(format_args!("Rename the app {} to {}?", former.id.name, app.name), "--yes")?;
                }
                local.unit.succeed(&former.id.kind, "kapp", |ledger| ledger.unit == former.id).await?;
                local = change::open(session, &app).await?;
            }
        }
        objects.iter().for_each(|object| local.secrets.merge(&Redactor::for_object(object)));
        local.options.webhook_wait = options.apply_timeout;
        let packed = objects.iter().map(PackedObject::of).collect();
        let deployment = Planner::default().deploy(&mut local.unit, &app, options, &packed, Timestamp::now()).await?;
        if deployment.follows_logs {
            output::warning("the logs of Pods are not shown; `kubectl logs` has them");
        }
        let change = Change {
            graph: &deployment.graph,
            label: &deployment.label,
            masks: &deployment.masks,
            deployment: Some(&deployment),
            is_retirement: false,
            records: &deployment.records,
            options,
        };
        change.make(&mut local, &app, &args.change, is_confirmed).await
    })
}
