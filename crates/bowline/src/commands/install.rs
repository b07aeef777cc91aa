//! `bowline install`

use anyhow::{Context, bail};
use bowline_cluster::Query;
use bowline_controller::rivals::words;
use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_plan::health::{Health, HealthRules};
use jiff::Timestamp;

use crate::controllers::Controllers;
use crate::flags::refused;
use crate::globals::Globals;
use crate::installation::{self, NAME, PART_OF, SHARD_KEY, Settings};
use crate::output;
use crate::session::Session;
use crate::wait::Poll;

pub(super) const REFUSED: [&str; 7] =
    ["components", "components-extra", "force", "manifests", "network-policy", "registry", "registry-creds"];
/// The controller's flags that confine tenants.
const LOCKDOWN: [&str; 3] = ["--default-service-account", "--no-cross-namespace-refs", "--no-remote-bases"];

#[derive(clap::Args)]
#[command(args = REFUSED.map(refused), arg = refused("version").short('v'))]
pub(crate) struct Args {
    /// Install only the CustomResourceDefinitions
    #[arg(long, conflicts_with = "Settings")]
    crds_only: bool,
    /// Print the manifests and leave the cluster alone
    #[arg(long)]
    export: bool,
    #[command(flatten)]
    settings: Settings,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    let (mut settings, mut objects) = (args.settings.clone(), Vec::new());
    if args.crds_only {
        globals.warn_of_unused_namespace("CustomResourceDefinitions belong to the whole cluster");
    } else {
        settings.check()?;
        let namespace = globals.namespace_or_default()?;
        if args.export {
            settings.settle_image(None);
            objects = settings.objects(&namespace);
        }
    }
    let mut crds = bowline_api::crds();
    if args.export {
        return output::print_documents(crds.iter().chain(&objects).map(Object::json));
    }
    Session::run(globals, async |session| {
        if !args.crds_only {
            settings
                .settle_image(session.find_object(&installation::deployment_id(&session.namespace)).await?.as_ref());
            objects = settings.objects(&session.namespace);
            if let Some(adoption) = super::adopt::record(session).await? {
                settings = settings.inheriting(&adoption);
                objects = without_foreign(session, settings.objects(&session.namespace)).await?;
                crds = without_foreign(session, crds).await?;
            }
            refuse_rivals(session, &settings).await?;
        }
        refuse_lost_lockdown(session, &objects).await?;
        apply(session, &crds, &objects).await?;
        until_running(session, &objects).await
    })
}

/// After an adoption, the old tool's CRDs and its Service for webhooks stay its own, so that it can come back.
pub(super) async fn without_foreign(session: &Session, objects: Vec<Object>) -> anyhow::Result<Vec<Object>> {
    let mut own = Vec::new();
    for object in objects {
        let may_be_foreign = matches!(object.kind(), "CustomResourceDefinition" | "Service");
        if !may_be_foreign || session.find_object(&object.id()).await?.is_none_or(|it| installation::includes(&it)) {
            own.push(object);
        }
    }
    Ok(own)
}

/// Two controllers for one resource would undo each other's work.
pub(super) async fn refuse_rivals(session: &Session, settings: &Settings) -> anyhow::Result<()> {
    let rivals = Controllers::find(session, &session.namespace).await?.rivals;
    let is_confined = settings.options(&session.namespace)?.watched_namespace.is_some();
    for (id, group) in rivals.iter().filter(|(_, group)| !settings.controller_args.iter().any(|it| it.contains(group)))
    {
        let pod = session.find_object(id).await?.filter(|_| is_confined && id.namespace != session.namespace);
        let containers = pod.iter().filter_map(|pod| pod.json()["spec"]["containers"].as_array()).flatten();
        if !containers.flat_map(words).any(|word| word == "--watch-all-namespaces=false") {
            bail!("{id} serves {group} already, so nothing is installed; `bowline adopt` takes over from it");
        }
    }
    Ok(())
}

/// An upgrade that forgets a flag must not hand every tenant the cluster.
pub(super) async fn refuse_lost_lockdown(session: &Session, objects: &[Object]) -> anyhow::Result<()> {
    let flags = |deployment: &Object| -> Vec<String> {
        let containers = deployment.json()["spec"]["template"]["spec"]["containers"].as_array().into_iter().flatten();
        containers.flat_map(words).collect()
    };
    let name = |flag: &str| flag.split('=').next().unwrap_or_default().to_owned();
    let main = installation::deployment_id(&session.namespace);
    let deployments: Vec<_> =
        objects.iter().filter(|it| it.kind() == "Deployment" && it.name().starts_with(NAME)).collect();
    super::adopt::refuse_lost_settings(session, &deployments).await?;
    let live = if deployments.is_empty() { None } else { session.find_object(&main).await? };
    let is_on =
        |flag: &String| LOCKDOWN.contains(&name(flag).as_str()) && !flag.ends_with("=false") && !flag.ends_with('=');
    for flag in live.iter().flat_map(flags).filter(is_on) {
        if let Some(lacking) = deployments.iter().find(|it| flags(it).iter().all(|kept| name(kept) != name(&flag))) {
            let off = if flag.starts_with("--no-") { "false" } else { "" };
            bail!(
                "{} would lift {flag}, so nothing has changed; give --controller-arg={flag} to keep it, or \
                 --controller-arg={}={off}",
                lacking.id(),
                name(&flag)
            );
        }
    }
    Ok(())
}

pub(super) async fn apply(session: &Session, crds: &[Object], objects: &[Object]) -> anyhow::Result<()> {
    for crd in crds {
        session.apply(crd).await?;
    }
    for crd in crds {
        until_established(session, crd).await?;
        output::success(format_args!("{} established", crd.id()));
    }
    remove_other_shards(session, objects).await?;
    for object in objects {
        // A namespace that was there before is not the installation's to label, and so to remove.
        if object.kind() != "Namespace" || session.find_object(&object.id()).await?.is_none() {
            session.apply(object).await?;
            output::success(format_args!("{} applied", object.id()));
        }
    }
    Ok(())
}

pub(super) async fn until_running(session: &Session, objects: &[Object]) -> anyhow::Result<()> {
    for deployment in objects.iter().filter(|object| object.kind() == "Deployment") {
        until_available(session, &deployment.id()).await?;
    }
    Ok(())
}

/// The main shard is about to serve their resources.
pub(super) async fn remove_other_shards(session: &Session, objects: &[Object]) -> anyhow::Result<()> {
    let selector = format!("{}={},{SHARD_KEY}", PART_OF.0, PART_OF.1);
    for kind in
        [GroupKind::new("apps", "Deployment"), GroupKind::new("", "Service")].iter().filter(|_| !objects.is_empty())
    {
        let query = Query::new(kind.clone()).namespace(session.namespace.as_str()).labels(selector.as_str());
        for live in session.request("look for shards", session.cluster.list(&query)).await? {
            if objects.iter().all(|object| object.id() != live.id()) {
                session.delete(&live).await?;
                output::success(format_args!("{} deleted, since --shards does not name it", live.id()));
            }
        }
    }
    Ok(())
}

pub(super) async fn until_available(session: &Session, id: &ObjectId) -> anyhow::Result<()> {
    output::waiting(format_args!("waiting for {id}"));
    let mut poll = Poll::new(session);
    loop {
        let live = session.find_object(id).await?.with_context(|| format!("{id} was deleted meanwhile"))?;
        match HealthRules::default().assess(&live, Timestamp::now()) {
            Health::Current => break,
            Health::InProgress(_) if poll.again().await => {}
            Health::InProgress(why) | Health::Failed(why) => {
                bail!("{id} is not ready: {why}; `bowline check` says more")
            }
        }
    }
    output::success(format_args!("{id} is ready"));
    Ok(())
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
