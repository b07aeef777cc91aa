//! Go's comparisons, which never convert between integers, floats and strings, and `reflect.DeepEqual`.

use super::Param::{Any, Many};
use super::Table;
use crate::engine::Budget;
use crate::error::bail;
use crate::value::deeper;
use crate::{Error, Value};

pub(super) const TABLE: Table = &[
    ("eq", &[Any, Many(&Any)], |engine, args| {
        if args.len() < 2 {
            bail!("missing argument for comparison");
        }
        for other in &args[1..] {
            if equal(&mut engine.budget, &args[0], other)? {
                return Ok(true.into());
            }
        }
        Ok(false.into())
    }),
    ("ne", &[Any, Any], |engine, args| Ok((!equal(&mut engine.budget, &args[0], &args[1])?).into())),
    ("lt", &[Any, Any], |_, args| Ok(less(&args[0], &args[1])?.into())),
    ("ge", &[Any, Any], |_, args| Ok((!less(&args[0], &args[1])?).into())),
    ("le", &[Any, Any], |engine, args| Ok(at_most(&mut engine.budget, &args[0], &args[1])?.into())),
    ("gt", &[Any, Any], |engine, args| Ok((!at_most(&mut engine.budget, &args[0], &args[1])?).into())),
    ("deepEqual", &[Any, Any], |engine, args| Ok(deep_equal(&mut engine.budget, &args[0], &args[1], 0)?.into())),
];

fn incompatible(left: &Value, right: &Value) -> Error {
    Error::new(format!("incompatible types for comparison: {} and {}", left.type_name(), right.type_name()))
}

fn is_nil(value: &Value) -> bool {
    match value {
        Value::List(list) => list.is_nil(),
        Value::Map(map) => map.is_nil(),
        _ => value.is_nil(),
    }
}

fn equal(budget: &mut Budget, left: &Value, right: &Value) -> Result<bool, Error> {
    match (left, right) {
        (Value::String(left), Value::String(right)) => Ok(left == right),
        (Value::Bool(left), Value::Bool(right)) => Ok(left == right),
        (Value::Float(left), Value::Float(right)) => Ok(left == right),
        (Value::Nil, other) | (other, Value::Nil) => Ok(is_nil(other)),
        _ if left.as_integer().is_some() && right.as_integer().is_some() => Ok(left.as_integer() == right.as_integer()),
        _ if left.kind_name() != right.kind_name() => Err(incompatible(left, right)),
        (Value::Record(one), Value::Record(other)) if one.ty().is_pointer() => {
            Ok(std::ptr::eq(one.values(), other.values()))
        }
        (Value::Record(_), _) => deep_equal(budget, left, right, 0),
        _ if is_nil(left) || is_nil(right) => Ok(is_nil(left) == is_nil(right)),
        _ => bail!("non-comparable type {}", right.type_name()),
    }
}

fn less(left: &Value, right: &Value) -> Result<bool, Error> {
    match (left, right, left.as_integer().zip(right.as_integer())) {
        (_, _, Some((left, right))) => Ok(left < right),
        (Value::Float(left), Value::Float(right), _) => Ok(left < right),
        (Value::String(left), Value::String(right), _) => Ok(left < right),
        _ if left.is_nil() || right.is_nil() || left.kind_name() == right.kind_name() => {
            bail!("invalid type for comparison: {} and {}", left.type_name(), right.type_name())
        }
        _ => Err(incompatible(left, right)),
    }
}

fn at_most(budget: &mut Budget, left: &Value, right: &Value) -> Result<bool, Error> {
    Ok(less(left, right)? || equal(budget, left, right)?)
}

pub(super) fn deep_equal(budget: &mut Budget, left: &Value, right: &Value, depth: usize) -> Result<bool, Error> {
    budget.spend_bytes(left.as_str().map_or(0, |text| text.len()))?;
    if std::mem::discriminant(left) != std::mem::discriminant(right) || left.ty() != right.ty() {
        return Ok(false);
    }
    match (left, right) {
        _ if is_nil(left) != is_nil(right) => Ok(false),
        (Value::Bytes(left), Value::Bytes(right)) => budget.spend_bytes(left.len()).map(|()| left == right),
        (Value::List(left), Value::List(right)) => all_equal(budget, left.iter(), right.iter(), depth),
        (Value::Record(left), Value::Record(right)) => {
            all_equal(budget, left.values().iter(), right.values().iter(), depth)
        }
        (Value::Map(left), Value::Map(right)) if left.same(right) => Ok(true),
        (Value::Map(left), Value::Map(right)) => {
            let (left, right) = (left.entries(), right.entries());
            budget.spend_bytes(left.keys().take(right.len()).map(|key| key.len() + 8).sum())?;
            Ok(all_equal(budget, left.values(), right.values(), depth)? && left.keys().eq(right.keys()))
        }
        _ => equal(budget, left, right),
    }
}

fn all_equal<'v, I>(budget: &mut Budget, left: I, right: I, depth: usize) -> Result<bool, Error>
where
    I: ExactSizeIterator<Item = &'v Value>,
{
    if left.len() != right.len() {
        return Ok(false);
    }
    for (left, right) in left.zip(right) {
        if !deep_equal(budget, left, right, deeper(depth)?)? {
            return Ok(false);
        }
    }
    Ok(true)
}
