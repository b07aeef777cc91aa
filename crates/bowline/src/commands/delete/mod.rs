//! `bowline delete`

pub(crate) mod orphans;

use bowline_plan::UnitId;

use crate::globals::Globals;
use crate::ledgers::{Ledgers, Sort, approve_command};
use crate::operands::{OfKind, One};
use crate::resource::Resource;
use crate::session::Session;
use crate::{output, wait};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    target: Target,
    /// Do not ask for confirmation
    #[arg(short, long, global = true, visible_alias = "yes", visible_short_alias = 'y')]
    silent: bool,
}

#[derive(clap::Subcommand)]
enum Target {
    #[command(flatten)]
    Resource(OfKind<One>),
    /// Objects that units have let go without deleting them
    Orphans(orphans::Args),
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let OfKind { kind, args: One { name } } = match &args.target {
        Target::Resource(target) => target,
        Target::Orphans(selection) => return orphans::run(selection, args.silent, globals),
    };
    Session::run(globals, async |session| {
        let resource = session.get(kind, &session.namespace, name).await?;
        if !args.silent {
            output::confirm(
                question(&resource, resource.inventory(session).await.ok().map(|it| it.len())),
                "--silent",
            )?;
        }
        session.delete(&resource.object).await?;
        output::waiting(format_args!("waiting for {} to go", resource.id()));
        wait::until_gone(session, &resource).await?;
        output::success(format_args!("{} deleted", resource.id()));
        if kind.source.is_some()
            && let Err(error) = report_leftovers(session, &resource.id()).await
        {
            output::warning(format_args!("it is not known whether it left objects behind: {error:#}"));
        }
        Ok(())
    })
}

async fn report_leftovers(session: &Session, unit: &UnitId) -> anyhow::Result<()> {
    let ledgers = Ledgers::read(session).await?.of_units(|other| other == unit);
    let (held, orphans): (Vec<_>, Vec<_>) = ledgers.leftovers().into_iter().partition(|it| it.sort == Sort::Held);
    let list = format!("`bowline get orphans -n {}`", unit.namespace);
    if !held.is_empty() {
        let (count, approve) = (output::count(held.len(), "object"), approve_command(unit));
        output::warning(format_args!("the deletion of {count} is held; {list} says why, and {approve} releases it"));
    }
    if !orphans.is_empty() {
        output::warning(format_args!("it left {} behind; see {list}", output::count(orphans.len(), "orphan")));
    }
    ledgers.check()
}

/// `count` is `None` if the objects cannot be listed.
fn question(resource: &Resource, count: Option<usize>) -> String {
    let id = resource.id();
    let objects = match count {
        None => "the objects that it applied".to_owned(),
        Some(0) => return format!("Delete {id}?"),
        Some(1) => "the object that it applied".to_owned(),
        Some(count) => format!("the {count} objects that it applied"),
    };
    if (resource.kind.deletes_inventory)(&resource.object) {
        format!("Delete {id} and {objects}?")
    } else {
        format!("Delete {id}, keeping {objects}?")
    }
}
