//! `bowline reconcile`

use std::collections::BTreeSet;

use anyhow::{Context, bail, ensure};
use bowline_api::names::{REQUESTED_AT, RESET_AT};
use bowline_manifest::ObjectId;
use serde_json::json;

use crate::flags::Misuse;
use crate::globals::Globals;
use crate::kinds::{EXTERNAL, GENERATORS, HELM_RELEASES, KLUCTL_DEPLOYMENTS, Kind};
use crate::operands::{OfKind, One};
use crate::resource::Resource;
use crate::session::Session;
use crate::{output, wait};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    target: OfKind<One>,
    #[command(flatten)]
    how: How,
}

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct How {
    /// Fetch the resource's source first
    #[arg(long, global = true)]
    pub(crate) with_source: bool,
    /// Deploy a HelmRelease or a KluctlDeployment even if nothing has changed, or its retries are used up
    #[arg(long, global = true)]
    pub(crate) force: bool,
    /// Forget a HelmRelease's failures, so that it is tried again
    #[arg(long, global = true)]
    pub(crate) reset: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let OfKind { kind, args: One { name } } = &args.target;
    if args.how.with_source && kind.source.is_none() && ![EXTERNAL.api, GENERATORS.api].contains(&kind.api) {
        bail!(Misuse(format!("--with-source does not apply: a {} has no source", kind.api.kind)));
    }
    if kind.api != HELM_RELEASES.api && (args.how.reset || (args.how.force && kind.api != KLUCTL_DEPLOYMENTS.api)) {
        bail!(Misuse("--force and --reset apply only to a HelmRelease, and --force to a KluctlDeployment".into()));
    }
    Session::run(globals, async |session| {
        let resource = session.get(kind, &session.namespace, name).await?;
        request(session, &resource, args.how).await
    })
}

/// Asks for a run, and waits for its outcome.
pub(crate) async fn request(session: &Session, resource: &Resource, how: How) -> anyhow::Result<()> {
    let kind = resource.kind;
    resource.refuse_suspended()?;
    ensure!(!resource.is_foreign(), "{} is not Bowline's to run; ask the controller that makes it", resource.id());
    if how.with_source {
        ensure!(
            kind.source.is_none() || !kind.is_of_flux() || resource.source().is_some(),
            "{} has no readable spec.sourceRef",
            resource.id()
        );
        reconcile_sources(session, resource, &mut BTreeSet::from([resource.id()])).await?;
    }
    let mut patch = resource.with_request(json!({}), how.force);
    if how.reset {
        let annotations = &mut patch["metadata"]["annotations"];
        annotations[RESET_AT] = annotations[REQUESTED_AT].clone();
    }
    wait::until_ready(session, &session.merge(resource, patch).await?).await
}

/// Each source comes after those that it is generated from, and once.
async fn reconcile_sources(
    session: &Session,
    resource: &Resource,
    seen: &mut BTreeSet<ObjectId>,
) -> anyhow::Result<()> {
    for id in resource.source().into_iter().chain(resource.inputs()) {
        if !seen.insert(id.clone()) {
            continue;
        }
        let kind = Kind::of(&id)
            .with_context(|| format!("this release of Bowline does not implement sources of kind {}", id.kind))?;
        let source = session.get(kind, &id.namespace, &id.name).await?;
        source.refuse_suspended()?;
        Box::pin(reconcile_sources(session, &source, seen)).await?;
        match source.is_foreign() {
            true => output::warning(format_args!("{id} is taken as it is, since another controller makes it")),
            false => reconcile(session, &source).await?,
        }
    }
    Ok(())
}

async fn reconcile(session: &Session, resource: &Resource) -> anyhow::Result<()> {
    let requested = session.merge(resource, wait::with_request(json!({}))).await?;
    wait::until_ready(session, &requested).await
}
