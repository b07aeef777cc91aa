//! Template values to and from YAML and JSON.

use bowline_gotemplate::{ANY_LIST, ANY_MAP, Engine, Error, List, Map, Value, format_float};
use bowline_manifest::yaml;
use serde_json::Value as Json;

use super::objects::map;
use crate::decode::first_document;
use crate::values::shared::from_node;

const NEXT_LINE: char = '\u{85}';

/// The outer error ends the render. The inner one is Go's, which most of Helm's functions swallow.
pub(super) type Written = Result<Result<String, String>, Error>;

pub(super) fn yaml_document(engine: &mut Engine<'_>, value: &Value) -> Written {
    engine.measure(value)?;
    Ok(through_json(value).map(|json| yaml::to_string(&json)))
}

pub(super) fn to_yaml(engine: &mut Engine<'_>, value: &Value) -> Written {
    Ok(yaml_document(engine, value)?.map(without_last_break))
}

pub(super) fn to_yaml_pretty(engine: &mut Engine<'_>, value: &Value) -> Written {
    engine.measure(value)?;
    Ok(directly(value).map(|json| without_last_break(yaml::to_string_v3(&json))))
}

fn without_last_break(mut text: String) -> String {
    text.truncate(text.strip_suffix('\n').unwrap_or(&text).len());
    text
}

fn scalar(value: &Value) -> Result<Json, String> {
    Ok(match value {
        Value::Bool(boolean) => (*boolean).into(),
        Value::Int(integer) | Value::Int64(integer) | Value::Integer(integer, _) => (*integer).into(),
        Value::Float(float) if float.is_finite() => (*float).into(),
        Value::Float(float) => return Err(format!("unsupported value: {}", format_float(*float))),
        _ => Json::Null,
    })
}

/// `toYaml` writes JSON and reads that as YAML before it writes anything.
fn through_json(value: &Value) -> Result<Json, String> {
    match value.marshaled() {
        Value::String(text) => reread(&text).map(Json::String),
        Value::List(items) => items.iter().map(through_json).collect(),
        Value::Map(map) => {
            map.entries().iter().map(|(key, value)| Ok((reread_key(key)?, through_json(value)?))).collect()
        }
        other => scalar(&other),
    }
}

fn reread_key(bytes: &[u8]) -> Result<String, String> {
    let key = reread(bytes)?;
    if key.as_bytes() != bytes && String::from_utf8_lossy(bytes).contains(NEXT_LINE) {
        return Err("a key has the line break U+0085".into());
    }
    Ok(key)
}

/// JSON leaves some characters bare that YAML refuses, and one that YAML takes for a line break and folds.
fn reread(bytes: &[u8]) -> Result<String, String> {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER));
    }
    if memchr::memchr3(0x7f, 0xc2, 0xef, bytes).is_none() {
        return Ok(text);
    }
    if text.contains(|c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}') && c != NEXT_LINE) {
        return Err("control characters are not allowed".into());
    }
    let (mut folded, mut rest) = (String::new(), text.as_str());
    while let Some((line, after)) = rest.split_once(NEXT_LINE) {
        rest = after.trim_start_matches([' ', NEXT_LINE]);
        let breaks = after[..after.len() - rest.len()].matches(NEXT_LINE).count();
        folded.push_str(line.trim_end_matches(' '));
        folded.push_str(&if breaks == 0 { " ".into() } else { "\n".repeat(breaks) });
    }
    Ok(folded + rest)
}

/// What `yaml.v3` sees of a value.
fn directly(value: &Value) -> Result<Json, String> {
    match value {
        Value::String(text) => Ok(text.to_string().into()),
        Value::Bytes(bytes) => Ok(bytes.iter().copied().collect()),
        Value::List(items) => items.iter().map(directly).collect(),
        Value::Map(map) => map.entries().iter().map(|(key, value)| Ok((key.to_string(), directly(value)?))).collect(),
        Value::Record(_) => directly(&value.marshaled()),
        other => scalar(other),
    }
}

/// What a `from` function returns. A failure is returned in the same shape, as text.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Map,
    List,
}

impl Shape {
    pub(super) fn failure(self, message: String) -> Value {
        match self {
            Self::Map => map([("Error", message.into())]).into(),
            Self::List => List::new(vec![message.into()]).into(),
        }
    }

    fn expect(self, value: Value) -> Result<Value, String> {
        let found = match (&value, self) {
            (Value::Map(_), Self::Map) | (Value::List(_), Self::List) => return Ok(value),
            (Value::Map(_), _) => "object",
            (Value::List(_), _) => "array",
            (Value::String(_), _) => "string",
            (Value::Bool(_), _) => "bool",
            _ => "number",
        };
        let wanted = if matches!(self, Self::Map) { ANY_MAP.name } else { ANY_LIST.name };
        Err(format!("json: cannot unmarshal {found} into Go value of type {wanted}"))
    }
}

pub(super) fn from_json(text: &[u8], shape: Shape) -> Value {
    let value = bowline_gotemplate::from_json(text).and_then(|value| match (value, shape) {
        (Value::Nil, Shape::Map) => Ok(Map::nil(&ANY_MAP).into()),
        (Value::Nil, Shape::List) => Ok(List::nil(&ANY_LIST).into()),
        (value, _) => shape.expect(value),
    });
    value.unwrap_or_else(|message| shape.failure(message))
}

pub(super) fn from_yaml(text: &[u8], shape: Shape) -> Value {
    let unreadable = |line: u32, cause: String| format!("error converting YAML to JSON: yaml: line {line}: {cause}");
    let read = || {
        let document = first_document("text", text)
            .map_err(|error| unreadable(error.position.map_or(0, |position| position.line), error.message))?;
        match (document, shape) {
            (None, Shape::Map) => Ok(Map::new().into()),
            (None, Shape::List) => Ok(List::new(Vec::new()).into()),
            (Some(node), _) => {
                let value = shape.expect(from_node(&node).map_err(|error| unreadable(error.line, error.message))?);
                value.map_err(|cause| format!("error unmarshaling JSON: while decoding JSON: {cause}"))
            }
        }
    };
    read().unwrap_or_else(|message| shape.failure(message))
}
