//! A pass over an App that is not being deleted, as far as its claims: fetch, render, lower.

use std::sync::Arc;
use std::time::Duration;

use bowline_api::APP;
use bowline_dialects::app::{self, Cipher, ClusterFacts, Keys, Settings, Step, Surroundings, Verdict};
use bowline_dialects::flux::Problem;
use bowline_dialects::kapp::Deployment;
use bowline_engine::{Computed, Depth, RenderRequest};
use bowline_manifest::{Diagnostic, Digest, Encrypted, Host, TreePath, yaml};
use bowline_plan::registry::{Activity, Attempt, Incarnation, Sightings};
use bowline_plan::{Lineage, PackedObject};
use bowline_secrets::{Keyring, Mac};
use bytes::Bytes;
use serde_json::json;
use tokio::time::Instant;

use super::{Context, Worker, stopped};
use crate::source::Snapshot;
use crate::unit::{Offered, dependencies};

/// Reading them takes a request for each API group, which is too much for every sync.
const FACTS_TRUSTED: Duration = Duration::from_secs(300);

impl Worker {
    pub(super) async fn deploy(&mut self, mut context: Context<'_>) {
        let (reading, is_paused) = (context.reading.clone(), APP.is_suspended(context.resource));
        let status = self.status(&context);
        let asked = self.syncs.note(context.resource, reading.spec.as_ref(), &status, &mut self.task.pacing);
        if let Some(lineage) = &reading.lineage {
            self.task.unit.revive(context.resource.uid(), lineage);
            context.delivery = self.task.hub.delivery(&self.task.id, &lineage.source, asked.filter(|_| !is_paused));
        }
        self.steer(&mut context).await;
        self.task.pacing.note_revision(context.revision().unwrap_or_default());
        let snapshot = context.delivery.as_ref().and_then(|delivery| delivery.snapshot.clone());
        let files = reading.lineage.as_ref().zip(snapshot.as_deref());
        // After a restart, only a render can tell the Apps that have changed from those that can wait.
        let is_render_first = files.is_some() && self.task.is_resuming();
        let may_render = match is_render_first {
            true => self.task.take_render_turn(),
            false => self.take_turn(&context, snapshot.as_deref()),
        };
        if !may_render {
            return;
        }
        let prepared = match files {
            Some((lineage, snapshot)) => Some((snapshot, self.prepare(&context, lineage, snapshot, is_paused).await)),
            None => None,
        };
        if is_render_first && !self.take_turn(&context, snapshot.as_deref()) {
            return;
        }

        let verdict = match (&reading.settings, prepared, &context.delivery) {
            _ if is_paused => Verdict::Paused,
            (Err(refusal), ..) => Verdict::Refused(refusal.clone()),
            (Ok(settings), Some((snapshot, Ok(deployment))), _) => {
                return self.roll_out(&context, settings, snapshot, &deployment).await;
            }
            // A dependency often makes what a render needs, so one that is not ready is the better explanation.
            (Ok(settings), Some((snapshot, Err(failure))), _) => {
                let edition = Some(&snapshot.edition);
                let checked = dependencies::check(&self.task, context.resource, &settings.requirements, edition).await;
                checked.err().map_or(failure, super::rollout::waiting)
            }
            (_, None, Some(delivery)) => {
                stopped(Step::Fetch, Problem::Source, delivery.failure.as_deref().unwrap_or_default())
            }
            // After a restart, the status stands until the first fetch has ended.
            _ if self.task.has_reported_on(context.resource) => return,
            _ => Verdict::Fetching,
        };
        match (&verdict, &reading.settings) {
            (Verdict::Stopped(..) | Verdict::Deploying { .. }, Ok(settings)) => {
                self.task.pacing.set_interval(settings.spec.sync_period());
                self.task.pacing.retry();
            }
            // Its siblings are waiting to learn what it wants.
            (Verdict::Paused, _) if self.task.unit.access_error().is_some() => self.task.pacing.retry(),
            _ => self.task.pacing.stop_interval(),
        }
        self.report(&context, verdict).await;
    }

    fn take_turn(&mut self, context: &Context<'_>, snapshot: Option<&Snapshot>) -> bool {
        self.task.take_turn(context.resource, self.task.need_for(snapshot, &self.renders))
    }

    /// Puts the files of a rollback in place of those delivered.
    async fn steer(&mut self, context: &mut Context<'_>) {
        let delivered = context.delivery.as_ref().map(|it| it.snapshot.clone().ok_or_else(|| it.failure.clone()));
        let offered = Offered::of(context.reading.lineage.as_ref(), Some(&delivered.unwrap_or(Err(None))));
        if let Some((earlier, delivery)) =
            self.task.steer(context.resource, offered).await.zip(context.delivery.as_mut())
        {
            delivery.failure = earlier.as_ref().err().cloned().or(delivery.failure.take());
            delivery.snapshot = earlier.ok();
        }
    }

    /// Renders, and tells the other units the result at once, whatever `paused` and the dependencies say.
    pub(super) async fn prepare(
        &mut self,
        context: &Context<'_>,
        lineage: &Lineage,
        snapshot: &Snapshot,
        is_paused: bool,
    ) -> Result<Arc<Deployment>, Verdict<'static>> {
        let inputs = match &context.reading.settings {
            Ok(settings) => self.surroundings(context, settings).await.map(|it| (settings.clone(), it)),
            Err(refusal) => Err(refusal.message.clone()),
        };
        let (usable, cause) = (inputs.as_ref().ok().map(|it| it.0.clone()), inputs.as_ref().err().cloned());
        let render = self.render(context, lineage, snapshot, inputs.ok()).await;
        self.task.secrets = render.secrets.clone();
        let planned = match (&usable, &render.value) {
            (Some(settings), Ok(objects)) => {
                let (app, sync) = (self.kapp_app(&settings.spec), self.syncs.start_of(&snapshot.edition.revision));
                let planned = self.planner.deploy(&mut self.task.unit, &app, &settings.options, objects, sync).await;
                planned.map_err(|error| stopped(Step::Deploy, Problem::Other, error))
            }
            (Some(_), Err(error)) => Err(stopped(Step::of(error), Problem::Build, error)),
            (None, _) => Err(stopped(Step::Deploy, Problem::Other, cause.unwrap_or_default())),
        };
        let sightings = match (&render.value, &planned) {
            (Ok(objects), Err(_)) => {
                let texts: Vec<_> = objects
                    .iter()
                    .filter_map(PackedObject::unpack)
                    .map(|object| yaml::to_string(object.json()))
                    .collect();
                Sightings::in_files(texts.iter().map(String::as_bytes))
            }
            _ => render.sightings.clone(),
        };
        let incarnation = Incarnation::of(context.resource);
        let attempt = Attempt { incarnation, edition: snapshot.edition.clone(), succeeded: planned.is_ok(), sightings };
        let is_idle = is_paused || usable.is_none_or(|settings| settings.options.diff.run);
        let activity = if is_idle { Activity::Idle } else { Activity::Deploying };
        let lowered = planned.as_ref().ok().map(|deployment| (&deployment.graph, deployment.digest));
        // These decide which objects the App wants as much as its files do.
        let placement =
            json!([context.resource.json()["spec"]["deploy"], context.resource.json()["spec"]["defaultNamespace"]]);
        self.task
            .claim(attempt, Digest::of_parts([render.inputs, Digest::of_json(&placement)]), lowered, activity)
            .await;
        planned
    }

    /// An App that cannot be used renders nothing, yet its siblings must learn whether its files have changed.
    async fn render(
        &mut self,
        context: &Context<'_>,
        lineage: &Lineage,
        snapshot: &Snapshot,
        inputs: Option<(Arc<Settings>, Surroundings)>,
    ) -> Arc<Computed<Arc<[PackedObject]>>> {
        let spec = &context.resource.json()["spec"];
        let unusable = || Digest::of_json(&json!([spec["fetch"], spec["template"]]));
        let request = RenderRequest {
            tree: snapshot.artifact.tree.clone(),
            spec: inputs.as_ref().map_or_else(unusable, |(settings, surroundings)| surroundings.digest(settings)),
            folder: TreePath::parse(&lineage.path).unwrap_or_default(),
            depth: self.task.pacing.depth(),
        };
        let work = move |host: &dyn Host| {
            let (settings, surroundings) = inputs.ok_or_else(|| Diagnostic::new("the App cannot be used"))?;
            let objects = app::render(&settings, &surroundings, &|keys, files| decrypt(host, keys, files), host)?;
            Ok(objects.iter().map(PackedObject::of).collect())
        };
        self.renders.compute(&self.task.unit, request, work).await
    }

    /// Fails if the App has no way into its cluster.
    async fn surroundings(&mut self, context: &Context<'_>, settings: &Settings) -> Result<Surroundings, String> {
        self.task.unit.target().map_err(ToString::to_string)?;
        if !app::is_usable(context.resource)
            && let Some(account) = self.task.unit.missing_account().await
        {
            return Err(format!("{account} does not exist; create it, or correct spec.serviceAccountName"));
        }
        let is_requested =
            self.task.pacing.depth() == Depth::Everything || !self.task.has_reported_on(context.resource);
        self.facts
            .take_if(|(read, _)| is_requested || read.elapsed() > FACTS_TRUSTED || !settings.needs_cluster_facts());
        if self.facts.is_none() && settings.needs_cluster_facts() {
            let apis = self.task.unit.apis().await;
            let apis = apis.map_err(|error| format!("cannot read the cluster's version and APIs: {error}"))?;
            self.facts = Some((Instant::now(), ClusterFacts::new(&apis.server_version, apis.api_versions.clone())));
        }
        let facts = self.facts.as_ref().map(|(_, facts)| facts.clone()).unwrap_or_default();
        Ok(Surroundings::new(context.resource, settings, facts))
    }
}

fn decrypt(host: &dyn Host, keys: &Keys, files: &[Encrypted<'_>]) -> Result<Vec<Bytes>, Diagnostic> {
    let mut keyring = Keyring::new(keys.secret.to_string());
    for (key, content) in &keys.entries {
        let name = format!("{} entry {key}", keys.secret);
        match keys.cipher {
            Cipher::Age => keyring.add_age(&name, content)?,
            Cipher::Pgp => keyring.add_pgp(&name, content)?,
        }
    }
    let host = bowline_secrets::Decrypting::new(host, keyring, Mac::Verify);
    files.iter().map(|file| host.decrypt(file)).collect()
}
