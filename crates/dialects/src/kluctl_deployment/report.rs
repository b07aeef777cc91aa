//! A KluctlDeployment's status and events, derived from what one pass has done.

use bowline_api::ConditionStatus::{False, True, Unknown};
use bowline_api::kluctl::Command;
use bowline_api::names::condition::{RECONCILING, STALLED};
use bowline_api::names::reason::{DELETION_HELD, OWNERSHIP_CONFLICT, PROGRESSING, PRUNE_FAILED, RETRYING};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::{Outcome, Redactor};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::record::{Record, Status};
use super::standing::{Standing, Step, VALIDATE_FAILED};
use super::{Asked, Pending, Renewal, Run, Settings, Source};
use crate::findings::{self, Findings, Summary, redacted};
use crate::flux::{Problem, Refusal};
use crate::kluctl::{Deployment, Remark, Validation};
use crate::rollback::Notice;
use crate::{Conditions, Event, wording};

const PREPARE_FAILED: &str = "PrepareFailed";
const DRIFTED: &str = "Drifted";

/// How a pass ended.
pub enum Verdict {
    Suspended,
    /// The conditions stand.
    Unchanged,
    Refused(Refusal),
    /// A resource of the legacy group has a namesake in the current one.
    Replaced(ObjectId),
    Progressing(String),
    Stopped(Problem, String),
    Waiting(Pending),
    /// The steps that the report was told of decide. Objects that are not ready may still have time.
    Ran {
        is_rolling_out: bool,
    },
    /// The finalizer has failed.
    Removed(Box<Outcome>),
}

pub struct Report {
    generation: i64,
    record: Record,
    standing: Standing,
    /// What the last run found besides its results, less its verdicts on health.
    outcome: Option<Outcome>,
    objects_hash: String,
    is_dry_run: bool,
    has_deployed: bool,
    /// The objects that differ from those rendered.
    drift: Option<String>,
    events: Vec<Event>,
    rollback: Notice,
}

impl Report {
    /// `status` is the resource's as last written, and `pass_id` tells this pass's results from those of others.
    pub fn new(resource: &Object, status: &Value, home_cluster: String, pass_id: String) -> Self {
        let (standing, outcome, objects_hash, is_dry_run, has_deployed, drift, events, rollback) = Default::default();
        let record = Record::new(resource.id(), status, home_cluster, pass_id);
        let generation = resource.generation().unwrap_or(0);
        Self { generation, record, standing, outcome, objects_hash, is_dry_run, has_deployed, drift, events, rollback }
    }

    pub fn fetched(&mut self, source: &Source, revision: Option<&str>) {
        self.record.source(source, revision);
    }

    pub fn note_rollback(&mut self, rollback: Notice) {
        self.rollback = rollback;
    }

    pub fn revision(&self) -> Option<&str> {
        self.record.heading.revision.as_ref().map(|(revision, _)| revision.as_str())
    }

    pub fn rendered(&mut self, deployment: &Deployment, cluster: &str, secrets: &Redactor) {
        self.record.target(deployment, cluster, secrets);
    }

    pub fn decided(&mut self, settings: &Settings, objects_hash: &str) {
        objects_hash.clone_into(&mut self.objects_hash);
        self.record.hash(settings, objects_hash);
    }

    pub fn deployed(&mut self, run: &Run<'_>, renewal: Renewal) {
        self.judge(run);
        self.record.deploy(run, &self.standing, renewal);
        self.has_deployed = renewal == Renewal::Always;
        if self.has_deployed && !run.result.is_refused {
            self.warned(&run.result.warnings);
        }
    }

    pub fn warned<'a>(&mut self, warnings: impl IntoIterator<Item = &'a Remark>) {
        let message = Some(wording::lines(warnings)).filter(|message| !message.is_empty());
        self.events.extend(message.map(|message| Event::warning("DeployWarning", message)));
    }

    /// A run between two deploys.
    pub fn watched(&mut self, run: &Run<'_>) {
        self.judge(run);
        self.record.aftermath(run, &self.standing);
    }

    /// What any run has changed, one that was cut short too.
    pub fn changed(&mut self, outcome: &Outcome) {
        self.events.extend(wording::change_events(&outcome.changes, PROGRESSING));
    }

    pub fn diffed(&mut self, run: &Run<'_>) {
        self.record.diff(run);
    }

    pub fn compared(&mut self, run: &Run<'_>) {
        self.record.drift(run);
        let objects = run.result.objects.iter().filter(|it| !it.hook && (it.new || !it.changes.is_empty()));
        let lines = objects.map(|object| match object.changes.as_slice() {
            [] => format!("{} is missing", object.reference.id()),
            changes => {
                let fields = bowline_plan::Sample::of(changes.iter().map(|change| &change.json_path));
                format!("{} differs in {fields}", object.reference.id())
            }
        });
        self.drift = Some(wording::lines(lines)).filter(|text| !text.is_empty());
    }

    /// `found` is `None` when validation is off.
    pub fn validated(&mut self, settings: &Settings, hash: &str, found: Option<&Validation>, renewal: Renewal) {
        self.record.validation(settings, hash, found, renewal);
        self.standing.validate = found.filter(|_| settings.spec.validate).map(Step::of_validation);
    }

    pub fn take_up(&mut self, asked: &Asked) {
        self.record.take_up(asked);
    }

    pub fn answer(&mut self, asked: &Asked, result: Result<(), String>, secrets: &Redactor) {
        let error = result.err().map(|cause| wording::abridged(&secrets.redact(&cause)));
        if asked.command != Command::Reconcile {
            let message = |cause| format!("the requested {} failed: {cause}", asked.command.name());
            self.events.extend(error.as_ref().map(|cause| Event::warning("RequestFailed", message(cause))));
        }
        self.record.answer(asked, error);
    }

    /// What a request that led to `verdict` is told.
    pub fn conclusion(&self, verdict: &Verdict) -> Result<(), String> {
        match self.summary(verdict).filter(|it| it.status == False && !matches!(verdict, Verdict::Waiting(_))) {
            Some(summary) => Err(summary.message),
            None => Ok(()),
        }
    }

    fn judge(&mut self, run: &Run<'_>) {
        let (unit, timeout) = (&self.record.heading.unit, run.settings.timeout());
        let findings = run.outcome.map(|outcome| Findings::new(unit, outcome, Timestamp::now(), timeout));
        (self.standing.deploy, self.standing.prune) = (Some(run.deploy()), run.prune(findings.as_ref()));
        self.outcome = run.outcome.map(|outcome| Outcome { unhealthy: None, ..outcome.clone() });
        self.is_dry_run = run.outcome.is_none();
    }

    /// Whether nothing is amiss but objects that still have time to become ready.
    fn is_rolling_out(&self, verdict: &Verdict) -> bool {
        matches!(verdict, Verdict::Ran { is_rolling_out: true }) && self.standing.summary("").reason == VALIDATE_FAILED
    }

    fn findings(&self) -> Option<Findings<'_>> {
        Some(Findings::new(&self.record.heading.unit, self.outcome.as_ref()?, Timestamp::now(), Default::default()))
    }

    /// `None` if Ready stays as it is.
    fn summary(&self, verdict: &Verdict) -> Option<Summary> {
        let hash = &self.objects_hash;
        Some(match verdict {
            Verdict::Suspended | Verdict::Unchanged | Verdict::Waiting(Pending::Retry) => return None,
            Verdict::Refused(Refusal { reason, message }) => Summary::failed(reason, message.clone()),
            Verdict::Replaced(ObjectId { group, .. }) => Summary::failed(
                "Migrated",
                format!("the KluctlDeployment of this name in {group} has taken over; delete this one"),
            ),
            Verdict::Progressing(message) => Summary::progressing(message.clone()),
            Verdict::Stopped(problem @ (Problem::Dependency | Problem::DependencyCycle), message) => {
                Summary::failed(problem.reason(), message.clone())
            }
            Verdict::Stopped(_, cause) => Summary::failed(PREPARE_FAILED, cause.clone()),
            Verdict::Waiting(Pending::Approval) => Summary::failed(
                "ApprovalRequired",
                format!("deploy: waiting for approval; to give it, set spec.manualObjectsHash to {hash}"),
            ),
            Verdict::Waiting(Pending::Schedule) => Summary::failed(
                "DeployPending",
                "deploy: waiting for deployInterval or a request, since spec.deployOnChanges is false".into(),
            ),
            Verdict::Waiting(Pending::Override) => {
                Standing { deploy: Some(Step::Ok), ..Standing::default() }.summary("; with a request's overrides")
            }
            Verdict::Ran { .. } if self.is_dry_run => self.standing.summary("; a dry run, so nothing was changed"),
            Verdict::Ran { .. } => self.standing.summary(&self.findings().map(|it| it.remarks()).unwrap_or_default()),
            Verdict::Removed(outcome) => {
                let way_out = "It is tried again; to leave the objects in place and go, set spec.delete to false";
                Summary::failed(
                    PRUNE_FAILED,
                    format!("delete: failed\n{}\n{way_out}", wording::lines(&outcome.failures)),
                )
            }
        })
    }

    /// The status as of now.
    pub fn status(&self, verdict: &Verdict, secrets: &Redactor) -> impl Serialize + use<> {
        self.derive(verdict, secrets)
    }

    /// A success is told again after each deploy, and a failure at each pass that `is_scheduled`.
    pub fn into_events(mut self, verdict: &Verdict, secrets: &Redactor, is_scheduled: bool) -> Vec<Event> {
        let mut status = self.derive(verdict, secrets);
        let is_repeated =
            self.summary(verdict).is_some_and(|it| if it.status == True { self.has_deployed } else { is_scheduled });
        let is_waiting = matches!(verdict, Verdict::Stopped(Problem::Dependency, _) | Verdict::Waiting(_))
            || self.is_rolling_out(verdict);
        let (before, after) = (&*self.record.status.verdict().1, &*status.verdict().1);
        self.events.extend(findings::condition_events(before, after, is_repeated, is_waiting));
        let drift = |conditions| Conditions::find(conditions, DRIFTED).map(|it| it.message.as_str());
        let news = drift(after).filter(|message| drift(before) != Some(message));
        self.events.extend(news.map(|message| Event::warning("DriftDetected", message)));
        redacted(self.events, secrets)
    }

    fn derive(&self, verdict: &Verdict, secrets: &Redactor) -> Status {
        let mut status = match verdict {
            Verdict::Suspended | Verdict::Unchanged => self.record.status.clone(),
            _ => self.record.at_revision(),
        };
        let Some(ready) = self.summary(verdict).map(|summary| summary.without(secrets)) else {
            if matches!(verdict, Verdict::Suspended) {
                // The conditions keep their generation. A project that declares this resource waits for this field.
                *status.verdict().0 = Some(self.generation);
            }
            return status;
        };
        if let Status::Current(status) = &mut status {
            let is_unprepared = ready.reason == PREPARE_FAILED || matches!(verdict, Verdict::Refused(_));
            status.last_prepare_error = is_unprepared.then(|| ready.message.clone());
        }
        let (observed, previous) = status.verdict();
        let mut conditions = Conditions::new(previous, self.generation, Timestamp::now());
        match verdict {
            Verdict::Refused(_) | Verdict::Replaced(_) | Verdict::Stopped(Problem::DependencyCycle, _) => {
                conditions.set(STALLED, True, &ready.reason, &ready.message);
            }
            _ if ready.status == True || [DELETION_HELD, OWNERSHIP_CONFLICT].contains(&ready.reason.as_str()) => {}
            _ if ready.status == Unknown || self.is_rolling_out(verdict) => {
                conditions.set(RECONCILING, True, PROGRESSING, &ready.message);
            }
            Verdict::Waiting(_) => conditions.set(RECONCILING, True, &ready.reason, &ready.message),
            _ => conditions.set(RECONCILING, True, RETRYING, "The last attempt failed and will be repeated"),
        }
        self.rollback.set_ready(&mut conditions, &ready);
        if let Verdict::Ran { .. } = verdict {
            self.findings().iter().for_each(|it| it.describe(&mut conditions, secrets, "conflictResolution"));
            if let Some(drift) = self.drift.as_ref().filter(|_| !self.is_dry_run) {
                let message = format!("The cluster has drifted, and the next deploy repairs it:\n{drift}");
                conditions.set(DRIFTED, True, "DriftDetected", &secrets.redact(&message));
            }
        }
        *previous = conditions.finish();
        if ready.status != Unknown {
            *observed = Some(self.generation);
        }
        status
    }
}
