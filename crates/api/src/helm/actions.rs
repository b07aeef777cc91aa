//! The options of Helm's actions.

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::Duration;

/// What an action waits for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Patience {
    /// The time allowed for each hook and for the wait; by default the release's timeout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Whether to leave out the chart's hooks.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disable_hooks: bool,
    /// Whether to succeed without waiting for the objects.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disable_wait: bool,
}

/// What installs and upgrades have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    #[serde(flatten)]
    pub patience: Patience,
    /// Whether to succeed without waiting for Jobs to finish.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disable_wait_for_jobs: bool,
    /// What to do with the chart's crds folder; by default, create those that are missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crds: Option<CrdPolicy>,
    /// Whether to drop fields that the cluster does not know, rather than fail.
    #[serde(rename = "disableOpenAPIValidation")]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disable_open_api_validation: bool,
    /// Whether to leave out the check of the values against the chart's schema.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disable_schema_validation: bool,
    /// Whether to fail on an object that exists and is not part of the release, rather than adopt it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disable_take_ownership: bool,
    /// Whether a failure is remediated or only retried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strategy: Option<FailureStrategy>,
}

/// How to install.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Install {
    #[serde(flatten)]
    pub common: Deployment,
    /// How often to uninstall and try again after a failure. If it is absent, retries go on, ever more slowly.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remediation: Option<Remediation>,
    /// Whether to create the target namespace if it is missing.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub create_namespace: bool,
    /// Has no effect: the name of an uninstalled release can always be used again.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub replace: bool,
    /// The older form of crds: Skip.
    #[serde(rename = "skipCRDs")]
    #[serde(default, skip_serializing_if = "Not::not")]
    pub skip_crds: bool,
    /// If false, fields that the cluster does not know are dropped, as by a client-side apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server_side_apply: Option<bool>,
}

/// How to upgrade.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Upgrade {
    #[serde(flatten)]
    pub common: Deployment,
    /// How often to undo a failed upgrade and try again. If it is absent, retries go on, ever more slowly.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remediation: Option<UpgradeRemediation>,
    /// Whether to remove fields that were added by hand, as replacing the objects would.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub force: bool,
    /// Whether to delete the objects that a failed upgrade created.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub cleanup_on_fail: bool,
    /// Whether the last release's values stay in force beneath the new ones.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub preserve_values: bool,
    /// If disabled, fields that the cluster does not know are dropped, as by a client-side apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server_side_apply: Option<ApplyMode>,
    /// What a new chart name means: a new release (Reinstall, the default) or an upgrade (InPlaceUpdate).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart_name_change_strategy: Option<ChartNameChange>,
}

/// How to roll back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rollback {
    #[serde(flatten)]
    pub patience: Patience,
    /// Whether to succeed without waiting for Jobs to finish.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disable_wait_for_jobs: bool,
    /// Whether to remove fields that were added by hand, as replacing the objects would.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub force: bool,
    /// Whether to delete the objects that a failed rollback created.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub cleanup_on_fail: bool,
    /// Has no effect, as in Helm 4.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub recreate: bool,
    /// If disabled, fields that the cluster does not know are dropped, as by a client-side apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server_side_apply: Option<ApplyMode>,
}

/// How to uninstall.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Uninstall {
    #[serde(flatten)]
    pub patience: Patience,
    /// Whether to keep the release's records.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub keep_history: bool,
    /// What becomes of the dependents of each deleted object; background by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub deletion_propagation: Propagation,
}

/// Whether and how to run the chart's tests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    /// Whether to run them after each install and upgrade.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub enable: bool,
    /// The time allowed for each test; by default the release's timeout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Whether the release is ready even if one fails.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub ignore_failures: bool,
    /// Which tests to run; by default all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub filters: Vec<TestFilter>,
}

/// A test to run, or not to run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestFilter {
    /// The test's name.
    pub name: String,
    /// Whether to leave it out.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub exclude: bool,
}

/// A limit on retries.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Remediation {
    /// How often to try again; a negative number means for ever.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retries: i64,
    /// Whether a failed test is no failure; by default as test.ignoreFailures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignore_test_failures: Option<bool>,
    /// Whether to undo the last failure too; by default only for an upgrade with retries.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remediate_last_failure: Option<bool>,
}

/// A limit on retries, and how to undo a failed upgrade.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpgradeRemediation {
    #[serde(flatten)]
    pub common: Remediation,
    /// How to undo it; rollback by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub strategy: RemediationStrategy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RemediationStrategy {
    #[default]
    Rollback,
    Uninstall,
}

/// What follows a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailureStrategy {
    /// Remediation, or another try with nothing undone.
    pub name: FailureStrategyName,
    /// The pause before that try; 5m by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_interval: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum FailureStrategyName {
    RemediateOnFailure,
    RetryOnFailure,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum CrdPolicy {
    Skip,
    #[default]
    Create,
    CreateReplace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ApplyMode {
    Enabled,
    Disabled,
    Auto,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ChartNameChange {
    InPlaceUpdate,
    Reinstall,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Propagation {
    #[default]
    Background,
    Foreground,
    Orphan,
}
