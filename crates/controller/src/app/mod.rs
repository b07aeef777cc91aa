//! The task of one App.

mod deploy;
pub(crate) mod packages;
mod preview;
mod progress;
mod remove;
mod rollout;
mod sync;

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_api::app::{AppSpec, AppStatus, FINALIZER, State};
use bowline_api::names::REQUESTED_AT;
use bowline_api::{APP, KubeConfig, Spec};
use bowline_dialects::app::{self, ClusterFacts, Fetched, Pass, Settings, Step, Verdict};
use bowline_dialects::feed::Subscription;
use bowline_dialects::flux::{Problem, Refusal};
use bowline_dialects::{Event, kapp};
use bowline_engine::{Computed, Memo};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::health::Health;
use bowline_plan::registry::UnitResource;
use bowline_plan::{Access, Lineage, PackedObject, UnitId};
use jiff::Timestamp;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub(crate) use self::preview::foresee;
use self::sync::Syncs;
use crate::Tenancy;
use crate::hub::{Delivery, Hub};
use crate::kapp::Planner;
use crate::mailbox::Mailbox;
use crate::unit::{self, Intent, Signature, Task};

const COMPONENT: &str = "kapp-controller";
const SIGNATURE: Signature = Signature {
    kind: &APP,
    component: COMPONENT,
    status_manager: COMPONENT,
    finalizer: FINALIZER,
    // It has no Ready condition, and its others state no generation.
    verdict: |status| Some(status),
};

pub(crate) fn describe(tenancy: &Tenancy, resource: &Object) -> UnitResource {
    let described = unit::describe(resource);
    let Ok(spec) = AppSpec::decode(resource) else { return described };
    UnitResource {
        lineage: app::lineage(&resource.id(), &spec),
        kubeconfig: access(tenancy, &spec).ok().and_then(|access| access.kubeconfig),
        depends_on: app::dependencies(resource),
        ..described
    }
}

pub(crate) fn subscribe(resource: &Object) -> Option<Subscription> {
    app::subscription(&AppSpec::decode(resource).ok()?)
}

/// Unlike Flux's units, an App never has the controller's own rights.
fn access(tenancy: &Tenancy, spec: &AppSpec) -> Result<Access, Refusal> {
    let kube_config = spec
        .remote_cluster()
        .map(|it| KubeConfig { secret_ref: it.kubeconfig_secret_ref.clone(), config_map_ref: None });
    match tenancy.access(spec.service_account_name.as_deref(), kube_config.as_ref()) {
        None => Err(Refusal::invalid("spec.cluster", "it has no kubeconfigSecretRef; add that")),
        Some(access) if access.is_controllers() => {
            Err(Refusal::invalid("spec", "it has neither serviceAccountName nor cluster; set the one to deploy as"))
        }
        Some(access) => Ok(access),
    }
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
    spec: Option<AppSpec>,
    lineage: Option<Lineage>,
    access: Option<Access>,
    settings: Result<Arc<Settings>, Refusal>,
}

struct Worker {
    task: Task,
    planner: Planner,
    reading: Option<Arc<Reading>>,
    syncs: Syncs,
    renders: Memo<Computed<Arc<[PackedObject]>>>,
    /// With the time at which they were read.
    facts: Option<(Instant, ClusterFacts)>,
    inspected: Option<Inspected>,
}

/// The spec and the unhealthy objects at the last listing for the status.
type Inspected = (Intent, Option<Vec<(ObjectId, Health)>>);

/// What stays the same throughout one pass over an existing resource.
struct Context<'a> {
    resource: &'a Object,
    reading: Arc<Reading>,
    interrupt: CancellationToken,
    delivery: Option<Delivery>,
}

impl Context<'_> {
    fn revision(&self) -> Option<&str> {
        Some(&self.delivery.as_ref()?.snapshot.as_ref()?.edition.revision)
    }
}

/// A failure that the next pass may not meet again.
fn stopped(step: Step, problem: Problem, cause: impl ToString) -> Verdict<'static> {
    Verdict::Stopped(step, Refusal { reason: problem.reason(), message: cause.to_string() })
}

impl Worker {
    fn new(task: Task) -> Self {
        let (reading, syncs, renders, facts, inspected) = Default::default();
        let planner = Planner::in_controller(task.hub.clone());
        Self { task, planner, reading, syncs, renders, facts, inspected }
    }

    async fn pass(&mut self, resource: Option<&Object>, interrupt: CancellationToken) {
        let context = resource.map(|resource| Context {
            resource,
            reading: self.read(resource),
            interrupt: interrupt.clone(),
            delivery: None,
        });
        let access = context.as_ref().and_then(|context| context.reading.access.clone());
        let traces = resource.and_then(|it| self.task.traces(it, access.is_some(), BTreeMap::new()));
        match (context, self.task.unit.open(access, traces.as_ref()).await) {
            (Some(context), Ok(())) if !context.resource.is_terminating() => self.deploy(context).await,
            (Some(context), Ok(())) if self.task.has_finalizer(context.resource) => self.remove(&context).await,
            (_, Ok(())) => self.sweep(interrupt).await,
            (context, Err(error)) => {
                self.task.pacing.retry();
                match context {
                    Some(it) if it.resource.is_terminating() => {
                        self.report(&it, Verdict::DeleteFailed(error.to_string())).await;
                    }
                    Some(it) => self.report(&it, stopped(Step::Deploy, Problem::Other, error)).await,
                    None => self.task.log_failure(&error),
                }
            }
        }
    }

    fn read(&mut self, resource: &Object) -> Arc<Reading> {
        let of = unit::intent(resource);
        let known = self.reading.take().filter(|reading| reading.of == of);
        let reading = known.unwrap_or_else(|| {
            let spec = AppSpec::decode(resource).map_err(Refusal::from);
            let access = spec.as_ref().map_err(Refusal::clone).and_then(|spec| access(&self.task.hub.tenancy, spec));
            let settings = spec.as_ref().map_err(Refusal::clone).and_then(|spec| Settings::compile(resource, spec));
            Arc::new(Reading {
                of,
                lineage: spec.as_ref().ok().and_then(|spec| app::lineage(&self.task.id, spec)),
                settings: settings.and_then(|settings| access.clone().map(|_| Arc::new(settings))),
                spec: spec.ok(),
                access: access.ok(),
            })
        });
        self.reading.insert(reading).clone()
    }

    fn kapp_app(&self, spec: &AppSpec) -> kapp::App {
        let context_namespace = self.task.unit.target().ok().map(|cluster| cluster.context_namespace());
        app::kapp_app(&self.task.id, spec, context_namespace)
    }

    fn status(&self, context: &Context<'_>) -> AppStatus {
        self.task.status(context.resource)
    }

    /// The status and events that a verdict makes. All text that leaves the task comes from here, less secret values.
    fn derive(&self, context: &Context<'_>, verdict: Verdict<'_>) -> (AppStatus, Vec<Event>) {
        let fetched = context.delivery.as_ref().map(|delivery| Fetched {
            revision: context.revision(),
            failure: delivery.failure.as_deref(),
            started: delivery.started,
            ended: delivery.ended,
        });
        let pass = Pass {
            unit: &self.task.id,
            generation: context.resource.generation().unwrap_or(0),
            request: context.resource.annotation(REQUESTED_AT),
            is_due: self.syncs.is_encore(),
            is_scheduled: self.task.pacing.is_scheduled(),
            now: Timestamp::now(),
            secrets: &self.task.secrets,
            rollback: &self.task.rollback_notice(context.resource),
            fetched,
            verdict,
        };
        app::report(&self.status(context), &pass)
    }

    async fn report(&mut self, context: &Context<'_>, verdict: Verdict<'_>) {
        let is_paused = matches!(verdict, Verdict::Paused);
        let (status, events) = self.derive(context, verdict);
        if !is_paused && status.state().is_some_and(|(state, _)| state != State::Reconciling) {
            self.syncs.conclude(&mut self.task.pacing);
        }
        self.task.write_status(context.resource, &status).await;
        self.task.record(Some(context.resource), context.revision(), events);
    }
}
