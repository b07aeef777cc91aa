//! `bowline uninstall`

use std::collections::BTreeSet;

use anyhow::{bail, ensure};
use bowline_api::{ServedKind, defined_kinds};
use bowline_cluster::{Error, Query, Scope};
use bowline_manifest::{GroupKind, Object, ObjectId};
use bowline_plan::access::binds;
use bowline_plan::guards::namespace_contents;
use serde_json::{Value, json};

use crate::controllers::{Controllers, is_renewed};
use crate::globals::Globals;
use crate::installation::{NAME, PART_OF};
use crate::output;
use crate::session::Session;
use crate::wait::Poll;

/// The domains of the finalizers that Bowline removes in place of the tools that it replaces.
const FINALIZER_DOMAINS: [&str; 3] = ["fluxcd.io", "kapp-ctrl.k14s.io/delete", "kluctl.io"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Keep the namespace, even if nothing else is in it
    #[arg(long)]
    keep_namespace: bool,
    /// Keep the CRDs, and with them every resource, for another controller to go on with
    #[arg(long)]
    keep_crds: bool,
    /// Only say what would be removed
    #[arg(long)]
    dry_run: bool,
    /// Do not ask for confirmation
    #[arg(short, long)]
    silent: bool,
}

pub(crate) fn run(args: &Args, globals: &Globals) -> anyhow::Result<()> {
    Session::run(globals, async |session| {
        let namespace = &session.namespace;
        super::adopt::refuse_abandonment(session).await?;
        let parts = find_parts(session).await?;
        let mut found = Controllers::find(session, namespace).await?;
        let (own, others): (Vec<_>, Vec<_>) =
            std::mem::take(&mut found.leases).into_iter().partition(|it| it.0.namespace() == namespace);
        let mut others_at = Vec::new();
        for lease in &others {
            others_at.extend(is_renewed(session, lease).await?.then(|| lease.0.namespace()));
        }
        let mut definitions = find_definitions(session).await?;
        let elsewhere = others_at.first().map(|it| format!("; a controller runs in {it}, which -n chooses"));
        ensure!(
            !parts.is_empty() || !own.is_empty() || (!definitions.is_empty() && elsewhere.is_none()),
            "found nothing labelled {}={} in namespace {namespace}{}",
            PART_OF.0,
            PART_OF.1,
            elsewhere.unwrap_or_default()
        );
        if let Some(other) = others_at.first() {
            output::warning(format_args!("the CRDs stay, since the controller in namespace {other} needs them"));
        }
        let is_needed = |crd: &Object| found.rivals.iter().any(|(_, group)| crd.json()["spec"]["group"] == *group);
        definitions.retain(|crd| !args.keep_crds && others_at.is_empty() && !is_needed(crd));

        for object in parts.iter().chain(&definitions) {
            output::print(format!("{}\n", object.id()))?;
        }
        if args.dry_run {
            return Ok(());
        }
        if !args.silent {
            let loss = if definitions.is_empty() { "" } else { ", and every resource of those CRDs" };
            output::confirm(
                format_args!("Delete these objects{loss}? What they have deployed keeps running."),
                "--silent",
            )?;
        }

        // While a controller runs, it would answer the loss of its resources.
        let (workloads, rest): (Vec<_>, Vec<_>) = parts.iter().partition(|it| it.kind() == "Deployment");
        delete(session, workloads).await?;
        until_stopped(session).await?;
        // Another controller still needs the finalizers of the resources that it serves.
        let served = own.first().and_then(|lease| lease.holder().watched_namespace).filter(|_| definitions.is_empty());
        let is_abandoned = |kind: &&ServedKind| {
            (others_at.is_empty() || served.is_some()) && found.rivals.iter().all(|(_, group)| *group != kind.group)
        };
        for kind in defined_kinds().filter(is_abandoned) {
            strip_finalizers(session, kind, served.as_deref()).await?;
        }
        let leases = own.iter().map(|lease| &lease.0);
        delete(session, definitions.iter().chain(rest).chain(leases).collect()).await?;
        if !args.keep_namespace && !args.keep_crds {
            delete_namespace(session).await?;
        }
        Ok(())
    })
}

pub(super) async fn find_parts(session: &Session) -> anyhow::Result<Vec<Object>> {
    let (mut parts, selector) = (Vec::new(), format!("{}={}", PART_OF.0, PART_OF.1));
    let account = ObjectId::new("", "ServiceAccount", &session.namespace, NAME);
    let kinds = [
        ("apps", "Deployment"),
        ("", "Service"),
        ("", "ServiceAccount"),
        ("networking.k8s.io", "NetworkPolicy"),
        ("rbac.authorization.k8s.io", "ClusterRoleBinding"),
    ];
    for (group, kind) in kinds {
        let query =
            Query::new(GroupKind::new(group, kind)).namespace(session.namespace.as_str()).labels(selector.as_str());
        let listed = session.request(format_args!("list each {kind}"), session.cluster.list(&query)).await?;
        parts.extend(listed.into_iter().filter(|it| !it.namespace().is_empty() || binds(it, &account)));
    }
    Ok(parts)
}

/// The CRDs that Bowline installed. One that another tool did is that tool's to remove.
async fn find_definitions(session: &Session) -> anyhow::Result<Vec<Object>> {
    let mut definitions = Vec::new();
    for kind in defined_kinds() {
        definitions
            .extend(session.find_object(&kind.crd_id()).await?.filter(|crd| crd.label(PART_OF.0) == Some(PART_OF.1)));
    }
    Ok(definitions)
}

pub(super) async fn delete(session: &Session, objects: Vec<&Object>) -> anyhow::Result<()> {
    for object in objects {
        session.delete(object).await?;
        output::success(format_args!("{} deleted", object.id()));
    }
    Ok(())
}

pub(super) async fn until_stopped(session: &Session) -> anyhow::Result<()> {
    let mut poll = Poll::new(session);
    loop {
        let mut found = Controllers::find(session, &session.namespace).await?;
        found.narrow_to(&session.namespace);
        let mut running = found.instances.first().map(|instance| instance.pod.id().to_string());
        for lease in found.leases.iter().filter(|lease| lease.0.namespace() == session.namespace) {
            if running.is_none() && is_renewed(session, lease).await? {
                running = Some(format!("a process on {}", lease.holder().host));
            }
        }
        let Some(running) = running else { return Ok(()) };
        if !poll.again().await {
            bail!("the controller still runs, as {running}; stop it and run this again. Its resources are untouched");
        }
    }
}

pub(super) async fn strip_finalizers(
    session: &Session,
    kind: &ServedKind,
    namespace: Option<&str>,
) -> anyhow::Result<()> {
    let listing = async {
        match session.cluster.list(&Query::new(kind.group_kind()).namespace(namespace).metadata_only()).await {
            Err(Error::UnknownKind { .. }) => Ok(Vec::new()),
            listed => listed,
        }
    };
    let mut stripped = 0;
    for resource in session.request(format_args!("list {}", kind.plural), listing).await? {
        let is_ours = |it: &&Value| it.as_str().is_some_and(|it| FINALIZER_DOMAINS.iter().any(|end| it.ends_with(end)));
        let finalizers = resource.json()["metadata"]["finalizers"].as_array().into_iter().flatten();
        let (ours, others): (Vec<_>, Vec<_>) = finalizers.partition(is_ours);
        if !ours.is_empty() {
            let metadata = json!({"finalizers": others, "resourceVersion": resource.resource_version()});
            session.merge_object(&resource, json!({"metadata": metadata})).await?;
            stripped += 1;
        }
    }
    if stripped > 0 {
        output::success(format_args!("finalizers removed from {}", output::count(stripped, kind.kind)));
    }
    Ok(())
}

/// Only a namespace that the installation made, and that has nothing in it but the ledgers.
pub(super) async fn delete_namespace(session: &Session) -> anyhow::Result<()> {
    let id = ObjectId::new("", "Namespace", "", &session.namespace);
    let Some(namespace) = session.find_object(&id).await?.filter(|it| it.label(PART_OF.0) == Some(PART_OF.1)) else {
        return Ok(());
    };
    let catalogue = session.catalogue().await?;
    if let Some((group, error)) = catalogue.failures.first() {
        output::warning(format_args!("{id} stays: the API group {group} does not say what is in it: {error}"));
        return Ok(());
    }
    let is_going = |kind: &GroupKind| defined_kinds().any(|served| served.group_kind() == *kind);
    let mut contents = Vec::new();
    for resource in catalogue.resources.iter().filter(|it| it.scope == Scope::Namespaced && it.is_stored()) {
        let query = Query::new(resource.kind.clone()).namespace(session.namespace.as_str());
        match session.request(format_args!("look into {id}"), session.cluster.list(&query)).await {
            Err(_) if is_going(&resource.kind) => {}
            listed => contents.extend(listed?),
        }
    }
    contents.retain(|object| object.json()["type"] != "bowline.dev/ledger");
    match namespace_contents(&contents, &BTreeSet::new()) {
        Some(hold) => output::warning(format_args!("{id} stays: {hold}")),
        None => delete(session, vec![&namespace]).await?,
    }
    Ok(())
}
