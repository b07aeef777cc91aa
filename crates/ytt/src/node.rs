//! YAML with positions and annotations. A clone shares its items until one side changes them.

use std::fmt;
use std::ops::Deref;
use std::rc::Rc;

use bowline_manifest::Position;
use bowline_manifest::yaml::format_float;
use bowline_starlark::{Held, Result, Str, Value, spend};

use crate::error::{Locate, fail};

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

/// `#@name arguments`, evaluated.
#[derive(Clone, Debug)]
pub(crate) struct Annotation {
    pub(crate) name: Rc<str>,
    pub(crate) positional: Vec<Value>,
    pub(crate) named: Vec<(Str, Value)>,
    pub(crate) position: Option<Position>,
}

#[derive(Clone, Default)]
pub(crate) struct Items {
    shared: Rc<(Vec<Item>, Held)>,
    /// Made from a dict or a list. Such a value comes back out of a fragment as one, and is printed even when empty.
    plain: bool,
}

impl Items {
    pub(crate) fn is_plain(&self) -> bool {
        self.plain
    }

    pub(crate) fn into_vec(self) -> Vec<Item> {
        Rc::unwrap_or_clone(self.shared).0
    }

    pub(crate) fn as_mut_slice(&mut self) -> &mut [Item] {
        &mut Rc::make_mut(&mut self.shared).0
    }

    pub(crate) fn push(&mut self, item: Item) {
        let (items, held) = Rc::make_mut(&mut self.shared);
        held.add(size_of::<Item>());
        items.push(item);
    }

    pub(crate) fn remove(&mut self, index: usize) {
        Rc::make_mut(&mut self.shared).0.remove(index);
    }

    /// Where a map has this key.
    pub(crate) fn find(&self, key: &Node) -> Result<Option<usize>> {
        spend(self.len() / 16)?;
        Ok(self.iter().position(|item| item.key == *key))
    }

    pub(crate) fn value_of(&self, key: &Node) -> Result<Option<&Node>> {
        Ok(self.find(key)?.map(|index| &self[index].value))
    }
}

impl From<Vec<Item>> for Items {
    fn from(items: Vec<Item>) -> Self {
        let held = Held::new(size_of::<Item>() * (1 + items.len()));
        Self { shared: Rc::new((items, held)), plain: false }
    }
}

impl FromIterator<Item> for Items {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl Deref for Items {
    type Target = [Item];

    fn deref(&self) -> &[Item] {
        &self.shared.0
    }
}

impl fmt::Debug for Items {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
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
        Self::Map(Items { plain: true, ..items })
    }

    /// As from a list.
    pub(crate) fn array(values: impl IntoIterator<Item = Self>) -> Self {
        let items = values.into_iter().map(|value| Item { value, ..Item::default() }).collect();
        Self::Array(Items { plain: true, ..items })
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

    /// Empty for a scalar.
    pub(crate) fn items(&self) -> &[Item] {
        self.collection().map_or(&[], |(_, items)| items)
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether a document with this value is left out.
    pub(crate) fn is_blank(&self) -> bool {
        self.is_null() || self.collection().is_some_and(|(_, items)| items.is_empty() && !items.plain)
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

    /// Makes all of the tree a fragment. Items that were written nowhere take the position of what holds them.
    pub(crate) fn settled(&self, position: Option<&Position>) -> Result<Self> {
        Ok(self.settle(position, false)?.unwrap_or_else(|| self.clone()))
    }

    /// Like [`Self::settled`], and without the annotations of overlays.
    pub(crate) fn overlaid(&self, position: Option<&Position>) -> Result<Self> {
        Ok(self.settle(position, true)?.unwrap_or_else(|| self.clone()))
    }

    /// `None` if nothing changes, so that the items stay shared.
    fn settle(&self, position: Option<&Position>, strip: bool) -> Result<Option<Self>> {
        let Some((kind, items)) = self.collection() else { return Ok(None) };
        spend(1 + items.len() / 4)?;
        let mut changed = items.plain.then(|| Items { plain: false, ..items.clone() });
        for (index, item) in items.iter().enumerate() {
            let position = item.position.as_ref().or(position);
            let value = item.value.settle(position, strip)?;
            let strip = strip && item.annotations().iter().any(Annotation::is_for_overlay);
            if value.is_some() || strip || position.is_some() != item.position.is_some() {
                let item = &mut changed.get_or_insert_with(|| items.clone()).as_mut_slice()[index];
                item.position = position.cloned();
                if let Some(value) = value {
                    item.value = value;
                }
                if strip {
                    item.drop_overlay_annotations();
                }
            }
        }
        Ok(changed.map(|items| kind.of(items)))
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
            (Self::Str(a), Self::Str(b)) => a == b,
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

impl Annotation {
    /// `#@name keyword=True`
    pub(crate) fn flag(name: &str, keyword: &str) -> Self {
        Self { name: name.into(), positional: Vec::new(), named: vec![(keyword.into(), true.into())], position: None }
    }

    fn is_for_overlay(&self) -> bool {
        self.name.starts_with("overlay/")
    }

    pub(crate) fn fail<T>(&self, problem: impl fmt::Display) -> Result<T> {
        fail(format!("@{} {problem}", self.name)).located(self.position.as_ref())
    }

    /// The keyword arguments with these names. Any other is an error.
    pub(crate) fn keywords<const N: usize>(&self, names: [&str; N]) -> Result<[Option<&Value>; N]> {
        let mut values = [None; N];
        for (name, value) in &self.named {
            match names.iter().position(|known| known.as_bytes() == name.as_bytes()) {
                Some(index) => values[index] = Some(value),
                None if N == 0 => return self.fail("takes no keyword arguments"),
                None => return self.fail(format_args!("has no argument {name}; it takes {}", names.join(", "))),
            }
        }
        Ok(values)
    }

    /// The one argument of an annotation that takes no others.
    pub(crate) fn argument(&self) -> Result<&Value> {
        self.keywords([])?;
        match self.positional.as_slice() {
            [value] => Ok(value),
            values => self.fail(format_args!("takes one argument, not {}", values.len())),
        }
    }

    pub(crate) fn text(&self) -> Result<&Str> {
        match self.argument()? {
            Value::Str(text) => Ok(text),
            other => self.fail(format_args!("takes a string, not {}", other.type_name())),
        }
    }

    /// False for an argument that is not given.
    pub(crate) fn boolean(&self, name: &str, value: Option<&Value>) -> Result<bool> {
        match value {
            None => Ok(false),
            Some(Value::Bool(boolean)) => Ok(*boolean),
            Some(other) => self.fail(format_args!("takes True or False for {name}, not {}", other.type_name())),
        }
    }

    pub(crate) fn function<'v>(&self, name: &str, value: Option<&'v Value>) -> Result<Option<&'v Value>> {
        match value {
            Some(other) if !other.is_callable() => {
                self.fail(format_args!("takes a function for {name}, not {}", other.type_name()))
            }
            _ => Ok(value),
        }
    }
}
