//! `bowline reconcile`

use anyhow::{Context, bail};
use serde_json::json;

use crate::flags::Misuse;
use crate::globals::Globals;
use crate::kinds::Kind;
use crate::operands::{OfKind, One};
use crate::resource::Resource;
use crate::session::Session;
use crate::wait;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    target: OfKind<One>,
    /// Fetch the resource's source first
    #[arg(long, global = true)]
    with_source: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let OfKind { kind, args: One { name } } = &args.target;
    if args.with_source && kind.source.is_none() {
        bail!(Misuse(format!("--with-source does not apply: a {} has no source", kind.api.kind)));
    }
    Session::run(globals, async |session| {
        let resource = session.get(kind, &session.namespace, name).await?;
        resource.refuse_suspended()?;
        if args.with_source {
            let id = resource.source().with_context(|| format!("{} has no readable spec.sourceRef", resource.id()))?;
            let kind = Kind::of(&id)
                .with_context(|| format!("this release of Bowline does not implement sources of kind {}", id.kind))?;
            let source = session.get(kind, &id.namespace, &id.name).await?;
            source.refuse_suspended()?;
            reconcile(session, &source).await?;
        }
        reconcile(session, &resource).await
    })
}

async fn reconcile(session: &Session, resource: &Resource) -> anyhow::Result<()> {
    let requested = session.merge(resource, wait::with_request(json!({}))).await?;
    wait::until_ready(session, &requested).await
}
