//! `bowline kluctl list-targets`

use std::path::PathBuf;

use anyhow::Result;
use bowline_manifest::yaml;

use super::print;
use super::project::ProjectFlags;
use crate::globals::Globals;
use crate::output;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print only the names, one a line
    #[arg(long)]
    only_names: bool,
    /// Write to this file; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: Vec<PathBuf>,
    #[command(flatten)]
    project: ProjectFlags,
}

pub(super) fn run(args: &Args, globals: &Globals) -> Result<()> {
    globals.warn_of_unused_namespace("targets are read from the project");
    let project = args.project.load()?.project;
    project.warnings().iter().for_each(output::warning);
    if project.targets().is_empty() && project.warnings().is_empty() {
        output::warning("the project's .kluctl.yaml declares no targets, or there is no such file");
    }
    let text = match args.only_names {
        true => project.targets().iter().map(|target| format!("{}\n", target.name)).collect(),
        false => yaml::to_string(&serde_json::to_value(project.targets())?),
    };
    args.output.iter().try_for_each(|file| print::write(file, &text))
}
