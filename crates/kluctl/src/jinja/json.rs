//! JSON as Python writes it.

use bowline_manifest::yaml::MAX_DEPTH;
use minijinja::value::ValueKind;
use minijinja::{Error, State, Value};

use super::call::{bind, defined, describe, failure, pairs, reserve, text_of};
use super::collections::items;
use super::methods::pad;

/// Kluctl's filter.
pub(super) fn to_json(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value] = bind(state, "to_json", ["input"], arguments)?;
    let mut writer = Writer { out: String::new(), indent: None, sorts: false };
    writer.value(state, value.value()?, 0)?;
    Ok(writer.out.into())
}

/// Jinja2's own.
pub(super) fn to_html_safe_json(state: &mut State, arguments: &[Value]) -> Result<Value, Error> {
    let [value, indent] = bind(state, "tojson", ["input", "indent"], arguments)?;
    let indent = indent.optional().map(|_| pad(state, "", "ljust", indent.size_or(0)?, " ")).transpose()?;
    let mut writer = Writer { out: String::new(), indent, sorts: true };
    writer.value(state, value.value()?, 0)?;
    let escape = |text: String, c: char| text.replace(c, &format!("\\u{:04x}", c as u32));
    Ok(Value::from_safe_string("<>&'".chars().fold(writer.out, escape)))
}

/// Pays for writing out one value, `depth` levels down.
pub(super) fn account_for(state: &mut State, value: &Value, depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        return Err(failure(format!("the value nests deeper than the limit of {MAX_DEPTH}")));
    }
    let length = defined(state, value)?.as_str().map_or(0, str::len);
    state.consume_fuel(1).and_then(|()| reserve(state, length + 2 * depth))
}

struct Writer {
    out: String,
    indent: Option<String>,
    sorts: bool,
}

impl Writer {
    fn value(&mut self, state: &mut State, value: &Value, depth: usize) -> Result<(), Error> {
        account_for(state, value, depth)?;
        let (brackets, members): (_, Vec<_>) = match value.kind() {
            ValueKind::Seq | ValueKind::Iterable => {
                (['[', ']'], items(state, value)?.into_iter().map(|item| (None, item)).collect())
            }
            ValueKind::Map => {
                let mut pairs = pairs(value);
                if self.sorts {
                    pairs.sort_by(|a, b| a.0.cmp(&b.0));
                }
                (['{', '}'], pairs.into_iter().map(|(key, member)| (Some(key), member)).collect())
            }
            ValueKind::String => {
                self.string(&value.to_string());
                return Ok(());
            }
            _ => return scalar(value).map(|text| self.out += &text),
        };
        self.out.push(brackets[0]);
        for (number, (key, member)) in members.iter().enumerate() {
            if number > 0 {
                self.out += if self.indent.is_some() { "," } else { ", " };
            }
            self.new_line(state, depth + 1)?;
            if let Some(key) = key {
                self.string(&key.as_str().map_or_else(|| scalar(key), |key| Ok(key.into()))?);
                self.out += ": ";
            }
            self.value(state, member, depth + 1)?;
        }
        if !members.is_empty() {
            self.new_line(state, depth)?;
        }
        self.out.push(brackets[1]);
        Ok(())
    }

    fn new_line(&mut self, state: &State, depth: usize) -> Result<(), Error> {
        if let Some(indent) = &self.indent {
            reserve(state, indent.len() * depth)?;
            self.out.extend(["\n", &indent.repeat(depth)]);
        }
        Ok(())
    }

    fn string(&mut self, text: &str) {
        for unit in serde_json::Value::from(text).to_string().encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte @ ..0x7f) => self.out.push(byte.into()),
                _ => self.out += &format!("\\u{unit:04x}"),
            }
        }
    }
}

fn scalar(value: &Value) -> Result<String, Error> {
    match value.kind() {
        ValueKind::None => Ok("null".into()),
        ValueKind::Bool => Ok(value.is_true().to_string()),
        ValueKind::Number => Ok(text_of(value).replace("inf", "Infinity").replace("nan", "NaN")),
        _ => Err(failure(format!("{} cannot be written as JSON", describe(value)))),
    }
}
