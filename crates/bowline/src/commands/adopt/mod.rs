//! `bowline adopt`: take a cluster over from Flux, Kluctl or kapp-controller, and hand it back.

mod arguments;
mod coverage;
mod effects;
mod environment;
mod findings;
mod hand_back;
mod lockdown;
mod network;
mod predecessors;
mod report;
mod restarters;
mod survey;
mod take_over;

use std::fmt::Display;

use anyhow::ensure;
use bowline_cluster::{Error, Query};
use bowline_controller::adoption::Adoption;
use bowline_controller::rivals::words;
use bowline_manifest::{GroupKind, Object};
use bowline_plan::Override;
use serde_json::Value;

use self::findings::Findings;
use self::hand_back::HandBack;
use self::survey::Survey;
use crate::globals::Globals;
use crate::installation::Settings;
use crate::output::{self, Format};
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only report what would happen, and exit with 1 if it would be refused
    #[arg(long)]
    dry_run: bool,
    /// Remove Bowline, and start the old controllers again
    #[arg(long, conflicts_with = "Settings")]
    undo: bool,
    /// Go on despite the risks in the report, though never despite an obstacle
    #[arg(long)]
    force: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    silent: bool,
    /// Print the report in this format
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    settings: Settings,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    if !args.undo {
        args.settings.options(&globals.namespace_or_default()?)?;
    }
    Session::run(
        globals,
        async |session| if args.undo { undo(args, session).await } else { adopt(args, session).await },
    )
}

async fn adopt(args: &Args, session: &Session) -> anyhow::Result<()> {
    let survey = Survey::make(session, &args.settings).await?;
    args.print(&report::json(&survey), &report::text(&survey))?;
    if args.may_go_on(&survey.findings, survey.question())? {
        take_over::run(session, &survey).await?;
    }
    Ok(())
}

async fn undo(args: &Args, session: &Session) -> anyhow::Result<()> {
    let plan = HandBack::plan(session).await?;
    args.print(&plan.json(), &plan.text())?;
    if args.may_go_on(&plan.findings, "Remove Bowline and start the old controllers?")? {
        plan.run(session).await?;
    }
    Ok(())
}

impl Args {
    /// A reader that has gone must not pass for a success, so the verdict follows in any case.
    fn print(&self, json: &Value, text: &str) -> anyhow::Result<()> {
        let printed = self.output.map_or_else(|| output::print(text), |format| output::print_value(json, format));
        printed.or_else(|error| if error.is::<output::ClosedPipe>() { Ok(()) } else { Err(error) })
    }

    fn may_go_on(&self, findings: &Findings, question: impl Display) -> anyhow::Result<bool> {
        findings.check(self.force)?;
        if self.dry_run {
            output::success("nothing is in the way; this was a dry run, so nothing has changed");
        } else if !self.silent {
            output::confirm(question, "--silent")?;
        }
        Ok(!self.dry_run)
    }
}

/// The record of the adoption in the session's namespace.
pub(super) async fn record(session: &Session) -> anyhow::Result<Option<Adoption>> {
    session.request("read the adoption's record", Adoption::read(&session.cluster, &session.namespace)).await
}

/// Without Bowline, nothing would serve the cluster while the old controllers are stopped.
pub(super) async fn refuse_abandonment(session: &Session) -> anyhow::Result<()> {
    let changes = record(session).await?.map(|adoption| adoption.changes).unwrap_or_default();
    for change in changes.iter().filter(|change| change.becomes == Override::Stopped) {
        ensure!(
            session.find_object(&change.object).await?.is_none_or(|it| it.json()["spec"]["replicas"] != 0),
            "`adopt` has stopped {}, so nothing has changed; `bowline adopt --undo` removes Bowline and starts it again. \
             To have neither, delete {} first",
            change.object,
            Adoption::id(&session.namespace)
        );
    }
    Ok(())
}

/// Fails unless each of Bowline's Deployments has the flags and variables that an adoption has carried.
pub(super) async fn refuse_lost_settings(session: &Session, deployments: &[&Object]) -> anyhow::Result<()> {
    let adoption = if deployments.is_empty() { None } else { record(session).await? };
    let Some(Adoption { flags, variables, .. }) = adoption else { return Ok(()) };
    for deployment in deployments {
        let containers = items(&deployment.json()["spec"]["template"]["spec"]["containers"]);
        let arguments: Vec<_> = containers.clone().flat_map(words).collect();
        let names: Vec<_> = containers.flat_map(|it| items(&it["env"])).map(|it| text(&it["name"])).collect();
        let flags = flags.iter().filter(|it| !arguments.contains(it)).map(|it| format!("give --controller-arg={it}"));
        let variables = variables.keys().filter(|it| !names.contains(&it.as_str()));
        let remedies: Vec<_> = flags.chain(variables.map(|it| format!("set {it} with a patch"))).collect();
        ensure!(
            remedies.is_empty(),
            "{} would lose what `adopt` has carried over, so nothing has changed; {}",
            deployment.id(),
            remedies.join(", ")
        );
    }
    Ok(())
}

/// A kind that the cluster does not serve has no objects.
async fn list(session: &Session, what: impl Display, query: Query) -> anyhow::Result<Vec<Object>> {
    let listing = async {
        match session.cluster.list(&query).await {
            Err(Error::UnknownKind { .. }) => Ok(Vec::new()),
            listed => listed,
        }
    };
    session.request(format_args!("list {what}"), listing).await
}

/// Every object of a kind, in one namespace or in all.
pub(super) async fn list_kind(
    session: &Session,
    group: &str,
    kind: &str,
    namespace: Option<&str>,
) -> anyhow::Result<Vec<Object>> {
    let query = Query::new(GroupKind::new(group, kind)).namespace(namespace);
    list(session, format_args!("each {kind}"), query).await
}

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
