//! `bowline render kustomize`, which prints what `kustomize build` prints.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bowline_kustomize::{HelmOptions, LoadRestriction, Options, Order, RemoteBase, Rendered};
use bowline_manifest::{
    Answer, DiskFiles, Files, Host, Inflation, Object, RemoteChart, RemoteGit, Tree, TreePath, yaml,
};
use bowline_patch::Schemas;
use bowline_source::{ChartRepository, Fetcher, RemoteBases};
use bytes::Bytes;

use super::NO_TIME_LIMIT;
use super::helm::Offline;
use crate::flags::refused;
use crate::globals::Globals;
use crate::output;

const TURNED_OFF: &str = "remote bases are turned off by --no-remote-bases";

/// The flags of `kustomize build` that serve plugins and the helm program, but for `--env`, which has a short form too.
const REFUSED: [&str; 9] = [
    "as-current-user",
    "enable-alpha-plugins",
    "enable-exec",
    "helm-command",
    "helm-debug",
    "mount",
    "network",
    "network-name",
    "stack-trace",
];

#[derive(clap::Args)]
#[command(args = REFUSED.map(refused), arg = refused("env").short('e'))]
pub(super) struct Args {
    /// A directory with a kustomization file, or the URL of one in a Git repository
    #[arg(value_name = "DIR", default_value = ".")]
    target: String,
    /// Whether a kustomization may read files outside its directory
    #[arg(long, value_name = "RULE", default_value = "LoadRestrictionsRootOnly")]
    load_restrictor: Restrictor,
    /// Write to this file, or to a file for each object if it is a directory
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Fail rather than fetch a base, a file or a chart from the network
    #[arg(long)]
    no_remote_bases: bool,
    /// The order of the objects, unless the kustomization has sortOptions
    #[arg(long, value_name = "ORDER", default_value = "legacy")]
    reorder: Reorder,
    /// Add the label app.kubernetes.io/managed-by, as buildMetadata can
    #[arg(long)]
    enable_managedby_label: bool,
    /// Render helmCharts
    #[arg(long)]
    enable_helm: bool,
    /// The Kubernetes version for the charts that give none
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// API versions to add for the charts that give none
    #[arg(long, value_name = "LIST")]
    helm_api_versions: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Restrictor {
    #[value(name = "LoadRestrictionsRootOnly")]
    RootOnly,
    #[value(name = "LoadRestrictionsNone")]
    None,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Reorder {
    Legacy,
    None,
}

pub(super) fn run(args: &Args, globals: &Globals) -> Result<()> {
    globals.warn_of_unused_namespace("the kustomization sets the namespace");
    let timeout = globals.time_limit().unwrap_or(NO_TIME_LIMIT);
    let files = DiskFiles::new("/")?;
    let host = Machine { files, remote: OnceCell::new(), timeout: (!args.no_remote_bases).then_some(timeout) };
    let options = Options {
        load_restriction: match args.load_restrictor {
            Restrictor::RootOnly => LoadRestriction::RootOnly,
            Restrictor::None => LoadRestriction::None,
        },
        order: match args.reorder {
            Reorder::Legacy => Order::Legacy,
            Reorder::None => Order::Fifo,
        },
        managed_by_label: args.enable_managedby_label,
        helm: args.enable_helm.then(|| HelmOptions {
            kube_version: args.helm_kube_version.clone(),
            api_versions: args.helm_api_versions.clone(),
        }),
        display_root: host.files.locate(".").unwrap_or_default(),
        ..Options::default()
    };
    let Rendered { objects, warnings, deprecations } = match RemoteBase::parse(&args.target) {
        Some(remote) => bowline_kustomize::build_remote(&host, &remote, &options)?,
        None => {
            let directory = host.files.locate(&args.target).with_context(|| format!("cannot open {}", args.target))?;
            bowline_kustomize::build(&host, &directory, &options)?
        }
    };
    deprecations.iter().chain(&warnings).for_each(output::warning);
    let written = match &args.output {
        None => output::print(documents(&objects)),
        Some(folder) if folder.is_dir() => write_each(folder, &objects),
        Some(file) => write(file, &documents(&objects)),
    };
    // The process is about to end, and freeing a large render would take a tenth of its time.
    std::mem::forget(objects);
    written
}

fn documents(objects: &[Object]) -> String {
    let mut text = String::new();
    for object in objects {
        text.push_str(if text.is_empty() { "" } else { "---\n" });
        yaml::write_document(&mut text, object.json());
    }
    text
}

fn write(file: &Path, text: &str) -> Result<()> {
    fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}

/// Names each file as kustomize does: by type and name, and by namespace if there are several.
fn write_each(folder: &Path, objects: &[Object]) -> Result<()> {
    fn namespace(object: &Object) -> Option<&str> {
        let name = if object.namespace().is_empty() { "default" } else { object.namespace() };
        (!Schemas::default().is_cluster_scoped(object.api_version(), object.kind())).then_some(name)
    }
    let several = objects.iter().filter_map(namespace).collect::<HashSet<_>>().len() > 1;
    let (mut names, mut taken) = (Vec::new(), HashSet::new());
    for object in objects {
        let id = object.id();
        let parts = [
            namespace(object).filter(|_| several).unwrap_or_default(),
            &id.group,
            object.version(),
            &id.kind,
            &id.name,
        ];
        let name =
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_").to_lowercase() + ".yaml";
        ensure!(
            !name.contains('/') && taken.insert(name.clone()),
            "{id} cannot have the file {name} to itself; write to one file"
        );
        names.push(name);
    }
    names.iter().zip(objects).try_for_each(|(name, object)| write(&folder.join(name), &yaml::to_string(object.json())))
}

fn pull(chart: &RemoteChart, timeout: Duration) -> Result<Tree> {
    let repository = ChartRepository::anonymous(&chart.repository, timeout);
    let archive = Fetcher::default().find_chart(&repository, &chart.name, &chart.version)?.download()?;
    bowline_helm::read_archive(&archive)?
        .into_iter()
        .map(|file| Ok((TreePath::parse(&file.name)?, file.data)))
        .collect()
}

/// The whole disk, and the network if it is allowed.
struct Machine {
    files: DiskFiles,
    /// Made on first use, since most renders need none.
    remote: OnceCell<RemoteBases>,
    /// `None` turns remote bases off.
    timeout: Option<Duration>,
}

impl Machine {
    fn ask<T>(&self, question: impl FnOnce(&RemoteBases) -> Answer<T>) -> Answer<T> {
        match self.timeout {
            Some(timeout) => question(self.remote.get_or_init(|| RemoteBases::new(Arc::default(), timeout))),
            None => Answer::Unknown(TURNED_OFF.into()),
        }
    }
}

impl Host for Machine {
    fn files(&self) -> &dyn Files {
        &self.files
    }

    fn fetch_git(&self, remote: &RemoteGit) -> Answer<Arc<Tree>> {
        self.ask(|bases| bases.fetch_git(remote))
    }

    fn fetch_url(&self, url: &str) -> Answer<Bytes> {
        self.ask(|bases| bases.fetch_url(url))
    }

    fn fetch_chart(&self, chart: &RemoteChart) -> Answer<Arc<Tree>> {
        let Some(timeout) = self.timeout else { return Answer::Unknown(TURNED_OFF.into()) };
        pull(chart, timeout).map_or_else(|error| Answer::Failed(error.to_string()), |tree| Answer::Found(tree.into()))
    }

    fn inflate(&self, chart: &Inflation<'_>) -> Answer<String> {
        let inflated = bowline_helm::inflate(&Offline(self.files.clone()), chart);
        inflated.map_or_else(|error| Answer::Failed(error.to_string()), Answer::Found)
    }
}
