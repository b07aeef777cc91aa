//! Go's `html`, `js` and `urlquery`.

use std::io::Write as _;

use super::Param::{Any, Many};
use super::builtin::print;
use super::{Outcome, Table};
use crate::format::is_printable;
use crate::value::runes;
use crate::{Args, Engine, Value};

pub(super) const TABLE: Table = &[
    ("html", &[Many(&Any)], |engine, args| escape(engine, args, html)),
    ("js", &[Many(&Any)], |engine, args| escape(engine, args, javascript)),
    ("urlquery", &[Many(&Any)], |engine, args| escape(engine, args, query)),
];

type Escaper = fn(&mut Vec<u8>, char, &[u8]) -> std::io::Result<()>;

fn escape(engine: &mut Engine, args: Args, escaper: Escaper) -> Outcome {
    let printable = |value: &Value| if value.is_nil() { "<no value>".into() } else { value.clone() };
    let text = print(engine, &args.iter().map(printable).collect::<Vec<_>>())?;
    let mut out = Vec::with_capacity(text.len());
    for (rune, bytes) in runes(&text) {
        let _ = escaper(&mut out, rune, bytes);
        engine.budget.allow_bytes(out.len())?;
    }
    Ok(out.into())
}

fn html(out: &mut Vec<u8>, rune: char, bytes: &[u8]) -> std::io::Result<()> {
    out.write_all(match rune {
        '\0' => "\u{fffd}".as_bytes(),
        '"' => b"&#34;",
        '\'' => b"&#39;",
        '&' => b"&amp;",
        '<' => b"&lt;",
        '>' => b"&gt;",
        _ => bytes,
    })
}

fn javascript(out: &mut Vec<u8>, rune: char, bytes: &[u8]) -> std::io::Result<()> {
    match rune {
        '\\' | '\'' | '"' => write!(out, "\\{rune}"),
        _ if matches!(rune, ..' ' | '<' | '>' | '&' | '=') || !(rune.is_ascii() || is_printable(rune)) => {
            write!(out, "\\u{:04X}", u32::from(rune))
        }
        _ => out.write_all(bytes),
    }
}

fn query(out: &mut Vec<u8>, rune: char, bytes: &[u8]) -> std::io::Result<()> {
    match rune {
        ' ' => out.write_all(b"+"),
        'a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '_' | '.' | '~' => out.write_all(bytes),
        _ => bytes.iter().try_for_each(|byte| write!(out, "%{byte:02X}")),
    }
}
