use std::io::Write as _;

use crate::value::{COMPLEX, MAX_NESTING, json_fields, runes};
use crate::{Str, Value, format_float};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Compact,
    Indented,
    /// Compact, with `<`, `>` and `&` as they are.
    Raw,
}

/// As `json.Marshal`. Pass what a template made through [`Engine::measure`](crate::Engine::measure) first.
pub fn to_json(value: &Value) -> Result<Str, String> {
    encode(value, Style::Compact)
}

pub(crate) fn encode(value: &Value, style: Style) -> Result<Str, String> {
    let mut encoder = Encoder { out: Vec::new(), style };
    encoder.value(value, 0)?;
    Ok(encoder.out.into())
}

struct Encoder {
    out: Vec<u8>,
    style: Style,
}

impl Encoder {
    fn value(&mut self, value: &Value, depth: usize) -> Result<(), String> {
        if depth > MAX_NESTING {
            return Err("json: unsupported value: encountered a cycle".into());
        }
        if let Value::Record(record) = value
            && record.ty().marshal.is_none()
        {
            if *record.ty() == COMPLEX {
                return Err("json: unsupported type: complex128".into());
            }
            return self.members(*b"{}", json_fields(record).map(|(key, value)| (Some(key.as_bytes()), value)), depth);
        }
        match value.marshaled() {
            Value::Bool(truth) => self.out.extend(truth.to_string().bytes()),
            Value::Float(number) => self.float(number)?,
            Value::String(text) => self.string(&text),
            Value::List(list) => self.members(*b"[]", list.iter().map(|item| (None, item)), depth)?,
            Value::Map(map) => {
                self.members(*b"{}", map.entries().iter().map(|(key, value)| (Some(&**key), value)), depth)?;
            }
            other => self.out.extend(other.as_integer().map_or("null".into(), |number| number.to_string()).bytes()),
        }
        Ok(())
    }

    fn members<'v>(
        &mut self,
        [open, close]: [u8; 2],
        members: impl Iterator<Item = (Option<&'v [u8]>, &'v Value)>,
        depth: usize,
    ) -> Result<(), String> {
        self.out.push(open);
        let mut any = false;
        for (key, value) in members {
            if std::mem::replace(&mut any, true) {
                self.out.push(b',');
            }
            self.new_line(depth + 1);
            if let Some(key) = key {
                self.string(key);
                self.out.extend_from_slice(if self.style == Style::Indented { b": " } else { b":" });
            }
            self.value(value, depth + 1)?;
        }
        if any {
            self.new_line(depth);
        }
        self.out.push(close);
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if self.style == Style::Indented {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * depth, b' ');
        }
    }

    fn float(&mut self, number: f64) -> Result<(), String> {
        let text = match number.abs() {
            magnitude if !magnitude.is_finite() => {
                return Err(format!("json: unsupported value: {}", format_float(number)));
            }
            0.0 | 1e-6..1e21 => number.to_string(),
            1e21.. => format!("{number:e}").replace('e', "e+"),
            _ => format!("{number:e}"),
        };
        self.out.extend(text.bytes());
        Ok(())
    }

    fn string(&mut self, text: &[u8]) {
        let out = &mut self.out;
        out.push(b'"');
        for (rune, bytes) in runes(text) {
            let _ = match rune {
                '"' | '\\' => write!(out, "\\{rune}"),
                '\u{8}' => out.write_all(b"\\b"),
                '\u{c}' => out.write_all(b"\\f"),
                '\n' => out.write_all(b"\\n"),
                '\r' => out.write_all(b"\\r"),
                '\t' => out.write_all(b"\\t"),
                '<' | '>' | '&' if self.style == Style::Raw => out.write_all(bytes),
                char::REPLACEMENT_CHARACTER if bytes.len() > 1 => out.write_all(bytes),
                ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' | char::REPLACEMENT_CHARACTER => {
                    write!(out, "\\u{:04x}", u32::from(rune))
                }
                _ => out.write_all(bytes),
            };
        }
        out.push(b'"');
    }
}
