//! `bowline plan`: what a change to the repository would do to the cluster.

mod json;
mod live;
mod markdown;
mod text;
mod wording;

use std::path::PathBuf;

use anyhow::{Result, bail};
use bowline_forecast::{Forecast, NoticeKind, Options, Revision, Root, compare};

use crate::flags::ExitWith;
use crate::globals::Globals;
use crate::output;
use crate::walk::{self, Walk};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A cluster's root folder, or a file with the resources that it was started from
    path: PathBuf,
    /// The commit that the cluster is at [default: HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Compare with the cluster by the server's dry run, in place of a commit
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    walk: walk::Flags,
    /// The format of the plan
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    /// Exit with 1 if the cluster changes, or may
    #[arg(long)]
    exit_code: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

/// What was compared.
struct Subject {
    path: String,
    is_live: bool,
    /// The ref as it was given, and its commit. `None` without a repository.
    base: Option<(String, Option<String>)>,
}

impl Subject {
    /// Such as ` against main`, with the ref as `quote` makes it.
    fn against(&self, quote: impl Fn(&str) -> String) -> String {
        let base = self.base.as_ref().map(|(reference, _)| quote(reference));
        base.or(self.is_live.then(|| "the cluster".into())).map(|it| format!(" against {it}")).unwrap_or_default()
    }
}

pub(crate) fn run(args: &Args, globals: &Globals) -> Result<()> {
    let (subject, forecast) = match args.live {
        true => (
            Subject { path: args.path.display().to_string(), is_live: true, base: None },
            live::forecast(args, globals)?,
        ),
        false => from_git(args, globals)?,
    };
    match args.output {
        Format::Text => output::print_styled(&text::render(&forecast, &subject))?,
        Format::Markdown => output::print(markdown::render(&forecast, &subject))?,
        Format::Json => output::print(format!("{:#}\n", json::render(&forecast, &subject)))?,
    }
    let broken = forecast.notices.iter().filter(|notice| notice.kind == NoticeKind::Breaks).count();
    if broken > 0 {
        bail!(
            "this change leaves {} that the controller cannot {}",
            output::count(broken, "unit"),
            if args.live { "deploy" } else { "render" }
        );
    } else if args.exit_code && forecast.has_effect() {
        return Err(ExitWith(1).into());
    }
    Ok(())
}

fn from_git(args: &Args, globals: &Globals) -> Result<(Subject, Forecast)> {
    let path = args.path.display().to_string();
    let walk = Walk::open(&args.path, Options { base: args.base.clone(), ..args.walk.options(globals)? })?;
    let reference = args.base.as_deref().or(walk.checkout.is_repository().then_some("HEAD"));
    let older = reference.map(|it| walk.checkout.at(it)).transpose().map_err(walk::explain)?;
    match (&args.base, &older) {
        (_, None) => output::warning(format_args!("{path} is not under Git's control, so all of it is shown as new")),
        (Some(base), Some(older)) if let Some(count @ 1..) = walk.checkout.commits_missing_from_head(older) => {
            let commits = output::count(count, "commit");
            output::warning(format_args!(
                "{base} has {commits} that HEAD lacks, which the plan shows as undone; merge it first"
            ));
        }
        _ => {}
    }
    let base = match &older {
        Some(older) => walk.survey(older, None),
        None => walk.walker.survey(&Revision::empty(), &Root::Resources(Vec::new()), None),
    };
    let head = walk.survey_working_tree(Some(&base))?;
    let mut forecast = compare(&base, &head);
    // With nothing to compare with, no change is to blame.
    let blamed = forecast.notices.iter_mut().filter(|notice| older.is_none() && notice.kind == NoticeKind::Breaks);
    blamed.for_each(|notice| notice.kind = NoticeKind::Broken);
    let commit = older.as_ref().and_then(Revision::commit).map(str::to_owned);
    Ok((Subject { path, is_live: false, base: reference.map(|reference| (reference.to_owned(), commit)) }, forecast))
}
