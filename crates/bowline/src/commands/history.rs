//! `bowline history`

use anyhow::Context;
use bowline_plan::history::{Deploy, Fitness, History};
use serde_json::{Value, json};

use super::get::shorten_hashes;
use crate::globals::Globals;
use crate::ledgers::Ledgers;
use crate::named::Named;
use crate::output::{self, Format};
use crate::session::Session;
use crate::table::Table;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The unit, such as kustomization/apps
    #[arg(value_name = "KIND/NAME", required = true, num_args = 1..=2)]
    unit: Vec<String>,
    /// Print data instead of a table
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    Named::parse_all(&args.unit)?;
    Session::run(globals, async |session| {
        let resource = Named::unit(&args.unit, session).await?;
        let id = resource.id();
        let ledgers = Ledgers::read(session).await?.of_units(|unit| *unit == id);
        ledgers.check()?;
        let ledger = ledgers.iter().find(|ledger| ledger.resource.as_deref() == Some(resource.object.uid()));
        let history =
            &ledger.with_context(|| format!("found no ledger of {id}: no controller has run it yet"))?.history;
        if let Some(format) = args.output {
            let deploys: Vec<_> = history.deploys.iter().map(|deploy| to_json(history, deploy)).collect();
            return output::print_value(&json!({"unit": id, "rollback": rollback(history), "items": deploys}), format);
        }
        if history.deploys.is_empty() {
            output::warning(format_args!("{id} has no deploy on record; its status says why"));
        }
        let rows = history.deploys.iter().map(|deploy| row(history, deploy)).collect();
        Table::new(Some(vec!["NUMBER", "REVISION", "DEPLOYED", "RESULT", "STATE"])).print(rows)?;
        if let Some(pin) = &history.pin {
            let cause = pin.failure.as_ref().map_or("on request".to_owned(), |it| format!("after a failure: {it}"));
            let head = shorten_hashes(&pin.head_revision);
            output::warning(format_args!("{id} is not at its source's head, {head}: it was rolled back {cause}"));
        }
        Ok(())
    })
}

/// A rollback undoes all that is newer than its deploy.
fn is_current(history: &History, deploy: &Deploy) -> bool {
    history.deploys.iter().find(|it| !it.undone) == Some(deploy)
}

pub(crate) fn result(deploy: &Deploy) -> &'static str {
    match deploy.fitness {
        Fitness::Progressing => "Unknown",
        Fitness::Healthy => "Healthy",
        Fitness::Unhealthy => "Unhealthy",
        Fitness::Failed => "Failed",
    }
}

pub(crate) fn state(history: &History, deploy: &Deploy) -> &'static str {
    match is_current(history, deploy) {
        true if history.pin.is_some() => "Pinned",
        true => "Current",
        false if deploy.undone => "Undone",
        false => "Superseded",
    }
}

fn row(history: &History, deploy: &Deploy) -> Vec<String> {
    let (revision, time) = (shorten_hashes(deploy.revision()), format!("{:.0}", deploy.time));
    vec![deploy.number.to_string(), revision, time, result(deploy).into(), state(history, deploy).into()]
}

fn to_json(history: &History, deploy: &Deploy) -> Value {
    json!({
        "number": deploy.number,
        "revision": deploy.revision(),
        "deployedAt": format!("{:.0}", deploy.time),
        "result": result(deploy),
        "state": state(history, deploy),
    })
}

fn rollback(history: &History) -> Option<Value> {
    let pin = history.pin.as_ref()?;
    let since = format!("{:.0}", pin.since);
    Some(json!({"to": pin.number, "head": pin.head_revision, "since": since, "failure": pin.failure}))
}
