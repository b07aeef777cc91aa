//! What ends a runaway template.

use crate::value::{deeper, memory};
use crate::{Error, Value};

/// How many bytes of text one step copies or scans.
const STEP_BYTES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Work over the engine's whole life: a step is an action, a call, an element visited or 64 bytes of text.
    pub steps: u64,
    /// Template calls, control actions and parentheses that are open at once. The default needs a stack of 64 MiB.
    pub depth: usize,
    /// The size of one string or list, and of a template's output.
    pub value_bytes: usize,
    /// What all values and parsed templates made since the engine was may hold at once.
    pub memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 100_000_000, depth: 4000, value_bytes: 64 << 20, memory_bytes: 512 << 20 }
    }
}

pub(crate) struct Budget {
    pub(crate) limits: Limits,
    steps: u64,
    pub(super) depth: usize,
    memory_ceiling: usize,
}

impl Budget {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, steps: 0, depth: 0, memory_ceiling: memory::held().saturating_add(limits.memory_bytes) }
    }

    /// Counts work, and checks the memory that the work so far has left behind.
    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Error> {
        self.steps = self.steps.saturating_add(steps as u64);
        if self.steps > self.limits.steps || memory::held() > self.memory_ceiling {
            return Err(self.exhausted());
        }
        Ok(())
    }

    #[cold]
    fn exhausted(&self) -> Error {
        if self.steps > self.limits.steps {
            return Error::limit(format_args!("rendering takes more than {} steps", self.limits.steps));
        }
        Error::limit(format_args!("values take more than {} bytes of memory", self.limits.memory_bytes))
    }

    #[inline]
    pub(crate) fn spend_bytes(&mut self, bytes: usize) -> Result<(), Error> {
        self.spend(1 + bytes / STEP_BYTES)
    }

    /// Asked before a string of this size is made.
    #[inline]
    pub(crate) fn allow_bytes(&self, bytes: usize) -> Result<(), Error> {
        if bytes > self.limits.value_bytes { Err(too_large(self.limits.value_bytes)) } else { Ok(()) }
    }

    /// Asked before a list of this length is made.
    pub(crate) fn allow_items(&mut self, items: usize) -> Result<(), Error> {
        self.allow_bytes(items.saturating_mul(size_of::<Value>()))?;
        self.spend(items / 4)
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > self.limits.depth {
            return Err(Error::limit(format_args!("templates nest more than {} levels deep", self.limits.depth)));
        }
        Ok(())
    }

    /// Adds the size of a value, written out with indentation, to `total`.
    pub(super) fn measure(&mut self, value: &Value, depth: usize, total: &mut usize) -> Result<(), Error> {
        *total += 2 * depth + 2;
        self.spend(1)?;
        let mut each = |extra: usize, value| {
            *total += extra;
            self.measure(value, deeper(depth)?, total)
        };
        match value {
            Value::String(bytes) | Value::Bytes(bytes) => *total += bytes.len(),
            Value::List(list) => list.iter().try_for_each(|item| each(0, item))?,
            Value::Record(record) => record.values().iter().try_for_each(|item| each(0, item))?,
            Value::Map(map) => {
                for (key, item) in map.entries().iter() {
                    *total += key.len();
                    self.measure(item, deeper(depth)?, total)?;
                }
            }
            _ => {}
        }
        self.allow_bytes(*total)
    }
}

#[cold]
pub(crate) fn too_large(limit: usize) -> Error {
    Error::limit(format_args!("a value or the output grows past {limit} bytes"))
}
