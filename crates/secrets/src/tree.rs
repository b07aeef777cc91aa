//! What every format is read into: ordered values, with comments among them. Nothing here has `Debug`.

use std::borrow::Cow;

#[derive(Clone)]
pub(crate) enum Value {
    Null,
    /// Need not be UTF-8.
    Text(Vec<u8>),
    Int(i128),
    Float(f64),
    Bool(bool),
    /// In RFC 3339 form.
    Time(String),
    /// An inline comment stands before the entry on whose line it is written.
    Comment {
        text: String,
        is_inline: bool,
    },
    List(Vec<Entry>),
    Map(Vec<Entry>),
}

#[derive(Clone)]
pub(crate) struct Entry {
    /// Empty for a comment and for an item of a list.
    pub(crate) key: String,
    /// Counted from 1; 0 if the format's reader does not tell.
    pub(crate) line: u32,
    pub(crate) value: Value,
}

/// The entries of a top-level mapping.
pub(crate) type Document = Vec<Entry>;

impl Entry {
    pub(crate) fn new(key: impl Into<String>, line: u32, value: Value) -> Self {
        Self { key: key.into(), line, value }
    }

    pub(crate) fn comment(text: &str, line: u32, is_inline: bool) -> Self {
        Self::new("", line, Value::Comment { text: text.into(), is_inline })
    }

    pub(crate) fn is_comment(&self) -> bool {
        matches!(self.value, Value::Comment { .. })
    }
}

impl Value {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into().into_bytes())
    }

    /// The form in which SOPS encrypts and authenticates a value. `None` for what it does not authenticate.
    pub(crate) fn canonical(&self) -> Option<Cow<'_, [u8]>> {
        let text = match self {
            Self::Text(bytes) => return Some(bytes.into()),
            Self::Time(text) => return Some(text.as_bytes().into()),
            Self::Int(int) => int.to_string(),
            Self::Float(float) if float.is_infinite() => if *float > 0.0 { "+Inf" } else { "-Inf" }.into(),
            Self::Float(float) => float.to_string(),
            Self::Bool(boolean) => if *boolean { "True" } else { "False" }.into(),
            Self::Null | Self::Comment { .. } | Self::List(_) | Self::Map(_) => return None,
        };
        Some(text.into_bytes().into())
    }
}
