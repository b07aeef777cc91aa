//! Values, and what all of them can do.

mod callable;
mod collections;
mod compare;
mod heap;
mod host;
mod int;
mod iterate;
mod print;
mod string;

use std::rc::Rc;

pub use self::callable::{Builtin, Function};
pub(crate) use self::callable::{Closure, Method, Module, Native, Variable};
pub use self::collections::{Dict, List, Set, Tuple};
pub(crate) use self::collections::{Key, Table, push, reserve_items};
pub(crate) use self::heap::Suspects;
pub use self::host::{HostValue, Object};
pub use self::int::BigInt;
pub(crate) use self::int::{big_operation, parse_int};
pub use self::iterate::Iter;
pub use self::string::{Buffer, Str};
use crate::error::bail;
use crate::{Args, Error, Result, Thread, library};

/// Cloning is cheap, and a clone of a list, dictionary or set is the same one.
#[derive(Clone, Default)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    /// Only what `Int` cannot hold.
    BigInt(Rc<BigInt>),
    Float(f64),
    Str(Str),
    List(List),
    Tuple(Tuple),
    Dict(Dict),
    Set(Set),
    Function(Function),
    Builtin(Builtin),
    Object(Object),
}

impl Value {
    pub fn bytes(bytes: &[u8]) -> Self {
        Self::Str(bytes.into())
    }

    pub fn tuple(items: Vec<Value>) -> Self {
        Self::Tuple(Tuple::new(items))
    }

    pub fn object(value: impl HostValue) -> Self {
        Self::Object(Object::new(value))
    }

    pub fn builtin(name: &str, body: impl Fn(&mut Thread, Args) -> Result<Value> + 'static) -> Self {
        Self::Builtin(Builtin::host(name, body))
    }

    pub fn downcast<T: HostValue>(&self) -> Option<&T> {
        if let Self::Object(object) = self { object.downcast() } else { None }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::BigInt(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "string",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Dict(_) => "dict",
            Self::Set(_) => "set",
            Self::Function(_) => "function",
            Self::Builtin(_) => "builtin_function_or_method",
            Self::Object(object) => object.type_name(),
        }
    }

    pub fn truth(&self) -> bool {
        match self {
            Self::None => false,
            Self::Bool(truth) => *truth,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Object(object) => object.truth(),
            _ => self.length() != Some(0),
        }
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    pub fn is_callable(&self) -> bool {
        match self {
            Self::Function(_) | Self::Builtin(_) => true,
            Self::Object(object) => object.is_callable(),
            _ => false,
        }
    }

    /// A string's length is in bytes.
    pub fn length(&self) -> Option<usize> {
        match self {
            Self::Str(text) => Some(text.len()),
            Self::List(list) => Some(list.0.read().len()),
            Self::Tuple(items) => Some(items.len()),
            Self::Dict(Dict(table)) | Self::Set(Set(table)) => Some(table.read().len()),
            Self::Object(object) => object.length(),
            _ => None,
        }
    }

    /// The text of a string that is valid UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { str::from_utf8(text).ok() } else { None }
    }

    pub(crate) fn mismatch(&self, wanted: &str) -> Error {
        Error::new(format!("got {}, want {wanted}", self.type_name()))
    }

    pub fn expect_str(&self) -> Result<&Str> {
        if let Self::Str(text) = self { Ok(text) } else { Err(self.mismatch("string")) }
    }

    pub fn expect_bool(&self) -> Result<bool> {
        if let Self::Bool(truth) = self { Ok(*truth) } else { Err(self.mismatch("bool")) }
    }

    pub fn expect_int(&self) -> Result<i64> {
        match self {
            Self::Int(number) => Ok(*number),
            Self::BigInt(number) => bail!("{number} out of range"),
            _ => Err(self.mismatch("int")),
        }
    }

    /// A float, or the one nearest to an integer.
    pub fn expect_float(&self) -> Result<f64> {
        match self {
            Self::Int(number) => Ok(*number as f64),
            Self::BigInt(number) => Ok(number.to_f64()),
            Self::Float(number) => Ok(*number),
            _ => Err(self.mismatch("float or int")),
        }
    }

    /// A field, or a method bound to this value.
    pub fn attr(&self, name: &str) -> Result<Option<Value>> {
        match self {
            Self::Object(object) => object.attr(name),
            _ => Ok(library::method(self, name).map(|method| Self::Builtin(Builtin::bound(self.clone(), method)))),
        }
    }

    pub(crate) fn attr_names(&self) -> Vec<String> {
        match self {
            Self::Object(object) => object.attr_names(),
            _ => library::methods(self).iter().map(|method| method.0.to_owned()).collect(),
        }
    }

    /// Makes this, and every list, dictionary and set that it reaches, unchangeable. Host values are not entered.
    pub fn freeze(&self) {
        let mut pending = vec![self.clone()];
        while let Some(value) = pending.pop() {
            match &value {
                Self::List(list) if list.0.freeze() => pending.extend_from_slice(&list.0.read()),
                Self::Tuple(tuple) if tuple.freeze() => pending.extend_from_slice(tuple),
                Self::Dict(Dict(table)) | Self::Set(Set(table)) if table.freeze() => {
                    pending.extend(table.read().iter().flat_map(|(key, value)| [key.value.clone(), value.clone()]));
                }
                Self::Function(function) => function.0.freeze(&mut pending),
                Self::Builtin(builtin) => pending.extend(builtin.receiver().cloned()),
                _ => {}
            }
        }
    }
}

macro_rules! conversions {
    ($($from:ty => |$value:ident| $made:expr,)*) => {$(
        impl From<$from> for Value {
            fn from($value: $from) -> Self {
                $made
            }
        }
    )*};
}

conversions! {
    bool => |truth| Self::Bool(truth),
    i64 => |number| Self::Int(number),
    u64 => |number| i128::from(number).into(),
    usize => |number| (number as u64).into(),
    i128 => |number| i64::try_from(number).map_or_else(|_| int::normalize(number.into()), Self::Int),
    f64 => |number| Self::Float(number),
    &str => |text| Self::Str(text.into()),
    String => |text| Self::Str(text.into()),
    Str => |text| Self::Str(text),
    Vec<Value> => |items| Self::List(List::new(items)),
    List => |list| Self::List(list),
    Dict => |dict| Self::Dict(dict),
}
