//! The flags that choose a project and a target, and the way from them to rendered objects.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use bowline_cluster::{Cluster, Connection, Error};
use bowline_dialects::kluctl::{Deployment, Identity};
use bowline_kluctl::{Capabilities, Filter, FixedImage, Options, Project, Rendered, RepoKey, RepoKind};
use bowline_kluctl_deploy::{Override, Remotes};
use bowline_manifest::yaml;
use bowline_plan::Redactor;
use bowline_secrets::{Decrypting, Mac};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::checkout::Checkout;
use super::credentials::CredentialFlags;
use super::machine::Machine;
use crate::flags::Misuse;
use crate::globals::Globals;
use crate::output;
use crate::session::explain;

#[derive(clap::Args)]
#[command(next_help_heading = "Project")]
pub(super) struct ProjectFlags {
    /// The project's directory [default: the current one]
    #[arg(long, value_name = "DIR")]
    project_dir: Option<PathBuf>,
    /// A file to use in place of the project's .kluctl.yaml
    #[arg(short = 'c', long, value_name = "FILE")]
    project_config: Option<PathBuf>,
    /// An argument. Its value is YAML, or @FILE for the YAML in a file
    #[arg(short, long, value_name = "NAME=VALUE")]
    arg: Vec<String>,
    /// A YAML file of arguments, which win over -a
    #[arg(long, value_name = "FILE")]
    args_from_file: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(
    after_help = "Here --namespace is where the ledger is kept, by default the context's, --context is by default \
                        the target's, and --timeout is 10m.\nEach flag can be a variable, such as KLUCTL_TARGET."
)]
pub(super) struct TargetFlags {
    #[command(flatten)]
    project: ProjectFlags,
    /// The target, if the project has any
    #[arg(short, long, value_name = "NAME")]
    target: Option<String>,
    /// Another name for the target
    #[arg(short = 'T', long, value_name = "NAME")]
    target_name_override: Option<String>,
    /// Another discriminator for the target
    #[arg(long, value_name = "TEXT")]
    discriminator: Option<String>,
    /// What images.get_image gives for an image
    #[arg(short = 'F', long, value_name = "IMAGE[:NAMESPACE[:DEPLOYMENT[:CONTAINER]]]=RESULT")]
    fixed_image: Vec<String>,
    /// A YAML file of fixed images
    #[arg(long, value_name = "FILE")]
    fixed_images_file: Option<PathBuf>,
    /// Use a local folder in place of a Git repository
    #[arg(long, value_name = "HOST/PATH=DIR")]
    local_git_override: Vec<String>,
    /// Use the folders in DIR in place of the Git repositories below a path
    #[arg(long, value_name = "HOST/PATH=DIR")]
    local_git_group_override: Vec<String>,
    /// Use a local folder in place of an OCI repository
    #[arg(long, value_name = "HOST/PATH=DIR")]
    local_oci_override: Vec<String>,
    /// Use the folders in DIR in place of the OCI repositories below a path
    #[arg(long, value_name = "HOST/PATH=DIR")]
    local_oci_group_override: Vec<String>,
    /// Only the items with this tag
    #[arg(short = 'I', long, value_name = "TAG", help_heading = "Filters")]
    include_tag: Vec<String>,
    /// Not the items with this tag
    #[arg(short = 'E', long, value_name = "TAG", help_heading = "Filters")]
    exclude_tag: Vec<String>,
    /// Only the item in this directory of the repository
    #[arg(long, value_name = "DIR", help_heading = "Filters")]
    include_deployment_dir: Vec<String>,
    /// Not the item in this directory of the repository
    #[arg(long, value_name = "DIR", help_heading = "Filters")]
    exclude_deployment_dir: Vec<String>,
    #[command(flatten)]
    credentials: CredentialFlags,
}

pub(super) struct Loaded {
    checkout: Checkout,
    pub(super) project: Project,
    args: bowline_kluctl::Args,
}

/// A connection for code that is not async.
pub(super) struct Link {
    runtime: Runtime,
    pub(super) cluster: Cluster,
    context: String,
    /// Where the ledger is kept.
    pub(super) namespace: String,
    limit: Duration,
}

/// A target that is rendered for its cluster.
pub(super) struct Ready {
    pub(super) link: Link,
    pub(super) deployment: Deployment,
    pub(super) identity: Identity,
    /// Whether the identity is the same in any other checkout.
    pub(super) has_remote: bool,
    pub(super) secrets: Redactor,
}

/// Kluctl's default is longer than that of Bowline's other commands.
pub(super) fn time_limit(globals: &Globals) -> Duration {
    match globals.timeout {
        None => Duration::from_mins(10),
        Some(_) => globals.time_limit().unwrap_or(Duration::from_hours(24 * 365)),
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}

impl ProjectFlags {
    pub(super) fn load(&self) -> Result<Loaded> {
        let (checkout, args) = (Checkout::find(self.project_dir.as_deref())?, self.args()?);
        let config =
            self.project_config.as_ref().map(|file| read(file).map(|it| (file.to_string_lossy(), it))).transpose()?;
        let config = config.as_ref().map(|(name, bytes)| (name.as_ref(), bytes.as_slice()));
        let host = Machine { checkout: &checkout, link: None, secrets: Default::default() };
        let project = Project::load(&host, &checkout.project, config, args.clone())?;
        Ok(Loaded { checkout, project, args })
    }

    fn args(&self) -> Result<bowline_kluctl::Args> {
        let mut args = bowline_kluctl::Args::new();
        for text in &self.arg {
            let (name, value) = text.split_once('=').ok_or_else(|| Misuse("--arg takes NAME=VALUE".into()))?;
            let value = match value.strip_prefix('@') {
                Some(file) => yaml::decode(file, &read(file.as_ref())?)?.into_owned(),
                None => value.strip_prefix('\\').filter(|rest| rest.starts_with('@')).unwrap_or(value).to_owned(),
            };
            bowline_kluctl::set_arg(&mut args, name, &value).map_err(|error| Misuse(error.to_string()))?;
        }
        for file in &self.args_from_file {
            for (document, position) in yaml::parse_json(&file.to_string_lossy(), &read(file)?)? {
                match document {
                    Value::Object(more) => bowline_kluctl::merge_args(&mut args, more),
                    Value::Null => {}
                    _ => anyhow::bail!("{position}: the arguments must be a mapping from names to values"),
                }
            }
        }
        Ok(args)
    }
}

impl TargetFlags {
    pub(super) fn load(&self) -> Result<Loaded> {
        self.project.load()
    }

    pub(super) fn connection(&self, loaded: &Loaded, globals: &Globals) -> Result<Connection> {
        let own = loaded.project.target(self.target.as_deref())?.context.clone().filter(|name| !name.is_empty());
        Ok(Connection { context: globals.context.clone().or(own), ..globals.connection() })
    }

    pub(super) fn ready(&self, globals: &Globals) -> Result<Ready> {
        let loaded = self.load()?;
        let link = Link::open(&self.connection(&loaded, globals)?, globals)?;
        let (rendered, secrets) = self.render(&loaded, Some(&link), link.capabilities()?, globals)?;
        let settled = link.run(bowline_kluctl_deploy::settle(&link.cluster, rendered, self.filter()))?;
        let deployment = settled.map_err(|error| anyhow!(secrets.redact(&error.to_string())))?;
        let shared_name = loaded.checkout.shared_name();
        let has_remote = shared_name.is_some();
        let project = shared_name.unwrap_or_else(|| loaded.checkout.local_name());
        let identity = Identity::new(project, deployment.target(), &loaded.args);
        Ok(Ready { link, deployment, identity, has_remote, secrets })
    }

    pub(super) fn render(
        &self,
        loaded: &Loaded,
        link: Option<&Link>,
        capabilities: Capabilities,
        globals: &Globals,
    ) -> Result<(Rendered, Redactor)> {
        let options = Options {
            target: self.target.clone(),
            target_name_override: self.target_name_override.clone(),
            context: link.map(|link| link.context.clone()).unwrap_or_default(),
            discriminator: self.discriminator.clone(),
            images: self.images()?,
            filter: self.filter(),
            capabilities,
        };
        let remotes = Remotes { overrides: self.overrides()?, ..remotes(&self.credentials, globals)? };
        let machine = Machine { checkout: &loaded.checkout, link, secrets: Default::default() };
        let rendered = loaded
            .project
            .render(&Decrypting::new(&remotes.host(&machine), crate::sops::keys(), Mac::Verify), &options);
        let secrets = machine.secrets.take();
        let rendered = rendered.map_err(|error| anyhow!(secrets.redact(&error.to_string())))?;
        if !options.filter.is_empty() && rendered.objects().next().is_none() {
            output::warning("the filters leave no object to render; `render --print-all` shows the tags as labels");
        }
        Ok((rendered, secrets))
    }

    pub(super) fn filter(&self) -> Filter {
        Filter {
            include_tags: self.include_tag.clone(),
            exclude_tags: self.exclude_tag.clone(),
            include_directories: self.include_deployment_dir.clone(),
            exclude_directories: self.exclude_deployment_dir.clone(),
        }
    }

    fn images(&self) -> Result<Vec<FixedImage>> {
        let mut images = match &self.fixed_images_file {
            Some(file) => FixedImage::parse_file(&file.to_string_lossy(), &read(file)?)?,
            None => Vec::new(),
        };
        for text in &self.fixed_image {
            images.push(FixedImage::parse_flag(text).map_err(|error| Misuse(error.to_string()))?);
        }
        Ok(images)
    }

    fn overrides(&self) -> Result<Vec<Override>, Misuse> {
        let flags = [
            (&self.local_git_override, RepoKind::Git, false),
            (&self.local_git_group_override, RepoKind::Git, true),
            (&self.local_oci_override, RepoKind::Oci, false),
            (&self.local_oci_group_override, RepoKind::Oci, true),
        ];
        let parse = |text: &String, kind, is_group| {
            let (key, folder) = text.split_once('=').ok_or_else(|| Misuse("an override is HOST/PATH=DIR".into()))?;
            let key = RepoKey::parse(key, kind).map_err(|error| Misuse(error.to_string()))?;
            Ok(Override { key, is_group, folder: folder.into() })
        };
        flags
            .into_iter()
            .flat_map(|(texts, kind, is_group)| texts.iter().map(move |it| parse(it, kind, is_group)))
            .collect()
    }
}

pub(super) fn remotes(credentials: &CredentialFlags, globals: &Globals) -> Result<Remotes> {
    Ok(Remotes {
        fetcher: Arc::default(),
        timeout: time_limit(globals),
        logins: credentials.logins()?,
        overrides: Vec::new(),
    })
}

impl Link {
    pub(super) fn open(connection: &Connection, globals: &Globals) -> Result<Self> {
        // With a worker, connections and watches are looked after while this thread renders or waits for an answer.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let cluster = runtime.block_on(Cluster::connect(connection))?;
        let context = connection.context_in_use();
        let namespace = globals.namespace.clone().or(context.namespace).unwrap_or_else(|| "default".into());
        Ok(Self { runtime, cluster, context: context.name.unwrap_or_default(), namespace, limit: time_limit(globals) })
    }

    /// Bounds `work` by `--timeout`. The ledger makes it safe to stop at any point.
    pub(super) fn run<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let limit = self.limit;
        let done = self.runtime.block_on(async { tokio::time::timeout(limit, work).await });
        done.map_err(|_| anyhow!("timed out after {limit:?} at {}; --timeout allows more", self.cluster.server()))
    }

    pub(super) fn ask<T>(&self, request: impl Future<Output = Result<T, Error>>) -> Result<T> {
        self.run(request)?.map_err(explain)
    }

    pub(super) fn capabilities(&self) -> Result<Capabilities> {
        let capabilities = self.run(bowline_kluctl_deploy::capabilities(&self.cluster))?;
        capabilities.map_err(|cause| anyhow!("cannot read which kinds the cluster has: {cause}"))
    }
}
