//! Sprig's lists. Each function and its `must` twin fail alike, because a template turns a panic into an error.

use foldhash::HashSet;

use super::Param::{Any, Int, Many};
use super::compare::deep_equal;
use super::numbers::to_int;
use super::strings::{to_string, to_strings};
use super::{Outcome, Table};
use crate::engine::Budget;
use crate::error::bail;
use crate::value::UINT8;
use crate::{ANY_LIST, Args, Element, Engine, Error, List, STRING_LIST, Type, Value};

static CHUNKS: Type = Type { element: Element::Other, ..Type::named("[][]interface {}") };

pub(super) const TABLE: Table = &[
    ("list tuple", &[Many(&Any)], |_, args| Ok(List::new(args.to_vec()).into())),
    ("append push mustAppend mustPush", &[Any, Any], |engine, args| {
        Ok(List::new([&elements(&mut engine.budget, &args[0])?, &args[1..]].concat()).into())
    }),
    ("prepend mustPrepend", &[Any, Any], |engine, args| {
        Ok(List::new([&args[1..], &elements(&mut engine.budget, &args[0])?].concat()).into())
    }),
    ("first mustFirst", &[Any], |engine, args| {
        Ok(view(&mut engine.budget, &args[0])?.first().cloned().unwrap_or_default())
    }),
    ("last mustLast", &[Any], |engine, args| {
        Ok(view(&mut engine.budget, &args[0])?.last().cloned().unwrap_or_default())
    }),
    ("rest mustRest", &[Any], |engine, args| Ok(remainder(elements(&mut engine.budget, &args[0])?.split_first()))),
    ("initial mustInitial", &[Any], |engine, args| Ok(remainder(elements(&mut engine.budget, &args[0])?.split_last()))),
    ("reverse mustReverse", &[Any], |engine, args| {
        Ok(elements(&mut engine.budget, &args[0])?.iter().rev().cloned().collect::<List>().into())
    }),
    ("compact mustCompact", &[Any], |engine, args| {
        Ok(elements(&mut engine.budget, &args[0])?.iter().filter(|it| it.is_truthy()).cloned().collect::<List>().into())
    }),
    ("uniq mustUniq", &[Any], unique),
    ("without mustWithout", &[Any, Many(&Any)], |engine, args| {
        let mut kept = Vec::new();
        for item in elements(&mut engine.budget, &args[0])?.iter() {
            if !contains(&mut engine.budget, &args[1..], item)? {
                kept.push(item.clone());
            }
        }
        Ok(List::new(kept).into())
    }),
    ("has mustHas", &[Any, Any], |engine, args| {
        if args[1].is_nil() {
            return Ok(false.into());
        }
        let list = view(&mut engine.budget, &args[1])?;
        contains(&mut engine.budget, &list, &args[0]).map(Value::Bool)
    }),
    ("slice mustSlice", &[Any, Many(&Any)], slice),
    ("concat", &[Many(&Any)], |engine, args| {
        let mut all = Vec::new();
        for list in args.iter() {
            all.extend_from_slice(&elements(&mut engine.budget, list)?);
            engine.budget.allow_bytes(size_of_val(all.as_slice()))?;
        }
        Ok(if all.is_empty() { List::nil(&ANY_LIST) } else { List::new(all) }.into())
    }),
    ("chunk mustChunk", &[Int, Any], chunk),
    ("sortAlpha", &[Any], |engine, args| {
        let strings = match &args[0] {
            Value::Nil => List::typed(&STRING_LIST, vec![to_string(&mut engine.budget, &Value::Nil)?.into()]),
            other => to_strings(&mut engine.budget, other)?,
        };
        let bytes: usize = strings.iter().filter_map(Value::as_str).map(|text| text.len() + 16).sum();
        engine.budget.spend_bytes(bytes.saturating_mul(strings.len().max(1).ilog2() as usize + 1))?;
        strings.sort_in_place();
        Ok(strings.into())
    }),
];

/// Any slice as a list.
fn view(budget: &mut Budget, value: &Value) -> Result<List, Error> {
    match value {
        Value::List(list) => Ok(list.clone()),
        Value::Bytes(bytes) => {
            budget.allow_items(bytes.len())?;
            Ok(bytes.iter().map(|byte| Value::Integer((*byte).into(), &UINT8)).collect())
        }
        _ => bail!("expected a list; got {}", value.type_name()),
    }
}

/// As `view`, for a caller that visits every element.
pub(super) fn elements(budget: &mut Budget, value: &Value) -> Result<List, Error> {
    let list = view(budget, value)?;
    budget.allow_items(list.len()).map(|()| list)
}

fn remainder(split: Option<(&Value, &[Value])>) -> Value {
    split.map_or(List::nil(&ANY_LIST), |(_, others)| List::new(others.to_vec())).into()
}

fn contains(budget: &mut Budget, list: &[Value], wanted: &Value) -> Result<bool, Error> {
    for item in list {
        if deep_equal(budget, wanted, item, 0)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn unique(engine: &mut Engine, args: Args) -> Outcome {
    let list = elements(&mut engine.budget, &args[0])?;
    let mut strings = HashSet::default();
    let mut kept = Vec::new();
    for item in list.iter() {
        let is_new = match item {
            Value::String(text) => engine.budget.spend_bytes(text.len()).map(|()| strings.insert(text))?,
            _ => !contains(&mut engine.budget, &kept, item)?,
        };
        if is_new {
            kept.push(item.clone());
        }
    }
    Ok(List::new(kept).into())
}

fn slice(engine: &mut Engine, args: Args) -> Outcome {
    let length = match &args[0] {
        Value::Bytes(bytes) => bytes.len(),
        other => view(&mut engine.budget, other)?.len(),
    };
    let (start, end) = (args.get(1).map_or(0, to_int), args.get(2).map_or(length as i64, to_int));
    let range = start as usize..end as usize;
    match &args[0] {
        _ if length == 0 => Ok(Value::Nil),
        _ if start < 0 || start > end || end > length as i64 => bail!("slice index out of bounds"),
        Value::Bytes(bytes) => Ok(Value::Bytes(bytes[range].into())),
        other => {
            let list = view(&mut engine.budget, other)?;
            engine.budget.allow_items(range.len())?;
            Ok(List::typed(list.ty(), list[range].to_vec()).into())
        }
    }
}

fn chunk(engine: &mut Engine, args: Args) -> Outcome {
    let list = elements(&mut engine.budget, &args[1])?;
    let Ok(size @ 1..) = usize::try_from(args.int(0)) else { bail!("the size of a chunk must be at least 1") };
    let chunks = list.chunks(size).map(|chunk| engine.budget.spend(1).map(|()| List::new(chunk.to_vec()).into()));
    Ok(List::typed(&CHUNKS, chunks.collect::<Result<_, _>>()?).into())
}
