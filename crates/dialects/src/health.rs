//! The rules by which a unit judges its objects, as far as its resource tells them.

use std::sync::Arc;

use bowline_api::helm::HelmReleaseSpec;
use bowline_api::kluctl::{KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT};
use bowline_api::{HELM_RELEASE, KUSTOMIZATION, KustomizationSpec, ServedKind, Spec};
use bowline_manifest::Object;
use bowline_plan::health::HealthRules;

use crate::flux::compile_health;
use crate::kluctl::Readiness;

/// The built-in ones stand in for those of a spec that is refused, and for an App's, which are in its render.
pub fn health_rules(unit: &Object) -> HealthRules {
    let expressions = match ServedKind::of(&unit.id()) {
        Some(&KUSTOMIZATION) => KustomizationSpec::decode(unit).ok().map(|spec| spec.health_check_exprs),
        Some(&HELM_RELEASE) => HelmReleaseSpec::decode(unit).ok().map(|spec| spec.health_check_exprs),
        Some(&(KLUCTL_DEPLOYMENT | LEGACY_KLUCTL_DEPLOYMENT)) => return HealthRules::judged_by(Arc::new(Readiness)),
        _ => None,
    };
    expressions.and_then(|expressions| compile_health(&expressions).ok()).unwrap_or_default()
}
