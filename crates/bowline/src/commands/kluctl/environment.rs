//! Flags that are given as `KLUCTL_*` variables.

use std::collections::BTreeMap;
use std::ffi::OsString;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};

use super::credentials;

/// Those of Bowline's own global flags that Kluctl has too.
const SHARED: [&str; 3] = ["context", "kubeconfig", "timeout"];

/// The process's arguments with the variables' flags put before a Kluctl command's own. `None` if there are none.
pub(crate) fn with_environment(parser: &Command, matches: &ArgMatches) -> Option<Vec<OsString>> {
    let (name, given) = matches.subcommand_matches("kluctl")?.subcommand()?;
    let family = parser.find_subcommand("kluctl")?;
    let shared = parser.get_arguments().filter(|flag| SHARED.contains(&flag.get_id().as_str()));
    let flags = family.find_subcommand(name)?.get_arguments().chain(family.get_arguments()).chain(shared);
    let is_open = |flag: &&Arg| {
        let is_given = given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
        flag.get_help_heading() != Some(credentials::HEADING)
            && (!is_given || matches!(flag.get_action(), ArgAction::Append))
    };
    let mut added = Vec::new();
    for long in flags.filter(is_open).filter_map(Arg::get_long) {
        let variable = format!("KLUCTL_{}", long.to_uppercase().replace('-', "_"));
        let values = numbered(&variable).into_iter().filter_map(|mut set| set.remove(""));
        added.extend(values.map(|value| OsString::from(format!("--{long}={value}"))));
    }
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let family = arguments.iter().skip(1).position(|word| word == "kluctl")?;
    let after = family + 2 + arguments.iter().skip(family + 1).position(|word| word == name)?;
    (!added.is_empty()).then(|| {
        arguments.splice(after..after, added);
        arguments
    })
}

/// The variables `PREFIX`, `PREFIX_KEY`, `PREFIX_0`, `PREFIX_0_KEY` and so on that are not empty: by key, for each
/// number in order.
pub(super) fn numbered(prefix: &str) -> Vec<BTreeMap<String, String>> {
    let mut sets = BTreeMap::<Option<u32>, BTreeMap<_, _>>::new();
    for (name, value) in std::env::vars_os().filter(|(_, value)| !value.is_empty()) {
        let name = name.to_string_lossy();
        let Some(rest) = name.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('_')) else {
            continue;
        };
        let rest = rest.trim_start_matches('_');
        let (first, others) = rest.split_once('_').unwrap_or((rest, ""));
        let (number, key) = first.parse().map_or((None, rest), |number| (Some(number), others));
        sets.entry(number).or_default().insert(key.to_owned(), value.to_string_lossy().into_owned());
    }
    sets.into_values().collect()
}
