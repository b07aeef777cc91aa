//! How a dialect signs objects and treats what others have done to them.

use std::collections::BTreeMap;

use bowline_manifest::Object;

use crate::{OrphanReason, marks};

/// A label or annotation that counts in any letter case.
#[derive(Clone, Copy, Debug)]
pub struct Flag {
    pub key: &'static str,
    pub value: &'static str,
}

impl Flag {
    pub fn any_on(flags: &[Self], object: &Object) -> bool {
        flags.iter().any(|flag| {
            let values = [object.label(flag.key), object.annotation(flag.key)];
            values.into_iter().flatten().any(|value| value.eq_ignore_ascii_case(flag.value))
        })
    }
}

/// How a dialect signs objects, and which of its users' flags on them the executor honours.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    pub field_manager: &'static str,
    /// Whose fields pass to `field_manager` with the next write, so that what leaves the source leaves the object.
    pub former_managers: &'static [&'static str],
    /// Added to each object. One that has lost them is not deleted.
    pub owner_labels: BTreeMap<&'static str, String>,
    /// Added to each object but hooks. Like the owner labels, they are no part of what units compare.
    pub managed_labels: BTreeMap<&'static str, String>,
    pub managed_annotations: BTreeMap<&'static str, String>,
    /// An existing object that lacks `managed_annotations` is an error, and is not taken.
    pub adopts_only_annotated: bool,
    /// Taking an object that no unit held is `Action::Adopted`, and not a change like any other.
    pub reports_adoption: bool,
    /// An object that is taken in from another tool gets the marks even if its step leaves it alone.
    pub marks_left_objects: bool,
    /// What was let go while pruning was off is deleted by the next run that prunes.
    pub prunes_orphans: bool,
    /// Takes the place of the owner labels on an object that is kept when its unit lets it go.
    pub orphan_label: Option<&'static str>,
    /// On a live object: never delete it.
    pub spares: Option<fn(&Object) -> bool>,
    pub hand_edits: HandEditPolicy,
    pub unknown_fields: UnknownFields,
    pub propagation: Propagation,
    /// On a live object: neither write nor delete it.
    pub hands_off: &'static [Flag],
    /// On a live or desired object: never delete it.
    pub keep: &'static [Flag],
    /// On a live or desired object: recreate it when it cannot be changed, even if it holds data.
    pub recreate: &'static [Flag],
    /// On a live or desired object: leave alone the fields that people added by hand.
    pub merge: &'static [Flag],
    /// Prefixes of the labels and annotations that are instructions to the dialect, and so are never drift.
    pub control_prefixes: &'static [&'static str],
}

impl Conventions {
    /// Whether an orphan is judged again by a run that prunes, like an object that has only just left.
    pub fn reconsiders(&self, reason: OrphanReason) -> bool {
        reason == OrphanReason::Wanted || (self.prunes_orphans && reason == OrphanReason::PruneOff)
    }

    /// Whether a field, as `changed_fields` names it, only says whose the object is.
    pub fn is_signature(&self, field: &str) -> bool {
        let (label, annotation) =
            (field.strip_prefix(".metadata.labels."), field.strip_prefix(".metadata.annotations."));
        label.is_some_and(|key| {
            key == marks::MANAGED || self.owner_labels.contains_key(key) || self.managed_labels.contains_key(key)
        }) || annotation.is_some_and(|key| key == marks::OWNER || self.managed_annotations.contains_key(key))
    }
}

/// What becomes of the fields that people have added by hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HandEditPolicy {
    #[default]
    Undo,
    Keep,
}

/// What becomes of the fields of a manifest that the server's schema lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnknownFields {
    #[default]
    Refuse,
    Drop,
}

/// What becomes of a deleted object's dependents. The names are the server's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Propagation {
    #[default]
    Background,
    Foreground,
    Orphan,
}
