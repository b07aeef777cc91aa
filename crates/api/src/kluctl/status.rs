//! What a KluctlDeployment reports. It has only the fields that Kluctl's own CRD keeps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Command;
use crate::decode::non_empty;
use crate::schema::AnyJson;
use crate::{Condition, Time};

/// The outcome of the latest runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentStatus {
    /// The generation that was last acted on; -1 before the first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
    /// The commit, or the digest of the artifact, that was last read.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub observed_commit: Option<String>,
    /// The project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project_key: Option<ProjectKey>,
    /// The target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_key: Option<TargetKey>,
    /// The hash of the objects last rendered.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_objects_hash: Option<String>,
    /// The approval that was last seen.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_manual_objects_hash: Option<String>,
    /// Why the project cannot be fetched or rendered.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_prepare_error: Option<String>,
    /// The summary of the last deploy, with its prune.
    #[schemars(with = "Option<AnyJson>", extend("type" = "object"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_deploy_result: Option<Value>,
    /// The summary of the last diff that was requested.
    #[schemars(with = "Option<AnyJson>", extend("type" = "object"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_diff_result: Option<Value>,
    /// Which objects are not ready.
    #[schemars(with = "Option<AnyJson>", extend("type" = "object"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_validate_result: Option<Value>,
    /// How the cluster differs from the rendered objects.
    #[schemars(with = "Option<AnyJson>", extend("type" = "object"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_drift_detection_result: Option<Value>,
    /// That difference in counts.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub last_drift_detection_result_message: Option<String>,
    /// The answer to kluctl.io/request-reconcile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reconcile_request_result: Option<RequestResult>,
    /// The answer to kluctl.io/request-diff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff_request_result: Option<RequestResult>,
    /// The answer to kluctl.io/request-deploy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy_request_result: Option<RequestResult>,
    /// The answer to kluctl.io/request-prune.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prune_request_result: Option<RequestResult>,
    /// The answer to kluctl.io/request-validate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub validate_request_result: Option<RequestResult>,
}

impl DeploymentStatus {
    pub fn answer_to(&mut self, command: Command) -> &mut Option<RequestResult> {
        match command {
            Command::Diff => &mut self.diff_request_result,
            Command::Deploy => &mut self.deploy_request_result,
            Command::Prune => &mut self.prune_request_result,
            Command::Validate => &mut self.validate_request_result,
            Command::Reconcile => &mut self.reconcile_request_result,
        }
    }
}

/// A project, however its address is spelt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectKey {
    /// The repository, as git://host/path or oci://host/path.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub repo_key: Option<String>,
    /// The folder in it.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub sub_dir: Option<String>,
}

/// A target in one cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TargetKey {
    /// The UID of the namespace kube-system.
    pub cluster_id: String,
    /// The target's name.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub target_name: Option<String>,
    /// The value of the label kluctl.io/discriminator.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub discriminator: Option<String>,
}

/// What an annotation asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// Tells this request from others.
    pub request_value: String,
    /// A merge patch for the spec, for this request alone.
    #[schemars(with = "Option<AnyJson>", extend("type" = "object"))]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrides_patch: Option<Value>,
}

/// The answer to a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestResult {
    /// The request.
    pub request: Request,
    /// When work on it began.
    pub start_time: Time,
    /// When that ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end_time: Option<Time>,
    /// The run that answered it.
    pub reconcile_id: String,
    /// The id of the result that it made.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub result_id: Option<String>,
    /// Why it failed.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub command_error: Option<String>,
}
