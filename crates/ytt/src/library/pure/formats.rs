//! `@ytt:json` and `@ytt:toml`. Both sort keys, in both directions.

use bowline_gostd::json::{Decoded, decode};
use bowline_gostd::toml::{Value as Toml, encode};
use bowline_manifest::yaml::MAX_DEPTH;
use bowline_starlark::{Args, Dict, Held, Limits, Result, Value, spend};

use super::{flag, string, unary};
use crate::convert::to_node;
use crate::node::Node;
use crate::structure::{function, module};

/// What the TOML parser may hold for each byte of text.
const TOML_GROWTH: usize = 128;

pub(super) fn json() -> Value {
    let encode = function("json.encode", |_, mut args| {
        let escapes_html = flag(&mut args, "escape_html", true)?;
        let (node, indent) = indented(args)?;
        string(crate::json::encode(&node, indent, escapes_html)?.as_bytes())
    });
    module("json", [encode, unary("json.decode", |text| decode(text, MAX_DEPTH, from_json))])
}

pub(super) fn toml() -> Value {
    let encode = function("toml.encode", |_, args| {
        let (node, indent) = indented(args)?;
        let value = to_toml(&node, &mut Held::default())?;
        let text = encode(&value, if indent == 0 { 2 } else { indent }, Limits::default().value_bytes)?;
        spend(text.len() / 8).and_then(|()| string(text.as_bytes()))
    });
    let decode = unary("toml.decode", |text| {
        let _held = Held::new(text.len() * TOML_GROWTH);
        spend(text.len())?;
        let text = str::from_utf8(text).map_err(|_| "the text is not UTF-8")?;
        from_toml(toml::Value::Table(text.parse().map_err(|error: toml::de::Error| error.to_string())?))
    });
    module("toml", [encode, decode])
}

/// The value to encode, and the width of an indentation.
fn indented(mut args: Args) -> Result<(Node, usize)> {
    let indent = match args.take("indent") {
        None => 0,
        Some(Value::Int(width @ 0..=8)) => width as usize,
        Some(_) => return Err("indent value must be between 0 and 8".into()),
    };
    let [value] = args.exactly()?;
    Ok((to_node(&value)?, indent))
}

fn dict(entries: impl Iterator<Item = Result<(Value, Value)>>) -> Result<Value> {
    let dict = Dict::new();
    for entry in entries {
        let (key, value) = entry?;
        dict.insert(key, value)?;
    }
    Ok(dict.into())
}

/// Every number is a float.
fn from_json(decoded: Decoded<Value>) -> Result<Value> {
    // Enough steps to end a long array before it has taken the memory.
    spend(8)?;
    Ok(match decoded {
        Decoded::Null => Value::None,
        Decoded::Bool(truth) => truth.into(),
        Decoded::Number(number) => number.into(),
        Decoded::String(text) => Value::bytes(&text),
        Decoded::Array(items) => items.into(),
        Decoded::Object(entries) => dict(entries.into_iter().map(|(key, value)| Ok((Value::bytes(&key), value))))?,
    })
}

fn from_toml(value: toml::Value) -> Result<Value> {
    spend(1)?;
    Ok(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(integer) => integer.into(),
        toml::Value::Float(float) => float.into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(time) => return Err(format!("Starlark has no dates; put {time} in quotes").into()),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect::<Result<Vec<_>>>()?.into(),
        toml::Value::Table(table) => dict(table.into_iter().map(|(key, value)| Ok((key.into(), from_toml(value)?))))?,
    })
}

/// `held` counts the copy, in which a string that was shared is there once for each use.
fn to_toml(node: &Node, held: &mut Held) -> Result<Toml> {
    held.add(2 * size_of::<Toml>() + if let Node::Str(text) = node { 4 * text.len() } else { 0 });
    spend(1)?;
    Ok(match node {
        Node::Null => Toml::Nil,
        Node::Bool(truth) => Toml::Bare(truth.to_string()),
        Node::Int(integer) => Toml::Bare(integer.to_string()),
        Node::Float(float) => Toml::Bare(match *float {
            f64::INFINITY => "+inf".into(),
            _ if float.fract() == 0.0 => format!("{float}.0"),
            _ => float.to_string().to_lowercase(),
        }),
        Node::Str(text) => {
            Toml::String(str::from_utf8(text).map_err(|_| "a string is not UTF-8, as TOML's are")?.into())
        }
        Node::Array(items) => Toml::Array(items.iter().map(|item| to_toml(&item.value, held)).collect::<Result<_>>()?),
        Node::Map(items) => {
            let entries = items.iter().map(|item| match to_toml(&item.key, held)? {
                Toml::String(key) => Ok((key, to_toml(&item.value, held)?)),
                _ => Err(format!("the key {} is not a string, as TOML's are", item.key).into()),
            });
            Toml::Table(entries.collect::<Result<_>>()?)
        }
        Node::Documents(_) => return Err("a set of documents is not one TOML value".into()),
    })
}
