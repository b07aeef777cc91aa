//! Documents to text. Keys keep their order, and no line is folded.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::yaml::{MAX_FILE_BYTES, write_unfolded};
use bowline_starlark::{Result, spend};

use crate::error::fail;
use crate::node::{Item, Node};

/// Longer keys are written after `?`.
const MAX_SIMPLE_KEY: usize = 128;
const BASE64_LINE: usize = 70;
const LINE_BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// One document, with no `---`.
pub(crate) fn write(node: &Node) -> Result<String> {
    let mut out = String::new();
    document(&mut out, node)?;
    Ok(out)
}

/// The documents that are not blank.
pub(crate) fn write_stream(documents: &[Item]) -> Result<String> {
    let mut out = String::new();
    for item in documents.iter().filter(|item| !item.value.is_blank()) {
        if !out.is_empty() {
            out.push_str("---\n");
        }
        document(&mut out, &item.value)?;
    }
    Ok(out)
}

fn document(out: &mut String, node: &Node) -> Result<()> {
    value(out, node, if node.collection().is_some() { 0 } else { 2 })?;
    start_line(out, 0);
    Ok(())
}

fn start_line(out: &mut String, indent: usize) {
    if !out.ends_with(LINE_BREAKS) {
        out.push('\n');
    }
    out.extend(std::iter::repeat_n(' ', indent));
}

/// Writes from the current column on. Further lines start at `indent`.
fn value(out: &mut String, node: &Node, indent: usize) -> Result<()> {
    let start = out.len();
    match node {
        Node::Float(float) if float.is_nan() => out.push_str(".nan"),
        Node::Float(float) if float.is_infinite() => out.push_str(if *float < 0.0 { "-.inf" } else { ".inf" }),
        Node::Null | Node::Bool(_) | Node::Int(_) | Node::Float(_) => out.push_str(&node.to_string()),
        Node::Str(text) => match str::from_utf8(text) {
            Ok(text) => write_unfolded(out, text, indent),
            Err(_) => binary(out, text, indent),
        },
        Node::Map(items) if items.is_empty() => out.push_str("{}"),
        Node::Array(items) if items.is_empty() => out.push_str("[]"),
        Node::Map(items) | Node::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    start_line(out, indent);
                }
                if matches!(node, Node::Map(_)) {
                    map_item(out, item, indent)?;
                } else {
                    out.push_str("- ");
                    value(out, &item.value, indent + 2)?;
                }
            }
            return Ok(());
        }
        Node::Documents(_) => return fail("a set of documents cannot be part of a document"),
    }
    if out.len() > MAX_FILE_BYTES {
        return fail(format!("the YAML is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20));
    }
    spend(1 + (out.len() - start) / 64)
}

fn map_item(out: &mut String, item: &Item, indent: usize) -> Result<()> {
    let is_simple = match &item.key {
        Node::Str(key) => {
            key.len() <= MAX_SIMPLE_KEY && str::from_utf8(key).is_ok_and(|key| !key.contains(LINE_BREAKS))
        }
        key => key.items().is_empty(),
    };
    if !is_simple {
        out.push_str("? ");
        value(out, &item.key, indent + 2)?;
        start_line(out, indent);
        out.push_str(": ");
        return value(out, &item.value, indent + 2);
    }
    value(out, &item.key, indent + 2)?;
    out.push(':');
    let inner = if matches!(item.value, Node::Array(_)) { indent } else { indent + 2 };
    if item.value.items().is_empty() {
        out.push(' ');
    } else {
        start_line(out, inner);
    }
    value(out, &item.value, inner)
}

fn binary(out: &mut String, bytes: &[u8], indent: usize) {
    let encoded = STANDARD.encode(bytes);
    out.push_str("!!binary ");
    if encoded.len() < BASE64_LINE {
        return out.push_str(&encoded);
    }
    out.push('|');
    for line in encoded.as_bytes().chunks(BASE64_LINE) {
        start_line(out, indent);
        out.extend(line.iter().copied().map(char::from));
    }
}
