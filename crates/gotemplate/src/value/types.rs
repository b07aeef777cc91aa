//! What Go's reflection knows about a list, a map or a struct.

use std::fmt;

use super::{Str, Value};
use crate::{Args, Engine, Error, Param};

/// A Go type. Two types are the same if their names are.
pub struct Type {
    /// What `%T` prints. A leading `*` makes a record a pointer.
    pub name: &'static str,
    pub element: Element,
    pub fields: &'static [Field],
    /// Found before a field or a key of the same name.
    pub methods: &'static [Method],
    /// Go's `fmt.Stringer`.
    pub display: Option<fn(&Value) -> Str>,
    /// Go's `json.Marshaler`.
    pub marshal: Option<fn(&Value) -> Value>,
}

/// What a list or a map holds, which decides the value of a missing key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Any,
    String,
    Bytes,
    Other,
}

/// A field of a struct. Templates and JSON see only those whose name starts with a capital.
pub struct Field {
    pub name: &'static str,
    pub json: &'static str,
    pub omit_empty: bool,
}

pub struct Method {
    pub name: &'static str,
    pub params: &'static [Param],
    /// Takes the receiver and the arguments.
    pub call: fn(&mut Engine, &Value, Args) -> Result<Value, Error>,
}

pub static ANY_LIST: Type = Type::named("[]interface {}");
pub static ANY_MAP: Type = Type::named("map[string]interface {}");
pub static STRING_LIST: Type = Type { element: Element::String, ..Type::named("[]string") };
pub static STRING_MAP: Type = Type { element: Element::String, ..Type::named("map[string]string") };
pub(crate) static UINT8: Type = Type::named("uint8");
pub(crate) static UINT64: Type = Type::named("uint64");
pub(crate) static COMPLEX: Type = Type {
    fields: &[Field::new("real", ""), Field::new("imaginary", "")],
    display: Some(crate::format::complex),
    ..Type::named("complex128")
};

impl Type {
    pub const fn named(name: &'static str) -> Self {
        Self { name, element: Element::Any, fields: &[], methods: &[], display: None, marshal: None }
    }

    pub(crate) fn is_pointer(&self) -> bool {
        self.name.starts_with('*')
    }

    pub(crate) fn is_unsigned(&self) -> bool {
        self.name.starts_with("uint")
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.name == other.name
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Element {
    pub(crate) fn zero(self) -> Value {
        match self {
            Self::Any | Self::Other => Value::Nil,
            Self::String => Value::String(Str::default()),
            Self::Bytes => Value::Bytes(Str::default()),
        }
    }
}

impl Field {
    pub const fn new(name: &'static str, json: &'static str) -> Self {
        Self { name, json, omit_empty: false }
    }

    /// A field that JSON leaves out when it is empty.
    pub const fn optional(name: &'static str, json: &'static str) -> Self {
        Self { name, json, omit_empty: true }
    }

    pub(crate) fn is_exported(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }
}
