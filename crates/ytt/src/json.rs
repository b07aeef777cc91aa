//! JSON, byte for byte as Go's `encoding/json` writes it.

use bowline_gostd::json::{format_number, write_string};
use bowline_starlark::{Result, reserve, spend};

use crate::error::fail;
use crate::node::Node;

/// Keys are sorted. With an `indent` of 0 there is no white space.
pub(crate) fn encode(node: &Node, indent: usize, escapes_html: bool) -> Result<String> {
    let mut writer = Writer { out: String::new(), indent, escapes_html };
    writer.value(node, 0)?;
    Ok(writer.out)
}

struct Writer {
    out: String,
    indent: usize,
    escapes_html: bool,
}

impl Writer {
    fn value(&mut self, node: &Node, depth: usize) -> Result<()> {
        spend(1)?;
        reserve(self.out.len())?;
        match node {
            Node::Null | Node::Bool(_) | Node::Int(_) => self.out.push_str(&node.to_string()),
            Node::Float(float) => self.out.push_str(&format_number(*float)?),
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

    fn string(&mut self, text: &[u8]) -> Result<()> {
        spend(text.len() / 16)?;
        let mut quoted = Vec::new();
        write_string(&mut quoted, text, self.escapes_html);
        self.out.push_str(&String::from_utf8_lossy(&quoted));
        Ok(())
    }
}
