//! The `KluctlDeployment` resource of both groups. What is done with a project's objects is in [`crate::kluctl`].

mod decide;
mod record;
mod report;
mod request;
mod results;
mod settings;
mod source;
mod standing;

pub use decide::{Decision, Deployed, Facts, Goal, Pending, decide};
pub use record::Renewal;
pub use report::{Report, Verdict};
pub use request::Asked;
pub use settings::{Group, Settings, dependencies, disposal, render_inputs};
pub use source::{Credential, Source, has_read};
pub use standing::{Run, has_given_up};
