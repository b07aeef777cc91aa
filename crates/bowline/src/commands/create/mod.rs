//! `bowline create`

mod helm_release;
mod kustomization;
pub(super) mod secret;
mod source_bucket;
mod source_chart;
mod source_git;
mod source_helm;
mod source_oci;
mod tenant;

use std::collections::BTreeMap;

use anyhow::{bail, ensure};
use bowline_api::{DecodeError, Duration, Spec};
use bowline_manifest::Object;
use serde_json::{Value, json};

use crate::flags::Misuse;
use crate::globals::Globals;
use crate::kinds::{HELM_RELEASES, KUSTOMIZATIONS, Kind, SOURCES};
use crate::resource::Resource;
use crate::session::Session;
use crate::{output, wait};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    what: What,
    /// The time between two runs
    #[arg(long, global = true, value_name = "DURATION", default_value = "1m")]
    interval: Duration,
    /// Labels for the resource
    #[arg(long, global = true, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label)]
    label: Vec<(String, String)>,
    /// Print the resource and leave the cluster alone
    #[arg(long, global = true)]
    export: bool,
}

#[derive(clap::Subcommand)]
enum What {
    /// Create or update a source
    #[command(visible_aliases = SOURCES.aliases)]
    Source {
        #[command(subcommand)]
        kind: Source,
        /// The time allowed for one fetch [default: 60s]
        #[arg(long, global = true, value_name = "DURATION")]
        fetch_timeout: Option<Duration>,
    },
    /// Create or update a Kustomization
    #[command(visible_aliases = KUSTOMIZATIONS.word.aliases)]
    Kustomization(kustomization::Args),
    /// Create or update a HelmRelease
    #[command(visible_aliases = HELM_RELEASES.word.aliases)]
    Helmrelease(helm_release::Args),
    /// Create or update a Secret with credentials
    #[command(subcommand)]
    Secret(secret::Secret),
    /// Create or update the namespaces, account and role bindings of a tenant
    Tenant(tenant::Args),
}

#[derive(clap::Subcommand)]
enum Source {
    /// Create or update a GitRepository
    Git(source_git::Args),
    /// Create or update a Bucket
    Bucket(source_bucket::Args),
    /// Create or update a HelmRepository
    Helm(source_helm::Args),
    /// Create or update a HelmChart
    Chart(source_chart::Args),
    /// Create or update an OCIRepository
    Oci(source_oci::Args),
}

pub(super) fn label(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}

/// The value of `spec.timeout`, whose schema has no hours. Zero stands for the default.
fn fetch_timeout(flag: Option<Duration>) -> anyhow::Result<Option<Duration>> {
    ensure!(
        flag.is_none_or(|timeout| timeout < Duration::from_secs(3600)),
        Misuse("--fetch-timeout must be less than an hour".into())
    );
    Ok(flag.filter(|timeout| !timeout.to_std().is_zero()))
}

/// What the flags of one kind amount to.
struct Draft {
    kind: &'static Kind,
    name: String,
    spec: Value,
    /// The data of the Secret that `spec.secretRef` names, to be made first.
    credentials: BTreeMap<&'static str, String>,
}

impl Draft {
    fn new(kind: &'static Kind, name: &str, spec: &impl Spec) -> anyhow::Result<Self> {
        let fields = spec.unsupported();
        ensure!(fields.is_empty(), Misuse(DecodeError::Unsupported { fields }.to_string()));
        Ok(Self { kind, name: name.to_owned(), spec: serde_json::to_value(spec)?, credentials: BTreeMap::new() })
    }
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let draft = match &args.what {
        What::Source { kind: Source::Git(git), fetch_timeout } => git.draft(args.interval, *fetch_timeout)?,
        What::Source { kind: Source::Oci(oci), fetch_timeout } => oci.draft(args.interval, *fetch_timeout)?,
        What::Source { kind: Source::Bucket(bucket), fetch_timeout } => bucket.draft(args.interval, *fetch_timeout)?,
        What::Source { kind: Source::Helm(helm), fetch_timeout } => helm.draft(args.interval, *fetch_timeout)?,
        What::Source { kind: Source::Chart(chart), fetch_timeout } => chart.draft(args.interval, *fetch_timeout)?,
        What::Kustomization(kustomization) => kustomization.draft(args.interval)?,
        What::Helmrelease(release) => release.draft(args.interval)?,
        What::Tenant(tenant) => return tenant.run(args, globals),
        What::Secret(secret) => return secret.run(args, globals),
    };
    let metadata = json!({"name": draft.name, "namespace": globals.namespace_or_default()?});
    let api = draft.kind.api;
    let mut wanted = Object::new(
        json!({"apiVersion": api.api_version(), "kind": api.kind, "metadata": metadata, "spec": draft.spec}),
    )?;
    for (key, value) in &args.label {
        wanted.set_label(key, value);
    }
    if args.export {
        if !draft.credentials.is_empty() {
            bail!(Misuse(
                "--export prints no credentials, so it cannot take a password, a key or a certificate; \
                 put them in a Secret and name it with --secret-ref"
                    .into()
            ));
        }
        return output::print_documents([wanted.json()]);
    }
    Session::run(globals, async |session| {
        let existing = session.find(draft.kind, &wanted.id()).await?;
        if existing.as_ref().is_some_and(|existing| existing.object.is_terminating()) {
            bail!("{} is being deleted; create it again once it has gone", wanted.id());
        }
        if !draft.credentials.is_empty() {
            let metadata = json!({"name": draft.spec["secretRef"]["name"], "namespace": metadata["namespace"]});
            let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": draft.credentials});
            let secret = session.apply(&Object::new(secret)?).await?;
            output::success(format_args!("{} applied", secret.id()));
        }
        let (written, outcome) = match existing {
            Some(existing) => (session.merge(&existing, update(&existing.object, &wanted)).await?, "updated"),
            None => (Resource { kind: draft.kind, object: session.create(&wanted).await? }, "created"),
        };
        output::success(format_args!("{} {outcome}", wanted.id()));
        wait::until_ready(session, &written).await
    })
}

/// A merge patch that replaces the whole spec, whoever wrote it, and adds the labels.
///
/// It also asks for a run, since new credentials alone leave the generation, and so the old verdict, as they were.
fn update(existing: &Object, wanted: &Object) -> Value {
    let spec = replacing(&existing.json()["spec"], &wanted.json()["spec"]);
    wait::with_request(json!({"metadata": wanted.json()["metadata"], "spec": spec}))
}

/// `new`, with a null for each field that only `old` has.
fn replacing(old: &Value, new: &Value) -> Value {
    let (Some(old), Some(new)) = (old.as_object(), new.as_object()) else { return new.clone() };
    let mut patch = new.clone();
    for (key, old) in old {
        patch.insert(key.clone(), new.get(key).map_or(Value::Null, |new| replacing(old, new)));
    }
    patch.into()
}
