//! What a resource asks of rollbacks, and what its status says of them. It is the same in every dialect.

use bowline_api::ConditionStatus::{False, True};
use bowline_api::names::condition::{self, READY};
use bowline_api::names::reason::{self, HEALTH_CHECK_FAILED, INVALID_SPEC, ROLLBACK_REQUESTED};
use bowline_manifest::{Digest, Object};
use bowline_plan::health::Health;
use bowline_plan::history::{Deploy, Fitness, History, Pin};
use bowline_plan::marks::{ROLLBACK, ROLLBACK_TO};
use bowline_plan::{Failure, Ledger, Outcome, Phase, Sample};

use crate::findings::Summary;
use crate::{Conditions, wording};

/// Asks for the last healthy deploy before the present one.
pub const PREVIOUS: &str = "previous";
/// Asks for the end of a rollback.
pub const HEAD: &str = "head";

/// The annotation is a target and, after a space, any text that tells the request from an earlier one.
pub struct Request<'a> {
    pub target: &'a str,
    pub digest: Digest,
}

impl<'a> Request<'a> {
    pub fn of(resource: &'a Object) -> Option<Self> {
        let text = resource.annotation(ROLLBACK_TO)?;
        Some(Self { target: text.split_whitespace().next()?, digest: Digest::of(text) })
    }

    /// The deploy to go back to. Only one that the unit has had can be named.
    pub fn choose<'h>(&self, history: &'h History, is_head_deployed: bool) -> Result<&'h Deploy, String> {
        let known = |deploys: &[&Deploy]| match Sample::of(deploys.iter().map(|it| name(it))).non_empty() {
            Some(known) => format!("name one of {known}"),
            None => "no deploy is on record".to_owned(),
        };
        let all = known(&Vec::from_iter(&history.deploys));
        if self.target == PREVIOUS {
            return history.fallback(is_head_deployed).ok_or_else(|| match history.deploys.len() {
                0 | 1 => "the unit has had no earlier revision".to_owned(),
                _ => format!("no earlier revision is on record as healthy; {all}"),
            });
        }
        let target = &self.target[..self.target.floor_char_boundary(200)];
        match history.named(self.target).as_slice() {
            [] => Err(format!("the unit's history has no revision {target}; {all}")),
            named @ [newest, ..] if named.iter().any(|it| it.version.key != newest.version.key) => {
                Err(format!("{target} stands for several deploys; by its number, {}", known(named)))
            }
            [newest, ..] => Ok(newest),
        }
    }
}

/// Whether the resource makes a request that it did not make before. That cuts a wait for health short.
pub fn is_new_request(before: Option<&Object>, now: Option<&Object>) -> bool {
    let [before, now] = [before, now].map(|resource| resource.and_then(|it| it.annotation(ROLLBACK_TO)));
    now.is_some() && now != before
}

/// Whether a revision that does not become healthy is rolled back. The error refuses the annotation.
pub fn is_automatic(resource: &Object) -> Result<bool, String> {
    match resource.annotation(ROLLBACK) {
        None | Some("off") => Ok(false),
        Some("on-failure") => Ok(true),
        Some(other) => Err(format!("the annotation {ROLLBACK} is {other:.60?}; set it to on-failure or off")),
    }
}

/// What a run shows of the revision, with the failure that calls for a rollback. `None` if it changed nothing and
/// shows nothing. `has_time` says whether objects may yet become healthy.
pub fn judge(outcome: &Outcome, has_time: bool) -> Option<(Fitness, Option<String>)> {
    let unhealthy = outcome.unhealthy.as_deref().unwrap_or_default();
    let is_health = |failure: &&Failure| {
        failure.phase == Phase::Await
            && outcome.terminating.iter().all(|it| Some(&it.object) != failure.object.as_ref())
    };
    let has_failed = unhealthy.iter().any(|(_, health)| !has_time || matches!(health, Health::Failed(_)));
    match outcome.failures.iter().find(is_health) {
        _ if outcome.interrupted => (!outcome.changes.is_empty()).then_some((Fitness::Progressing, None)),
        Some(failure) => Some((Fitness::Unhealthy, Some(failure.to_string()))),
        None if !outcome.completed => (!outcome.changes.is_empty()).then_some((Fitness::Failed, None)),
        None if has_failed => Some((Fitness::Unhealthy, Some(wording::unhealthy(unhealthy)))),
        None if unhealthy.is_empty() => Some((Fitness::Healthy, None)),
        None => Some((Fitness::Progressing, None)),
    }
}

/// A deploy as messages name it.
pub fn name(deploy: &Deploy) -> String {
    format!("{} ({})", deploy.number, deploy.revision())
}

fn find(resource: &Object, is_sought: impl Fn(&serde_json::Value) -> bool) -> Option<&serde_json::Value> {
    resource.json()["status"]["conditions"].as_array()?.iter().find(|condition| is_sought(condition))
}

/// Whether the status says that the unit is not at its source's head.
pub fn is_shown_on(resource: &Object) -> bool {
    find(resource, |it| it["type"] == condition::ROLLED_BACK).is_some()
}

/// Whether the status says that nothing is amiss but that.
pub fn has_succeeded(resource: &Object) -> bool {
    find(resource, |it| it["reason"] == reason::ROLLED_BACK).is_some()
}

/// What a status must say besides the outcome of a pass: a reason and a message for each of two conditions.
#[derive(Clone, Debug, Default)]
pub struct Notice {
    pin: Option<(&'static str, String)>,
    refusal: Option<(&'static str, String)>,
}

impl Notice {
    pub fn of(resource: &Object, ledger: &Ledger) -> Self {
        let history = &ledger.history;
        let is_asked = |request| Request::of(resource).is_some_and(|it| it.digest == request);
        let answer = history.answer.as_ref().filter(|it| is_asked(it.request)).and_then(|it| it.refusal.clone());
        let setback = match is_automatic(resource) {
            Ok(is_automatic) => {
                history.setback.as_ref().filter(|_| is_automatic).map(|it| (HEALTH_CHECK_FAILED, it.cause.clone()))
            }
            Err(problem) => Some((INVALID_SPEC, problem)),
        };
        let pin = history.pinned().filter(|_| ledger.retirement.is_none()).map(|(pin, deploy)| {
            let reason = if pin.failure.is_some() { HEALTH_CHECK_FAILED } else { ROLLBACK_REQUESTED };
            (reason, describe(resource, pin, deploy))
        });
        Self { pin, refusal: answer.map(|message| (ROLLBACK_REQUESTED, message)).or(setback) }
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.pin.is_some()
    }

    pub(crate) fn added_to(&self, message: &str) -> String {
        let lines = [message].into_iter().chain(self.pin.iter().map(|(_, text)| text.as_str()));
        lines.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// The type, reason and message of each condition that is true.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = (&'static str, &'static str, &str)> {
        let both = [(condition::ROLLED_BACK, &self.pin), (condition::ROLLBACK_REFUSED, &self.refusal)];
        both.into_iter().filter_map(|(type_, it)| it.as_ref().map(|(reason, text)| (type_, *reason, text.as_str())))
    }

    /// Sets Ready, which is never true away from the head, and the conditions that say why.
    pub(crate) fn set_ready(&self, conditions: &mut Conditions<'_>, ready: &Summary) {
        match &self.pin {
            Some((_, message)) if ready.status == True => conditions.set(READY, False, reason::ROLLED_BACK, message),
            _ => conditions.set(READY, ready.status, &ready.reason, &self.added_to(&ready.message)),
        }
        self.conditions().for_each(|(type_, reason, message)| conditions.set(type_, True, reason, message));
    }
}

fn describe(resource: &Object, pin: &Pin, deploy: &Deploy) -> String {
    let id = resource.id();
    let word = id.kind.to_lowercase();
    let head = match deploy.revision() == pin.head_revision && deploy.version.values.is_some() {
        true => format!("{} with the present values", pin.head_revision),
        false => pin.head_revision.clone(),
    };
    let cause = pin.failure.as_ref().map_or("on request".to_owned(), |it| format!("because the head failed: {it}"));
    format!(
        "Not at the source's head, {head}: rolled back to deploy {} {cause}\nIt stays there until the source moves, \
         or `bowline resume {word} {} -n {}`",
        name(deploy),
        id.name,
        id.namespace,
    )
}
