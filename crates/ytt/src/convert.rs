//! Starlark values to YAML and back.

use bowline_manifest::yaml::MAX_DEPTH;
use bowline_starlark::{Dict, Result, Value, spend};

use crate::error::{Locate, fail};
use crate::fragment::Fragment;
use crate::node::{Items, Node};
use crate::structure::Struct;

/// Every value is counted as work, shared or not, which bounds the size of whatever is built from the result.
pub(crate) fn to_node(value: &Value) -> Result<Node> {
    convert(value, 0)
}

/// Like [`to_node`], for a value that is only looked at: a fragment costs nothing, but may be outdated below its top.
pub(crate) fn view(value: &Value) -> Result<Node> {
    value.downcast::<Fragment>().map_or_else(|| to_node(value), |fragment| Ok(fragment.node()))
}

fn descend(depth: usize) -> Result<usize> {
    if depth >= MAX_DEPTH {
        return fail(format!("a value contains itself, or is nested deeper than the limit of {MAX_DEPTH} levels"));
    }
    Ok(depth + 1)
}

fn convert(value: &Value, depth: usize) -> Result<Node> {
    spend(1)?;
    let map = |entries: Vec<(Value, Value)>| {
        let depth = descend(depth)?;
        let entries = entries.iter().map(|(key, value)| Ok((convert(key, depth)?, convert(value, depth)?)));
        Ok(Node::map(entries.collect::<Result<Vec<_>>>()?))
    };
    match value {
        Value::None => Ok(Node::Null),
        Value::Bool(boolean) => Ok(Node::Bool(*boolean)),
        Value::Int(integer) => Ok(Node::Int((*integer).into())),
        Value::BigInt(big) => match big.to_u64() {
            Some(integer) => Ok(Node::Int(integer.into())),
            None => fail("an integer that does not fit 64 bits cannot be put in YAML; use str()"),
        },
        Value::Float(float) => Ok(Node::Float(*float)),
        Value::Str(text) => Ok(Node::Str(text.clone())),
        Value::Dict(dict) => map(dict.items()),
        Value::List(_) | Value::Tuple(_) | Value::Set(_) => {
            let depth = descend(depth)?;
            Ok(Node::array(value.iterate()?.map(|item| convert(&item, depth)).collect::<Result<Vec<_>>>()?))
        }
        _ => match (value.downcast::<Struct>(), value.downcast::<Fragment>()) {
            (Some(fields), _) => map(fields.entries()),
            (_, Some(fragment)) => fragment.node().refreshed().and_then(|node| measure(&node, depth).map(|()| node)),
            _ => fail(format!("a value of type {} cannot be put in YAML{}", value.type_name(), advice(value))),
        },
    }
}

fn advice(value: &Value) -> &'static str {
    let has = |name| matches!(value.attr(name), Ok(Some(_)));
    match value.type_name() {
        _ if value.is_callable() => "; call it",
        "range" => "; use list()",
        _ if has("string") => "; call its string()",
        _ if has("check") => "; call its check()",
        _ => "",
    }
}

fn measure(node: &Node, depth: usize) -> Result<()> {
    let Some((_, items)) = node.collection() else { return Ok(()) };
    if depth > 0 && matches!(node, Node::Documents(_)) {
        return fail("a set of documents cannot be part of another value; use template.replace()");
    }
    let depth = descend(depth)?;
    spend(1 + items.len())?;
    items.iter().try_for_each(|item| measure(&item.key, depth).and_then(|()| measure(&item.value, depth)))
}

/// A collection is a fragment, unless it came from a dict or a list.
pub(crate) fn to_value(node: &Node) -> Result<Value> {
    match node.collection() {
        Some((_, items)) if !items.is_plain() => Ok(Fragment::value(node.clone())),
        _ => unfold(node, to_value),
    }
}

/// Dicts and lists.
pub(crate) fn to_plain(node: &Node) -> Result<Value> {
    unfold(node, to_plain)
}

/// Structs and lists.
pub(crate) fn to_struct(node: &Node) -> Result<Value> {
    match node {
        Node::Map(items) => struct_of(items),
        _ => unfold(node, to_struct),
    }
}

fn struct_of(items: &Items) -> Result<Value> {
    spend(1)?;
    let fields = items.iter().map(|item| match &item.key {
        Node::Str(name) => Ok((name.clone(), to_struct(&item.value)?)),
        key => fail(format!(
            "the key {key} is {}, and a struct has only strings as keys; put it in quotes",
            key.describe()
        ))
        .located(item.at()),
    });
    Ok(Struct::value(fields.collect::<Result<Vec<_>>>()?))
}

/// Converts the top level, and leaves the rest to `inner`.
fn unfold(node: &Node, inner: fn(&Node) -> Result<Value>) -> Result<Value> {
    spend(1)?;
    Ok(match node {
        Node::Null => Value::None,
        Node::Bool(boolean) => Value::Bool(*boolean),
        Node::Int(integer) => i64::try_from(*integer).map_or_else(|_| Value::from(*integer as u64), Value::Int),
        Node::Float(float) => Value::Float(*float),
        Node::Str(text) => Value::Str(text.clone()),
        Node::Map(items) => {
            let dict = Dict::new();
            for item in items.iter() {
                dict.insert(inner(&item.key)?, inner(&item.value)?)?;
            }
            dict.into()
        }
        Node::Array(items) | Node::Documents(items) => {
            items.iter().map(|item| inner(&item.value)).collect::<Result<Vec<_>>>()?.into()
        }
    })
}
