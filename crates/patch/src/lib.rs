//! Strategic merge and JSON patch, as kustomize applies them. Where it departs from `kubectl patch` or from RFC 6902,
//! so does this crate: people's overlays depend on the result.

mod assign;
mod builtin;
mod json;
mod schema;
mod strategic;
#[cfg(test)]
mod tests;

pub use assign::{assign, assign_field, propagate, share};
pub use json::JsonPatch;
pub use schema::Schemas;
pub use strategic::strategic_merge;

/// Why a patch does not apply.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}{message}", path, if path.is_empty() { "" } else { ": " })]
pub struct PatchError {
    /// The line in the patch; 0 if unknown.
    pub line: u32,
    path: String,
    message: String,
}

impl PatchError {
    fn new(message: impl Into<String>) -> Self {
        Self { line: 0, path: String::new(), message: message.into() }
    }

    fn within(mut self, field: &str) -> Self {
        self.path = if self.path.is_empty() { field.into() } else { format!("{field}.{}", self.path) };
        self
    }
}
