//! The functions that every program has, and the methods of the language's types.

mod collections;
mod format;
mod range;
mod strings;
mod universe;

pub(crate) use self::format::interpolate;
pub(crate) use self::range::Range;
use crate::value::Method;
use crate::{Builtin, Value};

pub(crate) fn universal(name: &str) -> Option<Value> {
    match name {
        "None" => Some(Value::None),
        "True" => Some(Value::Bool(true)),
        "False" => Some(Value::Bool(false)),
        _ => universe::FUNCTIONS.iter().find(|native| native.0 == name).map(Builtin::native).map(Value::Builtin),
    }
}

pub(crate) fn methods(receiver: &Value) -> &'static [Method] {
    match receiver {
        Value::Str(_) => strings::METHODS,
        Value::List(_) => collections::LIST_METHODS,
        Value::Dict(_) => collections::DICT_METHODS,
        Value::Set(_) => collections::SET_METHODS,
        _ => &[],
    }
}

pub(crate) fn method(receiver: &Value, name: &str) -> Option<&'static Method> {
    methods(receiver).iter().find(|method| method.0 == name)
}
