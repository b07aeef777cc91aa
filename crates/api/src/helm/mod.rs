//! Flux's `HelmRelease`.

mod actions;
mod inputs;
mod status;

use std::ops::Not;
use std::time;

use bowline_manifest::{Digest, ObjectId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::actions::*;
pub use self::inputs::*;
pub use self::status::*;
use crate::decode::non_empty;
use crate::kinds::SOURCE_GROUP;
use crate::schema::AnyJson;
use crate::{CommonMetadata, Dependency, Duration, HealthCheckExpr, IgnoreRule, KubeConfig, ServedKind, Spec};

pub const HELM_RELEASE: ServedKind = ServedKind {
    group: "helm.toolkit.fluxcd.io",
    kind: "HelmRelease",
    plural: "helmreleases",
    short_names: &["hr"],
    categories: &["all", "fluxcd", "fluxcd-appliers"],
    storage_version: "v2",
    served_versions: &["v2", "v2beta2", "v2beta1"],
};

const DEFAULT_TIMEOUT: time::Duration = time::Duration::from_secs(300);
/// Helm's limit.
const MAX_RELEASE_NAME: usize = 53;

/// A Helm chart, to be installed and kept upgraded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmReleaseSpec {
    /// The chart, for which a HelmChart is made. Set this or chartRef.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart: Option<ChartTemplate>,
    /// A source that holds the chart. Set this or chart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart_ref: Option<ChartRef>,
    /// The longest time between two runs.
    pub interval: Duration,
    /// The time allowed for each hook, and for the objects to become healthy; 5m by default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Stops all runs until it is unset.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub suspend: bool,
    /// The release's name; by default this resource's, after the target namespace if one is set.
    #[schemars(length(min = 1, max = 53))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub release_name: Option<String>,
    /// The release's namespace; by default this resource's.
    #[schemars(length(min = 1, max = 63))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub target_namespace: Option<String>,
    /// The namespace of Helm's release records; by default this resource's.
    #[schemars(length(min = 1, max = 63))]
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub storage_namespace: Option<String>,
    /// How many release records to keep; 5 by default, and 0 for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_history: Option<u32>,
    /// The HelmReleases that must be ready before this one is installed or upgraded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Dependency>,
    /// The ServiceAccount to act as.
    #[serde(default, deserialize_with = "non_empty", skip_serializing_if = "Option::is_none")]
    pub service_account_name: Option<String>,
    /// The cluster to deploy to, if not this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kube_config: Option<KubeConfig>,
    /// Has no effect: kinds that a hook defines are found either way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub persistent_client: Option<bool>,
    /// Values for the chart. They win over valuesFrom.
    #[schemars(with = "Option<AnyJson>")]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Value>,
    /// Secrets and ConfigMaps with values; later ones win.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values_from: Vec<ValuesRef>,
    /// Labels and annotations for every object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub common_metadata: Option<CommonMetadata>,
    /// Changes to make to the chart's output, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub post_renderers: Vec<PostRenderer>,
    /// Whether post-renderers see the hooks: with the rest (combined, the default), apart (separate) or not (nohooks).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub post_render_strategy: Option<PostRenderStrategy>,
    /// Has no effect: health is judged by the same rules under both names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wait_strategy: Option<WaitStrategy>,
    /// Rules that judge the health of custom kinds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub health_check_exprs: Vec<HealthCheckExpr>,
    /// What to do when an object no longer matches the release.
    #[serde(default, skip_serializing_if = "is_default")]
    pub drift_detection: DriftDetection,
    /// How to install.
    #[serde(default, skip_serializing_if = "is_default")]
    pub install: Install,
    /// How to upgrade.
    #[serde(default, skip_serializing_if = "is_default")]
    pub upgrade: Upgrade,
    /// How to roll back.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rollback: Rollback,
    /// Whether and how to run the chart's tests.
    #[serde(default, skip_serializing_if = "is_default")]
    pub test: Test,
    /// How to uninstall.
    #[serde(default, skip_serializing_if = "is_default")]
    pub uninstall: Uninstall,
}

/// What to do when an object no longer matches the release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DriftDetection {
    /// Repair it (enabled), report it (warn) or leave it (disabled, the default).
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: DriftMode,
    /// Fields whose changes are not drift.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<IgnoreRule>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DriftMode {
    Enabled,
    Warn,
    #[default]
    Disabled,
}

/// One of Helm's ways to wait.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitStrategy {
    /// The name of the way.
    pub name: WaitStrategyName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WaitStrategyName {
    Poller,
    Legacy,
}

impl HelmReleaseSpec {
    /// The name under which Helm knows the release of the resource `unit`.
    pub fn release_name(&self, unit: &ObjectId) -> String {
        let name = match (&self.release_name, &self.target_namespace) {
            (Some(name), _) => name.clone(),
            (None, Some(namespace)) => format!("{namespace}-{}", unit.name),
            (None, None) => unit.name.clone(),
        };
        if name.len() <= MAX_RELEASE_NAME {
            return name;
        }
        let start = |text: &str, length| text.chars().take(length).collect::<String>();
        format!("{}-{}", start(&name, 40), start(&Digest::of(&name).to_hex(), 12))
    }

    /// The source that offers the chart: the one named, or the HelmChart made for the resource `unit`.
    pub fn chart_source(&self, unit: &ObjectId) -> Option<ObjectId> {
        let (kind, namespace, name) = match (&self.chart, &self.chart_ref) {
            (Some(chart), None) => {
                ("HelmChart", &chart.spec.source_ref.namespace, format!("{}-{}", unit.namespace, unit.name))
            }
            (None, Some(reference)) => (reference.kind.as_str(), &reference.namespace, reference.name.clone()),
            _ => return None,
        };
        Some(ObjectId::new(SOURCE_GROUP, kind, namespace.as_ref().unwrap_or(&unit.namespace), name))
    }

    /// The time allowed for an action, given that action's own setting.
    pub fn timeout(&self, own: Option<Duration>) -> time::Duration {
        own.or(self.timeout).map_or(DEFAULT_TIMEOUT, Duration::to_std)
    }
}

impl Spec for HelmReleaseSpec {
    const KIND: &'static ServedKind = &HELM_RELEASE;
    type Status = HelmReleaseStatus;

    fn unsupported(&self) -> Vec<String> {
        let has_config_map = self.kube_config.as_ref().is_some_and(|it| it.config_map_ref.is_some());
        crate::decode::set_fields(&[("spec.kubeConfig.configMapRef", has_config_map)])
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_is_named_as_flux_names_it() {
        let named = |target: Option<&str>, name: &str| {
            let spec = HelmReleaseSpec { target_namespace: target.map(Into::into), ..HelmReleaseSpec::default() };
            spec.release_name(&HELM_RELEASE.id("flux-system", name))
        };
        assert_eq!((named(None, "web"), named(Some("prod"), "web")), ("web".into(), "prod-web".into()));
        assert_eq!(
            named(Some("a-very-lengthy-target-namespace"), "with-a-nice-object-name"),
            "a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3"
        );
    }
}
