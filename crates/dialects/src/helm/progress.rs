//! A HelmRelease's status as a pass builds it up: its history, its counts of failures, and how each action ended.

use std::time::Duration;

use bowline_api::ConditionStatus::{self, False, True};
use bowline_api::helm::{HelmReleaseStatus, ReleaseAction, ReleaseSnapshot, TestRun};
use bowline_api::names::{FORCE_AT, REQUESTED_AT, RESET_AT};
use bowline_manifest::{Digest, Object};
use jiff::Timestamp;
use serde_json::json;

use super::decide::ignores_test_failures;
use super::goal::config_digest;
use super::hooks::{self, Tests};
use super::{Goal, Operation, Record, Settings, Status};
use crate::{Conditions, Event, wording};

pub(super) const RELEASED: &str = "Released";
pub(super) const TEST_SUCCESS: &str = "TestSuccess";
pub(super) const REMEDIATED: &str = "Remediated";

const HISTORY_LENGTH: usize = 5;

/// An action that has been taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Done {
    Change(Operation, Duration),
    Test,
    Uninstall,
}

pub struct Progress {
    pub status: HelmReleaseStatus,
    pub events: Vec<Event>,
    generation: i64,
    /// A request for a forced upgrade that has not been handled.
    force: Option<String>,
    reset: Option<String>,
}

impl Progress {
    pub fn new(resource: Option<&Object>, status: HelmReleaseStatus) -> Self {
        // These count only together with a request for a run, so that one left in Git fires once.
        let request = |key: &str, handled: &Option<String>| {
            let value = resource?
                .annotation(key)
                .filter(|value| resource.and_then(|it| it.annotation(REQUESTED_AT)) == Some(value))?;
            Some(value.to_owned()).filter(|value| handled.as_ref() != Some(value))
        };
        Self {
            force: request(FORCE_AT, &status.last_handled_force_at),
            reset: request(RESET_AT, &status.last_handled_reset_at),
            generation: resource.and_then(Object::generation).unwrap_or(0),
            events: Vec::new(),
            status,
        }
    }

    pub fn is_forced(&self) -> bool {
        self.force.is_some()
    }

    /// What the last release or its tests failed of.
    pub fn failure(&self) -> Option<&str> {
        let results =
            [TEST_SUCCESS, RELEASED].into_iter().filter_map(|it| Conditions::find(&self.status.conditions, it));
        results.filter(|result| result.status == False).map(|result| result.message.as_str()).next()
    }

    /// Failures count against one spec, chart and set of values.
    pub fn aim_at(&mut self, goal: &Goal) {
        let status = &mut self.status;
        let aim = (Some(self.generation), Some(goal.version().to_owned()), Some(config_digest(&goal.config)));
        let last = (
            status.last_attempted_generation,
            status.last_attempted_revision.take(),
            status.last_attempted_config_digest.take(),
        );
        if aim != last || self.reset.is_some() {
            (status.failures, status.install_failures, status.upgrade_failures) = (0, 0, 0);
        }
        (status.last_attempted_generation, status.last_attempted_revision, status.last_attempted_config_digest) = aim;
        (status.last_attempted_revision_digest, status.last_attempted_values_checksum) =
            (goal.artifact_digest.clone(), None);
        status.last_handled_reset_at = self.reset.take().or(status.last_handled_reset_at.take());
    }

    /// Makes `record` the newest entry of the history.
    pub fn observe(&mut self, settings: &Settings, record: &Record) {
        let history = &mut self.status.history;
        let known = history.iter().find(|it| (&it.name, it.version) == (&record.name, record.version));
        let is_attempted = self.status.last_attempted_revision.as_deref() == Some(record.chart_field("version"));
        let attempted = self.status.last_attempted_revision_digest.clone().filter(|_| is_attempted);
        let oci_digest = known.map_or(attempted, |known| known.oci_digest.clone());
        history.retain(|it| it.name == record.name && it.version < record.version);
        if record.status() == Status::Deployed {
            let replaced = history.iter_mut().filter(|it| it.status == Status::Deployed.word());
            replaced.for_each(|it| it.status = Status::Superseded.word());
        }
        history.insert(0, ReleaseSnapshot { oci_digest, ..snapshot(settings, record) });
        history.truncate(HISTORY_LENGTH);
        self.status.storage_namespace = Some(settings.release.storage_namespace.clone());
        self.status.last_release_revision = Some(record.version);
    }

    /// The release that the history is of has gone.
    pub fn forget_release(&mut self) {
        (self.status.history, self.status.storage_namespace, self.status.last_release_revision) =
            (Vec::new(), None, None);
    }

    pub fn begin(&mut self, operation: Operation) {
        if operation != Operation::Rollback {
            self.status.last_handled_force_at = self.force.take().or(self.status.last_handled_force_at.take());
            self.status.conditions.retain(|condition| ![TEST_SUCCESS, REMEDIATED].contains(&condition.type_.as_str()));
        }
    }

    /// Notes how an action that changed something ended. `record` is the revision that it was about.
    pub fn end(&mut self, settings: &Settings, done: Done, record: &Record, failure: Option<&str>) {
        let (type_, verb, counts_against) = match done {
            Done::Change(Operation::Rollback, _) => (REMEDIATED, "Rollback", None),
            Done::Change(operation, took) => {
                self.status.last_attempted_release_action = Some(operation.action());
                let took = Duration::from_millis(took.as_millis().try_into().unwrap_or(u64::MAX));
                self.status.last_attempted_release_action_duration = Some(took.into());
                (RELEASED, verb(operation.action()), Some(operation.action()))
            }
            Done::Test => (TEST_SUCCESS, "Test", Some(made_by(record).action())),
            Done::Uninstall => (REMEDIATED, "Uninstall", None),
        };
        if failure.is_some() && !(done == Done::Test && ignores_test_failures(settings, &self.status)) {
            self.status.failures += 1;
            self.status.install_failures += i64::from(counts_against == Some(ReleaseAction::Install));
            self.status.upgrade_failures += i64::from(counts_against == Some(ReleaseAction::Upgrade));
            self.status.last_attempted_release_action = counts_against.or(self.status.last_attempted_release_action);
        }
        let (reason, message) = account(verb, record, failure);
        self.set(type_, if failure.is_some() { False } else { True }, &reason, &message);
        self.events.push(if failure.is_some() {
            Event::warning(&reason, message)
        } else {
            Event::normal(&reason, message)
        });
    }

    /// The release is as it should be, whatever it took.
    pub fn settle(&mut self, settings: &Settings, goal: &Goal, record: &Record) {
        (self.status.failures, self.status.install_failures, self.status.upgrade_failures) = (0, 0, 0);
        self.status.observed_post_renderers_digest.clone_from(&goal.post_renderers);
        self.status.observed_common_metadata_digest.clone_from(&goal.common_metadata);
        self.status.last_applied_revision = Some(goal.version().to_owned());
        self.status.conditions.retain(|condition| condition.type_ != REMEDIATED);
        let (reason, message) = account(verb(made_by(record).action()), record, None);
        self.set(RELEASED, True, &reason, &message);
        match hooks::tests(settings, record) {
            Tests::Off | Tests::Due => self.status.conditions.retain(|condition| condition.type_ != TEST_SUCCESS),
            Tests::Passed(count) => {
                let (reason, message) = account("Test", record, None);
                let detail = match count {
                    0 => "no test hooks".to_owned(),
                    1 => "1 test hook completed successfully".to_owned(),
                    _ => format!("{count} test hooks completed successfully"),
                };
                self.set(TEST_SUCCESS, True, &reason, &format!("{message}: {detail}"));
            }
            Tests::Failed
                if Conditions::find(&self.status.conditions, TEST_SUCCESS).is_some_and(|it| it.status == False) => {}
            Tests::Failed => {
                let (reason, message) = account("Test", record, Some("see status.history"));
                self.set(TEST_SUCCESS, False, &reason, &message);
            }
        }
    }

    fn set(&mut self, type_: &str, status: ConditionStatus, reason: &str, message: &str) {
        let mut built = Conditions::new(&self.status.conditions, self.generation, Timestamp::now());
        built.set(type_, status, reason, &wording::abridged(message));
        let built = built.finish();
        self.status.conditions.retain(|condition| condition.type_ != type_);
        self.status.conditions.extend(built);
    }
}

fn verb(action: ReleaseAction) -> &'static str {
    match action {
        ReleaseAction::Install => "Install",
        ReleaseAction::Upgrade => "Upgrade",
    }
}

/// The reason and the message for the end of an action.
fn account(verb: &str, record: &Record, failure: Option<&str>) -> (String, String) {
    let action = verb.to_lowercase();
    let mut subject = format!("release {}", record.label());
    if let Some(target) = record.info.rollback_revision.filter(|_| verb == "Rollback") {
        subject += &format!(", which restores v{target}");
    }
    match failure {
        None => (format!("{verb}Succeeded"), format!("Helm {action} succeeded for {subject}")),
        Some(cause) => (format!("{verb}Failed"), format!("Helm {action} failed for {subject}: {cause}")),
    }
}

/// The operation that made a revision. An install is the one that sets both of its times.
pub fn made_by(record: &Record) -> Operation {
    match &record.info {
        info if info.rollback_revision.is_some() || info.description.starts_with("Rollback to") => Operation::Rollback,
        info if record.version == 1 || info.first_deployed.get() == info.last_deployed.get() => Operation::Install,
        _ => Operation::Upgrade,
    }
}

fn snapshot(settings: &Settings, record: &Record) -> ReleaseSnapshot {
    let run = |hook: &super::record::Hook| TestRun {
        last_started: hook.last_run.started_at.get().map(Into::into),
        last_completed: hook.last_run.completed_at.get().map(Into::into),
        phase: Some(hook.last_run.phase.clone()).filter(|phase| !phase.is_empty()),
    };
    let is_tested = matches!(hooks::tests(settings, record), Tests::Passed(_) | Tests::Failed);
    let config_digest = config_digest(&record.config);
    ReleaseSnapshot {
        // Without it Flux does not check the digest, and so takes the release back without an upgrade.
        api_version: None,
        action: Some(made_by(record).word().into()),
        name: record.name.clone(),
        namespace: record.namespace.clone(),
        version: record.version,
        status: record.status().word(),
        chart_name: record.chart_field("name").to_owned(),
        chart_version: record.chart_field("version").to_owned(),
        app_version: Some(record.chart_field("appVersion").to_owned()).filter(|version| !version.is_empty()),
        digest: Digest::of_parts([&json!([record.label(), record.info, config_digest]).to_string(), &record.manifest])
            .to_string(),
        config_digest,
        oci_digest: None,
        first_deployed: record.info.first_deployed.get().map(Into::into),
        last_deployed: record.info.last_deployed.get().map(Into::into),
        deleted: record.info.deleted.get().map(Into::into),
        test_hooks: is_tested
            .then(|| hooks::selected_tests(settings, record).map(|it| (it.name.clone(), run(it))).collect()),
    }
}
