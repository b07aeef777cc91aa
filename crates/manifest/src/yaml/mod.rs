//! YAML in and out, by the rules of the Go libraries that the Kubernetes tools use.

mod block;
mod emit;
mod events;
mod json;
mod node;
mod quirks;
mod read;
pub mod record;
mod scalar;
mod sort;
#[cfg(test)]
mod tests;
mod timestamp;

use serde_json::Value;

pub use emit::{to_string, to_string_v3, write_document, write_unfolded};
pub use events::{Listener, listen};
pub use json::JsonError;
pub use node::{Data, Field, Node, Style, Tag};
pub use read::{MAX_DEPTH, MAX_DOCUMENTS, MAX_FILE_BYTES, MAX_MARKS, count_marks, decode, parse};
pub use scalar::{Number, Rules, boolean, format_float, implicit_tag, number};
pub use smol_str::SmolStr as Text;

use crate::{Diagnostic, Position};

/// Each non-empty document of a file, as `sigs.k8s.io/yaml` converts it to JSON.
pub fn parse_json(file: &str, bytes: &[u8]) -> Result<Vec<(Value, Position)>, Diagnostic> {
    let whole = Position::whole_file(file);
    let at = |line| Position { line, ..whole.clone() };
    let convert = |node: Node| match node.to_json() {
        Ok(value) => Ok((value, at(node.line))),
        Err(error) => Err(Diagnostic::new(error.message).at(at(error.line))),
    };
    parse(file, bytes, Rules::V2)?.into_iter().map(convert).collect()
}
