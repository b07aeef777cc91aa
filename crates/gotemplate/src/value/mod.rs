//! Go's values, as far as a template can tell them apart.

mod containers;
pub(crate) mod memory;
mod string;
mod types;

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine as _};
pub(crate) use bowline_gostd::text::{first_rune, push_rune, runes};
pub(crate) use containers::WeakMap;
pub use containers::{List, Map, Record};
pub use string::Str;
pub use types::{ANY_LIST, ANY_MAP, Element, Field, Method, STRING_LIST, STRING_MAP, Type};
pub(crate) use types::{COMPLEX, UINT8, UINT64};

use crate::Error;

/// How deep anything follows lists and maps. A map that contains itself ends here too.
pub(crate) const MAX_NESTING: usize = 1000;

#[derive(Clone, Default)]
pub enum Value {
    #[default]
    Nil,
    Bool(bool),
    /// Go's `int`.
    Int(i64),
    Int64(i64),
    /// Any other integer type. An unsigned one keeps its bits.
    Integer(i64, &'static Type),
    Float(f64),
    String(Str),
    /// Go's `[]byte`.
    Bytes(Str),
    List(List),
    Map(Map),
    Record(Record),
}

impl Value {
    /// What `%T` prints.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "<nil>",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Float(_) => "float64",
            Self::String(_) => "string",
            Self::Bytes(_) => "[]uint8",
            Self::Integer(_, ty) => ty.name,
            Self::List(list) => list.ty().name,
            Self::Map(map) => map.ty().name,
            Self::Record(record) => record.ty().name,
        }
    }

    /// The name of Go's `reflect.Kind`.
    pub(crate) fn kind_name(&self) -> &'static str {
        match self {
            Self::Nil => "invalid",
            Self::Integer(_, ty) if ty.name == "time.Duration" => "int64",
            Self::Integer(_, ty) if !ty.is_unsigned() => "int",
            Self::Bytes(_) | Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Record(record) if record.ty().is_pointer() => "ptr",
            Self::Record(record) if *record.ty() != COMPLEX => "struct",
            _ => self.type_name(),
        }
    }

    #[inline]
    pub(crate) fn ty(&self) -> Option<&'static Type> {
        match self {
            Self::Integer(_, ty) => Some(ty),
            Self::List(list) => Some(list.ty()),
            Self::Map(map) => Some(map.ty()),
            Self::Record(record) => Some(record.ty()),
            _ => None,
        }
    }

    /// Whether `if` takes its first branch, and the opposite of Sprig's `empty`.
    #[inline]
    pub fn is_truthy(&self) -> bool {
        match self {
            Self::Nil => false,
            Self::Bool(truth) => *truth,
            Self::Int(number) | Self::Int64(number) | Self::Integer(number, _) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::String(bytes) | Self::Bytes(bytes) => !bytes.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Map(map) => !map.is_empty(),
            Self::Record(record) => *record.ty() != COMPLEX || record.values().iter().any(Self::is_truthy),
        }
    }

    pub fn as_str(&self) -> Option<&Str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&List> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    /// The number in an integer of any type.
    pub(crate) fn as_integer(&self) -> Option<i128> {
        match self {
            Self::Integer(bits, ty) if ty.is_unsigned() => Some(bits.cast_unsigned().into()),
            Self::Int(number) | Self::Int64(number) | Self::Integer(number, _) => Some((*number).into()),
            _ => None,
        }
    }

    pub(crate) fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    pub(crate) fn is_container(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_) | Self::Record(_))
    }

    /// What Go's JSON encoder sees of this value's top level: never a record, bytes, or a nil list or map.
    pub fn marshaled(&self) -> Self {
        if let Some(marshal) = self.ty().and_then(|ty| ty.marshal) {
            return marshal(self);
        }
        match self {
            Self::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Self::List(list) if list.is_nil() => Self::Nil,
            Self::Map(map) if map.is_nil() => Self::Nil,
            Self::Record(record) => {
                Self::Map(json_fields(record).map(|(name, value)| (name.into(), value.clone())).collect())
            }
            _ => self.clone(),
        }
    }
}

/// The fields that JSON shows, in the order of the struct.
pub(crate) fn json_fields(record: &Record) -> impl Iterator<Item = (&'static str, &Value)> {
    let fields = record.ty().fields.iter().zip(record.values());
    fields
        .filter(|(field, value)| field.is_exported() && (!field.omit_empty || value.is_truthy()))
        .map(|(field, value)| (field.json, value))
}

/// The depth of a container's elements.
#[inline]
pub(crate) fn deeper(depth: usize) -> Result<usize, Error> {
    if depth < MAX_NESTING {
        return Ok(depth + 1);
    }
    Err(Error::limit(format_args!("a value contains itself or is nested more than {MAX_NESTING} levels deep")))
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}({})", self.type_name(), crate::format::brief(self))
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            #[inline]
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(bool => Bool, f64 => Float, List => List, Map => Map, Record => Record);
conversions!(Str => String, &str => String, String => String, &[u8] => String, Vec<u8> => String);
