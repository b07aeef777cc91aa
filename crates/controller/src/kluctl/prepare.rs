//! From a KluctlDeployment's spec to its graphs and claims: fetch, render, lower.

use std::collections::HashSet;
use std::sync::Arc;

use bowline_dialects::flux::Problem;
use bowline_dialects::kluctl::{Command, Deployment, Identity};
use bowline_dialects::kluctl_deployment::{Asked, Goal, Report, Verdict};
use bowline_kluctl::RepoKey;
use bowline_kluctl_deploy::Pass;
use bowline_manifest::Digest;
use bowline_plan::Graph;
use bowline_plan::registry::{Activity, Attempt, Incarnation, Sightings};
use jiff::Timestamp;

use super::{Context, Worker, stopped};
use crate::source::Snapshot;
use crate::unit::{self, Head, Offered, Rollout, dependencies};

const DISCRIMINATOR_NOTE: &str = "kluctl.io/discriminator";
const TARGET_NOTE: &str = "kluctl.io/target";

/// A render that succeeded, and what it was made of.
#[derive(Clone, Copy)]
pub(super) struct Aim<'a> {
    pub(super) context: Context<'a>,
    pub(super) snapshot: &'a Snapshot,
    pub(super) deployment: &'a Deployment,
    /// Of all that the render read.
    pub(super) inputs: Digest,
}

impl Aim<'_> {
    pub(super) fn rollout(&self) -> Rollout {
        let (of, revision) = (unit::intent(self.context.resource), self.snapshot.edition.revision.clone());
        Rollout { of, revision, objects: self.deployment.digest() }
    }
}

impl Worker {
    /// The newest files, and why they may not be the newest after all. A new spec and a request each call for a fetch.
    pub(super) fn fetch(
        &mut self,
        Context { resource, settings, .. }: Context<'_>,
        asked: Option<&Asked>,
    ) -> Result<(Arc<Snapshot>, Option<String>), Verdict> {
        let (hub, source) = (&self.task.hub, settings.source.lineage(&self.task.id).source);
        let occasion = (unit::intent(resource), asked.map(Asked::token));
        if asked.is_none() && self.task.has_reported_on(resource) {
            self.news = None;
        } else if self.news.as_ref().is_none_or(|(known, _)| *known != occasion) {
            self.news = Some((occasion, Timestamp::now()));
        }
        let fetched = match settings.source.feed() {
            None => hub.files_for(&self.task.id, &source).map(|snapshot| (snapshot, None)),
            Some(_) => match hub.delivery(&self.task.id, &source, self.news.as_ref().map(|(_, since)| *since)) {
                Some(delivery) => delivery.snapshot.map(|it| (it, delivery.failure.clone())).ok_or(delivery.failure),
                None => Err(None),
            },
        };
        fetched.map_err(|cause| match cause {
            Some(cause) => Verdict::Stopped(Problem::Source, cause),
            None if self.task.has_reported_on(resource) => Verdict::Unchanged,
            None => Verdict::Progressing("Fetching the source".into()),
        })
    }

    /// As `fetch`, with the files of a rollback in place of the newest.
    pub(super) async fn fetch_steered(
        &mut self,
        context: Context<'_>,
        asked: Option<&Asked>,
    ) -> Result<(Arc<Snapshot>, Option<String>), Verdict> {
        let fetched = self.fetch(context, asked);
        let offered = match &fetched {
            Ok((head, _)) => Offered::Head(Head::of(&context.settings.source.lineage(&self.task.id), head).into()),
            Err(Verdict::Stopped(..)) => Offered::Nothing,
            Err(_) => Offered::Pending,
        };
        let Some(earlier) = self.task.steer(context.resource, offered).await else { return fetched };
        Ok((earlier.map_err(|cause| Verdict::Stopped(Problem::Source, cause))?, fetched?.1))
    }

    /// If the render fails, the other units are told so, and the claims stand.
    pub(super) async fn render(
        &mut self,
        context: Context<'_>,
        snapshot: &Snapshot,
        report: &mut Report,
    ) -> Result<(Arc<Deployment>, Digest), Verdict> {
        let render = self.renderer.render(&self.task, context, snapshot).await;
        self.task.secrets = render.computed.secrets.clone();
        let error = match render.deployment {
            Ok(deployment) => {
                report.rendered(&deployment, &self.task.unit.ledger().cluster, &self.task.secrets);
                return Ok((deployment, render.computed.inputs));
            }
            Err(error) => error,
        };
        let attempt = attempt(context, snapshot, Some(render.computed.sightings.clone()));
        self.task.claim(attempt, render.computed.inputs, None, Activity::Idle).await;
        context.settings.check().map_err(Verdict::Refused)?;
        self.task.pacing.retry();
        self.task.unit.target().map_err(stopped)?;
        // A dependency often makes what a render needs, so one that is not ready is the better explanation.
        let (requirements, edition) = (&context.settings.requirements, Some(&snapshot.edition));
        let checked = dependencies::check(&self.task, context.resource, requirements, edition).await;
        Err(checked.map_or_else(
            |blocked| Verdict::Stopped(blocked.problem, blocked.message),
            |()| Verdict::Stopped(Problem::Build, error.to_string()),
        ))
    }

    pub(super) fn goal(&self, aim: Aim<'_>) -> Goal {
        Goal {
            spec: Incarnation::of(aim.context.resource),
            cluster: self.task.unit.ledger().cluster.clone(),
            objects_hash: aim.deployment.objects_hash().to_owned(),
        }
    }

    pub(super) async fn lower<'a>(&self, aim: Aim<'a>, command: Command) -> Result<Pass<'a>, Verdict> {
        let (hub, options) = (&self.task.hub, aim.context.settings.deploy_options());
        let is_watched = |id: &bowline_manifest::ObjectId| hub.serves(id);
        let lowered = bowline_kluctl_deploy::lower(&self.task.unit, aim.deployment, command, &options, &is_watched);
        lowered.await.map_err(stopped)
    }

    /// Lowers the command, and tells the other units what this one wants.
    pub(super) async fn claim<'a>(
        &mut self,
        aim: Aim<'a>,
        command: Command,
        activity: Activity,
    ) -> Result<Pass<'a>, Verdict> {
        let mut lowered = Ok(());
        if activity == Activity::Deploying {
            self.leave_other_targets(aim);
        }
        if activity == Activity::Deploying && self.succession != Some(aim.deployment.digest()) {
            lowered = self.take_over(aim).await.map_err(stopped);
        }
        let pass = match lowered {
            Ok(()) => self.lower(aim, command).await,
            Err(verdict) => Err(verdict),
        };
        match &pass {
            Ok(pass) => self.publish(aim, Some(&pass.claims), activity).await,
            Err(_) => {
                let attempt = attempt(aim.context, aim.snapshot, Some(Sightings::default()));
                self.task.claim(attempt, aim.inputs, None, Activity::Idle).await;
            }
        }
        pass
    }

    /// Without `claims`, those made so far stand, and nobody waits for others.
    pub(super) async fn publish(&mut self, aim: Aim<'_>, claims: Option<&Graph>, activity: Activity) {
        let rendered = claims.map(|claims| (claims, aim.deployment.digest()));
        self.task.claim(attempt(aim.context, aim.snapshot, None), aim.inputs, rendered, activity).await;
    }

    /// Kluctl never prunes under another discriminator, so a unit that turns to another one leaves the rest as
    /// orphans. Without a discriminator, the target's name stands in for it.
    fn leave_other_targets(&mut self, aim: Aim<'_>) {
        let (target, ledger) = (aim.deployment.target(), self.task.unit.ledger());
        let is_other = match (ledger.notes.get(DISCRIMINATOR_NOTE), ledger.notes.get(TARGET_NOTE)) {
            (Some(noted), _) if !noted.is_empty() => *noted != target.discriminator,
            (_, noted) => noted.is_some_and(|noted| *noted != target.name),
        };
        if is_other {
            let wanted: HashSet<_> = aim.deployment.objects().map(|desired| &desired.id).collect();
            self.task.unit.disown(|id| !wanted.contains(id));
        }
        self.task.unit.note(DISCRIMINATOR_NOTE, &target.discriminator);
        self.task.unit.note(TARGET_NOTE, &target.name);
    }

    /// Makes what `bowline kluctl deploy` has deployed of the same target the unit's own.
    async fn take_over(&mut self, aim: Aim<'_>) -> Result<(), String> {
        let (source, target) = (&aim.context.settings.source, aim.deployment.target());
        let referenced = self.task.hub.resource(&source.lineage(&self.task.id).source);
        let url = source.url().or_else(|| referenced.as_ref()?.json()["spec"]["url"].as_str());
        let repository = url.and_then(|url| RepoKey::of_url(url).ok());
        let project = repository.map(|key| Identity::project(&key, source.folder.as_str())).unwrap_or_default();
        let identity = Identity::new(project, target, &aim.context.settings.spec.args.clone().unwrap_or_default());
        for predecessor in bowline_kluctl_deploy::take_over(&mut self.task.unit, &identity, aim.deployment).await? {
            let message = format!("The objects that the command line deployed as {predecessor} are taken over");
            let event = bowline_dialects::Event::normal("OwnershipTransferred", message);
            self.task.record(Some(aim.context.resource), Some(&aim.snapshot.edition.revision), vec![event]);
        }
        self.succession = Some(aim.deployment.digest());
        Ok(())
    }
}

/// `failure` is what the files of a render that failed appear to declare.
pub(super) fn attempt(context: Context<'_>, snapshot: &Snapshot, failure: Option<Sightings>) -> Attempt {
    Attempt {
        incarnation: Incarnation::of(context.resource),
        edition: snapshot.edition.clone(),
        succeeded: failure.is_none(),
        sightings: failure.unwrap_or_default(),
    }
}
