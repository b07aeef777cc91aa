//! Bytes to documents and comments.

use std::collections::HashMap;
use std::sync::Arc;

use bowline_manifest::yaml::{Listener, MAX_DEPTH, listen};
use bowline_manifest::{Diagnostic, Position};
use bowline_starlark::{Result, spend};
use granit_parser::{Event, ScalarStyle, Span, StructureStyle, Tag};

use super::gaps::{Comment, Gaps};
use super::scalar;
use crate::error::from_diagnostic;
use crate::node::{Item, Items, Kind, Node};

/// Of one file: its documents, keys, values and comments, with aliases expanded.
pub(super) const MAX_PARTS: usize = 4_000_000;

pub(crate) struct Parsed {
    /// A key may be repeated. The items that an alias stands for have the lines of its anchor.
    pub(crate) documents: Vec<Item>,
    /// The file does not start with `---`. Its first document is then all before the first `---`, be that nothing.
    pub(crate) starts_unmarked: bool,
    pub(crate) comments: Vec<Comment>,
}

pub(crate) fn read(file: &Arc<str>, bytes: &[u8], strict: bool) -> Result<Parsed> {
    spend(bytes.len() / 8)?;
    let mut reader = Reader::new(file.clone(), strict);
    listen(file, bytes, &mut reader).map_err(from_diagnostic)?;
    spend(reader.parts)?;
    Ok(Parsed { documents: reader.documents, starts_unmarked: reader.starts_unmarked, comments: reader.gaps.comments })
}

/// A node, with the number of items and of levels in it.
#[derive(Clone, Default)]
struct Measured {
    node: Node,
    size: usize,
    depth: usize,
}

enum Key {
    Merge,
    Value(Node),
}

/// A collection that is still being read.
struct Open {
    kind: Kind,
    in_flow: bool,
    anchor: usize,
    items: Vec<Item>,
    size: usize,
    depth: usize,
    /// The line of the item that is being read, and its key once that is complete.
    line: u32,
    key: Option<Key>,
}

struct Reader {
    file: Arc<str>,
    strict: bool,
    documents: Vec<Item>,
    starts_unmarked: bool,
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    parts: usize,
    gaps: Gaps,
}

impl Listener for Reader {
    fn accept(&mut self, event: Event<'_>, line: u32, span: &Span, text: &str) -> Result<(), Diagnostic> {
        self.take(event, line, span, text).map_err(|message| Diagnostic::new(message).at(self.position(line)))
    }

    fn in_flow(&self) -> bool {
        self.open.last().is_some_and(|open| open.in_flow)
    }

    fn restart(&mut self) {
        *self = Self::new(self.file.clone(), self.strict);
    }
}

impl Reader {
    fn new(file: Arc<str>, strict: bool) -> Self {
        let (documents, open, anchors, gaps) = Default::default();
        Self { file, strict, documents, starts_unmarked: false, open, anchors, parts: 0, gaps }
    }

    fn position(&self, line: u32) -> Option<Position> {
        Some(Position { file: self.file.clone(), line })
    }

    fn take(&mut self, event: Event<'_>, line: u32, span: &Span, text: &str) -> Result<(), String> {
        match event {
            Event::StreamStart { .. } => {
                let after_marker = text.trim_start().strip_prefix("---");
                self.starts_unmarked = !after_marker.is_some_and(|rest| rest.starts_with([' ', '\t', '\n', '\r']));
                if self.starts_unmarked {
                    self.documents.push(Item::new(Node::Null, self.position(1)));
                }
            }
            Event::DocumentStart { explicit, .. } => {
                self.anchors.clear();
                let goes_first = self.starts_unmarked && self.documents.len() == 1 && self.documents[0].value.is_null();
                if explicit || !goes_first {
                    self.documents.push(Item::new(Node::Null, self.position(line)));
                }
            }
            Event::StreamEnd { .. } => self.gaps.pass_rest(text),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.start_node(line, text);
                let is_absent = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                if !is_absent {
                    self.gaps.pass_value(text, span);
                }
                let is_bare = matches!(style, ScalarStyle::Plain { .. });
                match self.open.last_mut() {
                    Some(open) if is_bare && value == "<<" && open.kind == Kind::Map && open.key.is_none() => {
                        open.key = Some(Key::Merge);
                    }
                    _ => {
                        let node = self.scalar(if is_absent { "" } else { &value }, is_bare, tag.as_deref())?;
                        self.finish_node(Measured { node, size: 0, depth: 0 }, anchor_id)?;
                    }
                }
            }
            Event::Alias { anchor_id, .. } => {
                self.start_node(line, text);
                self.gaps.pass_value(text, span);
                let value = self.anchors.get(&anchor_id).ok_or("an alias refers to a value that contains it")?.clone();
                self.parts += value.size;
                self.check_depth(value.depth)?;
                self.finish_node(value, 0)?;
            }
            Event::SequenceStart { style, anchor_id, .. } => self.open(Kind::Array, style, anchor_id, line, text)?,
            Event::MappingStart { style, anchor_id, .. } => self.open(Kind::Map, style, anchor_id, line, text)?,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { kind, in_flow, anchor, items, size, depth, .. }) = self.open.pop() else {
                    return Ok(());
                };
                if kind == Kind::Array && in_flow {
                    self.gaps.pass_mark(text, b']');
                }
                self.finish_node(Measured { node: kind.of(items.into()), size, depth: depth + 1 }, anchor)?;
            }
            _ => {}
        }
        if self.parts + self.documents.len() + self.gaps.comments.len() > MAX_PARTS {
            return Err(format!(
                "the file has more keys, values and comments than the limit of {MAX_PARTS}, aliases expanded"
            ));
        }
        Ok(())
    }

    fn scalar(&self, text: &str, is_bare: bool, tag: Option<&Tag>) -> Result<Node, String> {
        match tag.filter(|tag| !matches!(tag.original_parts(), ("", "!") | ("!", ""))) {
            Some(tag) => scalar::tagged(text, tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref().unwrap_or("")),
            None if !is_bare || tag.is_some() => Ok(text.into()),
            None if self.strict => scalar::strict(text),
            None => Ok(scalar::bare(text)),
        }
    }

    fn check_depth(&self, more: usize) -> Result<(), String> {
        if self.open.len() + more > MAX_DEPTH {
            return Err(format!("values are nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        Ok(())
    }

    fn open(&mut self, kind: Kind, style: StructureStyle, anchor: usize, line: u32, text: &str) -> Result<(), String> {
        self.start_node(line, text);
        self.check_depth(1)?;
        let in_flow = matches!(style, StructureStyle::Flow);
        let line = if kind == Kind::Array && in_flow { self.gaps.pass_mark(text, b'[') } else { line };
        self.open.push(Open { kind, in_flow, anchor, items: Vec::new(), size: 0, depth: 0, line, key: None });
        Ok(())
    }

    /// A map item is on the line of its key, and an array item on that of the `-`, `[` or `,` before it.
    fn start_node(&mut self, line: u32, text: &str) {
        self.parts += 1;
        let Some(open) = self.open.last_mut() else { return };
        match open.kind {
            Kind::Array if !open.in_flow => open.line = self.gaps.pass_mark(text, b'-'),
            Kind::Array if !open.items.is_empty() => open.line = self.gaps.pass_mark(text, b','),
            Kind::Map if open.key.is_none() => open.line = line,
            _ => {}
        }
    }

    fn finish_node(&mut self, value: Measured, anchor: usize) -> Result<(), String> {
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        let Some(open) = self.open.last_mut() else {
            if let Some(document) = self.documents.last_mut() {
                document.value = value.node;
            }
            return Ok(());
        };
        (open.size, open.depth) = (open.size + value.size + 1, open.depth.max(value.depth));
        let item = |key, value| Item { key, ..Item::new(value, Some(Position::new(self.file.clone(), open.line))) };
        match (open.kind, open.key.take()) {
            (Kind::Map, None) => open.key = Some(Key::Value(value.node)),
            (_, None) => open.items.push(item(Node::Null, value.node)),
            (_, Some(Key::Value(key))) => open.items.push(item(key, value.node)),
            (_, Some(Key::Merge)) => {
                let maps = merged_maps(&value.node).ok_or("<< needs a map or an array of maps")?;
                open.items.extend(maps.into_iter().flat_map(|map| map.iter().cloned()));
            }
        }
        Ok(())
    }
}

/// The weakest first.
fn merged_maps(node: &Node) -> Option<Vec<&Items>> {
    let nodes = match node {
        Node::Array(items) => items.iter().rev().map(|item| &item.value).collect(),
        _ => vec![node],
    };
    nodes.into_iter().map(|node| if let Node::Map(items) = node { Some(items) } else { None }).collect()
}
