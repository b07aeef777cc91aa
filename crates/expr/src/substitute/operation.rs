//! What each operator does to a value.

use super::{Fault, Work, glob};

pub(super) enum Operation {
    Value,
    Length,
    Default(String),
    Case(Case),
    Slice { offset: String, length: Option<String> },
    Trim { end: End, extent: Extent, pattern: String },
    Replace { occurrence: Occurrence, from: String, to: Option<String> },
}

pub(super) enum Case {
    Upper,
    UpperFirst,
    Lower,
    LowerFirst,
}

pub(super) enum End {
    Start,
    Finish,
}

pub(super) enum Extent {
    Shortest,
    Longest,
}

pub(super) enum Occurrence {
    First,
    Every,
    At(End),
}

impl Operation {
    pub(super) fn apply(self, value: &str, work: &mut Work) -> Result<String, Fault> {
        work.spend(value.len())?;
        Ok(match self {
            Self::Default(default) if value.is_empty() => default,
            Self::Value | Self::Default(_) => value.to_owned(),
            Self::Length => value.len().to_string(),
            Self::Case(case) => change_case(value, &case),
            Self::Slice { offset, length } => slice(value, &offset, length.as_deref())?.to_owned(),
            Self::Trim { end, extent, pattern } => {
                work.spend(value.len().saturating_mul(pattern.len()))?;
                trim(value, &end, &extent, &pattern)
            }
            Self::Replace { occurrence, from, to } => replace(value, &occurrence, &from, to.as_deref(), work)?,
        })
    }
}

fn change_case(value: &str, case: &Case) -> String {
    /// Like Go, leaves a letter alone when its other case is several letters.
    fn single(original: char, mut changed: impl ExactSizeIterator<Item = char>) -> char {
        if changed.len() == 1 { changed.next().unwrap_or(original) } else { original }
    }
    let convert = |(index, letter): (usize, char)| match (case, index) {
        (Case::Upper, _) | (Case::UpperFirst, 0) => single(letter, letter.to_uppercase()),
        (Case::Lower, _) | (Case::LowerFirst, 0) => single(letter, letter.to_lowercase()),
        _ => letter,
    };
    value.char_indices().map(convert).collect()
}

/// Counts bytes. An offset or length that is not a number gives the whole value.
fn slice<'a>(value: &'a str, offset: &str, length: Option<&str>) -> Result<&'a str, Fault> {
    let (Ok(offset), Ok(length)) = (offset.parse::<isize>(), length.map_or(Ok(isize::MAX), str::parse)) else {
        return Ok(value);
    };
    let start = usize::try_from(offset).unwrap_or(value.len().saturating_add_signed(offset)).min(value.len());
    let length = usize::try_from(length).map_err(|_| Fault::Malformed("the length is negative"))?;
    let end = start.saturating_add(length).min(value.len());
    value.get(start..end).ok_or(Fault::Malformed("the slice cuts a character in two"))
}

fn trim(value: &str, end: &End, extent: &Extent, pattern: &str) -> String {
    let trim_start = |value: &str, pattern: &str| {
        let lengths = glob::matching_prefixes(pattern, value);
        let length = match extent {
            Extent::Shortest => lengths.first(),
            Extent::Longest => lengths.last(),
        };
        value[length.copied().unwrap_or(0)..].to_owned()
    };
    let reverse = |text: &str| text.chars().rev().collect::<String>();
    match end {
        End::Start => trim_start(value, pattern),
        // Flux reverses the pattern's text, so that brackets and escapes lose their meaning in a suffix.
        End::Finish => reverse(&trim_start(&reverse(value), &reverse(pattern))),
    }
}

fn replace(
    value: &str,
    occurrence: &Occurrence,
    from: &str,
    to: Option<&str>,
    work: &mut Work,
) -> Result<String, Fault> {
    let replaced = match (occurrence, to) {
        (Occurrence::First, to) => Some(value.replacen(from, to.unwrap_or_default(), 1)),
        (Occurrence::Every, to) => {
            let to = to.unwrap_or_default();
            work.spend(value.matches(from).count().saturating_mul(to.len()))?;
            Some(value.replace(from, to))
        }
        // Flux does not delete an anchored match.
        (Occurrence::At(_), None) => None,
        (Occurrence::At(End::Start), Some(to)) => value.strip_prefix(from).map(|rest| format!("{to}{rest}")),
        (Occurrence::At(End::Finish), Some(to)) => value.strip_suffix(from).map(|rest| format!("{rest}{to}")),
    };
    Ok(replaced.unwrap_or_else(|| value.to_owned()))
}
