//! Go's functions for indexing and printing.

use super::Param::{Any, Many, String};
use super::{Outcome, Table, printed};
use crate::error::bail;
use crate::value::UINT8;
use crate::{Args, Engine, Error, Str, Value};

pub(super) const TABLE: Table = &[
    ("not", &[Any], |_, args| Ok((!args[0].is_truthy()).into())),
    ("len", &[Any], |_, args| match &args[0] {
        Value::Map(map) => Ok(Value::Int(map.len() as i64)),
        other => Ok(Value::Int(length(other, "len of")? as i64)),
    }),
    ("index", &[Any, Many(&Any)], |_, args| {
        if args[0].is_nil() {
            bail!("index of untyped nil");
        }
        args[1..].iter().try_fold(args[0].clone(), |item, key| index(&item, key))
    }),
    // No value is a function. Sprig's `slice` takes the place of Go's.
    ("call", &[Any, Many(&Any)], |_, args| bail!("non-function of type {}", args[0].type_name())),
    ("print", &[Many(&Any)], |engine, args| print(engine, &args).map(Value::String)),
    ("println", &[Many(&Any)], println),
    ("printf", &[String, Many(&Any)], |engine, args| {
        printed(&mut engine.budget, |printer| printer.printf(args.string(0), &args[1..])).map(Value::String)
    }),
];

fn length(value: &Value, action: &str) -> Result<usize, Error> {
    match value {
        Value::String(bytes) | Value::Bytes(bytes) => Ok(bytes.len()),
        Value::List(list) => Ok(list.len()),
        Value::Nil => bail!("{action} nil pointer"),
        _ => bail!("{action} type {}", value.type_name()),
    }
}

fn index(item: &Value, key: &Value) -> Outcome {
    if let Value::Map(map) = item {
        let Value::String(key) = key else { bail!("value has type {}; should be string", key.type_name()) };
        return Ok(map.find(key).unwrap_or_else(|| map.ty().element.zero()));
    }
    length(item, "index of")?;
    let Some(number) = key.as_integer() else { bail!("cannot index slice/array with type {}", key.type_name()) };
    let element = usize::try_from(number).ok().and_then(|position| match item {
        Value::String(bytes) | Value::Bytes(bytes) => Some(Value::Integer((*bytes.get(position)?).into(), &UINT8)),
        _ => item.as_list()?.get(position).cloned(),
    });
    element.ok_or_else(|| Error::new(format!("index out of range: {number}")))
}

/// A space goes between two values if neither is a string.
pub(super) fn print(engine: &mut Engine, values: &[Value]) -> Result<Str, Error> {
    printed(&mut engine.budget, |printer| {
        let mut after_string = true;
        for value in values {
            let is_string = value.as_str().is_some();
            printer.push(if after_string || is_string { "" } else { " " });
            printer.plain(value)?;
            after_string = is_string;
        }
        Ok(())
    })
}

fn println(engine: &mut Engine, args: Args) -> Outcome {
    let line = printed(&mut engine.budget, |printer| {
        for (index, value) in args.iter().enumerate() {
            printer.push(if index == 0 { "" } else { " " });
            printer.plain(value)?;
        }
        printer.push("\n");
        Ok(())
    });
    line.map(Value::String)
}
