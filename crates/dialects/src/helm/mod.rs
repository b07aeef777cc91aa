//! Flux's `HelmRelease`.

mod chart_files;
mod chart_template;
mod contents;
mod decide;
mod definitions;
mod goal;
mod hooks;
mod lower;
mod post_render;
mod progress;
mod record;
mod render;
mod report;
mod settings;
mod values;

pub use chart_template::{helm_chart, is_chart_of};
pub use contents::{Contents, PackedContents, Unplaced};
pub use decide::{Decision, Facts, Rest, decide, has_retries_left};
pub use definitions::staleness;
pub use goal::{Goal, Offered};
pub use lower::{Change, Lowering, MANAGED_BY_HELM, Operation, bookkeeping, lower_leftovers};
pub use progress::{Done, Progress, made_by};
pub use record::{Record, Revision, Status};
pub use render::{Draft, render};
pub use report::{Pass, Upkeep, Verdict, change_events, failure, not_attempted, report};
pub use settings::{Defaults, Release, Settings, dependencies, lineage, owner_labels};
pub(crate) use values::mark_leaves;
