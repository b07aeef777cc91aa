//! Working out an adoption, and all that speaks against it. Nothing here writes.

use std::collections::BTreeSet;

use anyhow::{Context, ensure};
use bowline_api::defined_kinds;
use bowline_cluster::Write;
use bowline_controller::Options;
use bowline_controller::adoption::{Adoption, Alteration};
use bowline_controller::preview::{self, Finding, Request};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::Override;
use jiff::Timestamp;

use super::effects::Outlook;
use super::findings::Findings;
use super::findings::Severity::{Note, Obstacle};
use super::findings::Topic::{Coverage, Installation, Restart};
use super::predecessors::{self, Family, Predecessor, is_pod_of, lends_its_rights};
use super::restarters::{self, Paused};
use super::{coverage, environment, lockdown, network};
use crate::commands::install::without_foreign;
use crate::controllers::Controllers;
use crate::installation::{self, NAME, Settings};
use crate::output::{self, count};
use crate::session::Session;

const IGNORE_GROUPS: &str = "--ignore-groups=";

pub(super) struct Survey {
    pub(super) namespace: String,
    pub(super) predecessors: Vec<Predecessor>,
    /// What an earlier run has stored, be it finished or not.
    pub(super) earlier: Option<Adoption>,
    pub(super) adoption: Adoption,
    /// The CRDs that the cluster lacks.
    pub(super) definitions: Vec<Object>,
    /// Bowline's installation.
    pub(super) objects: Vec<Object>,
    /// The API groups that another controller has served since any ledger of theirs was written.
    pub(super) stale_groups: Vec<String>,
    pub(super) default_account: Option<String>,
    pub(super) resources: Vec<Outlook>,
    pub(super) findings: Findings,
}

impl Survey {
    pub(super) async fn make(session: &Session, settings: &Settings) -> anyhow::Result<Self> {
        let mut survey = Self::begin(session, settings).await?;
        survey.carry_flags(session, settings).await?;
        survey.list_changes(session).await?;
        let installed = session.find_object(&installation::deployment_id(&session.namespace)).await?;
        let mut settings = settings.inheriting(&survey.adoption);
        settings.settle_image(installed.as_ref());
        settings.check()?;
        let options = settings.options(&session.namespace)?;
        survey.plan_installation(session, &settings, &options).await?;
        survey.check_other_controllers(session, &options, installed.as_ref()).await?;

        let Self { predecessors, findings, .. } = &mut survey;
        lockdown::verify(session, predecessors, &options, findings).await?;
        coverage::check_unsupported_kinds(session, predecessors, findings).await?;
        let paused = restarters::find(session, predecessors, findings).await?;
        survey.preview(session, &options, &paused).await?;
        Ok(survey)
    }

    async fn begin(session: &Session, settings: &Settings) -> anyhow::Result<Self> {
        let namespace = session.namespace.clone();
        let earlier = super::record(session).await?;
        let mut findings = Findings::default();
        let predecessors = choose(predecessors::find(session).await?, &settings.options(&namespace)?, &mut findings);
        ensure!(
            !predecessors.is_empty() || earlier.is_some(),
            "found no Deployment of Flux, Kluctl or kapp-controller to take over from in any namespace, by the names of \
             their images; `bowline install` needs none{}",
            findings.text().replace('\n', " ")
        );
        let (adoption, definitions, objects, stale_groups, default_account, resources) = Default::default();
        let adoption = earlier.clone().unwrap_or(adoption);
        Ok(Self {
            namespace,
            predecessors,
            earlier,
            adoption,
            definitions,
            objects,
            stale_groups,
            default_account,
            resources,
            findings,
        })
    }

    /// The groups of the controllers that no earlier run has dealt with.
    fn new_groups(&self, counts: impl Fn(&Predecessor) -> bool) -> BTreeSet<&'static str> {
        let is_known =
            |it: &Predecessor| self.earlier.iter().flat_map(|it| &it.changes).any(|known| known.object == it.id());
        let is_adopted = |group| self.predecessors.iter().any(|it| it.group == group && is_known(it));
        self.predecessors.iter().filter(|it| !is_adopted(it.group) && counts(it)).map(|it| it.group).collect()
    }

    /// What an earlier run has carried stays, since those controllers may have gone.
    async fn carry_flags(&mut self, session: &Session, settings: &Settings) -> anyhow::Result<()> {
        let new_groups = self.new_groups(|_| true);
        let asked_to_ignore = settings.options(&self.namespace)?.ignored_groups;
        let mut unchecked = match self.earlier {
            Some(_) => new_groups.clone(),
            None => defined_kinds().map(|kind| kind.group).collect(),
        };
        unchecked.retain(|group| !asked_to_ignore.iter().any(|ignored| ignored == group));
        let Self { predecessors, findings, adoption, .. } = self;
        coverage::check_selectors(predecessors, findings);
        let unserved = coverage::unserved_groups(session, predecessors, &unchecked, findings).await?;

        let is_served_now = |flag: &String| flag.strip_prefix(IGNORE_GROUPS).is_some_and(|it| new_groups.contains(it));
        adoption.flags.retain(|flag| !is_served_now(flag));
        let ignored = asked_to_ignore.iter().map(String::as_str).chain(unserved);
        let own = settings.controller_args.iter().filter(|flag| !flag.starts_with(IGNORE_GROUPS)).cloned();
        let carried = lockdown::carry(predecessors, findings).into_iter();
        let flags: Vec<_> = carried.chain(ignored.map(|group| format!("{IGNORE_GROUPS}{group}"))).chain(own).collect();
        adoption.flags.retain(|flag| !flags.contains(flag));
        adoption.flags.extend(flags);
        adoption.flags.dedup();
        adoption.variables.extend(environment::carry(predecessors, findings));
        for kapp in predecessors.iter().filter(|it| it.family == Family::Kapp) {
            environment::check_kapp_config(session, kapp, findings).await?;
        }
        Ok(())
    }

    /// How an object was before the first run is what counts.
    async fn list_changes(&mut self, session: &Session) -> anyhow::Result<()> {
        self.stale_groups = self.new_groups(|it| it.replicas() > 0).into_iter().map(str::to_owned).collect();
        let Self { predecessors, findings, adoption, .. } = self;
        let stop =
            |it: &Predecessor| Alteration { object: it.id(), becomes: Override::Stopped, before: it.replicas().into() };
        let mut changes: Vec<_> = predecessors.iter().map(stop).collect();
        changes.extend(network::redirections(session, predecessors, findings).await?);
        changes.extend(network::removals(session, predecessors, findings).await?);
        changes.retain(|change| adoption.changes.iter().all(|known| known.object != change.object));
        adoption.changes.extend(changes);
        Ok(())
    }

    async fn plan_installation(
        &mut self,
        session: &Session,
        settings: &Settings,
        options: &Options,
    ) -> anyhow::Result<()> {
        let missing = coverage::missing_definitions(session, &options.ignored_groups, &mut self.findings).await?;
        self.definitions = bowline_api::crds().into_iter().filter(|crd| missing.contains(&crd.id())).collect();
        self.adoption.additions.retain(|id| !missing.contains(id));
        self.adoption.additions.extend(missing);
        self.default_account.clone_from(&options.tenancy.default_account);

        self.objects = without_foreign(session, settings.objects(&self.namespace)).await?;
        let is_at_home = session.find_object(&ObjectId::new("", "Namespace", "", &self.namespace)).await?.is_some();
        self.objects.retain(|object| !is_at_home || object.kind() != "Namespace");
        let pod_labels = self.objects.iter().find_map(|it| it.json().pointer("/spec/template/metadata/labels"));
        let policy = network::policy(session, &self.predecessors, pod_labels.unwrap_or_default()).await?;
        self.objects.extend(policy);
        // The old controllers must not be stopped for an installation that the server then refuses.
        for object in self.definitions.iter().chain(&self.objects).filter(|it| is_at_home || it.namespace().is_empty())
        {
            let dry_run = session.cluster.apply(object, Write::by(NAME).dry_run());
            if let Err(error) = session.request("install it", dry_run).await {
                self.findings.add(Obstacle, Installation, object.id(), format_args!("{error:#}"));
            }
        }
        Ok(())
    }

    /// Looks for a Bowline that no adoption has set up, and for old controllers that no Deployment runs.
    async fn check_other_controllers(
        &mut self,
        session: &Session,
        options: &Options,
        installed: Option<&Object>,
    ) -> anyhow::Result<()> {
        let found = Controllers::find(session, &self.namespace).await?;
        let scope = options.watched_namespace.as_deref();
        let leases = found.leases.iter().filter(|lease| lease.is_live(Timestamp::now())).filter(|lease| {
            let overlaps = lease.holder().watched_namespace.zip(scope).is_none_or(|(theirs, ours)| theirs == ours);
            if lease.0.namespace() == self.namespace { self.earlier.is_none() } else { overlaps }
        });
        let installed = installed.filter(|_| self.earlier.is_none());
        for id in installed.into_iter().chain(leases.map(|lease| &lease.0)).map(Object::id).take(1) {
            let message = format!(
                "another Bowline is at work; stop it, or remove it with `bowline uninstall --keep-crds -n {}`",
                id.namespace
            );
            self.findings.add(Obstacle, Installation, id, message);
        }
        for (id, group) in found.rivals.iter().filter(|(_, group)| !options.ignored_groups.iter().any(|it| it == group))
        {
            let Some(pod) = session.find_object(id).await? else { continue };
            let is_of_a_deployment =
                super::items(&pod.json()["metadata"]["ownerReferences"]).any(|it| it["kind"] == "ReplicaSet");
            let is_in_scope = scope.is_none_or(|namespace| namespace == pod.namespace());
            if is_in_scope && !is_of_a_deployment && !self.predecessors.iter().any(|it| is_pod_of(&it.deployment, &pod))
            {
                let message =
                    format!("it serves {group}, and no Deployment runs it, so it cannot be stopped; remove it first");
                self.findings.add(Obstacle, Restart, id.clone(), message);
            }
        }
        Ok(())
    }

    async fn preview(&mut self, session: &Session, options: &Options, paused: &[Paused]) -> anyhow::Result<()> {
        output::waiting("fetching and rendering as the controller would");
        let overrides = self.adoption.overrides();
        let request = Request {
            overrides: Some(overrides.clone()),
            without_ledgers: self.stale_groups.clone(),
            patience: session.patience(),
            ..Request::default()
        };
        for previewed in
            preview::run(&session.cluster, options, request).await.context("cannot preview the resources")?
        {
            let outlook = Outlook::of(&previewed, &overrides, self.uses_controller_rights(&previewed.resource));
            outlook.weigh(&previewed.resource, &mut self.findings);
            if let Some(Finding::Run(run)) = previewed.finding.as_ref().ok().filter(|_| outlook.would_run()) {
                for result in run.preview.effects.iter().filter_map(|effect| effect.result.as_ref()) {
                    paused.iter().for_each(|paused| paused.check(&outlook.resource, result, &mut self.findings));
                }
            }
            self.resources.push(outlook);
        }
        Ok(())
    }

    fn uses_controller_rights(&self, resource: &Object) -> bool {
        let (spec, group) = (&resource.json()["spec"], resource.id().group);
        let mut serving = self.predecessors.iter().filter(|it| it.group == group);
        lends_its_rights(&group)
            && super::text(&spec["serviceAccountName"]).is_empty()
            && spec["kubeConfig"].is_null()
            && (self.default_account.is_none() || serving.any(|it| it.default_account().is_none()))
    }

    pub(super) fn question(&self) -> String {
        let changes = self.resources.iter().filter(|it| it.would_run()).map(|it| it.changes.len()).sum();
        format!(
            "Stop {} and install Bowline in namespace {}, with {} to objects?",
            count(self.predecessors.len(), "controller"),
            self.namespace,
            count(changes, "change")
        )
    }
}

/// Leaves out the controllers of ignored groups, and those of other namespaces where each serves only its own.
fn choose(mut found: Vec<Predecessor>, asked: &Options, findings: &mut Findings) -> Vec<Predecessor> {
    for left in found.extract_if(.., |it| asked.ignored_groups.iter().any(|group| group == it.group)) {
        findings.add(
            Note,
            Coverage,
            left.id(),
            format_args!("it goes on running, since Bowline ignores {}", left.group),
        );
    }
    if found.iter().all(|it| it.watched_namespace().is_some()) {
        for left in found.extract_if(.., |it| it.watched_namespace() != Some(&asked.namespace)) {
            let namespace = left.watched_namespace().unwrap_or_default();
            findings.add(
                Note,
                Coverage,
                left.id(),
                format_args!("it goes on serving namespace {namespace}, which -n chooses"),
            );
        }
    }
    found
}
