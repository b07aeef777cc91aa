//! `bowline tag artifact`

use crate::globals::Globals;
use crate::output;
use crate::registry::{RegistryFlags, artifact_url};

#[derive(clap::Subcommand)]
pub(crate) enum What {
    /// Give an artifact in an OCI registry further tags
    Artifact(Args),
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The artifact, as oci://REGISTRY/PATH[:TAG] or oci://REGISTRY/PATH@DIGEST
    url: String,
    /// A tag to create, or to move
    #[arg(long, required = true, value_delimiter = ',')]
    tag: Vec<String>,
    #[command(flatten)]
    registry: RegistryFlags,
}

pub(crate) fn run(What::Artifact(args): &What, globals: &Globals) -> anyhow::Result<()> {
    let (address, reference) = artifact_url(&args.url)?;
    args.registry.with_remote(&address, globals, |remote| {
        let digest = remote.resolve(&reference.unwrap_or_default())?.digest;
        args.tag.iter().try_for_each(|tag| {
            remote.tag(digest, tag).map(|()| output::success(format_args!("artifact tagged as {address}:{tag}")))
        })
    })
}
