//! `format % values` and `format.format(values)`. Neither has widths or precisions.

use bowline_gostd::float::{exponential, fixed, format_float, signed};
use bowline_gostd::text::{cut, first_rune};

use crate::budget::spend_bytes;
use crate::error::bail;
use crate::value::Buffer;
use crate::{Args, Result, Value, spend};

/// The character with this code. Half a surrogate pair is U+FFFD.
pub(super) fn character(code: &Value) -> Result<char> {
    match code.expect_int()? {
        code @ 0..=0x10_ffff => Ok(char::from_u32(code as u32).unwrap_or(char::REPLACEMENT_CHARACTER)),
        code => bail!("Unicode code point {code} out of range"),
    }
}

pub(crate) fn interpolate(mut format: &[u8], operand: &Value) -> Result<Value> {
    spend_bytes(format.len())?;
    let mut values = if let Value::Tuple(items) = operand { items } else { std::slice::from_ref(operand) }.iter();
    let mut out = Buffer::default();
    while let (literal, Some(mut rest)) = cut(format, b'%') {
        out.push(literal)?;
        if let Some(after) = rest.strip_prefix(b"%") {
            out.push("%")?;
            format = after;
            continue;
        }
        let mut value = values.next().cloned();
        if let Some(inside) = rest.strip_prefix(b"(") {
            let (key, Some(after)) = cut(inside, b')') else { bail!("incomplete format key") };
            if !operand.is_mapping() {
                bail!("format requires a mapping");
            }
            let missing = || format!("key not found: {}", String::from_utf8_lossy(key));
            (value, rest) = (Some(operand.lookup(&Value::bytes(key))?.ok_or_else(missing)?), after);
        }
        let value = value.ok_or("not enough arguments for format string")?;
        let (conversion, length) = first_rune(rest).ok_or("incomplete format")?;
        convert(&mut out, conversion, &value)?;
        format = &rest[length..];
    }
    if values.next().is_some() {
        bail!("too many arguments for format string");
    }
    out.push(format).map(|()| out.into())
}

fn convert(out: &mut Buffer, conversion: char, value: &Value) -> Result<()> {
    let integer = |radix| match value.truncate() {
        Ok(number) => number.digits(radix),
        Err(error) => Err(error.context(format_args!("%{conversion} format requires integer"))),
    };
    let float = || match value.expect_float() {
        Ok(number) => spend(16).map(|()| number),
        Err(_) => bail!("%{conversion} format requires float, not {}", value.type_name()),
    };
    let text = match (conversion, value) {
        ('s', _) => return out.push_str(value),
        ('r', _) => return out.push_repr(value),
        ('d' | 'i', _) => integer(10)?,
        ('o', _) => integer(8)?,
        ('x', _) => integer(16)?,
        ('X', _) => integer(16)?.to_ascii_uppercase(),
        ('e' | 'E', _) => signed(float()?, |magnitude| exponential(magnitude, 6)).replace('e', &conversion.to_string()),
        ('f' | 'F', _) => signed(float()?, |magnitude| fixed(magnitude, 6)),
        ('g', _) => format_float(float()?),
        ('G', _) => format_float(float()?).replace('e', "E"),
        ('c', Value::Str(text)) => match first_rune(text) {
            Some((rune, length)) if length == text.len() => rune.into(),
            _ => bail!("%c format requires a single-character string"),
        },
        ('c', _) => character(value).map_err(|error| error.context("%c format"))?.into(),
        ('%', _) => "%".into(),
        _ => bail!("unknown conversion %{conversion}"),
    };
    out.push(text)
}

/// How the fields of one format string choose their arguments.
#[derive(Clone, Copy, PartialEq)]
enum Numbering {
    Undecided,
    Automatic(usize),
    Manual,
}

pub(super) fn format(mut format: &[u8], args: &Args) -> Result<Value> {
    let (mut out, mut numbering) = (Buffer::default(), Numbering::Undecided);
    while let Some(brace) = memchr::memchr2(b'{', b'}', format) {
        out.push(&format[..brace])?;
        format = match &format[brace..] {
            [first, second, rest @ ..] if first == second => out.push([*first]).map(|()| rest)?,
            [b'{', rest @ ..] => {
                let (field, Some(rest)) = cut(rest, b'}') else { bail!("unmatched '{{' in format") };
                let (field, specification) = cut(field, b':');
                let (name, conversion) = cut(field, b'!');
                let value = argument(name, args, &mut numbering)?;
                if let Some(specification @ [_, ..]) = specification {
                    let specification = String::from_utf8_lossy(specification);
                    bail!("format spec features not supported in replacement fields: {specification}");
                }
                match conversion {
                    None | Some(b"s") => out.push_str(value)?,
                    Some(b"r") => out.push_repr(value)?,
                    Some(other) => bail!("unknown conversion {:?}", String::from_utf8_lossy(other)),
                }
                rest
            }
            _ => bail!("single '}}' in format"),
        };
    }
    out.push(format).map(|()| out.into())
}

fn argument<'a>(name: &[u8], args: &'a Args, numbering: &mut Numbering) -> Result<&'a Value> {
    let text = String::from_utf8_lossy(name);
    if !name.iter().all(u8::is_ascii_digit) {
        spend(args.named.len() * (1 + name.len() / 64))?;
        return match args.named.iter().find(|(keyword, _)| keyword.as_bytes() == name) {
            Some((_, value)) => Ok(value),
            None if text.contains(['.', '[', '{']) => bail!("a replacement field is a name or a number, not {text}"),
            None => bail!("keyword {text} not found"),
        };
    }
    let index;
    (index, *numbering) = match (name.is_empty(), *numbering) {
        (true, Numbering::Undecided) => (0, Numbering::Automatic(1)),
        (true, Numbering::Automatic(next)) => (next, Numbering::Automatic(next + 1)),
        (false, Numbering::Undecided | Numbering::Manual) => (text.parse().unwrap_or(usize::MAX), Numbering::Manual),
        _ => bail!("cannot switch between automatic field numbering and manual field specification"),
    };
    Ok(args.positional.get(index).ok_or("tuple index out of range")?)
}
