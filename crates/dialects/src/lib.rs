//! What each kind of unit means: decide, render, lower and report.

mod conditions;
mod event;
pub mod flux;
mod wording;

pub use conditions::Conditions;
pub use event::{Event, Severity};
