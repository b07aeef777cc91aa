//! Go's `strconv.Quote`.

use std::io::Write as _;

use unicode_general_category::{GeneralCategory as Category, get_general_category};

use crate::text::runes;

/// Go's `unicode.IsPrint`.
pub fn is_printable(rune: char) -> bool {
    rune == ' '
        || !matches!(
            get_general_category(rune),
            Category::Control
                | Category::Format
                | Category::Surrogate
                | Category::PrivateUse
                | Category::Unassigned
                | Category::SpaceSeparator
                | Category::LineSeparator
                | Category::ParagraphSeparator
        )
}

fn is_stray(rune: char, bytes: &[u8]) -> bool {
    rune == char::REPLACEMENT_CHARACTER && bytes.len() == 1
}

/// Go's `strconv.CanBackquote`.
pub fn can_backquote(text: &[u8]) -> bool {
    runes(text).all(|(rune, bytes)| {
        !(is_stray(rune, bytes) || matches!(rune, '`' | '\u{feff}') || (rune.is_ascii_control() && rune != '\t'))
    })
}

/// Writes `text` between two of `mark`.
pub fn quote(out: &mut Vec<u8>, text: &[u8], mark: u8, ascii_only: bool) {
    out.reserve(text.len() + 2);
    out.push(mark);
    let plain = text.iter().take_while(|byte| matches!(byte, b' '..=b'~') && **byte != mark && **byte != b'\\').count();
    out.extend_from_slice(&text[..plain]);
    for (rune, bytes) in runes(&text[plain..]) {
        let code = u32::from(rune);
        let _ = match *bytes {
            [byte] if byte == mark || byte == b'\\' => out.write_all(&[b'\\', byte]),
            [byte @ 7..=13] => out.write_all(&[b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
            [b' '..=b'~'] => out.write_all(bytes),
            [byte] => write!(out, "\\x{byte:02x}"),
            _ if !ascii_only && is_printable(rune) => out.write_all(bytes),
            _ if code < 0x1_0000 => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        };
    }
    out.push(mark);
}
