//! `bowline resume`

use anyhow::bail;
use bowline_dialects::rollback::{self, Request};

use crate::globals::Globals;
use crate::operands::{Many, OfKind};
use crate::resource::Resource;
use crate::session::Session;
use crate::{flags, output, wait};

#[derive(clap::Args)]
#[command(mut_arg("wait", flags::switch))]
pub(crate) struct Args {
    #[command(subcommand)]
    target: OfKind<Many>,
    /// Resume every resource of the kind in the namespace
    #[arg(long, global = true)]
    all: bool,
    /// Wait until the resources are ready [default: only when one name is given]
    #[arg(long, global = true)]
    wait: Option<bool>,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    args.target.args.check_against_all(args.all)?;
    Session::run(globals, async |session| {
        // All are resumed before the first wait, because one may depend on another.
        let mut resumed = Vec::new();
        for resource in session.select(&args.target).await? {
            resumed.push(resume(session, &resource).await?);
        }
        if !args.wait.unwrap_or(args.target.args.names.len() == 1) {
            return Ok(());
        }
        if let [only] = resumed.as_slice() {
            return wait::until_ready(session, only).await;
        }
        let mut failures = 0;
        for resource in &resumed {
            if let Err(error) = wait::until_ready(session, resource).await {
                output::failure(format_args!("{error:#}"));
                failures += 1;
            }
        }
        if failures > 0 {
            bail!("{failures} of {} did not become ready", resumed.len());
        }
        Ok(())
    })
}

/// Also ends a rollback. Returns the resource as written, and does not wait.
pub(crate) async fn resume(session: &Session, resource: &Resource) -> anyhow::Result<Resource> {
    let mut patch = resource.with_request(resource.suspension(false)?, false);
    // A request that is still open would start a rollback afterwards.
    if rollback::is_shown_on(&resource.object) || Request::of(&resource.object).is_some() {
        patch = super::rollback::with_target(patch, rollback::HEAD);
    }
    let resumed = session.merge(resource, patch).await?;
    output::success(format_args!("{} resumed", resource.id()));
    Ok(resumed)
}
