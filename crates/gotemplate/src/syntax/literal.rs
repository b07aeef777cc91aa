//! Go's literals, which `strconv` and so Sprig's conversions read too.

use std::borrow::Cow;

use crate::value::{COMPLEX, first_rune, push_rune};
use crate::{Record, Str, Value};

/// A `"..."` literal, quotes included.
pub(super) fn string(literal: &[u8]) -> Option<Str> {
    let mut rest = literal.get(1..literal.len() - 1)?;
    let mut out = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        match unit(&mut rest, b'"')? {
            Unit::Byte(byte) => out.push(byte),
            Unit::Rune(rune) => push_rune(&mut out, rune),
        }
    }
    Some(out.into())
}

/// A backquoted literal, from which Go drops carriage returns.
pub(super) fn raw_string(literal: &[u8]) -> Option<Str> {
    let inner = literal.get(1..literal.len() - 1)?;
    Some(inner.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<u8>>().into())
}

pub(super) fn character(literal: &[u8]) -> Option<i64> {
    let mut rest = literal.get(1..literal.len() - 1)?;
    let code = match unit(&mut rest, b'\'')? {
        Unit::Byte(byte) => byte.into(),
        Unit::Rune(rune) => u32::from(rune).into(),
    };
    rest.is_empty().then_some(code)
}

enum Unit {
    Byte(u8),
    Rune(char),
}

fn unit(rest: &mut &[u8], quote: u8) -> Option<Unit> {
    let digits = |count: usize, from: usize, radix: u32| {
        let digits = rest.get(from..from + count)?;
        digits.iter().try_fold(0, |sum, byte| Some(sum * radix + char::from(*byte).to_digit(radix)?))
    };
    let (unit, length) = match **rest {
        [b'\\', b'x', ..] => (Unit::Byte(u8::try_from(digits(2, 2, 16)?).ok()?), 4),
        [b'\\', b'0'..=b'7', ..] => (Unit::Byte(u8::try_from(digits(3, 1, 8)?).ok()?), 4),
        [b'\\', b'u', ..] => (Unit::Rune(char::from_u32(digits(4, 2, 16)?)?), 6),
        [b'\\', b'U', ..] => (Unit::Rune(char::from_u32(digits(8, 2, 16)?)?), 10),
        [b'\\', same, ..] if same == quote || same == b'\\' => (Unit::Byte(same), 2),
        [b'\\', letter, ..] => (Unit::Byte(7 + b"abtnvfr".iter().position(|each| *each == letter)? as u8), 2),
        _ => first_rune(rest).map(|(rune, length)| (Unit::Rune(rune), length))?,
    };
    *rest = &rest[length..];
    Some(unit)
}

/// An integer that only an unsigned type holds.
pub(super) fn overflows(text: &str) -> bool {
    integer(text).is_some_and(|number| number > i64::MAX.into())
}

/// A number is an `int` unless it is written with a point or an exponent.
pub(super) fn number(text: &str) -> Option<Value> {
    if let Some(number) = integer(text) {
        // Go overlooks the sign when it asks whether an `e` is a hexadecimal digit.
        let looks_real = text.starts_with(['+', '-']) && text.contains(['e', 'E']);
        return if looks_real { Some(Value::Float(number as f64)) } else { number.try_into().ok().map(Value::Int) };
    }
    if let Some(parts) = text.strip_suffix('i') {
        let starts_part = |index: &usize| {
            let [before, sign] = [index - 1, *index].map(|at| parts.as_bytes()[at]);
            b"+-".contains(&sign) && !b"eEpP".contains(&before)
        };
        let (real, imaginary) = (1..parts.len()).find(starts_part).map_or(("0", parts), |at| parts.split_at(at));
        return Some(Record::new(&COMPLEX, vec![float(real)?.into(), float(imaginary)?.into()]).into());
    }
    float(text).filter(|_| text.contains(['.', 'e', 'E', 'p', 'P'])).map(Value::Float)
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// Drops underscores, each of which must lie between two digits or after the prefix of a base.
fn without_underscores(digits: &str, radix: u32, prefixed: bool) -> Option<Cow<'_, str>> {
    if !digits.contains('_') {
        return Some(digits.into());
    }
    let bytes = digits.as_bytes();
    let is_digit = |index: usize| bytes.get(index).is_some_and(|byte| char::from(*byte).is_digit(radix));
    let placed = |(index, _)| is_digit(index + 1) && if index == 0 { prefixed } else { is_digit(index - 1) };
    digits.match_indices('_').all(placed).then(|| digits.replace('_', "").into())
}

/// An integer in the base that its prefix names, as `strconv.ParseInt` with base 0 reads it.
pub(crate) fn integer(text: &str) -> Option<i128> {
    let (negative, text) = split_sign(text);
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', _, ..] => (8, &text[1..]),
        _ => (10, text),
    };
    let digits = without_underscores(digits, radix, radix != 10).filter(|digits| !digits.starts_with('+'))?;
    let magnitude = i128::from(u64::from_str_radix(&digits, radix).ok()?);
    Some(if negative { -magnitude } else { magnitude })
}

/// As `strconv.ParseFloat`, for which a number that is too large is an error.
pub(crate) fn float(text: &str) -> Option<f64> {
    let (negative, digits) = split_sign(text);
    let magnitude = match digits.to_ascii_lowercase().as_str() {
        "inf" | "infinity" => f64::INFINITY,
        "nan" => return (digits.len() == text.len()).then_some(f64::NAN),
        lower if lower.starts_with(['+', '-']) => return None,
        lower => match lower.strip_prefix("0x") {
            Some(hexadecimal) => hexadecimal_float(&without_underscores(hexadecimal, 16, true)?),
            None => without_underscores(lower, 10, false)?.parse().ok(),
        }
        .filter(|number: &f64| number.is_finite())?,
    };
    Some(if negative { -magnitude } else { magnitude })
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once('p')?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(i32::try_from(fraction.len() * 4).ok()?)?;
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}
