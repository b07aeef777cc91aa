//! The task of one Kustomization. It outlives the resource for as long as the ledger has something in it.

mod decryption;
mod dependencies;
mod deploy;
mod pacing;
mod remove;
mod rollout;

use std::sync::Arc;

use bowline_api::names::REQUESTED_AT;
use bowline_api::{KUSTOMIZATION, KustomizationSpec, KustomizationStatus, Spec};
use bowline_dialects::Event;
use bowline_dialects::flux::{self, Decision, Pass, Problem, Refusal, RenderError, Settings, Verdict};
use bowline_engine::{Depth, Render, RenderCache, RunOptions, Traces, Unit};
use bowline_manifest::{Digest, Object};
use bowline_plan::apply::content;
use bowline_plan::registry::{Incarnation, Phase, UnitResource};
use bowline_plan::{Access, Guards, Lineage, OwnerMark, Redactor, Target, UnitId, marks};
use jiff::Timestamp;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::pacing::Pacing;
use crate::Tenancy;
use crate::events::{self, Subject};
use crate::hub::Hub;
use crate::mailbox::Mailbox;
use crate::status::{has_finalizer, write_status};

const COMPONENT: &str = "kustomize-controller";
const STATUS_MANAGER: &str = "gotk-kustomize-controller";

pub(crate) fn describe(tenancy: &Tenancy, resource: &Object) -> UnitResource {
    let spec = KustomizationSpec::decode(resource).ok();
    let created = resource.json()["metadata"]["creationTimestamp"].as_str().and_then(|time| time.parse().ok());
    UnitResource {
        incarnation: Incarnation::of(resource),
        created: created.unwrap_or_default(),
        lineage: spec.as_ref().and_then(|spec| lineage(tenancy, resource, spec).ok()),
        kubeconfig: spec.as_ref().and_then(|spec| access(tenancy, spec)?.kubeconfig),
        parent: OwnerMark::read(resource).map(|mark| mark.unit),
        depends_on: spec.as_ref().map(|spec| flux::dependencies(resource, spec)).unwrap_or_default(),
        phase: match flux::decide(resource, spec.as_ref()) {
            Decision::Deploy => Phase::Active,
            Decision::Rest => Phase::Suspended,
            Decision::Remove(_) => Phase::Terminating,
        },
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
    let mut worker = Worker {
        unit: hub.engine.unit(&id),
        renders: RenderCache::default(),
        last_render: None,
        reading: None,
        pacing: Pacing::default(),
        written: None,
        hub: hub.clone(),
        id: id.clone(),
    };
    let mut seen = None;
    loop {
        let (mail, interrupt) = mailbox.receive(worker.pacing.due()).await;
        let resource = hub.resource(&id);
        let is_ledger_news = mail.ledger.is_some_and(|version| worker.unit.notice_ledger(version.as_deref()));
        // The watch reports the task's own writes too, and those call for nothing.
        let premises = resource.as_deref().map(premises);
        let is_echo =
            seen == Some(premises) && resource.as_ref().map(|it| &it.json()["status"]) == worker.written.as_ref();
        if mail.is_woken || is_ledger_news || !is_echo {
            (seen, worker.written) = (Some(premises), resource.as_ref().map(|it| it.json()["status"].clone()));
            worker.pass(resource.as_deref(), interrupt).await;
        }
        if resource.is_none() && worker.unit.is_finished() && hub.dismiss(&id) {
            return;
        }
    }
}

fn premises(resource: &Object) -> Digest {
    Digest::of_parts([resource.uid(), &content(resource).to_string()])
}

/// A state of the spec, and of the annotation that adds dependencies to it.
type Intent = (Incarnation, Option<String>);

/// A resource's spec, decoded and compiled once for as long as it does not change.
struct Reading {
    of: Intent,
    spec: Option<Arc<KustomizationSpec>>,
    settings: Result<Settings, Refusal>,
}

struct Worker {
    hub: Arc<Hub>,
    id: UnitId,
    unit: Unit,
    renders: RenderCache<RenderError>,
    last_render: Option<Arc<Render<RenderError>>>,
    reading: Option<Arc<Reading>>,
    pacing: Pacing,
    /// The status as the last pass left it.
    written: Option<Value>,
}

/// What stays the same throughout one pass over an existing resource.
struct Context<'a> {
    resource: &'a Object,
    reading: Arc<Reading>,
    interrupt: CancellationToken,
}

impl Context<'_> {
    fn options(&self, depth: Depth) -> RunOptions {
        RunOptions {
            depth,
            guards: if marks::is_guard_off(self.resource) { Guards::Off } else { Guards::On },
            approval: self.resource.annotation(marks::APPROVE).map(str::to_owned),
            interrupt: self.interrupt.clone(),
            patience: self.reading.spec.as_ref().map_or(remove::DEFAULT_TIMEOUT, |spec| spec.timeout()),
        }
    }
}

impl Worker {
    async fn pass(&mut self, resource: Option<&Object>, interrupt: CancellationToken) {
        self.pacing.begin();
        let context =
            resource.map(|resource| Context { resource, reading: self.read(resource), interrupt: interrupt.clone() });
        let access = context.as_ref().and_then(|it| access(&self.hub.tenancy, it.reading.spec.as_deref()?));
        let traces = context.as_ref().and_then(|context| self.traces(context, access.is_some()));
        let opened = self.unit.open(access, traces.as_ref()).await;
        match (&context, opened) {
            (None, Ok(())) => self.sweep(interrupt).await,
            (Some(context), Ok(())) => match flux::decide(context.resource, context.reading.spec.as_deref()) {
                Decision::Remove(_) if !has_finalizer(context.resource) => self.sweep(interrupt).await,
                Decision::Remove(finalization) => self.remove(context, finalization).await,
                decision => self.deploy(context, decision).await,
            },
            (context, Err(error)) => {
                self.pacing.retry();
                match context {
                    Some(context) => {
                        self.report(context, None, Verdict::Stopped(Problem::Other, error.to_string())).await
                    }
                    None => self.log_failure(&error),
                }
            }
        }
        if let Err(error) = self.unit.close().await {
            self.log_failure(&error);
            self.pacing.retry();
        }
        self.pacing.end();
    }

    fn read(&mut self, resource: &Object) -> Arc<Reading> {
        let of = (Incarnation::of(resource), resource.annotation(marks::DEPENDS_ON).map(str::to_owned));
        let known = self.reading.take().filter(|reading| reading.of == of);
        let reading = known.unwrap_or_else(|| {
            let spec = KustomizationSpec::decode(resource).map(Arc::new);
            let settings = spec.clone().map_err(Refusal::from).and_then(|spec| {
                lineage(&self.hub.tenancy, resource, &spec)?;
                Settings::compile(resource, &spec)
            });
            Arc::new(Reading { of, spec: spec.ok(), settings })
        });
        self.reading.insert(reading).clone()
    }

    /// What to rebuild a missing ledger from, if the resource shows that some controller has worked on it.
    fn traces(&self, context: &Context<'_>, has_access: bool) -> Option<Traces> {
        if self.unit.is_open() {
            return None;
        }
        let status = KustomizationSpec::decode_status(context.resource).unwrap_or_default();
        // An inventory is of no use without knowing which cluster it is about, and who may look there.
        let entries = status.inventory.iter().flat_map(|inventory| &inventory.entries).filter(|_| has_access);
        let target = |entry: &bowline_api::InventoryEntry| {
            Some(Target { id: entry.object_id().ok()?, version: Some(entry.version.clone()) })
        };
        let inventory: Vec<_> = entries.filter_map(target).collect();
        (has_finalizer(context.resource) || !inventory.is_empty())
            .then(|| Traces { inventory, owner_labels: flux::owner_labels(&self.id) })
    }

    fn status(&self, context: &Context<'_>) -> KustomizationStatus {
        let latest = self.hub.resource(&self.id).filter(|latest| latest.uid() == context.resource.uid());
        KustomizationSpec::decode_status(latest.as_deref().unwrap_or(context.resource)).unwrap_or_default()
    }

    /// The status and events that a verdict makes. All text that leaves the task comes from here, less secret values.
    fn derive(
        &self,
        context: Option<&Context<'_>>,
        revision: Option<&str>,
        verdict: Verdict<'_>,
    ) -> (KustomizationStatus, Vec<Event>) {
        let pass = Pass {
            unit: &self.id,
            generation: context.and_then(|context| context.resource.generation()).unwrap_or(0),
            request: context.and_then(|context| context.resource.annotation(REQUESTED_AT)),
            is_scheduled: self.pacing.is_scheduled(),
            now: Timestamp::now(),
            secrets: &self.secrets(),
            revision,
            verdict,
        };
        flux::report(&context.map(|context| self.status(context)).unwrap_or_default(), &pass)
    }

    fn secrets(&self) -> Redactor {
        self.last_render.as_ref().map(|render| render.secrets.clone()).unwrap_or_default()
    }

    async fn report(&mut self, context: &Context<'_>, revision: Option<&str>, verdict: Verdict<'_>) {
        let (status, events) = self.derive(Some(context), revision, verdict);
        match write_status(&self.hub, context.resource, &status, STATUS_MANAGER).await {
            Ok(written) => self.written = written.map(|it| it.json()["status"].clone()).or(self.written.take()),
            Err(error) => {
                self.log_failure(&format!("cannot write the status: {error}"));
                self.pacing.retry();
            }
        }
        self.record(Some(context.resource), revision, events).await;
    }

    async fn record(&self, resource: Option<&Object>, revision: Option<&str>, events: Vec<Event>) {
        let subject = Subject {
            kind: &KUSTOMIZATION,
            id: &self.id,
            uid: resource.map(Object::uid),
            revision,
            component: COMPONENT,
        };
        events::record(self.hub.engine.cluster(), &subject, events).await;
    }

    fn log_failure(&self, cause: &dyn std::fmt::Display) {
        let message = self.secrets().redact(&cause.to_string());
        tracing::warn!(kind = self.id.kind, namespace = self.id.namespace, name = self.id.name, "{message}");
    }
}
