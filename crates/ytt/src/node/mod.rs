//! YAML with positions and annotations.

mod annotation;
mod items;
mod rewrite;

use std::fmt;
use std::rc::Rc;

use bowline_manifest::Position;
use bowline_manifest::yaml::format_float;
use bowline_starlark::{Str, spend};

pub(crate) use annotation::Annotation;
pub(crate) use items::Items;

#[derive(Clone, Debug, Default)]
pub(crate) enum Node {
    #[default]
    Null,
    Bool(bool),
    /// Fits `i64` or `u64`.
    Int(i128),
    Float(f64),
    Str(Str),
    Map(Items),
    Array(Items),
    Documents(Items),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Map,
    Array,
    Documents,
}

/// A map item, an array item or a document.
#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    /// Null outside maps, but for the documents of a library's files, where it is the file's number.
    pub(crate) key: Node,
    pub(crate) value: Node,
    pub(crate) position: Option<Position>,
    pub(crate) annotations: Option<Rc<[Annotation]>>,
}

impl Kind {
    pub(crate) fn of(self, items: Items) -> Node {
        match self {
            Self::Map => Node::Map(items),
            Self::Array => Node::Array(items),
            Self::Documents => Node::Documents(items),
        }
    }

    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Map => "a map",
            Self::Array => "an array",
            Self::Documents => "a set of documents",
        }
    }

    pub(crate) fn describe_item(self) -> &'static str {
        match self {
            Self::Map => "a map item",
            Self::Array => "an array item",
            Self::Documents => "a document",
        }
    }
}

impl Node {
    /// As from a dict.
    pub(crate) fn map(entries: impl IntoIterator<Item = (Self, Self)>) -> Self {
        let items = entries.into_iter().map(|(key, value)| Item { key, value, ..Item::default() }).collect();
        Self::Map(Items::plain(items))
    }

    /// As from a list.
    pub(crate) fn array(values: impl IntoIterator<Item = Self>) -> Self {
        let items = values.into_iter().map(|value| Item { value, ..Item::default() }).collect();
        Self::Array(Items::plain(items))
    }

    pub(crate) fn collection(&self) -> Option<(Kind, &Items)> {
        match self {
            Self::Map(items) => Some((Kind::Map, items)),
            Self::Array(items) => Some((Kind::Array, items)),
            Self::Documents(items) => Some((Kind::Documents, items)),
            _ => None,
        }
    }

    pub(crate) fn collection_mut(&mut self) -> Option<(Kind, &mut Items)> {
        match self {
            Self::Map(items) => Some((Kind::Map, items)),
            Self::Array(items) => Some((Kind::Array, items)),
            Self::Documents(items) => Some((Kind::Documents, items)),
            _ => None,
        }
    }

    /// See [`Items::current`].
    pub(crate) fn current(&self) -> Self {
        self.collection().map_or_else(|| self.clone(), |(kind, items)| kind.of(items.current()))
    }

    /// Empty for a scalar.
    pub(crate) fn items(&self) -> &[Item] {
        self.collection().map_or(&[], |(_, items)| items)
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether a document with this value is left out.
    pub(crate) fn is_blank(&self) -> bool {
        self.is_null() || self.collection().is_some_and(|(_, items)| items.is_empty() && !items.is_plain())
    }

    pub(crate) fn describe(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Str(_) => "a string",
            Self::Map(_) => Kind::Map.describe(),
            Self::Array(_) => Kind::Array.describe(),
            Self::Documents(_) => Kind::Documents.describe(),
        }
    }
}

/// Positions and annotations do not count.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Str(a), Self::Str(b)) if a.len() == b.len() => {
                // If this uses up the steps, the next piece of work says so.
                _ = spend(a.len() / 64);
                a == b
            }
            (Self::Map(a), Self::Map(b)) | (Self::Array(a), Self::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.key == b.key && a.value == b.value)
            }
            _ => false,
        }
    }
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

/// For keys in messages.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(boolean) => boolean.fmt(f),
            Self::Int(integer) => integer.fmt(f),
            Self::Float(float) => f.write_str(&format_float(float)),
            Self::Str(text) => fmt::Display::fmt(text, f),
            _ => f.write_str(self.describe()),
        }
    }
}

impl Item {
    pub(crate) fn new(value: Node, position: Option<Position>) -> Self {
        Self { value, position, ..Self::default() }
    }

    pub(crate) fn at(&self) -> Option<&Position> {
        self.position.as_ref()
    }

    pub(crate) fn annotations(&self) -> &[Annotation] {
        self.annotations.as_deref().unwrap_or_default()
    }

    /// Of two with one name, the later counts.
    pub(crate) fn annotation(&self, name: &str) -> Option<&Annotation> {
        self.annotations().iter().rfind(|annotation| &*annotation.name == name)
    }

    pub(crate) fn drop_overlay_annotations(&mut self) {
        let kept: Vec<_> = self.annotations().iter().filter(|it| !it.is_for_overlay()).cloned().collect();
        self.annotations = (!kept.is_empty()).then(|| kept.into());
    }
}
