//! Sprig's regular expressions: Go's syntax, matches and `$1` on the `regex` crate.

mod translate;

use std::ops::Range;
use std::rc::Rc;

use regex::bytes::{Regex, RegexBuilder};

use super::Param::{Int, String as Text};
use super::{Outcome, Table};
use crate::engine::Budget;
use crate::syntax::is_letter_or_digit;
use crate::value::{first_rune, runes};
use crate::{Args, Engine, Error, ErrorKind, List, STRING_LIST, Value};

const MAX_PATTERN_BYTES: usize = 16 << 10;
const MAX_COMPILED_BYTES: usize = 2 << 20;
/// A search keeps every group's position for every state.
const MAX_GROUPS: usize = 100;

pub(super) const TABLE: Table = &[
    ("regexMatch", &[Text, Text], |engine, args| match is_match(engine, args) {
        Err(error) if error.kind() != ErrorKind::Limit => Ok(false.into()),
        outcome => outcome,
    }),
    ("mustRegexMatch", &[Text, Text], is_match),
    ("regexFind mustRegexFind", &[Text, Text], |engine, args| {
        let found = compile(engine, args)?.regex.find(args.string(1));
        Ok(found.map_or(&[][..], |found| found.as_bytes()).into())
    }),
    ("regexFindAll mustRegexFindAll", &[Text, Text, Int], |engine, args| {
        let found = compile(engine, args)?.find_all(&mut engine.budget, args.string(1), args.int(2))?;
        let parts: Vec<Value> = found.into_iter().map(|range| args.string(1)[range].into()).collect();
        Ok(if parts.is_empty() { List::nil(&STRING_LIST) } else { List::typed(&STRING_LIST, parts) }.into())
    }),
    ("regexReplaceAll mustRegexReplaceAll", &[Text, Text, Text], |engine, args| {
        replace(engine, args, args.string(2).contains(&b'$'))
    }),
    ("regexReplaceAllLiteral mustRegexReplaceAllLiteral", &[Text, Text, Text], |engine, args| {
        replace(engine, args, false)
    }),
    ("regexSplit mustRegexSplit", &[Text, Text, Int], split),
    ("regexQuoteMeta", &[Text], |_, args| {
        let escaped = |byte: &u8| br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte]);
        Ok(args.string(0).iter().flat_map(escaped).collect::<Vec<_>>().into())
    }),
];

pub(super) struct Pattern {
    regex: Regex,
    /// By group, the whole match first. Go's names are freer than the crate's, and may repeat.
    names: Vec<String>,
}

/// The pattern in the first argument, with the cost of a search in the second paid.
fn compile(engine: &mut Engine, args: Args) -> Result<Rc<Pattern>, Error> {
    let text = args.string(0);
    engine.budget.spend(text.len().saturating_mul(args.string(1).len()) / 256)?;
    engine.caches.patterns.get(&mut engine.budget, text, || {
        let invalid = |cause: &str| Error::new(format!("error parsing regexp {text:?}: {cause}"));
        let too_large = || Error::of(ErrorKind::Limit, "the regular expression is too large; split it into several");
        if text.len() > MAX_PATTERN_BYTES {
            return Err(too_large());
        }
        let source = str::from_utf8(text).map_err(|_| invalid("invalid UTF-8"))?;
        let (source, names) = translate::translate(source).map_err(invalid)?;
        match RegexBuilder::new(&source).size_limit(MAX_COMPILED_BYTES).dfa_size_limit(MAX_COMPILED_BYTES / 4).build() {
            Ok(regex) if names.len() <= MAX_GROUPS => Ok(Pattern { regex, names }),
            Err(regex::Error::Syntax(report)) => Err(invalid(report.rsplit("error: ").next().unwrap_or_default())),
            _ => Err(too_large()),
        }
    })
}

fn is_match(engine: &mut Engine, args: Args) -> Outcome {
    Ok(compile(engine, args)?.regex.is_match(args.string(1)).into())
}

impl Pattern {
    /// At most `most` matches, unless that is negative. An empty match right after another does not count.
    fn find_all(&self, budget: &mut Budget, text: &[u8], most: i64) -> Result<Vec<Range<usize>>, Error> {
        let mut found: Vec<Range<usize>> = Vec::new();
        let mut position = 0;
        while position <= text.len() && found.len() as i64 != most {
            let Some(range) = self.regex.find_at(text, position).map(|found| found.range()) else { break };
            // Each search may read to the end of the text.
            budget.spend(2 + (text.len() - position) / 4096)?;
            budget.allow_bytes(found.len() * size_of::<Value>())?;
            position = range.end;
            if range.is_empty() {
                position += first_rune(&text[position..]).map_or(1, |(_, length)| length);
                if found.last().is_some_and(|last| last.end == range.start) {
                    continue;
                }
            }
            found.push(range);
        }
        Ok(found)
    }

    /// Writes `template` with each `$name` or `${name}` replaced by that group of the match at `start`.
    fn expand(
        &self,
        budget: &mut Budget,
        out: &mut Vec<u8>,
        mut template: &[u8],
        text: &[u8],
        start: usize,
    ) -> Result<(), Error> {
        let groups = self.regex.captures_at(text, start);
        let group = |index: usize| groups.as_ref()?.get(index).map(|group| group.as_bytes());
        while let Some(dollar) = memchr::memchr(b'$', template) {
            out.extend_from_slice(&template[..dollar]);
            template = &template[dollar + 1..];
            let Some((name, rest)) = reference(template) else {
                out.push(b'$');
                template = template.strip_prefix(b"$").unwrap_or(template);
                continue;
            };
            let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
            let by_name = || (0..self.names.len()).filter(|index| self.names[*index] == name).find_map(group);
            out.extend_from_slice(number.map_or_else(by_name, group).unwrap_or_default());
            budget.spend(1).and_then(|()| budget.allow_bytes(out.len()))?;
            template = rest;
        }
        out.extend_from_slice(template);
        Ok(())
    }
}

/// The name after a `$`, which is as long as it can be, and what follows it.
fn reference(text: &[u8]) -> Option<(&str, &[u8])> {
    let inner = text.strip_prefix(b"{").unwrap_or(text);
    let length =
        runes(inner).take_while(|(rune, _)| *rune == '_' || is_letter_or_digit(*rune)).map(|it| it.1.len()).sum();
    let (name, rest) = inner.split_at(length);
    let rest = if inner.len() < text.len() { rest.strip_prefix(b"}")? } else { rest };
    Some((str::from_utf8(name).ok().filter(|name| !name.is_empty())?, rest))
}

fn replace(engine: &mut Engine, args: Args, expands: bool) -> Outcome {
    let (pattern, text) = (compile(engine, args)?, args.string(1));
    let (mut out, mut copied) = (Vec::new(), 0);
    for range in pattern.find_all(&mut engine.budget, text, -1)? {
        out.extend_from_slice(&text[copied..range.start]);
        if expands {
            pattern.expand(&mut engine.budget, &mut out, args.string(2), text, range.start)?;
        } else {
            out.extend_from_slice(args.string(2));
        }
        engine.budget.allow_bytes(out.len())?;
        copied = range.end;
    }
    out.extend_from_slice(&text[copied..]);
    Ok(out.into())
}

fn split(engine: &mut Engine, args: Args) -> Outcome {
    let (pattern, text, most) = (compile(engine, args)?, args.string(1), args.int(2));
    if most == 0 {
        return Ok(List::nil(&STRING_LIST).into());
    }
    let mut parts = Vec::new();
    let mut last = 0..0;
    for range in pattern.find_all(&mut engine.budget, text, most)? {
        if parts.len() as i64 + 1 == most {
            break;
        }
        if range.end > 0 {
            parts.push(text[last.end..range.start].into());
        }
        last = range;
    }
    if last.start < text.len() || (text.is_empty() && !args.string(0).is_empty()) {
        parts.push(text[last.end..].into());
    }
    Ok(List::typed(&STRING_LIST, parts).into())
}
