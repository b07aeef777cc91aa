//! `bowline diff`

use std::fmt::Write as _;

use anstyle::{AnsiColor, Style};
use anyhow::{Result, bail};
use bowline_api::names::{FORCE_AT, REQUESTED_AT};
use bowline_api::{KUSTOMIZATION, ServedKind};
use bowline_forecast::{Action, Change, FieldChange, Forecast};
use bowline_manifest::{ObjectId, yaml};
use serde_json::Value;

use super::local::Target;
use crate::flags::{self, ExitWith, Misuse};
use crate::globals::Globals;
use crate::live::Rehearsal;
use crate::output::{self, ClosedPipe};
use crate::session::Session;
use crate::table::one_line;

#[derive(clap::Args)]
#[command(mut_arg("progress_bar", flags::switch))]
pub(crate) struct Args {
    #[command(subcommand)]
    target: Target,
    /// Take a unit that the cluster does not have for a new one; it must come from a file
    #[arg(long, global = true)]
    ignore_not_found: bool,
    /// Say on stderr what is going on [default: true]
    #[arg(long, global = true)]
    progress_bar: Option<bool>,
}

/// As with `diff` and `flux diff`, 1 means that there are differences, and 2 trouble.
pub(crate) fn run(args: &Args, globals: &Globals) -> Result<()> {
    match compare(args, globals) {
        Err(error) if !error.is::<ExitWith>() && !error.is::<ClosedPipe>() => {
            output::failure(format_args!("{error:#}"));
            Err(ExitWith(2).into())
        }
        result => result,
    }
}

fn compare(args: &Args, globals: &Globals) -> Result<()> {
    let (target, namespace) = (&args.target, globals.namespace_or_default()?);
    if args.ignore_not_found {
        target.require_file("--ignore-not-found")?;
    }
    if target.kustomization().is_some_and(|it| it.strict_substitute == Some(false)) {
        bail!(Misuse("--strict-substitute=false is not implemented: the controller never blanks a variable".into()));
    }
    let from_file = target.read_file(&namespace)?;
    Session::run(globals, async |session| {
        let stored = async || session.get(target.kind(), &namespace, target.name()).await;
        let mut local = target.localise(match from_file {
            Some(found) if args.ignore_not_found => found,
            Some(found) => stored().await.map(|_| found)?,
            None => (stored().await?.object, Vec::new()),
        })?;
        let id = local.resource.id();
        // Otherwise a chart that has changed under the same version would show nothing.
        for key in [REQUESTED_AT, FORCE_AT].iter().filter(|_| local.has_local_chart) {
            local.resource.set_annotation(key, "diff");
        }
        if args.progress_bar != Some(false) {
            output::waiting(format_args!("running a dry run of {id}"));
        }
        let is_kustomization: fn(&ObjectId) -> bool = |id| ServedKind::of(id) == Some(&KUSTOMIZATION);
        let rehearsal = Rehearsal {
            roots: vec![id.clone()],
            repairs_drift: false,
            given: local.companions.into_iter().chain([local.resource]).collect(),
            files: local.files,
            finder: None,
            follows: target.kustomization().filter(|it| it.recursive).map(|_| is_kustomization),
        };
        report(&rehearsal.run(session).await?, &id)
    })
}

fn report(forecast: &Forecast, root: &ObjectId) -> Result<()> {
    // Hooks come with a change and are none, and an orphan stays as it is.
    let differs = forecast.changes.iter().any(|it| !matches!(it.action, Action::Hook | Action::Orphan));
    let mut changes: Vec<_> = forecast.changes.iter().filter(|it| differs || it.action != Action::Hook).collect();
    changes.sort_by_key(|change| change.unit != *root);
    let (mut text, mut section) = (String::new(), root);
    for change in changes {
        if std::mem::replace(&mut section, &change.unit) != &change.unit {
            let _ = writeln!(text, "📁 {} changed", change.unit);
        }
        describe(change, &mut text);
    }
    for conflict in &forecast.conflicts {
        let _ = writeln!(text, "► {} skipped: {}", conflict.object, one_line(&conflict.message));
    }
    output::print_styled(&text)?;
    let mut postponed: Vec<_> = forecast.changes.iter().filter_map(|change| change.postponed.as_ref()).collect();
    postponed.dedup();
    postponed.into_iter().for_each(output::warning);
    forecast.notices.iter().for_each(|it| output::failure(format_args!("{}: {}", it.subject, it.message)));
    match (forecast.notices.is_empty(), differs || !forecast.conflicts.is_empty()) {
        (false, _) => Err(ExitWith(2).into()),
        (true, true) => Err(ExitWith(1).into()),
        (true, false) => Ok(()),
    }
}

fn describe(change: &Change, text: &mut String) {
    let (word, colour) = match (change.action, &change.from) {
        (Action::Create, _) => ("created".to_owned(), AnsiColor::Green),
        (Action::Move, Some(from)) => (format!("moved from {from}"), AnsiColor::Cyan),
        (Action::Update | Action::Move | Action::Unknown, _) => ("drifted".to_owned(), AnsiColor::Yellow),
        (Action::Delete, _) => ("deleted".to_owned(), AnsiColor::Red),
        (Action::Hold, _) => ("held".to_owned(), AnsiColor::Magenta),
        (Action::Orphan, _) => ("orphaned".to_owned(), AnsiColor::Magenta),
        (Action::Hook, _) => ("run as a hook".to_owned(), AnsiColor::Cyan),
    };
    let style = Style::new().fg_color(Some(colour.into()));
    let reason = change.reason.as_ref().map(|reason| format!(": {}", one_line(reason))).unwrap_or_default();
    let _ = writeln!(text, "{style}► {} {word}{reason}{style:#}", change.object);
    for FieldChange { path, before, after, .. } in &change.fields {
        let _ = writeln!(text, "\n{}", one_line(path.trim_start_matches('.')));
        if before.is_some() && after.is_some() {
            text.push_str("  ± value change\n");
        }
        show(before.as_ref(), ('-', AnsiColor::Red), text);
        show(after.as_ref(), ('+', AnsiColor::Green), text);
    }
    text.extend((!change.fields.is_empty()).then_some('\n'));
}

fn show(value: Option<&Value>, (sign, colour): (char, AnsiColor), text: &mut String) {
    let (style, shown) = (Style::new().fg_color(Some(colour.into())), value.map(yaml::to_string).unwrap_or_default());
    for line in shown.lines() {
        let _ = writeln!(text, "    {style}{sign} {line}{style:#}");
    }
}
