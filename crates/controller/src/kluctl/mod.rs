//! The task of one KluctlDeployment, of either group.

mod commands;
mod leftovers;
mod prepare;
mod preview;
mod reconcile;
mod remove;
mod render;

use std::collections::BTreeMap;
use std::sync::Arc;

use bowline_api::kluctl::{FINALIZER, KLUCTL_DEPLOYMENT, LEGACY_FINALIZER, LEGACY_KLUCTL_DEPLOYMENT};
use bowline_dialects::feed::Subscription;
use bowline_dialects::flux::{Problem, Refusal};
use bowline_dialects::kluctl::{self, Validation};
use bowline_dialects::kluctl_deployment::{self as dialect, Asked, Deployed, Group, Report, Settings, Verdict};
use bowline_engine::{Depth, RunOptions};
use bowline_manifest::{Digest, Object};
use bowline_plan::registry::UnitResource;
use bowline_plan::{Access, Disposal, UnitId};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use self::leftovers::Search;
pub(crate) use self::preview::foresee;
use self::render::Renderer;
use crate::Tenancy;
use crate::hub::Hub;
use crate::mailbox::Mailbox;
use crate::turns::Need;
use crate::unit::{self, Intent, Signature, Task};

const SIGNATURE: Signature = Signature {
    kind: &KLUCTL_DEPLOYMENT,
    component: "kluctl-controller",
    status_manager: "kluctl-controller",
    finalizer: FINALIZER,
    verdict: unit::ready_condition,
};
const LEGACY_SIGNATURE: Signature = Signature {
    kind: &LEGACY_KLUCTL_DEPLOYMENT,
    component: "flux-kluctl-controller",
    status_manager: "gotk-flux-kluctl-controller",
    finalizer: LEGACY_FINALIZER,
    verdict: unit::ready_condition,
};

pub(crate) fn describe(tenancy: &Tenancy, resource: &Object) -> UnitResource {
    let described = unit::describe(resource);
    let Ok(settings) = read(tenancy, resource) else { return described };
    UnitResource {
        lineage: Some(settings.source.lineage(&resource.id())),
        kubeconfig: access(tenancy, &settings).kubeconfig,
        depends_on: dialect::dependencies(resource),
        ..described
    }
}

pub(crate) fn subscribe(resource: &Object) -> Option<Subscription> {
    let settings = Settings::read(resource).ok()?;
    Some(Subscription { feeds: vec![settings.source.feed()?.clone()], interval: settings.spec.interval.to_std() })
}

fn read(tenancy: &Tenancy, resource: &Object) -> Result<Settings, Refusal> {
    let (id, settings) = (resource.id(), Settings::read(resource)?);
    tenancy.check_source(&id, &settings.source.lineage(&id).source).map(|()| settings)
}

fn access(tenancy: &Tenancy, Settings { spec, .. }: &Settings) -> Access {
    tenancy.access_by(spec.service_account_name.as_deref(), spec.kube_config.as_ref().map(|it| &it.secret_ref))
}

fn signature(id: &UnitId) -> &'static Signature {
    if Group::of(id) == Some(Group::Legacy) { &LEGACY_SIGNATURE } else { &SIGNATURE }
}

pub(crate) async fn work(hub: Arc<Hub>, id: UnitId, mailbox: Arc<Mailbox>) {
    let mut worker = Worker::new(Task::new(signature(&id), hub, id, mailbox));
    while let Some((resource, interrupt)) = worker.task.next_pass().await {
        // Boxed, so that a unit at rest does not hold the memory of a pass.
        Box::pin(worker.pass(resource.as_deref(), interrupt)).await;
        Box::pin(worker.task.end_pass()).await;
    }
}

struct Worker {
    task: Task,
    /// The spec, read once for as long as it does not change.
    reading: Option<(Intent, Result<Arc<Settings>, Refusal>)>,
    renderer: Renderer,
    /// The spec or request that last called for a fetch, and when it was first seen.
    news: Option<((Intent, Option<String>), Timestamp)>,
    last: Option<Deployed>,
    /// Whether `last` has been taken from the status, or is known better.
    has_recalled: bool,
    /// With the time at which it was last recorded in any case.
    validation: Option<(Validation, Timestamp)>,
    /// The objects for which the command line's ledgers were last looked at.
    succession: Option<Digest>,
    search: Search,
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
        unit::run_options(self.resource, self.interrupt, depth, self.settings.timeout())
    }
}

fn stopped(cause: impl ToString) -> Verdict {
    Verdict::Stopped(Problem::Other, cause.to_string())
}

impl Worker {
    fn new(task: Task) -> Self {
        let (reading, renderer, news, last, has_recalled, validation, succession, search) = Default::default();
        Self { task, reading, renderer, news, last, has_recalled, validation, succession, search }
    }

    async fn pass(&mut self, resource: Option<&Object>, interrupt: CancellationToken) {
        let settings = resource.map(|resource| self.read(resource));
        let access = settings.iter().flatten().next().map(|settings| access(&self.task.hub.tenancy, settings));
        let traces = resource.and_then(|it| self.task.traces(it, access.is_some(), BTreeMap::new()));
        let opened = self.task.unit.open(access, traces.as_ref()).await;
        let resource = resource.filter(|resource| !resource.is_terminating() || self.task.has_finalizer(resource));
        let Some((resource, settings)) = resource.zip(settings) else {
            match opened {
                Ok(()) => self.sweep(interrupt).await,
                Err(error) => {
                    self.task.log_failure(&error);
                    self.task.pacing.retry();
                }
            }
            return;
        };
        if !resource.is_terminating() && !self.task.take_turn(resource, self.need(resource, settings.as_ref().ok())) {
            return;
        }
        let home = self.task.hub.engine.cluster_id().to_owned();
        let mut report = Report::new(resource, &self.task.status(resource), home, new_id());
        let verdict = match opened {
            Err(error) => stopped(error),
            Ok(()) if resource.is_terminating() => self.remove(resource, settings.ok(), &interrupt, &mut report).await,
            Ok(()) => self.attend(resource, settings, &interrupt, &mut report).await,
        };
        if let Verdict::Stopped(Problem::Source | Problem::Build | Problem::Other, _) = verdict {
            self.task.pacing.retry();
        }
        report.note_rollback(self.task.rollback_notice(resource));
        self.task.write_status(resource, &report.status(&verdict, &self.task.secrets)).await;
        let revision = report.revision().map(str::to_owned);
        let events = report.into_events(&verdict, &self.task.secrets, self.task.pacing.is_scheduled());
        self.task.record(Some(resource), revision.as_deref(), events);
    }

    fn need(&self, resource: &Object, settings: Option<&Arc<Settings>>) -> Need {
        let source =
            settings.filter(|_| Asked::next(resource).is_none()).map(|it| it.source.lineage(&self.task.id).source);
        let snapshot = source.and_then(|source| self.task.hub.offer(&source)?.files());
        self.task.need_for(snapshot.as_deref(), &self.renderer.memo)
    }

    async fn sweep(&mut self, interrupt: CancellationToken) {
        let swept = self.task.sweep(interrupt, |ledger, _| {
            kluctl::lower_removal(ledger, |_| ledger.retirement.unwrap_or(Disposal::Orphan), None)
        });
        swept.await;
    }

    fn read(&mut self, resource: &Object) -> Result<Arc<Settings>, Refusal> {
        let of = unit::intent(resource);
        let known = self.reading.take().filter(|(known, _)| *known == of);
        let reading = known.unwrap_or_else(|| (of, read(&self.task.hub.tenancy, resource).map(Arc::new)));
        self.reading.insert(reading).1.clone()
    }
}

fn new_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}
