//! Flag conventions that all commands share with the Go tools.

use std::ffi::OsStr;
use std::fmt;

use clap::builder::{BoolishValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Command};

/// A command line that cannot be right, whatever the cluster holds. The exit status is 2.
#[derive(Debug)]
pub(crate) struct Misuse(pub(crate) String);

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

/// The user has asked for the exit status to carry a result. Nothing is printed.
#[derive(Debug)]
pub(crate) struct ExitWith(pub(crate) u8);

impl fmt::Display for ExitWith {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit status {}", self.0)
    }
}

impl std::error::Error for ExitWith {}

/// Lets every switch be written `--prune=true` or `--prune=false` too.
pub(crate) fn with_go_switches(command: Command) -> Command {
    let widen = |arg: Arg| match arg.get_action() {
        ArgAction::SetTrue => switch(arg).default_value("false").hide_default_value(true),
        _ => arg,
    };
    command.mut_args(widen).mut_subcommands(with_go_switches)
}

/// A boolean flag with an optional value. On an `Option<bool>`, it tells `--flag=false` from no flag.
pub(crate) fn switch(arg: Arg) -> Arg {
    arg.action(ArgAction::Set)
        .value_parser(BoolishValueParser::new())
        .value_name("BOOL")
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .hide_possible_values(true)
}

/// A hidden flag that the replaced tool has and Bowline lacks. Using it is an error that names it.
pub(crate) fn refused(name: &'static str) -> Arg {
    Arg::new(name).long(name).hide(true).num_args(0..=1).default_missing_value("").value_parser(Refusal)
}

#[derive(Clone)]
struct Refusal;

impl TypedValueParser for Refusal {
    type Value = ();

    /// The value is left out of the message because it may be a credential.
    fn parse_ref(&self, command: &Command, arg: Option<&Arg>, _: &OsStr) -> Result<(), clap::Error> {
        let name = arg.and_then(Arg::get_long).unwrap_or_default();
        let message = format!("this release of Bowline does not implement --{name}\n");
        Err(clap::Error::raw(ErrorKind::UnknownArgument, message).with_cmd(command))
    }
}
