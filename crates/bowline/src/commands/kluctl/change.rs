//! The flags of `bowline kluctl deploy`, `diff`, `prune` and `delete`.

use anyhow::Result;
use bowline_api::Duration;
use bowline_dialects::kluctl::{Command, DiffOptions, OnError, Options};
use bowline_plan::Disposal;

use super::operation::{Consent, Operation};
use super::print::{Destination, Detail};
use super::project::TargetFlags;
use crate::flags::refused;
use crate::globals::Globals;

#[derive(clap::Args)]
pub(super) struct DeployArgs {
    /// Afterwards, delete what the target has deployed and no longer has
    #[arg(long)]
    prune: bool,
    /// Stop at the first error
    #[arg(long)]
    abort_on_error: bool,
    /// Wait neither for hooks and readiness nor for deletions
    #[arg(long)]
    no_wait: bool,
    /// How long to wait for each object
    #[arg(long, value_name = "DURATION", default_value = "5m")]
    readiness_timeout: Duration,
    #[command(flatten)]
    apply: ApplyFlags,
    #[command(flatten)]
    common: RemovalArgs,
}

#[derive(clap::Args)]
pub(super) struct DiffArgs {
    /// Leave out changes to the kluctl.io/tag-* labels
    #[arg(long)]
    ignore_tags: bool,
    /// Leave out changes to labels
    #[arg(long)]
    ignore_labels: bool,
    /// Leave out changes to annotations
    #[arg(long)]
    ignore_annotations: bool,
    /// Leave out changes to tags, the discriminator and the item's directory
    #[arg(long)]
    ignore_kluctl_metadata: bool,
    #[command(flatten)]
    apply: ApplyFlags,
    #[command(flatten)]
    shown: ShownFlags,
}

#[derive(clap::Args)]
pub(super) struct DeleteArgs {
    /// Do not wait for the objects to go
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    common: RemovalArgs,
}

#[derive(clap::Args)]
pub(super) struct RemovalArgs {
    /// Do not ask for confirmation
    #[arg(short, long)]
    yes: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    shown: ShownFlags,
}

#[derive(clap::Args)]
struct ApplyFlags {
    /// Take the fields that other field managers have
    #[arg(long)]
    force_apply: bool,
    /// Replace an object that the server will not patch
    #[arg(long)]
    replace_on_error: bool,
    /// As --replace-on-error, and if that fails too, delete the object and create it anew
    #[arg(long)]
    force_replace_on_error: bool,
}

#[derive(clap::Args)]
#[command(arg = refused("render-output-dir"))]
struct ShownFlags {
    /// text or yaml, and the file to write it to; may be repeated
    #[arg(short, long, value_name = "FORMAT[=FILE]", default_value = "text")]
    output_format: Vec<Destination>,
    /// Name the changed objects without showing the changes
    #[arg(long)]
    short_output: bool,
    /// Show secret values in changes
    #[arg(long)]
    no_obfuscate: bool,
    #[command(flatten)]
    target: TargetFlags,
}

impl ShownFlags {
    fn run(&self, command: Command, mut options: Options, consent: Consent, globals: &Globals) -> Result<()> {
        options.diff.reveals_secrets = self.no_obfuscate;
        let operation = Operation {
            target: self.target.ready(globals)?,
            command,
            options,
            is_filtered: !self.target.filter().is_empty(),
            destinations: &self.output_format,
            detail: if self.short_output { Detail::Names } else { Detail::Changes },
        };
        operation.run(consent)
    }
}

impl RemovalArgs {
    fn run(&self, command: Command, options: Options, globals: &Globals) -> Result<()> {
        let consent = match (self.dry_run, self.yes) {
            (true, _) => Consent::DryRun,
            (false, false) => Consent::Ask,
            (false, true) => Consent::Given,
        };
        self.shown.run(command, options, consent, globals)
    }
}

impl ApplyFlags {
    fn options(&self) -> Options {
        let on_error = match (self.force_replace_on_error, self.replace_on_error) {
            (true, _) => OnError::ForceReplace,
            (false, true) => OnError::Replace,
            (false, false) => OnError::Fail,
        };
        Options { force_apply: self.force_apply, on_error, ..Options::default() }
    }
}

pub(super) fn deploy(args: &DeployArgs, globals: &Globals) -> Result<()> {
    let DeployArgs { prune, abort_on_error, no_wait, readiness_timeout, .. } = *args;
    let options =
        Options { abort_on_error, no_wait, readiness_timeout: readiness_timeout.to_std(), ..args.apply.options() };
    args.common.run(Command::Deploy(if prune { Disposal::Delete } else { Disposal::Orphan }), options, globals)
}

pub(super) fn diff(args: &DiffArgs, globals: &Globals) -> Result<()> {
    let DiffArgs { ignore_tags, ignore_labels, ignore_annotations, ignore_kluctl_metadata, .. } = *args;
    let diff =
        DiffOptions { ignore_tags, ignore_labels, ignore_annotations, ignore_kluctl_metadata, ..Default::default() };
    let options = Options { diff, ..args.apply.options() };
    args.shown.run(Command::Deploy(Disposal::Orphan), options, Consent::DryRun, globals)
}

pub(super) fn prune(args: &RemovalArgs, globals: &Globals) -> Result<()> {
    args.run(Command::Prune, Options::default(), globals)
}

pub(super) fn delete(args: &DeleteArgs, globals: &Globals) -> Result<()> {
    args.common.run(Command::Delete, Options { no_wait: args.no_wait, ..Options::default() }, globals)
}
