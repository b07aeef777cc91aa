//! The long-running controller: a task for each resource, the dependencies between them, status and HTTP.

mod app;
mod events;
mod helm_release;
mod http;
mod hub;
pub mod kapp;
mod kluctl;
mod kustomization;
mod mailbox;
mod mirror;
mod schedule;
mod source;
mod start;
mod status;
mod tenancy;
mod unit;

pub use start::{Options, StartError, run};
pub use tenancy::Tenancy;
