//! Reading the YAML of project files and variables.

use std::collections::HashSet;

use bowline_manifest::yaml::record::{Decode, Decoder, Strictness};
use bowline_manifest::yaml::{self, Field, Node, Rules};
use bowline_manifest::{Diagnostic, Position};
use serde_json::Value;

use crate::Result;

/// The first document of a file; null if it has none.
pub(crate) fn parse(file: &str, bytes: &[u8]) -> Result<Node> {
    let first = |documents: Vec<Node>| documents.into_iter().next().unwrap_or_else(Node::null);
    // Only these rules keep a repeated key, which would otherwise replace the first without a word.
    if let Some(field) = yaml::parse(file, bytes, Rules::V3).ok().map(first).as_ref().and_then(repeated) {
        let error = Diagnostic::new(format!("the key {:?} is given twice", field.key));
        return Err(error.at(Position::new(file, field.line)).with_hint("keep one, or join them"));
    }
    yaml::parse(file, bytes, Rules::V2).map(first)
}

fn repeated(node: &Node) -> Option<&Field> {
    let mut seen = HashSet::new();
    let own = node.fields().iter().find(|field| !seen.insert(&field.key));
    own.or_else(|| node.items().iter().chain(node.fields().iter().map(|field| &field.value)).find_map(repeated))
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
