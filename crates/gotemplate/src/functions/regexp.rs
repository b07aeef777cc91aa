//! Sprig's regular expressions.

use std::ops::Range;
use std::rc::Rc;

use bowline_gostd::regexp::{Pattern, PatternError};

use super::Param::{Int, String as Text};
use super::{Outcome, Table};
use crate::engine::Budget;
use crate::{Args, Engine, Error, ErrorKind, List, STRING_LIST, Value};

pub(super) const TABLE: Table = &[
    ("regexMatch", &[Text, Text], |engine, args| match is_match(engine, args) {
        Err(error) if error.kind() != ErrorKind::Limit => Ok(false.into()),
        outcome => outcome,
    }),
    ("mustRegexMatch", &[Text, Text], is_match),
    ("regexFind mustRegexFind", &[Text, Text], |engine, args| {
        let found = compile(engine, args)?.matches(args.string(1)).next();
        Ok(found.map_or(&[][..], |found| &args.string(1)[found]).into())
    }),
    ("regexFindAll mustRegexFindAll", &[Text, Text, Int], |engine, args| {
        let pattern = compile(engine, args)?;
        let found = find_all(&pattern, &mut engine.budget, args.string(1), args.int(2))?;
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

/// The pattern in the first argument, with the cost of a search in the second paid.
fn compile(engine: &mut Engine, args: Args) -> Result<Rc<Pattern>, Error> {
    let text = args.string(0);
    engine.budget.spend(text.len().saturating_mul(args.string(1).len()) / 256)?;
    engine.caches.patterns.get(&mut engine.budget, text, || {
        Pattern::new(text).map_err(|error| match error {
            PatternError::Invalid(cause) => Error::new(format!("error parsing regexp {text:?}: {cause}")),
            PatternError::TooLarge => Error::of(ErrorKind::Limit, error.to_string()),
        })
    })
}

fn is_match(engine: &mut Engine, args: Args) -> Outcome {
    Ok(compile(engine, args)?.is_match(args.string(1)).into())
}

/// At most `most` matches, unless that is negative.
fn find_all(pattern: &Pattern, budget: &mut Budget, text: &[u8], most: i64) -> Result<Vec<Range<usize>>, Error> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for range in pattern.matches(text).take(usize::try_from(most).unwrap_or(usize::MAX)) {
        // Each search may read to the end of the text.
        budget.spend(2 + (text.len() - found.last().map_or(0, |last| last.end)) / 4096)?;
        budget.allow_bytes(found.len() * size_of::<Value>())?;
        found.push(range);
    }
    Ok(found)
}

fn replace(engine: &mut Engine, args: Args, expands: bool) -> Outcome {
    let (pattern, text) = (compile(engine, args)?, args.string(1));
    let (mut out, mut copied) = (Vec::new(), 0);
    for range in find_all(&pattern, &mut engine.budget, text, -1)? {
        out.extend_from_slice(&text[copied..range.start]);
        if expands {
            for piece in pattern.expand(args.string(2), text, range.start) {
                out.extend_from_slice(piece);
                engine.budget.spend(1).and_then(|()| engine.budget.allow_bytes(out.len()))?;
            }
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
    for range in find_all(&pattern, &mut engine.budget, text, most)? {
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
