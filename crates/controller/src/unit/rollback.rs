//! Choosing what a unit deploys: its source's head, or the earlier revision that a rollback keeps it at.

use std::sync::Arc;

use bowline_api::ServedKind;
use bowline_dialects::Event;
use bowline_dialects::rollback::{self, HEAD, Notice, Request};
use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::history::{Answer, Deploy, Fitness, Pin, Setback, Trial, Version};
use bowline_plan::registry::{Activity, Attempt, Edition, Incarnation};
use bowline_plan::{Graph, Lineage, Outcome};
use jiff::Timestamp;
use tokio::time::Instant;

use super::Task;
use crate::source::{self, Snapshot, Unavailable};

const FAILURE_BYTES: usize = 400;

/// What the source offers now.
#[derive(Clone)]
pub(crate) struct Head {
    pub(crate) source: ObjectId,
    pub(crate) edition: Edition,
    pub(crate) version: Version,
    /// Of the values that can be had besides the source's files. A deploy with other values cannot be brought back.
    pub(crate) values_at_hand: Vec<Digest>,
}

impl Head {
    pub(crate) fn of(Lineage { source, path }: &Lineage, snapshot: &Snapshot) -> Self {
        let files = snapshot.provenance();
        let key = Digest::of_parts([files.revisions(), Digest::of(path)]);
        let version = Version { key, files, path: path.clone(), values: None };
        Self { source: source.clone(), edition: snapshot.edition.clone(), version, values_at_hand: Vec::new() }
    }
}

pub(crate) enum Offered {
    Head(Box<Head>),
    /// The source has yet to answer.
    Pending,
    Nothing,
}

impl Offered {
    /// `files` is as [`crate::hub::Hub::files_for`] gives it.
    pub(crate) fn of(lineage: Option<&Lineage>, files: Option<&Result<Arc<Snapshot>, Option<String>>>) -> Self {
        match lineage.zip(files) {
            Some((lineage, Ok(snapshot))) => Self::Head(Head::of(lineage, snapshot).into()),
            Some((_, Err(None))) => Self::Pending,
            _ => Self::Nothing,
        }
    }
}

/// What a task remembers of rollbacks besides what the ledger does.
#[derive(Default)]
pub(super) struct Course {
    /// As the last pass that had one found it.
    head: Option<Head>,
    /// No run has brought that head to the cluster.
    is_head_undeployed: bool,
    /// This pass deploys the pinned files. One that sets the pin may go on with the head's.
    is_behind_head: bool,
    /// The files of the pinned deploy, with its key.
    files: Option<(Digest, Arc<Snapshot>)>,
}

impl Task {
    pub(crate) fn is_pinned(&self) -> bool {
        self.unit.ledger().history.pin.is_some()
    }

    pub(crate) fn rollback_notice(&self, resource: &Object) -> Notice {
        Notice::of(resource, &self.unit.ledger())
    }

    /// The request that the resource makes, unless it has been acted on.
    pub(crate) fn open_request<'a>(&self, resource: &'a Object) -> Option<Request<'a>> {
        let answered = self.unit.ledger().history.answer.as_ref().map(|answer| answer.request);
        Request::of(resource).filter(|request| Some(request.digest) != answered)
    }

    /// Acts on a request and on a source that has moved. Returns the files to deploy in place of the head, if the unit
    /// is pinned and there is a head.
    pub(crate) async fn steer(&mut self, resource: &Object, offered: Offered) -> Option<Result<Arc<Snapshot>, String>> {
        let is_head_deployed = !self.course.is_head_undeployed;
        let head = match offered {
            Offered::Pending => return None,
            Offered::Nothing => None,
            Offered::Head(head) => Some(*head),
        };
        if let Some(head) = &head {
            self.follow(resource, head).await;
        }
        if let Some(request) = self.open_request(resource) {
            let refusal = self.grant(resource, &request, head.as_ref(), is_head_deployed).await.err();
            let refusal = refusal.map(|cause| self.secrets.redact(&format!("cannot roll back: {cause}")));
            self.tell(resource, refusal.iter().map(|it| Event::warning("RollbackRefused", it))).await;
            self.unit.edit_history(|history| history.answer = Some(Answer { request: request.digest, refusal }));
        } else if Request::of(resource).is_none() {
            self.unit.edit_history(|history| history.answer = None);
        }
        self.course.is_behind_head = self.is_pinned();
        let Some(deploy) = self.unit.ledger().history.pinned().map(|(_, deploy)| deploy.clone()) else {
            self.course.files = None;
            return None;
        };
        let files = self.files_of(&head?, &deploy).await.map_err(|unavailable| unavailable.cause);
        if files.is_err() {
            self.stand_by_claims(resource).await;
        }
        Some(files)
    }

    /// As `Unit::claim`. The claims of a rollback answer for the head, so that no sibling waits for others.
    pub(crate) async fn claim(
        &mut self,
        mut attempt: Attempt,
        inputs: Digest,
        rendered: Option<(&Graph, Digest)>,
        activity: Activity,
    ) {
        if let Some(head) = self.course.head.as_ref().filter(|_| self.is_pinned()) {
            attempt.edition = head.edition.clone();
        }
        self.unit.claim(attempt, inputs, rendered, activity).await;
    }

    /// Notes what a run of these objects shows of the revision, and rolls a failure back if the resource asks for that.
    pub(crate) async fn note_outcome(&mut self, resource: &Object, objects: Digest, outcome: &Outcome, has_time: bool) {
        if self.end_futile_rollback(resource, objects).await {
            return;
        }
        let Some((fitness, failure)) = rollback::judge(outcome, has_time) else { return };
        self.note_trial(|version| Trial { version, objects, fitness, number: None });
        if let Some(failure) = failure {
            self.roll_back_failure(resource, &failure, Vec::new()).await;
        }
    }

    /// Enters a run of the head in the history. A run of a rollback adds nothing.
    pub(crate) fn note_trial(&mut self, trial: impl FnOnce(Version) -> Trial) {
        let Some(head) = self.course.head.as_ref().filter(|_| !self.is_pinned()) else { return };
        let trial = trial(head.version.clone());
        self.course.is_head_undeployed = false;
        self.unit.edit_history(|history| {
            history.setback.take_if(|_| trial.fitness == Fitness::Healthy);
            history.note(trial, Timestamp::now());
        });
    }

    /// Whether a failure of the head would be rolled back now.
    pub(crate) fn is_due_for_rollback(&self, resource: &Object) -> bool {
        let history = &self.unit.ledger().history;
        rollback::is_automatic(resource) == Ok(true)
            && history.pin.is_none()
            && history.deploys.first().is_some_and(|newest| newest.fitness != Fitness::Healthy)
            && history.setback.as_ref().is_none_or(|setback| !setback.is_final)
    }

    /// Goes back to the last healthy deploy, if the head has never been healthy. `values` are those at hand.
    pub(crate) async fn roll_back_failure(&mut self, resource: &Object, failure: &str, values: Vec<Digest>) {
        let Some(head) = self.course.head.clone().filter(|_| self.is_due_for_rollback(resource)) else { return };
        let (head, ledger) = (Head { values_at_hand: values, ..head }, self.unit.ledger());
        let failure = self.secrets.redact(failure).replace('\n', "; ");
        let failure = failure[..failure.floor_char_boundary(FAILURE_BYTES)].to_owned();
        let pinned = match ledger.history.fallback(true) {
            Some(deploy) => self.pin(resource, &head, deploy, Some(failure)).await,
            None => Err(Unavailable::for_good("no earlier revision is on record as healthy".into())),
        };
        match pinned {
            Ok(()) => self.pacing.look_again(Some(Instant::now())),
            Err(unavailable) => self.note_setback(resource, &head, unavailable).await,
        }
    }

    /// A rollback ends when the source moves.
    async fn follow(&mut self, resource: &Object, head: &Head) {
        let key = head.version.key;
        self.course.is_head_undeployed |=
            self.course.head.replace(head.clone()).is_some_and(|it| it.version.key != key);
        self.unit.edit_history(|history| drop(history.setback.take_if(|setback| setback.head != key)));
        if self.unit.ledger().history.pin.as_ref().is_some_and(|pin| pin.head != key) {
            self.unpin(resource, "the source has moved").await;
        }
    }

    async fn grant(
        &mut self,
        resource: &Object,
        request: &Request<'_>,
        head: Option<&Head>,
        is_head_deployed: bool,
    ) -> Result<(), String> {
        if request.target == HEAD {
            self.unpin(resource, "the unit was resumed").await;
            return Ok(());
        }
        if ServedKind::of(&self.id).is_some_and(|kind| kind.is_suspended(resource)) {
            return Err("the unit is suspended; resume it first".into());
        }
        let head = head.ok_or("the unit has no usable source, so nothing is deployed; its status says why")?;
        let ledger = self.unit.ledger();
        let deploy = request.choose(&ledger.history, is_head_deployed)?;
        self.pin(resource, head, deploy, None).await.map_err(|unavailable| unavailable.cause)
    }

    /// The files are fetched first, so a revision that cannot be had leaves the unit as it is.
    async fn pin(
        &mut self,
        resource: &Object,
        head: &Head,
        deploy: &Deploy,
        failure: Option<String>,
    ) -> Result<(), Unavailable> {
        check_restorable(head, deploy).map_err(Unavailable::for_good)?;
        self.files_of(head, deploy).await?;
        let (ledger, since) = (self.unit.ledger(), Timestamp::now());
        let unrendered = match (&ledger.history.pin, self.unit.edition() == Some(&head.edition)) {
            (Some(pin), _) => pin.unrendered,
            (None, true) => (!self.unit.has_rendered()).then_some(ledger.claims.inputs_since),
            (None, false) => (ledger.claims.revision != head.edition.revision).then_some(since),
        };
        let cause = failure.as_ref().map_or("on request".to_owned(), |it| format!("because the head failed: {it}"));
        let event =
            Event::normal("RollbackStarted", format!("Rolling back to deploy {} {cause}", rollback::name(deploy)));
        let (number, head_revision) = (deploy.number, head.edition.revision.clone());
        let pin = Pin { number, head: head.version.key, head_revision, since, failure, unrendered };
        self.unit.edit_history(|history| history.roll_back(pin));
        self.tell(resource, [event]).await;
        Ok(())
    }

    async fn unpin(&mut self, resource: &Object, why: &str) {
        let event = self.is_pinned().then(|| Event::normal("RollbackEnded", format!("Back to the head, since {why}")));
        self.unit.edit_history(|history| (history.pin, history.setback) = (None, None));
        self.tell(resource, event).await;
    }

    /// An earlier revision that renders the very objects that have failed is no remedy. Returns whether that is so.
    async fn end_futile_rollback(&mut self, resource: &Object, objects: Digest) -> bool {
        let ledger = self.unit.ledger();
        let is_same = ledger.history.deploys.first().is_some_and(|failed| failed.objects == objects);
        let pinned =
            ledger.history.pinned().filter(|(pin, _)| is_same && pin.failure.is_some() && self.course.is_behind_head);
        let Some(((_, deploy), head)) = pinned.zip(self.course.head.clone()) else { return false };
        let cause = format!(
            "deploy {} gives the same objects, so the cause is in the resource or in what it reads from the cluster",
            rollback::name(deploy)
        );
        self.unit.edit_history(|history| history.pin = None);
        self.note_setback(resource, &head, Unavailable::for_good(cause)).await;
        self.pacing.look_again(Some(Instant::now()));
        true
    }

    async fn note_setback(&mut self, resource: &Object, head: &Head, Unavailable { cause, is_final }: Unavailable) {
        let cause = self.secrets.redact(&format!("the failure is not rolled back: {cause}"));
        let is_news = self.unit.ledger().history.setback.as_ref().is_none_or(|known| known.cause != cause);
        self.tell(resource, is_news.then(|| Event::warning("RollbackRefused", &cause))).await;
        self.unit.edit_history(|history| history.setback = Some(Setback { head: head.version.key, cause, is_final }));
        if !is_final {
            self.pacing.retry();
        }
    }

    async fn files_of(&mut self, head: &Head, deploy: &Deploy) -> Result<Arc<Snapshot>, Unavailable> {
        if let Some((_, files)) = self.course.files.as_ref().filter(|(key, _)| *key == deploy.version.key) {
            return Ok(files.clone());
        }
        let files = source::earlier(&self.hub, &head.source, &deploy.version.files).await?;
        Ok(self.course.files.insert((deploy.version.key, files)).1.clone())
    }

    /// The claims that the pinned deploy made before a restart are still what the unit wants.
    async fn stand_by_claims(&mut self, resource: &Object) {
        let Some((head, inputs)) = self.course.head.clone().zip(self.unit.ledger().claims.inputs) else { return };
        let (incarnation, edition) = (Incarnation::of(resource), head.edition);
        let attempt = Attempt { incarnation, edition, succeeded: true, sightings: Default::default() };
        self.unit.claim(attempt, inputs, None, Activity::Idle).await;
    }

    async fn tell(&self, resource: &Object, events: impl IntoIterator<Item = Event>) {
        let revision = self.course.head.as_ref().map(|head| head.edition.revision.as_str());
        self.record(Some(resource), revision, events.into_iter().collect());
    }
}

fn check_restorable(head: &Head, deploy: &Deploy) -> Result<(), String> {
    let (name, Version { key, path, values, .. }) = (rollback::name(deploy), &deploy.version);
    if *key == head.version.key {
        Err(format!("deploy {name} is the source's head; name an earlier one, or resume the unit to get the head"))
    } else if *path != head.version.path {
        Err(format!("deploy {name} was of the folder {path:?}, and the resource names another now; change that back"))
    } else if values.is_some_and(|values| !head.values_at_hand.contains(&values)) {
        Err(format!("no record of the release has the values of deploy {name} any more; spec.maxHistory keeps more"))
    } else {
        Ok(())
    }
}
