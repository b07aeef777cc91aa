//! `x[i]`, `x[i] = y` and `x[a:b:c]`.

use crate::error::bail;
use crate::library::Range;
use crate::value::reserve_items;
use crate::{Result, Value, spend};

/// The position that `index` means in `sequence`, where a negative one counts from the end.
pub(crate) fn locate(sequence: &Value, index: &Value) -> Result<usize> {
    let (kind, length) = (sequence.type_name(), sequence.length().unwrap_or(0) as i64);
    let index = index.expect_int().map_err(|error| error.context(format_args!("{kind} index")))?;
    match if index < 0 { index + length } else { index } {
        position if (0..length).contains(&position) => Ok(position as usize),
        _ if length == 0 => bail!("index {index} out of range: empty {kind}"),
        _ => bail!("{kind} index {index} out of range [{}:{}]", -length, length - 1),
    }
}

/// Where `wanted` first is.
pub(crate) fn position(items: &[Value], wanted: &Value) -> Result<Option<usize>> {
    for (index, item) in items.iter().enumerate() {
        if item.equals(wanted)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

pub(super) fn get(container: &Value, key: &Value) -> Result<Value> {
    let found = match container {
        _ if container.is_mapping() => match container.lookup(key)? {
            None => bail!("key {} not in {}", key.repr()?, container.type_name()),
            found => found,
        },
        Value::Str(text) => text.get(locate(container, key)?).map(|byte| Value::bytes(&[*byte])),
        Value::List(list) => list.0.read().get(locate(container, key)?).cloned(),
        Value::Tuple(items) => items.get(locate(container, key)?).cloned(),
        Value::Object(object) if object.length().is_some() => object.index(locate(container, key)?)?,
        _ => None,
    };
    found.ok_or_else(|| format!("unhandled index operation {}[{}]", container.type_name(), key.type_name()).into())
}

pub(super) fn set(container: &Value, key: &Value, value: Value) -> Result<()> {
    match container {
        Value::Dict(dict) => dict.insert(key.clone(), value),
        Value::List(list) => {
            let position = locate(container, key)?;
            list.0.edit("assign to element of", |items| std::mem::replace(&mut items[position], value)).map(drop)
        }
        Value::Object(object) => object.set(key, value),
        _ => bail!("{} value does not support item assignment", container.type_name()),
    }
}

/// One end of a slice, between `lowest` and `highest`. `None` is `default`.
fn bound(name: &str, value: Option<&Value>, length: i64, default: i64, (lowest, highest): (i64, i64)) -> Result<i64> {
    let Some(value) = value.filter(|value| !value.is_none()) else { return Ok(default) };
    let index = value.expect_int().map_err(|error| error.context(format_args!("invalid {name} index")))?;
    Ok(if index < 0 { index + length } else { index }.clamp(lowest, highest))
}

/// The part of a sequence that optional `start` and `end` arguments select.
pub(crate) fn span(start: Option<&Value>, end: Option<&Value>, length: usize) -> Result<std::ops::Range<usize>> {
    let length = length as i64;
    let start = bound("start", start, length, 0, (0, length))?;
    Ok(start as usize..bound("end", end, length, length, (start, length))? as usize)
}

pub(super) fn slice(value: &Value, start: &Value, end: &Value, step: &Value) -> Result<Value> {
    let invalid = || format!("invalid slice operand {}", value.type_name());
    let length = value.length().ok_or_else(invalid)?;
    let selection = match if step.is_none() { 1 } else { step.expect_int().map_err(|it| it.context("slice step"))? } {
        0 => bail!("zero is not a valid slice step"),
        step @ 1.. => {
            span(Some(start), Some(end), length).map(|it| Range::new(it.start as i64, it.end as i64, step))?
        }
        step => {
            let (length, last) = (length as i64, length as i64 - 1);
            let end = bound("end", Some(end), length, -1, (-1, i64::MAX))?;
            Range::new(bound("start", Some(start), length, last, (-1, last))?.max(end), end, step)
        }
    };
    let mut indices = selection.numbers().map(|index| index as usize);
    let mut select = |items: &[Value]| {
        reserve_items(selection.len()).map(|()| indices.by_ref().map(|index| items[index].clone()).collect::<Vec<_>>())
    };
    match value {
        Value::List(list) => select(&list.0.read()).map(Value::from),
        Value::Tuple(items) => select(items).map(Value::tuple),
        Value::Str(text) => {
            spend(selection.len() / 32)?;
            Ok(Value::bytes(&indices.map(|index| text[index]).collect::<Vec<_>>()))
        }
        _ if let Some(range) = value.downcast::<Range>() => range.select(&selection).map(Value::object),
        Value::Object(object) => {
            spend(selection.len()).and_then(|()| Ok(object.slice(&mut indices)?.ok_or_else(invalid)?))
        }
        _ => Err(invalid().into()),
    }
}
