//! Lists and dicts that templates can change in place.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bowline_manifest::yaml::MAX_DEPTH;
use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, ObjectRepr, Tuple, ValueKind};
use minijinja::{Error, ErrorKind, State, Value};
use parking_lot::Mutex;

use super::call::{bind, defined, describe, failure, pairs, split_keywords};

#[derive(Debug, Default)]
pub(super) struct Mutable<T> {
    content: Mutex<T>,
    /// The most collections that have ever enclosed this one. Its limit also rules out cycles.
    level: AtomicUsize,
}

pub(super) type List = Mutable<Vec<Value>>;
pub(super) type Dict = Mutable<IndexMap<Value, Value>>;

/// Notes that `value` is now enclosed by `level` collections.
fn sink(value: &Value, level: usize) -> Result<(), Error> {
    let is_deeper = |known: &AtomicUsize| known.fetch_max(level, Ordering::Relaxed) < level;
    let children = match (value.downcast_object_ref::<List>(), value.downcast_object_ref::<Dict>()) {
        (Some(list), _) if is_deeper(&list.level) => list.content.lock().clone(),
        (_, Some(dict)) if is_deeper(&dict.level) => dict.content.lock().values().cloned().collect(),
        _ => return Ok(()),
    };
    if level > MAX_DEPTH {
        return Err(failure(format!("a list or dict holds itself, or nests deeper than the limit of {MAX_DEPTH}")));
    }
    children.iter().try_for_each(|child| sink(child, level + 1))
}

impl<T: Default> Mutable<T> {
    /// Makes a change that adds `values`.
    fn admit(&self, values: &[Value], change: impl FnOnce(&mut T)) -> Result<(), Error> {
        change(&mut self.content.lock());
        let level = self.level.load(Ordering::Relaxed) + 1;
        // Emptying it breaks a cycle, which would never be freed.
        values.iter().try_for_each(|value| sink(value, level)).inspect_err(|_| *self.content.lock() = T::default())
    }
}

pub(super) fn list(items: impl IntoIterator<Item = Value>) -> Result<Value, Error> {
    let (list, items) = (List::default(), Vec::from_iter(items));
    list.admit(&items, |content| content.clone_from(&items))?;
    Ok(Value::from_object(list))
}

pub(super) fn dict(entries: impl IntoIterator<Item = (Value, Value)>) -> Result<Value, Error> {
    let dict = Dict::default();
    entries.into_iter().try_for_each(|(key, value)| dict.set(key, value))?;
    Ok(Value::from_object(dict))
}

pub(super) fn items(state: &mut State, value: &Value) -> Result<Vec<Value>, Error> {
    let iterator = defined(state, value)?.try_iter().ok().filter(|_| !value.is_none());
    let iterator = iterator.ok_or_else(|| failure(format!("{} has no items", describe(value))))?;
    iterator.checked().map(|item| state.consume_fuel(1).and(item)).collect()
}

/// A list or dict with the same content, for one that minijinja made.
pub(super) fn make_mutable(state: &mut State, value: &Value) -> Result<Value, Error> {
    match value.kind() {
        ValueKind::Seq | ValueKind::Iterable if !value.is_tuple() => list(items(state, value)?),
        ValueKind::Map => dict(pairs(value)),
        _ => Ok(value.clone()),
    }
}

/// What `dict(...)` and `update(...)` are given: a dict or a list of pairs, and keywords.
pub(super) fn entries(state: &mut State, arguments: &[Value]) -> Result<Vec<(Value, Value)>, Error> {
    let (positional, keywords) = split_keywords(arguments);
    let mut entries = match positional {
        [] => Vec::new(),
        [mapping] if mapping.kind() == ValueKind::Map => pairs(mapping),
        [sequence] => {
            let rows = items(state, sequence)?;
            let pair = |row: &Value| {
                <[Value; 2]>::try_from(items(state, row)?).map_err(|_| failure("a dict is made of pairs"))
            };
            rows.iter().map(pair).map(|pair| pair.map(Into::into)).collect::<Result<_, _>>()?
        }
        _ => return Err(failure("a dict is made from one argument at most, and keywords")),
    };
    entries.extend(keywords);
    state.consume_fuel(entries.len() as u64)?;
    Ok(entries)
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.content.lock().get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.content.lock().len())
    }

    fn call_method(self: &Arc<Self>, state: &mut State, method: &str, arguments: &[Value]) -> Result<Value, Error> {
        let this = Value::from_dyn_object(self.clone());
        let length = self.content.lock().len() as i64;
        let absolute = |index: i64| if index < 0 { index + length } else { index };
        match method {
            "append" => {
                let [item] = bind(state, "append", ["item"], arguments)?;
                self.insert(length, vec![item.value()?.clone()])?;
            }
            "extend" => {
                let [more] = bind(state, "extend", ["items"], arguments)?;
                self.insert(length, items(state, more.value()?)?)?;
            }
            "insert" => {
                let [index, item] = bind(state, "insert", ["index", "item"], arguments)?;
                self.insert(absolute(index.integer()?.unwrap_or(0)).clamp(0, length), vec![item.value()?.clone()])?;
            }
            "pop" => {
                let [index] = bind(state, "pop", ["index"], arguments)?;
                let index = Some(absolute(index.integer()?.unwrap_or(-1))).filter(|index| (0..length).contains(index));
                let index = index.ok_or_else(|| failure("pop is given an index that the list does not have"))?;
                return Ok(self.content.lock().remove(index as usize));
            }
            "remove" => {
                let index = position(state, &this, arguments)?;
                self.content.lock().remove(index);
            }
            "sort" => {
                let [reverse] = bind(state, "sort", ["reverse"], arguments)?;
                let mut sorted = items(state, &this)?;
                sorted.sort_by(|a, b| if reverse.flag_or(false) { b.cmp(a) } else { a.cmp(b) });
                *self.content.lock() = sorted;
            }
            "reverse" => self.content.lock().reverse(),
            "clear" => self.content.lock().clear(),
            "copy" => return make_mutable(state, &this),
            _ => return Err(ErrorKind::UnknownMethod.into()),
        }
        Ok(().into())
    }
}

impl List {
    /// `index` is within the list, or its end.
    fn insert(&self, index: i64, items: Vec<Value>) -> Result<(), Error> {
        self.admit(&items, |content| drop(content.splice(index as usize..index as usize, items.iter().cloned())))
    }
}

/// Python's `index`.
pub(super) fn position(state: &mut State, sequence: &Value, arguments: &[Value]) -> Result<usize, Error> {
    let [wanted] = bind(state, "index", ["item"], arguments)?;
    let wanted = wanted.value()?;
    items(state, sequence)?.iter().position(|item| item == wanted).ok_or_else(|| failure("the item is not in the list"))
}

fn is_key(value: &Value) -> bool {
    let is_plain = |value: &Value| value.as_object().is_none();
    is_plain(value) || (value.is_tuple() && value.try_iter().is_ok_and(|mut parts| parts.all(|part| is_plain(&part))))
}

impl Dict {
    pub(super) fn get(&self, key: &Value) -> Option<Value> {
        is_key(key).then(|| self.content.lock().get(key).cloned()).flatten()
    }

    pub(super) fn set(&self, key: Value, value: Value) -> Result<(), Error> {
        if !is_key(&key) {
            return Err(failure(format!("{} cannot be a key", describe(&key))));
        }
        self.admit(std::slice::from_ref(&value), |content| drop(content.insert(key, value.clone())))
    }
}

impl Object for Dict {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::RevKeyValueIter(Box::new(self.content.lock().clone().into_iter()))
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.content.lock().len())
    }

    fn call_method(self: &Arc<Self>, state: &mut State, method: &str, arguments: &[Value]) -> Result<Value, Error> {
        match method {
            "update" => entries(state, arguments)?.into_iter().try_for_each(|(key, value)| self.set(key, value))?,
            "__setitem__" => {
                let [key, value] = bind(state, "__setitem__", ["key", "value"], arguments)?;
                self.set(key.value()?.clone(), value.value()?.clone())?;
            }
            "get" | "setdefault" => {
                let [key, default] = bind(state, "get", ["key", "default"], arguments)?;
                let found = self.get(key.value()?);
                if found.is_none() && method == "setdefault" {
                    self.set(key.value()?.clone(), default.or_none())?;
                }
                return Ok(found.unwrap_or_else(|| default.or_none()));
            }
            "pop" => {
                let [key, default] = bind(state, "pop", ["key", "default"], arguments)?;
                let key = key.value()?;
                let found = self.get(key).and_then(|_| self.content.lock().shift_remove(key));
                return found
                    .or(default.value().ok().cloned())
                    .ok_or_else(|| failure(format!("the dict has no key {key}")));
            }
            "popitem" => {
                let last = self.content.lock().pop().ok_or_else(|| failure("the dict is empty"))?;
                return Ok(Tuple::from([last.0, last.1]).into());
            }
            "clear" => self.content.lock().clear(),
            "copy" => return make_mutable(state, &Value::from_dyn_object(self.clone())),
            _ => return Err(ErrorKind::UnknownMethod.into()),
        }
        Ok(().into())
    }
}
