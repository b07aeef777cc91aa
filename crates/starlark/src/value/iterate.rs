use std::rc::Rc;

use super::collections::{Contents, Shared};
use super::{Dict, Set, Table, Tuple, push, reserve_items};
use crate::error::bail;
use crate::library::Range;
use crate::{Held, Result, Value, spend};

/// The elements of a value, or the keys of a mapping. A container cannot be changed while this lives.
pub struct Iter {
    source: Source,
    position: usize,
}

enum Source {
    List(Lock<Vec<Value>>),
    Table(Lock<Table>),
    Tuple(Tuple),
    Host { items: Box<dyn Iterator<Item = Value>>, _held: Held },
}

struct Lock<T: Contents>(Rc<Shared<T>>);

impl<T: Contents> Lock<T> {
    fn new(shared: &Rc<Shared<T>>) -> Self {
        shared.iterators.update(|count| count + 1);
        Self(shared.clone())
    }
}

impl<T: Contents> Drop for Lock<T> {
    fn drop(&mut self) {
        self.0.iterators.update(|count| count - 1);
    }
}

impl Iterator for Iter {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let position = self.position;
        self.position += 1;
        match &mut self.source {
            Source::List(list) => list.0.read().get(position).cloned(),
            Source::Table(table) => table.0.read().get_index(position).map(|(key, _)| key.value.clone()),
            Source::Tuple(items) => items.get(position).cloned(),
            Source::Host { items, .. } => items.next(),
        }
    }
}

impl Value {
    pub(crate) fn try_iterate(&self) -> Result<Option<Iter>> {
        let source = match self {
            Self::List(list) => Source::List(Lock::new(&list.0)),
            Self::Dict(Dict(table)) | Self::Set(Set(table)) => Source::Table(Lock::new(table)),
            Self::Tuple(items) => Source::Tuple(items.clone()),
            Self::Object(object) if let Some(items) = object.iterate()? => {
                // The host may have copied its elements.
                let copied = if self.downcast::<Range>().is_some() { 0 } else { object.length().unwrap_or(0) };
                spend(copied / 4)?;
                Source::Host { items, _held: Held::new(copied.saturating_mul(size_of::<Value>())) }
            }
            _ => return Ok(None),
        };
        Ok(Some(Iter { source, position: 0 }))
    }

    /// The caller counts a step for each element.
    pub fn iterate(&self) -> Result<Iter> {
        self.try_iterate()?.ok_or_else(|| format!("{} value is not iterable", self.type_name()).into())
    }

    /// The elements of anything iterable, within the limits.
    pub fn to_vec(&self) -> Result<Vec<Value>> {
        let (elements, count) = (self.iterate()?, self.length().unwrap_or(0));
        reserve_items(count)?;
        if let Self::List(list) = self {
            return Ok(list.to_vec());
        }
        let mut items = Vec::with_capacity(count);
        for element in elements {
            push(&mut items, element)?;
        }
        Ok(items)
    }

    pub(crate) fn is_mapping(&self) -> bool {
        matches!(self, Self::Dict(_)) || matches!(self, Self::Object(object) if object.is_mapping())
    }

    /// What a mapping has for `key`.
    pub(crate) fn lookup(&self, key: &Value) -> Result<Option<Value>> {
        match self {
            Self::Dict(dict) => dict.get(key),
            Self::Object(object) => object.get(key),
            _ => Err(self.mismatch("a mapping")),
        }
    }

    /// The keys and values of a mapping.
    pub(crate) fn entries(&self) -> Result<Vec<(Value, Value)>> {
        spend(self.length().unwrap_or(0))?;
        if let Self::Dict(dict) = self {
            return Ok(dict.items());
        }
        let entry = |key| match self.lookup(&key)? {
            Some(value) => Ok((key, value)),
            None => bail!("got {} that is not a mapping", self.type_name()),
        };
        self.iterate()?.map(entry).collect()
    }
}
