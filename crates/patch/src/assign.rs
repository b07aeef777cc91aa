//! Writing into a tree as kustomize does: over the old node, which keeps its style and its other places.
//!
//! Kustomize puts one node in all the places of an object that a label goes to, so a later write to one of them
//! changes them all. Here such nodes are copies with the same mark, and [`propagate`] makes them agree again.

use std::collections::HashMap;

use bowline_manifest::yaml::{Data, Field, Node, Rules, Style, Tag, implicit_tag};

/// Set in the mark of a shared node that was written since the last [`propagate`].
const WRITTEN: u16 = 1 << 15;

/// Marks `node` as one of the copies numbered `group`, from 1 on. Groups past the range of marks are not shared.
pub fn share(node: Node, group: usize) -> Node {
    Node { mark: u16::try_from(group).ok().filter(|&mark| mark < WRITTEN).unwrap_or(0), ..node }
}

/// Replaces `slot`'s content. A number written over a quoted value is therefore quoted, and becomes a string.
pub fn assign(slot: &mut Node, value: Node) {
    (slot.data, slot.tag) = (value.data, value.tag);
    if slot.mark != 0 {
        slot.mark |= WRITTEN;
    }
}

/// Assigns to a field of a mapping, or adds the field.
pub fn assign_field(mapping: &mut Node, key: &str, mut value: Node) {
    if let Some(slot) = mapping.get_mut(key) {
        assign(slot, value);
    } else if let Some(fields) = mapping.fields_mut() {
        quote_if_ambiguous(&mut value);
        fields.push(Field::bare(key, value));
    }
}

/// Quotes a string that YAML 1.1 would read as something else.
pub(crate) fn quote_if_ambiguous(node: &mut Node) {
    if matches!(node.tag, Tag::Str | Tag::Open)
        && node.style == Style::Plain
        && !node.text().is_empty()
        && implicit_tag(node.text(), Rules::V2) != Tag::Str
    {
        node.style = Style::DoubleQuoted;
    }
}

/// Gives all copies of a shared node the value last written to any, taking writes to happen in key order.
pub fn propagate(root: &mut Node) {
    if has_written(root) {
        let mut latest = HashMap::new();
        collect(root, &mut latest);
        spread(root, &latest);
    }
}

fn has_written(node: &Node) -> bool {
    node.mark >= WRITTEN || node.items().iter().any(has_written) || node.fields().iter().any(|f| has_written(&f.value))
}

fn collect(node: &Node, latest: &mut HashMap<u16, Node>) {
    if node.mark >= WRITTEN {
        latest.insert(node.mark - WRITTEN, Node { mark: node.mark - WRITTEN, ..node.clone() });
    }
    let mut fields: Vec<_> = node.fields().iter().collect();
    fields.sort_by_key(|field| &field.key);
    node.items().iter().chain(fields.iter().map(|field| &field.value)).for_each(|child| collect(child, latest));
}

fn spread(node: &mut Node, latest: &HashMap<u16, Node>) {
    match (latest.get(&(node.mark & !WRITTEN)), &mut node.data) {
        (Some(value), _) => *node = value.clone(),
        (None, Data::Scalar(_)) => {}
        (None, Data::Sequence(items)) => items.iter_mut().for_each(|item| spread(item, latest)),
        (None, Data::Mapping(fields)) => fields.iter_mut().for_each(|field| spread(&mut field.value, latest)),
    }
}
