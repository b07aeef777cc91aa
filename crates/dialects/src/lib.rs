//! What each kind of unit means: decide, render, lower and report.

mod conditions;
mod event;
mod findings;
pub mod flux;
pub mod helm;
mod wording;

pub use conditions::Conditions;
pub use event::{Event, Severity};
