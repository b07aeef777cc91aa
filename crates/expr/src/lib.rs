//! CEL, variable substitution and version ranges.
