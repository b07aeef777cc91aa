//! The value of a scalar.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bowline_manifest::yaml::{Number, Rules, Tag, boolean, implicit_tag, number};

use crate::node::Node;

pub(super) fn bare(text: &str) -> Node {
    match implicit_tag(text, Rules::V2) {
        Tag::Null => Node::Null,
        Tag::Bool => Node::Bool(boolean(text, Rules::V2) == Some(true)),
        Tag::Int | Tag::Float => match number(text) {
            Some(Number::Integer(integer)) => Node::Int(integer),
            Some(Number::Float(float)) => Node::Float(float),
            None => text.into(),
        },
        _ => text.into(),
    }
}

/// `tag` is the name after `!!`.
pub(super) fn tagged(text: &str, tag: &str) -> Result<Node, String> {
    match (tag, bare(text)) {
        ("binary", _) => match STANDARD.decode(text.replace(['\n', '\r'], "")) {
            Ok(bytes) => Ok(Node::Str(bytes.into())),
            Err(_) => Err("the !!binary value is not base64".into()),
        },
        ("float", Node::Int(integer)) => Ok(Node::Float(integer as f64)),
        ("null", node @ Node::Null)
        | ("bool", node @ Node::Bool(_))
        | ("int", node @ Node::Int(_))
        | ("float", node @ Node::Float(_)) => Ok(node),
        ("null" | "bool" | "int" | "float", node) => Err(format!("the value is {}, not a !!{tag}", node.describe())),
        _ => Ok(text.into()),
    }
}

/// A bare scalar under `--strict`, which allows only what every YAML reader takes in the same way.
pub(super) fn strict(text: &str) -> Result<Node, String> {
    let node = bare(text);
    let is_number = serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
        && text.starts_with(|c: char| c == '-' || c.is_ascii_digit());
    let problem = match &node {
        Node::Null if text.is_empty() => return Ok(node),
        Node::Bool(_) if matches!(text, "true" | "false") => return Ok(node),
        Node::Int(_) if is_number => return Ok(node),
        Node::Float(_) if is_number && text.contains(['.', 'e', 'E']) => return Ok(node),
        Node::Str(_) if text.contains(char::is_whitespace) => "has white space".to_owned(),
        Node::Str(_) if text.contains(':') => "has a colon".to_owned(),
        Node::Str(_) if text.contains("---") => "has three dashes".to_owned(),
        Node::Str(_) if is_number => "could be a number or a string".to_owned(),
        Node::Str(_) if implicit_tag(text, Rules::V3) == Tag::Timestamp => "could be a date or a string".to_owned(),
        Node::Str(_) => return Ok(node),
        _ => format!("could be {} or a string", node.describe()),
    };
    Err(format!("strict YAML refuses a bare value that {problem}; put a string in quotes"))
}
