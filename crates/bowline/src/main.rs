//! Keeps Kubernetes clusters equal to Git.

mod commands;
mod controllers;
mod dashboard;
mod deploy;
mod flags;
mod globals;
mod installation;
mod kinds;
mod ledgers;
mod live;
mod log;
mod named;
mod operands;
mod output;
mod ownership;
mod registry;
mod release;
mod resource;
mod session;
mod sops;
mod table;
mod wait;
mod walk;

use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};

use crate::commands::{Command, RenderArgs};
use crate::flags::{ExitWith, Misuse};
use crate::globals::Globals;
use crate::output::ClosedPipe;

/// It asks for huge pages, which spares a render most of its page faults and a quarter of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Keeps Kubernetes clusters equal to Git
#[derive(Parser)]
#[command(name = "bowline", version, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

fn parser() -> clap::Command {
    flags::with_go_switches(Cli::command())
}

/// Knows `render` alone, since declaring every command takes as long as a small render. Help and errors are `parser`'s.
fn render_parser() -> clap::Command {
    let render = RenderArgs::augment_args(clap::Command::new("render"));
    let root = Globals::augment_args(clap::Command::new("bowline").args_override_self(true));
    flags::with_go_switches(root.subcommand(render).subcommand_required(true))
}

/// Not async, so that commands which only render start no runtime.
fn main() -> ExitCode {
    let mut matches = render_parser().try_get_matches().unwrap_or_else(|_| parser().get_matches());
    if matches.subcommand_name() == Some("kluctl")
        && let Some(arguments) = commands::with_environment(&parser(), &matches)
    {
        matches = parser().get_matches_from(arguments);
    }
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match cli.command.run(&cli.globals) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            if let Some(ExitWith(status)) = error.downcast_ref() {
                return ExitCode::from(*status);
            }
            output::failure(format_args!("{error:#}"));
            if error.is::<Misuse>() { ExitCode::from(2) } else { ExitCode::FAILURE }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parser_is_consistent() {
        parser().debug_assert();
    }

    #[test]
    fn both_parsers_read_a_render_alike() {
        for line in
            ["render helm a ./a --set a=b --no-hooks=false -n x -n y", "-n x render kustomize", "render ytt -f a"]
        {
            let words = || ["bowline"].into_iter().chain(line.split(' '));
            let [short, full] = [render_parser(), parser()].map(|it| it.try_get_matches_from(words()).unwrap());
            assert_eq!(short.subcommand(), full.subcommand(), "{line}");
        }
    }

    #[test]
    fn every_kind_parses_after_every_generic_verb() {
        let verbs = ["get", "delete", "export", "reconcile", "suspend", "resume"];
        let lines =
            verbs.iter().flat_map(|verb| kinds::KINDS.iter().map(move |kind| format!("{verb} {}", kind.words())));
        for line in lines.chain(["get all", "get sources all", "get ks -Aw", "resume ks --wait"].map(String::from)) {
            let matches = parser().try_get_matches_from(format!("bowline {line} name").split(' ')).unwrap();
            assert!(Cli::from_arg_matches(&matches).is_ok(), "{line}");
        }
    }
}
