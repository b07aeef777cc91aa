//! Bytes to trees, within limits.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use granit_parser::{Event, ScalarStyle, Span, StructureStyle};

use super::events::{EventReader, Listener, checked_text, count_lines, too_deep};
use super::scalar::{self, Number};
use super::{Data, Field, Node, Rules, Style, Tag, Text, block, implicit_tag};
use crate::{Diagnostic, Position};

pub const MAX_FILE_BYTES: usize = 64 << 20;
pub const MAX_DOCUMENTS: usize = 100_000;
/// See [`count_marks`].
pub const MAX_MARKS: usize = 8_000_000;
/// Levels of nested collections, aliases expanded.
pub const MAX_DEPTH: usize = 200;
/// The [`Node::weight`] that anchors and aliases may add to one file.
const MAX_ALIAS_BYTES: usize = 64 << 20;

/// Each document of a file that is not empty or null. The file is UTF-8, or UTF-16 with a byte-order mark.
pub fn parse(file: &str, bytes: &[u8], rules: Rules) -> Result<Vec<Node>, Diagnostic> {
    let mut builder = Builder::new(file, rules);
    let text = checked_text(file, bytes)?;
    let parts = match rules {
        Rules::V2 => vec![(0, &*text)],
        Rules::V3 => builder.split(&text)?,
    };
    for (lines_before, part) in parts {
        if !builder.read_quickly(part, lines_before) {
            builder.read(part, lines_before)?;
        }
    }
    if builder.documents.len() > MAX_DOCUMENTS {
        return Err(builder.too_many_documents(0));
    }
    Ok(builder.documents)
}

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark, without the mark.
pub fn decode<'a>(file: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>, Diagnostic> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let line = text.find(char::REPLACEMENT_CHARACTER).map_or(0, |offset| 1 + count_lines(&text[..offset]));
        let error = Diagnostic::new("the text is not valid UTF-8 or UTF-16").with_hint("save the file as UTF-8");
        return Err(error.at(Position::new(file, line)));
    }
    Ok(text)
}

/// Counts each `:`, `,`, `[`, `{` and `?`, and each `-` before white space, even inside strings. Every entry of a list
/// or a mapping needs one, so this bounds a tree's size at a small part of the cost of parsing.
pub fn count_marks(text: &[u8]) -> usize {
    // Sums that fit a byte, and no branches, so that the loop is vectorised.
    const CHUNK: usize = 224;
    let mark = |(&byte, &next): (&u8, &u8)| {
        let opens = (byte == b'[') | (byte == b'{') | (byte == b'?');
        u8::from(opens | (byte == b':') | (byte == b',') | ((byte == b'-') & (next <= b' ')))
    };
    let chunks = text.chunks(CHUNK).zip(text.get(1..).unwrap_or_default().chunks(CHUNK));
    chunks.map(|(bytes, next)| usize::from(bytes.iter().zip(next).map(mark).sum::<u8>())).sum()
}

/// A collection that is still being read. Its children are at the top of the builder's stack, from `start` on.
struct Open {
    start: usize,
    anchor: usize,
    in_flow: bool,
    line: u32,
}

struct Anchored {
    node: Node,
    weight: usize,
    depth: usize,
}

struct Builder<'a> {
    file: &'a str,
    rules: Rules,
    documents: Vec<Node>,
    stack: Vec<Node>,
    open: Vec<Open>,
    anchors: HashMap<usize, Anchored>,
    alias_budget: usize,
    reread: usize,
    /// The number of documents and the alias budget before the text that is being read.
    checkpoint: (usize, usize),
}

impl<'a> Builder<'a> {
    fn new(file: &'a str, rules: Rules) -> Self {
        let (documents, stack, open, anchors, checkpoint) = Default::default();
        Self { file, rules, documents, stack, open, anchors, checkpoint, alias_budget: MAX_ALIAS_BYTES, reread: 0 }
    }

    fn error(&self, line: u32, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(Position::new(self.file, line))
    }

    fn too_many_documents(&self, line: u32) -> Diagnostic {
        self.error(line, format!("the file has more documents than the limit of {MAX_DOCUMENTS}"))
    }

    fn too_deep(&self, line: u32) -> Diagnostic {
        too_deep(self.file, line)
    }

    /// Cuts the text at `---` lines before parsing, as kustomize does. Each part comes with the lines before it.
    fn split<'t>(&self, text: &'t str) -> Result<Vec<(u32, &'t str)>, Diagnostic> {
        let (mut parts, mut start, mut lines_before) = (Vec::new(), 0, 0);
        for newline in memchr::memmem::find_iter(text.as_bytes(), "\n---") {
            let Some((rest, _)) = text[newline + 4..].split_once('\n') else { break };
            let part = &text[start..newline + 1];
            parts.push((lines_before, part));
            lines_before += count_lines(part) + 1;
            if !rest.trim().is_empty() && !rest.trim_start().starts_with('#') {
                let error = self.error(lines_before, "invalid document separator: only a comment may follow ---");
                return Err(error.with_hint("start the document on the next line"));
            }
            if parts.len() > MAX_DOCUMENTS {
                return Err(self.too_many_documents(lines_before));
            }
            start = newline + 4 + rest.len() + 1;
        }
        parts.push((lines_before, &text[start..]));
        Ok(parts)
    }

    /// Returns false, having changed nothing, if the text needs the full parser.
    fn read_quickly(&mut self, text: &str, lines_before: u32) -> bool {
        let Self { alias_budget, reread, .. } = *self;
        let mut inner = Builder { alias_budget, reread, ..Builder::new(self.file, self.rules) };
        let mut delegate = |value: &str, lines_before| {
            inner.read(value, lines_before).ok()?;
            inner.documents.pop().filter(|_| inner.documents.is_empty())
        };
        let Some(document) = block::read(text, lines_before, self.rules, &mut delegate) else { return false };
        (self.alias_budget, self.reread) = (inner.alias_budget, inner.reread);
        self.documents.push(document);
        true
    }

    fn read(&mut self, text: &str, lines_before: u32) -> Result<(), Diagnostic> {
        self.checkpoint = (self.documents.len(), self.alias_budget);
        let mut reader = EventReader { file: self.file, lines_before, reread: self.reread };
        let result = reader.read(text, self);
        self.reread = reader.reread;
        result
    }

    fn build(&mut self, event: Event<'_>, line: u32) -> Result<(), Diagnostic> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let node = self.scalar(&value, style, tag, line);
                self.push(node, anchor_id)?;
            }
            Event::SequenceStart { style, anchor_id, .. } | Event::MappingStart { style, anchor_id, .. } => {
                if self.open.len() >= MAX_DEPTH {
                    return Err(self.too_deep(line));
                }
                let in_flow = matches!(style, StructureStyle::Flow);
                self.open.push(Open { start: self.stack.len(), anchor: anchor_id, in_flow, line });
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(Open { start, anchor, in_flow, line }) = self.open.pop() else { return Ok(()) };
                let style = if in_flow && self.rules == Rules::V3 { Style::Flow } else { Style::Plain };
                let data = match event {
                    Event::SequenceEnd { .. } => Data::Sequence(self.stack.drain(start..).collect()),
                    _ => Data::Mapping(self.fields(start)?),
                };
                self.push(Node { data, tag: Tag::Open, style, line, mark: 0 }, anchor)?;
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, line)?,
            Event::DocumentEnd { .. } => {
                self.anchors.clear();
                self.documents.extend(self.stack.pop().filter(|node| !node.is_null()));
                if self.documents.len() > MAX_DOCUMENTS {
                    return Err(self.too_many_documents(line));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn scalar(&self, value: &str, style: ScalarStyle, tag: Option<Cow<'_, granit_parser::Tag>>, line: u32) -> Node {
        let (mut text, mut style) = match style {
            ScalarStyle::Plain { implicit: true, .. } => ("", Style::Plain),
            ScalarStyle::Plain { .. } => (value, Style::Plain),
            ScalarStyle::SingleQuoted { .. } => (value, Style::SingleQuoted),
            ScalarStyle::DoubleQuoted { .. } => (value, Style::DoubleQuoted),
            ScalarStyle::Folded { .. } => (value, Style::Folded),
            _ => (value, Style::Literal),
        };
        let tag = match tag.filter(|tag| tag.original_parts() != ("", "!") && tag.original_parts() != ("!", "")) {
            None if style == Style::Plain => implicit_tag(text, self.rules),
            None => Tag::Str,
            Some(tag) => match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
                Some("null") => Tag::Null,
                Some("bool") => Tag::Bool,
                Some("int") => Tag::Int,
                Some("float") => Tag::Float,
                Some("binary") => Tag::Binary,
                Some("timestamp") if self.rules == Rules::V3 => Tag::Timestamp,
                _ => Tag::Str,
            },
        };
        if tag != Tag::Str {
            style = Style::Plain;
        }
        if tag == Tag::Bool && self.rules == Rules::V2 {
            text = scalar::boolean(text, Rules::V2).map_or(text, |boolean| if boolean { "true" } else { "false" });
        }
        if style == Style::Folded && self.rules == Rules::V2 {
            style = Style::Literal;
        }
        Node { data: Data::Scalar(text.into()), tag, style, line, mark: 0 }
    }

    fn spend(&mut self, weight: usize, line: u32) -> Result<(), Diagnostic> {
        self.alias_budget = self.alias_budget.checked_sub(weight).ok_or_else(|| {
            self.error(line, format!("aliases expand to more than the limit of {} MiB", MAX_ALIAS_BYTES >> 20))
        })?;
        Ok(())
    }

    fn push(&mut self, node: Node, anchor: usize) -> Result<(), Diagnostic> {
        if anchor != 0 {
            let weight = node.weight();
            self.spend(weight, node.line)?;
            self.anchors.insert(anchor, Anchored { node: node.clone(), weight, depth: node.depth() });
        }
        self.stack.push(node);
        Ok(())
    }

    fn alias(&mut self, anchor: usize, line: u32) -> Result<(), Diagnostic> {
        let Some(&Anchored { weight, depth, .. }) = self.anchors.get(&anchor) else {
            return Err(self.error(line, "an alias refers to a value that contains it"));
        };
        if self.open.len() + depth > MAX_DEPTH {
            return Err(self.too_deep(line));
        }
        self.spend(weight, line)?;
        self.stack.extend(self.anchors.get(&anchor).map(|anchored| Node { line, ..anchored.node.clone() }));
        Ok(())
    }

    fn fields(&mut self, start: usize) -> Result<Vec<Field>, Diagnostic> {
        let (file, rules) = (self.file, self.rules);
        let error = |line, message: &str| Diagnostic::new(message).at(Position::new(file, line));
        let mut fields = Vec::with_capacity((self.stack.len() - start) / 2);
        let mut merged: Option<Vec<Field>> = None;
        let mut nodes = self.stack.drain(start..);
        while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
            let Node { data: Data::Scalar(text), tag, style, line, .. } = key else {
                let hint = "if this is a template such as {{ name }}, render it first or put it in quotes";
                return Err(error(key.line, "a key is a list or a mapping, not a string").with_hint(hint));
            };
            if text == "<<" && style == Style::Plain {
                let sources =
                    merge_sources(value).ok_or_else(|| error(line, "<< needs a mapping or a list of them"))?;
                match rules {
                    Rules::V2 => fields.extend(sources.into_iter().rev().flatten()),
                    Rules::V3 if merged.is_some() => {
                        return Err(error(line, "duplicate merge key <<").with_hint("write <<: [*first, *second]"));
                    }
                    Rules::V3 => merged = Some(sources.into_iter().flatten().collect()),
                }
            } else if rules == Rules::V2 {
                let key = key_as_string(text, tag).ok_or_else(|| error(line, "a key is null"))?;
                fields.push(Field { key, key_is_string: true, line, value });
            } else {
                fields.push(Field { key: text, key_is_string: tag == Tag::Str, line, value });
            }
        }
        if let Some(merged) = merged {
            let mut seen: HashSet<Text> = fields.iter().map(|field| field.key.clone()).collect();
            fields.extend(merged.into_iter().filter(|field| seen.insert(field.key.clone())));
        }
        if rules == Rules::V2 {
            keep_last_of_each_key(&mut fields);
        }
        Ok(fields)
    }
}

impl Listener for Builder<'_> {
    fn accept(&mut self, event: Event<'_>, line: u32, _: &Span, _: &str) -> Result<(), Diagnostic> {
        self.build(event, line)
    }

    fn in_flow(&self) -> bool {
        self.open.last().is_some_and(|open| open.in_flow)
    }

    fn restart(&mut self) {
        self.documents.truncate(self.checkpoint.0);
        (self.stack, self.open, self.anchors) = Default::default();
        self.alias_budget = self.checkpoint.1;
    }
}

fn merge_sources(value: Node) -> Option<Vec<Vec<Field>>> {
    let fields = |node: Node| match node.data {
        Data::Mapping(fields) => Some(fields),
        _ => None,
    };
    match value.data {
        Data::Sequence(items) => items.into_iter().map(fields).collect(),
        _ => Some(vec![fields(value)?]),
    }
}

fn key_as_string(text: Text, tag: Tag) -> Option<Text> {
    if !matches!(tag, Tag::Int | Tag::Float) {
        return (tag != Tag::Null).then_some(text);
    }
    Some(match scalar::number(&text) {
        Some(Number::Integer(integer)) => integer.to_string().into(),
        Some(Number::Float(float)) if float.is_finite() => scalar::format_float(float as f32).into(),
        _ => text.to_ascii_lowercase().into(),
    })
}

pub(super) fn keep_last_of_each_key(fields: &mut Vec<Field>) {
    let repeats = |index: usize| fields[..index].iter().any(|field| field.key == fields[index].key);
    if fields.len() > 16 || (1..fields.len()).any(repeats) {
        let mut seen = HashSet::new();
        fields.reverse();
        fields.retain(|field| seen.insert(field.key.clone()));
        fields.reverse();
    }
}
