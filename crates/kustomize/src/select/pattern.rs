//! Go regular expressions. Most that people write are plain names, which need no engine.

use bowline_manifest::Diagnostic;
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::literal::{ExtractKind, Extractor};

use crate::Result;

const MAX_COMPILED_BYTES: usize = 1 << 20;

pub(crate) enum Pattern {
    /// A whole text in which only `.` is special.
    Dotted(String),
    Substring(String),
    Regex(Regex),
}

impl Pattern {
    /// Whether nothing in `source` is special but for dots.
    pub(crate) fn is_plain(source: &str) -> bool {
        source.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@= ".contains(&byte))
    }

    pub(crate) fn whole(source: &str) -> Result<Self> {
        if Self::is_plain(source) { Ok(Self::Dotted(source.into())) } else { Self::compile(source, "^(?:", ")$") }
    }

    pub(crate) fn anywhere(source: &str) -> Result<Self> {
        if Self::is_plain(source) && !source.contains('.') {
            Ok(Self::Substring(source.into()))
        } else {
            Self::compile(source, "", "")
        }
    }

    pub(crate) fn compile(source: &str, before: &str, after: &str) -> Result<Self> {
        let translated = format!("{before}{}{after}", escape_literal_braces(source));
        RegexBuilder::new(&translated).size_limit(MAX_COMPILED_BYTES).build().map(Self::Regex).map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Diagnostic::new(format!("{source:?} is not a valid regular expression: {cause}"))
        })
    }

    /// The source, if it is [plain](Self::is_plain) and stands for a whole text.
    pub(crate) fn plain(&self) -> Option<&str> {
        match self {
            Self::Dotted(text) => Some(text),
            _ => None,
        }
    }

    /// Texts, all of one length, one of which any whole match has at that end. It is the end that tells more.
    pub(crate) fn affixes(&self) -> Option<(End, Vec<String>)> {
        let Self::Regex(regex) = self else { return None };
        let syntax = regex_syntax::parse(regex.as_str().strip_prefix("^(?:")?.strip_suffix(")$")?).ok()?;
        let at = |end: End, kind| {
            let found = Extractor::new().kind(kind).extract(&syntax);
            let length = found.min_literal_len().filter(|&length| length > 0)?;
            let texts =
                found.literals()?.iter().map(|literal| end.take(str::from_utf8(literal.as_bytes()).ok()?, length));
            let mut texts: Vec<String> = texts.map(|text| text.map(Into::into)).collect::<Option<_>>()?;
            texts.sort_unstable();
            texts.dedup();
            Some((length, (end, texts)))
        };
        let ends = [at(End::Last, ExtractKind::Suffix), at(End::First, ExtractKind::Prefix)];
        ends.into_iter().flatten().max_by_key(|(length, _)| *length).map(|(_, affixes)| affixes)
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        match self {
            Self::Dotted(pattern) => Self::strip_plain(pattern, text) == Some(""),
            Self::Substring(part) => text.contains(part),
            Self::Regex(regex) => regex.is_match(text),
        }
    }

    /// What follows the start of `text` that a [plain](Self::is_plain) pattern matches.
    pub(crate) fn strip_plain<'a>(pattern: &str, text: &'a str) -> Option<&'a str> {
        let mut rest = text.chars();
        let mut step = |wanted: u8| {
            rest.next().is_some_and(|found| found == char::from(wanted) || (wanted == b'.' && found != '\n'))
        };
        pattern.bytes().all(&mut step).then_some(rest.as_str())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    First,
    Last,
}

impl End {
    pub(crate) fn take(self, text: &str, bytes: usize) -> Option<&str> {
        match self {
            Self::First => text.get(..bytes),
            Self::Last => text.get(text.len().checked_sub(bytes)?..),
        }
    }
}

/// Where a plain pattern has its dots. All patterns with one mask can be tried on a text in one look-up.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Mask(Vec<bool>);

impl Mask {
    pub(crate) fn of(pattern: &str) -> Self {
        Self(pattern.bytes().map(|byte| byte == b'.').collect())
    }

    /// The one pattern with this mask that can match the start of `text`.
    pub(crate) fn apply(&self, text: &str) -> Option<String> {
        let mut chars = text.chars();
        self.0.iter().map(|&is_dot| chars.next().map(|c| if is_dot { '.' } else { c })).collect()
    }
}

/// Go takes a `{` that starts no repetition as itself, as in `${NAME}`; the `regex` crate refuses it.
fn escape_literal_braces(source: &str) -> String {
    let mut out = String::new();
    for (at, c) in source.char_indices() {
        let (before, after) = (&source[..at], &source[at + c.len_utf8()..]);
        if c == '{' && !["\\", "\\p", "\\P", "\\x"].iter().any(|escape| before.ends_with(escape)) {
            let rest = after.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
            if !(after.starts_with(|c: char| c.is_ascii_digit()) && rest.starts_with('}')) {
                out.push('\\');
            }
        }
        out.push(c);
    }
    out
}
