//! What a Kustomization's resource asks for.

use bowline_api::names::reason::UNSUPPORTED;
use bowline_api::{DecodeError, Finalization, IgnoreRule, KustomizationSpec, Spec};
use bowline_expr::Predicate;
use bowline_kustomize::ObjectSelector;
use bowline_manifest::{Object, split_api_version};
use bowline_plan::health::{CustomHealth, HealthRules};
use bowline_plan::marks;
use serde_json::Value;

use super::{Requirement, Subject};

const INVALID_CEL: &str = "InvalidCELExpression";
const INVALID_SPEC: &str = "InvalidSpec";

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

/// Why a resource cannot be acted on until it is changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: &'static str,
    pub message: String,
}

impl Refusal {
    fn new(reason: &'static str, field: &str, cause: impl std::fmt::Display) -> Self {
        Self { reason, message: format!("{field}: {cause}") }
    }
}

impl From<DecodeError> for Refusal {
    fn from(error: DecodeError) -> Self {
        let reason = if matches!(error, DecodeError::Unsupported { .. }) { UNSUPPORTED } else { INVALID_SPEC };
        Self { reason, message: error.to_string() }
    }
}

/// The parts of a resource that must be compiled before it can be deployed.
pub struct Settings {
    pub(super) health: HealthRules,
    pub(super) ignore: Vec<(Option<ObjectSelector>, Vec<String>)>,
    pub requirements: Vec<Requirement>,
}

impl Settings {
    pub fn compile(resource: &Object, spec: &KustomizationSpec) -> Result<Self, Refusal> {
        let fields = spec.unsupported();
        if !fields.is_empty() {
            return Err(DecodeError::Unsupported { fields }.into());
        }
        let rules = spec.health_check_exprs.iter().map(|rule| CustomHealth {
            group: split_api_version(&rule.api_version).0.to_owned(),
            kind: rule.kind.clone(),
            current: rule.current.clone(),
            in_progress: rule.in_progress.clone(),
            failed: rule.failed.clone(),
        });
        let mut requirements = Vec::new();
        for dependency in &spec.depends_on {
            let test = dependency.ready_expr.as_deref().map(Predicate::compile).transpose();
            let field = format!("the readyExpr for the dependency {}", dependency.name);
            requirements.push(Requirement {
                subject: Subject::Known(dependency.id(resource.namespace())),
                test: test.map_err(|error| Refusal::new(INVALID_CEL, &field, error))?,
            });
        }
        for subject in annotated(resource) {
            let subject = subject.map_err(|cause| Refusal::new(INVALID_SPEC, marks::DEPENDS_ON, cause))?;
            requirements.push(Requirement { subject, test: None });
        }
        Ok(Self {
            health: HealthRules::compile(rules).map_err(|it| Refusal::new(INVALID_CEL, "spec.healthCheckExprs", it))?,
            ignore: spec.ignore.iter().map(compile_ignore).collect::<Result<_, _>>()?,
            requirements,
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
    let fields = resource.json()["spec"].as_object().into_iter().flatten();
    fields
        .filter(|(key, _)| !NOT_INPUTS.contains(&key.as_str()))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

/// The served resources that this one depends on, as far as they can be read.
pub fn dependencies(resource: &Object, spec: &KustomizationSpec) -> Vec<bowline_manifest::ObjectId> {
    let annotated = annotated(resource).filter_map(|subject| match subject {
        Ok(Subject::Known(id)) => Some(id),
        _ => None,
    });
    spec.depends_on.iter().map(|dependency| dependency.id(resource.namespace())).chain(annotated).collect()
}

fn annotated(resource: &Object) -> impl Iterator<Item = Result<Subject, String>> {
    let words = resource.annotation(marks::DEPENDS_ON).unwrap_or_default().split(',').map(str::trim);
    words.filter(|word| !word.is_empty()).map(|word| Subject::parse(word, resource.namespace()))
}

fn compile_ignore(rule: &IgnoreRule) -> Result<(Option<ObjectSelector>, Vec<String>), Refusal> {
    let refuse = |cause: String| Refusal::new(INVALID_SPEC, "spec.ignore", cause);
    if let Some(path) = rule.paths.iter().find(|path| !path.is_empty() && !path.starts_with('/')) {
        return Err(refuse(format!("{path:?} is not a JSON pointer; write it like /spec/replicas")));
    }
    let selector = rule.target.as_ref().map(|it| {
        let patterns = [&it.group, &it.version, &it.kind, &it.name, &it.namespace].map(text);
        ObjectSelector::new(patterns, text(&it.label_selector), text(&it.annotation_selector))
    });
    Ok((selector.transpose().map_err(|error| refuse(error.to_string()))?, rule.paths.clone()))
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}
