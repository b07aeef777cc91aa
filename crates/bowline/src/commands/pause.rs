//! `bowline pause`

use anyhow::{Context, bail};
use bowline_api::Duration;
use bowline_manifest::Object;
use bowline_plan::marks::{PAUSED_UNTIL, paused_until};
use bowline_plan::{OwnerMark, State};
use jiff::{RoundMode, Timestamp, TimestampRound, Unit};
use serde_json::json;

use crate::flags::Misuse;
use crate::globals::Globals;
use crate::ledgers::Ledgers;
use crate::named::Named;
use crate::output;
use crate::ownership::Ownership;
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The objects, such as deployment/web or Deployment/shop/web
    #[arg(value_name = "KIND/NAME", required = true)]
    objects: Vec<String>,
    /// How long edits may stand, from now
    #[arg(long = "for", value_name = "DURATION")]
    length: Option<Duration>,
    /// End the pause now
    #[arg(long)]
    end: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let named = Named::parse_all(&args.objects)?;
    let length = args.length.map(Duration::to_std);
    if length.is_some() == args.end || length.is_some_and(|length| length.is_zero()) {
        bail!(Misuse("give either a length, such as --for 30m, or --end".into()));
    }
    Session::run(globals, async |session| {
        let catalogue = session.catalogue().await?;
        let mut objects = Vec::new();
        for named in &named {
            objects.push(named.get(session, &catalogue).await?);
        }
        match length {
            Some(length) => begin(session, &objects, length).await,
            None => end(session, &objects).await,
        }
    })
}

async fn begin(session: &Session, objects: &[Object], length: std::time::Duration) -> anyhow::Result<()> {
    // The right to edit an object is enough to pause it: without the ledgers, its marks decide.
    let ledgers = Ledgers::read(session).await.ok();
    for object in objects {
        check_managed(session, ledgers.as_ref(), object).await.context("nothing was paused")?;
    }
    let whole_seconds = TimestampRound::new().smallest(Unit::Second).mode(RoundMode::Ceil);
    let until = Timestamp::now().checked_add(length)?.round(whole_seconds)?;
    for object in objects {
        annotate(session, object, Some(until)).await?;
        let id = object.id();
        output::success(format_args!("{id} is paused until {until}; `bowline pause {id} --end` ends that early"));
    }
    Ok(())
}

async fn check_managed(session: &Session, ledgers: Option<&Ledgers>, object: &Object) -> anyhow::Result<()> {
    let ownership = Ownership::find(session, ledgers, object).await?;
    let (id, unit) = (object.id(), &ownership.unit);
    if let Some(owner) = ownership.owners.last() {
        bail!("{id} is not managed by Bowline itself: it belongs to {owner}, which can be paused");
    }
    match ownership.entry().map(|entry| &entry.state) {
        _ if ownership.has_moved_away => bail!("{id} is not managed any more: {unit} works in another cluster now"),
        Some(State::Orphan { .. }) => bail!("{id} is not managed any more: it is an orphan of {unit}"),
        None if OwnerMark::read(object).is_none() => {
            bail!("{id} is not managed: {unit} declares it, but has not written it")
        }
        _ => Ok(()),
    }
}

async fn end(session: &Session, objects: &[Object]) -> anyhow::Result<()> {
    for object in objects {
        if object.annotation(PAUSED_UNTIL).is_some() {
            annotate(session, object, None).await?;
        }
        match paused_until(object, Timestamp::now()) {
            Some(_) => output::success(format_args!("{} is no longer paused", object.id())),
            None => output::warning(format_args!("{} was not paused", object.id())),
        }
    }
    Ok(())
}

async fn annotate(session: &Session, object: &Object, until: Option<Timestamp>) -> anyhow::Result<()> {
    let patch = json!({"metadata": {"uid": object.uid(), "annotations": {PAUSED_UNTIL: until}}});
    session.merge_object(object, patch).await.map(drop)
}
