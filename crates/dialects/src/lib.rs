//! What each kind of unit means: decide, render, lower and report.

pub mod app;
mod conditions;
mod event;
pub mod feed;
mod findings;
pub mod flux;
mod health;
pub mod helm;
pub mod kapp;
pub mod kluctl;
pub mod kluctl_deployment;
mod nested;
pub mod rollback;
mod wording;

pub use conditions::Conditions;
pub use event::{Event, Severity};
pub use health::health_rules;
pub use nested::nested;
