//! `bowline suspend`

use crate::globals::Globals;
use crate::operands::{Many, OfKind};
use crate::output;
use crate::resource::Resource;
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    target: OfKind<Many>,
    /// Suspend every resource of the kind in the namespace
    #[arg(long, global = true)]
    all: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    args.target.args.check_against_all(args.all)?;
    Session::run(globals, async |session| {
        for resource in session.select(&args.target).await? {
            suspend(session, &resource).await?;
        }
        Ok(())
    })
}

pub(crate) async fn suspend(session: &Session, resource: &Resource) -> anyhow::Result<()> {
    session.merge(resource, resource.suspension(true)?).await?;
    output::success(format_args!("{} suspended", resource.id()));
    Ok(())
}
