//! YAML trees to typed records, by Go's rules: case does not matter in a field's name, and null is the zero value.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::{Field, Node, Style, Tag, Text};
use crate::{Diagnostic, Position};

type Result<T> = std::result::Result<T, Diagnostic>;

/// The Go tools read each kind of file with a different degree of care.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// Unknown fields are errors, and so is a number or a boolean where a string is wanted.
    Strict,
    /// Unknown fields are errors.
    KnownFields,
    Lenient,
}

pub struct Decoder {
    file: Arc<str>,
    strictness: Strictness,
    passed_over: RefCell<Vec<Diagnostic>>,
}

impl Decoder {
    pub fn new(file: Arc<str>, strictness: Strictness) -> Self {
        Self { file, strictness, passed_over: RefCell::default() }
    }

    pub fn decode<T: Decode>(&self, node: &Node, field: &str) -> Result<T> {
        if node.is_null() { Ok(T::default()) } else { T::decode(node, field, self) }
    }

    /// The unknown fields that a lenient decoder has met.
    pub fn into_warnings(self) -> Vec<Diagnostic> {
        self.passed_over.into_inner()
    }

    pub fn position(&self, line: u32) -> Option<Position> {
        Some(Position::new(self.file.clone(), line))
    }

    pub fn mismatch(&self, node: &Node, field: &str, wanted: &str) -> Diagnostic {
        Diagnostic::new(format!("{field}: expected {wanted}, found {}", node.describe())).at(self.position(node.line))
    }

    pub fn unknown(&self, field: &Field, parent: &str, known: &[&str]) -> Result<()> {
        let error = Diagnostic::new(format!("unknown field {:?} in {parent}", field.key)).at(self.position(field.line));
        if self.strictness != Strictness::Lenient {
            return Err(error.with_hint(format!("the fields are {}", known.join(", "))));
        }
        self.passed_over.borrow_mut().push(error.with_hint("it has no effect"));
        Ok(())
    }

    pub fn json(&self, node: &Node) -> Result<Value> {
        node.to_json().map_err(|error| Diagnostic::new(error.message).at(self.position(error.line)))
    }
}

pub trait Decode: Default {
    /// `node` is not null. `field` names it in messages.
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self>;
}

impl Decode for Text {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        if node.tag == Tag::Str && node.style != Style::Folded {
            return Ok(node.text().into());
        }
        match decoder.json(node)? {
            Value::String(text) => Ok(text.into()),
            Value::Array(_) | Value::Object(_) => Err(decoder.mismatch(node, field, "a string")),
            scalar if decoder.strictness != Strictness::Strict => Ok(scalar.to_string().into()),
            _ => Err(decoder.mismatch(node, field, "a string").with_hint("put the value in quotes")),
        }
    }
}

impl Decode for String {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        Text::decode(node, field, decoder).map(Self::from)
    }
}

impl Decode for Value {
    fn decode(node: &Node, _field: &str, decoder: &Decoder) -> Result<Self> {
        decoder.json(node)
    }
}

impl Decode for bool {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        decoder.json(node)?.as_bool().ok_or_else(|| decoder.mismatch(node, field, "true or false"))
    }
}

impl Decode for i64 {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        decoder.json(node)?.as_i64().ok_or_else(|| decoder.mismatch(node, field, "a whole number"))
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        T::decode(node, field, decoder).map(Some)
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        if !node.is_sequence() {
            return Err(decoder.mismatch(node, field, "a list"));
        }
        node.items().iter().map(|item| decoder.decode(item, field)).collect()
    }
}

pub type Pairs = BTreeMap<Text, Text>;

impl Decode for Pairs {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        if !node.is_mapping() {
            return Err(decoder.mismatch(node, field, "a mapping"));
        }
        node.fields().iter().map(|pair| Ok((pair.key.clone(), decoder.decode(&pair.value, &pair.key)?))).collect()
    }
}

/// A string and where it was written.
#[derive(Clone, Debug, Default)]
pub struct Located {
    pub text: Text,
    pub at: Option<Position>,
    /// Each line of the text is one line of the file.
    pub is_block: bool,
}

impl Decode for Located {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        let is_block = node.style == Style::Literal && node.line > 0;
        Ok(Self { text: Text::decode(node, field, decoder)?, at: decoder.position(node.line), is_block })
    }
}

impl Decode for serde_json::Map<String, Value> {
    fn decode(node: &Node, field: &str, decoder: &Decoder) -> Result<Self> {
        match decoder.json(node)? {
            Value::Object(map) => Ok(map),
            _ => Err(decoder.mismatch(node, field, "a mapping")),
        }
    }
}

/// Declares structs that decode from a mapping, as `field: Type = "name in YAML"`. Each also gets its position, `at`.
#[macro_export]
macro_rules! records {
    ($($(#[$meta:meta])* struct $name:ident { $($field:ident: $type:ty = $key:literal,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default)]
        pub(crate) struct $name {
            pub(crate) at: Option<$crate::Position>,
            $(pub(crate) $field: $type,)*
        }

        impl $crate::yaml::record::Decode for $name {
            fn decode(
                node: &$crate::yaml::Node,
                name: &str,
                decoder: &$crate::yaml::record::Decoder,
            ) -> Result<Self, $crate::Diagnostic> {
                if !node.is_mapping() {
                    return Err(decoder.mismatch(node, name, "a mapping"));
                }
                let mut record = Self::default();
                record.at = decoder.position(node.line);
                for field in node.fields() {
                    match &field.key {
                        $(key if key.eq_ignore_ascii_case($key) => record.$field = decoder.decode(&field.value, $key)?,)*
                        _ => decoder.unknown(field, name, &[$($key),*])?,
                    }
                }
                Ok(record)
            }
        }
    )*};
}

pub use records;
