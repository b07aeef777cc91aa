//! What a HelmRelease's resource asks for.

use std::collections::BTreeMap;
use std::fmt;

use bowline_api::helm::{HelmReleaseSpec, HelmReleaseStatus};
use bowline_api::{DecodeError, HELM_RELEASE, Spec};
use bowline_manifest::{Object, ObjectId};
use bowline_plan::health::HealthRules;
use bowline_plan::{Lineage, UnitId};

use crate::flux::{self, IgnoredFields, Refusal, Requirement};

/// What the controller's feature gates make of the fields that a resource leaves out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Defaults {
    /// Post-renderers do not see hooks, and unknown fields are dropped.
    pub as_in_helm_3: bool,
    pub retry_on_failure: bool,
    /// A chart's version does not get its artifact's digest.
    pub plain_chart_versions: bool,
}

/// Which release a resource stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub name: String,
    pub namespace: String,
    pub storage_namespace: String,
}

impl Release {
    pub fn of(unit: &UnitId, spec: &HelmReleaseSpec) -> Self {
        let or_own = |namespace: &Option<String>| namespace.clone().unwrap_or_else(|| unit.namespace.clone());
        Self {
            name: spec.release_name(unit),
            namespace: or_own(&spec.target_namespace),
            storage_namespace: or_own(&spec.storage_namespace),
        }
    }

    /// The release that was last made for the resource, whatever its spec says now.
    pub fn reported(status: &HelmReleaseStatus) -> Option<Self> {
        let (newest, storage_namespace) = (status.history.first()?, status.storage_namespace.clone()?);
        Some(Self { name: newest.name.clone(), namespace: newest.namespace.clone(), storage_namespace })
    }

    /// Whether the two have one series of records.
    pub fn is_stored_with(&self, other: &Self) -> bool {
        (&self.name, &self.storage_namespace) == (&other.name, &other.storage_namespace)
    }

    /// Selects the release's records among Secrets.
    pub fn selector(&self) -> String {
        format!("owner=helm,name={}", self.name)
    }

    pub fn record_id(&self, number: u32) -> ObjectId {
        ObjectId::new("", "Secret", &self.storage_namespace, format!("sh.helm.release.v1.{}.v{number}", self.name))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// A spec that can be acted on, with the parts that must be compiled.
pub struct Settings {
    pub unit: UnitId,
    pub spec: HelmReleaseSpec,
    pub release: Release,
    /// The source that offers the chart.
    pub source: ObjectId,
    pub requirements: Vec<Requirement>,
    pub(super) defaults: Defaults,
    pub(super) health: HealthRules,
    pub(super) ignored: IgnoredFields,
}

impl Settings {
    pub fn compile(resource: &Object, defaults: Defaults) -> Result<Self, Refusal> {
        let (unit, spec) = (resource.id(), HelmReleaseSpec::decode(resource)?);
        let fields = spec.unsupported();
        if !fields.is_empty() {
            return Err(DecodeError::Unsupported { fields }.into());
        }
        let source =
            spec.chart_source(&unit).ok_or_else(|| Refusal::invalid("spec", "set either chart or chartRef"))?;
        let release = Release::of(&unit, &spec);
        if !release.name.split('.').all(is_dns_label) {
            let cause = format!("{:?} is not a valid name; use lower-case letters, digits, - and .", release.name);
            return Err(Refusal::invalid("spec.releaseName", cause));
        }
        if spec.values.as_ref().is_some_and(|values| !values.is_object()) {
            return Err(Refusal::invalid("spec.values", "it must be a mapping"));
        }
        Ok(Self {
            requirements: flux::compile_requirements(resource, &HELM_RELEASE, &spec.depends_on)?,
            health: flux::compile_health(&spec.health_check_exprs)?,
            ignored: IgnoredFields::compile("spec.driftDetection.ignore", &spec.drift_detection.ignore)?,
            unit,
            spec,
            release,
            source,
            defaults,
        })
    }
}

fn is_dns_label(text: &str) -> bool {
    text.trim_matches('-') == text
        && !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
}

pub fn owner_labels(unit: &UnitId) -> BTreeMap<&'static str, String> {
    [("helm.toolkit.fluxcd.io/name", unit.name.clone()), ("helm.toolkit.fluxcd.io/namespace", unit.namespace.clone())]
        .into()
}

pub fn lineage(unit: &UnitId, spec: &HelmReleaseSpec) -> Option<Lineage> {
    Some(Lineage { source: spec.chart_source(unit)?, path: String::new() })
}

/// The served resources that this one depends on, as far as they can be read.
pub fn dependencies(resource: &Object, spec: &HelmReleaseSpec) -> Vec<ObjectId> {
    flux::served_dependencies(resource, &HELM_RELEASE, &spec.depends_on)
}
