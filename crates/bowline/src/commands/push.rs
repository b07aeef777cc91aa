//! `bowline push artifact`

use std::collections::BTreeMap;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use bowline_api::names::ORIGIN_REVISION;
use bowline_manifest::{Tree, TreePath};
use bowline_source::{Artifact, FolderLinks, OciReference, PackedFolder};
use clap::builder::NonEmptyStringValueParser;
use jiff::Timestamp;
use serde_json::json;

use crate::flags::Misuse;
use crate::globals::Globals;
use crate::output::{self, Format};
use crate::registry::{RegistryFlags, artifact_url};

pub(super) const SOURCE: &str = "org.opencontainers.image.source";
const CREATED: &str = "org.opencontainers.image.created";

const IGNORED: &str = ".git/,.gitignore,.gitmodules,.gitattributes,*.jpg,*.jpeg,*.gif,*.png,*.wmv,*.flv,*.tar.gz,*.zip";

#[derive(clap::Subcommand)]
pub(crate) enum What {
    /// Pack a folder or a file, and upload it to an OCI registry
    Artifact(Args),
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to, as oci://REGISTRY/PATH[:TAG]
    url: String,
    /// The folder or file to pack; - is standard input
    #[arg(short = 'f', long)]
    path: PathBuf,
    /// Where the files come from, such as the Git repository's address
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    source: String,
    /// The revision that they come from, such as main@sha1:HASH
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    revision: String,
    /// A further annotation of the manifest
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = super::create::label)]
    annotations: Vec<(String, String)>,
    /// Patterns, as in .gitignore, of files to leave out
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', default_value = IGNORED)]
    ignore_paths: Vec<String>,
    /// Patterns that follow those of --ignore-paths
    #[arg(long, value_name = "PATTERN", value_delimiter = ',')]
    add_ignore_paths: Vec<String>,
    /// Pack what symbolic links point to, in place of leaving them out
    #[arg(long)]
    resolve_symlinks: bool,
    /// Date the artifact at 1970, so that the same files give the same digest
    #[arg(long)]
    reproducible: bool,
    /// Print the artifact's address and digest
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    registry: RegistryFlags,
}

pub(crate) fn run(What::Artifact(args): &What, globals: &Globals) -> anyhow::Result<()> {
    let (address, reference) = artifact_url(&args.url)?;
    let OciReference::Tag(tag) = reference.unwrap_or_default() else {
        bail!(Misuse("the digest follows from the files, so end the URL with a tag".into()));
    };
    let annotations = args.annotations()?;
    let artifact = Artifact { tree: Arc::new(args.files()?) };
    if args.output.is_none() {
        let files = output::count(artifact.tree.iter().count(), "file");
        output::waiting(format_args!("pushing {files} to {address}:{tag}"));
    }
    let digest = args.registry.with_remote(&address, globals, |remote| remote.push(&tag, &artifact, &annotations))?;
    let Some(format) = args.output else {
        output::success(format_args!("artifact successfully pushed to {address}@{digest}"));
        return Ok(());
    };
    let url = format!("oci://{address}@{digest}");
    output::print_value(&json!({"url": url, "repository": address.to_string(), "tag": tag, "digest": digest}), format)
}

impl Args {
    fn annotations(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let created = if self.reproducible { Timestamp::UNIX_EPOCH } else { Timestamp::now() };
        let own = [(CREATED, &format!("{created:.0}")), (SOURCE, &self.source), (ORIGIN_REVISION, &self.revision)];
        let mut annotations = BTreeMap::from(own.map(|(key, value)| (key.to_owned(), value.clone())));
        annotations.extend(self.annotations.iter().cloned());
        ensure!(
            annotations.get(CREATED).is_some_and(|time| time.parse::<Timestamp>().is_ok()),
            Misuse(format!("the annotation {CREATED} must be a time such as 2025-01-31T12:00:00Z"))
        );
        Ok(annotations)
    }

    /// An empty artifact is refused: whatever follows it would delete all that it has deployed.
    fn files(&self) -> anyhow::Result<Tree> {
        if self.path == Path::new("-") {
            let mut content = Vec::new();
            io::stdin().read_to_end(&mut content).context("cannot read standard input")?;
            ensure!(!content.trim_ascii().is_empty(), "standard input is empty, so nothing was pushed");
            return Ok(Tree::from_iter([(TreePath::parse("stdin.yaml")?, content.into())]));
        }
        let ignore = [&self.ignore_paths[..], &self.add_ignore_paths].concat();
        let links = if self.resolve_symlinks { FolderLinks::Follow } else { FolderLinks::Skip };
        let PackedFolder { tree, skipped } =
            PackedFolder::read(&self.path, &ignore, links).context("cannot pack --path")?;
        for path in skipped {
            let hint = if path.is_symlink() { "; --resolve-symlinks packs its target" } else { "" };
            output::warning(format_args!("{} is left out, since it is not a regular file{hint}", path.display()));
        }
        let folder = self.path.display();
        ensure!(tree.iter().next().is_some(), "{folder} has no file that is not ignored, so nothing was pushed");
        Ok(tree)
    }
}
