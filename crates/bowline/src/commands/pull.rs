//! `bowline pull artifact`

use std::path::PathBuf;

use anyhow::{Context, ensure};
use bowline_api::names::ORIGIN_REVISION;
use bowline_source::PackedFolder;

use super::push::SOURCE;
use crate::globals::Globals;
use crate::output;
use crate::registry::{RegistryFlags, artifact_url};
use crate::table::one_line;

#[derive(clap::Subcommand)]
pub(crate) enum What {
    /// Download an artifact from an OCI registry, and unpack its first layer
    Artifact(Args),
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The artifact, as oci://REGISTRY/PATH[:TAG] or oci://REGISTRY/PATH@DIGEST
    url: String,
    /// The folder to unpack into, which must exist
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    registry: RegistryFlags,
}

pub(crate) fn run(What::Artifact(args): &What, globals: &Globals) -> anyhow::Result<()> {
    let (address, reference) = artifact_url(&args.url)?;
    let folder = args.output.display();
    ensure!(args.output.is_dir(), "--output {folder} is not a folder; create it first");
    output::waiting(format_args!("pulling artifact from {address}"));
    let (digest, manifest, tree) = args.registry.with_remote(&address, globals, |remote| {
        let digest = remote.resolve(&reference.unwrap_or_default())?.digest;
        let manifest = remote.manifest(digest)?;
        let layer = remote.layer(&manifest, None)?;
        Ok((digest, manifest, remote.unpack(&layer)?))
    })?;
    PackedFolder::write(&tree, &args.output).context("cannot unpack the artifact")?;
    for (label, key) in [("source", SOURCE), ("revision", ORIGIN_REVISION)] {
        if let Some(value) = manifest.annotations.get(key) {
            output::success(format_args!("{label} {}", one_line(value)));
        }
    }
    output::success(format_args!("digest {address}@{digest}"));
    output::success(format_args!("artifact content extracted to {folder}"));
    Ok(())
}
