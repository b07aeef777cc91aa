//! Python's `+`, `-`, `%`, `<` and `>`.

use minijinja::formatting::{FormatStyle, format};
use minijinja::value::{Tuple, ValueKind};
use minijinja::{Environment, Error, State, Value};

use super::call::{as_float, defined, describe, failure, reserve};
use super::collections::{items, list};
use super::time::Time;

pub(super) const ADD: &str = "__add";
pub(super) const SUBTRACT: &str = "__subtract";
pub(super) const REMAINDER: &str = "__remainder";
pub(super) const ORDERED: &str = "__ordered";

type Outcome = Result<Option<Value>, Error>;
type Operator = fn(&mut State, &Value, &Value) -> Outcome;

pub(super) fn add_to(environment: &mut Environment<'_>) {
    let operators: [(_, _, Operator); 3] = [(ADD, "+", add), (SUBTRACT, "-", subtract), (REMAINDER, "%", remainder)];
    for (name, sign, operate) in operators {
        environment.add_function(name, move |state: &mut State, left: &Value, right: &Value| {
            let (left, right) = (defined(state, left)?, defined(state, right)?);
            operate(state, left, right)?.ok_or_else(|| mismatch(sign, left, right))
        });
    }
    environment.add_test(ORDERED, ordered);
}

/// minijinja alone would find any string greater than any number.
fn ordered(state: &mut State, left: &Value, sign: &str, right: &Value) -> Result<bool, Error> {
    let (left, right) = (defined(state, left)?, defined(state, right)?);
    let are_alike = describe(left) == describe(right) && !matches!(left.kind(), ValueKind::None | ValueKind::Map);
    let order = match (number(left), number(right)) {
        (Some(a), Some(b)) if !are_alike => a.total_cmp(&b),
        _ if are_alike => left.cmp(right),
        _ => return Err(mismatch(sign, left, right)),
    };
    Ok(if order.is_eq() { sign.ends_with('=') } else { order.is_lt() == sign.starts_with('<') })
}

fn mismatch(sign: &str, left: &Value, right: &Value) -> Error {
    failure(format!("{sign} does not apply to {} and {}", describe(left), describe(right)))
}

fn add(state: &mut State, left: &Value, right: &Value) -> Outcome {
    let is_list = |value: &Value| matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
    if let (Some(left), Some(right)) = (left.as_str(), right.as_str()) {
        Ok(Some([left, right].concat().into()))
    } else if is_list(left) && is_list(right) && left.is_tuple() == right.is_tuple() {
        let both = [items(state, left)?, items(state, right)?].concat();
        if left.is_tuple() { Ok(Tuple::from(both).into()) } else { list(both) }.map(Some)
    } else if let (Some(time), Some(span)) = (left.downcast_object_ref::<Time>(), number(right)) {
        time.later_by(span).map(Some)
    } else {
        arithmetic(left, right, i128::checked_add, |a, b| a + b)
    }
}

fn subtract(_: &mut State, left: &Value, right: &Value) -> Outcome {
    match (left.downcast_object_ref::<Time>(), number(right)) {
        (Some(time), Some(span)) => time.later_by(-span).map(Some),
        _ => arithmetic(left, right, i128::checked_sub, |a, b| a - b),
    }
}

/// A remainder has the sign of the divisor.
fn remainder(state: &mut State, left: &Value, right: &Value) -> Outcome {
    if let Some(pattern) = left.as_str() {
        let arguments = if right.is_tuple() { items(state, right)? } else { vec![right.clone()] };
        arguments.iter().try_for_each(|argument| defined(state, argument).map(drop))?;
        reserve(state, pattern.len())?;
        return Ok(Some(format(FormatStyle::Printf, pattern, &arguments)?.into()));
    }
    if number(right) == Some(0.0) {
        return Err(failure("division by zero"));
    }
    let whole = |a: i128, b| a.checked_rem_euclid(b).map(|rest| if b < 0 && rest != 0 { rest + b } else { rest });
    let real = |a: f64, b: f64| if b < 0.0 { -(-a).rem_euclid(b) } else { a.rem_euclid(b) };
    arithmetic(left, right, whole, real)
}

fn integer(value: &Value) -> Option<i128> {
    match value.kind() {
        ValueKind::Bool => Some(value.is_true().into()),
        _ if value.is_integer() => value.clone().try_into().ok(),
        _ => None,
    }
}

fn number(value: &Value) -> Option<f64> {
    as_float(value).or_else(|| integer(value).map(|whole| whole as f64))
}

fn arithmetic(
    left: &Value,
    right: &Value,
    whole: fn(i128, i128) -> Option<i128>,
    real: fn(f64, f64) -> f64,
) -> Outcome {
    let Some((a, b)) = integer(left).zip(integer(right)) else {
        return Ok(number(left).zip(number(right)).map(|(a, b)| real(a, b).into()));
    };
    let result = whole(a, b).ok_or_else(|| failure("the result is beyond the limit of 128 bits"))?;
    Ok(Some(i64::try_from(result).map_or_else(|_| result.into(), Value::from)))
}
