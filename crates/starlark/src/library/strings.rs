//! The methods of strings. Positions count bytes.

use bowline_gostd::text::{self, first_rune, is_digit, is_letter, is_letter_or_digit, lower, runes, title, upper};
use memchr::memmem;

use super::format::format;
use crate::budget::spend_bytes;
use crate::error::bail;
use crate::eval::indexing::span;
use crate::value::{Buffer, Method, push};
use crate::{Args, HostValue, Result, Str, Value, reserve, spend};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Left,
    Right,
}
use Side::{Left, Right};

pub(super) static METHODS: &[Method] = &[
    Method("capitalize", |this, args| mapped(this, args, |before, rune| before.map_or(title(rune), |_| lower(rune)))),
    Method("codepoint_ords", |this, args| Pieces::of(this, args, "codepoint_ords")),
    Method("codepoints", |this, args| Pieces::of(this, args, "codepoints")),
    Method("count", count),
    Method("elem_ords", |this, args| Pieces::of(this, args, "elem_ords")),
    Method("elems", |this, args| Pieces::of(this, args, "elems")),
    Method("endswith", |this, args| has_affix(this, args, <[u8]>::ends_with)),
    Method("find", |this, args| Ok(find(this, args, Left)?.map_or(Value::Int(-1), Value::from))),
    Method("format", |this, args| format(scanned(this)?, &args)),
    Method("index", |this, args| Ok(find(this, args, Left)?.ok_or("substring not found")?.into())),
    Method("isalnum", |this, args| consists_of(this, args, is_letter_or_digit)),
    Method("isalpha", |this, args| consists_of(this, args, is_letter)),
    Method("isdigit", |this, args| consists_of(this, args, is_digit)),
    Method("islower", |this, args| has_case(this, args, lower)),
    Method("isspace", |this, args| consists_of(this, args, char::is_whitespace)),
    Method("istitle", is_title),
    Method("isupper", |this, args| has_case(this, args, upper)),
    Method("join", join),
    Method("lower", |this, args| mapped(this, args, |_, rune| lower(rune))),
    Method("lstrip", |this, args| strip(this, args, &[Left])),
    Method("partition", |this, args| partition(this, args, Left)),
    Method("replace", replace),
    Method("rfind", |this, args| Ok(find(this, args, Right)?.map_or(Value::Int(-1), Value::from))),
    Method("rindex", |this, args| Ok(find(this, args, Right)?.ok_or("substring not found")?.into())),
    Method("rpartition", |this, args| partition(this, args, Right)),
    Method("rsplit", |this, args| split(this, args, Right)),
    Method("rstrip", |this, args| strip(this, args, &[Right])),
    Method("split", |this, args| split(this, args, Left)),
    Method("splitlines", split_lines),
    Method("startswith", |this, args| has_affix(this, args, <[u8]>::starts_with)),
    Method("strip", |this, args| strip(this, args, &[Left, Right])),
    Method("title", |this, args| {
        mapped(this, args, |before, rune| if before.is_some_and(is_cased) { lower(rune) } else { title(rune) })
    }),
    Method("upper", |this, args| mapped(this, args, |_, rune| upper(rune))),
];

/// A string, with a search through it paid for.
fn scanned(value: &Value) -> Result<&[u8]> {
    let text = value.expect_str()?;
    spend_bytes(text.len()).map(|()| text.as_bytes())
}

/// The characters of the receiver of a method that has no arguments.
fn characters(this: &Value, args: Args) -> Result<impl Iterator<Item = char>> {
    let ([], text) = (args.exactly()?, this.expect_str()?);
    spend(text.len() / 2)?;
    Ok(runes(text).map(|(rune, _)| rune))
}

fn is_cased(rune: char) -> bool {
    !rune.to_uppercase().eq([rune]) || lower(rune) != rune
}

/// `change` sees the character before, and the one to change.
fn mapped(this: &Value, args: Args, change: fn(Option<char>, char) -> char) -> Result<Value> {
    let mut before = None;
    let text: String = characters(this, args)?.map(|rune| change(before.replace(rune), rune)).collect();
    reserve(text.len()).map(|()| text.into())
}

fn consists_of(this: &Value, args: Args, is_wanted: fn(char) -> bool) -> Result<Value> {
    Ok((characters(this, args)?.all(is_wanted) && this.truth()).into())
}

fn has_case(this: &Value, args: Args, case: fn(char) -> char) -> Result<Value> {
    let mut any = false;
    let all = characters(this, args)?.inspect(|rune| any |= is_cased(*rune)).all(|rune| case(rune) == rune);
    Ok((any && all && this.as_str().is_some()).into())
}

/// Only an ASCII capital or a title-case digraph starts a word.
fn is_title(this: &Value, args: Args) -> Result<Value> {
    let (mut any, mut in_word) = (false, false);
    for rune in characters(this, args)? {
        let starts = rune.is_ascii_uppercase() || (lower(rune) != rune && !rune.is_uppercase());
        let fits = if starts { !in_word } else { !rune.is_uppercase() && (in_word || !rune.is_lowercase()) };
        if !fits {
            return Ok(false.into());
        }
        in_word = starts || rune.is_lowercase();
        any |= in_word;
    }
    Ok(any.into())
}

/// The first argument, and the part of the receiver that the next two select, with its offset.
fn within(this: &Value, args: Args) -> Result<(Value, &[u8], usize)> {
    let (([wanted], [start, end]), text) = (args.unnamed()?, this.expect_str()?);
    let span = span(start.as_ref(), end.as_ref(), text.len())?;
    Ok((wanted, &text[span.clone()], span.start))
}

fn search(text: &[u8], wanted: &[u8], side: Side) -> Result<Option<usize>> {
    let found = if side == Left { memmem::find(text, wanted) } else { memmem::rfind(text, wanted) };
    let passed = found.map_or(text.len(), |at| if side == Left { at } else { text.len() - at });
    spend_bytes(passed).map(|()| found)
}

fn find(this: &Value, args: Args, side: Side) -> Result<Option<usize>> {
    let (wanted, text, offset) = within(this, args)?;
    Ok(search(text, scanned(&wanted)?, side)?.map(|at| offset + at))
}

/// Where `wanted` is, without overlaps. The empty string is around every character.
fn occurrences<'a>(text: &'a [u8], wanted: &'a [u8]) -> Box<dyn Iterator<Item = usize> + 'a> {
    match wanted {
        [] => Box::new(std::iter::successors(Some(0), |at| first_rune(&text[*at..]).map(|(_, length)| at + length))),
        _ => Box::new(memmem::find_iter(text, wanted)),
    }
}

fn count(this: &Value, args: Args) -> Result<Value> {
    let (wanted, text, _) = within(this, args)?;
    let count = occurrences(text, scanned(&wanted)?).count();
    spend(count + text.len() / 64).map(|()| count.into())
}

fn has_affix(this: &Value, args: Args, has: fn(&[u8], &[u8]) -> bool) -> Result<Value> {
    let (wanted, text, _) = within(this, args)?;
    for affix in if let Value::Tuple(items) = &wanted { items } else { std::slice::from_ref(&wanted) } {
        if has(text, scanned(affix)?) {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn join(this: &Value, args: Args) -> Result<Value> {
    let ([items], separator) = (args.exactly()?, this.expect_str()?);
    let mut out = Buffer::default();
    for (index, item) in items.iterate()?.enumerate() {
        let Value::Str(text) = &item else { bail!("in list, want string, got {}", item.type_name()) };
        out.push(if index == 0 { &[] } else { separator.as_bytes() })?;
        out.push(text.as_bytes())?;
    }
    Ok(out.into())
}

fn partition(this: &Value, args: Args, side: Side) -> Result<Value> {
    let ([separator], text) = (args.exactly()?, scanned(this)?);
    let separator = Some(scanned(&separator)?).filter(|it| !it.is_empty()).ok_or("empty separator")?;
    let parts = match (search(text, separator, side)?, side) {
        (Some(at), _) => [&text[..at], separator, &text[at + separator.len()..]],
        (None, Left) => [text, &[], &[]],
        (None, Right) => [&[], &[], text],
    };
    Ok(Value::tuple(parts.map(Value::bytes).into()))
}

/// An optional count, of which a negative one means any number.
fn at_most(count: Option<Value>) -> Result<usize> {
    Ok(usize::try_from(count.map_or(Ok(-1), |count| count.expect_int())?).unwrap_or(usize::MAX))
}

fn replace(this: &Value, args: Args) -> Result<Value> {
    let ([old, new], [most]) = args.unnamed()?;
    let (text, old, new) = (scanned(this)?, scanned(&old)?, new.expect_str()?);
    let (mut out, mut copied) = (Buffer::default(), 0);
    for at in occurrences(text, old).take(at_most(most)?) {
        out.push(&text[copied..at])?;
        out.push(new.as_bytes())?;
        copied = at + old.len();
    }
    out.push(&text[copied..]).map(|()| out.into())
}

fn trim(text: &[u8], side: Side, cut: impl Fn(char) -> bool) -> &[u8] {
    if side == Left { text::trim_start(text, cut) } else { text::trim_end(text, cut) }
}

fn strip(this: &Value, args: Args, sides: &[Side]) -> Result<Value> {
    let (([], [unwanted]), text) = (args.unnamed()?, scanned(this)?);
    let unwanted = unwanted.as_ref().map_or(Ok(&[][..]), scanned)?;
    let set: foldhash::HashSet<char> = runes(unwanted).map(|(rune, _)| rune).collect();
    let cut = |rune: char| if set.is_empty() { rune.is_whitespace() } else { set.contains(&rune) };
    let rest = sides.iter().fold(text, |text, side| trim(text, *side, cut));
    spend(unwanted.len() + text.len() - rest.len()).map(|()| Value::bytes(rest))
}

fn split(this: &Value, args: Args, side: Side) -> Result<Value> {
    let (([], [separator, most]), text) = (args.unnamed()?, scanned(this)?);
    let most = at_most(most)?;
    let Some(separator) = separator.filter(|it| !it.is_none()) else { return split_words(text, most, side) };
    let separator = Some(scanned(&separator)?).filter(|it| !it.is_empty()).ok_or("empty separator")?;
    // From the right too, separators that overlap are found from the left.
    let total = if side == Right { occurrences(text, separator).count() } else { 0 };
    spend(total)?;
    let (mut parts, mut start) = (Vec::new(), 0);
    for at in occurrences(text, separator).skip(total.saturating_sub(most)).take(most) {
        push(&mut parts, Value::bytes(&text[start..at]))?;
        start = at + separator.len();
    }
    parts.push(Value::bytes(&text[start..]));
    Ok(parts.into())
}

fn split_words(text: &[u8], most: usize, side: Side) -> Result<Value> {
    spend(text.len() / 2)?;
    let (mut words, mut rest) = (Vec::new(), trim(text, side, char::is_whitespace));
    while !rest.is_empty() {
        let after = if words.len() == most { &[] } else { trim(rest, side, |rune| !rune.is_whitespace()) };
        let word = if side == Left { &rest[..rest.len() - after.len()] } else { &rest[after.len()..] };
        push(&mut words, Value::bytes(word))?;
        rest = trim(after, side, char::is_whitespace);
    }
    if side == Right {
        words.reverse();
    }
    Ok(words.into())
}

fn split_lines(this: &Value, args: Args) -> Result<Value> {
    let ([], [keeps_ends]) = args.unnamed()?;
    let keeps_ends = keeps_ends.map_or(Ok(false), |it| it.expect_bool())?;
    let mut lines = Vec::new();
    for line in scanned(this)?.split_inclusive(|byte| *byte == b'\n') {
        push(&mut lines, Value::bytes(line.strip_suffix(b"\n").filter(|_| !keeps_ends).unwrap_or(line)))?;
    }
    Ok(lines.into())
}

/// The bytes or the characters of a string, as strings or as numbers: the method's name says which.
struct Pieces {
    text: Str,
    method: &'static str,
}

impl Pieces {
    fn of(this: &Value, args: Args, method: &'static str) -> Result<Value> {
        let [] = args.exactly()?;
        Ok(Value::object(Self { text: this.expect_str()?.clone(), method }))
    }

    fn are_bytes(&self) -> bool {
        self.method.starts_with("elem")
    }
}

impl HostValue for Pieces {
    fn type_name(&self) -> &'static str {
        if self.are_bytes() { "elems" } else { "codepoints" }
    }

    fn repr(&self) -> Result<String> {
        Ok(format!("{}.{}()", Value::Str(self.text.clone()).repr()?, self.method))
    }

    fn iterate(&self) -> Result<Option<Box<dyn Iterator<Item = Value>>>> {
        let (text, are_bytes, are_numbers) = (self.text.clone(), self.are_bytes(), self.method.ends_with("_ords"));
        let mut position = 0;
        Ok(Some(Box::new(std::iter::from_fn(move || {
            let rest = &text[position..];
            let (rune, length) = if are_bytes { (char::from(*rest.first()?), 1) } else { first_rune(rest)? };
            position += length;
            Some(if are_numbers { Value::Int(rune as i64) } else { Value::bytes(&rest[..length]) })
        }))))
    }
}
