use crate::error::bail;
use crate::{HostValue, Result, Value};

/// `range(start, stop, step)`. The step is not zero.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    start: i64,
    stop: i64,
    step: i64,
}

impl Range {
    pub(crate) fn new(start: i64, stop: i64, step: i64) -> Self {
        Self { start, stop, step }
    }

    pub(crate) fn len(&self) -> usize {
        let is_empty = if self.step > 0 { self.stop <= self.start } else { self.stop >= self.start };
        if is_empty { 0 } else { self.start.abs_diff(self.stop).div_ceil(self.step.unsigned_abs()) as usize }
    }

    fn at(&self, index: usize) -> i64 {
        self.start.wrapping_add(self.step.wrapping_mul(index as i64))
    }

    pub(crate) fn numbers(self) -> impl Iterator<Item = i64> {
        (0..self.len()).map(move |index| self.at(index))
    }

    /// The numbers at `indices`.
    pub(crate) fn select(&self, indices: &Self) -> Result<Self> {
        let at = |index: i64| self.start.checked_add(self.step.checked_mul(index)?);
        let selected = || Some(Self::new(at(indices.start)?, at(indices.stop)?, self.step.checked_mul(indices.step)?));
        selected().ok_or_else(|| "the slice of this range is out of range".into())
    }

    pub(crate) fn contains(&self, wanted: &Value) -> Result<bool> {
        let number = match wanted.truncate() {
            Ok(Value::Int(number)) => i128::from(number),
            Ok(_) => return Ok(false),
            Err(_) => bail!("'in <range>' requires integer as left operand, not {}", wanted.type_name()),
        };
        let (distance, step) = (number - i128::from(self.start), i128::from(self.step));
        Ok(distance % step == 0 && (0..self.len() as i128).contains(&(distance / step)))
    }
}

impl HostValue for Range {
    fn type_name(&self) -> &'static str {
        "range"
    }

    fn repr(&self) -> Result<String> {
        Ok(match *self {
            Self { start: 0, stop, step: 1 } => format!("range({stop})"),
            Self { start, stop, step: 1 } => format!("range({start}, {stop})"),
            Self { start, stop, step } => format!("range({start}, {stop}, {step})"),
        })
    }

    fn truth(&self) -> bool {
        self.len() > 0
    }

    fn length(&self) -> Option<usize> {
        Some(self.len())
    }

    fn iterate(&self) -> Result<Option<Box<dyn Iterator<Item = Value>>>> {
        Ok(Some(Box::new(self.numbers().map(Value::Int))))
    }

    fn index(&self, index: usize) -> Result<Option<Value>> {
        Ok(Some(Value::Int(self.at(index))))
    }

    fn equals(&self, other: &Value) -> Result<bool> {
        let same = |other: &Self| self.len() == other.len() && self.numbers().take(2).eq(other.numbers().take(2));
        Ok(other.downcast().is_some_and(same))
    }
}
