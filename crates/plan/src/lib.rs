//! The step graph, the ledger's model, the guards and health verdicts.
//!
//! Every decision about who writes or deletes an object is made here, with no I/O; the engine carries it out.

pub mod access;
pub mod apply;
pub mod command_line;
mod conventions;
mod diff;
mod graph;
pub mod guards;
pub mod health;
mod ledger;
pub mod marks;
mod outcome;
mod overrides;
mod packed;
mod preview;
mod redact;
pub mod registry;
mod step;

pub use access::{Access, KubeconfigRef};
pub use apply::{Arbiter, Contest, FieldDispute, Rebase, Ruling, Yielded};
pub use conventions::{Conventions, Flag, HandEditPolicy, Propagation, UnknownFields};
pub use diff::changed_fields;
pub use graph::{Edge, End, Graph, StepId, Walk};
pub use guards::{Fate, Guards, Hold, Installation, Sample};
pub use ledger::history;
pub use ledger::{
    Claim, Claims, Departure, Doubt, Entry, FormatError, Ledger, Lineage, Occasion, OrphanReason, Place, Remains, State,
};
pub use marks::{Nonce, OwnerMark};
pub use outcome::{Action, Change, Failure, Held, Outcome, Phase, Progress, Terminating};
pub use overrides::{Override, Overrides};
pub use packed::PackedObject;
pub use preview::{Effect, Preview, Prospect};
pub use redact::Redactor;
pub use registry::{Conflict, Obstacle, Registry};
pub use step::{
    Apply, Await, Cause, Check, Coverage, Delete, Desired, Disposal, Drift, Nested, Recreate, Role, Step, Target,
    Until, When,
};

/// A unit goes by the identity of its resource, such as a Flux `Kustomization`.
pub type UnitId = bowline_manifest::ObjectId;
