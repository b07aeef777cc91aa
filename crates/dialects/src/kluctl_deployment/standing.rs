//! How each step of a KluctlDeployment stands. Ready and the recorded results are both made from this, so they agree.

use bowline_api::ConditionStatus::True;
use bowline_api::names::condition::{READY, RECONCILING};
use bowline_api::names::reason::{DELETION_HELD, OWNERSHIP_CONFLICT, PRUNE_FAILED, RETRYING, ROLLED_BACK};
use bowline_manifest::Object;
use bowline_plan::Outcome;
use jiff::Timestamp;

use super::Settings;
use crate::findings::{Findings, Summary};
use crate::kluctl::{CommandResult, Stage, Validation};
use crate::wording;

pub(super) const SUCCEEDED: &str = "ReconciliationSucceeded";
pub(super) const DEPLOY_FAILED: &str = "DeployFailed";
pub(super) const VALIDATE_FAILED: &str = "ValidateFailed";
/// The gravest first. Those that leave all else deployed and healthy come last, since dependents go by that.
const GRAVITY: [&str; 5] = [DEPLOY_FAILED, PRUNE_FAILED, VALIDATE_FAILED, OWNERSHIP_CONFLICT, DELETION_HELD];

/// What a command did, or in a dry run would do.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub settings: &'a Settings,
    pub objects_hash: &'a str,
    pub result: &'a CommandResult,
    /// `None` if nothing was written.
    pub outcome: Option<&'a Outcome>,
    pub started: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Step {
    Ok,
    Skipped,
    Not { word: &'static str, reason: &'static str, cause: String },
}

impl Step {
    fn failed(reason: &'static str, cause: String) -> Self {
        Self::Not { word: "failed", reason, cause }
    }

    pub(super) fn of_validation(validation: &Validation) -> Self {
        if validation.ready && validation.errors.is_empty() {
            return Self::Ok;
        }
        let causes = if validation.errors.is_empty() { &validation.warnings } else { &validation.errors };
        Self::failed(VALIDATE_FAILED, wording::lines(causes))
    }

    pub(super) fn cause(&self) -> Option<&str> {
        match self {
            Self::Ok | Self::Skipped => None,
            Self::Not { cause, .. } => Some(cause),
        }
    }

    fn word(&self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Skipped => "skipped",
            Self::Not { word, .. } => word,
        }
    }
}

impl Run<'_> {
    /// Whether a step of the deploy failed. A conflict leaves one object out, and is no reason to run hooks again.
    pub fn has_failed(&self) -> bool {
        self.result.has_failed(Stage::Deploy)
    }

    fn errors(&self, stage: Stage) -> Vec<String> {
        self.result.errors.iter().filter(|it| it.stage == stage).map(ToString::to_string).collect()
    }

    pub(super) fn deploy(&self) -> Step {
        let conflicts = self.outcome.iter().flat_map(|outcome| &outcome.conflicts).map(ToString::to_string);
        let refusal = self.result.is_refused.then(|| "dry-run failed, so nothing was changed:".to_owned());
        match wording::lines(refusal.into_iter().chain(self.errors(Stage::Deploy)).chain(conflicts)) {
            cause if cause.is_empty() => Step::Ok,
            cause if self.has_failed() => Step::failed(DEPLOY_FAILED, cause),
            cause => Step::Not { word: "in conflict", reason: OWNERSHIP_CONFLICT, cause },
        }
    }

    /// `None` if pruning is off and nothing stands in its way either.
    pub(super) fn prune(&self, findings: Option<&Findings<'_>>) -> Option<Step> {
        let (mut errors, holds) = (self.errors(Stage::Prune), self.outcome.map_or(0, |it| it.holds.len()));
        let stuck = findings.map(Findings::stuck).unwrap_or_default();
        errors.extend((!stuck.is_empty()).then(|| wording::stuck(stuck)));
        match findings.filter(|_| holds > 0) {
            _ if errors.len() > holds => Some(Step::failed(PRUNE_FAILED, wording::lines(errors))),
            Some(it) => {
                Some(Step::Not { word: "held", reason: DELETION_HELD, cause: wording::holds(it.unit, it.outcome, &[]) })
            }
            None => self.settings.spec.prune.then(|| if self.has_failed() { Step::Skipped } else { Step::Ok }),
        }
    }
}

#[derive(Default)]
pub(super) struct Standing {
    pub(super) deploy: Option<Step>,
    pub(super) prune: Option<Step>,
    pub(super) validate: Option<Step>,
}

impl Standing {
    pub(super) fn summary(&self, remarks: &str) -> Summary {
        let steps = [("deploy", &self.deploy), ("prune", &self.prune), ("validate", &self.validate)];
        let steps = steps.into_iter().filter_map(|(name, step)| Some((name, step.as_ref()?)));
        let words: Vec<_> = steps.clone().map(|(name, step)| format!("{name}: {}", step.word())).collect();
        let mut message = words.join(", ") + remarks;
        message.extend(steps.clone().filter_map(|(_, step)| step.cause()).map(|cause| format!("\n{cause}")));
        let is_given =
            |sought: &&str| steps.clone().any(|(_, step)| matches!(step, Step::Not { reason, .. } if reason == sought));
        match GRAVITY.into_iter().find(is_given) {
            Some(reason) => Summary::failed(reason, message),
            None => Summary { status: True, reason: SUCCEEDED.into(), message },
        }
    }
}

/// The reason of a condition, unless that is of an earlier spec.
fn reason<'a>(resource: &'a Object, type_: &str) -> Option<&'a str> {
    let mut conditions = resource.json()["status"]["conditions"].as_array()?.iter();
    conditions.find(|it| it["type"] == type_ && it["observedGeneration"].as_i64() == resource.generation())?["reason"]
        .as_str()
}

/// Whether Ready says that the last deploy was of the present spec, and that its steps succeeded.
pub(super) fn shows_deployed(resource: &Object) -> bool {
    reason(resource, READY)
        .is_some_and(|it| [SUCCEEDED, ROLLED_BACK].contains(&it) || (GRAVITY.contains(&it) && it != DEPLOY_FAILED))
}

/// Whether the status says that the objects have had their time to become ready.
pub fn has_given_up(resource: &Object) -> bool {
    (reason(resource, READY), reason(resource, RECONCILING)) == (Some(VALIDATE_FAILED), Some(RETRYING))
}
