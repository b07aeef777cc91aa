//! Sprig's arithmetic on floats, which is exact in decimal: `addf 0.1 0.2` is 0.3.

use num_bigint::{BigInt, Sign};

use super::Param::{Any, Many};
use super::numbers::to_float;
use super::{Outcome, Table};
use crate::error::bail;
use crate::{Engine, Error, Value, format_float};

/// A quotient is rounded to this many decimals, halves away from zero.
const DIVISION_DECIMALS: i64 = 16;

pub(super) const TABLE: Table = &[
    ("add1f", &[Any], |engine, args| fold(engine, &[args[0].clone(), Value::Int(1)], add)),
    ("addf", &[Many(&Any)], |engine, args| fold(engine, &args, add)),
    ("subf", &[Any, Many(&Any)], |engine, args| {
        fold(engine, &args, |left, right| add(left, Decimal { digits: -right.digits, ..right }))
    }),
    ("mulf", &[Any, Many(&Any)], |engine, args| {
        fold(engine, &args, |left, right| {
            Ok(Decimal { digits: left.digits * right.digits, exponent: left.exponent + right.exponent })
        })
    }),
    ("divf", &[Any, Many(&Any)], |engine, args| fold(engine, &args, divide)),
];

#[derive(Default)]
struct Decimal {
    digits: BigInt,
    exponent: i64,
}

impl Decimal {
    fn of(value: &Value) -> Result<Self, Error> {
        let number = to_float(value);
        let text = format!("{number:e}");
        let parsed = text.split_once('e').and_then(|(mantissa, exponent)| {
            let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i64);
            let digits = mantissa.replace('.', "").parse::<i64>().ok()?.into();
            Some(Self { digits, exponent: exponent.parse::<i64>().ok()? - decimals })
        });
        parsed.ok_or_else(|| Error::new(format!("cannot create a decimal from {}", format_float(number))))
    }

    /// The digits for an exponent that is not above this one's.
    fn digits_at(self, exponent: i64) -> BigInt {
        self.digits * BigInt::from(10).pow(u32::try_from(self.exponent - exponent).unwrap_or(0))
    }
}

fn fold(engine: &mut Engine, values: &[Value], combine: fn(Decimal, Decimal) -> Result<Decimal, Error>) -> Outcome {
    let mut total = values.first().map(Decimal::of).transpose()?.unwrap_or_default();
    for value in values.iter().skip(1) {
        total = combine(total, Decimal::of(value)?)?;
        let words = (total.digits.bits() + 4 * total.exponent.unsigned_abs()) as usize / 64;
        engine.budget.spend(words.saturating_mul(words) / 16)?;
    }
    Ok(format!("{}e{}", total.digits, total.exponent).parse::<f64>().unwrap_or_default().into())
}

fn add(left: Decimal, right: Decimal) -> Result<Decimal, Error> {
    let exponent = left.exponent.min(right.exponent);
    Ok(Decimal { digits: left.digits_at(exponent) + right.digits_at(exponent), exponent })
}

fn divide(mut dividend: Decimal, divisor: Decimal) -> Result<Decimal, Error> {
    if divisor.digits.sign() == Sign::NoSign {
        bail!("decimal division by 0");
    }
    dividend.exponent += DIVISION_DECIMALS;
    let exponent = dividend.exponent.min(divisor.exponent);
    let (dividend, divisor) = (dividend.digits_at(exponent), divisor.digits_at(exponent));
    let magnitude = (dividend.magnitude() * 2u8 + divisor.magnitude()) / (divisor.magnitude() * 2u8);
    Ok(Decimal {
        digits: BigInt::from_biguint(dividend.sign() * divisor.sign(), magnitude),
        exponent: -DIVISION_DECIMALS,
    })
}
