use std::cmp::Ordering;

use crate::budget::spend_bytes;
use crate::error::bail;
use crate::library::{Range, interpolate};
use crate::syntax::ast::{Operator, Sign};
use crate::value::{Key, big_operation, reserve_items};
use crate::{Result, Set, Value, reserve, spend};

pub(super) fn unary(sign: Sign, operand: &Value) -> Result<Value> {
    match (sign, operand) {
        (Sign::Plus, _) if operand.is_number() => Ok(operand.clone()),
        (Sign::Minus, Value::Float(number)) => Ok(Value::Float(-number)),
        (Sign::Minus, Value::Int(_) | Value::BigInt(_)) => binary(Operator::Subtract, &Value::Int(0), operand),
        (Sign::Invert, Value::Int(_) | Value::BigInt(_)) => binary(Operator::Subtract, &Value::Int(-1), operand),
        (Sign::Plus, _) => bail!("unknown unary op: + {}", operand.type_name()),
        (Sign::Minus, _) => bail!("unknown unary op: - {}", operand.type_name()),
        (Sign::Invert, _) => bail!("unknown unary op: ~ {}", operand.type_name()),
    }
}

/// `+=` extends a list, with anything iterable. Every other update makes a new value.
pub(super) fn in_place(operator: Operator, left: Value, right: &Value) -> Result<Value> {
    match &left {
        Value::List(list) if operator == Operator::Add && right.try_iterate()?.is_some() => {
            list.extend("apply += to", right).map(|()| left)
        }
        _ => binary(operator, &left, right),
    }
}

pub(super) fn binary(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    if let (Value::Int(a), Value::Int(b)) = (left, right)
        && let Some(result) = small_integers(operator, *a, *b)
    {
        return Ok(result);
    }
    let ordered = |wanted: fn(Ordering) -> bool| Ok(left.order(operator.symbol(), right)?.is_some_and(wanted).into());
    let result = match operator {
        Operator::Equal => return left.equals(right).map(Value::Bool),
        Operator::NotEqual => return left.equals(right).map(|equal| Value::Bool(!equal)),
        Operator::Less => return ordered(Ordering::is_lt),
        Operator::Greater => return ordered(Ordering::is_gt),
        Operator::LessOrEqual => return ordered(Ordering::is_le),
        Operator::GreaterOrEqual => return ordered(Ordering::is_ge),
        Operator::In | Operator::NotIn => {
            contains(right, left)?.map(|found| (found == (operator == Operator::In)).into())
        }
        _ if left.is_number() && right.is_number() => match big_operation(operator, left, right)? {
            None => floats(operator, left.expect_float()?, right.expect_float()?)?.map(Value::Float),
            result => result,
        },
        _ => collections(operator, left, right)?,
    };
    match result {
        Some(result) => Ok(result),
        None => bail!("unknown binary op: {} {} {}", left.type_name(), operator.symbol(), right.type_name()),
    }
}

/// The usual cases. The others, an overflow among them, take the long way.
#[inline]
fn small_integers(operator: Operator, a: i64, b: i64) -> Option<Value> {
    Some(match operator {
        Operator::Add => a.checked_add(b)?.into(),
        Operator::Subtract => a.checked_sub(b)?.into(),
        Operator::Multiply => a.checked_mul(b)?.into(),
        Operator::FloorDivide if b > 0 => a.div_euclid(b).into(),
        Operator::Remainder if b > 0 => a.rem_euclid(b).into(),
        Operator::BitAnd => (a & b).into(),
        Operator::BitOr => (a | b).into(),
        Operator::BitXor => (a ^ b).into(),
        Operator::Equal => (a == b).into(),
        Operator::NotEqual => (a != b).into(),
        Operator::Less => (a < b).into(),
        Operator::Greater => (a > b).into(),
        Operator::LessOrEqual => (a <= b).into(),
        Operator::GreaterOrEqual => (a >= b).into(),
        _ => return None,
    })
}

fn floats(operator: Operator, a: f64, b: f64) -> Result<Option<f64>> {
    Ok(Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide if b == 0.0 => bail!("real division by zero"),
        Operator::Divide => a / b,
        Operator::FloorDivide if b == 0.0 => bail!("floored division by zero"),
        Operator::FloorDivide => (a / b).floor(),
        Operator::Remainder if b == 0.0 => bail!("float modulo by zero"),
        // Unlike that of integers, it has the sign of the dividend.
        Operator::Remainder => a % b,
        _ => return Ok(None),
    }))
}

fn collections(operator: Operator, left: &Value, right: &Value) -> Result<Option<Value>> {
    let joined = |a: &[Value], b: &[Value]| reserve_items(a.len() + b.len()).map(|()| [a, b].concat());
    Ok(Some(match (operator, left, right) {
        (Operator::Add, Value::Str(a), Value::Str(b)) => {
            reserve_text(a.len() + b.len())?;
            Value::bytes(&[a.as_bytes(), b].concat())
        }
        (Operator::Add, Value::List(a), Value::List(b)) => joined(&a.0.read(), &b.0.read())?.into(),
        (Operator::Add, Value::Tuple(a), Value::Tuple(b)) => Value::tuple(joined(a, b)?),
        (Operator::Multiply, count @ (Value::Int(_) | Value::BigInt(_)), items)
        | (Operator::Multiply, items, count @ (Value::Int(_) | Value::BigInt(_))) => return repeat(items, count),
        (Operator::Remainder, Value::Str(format), _) => interpolate(format, right)?,
        (Operator::BitOr, Value::Set(_), Value::Set(_)) => {
            Value::Set(Set::of(left.iterate()?.chain(right.iterate()?))?)
        }
        (Operator::BitAnd, Value::Set(a), Value::Set(b)) => {
            let (smaller, larger) = if left.length() > right.length() { (b, a) } else { (a, b) };
            Value::Set(Set::of(members(smaller, true, larger)?.into_iter())?)
        }
        (Operator::BitXor, Value::Set(a), Value::Set(b)) => {
            Value::Set(Set::of(members(a, false, b)?.into_iter().chain(members(b, false, a)?))?)
        }
        _ => return Ok(None),
    }))
}

/// Copying is quick, and programs build long texts with `+=`.
fn reserve_text(bytes: usize) -> Result<()> {
    reserve(bytes).and_then(|()| spend_bytes(bytes / 4))
}

/// The members of `set` that are, or are not, in `other`.
fn members(set: &Set, are_in: bool, other: &Set) -> Result<Vec<Value>> {
    let (set, other) = (set.0.read(), other.0.read());
    let chosen = set.keys().filter(|key| other.contains_key(*key) == are_in).map(|key| key.value.clone()).collect();
    spend(set.len()).map(|()| chosen)
}

fn repeat(items: &Value, count: &Value) -> Result<Option<Value>> {
    let times = |length: usize| match length {
        0 => Ok(0),
        _ => {
            count.expect_int().map(|count| usize::try_from(count).unwrap_or(0)).map_err(|it| it.context("repeat count"))
        }
    };
    let repeated = |items: &[Value]| -> Result<Vec<Value>> {
        let total = items.len().saturating_mul(times(items.len())?);
        reserve_items(total)?;
        let mut all = Vec::with_capacity(total);
        all.extend(items.iter().cycle().take(total).cloned());
        Ok(all)
    };
    Ok(Some(match items {
        Value::Str(text) => {
            let times = times(text.len())?;
            reserve_text(text.len().saturating_mul(times))?;
            Value::bytes(&text.repeat(times))
        }
        Value::List(list) => repeated(&list.0.read())?.into(),
        Value::Tuple(items) => Value::tuple(repeated(items)?),
        _ => return Ok(None),
    }))
}

fn contains(container: &Value, wanted: &Value) -> Result<Option<bool>> {
    Ok(Some(match container {
        Value::List(list) => super::indexing::position(&list.0.read(), wanted)?.is_some(),
        Value::Tuple(items) => super::indexing::position(items, wanted)?.is_some(),
        Value::Set(set) => set.0.read().contains_key(&Key::new(wanted.clone())?),
        Value::Str(text) => match wanted {
            Value::Str(part) => {
                spend_bytes(text.len() + part.len()).map(|()| memchr::memmem::find(text, part))?.is_some()
            }
            _ => bail!("'in <string>' requires string as left operand, not {}", wanted.type_name()),
        },
        // What cannot be a key is not in a mapping.
        _ if container.is_mapping() => match container.lookup(wanted) {
            Err(error) if error.is_limit() => return Err(error),
            found => matches!(found, Ok(Some(_))),
        },
        _ => return container.downcast::<Range>().map(|range| range.contains(wanted)).transpose(),
    }))
}
