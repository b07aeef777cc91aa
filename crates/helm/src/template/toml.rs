//! Template values to and from TOML, laid out as Go's `BurntSushi/toml` does it.

use bowline_gostd::toml::{Value as Toml, encode};
use bowline_gotemplate::{Element, Engine, Limits, List, Map, Str, Type, Value, format_float};

use super::formats::{Shape, Written};

static TABLES: Type = Type { element: Element::Other, ..Type::named("[]map[string]interface {}") };

pub(super) fn from_toml(text: &Str) -> Value {
    match text.to_str().parse::<toml::Table>() {
        Ok(table) => convert(toml::Value::Table(table)),
        Err(error) => Shape::Map.failure(format!("toml: {}", error.message())),
    }
}

fn convert(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(integer) => Value::Int64(integer),
        toml::Value::Float(float) => float.into(),
        toml::Value::Boolean(boolean) => boolean.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) if !items.is_empty() && items.iter().all(toml::Value::is_table) => {
            List::typed(&TABLES, items.into_iter().map(convert).collect()).into()
        }
        toml::Value::Array(items) => items.into_iter().map(convert).collect::<List>().into(),
        toml::Value::Table(table) => {
            table.into_iter().map(|(key, value)| (key.into(), convert(value))).collect::<Map>().into()
        }
    }
}

pub(super) fn to_toml(engine: &mut Engine<'_>, value: &Value) -> Written {
    if matches!(value, Value::Nil) {
        return Err(bowline_gotemplate::Error::new("the value is nil"));
    }
    engine.measure(value)?;
    Ok(encode(&prepared(value), 2, Limits::default().value_bytes).map_err(String::from))
}

fn prepared(value: &Value) -> Toml {
    match value.marshaled() {
        Value::Bool(boolean) => Toml::Bare(boolean.to_string()),
        Value::Int(integer) | Value::Int64(integer) | Value::Integer(integer, _) => Toml::Bare(integer.to_string()),
        Value::Float(float) => Toml::Bare(float_text(float)),
        Value::String(text) => Toml::String(text.to_str().into()),
        Value::List(items) => Toml::Array(items.iter().map(prepared).collect()),
        Value::Map(map) => {
            Toml::Table(map.entries().iter().map(|(key, value)| (key.to_str().into(), prepared(value))).collect())
        }
        _ => Toml::Nil,
    }
}

fn float_text(float: f64) -> String {
    if !float.is_finite() {
        return float.to_string().to_lowercase();
    }
    let text = format_float(float);
    if text.contains(['.', 'e']) { text } else { text + ".0" }
}
