//! What to get: one kind, `sources all`, `all` or `orphans`.

use clap::{ArgMatches, Args, Command, FromArgMatches, Subcommand};

use crate::kinds::{KINDS, Kind};
use crate::operands::{Many, OfKind};

const ALL: &str = "all";
const ORPHANS: &str = "orphans";

pub(super) struct Scope {
    pub(super) kinds: Vec<&'static Kind>,
    pub(super) names: Vec<String>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    OneKind,
    /// The user said `all`, however few kinds that comes to.
    All,
    /// They come from the ledgers, so there are no kinds to list.
    Orphans,
}

impl Scope {
    pub(super) fn is_orphans(&self) -> bool {
        self.form == Form::Orphans
    }

    pub(super) fn single_kind(&self) -> Option<&'static Kind> {
        self.kinds.first().copied().filter(|_| self.form == Form::OneKind)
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
            .subcommand(Command::new(ORPHANS).about("Objects that units have let go, and the holds of deleted units"))
    }

    fn augment_subcommands_for_update(get: Command) -> Command {
        Self::augment_subcommands(get)
    }

    fn has_subcommand(name: &str) -> bool {
        name == ALL || name == ORPHANS || OfKind::<Many>::has_subcommand(name)
    }
}

impl FromArgMatches for Scope {
    fn from_arg_matches(get: &ArgMatches) -> Result<Self, clap::Error> {
        if get.subcommand_name() == Some(ORPHANS) {
            return Ok(Self { kinds: Vec::new(), names: Vec::new(), form: Form::Orphans });
        }
        let all = get.subcommand().and_then(|(word, rest)| match word {
            ALL => Some((None, rest)),
            family => rest.subcommand().filter(|(word, _)| *word == ALL).map(|(_, rest)| (Some(family), rest)),
        });
        let Some((family, rest)) = all else {
            let OfKind { kind, args: Many { names } } = OfKind::from_arg_matches(get)?;
            return Ok(Self { kinds: vec![kind], names, form: Form::OneKind });
        };
        let kinds = KINDS.iter().copied().filter(|kind| family.is_none() || kind.family_name() == family).collect();
        Ok(Self { kinds, names: Many::from_arg_matches(rest)?.names, form: Form::All })
    }

    fn update_from_arg_matches(&mut self, get: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(get).map(|parsed| *self = parsed)
    }
}
