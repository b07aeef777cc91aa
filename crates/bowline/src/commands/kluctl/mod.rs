//! `bowline kluctl`, which has Kluctl's commands and needs no controller.

mod change;
mod checkout;
mod credentials;
mod environment;
mod helm_pull;
mod list_targets;
mod machine;
mod managed;
mod operation;
mod print;
mod project;
mod render;
mod validate;

use anyhow::Context;

pub(crate) use self::environment::with_environment;
use crate::flags::refused;
use crate::globals::Globals;

/// Address space, not memory. The renderers' depth limits keep them below it.
const STACK_BYTES: usize = 256 << 20;

const REFUSED: [&str; 11] = [
    "command-result-namespace",
    "cpu-profile",
    "debug",
    "force-write-command-result",
    "git-cache-update-interval",
    "gops-agent",
    "gops-agent-addr",
    "keep-command-results-count",
    "keep-validate-results-count",
    "use-system-python",
    "write-command-result",
];
const REFUSED_COMMANDS: [&str; 7] =
    ["controller", "gitops", "helm-update", "list-images", "oci", "poke-images", "webui"];

#[derive(clap::Args)]
#[command(args = REFUSED.map(|name| refused(name).global(true)))]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print no colours
    #[arg(long, global = true)]
    no_color: bool,
    /// Bowline never checks for updates
    #[arg(long, global = true, hide = true)]
    no_update_check: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show what would change, ask, and deploy a target
    Deploy(change::DeployArgs),
    /// Show what a deploy would change
    Diff(change::DiffArgs),
    /// Delete what a target has deployed and no longer has
    Prune(change::RemovalArgs),
    /// Delete all that a target has deployed
    Delete(change::DeleteArgs),
    /// Render a target's objects
    Render(render::Args),
    /// Check that a target's objects exist and are ready
    Validate(validate::Args),
    /// Print the project's targets
    ListTargets(list_targets::Args),
    /// Download the project's Helm charts into .helm-charts
    HelmPull(helm_pull::Args),
    #[command(external_subcommand)]
    Other(Vec<String>),
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    if args.no_color {
        anstream::ColorChoice::Never.write_global();
    }
    let work = || match &args.command {
        Command::Deploy(args) => change::deploy(args, globals),
        Command::Diff(args) => change::diff(args, globals),
        Command::Prune(args) => change::prune(args, globals),
        Command::Delete(args) => change::delete(args, globals),
        Command::Render(args) => render::run(args, globals),
        Command::Validate(args) => validate::run(args, globals),
        Command::ListTargets(args) => list_targets::run(args, globals),
        Command::HelmPull(args) => helm_pull::run(args, globals),
        Command::Other(words) => Err(unknown(words.first().map_or("", String::as_str)).into()),
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.context("cannot start a thread")?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn unknown(command: &str) -> crate::flags::Misuse {
    crate::flags::Misuse(match REFUSED_COMMANDS.contains(&command) {
        true => format!("this release of Bowline does not implement `kluctl {command}`"),
        false => format!("there is no command `kluctl {command}`; `bowline kluctl --help` lists them"),
    })
}
