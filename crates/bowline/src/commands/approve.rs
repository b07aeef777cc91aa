//! `bowline approve`

use anyhow::bail;
use bowline_manifest::ObjectId;

use crate::flags::Misuse;
use crate::globals::Globals;
use crate::ledgers::{Ledgers, Sort, approve_command};
use crate::named::Named;
use crate::release;
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The unit, such as kustomization/apps. It may have been deleted
    #[arg(value_name = "KIND/NAME", required = true, num_args = 1..=2)]
    unit: Vec<String>,
    /// Release only this object, as KIND/NAME or KIND/NAMESPACE/NAME; may be repeated
    #[arg(long, value_name = "OBJECT")]
    only: Vec<Named>,
    /// Do not ask for confirmation
    #[arg(short, long)]
    yes: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let Ok([named]) = <[Named; 1]>::try_from(Named::parse_all(&args.unit)?) else {
        bail!(Misuse("approve takes one unit at a time".into()));
    };
    Session::run(globals, async |session| {
        let catalogue = session.catalogue().await?;
        let candidates = named.candidates(&catalogue, &session.namespace)?;
        let ledgers = Ledgers::read(session).await?;
        let Some(unit) = candidates.iter().find(|id| ledgers.units().any(|unit| unit == *id)) else {
            bail!(no_ledger(&named, &candidates, &ledgers));
        };
        let ledgers = ledgers.of_units(|other| other == unit);
        ledgers.check()?;
        let (mut held, orphans): (Vec<_>, Vec<_>) =
            ledgers.leftovers().into_iter().partition(|it| it.sort == Sort::Held);
        if let Some(other) = args.only.iter().find(|named| !held.iter().any(|it| named.matches(it.object, &catalogue)))
        {
            bail!("{unit} holds no deletion of {other}; without --only, the command lists what it does hold");
        }
        held.retain(|it| args.only.is_empty() || args.only.iter().any(|named| named.matches(it.object, &catalogue)));
        match (held.is_empty(), orphans.is_empty()) {
            (false, _) => release::run(session, &held, args.yes).await,
            (true, true) => bail!("{unit} holds no deletion, so there is nothing to approve"),
            (true, false) => bail!(
                "{unit} holds no deletion, so there is nothing to approve; `bowline get orphans -n {}` lists its orphans",
                unit.namespace
            ),
        }
    })
}

fn no_ledger(named: &Named, candidates: &[ObjectId], ledgers: &Ledgers) -> String {
    let leftovers = ledgers.leftovers();
    if let Some(held) = leftovers.iter().find(|it| it.sort == Sort::Held && candidates.contains(it.object)) {
        let (object, unit) = (held.object, held.unit());
        return format!("{object} is not a unit; {unit} holds its deletion, so run {}", approve_command(unit));
    }
    let subject = candidates.first().map_or_else(|| named.to_string(), ToString::to_string);
    format!("found no ledger of {subject}, so there is nothing to approve; check the name, and the namespace (-n)")
}
