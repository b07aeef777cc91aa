//! CEL, variable substitution and version ranges.

mod version_range;

pub use version_range::{VersionRange, VersionRangeError};
