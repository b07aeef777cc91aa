//! What a page may ask for. `assets/types.js` has the same types.

use bowline_manifest::ObjectId;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(tag = "call", rename_all = "camelCase", deny_unknown_fields)]
pub enum Call {
    /// Follows a unit's objects. Without the namespace of its ledger, they are those that its status lists.
    Objects {
        unit: ObjectId,
        ledger: Option<String>,
    },
    /// Follows the events of a resource and its sources.
    Events {
        resource: ObjectId,
    },
    /// Follows what the controller logs about a resource.
    Logs {
        resource: ObjectId,
    },
    /// Compares a unit's objects with its source, once.
    Drift {
        unit: ObjectId,
    },
    Act {
        action: Action,
    },
}

#[derive(Debug, Deserialize)]
#[serde(tag = "verb", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Action {
    Reconcile {
        subject: Subject,
        with_source: bool,
    },
    Suspend {
        subject: Subject,
    },
    Resume {
        subject: Subject,
    },
    /// `seal` is that of the history from which the deploy `to` was chosen.
    RollBack {
        subject: Subject,
        ledger: String,
        seal: String,
        to: u32,
    },
    Approve {
        choice: Choice,
    },
    DeleteOrphans {
        choice: Choice,
    },
    ForgetOrphans {
        choice: Choice,
    },
}

/// The resource that was shown, and no later one of its name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subject {
    pub id: ObjectId,
    pub uid: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LedgerRef {
    pub unit: ObjectId,
    pub namespace: String,
}

/// Some rows of a list of held or orphaned objects.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub ledger: LedgerRef,
    /// Of the whole list, as it was shown.
    pub seal: String,
    /// Positions in that list.
    pub rows: Vec<usize>,
}
