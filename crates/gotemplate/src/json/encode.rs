use bowline_gostd::json::{format_number, write_string};

use crate::value::{COMPLEX, MAX_NESTING, json_fields};
use crate::{Str, Value};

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
            Value::Float(number) => self.out.extend(format_number(number)?.bytes()),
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

    fn string(&mut self, text: &[u8]) {
        write_string(&mut self.out, text, self.style != Style::Raw);
    }
}
