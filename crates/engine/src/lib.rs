//! The executor that runs every unit's step graph, and the real `Host`.
//!
//! It alone calls the guards, keeps the ledgers and writes to the cluster, and it knows no dialect.

mod account;
mod apis;
mod engine;
mod link;
mod recovery;
mod render;
mod rights;
mod run;
mod tracker;
mod unit;

pub use account::LedgerError;
pub use apis::Apis;
pub use engine::{Engine, Mode, Options, Started};
pub use link::AccessError;
pub use recovery::Traces;
pub use render::{Computed, Memo, Render, RenderCache, RenderRequest, namespaced_kinds};
pub use run::{Depth, RunOptions, Sealing};
pub use tracker::ConfigWatch;
pub use unit::{Found, Search, Unit, read_all};
