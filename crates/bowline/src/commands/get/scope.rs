//! What to get: one kind, `sources all` or `all`.

use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};

use crate::kinds::{KINDS, Kind};
use crate::operands::{Many, OfKind};

const ALL: &str = "all";

pub(super) struct Scope {
    pub(super) kinds: Vec<&'static Kind>,
    pub(super) names: Vec<String>,
    /// The user said `all`, however few kinds that comes to.
    is_all: bool,
}

impl Scope {
    pub(super) fn single_kind(&self) -> Option<&'static Kind> {
        self.kinds.first().copied().filter(|_| !self.is_all)
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }
}

impl Subcommand for Scope {
    fn augment_subcommands(get: Command) -> Command {
        let all = |about| Many::augment_args(Command::new(ALL)).about(about);
        OfKind::<Many>::augment_subcommands(get)
            .mut_subcommands(|word| match word.has_subcommands() {
                true => word.subcommand(all("Resources of all these kinds")),
                false => word,
            })
            .subcommand(all("Resources of every kind"))
    }

    fn augment_subcommands_for_update(get: Command) -> Command {
        Self::augment_subcommands(get)
    }

    fn has_subcommand(name: &str) -> bool {
        name == ALL || OfKind::<Many>::has_subcommand(name)
    }
}

impl FromArgMatches for Scope {
    fn from_arg_matches(get: &ArgMatches) -> Result<Self, clap::Error> {
        let all = get.subcommand().and_then(|(word, rest)| match word {
            ALL => Some((None, rest)),
            family => rest.subcommand().filter(|(word, _)| *word == ALL).map(|(_, rest)| (Some(family), rest)),
        });
        let Some((family, rest)) = all else {
            let OfKind { kind, args: Many { names } } = OfKind::from_arg_matches(get)?;
            return Ok(Self { kinds: vec![kind], names, is_all: false });
        };
        let kinds = KINDS.into_iter().filter(|kind| family.is_none() || kind.family_name() == family).collect();
        Ok(Self { kinds, names: Many::from_arg_matches(rest)?.names, is_all: true })
    }

    fn update_from_arg_matches(&mut self, get: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(get).map(|parsed| *self = parsed)
    }
}
