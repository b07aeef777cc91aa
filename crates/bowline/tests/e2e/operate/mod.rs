//! Running the controller in production: installing it, finding it, failing over, and observing it.

mod bootstrap;
mod failover;
mod finding;
mod image;
mod install;
mod notify;
mod observing;
mod shards;
