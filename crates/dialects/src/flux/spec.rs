//! The parts of a spec that Kustomizations and HelmReleases have in common, compiled.

use bowline_api::names::reason::{INVALID_SPEC, UNSUPPORTED};
use bowline_api::{DecodeError, Dependency, HealthCheckExpr, IgnoreRule, ServedKind};
use bowline_expr::Predicate;
use bowline_kustomize::ObjectSelector;
use bowline_manifest::{Object, ObjectId, split_api_version};
use bowline_plan::health::{CustomHealth, HealthRules};
use bowline_plan::marks;

use super::{Requirement, Subject};

const INVALID_CEL: &str = "InvalidCELExpression";

/// Why a resource cannot be acted on until it is changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn invalid(field: &str, cause: impl std::fmt::Display) -> Self {
        Self::new(INVALID_SPEC, field, cause)
    }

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

pub(crate) fn compile_health(expressions: &[HealthCheckExpr]) -> Result<HealthRules, Refusal> {
    let rules = expressions.iter().map(|rule| CustomHealth {
        group: split_api_version(&rule.api_version).0.to_owned(),
        kind: rule.kind.clone(),
        current: rule.current.clone(),
        in_progress: rule.in_progress.clone(),
        failed: rule.failed.clone(),
    });
    HealthRules::compile(rules).map_err(|error| Refusal::new(INVALID_CEL, "spec.healthCheckExprs", error))
}

/// `depends_on` names resources of the resource's own `kind`; its annotation may add others.
pub(crate) fn compile_requirements(
    resource: &Object,
    kind: &ServedKind,
    depends_on: &[Dependency],
) -> Result<Vec<Requirement>, Refusal> {
    let mut requirements = Vec::new();
    for dependency in depends_on {
        let test = dependency.ready_expr.as_deref().map(Predicate::compile).transpose();
        let field = format!("the readyExpr for the dependency {}", dependency.name);
        requirements.push(Requirement {
            subject: Subject::Known(dependency.id(kind, resource.namespace())),
            test: test.map_err(|error| Refusal::new(INVALID_CEL, &field, error))?,
        });
    }
    for subject in annotated(resource) {
        let subject = subject.map_err(|cause| Refusal::invalid(marks::DEPENDS_ON, cause))?;
        requirements.push(Requirement { subject, test: None });
    }
    Ok(requirements)
}

pub(crate) fn served_dependencies(resource: &Object, kind: &ServedKind, depends_on: &[Dependency]) -> Vec<ObjectId> {
    let annotated = annotated(resource).filter_map(|subject| match subject {
        Ok(Subject::Known(id)) => Some(id),
        _ => None,
    });
    depends_on.iter().map(|dependency| dependency.id(kind, resource.namespace())).chain(annotated).collect()
}

fn annotated(resource: &Object) -> impl Iterator<Item = Result<Subject, String>> {
    let words = resource.annotation(marks::DEPENDS_ON).unwrap_or_default().split(',').map(str::trim);
    words.filter(|word| !word.is_empty()).map(|word| Subject::parse(word, resource.namespace()))
}

/// JSON pointers to the fields that are left to others, each list with the objects that it is for.
pub(crate) struct IgnoredFields(Vec<(Option<ObjectSelector>, Vec<String>)>);

impl IgnoredFields {
    pub(crate) fn compile(field: &str, rules: &[IgnoreRule]) -> Result<Self, Refusal> {
        let compile = |rule: &IgnoreRule| {
            if let Some(path) = rule.paths.iter().find(|path| !path.is_empty() && !path.starts_with('/')) {
                return Err(format!("{path:?} is not a JSON pointer; write it like /spec/replicas"));
            }
            let selector = rule.target.as_ref().map(|it| {
                let patterns = [&it.group, &it.version, &it.kind, &it.name, &it.namespace].map(text);
                ObjectSelector::new(patterns, text(&it.label_selector), text(&it.annotation_selector))
            });
            Ok((selector.transpose().map_err(|error| error.to_string())?, rule.paths.clone()))
        };
        rules.iter().map(compile).collect::<Result<_, _>>().map(Self).map_err(|cause| Refusal::invalid(field, cause))
    }

    pub(crate) fn of(&self, object: &Object) -> Vec<String> {
        let rules = self.0.iter().filter(|(selector, _)| selector.as_ref().is_none_or(|it| it.matches(object)));
        rules.flat_map(|(_, paths)| paths.iter().cloned()).collect()
    }
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}
