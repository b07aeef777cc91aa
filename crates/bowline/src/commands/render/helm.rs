//! `bowline render helm`, which prints what `helm template` prints.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bowline_helm::{Action, Chart, KubeVersion, Listing, Options, Rendered, Set, Values};
use bowline_manifest::{Answer, DiskFiles, Files, Host, Query};
use clap::{Arg, ArgAction};
use serde_json::Value;

use crate::flags::{Misuse, refused};
use crate::output;

/// The flags of `helm template` that serve repositories, plugins and clusters.
const REFUSED: [&str; 19] = [
    "ca-file",
    "cert-file",
    "debug",
    "dependency-update",
    "enable-dns",
    "key-file",
    "keyring",
    "kube-context",
    "pass-credentials",
    "password",
    "plain-http",
    "post-renderer",
    "post-renderer-args",
    "registry-config",
    "repo",
    "repository-config",
    "username",
    "validate",
    "verify",
];

/// Switches that `helm template` shares with `helm install`. They change nothing there either.
const INERT: [&str; 11] = [
    "create-namespace",
    "devel",
    "disable-openapi-validation",
    "force-conflicts",
    "force-replace",
    "replace",
    "rollback-on-failure",
    "server-side",
    "skip-crds",
    "take-ownership",
    "wait-for-jobs",
];

fn inert(name: &'static str) -> Arg {
    Arg::new(name).long(name).hide(true).action(ArgAction::Append)
}

#[derive(clap::Args)]
#[command(
    args = REFUSED.map(refused),
    args = INERT.map(|name| inert(name).action(ArgAction::SetTrue)),
    args = [inert("description"), inert("labels").short('l'), inert("version")],
    arg = inert("wait").num_args(0..=1).require_equals(true),
    arg = inert("dry-run").num_args(0..=1).require_equals(true).value_parser(["client"]),
)]
pub(super) struct Args {
    /// The release's name, which may be left out, and a chart's directory or .tgz
    #[arg(value_name = "[NAME] CHART", required = true, num_args = 1..=2)]
    operands: Vec<String>,
    #[command(flatten)]
    values: ValueFlags,
    /// The version that .Capabilities.KubeVersion gives
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// API versions to add to .Capabilities.APIVersions
    #[arg(short, long, value_name = "LIST", value_delimiter = ',')]
    api_versions: Vec<String>,
    /// Set .Release.IsUpgrade in place of .Release.IsInstall
    #[arg(long)]
    is_upgrade: bool,
    /// Print the files of crds/ too
    #[arg(long)]
    include_crds: bool,
    /// Leave out hooks
    #[arg(long)]
    no_hooks: bool,
    /// Leave out tests
    #[arg(long)]
    skip_tests: bool,
    /// Do not check the values against values.schema.json
    #[arg(long)]
    skip_schema_validation: bool,
    /// Print only what these templates give
    #[arg(short, long, value_name = "PATTERN", conflicts_with = "output_dir")]
    show_only: Vec<String>,
    /// Write a file for each template below this directory
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Put the release's name in the paths below --output-dir
    #[arg(long)]
    release_name: bool,
    /// A template that gives the release's name
    #[arg(long, value_name = "TEMPLATE")]
    name_template: Option<String>,
    /// Use the name release-name, as when NAME is left out
    #[arg(short, long)]
    generate_name: bool,
}

/// They apply in the order of the fields, whatever their order on the command line.
#[derive(clap::Args)]
struct ValueFlags {
    /// A file of values, or - for standard input
    #[arg(short = 'f', long, value_name = "FILE", value_delimiter = ',')]
    values: Vec<String>,
    /// Set values to JSON
    #[arg(long, value_name = "KEY=JSON,...")]
    set_json: Vec<String>,
    /// Set values
    #[arg(long, value_name = "KEY=VALUE,...")]
    set: Vec<String>,
    /// Set values to strings
    #[arg(long, value_name = "KEY=VALUE,...")]
    set_string: Vec<String>,
    /// Set values to the content of files
    #[arg(long, value_name = "KEY=FILE,...")]
    set_file: Vec<String>,
    /// Set one value to a string, commas and all
    #[arg(long, value_name = "KEY=VALUE")]
    set_literal: Vec<String>,
}

pub(super) fn run(args: &Args, namespace: Option<&str>) -> Result<()> {
    let options = args.options(namespace)?;
    let host = Offline(DiskFiles::new("/")?);
    let target = args.operands.last().map_or("", String::as_str);
    let path = (host.0.locate(target))
        .with_context(|| format!("cannot open {target} (a chart must be a local directory or .tgz)"))?;
    let chart = Chart::load(&host.0, &path).with_context(|| format!("cannot load {target}"))?;
    if chart.metadata().deprecated {
        output::warning("this chart is deprecated");
    }
    let rendered = bowline_helm::render(&host, &chart, &options)?;
    rendered.warnings.iter().for_each(output::warning);
    let listing = Listing { include_crds: args.include_crds, skip_hooks: args.no_hooks, skip_tests: args.skip_tests };
    let written = match &args.output_dir {
        Some(folder) => write_each(folder, args.release_name.then_some(&options.release_name), listing, &rendered),
        None if args.show_only.is_empty() => print(listing, &rendered),
        None => output::print(bowline_helm::show_only(&listing.text(&rendered)?, &args.show_only)?),
    };
    // The process is about to end.
    std::mem::forget((chart, rendered));
    written
}

impl Args {
    fn options(&self, namespace: Option<&str>) -> Result<Options> {
        let mut options = Options {
            action: if self.is_upgrade { Action::Upgrade } else { Action::Install },
            values: self.values.read()?,
            skip_schema_validation: self.skip_schema_validation,
            ..Options::default()
        };
        match (&self.operands[..], &self.name_template) {
            ([name, _], None) if !self.generate_name => options.release_name.clone_from(name),
            ([_, _], _) => return Err(Misuse("give NAME, --generate-name or --name-template, not two".into()).into()),
            (_, Some(template)) => options.release_name = bowline_helm::release_name_from(template)?,
            (_, None) => {}
        }
        let from_environment = || std::env::var("HELM_NAMESPACE").ok().filter(|name| !name.is_empty());
        if let Some(namespace) = namespace.map(String::from).or_else(from_environment) {
            options.namespace = namespace;
        }
        if let Some(version) = &self.kube_version {
            options.capabilities.kube_version = KubeVersion::parse(version).context("--kube-version")?;
        }
        options.capabilities.api_versions.extend_from_slice(&self.api_versions);
        Ok(options)
    }
}

impl ValueFlags {
    fn read(&self) -> Result<Values> {
        let mut values = Values::default();
        for file in &self.values {
            values.merge(Values::parse(file, &read(file)?)?);
        }
        let read_text = |file: &str| {
            let content = read(file).map_err(|error| format!("{error:#}"))?;
            String::from_utf8(content).map_err(|_| format!("{file} is not UTF-8; encode it as base64 first"))
        };
        for (flag, all, syntax) in [
            ("--set-json", &self.set_json, Set::Json),
            ("--set", &self.set, Set::Typed),
            ("--set-string", &self.set_string, Set::String),
            ("--set-file", &self.set_file, Set::File(&read_text)),
            ("--set-literal", &self.set_literal, Set::Literal),
        ] {
            all.iter().try_for_each(|assignments| values.set(assignments, syntax)).context(flag)?;
        }
        Ok(values)
    }
}

fn read(file: &str) -> Result<Vec<u8>> {
    ensure!(!file.contains("://"), "values cannot be read from a URL; download the file first");
    if file.trim() != "-" {
        return fs::read(file).with_context(|| format!("cannot read {file}"));
    }
    let mut content = Vec::new();
    io::stdin().read_to_end(&mut content).context("cannot read standard input")?;
    Ok(content)
}

fn print(listing: Listing, rendered: &Rendered) -> Result<()> {
    const BATCH_BYTES: usize = 64 << 10;
    let (mut batch, mut printed) = (String::new(), Ok(()));
    listing.write(rendered, |piece| {
        if batch.len() + piece.len() < BATCH_BYTES {
            batch.push_str(piece);
        } else if printed.is_ok() {
            printed = output::print(&batch).and_then(|()| output::print(piece));
            batch.clear();
        }
    })?;
    printed.and_then(|()| output::print(batch))
}

/// As in Helm, the CRDs stay outside the release's own directory.
fn write_each(folder: &Path, release: Option<&String>, listing: Listing, rendered: &Rendered) -> Result<()> {
    let (mut files, mut report) = (BTreeMap::<PathBuf, String>::new(), String::new());
    for (source, text) in listing.documents(rendered)? {
        let release = release.filter(|_| rendered.crds.iter().all(|crd| crd.source != source));
        let file = release.map_or_else(|| folder.to_owned(), |release| folder.join(release)).join(source);
        report += &format!("wrote {}\n", file.display());
        *files.entry(file).or_default() += &format!("---\n# Source: {source}\n{text}\n");
    }
    for (file, text) in files {
        let written = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, text));
        written.with_context(|| format!("cannot write {}", file.display()))?;
    }
    output::print(report + "\n")
}

/// The disk, and the empty cluster that `helm template` pretends to.
pub(super) struct Offline(pub(super) DiskFiles);

impl Host for Offline {
    fn files(&self) -> &dyn Files {
        &self.0
    }

    fn query(&self, _: &Query) -> Answer<Value> {
        Answer::Absent
    }
}
