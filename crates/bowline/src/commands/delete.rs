//! `bowline delete`

use crate::globals::Globals;
use crate::operands::{OfKind, One};
use crate::resource::Resource;
use crate::session::Session;
use crate::{output, wait};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    target: OfKind<One>,
    /// Do not ask for confirmation
    #[arg(short, long, global = true)]
    silent: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let OfKind { kind, args: One { name } } = &args.target;
    Session::run(globals, async |session| {
        let resource = session.get(kind, &session.namespace, name).await?;
        if !args.silent {
            output::confirm(question(&resource))?;
        }
        session.delete(&resource.object).await?;
        output::waiting(format_args!("waiting for {} to go", resource.id()));
        wait::until_gone(session, &resource).await?;
        output::success(format_args!("{} deleted", resource.id()));
        Ok(())
    })
}

fn question(resource: &Resource) -> String {
    let id = resource.id();
    let objects = match resource.inventory().len() {
        0 => return format!("Delete {id}?"),
        1 => "the object that it applied".to_owned(),
        count => format!("the {count} objects that it applied"),
    };
    if (resource.kind.deletes_inventory)(&resource.object) {
        format!("Delete {id} and {objects}?")
    } else {
        format!("Delete {id}, keeping {objects}?")
    }
}
