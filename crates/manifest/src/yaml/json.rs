//! Conversions between YAML trees and JSON values.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use super::scalar::{self, Number};
use super::{Data, Field, Node, Rules, Style, Tag, implicit_tag, timestamp};

/// A node that JSON cannot hold.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct JsonError {
    pub line: u32,
    pub message: String,
}

impl Node {
    pub fn to_json(&self) -> Result<Value, JsonError> {
        convert(self, false)
    }

    /// Gives the tree the types and styles that it would have after `to_json` and `from_json`. Lines are kept.
    pub fn normalize(&mut self) -> Result<(), JsonError> {
        normalize(self, false)
    }

    pub fn from_json(value: &Value) -> Self {
        match value {
            Value::Null => Self::null(),
            Value::Bool(boolean) => Self::scalar(boolean.to_string(), Tag::Bool),
            Value::Number(number) => {
                Self::scalar(number.to_string(), if number.is_f64() { Tag::Float } else { Tag::Int })
            }
            Value::String(text) => Self { style: Style::for_string(text), ..Self::string(text) },
            Value::Array(items) => Self::sequence(items.iter().map(Self::from_json).collect()),
            Value::Object(map) => {
                Self::mapping(map.iter().map(|(key, value)| Field::new(key, Self::from_json(value))).collect())
            }
        }
    }
}

fn normalize(node: &mut Node, in_flow: bool) -> Result<(), JsonError> {
    let in_flow = in_flow || node.style == Style::Flow;
    node.mark = 0;
    match &mut node.data {
        Data::Scalar(text) if node.tag == Tag::Str && node.style != Style::Folded => {
            node.style = Style::for_string(text)
        }
        Data::Scalar(_) => *node = Node { line: node.line, ..Node::from_json(&convert(node, in_flow)?) },
        Data::Sequence(items) => {
            node.style = Style::Plain;
            items.iter_mut().try_for_each(|item| normalize(item, in_flow))?;
        }
        Data::Mapping(fields) => {
            node.style = Style::Plain;
            for field in fields {
                check_key(field)?;
                normalize(&mut field.value, in_flow)?;
            }
        }
    }
    Ok(())
}

fn check_key(field: &Field) -> Result<(), JsonError> {
    let hint = match field.line {
        0 => "quote it in a patch; as a generated key, a label or an annotation, kustomize cannot keep it one",
        _ => "put it in quotes",
    };
    let message = || format!("the key {} is not a string; {hint}", field.key);
    if field.key_is_string { Ok(()) } else { Err(JsonError { line: field.line, message: message() }) }
}

/// Kustomize prints a `>` scalar and reads it again. Its printer decides once, by the first line, whether to protect
/// line breaks from folding, where it should ask at each break; so some breaks are doubled and others lost.
fn refold(text: &str) -> String {
    let indented = |line: &str| line.starts_with([' ', '\t']);
    let protects = !indented(text.trim_start_matches('\n'));
    let (mut out, mut rest) = (String::new(), text);
    while let Some((line, after)) = rest.split_once('\n') {
        rest = after.trim_start_matches('\n');
        let mut breaks = 1 + after.len() - rest.len();
        if !line.is_empty() && !indented(line) {
            let folds = !rest.is_empty() && !indented(rest);
            let clipped = rest.is_empty() && breaks == 1;
            breaks = breaks + usize::from(protects && !clipped) - usize::from(folds);
        }
        out.push_str(line);
        out.push_str(&if breaks == 0 { " ".into() } else { "\n".repeat(breaks) });
    }
    out + rest
}

fn convert(node: &Node, in_flow: bool) -> Result<Value, JsonError> {
    let in_flow = in_flow || node.style == Style::Flow;
    match &node.data {
        Data::Scalar(text) => {
            convert_scalar(node, text, in_flow).map_err(|message| JsonError { line: node.line, message })
        }
        Data::Sequence(items) => {
            let mut values = Vec::with_capacity(items.len());
            for item in items {
                values.push(convert(item, in_flow)?);
            }
            Ok(Value::Array(values))
        }
        Data::Mapping(fields) => {
            let mut map = Map::new();
            for field in fields {
                check_key(field)?;
                if map.insert(field.key.as_str().to_owned(), convert(&field.value, in_flow)?).is_some() {
                    let message = format!("duplicate key {:?}; remove one of the two", field.key);
                    return Err(JsonError { line: field.line, message });
                }
            }
            Ok(Value::Object(map))
        }
    }
}

/// Kustomize prints a tree and reads it again to get JSON, so a scalar that it prints in quotes becomes a string.
/// Inside brackets it quotes empty scalars and those with a colon.
fn convert_scalar(node: &Node, text: &str, in_flow: bool) -> Result<Value, String> {
    if node.tag == Tag::Str {
        let folded =
            node.style == Style::Folded && !in_flow && Style::for_string(&text.replace('\t', "x")) == Style::Literal;
        return Ok(if folded { refold(text).into() } else { text.into() });
    }
    let implicit = implicit_tag(text, Rules::V3);
    let tag = if node.tag == Tag::Open { implicit } else { node.tag };
    if tag == implicit && (node.style.is_quoted() || in_flow && (text.is_empty() || text.contains(':'))) {
        return Ok(text.into());
    }
    let value = match (tag, implicit) {
        (Tag::Str, _) => Some(text.into()),
        (Tag::Null, Tag::Null) => Some(Value::Null),
        (Tag::Bool, _) => scalar::boolean(text, Rules::V3).map(Value::Bool),
        (Tag::Int, Tag::Int) | (Tag::Float, Tag::Int | Tag::Float) => match scalar::number(text) {
            Some(Number::Integer(integer)) => serde_json::Number::from_i128(integer).map(Value::Number),
            Some(Number::Float(float)) if float.is_finite() => {
                Some(scalar::whole(float).map_or(float.into(), Value::Number))
            }
            _ => return Err(format!("{text} is not a number that JSON can hold; put it in quotes")),
        },
        (Tag::Timestamp, _) => timestamp::normalize(text).map(Value::String),
        (Tag::Binary, _) => {
            let bytes =
                STANDARD.decode(text.replace(['\n', '\r'], "")).map_err(|_| "a !!binary value is not base64")?;
            Some(String::from_utf8_lossy(&bytes).into())
        }
        _ => None,
    };
    value.ok_or_else(|| format!("{text:?} is not {}", if tag == Tag::Timestamp { "a date" } else { node.describe() }))
}
