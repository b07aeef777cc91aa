//! `bowline plan`: what a change to the repository would do to the cluster.

mod commit;
pub(crate) mod html;
mod json;
mod live;
mod markdown;
mod text;
mod wording;

use std::path::PathBuf;

use anyhow::{Result, bail};
use bowline_forecast::{NoticeKind, UnitState};

use crate::flags::ExitWith;
use crate::globals::Globals;
use crate::{output, walk};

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
    Html,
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
        false => commit::forecast(args, globals)?,
    };
    match args.output {
        Format::Text => output::print_styled(&text::render(&forecast, &subject))?,
        Format::Markdown => output::print(markdown::render(&forecast, &subject))?,
        Format::Html => output::print(html::render(&forecast, &subject))?,
        Format::Json => output::print(format!("{:#}\n", json::render(&forecast, &subject)))?,
    }
    let broken = forecast.notices.iter().filter(|notice| notice.kind == NoticeKind::Breaks).count();
    if broken > 0 {
        bail!(
            "this change leaves {} that the controller cannot {}",
            output::count(broken, "unit"),
            if args.live { "deploy" } else { "render" }
        );
    } else if forecast.changes.is_empty() && forecast.units.iter().all(|unit| unit.state != UnitState::Rendered) {
        bail!("nothing could be rendered from {}, so nothing was compared", subject.path);
    } else if args.exit_code && forecast.has_effect() {
        return Err(ExitWith(1).into());
    }
    Ok(())
}
