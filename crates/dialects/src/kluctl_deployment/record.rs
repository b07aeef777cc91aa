//! What each group's status records of a pass, conditions aside.

use bowline_api::Condition;
use bowline_api::kluctl::{Command, DeploymentStatus, LegacyResult, LegacyStatus, RequestResult, TargetKey};
use bowline_manifest::{ObjectId, yaml};
use bowline_plan::Redactor;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::results::{self, Heading};
use super::settings::Trigger;
use super::standing::{Standing, Step};
use super::{Asked, Group, Run, Settings, Source, source};
use crate::kluctl::{Deployment, Stage, Validation};

#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(super) enum Status {
    Current(Box<DeploymentStatus>),
    Legacy(Box<LegacyStatus>),
}

impl Status {
    pub(super) fn verdict(&mut self) -> (&mut Option<i64>, &mut Vec<Condition>) {
        match self {
            Self::Current(it) => (&mut it.observed_generation, &mut it.conditions),
            Self::Legacy(it) => (&mut it.observed_generation, &mut it.conditions),
        }
    }
}

/// Whether a result that says nothing new replaces the one before it. At rest it does not, so the status is not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Renewal {
    Always,
    IfChanged,
}

pub(super) struct Record {
    pub(super) status: Status,
    pub(super) heading: Heading,
}

impl Record {
    pub(super) fn new(unit: ObjectId, status: &Value, home_cluster: String, pass_id: String) -> Self {
        let status = match Group::of(&unit) {
            Some(Group::Legacy) => {
                let status = LegacyStatus::deserialize(status).unwrap_or_default();
                Status::Legacy(Box::new(LegacyStatus { ready_for_migration: true, ..status }))
            }
            _ => Status::Current(Deserialize::deserialize(status).unwrap_or_default()),
        };
        let (project, target, revision) = Default::default();
        Self { status, heading: Heading { unit, home_cluster, pass_id, project, target, revision } }
    }

    pub(super) fn source(&mut self, source: &Source, revision: Option<&str>) {
        self.heading.project = source.key();
        let spelt = match &mut self.status {
            Status::Current(status) => {
                status.project_key = Some(source.key());
                revision.map(|revision| source::commit_of(revision).to_owned())
            }
            Status::Legacy(_) => revision.map(|revision| source.legacy_revision(revision)),
        };
        self.heading.revision = revision.map(str::to_owned).zip(spelt);
    }

    /// The status, naming the revision that has been fetched as the one that its conditions are about.
    pub(super) fn at_revision(&self) -> Status {
        let mut status = self.status.clone();
        match (&mut status, self.heading.revision.clone()) {
            (Status::Current(status), Some((_, spelt))) => status.observed_commit = Some(spelt),
            (Status::Legacy(status), Some((_, spelt))) => status.last_attempted_revision = Some(spelt),
            (_, None) => {}
        }
        status
    }

    pub(super) fn target(&mut self, deployment: &Deployment, cluster: &str, secrets: &Redactor) {
        let target = deployment.target();
        let text = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        self.heading.target = TargetKey {
            cluster_id: cluster.to_owned(),
            target_name: text(&target.name),
            discriminator: text(&target.discriminator),
        };
        match &mut self.status {
            Status::Current(status) => status.target_key = Some(self.heading.target.clone()),
            Status::Legacy(status) => {
                status.discriminator = text(&target.discriminator);
                status.raw_target = Some(secrets.redact(&yaml::to_string(&json!(target))));
            }
        }
    }

    /// The hash to approve. It is recorded with the decision about it, since a restart goes by the two together.
    pub(super) fn hash(&mut self, settings: &Settings, objects_hash: &str) {
        if let Status::Current(status) = &mut self.status {
            status.last_objects_hash = Some(objects_hash.to_owned());
            status.last_manual_objects_hash = match &settings.trigger {
                Trigger::Approval(approved) => approved.clone(),
                Trigger::Change | Trigger::Schedule => None,
            };
        }
    }

    pub(super) fn deploy(&mut self, run: &Run<'_>, standing: &Standing, renewal: Renewal) {
        match &mut self.status {
            Status::Current(status) => {
                results::renew(&mut status.last_deploy_result, self.heading.summary(Command::Deploy, run), renewal);
            }
            Status::Legacy(status) => {
                let raw =
                    json!({"errors": errors(run, Stage::Deploy), "warnings": results::fitting(&run.result.warnings)});
                let result = legacy(&self.heading, run.settings, run.objects_hash, &raw, standing.deploy.as_ref());
                renew(&mut status.last_deploy_result, result, renewal);
                legacy_prune(status, &self.heading, run, standing, renewal);
            }
        }
    }

    /// Brings the last deploy's errors up to date: conflicts end, and deletions go on, without another deploy.
    pub(super) fn aftermath(&mut self, run: &Run<'_>, standing: &Standing) {
        match &mut self.status {
            Status::Current(status) => {
                let errors = json!({"errors": results::fitting(&run.result.errors)});
                status.last_deploy_result.iter_mut().for_each(|result| json_patch::merge(result, &errors));
            }
            Status::Legacy(status) => {
                if let Some(result) = &mut status.last_deploy_result {
                    result.error = standing.deploy.as_ref().and_then(Step::cause).map(str::to_owned);
                    let raw = yaml::parse_json("", result.raw_result.as_deref().unwrap_or_default().as_bytes());
                    let mut raw = raw.ok().and_then(|mut all| all.pop()).map(|(raw, _)| raw).unwrap_or_default();
                    json_patch::merge(&mut raw, &json!({"errors": errors(run, Stage::Deploy)}));
                    result.raw_result = Some(yaml::to_string(&raw));
                }
                legacy_prune(status, &self.heading, run, standing, Renewal::IfChanged);
            }
        }
    }

    pub(super) fn diff(&mut self, run: &Run<'_>) {
        if let Status::Current(status) = &mut self.status {
            status.last_diff_result = Some(self.heading.summary(Command::Diff, run));
        }
    }

    pub(super) fn drift(&mut self, run: &Run<'_>) {
        if let Status::Current(status) = &mut self.status {
            results::renew(&mut status.last_drift_detection_result, self.heading.drift(run), Renewal::IfChanged);
            status.last_drift_detection_result_message = Some(run.result.drift_message());
        }
    }

    pub(super) fn validation(&mut self, settings: &Settings, hash: &str, found: Option<&Validation>, renewal: Renewal) {
        match (&mut self.status, found) {
            (Status::Current(status), None) => status.last_validate_result = None,
            (Status::Legacy(status), None) => status.last_validate_result = None,
            (Status::Current(status), Some(found)) => {
                results::renew(&mut status.last_validate_result, self.heading.validation(hash, found), renewal);
            }
            (Status::Legacy(status), Some(found)) => {
                let step = Step::of_validation(found);
                let result = legacy(&self.heading, settings, hash, &results::findings(found), Some(&step));
                renew(&mut status.last_validate_result, result, renewal);
            }
        }
    }

    /// Shows that a request is being worked on, unless that is shown already.
    pub(super) fn take_up(&mut self, asked: &Asked) {
        let Status::Current(status) = &mut self.status else { return };
        let answer = status.answer_to(asked.command);
        if !answer.as_ref().is_some_and(|it| it.end_time.is_none() && it.request == asked.request) {
            *answer = Some(RequestResult {
                request: asked.request.clone(),
                start_time: Timestamp::now().into(),
                end_time: None,
                reconcile_id: self.heading.pass_id.clone(),
                result_id: None,
                command_error: None,
            });
        }
    }

    pub(super) fn answer(&mut self, asked: &Asked, error: Option<String>) {
        self.take_up(asked);
        let (id, value) = (self.heading.result_id(asked.command), Some(asked.request.request_value.clone()));
        match &mut self.status {
            Status::Current(status) => {
                let results = [&status.last_diff_result, &status.last_deploy_result, &status.last_validate_result];
                let result_id = results.into_iter().flatten().any(|result| result["id"] == id).then_some(id);
                if let Some(answer) = status.answer_to(asked.command) {
                    (answer.end_time, answer.result_id) = (Some(Timestamp::now().into()), result_id);
                    (answer.reconcile_id, answer.command_error) = (self.heading.pass_id.clone(), error);
                }
            }
            Status::Legacy(status) if asked.command == Command::Deploy => status.last_handled_deploy_at = value,
            Status::Legacy(status) => status.last_handled_reconcile_at = value,
        }
    }
}

/// Those of the prune, or with any other stage, all the others.
fn errors(run: &Run<'_>, stage: Stage) -> Vec<Value> {
    results::fitting(run.result.errors.iter().filter(|it| (it.stage == Stage::Prune) == (stage == Stage::Prune)))
}

fn legacy_prune(status: &mut LegacyStatus, heading: &Heading, run: &Run<'_>, standing: &Standing, renewal: Renewal) {
    match &standing.prune {
        None => status.last_prune_result = None,
        Some(Step::Skipped) => {}
        Some(step) => {
            let raw = json!({"errors": errors(run, Stage::Prune)});
            let result = legacy(heading, run.settings, run.objects_hash, &raw, Some(step));
            renew(&mut status.last_prune_result, result, renewal);
        }
    }
}

fn legacy(heading: &Heading, settings: &Settings, hash: &str, raw: &Value, step: Option<&Step>) -> LegacyResult {
    LegacyResult {
        time: Timestamp::now().into(),
        revision: heading.revision.clone().map(|(_, spelt)| spelt),
        target: settings.spec.target.clone(),
        target_name_override: settings.spec.target_name_override.clone(),
        objects_hash: Some(hash.to_owned()),
        raw_result: Some(yaml::to_string(raw)),
        error: step.and_then(Step::cause).map(str::to_owned),
    }
}

fn renew(place: &mut Option<LegacyResult>, new: LegacyResult, renewal: Renewal) {
    let as_of = |old: &LegacyResult| LegacyResult { time: old.time, revision: old.revision.clone(), ..new.clone() };
    if renewal == Renewal::Always || place.as_ref().is_none_or(|old| *old != as_of(old)) {
        *place = Some(new);
    }
}
