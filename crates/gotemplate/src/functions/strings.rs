//! Sprig's functions that search, cut and join strings. Positions are in bytes.

use bowline_gostd::text::{runes, trim};
use memchr::memmem;

use super::Param::{Any, Int, Many, String};
use super::{Outcome, Table, printed};
use crate::engine::Budget;
use crate::error::bail;
use crate::format::quote;
use crate::{Args, Engine, Error, List, Map, STRING_LIST, STRING_MAP, Str, Value};

pub(super) const TABLE: Table = &[
    ("toString", &[Any], |engine, args| to_string(&mut engine.budget, &args[0]).map(Value::String)),
    ("toStrings", &[Any], |engine, args| to_strings(&mut engine.budget, &args[0]).map(Value::List)),
    ("quote", &[Many(&Any)], quote_all),
    ("squote", &[Many(&Any)], |engine, args| spaced(engine, args, "'")),
    ("cat", &[Many(&Any)], |engine, args| spaced(engine, args, "")),
    ("contains", &[String, String], |_, args| Ok(memmem::find(args.string(1), args.string(0)).is_some().into())),
    ("hasPrefix", &[String, String], |_, args| Ok(args.string(1).starts_with(args.string(0)).into())),
    ("hasSuffix", &[String, String], |_, args| Ok(args.string(1).ends_with(args.string(0)).into())),
    ("trim", &[String], |_, args| Ok(args.string(0).part(trim_space(args.string(0))).into())),
    ("trimAll trimall", &[String, String], |_, args| {
        let mut cut: Vec<char> = runes(args.string(0)).map(|(rune, _)| rune).collect();
        cut.sort_unstable();
        Ok(args.string(1).part(trim(args.string(1), |rune| cut.binary_search(&rune).is_ok())).into())
    }),
    ("trimPrefix", &[String, String], |_, args| {
        Ok(args.string(1).strip_prefix(&**args.string(0)).map_or_else(|| args[1].clone(), Value::from))
    }),
    ("trimSuffix", &[String, String], |_, args| {
        Ok(args.string(1).strip_suffix(&**args.string(0)).map_or_else(|| args[1].clone(), Value::from))
    }),
    ("trunc", &[Int, String], |_, args| {
        let (count, text) = (args.int(0), args.string(1));
        let kept = usize::try_from(count.unsigned_abs()).unwrap_or(usize::MAX).min(text.len());
        Ok(text.part(if count < 0 { &text[text.len() - kept..] } else { &text[..kept] }).into())
    }),
    ("substr", &[Int, Int, String], substring),
    ("repeat", &[Int, String], |engine, args| {
        let count = count(args.int(0))?;
        engine.budget.allow_bytes(count.saturating_mul(args.string(1).len()))?;
        Ok(args.string(1).repeat(count).into())
    }),
    ("indent", &[Int, String], |engine, args| indent(engine, args, b"")),
    ("nindent", &[Int, String], |engine, args| indent(engine, args, b"\n")),
    ("replace", &[String, String, String], replace),
    ("plural", &[String, String, Int], |_, args| Ok(args[usize::from(args.int(2) != 1)].clone())),
    ("join", &[String, Any], join),
    ("splitList", &[String, String], |engine, args| {
        Ok(List::typed(&STRING_LIST, split(&mut engine.budget, args.string(1), args.string(0), -1)?).into())
    }),
    ("split", &[String, String], |engine, args| {
        split(&mut engine.budget, args.string(1), args.string(0), -1).map(numbered)
    }),
    ("splitn", &[String, Int, String], |engine, args| {
        split(&mut engine.budget, args.string(2), args.string(0), args.int(1)).map(numbered)
    }),
];

pub(super) fn to_string(budget: &mut Budget, value: &Value) -> Result<Str, Error> {
    match value {
        Value::String(text) | Value::Bytes(text) => Ok(text.clone()),
        _ => printed(budget, |printer| printer.plain(value)),
    }
}

/// Leaves out nils. A `[]string` is returned itself.
pub(super) fn to_strings(budget: &mut Budget, value: &Value) -> Result<List, Error> {
    let items = match value {
        Value::List(list) if *list.ty() == STRING_LIST => return Ok(list.clone()),
        Value::List(_) | Value::Bytes(_) => super::lists::elements(budget, value)?,
        _ => List::new(vec![value.clone()]),
    };
    let strings = items.iter().filter(|item| !item.is_nil()).map(|item| to_string(budget, item).map(Value::String));
    Ok(List::typed(&STRING_LIST, strings.collect::<Result<_, _>>()?))
}

fn quote_all(engine: &mut Engine, args: Args) -> Outcome {
    let mut out = Vec::new();
    for value in args.iter().filter(|value| !value.is_nil()) {
        if !out.is_empty() {
            out.push(b' ');
        }
        quote(&mut out, &to_string(&mut engine.budget, value)?, b'"', false);
        engine.budget.allow_bytes(out.len())?;
    }
    Ok(out.into())
}

fn spaced(engine: &mut Engine, args: Args, mark: &str) -> Outcome {
    let joined = printed(&mut engine.budget, |printer| {
        for (index, value) in args.iter().filter(|value| !value.is_nil()).enumerate() {
            printer.push(if index == 0 { "" } else { " " });
            printer.push(mark);
            printer.plain(value)?;
            printer.push(mark);
        }
        Ok(())
    });
    joined.map(Value::String)
}

/// Go's `strings.TrimSpace`.
pub(crate) fn trim_space(text: &[u8]) -> &[u8] {
    trim(text, char::is_whitespace)
}

fn substring(_: &mut Engine, args: Args) -> Outcome {
    let (start, end, text) = (args.int(0), args.int(1), args.string(2));
    let length = text.len() as i64;
    let (start, end) = if start < 0 { (0, end) } else { (start, if end < 0 { length } else { end.min(length) }) };
    if start > end || end > length {
        bail!("slice bounds out of range [{start}:{end}] with length {length}");
    }
    Ok(text.part(&text[start as usize..end as usize]).into())
}

fn count(number: i64) -> Result<usize, Error> {
    usize::try_from(number).map_err(|_| Error::new("strings: negative Repeat count"))
}

fn indent(engine: &mut Engine, args: Args, prefix: &[u8]) -> Outcome {
    let (width, text) = (count(args.int(0))?, args.string(1));
    let lines = memchr::memchr_iter(b'\n', text).count() + 1;
    let size = width.saturating_mul(lines).saturating_add(prefix.len() + text.len());
    engine.budget.allow_bytes(size)?;
    let mut out = Vec::with_capacity(size);
    out.extend_from_slice(prefix);
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', text).map(|newline| newline + 1).chain([text.len()]) {
        out.resize(out.len() + width, b' ');
        out.extend_from_slice(&text[start..end]);
        start = end;
    }
    Ok(out.into())
}

fn replace(engine: &mut Engine, args: Args) -> Outcome {
    let (old, new, text) = (args.string(0), args.string(1), args.string(2));
    let mut out = Vec::new();
    let mut copied = 0;
    let mut put = |position: usize| {
        out.extend_from_slice(&text[copied..position]);
        out.extend_from_slice(new);
        copied = position + old.len();
        engine.budget.spend(1).and_then(|()| engine.budget.allow_bytes(out.len()))
    };
    match **old {
        [] => [0].into_iter().chain(rune_ends(text)).try_for_each(&mut put)?,
        [byte] => memchr::memchr_iter(byte, text).try_for_each(&mut put)?,
        _ => memmem::find_iter(text, old).try_for_each(&mut put)?,
    }
    if out.is_empty() && copied == 0 {
        return Ok(args[2].clone());
    }
    out.extend_from_slice(&text[copied..]);
    Ok(out.into())
}

fn rune_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    runes(text).scan(0, |end, (_, bytes)| {
        *end += bytes.len();
        Some(*end)
    })
}

fn join(engine: &mut Engine, args: Args) -> Outcome {
    let mut out = Vec::new();
    let parts = to_strings(&mut engine.budget, &args[1])?;
    engine.budget.spend(parts.len())?;
    for (index, part) in parts.iter().filter_map(Value::as_str).enumerate() {
        out.extend_from_slice(if index == 0 { Str::EMPTY } else { args.string(0) });
        out.extend_from_slice(part);
        engine.budget.allow_bytes(out.len())?;
    }
    Ok(out.into())
}

/// Into at most `most` parts, unless that is negative. An empty separator splits between characters.
fn split(budget: &mut Budget, text: &Str, separator: &[u8], most: i64) -> Result<Vec<Value>, Error> {
    let mut parts = Vec::new();
    if most == 0 || (text.is_empty() && separator.is_empty()) {
        return Ok(parts);
    }
    let mut start = 0;
    let mut cut = |position: usize| {
        parts.push(text[start..position].into());
        start = position + separator.len();
        budget.spend(1).and_then(|()| budget.allow_bytes(size_of_val(parts.as_slice())))
    };
    let cuts = usize::try_from(most).map_or(usize::MAX, |most| most - 1);
    if separator.is_empty() {
        rune_ends(text).filter(|end| *end < text.len()).take(cuts).try_for_each(&mut cut)?;
    } else {
        memmem::find_iter(text, separator).take(cuts).try_for_each(&mut cut)?;
    }
    parts.push(text.part(&text[start..]).into());
    Ok(parts)
}

fn numbered(parts: Vec<Value>) -> Value {
    let entries = parts.into_iter().enumerate().map(|(index, part)| (format!("_{index}").into(), part));
    entries.collect::<Map>().with_type(&STRING_MAP).into()
}
