//! CEL, variable substitution and version ranges.

mod predicate;
mod substitute;
mod version_range;

pub use predicate::{Predicate, PredicateError};
pub use substitute::{SubstituteError, is_variable_name, substitute};
pub use version_range::{VersionRange, VersionRangeError};
