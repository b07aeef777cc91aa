//! The methods of lists, dictionaries and sets.

use crate::error::bail;
use crate::eval::indexing::{locate, position, span};
use crate::value::{Key, Method, push};
use crate::{Args, Dict, List, Result, Set, Value, spend};

pub(super) static LIST_METHODS: &[Method] = &[
    Method("append", |this, args| {
        let [item] = args.exactly()?;
        list(this)?.0.edit("append to", |items| items.push(item)).map(none)
    }),
    Method("clear", |this, args| {
        let [] = args.exactly()?;
        list(this)?.0.edit("clear", std::mem::take).map(none)
    }),
    Method("extend", |this, args| {
        let [more] = args.exactly()?;
        list(this)?.extend("extend", &more).map(none)
    }),
    Method("index", |this, args| {
        let ([wanted], [start, end]) = args.unnamed()?;
        let items = list(this)?.0.read();
        let span = span(start.as_ref(), end.as_ref(), items.len())?;
        Ok((span.start + position(&items[span], &wanted)?.ok_or("value not in list")?).into())
    }),
    Method("insert", |this, args| {
        let [index, item] = args.exactly()?;
        index.expect_int()?;
        let moved = span(Some(&index), None, this.length().unwrap_or(0))?;
        spend(moved.len() / 16)?;
        list(this)?.0.edit("insert into", |items| items.insert(moved.start, item)).map(none)
    }),
    Method("pop", |this, args| {
        let ([], [index]) = args.unnamed()?;
        remove_at(list(this)?, "pop from", locate(this, &index.unwrap_or(Value::Int(-1)))?)
    }),
    Method("remove", |this, args| {
        let ([wanted], list) = (args.exactly()?, list(this)?);
        let index = position(&list.0.read(), &wanted)?.ok_or("element not found")?;
        remove_at(list, "remove from", index).map(none)
    }),
];

pub(super) static DICT_METHODS: &[Method] = &[
    Method("clear", |this, args| {
        let [] = args.exactly()?;
        dict(this)?.0.edit("clear", std::mem::take).map(none)
    }),
    Method("get", |this, args| {
        let ([key], [fallback]) = args.unnamed()?;
        Ok(dict(this)?.get(&key)?.or(fallback).unwrap_or_default())
    }),
    Method("items", |this, args| listed(this, args, |key, value| Value::tuple(vec![key.clone(), value.clone()]))),
    Method("keys", |this, args| listed(this, args, |key, _| key.clone())),
    Method("pop", |this, args| {
        let ([key], [fallback]) = args.unnamed()?;
        let index = dict(this)?.0.read().get_index_of(&Key::new(key)?);
        Ok(delete(dict(this)?, index)?.map(|(_, value)| value).or(fallback).ok_or("missing key")?)
    }),
    Method("popitem", |this, args| {
        let [] = args.exactly()?;
        let (key, value) = delete(dict(this)?, Some(0))?.ok_or("empty dict")?;
        Ok(Value::tuple(vec![key.value, value]))
    }),
    Method("setdefault", |this, args| {
        let ([key], [fallback]) = args.unnamed()?;
        let (dict, fallback) = (dict(this)?, fallback.unwrap_or_default());
        dict.get(&key)?.map_or_else(|| dict.insert(key, fallback.clone()).map(|()| fallback), Ok)
    }),
    Method("update", |this, args| update(dict(this)?, args).map(none)),
    Method("values", |this, args| listed(this, args, |_, value| value.clone())),
];

pub(super) static SET_METHODS: &[Method] = &[Method("union", |this, args| {
    let [more] = args.exactly()?;
    Set::of(this.iterate()?.chain(more.iterate()?)).map(Value::Set)
})];

fn none<T>(_: T) -> Value {
    Value::None
}

fn list(value: &Value) -> Result<&List> {
    if let Value::List(list) = value { Ok(list) } else { Err(value.mismatch("list")) }
}

fn dict(value: &Value) -> Result<&Dict> {
    if let Value::Dict(dict) = value { Ok(dict) } else { Err(value.mismatch("dict")) }
}

fn remove_at(list: &List, verb: &str, index: usize) -> Result<Value> {
    spend((list.0.read().len() - index) / 16)?;
    list.0.edit(verb, |items| items.remove(index))
}

fn delete(dict: &Dict, index: Option<usize>) -> Result<Option<(Key, Value)>> {
    spend(index.map_or(0, |index| dict.0.read().len() - index) / 8)?;
    dict.0.edit("delete from", |table| table.shift_remove_index(index?))
}

fn listed(this: &Value, args: Args, item: fn(&Value, &Value) -> Value) -> Result<Value> {
    let [] = args.exactly()?;
    let mut items = Vec::new();
    dict(this)?.0.read().iter().try_for_each(|(key, value)| push(&mut items, item(&key.value, value)))?;
    Ok(items.into())
}

/// Adds a mapping or a sequence of pairs, then the keyword arguments.
pub(super) fn update(dict: &Dict, mut args: Args) -> Result<()> {
    let keywords = std::mem::take(&mut args.named);
    match args.unnamed()? {
        ([], [None]) => {}
        ([], [Some(mapping)]) if mapping.is_mapping() => {
            mapping.entries()?.into_iter().try_for_each(|(key, value)| dict.insert(key, value))?;
        }
        ([], [Some(pairs)]) => {
            for (index, pair) in pairs.iterate()?.enumerate() {
                let items = pair.try_iterate()?.map(|items| items.take(3).collect::<Vec<_>>());
                let Ok([key, value]) = <[Value; 2]>::try_from(items.unwrap_or_default()) else {
                    bail!("element #{index} is not a pair, but this {}: {}", pair.type_name(), pair.repr()?);
                };
                dict.insert(key, value)?;
            }
        }
    }
    let mut seen = foldhash::HashSet::default();
    for (keyword, value) in keywords {
        if !seen.insert(keyword.clone()) {
            bail!("duplicate keyword arg: {keyword:?}");
        }
        dict.insert(keyword.into(), value)?;
    }
    Ok(())
}
