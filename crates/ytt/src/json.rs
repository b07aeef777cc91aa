//! JSON, byte for byte as Go's `encoding/json` writes it.

use std::fmt::Write as _;

use bowline_starlark::{Result, reserve, spend};

use crate::error::fail;
use crate::node::Node;

/// Keys are sorted. With an `indent` of 0 there is no white space.
pub(crate) fn encode(node: &Node, indent: usize) -> Result<String> {
    let mut writer = Writer { out: String::new(), indent };
    writer.value(node, 0)?;
    Ok(writer.out)
}

struct Writer {
    out: String,
    indent: usize,
}

impl Writer {
    fn value(&mut self, node: &Node, depth: usize) -> Result<()> {
        spend(1)?;
        reserve(self.out.len())?;
        match node {
            Node::Null | Node::Bool(_) | Node::Int(_) => self.out.push_str(&node.to_string()),
            Node::Float(float) => self.float(*float)?,
            Node::Str(text) => self.string(text)?,
            Node::Array(items) => {
                self.collection("[]", items.iter().map(|item| (None, &item.value)).collect(), depth)?
            }
            Node::Map(items) => {
                let entries = items.iter().map(|item| match &item.key {
                    Node::Str(key) => Ok((Some(key.as_bytes()), &item.value)),
                    key => fail(format!("the key {key} is {}, and JSON has only strings as keys", key.describe())),
                });
                let mut entries = entries.collect::<Result<Vec<_>>>()?;
                entries.sort_by_key(|(key, _)| *key);
                self.collection("{}", entries, depth)?;
            }
            Node::Documents(_) => return fail("a set of documents is not one JSON value"),
        }
        Ok(())
    }

    fn collection(&mut self, brackets: &str, entries: Vec<(Option<&[u8]>, &Node)>, depth: usize) -> Result<()> {
        let (open, close) = brackets.split_at(1);
        self.out.push_str(open);
        for (index, (key, value)) in entries.iter().enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            self.new_line(depth + 1)?;
            if let Some(key) = key {
                self.string(key)?;
                self.out.push_str(if self.indent == 0 { ":" } else { ": " });
            }
            self.value(value, depth + 1)?;
        }
        if !entries.is_empty() {
            self.new_line(depth)?;
        }
        self.out.push_str(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) -> Result<()> {
        if self.indent > 0 {
            reserve(self.indent.saturating_mul(depth))?;
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(' ', self.indent * depth));
        }
        Ok(())
    }

    fn float(&mut self, float: f64) -> Result<()> {
        let text = match float.abs() {
            size if !size.is_finite() => return fail(format!("JSON has no number {float}")),
            1e21.. => format!("{float:e}").replace('e', "e+"),
            size if size < 1e-6 && size != 0.0 => format!("{float:e}"),
            _ => float.to_string(),
        };
        self.out.push_str(&text);
        Ok(())
    }

    fn string(&mut self, text: &[u8]) -> Result<()> {
        spend(text.len() / 16)?;
        self.out.push('"');
        for chunk in text.utf8_chunks() {
            for c in chunk.valid().chars() {
                match c {
                    '"' | '\\' => self.out.extend(['\\', c]),
                    '\n' => self.out.push_str("\\n"),
                    '\r' => self.out.push_str("\\r"),
                    '\t' => self.out.push_str("\\t"),
                    // Writing to a string cannot fail.
                    ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                        _ = write!(self.out, "\\u{:04x}", u32::from(c))
                    }
                    _ => self.out.push(c),
                }
            }
            chunk.invalid().iter().for_each(|_| self.out.push_str("\\ufffd"));
        }
        self.out.push('"');
        Ok(())
    }
}
