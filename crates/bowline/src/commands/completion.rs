//! `bowline completion`

use clap_complete::Shell;

use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    shell: Shell,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::parser(), "bowline", &mut script);
    output::print(script)
}
