//! YAML as a Starlark value.

use bowline_starlark::{HostValue, Result, Value};

use crate::convert::{to_value, view};
use crate::error::fail;
use crate::node::Node;
use crate::structure::iterate;

/// A collection, or null from a function that produced no YAML.
pub(crate) struct Fragment(Node);

impl Fragment {
    pub(crate) fn value(mut node: Node) -> Value {
        if let Some((_, items)) = node.collection_mut() {
            items.link();
        }
        Value::object(Self(node))
    }

    pub(crate) fn node(&self) -> Node {
        self.0.current()
    }
}

impl HostValue for Fragment {
    fn type_name(&self) -> &'static str {
        "yamlfragment"
    }

    /// Templates tell the kinds of fragment apart by this text.
    fn repr(&self) -> Result<String> {
        let kind = match self.node() {
            Node::Map(_) => "*yamlmeta.Map",
            Node::Array(_) => "*yamlmeta.Array",
            Node::Documents(_) => "*yamlmeta.DocumentSet",
            _ => "<nil>",
        };
        Ok(format!("yamlfragment({kind})"))
    }

    fn truth(&self) -> bool {
        self.length() != Some(0)
    }

    fn length(&self) -> Option<usize> {
        Some(self.node().items().len())
    }

    fn iterate(&self) -> Result<Option<Box<dyn Iterator<Item = Value>>>> {
        let node = self.node();
        let is_map = matches!(node, Node::Map(_));
        let values = node.items().iter().map(|item| to_value(if is_map { &item.key } else { &item.value }));
        iterate(values.collect::<Result<_>>()?)
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn get(&self, key: &Value) -> Result<Option<Value>> {
        let node = self.node();
        let found = match (&node, key) {
            (Node::Map(items), _) => items.value_of(&view(key)?)?,
            (Node::Array(items) | Node::Documents(items), Value::Int(index)) => {
                usize::try_from(*index).ok().and_then(|index| items.get(index)).map(|item| &item.value)
            }
            (Node::Array(_) | Node::Documents(_), _) => {
                return fail(format!("the index of {} must be an int, not {}", node.describe(), key.type_name()));
            }
            _ => None,
        };
        found.map(to_value).transpose()
    }

    fn set(&self, _: &Value, _: Value) -> Result<()> {
        fail("a yamlfragment cannot be changed; use overlay.apply(), or dict() to copy it")
    }

    fn equals(&self, other: &Value) -> Result<bool> {
        match other.downcast::<Self>() {
            Some(_) => fail("yamlfragments cannot be compared; compare their yaml.encode()"),
            None => Ok(false),
        }
    }
}
