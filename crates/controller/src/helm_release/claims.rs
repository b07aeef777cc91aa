//! Rendering the goal, and telling the other units what the release wants.

use std::sync::Arc;

use bowline_dialects::helm::{
    self, Contents, Decision, Draft, Goal, Operation, PackedContents, Record, Rest, Status, Verdict,
};
use bowline_dialects::{Event, flux};
use bowline_helm::{Capabilities, KubeVersion};
use bowline_manifest::{Digest, Object};
use bowline_plan::registry::{Activity, Attempt, Edition, Incarnation};
use bowline_plan::{Desired, Graph};
use jiff::Timestamp;
use serde_json::json;

use super::Worker;
use super::history::History;
use super::reconcile::Aim;

/// A render of a goal, or why there is none.
pub(super) struct Wanted {
    goal: Digest,
    render: Render,
}

enum Render {
    /// Made in this pass.
    Fresh(Arc<Record>, Arc<Contents>),
    /// Enough to make claims from. A whole fleet may be waiting for one dependency.
    Stowed(PackedContents),
    Failed(String),
}

impl Wanted {
    pub(super) fn stow(&mut self) {
        if let Render::Fresh(_, contents) = &self.render {
            self.render = Render::Stowed(contents.pack());
        }
    }
}

impl Worker {
    /// Tells the other units what this one wants, whatever `suspend` and `dependsOn` say. Returns the revision that
    /// stands and may be looked after, if any.
    pub(super) async fn claim_for(
        &mut self,
        aim: Aim<'_>,
        history: &History,
        decision: Decision,
        may_act: bool,
    ) -> Result<Option<Arc<Contents>>, Verdict> {
        let deployed = history.newest.as_ref().filter(|newest| newest.status() == Status::Deployed);
        if let (Decision::Rest(Rest::InSync) | Decision::Test, Some(newest)) = (decision, deployed) {
            let contents = self.contents(newest).await?;
            self.claim(aim, Some(&contents), &[], may_act).await;
            return Ok(Some(contents));
        }
        let operation = match decision {
            Decision::Release(operation) => operation,
            _ if history.revisions.iter().any(|revision| revision.status.is_good()) => Operation::Upgrade,
            _ => Operation::Install,
        };
        // What is released is rendered now: the cluster may have changed since the claims were made.
        let is_releasing = may_act && matches!(decision, Decision::Release(_));
        let may_retry = |wanted: &Wanted| may_act && matches!(wanted.render, Render::Failed(_));
        if self.wanted.as_ref().is_none_or(|it| is_releasing || it.goal != aim.goal.digest() || may_retry(it)) {
            let render = self.render(aim, operation, history.newest.clone()).await.unwrap_or_else(Render::Failed);
            self.wanted = Some(Wanted { goal: aim.goal.digest(), render });
        }
        let wanted = self.wanted(operation)?;
        if let (Decision::Rest(Rest::RetryAt(_) | Rest::Exhausted), Some(newest)) = (decision, deployed) {
            let standing = self.contents(newest).await?;
            self.claim_less(aim, Some(&standing), Some(&standing)).await?;
            return Ok(Some(standing));
        }
        self.claim(aim, Some(&wanted), &[], may_act).await;
        Ok(None)
    }

    /// The objects of the last render. If it failed, so has `operation`.
    pub(super) fn wanted(&self, operation: Operation) -> Result<Arc<Contents>, Verdict> {
        match self.wanted.as_ref().map(|wanted| &wanted.render) {
            Some(Render::Stowed(packed)) if let Some(contents) = packed.unpack() => Ok(Arc::new(contents)),
            _ => self.drafted(operation).map(|(_, contents)| contents),
        }
    }

    /// The revision that this pass has rendered in order to release it.
    pub(super) fn drafted(&self, operation: Operation) -> Result<(Arc<Record>, Arc<Contents>), Verdict> {
        match self.wanted.as_ref().map(|wanted| &wanted.render) {
            Some(Render::Fresh(record, contents)) => Ok((record.clone(), contents.clone())),
            Some(Render::Failed(cause)) => Err(helm::not_attempted(operation, cause)),
            Some(Render::Stowed(_)) | None => Err(helm::not_attempted(operation, "nothing has been rendered")),
        }
    }

    async fn render(
        &mut self,
        aim: Aim<'_>,
        operation: Operation,
        last: Option<Arc<Record>>,
    ) -> Result<Render, String> {
        self.task.unit.target().map_err(ToString::to_string)?;
        let apis = self.task.unit.apis().await.map_err(|error| error.to_string())?;
        let kube_version = KubeVersion::parse(&apis.server_version).map_err(|error| error.to_string())?;
        let capabilities = Capabilities { kube_version, api_versions: apis.api_versions.iter().cloned().collect() };
        let (settings, goal) = (aim.context.settings.clone(), aim.goal.clone());
        let rendered = self.task.unit.compute(move |host| {
            helm::render(&settings, &goal, (operation, last.as_deref()), capabilities, Timestamp::now(), host)
        });
        let rendered = rendered.await;
        self.task.secrets.merge(&rendered.secrets);
        let Draft { record, contents, warnings, .. } = rendered.value.map_err(|error| error.to_string())?;
        let scopes = self.task.unit.namespaced_kinds(contents.all()).await.map_err(|error| error.to_string())?;
        let placed = contents.require_kinds(&scopes).and_then(|()| contents.place(record.namespace(), &scopes));
        if self.wanted.as_ref().is_none_or(|wanted| wanted.goal != aim.goal.digest()) {
            let warning = |it: &bowline_manifest::Diagnostic| {
                Event::warning("RenderWarning", self.task.secrets.redact(&it.to_string()))
            };
            let events = warnings.iter().take(10).map(warning).collect();
            self.task.record(Some(aim.context.resource), Some(aim.goal.version()), events);
        }
        Ok(Render::Fresh(Arc::new(record), Arc::new(placed.map_err(|error| error.to_string())?)))
    }

    /// Claims `standing` in place of the render that failed, and of that render what must survive the failure.
    pub(super) async fn claim_less(
        &mut self,
        aim: Aim<'_>,
        standing: Option<&Contents>,
        last_good: Option<&Contents>,
    ) -> Result<(), Verdict> {
        let wanted = self.wanted(Operation::Upgrade)?;
        let spared = self.lower(aim.context.settings, |lowering| lowering.spared(&wanted, last_good));
        self.claim(aim, standing, &spared, true).await;
        Ok(())
    }

    pub(super) async fn claim(
        &mut self,
        aim: Aim<'_>,
        contents: Option<&Contents>,
        spared: &[Arc<Desired>],
        may_act: bool,
    ) {
        let graph = self.lower(aim.context.settings, |lowering| lowering.claims(contents, spared));
        let incarnation = Incarnation::of(aim.context.resource);
        let attempt =
            Attempt { incarnation, edition: aim.edition.clone(), succeeded: true, sightings: Default::default() };
        let activity = if may_act { Activity::Deploying } else { Activity::Idle };
        self.task.claim(attempt, aim.goal.digest(), Some((&graph, digest_of(&graph))), activity).await;
    }

    /// Tells the other units not to wait for claims. Those that the unit has made stand.
    pub(super) async fn claim_nothing(&mut self, resource: &Object, goal: Option<&Goal>, verdict: Verdict) -> Verdict {
        let hub = &self.task.hub;
        let source = hub.engine.read(|registry| Some(registry.resource(&self.task.id)?.lineage.clone()?.source));
        let snapshot = source.and_then(|source| hub.offer(&source)?.files());
        let none = || Edition {
            origin: Digest::of(self.task.id.to_string()),
            revision: String::new(),
            content: Digest::of(""),
        };
        let edition = snapshot.map_or_else(none, |snapshot| snapshot.edition.clone());
        let (content, sightings) = goal.map_or_else(|| (edition.content, Default::default()), Goal::evidence);
        let inputs = Digest::of_json(&json!([flux::render_inputs(resource), content]));
        let attempt = Attempt { incarnation: Incarnation::of(resource), edition, succeeded: false, sightings };
        self.task.unit.claim(attempt, inputs, None, Activity::Idle).await;
        verdict
    }
}

fn digest_of(claims: &Graph) -> Digest {
    Digest::of_parts(claims.applies().map(|step| format!("{} {:?}", step.desired.digest, step.when)))
}
