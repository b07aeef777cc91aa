//! Getting the chart: through the HelmChart that the resource makes, or from a source that it names.

use std::sync::Arc;

use bowline_api::HELM_CHART;
use bowline_api::names::condition::READY;
use bowline_dialects::flux::{self, Problem};
use bowline_dialects::helm::{self, Progress, Settings, Verdict};
use bowline_manifest::{Digest, Object, ObjectId};

use super::{COMPONENT, Worker, stopped};
use crate::source::Snapshot;

fn unavailable(cause: String) -> Verdict {
    Verdict::Stopped(Problem::Source.reason(), cause)
}

impl Worker {
    /// The chart as the spec now asks for it, never one that an earlier spec asked for.
    pub(super) async fn chart(
        &mut self,
        settings: &Settings,
        progress: &mut Progress,
    ) -> Result<Arc<Snapshot>, Verdict> {
        let (hub, source) = (self.task.hub.clone(), &settings.source);
        hub.tenancy.check_source(&self.task.id, source).map_err(Verdict::Refused)?;
        let template = helm::helm_chart(settings);
        if !settings.spec.suspend && hub.serves(source) {
            if !hub.is_preview() {
                self.delete_chart(progress, Some(source)).await?;
            }
            if let Some(template) = &template {
                self.write_chart(template).await?;
                progress.status.helm_chart = Some(format!("{}/{}", source.namespace, source.name));
            }
        }
        let waiting = || Verdict::Progressing(format!("Waiting for {source} to fetch the chart"));
        let written = self.chart.filter(|_| template.is_some()).map(|(_, generation)| generation);
        match hub.resource_for(&self.task.id, source) {
            resource if resource.as_ref().and_then(|it| it.generation()) < written => return Err(waiting()),
            Some(resource) if resource.json()["spec"]["suspend"] != true => {
                judge(&resource).map_err(|it| it.unwrap_or_else(waiting))?
            }
            _ => {}
        }
        let snapshot = hub.files_for(&self.task.id, source).map_err(|cause| cause.map_or_else(waiting, unavailable))?;
        hub.stop_waiting(&self.task.id, source);
        Ok(snapshot)
    }

    /// The HelmChart is the controller's own means of fetching, so it is written with the controller's rights.
    async fn write_chart(&mut self, template: &Object) -> Result<(), Verdict> {
        let (hub, id, digest) = (&self.task.hub, template.id(), Digest::of_json(template.json()));
        let live = hub.resource(&id);
        if live.as_ref().is_some_and(|live| !helm::is_chart_of(&self.task.id, live)) {
            return Err(stopped(format!("{id} exists and was not made for this resource; rename one of the two")));
        }
        if live.is_some_and(|live| self.chart == live.generation().map(|generation| (digest, generation))) {
            return Ok(());
        }
        let written = hub.apply_own(template, COMPONENT).await;
        let written = written.map_err(|error| unavailable(format!("cannot write {id}: {error}")))?;
        self.chart = written.generation().map(|generation| (digest, generation));
        Ok(())
    }

    /// Deletes the HelmChart that the status names, unless it is the one to `keep`.
    pub(super) async fn delete_chart(
        &mut self,
        progress: &mut Progress,
        keep: Option<&ObjectId>,
    ) -> Result<(), Verdict> {
        let named = progress.status.helm_chart.as_deref().and_then(|name| name.split_once('/'));
        let Some(id) = named.map(|(namespace, name)| HELM_CHART.id(namespace, name)).filter(|id| Some(id) != keep)
        else {
            return Ok(());
        };
        let (cluster, failed) =
            (self.task.hub.engine.cluster(), |error| stopped(format!("cannot delete {id}: {error}")));
        if let Some(live) = cluster.get(&id).await.map_err(failed)?.filter(|it| helm::is_chart_of(&self.task.id, it)) {
            cluster.delete(&live).await.map_err(failed)?;
        }
        (progress.status.helm_chart, self.chart) = (None, None);
        Ok(())
    }
}

/// Whether the source's artifact is for its present spec. The error is `None` while it is still fetching.
fn judge(source: &Object) -> Result<(), Option<Verdict>> {
    let status = &source.json()["status"];
    if status["observedGeneration"].as_i64() == source.generation() && !flux::is_stalled(source) {
        return Ok(());
    }
    let mut conditions = status["conditions"].as_array().into_iter().flatten();
    let failure = conditions.find(|it| {
        it["type"] == READY && it["status"] == "False" && it["observedGeneration"].as_i64() == source.generation()
    });
    let describe = |message| unavailable(format!("{} is not ready: {message}", source.id()));
    Err(failure.map(|failure| describe(failure["message"].as_str().unwrap_or_default())))
}
