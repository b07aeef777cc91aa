//! Go's regular expressions: its syntax, its matches and its `$1`, on the `regex` crate.

mod translate;

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

use crate::text::{first_rune, is_letter_or_digit, runes};

const MAX_PATTERN_BYTES: usize = 16 << 10;
const MAX_COMPILED_BYTES: usize = 2 << 20;
/// A search keeps every group's position for every state.
const MAX_GROUPS: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("error parsing regexp: {0}")]
    Invalid(String),
    #[error("the regular expression is too large; split it into several")]
    TooLarge,
}

pub struct Pattern {
    regex: Regex,
    /// By group, the whole match first. Go's names are freer than the crate's, and may repeat.
    names: Vec<String>,
}

impl Pattern {
    pub fn new(text: &[u8]) -> Result<Self, PatternError> {
        let invalid = |cause: &str| PatternError::Invalid(cause.into());
        if text.len() > MAX_PATTERN_BYTES {
            return Err(PatternError::TooLarge);
        }
        let source = str::from_utf8(text).map_err(|_| invalid("invalid UTF-8"))?;
        let (source, names) = translate::translate(source).map_err(invalid)?;
        match RegexBuilder::new(&source).size_limit(MAX_COMPILED_BYTES).dfa_size_limit(MAX_COMPILED_BYTES / 4).build() {
            Ok(regex) if names.len() <= MAX_GROUPS => Ok(Self { regex, names }),
            Err(regex::Error::Syntax(report)) => Err(invalid(report.rsplit("error: ").next().unwrap_or_default())),
            _ => Err(PatternError::TooLarge),
        }
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        self.regex.is_match(text)
    }

    /// An empty match right after another does not count.
    pub fn matches(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let (mut position, mut last_end) = (0, None);
        std::iter::from_fn(move || {
            while position <= text.len() {
                let range = self.regex.find_at(text, position)?.range();
                position = range.end;
                if range.is_empty() {
                    position += first_rune(&text[position..]).map_or(1, |(_, length)| length);
                }
                if last_end.replace(range.end) != Some(range.end) {
                    return Some(range);
                }
            }
            None
        })
    }

    /// The pieces of `template`, with each `$name` or `${name}` replaced by that group of the match at `start`.
    pub fn expand<'a>(&self, mut template: &'a [u8], text: &'a [u8], start: usize) -> impl Iterator<Item = &'a [u8]> {
        let groups = template.contains(&b'$').then(|| self.regex.captures_at(text, start)).flatten();
        std::iter::from_fn(move || {
            let group = |index: usize| groups.as_ref()?.get(index).map(|group| group.as_bytes());
            let piece;
            (piece, template) = match template {
                [] => return None,
                [b'$', after @ ..] => match reference(after) {
                    Some((name, rest)) => {
                        let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
                        let by_name = || (0..self.names.len()).filter(|at| self.names[*at] == name).find_map(group);
                        (number.map_or_else(by_name, group).unwrap_or_default(), rest)
                    }
                    None => (&template[..1], after.strip_prefix(b"$").unwrap_or(after)),
                },
                _ => template.split_at(memchr::memchr(b'$', template).unwrap_or(template.len())),
            };
            Some(piece)
        })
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
