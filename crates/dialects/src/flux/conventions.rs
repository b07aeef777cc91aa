//! The labels, field manager and per-object flags by which Flux's users know its objects.

use std::collections::BTreeMap;

use bowline_api::{KustomizationSpec, names};
use bowline_manifest::TreePath;
use bowline_plan::{Conventions, Flag, Lineage, UnitId};

const RECONCILE_DISABLED: Flag = Flag { key: "kustomize.toolkit.fluxcd.io/reconcile", value: "disabled" };
const PRUNE_DISABLED: Flag = Flag { key: "kustomize.toolkit.fluxcd.io/prune", value: "disabled" };
const FORCE: Flag = Flag { key: "kustomize.toolkit.fluxcd.io/force", value: "enabled" };
const SSA_IGNORE: Flag = ssa("Ignore");

pub(super) const HANDS_OFF: &[Flag] = &[RECONCILE_DISABLED, SSA_IGNORE];
pub(super) const IF_NOT_PRESENT: &[Flag] = &[ssa("IfNotPresent")];

const fn ssa(value: &'static str) -> Flag {
    Flag { key: "kustomize.toolkit.fluxcd.io/ssa", value }
}

pub fn owner_labels(unit: &UnitId) -> BTreeMap<&'static str, String> {
    [(names::OWNER_NAME, unit.name.clone()), (names::OWNER_NAMESPACE, unit.namespace.clone())].into()
}

pub(super) fn conventions(unit: &UnitId) -> Conventions {
    Conventions {
        field_manager: "kustomize-controller",
        owner_labels: owner_labels(unit),
        hands_off: HANDS_OFF,
        keep: &[PRUNE_DISABLED, RECONCILE_DISABLED, SSA_IGNORE],
        recreate: &[FORCE],
        merge: const { &[ssa("Merge")] },
        control_prefixes: &["kustomize.toolkit.fluxcd.io/", "reconcile.fluxcd.io/"],
        ..Conventions::default()
    }
}

/// `spec.path` within the source. As in Flux, `..` stops at the root.
pub(super) fn folder(path: Option<&str>) -> TreePath {
    path.unwrap_or_default().split('/').fold(TreePath::root(), |path, segment| path.join(segment).unwrap_or(path))
}

pub fn lineage(namespace: &str, spec: &KustomizationSpec) -> Lineage {
    Lineage { source: spec.source_ref.id(namespace), path: folder(spec.path.as_deref()).as_str().to_owned() }
}
