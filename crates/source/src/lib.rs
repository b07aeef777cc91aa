//! Fetches sources into immutable file trees.
