//! The task of one HelmRelease.

mod actions;
mod chart;
mod claims;
mod history;
mod preview;
mod reconcile;
mod remove;
mod rollback;
mod shelf;

use std::sync::Arc;

use bowline_api::helm::{HelmReleaseSpec, HelmReleaseStatus};
use bowline_api::names::{FINALIZER, REQUESTED_AT};
use bowline_api::{HELM_RELEASE, Spec};
use bowline_dialects::Event;
use bowline_dialects::flux::{Gate, Problem, Refusal};
use bowline_dialects::helm::{self, Defaults, Goal, Pass, Progress, Record, Settings, Verdict};
use bowline_engine::{Computed, Depth, Memo, RunOptions};
use bowline_manifest::{Digest, Object};
use bowline_plan::registry::UnitResource;
use bowline_plan::{Access, UnitId};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use self::claims::Wanted;
pub(crate) use self::preview::foresee;
use self::shelf::Shelf;
use crate::Tenancy;
use crate::hub::Hub;
use crate::mailbox::Mailbox;
use crate::unit::{self, Signature, Task};

const COMPONENT: &str = "helm-controller";
const SIGNATURE: Signature = Signature {
    kind: &HELM_RELEASE,
    component: COMPONENT,
    status_manager: COMPONENT,
    finalizer: FINALIZER,
    verdict: unit::ready_condition,
};

pub(crate) fn describe(tenancy: &Tenancy, resource: &Object) -> UnitResource {
    let (id, described) = (resource.id(), unit::describe(resource));
    let Ok(spec) = HelmReleaseSpec::decode(resource) else { return described };
    UnitResource {
        lineage: helm::lineage(&id, &spec).filter(|lineage| tenancy.check_source(&id, &lineage.source).is_ok()),
        kubeconfig: access(tenancy, &spec).and_then(|access| access.kubeconfig),
        depends_on: helm::dependencies(resource, &spec),
        ..described
    }
}

fn access(tenancy: &Tenancy, spec: &HelmReleaseSpec) -> Option<Access> {
    tenancy.access(spec.service_account_name.as_deref(), spec.kube_config.as_ref())
}

pub(crate) async fn work(hub: Arc<Hub>, id: UnitId, mailbox: Arc<Mailbox>) {
    let mut worker = Worker::new(Task::new(&SIGNATURE, hub, id, mailbox));
    while let Some((resource, interrupt)) = worker.task.next_pass().await {
        // Boxed, so that a unit at rest does not hold the memory of a pass.
        Box::pin(worker.pass(resource.as_deref(), interrupt)).await;
        worker.wanted.iter_mut().for_each(Wanted::stow);
        Box::pin(worker.task.end_pass()).await;
    }
}

struct Worker {
    task: Task,
    goals: Memo<Computed<Arc<Goal>>>,
    /// The goal of a rollback.
    restored: Memo<Computed<Arc<Goal>>>,
    shelf: Shelf,
    /// The last render, for as long as it has not been released.
    wanted: Option<Wanted>,
    /// The HelmChart as last written, and the generation that this gave it.
    chart: Option<(Digest, i64)>,
    /// The goal that the release was last found to meet.
    settled: Option<Digest>,
    failed_at: Option<Timestamp>,
    /// How the last operation ended, if that could not be written.
    unwritten: Option<Box<Record>>,
}

/// What stays the same throughout one pass over an existing resource.
#[derive(Clone, Copy)]
struct Context<'a> {
    resource: &'a Object,
    settings: &'a Arc<Settings>,
    interrupt: &'a CancellationToken,
}

impl Context<'_> {
    fn options(&self, depth: Depth) -> RunOptions {
        let spec = &self.settings.spec;
        unit::run_options(self.resource, self.interrupt, depth, spec.timeout(spec.uninstall.patience.timeout))
    }
}

/// The verdict for a failure that is nobody's action.
fn stopped(cause: impl ToString) -> Verdict {
    Verdict::Stopped(Problem::Other.reason(), cause.to_string())
}

impl Worker {
    fn new(task: Task) -> Self {
        let (goals, restored, shelf, wanted, chart, settled, failed_at, unwritten) = Default::default();
        Self { task, goals, restored, shelf, wanted, chart, settled, failed_at, unwritten }
    }

    async fn pass(&mut self, resource: Option<&Object>, interrupt: CancellationToken) {
        self.shelf.begin_pass();
        let settings = resource.map(|resource| self.read(resource));
        let access = settings.as_ref().and_then(|it| access(&self.task.hub.tenancy, &it.as_ref().ok()?.spec));
        let traces = resource.and_then(|it| self.task.traces(it, access.is_some(), helm::owner_labels(&self.task.id)));
        let opened = self.task.unit.open(access, traces.as_ref()).await;
        let resource = resource.filter(|resource| !resource.is_terminating() || self.task.has_finalizer(resource));
        let Some((resource, settings)) = resource.zip(settings) else {
            match opened {
                Ok(()) => self.task.sweep(interrupt, helm::lower_leftovers).await,
                Err(error) => {
                    self.task.log_failure(&error);
                    self.task.pacing.retry();
                }
            }
            return;
        };
        let mut progress = Progress::new(Some(resource), self.task.status(resource));
        let verdict = match opened {
            Err(error) => Some(stopped(error)),
            Ok(()) if resource.is_terminating() => {
                self.remove(resource, settings.ok(), &interrupt, &mut progress).await
            }
            Ok(()) => self.deploy(resource, settings, &interrupt, &mut progress).await,
        };
        if let Some(Verdict::Stopped(..)) = verdict {
            self.task.pacing.retry();
        }
        self.report(resource, &mut progress, verdict.as_ref()).await;
    }

    /// In each pass anew: with its values, a decoded spec is too large to keep.
    fn read(&self, resource: &Object) -> Result<Arc<Settings>, Refusal> {
        let gates = &self.task.hub.feature_gates;
        let defaults = Defaults {
            as_in_helm_3: gates.is_on(Gate::UseHelm3Defaults),
            retry_on_failure: gates.is_on(Gate::DefaultToRetryOnFailure),
            plain_chart_versions: gates.is_on(Gate::DisableChartDigestTracking),
        };
        Settings::compile(resource, defaults).map(Arc::new)
    }

    /// The status and events that a verdict makes.
    fn derive(&self, resource: &Object, progress: &Progress, verdict: &Verdict) -> (HelmReleaseStatus, Vec<Event>) {
        let pass = Pass {
            unit: &self.task.id,
            generation: resource.generation().unwrap_or(0),
            request: resource.annotation(REQUESTED_AT),
            is_scheduled: self.task.pacing.is_scheduled(),
            now: Timestamp::now(),
            secrets: &self.task.secrets,
            rollback: &self.task.rollback_notice(resource),
            verdict,
        };
        helm::report(&self.task.status(resource), progress.status.clone(), &pass)
    }

    /// Tells what the pass has done so far. Without a verdict, the status stands.
    async fn report(&mut self, resource: &Object, progress: &mut Progress, verdict: Option<&Verdict>) {
        let mut events = std::mem::take(&mut progress.events);
        if let Some((status, more)) = verdict.map(|verdict| self.derive(resource, progress, verdict)) {
            self.task.write_status(resource, &status).await;
            events.extend(more);
        }
        self.task.record(Some(resource), progress.status.last_attempted_revision.as_deref(), events);
    }
}
