//! The dialect of Starlark that ytt runs.
