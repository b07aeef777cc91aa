//! `bowline kluctl validate`

use std::time::Instant;

use anyhow::{Result, ensure};
use bowline_api::Duration;
use bowline_dialects::kluctl::{Reference, Remark, Stage};

use super::print::{self, Destination};
use super::project::{Ready, TargetFlags};
use crate::globals::Globals;
use crate::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Try again until the target validates, for this long
    #[arg(long, value_name = "DURATION", default_value = "0s", hide_default_value = true)]
    wait: Duration,
    /// The time between tries
    #[arg(long, value_name = "DURATION", default_value = "5s")]
    sleep: Duration,
    /// Fail on warnings too
    #[arg(long)]
    warnings_as_errors: bool,
    /// text or yaml, and the file to write it to; may be repeated
    #[arg(short, long, value_name = "FORMAT[=FILE]", default_value = "text")]
    output: Vec<Destination>,
    #[command(flatten)]
    target: TargetFlags,
}

pub(super) fn run(args: &Args, globals: &Globals) -> Result<()> {
    let Ready { link, deployment, secrets, .. } = args.target.ready(globals)?;
    let (started, mut told) = (Instant::now(), None);
    let mut validation = loop {
        let validation = link.run(bowline_kluctl_deploy::validate(&link.cluster, &deployment, None, &secrets))?;
        let left = args.wait.to_std().saturating_sub(started.elapsed());
        let Some(first) = validation.errors.first().filter(|_| !left.is_zero()) else { break validation };
        let news = format!("waiting for {}, such as {first}", output::count(validation.errors.len(), "object"));
        if told.replace(news.clone()).as_ref() != Some(&news) {
            output::waiting(news);
        }
        std::thread::sleep(left.min(args.sleep.to_std()));
    };
    let warnings = deployment.warnings().iter().map(|warning| secrets.redact(&warning.to_string()));
    validation.warnings.extend(warnings.map(|message| Remark::new(Stage::Deploy, Reference::default(), message)));

    let (text, value) = (print::validation(&validation), serde_json::to_value(&validation)?);
    args.output.iter().try_for_each(|destination| destination.write(&text, &value))?;
    ensure!(validation.ready, "validation failed with {}", output::count(validation.errors.len(), "error"));
    let warnings = validation.warnings.len();
    ensure!(!args.warnings_as_errors || warnings == 0, "validation failed with {}", output::count(warnings, "warning"));
    output::success("validation succeeded");
    Ok(())
}
