//! `bowline kluctl helm-pull`

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bowline_kluctl::ChartPull;
use bowline_manifest::{Host, TreePath};
use bowline_source::PackedFolder;

use super::checkout::Checkout;
use super::credentials::CredentialFlags;
use super::project::remotes;
use crate::globals::Globals;
use crate::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The project's directory [default: the current one]
    #[arg(long, value_name = "DIR")]
    project_dir: Option<PathBuf>,
    #[command(flatten)]
    credentials: CredentialFlags,
}

pub(super) fn run(args: &Args, globals: &Globals) -> Result<()> {
    globals.warn_of_unused_namespace("charts are pulled into the project");
    let checkout = Checkout::find(args.project_dir.as_deref())?;
    let remotes = remotes(&args.credentials, globals)?;
    let host = remotes.host(&checkout.files);
    let pulls = bowline_kluctl::charts_to_pull(&host, &checkout.project)?;
    if pulls.is_empty() {
        let project = checkout.root.join(checkout.project.as_str());
        output::warning(format_args!("no helm-chart.yaml below {} has a chart to pull", project.display()));
    }
    let mut failures = 0;
    for chart in &pulls {
        match pull(chart, &host, &checkout.root) {
            Ok(()) => output::success(format_args!("{} pulled", chart.directory)),
            Err(error) => {
                output::failure(format_args!("{error:#}"));
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{} not pulled, and no old version removed", output::count(failures, "chart"));
    remove_other_versions(&pulls, &checkout.root)
}

/// The copy that is there stays until the new one has arrived.
fn pull(chart: &ChartPull, host: &dyn Host, root: &Path) -> Result<()> {
    let tree = chart.source.fetch(host).map_err(|error| error.at(chart.position.clone()))?;
    remove(root, &chart.directory)?;
    let placed = tree.iter().map(|(path, bytes)| Ok((chart.directory.join(path.as_str())?, bytes.clone())));
    PackedFolder::write(&placed.collect::<Result<_>>()?, root)
        .with_context(|| format!("cannot write {}", chart.directory))
}

fn remove_other_versions(pulls: &[ChartPull], root: &Path) -> Result<()> {
    for parent in pulls.iter().filter_map(|chart| chart.directory.parent()).collect::<BTreeSet<_>>() {
        for entry in fs::read_dir(root.join(parent.as_str())).with_context(|| format!("cannot list {parent}"))? {
            let entry = entry?;
            let version = parent.join(&entry.file_name().to_string_lossy())?;
            if entry.path().join("Chart.yaml").is_file() && pulls.iter().all(|chart| chart.directory != version) {
                remove(root, &version)?;
                output::success(format_args!("{version} removed, since nothing uses it"));
            }
        }
    }
    Ok(())
}

/// Nothing is removed through a link, which may lead out of the project.
fn remove(root: &Path, directory: &TreePath) -> Result<()> {
    let folder = root.join(directory.as_str());
    let Ok(real) = fs::canonicalize(&folder) else { return Ok(()) };
    ensure!(real == folder, "cannot replace {directory}: it is, or lies in, a symbolic link; remove that");
    fs::remove_dir_all(&folder).with_context(|| format!("cannot remove {directory}"))
}
