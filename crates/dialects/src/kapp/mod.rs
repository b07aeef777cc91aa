//! What kapp does with objects, for an App and for `bowline kapp`.
//!
//! `place` settles identities, `Placed::reads` says which live objects matter, and `lower` makes the graph.

mod compare;
mod config;
mod deploy;
mod filter;
mod flags;
mod input;
mod labels;
mod names;
mod options;
mod order;
mod place;
mod ready;
mod rebase;
mod remove;
mod rules;
mod state;
mod steps;
mod strategy;
mod table;
#[cfg(test)]
mod tests;
mod versions;
mod view;

use std::collections::HashMap;

use bowline_manifest::{Digest, Object, ObjectId};
use bowline_plan::Ledger;
use jiff::Timestamp;

pub use self::compare::take_over_states;
pub use self::deploy::{Deployment, lower};
pub use self::flags::{Command, FLAGS, Flag};
pub use self::input::{objects_of, read};
pub use self::names::{APP_LABEL, IS_APP_LABEL, is_deployed, is_owned_for_deletion};
pub use self::options::{OptionError, Options, View};
pub use self::place::{Placed, place};
pub use self::remove::{Removal, lower_removal, removal_reads};
pub use self::state::{AppState, Records};
pub use self::steps::confirmation;
pub use self::table::Table;
pub use self::view::{Masks, age, inspection, summary};

/// The ledger's note of the app's label value.
pub const LABEL_NOTE: &str = "kappLabel";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct App {
    pub name: String,
    pub former_name: Option<String>,
    /// Where kapp's record of the app is.
    pub namespace: String,
    /// For the objects that name none.
    pub default_namespace: String,
    pub driver: Driver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// The run lasts until all is ready.
    CommandLine,
    /// The run ends by following health.
    Controller,
    /// As `Controller`, and no record of the app is created.
    RemoteController,
}

/// Those of the objects asked for that exist.
pub type Live = HashMap<ObjectId, Object>;

/// What lowering goes by, besides the objects.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub app: &'a App,
    pub options: &'a Options,
    pub ledger: &'a Ledger,
    pub records: &'a Records,
    pub live: &'a Live,
    pub now: Timestamp,
}

/// The value of the app's label. Selectors have it, so it never changes: a new app's follows from the unit's name.
pub fn label(records: &Records, ledger: &Ledger) -> String {
    let known = records.state.as_ref().map(|state| &state.label).or(ledger.notes.get(LABEL_NOTE));
    known.cloned().unwrap_or_else(|| {
        let unit = &ledger.unit;
        let digest = Digest::of_parts([&unit.kind, &unit.namespace, &unit.name]);
        // Nineteen digits, like the time in nanoseconds that kapp uses.
        let digits = digest.as_ref().iter().take(18).map(|byte| char::from(b'0' + byte % 10));
        ['1'].into_iter().chain(digits).collect()
    })
}

pub fn created(object: &Object) -> Option<Timestamp> {
    object.json()["metadata"]["creationTimestamp"].as_str()?.parse().ok()
}
