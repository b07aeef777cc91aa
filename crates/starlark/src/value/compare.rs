//! Equality, order and hashes.

use std::cmp::Ordering;
use std::hash::{BuildHasher as _, Hash as _, Hasher};
use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::fast::RandomState;

use super::{Dict, Set, Table};
use crate::budget::spend_bytes;
use crate::error::bail;
use crate::{Result, Value, check_stack, spend};

/// Random, so that a program cannot choose keys that collide. No order depends on it.
static SEED: LazyLock<RandomState> = LazyLock::new(RandomState::default);

impl Value {
    pub fn equals(&self, other: &Value) -> Result<bool> {
        spend(1)?;
        Ok(match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Str(a), Self::Str(b)) => a.len() == b.len() && spend_bytes(a.len()).map(|()| a == b)?,
            (Self::List(a), Self::List(b)) => sequences_equal(&a.0.read(), &b.0.read())?,
            (Self::Tuple(a), Self::Tuple(b)) => sequences_equal(a, b)?,
            (Self::Dict(Dict(a)), Self::Dict(Dict(b))) | (Self::Set(Set(a)), Self::Set(Set(b))) => {
                tables_equal(&a.read(), &b.read())?
            }
            (Self::Function(a), Self::Function(b)) => Rc::ptr_eq(&a.0, &b.0),
            (Self::Builtin(a), Self::Builtin(b)) => a.address() == b.address(),
            (Self::Object(a), Self::Object(b)) => a.is(b) || check_stack().and_then(|()| a.equals(other))?,
            _ if self.is_number() && other.is_number() => compare_numbers(self, other)? == Some(Ordering::Equal),
            _ => false,
        })
    }

    /// `None` if a NaN decides. Types that have no order are an error.
    pub fn compare(&self, other: &Value) -> Result<Option<Ordering>> {
        self.order("<", other)
    }

    /// `symbol` is the operator that an error names.
    pub(crate) fn order(&self, symbol: &str, other: &Value) -> Result<Option<Ordering>> {
        spend(1)?;
        Ok(match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            (Self::None, Self::None) => Some(Ordering::Equal),
            (Self::Bool(a), Self::Bool(b)) => Some(a.cmp(b)),
            (Self::Str(a), Self::Str(b)) => spend_bytes(a.len().min(b.len())).map(|()| Some(a.cmp(b)))?,
            (Self::List(a), Self::List(b)) => order_sequences(&a.0.read(), symbol, &b.0.read())?,
            (Self::Tuple(a), Self::Tuple(b)) => order_sequences(a, symbol, b)?,
            // ytt has these the wrong way round, though not with the integer on the left.
            (Self::Float(float), Self::Int(_) | Self::BigInt(_)) if float.is_infinite() => 0.0.partial_cmp(float),
            _ if self.is_number() && other.is_number() => compare_numbers(self, other)?,
            (Self::Object(object), _) if let Some(order) = object.compare(other)? => Some(order),
            _ => bail!("{} {symbol} {} not implemented", self.type_name(), other.type_name()),
        })
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::BigInt(_) | Self::Float(_))
    }

    pub(super) fn hash(&self) -> Result<u64> {
        let mut hasher = SEED.build_hasher();
        self.feed(&mut hasher).map(|()| hasher.finish())
    }

    fn feed(&self, hasher: &mut impl Hasher) -> Result<()> {
        spend(1)?;
        match self {
            Self::None => hasher.write_u8(2),
            Self::Bool(truth) => truth.hash(hasher),
            Self::Int(number) => number.hash(hasher),
            Self::BigInt(big) => spend_bytes(big.number.bits() as usize).map(|()| big.number.hash(hasher))?,
            Self::Float(number) if number.fract() == 0.0 => self.truncate()?.feed(hasher)?,
            Self::Float(number) => number.to_bits().hash(hasher),
            Self::Str(text) => spend_bytes(text.len()).map(|()| text.hash(hasher))?,
            Self::Tuple(items) => {
                check_stack()?;
                items.len().hash(hasher);
                items.iter().try_for_each(|item| item.feed(hasher))?;
            }
            Self::Function(function) => Rc::as_ptr(&function.0).hash(hasher),
            Self::Builtin(builtin) => builtin.address().hash(hasher),
            _ => bail!("unhashable type: {}", self.type_name()),
        }
        Ok(())
    }
}

/// The first pair of items that differ.
fn difference<'v>(a: &'v [Value], b: &'v [Value]) -> Result<Option<(&'v Value, &'v Value)>> {
    check_stack()?;
    for (a, b) in a.iter().zip(b) {
        if !a.equals(b)? {
            return Ok(Some((a, b)));
        }
    }
    Ok(None)
}

fn sequences_equal(a: &[Value], b: &[Value]) -> Result<bool> {
    Ok(a.len() == b.len() && difference(a, b)?.is_none())
}

fn order_sequences(a: &[Value], symbol: &str, b: &[Value]) -> Result<Option<Ordering>> {
    difference(a, b)?.map_or(Ok(Some(a.len().cmp(&b.len()))), |(a, b)| a.order(symbol, b))
}

fn tables_equal(a: &Table, b: &Table) -> Result<bool> {
    check_stack()?;
    if a.len() != b.len() {
        return Ok(false);
    }
    for (key, value) in a {
        if !b.get(key).map_or(Ok(false), |other| value.equals(other))? {
            return spend(1).map(|()| false);
        }
    }
    Ok(true)
}

/// Exact, also between a float and an integer that no float holds.
fn compare_numbers(a: &Value, b: &Value) -> Result<Option<Ordering>> {
    Ok(match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Float(float), _) if !float.is_finite() => float.partial_cmp(&0.0),
        (Value::Float(float), _) => compare_numbers(&a.truncate()?, b)?
            .zip(float.fract().partial_cmp(&0.0))
            .map(|(whole, part)| whole.then(part)),
        (_, Value::Float(_)) => compare_numbers(b, a)?.map(Ordering::reverse),
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        _ => spend(16).map(|()| a.wide().partial_cmp(&b.wide()))?,
    })
}
