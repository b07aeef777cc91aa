//! The commands, a file each.

mod completion;

use crate::globals::Globals;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print a shell's completion script
    Completion(completion::Args),
}

impl Command {
    pub(crate) fn run(self, globals: &Globals) -> anyhow::Result<()> {
        match self {
            Self::Completion(args) => completion::run(&args),
        }
    }
}
