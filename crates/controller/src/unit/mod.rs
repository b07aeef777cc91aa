//! What the tasks of all units have in common, whatever their dialect.

pub(crate) mod decryption;
pub(crate) mod dependencies;
mod pacing;
mod removal;
mod rollback;
mod rollout;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bowline_api::names::REQUESTED_AT;
use bowline_api::names::condition::READY;
use bowline_api::{Inventory, ServedKind};
use bowline_dialects::Event;
use bowline_engine::{Depth, Memo, RunOptions, Sealing, Traces, Unit};
use bowline_manifest::{Digest, Object};
use bowline_plan::apply::content;
use bowline_plan::registry::{Incarnation, Phase, UnitResource};
use bowline_plan::{Graph, Guards, Outcome, OwnerMark, Redactor, State, Target, UnitId, marks};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

pub(crate) use self::pacing::{Pacing, Rollout};
pub(crate) use self::removal::DEFAULT_TIMEOUT;
use self::rollback::Course;
pub(crate) use self::rollback::{Head, Offered};
pub(crate) use self::rollout::Reported;
use crate::events::{self, Subject};
use crate::hub::Hub;
use crate::mailbox::Mailbox;
use crate::source::Snapshot;
use crate::status::write_status;
use crate::turns::Need;

/// A run that takes longer than this says so in the status. A quicker one costs a single status write.
const ANNOUNCE_AFTER: Duration = Duration::from_millis(500);

/// While other units wait, every run is slow, and each write would make them wait longer.
pub(crate) fn announce_after(hub: &Hub) -> Duration {
    ANNOUNCE_AFTER * if hub.turns.has_backlog() { 10 } else { 1 }
}

/// How the usual controller for a kind writes.
pub(crate) struct Signature {
    pub(crate) kind: &'static ServedKind,
    pub(crate) component: &'static str,
    pub(crate) status_manager: &'static str,
    pub(crate) finalizer: &'static str,
    /// The part of a status whose `observedGeneration` says which spec has been reported on.
    pub(crate) verdict: fn(&Value) -> Option<&Value>,
}

pub(crate) fn ready_condition(status: &Value) -> Option<&Value> {
    status["conditions"].as_array()?.iter().find(|condition| condition["type"] == READY)
}

/// A state of the spec, and of the annotation that adds dependencies to it.
pub(crate) type Intent = (Incarnation, Option<String>);

pub(crate) fn intent(resource: &Object) -> Intent {
    (Incarnation::of(resource), resource.annotation(marks::DEPENDS_ON).map(str::to_owned))
}

/// What the registry learns of a resource whose spec cannot be read.
pub(crate) fn describe(resource: &Object) -> UnitResource {
    UnitResource {
        incarnation: Incarnation::of(resource),
        created: resource.json()["metadata"]["creationTimestamp"]
            .as_str()
            .and_then(|time| time.parse().ok())
            .unwrap_or_default(),
        lineage: None,
        kubeconfig: None,
        parent: OwnerMark::read(resource).map(|mark| mark.unit),
        depends_on: Vec::new(),
        phase: match ServedKind::of(&resource.id()).is_some_and(|kind| kind.is_suspended(resource)) {
            _ if resource.is_terminating() => Phase::Terminating,
            true => Phase::Suspended,
            false => Phase::Active,
        },
    }
}

pub(crate) fn run_options(
    resource: &Object,
    interrupt: &CancellationToken,
    depth: Depth,
    patience: Duration,
) -> RunOptions {
    RunOptions {
        depth,
        guards: if marks::is_guard_off(resource) { Guards::Off } else { Guards::On },
        approval: resource.annotation(marks::APPROVE).map(str::to_owned),
        interrupt: interrupt.clone(),
        patience,
        webhook_wait: Duration::ZERO,
        progress: None,
        sealing: Sealing::ByRun,
    }
}

/// It outlives the resource for as long as the ledger has something in it.
pub(crate) struct Task {
    pub(crate) hub: Arc<Hub>,
    pub(crate) id: UnitId,
    pub(crate) unit: Unit,
    pub(crate) pacing: Pacing,
    /// What must not leave the task.
    pub(crate) secrets: Redactor,
    course: Course,
    signature: &'static Signature,
    mailbox: Arc<Mailbox>,
    /// The resource as the last pass found it, less its status; `Some(None)` if it had gone.
    seen: Option<Option<Digest>>,
    /// The status as the last pass left it.
    written: Option<Digest>,
    /// The last pass ended for want of a turn, so the next one continues it.
    is_deferred: bool,
    began: Instant,
}

impl Task {
    pub(crate) fn new(signature: &'static Signature, hub: Arc<Hub>, id: UnitId, mailbox: Arc<Mailbox>) -> Self {
        let (pacing, secrets, course, seen, written) = Default::default();
        Self {
            unit: hub.engine.unit(&id),
            hub,
            id,
            pacing,
            secrets,
            course,
            signature,
            mailbox,
            seen,
            written,
            is_deferred: false,
            began: Instant::now(),
        }
    }

    /// Waits until a pass is called for, and begins it. `None` when the resource and its ledger have both gone.
    pub(crate) async fn next_pass(&mut self) -> Option<(Option<Arc<Object>>, CancellationToken)> {
        loop {
            if self.seen == Some(None) && self.unit.is_finished() && self.hub.dismiss(&self.id) {
                return None;
            }
            let (mail, interrupt) = self.mailbox.receive(self.pacing.due()).await;
            let resource = self.hub.resource(&self.id);
            let is_ledger_news = mail.ledger.is_some_and(|version| self.unit.notice_ledger(version.as_deref()));
            let premises = resource.as_ref().map(|it| Digest::of_parts([it.uid(), &content(it).to_string()]));
            let status = resource.as_ref().map(|it| Digest::of_json(&it.json()["status"]));
            // The watch reports the task's own writes too, and those call for nothing.
            let is_echo = self.seen == Some(premises) && status == self.written;
            if mail.is_woken || is_ledger_news || !is_echo {
                if resource.is_none() && !Box::pin(self.is_surely_gone()).await {
                    continue;
                }
                (self.seen, self.written) = (Some(premises), status);
                if !std::mem::take(&mut self.is_deferred) {
                    self.pacing.begin();
                }
                self.began = Instant::now();
                return Some((resource, interrupt));
            }
        }
    }

    /// If the resource exists after all, the watch is about to say so.
    async fn is_surely_gone(&mut self) -> bool {
        let answer = self.hub.confirm_absence(&self.id).await;
        if answer != Ok(true) {
            answer.err().into_iter().for_each(|error| self.log_failure(&error));
            self.pacing.begin();
            self.pacing.retry();
            self.pacing.end();
            return false;
        }
        true
    }

    /// Whether the pass may go on to make requests. If not, it must end, and is made again when its turn has come.
    pub(crate) fn take_turn(&mut self, resource: &Object, need: Need) -> bool {
        let is_asked = !self.has_reported_on(resource) || self.pacing.depth() == Depth::Everything;
        let need = match self.pacing.depth() {
            _ if is_asked => Need::Change,
            Depth::Interval if need == Need::Repair => Need::Routine,
            _ => need,
        };
        self.hub.render_turns.end(&self.id);
        self.is_deferred = !self.hub.turns.take(&self.hub, &self.id, need);
        !self.is_deferred
    }

    /// As `take_turn`, for a render that comes before it. A pass that waited for a render thread would hold its memory.
    pub(crate) fn take_render_turn(&mut self) -> bool {
        self.is_deferred = !self.hub.render_turns.take(&self.hub, &self.id, Need::Change);
        !self.is_deferred
    }

    fn end_turns(&self) {
        [&self.hub.turns, &self.hub.render_turns].into_iter().for_each(|turns| turns.end(&self.id));
    }

    /// For a unit whose claims are up to date with `revision`.
    pub(crate) fn need_at(&self, revision: Option<&str>) -> Need {
        let ledger = self.unit.ledger();
        let is_applied = |id, digest| ledger.entries.get(id).is_some_and(|entry| entry.digest == Some(digest));
        let has_changed = ledger.claims.objects.iter().any(|(id, claim)| !is_applied(id, claim.digest))
            || ledger.unwanted().any(|(_, entry)| !matches!(entry.state, State::Orphan { .. }));
        match has_changed {
            true => Need::Change,
            false if self.pacing.has_finished(revision) => Need::Repair,
            false => Need::Routine,
        }
    }

    /// For a unit that renders within its turn, and has kept the last render in `memo`.
    pub(crate) fn need_for<T>(&self, snapshot: Option<&Snapshot>, memo: &Memo<T>) -> Need {
        let unchanged = snapshot.filter(|it| memo.is_outdated_by(&it.artifact.tree) == Some(false));
        unchanged.map_or(Need::Change, |snapshot| self.need_at(Some(&snapshot.edition.revision)))
    }

    pub(crate) async fn end_pass(&mut self) {
        if self.is_deferred {
            return;
        }
        if let Err(error) = self.unit.close().await {
            self.log_failure(&error);
            self.pacing.retry();
        }
        self.pacing.end();
        self.end_turns();
        self.hub.tallies.pass_took(&self.id, self.began.elapsed());
    }

    pub(crate) fn note_request(&mut self, resource: &Object) {
        let handled = resource.json()["status"]["lastHandledReconcileAt"].as_str();
        let request = resource.annotation(REQUESTED_AT).filter(|request| Some(*request) != handled);
        request.into_iter().for_each(|request| self.pacing.note_request(request));
    }

    /// What to rebuild a missing ledger from, if the resource shows that some controller has worked on it.
    pub(crate) fn traces(
        &self,
        resource: &Object,
        has_access: bool,
        owner_labels: BTreeMap<&'static str, String>,
    ) -> Option<Traces> {
        if self.unit.is_open() {
            return None;
        }
        let inventory = serde_json::from_value::<Inventory>(resource.json()["status"]["inventory"].clone()).ok();
        // An inventory is of no use without knowing which cluster it is about, and who may look there.
        let entries = inventory.into_iter().flat_map(|inventory| inventory.entries).filter(|_| has_access);
        let inventory: Vec<_> =
            entries.filter_map(|it| Some(Target { id: it.object_id().ok()?, version: Some(it.version) })).collect();
        (self.has_finalizer(resource) || !inventory.is_empty()).then_some(Traces { inventory, owner_labels })
    }

    /// The status as last seen, which may be newer than the one that the pass began with.
    pub(crate) fn status<S: DeserializeOwned + Default>(&self, resource: &Object) -> S {
        self.read_status(resource, |status| S::deserialize(status).unwrap_or_default())
    }

    pub(crate) fn has_reported_on(&self, resource: &Object) -> bool {
        let is_current = |it: &Value| it["observedGeneration"].as_i64() == resource.generation();
        self.read_status(resource, |status| (self.signature.verdict)(status).is_some_and(is_current))
    }

    /// Whether the unit has objects and has yet to render, as after a restart.
    pub(crate) fn is_resuming(&self) -> bool {
        self.unit.edition().is_none() && !self.unit.ledger().entries.is_empty()
    }

    fn read_status<T>(&self, resource: &Object, read: impl FnOnce(&Value) -> T) -> T {
        let latest = self.hub.resource(&self.id).filter(|latest| latest.uid() == resource.uid());
        read(&latest.as_deref().unwrap_or(resource).json()["status"])
    }

    /// Runs a graph, and meanwhile writes `announcement` as the status if that takes a while.
    pub(crate) async fn execute(
        &mut self,
        resource: &Object,
        graph: &Graph,
        options: &RunOptions,
        announcement: Option<impl Serialize>,
    ) -> Outcome {
        let mut run = std::pin::pin!(self.unit.execute(graph, options));
        let outcome = match (tokio::time::timeout(announce_after(&self.hub), &mut run).await, announcement) {
            (Ok(outcome), _) => outcome,
            // If this write fails, the one that follows the run still tells the truth.
            (Err(_), Some(status)) => {
                tokio::join!(run, write_status(&self.hub, resource, &status, self.signature.status_manager)).0
            }
            (Err(_), None) => run.await,
        };
        self.hub.tallies.ran(&self.id, &outcome);
        outcome
    }

    pub(crate) async fn write_status(&mut self, resource: &Object, status: &impl Serialize) {
        self.tell_verdict(resource, &serde_json::to_value(status).unwrap_or_default());
        match write_status(&self.hub, resource, status, self.signature.status_manager).await {
            Ok(written) => {
                self.written = written.map(|it| Digest::of_json(&it.json()["status"])).or(self.written.take())
            }
            Err(error) => {
                self.log_failure(&format!("cannot write the status: {error}"));
                self.pacing.retry();
            }
        }
    }

    pub(crate) fn record(&self, resource: Option<&Object>, revision: Option<&str>, events: Vec<Event>) {
        events::record(&self.hub, &self.subject(resource, revision), events);
    }

    fn subject<'a>(&'a self, resource: Option<&'a Object>, revision: Option<&'a str>) -> Subject<'a> {
        Subject { kind: self.signature.kind, id: &self.id, resource, revision, component: self.signature.component }
    }

    /// A unit that holds back renders new revisions too, and its status says nothing of those.
    fn tell_verdict(&self, resource: &Object, status: &Value) {
        let spec = &resource.json()["spec"];
        let awaits_approval = spec["manual"] == true && spec["manualObjectsHash"] != status["lastObjectsHash"];
        let holds_back = self.signature.kind.is_suspended(resource) || spec["dryRun"] == true || awaits_approval;
        let Some(edition) = self.unit.edition().filter(|_| !holds_back && !resource.is_terminating()) else { return };
        let source = self.unit.ledger().lineage.as_ref().and_then(|it| self.hub.offer(&it.source)?.files());
        let origin = source.as_ref().filter(|it| it.edition == *edition).and_then(|it| it.origin_revision());
        self.hub
            .notifier
            .tell_verdict(&self.subject(Some(resource), Some(origin.unwrap_or(&edition.revision))), status);
    }

    pub(crate) fn log_failure(&self, cause: &dyn std::fmt::Display) {
        let message = self.secrets.redact(&cause.to_string());
        tracing::warn!(kind = self.id.kind, namespace = self.id.namespace, name = self.id.name, "{message}");
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.end_turns();
    }
}
