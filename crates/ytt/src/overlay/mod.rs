//! Overlays: the annotations on the right side say what to do with the left.

mod matching;

use std::rc::Rc;

use bowline_manifest::Position;
use bowline_starlark::{Args, Result, Thread, Value};

pub(crate) use matching::{has_same_value_at, is_subset};

use crate::convert::{to_node, to_value};
use crate::error::{Locate, aside, fail};
use crate::node::{Annotation, Item, Kind, Node};
use matching::{Expectation, Selection};

pub(crate) const MATCH: &str = "overlay/match";
const REPLACE: &str = "overlay/replace";
const OPERATIONS: [&str; 6] =
    ["overlay/merge", "overlay/remove", REPLACE, "overlay/insert", "overlay/append", "overlay/assert"];

/// Applies each of `overlays` in turn. `position` stands for the items that have none.
pub(crate) fn apply(
    thread: &mut Thread,
    mut left: Node,
    overlays: &[Node],
    position: Option<&Position>,
) -> Result<Node> {
    left = left.overlaid(position)?;
    let mut overlay = Overlay { thread, only_document: false };
    for right in overlays {
        overlay.collection(&mut left, &right.settled(position)?, &Expectation::default(), position)?;
    }
    Ok(left)
}

/// Applies one document to another, which needs no matcher.
pub(crate) fn apply_to_document(thread: &mut Thread, left: Item, right: Item) -> Result<Item> {
    let position = right.position.clone();
    let mut left = Node::Documents(vec![left].into()).overlaid(None)?;
    let right = Node::Documents(vec![right].into()).settled(None)?;
    Overlay { thread, only_document: true }.collection(&mut left, &right, &Expectation::default(), None)?;
    match left.items().first() {
        Some(document) => Ok(document.clone()),
        None => fail("this document cannot be removed").located(position.as_ref()),
    }
}

/// The annotations that make an item replace its like, or be added.
pub(crate) fn replace_or_add() -> Rc<[Annotation]> {
    [Annotation::flag(MATCH, "missing_ok"), Annotation::flag(REPLACE, "or_add")].into()
}

pub(crate) fn merge_or_add() -> Rc<[Annotation]> {
    [Annotation::flag(MATCH, "missing_ok")].into()
}

/// Annotates plain YAML so that its maps are merged and all else replaces what is there.
pub(crate) fn annotate_as_plain(item: &mut Item) {
    fn annotate(item: &mut Item, merge: &Rc<[Annotation]>, replace: &Rc<[Annotation]>) {
        let Node::Map(items) = &mut item.value else { return item.annotations = Some(replace.clone()) };
        item.annotations = Some(merge.clone());
        items.as_mut_slice().iter_mut().for_each(|item| annotate(item, merge, replace));
    }
    annotate(item, &merge_or_add(), &replace_or_add());
}

enum Operation<'a> {
    Merge,
    Remove,
    Replace { via: Option<&'a Value>, or_add: bool },
    Insert { via: Option<&'a Value>, before: bool, after: bool },
    Append,
    Assert { via: Option<&'a Value> },
}

impl<'a> Operation<'a> {
    fn of(item: &'a Item, kind: Kind) -> Result<Self> {
        let mut found = OPERATIONS.iter().filter_map(|name| item.annotation(name));
        let Some(annotation) = found.next() else { return Ok(Self::Merge) };
        if let Some(second) = found.next() {
            return second.fail(format_args!("cannot be used together with @{}", annotation.name));
        }
        Ok(match &*annotation.name {
            "overlay/insert" | "overlay/append" if kind == Kind::Map => {
                return annotation.fail("is for array items and documents, but here it is on a map item");
            }
            "overlay/remove" => Self::Remove,
            "overlay/append" => Self::Append,
            REPLACE => {
                let [via, or_add] = annotation.keywords(["via", "or_add"])?;
                Self::Replace { via: annotation.function("via", via)?, or_add: annotation.boolean("or_add", or_add)? }
            }
            "overlay/insert" if annotation.named.is_empty() => {
                return annotation.fail("needs before=True or after=True");
            }
            "overlay/insert" => {
                let [via, before, after] = annotation.keywords(["via", "before", "after"])?;
                let (before, after) = (annotation.boolean("before", before)?, annotation.boolean("after", after)?);
                Self::Insert { via: annotation.function("via", via)?, before, after }
            }
            "overlay/assert" => Self::Assert { via: annotation.function("via", annotation.keywords(["via"])?[0])? },
            _ => Self::Merge,
        })
    }
}

struct Overlay<'t> {
    thread: &'t mut Thread,
    /// There is one document on the left, and it always matches.
    only_document: bool,
}

impl Overlay<'_> {
    /// Does nothing if `right`, which is at `position`, is a scalar.
    fn collection(
        &mut self,
        left: &mut Node,
        right: &Node,
        defaults: &Expectation,
        position: Option<&Position>,
    ) -> Result<()> {
        let Some((kind, overlays)) = right.collection() else { return Ok(()) };
        let found = left.describe();
        let Some((_, items)) = left.collection_mut().filter(|(left_kind, _)| *left_kind == kind) else {
            let message = format!("{} cannot be merged into {found}; use #@overlay/replace", kind.describe());
            return fail(message).located(position);
        };
        items.edit(|items| overlays.iter().try_for_each(|overlay| self.item(kind, items, overlay, defaults)))?;
        // Only a matcher lets an item in whose key is taken.
        let has_matcher =
            |item: &&Item| item.annotation(MATCH).is_some_and(|it| it.named.iter().any(|(name, _)| &**name == b"by"));
        for overlay in overlays.iter().filter(|_| kind == Kind::Map).filter(has_matcher) {
            if items.iter().filter(|item| item.key == overlay.key).count() > 1 {
                return fail(format!("the overlay gives the map a second key {}", overlay.key)).located(overlay.at());
            }
        }
        Ok(())
    }

    fn item(&mut self, kind: Kind, left: &mut Vec<Item>, right: &Item, defaults: &Expectation) -> Result<()> {
        let operation = Operation::of(right, kind)?;
        let matched = match operation {
            Operation::Append => Some(Vec::new()),
            _ => Selection::of(right, kind, defaults, self.only_document)
                .and_then(|selection| selection.find(self.thread, left))
                .located(right.at())?,
        };
        let Some(matched) = matched else { return Ok(()) };
        // A document that merges with nothing is dropped.
        let adds = matched.is_empty() && kind != Kind::Documents;
        match operation {
            Operation::Append => left.push(self.new_item(kind, right, None, None, left.last())?),
            Operation::Merge if adds => left.push(self.new_item(kind, right, None, None, None)?),
            Operation::Replace { via, or_add: true } if matched.is_empty() => {
                left.push(self.new_item(kind, right, via, None, left.last())?);
            }
            Operation::Merge => {
                let defaults = defaults.for_children_of(right)?;
                for index in matched {
                    self.merge(kind, &mut left[index], right, &defaults)?;
                }
            }
            Operation::Remove => {
                let mut indices = 0..;
                left.retain(|_| indices.next().is_some_and(|index| matched.binary_search(&index).is_err()));
            }
            Operation::Replace { via, .. } => {
                for index in matched {
                    left[index] = self.new_item(kind, right, via, Some(&left[index].value), left.get(index))?;
                }
            }
            Operation::Insert { via, before, after } => {
                for (index, item) in std::mem::take(left).into_iter().enumerate() {
                    let is_matched = matched.binary_search(&index).is_ok();
                    let new = is_matched
                        .then(|| self.new_item(kind, right, via, Some(&item.value), Some(&item)))
                        .transpose()?;
                    left.extend(
                        [new.clone().filter(|_| before), Some(item), new.filter(|_| after)].into_iter().flatten(),
                    );
                }
            }
            Operation::Assert { via } => {
                let defaults = defaults.for_children_of(right)?;
                for index in matched {
                    self.assert(&left[index], &right.value, via).located(right.at())?;
                    self.collection(&mut left[index].value, &right.value, &defaults, right.at())?;
                }
            }
        }
        Ok(())
    }

    fn merge(&mut self, kind: Kind, left: &mut Item, right: &Item, defaults: &Expectation) -> Result<()> {
        if !left.value.is_null() && right.value.collection().is_some() {
            return self.collection(&mut left.value, &right.value, defaults, right.at());
        }
        left.value = right.value.overlaid(None)?;
        if kind != Kind::Documents {
            left.position.clone_from(&right.position);
        }
        Ok(())
    }

    fn call(&mut self, via: &Value, left: &Node, right: &Node) -> Result<Value> {
        self.thread.call(via, Args::new(vec![to_value(&left.detached()?)?, to_value(right)?]))
    }

    /// What `right` adds. A document goes to the file of its `neighbour`.
    fn new_item(
        &mut self,
        kind: Kind,
        right: &Item,
        via: Option<&Value>,
        old: Option<&Node>,
        neighbour: Option<&Item>,
    ) -> Result<Item> {
        let mut item = right.clone();
        if let Some(via) = via {
            let value = self.call(via, old.unwrap_or(&Node::Null), &right.value);
            item.value = value.and_then(|value| to_node(&value)?.detached()).located(right.at())?;
        }
        if matches!(item.value, Node::Documents(_)) {
            return fail("via= must return one value, not a set of documents").located(right.at());
        }
        if let Some(neighbour) = neighbour.filter(|_| kind == Kind::Documents) {
            item.key = neighbour.key.clone();
        }
        item.value = item.value.overlaid(right.at())?;
        item.drop_overlay_annotations();
        Ok(item)
    }

    fn assert(&mut self, left: &Item, right: &Node, via: Option<&Value>) -> Result<()> {
        let failure =
            |reason: &str| fail(format!("@overlay/assert fails for the matched item{}: {reason}", aside(left.at())));
        let Some(via) = via else {
            return if is_subset(right, &left.value)? { Ok(()) } else { failure("its value is different") };
        };
        match self.call(via, &left.value, right)? {
            Value::None | Value::Bool(true) => Ok(()),
            Value::Bool(false) => failure("via= returned False"),
            other => match other.to_vec().unwrap_or_default().as_slice() {
                [Value::Bool(true), Value::Str(_)] => Ok(()),
                [Value::Bool(false), Value::Str(reason)] => failure(&reason.to_text()),
                _ => fail(format!("via= must return None, a bool or (bool, string), not {}", other.type_name())),
            },
        }
    }
}
