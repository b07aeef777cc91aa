use std::cmp::Ordering;

use bowline_gostd::float::parse_float;
use bowline_gostd::text::runes;

use super::Range;
use super::collections::update;
use super::format::character;
use crate::error::bail;
use crate::value::{Buffer, Native, parse_int, push};
use crate::{Args, Dict, Held, Result, Set, Str, Thread, Value, spend};

pub(super) static FUNCTIONS: &[Native] = &[
    Native("all", |_, args| has_truth(args, false).map(|found| Value::Bool(!found))),
    Native("any", |_, args| has_truth(args, true).map(Value::Bool)),
    Native("bool", |_, args| Ok(optional(args)?.is_some_and(|value| value.truth()).into())),
    Native("chr", |_, args| Ok(character(&only(args)?)?.to_string().into())),
    Native("dict", |_, args| {
        let dict = Dict::new();
        update(&dict, args).map(|()| dict.into())
    }),
    Native("dir", dir),
    Native("enumerate", enumerate),
    Native("fail", |_, args| Err(message(args)?.into())),
    Native("float", float),
    Native("getattr", getattr),
    Native("hasattr", |_, args| {
        let [value, name] = args.exactly()?;
        Ok(attribute(&value, &name, true)?.is_some().into())
    }),
    Native("hash", hash),
    Native("int", int),
    Native("len", |_, args| {
        let value = only(args)?;
        value.length().map(Value::from).ok_or_else(|| format!("value of type {} has no len", value.type_name()).into())
    }),
    Native("list", |_, args| elements(args).map(Value::from)),
    Native("max", |thread, args| extreme(thread, args, ">", Ordering::Greater)),
    Native("min", |thread, args| extreme(thread, args, "<", Ordering::Less)),
    Native("ord", ord),
    Native("print", |thread, args| {
        thread.print(message(args)?);
        Ok(Value::None)
    }),
    Native("range", range),
    Native("repr", |_, args| only(args)?.repr().map(Value::from)),
    Native("reversed", |_, args| Ok(only(args)?.to_vec()?.into_iter().rev().collect::<Vec<_>>().into())),
    Native("set", |_, args| Set::of(elements(args)?.into_iter()).map(Value::Set)),
    Native("sorted", sorted),
    Native("str", |_, args| only(args)?.to_str().map(Value::Str)),
    Native("tuple", |_, args| elements(args).map(Value::tuple)),
    Native("type", |_, args| Ok(only(args)?.type_name().into())),
    Native("zip", zip),
];

fn only(args: Args) -> Result<Value> {
    args.exactly().map(|[value]| value)
}

fn optional(args: Args) -> Result<Option<Value>> {
    args.unnamed().map(|([], [value])| value)
}

fn elements(args: Args) -> Result<Vec<Value>> {
    optional(args)?.map_or(Ok(Vec::new()), |iterable| iterable.to_vec())
}

/// A string whose reading is paid for.
fn text(value: &Value) -> Result<&Str> {
    let text = value.expect_str()?;
    spend(text.len() / 8).map(|()| text)
}

fn has_truth(args: Args, wanted: bool) -> Result<bool> {
    for item in only(args)?.iterate()? {
        spend(1)?;
        if item.truth() == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn dir(_: &mut Thread, args: Args) -> Result<Value> {
    let mut names = only(args)?.attr_names();
    spend(names.iter().map(|name| 8 + name.len() / 8).sum())?;
    names.sort();
    Ok(names.into_iter().map(Value::from).collect::<Vec<_>>().into())
}

fn enumerate(_: &mut Thread, args: Args) -> Result<Value> {
    let ([iterable], [start]) = args.unnamed()?;
    let start = i128::from(start.map_or(Ok(0), |start| start.expect_int())?);
    let mut pairs = Vec::new();
    for (index, item) in (start..).zip(iterable.iterate()?) {
        push(&mut pairs, Value::tuple(vec![index.into(), item]))?;
    }
    Ok(pairs.into())
}

/// The arguments of `print` and `fail` as one line.
fn message(mut args: Args) -> Result<String> {
    let separator = args.take("sep").unwrap_or_else(|| " ".into());
    let separator = separator.expect_str()?;
    args.refuse_keywords()?;
    let mut out = Buffer::default();
    for (index, value) in args.positional.iter().enumerate() {
        out.push(if index == 0 { &[] } else { separator.as_bytes() })?;
        out.push_str(value)?;
    }
    Ok(out.finish().to_string())
}

fn float(_: &mut Thread, args: Args) -> Result<Value> {
    Ok(Value::Float(match optional(args)? {
        None => 0.0,
        Some(Value::Bool(truth)) => truth.into(),
        Some(value @ Value::Str(_)) => match parse_float(&text(&value)?.to_text()) {
            Some(number) => number,
            None => bail!("invalid syntax, or out of range: {}", value.repr()?),
        },
        Some(value) => value.expect_float().map_err(|_| value.mismatch("number or string"))?,
    }))
}

fn int(_: &mut Thread, args: Args) -> Result<Value> {
    let ([value], [base]) = args.bind(["x"], ["base"])?;
    match (&value, base) {
        (Value::Str(_), base) => {
            let base = match base {
                None => 10,
                Some(Value::Int(base @ (0 | 2..=36))) => base as u32,
                Some(_) => bail!("base must be an integer >= 2 && <= 36"),
            };
            let text = text(&value)?.to_text();
            parse_int(&text, base)?.ok_or_else(|| format!("invalid literal with base {base}: {text}").into())
        }
        (_, Some(_)) => bail!("can't convert non-string with explicit base"),
        (Value::Bool(truth), None) => Ok(Value::Int((*truth).into())),
        (_, None) => value.truncate(),
    }
}

/// With a fallback, an attribute that cannot be read is as good as missing.
fn attribute(value: &Value, name: &Value, has_fallback: bool) -> Result<Option<Value>> {
    match value.attr(&text(name)?.to_text()) {
        Err(error) if has_fallback && !error.is_limit() => Ok(None),
        outcome => outcome,
    }
}

fn getattr(_: &mut Thread, args: Args) -> Result<Value> {
    let ([value, name], [fallback]) = args.unnamed()?;
    match attribute(&value, &name, fallback.is_some())?.or(fallback) {
        Some(found) => Ok(found),
        None => bail!("{} has no .{} field or method", value.type_name(), name.expect_str()?),
    }
}

/// Java's, but over code points.
fn hash(_: &mut Thread, args: Args) -> Result<Value> {
    let hash = runes(text(&only(args)?)?).fold(0i32, |hash, (rune, _)| hash.wrapping_mul(31).wrapping_add(rune as i32));
    Ok(Value::Int(hash.into()))
}

fn ord(_: &mut Thread, args: Args) -> Result<Value> {
    let value = only(args)?;
    let text = text(&value)?;
    match runes(text).next() {
        Some((rune, bytes)) if bytes.len() == text.len() => Ok(Value::Int(rune as i64)),
        _ => bail!("string encodes {} Unicode code points, want 1", runes(text).count()),
    }
}

fn range(_: &mut Thread, args: Args) -> Result<Value> {
    let ([first], [second, step]) = args.unnamed()?;
    let number = |value: Value| match value.expect_int()? {
        number if i32::try_from(number).is_ok() => Ok(number),
        number => bail!("{number} out of range"),
    };
    let (start, stop) = match second {
        Some(second) => (number(first)?, number(second)?),
        None => (0, number(first)?),
    };
    match step.map_or(Ok(1), number)? {
        0 => bail!("step argument must not be zero"),
        step => Ok(Value::object(Range::new(start, stop, step))),
    }
}

/// What `item` is ordered by.
fn sort_key(thread: &mut Thread, key: Option<&Value>, item: &Value) -> Result<Value> {
    key.map_or_else(|| Ok(item.clone()), |key| thread.call(key, Args::new(vec![item.clone()])))
}

fn extreme(thread: &mut Thread, mut args: Args, symbol: &str, better: Ordering) -> Result<Value> {
    let key = args.take("key");
    args.refuse_keywords()?;
    let candidates = match args.positional.len() {
        0 => bail!("requires at least one positional argument"),
        1 => args.positional.remove(0),
        _ => Value::tuple(args.positional),
    };
    let mut best: Option<(Value, Value)> = None;
    for item in candidates.iterate()? {
        let rank = sort_key(thread, key.as_ref(), &item)?;
        if best.as_ref().map_or(Ok(Some(better)), |(best, _)| rank.order(symbol, best))? == Some(better) {
            best = Some((rank, item));
        }
    }
    best.map(|(_, item)| item).ok_or_else(|| "argument is an empty sequence".into())
}

fn sorted(thread: &mut Thread, args: Args) -> Result<Value> {
    let ([iterable], [key, reverse]) = args.bind(["iterable"], ["key", "reverse"])?;
    let before = if reverse.map_or(Ok(false), |it| it.expect_bool())? { Ordering::Greater } else { Ordering::Less };
    let (_lock, items) = (iterable.iterate()?, iterable.to_vec()?);
    let _held = Held::new(3 * size_of_val(items.as_slice()));
    let ranks = items.iter().map(|item| sort_key(thread, key.as_ref(), item)).collect::<Result<Vec<_>>>()?;
    let order = merge_sort(0..items.len(), &|a, b| Ok(ranks[a].compare(&ranks[b])? == Some(before)))?;
    Ok(order.into_iter().map(|index| items[index].clone()).collect::<Vec<_>>().into())
}

/// Stable. The standard library's sort cannot stop at an error, and may panic when a NaN spoils the order.
fn merge_sort(
    indices: std::ops::Range<usize>,
    is_before: &impl Fn(usize, usize) -> Result<bool>,
) -> Result<Vec<usize>> {
    if indices.len() < 2 {
        return Ok(indices.collect());
    }
    let middle = indices.start.midpoint(indices.end);
    let (left, right) = (merge_sort(indices.start..middle, is_before)?, merge_sort(middle..indices.end, is_before)?);
    let (mut left, mut right, mut merged) = (&left[..], &right[..], Vec::with_capacity(indices.len()));
    while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
        let earlier = if is_before(b, a)? { &mut right } else { &mut left };
        merged.extend(earlier.split_off_first());
    }
    merged.extend(left.iter().chain(right));
    Ok(merged)
}

fn zip(_: &mut Thread, args: Args) -> Result<Value> {
    args.refuse_keywords()?;
    let mut columns = args.positional.iter().map(Value::iterate).collect::<Result<Vec<_>>>()?;
    let mut rows = Vec::new();
    while let Some(row) = columns.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
    {
        spend(row.len())?;
        push(&mut rows, Value::tuple(row))?;
    }
    Ok(rows.into())
}
