//! The task of one Kustomization.

mod deploy;
mod preview;
mod remove;
mod rollout;

use std::sync::Arc;

use bowline_api::names::{FINALIZER, REQUESTED_AT};
use bowline_api::{Finalization, KUSTOMIZATION, KustomizationSpec, KustomizationStatus, Spec};
use bowline_dialects::Event;
use bowline_dialects::flux::{self, Decision, Pass, Problem, Refusal, RenderError, Requirement, Settings, Verdict};
use bowline_engine::{Depth, RenderCache, RunOptions};
use bowline_manifest::{Digest, Object};
use bowline_plan::registry::UnitResource;
use bowline_plan::{Access, Disposal, Lineage, UnitId};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

pub(crate) use self::preview::foresee;
use crate::Tenancy;
use crate::hub::Hub;
use crate::mailbox::Mailbox;
use crate::unit::{self, DEFAULT_TIMEOUT, Intent, Signature, Task};

const COMPONENT: &str = "kustomize-controller";
const SIGNATURE: Signature = Signature {
    kind: &KUSTOMIZATION,
    component: COMPONENT,
    status_manager: "gotk-kustomize-controller",
    finalizer: FINALIZER,
    verdict: unit::ready_condition,
};

pub(crate) fn describe(tenancy: &Tenancy, resource: &Object) -> UnitResource {
    let described = unit::describe(resource);
    let Ok(spec) = KustomizationSpec::decode(resource) else { return described };
    UnitResource {
        lineage: lineage(tenancy, resource, &spec).ok(),
        kubeconfig: access(tenancy, &spec).and_then(|access| access.kubeconfig),
        depends_on: flux::dependencies(resource, &spec),
        ..described
    }
}

/// A unit has nothing to do with a source that it may not use, so it cannot keep that source's units waiting either.
fn lineage(tenancy: &Tenancy, resource: &Object, spec: &KustomizationSpec) -> Result<Lineage, Refusal> {
    let lineage = flux::lineage(resource.namespace(), spec);
    tenancy.check_source(&resource.id(), &lineage.source).map(|()| lineage)
}

fn access(tenancy: &Tenancy, spec: &KustomizationSpec) -> Option<Access> {
    tenancy.access(spec.service_account_name.as_deref(), spec.kube_config.as_ref())
}

pub(crate) async fn work(hub: Arc<Hub>, id: UnitId, mailbox: Arc<Mailbox>) {
    let mut worker = Worker::new(Task::new(&SIGNATURE, hub, id, mailbox));
    while let Some((resource, interrupt)) = worker.task.next_pass().await {
        // Boxed, so that a unit at rest does not hold the memory of a pass.
        Box::pin(worker.pass(resource.as_deref(), interrupt)).await;
        Box::pin(worker.task.end_pass()).await;
    }
}

/// A resource's spec, decoded and compiled once for as long as it does not change.
struct Reading {
    of: Intent,
    spec: Option<Arc<KustomizationSpec>>,
    settings: Result<Settings, Refusal>,
}

struct Worker {
    task: Task,
    renders: RenderCache<RenderError>,
    /// What the last render read.
    last_inputs: Option<Digest>,
    reading: Option<Arc<Reading>>,
}

/// What stays the same throughout one pass over an existing resource.
struct Context<'a> {
    resource: &'a Object,
    reading: Arc<Reading>,
    interrupt: CancellationToken,
}

impl Context<'_> {
    fn options(&self, depth: Depth) -> RunOptions {
        unit::run_options(self.resource, &self.interrupt, depth, self.timeout())
    }

    fn timeout(&self) -> std::time::Duration {
        self.reading.spec.as_ref().map_or(DEFAULT_TIMEOUT, |spec| spec.timeout())
    }

    fn requirements(&self) -> &[Requirement] {
        self.reading.settings.as_ref().map_or(&[], |settings| &settings.requirements)
    }
}

impl Worker {
    fn new(task: Task) -> Self {
        Self { task, renders: RenderCache::default(), last_inputs: None, reading: None }
    }

    async fn pass(&mut self, resource: Option<&Object>, interrupt: CancellationToken) {
        let context =
            resource.map(|resource| Context { resource, reading: self.read(resource), interrupt: interrupt.clone() });
        let access = context.as_ref().and_then(|it| access(&self.task.hub.tenancy, it.reading.spec.as_deref()?));
        let traces = resource.and_then(|it| self.task.traces(it, access.is_some(), flux::owner_labels(&self.task.id)));
        let opened = self.task.unit.open(access, traces.as_ref()).await;
        match (&context, opened) {
            (None, Ok(())) => self.sweep(interrupt).await,
            (Some(context), Ok(())) => match flux::decide(context.resource, context.reading.spec.as_deref()) {
                Decision::Remove(_) if !self.task.has_finalizer(context.resource) => self.sweep(interrupt).await,
                Decision::Remove(finalization) => self.remove(context, finalization).await,
                decision => self.deploy(context, decision).await,
            },
            (context, Err(error)) => {
                self.task.pacing.retry();
                match context {
                    Some(context) => {
                        self.report(context, None, Verdict::Stopped(Problem::Other, error.to_string())).await
                    }
                    None => self.task.log_failure(&error),
                }
            }
        }
    }

    async fn sweep(&mut self, interrupt: CancellationToken) {
        let swept = self.task.sweep(interrupt, |ledger, timeout| {
            let deletes = ledger.retirement == Some(Disposal::Delete);
            flux::lower_removal(ledger, if deletes { Finalization::Delete } else { Finalization::Orphan }, timeout)
        });
        swept.await;
    }

    fn read(&mut self, resource: &Object) -> Arc<Reading> {
        let of = unit::intent(resource);
        let known = self.reading.take().filter(|reading| reading.of == of);
        let reading = known.unwrap_or_else(|| {
            let spec = KustomizationSpec::decode(resource).map(Arc::new);
            let settings = spec.clone().map_err(Refusal::from).and_then(|spec| {
                lineage(&self.task.hub.tenancy, resource, &spec)?;
                Settings::compile(resource, &spec)
            });
            Arc::new(Reading { of, spec: spec.ok(), settings })
        });
        self.reading.insert(reading).clone()
    }

    fn status(&self, context: &Context<'_>) -> KustomizationStatus {
        self.task.status(context.resource)
    }

    /// The status and events that a verdict makes. All text that leaves the task comes from here, less secret values.
    fn derive(
        &self,
        context: &Context<'_>,
        revision: Option<&str>,
        verdict: Verdict<'_>,
    ) -> (KustomizationStatus, Vec<Event>) {
        let pass = Pass {
            unit: &self.task.id,
            generation: context.resource.generation().unwrap_or(0),
            request: context.resource.annotation(REQUESTED_AT),
            is_scheduled: self.task.pacing.is_scheduled(),
            now: Timestamp::now(),
            secrets: &self.task.secrets,
            rollback: &self.task.rollback_notice(context.resource),
            revision,
            verdict,
        };
        flux::report(&self.status(context), &pass)
    }

    async fn report(&mut self, context: &Context<'_>, revision: Option<&str>, verdict: Verdict<'_>) {
        let (status, events) = self.derive(context, revision, verdict);
        self.task.write_status(context.resource, &status).await;
        self.task.record(Some(context.resource), revision, events);
    }
}
