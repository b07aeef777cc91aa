//! `bowline install`

use anyhow::bail;
use bowline_manifest::Object;

use crate::flags::{Misuse, refused};
use crate::globals::Globals;
use crate::output;
use crate::session::Session;
use crate::wait::Poll;

const REFUSED: [&str; 12] = [
    "cluster-domain",
    "components",
    "components-extra",
    "force",
    "image-pull-secret",
    "log-level",
    "manifests",
    "network-policy",
    "registry",
    "registry-creds",
    "toleration-keys",
    "watch-all-namespaces",
];

#[derive(clap::Args)]
#[command(args = REFUSED.map(refused), arg = refused("version").short('v'))]
pub(crate) struct Args {
    /// Install only the CustomResourceDefinitions
    #[arg(long)]
    crds_only: bool,
    /// Print the manifests and leave the cluster alone
    #[arg(long)]
    export: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    if !args.crds_only {
        bail!(Misuse(
            "this release of Bowline does not implement install without --crds-only; \
             run `bowline install --crds-only`, then `bowline controller`"
                .into()
        ));
    }
    globals.warn_of_unused_namespace("CustomResourceDefinitions belong to the whole cluster");
    let crds = bowline_api::crds();
    if args.export {
        return output::print_documents(crds.iter().map(Object::json));
    }
    Session::run(globals, async |session| {
        for crd in &crds {
            session.apply(crd).await?;
        }
        for crd in &crds {
            until_established(session, crd).await?;
            output::success(format_args!("{} established", crd.id()));
        }
        Ok(())
    })
}

async fn until_established(session: &Session, crd: &Object) -> anyhow::Result<()> {
    let id = crd.id();
    let mut poll = Poll::new(session);
    loop {
        let Some(live) = session.find_object(&id).await?.filter(|live| !live.is_terminating()) else {
            bail!("{id} is being deleted; install again once it has gone");
        };
        let conditions = &live.json()["status"]["conditions"];
        let find = |name: &str, status: &str| {
            conditions.as_array()?.iter().find(|condition| condition["type"] == name && condition["status"] == status)
        };
        if let Some(conflict) = find("NamesAccepted", "False") {
            bail!("the API server does not accept the names of {id}: {}", conflict["message"]);
        }
        if find("Established", "True").is_some() {
            return Ok(());
        }
        if !poll.again().await {
            bail!("timed out waiting for {id} to be established: its conditions are {conditions}");
        }
    }
}
