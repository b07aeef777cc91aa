//! `bowline list artifacts`

use bowline_api::names::ORIGIN_REVISION;
use bowline_source::{OciAddress, OciReference};

use super::push::SOURCE;
use crate::flags::Misuse;
use crate::globals::Globals;
use crate::output;
use crate::registry::RegistryFlags;
use crate::table::Table;

#[derive(clap::Subcommand)]
pub(crate) enum What {
    /// Show the tags of a repository in an OCI registry, with their digests and origins
    Artifacts(Args),
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The repository, as oci://REGISTRY/PATH
    url: String,
    /// Only the tags in this range of versions
    #[arg(long, value_name = "RANGE")]
    filter_semver: Option<String>,
    /// Only the tags that match this regular expression
    #[arg(long, value_name = "PATTERN")]
    filter_regex: Option<String>,
    #[command(flatten)]
    registry: RegistryFlags,
}

pub(crate) fn run(What::Artifacts(args): &What, globals: &Globals) -> anyhow::Result<()> {
    let address = OciAddress::parse(&args.url).map_err(|error| Misuse(error.to_string()))?;
    let rows: Vec<_> = args.registry.with_remote(&address, globals, |remote| {
        let tags = remote.tags(args.filter_semver.as_deref(), args.filter_regex.as_deref())?;
        let row = |tag: String| {
            let name = format!("{address}:{tag}");
            let digest = remote.resolve(&OciReference::Tag(tag))?.digest;
            let mut annotations = remote.manifest(digest)?.annotations;
            let [source, revision] = [SOURCE, ORIGIN_REVISION].map(|key| annotations.remove(key).unwrap_or_default());
            Ok(vec![name, digest.to_string(), source, revision])
        };
        tags.into_iter().rev().map(row).collect()
    })?;
    if rows.is_empty() {
        let filtered = args.filter_semver.is_some() || args.filter_regex.is_some();
        output::warning(format_args!("{address} has no tag{}", if filtered { " that passes the filters" } else { "" }));
    }
    Table::new(Some(vec!["ARTIFACT", "DIGEST", "SOURCE", "REVISION"])).print(rows)
}
