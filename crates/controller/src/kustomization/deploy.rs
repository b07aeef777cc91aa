//! A pass over a Kustomization that is not being deleted, as far as its claims: fetch, render, lower.

use std::sync::Arc;

use bowline_api::KustomizationSpec;
use bowline_dialects::Event;
use bowline_dialects::flux::{self, Decision, Problem, RenderError, Rendered, Verdict};
use bowline_engine::{Render, RenderRequest};
use bowline_manifest::{Diagnostic, Digest, Host, ObjectId, TreePath};
use bowline_plan::Lineage;
use bowline_plan::registry::{Activity, Attempt, Incarnation};
use bowline_secrets::{Decrypting, Mac};
use serde_json::json;

use super::rollout::Prepared;
use super::{Context, Worker};
use crate::source::Snapshot;
use crate::unit::{Offered, decryption, dependencies};

impl Worker {
    pub(super) async fn deploy(&mut self, context: &Context<'_>, decision: Decision) {
        self.task.note_request(context.resource);

        let lineage = context
            .reading
            .spec
            .as_ref()
            .and_then(|spec| super::lineage(&self.task.hub.tenancy, context.resource, spec).ok());
        lineage.iter().for_each(|lineage| self.task.unit.revive(context.resource.uid(), lineage));
        let mut source = lineage.as_ref().map(|lineage| self.task.hub.files_for(&self.task.id, &lineage.source));
        let offered = Offered::of(lineage.as_ref(), source.as_ref());
        if let Some(earlier) = self.task.steer(context.resource, offered).await {
            source = Some(earlier.map_err(Some));
        }
        let snapshot = source.as_ref().and_then(|source| source.as_ref().ok()).cloned();
        let must_render = snapshot.as_ref().is_some_and(|it| !self.renders.holds_for(&it.artifact.tree));
        if must_render && !self.task.take_render_turn() {
            return;
        }
        let prepared = match (&context.reading.spec, &lineage, &snapshot) {
            (Some(spec), Some(lineage), Some(snapshot)) => {
                Some(self.prepare(context, spec, lineage, snapshot, decision).await)
            }
            _ => None,
        };

        let revision = snapshot.as_ref().map(|snapshot| snapshot.edition.revision.as_str());
        self.task.pacing.note_revision(revision.unwrap_or_default());
        // The claims are out, so no sibling waits for this turn.
        if !self.task.take_turn(context.resource, self.task.need_at(revision)) {
            return;
        }
        let finalizer = self.task.add_finalizer(context.resource).await;
        let verdict = match (&context.reading.settings, source, prepared) {
            _ if decision == Decision::Rest => Verdict::Suspended,
            (Err(refusal), ..) => Verdict::Refused(refusal.clone()),
            _ if let Some(error) = self.task.unit.access_error() => Verdict::Stopped(Problem::Other, error.to_string()),
            (_, _, Some(Ok(prepared))) => match finalizer {
                Ok(()) => return self.roll_out(context, &prepared).await,
                Err(error) if error.is_conflict() => return self.task.pacing.retry(),
                Err(error) => Verdict::Stopped(Problem::Other, format!("cannot add the finalizer: {error}")),
            },
            (_, Some(Ok(snapshot)), Some(Err(error))) => self.explain(context, &snapshot, error).await,
            (_, Some(Err(Some(cause))), None) => Verdict::Stopped(Problem::Source, cause),
            // After a restart, the status stands until the source has had its first chance.
            _ if self.task.has_reported_on(context.resource) => return,
            _ => Verdict::Progressing("Waiting for the source's first fetch".into()),
        };
        match (&verdict, &context.reading.spec) {
            (Verdict::Stopped(..), Some(spec)) => {
                self.task.pacing.set_interval(spec.retry_interval());
                self.task.pacing.retry();
            }
            // Its siblings are waiting to learn what it wants.
            (Verdict::Suspended, _) if self.task.unit.access_error().is_some() => self.task.pacing.retry(),
            _ => self.task.pacing.stop_interval(),
        }
        self.report(context, revision, verdict).await;
    }

    /// A dependency often makes what a render needs, so one that is not ready is the better explanation of a failure.
    async fn explain(&self, context: &Context<'_>, snapshot: &Snapshot, error: RenderError) -> Verdict<'static> {
        match (
            dependencies::check(&self.task, context.resource, context.requirements(), Some(&snapshot.edition)).await,
            error,
        ) {
            (Err(blocked), _) => Verdict::Stopped(blocked.problem, blocked.message),
            (Ok(()), RenderError::Path(problem)) => Verdict::Stopped(Problem::Source, problem.to_string()),
            (Ok(()), RenderError::Build(problem) | RenderError::Unset(problem, _)) => {
                Verdict::Stopped(Problem::Build, problem.to_string())
            }
        }
    }

    /// Renders, and tells the other units the result at once, whatever `suspend` and `dependsOn` say.
    pub(super) async fn prepare<'a>(
        &mut self,
        context: &Context<'_>,
        spec: &'a Arc<KustomizationSpec>,
        lineage: &Lineage,
        snapshot: &'a Snapshot,
        decision: Decision,
    ) -> Result<Prepared<'a>, RenderError> {
        // A refused resource renders nothing, yet its siblings must learn whether its inputs have changed.
        let is_refused = context.reading.settings.is_err() || self.task.unit.access_error().is_some();
        let request = RenderRequest {
            tree: snapshot.artifact.tree.clone(),
            spec: Digest::of_json(&json!([flux::render_inputs(context.resource), is_refused])),
            folder: TreePath::parse(&lineage.path).unwrap_or_default(),
            depth: self.task.pacing.depth(),
        };
        let (namespace, owned_spec) = (self.task.id.namespace.clone(), spec.clone());
        let age_secret = self.task.hub.tenancy.age_secret.clone();
        let render = self.renders.render(&self.task.unit, request, move |host| match is_refused {
            true => Err(refused()),
            false => render(&namespace, &owned_spec, age_secret.as_ref(), host)
                .map(|rendered| (rendered.objects, rendered.warnings)),
        });
        let render = render.await;

        let lowered = render.objects.as_ref().ok().zip(context.reading.settings.as_ref().ok());
        let graph = lowered.map(|(objects, settings)| {
            flux::lower(spec, settings, objects, &self.task.unit.ledger(), |id| self.task.hub.serves(id))
        });
        let attempt = Attempt {
            incarnation: Incarnation::of(context.resource),
            edition: snapshot.edition.clone(),
            succeeded: graph.is_some(),
            sightings: render.sightings.clone(),
        };
        let activity = if decision == Decision::Deploy { Activity::Deploying } else { Activity::Idle };
        self.task.claim(attempt, render.inputs, graph.as_ref().map(|graph| (graph, render.digest)), activity).await;

        self.task.secrets = render.secrets.clone();
        let previous = self.last_inputs.replace(render.inputs);
        if decision == Decision::Deploy && previous != Some(render.inputs) {
            self.task.record(Some(context.resource), Some(&snapshot.edition.revision), warnings(spec, &render));
        }
        match (graph, &render.objects) {
            (Some(graph), _) => Ok(Prepared { spec, snapshot, graph, digest: render.digest }),
            (None, objects) => Err(objects.clone().err().unwrap_or_else(refused)),
        }
    }
}

fn render(
    namespace: &str,
    spec: &KustomizationSpec,
    age_secret: Option<&ObjectId>,
    host: &dyn Host,
) -> Result<Rendered, RenderError> {
    let Some(decryption) = &spec.decryption else { return flux::render(namespace, spec, host) };
    let keys = decryption::keys(namespace, decryption.secret_ref.as_ref(), age_secret, host)?;
    flux::render(namespace, spec, &Decrypting::new(host, keys, Mac::Ignore))
}

fn refused() -> RenderError {
    Diagnostic::new("the resource cannot be used").into()
}

fn warnings(spec: &KustomizationSpec, render: &Render<RenderError>) -> Vec<Event> {
    let fights = flux::replica_fights(spec, render.objects.as_deref().unwrap_or_default());
    let warning = |warning: &Diagnostic| Event::warning("RenderWarning", render.secrets.redact(&warning.to_string()));
    render.warnings.iter().chain(&fights).take(10).map(warning).collect()
}
