//! `bowline trace`

mod report;
mod text;

use anyhow::bail;
use bowline_manifest::split_api_version;
use serde_json::json;

use self::report::Report;
use crate::flags::Misuse;
use crate::globals::Globals;
use crate::ledgers::Ledgers;
use crate::named::Named;
use crate::output::{self, Format};
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The objects: KIND/NAME..., KIND/NAMESPACE/NAME... or KIND NAME...
    #[arg(value_name = "OBJECT", required = true)]
    objects: Vec<String>,
    /// The kind, when the objects are given by name alone
    #[arg(long, requires = "api_version")]
    kind: Option<String>,
    /// The API version of --kind, such as apps/v1
    #[arg(long, requires = "kind", value_name = "VERSION")]
    api_version: Option<String>,
    /// Print the answer as data
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

impl Args {
    fn named(&self) -> Result<Vec<Named>, Misuse> {
        let Some((kind, api_version)) = self.kind.as_ref().zip(self.api_version.as_ref()) else {
            return Named::parse_all(&self.objects);
        };
        if self.objects.iter().any(|name| name.contains('/')) {
            return Err(Misuse("with --kind, give the objects by name alone".into()));
        }
        let kind = format!("{kind}.{}", split_api_version(api_version).0);
        Named::parse_all(&[&[kind], self.objects.as_slice()].concat())
    }
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let named = args.named()?;
    Session::run(globals, async |session| {
        let catalogue = session.catalogue().await?;
        let ledgers = Ledgers::read(session).await;
        if let Err(error) = ledgers.as_ref().map_err(|error| anyhow::anyhow!("{error:#}")).and_then(Ledgers::check) {
            output::warning(format_args!("the answer may be incomplete: {error}"));
        }
        let (mut reports, mut failures) = (Vec::new(), Vec::new());
        for named in &named {
            let report =
                async { Report::of(session, ledgers.as_ref().ok(), &named.get(session, &catalogue).await?).await };
            match report.await {
                Ok(report) => reports.push(report),
                Err(error) => failures.push(error),
            }
        }
        match (args.output, reports.as_slice()) {
            (_, []) => {}
            (Some(format), [only]) if named.len() == 1 => output::print_value(&json!(only), format)?,
            (Some(format), _) => output::print_value(&json!({"items": reports}), format)?,
            (None, _) => output::print(reports.iter().map(text::of).collect::<Vec<_>>().join("\n"))?,
        }
        let Some(last) = failures.pop() else { return Ok(()) };
        failures.iter().for_each(|error| output::failure(format_args!("{error:#}")));
        bail!(last)
    })
}
