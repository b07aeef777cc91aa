//! Telling which objects of a unit are themselves units or sources.

use bowline_api::app::AppSpec;
use bowline_api::helm::HelmReleaseSpec;
use bowline_api::kluctl::{KLUCTL_DEPLOYMENT, LEGACY_KLUCTL_DEPLOYMENT};
use bowline_api::{APP, HELM_RELEASE, KUSTOMIZATION, KustomizationSpec, ServedKind, Spec};
use bowline_manifest::ObjectId;
use bowline_plan::{Desired, Lineage, Nested};

use crate::kluctl_deployment::Settings;
use crate::{app, flux, helm};

/// `is_watched` says whether this controller serves a resource.
pub fn nested(desired: &Desired, is_watched: impl Fn(&ObjectId) -> bool) -> Option<Nested> {
    match ServedKind::of(&desired.id).filter(|_| is_watched(&desired.id)) {
        Some(kind) if kind.is_source() => Some(Nested::Source),
        Some(kind) => Some(Nested::Unit(lineage(kind, desired))),
        None => is_unit(&desired.id).then_some(Nested::Elsewhere),
    }
}

pub(crate) fn is_unit(id: &ObjectId) -> bool {
    ServedKind::of(id).is_some_and(|kind| !kind.is_source())
}

fn lineage(kind: &ServedKind, Desired { id, object, .. }: &Desired) -> Option<Lineage> {
    match *kind {
        KUSTOMIZATION => Some(flux::lineage(&id.namespace, &KustomizationSpec::decode(object).ok()?)),
        HELM_RELEASE => helm::lineage(id, &HelmReleaseSpec::decode(object).ok()?),
        APP => app::lineage(id, &AppSpec::decode(object).ok()?),
        KLUCTL_DEPLOYMENT | LEGACY_KLUCTL_DEPLOYMENT => Some(Settings::read(object).ok()?.source.lineage(id)),
        _ => None,
    }
}
