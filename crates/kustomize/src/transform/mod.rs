//! The transformers.

mod embedded;
mod fields;
mod images;
mod namespace;
mod patches;
mod replacements;
mod value_add;

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::{Node, Tag};

pub(crate) use fields::{Affix, add_affix, set_replicas};
pub(crate) use images::set_images;
pub(crate) use namespace::{Namespacing, Subjects};
pub(crate) use patches::is_inline;
pub(crate) use value_add::ValueAdd;

use crate::Result;

fn expected(wanted: &str, found: &Node) -> Diagnostic {
    Diagnostic::new(format!("expected {wanted}, found {}", found.describe()))
}

pub(crate) fn assign_scalar(node: &mut Node, text: &str, tag: Tag) -> Result<()> {
    if !node.is_scalar() {
        return Err(expected("a single value", node));
    }
    bowline_patch::assign(node, Node::scalar(text, tag));
    Ok(())
}

/// Sets a field to a text whose type is left open, or removes the field if the text is empty.
pub(crate) fn assign_scalar_field(mapping: &mut Node, key: &str, text: &str) {
    if text.is_empty() {
        mapping.remove(key);
    } else {
        bowline_patch::assign_field(mapping, key, Node::scalar(text, Tag::Open));
    }
}

/// Adds the escapes that Go's JSON encoder makes for the sake of HTML.
pub(crate) fn go_json(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for piece in json.split_inclusive(['<', '>', '&', '\u{2028}', '\u{2029}']) {
        match piece.char_indices().next_back() {
            Some((at, c @ ('<' | '>' | '&' | '\u{2028}' | '\u{2029}'))) => {
                out.extend([&piece[..at], &format!("\\u{:04x}", u32::from(c))])
            }
            _ => out.push_str(piece),
        }
    }
    out
}
