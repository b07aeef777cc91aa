//! The field manager and per-object flags by which Kluctl's users know its objects.

use bowline_manifest::Object;
use bowline_plan::{Conventions, Flag, HandEditPolicy};

use super::annotations::{FORCE_MANAGED, SKIP_DELETE, is_on};

pub const FIELD_MANAGER: &str = "kluctl";

pub(super) const KEEP: &[Flag] = &[
    Flag { key: SKIP_DELETE, value: "true" },
    Flag { key: SKIP_DELETE, value: "t" },
    Flag { key: SKIP_DELETE, value: "1" },
    Flag { key: "helm.sh/resource-policy", value: "keep" },
];

pub(super) fn conventions() -> Conventions {
    Conventions {
        field_manager: FIELD_MANAGER,
        former_managers: &[FIELD_MANAGER],
        hand_edits: HandEditPolicy::Keep,
        keep: KEEP,
        spares: Some(has_other_owner),
        prunes_orphans: true,
        control_prefixes: &["kluctl.io/request-", "reconcile.fluxcd.io/", "deploy.flux.kluctl.io/"],
        ..Conventions::default()
    }
}

/// Whether the object belongs to another object, and so goes with that one and not by a prune.
pub(super) fn has_other_owner(live: &Object) -> bool {
    let owners = live.json()["metadata"]["ownerReferences"].as_array();
    owners.is_some_and(|owners| !owners.is_empty()) && !is_on(live, FORCE_MANAGED)
}
