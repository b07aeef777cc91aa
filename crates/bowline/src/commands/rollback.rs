//! `bowline rollback`

use anyhow::{Context, bail};
use bowline_api::names::condition::{READY, ROLLBACK_REFUSED, ROLLED_BACK};
use bowline_api::names::reason;
use bowline_dialects::rollback::{HEAD, PREVIOUS};
use bowline_plan::marks::ROLLBACK_TO;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::globals::Globals;
use crate::named::Named;
use crate::output;
use crate::resource::Resource;
use crate::session::Session;
use crate::wait::{self, NO_CONTROLLER, Poll, Verdict};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The unit, such as kustomization/apps
    #[arg(value_name = "KIND/NAME", required = true, num_args = 1..=2)]
    unit: Vec<String>,
    /// A number or revision from `bowline history`, or the start of a hash [default: the last healthy one before]
    #[arg(long, value_name = "REVISION", value_parser = target)]
    to: Option<String>,
}

/// The revision of an App with several sources has spaces, which the annotation cannot carry.
fn target(text: &str) -> Result<String, &'static str> {
    match text {
        HEAD => Err("`bowline resume` returns a unit to its source's head"),
        _ if text.is_empty() || text.contains(char::is_whitespace) => Err("give one word, such as the deploy's number"),
        _ => Ok(text.to_owned()),
    }
}

/// Adds a request for a rollback, or for its end, to a merge patch.
pub(crate) fn with_target(mut patch: Value, target: &str) -> Value {
    patch["metadata"]["annotations"][ROLLBACK_TO] = format!("{target} {}", Timestamp::now()).into();
    patch
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    Named::parse_all(&args.unit)?;
    Session::run(globals, async |session| {
        let resource = Named::unit(&args.unit, session).await?;
        roll_back(session, &resource, args.to.as_deref().unwrap_or(PREVIOUS)).await
    })
}

/// Asks for the rollback, and waits until it is applied and healthy.
pub(crate) async fn roll_back(session: &Session, resource: &Resource, target: &str) -> anyhow::Result<()> {
    resource.refuse_suspended()?;
    let patch = with_target(resource.with_request(json!({}), false), target);
    let requested = session.merge(resource, patch).await?;
    let outcome = await_answer(session, &requested).await;
    if let Err(error) = withdraw(session, &requested).await {
        output::warning(format_args!("the annotation {ROLLBACK_TO} stays: {error:#}"));
    }
    outcome
}

async fn await_answer(session: &Session, requested: &Resource) -> anyhow::Result<()> {
    let (id, token) = (requested.id(), requested.request());
    let refusal = |it: &Resource| it.condition(ROLLBACK_REFUSED).filter(|it| it.reason == reason::ROLLBACK_REQUESTED);
    let earlier_refusal = refusal(requested);
    output::waiting(format_args!("waiting for {id}"));
    let mut poll = Poll::new(session);
    loop {
        let resource = session.find(requested.kind, &id).await?;
        let resource = resource.with_context(|| format!("{id} was deleted during the wait"))?;
        let (verdict, message) = (wait::verdict(&resource, token.as_deref()), resource.readiness().message);
        let is_fresh = earlier_refusal.is_none() || verdict != Verdict::Pending;
        if let Some(refusal) = refusal(&resource).filter(|_| is_fresh) {
            bail!("{id}: {}", refusal.message);
        }
        let has_succeeded = resource.condition(READY).is_some_and(|ready| ready.reason == reason::ROLLED_BACK);
        match (verdict, resource.condition(ROLLED_BACK)) {
            (Verdict::Pending, _) => {}
            (_, Some(pin)) if has_succeeded => {
                output::success(format_args!("{id}: {}", pin.message));
                return Ok(());
            }
            (_, Some(_)) => bail!("{id} is pinned, but the rollback is not complete: {message}"),
            (_, None) => bail!("{id} is not rolled back, or its source has moved since: {message}"),
        }
        if !poll.again().await {
            match resource.condition(ROLLED_BACK) {
                Some(_) => bail!("timed out waiting for {id}, whose status says {message:?}"),
                None => bail!("timed out waiting for {id}, so the request is withdrawn; {NO_CONTROLLER}"),
            }
        }
    }
}

/// The pin is in the ledger. A request that was left open would take effect when nobody expects it.
async fn withdraw(session: &Session, requested: &Resource) -> anyhow::Result<()> {
    let latest = session.find(requested.kind, &requested.id()).await?;
    let is_ours = |it: &Resource| it.object.annotation(ROLLBACK_TO) == requested.object.annotation(ROLLBACK_TO);
    if let Some(latest) = latest.filter(is_ours) {
        session.merge(&latest, json!({"metadata": {"annotations": {ROLLBACK_TO: null}}})).await?;
    }
    Ok(())
}
