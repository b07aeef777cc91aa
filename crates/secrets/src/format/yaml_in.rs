//! Reading YAML with its comments. Unlike other readers, SOPS takes `<<` for a key like any other.

use std::collections::{HashMap, VecDeque};

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::yaml::{self, Node, Rules, Tag};
use granit_parser::{Event, Parser, Placement, ScalarStyle};

use crate::error::Error;
use crate::tree::{Document, Entry, Value};

/// What anchors and aliases may add to a file.
const MAX_ALIAS_BYTES: usize = 16 << 20;

/// A line, counted from 1, and a column.
type Place = (u32, usize);

struct Comment {
    text: String,
    place: Place,
    follows_text: bool,
}

pub(super) fn read(text: &str) -> Result<Vec<Document>, Error> {
    let mut reader = Reader { alias_budget: MAX_ALIAS_BYTES, ..Reader::default() };
    for next in Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: true }) {
        let (event, span) =
            next.map_err(|error| Error::at(error.marker().line() as u32, format!("invalid YAML: {}", error.info())))?;
        let place = (span.start.line() as u32, span.start.col());
        match event {
            Event::Comment { value, placement, .. } => {
                let follows_text = matches!(placement, Placement::Right);
                reader.comments.push_back(Comment { text: value.into(), place, follows_text });
            }
            Event::StreamStart { .. } | Event::DocumentEnd { .. } | Event::Anchor { .. } => {}
            event => reader.events.push_back((event, place)),
        }
    }
    let mut documents = Vec::new();
    while let Some((Event::DocumentStart { .. }, (line, _))) = reader.events.pop_front() {
        let mut document = match reader.value(0)? {
            Value::Map(entries) => entries,
            Value::Null => Vec::new(),
            _ => return Err(Error::at(line, "the document is not a mapping, and SOPS encrypts no other")),
        };
        reader.take_comments(&mut document, 0);
        documents.push(document);
    }
    Ok(documents)
}

#[derive(Default)]
struct Reader<'a> {
    events: VecDeque<(Event<'a>, Place)>,
    comments: VecDeque<Comment>,
    anchors: HashMap<usize, Value>,
    alias_budget: usize,
}

impl Reader<'_> {
    /// Takes the comments before the next value or document that start at `column` or further right.
    fn take_comments(&mut self, entries: &mut Vec<Entry>, column: usize) {
        let next = self.events.iter().find(|(event, _)| !is_end(event));
        let end = next.filter(|(event, _)| !matches!(event, Event::StreamEnd { .. })).map_or(u32::MAX, |(_, at)| at.0);
        while let Some(comment) = self.comments.pop_front_if(|next| next.place.0 < end && next.place.1 >= column) {
            entries.push(Entry::comment(&comment.text, comment.place.0, false));
        }
    }

    fn line(&self) -> u32 {
        self.events.front().map_or(0, |(_, place)| place.0)
    }

    fn value(&mut self, depth: usize) -> Result<Value, Error> {
        let Some((event, (line, column))) = self.events.pop_front() else { return Ok(Value::Null) };
        let (value, anchor) = match event {
            _ if depth > yaml::MAX_DEPTH => return Err(too_deep(line)),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let tag = tag.as_ref().and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
                (scalar(&value, style, tag.as_deref()), anchor_id)
            }
            Event::MappingStart { anchor_id, .. } => (Value::Map(self.entries(true, column, depth)?), anchor_id),
            Event::SequenceStart { anchor_id, .. } => (Value::List(self.entries(false, column, depth)?), anchor_id),
            Event::Alias { anchor_id, .. } => {
                let value = self.anchors.get(&anchor_id);
                let value = value.ok_or_else(|| Error::at(line, "an alias refers to a value that contains it"))?;
                charge(&mut self.alias_budget, value, depth, line)?;
                (value.clone(), 0)
            }
            _ => return Err(Error::at(line, "invalid YAML: a value is missing")),
        };
        if anchor != 0 {
            charge(&mut self.alias_budget, &value, depth, line)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn entries(&mut self, has_keys: bool, column: usize, depth: usize) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        while self.events.pop_front_if(|(event, _)| is_end(event)).is_none() {
            self.take_comments(&mut entries, 0);
            let line = self.line();
            let key = match has_keys.then(|| self.events.pop_front()) {
                None => String::new(),
                Some(Some((Event::Scalar { value, .. }, _))) => value.into(),
                Some(_) => return Err(Error::at(line, "a key is not a string")),
            };
            let value = self.value(depth + 1)?;
            if self.line() != line
                || self.events.front().is_some_and(|(event, _)| !matches!(event, Event::Scalar { .. }))
            {
                let inline = self.comments.pop_front_if(|next| next.follows_text && next.place.0 == line);
                entries.extend(inline.map(|comment| Entry::comment(&comment.text, line, true)));
            }
            entries.push(Entry::new(key, line, value));
        }
        if !entries.is_empty() {
            self.take_comments(&mut entries, column.max(usize::from(depth > 0)));
        }
        Ok(entries)
    }
}

fn is_end(event: &Event<'_>) -> bool {
    matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. })
}

fn too_deep(line: u32) -> Error {
    Error::at(line, format!("values are nested deeper than the limit of {} levels", yaml::MAX_DEPTH))
}

/// Pays for a copy of `value` that is to stand at `depth`.
fn charge(budget: &mut usize, value: &Value, depth: usize, line: u32) -> Result<(), Error> {
    let (bytes, entries) = match value {
        _ if depth > yaml::MAX_DEPTH => return Err(too_deep(line)),
        Value::Map(entries) | Value::List(entries) => (entries.iter().map(|entry| entry.key.len()).sum(), &entries[..]),
        Value::Text(bytes) => (bytes.len(), &[][..]),
        Value::Comment { text, .. } => (text.len(), &[][..]),
        _ => (0, &[][..]),
    };
    *budget = budget.checked_sub(size_of::<Entry>() + bytes).ok_or_else(|| {
        Error::at(line, format!("aliases expand to more than the limit of {} MiB", MAX_ALIAS_BYTES >> 20))
    })?;
    entries.iter().try_for_each(|entry| charge(budget, &entry.value, depth + 1, line))
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&str>) -> Value {
    let implicit = match (style, tag) {
        (_, Some("binary")) => {
            return STANDARD.decode(text.replace(['\n', ' '], "")).map_or_else(|_| Value::text(text), Value::Text);
        }
        (ScalarStyle::Plain { implicit: true, .. }, None) => Tag::Null,
        (ScalarStyle::Plain { .. }, None) | (_, Some("null" | "bool" | "int" | "float" | "timestamp")) => {
            yaml::implicit_tag(text, Rules::V3)
        }
        _ => Tag::Str,
    };
    let json = || Node::scalar(text, implicit).to_json().unwrap_or_default();
    let typed = match implicit {
        Tag::Null => Some(Value::Null),
        Tag::Bool => json().as_bool().map(Value::Bool),
        Tag::Int => json().as_number().and_then(serde_json::Number::as_i128).map(Value::Int),
        // JSON has no `.inf` or `.nan`.
        Tag::Float => json().as_f64().or_else(|| text.replace('.', "").parse().ok()).map(Value::Float),
        Tag::Timestamp => json().as_str().map(|time| Value::Time(time.into())),
        _ => None,
    };
    typed.unwrap_or_else(|| Value::text(text))
}
