//! `bowline adopt --undo`. The record goes last, so that an interrupted run can be repeated.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use anyhow::{Context, bail};
use bowline_api::{APP, KUSTOMIZATION, defined_kinds};
use bowline_cluster::LedgerStore;
use bowline_controller::Lease;
use bowline_controller::adoption::{Adoption, Alteration};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Ledger, Override, OwnerMark, Sample, State, command_line};
use serde_json::{Value, json};

use super::findings::Findings;
use super::findings::Severity::{Note, Obstacle, Risk};
use super::findings::Topic::{Coverage, Installation, Resource, Restart};
use super::predecessors::{self, Predecessor};
use super::take_over::{discard_ledgers, set_selector};
use super::{items, list, list_kind, text};
use crate::commands::install::until_available;
use crate::commands::uninstall::{delete, delete_namespace, find_parts, strip_finalizers, until_stopped};
use crate::ledgers::approve_command;
use crate::output;
use crate::session::Session;

pub(super) struct HandBack {
    adoption: Adoption,
    /// Bowline's installation.
    parts: Vec<Object>,
    /// The CRDs that the adoption added, and that nothing has come to use.
    definitions: Vec<Object>,
    /// The API groups with resources that no old controller would serve.
    abandoned: BTreeSet<&'static str>,
    scope: Option<String>,
    pub(super) findings: Findings,
}

impl HandBack {
    pub(super) async fn plan(session: &Session) -> anyhow::Result<Self> {
        let (adoption, parts) = (read_record(session).await?, find_parts(session).await?);
        let scope =
            adoption.flags.iter().any(|it| it == "--watch-all-namespaces=false").then(|| session.namespace.clone());
        let (definitions, abandoned, findings) = Default::default();
        let mut plan = Self { adoption, parts, definitions, abandoned, scope, findings };
        for part in plan.parts.iter().filter(|part| part.kind() == "Deployment") {
            if let Some(OwnerMark { unit, .. }) = OwnerMark::read(part) {
                let message = format!(
                    "{unit} declares it, so the old controllers would start it again; remove it from Git first"
                );
                plan.findings.add(Obstacle, Restart, part.id(), message);
            }
        }
        plan.check_controllers(session).await?;
        let ledgers =
            LedgerStore::find_units(&session.cluster, Some(&session.namespace), |it| !command_line::is_unit(it));
        for stored in session.request("read the ledgers", ledgers).await? {
            let Ok(ledger) = &stored.ledger else { continue };
            plan.check_ledger(ledger, session.find_if_served(&ledger.unit).await?.as_ref());
        }
        Ok(plan)
    }

    async fn check_controllers(&mut self, session: &Session) -> anyhow::Result<()> {
        let found = predecessors::find(session).await?;
        for id in self.stopped().map(|change| change.object.clone()).collect::<Vec<_>>() {
            if !found.iter().any(|it| it.id() == id) {
                self.findings.add(
                    Risk,
                    Installation,
                    id,
                    "it has gone, so it cannot be started; put it back in Git, or install it again",
                );
            }
        }
        let is_ignored =
            |group| self.adoption.flags.iter().any(|flag| flag.strip_prefix("--ignore-groups=") == Some(group));
        for kind in defined_kinds() {
            let is_added = self.adoption.additions.contains(&kind.crd_id());
            let is_served = found.iter().any(|it: &Predecessor| it.group == kind.group) && !is_added;
            if is_served || is_ignored(kind.group) {
                continue;
            }
            let resources = list_kind(session, kind.group, kind.kind, None).await?;
            if resources.is_empty() && is_added {
                self.definitions
                    .extend(session.find_object(&kind.crd_id()).await?.filter(crate::installation::includes));
            }
            let is_in_scope = |it: &&Object| self.scope.as_deref().is_none_or(|scope| scope == it.namespace());
            if let Some(ids) = Sample::of(resources.iter().filter(is_in_scope).map(Object::id)).non_empty() {
                self.abandoned.extend((!found.iter().any(|it| it.group == kind.group)).then_some(kind.group));
                self.findings.add(Risk, Coverage, kind.crd_id(), format_args!("no old controller would serve {ids}"));
            }
        }
        Ok(())
    }

    /// The old controllers know of no holds and no orphans.
    fn check_ledger(&mut self, ledger: &Ledger, resource: Option<&Object>) {
        let unit = &ledger.unit;
        let held = Sample::of(ledger.holds().map(|(id, ..)| id)).non_empty();
        if let Some(held) = held.as_ref().filter(|_| resource.is_some()) {
            let message = format!(
                "its old controller may delete what Bowline holds, {held}; put that back in Git, or run {}",
                approve_command(unit)
            );
            self.findings.add(Risk, Resource, unit.clone(), message);
        }
        let is_forgotten = |state: &State| {
            matches!(state, State::Orphan { .. }) || (resource.is_none() && matches!(state, State::Held { .. }))
        };
        let orphans = ledger.entries.iter().filter(|(_, entry)| is_forgotten(&entry.state)).map(|(id, _)| id);
        if let Some(orphans) = Sample::of(orphans).non_empty() {
            self.findings.add(
                Note,
                Resource,
                unit.clone(),
                format_args!("nothing will list its orphans any more: {orphans}"),
            );
        }
        if unit.is(APP.group, APP.kind) && resource.is_some() {
            self.check_app(ledger);
        }
        let listed = resource.map_or(0, |it| items(&it.json()["status"]["inventory"]["entries"]).count());
        let owned = ledger.entries.values().filter(|entry| matches!(entry.state, State::Owned { .. })).count();
        if unit.is(KUSTOMIZATION.group, KUSTOMIZATION.kind) && resource.is_some() && listed < owned {
            let message = format!(
                "its inventory has {listed} of its {owned} objects; Flux prunes the others only after its next run"
            );
            self.findings.add(Note, Resource, unit.clone(), message);
        }
    }

    /// kapp has no copy of what Bowline applied, so it takes every object for changed.
    fn check_app(&mut self, ledger: &Ledger) {
        let is_versioned =
            |id: &ObjectId| id.name.rsplit_once("-ver-").is_some_and(|(_, it)| it.parse::<u32>().is_ok());
        let owned =
            || ledger.entries.iter().filter(|(_, it)| matches!(it.state, State::Owned { .. })).map(|(id, _)| id);
        let mut add = |objects: Sample, effect: &str| {
            if let Some(objects) = objects.non_empty() {
                self.findings.add(
                    Risk,
                    Resource,
                    ledger.unit.clone(),
                    format!("kapp's next deploy {effect}: {objects}"),
                );
            }
        };
        let runs = Sample::of(owned().filter(|id| id.is("batch", "Job") || id.is("", "Pod")));
        add(runs, "runs these again, or fails on those without a kapp.k14s.io/update-strategy");
        add(
            Sample::of(owned().filter(|id| is_versioned(id))),
            "makes new versions of these, so Pods that use them restart",
        );
    }

    fn stopped(&self) -> impl Iterator<Item = &Alteration> {
        self.adoption.changes.iter().filter(|change| change.becomes == Override::Stopped)
    }

    fn steps(&self) -> Vec<(&'static str, ObjectId)> {
        let removed = self.parts.iter().chain(&self.definitions).map(|object| ("delete", object.id()));
        let restored = self.adoption.changes.iter().map(|change| {
            let is_started = change.becomes == Override::Stopped && change.before != 0;
            (if is_started { "start" } else { "restore" }, change.object.clone())
        });
        removed.chain(restored).collect()
    }

    pub(super) fn json(&self) -> Value {
        let steps = self.steps().into_iter().map(|(step, object)| json!({"step": step, "object": object}));
        json!({"steps": steps.collect::<Vec<_>>(), "findings": self.findings})
    }

    pub(super) fn text(&self) -> String {
        let mut text = "Steps\n".to_owned();
        self.steps().iter().for_each(|(step, object)| _ = writeln!(text, "  {step:8} {object}"));
        text + &self.findings.text()
    }

    pub(super) async fn run(&self, session: &Session) -> anyhow::Result<()> {
        self.hand_back(session).await.context("the undoing is unfinished; run it again")?;
        delete_namespace(session).await?;
        for change in self.stopped().filter(|change| change.before != 0) {
            if session.find_object(&change.object).await?.is_some() {
                until_available(session, &change.object).await?;
            }
        }
        Ok(())
    }

    async fn hand_back(&self, session: &Session) -> anyhow::Result<()> {
        let (workloads, rest): (Vec<_>, Vec<_>) = self.parts.iter().partition(|it| it.kind() == "Deployment");
        delete(session, workloads).await?;
        until_stopped(session).await?;
        discard_ledgers(session, |unit| !command_line::is_unit(unit)).await?;
        for kind in defined_kinds().filter(|kind| self.abandoned.contains(kind.group)) {
            strip_finalizers(session, kind, self.scope.as_deref()).await?;
        }
        let leases = list(session, "Bowline's Leases", Lease::query().namespace(session.namespace.as_str())).await?;
        delete(session, rest.into_iter().chain(&self.definitions).chain(&leases).collect()).await?;
        for change in self.adoption.changes.iter().rev() {
            restore(session, change).await?;
        }
        delete(session, session.find_object(&Adoption::id(&session.namespace)).await?.iter().collect()).await
    }
}

async fn read_record(session: &Session) -> anyhow::Result<Adoption> {
    let namespace = &session.namespace;
    if let Some(adoption) = super::record(session).await? {
        return Ok(adoption);
    }
    match list(session, "the records of adoptions", Adoption::query()).await?.first() {
        Some(other) => bail!(
            "namespace {namespace} has no adoption to undo; there is one in {}, which -n chooses",
            other.namespace()
        ),
        None => bail!("there is no adoption to undo: no namespace has its record, {}", Adoption::id(namespace).name),
    }
}

async fn restore(session: &Session, Alteration { object, becomes, before }: &Alteration) -> anyhow::Result<()> {
    match (becomes, session.find_object(object).await?) {
        (Override::Stopped, Some(live)) => {
            drop(session.merge_object(&live, json!({"spec": {"replicas": before}})).await?)
        }
        (Override::Selects(_), Some(live)) => set_selector(session, &live, before).await?,
        (Override::Absent, None) if !text(&before["kind"]).is_empty() => {
            drop(session.create(&Object::new(before.clone())?).await?)
        }
        _ => return Ok(()),
    }
    output::success(format_args!("{object} restored"));
    Ok(())
}
