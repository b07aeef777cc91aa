//! Go's `encoding/json`.

mod decode;

use std::io::Write as _;

pub use self::decode::{Decoded, decode};
use crate::float::format_float;
use crate::text::runes;

pub fn format_number(number: f64) -> Result<String, String> {
    match number.abs() {
        magnitude if !magnitude.is_finite() => Err(format!("json: unsupported value: {}", format_float(number))),
        0.0 | 1e-6..1e21 => Ok(number.to_string()),
        1e21.. => Ok(format!("{number:e}").replace('e', "e+")),
        _ => Ok(format!("{number:e}")),
    }
}

/// Writes `text` in quotes. What it writes is UTF-8, whatever `text` is.
pub fn write_string(out: &mut Vec<u8>, text: &[u8], escapes_html: bool) {
    out.push(b'"');
    for (rune, bytes) in runes(text) {
        let _ = match rune {
            '"' | '\\' => write!(out, "\\{rune}"),
            '\u{8}' => out.write_all(b"\\b"),
            '\u{c}' => out.write_all(b"\\f"),
            '\n' => out.write_all(b"\\n"),
            '\r' => out.write_all(b"\\r"),
            '\t' => out.write_all(b"\\t"),
            '<' | '>' | '&' if !escapes_html => out.write_all(bytes),
            char::REPLACEMENT_CHARACTER if bytes.len() > 1 => out.write_all(bytes),
            ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' | char::REPLACEMENT_CHARACTER => {
                write!(out, "\\u{:04x}", u32::from(rune))
            }
            _ => out.write_all(bytes),
        };
    }
    out.push(b'"');
}
