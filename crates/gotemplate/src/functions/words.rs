//! Sprig's functions that change case, shorten or wrap.

use bowline_gostd::text::{is_letter_or_digit, lower, runes, title, upper};
use unicode_general_category::{GeneralCategory as Category, get_general_category};

use super::Param::{Int, String as Text};
use super::{Outcome, Table};
use crate::{Engine, Value};

pub(super) const TABLE: Table = &[
    ("upper", &[Text], |_, args| Ok(mapped(args.string(0), |_, rune| upper(rune)))),
    ("lower", &[Text], |_, args| Ok(mapped(args.string(0), |_, rune| lower(rune)))),
    ("title", &[Text], |_, args| {
        let separates = |rune: char| {
            if rune.is_ascii() { rune != '_' && !is_letter_or_digit(rune) } else { rune.is_whitespace() }
        };
        Ok(mapped(args.string(0), |before, rune| if separates(before) { title(rune) } else { rune }))
    }),
    ("untitle", &[Text], |_, args| {
        Ok(mapped(args.string(0), |before, rune| if before.is_whitespace() { lower(rune) } else { rune }))
    }),
    ("swapcase", &[Text], |_, args| {
        Ok(mapped(args.string(0), |before, rune| match get_general_category(rune) {
            Category::UppercaseLetter | Category::TitlecaseLetter => lower(rune),
            Category::LowercaseLetter if before.is_whitespace() => title(rune),
            Category::LowercaseLetter => upper(rune),
            _ => rune,
        }))
    }),
    // These two take each byte for a character, which garbles text that is not ASCII.
    ("nospace", &[Text], |_, args| {
        let bytes = || args.string(0).iter().map(|byte| char::from(*byte));
        if !bytes().any(char::is_whitespace) {
            return Ok(args[0].clone());
        }
        Ok(bytes().filter(|byte| !byte.is_whitespace()).collect::<String>().into())
    }),
    ("initials", &[Text], |_, args| {
        let words = args.string(0).split(|byte| char::from(*byte).is_whitespace());
        Ok(words.filter_map(<[u8]>::first).map(|byte| char::from(*byte)).collect::<String>().into())
    }),
    ("abbrev", &[Int, Text], |_, args| Ok(abbreviate(args.string(1), 0, args.int(0)).into())),
    ("abbrevboth", &[Int, Int, Text], |_, args| Ok(abbreviate(args.string(2), args.int(0), args.int(1)).into())),
    ("wrap", &[Int, Text], |engine, args| wrap(engine, args.string(1), args.int(0), None)),
    ("wrapWith", &[Int, Text, Text], |engine, args| wrap(engine, args.string(2), args.int(0), Some(args.string(1)))),
    ("camelcase", &[Text], |_, args| Ok(pascal_case(&args.string(0).to_str()).into())),
    ("snakecase", &[Text], |_, args| Ok(connected(&args.string(0).to_str(), '_').into())),
    ("kebabcase", &[Text], |_, args| Ok(connected(&args.string(0).to_str(), '-').into())),
];

/// `change` sees each character and the one before it, which for the first is a space.
fn mapped(text: &[u8], change: impl Fn(char, char) -> char) -> Value {
    let mut before = ' ';
    runes(text).map(|(rune, _)| change(std::mem::replace(&mut before, rune), rune)).collect::<String>().into()
}

/// At most `width` bytes with dots where text is missing, keeping the byte at `offset`.
fn abbreviate(text: &[u8], offset: i64, width: i64) -> Vec<u8> {
    if width < 4 || (offset > 0 && width < 7) || text.len() as i64 <= width {
        return text.to_vec();
    }
    let room = width as usize - 3;
    match usize::try_from(offset).unwrap_or(0).min(text.len() - room) {
        ..=4 => [&text[..room], b"..."].concat(),
        offset => [b"...".as_slice(), &abbreviate(&text[offset..], 0, room as i64)].concat(),
    }
}

/// With a `separator` of its own, long words are broken too.
fn wrap(engine: &mut Engine, mut rest: &[u8], width: i64, separator: Option<&[u8]>) -> Outcome {
    let width = usize::try_from(width).unwrap_or(0).max(1);
    let mut out = Vec::new();
    while rest.len() > width {
        if let [b' ', after @ ..] = rest {
            rest = after;
            continue;
        }
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            Some(space) => (space, space + 1),
            None if separator.is_some() => (width, width),
            None => match memchr::memchr(b' ', rest) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        out.extend_from_slice(&rest[..end]);
        out.extend_from_slice(separator.filter(|separator| !separator.is_empty()).unwrap_or(b"\n"));
        engine.budget.allow_bytes(out.len())?;
        rest = &rest[next..];
    }
    out.extend_from_slice(rest);
    Ok(out.into())
}

fn is_connector(rune: char) -> bool {
    rune == '-' || rune == '_' || rune.is_whitespace()
}

/// The last connector before a word gives way to a capital, except at the start. A word's opening run of
/// capitals keeps only the first.
fn pascal_case(text: &str) -> String {
    let body = text.trim_start_matches(is_connector);
    let mut out = text[..text.len() - body.len()].to_owned();
    if body.is_empty() {
        out.extend(text.chars().next_back());
    }
    let (mut starts_word, mut in_capitals) = (true, false);
    let mut rest = body.chars().peekable();
    while let Some(rune) = rest.next() {
        if is_connector(rune) && rest.peek().is_some_and(|next| !is_connector(*next)) {
            starts_word = true;
        } else if std::mem::take(&mut starts_word) {
            in_capitals = class(rune) == Class::Upper;
            out.push(upper(rune));
        } else {
            in_capitals &= class(rune) == Class::Upper;
            out.push(if in_capitals { lower(rune) } else { rune });
        }
    }
    out
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Connector,
    Punctuation,
    Upper,
    Letter,
    Number,
    Other,
}

fn is_punctuation(rune: char) -> bool {
    get_general_category(rune).abbreviation().starts_with('P')
}

fn class(rune: char) -> Class {
    let is_ideograph = matches!(rune, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
    match get_general_category(rune).abbreviation().as_bytes() {
        _ if is_connector(rune) => Class::Connector,
        [b'P', _] => Class::Punctuation,
        b"Lu" => Class::Upper,
        [b'L', _] if !is_ideograph => Class::Letter,
        [b'N', _] => Class::Number,
        _ => Class::Other,
    }
}

/// A run of one class. A capital takes the small letters after it, even from a run of capitals.
fn take_word<'t>(rest: &mut &'t str) -> Option<(Class, &'t str)> {
    let text = *rest;
    let first = class(text.chars().next()?);
    let run = |from: usize, belongs: &dyn Fn(char) -> bool| {
        text[from..].find(|rune| !belongs(rune)).map_or(text.len(), |length| from + length)
    };
    let mut end = match first {
        Class::Punctuation => run(0, &is_punctuation),
        Class::Other => run(0, &|rune| class(rune) == Class::Other),
        _ => run(0, &|rune| class(rune) == first),
    };
    if first == Class::Upper && text[end..].starts_with(|rune| class(rune) == Class::Letter) {
        end = match text[..end].char_indices().next_back() {
            Some((last @ 1.., _)) => last,
            _ => run(end, &|rune| class(rune) == Class::Letter),
        };
    }
    *rest = &text[end..];
    Some((first, &text[..end]))
}

/// Words in small letters with `connector` between them. A number ends the word before it (`http2`), unless small
/// letters follow, when it starts a word (`http_2xx`) that takes all small letters and digits.
fn connected(mut rest: &str, connector: char) -> String {
    use Class::{Connector, Letter, Number, Punctuation, Upper};
    let mut out = String::new();
    let (mut before, mut in_number_word) = (Connector, false);
    while let Some((kind, word)) = take_word(&mut rest) {
        let letters_follow = rest.starts_with(|rune| class(rune) == Letter);
        let joins = match (before, kind) {
            (Connector | Punctuation, _) | (_, Connector | Punctuation) => true,
            (_, Letter | Number) if in_number_word => true,
            (_, Number) => !letters_follow,
            _ => false,
        };
        out.extend((!joins).then_some(connector));
        match kind {
            Connector => out.extend(word.chars().map(|_| connector)),
            Upper => out.extend(word.chars().map(lower)),
            _ => out.push_str(word),
        }
        (before, in_number_word) = (kind, kind == Number || (kind == Letter && in_number_word));
    }
    out
}
