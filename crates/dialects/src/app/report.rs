//! An App's status and events, derived from how a pass ended.

use std::collections::BTreeMap;
use std::time::Duration;

use bowline_api::app::{
    AppCondition, AppSpec, AppStatus, AssociatedResources, DeployStage, KappStatus, KindName, Stage, State,
};
use bowline_api::names::reason::{
    DELETION_HELD, OWNERSHIP_CONFLICT, PROGRESSING, PRUNE_FAILED, ROLLED_BACK, UNSUPPORTED,
};
use bowline_api::{ConditionStatus, Time};
use bowline_manifest::{Diagnostic, Object, ObjectId};
use bowline_plan::{Outcome, Redactor, UnitId};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::advice;
use crate::findings::{Findings, Summary, redacted};
use crate::flux::Refusal;
use crate::kapp::{self, APP_LABEL, Deployment};
use crate::rollback::Notice;
use crate::{Event, wording};

const FETCH_FAILED: &str = "FetchFailed";
/// For the line that `kubectl get` shows.
const HEADLINE_BYTES: usize = 200;
/// The resource must stay under the store's limit on an object.
const TEXT_BYTES: usize = 64 << 10;

pub struct Pass<'a> {
    pub unit: &'a UnitId,
    pub generation: i64,
    /// The value of the annotation that asks for a run.
    pub request: Option<&'a str>,
    /// `None` if the pass did not get as far.
    pub fetched: Option<Fetched<'a>>,
    pub verdict: Verdict<'a>,
    /// The times and counts move on even if nothing else has changed.
    pub is_due: bool,
    /// The pass was due to the sync period, at which a failure counts again.
    pub is_scheduled: bool,
    pub now: Timestamp,
    pub secrets: &'a Redactor,
    pub rollback: &'a Notice,
}

#[derive(Clone, Copy)]
pub struct Fetched<'a> {
    /// Of the files at hand, which are those of an earlier fetch if this one failed.
    pub revision: Option<&'a str>,
    pub failure: Option<&'a str>,
    pub started: Timestamp,
    pub ended: Timestamp,
}

pub enum Verdict<'a> {
    Paused,
    Refused(Refusal),
    Fetching,
    /// The files have been rendered, and the objects are waiting for this or being written.
    Deploying {
        reason: &'static str,
        message: String,
    },
    /// Nothing was written.
    Stopped(Step, Refusal),
    Ran(Ran<'a>),
    /// With what it is waiting for, if anything.
    Deleting(Option<String>),
    DeleteFailed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Fetch,
    Template,
    Deploy,
}

impl Step {
    /// The step that a failed render is blamed on. Inline files and `subPath` are the fetch's, though a render meets them.
    pub fn of(error: &Diagnostic) -> Self {
        if error.position.is_none() && error.message.starts_with("spec.fetch[") { Self::Fetch } else { Self::Template }
    }
}

pub struct Ran<'a> {
    pub spec: &'a AppSpec,
    pub deployment: &'a Deployment,
    pub outcome: &'a Outcome,
    /// The run was a preview: its changes were not made.
    pub is_dry: bool,
    /// It has `--diff-changes`.
    pub wants_diffs: bool,
    /// How long objects may take to become healthy, or to go.
    pub timeout: Duration,
    /// Whether that time is still running for health.
    pub may_become_healthy: bool,
    /// A new listing of the objects, if one was made.
    pub inspection: Option<Result<String, String>>,
}

/// The one condition, with the step that it blames.
struct Standing {
    state: State,
    step: Option<Step>,
    reason: String,
    message: String,
}

impl Standing {
    fn new(state: State, reason: &str, message: impl Into<String>) -> Self {
        Self { state, step: None, reason: reason.to_owned(), message: message.into() }
    }

    fn failed(step: Option<Step>, reason: &str, message: impl Into<String>) -> Self {
        Self { step, ..Self::new(State::ReconcileFailed, reason, message) }
    }

    fn has_failed(&self) -> bool {
        matches!(self.state, State::ReconcileFailed | State::DeleteFailed)
    }

    /// Success at an earlier revision is none for those who wait for the head.
    fn qualified_by(&self, rollback: &Notice) -> Self {
        let message = rollback.added_to(&self.message);
        match self.state {
            State::ReconcileSucceeded if rollback.is_pinned() => Self::failed(None, ROLLED_BACK, message),
            _ => Self { message, reason: self.reason.clone(), ..*self },
        }
    }

    /// The step and the first cause.
    fn headline(&self) -> String {
        let joined = self.message.replace(":\n", ": ");
        let first = joined.lines().next().unwrap_or_default();
        let step = match self.step {
            Some(Step::Fetch) => "Fetching: ",
            Some(Step::Template) => "Templating: ",
            Some(Step::Deploy) => "Deploying: ",
            None => "",
        };
        let shown = &first[..first.floor_char_boundary(HEADLINE_BYTES)];
        let more = if shown.len() < joined.len() { " ... (see .status.usefulErrorMessage)" } else { "" };
        format!("{step}{shown}{more}")
    }

    /// A stage that has ended as this says.
    fn stage(&self, started: Option<Time>, ended: Time) -> Stage {
        Stage {
            exit_code: self.has_failed().into(),
            error: self.has_failed().then(|| self.headline()),
            stderr: self.has_failed().then(|| self.message.clone()),
            stdout: None,
            started_at: started,
            updated_at: Some(ended),
        }
    }

    fn describe(&self, status: &mut AppStatus) {
        let message = if self.has_failed() { self.headline() } else { self.message.clone() };
        status.friendly_description = Some(match self.state {
            State::ReconcileSucceeded => "Reconcile succeeded".to_owned(),
            State::ReconcileFailed => format!("Reconcile failed: {message}"),
            State::DeleteFailed => format!("Delete failed: {message}"),
            State::Reconciling | State::Deleting => self.state.as_str().to_owned(),
        });
        status.useful_error_message = self.has_failed().then(|| self.message.clone());
        let [reason, message] = [self.reason.clone(), message].map(|text| Some(text).filter(|it| !it.is_empty()));
        status.conditions =
            vec![AppCondition { type_: self.state.as_str().into(), status: ConditionStatus::True, reason, message }];
    }
}

/// A pass that changes nothing but the time leaves the status as it is.
pub fn report(previous: &AppStatus, pass: &Pass<'_>) -> (AppStatus, Vec<Event>) {
    let mut status = AppStatus { observed_generation: Some(pass.generation), ..previous.clone() };
    let Some(own) = standing(pass) else {
        status.friendly_description = Some("Canceled/paused".into());
        // The last verdict stands, as it does for a suspended unit. A run that was cut short has none.
        let is_final = |(state, _): (State, _)| state != State::Reconciling;
        status.conditions.retain(|_| previous.state().is_some_and(is_final));
        return (status, Vec::new());
    };
    let own = Standing { message: pass.clean(&own.message), ..own };
    let unfetched = pass.fetched.and_then(|it| it.failure).map(|cause| pass.clean(cause));
    let unfetched = unfetched.map(|cause| Standing::failed(Some(Step::Fetch), FETCH_FAILED, cause));
    // No fetch would help a spec that is refused.
    let last = unfetched.as_ref().filter(|_| !matches!(pass.verdict, Verdict::Refused(_))).unwrap_or(&own);
    let qualified = last.qualified_by(pass.rollback);
    let last = &qualified;
    last.describe(&mut status);
    status.conditions.extend(pass.rollback.conditions().map(|(type_, reason, message)| AppCondition {
        type_: type_.to_owned(),
        status: ConditionStatus::True,
        reason: Some(reason.to_owned()),
        message: Some(message.to_owned()),
    }));
    if let Some(fetched) = &pass.fetched {
        let succeeded = Standing::new(State::ReconcileSucceeded, "", "");
        let end = unfetched.as_ref().or(Some(&own).filter(|it| it.step == Some(Step::Fetch))).unwrap_or(&succeeded);
        let stdout = AppStatus::fetch_record(fetched.revision, pass.request);
        status.fetch = Some(Stage { stdout, ..end.stage(Some(fetched.started.into()), fetched.ended.into()) });
    }
    let is_new_run = (previous.observed_generation, previous.revision(), previous.handled_request())
        != (status.observed_generation, status.revision(), status.handled_request());
    record_stages(&mut status, pass, &own, is_new_run);

    let mut events = match &pass.verdict {
        Verdict::Ran(ran) if !ran.is_dry && !ran.outcome.changes.is_empty() => {
            let changes = wording::change_events(&ran.outcome.changes, PROGRESSING);
            changes.into_iter().chain(advice::dropped_fields(ran.outcome)).collect()
        }
        _ => Vec::new(),
    };
    let is_repeated = pass.is_due || (pass.is_scheduled && last.has_failed());
    if !is_repeated && events.is_empty() && timeless(&status) == timeless(previous) {
        return (previous.clone(), events);
    }
    count(&mut status, last.state);
    if is_new_run || status.conditions != previous.conditions || (pass.is_scheduled && last.has_failed()) {
        events.extend(announcements(pass, last));
    }
    (status, redacted(events, pass.secrets))
}

impl Pass<'_> {
    fn clean(&self, text: &str) -> String {
        let mut text = wording::abridged(&self.secrets.redact(text));
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
        text
    }
}

/// `None` while the App is paused.
fn standing(pass: &Pass<'_>) -> Option<Standing> {
    Some(match &pass.verdict {
        Verdict::Paused => return None,
        Verdict::Refused(Refusal { reason, message }) => Standing::failed(None, reason, message),
        Verdict::Stopped(Step::Fetch, refusal) => Standing::failed(Some(Step::Fetch), FETCH_FAILED, &refusal.message),
        Verdict::Stopped(step, Refusal { reason, message }) => Standing::failed(Some(*step), reason, message),
        Verdict::Fetching => Standing::new(State::Reconciling, "", ""),
        Verdict::Deploying { reason, message } => Standing::new(State::Reconciling, reason, message),
        Verdict::Deleting(waiting) => Standing::new(State::Deleting, "", waiting.as_deref().unwrap_or_default()),
        Verdict::DeleteFailed(message) => Standing::new(State::DeleteFailed, PRUNE_FAILED, message),
        Verdict::Ran(ran) => summarise(pass, ran),
    })
}

fn summarise(pass: &Pass<'_>, ran: &Ran<'_>) -> Standing {
    let findings = Findings {
        may_become_healthy: ran.may_become_healthy,
        ..Findings::new(pass.unit, ran.outcome, pass.now, ran.timeout)
    };
    // These two reasons tell dependents that all else is well, so they are not given before it is.
    let can_wait = |problem: &Summary| [DELETION_HELD, OWNERSHIP_CONFLICT].contains(&problem.reason.as_str());
    match (findings.problems(&advice::inherited_holds(ran.outcome)), findings.unhealthy()) {
        (Some(problem), unhealthy) if unhealthy.is_empty() || !can_wait(&problem) => {
            let failures = &ran.outcome.failures;
            let advice = advice::missing_namespace(ran.spec, failures).or_else(|| advice::remedy(failures));
            let message = [Some(problem.message), advice].into_iter().flatten().collect::<Vec<_>>().join("\n");
            Standing::failed(Some(Step::Deploy), &problem.reason, message)
        }
        (_, []) => {
            let notices = advice::notices(ran).into_iter().map(|notice| notice.message);
            let dry = ran.is_dry.then(|| "Nothing was changed, because of --diff-run.".to_owned());
            let message = notices.chain(dry).chain(exceptions(ran.outcome)).collect::<Vec<_>>().join("\n");
            Standing::new(State::ReconcileSucceeded, "", message)
        }
        (_, unhealthy) => Standing::new(State::Reconciling, PROGRESSING, wording::unhealthy(unhealthy)),
    }
}

/// What is not kept as the App wants it, though the run has succeeded.
fn exceptions(outcome: &Outcome) -> impl Iterator<Item = String> {
    let paused = outcome.paused.iter().map(|(id, until)| format!("{id} is not kept as declared until {until}"));
    let left =
        (outcome.left_behind > 0).then(|| format!("{} objects are left in another cluster", outcome.left_behind));
    let all = wording::lines(paused.chain(outcome.contested.iter().map(ToString::to_string)).chain(left));
    Some(all).filter(|text| !text.is_empty()).into_iter()
}

/// Sets the stages after the fetch, as far as the pass has got.
fn record_stages(status: &mut AppStatus, pass: &Pass<'_>, own: &Standing, is_new_run: bool) {
    let now = pass.now.into();
    status.deploy.iter_mut().filter(|_| is_new_run).for_each(|deploy| deploy.stage.stdout = None);
    let rendered = Stage { updated_at: Some(now), ..Stage::default() };
    status.template = match &pass.verdict {
        Verdict::Paused | Verdict::Refused(_) | Verdict::Fetching | Verdict::Stopped(Step::Fetch, _) => return,
        Verdict::Stopped(Step::Template, _) => {
            status.template = Some(own.stage(None, now));
            return;
        }
        Verdict::Deploying { .. } | Verdict::Ran(_) => Some(rendered),
        Verdict::Stopped(Step::Deploy, _) | Verdict::Deleting(_) | Verdict::DeleteFailed(_) => status.template.take(),
    };
    let before = status.deploy.take().unwrap_or_default();
    let started = before.stage.started_at.filter(|_| !is_new_run && !before.finished).unwrap_or(now);
    let mut deploy = DeployStage {
        stage: Stage { stdout: before.stage.stdout, ..own.stage(Some(started), now) },
        finished: !matches!(own.state, State::Reconciling | State::Deleting),
        kapp: before.kapp,
    };
    if let Verdict::Ran(ran) = &pass.verdict {
        if deploy.stage.stdout.is_none() || !ran.outcome.changes.is_empty() {
            deploy.stage.stdout = Some(pass.clean(&account_of(ran)));
        }
        deploy.kapp = Some(associated(ran.deployment));
        let is_asked_for = ran.spec.deploy.iter().flat_map(|it| &it.kapp).any(|kapp| kapp.inspect.is_some());
        status.inspect =
            ran.inspection.as_ref().map(|it| inspected(pass, it)).or(status.inspect.take()).filter(|_| is_asked_for);
    }
    status.deploy = Some(deploy);
}

/// What kapp would have printed.
fn account_of(ran: &Ran<'_>) -> String {
    let warnings = advice::notices(ran).into_iter().chain(advice::dropped_fields(ran.outcome)).map(|it| it.message);
    let diffs = "--diff-changes is not implemented for an App; `bowline kapp deploy --diff-run -c` shows diffs.";
    let remarks = warnings.chain(ran.wants_diffs.then(|| diffs.to_owned()));
    remarks.fold(kapp::summary(&ran.outcome.changes), |text, remark| format!("{text}\n{remark}\n"))
}

/// Makes the status of a run that is under way say what it is waiting for.
pub fn note_waits(status: &mut AppStatus, waits: &BTreeMap<ObjectId, String>, secrets: &Redactor) {
    let lines = wording::lines(waits.iter().map(|(id, reason)| format!("waiting for {id}: {reason}")));
    let text = Some(wording::abridged(&secrets.redact(&lines))).filter(|text| !text.is_empty());
    let is_running = |state: &str| [State::Reconciling.as_str(), State::Deleting.as_str()].contains(&state);
    if let Some(condition) = status.conditions.iter_mut().find(|condition| is_running(&condition.type_)) {
        (condition.reason, condition.message) = (text.as_ref().map(|_| PROGRESSING.to_owned()), text);
    }
}

fn associated(deployment: &Deployment) -> KappStatus {
    let kinds = deployment.kinds.iter().map(|it| KindName { group: it.group.clone(), kind: it.kind.clone() });
    KappStatus {
        associated_resources: Some(AssociatedResources {
            label: format!("{APP_LABEL}={}", deployment.label),
            namespaces: deployment.namespaces.iter().cloned().collect(),
            group_kinds: kinds.collect(),
        }),
    }
}

fn inspected(pass: &Pass<'_>, listing: &Result<String, String>) -> Stage {
    match listing {
        Ok(text) => Stage { stdout: Some(pass.clean(text)), updated_at: Some(pass.now.into()), ..Stage::default() },
        Err(cause) => Standing::failed(None, "", pass.clean(cause)).stage(None, pass.now.into()),
    }
}

fn timeless(status: &AppStatus) -> AppStatus {
    let mut status = status.clone();
    let deploy = status.deploy.as_mut().map(|deploy| &mut deploy.stage);
    for stage in
        [status.fetch.as_mut(), status.template.as_mut(), deploy, status.inspect.as_mut()].into_iter().flatten()
    {
        (stage.started_at, stage.updated_at) = (None, None);
    }
    status
}

fn count(status: &mut AppStatus, state: State) {
    let (successes, failures) =
        (&mut status.consecutive_reconcile_successes, &mut status.consecutive_reconcile_failures);
    let (rising, reset) = match state {
        State::ReconcileSucceeded => (successes, failures),
        State::ReconcileFailed | State::DeleteFailed => (failures, successes),
        State::Reconciling | State::Deleting => return,
    };
    (*rising, *reset) = (Some(rising.unwrap_or(0).saturating_add(1)), None);
}

fn announcements(pass: &Pass<'_>, standing: &Standing) -> Vec<Event> {
    match &pass.verdict {
        _ if standing.has_failed() => vec![Event::warning(&standing.reason, &standing.message)],
        Verdict::Ran(ran) if standing.state == State::ReconcileSucceeded => {
            let revision = pass.fetched.and_then(|it| it.revision).unwrap_or_default();
            let done =
                (!ran.is_dry).then(|| Event::normal(standing.state.as_str(), format!("Deployed revision: {revision}")));
            done.into_iter().chain(advice::notices(ran)).collect()
        }
        _ => Vec::new(),
    }
}

/// The fields of the status that tell the author of a PackageInstall or PackageRepository that nothing serves it.
pub fn refuse_package(resource: &Object) -> (Value, Event) {
    let (state, remedy) = match resource.is_terminating() {
        true => (State::DeleteFailed, "remove its finalizers; what it owns, such as its App, is then deleted too"),
        false => (State::ReconcileFailed, "write an App instead. One that it has made already is still served"),
    };
    let message = format!("this release of Bowline does not implement {}; {remedy}", resource.kind());
    let mut status = AppStatus { observed_generation: resource.generation(), ..AppStatus::default() };
    Standing::new(state, UNSUPPORTED, &message).describe(&mut status);
    (json!(status), Event::warning(UNSUPPORTED, message))
}
