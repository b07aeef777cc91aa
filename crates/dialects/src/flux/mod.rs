//! Flux's `Kustomization`.

mod advice;
mod conventions;
mod decide;
mod gates;
mod lower;
mod readiness;
mod render;
mod report;

pub use advice::{missing_entries, replica_fights};
pub use conventions::{lineage, owner_labels};
pub use decide::{Decision, Refusal, Settings, decide, dependencies, render_inputs};
pub use gates::{FeatureGates, Gate, GateError};
pub use lower::{lower, lower_removal};
pub use readiness::{Requirement, Subject, is_ready, is_stalled, is_usable};
pub use render::{RenderError, Rendered, render};
pub use report::{Pass, Problem, Ran, Verdict, interrupted_events, report};
