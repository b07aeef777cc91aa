//! `bowline delete orphans`

use std::collections::BTreeSet;

use anyhow::{bail, ensure};
use bowline_cluster::Catalogue;
use bowline_plan::{OrphanReason, State};

use crate::globals::Globals;
use crate::ledgers::{Ledgers, Leftover, Sort, approve_command};
use crate::named::Named;
use crate::session::Session;
use crate::{output, release};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only these objects: KIND/NAME, or KIND/NAMESPACE/NAME
    #[arg(value_name = "OBJECT")]
    objects: Vec<String>,
    /// Only the orphans of this unit, which may have been deleted
    #[arg(long, value_name = "KIND/NAME")]
    unit: Option<Named>,
    /// Take the units of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only strike the orphans from the record, and leave the objects as they are
    #[arg(long)]
    forget: bool,
}

pub(super) fn run(args: &Args, is_confirmed: bool, globals: &Globals) -> anyhow::Result<()> {
    globals.check_against_all_namespaces(args.all_namespaces)?;
    let objects = Named::parse_all(&args.objects)?;
    Session::run(globals, async |session| {
        let catalogue = session.catalogue().await?;
        let ledgers = Ledgers::read(session).await?;
        let (ledgers, whose) = match &args.unit {
            Some(named) if args.all_namespaces => {
                (ledgers.of_units(|unit| named.matches(unit, &catalogue)), format!("{named} in any namespace"))
            }
            Some(named) => {
                let units = named.candidates(&catalogue, &session.namespace)?;
                (ledgers.of_units(|unit| units.contains(unit)), units.iter().take(1).map(ToString::to_string).collect())
            }
            None => (
                ledgers.of_units(|unit| args.all_namespaces || unit.namespace == session.namespace),
                format!("units {}", session.place(args.all_namespaces)),
            ),
        };
        let mut leftovers = ledgers.leftovers();
        if objects.is_empty() {
            leftovers.retain(|leftover| leftover.sort == Sort::Orphan || leftover.is_unit_deleted());
            leftovers.retain(|leftover| obstacle(leftover, args.forget).inspect(|it| output::warning(it)).is_none());
            if leftovers.is_empty() {
                ledgers.check()?;
                bail!("there is nothing to delete among the orphans of {whose}");
            }
        } else {
            for named in &objects {
                check_named(named, &leftovers, &catalogue, &whose, args).inspect_err(|_| {
                    ledgers.check().unwrap_or_else(output::warning);
                })?;
            }
            leftovers.retain(|leftover| objects.iter().any(|named| named.matches(leftover.object, &catalogue)));
        }
        match args.forget {
            true => release::forget(session, &leftovers, is_confirmed).await?,
            false => release::run(session, &leftovers, is_confirmed).await?,
        }
        if objects.is_empty() { ledgers.check() } else { Ok(()) }
    })
}

/// Why this command cannot delete the object.
pub(crate) fn obstacle(leftover: &Leftover<'_>, is_forgotten: bool) -> Option<String> {
    let object = leftover.object;
    match &leftover.entry.state {
        _ if is_forgotten && leftover.sort == Sort::Orphan => None,
        _ if leftover.is_left_behind() => Some(format!(
            "{object} is in {}, where {} works no longer; {}",
            leftover.place,
            leftover.unit(),
            release::FORGET
        )),
        State::Held { .. } => {
            Some(format!("{object} is held, not an orphan; see {}", approve_command(leftover.unit())))
        }
        State::Orphan { reason: reason @ OrphanReason::System, .. } => Some(format!("{object} stays: {reason}")),
        _ => None,
    }
}

fn check_named(
    named: &Named,
    leftovers: &[Leftover<'_>],
    catalogue: &Catalogue,
    whose: &str,
    args: &Args,
) -> anyhow::Result<()> {
    let matches: Vec<_> = leftovers.iter().filter(|leftover| named.matches(leftover.object, catalogue)).collect();
    let objects: BTreeSet<_> = matches.iter().map(|leftover| leftover.object).collect();
    ensure!(!objects.is_empty(), "{named} is not among the orphans of {whose}; nothing has changed");
    if objects.len() > 1 {
        let spell = |id: &&bowline_manifest::ObjectId| format!("{}/{}/{}", id.group_kind(), id.namespace, id.name);
        let choices: Vec<_> = objects.iter().map(|id| spell(id).replace("//", "/")).collect();
        bail!("{named} may mean {}; name one of them", choices.join(" or "));
    }
    if let Some(pair) =
        matches.windows(2).find(|pair| matches!(pair, [a, b] if !a.place.is(b.place) && a.unit() != b.unit()))
    {
        let places: Vec<_> = pair.iter().map(|it| format!("{} of {}", it.place, it.unit())).collect();
        bail!("{named} is an orphan both in {}; choose with --unit", places.join(" and in "));
    }
    matches
        .into_iter()
        .find_map(|it| obstacle(it, args.forget))
        .map_or(Ok(()), |obstacle| Err(anyhow::Error::msg(obstacle)))
}
