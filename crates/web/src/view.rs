//! All that a page is told. No type here can carry an object's body. `assets/types.js` has the same types.

use bowline_manifest::ObjectId;
use jiff::Timestamp;
use serde::Serialize;

macro_rules! items {
    ($($name:ident),*) => {
        /// What a [`Board`](crate::Board) holds.
        #[derive(Debug, PartialEq, Serialize)]
        #[serde(tag = "is", rename_all = "camelCase")]
        pub enum Item {
            $($name(Box<$name>)),*
        }

        $(impl From<$name> for Item {
            fn from(item: $name) -> Self {
                Self::$name(Box::new(item))
            }
        })*
    };
}

items!(About, Coverage, Resource, Record, Member, Entry, Report, Outcome);

#[derive(Debug, PartialEq, Serialize)]
pub struct About {
    pub context: Option<String>,
    pub server: String,
    pub user: Option<String>,
    /// The only one that is shown.
    pub namespace: Option<String>,
}

/// How far what is shown of one sort of thing can be trusted.
#[derive(Debug, PartialEq, Serialize)]
pub struct Coverage {
    /// A kind, or `ledgers`.
    pub what: String,
    #[serde(flatten)]
    pub sight: Sight,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "sight", content = "detail", rename_all = "camelCase")]
pub enum Sight {
    Loading,
    Live,
    /// Live in this namespace, and forbidden across the cluster.
    Narrowed(String),
    Forbidden(String),
    /// The cluster does not serve the kind.
    Absent,
    /// The watch has failed, and is being retried.
    Down(String),
}

/// A unit or a source.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub id: ObjectId,
    pub uid: String,
    pub is_unit: bool,
    pub state: State,
    pub reason: String,
    pub message: String,
    /// Whether those that depend on it may go ahead.
    pub is_usable: bool,
    pub lacks_source: bool,
    pub is_suspended: bool,
    pub is_rolled_back: bool,
    /// False if another controller makes it.
    pub can_reconcile: bool,
    pub can_suspend: bool,
    pub revision: Option<String>,
    pub created: Option<Timestamp>,
    /// When its readiness last changed.
    pub since: Option<Timestamp>,
    pub parent: Option<ObjectId>,
    pub sources: Vec<ObjectId>,
    pub dependencies: Vec<ObjectId>,
    /// Labels with values, from the spec.
    pub facts: Vec<(&'static str, String)>,
    /// Ways in which the cluster differs from the source, although the unit may be ready.
    pub caveats: Vec<(&'static str, String)>,
    pub conflicts: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Failed,
    Conflict,
    Held,
    Blocked,
    RolledBack,
    Deleting,
    Progressing,
    Suspended,
    Ready,
    Missing,
    Forbidden,
    Unknown,
}

/// A unit's ledger.
#[derive(Debug, PartialEq, Serialize)]
pub struct Record {
    pub unit: ObjectId,
    /// Where the ledger is kept.
    pub namespace: String,
    /// Why it cannot be opened.
    pub error: Option<String>,
    /// The UID of the unit's resource.
    pub resource: Option<String>,
    /// Changes with the set of the unit's objects.
    pub inventory: String,
    pub history: Sealed<Deploy>,
    pub held: Sealed<Leftover>,
    pub orphans: Sealed<Leftover>,
}

/// A list that a person confirms. An action names the seal, and is refused if the list has another by then.
#[derive(Debug, PartialEq, Serialize)]
pub struct Sealed<T> {
    pub rows: Vec<T>,
    pub seal: String,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Deploy {
    pub number: u32,
    pub revision: String,
    pub time: Timestamp,
    pub result: &'static str,
    pub state: &'static str,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Leftover {
    pub id: ObjectId,
    pub reason: String,
    pub file: Option<String>,
    /// What its deletion takes with it.
    pub loss: Option<&'static str>,
    /// Why it cannot be deleted from here.
    pub obstacle: Option<String>,
}

/// An object of a unit, or one that such an object owns.
#[derive(Debug, PartialEq, Serialize)]
pub struct Member {
    pub id: ObjectId,
    /// `None` for an object that the unit declares.
    pub owner: Option<ObjectId>,
    pub state: State,
    pub message: String,
    /// The file and line that declare it.
    pub origin: Option<String>,
}

/// An event, a line of a log, or a step of an action. Pages sort them by their keys.
#[derive(Debug, PartialEq, Serialize)]
pub struct Entry {
    pub time: Timestamp,
    pub tone: Tone,
    pub label: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

/// The end of a call.
#[derive(Debug, PartialEq, Serialize)]
pub struct Outcome {
    pub error: Option<String>,
}

/// What would change, in a plan or in a unit that has drifted.
#[derive(Debug, PartialEq, Serialize)]
pub struct Report {
    pub summary: String,
    pub coverage: String,
    pub units: Vec<PlannedUnit>,
    pub changes: Vec<Change>,
    pub doubts: Vec<Doubt>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct PlannedUnit {
    pub id: ObjectId,
    pub parent: Option<ObjectId>,
    pub sources: Vec<ObjectId>,
    pub dependencies: Vec<ObjectId>,
    /// `Ready` if it could be rendered.
    pub state: State,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Change {
    pub action: &'static str,
    pub id: ObjectId,
    pub unit: ObjectId,
    pub origin: Option<String>,
    pub remarks: Vec<String>,
    /// Each with `+`, `-` or a space.
    pub lines: Vec<(char, String)>,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Doubt {
    pub label: &'static str,
    pub subject: ObjectId,
    pub origin: Option<String>,
    pub message: String,
    pub is_touched: bool,
}
