//! A YAML tree that remembers how and where each value was written.

use super::{Rules, Text, implicit_tag};

/// A scalar's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// Not fixed: the text and the style decide when the node is converted. Collections have this tag.
    Open,
    Str,
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Binary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A bare scalar or an indented collection.
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// A `|` scalar.
    Literal,
    /// A `>` scalar.
    Folded,
    /// A collection in brackets.
    Flow,
}

impl Style {
    /// Whether a scalar written this way is a string whatever its text.
    pub fn is_quoted(self) -> bool {
        matches!(self, Self::SingleQuoted | Self::DoubleQuoted | Self::Literal | Self::Folded)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Scalar(Text),
    Sequence(Vec<Node>),
    Mapping(Vec<Field>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub key: Text,
    /// False for a bare key that reads as a number, a boolean, a date or null.
    pub key_is_string: bool,
    pub line: u32,
    pub value: Node,
}

impl Field {
    pub fn new(key: impl Into<Text>, value: Node) -> Self {
        Self { key: key.into(), key_is_string: true, line: 0, value }
    }

    /// A field whose key counts as written without quotes, as do those that kustomize adds.
    pub fn bare(key: impl Into<Text>, value: Node) -> Self {
        let key = key.into();
        Self { key_is_string: key.is_empty() || implicit_tag(&key, Rules::V3) == Tag::Str, ..Self::new(key, value) }
    }
}

/// A value with its aliases and merge keys expanded.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub data: Data,
    pub tag: Tag,
    pub style: Style,
    /// Counted from 1; 0 for a node that no file holds.
    pub line: u32,
    /// For whoever edits the tree to mark nodes with; 0 at first.
    pub mark: u16,
}

impl Node {
    pub fn scalar(text: impl Into<Text>, tag: Tag) -> Self {
        Self { data: Data::Scalar(text.into()), tag, style: Style::Plain, line: 0, mark: 0 }
    }

    pub fn string(text: impl Into<Text>) -> Self {
        Self::scalar(text, Tag::Str)
    }

    pub fn null() -> Self {
        Self::scalar("null", Tag::Null)
    }

    pub fn sequence(items: Vec<Node>) -> Self {
        Self { data: Data::Sequence(items), tag: Tag::Open, style: Style::Plain, line: 0, mark: 0 }
    }

    pub fn mapping(fields: Vec<Field>) -> Self {
        Self { data: Data::Mapping(fields), tag: Tag::Open, style: Style::Plain, line: 0, mark: 0 }
    }

    pub fn is_null(&self) -> bool {
        self.tag == Tag::Null
    }

    /// Null, `{}` or `[]`.
    pub fn is_empty(&self) -> bool {
        match &self.data {
            Data::Scalar(_) => self.is_null(),
            Data::Sequence(items) => items.is_empty(),
            Data::Mapping(fields) => fields.is_empty(),
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.data, Data::Scalar(_))
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self.data, Data::Sequence(_))
    }

    pub fn is_mapping(&self) -> bool {
        matches!(self.data, Data::Mapping(_))
    }

    /// What the node is, for messages: "a mapping", "a number" and so on.
    pub fn describe(&self) -> &'static str {
        match (&self.data, self.tag) {
            (Data::Mapping(_), _) => "a mapping",
            (Data::Sequence(_), _) => "a list",
            (_, Tag::Null) => "null",
            (_, Tag::Bool) => "a boolean",
            (_, Tag::Int | Tag::Float) => "a number",
            _ => "a string",
        }
    }

    /// A scalar as it was written, whatever its type; empty for a collection.
    pub fn text(&self) -> &str {
        match &self.data {
            Data::Scalar(text) => text,
            _ => "",
        }
    }

    /// Empty unless the node is a sequence.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::Sequence(items) => items,
            _ => &[],
        }
    }

    /// Empty unless the node is a mapping.
    pub fn fields(&self) -> &[Field] {
        match &self.data {
            Data::Mapping(fields) => fields,
            _ => &[],
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Node>> {
        match &mut self.data {
            Data::Sequence(items) => Some(items),
            _ => None,
        }
    }

    pub fn fields_mut(&mut self) -> Option<&mut Vec<Field>> {
        match &mut self.data {
            Data::Mapping(fields) => Some(fields),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.fields().iter().find(|field| field.key == key).map(|field| &field.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        self.fields_mut()?.iter_mut().find(|field| field.key == key).map(|field| &mut field.value)
    }

    /// The text of a field; empty if it is absent, null or a collection.
    pub fn text_of(&self, key: &str) -> &str {
        self.get(key).filter(|value| !value.is_null()).map_or("", Node::text)
    }

    /// The field's value, added first if it is absent. `None` unless the node is a mapping.
    pub fn get_or_insert_with(&mut self, key: &str, value: impl FnOnce() -> Node) -> Option<&mut Node> {
        let fields = self.fields_mut()?;
        let index = fields.iter().position(|field| field.key == key).unwrap_or_else(|| {
            fields.push(Field::new(key, value()));
            fields.len() - 1
        });
        Some(&mut fields[index].value)
    }

    /// Adds or replaces a field. Does nothing unless the node is a mapping.
    pub fn insert(&mut self, key: &str, value: Node) {
        if let Some(slot) = self.get_or_insert_with(key, Node::null) {
            *slot = value;
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Node> {
        let fields = self.fields_mut()?;
        let index = fields.iter().position(|field| field.key == key)?;
        Some(fields.remove(index).value)
    }

    /// Forgets every line and mark, for a tree that moves into another file's.
    pub fn detach(&mut self) {
        (self.line, self.mark) = (0, 0);
        match &mut self.data {
            Data::Scalar(_) => {}
            Data::Sequence(items) => items.iter_mut().for_each(Node::detach),
            Data::Mapping(fields) => fields.iter_mut().for_each(|field| {
                field.line = 0;
                field.value.detach();
            }),
        }
    }

    /// Roughly the bytes that an unshared copy of the tree takes, for budgets.
    pub fn weight(&self) -> usize {
        size_of::<Field>()
            + match &self.data {
                Data::Scalar(text) => text.len(),
                Data::Sequence(items) => items.iter().map(Node::weight).sum(),
                Data::Mapping(fields) => fields.iter().map(|field| field.key.len() + field.value.weight()).sum(),
            }
    }

    /// The levels of collections in the tree: 0 for a scalar.
    pub fn depth(&self) -> usize {
        match &self.data {
            Data::Scalar(_) => 0,
            Data::Sequence(items) => 1 + items.iter().map(Node::depth).max().unwrap_or(0),
            Data::Mapping(fields) => 1 + fields.iter().map(|field| field.value.depth()).max().unwrap_or(0),
        }
    }
}
