//! Characters as Go's `unicode`, `utf8` and `strings` packages see them.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

/// The characters as Go's `range` finds them, each with its bytes: a stray byte is a U+FFFD of its own.
pub fn runes(bytes: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    let mut rest = bytes;
    std::iter::from_fn(move || {
        let (rune, length) = first_rune(rest)?;
        let (head, tail) = rest.split_at(length);
        rest = tail;
        Some((rune, head))
    })
}

/// The first character and its length in bytes.
#[inline]
pub fn first_rune(bytes: &[u8]) -> Option<(char, usize)> {
    let first = *bytes.first()?;
    if first.is_ascii() {
        return Some((char::from(first), 1));
    }
    let rune = bytes[..bytes.len().min(4)].utf8_chunks().next()?.valid().chars().next();
    Some(rune.map_or((char::REPLACEMENT_CHARACTER, 1), |rune| (rune, rune.len_utf8())))
}

/// The last character and its length in bytes.
pub fn last_rune(bytes: &[u8]) -> Option<(char, usize)> {
    let last = *bytes.last()?;
    if last.is_ascii() {
        return Some((char::from(last), 1));
    }
    runes(&bytes[bytes.len().saturating_sub(4)..]).last().map(|(rune, bytes)| (rune, bytes.len()))
}

#[inline]
pub fn push_rune(out: &mut Vec<u8>, rune: char) {
    out.extend_from_slice(rune.encode_utf8(&mut [0; 4]).as_bytes());
}

/// What is before the first `separator`, and what is after it if there is one.
pub fn cut(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(separator, text).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

pub fn trim_start(mut text: &[u8], is_cut: impl Fn(char) -> bool) -> &[u8] {
    while let Some((_, length)) = first_rune(text).filter(|(rune, _)| is_cut(*rune)) {
        text = &text[length..];
    }
    text
}

pub fn trim_end(mut text: &[u8], is_cut: impl Fn(char) -> bool) -> &[u8] {
    while let Some((_, length)) = last_rune(text).filter(|(rune, _)| is_cut(*rune)) {
        text = &text[..text.len() - length];
    }
    text
}

pub fn trim(text: &[u8], is_cut: impl Fn(char) -> bool) -> &[u8] {
    trim_end(trim_start(text, &is_cut), &is_cut)
}

pub fn is_letter(rune: char) -> bool {
    use Category::{LowercaseLetter, ModifierLetter, OtherLetter, TitlecaseLetter, UppercaseLetter};
    if rune.is_ascii() {
        return rune.is_ascii_alphabetic();
    }
    matches!(
        get_general_category(rune),
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
    )
}

pub fn is_digit(rune: char) -> bool {
    if rune.is_ascii() { rune.is_ascii_digit() } else { get_general_category(rune) == Category::DecimalNumber }
}

pub fn is_letter_or_digit(rune: char) -> bool {
    is_letter(rune) || is_digit(rune)
}

/// Go maps a character to one character, so `ß` stays.
pub fn upper(rune: char) -> char {
    let mut full = rune.to_uppercase();
    if full.len() == 1 { full.next().unwrap_or(rune) } else { rune }
}

pub fn lower(rune: char) -> char {
    rune.to_lowercase().next().unwrap_or(rune)
}

pub fn title(rune: char) -> char {
    match rune {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        'ა'..='ჿ' => rune,
        _ => upper(rune),
    }
}
