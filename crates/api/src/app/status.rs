//! What an App reports. It has no field that kapp-controller's own CRD would drop.

use bowline_manifest::Object;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::decode::non_empty;
use crate::{ConditionStatus, Time};

const REVISION: &str = "revision: ";
const REQUEST: &str = "requestedAt: ";

/// The outcome of the latest run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AppStatus {
    /// The generation that was last acted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// One of Reconciling, ReconcileSucceeded, ReconcileFailed, Deleting and DeleteFailed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<AppCondition>,
    /// The condition in one line.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub friendly_description: Option<String>,
    /// What failed, where, and what to do about it.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub useful_error_message: Option<String>,
    /// The App's name as kapp has it.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub managed_app_name: Option<String>,
    /// The runs that have succeeded since one failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consecutive_reconcile_successes: Option<i64>,
    /// The runs that have failed since one succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub consecutive_reconcile_failures: Option<i64>,
    /// Getting the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fetch: Option<Stage>,
    /// Making objects of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<Stage>,
    /// Writing the objects, and waiting for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deploy: Option<DeployStage>,
    /// The objects and their health.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inspect: Option<Stage>,
}

/// The state of an App.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AppCondition {
    /// The state's name.
    #[serde(rename = "type")]
    pub type_: String,
    /// Whether it holds.
    pub status: ConditionStatus,
    /// Why, as one word for programs.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why, for people.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// One stage of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Stage {
    /// 0 if it succeeded, or else 1.
    pub exit_code: i64,
    /// What failed, in one line.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The causes.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    /// What it did.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub stdout: Option<String>,
    /// When it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Time>,
    /// When it last had news.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Time>,
}

/// The stage that writes to the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeployStage {
    #[serde(flatten)]
    pub stage: Stage,
    /// Whether it has ended.
    pub finished: bool,
    /// How to find the objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kapp: Option<KappStatus>,
}

/// What kapp knows of the App.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct KappStatus {
    /// How to find the objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub associated_resources: Option<AssociatedResources>,
}

/// Where an App's objects are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AssociatedResources {
    /// The label that they have, as KEY=VALUE.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// Their namespaces, and `(cluster)` if some have none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<String>,
    /// Their kinds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub group_kinds: Vec<KindName>,
}

/// A kind of object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KindName {
    /// The API group, which is empty for the core.
    pub group: String,
    /// The kind.
    pub kind: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Reconciling,
    ReconcileSucceeded,
    ReconcileFailed,
    Deleting,
    DeleteFailed,
}

impl State {
    /// The condition's type.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reconciling => "Reconciling",
            Self::ReconcileSucceeded => "ReconcileSucceeded",
            Self::ReconcileFailed => "ReconcileFailed",
            Self::Deleting => "Deleting",
            Self::DeleteFailed => "DeleteFailed",
        }
    }
}

impl AppStatus {
    pub fn state(&self) -> Option<(State, &AppCondition)> {
        use State::*;
        self.conditions.iter().filter(|it| it.status == ConditionStatus::True).find_map(|condition| {
            let mut states = [Reconciling, ReconcileSucceeded, ReconcileFailed, Deleting, DeleteFailed].into_iter();
            Some((states.find(|state| state.as_str() == condition.type_)?, condition))
        })
    }

    /// The text for `fetch.stdout`, which is where the status has room for these two.
    pub fn fetch_record(revision: Option<&str>, request: Option<&str>) -> Option<String> {
        let lines = [(REVISION, revision), (REQUEST, request)].map(|(key, value)| Some(format!("{key}{}\n", value?)));
        Some(lines.into_iter().flatten().collect::<String>()).filter(|text| !text.is_empty())
    }

    /// The revision that the status is about.
    pub fn revision(&self) -> Option<&str> {
        self.recorded(REVISION)
    }

    /// The value of the requestedAt annotation that was last acted on.
    pub fn handled_request(&self) -> Option<&str> {
        self.recorded(REQUEST)
    }

    fn recorded(&self, key: &str) -> Option<&str> {
        recorded_in(self.fetch.as_ref()?.stdout.as_ref()?, key)
    }
}

/// As [`AppStatus::revision`].
pub fn revision_of(app: &Object) -> Option<&str> {
    recorded_in(app.json()["status"]["fetch"]["stdout"].as_str()?, REVISION)
}

fn recorded_in<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key))
}
