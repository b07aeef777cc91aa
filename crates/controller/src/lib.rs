//! The long-running controller: a task for each resource, the dependencies between them, status and HTTP.

pub mod adoption;
mod app;
mod decoded;
mod event_queue;
mod events;
mod helm_release;
mod http;
mod hub;
pub mod kapp;
mod kluctl;
mod kustomization;
mod lead;
mod lease;
mod mailbox;
mod metrics;
mod mirror;
mod notify;
mod peers;
pub mod permissions;
pub mod preview;
pub mod rivals;
mod schedule;
mod shard;
mod source;
mod start;
mod status;
mod streamed;
mod tenancy;
mod turns;
mod unit;

pub use lead::{Election, run};
pub use lease::{Holder, Lease};
pub use shard::Shard;
pub use start::{Options, StartError};
pub use tenancy::Tenancy;
