//! `bowline get orphans`

use anyhow::bail;
use serde_json::json;

use super::Args;
use crate::flags::Misuse;
use crate::globals::Globals;
use crate::ledgers::{Ledgers, Leftover, Sort};
use crate::output;
use crate::session::Session;
use crate::table::Table;

pub(super) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let flags = [
        ("--label-selector", args.label_selector.is_some()),
        ("--status-selector", args.status_selector.is_some()),
        ("--watch", args.watch),
        ("--show-source", args.show_source),
    ];
    if let Some((flag, _)) = flags.into_iter().find(|(_, is_given)| *is_given) {
        bail!(Misuse(format!("{flag} does not apply to orphans")));
    }
    Session::run(globals, async |session| {
        let ledgers = Ledgers::read(session).await?;
        let ledgers = ledgers.of_units(|unit| args.all_namespaces || unit.namespace == session.namespace);
        let mut listed = ledgers.leftovers();
        // The holds of any other unit are in its status.
        listed.retain(|leftover| leftover.sort == Sort::Orphan || leftover.is_unit_deleted());
        if listed.is_empty() {
            ledgers.check()?;
            output::warning(format_args!("no orphans of units {}", session.place(args.all_namespaces)));
        }
        match args.output {
            Some(format) => {
                let items: Vec<_> = listed.iter().map(Leftover::to_json).collect();
                output::print_value(&json!({"items": items}), format)?;
            }
            None => {
                let mut table = Table::new((!args.no_header).then(|| Leftover::HEADER.into()));
                table.print(listed.iter().map(Leftover::row).collect())?;
            }
        }
        ledgers.check()
    })
}
