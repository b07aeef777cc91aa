//! A HelmRelease's finalizer.

use std::sync::Arc;

use bowline_api::helm::HelmReleaseSpec;
use bowline_api::{HELM_RELEASE, Spec};
use bowline_dialects::helm::{self, Done, Progress, Release, Settings, Verdict};
use bowline_dialects::{Event, flux};
use bowline_engine::Depth;
use bowline_manifest::Object;
use bowline_plan::{Disposal, Guards, UnitId};
use tokio_util::sync::CancellationToken;

use super::history::History;
use super::{Context, Worker, stopped};
use crate::unit::{self, DEFAULT_TIMEOUT};

impl Worker {
    /// Without `settings` it is not known how to uninstall, so the release is left as it is.
    pub(super) async fn remove(
        &mut self,
        resource: &Object,
        settings: Option<Arc<Settings>>,
        interrupt: &CancellationToken,
        progress: &mut Progress,
    ) -> Option<Verdict> {
        self.task.pacing.stop_interval();
        let is_uninstall = match self.task.is_uninstall().await {
            Ok(is_uninstall) => is_uninstall,
            Err(error) => return Some(stopped(error)),
        };
        let context = settings.as_ref().map(|settings| Context { resource, settings, interrupt });
        let removed =
            match context.filter(|it| !is_uninstall && !it.settings.spec.suspend && !self.has_heir(*it, progress)) {
                Some(context) => self.take_down(context, progress).await,
                None => self.let_go(resource, interrupt, progress).await,
            };
        // The status may not have caught up with the HelmChart that the spec has made.
        let made = context.filter(|it| it.settings.spec.chart.is_some()).map(|it| &it.settings.source);
        progress.status.helm_chart =
            progress.status.helm_chart.take().or(made.map(|id| format!("{}/{}", id.namespace, id.name)));
        let removed = match removed {
            Ok(()) => self.delete_chart(progress, None).await,
            failed => failed,
        };
        if let Some(verdict) = removed.err().filter(|_| !is_uninstall) {
            return Some(verdict);
        }
        self.report(resource, progress, None).await;
        self.task.release_finalizer(resource).await;
        None
    }

    async fn take_down(&mut self, context: Context<'_>, progress: &mut Progress) -> Result<(), Verdict> {
        let settings = context.settings;
        let history = self.own_history(settings, progress).await?;
        if let Some(history) = history.as_ref().filter(|_| self.task.unit.ledger().retirement.is_none()) {
            self.take_in(settings, history).await?;
        }
        let history = self.if_taken_over(history, progress).await?;
        self.task.unit.retire(Disposal::Delete);
        if let Some(waiting) = self.task.dependents_going().await {
            self.report(context.resource, progress, Some(&Verdict::Progressing(waiting))).await;
            let timeout = settings.spec.timeout(settings.spec.uninstall.patience.timeout);
            self.task.await_dependents(context.resource, timeout, context.interrupt).await;
        }
        let outcome = self.uninstall(context, history.as_ref(), Guards::On, progress).await?;
        self.task.retry_if_unsettled(&outcome);
        progress.events.extend(flux::hold_event(&self.task.id, &outcome));
        if let Some(newest) = history.and_then(|history| history.newest) {
            progress.end(settings, Done::Uninstall, &newest, None);
        }
        Ok(())
    }

    /// The records of the release that this resource has made. `None` if it has made none, or has lost the right to them.
    async fn own_history(&mut self, settings: &Settings, progress: &mut Progress) -> Result<Option<History>, Verdict> {
        let reported = Release::reported(&progress.status);
        let release = reported.clone().unwrap_or_else(|| settings.release.clone());
        if !self.may_read_history(&release).await {
            let message =
                format!("The records of the release {release} cannot be reached, so they stay and no hook is run");
            progress.events.extend(reported.map(|_| Event::warning("UninstallFailed", message)));
            return Ok(None);
        }
        let history = self.history(&release).await?;
        let is_own = reported.is_some() || history.newest.as_ref().is_some_and(|it| it.unit() == Some(&self.task.id));
        Ok(is_own.then_some(history))
    }

    /// Leaves the release and its objects: as orphans, unless another unit wants them.
    async fn let_go(
        &mut self,
        resource: &Object,
        interrupt: &CancellationToken,
        progress: &mut Progress,
    ) -> Result<(), Verdict> {
        self.task.unit.retire(Disposal::Orphan);
        let graph = helm::lower_leftovers(&self.task.unit.ledger(), DEFAULT_TIMEOUT);
        let outcome = self
            .task
            .unit
            .execute(&graph, &unit::run_options(resource, interrupt, Depth::Changes, DEFAULT_TIMEOUT))
            .await;
        self.task.retry_if_unsettled(&outcome);
        progress.events.extend(helm::change_events(&outcome, &self.task.secrets));
        if outcome.completed { Ok(()) } else { Err(stopped(helm::failure(&outcome, &self.task.secrets))) }
    }

    /// Whether another resource stands for the same release, as after a rename.
    fn has_heir(&self, context: Context<'_>, progress: &Progress) -> bool {
        let release = Release::reported(&progress.status).unwrap_or_else(|| context.settings.release.clone());
        let all = self.task.hub.resources_of(&HELM_RELEASE);
        self.namesakes(context, &release, &all).next().is_some()
    }

    /// The resources that may have made the newest revision. One of Flux's does not say, but its maker's status does.
    pub(super) fn makers(&self, history: &History, progress: &Progress) -> Vec<UnitId> {
        let (hub, Some(newest)) = (&self.task.hub, &history.newest) else { return Vec::new() };
        let is_reported = Release::reported(&progress.status).is_some_and(|it| it.is_stored_with(&history.release));
        let reports_it = |id: &UnitId| {
            hub.resource(id).is_some_and(|it| it.json()["status"]["history"][0]["name"] == *history.release.name)
        };
        match newest.unit() {
            Some(maker) => vec![maker.clone()],
            None if is_reported => Vec::new(),
            None => hub.resources_of(&HELM_RELEASE).into_iter().filter(reports_it).collect(),
        }
    }

    /// Those of `candidates` that are staying and stand for `release` too.
    pub(super) fn namesakes<'a>(
        &'a self,
        context: Context<'a>,
        release: &'a Release,
        candidates: impl IntoIterator<Item = &'a UnitId>,
    ) -> impl Iterator<Item = &'a UnitId> {
        let (hub, own) = (&self.task.hub, &context.settings.spec.kube_config);
        candidates.into_iter().filter(move |other| **other != self.task.id).filter(move |other| {
            let spec = hub.resource(other).and_then(|resource| HelmReleaseSpec::decode(&resource).ok());
            let is_same = |spec: HelmReleaseSpec| {
                Release::of(other, &spec).is_stored_with(release)
                    && spec.kube_config == *own
                    && (own.is_none() || other.namespace == self.task.id.namespace)
            };
            spec.is_some_and(is_same) && !hub.engine.read(|registry| registry.is_leaving(other))
        })
    }
}
