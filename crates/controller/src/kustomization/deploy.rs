//! A pass over a Kustomization that is not being deleted: fetch, render, claim, wait for dependencies, execute, report.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::names::REQUESTED_AT;
use bowline_api::names::condition::{HEALTHY, READY};
use bowline_api::{ConditionStatus, KustomizationSpec};
use bowline_dialects::flux::{self, Decision, Problem, Ran, RenderError, Verdict};
use bowline_dialects::{Conditions, Event};
use bowline_engine::{Depth, Render, RenderRequest};
use bowline_manifest::{Diagnostic, Digest, TreePath};
use bowline_plan::health::Health;
use bowline_plan::registry::{Activity, Attempt};
use bowline_plan::{Graph, Lineage, Outcome};
use tokio::time::Instant;

use super::pacing::Rollout;
use super::{COMPONENT, Context, STATUS_MANAGER, Worker, dependencies, incarnation};
use crate::git_repository::{Offer, Snapshot};
use crate::schedule::instant_of;
use crate::status::{Finalizer, write_finalizer, write_status};

/// A rollout that takes longer than this says so in the status. A quicker one costs a single status write.
const ANNOUNCE_AFTER: Duration = Duration::from_millis(500);

/// A render that succeeded, ready to run.
struct Prepared<'a> {
    spec: &'a KustomizationSpec,
    snapshot: &'a Snapshot,
    graph: Graph,
    digest: Digest,
}

impl Worker {
    pub(super) async fn deploy(&mut self, context: &Context<'_>, decision: Decision) {
        if let Err(error) = write_finalizer(&self.hub, context.resource, Finalizer::Add, COMPONENT).await {
            if !error.is_conflict() {
                self.log_failure(&format!("cannot add the finalizer: {error}"));
            }
            return self.pacing.retry();
        }
        let handled = context.resource.json()["status"]["lastHandledReconcileAt"].as_str();
        let request = context.resource.annotation(REQUESTED_AT).filter(|request| Some(*request) != handled);
        request.into_iter().for_each(|request| self.pacing.note_request(request));

        let lineage = context.reading.spec.as_ref().map(|spec| flux::lineage(&self.id.namespace, spec));
        lineage.iter().for_each(|lineage| self.unit.revive(context.resource.uid(), lineage));
        let source = lineage.as_ref().map(|lineage| self.source(lineage));
        let snapshot = source.as_ref().and_then(|source| source.as_ref().ok()).cloned();
        let prepared = match (&context.reading.spec, &lineage, &snapshot) {
            (Some(spec), Some(lineage), Some(snapshot)) => {
                Some(self.prepare(context, spec, lineage, snapshot, decision).await)
            }
            _ => None,
        };

        let revision = snapshot.as_ref().map(|snapshot| snapshot.edition.revision.as_str());
        let verdict = match (&context.reading.settings, source, prepared) {
            _ if decision == Decision::Rest => Verdict::Suspended,
            (Err(refusal), ..) => Verdict::Refused(refusal.clone()),
            (_, _, Some(Ok(prepared))) => return self.roll_out(context, &prepared).await,
            (_, _, Some(Err(RenderError::Path(problem)))) => Verdict::Stopped(Problem::Source, problem.to_string()),
            (_, _, Some(Err(RenderError::Build(problem)))) => Verdict::Stopped(Problem::Build, problem.to_string()),
            (_, Some(Err(Some(cause))), None) => Verdict::Stopped(Problem::Source, cause),
            // After a restart, the status stands until the source has had its first chance.
            _ if self.has_reported_on(context) => return,
            _ => Verdict::Progressing("Waiting for the source's first fetch".into()),
        };
        match (&verdict, &context.reading.spec) {
            (Verdict::Stopped(..), Some(spec)) => {
                self.pacing.set_interval(spec.retry_interval());
                self.pacing.retry();
            }
            _ => self.pacing.stop_interval(),
        }
        self.report(context, revision, verdict).await;
    }

    /// The source's files, or why there are none. There is no reason yet while it is fetching for the first time.
    fn source(&self, lineage: &Lineage) -> Result<Arc<Snapshot>, Option<String>> {
        let source = &lineage.source;
        match (self.hub.resource(source), self.hub.offer(source)) {
            (None, _) if !self.hub.is_watched(&source.namespace) => {
                Err(Some(format!("the source {source} is in a namespace that this controller does not watch")))
            }
            (None, _) => Err(Some(format!("the source {source} was not found; create it, or correct spec.sourceRef"))),
            (_, Some(Offer::Files(snapshot))) => Ok(snapshot),
            (_, Some(Offer::Nothing { cause })) => Err(Some(format!("the source {source} has no artifact: {cause}"))),
            (_, None) => Err(None),
        }
    }

    /// Renders, and tells the other units the result at once, whatever `suspend` and `dependsOn` say.
    async fn prepare<'a>(
        &mut self,
        context: &Context<'_>,
        spec: &'a Arc<KustomizationSpec>,
        lineage: &Lineage,
        snapshot: &'a Snapshot,
        decision: Decision,
    ) -> Result<Prepared<'a>, RenderError> {
        let request = RenderRequest {
            tree: snapshot.artifact.tree.clone(),
            spec: Digest::of_json(&context.resource.json()["spec"]),
            folder: TreePath::parse(&lineage.path).unwrap_or_default(),
            depth: self.pacing.depth(),
        };
        let (namespace, owned_spec) = (self.id.namespace.clone(), spec.clone());
        let is_refused = context.reading.settings.is_err();
        let request =
            RenderRequest { spec: Digest::of_parts([request.spec.as_ref(), &[is_refused.into()]]), ..request };
        let render = self.renders.render(&self.unit, request, move |host| match is_refused {
            true => Err(Diagnostic::new("the resource cannot be used").into()),
            false => flux::render(&namespace, &owned_spec, host).map(|rendered| (rendered.objects, rendered.warnings)),
        });
        let render = render.await;

        let lowered = render.objects.as_ref().ok().zip(context.reading.settings.as_ref().ok());
        let graph = lowered.map(|(objects, settings)| {
            flux::lower(spec, settings, objects, &self.unit.ledger(), |namespace| self.hub.is_watched(namespace))
        });
        let attempt = Attempt {
            incarnation: incarnation(context.resource),
            edition: snapshot.edition.clone(),
            succeeded: graph.is_some(),
        };
        let activity = if decision == Decision::Deploy { Activity::Deploying } else { Activity::Idle };
        self.unit.claim(attempt, render.inputs, graph.as_ref().map(|graph| (graph, render.digest)), activity);

        let previous = self.last_render.replace(render.clone());
        if decision == Decision::Deploy && previous.is_none_or(|previous| previous.inputs != render.inputs) {
            self.record(Some(context.resource), Some(&snapshot.edition.revision), warnings(spec, &render)).await;
        }
        match (graph, &render.objects) {
            (Some(graph), _) => Ok(Prepared { spec, snapshot, graph, digest: render.digest }),
            (None, objects) => {
                Err(objects.clone().err().unwrap_or_else(|| Diagnostic::new("the resource cannot be used").into()))
            }
        }
    }

    async fn roll_out(&mut self, context: &Context<'_>, prepared: &Prepared<'_>) {
        let (spec, revision) = (prepared.spec, prepared.snapshot.edition.revision.as_str());
        let rollout = Rollout {
            incarnation: incarnation(context.resource),
            revision: revision.to_owned(),
            objects: prepared.digest,
        };
        if !self.pacing.is_admitted(&rollout)
            && let Err(blocked) = dependencies::check(&self.hub, &self.unit, context, &prepared.snapshot.edition).await
        {
            self.pacing.set_interval(spec.retry_interval());
            if blocked.needs_polling {
                self.pacing.retry();
            }
            return self.report(context, Some(revision), Verdict::Stopped(blocked.problem, blocked.message)).await;
        }
        let previous = self.pacing.admit(rollout.clone());

        let (started, depth) = (Instant::now(), self.pacing.depth());
        let mut outcome = self.execute(context, prepared).await;
        if outcome.interrupted {
            let events = flux::interrupted_events(&outcome, &self.secrets());
            self.pacing.retry();
            return self.record(Some(context.resource), Some(revision), events).await;
        }
        self.pacing.ran();
        dependencies::add_lagging_children(&self.hub, &self.id, &prepared.graph, &mut outcome);

        let is_new_spec =
            previous.map_or_else(|| !self.has_failed_health(context), |it| it.incarnation != rollout.incarnation);
        if is_new_spec
            || depth == Depth::Everything
            || !outcome.changes.is_empty()
            || self.only_children_are_busy(context, &outcome)
        {
            self.pacing.start_health_wait(spec.timeout());
        }
        if outcome.unhealthy.as_ref().is_some_and(Vec::is_empty) {
            self.pacing.end_health_wait();
        }
        self.plan_next_pass(spec, &outcome);
        let ran = Ran {
            may_become_healthy: outcome.unhealthy.is_some() && self.pacing.is_waiting_for_health(),
            advice: flux::missing_entries(spec, &*prepared.snapshot.artifact.tree, &outcome.holds),
            outcome: &outcome,
            digest: prepared.digest,
            took: started.elapsed(),
            timeout: spec.timeout(),
        };
        self.report(context, Some(revision), Verdict::Ran(ran)).await;
    }

    async fn execute(&mut self, context: &Context<'_>, prepared: &Prepared<'_>) -> Outcome {
        let revision = &prepared.snapshot.edition.revision;
        let is_news =
            self.status(context).last_attempted_revision.as_ref() != Some(revision) || !self.has_reported_on(context);
        let progressing = Verdict::Progressing(format!("Applying revision {revision}"));
        let announcement = is_news.then(|| self.derive(Some(context), Some(revision), progressing).0);

        let options = context.options(self.pacing.depth());
        let mut run = std::pin::pin!(self.unit.execute(&prepared.graph, &options));
        match (tokio::time::timeout(ANNOUNCE_AFTER, &mut run).await, announcement) {
            (Ok(outcome), _) => outcome,
            // If this write fails, the one that follows the run still tells the truth.
            (Err(_), Some(status)) => {
                tokio::join!(run, write_status(&self.hub, context.resource, &status, STATUS_MANAGER)).0
            }
            (Err(_), None) => run.await,
        }
    }

    fn plan_next_pass(&mut self, spec: &KustomizationSpec, outcome: &Outcome) {
        let is_fine = outcome.completed && outcome.unhealthy.iter().all(Vec::is_empty);
        self.pacing.set_interval(if is_fine { spec.interval.to_std() } else { spec.retry_interval() });
        if !outcome.completed || outcome.holds.iter().any(|held| held.hold.may_clear()) {
            self.pacing.retry();
        }
        let overdue = outcome.terminating.iter().filter_map(|object| object.since.checked_add(spec.timeout()).ok());
        let times = overdue.filter(|time| *time > jiff::Timestamp::now()).chain(outcome.look_again_at);
        self.pacing.look_again(times.min().and_then(instant_of));
    }

    fn has_reported_on(&self, context: &Context<'_>) -> bool {
        let status = self.status(context);
        Conditions::find(&status.conditions, READY)
            .is_some_and(|ready| ready.observed_generation == context.resource.generation())
    }

    fn health_condition(&self, context: &Context<'_>) -> Option<ConditionStatus> {
        Conditions::find(&self.status(context).conditions, HEALTHY).map(|healthy| healthy.status)
    }

    fn has_failed_health(&self, context: &Context<'_>) -> bool {
        self.has_reported_on(context) && self.health_condition(context) == Some(ConditionStatus::False)
    }

    /// A healthy object that stops being so has failed. A nested unit or source that starts a rollout of its own has not.
    fn only_children_are_busy(&self, context: &Context<'_>, outcome: &Outcome) -> bool {
        let is_busy_child = |(id, health): &(bowline_manifest::ObjectId, Health)| {
            id.group.ends_with(".toolkit.fluxcd.io") && matches!(health, Health::InProgress(_))
        };
        self.health_condition(context) == Some(ConditionStatus::True)
            && outcome.unhealthy.iter().flatten().all(is_busy_child)
    }
}

fn warnings(spec: &KustomizationSpec, render: &Render<RenderError>) -> Vec<Event> {
    let fights = flux::replica_fights(spec, render.objects.as_deref().unwrap_or_default());
    let warning = |warning: &Diagnostic| Event::warning("RenderWarning", render.secrets.redact(&warning.to_string()));
    render.warnings.iter().chain(&fights).take(10).map(warning).collect()
}
