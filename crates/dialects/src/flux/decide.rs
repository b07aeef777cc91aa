//! What a Kustomization's resource asks for.

use bowline_api::{DecodeError, Finalization, KUSTOMIZATION, KustomizationSpec, Spec};
use bowline_manifest::Object;
use bowline_plan::health::HealthRules;
use serde_json::Value;

use super::{IgnoredFields, Refusal, Requirement, compile_health, compile_requirements, served_dependencies};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Deploy,
    /// Suspended: it still says what it wants, and changes nothing.
    Rest,
    Remove(Finalization),
}

/// `spec` is `None` when it cannot be read.
pub fn decide(resource: &Object, spec: Option<&KustomizationSpec>) -> Decision {
    // The cluster that such a spec means is not known.
    let is_ours_to_delete =
        |spec: &&KustomizationSpec| spec.kube_config.as_ref().is_none_or(|it| it.secret_ref.is_some());
    if resource.is_terminating() {
        Decision::Remove(spec.filter(is_ours_to_delete).map_or(Finalization::Orphan, KustomizationSpec::finalization))
    } else if resource.json()["spec"]["suspend"] == true {
        Decision::Rest
    } else {
        Decision::Deploy
    }
}

/// The parts of a resource that must be compiled before it can be deployed.
pub struct Settings {
    pub(super) health: HealthRules,
    pub(super) ignored: IgnoredFields,
    pub requirements: Vec<Requirement>,
}

impl Settings {
    pub fn compile(resource: &Object, spec: &KustomizationSpec) -> Result<Self, Refusal> {
        let fields = spec.unsupported();
        if !fields.is_empty() {
            return Err(DecodeError::Unsupported { fields }.into());
        }
        Ok(Self {
            requirements: compile_requirements(resource, &KUSTOMIZATION, &spec.depends_on)?,
            health: compile_health(&spec.health_check_exprs)?,
            ignored: IgnoredFields::compile("spec.ignore", &spec.ignore)?,
        })
    }
}

/// The spec without the fields that cannot change what is rendered. A broken unit whose `dependsOn` is edited has not
/// thereby become a place that objects may have moved to.
pub fn render_inputs(resource: &Object) -> Value {
    const NOT_INPUTS: [&str; 12] = [
        "deletionPolicy",
        "dependsOn",
        "force",
        "healthCheckExprs",
        "healthChecks",
        "ignore",
        "interval",
        "prune",
        "retryInterval",
        "suspend",
        "timeout",
        "wait",
    ];
    spec_without(resource, &NOT_INPUTS)
}

pub(crate) fn spec_without(resource: &Object, left_out: &[&str]) -> Value {
    let fields = resource.json()["spec"].as_object().into_iter().flatten();
    fields
        .filter(|(key, _)| !left_out.contains(&key.as_str()))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

/// The served resources that this one depends on, as far as they can be read.
pub fn dependencies(resource: &Object, spec: &KustomizationSpec) -> Vec<bowline_manifest::ObjectId> {
    served_dependencies(resource, &KUSTOMIZATION, &spec.depends_on)
}
