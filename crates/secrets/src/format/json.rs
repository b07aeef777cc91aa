//! JSON with its keys in order, written as Go indents it.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::float;
use crate::error::Error;
use crate::tree::{Document, Entry, Value};

pub(super) fn read(text: &str) -> Result<Document, Error> {
    match serde_json::from_str(text) {
        Ok(Value::Map(entries)) => Ok(entries),
        Ok(_) => Err(Error::new("the file is not a JSON object")),
        // Every value is accepted, so the error is one of syntax, and those quote nothing.
        Err(error) => Err(Error::at(u32::try_from(error.line()).unwrap_or(0), format!("invalid JSON: {error}"))),
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(InOrder)
    }
}

struct InOrder;

impl<'de> Visitor<'de> for InOrder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Int(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(i64::try_from(value).map_or(Value::Float(value as f64), |value| Value::Int(value.into())))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::Float(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::text(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.map(|item| Ok(Entry::new("", 0, item?))).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let pairs = std::iter::from_fn(|| map.next_entry::<String, _>().transpose());
        pairs.map(|pair| pair.map(|(key, value)| Entry::new(key, 0, value))).collect::<Result<_, _>>().map(Value::Map)
    }
}

pub(super) fn write(document: &[Entry]) -> Result<String, String> {
    let mut out = String::new();
    write_collection(&mut out, document, true, 0)?;
    Ok(out + "\n")
}

fn write_collection(out: &mut String, entries: &[Entry], has_keys: bool, depth: usize) -> Result<(), String> {
    out.push(if has_keys { '{' } else { '[' });
    let mut separator = "\n";
    for entry in entries.iter().filter(|entry| !entry.is_comment()) {
        out.extend([std::mem::replace(&mut separator, ",\n"), &"\t".repeat(depth + 1)]);
        if has_keys {
            out.extend([&quote(&entry.key), ": "]);
        }
        match &entry.value {
            Value::Map(inner) => write_collection(out, inner, true, depth + 1)?,
            Value::List(inner) => write_collection(out, inner, false, depth + 1)?,
            Value::Text(bytes) => out.push_str(&quote(&String::from_utf8_lossy(bytes))),
            Value::Time(text) => out.push_str(&quote(text)),
            Value::Int(int) => out.push_str(&int.to_string()),
            Value::Float(value) if value.is_finite() => out.push_str(&float(*value, -6..21).replace("e-0", "e-")),
            Value::Float(_) => return Err("it holds a number that is not finite".into()),
            Value::Bool(boolean) => out.push_str(&boolean.to_string()),
            Value::Null | Value::Comment { .. } => out.push_str("null"),
        }
    }
    if separator != "\n" {
        out.extend(["\n", &"\t".repeat(depth)]);
    }
    out.push(if has_keys { '}' } else { ']' });
    Ok(())
}

/// Go also escapes what is special in HTML and JavaScript.
fn quote(text: &str) -> String {
    let escape = |text: String, c: char| text.replace(c, &format!("\\u{:04x}", u32::from(c)));
    "<>&\u{2028}\u{2029}".chars().fold(serde_json::Value::from(text).to_string(), escape)
}
