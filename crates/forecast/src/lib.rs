//! Every unit of a repository rendered without a cluster, and what would change between two revisions.
//!
//! A [`Walker`] follows the units from a [`Root`] and gives a [`Survey`]. [`compare`] plays two surveys through the
//! controller's own ledgers and guards. Everything here blocks.

mod checkout;
mod compare;
mod fetch;
mod kinds;
mod lint;
mod locate;
mod lower;
mod once;
mod options;
mod placeholder;
mod problem;
mod readable;
mod survey;
mod texts;
mod walk;

pub use checkout::{Checkout, CheckoutError, Revision};
pub use compare::{
    Action, Change, Disagreement, FieldChange, Forecast, Notice, NoticeKind, UnitState, UnitSummary, compare, fields,
};
pub use lint::{Finding, Report, Rule, Severity, Unchecked, lint};
pub use locate::Location;
pub use lower::LiveObjects;
pub use options::{Mapping, Nesting, Options, Outside};
pub use problem::{Broken, Gap, Problem, Unknown};
pub use survey::{Rendering, Survey, Unit};
pub use walk::{LocalSources, Root, Walker, cluster_of};
