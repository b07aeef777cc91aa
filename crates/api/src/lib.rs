//! The resource types that Bowline serves, and their CRDs.
