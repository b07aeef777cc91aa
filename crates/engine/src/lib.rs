//! The executor that runs every unit's step graph, and the real `Host`.
//!
//! It alone calls the guards, keeps the ledgers and writes to the cluster, and it knows no dialect.

mod account;
mod engine;
mod recovery;
mod render;
mod run;
mod tracker;
mod unit;

pub use account::LedgerError;
pub use engine::{Engine, Options, Started};
pub use recovery::Traces;
pub use render::{Render, RenderCache, RenderRequest};
pub use run::{Depth, RunOptions};
pub use unit::Unit;
