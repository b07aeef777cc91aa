//! kapp-controller's `App`.

mod fetch;
mod status;
mod template;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::fetch::{
    BundleFetch, ChartFetch, ChartRepository, Fetch, GitFetch, HttpFetch, ImageFetch, Inline, InlineRef, InlineSource,
    Prereleases, SemverSelection, VersionSelection,
};
pub use self::status::{
    AppCondition, AppStatus, AssociatedResources, DeployStage, KappStatus, KindName, Stage, State, revision_of,
};
pub use self::template::{
    ApiList, DownwardApi, DownwardItem, HelmTemplate, Kbld, Sops, SopsKeys, Template, ValuesSource, VersionOverride,
    Ytt,
};
use crate::decode::{non_empty, set_fields};
use crate::{Duration, SecretKeyRef, ServedKind, Spec};

pub const APP: ServedKind = ServedKind {
    group: "kappctrl.k14s.io",
    kind: "App",
    plural: "apps",
    short_names: &[],
    categories: &["carvel"],
    storage_version: "v1alpha1",
    served_versions: &["v1alpha1"],
};

pub const FINALIZER: &str = "finalizers.kapp-ctrl.k14s.io/delete";

/// The default time between two fetches, and the shortest.
const SYNC_PERIOD: Duration = Duration::from_secs(30);

/// Files that are fetched, passed through templates and deployed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AppSpec {
    /// The ServiceAccount, in the App's namespace, to deploy as. It takes precedence over cluster.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// Another cluster to deploy to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<AppCluster>,
    /// The namespace of the objects that name none.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub default_namespace: Option<String>,
    /// Where the files come from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fetch: Vec<Fetch>,
    /// The steps from files to objects. Each takes the output of the one before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub template: Vec<Template>,
    /// How to deploy: exactly one entry.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deploy: Vec<Deploy>,
    /// The time between two fetches: 30s by default, and at least.
    #[schemars(with = "Option<String>")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync_period: Option<Duration>,
    /// Stops deploys, but not the App's deletion.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub paused: bool,
    /// Stops deploys as paused does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub canceled: bool,
    /// Leaves the objects in place when the App is deleted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub noop_delete: bool,
}

/// A cluster other than the controller's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct AppCluster {
    /// The namespace of the objects that name none, unless defaultNamespace is set.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The kubeconfig, by default under the key `value`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kubeconfig_secret_ref: Option<SecretKeyRef>,
}

/// A way to deploy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Deploy {
    /// By kapp's rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kapp: Option<Kapp>,
}

/// Options of kapp.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Kapp {
    /// Moves every namespaced object to this namespace.
    #[serde(deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub into_ns: Option<String>,
    /// Moves the objects of some namespaces to others, each written as FROM=TO.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub map_ns: Vec<String>,
    /// Flags of `kapp deploy`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub raw_options: Vec<String>,
    /// Lists the objects in status.inspect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inspect: Option<RawOptions>,
    /// For the App's deletion.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete: Option<RawOptions>,
}

/// Flags for one of kapp's commands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct RawOptions {
    /// Each as `--name` or `--name=value`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub raw_options: Vec<String>,
}

impl AppSpec {
    /// `cluster`, unless the account takes precedence.
    pub fn remote_cluster(&self) -> Option<&AppCluster> {
        self.cluster.as_ref().filter(|_| self.service_account_name.is_none())
    }

    pub fn sync_period(&self) -> std::time::Duration {
        self.sync_period.unwrap_or_default().max(SYNC_PERIOD).to_std()
    }
}

impl Spec for AppSpec {
    const KIND: &'static ServedKind = &APP;
    type Status = AppStatus;

    fn unsupported(&self) -> Vec<String> {
        let steps = self.template.iter().enumerate().flat_map(|(index, step)| {
            let set = set_fields(&[
                ("cue", step.cue.is_some()),
                ("jsonnet", step.jsonnet.is_some()),
                ("kustomize", step.kustomize.is_some()),
            ]);
            set.into_iter().map(move |name| format!("spec.template[{index}].{name}"))
        });
        steps.collect()
    }
}
