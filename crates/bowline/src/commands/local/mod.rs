//! What `build` and `diff` share: one unit, and the local files that stand in for its source.

mod files;
mod unit;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use bowline_api::{GIT_REPOSITORY, SERVED_KINDS, ServedKind};
use bowline_dialects::{flux, kapp};
use bowline_manifest::{Object, ObjectId};
use serde_json::{Value, json};

pub(super) use self::unit::Local;
use crate::flags::{self, Misuse};
use crate::kinds::{HELM_RELEASES, KUSTOMIZATIONS, Kind};
use crate::operands::{namespace_name, object_name};

#[derive(clap::Subcommand)]
pub(super) enum Target {
    /// A Kustomization, from a local folder
    #[command(visible_alias = "ks")]
    Kustomization(KustomizationArgs),
    /// A HelmRelease, from its own chart or a local one
    #[command(visible_alias = "hr")]
    Helmrelease(ReleaseArgs),
}

#[derive(clap::Args)]
#[command(mut_args = with_switches)]
pub(super) struct KustomizationArgs {
    /// The resource's name
    #[arg(value_parser = object_name)]
    name: String,
    /// The local folder that stands for spec.path
    #[arg(long, value_name = "DIR")]
    path: PathBuf,
    /// A file with the Kustomization, in place of the cluster's
    #[arg(long, value_name = "FILE")]
    kustomization_file: Option<PathBuf>,
    /// Files of that folder to leave out, as in .gitignore
    #[arg(long, value_name = "PATTERN,...", value_delimiter = ',')]
    ignore_paths: Vec<String>,
    /// Fail for every variable without a value, also for one that only the cluster has
    #[arg(long)]
    pub(super) strict_substitute: Option<bool>,
    /// Go on into the Kustomizations that it declares
    #[arg(short, long)]
    pub(super) recursive: bool,
    /// Take the files of sources from folders
    #[arg(long, value_name = "KIND/NAMESPACE/NAME=DIR,...", value_delimiter = ',')]
    local_sources: Vec<LocalSource>,
    /// Every build is made in memory, so this has no other value
    #[arg(long, hide = true)]
    in_memory_build: Option<bool>,
}

fn with_switches(arg: clap::Arg) -> clap::Arg {
    if ["strict_substitute", "in_memory_build"].contains(&arg.get_id().as_str()) { flags::switch(arg) } else { arg }
}

#[derive(clap::Args)]
pub(super) struct ReleaseArgs {
    /// The resource's name
    #[arg(value_parser = object_name)]
    name: String,
    /// The folder of a chart to use in place of the source's
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// A file with the HelmRelease, and perhaps its sources and values, in place of the cluster's
    #[arg(long, value_name = "FILE")]
    helmrelease_file: Option<PathBuf>,
    /// Take the files of sources from folders
    #[arg(long, value_name = "KIND/NAMESPACE/NAME=DIR,...", value_delimiter = ',')]
    local_sources: Vec<LocalSource>,
}

#[derive(Clone)]
struct LocalSource {
    source: ObjectId,
    folder: PathBuf,
}

impl FromStr for LocalSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (source, folder) = text.split_once('=').filter(|(_, folder)| !folder.is_empty()).unwrap_or_default();
        let [kind, namespace, name] = source.split('/').collect::<Vec<_>>()[..] else {
            return Err("expected KIND/NAMESPACE/NAME=DIR".into());
        };
        const KINDS: [&str; 4] = ["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"];
        let kind = SERVED_KINDS.iter().find(|it| KINDS.contains(&it.kind) && it.kind.eq_ignore_ascii_case(kind));
        let kind = kind.ok_or_else(|| format!("the kind must be one of {}", KINDS.join(", ")))?;
        Ok(Self { source: kind.id(&namespace_name(namespace)?, &object_name(name)?), folder: folder.into() })
    }
}

impl Target {
    pub(super) fn kind(&self) -> &'static Kind {
        match self {
            Self::Kustomization(_) => &KUSTOMIZATIONS,
            Self::Helmrelease(_) => &HELM_RELEASES,
        }
    }

    pub(super) fn name(&self) -> &str {
        let (Self::Kustomization(KustomizationArgs { name, .. }) | Self::Helmrelease(ReleaseArgs { name, .. })) = self;
        name
    }

    pub(super) fn kustomization(&self) -> Option<&KustomizationArgs> {
        match self {
            Self::Kustomization(args) => Some(args),
            Self::Helmrelease(_) => None,
        }
    }

    /// Fails for a flag that needs the unit's file, if there is none.
    pub(super) fn require_file(&self, flag: &str) -> Result<(), Misuse> {
        let needs = || Misuse(format!("{flag} needs --{}-file", self.kind().word.name));
        self.file().map(drop).ok_or_else(needs)
    }

    fn file(&self) -> Option<&Path> {
        match self {
            Self::Kustomization(args) => args.kustomization_file.as_deref(),
            Self::Helmrelease(args) => args.helmrelease_file.as_deref(),
        }
    }

    /// Checks what can be without a cluster, and reads the unit's file: the unit, and what goes with it.
    pub(super) fn read_file(&self, namespace: &str) -> Result<Option<(Object, Vec<Object>)>> {
        let (path, sources) = match self {
            Self::Kustomization(args) if args.in_memory_build == Some(false) => {
                bail!(Misuse("this release of Bowline does not implement --in-memory-build=false".into()))
            }
            Self::Kustomization(args) => (Some(&args.path), &args.local_sources),
            Self::Helmrelease(args) => (args.path.as_ref(), &args.local_sources),
        };
        if let Some(folder) = path.into_iter().chain(sources.iter().map(|it| &it.folder)).find(|it| !it.is_dir()) {
            bail!(Misuse(format!("{} is not a folder", folder.display())));
        }
        let Some(file) = self.file() else { return Ok(None) };
        let content =
            std::fs::read(file).map_err(|error| Misuse(format!("cannot read {}: {error}", file.display())))?;
        let mut objects = kapp::read(&file.to_string_lossy(), content)?;
        for object in objects.iter_mut().filter(|object| object.namespace().is_empty()) {
            object.set_metadata("namespace", Some(namespace.into()));
        }
        let id = self.kind().api.id(namespace, self.name());
        let unit = objects.iter().find(|object| object.id() == id).cloned();
        let unit =
            unit.with_context(|| format!("{} has no {id}; check the name, and the namespace (-n)", file.display()))?;
        let is_read = |id: &ObjectId| {
            ServedKind::of(id).is_some_and(ServedKind::is_source) || id.is("", "ConfigMap") || id.is("", "Secret")
        };
        objects.retain(|object| {
            self.kustomization().is_none() && is_read(&object.id()) && object.json()["sops"].is_null()
        });
        Ok(Some((self.completed(unit)?, objects.into_iter().map(flux::without_string_data).collect())))
    }

    /// A file may leave to its parent's patches what the API requires, and `flux` does without that.
    fn completed(&self, unit: Object) -> Result<Object> {
        let mut defaults = vec![("interval", json!("10m"))];
        if self.kustomization().is_some() {
            let source = json!({"kind": GIT_REPOSITORY.kind, "name": "flux-system"});
            defaults.extend([("prune", json!(false)), ("sourceRef", source)]);
        }
        let mut json = unit.into_json();
        if let Some(spec) = json.get_mut("spec").and_then(Value::as_object_mut) {
            defaults.into_iter().for_each(|(field, value)| _ = spec.entry(field).or_insert(value));
        }
        Ok(Object::new(json)?)
    }

    /// Reads the folders, and points the unit at them.
    pub(super) fn localise(&self, (resource, companions): (Object, Vec<Object>)) -> Result<Local> {
        let mut local = Local { resource, companions, files: BTreeMap::new(), has_local_chart: false };
        let (Self::Kustomization(KustomizationArgs { local_sources, .. })
        | Self::Helmrelease(ReleaseArgs { local_sources, .. })) = self;
        let mapped = |source: &ObjectId| local_sources.iter().rfind(|it| it.source == *source).map(|it| &*it.folder);
        match self {
            Self::Kustomization(args) => local.take_folder(args, mapped)?,
            Self::Helmrelease(ReleaseArgs { path: Some(chart), .. }) => local.take_chart(chart, mapped)?,
            Self::Helmrelease(_) => {}
        }
        for LocalSource { source, folder } in local_sources.iter().rev() {
            if !local.files.contains_key(source) {
                local.files.insert(source.clone(), files::read(folder)?);
            }
        }
        Ok(local)
    }
}
