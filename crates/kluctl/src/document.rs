//! Reading the YAML of project files and variables.

use bowline_manifest::yaml::record::{Decode, Decoder, Strictness};
use bowline_manifest::yaml::{self, Node, Rules};
use bowline_manifest::{Diagnostic, Position};
use serde_json::Value;

use crate::Result;

/// The one document of a file; null if it has none.
pub(crate) fn parse(file: &str, bytes: &[u8]) -> Result<Node> {
    Ok(yaml::parse(file, bytes, Rules::V2)?.into_iter().next().unwrap_or_else(Node::null))
}

pub(crate) fn decode<T: Decode>(file: &str, node: &Node, name: &str) -> Result<T> {
    Decoder::new(file.into(), Strictness::KnownFields).decode(node, name)
}

pub(crate) fn read<T: Decode>(file: &str, bytes: &[u8]) -> Result<T> {
    decode(file, &parse(file, bytes)?, "the file")
}

pub(crate) fn read_all(file: &str, bytes: &[u8]) -> Result<Value> {
    Ok(yaml::parse_json(file, bytes)?.into_iter().map(|(value, _)| value).collect())
}

/// Refuses a field that is required and empty.
pub(crate) fn require(value: &str, field: &str, at: &Option<Position>) -> Result<()> {
    if value.is_empty() { Err(Diagnostic::new(format!("{field} is missing")).at(at.clone())) } else { Ok(()) }
}

pub(crate) fn regex(pattern: &str) -> Result<regex::Regex> {
    regex::Regex::new(pattern).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Diagnostic::new(format!("{pattern:?} is not a regular expression: {cause}"))
    })
}
