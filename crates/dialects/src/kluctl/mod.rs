//! How Kluctl deploys a rendered target, for the command line and the controller alike.

mod annotations;
mod conflicts;
mod conventions;
mod deployment;
mod diff;
mod hooks;
mod identity;
mod leftovers;
mod lower;
mod readiness;
mod realm;
mod report;
mod result;
mod rollout;
mod validation;

pub use conventions::FIELD_MANAGER;
pub use deployment::Deployment;
pub use diff::{ChangeKind, DiffOptions, FieldChange};
pub use identity::Identity;
pub use leftovers::Leftovers;
pub use lower::{Command, Lowering, OnError, Options, lower_removal};
pub(crate) use readiness::Readiness;
pub use realm::{Realm, Service};
pub use report::Reporter;
pub use result::{CommandResult, Counts, ObjectResult, Reference, Remark, Stage};
pub use validation::{Note, Validation};
