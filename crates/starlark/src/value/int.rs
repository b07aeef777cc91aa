//! Integers that need more than 64 bits.

use std::borrow::Cow;
use std::fmt;
use std::rc::Rc;

use num_bigint::BigInt as Wide;
use num_integer::Integer as _;
use num_traits::{FromPrimitive as _, ToPrimitive as _};

use super::heap::OVERHEAD;
use crate::error::bail;
use crate::syntax::ast::Operator;
use crate::{Error, Held, Result, Value, spend};

/// Multiplying, dividing and printing take time that grows with the square of the size.
const MAX_BITS: u64 = 1 << 16;
const MAX_SHIFT: i64 = 511;

pub struct BigInt {
    pub(super) number: Wide,
    _held: Held,
}

impl BigInt {
    pub fn to_u64(&self) -> Option<u64> {
        self.number.to_u64()
    }

    pub fn to_f64(&self) -> f64 {
        self.number.to_f64().unwrap_or(f64::NAN)
    }
}

impl fmt::Display for BigInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number.fmt(f)
    }
}

pub(super) fn normalize(number: Wide) -> Value {
    match number.to_i64() {
        Some(small) => Value::Int(small),
        None => Value::BigInt(Rc::new(BigInt { _held: Held::new(3 * OVERHEAD + words(&number) * 8), number })),
    }
}

fn words(number: &Wide) -> usize {
    number.bits().div_ceil(64) as usize
}

fn too_large() -> Error {
    Error::limit(format!("an integer would pass the limit of {MAX_BITS} bits"))
}

fn bounded(number: Wide) -> Result<Value> {
    spend(4 + words(&number).pow(2) / 16)?;
    if number.bits() > MAX_BITS { Err(too_large()) } else { Ok(normalize(number)) }
}

impl Value {
    pub(super) fn wide(&self) -> Option<Cow<'_, Wide>> {
        match self {
            Self::Int(number) => Some(Cow::Owned((*number).into())),
            Self::BigInt(big) => Some(Cow::Borrowed(&big.number)),
            _ => None,
        }
    }

    /// The digits of an integer, after a minus sign if it is negative.
    pub(crate) fn digits(&self, radix: u32) -> Result<String> {
        if let (Self::Int(number), 10) = (self, radix) {
            return Ok(number.to_string());
        }
        let number = self.wide().ok_or_else(|| self.mismatch("int"))?;
        spend(words(&number).pow(2) / 4)?;
        Ok(number.to_str_radix(radix))
    }

    /// An integer as it is, or a float without its fraction.
    pub fn truncate(&self) -> Result<Value> {
        match self {
            Value::Int(_) | Value::BigInt(_) => Ok(self.clone()),
            Value::Float(float) if float.abs() < 9e18 => Ok(Value::Int(*float as i64)),
            Value::Float(float) => match Wide::from_f64(*float) {
                Some(whole) => Ok(normalize(whole)),
                None => bail!("cannot convert float {} to integer", if float.is_nan() { "NaN" } else { "infinity" }),
            },
            _ => bail!("cannot convert {} to int", self.type_name()),
        }
    }
}

/// A sign, a prefix that agrees with `base`, and digits. With base 0 the prefix decides.
pub(crate) fn parse_int(text: &str, base: u32) -> Result<Option<Value>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', _, ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', _, ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', _, ..] => (2, &unsigned[2..]),
        [b'0', rest @ ..] if base == 0 && rest.iter().any(|digit| *digit != b'0') => return Ok(None),
        _ => (if base == 0 { 10 } else { base }, unsigned),
    };
    if (base != 0 && base != radix) || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Ok(None);
    }
    let is_negative = text.starts_with('-');
    if let Ok(small) = i64::from_str_radix(digits, radix) {
        return Ok(Some(Value::Int(if is_negative { -small } else { small })));
    }
    if digits.len() as u64 > MAX_BITS {
        return Err(too_large());
    }
    Wide::parse_bytes(digits.as_bytes(), radix).map(|it| bounded(if is_negative { -it } else { it })).transpose()
}

/// `None` unless both are integers and the operator gives one.
pub(crate) fn big_operation(operator: Operator, left: &Value, right: &Value) -> Result<Option<Value>> {
    let (Some(a), Some(b)) = (left.wide(), right.wide()) else { return Ok(None) };
    let (a, b) = (&*a, &*b);
    spend(words(a) * words(b) / 16)?;
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::FloorDivide if !right.truth() => bail!("floored division by zero"),
        Operator::FloorDivide => a.div_floor(b),
        Operator::Remainder if !right.truth() => bail!("integer modulo by zero"),
        Operator::Remainder => a.mod_floor(b),
        Operator::BitAnd => a & b,
        Operator::BitOr => a | b,
        Operator::BitXor => a ^ b,
        Operator::ShiftLeft | Operator::ShiftRight => match right.expect_int()? {
            count @ ..0 => bail!("negative shift count: {count}"),
            count if operator == Operator::ShiftRight => a >> count,
            count @ ..=MAX_SHIFT => a << count,
            count => bail!("shift count too large: {count}"),
        },
        _ => return Ok(None),
    };
    bounded(result).map(Some)
}
