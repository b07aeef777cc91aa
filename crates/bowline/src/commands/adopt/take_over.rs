//! Carrying out an adoption. Each step is safe to repeat, and the record is stored before what it describes.

use anyhow::{Context, bail};
use bowline_cluster::{LedgerStore, Patch};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Override, UnitId};
use serde_json::{Value, json};

use super::list_kind;
use super::predecessors::is_pod_of;
use super::survey::Survey;
use crate::commands::install::{apply, until_running};
use crate::commands::uninstall::{find_parts, until_stopped};
use crate::output;
use crate::session::Session;
use crate::wait::Poll;

pub(super) async fn run(session: &Session, survey: &Survey) -> anyhow::Result<()> {
    for namespace in survey.objects.iter().filter(|object| object.kind() == "Namespace") {
        session.apply(namespace).await?;
    }
    // The controller reads the record when it starts. Until then it would bring back what is stopped here.
    if survey.earlier.as_ref().is_some_and(|earlier| earlier.changes != survey.adoption.changes) {
        let parts = find_parts(session).await?;
        stop(session, &parts.iter().map(Object::id).filter(|id| id.kind == "Deployment").collect::<Vec<_>>()).await?;
        until_stopped(session).await?;
    }
    discard_ledgers(session, |unit| survey.stale_groups.contains(&unit.group)).await?;
    session.apply(&Object::new(survey.adoption.to_secret(&survey.namespace))?).await?;

    let replaced = replace(session, survey).await;
    replaced.context("the adoption is unfinished; run it again to go on, or with --undo to go back")?;
    output::success("Bowline is taking the resources over; `bowline get all -A` shows how far it has got");
    Ok(())
}

async fn replace(session: &Session, survey: &Survey) -> anyhow::Result<()> {
    apply(session, &survey.definitions, &[]).await?;
    let stopped = survey.adoption.changes.iter().filter(|change| change.becomes == Override::Stopped);
    stop(session, &stopped.map(|change| change.object.clone()).collect::<Vec<_>>()).await?;
    for change in &survey.adoption.changes {
        match (&change.becomes, session.find_object(&change.object).await?) {
            (Override::Selects(selector), Some(service)) => {
                set_selector(session, &service, &json!(selector)).await?;
                output::success(format_args!("{} sends webhooks to Bowline", change.object));
            }
            (Override::Absent, Some(object)) => {
                session.delete(&object).await?;
                output::success(format_args!("{} deleted", change.object));
            }
            _ => {}
        }
    }
    apply(session, &[], &survey.objects).await?;
    until_running(session, &survey.objects).await
}

/// Scales the Deployments to zero until all are at once, without a Pod: one may start another as it ends.
async fn stop(session: &Session, deployments: &[ObjectId]) -> anyhow::Result<()> {
    output::waiting(format_args!("waiting for {} to stop", output::count(deployments.len(), "controller")));
    let (mut poll, mut was_quiet) = (Poll::new(session), false);
    loop {
        let mut running = None;
        for id in deployments {
            let Some(deployment) = session.find_object(id).await? else { continue };
            let json = deployment.json();
            if json["spec"]["replicas"] != 0 {
                session.merge_object(&deployment, json!({"spec": {"replicas": 0}})).await?;
                running = Some(id.clone());
            }
            let pods = list_kind(session, "", "Pod", Some(&id.namespace)).await?;
            running = pods.iter().find(|pod| is_pod_of(&deployment, pod)).map(Object::id).or(running);
        }
        if running.is_none() && was_quiet {
            deployments.iter().for_each(|id| output::success(format_args!("{id} stopped")));
            return Ok(());
        }
        was_quiet = running.is_none();
        if let (false, Some(running)) = (poll.again().await, running) {
            bail!("{running} still runs, or something keeps starting it");
        }
    }
}

pub(super) async fn set_selector(session: &Session, service: &Object, selector: &Value) -> anyhow::Result<()> {
    let patch = Patch::Json(json!([{"op": "add", "path": "/spec/selector", "value": selector}]));
    session.patch(service, &patch).await.map(drop)
}

/// A ledger that another controller has worked past proves nothing. Without one, nothing is deleted unasked.
pub(super) async fn discard_ledgers(session: &Session, is_stale: impl Fn(&UnitId) -> bool) -> anyhow::Result<()> {
    let found = LedgerStore::find_units(&session.cluster, Some(&session.namespace), is_stale);
    let stale = session.request("read the ledgers", found).await?;
    for stored in &stale {
        session
            .request(format_args!("delete the ledger of {}", stored.unit), stored.store.remove(&stored.receipt))
            .await?;
    }
    if !stale.is_empty() {
        output::success(format_args!("{} discarded", output::count(stale.len(), "ledger")));
    }
    Ok(())
}
