//! `bowline version`

use serde_json::json;

use crate::globals::Globals;
use crate::output::{self, Format};
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Leave the cluster alone, and print only this program's version
    #[arg(long)]
    client: bool,
    /// The format to print
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    globals.warn_of_unused_namespace("versions belong to no namespace");
    let mut versions = json!({"bowline": concat!("v", env!("CARGO_PKG_VERSION"))});
    let asked = match args.client {
        true => Ok(()),
        false => Session::run(globals, async |session| {
            versions["kubernetes"] =
                session.request("read the version", session.cluster.server_version()).await?.into();
            Ok(())
        }),
    };
    // The program's own version is worth having even when the cluster does not answer.
    output::print_value(&versions, args.output)?;
    asked.map_err(|error| anyhow::anyhow!("{error:#}; --client leaves the cluster alone"))
}
