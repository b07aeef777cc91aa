//! Flux's `Kustomization`, and what its `HelmRelease` shares with it.

mod advice;
mod conventions;
mod decide;
mod gates;
mod lower;
mod readiness;
mod render;
mod report;
mod spec;

pub use advice::{missing_entries, replica_fights};
pub use conventions::{lineage, owner_labels};
pub(crate) use decide::spec_without;
pub use decide::{Decision, Settings, decide, dependencies, render_inputs};
pub use gates::{FeatureGates, Gate, GateError};
pub(crate) use lower::{STAGE_WAIT, await_gone, prune};
pub use lower::{lower, lower_removal};
pub use readiness::{Requirement, Subject, is_ready, is_stalled, is_usable};
pub use render::{RenderError, Rendered, render, without_string_data};
pub(crate) use render::{add_patches, normalize, require_identities};
pub use report::{Pass, Problem, Ran, Verdict, hold_event, interrupted_events, removal_events, report};
pub use spec::Refusal;
pub(crate) use spec::{IgnoredFields, compile_health, compile_requirements, served_dependencies};
