//! What to do next about a release, given its records and the failures so far.

use std::time::Duration;

use bowline_api::helm::ChartNameChange;
use bowline_api::helm::{FailureStrategyName, HelmReleaseStatus, ReleaseAction, Remediation, RemediationStrategy};
use jiff::{SignedDuration, Timestamp};

use super::hooks::{self, Tests};
use super::{Goal, Operation, Record, Release, Revision, Settings, Status};

/// How long an operation of the helm program is left to finish, counted from its last write.
const FOREIGN_OPERATION: SignedDuration = SignedDuration::from_secs(30);
const RETRY_INTERVAL: Duration = Duration::from_mins(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(15);

pub struct Facts<'a> {
    pub settings: &'a Settings,
    pub goal: &'a Goal,
    pub status: &'a HelmReleaseStatus,
    /// Oldest first.
    pub revisions: &'a [Revision],
    pub newest: Option<&'a Record>,
    /// When an action last failed, if this process saw it.
    pub failed_at: Option<Timestamp>,
    pub is_forced: bool,
    /// The release had met this goal, and nothing calls for a run.
    pub is_between_runs: bool,
    pub now: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Install, upgrade, or replace the release that the status names.
    Release(Operation),
    /// Mark an operation that will never finish as failed.
    Unlock,
    Test,
    RollBack,
    /// As the remedy for a failure.
    Uninstall,
    Rest(Rest),
}

/// Why no action is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    InSync,
    /// Someone has made this revision with the helm program. That stands until the next run.
    ChangedByHand(u32),
    /// Someone is using it now.
    Busy(u32),
    RetryAt(Timestamp),
    Exhausted,
}

pub fn decide(facts: &Facts<'_>) -> Decision {
    let Some(newest) = facts.newest.filter(|record| record.status() != Status::Uninstalled) else {
        return facts.attempt(if facts.is_relocated() { Operation::Reinstall } else { Operation::Install });
    };
    if newest.status().is_under_way() {
        let is_stale = newest.modified().is_none_or(|time| facts.now.duration_since(time).abs() >= FOREIGN_OPERATION);
        let is_abandoned = is_stale || (newest.is_ours() && newest.status() != Status::Uninstalling);
        return if is_abandoned { Decision::Unlock } else { Decision::Rest(Rest::Busy(newest.version)) };
    }
    if facts.is_relocated() {
        return Decision::Release(Operation::Reinstall);
    }
    let is_met = facts.goal.is_met_by(newest, facts.settings, facts.status);
    let was_good = facts.revisions.iter().any(|revision| revision.status.is_good());
    match newest.status() {
        _ if facts.is_between_runs && !is_met && !newest.is_ours() => {
            Decision::Rest(Rest::ChangedByHand(newest.version))
        }
        Status::Deployed if !is_met => facts.attempt(Operation::Upgrade),
        Status::Deployed if facts.is_forced => Decision::Release(Operation::Upgrade),
        Status::Deployed => match hooks::tests(facts.settings, newest) {
            Tests::Due => Decision::Test,
            Tests::Failed if !ignores_test_failures(facts.settings, facts.status) => {
                facts.after_failure(newest, Operation::Upgrade)
            }
            _ => Decision::Rest(Rest::InSync),
        },
        _ => facts.after_failure(newest, if was_good { Operation::Upgrade } else { Operation::Install }),
    }
}

/// Whether the spec's own remediation has retries left, and will come to an end.
pub fn has_retries_left(settings: &Settings, status: &HelmReleaseStatus) -> bool {
    let policy = status.last_attempted_release_action.map(|action| Policy::of(settings, status, action));
    policy.is_some_and(|policy| policy.limit.is_some_and(|limit| limit.retries >= 0) && !policy.is_exhausted())
}

pub(super) fn ignores_test_failures(settings: &Settings, status: &HelmReleaseStatus) -> bool {
    let policy = status.last_attempted_release_action.map(|action| Policy::of(settings, status, action));
    policy.and_then(|policy| policy.limit?.ignore_test_failures).unwrap_or(settings.spec.test.ignore_failures)
}

impl Facts<'_> {
    /// Whether the spec names another release than the one that the resource has made.
    fn is_relocated(&self) -> bool {
        let is_in_place = self.settings.spec.upgrade.chart_name_change_strategy == Some(ChartNameChange::InPlaceUpdate);
        // Taking a release over never uninstalls it, whatever chart it was made from.
        let made_here = self.newest.filter(|it| it.is_ours() && it.status() != Status::Uninstalled && !is_in_place);
        made_here.is_some_and(|newest| newest.chart_field("name") != self.goal.name)
            || Release::reported(self.status).is_some_and(|former| former != self.settings.release)
    }

    /// Releases, unless earlier failures call for a pause or have used up the retries.
    fn attempt(&self, operation: Operation) -> Decision {
        let policy = Policy::of(self.settings, self.status, operation.action());
        self.hold_back(&policy).unwrap_or(Decision::Release(operation))
    }

    fn after_failure(&self, failed: &Record, next: Operation) -> Decision {
        let action = self.status.last_attempted_release_action.unwrap_or(next.action());
        let policy = Policy::of(self.settings, self.status, action);
        if policy.failures == 0 || self.is_forced {
            return Decision::Release(next);
        }
        if failed.was_unlocked() && super::made_by(failed) != Operation::Rollback {
            return self.attempt(next);
        }
        let has_target = self.revisions.iter().any(|it| it.status.is_good() && it.number < failed.version);
        let is_failed_remedy = self.status.failures > self.status.install_failures + self.status.upgrade_failures;
        match policy.remedy().filter(|remedy| *remedy != Decision::RollBack || has_target) {
            Some(remedy) if is_failed_remedy => self.pause(&policy).unwrap_or(remedy),
            Some(remedy) => remedy,
            None => self.hold_back(&policy).unwrap_or(Decision::Release(next)),
        }
    }

    fn hold_back(&self, policy: &Policy<'_>) -> Option<Decision> {
        match policy.is_exhausted() {
            _ if policy.failures == 0 || self.is_forced => None,
            true => Some(Decision::Rest(Rest::Exhausted)),
            false => self.pause(policy),
        }
    }

    fn pause(&self, policy: &Policy<'_>) -> Option<Decision> {
        let doublings = u32::try_from(self.status.failures.saturating_sub(1)).unwrap_or(0);
        let first = Duration::from_secs(if policy.limit.is_some() { 1 } else { 5 });
        let pause = policy.interval.unwrap_or(first.saturating_mul(2u32.saturating_pow(doublings)).min(LONGEST_PAUSE));
        let due = self.failed_at?.checked_add(pause).unwrap_or(Timestamp::MAX);
        (due > self.now).then_some(Decision::Rest(Rest::RetryAt(due)))
    }
}

/// What the spec says of the failures of one action.
struct Policy<'a> {
    failures: i64,
    /// Without one, retries go on and nothing is undone.
    limit: Option<&'a Remediation>,
    interval: Option<Duration>,
    undo: Decision,
    undoes_last_by_default: bool,
}

impl<'a> Policy<'a> {
    fn of(settings: &'a Settings, status: &HelmReleaseStatus, action: ReleaseAction) -> Self {
        let (install, upgrade) = (&settings.spec.install, &settings.spec.upgrade);
        let (common, failures, limit) = match action {
            ReleaseAction::Install => (&install.common, status.install_failures, install.remediation.as_ref()),
            ReleaseAction::Upgrade => {
                (&upgrade.common, status.upgrade_failures, upgrade.remediation.as_ref().map(|it| &it.common))
            }
        };
        let interval = match &common.strategy {
            Some(strategy) if strategy.name == FailureStrategyName::RemediateOnFailure => None,
            Some(strategy) => Some(strategy.retry_interval.map_or(RETRY_INTERVAL, |interval| interval.to_std())),
            None => settings.defaults.retry_on_failure.then_some(RETRY_INTERVAL),
        };
        let is_upgrade = action == ReleaseAction::Upgrade;
        let rolls_back = upgrade.remediation.as_ref().is_some_and(|it| it.strategy == RemediationStrategy::Rollback);
        Self {
            undo: if is_upgrade && rolls_back { Decision::RollBack } else { Decision::Uninstall },
            undoes_last_by_default: is_upgrade && limit.is_some_and(|limit| limit.retries > 0),
            limit: limit.filter(|_| interval.is_none()),
            failures,
            interval,
        }
    }

    fn is_exhausted(&self) -> bool {
        self.limit.is_some_and(|limit| (0..self.failures).contains(&limit.retries))
    }

    fn remedy(&self) -> Option<Decision> {
        let undoes_last = self.limit?.remediate_last_failure.unwrap_or(self.undoes_last_by_default);
        (!self.is_exhausted() || undoes_last).then_some(self.undo)
    }
}
