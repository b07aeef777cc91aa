//! The steps from an App's files to its objects.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Inline;
use crate::LocalRef;
use crate::decode::non_empty;
use crate::schema::AnyJson;

/// One step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Template {
    /// Runs ytt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ytt: Option<Ytt>,
    /// Replaces images by those of lock files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kbld: Option<Kbld>,
    /// Renders a chart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub helm_template: Option<HelmTemplate>,
    /// Decrypts files for the steps that follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sops: Option<Sops>,
    /// Not implemented.
    #[schemars(with = "Option<AnyJson>")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cue: Option<Value>,
    /// Not implemented.
    #[schemars(with = "Option<AnyJson>")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jsonnet: Option<Value>,
    /// Not implemented.
    #[schemars(with = "Option<AnyJson>")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kustomize: Option<Value>,
}

/// A run of ytt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Ytt {
    /// Its input; `-` is the output of the step before, which is the default after the first step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Further input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inline: Option<Inline>,
    /// Files of values, the weakest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values_from: Vec<ValuesSource>,
    /// Each as for --file-mark.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub file_marks: Vec<String>,
    /// Allows comments that begin with a plain `#`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignore_unknown_comments: bool,
    /// Has no effect, as in kapp-controller.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
}

/// A run of kbld.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Kbld {
    /// Its input, lock files included; `-` is the output of the step before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
}

/// A run of `helm template` with CRDs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct HelmTemplate {
    /// The release's name; by default the App's.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The release's namespace; by default the App's.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The chart's folder.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Files of values, the weakest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values_from: Vec<ValuesSource>,
    /// Tells the chart the cluster's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubernetes_version: Option<VersionOverride>,
    /// Tells the chart the cluster's API versions.
    #[serde(rename = "kubernetesAPIs", skip_serializing_if = "Option::is_none")]
    pub kubernetes_apis: Option<ApiList>,
}

/// Turns each NAME.sops.yml or NAME.sops.yaml into NAME.yml or NAME.yaml.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Sops {
    /// The files and folders to look in; by default all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// OpenPGP keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pgp: Option<SopsKeys>,
    /// Age keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<SopsKeys>,
}

/// Keys to decrypt with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SopsKeys {
    /// A Secret, all of whose values are private keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private_keys_secret_ref: Option<LocalRef>,
}

/// One source of values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ValuesSource {
    /// A Secret, each of whose keys is a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<LocalRef>,
    /// A ConfigMap, each of whose keys is a file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map_ref: Option<LocalRef>,
    /// A fetched file, or `-` for the output of the step before.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Facts about the App and its cluster.
    #[serde(rename = "downwardAPI", skip_serializing_if = "Option::is_none")]
    pub downward_api: Option<DownwardApi>,
}

/// Facts about the App and its cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DownwardApi {
    /// One for each value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<DownwardItem>,
}

/// One fact.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct DownwardItem {
    /// The key to set, with dots between its levels.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The App's metadata.name, namespace, uid, labels or annotations, or one of the last two's entries.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub field_path: Option<String>,
    /// The cluster's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubernetes_version: Option<VersionOverride>,
    /// The version of kapp-controller whose API is served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kapp_controller_version: Option<VersionOverride>,
    /// The cluster's API versions.
    #[serde(rename = "kubernetesAPIs", skip_serializing_if = "Option::is_none")]
    pub kubernetes_apis: Option<ApiList>,
}

/// A version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct VersionOverride {
    /// Stands in for the real one.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

/// API versions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ApiList {
    /// Stands in for the real ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_versions: Option<Vec<String>>,
}
