//! The words after a verb: a kind, then names.

use std::str::FromStr;

use clap::error::ErrorKind;
use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};

use crate::flags::Misuse;
use crate::kinds::{KINDS, Kind, Word};

/// A subcommand for each kind, all with the arguments `A`.
pub(crate) struct OfKind<A> {
    pub(crate) kind: &'static Kind,
    pub(crate) args: A,
}

fn command_for(word: &Word) -> Command {
    Command::new(word.name).visible_aliases(word.aliases)
}

impl<A: Args> Subcommand for OfKind<A> {
    fn augment_subcommands(verb: Command) -> Command {
        KINDS.iter().fold(verb, |verb, kind| {
            let leaf = A::augment_args(command_for(&kind.word)).about(format!("{} resources", kind.api.kind));
            match kind.family {
                None => verb.subcommand(leaf),
                Some(family) if verb.find_subcommand(family.name).is_some() => {
                    verb.mut_subcommand(family.name, |family| family.subcommand(leaf))
                }
                Some(family) => {
                    let parent = command_for(family).about(format!("The kinds of {}", family.name));
                    verb.subcommand(parent.subcommand_required(true).subcommand(leaf))
                }
            }
        })
    }

    fn augment_subcommands_for_update(verb: Command) -> Command {
        Self::augment_subcommands(verb)
    }

    fn has_subcommand(name: &str) -> bool {
        KINDS.iter().any(|kind| kind.family_name().unwrap_or(kind.word.name) == name)
    }
}

impl<A: Args> FromArgMatches for OfKind<A> {
    fn from_arg_matches(verb: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen = KINDS.iter().copied().find_map(|kind| {
            let parent = kind.family.map_or(Some(verb), |family| verb.subcommand_matches(family.name))?;
            Some((kind, parent.subcommand_matches(kind.word.name)?))
        });
        let (kind, leaf) = chosen.ok_or_else(|| clap::Error::new(ErrorKind::MissingSubcommand))?;
        Ok(Self { kind, args: A::from_arg_matches(leaf)? })
    }

    fn update_from_arg_matches(&mut self, verb: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(verb).map(|parsed| *self = parsed)
    }
}

#[derive(Args)]
pub(crate) struct One {
    /// The resource's name
    #[arg(value_parser = object_name)]
    pub(crate) name: String,
}

#[derive(Args)]
pub(crate) struct Many {
    /// The resources' names
    #[arg(value_name = "NAME", value_parser = object_name)]
    pub(crate) names: Vec<String>,
}

impl Many {
    /// For the verbs that take either names or `--all`.
    pub(crate) fn check_against_all(&self, all: bool) -> Result<(), Misuse> {
        match (self.names.is_empty(), all) {
            (true, false) => Err(Misuse("give a name, or --all".into())),
            (false, true) => Err(Misuse("give either names or --all, not both".into())),
            _ => Ok(()),
        }
    }
}

/// `KIND/NAME`. Which kinds there are is for the command to say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct KindName {
    pub(crate) kind: String,
    pub(crate) name: String,
}

impl FromStr for KindName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/') {
            Some((kind, name)) if !kind.is_empty() => Ok(Self { kind: kind.to_owned(), name: object_name(name)? }),
            _ => Err("expected KIND/NAME".into()),
        }
    }
}

fn is_dns_label(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    !text.is_empty() && text.bytes().all(allowed) && !text.starts_with('-') && !text.ends_with('-')
}

pub(crate) fn object_name(text: &str) -> Result<String, String> {
    if text.len() <= 253 && text.split('.').all(is_dns_label) {
        return Ok(text.to_owned());
    }
    Err("a name is at most 253 lower-case letters and digits, with '-' or '.' between them".into())
}

pub(crate) fn namespace_name(text: &str) -> Result<String, String> {
    if text.len() <= 63 && is_dns_label(text) {
        return Ok(text.to_owned());
    }
    Err("a namespace is at most 63 lower-case letters and digits, with '-' between them".into())
}
