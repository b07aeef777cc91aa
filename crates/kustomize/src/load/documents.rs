//! Text to objects.

use std::collections::VecDeque;
use std::sync::Arc;

use bowline_manifest::yaml::record::{Decode, Decoder, Located, Strictness};
use bowline_manifest::yaml::{self, Data, Node, Rules, Style, Tag};
use bowline_manifest::{Diagnostic, Position};
use bowline_patch::Schemas;
use bytes::Bytes;

use crate::Result;
use crate::resource::{Resource, check_identity};
use crate::state::Build;

/// No text weighs more than this once it is parsed, unless it has aliases.
const MAX_WEIGHT_PER_BYTE: usize = 40;

/// The bytes of a file, or of a string inside one.
pub(crate) struct Content {
    pub(crate) file: Arc<str>,
    pub(crate) bytes: Bytes,
    lines: Lines,
}

enum Lines {
    /// The content's first line is the one after this many of the file.
    After(u32),
    /// All of the content is at this line of the file.
    At(u32),
    /// The content is the file's plaintext, whose lines are not those of the file.
    Decrypted,
}

impl Content {
    pub(crate) fn file(file: Arc<str>, bytes: Bytes) -> Self {
        Self { file, bytes, lines: Lines::After(0) }
    }

    pub(super) fn decrypted(file: Arc<str>, bytes: Bytes) -> Self {
        Self { file, bytes, lines: Lines::Decrypted }
    }

    pub(super) fn is_decrypted(&self) -> bool {
        matches!(self.lines, Lines::Decrypted)
    }

    pub(crate) fn inline(source: &Located, text: &str) -> Self {
        let Position { file, line } = source.at.clone().unwrap_or_else(|| Position::whole_file(""));
        let lines = if source.is_block { Lines::After(line - 1) } else { Lines::At(line) };
        Self { file, bytes: Bytes::copy_from_slice(text.as_bytes()), lines }
    }

    /// Where a line of the content is in the file.
    pub(crate) fn position(&self, line: u32) -> Position {
        let line = match self.lines {
            Lines::After(0) if line == 0 => 0,
            Lines::After(before) => before.saturating_add(line.max(1)),
            Lines::At(line) => line,
            Lines::Decrypted => 0,
        };
        Position::new(self.file.clone(), line)
    }

    pub(crate) fn error(&self, line: u32, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self.position(line))
    }

    /// The nodes' lines are those of the content.
    pub(crate) fn documents(&self, rules: Rules) -> Result<Vec<Node>> {
        yaml::parse(&self.file, &self.bytes, rules).map_err(|error| {
            let position = error.position.as_ref().map(|position| self.position(position.line));
            Diagnostic { position, ..error }
        })
    }

    /// The first document, or null.
    pub(crate) fn document(&self) -> Result<Node> {
        Ok(self.documents(Rules::V2)?.into_iter().next().unwrap_or_else(Node::null))
    }

    pub(crate) fn json(&self) -> Result<serde_json::Value> {
        self.document()?.to_json().map_err(|error| self.error(error.line, error.message))
    }

    pub(crate) fn decode<T: Decode>(&self, document: &Node, strictness: Strictness) -> Result<T> {
        Decoder::new(self.file.clone(), strictness).decode(document, "the file")
    }

    /// Each object, with the items of a list in place of the list but after the file's other objects.
    pub(crate) fn objects(&self, build: &mut Build<'_>) -> Result<Vec<Resource>> {
        let mut queue = VecDeque::from(self.documents(Rules::V3)?);
        if self.bytes.contains(&b'&') && self.bytes.contains(&b'*') {
            let weight: usize = queue.iter().map(Node::weight).sum();
            let from_aliases = weight.saturating_sub(self.bytes.len() * MAX_WEIGHT_PER_BYTE);
            build.budget.add_copy(from_aliases).map_err(|error| error.at(self.position(0)))?;
        }
        if let [only] = queue.make_contiguous()
            && matches!(only.text_of("kind"), "List" | "ResourceList")
            && !self.bytes.windows(4).any(|window| window == b"\n---")
            && let Some(items) = only.get_mut("items").and_then(Node::items_mut)
        {
            queue = std::mem::take(items).into();
        }
        let mut objects = Vec::new();
        while let Some(mut node) = queue.pop_front() {
            if node.is_empty() {
                continue;
            }
            let position = self.position(node.line);
            check_identity(&node).map_err(|error| error.at(position.clone()))?;
            let items = if node.text_of("kind").ends_with("List") { node.remove("items") } else { None };
            match items {
                None => {
                    build.builtin_schemas_used |=
                        !Schemas::is_builtin(node.text_of("apiVersion"), node.text_of("kind"));
                    objects.push(Resource::new(node, position, &build.schemas));
                }
                Some(items) => queue.extend(self.list_items(items)?),
            }
        }
        Ok(objects)
    }

    /// Kustomize passes the items of a list through JSON.
    fn list_items(&self, mut items: Node) -> Result<Vec<Node>> {
        restyle(&mut items, &|node| {
            if node.style == Style::Flow || node.style == Style::Folded { Style::Plain } else { node.style }
        });
        items.normalize().map_err(|error| self.error(error.line, error.message))?;
        restyle(&mut items, &|node| match (&node.data, node.tag) {
            (Data::Scalar(_), Tag::Str) => Style::DoubleQuoted,
            (Data::Scalar(_), _) => Style::Plain,
            _ => Style::Flow,
        });
        match items.data {
            Data::Sequence(items) => Ok(items),
            _ if items.is_null() => Ok(Vec::new()),
            _ => Err(self.error(items.line, format!("items: expected a list, found {}", items.describe()))),
        }
    }
}

pub(crate) fn restyle(node: &mut Node, style: &impl Fn(&Node) -> Style) {
    node.style = style(node);
    match &mut node.data {
        Data::Scalar(_) => {}
        Data::Sequence(items) => items.iter_mut().for_each(|item| restyle(item, style)),
        Data::Mapping(fields) => fields.iter_mut().for_each(|field| restyle(&mut field.value, style)),
    }
}
