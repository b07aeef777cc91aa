//! The flags that an App's `rawOptions` share with the command line, as arguments.

use bowline_dialects::kapp::{Command, FLAGS, Flag, Options};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches};

pub(super) const DEPLOY: usize = 0;
pub(super) const DELETE: usize = 1;
pub(super) const INSPECT: usize = 2;
pub(super) const LIST: usize = 3;
const COMMANDS: [Command; 4] = [Command::Deploy, Command::Delete, Command::Inspect, Command::List];

/// The options of one of the commands above.
pub(super) struct Shared<const COMMAND: usize>(pub(super) Options);

impl<const COMMAND: usize> Shared<COMMAND> {
    fn flags() -> impl Iterator<Item = &'static Flag> {
        FLAGS.iter().filter(|flag| flag.commands.contains(&COMMANDS[COMMAND]))
    }
}

fn argument(flag: &'static Flag) -> Arg {
    let short = match flag.name {
        "diff-changes" => Some('c'),
        "patch" => Some('p'),
        "tree" => Some('t'),
        _ => None,
    };
    let arg = Arg::new(flag.name).long(flag.name).short(short).action(ArgAction::Append);
    let arg = arg.help(flag.help).hide(flag.help.is_empty());
    match flag.value {
        Some(value) => arg.value_name(value).allow_negative_numbers(true),
        None => arg.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true"),
    }
}

impl<const COMMAND: usize> clap::Args for Shared<COMMAND> {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Self::flags().map(argument))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl<const COMMAND: usize> clap::FromArgMatches for Shared<COMMAND> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut shared = Self(Options::default());
        shared.update_from_arg_matches(matches).map(|()| shared)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for flag in Self::flags() {
            for value in matches.get_many::<String>(flag.name).into_iter().flatten() {
                let refuse = |error| clap::Error::raw(ErrorKind::ValueValidation, format!("{error}\n"));
                self.0.set(flag, value).map_err(refuse)?;
            }
        }
        Ok(())
    }
}
