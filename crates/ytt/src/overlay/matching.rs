//! Which items an overlay's item is for, and how many there must be.

use bowline_starlark::{Args, Result, Thread, Value, check_stack, spend};

use super::MATCH;
use crate::convert::to_value;
use crate::error::{aside, fail};
use crate::node::{Item, Kind, Node};

/// How many of the matched items' positions an error gives.
const MAX_POSITIONS: usize = 5;

/// At most one of these may be given, counting those that are inherited.
#[derive(Clone, Default)]
pub(super) struct Expectation {
    expects: Option<Value>,
    missing_ok: Option<Value>,
    when: Option<Value>,
}

impl Expectation {
    fn overridden(&self, [expects, missing_ok, when]: [Option<&Value>; 3]) -> Self {
        Self {
            expects: expects.or(self.expects.as_ref()).cloned(),
            missing_ok: missing_ok.or(self.missing_ok.as_ref()).cloned(),
            when: when.or(self.when.as_ref()).cloned(),
        }
    }

    pub(super) fn for_children_of(&self, item: &Item) -> Result<Self> {
        Ok(match item.annotation("overlay/match-child-defaults") {
            Some(annotation) => self.overridden(annotation.keywords(["expects", "missing_ok", "when"])?),
            None => self.clone(),
        })
    }

    /// The counts that are allowed, in any form that `expects=` takes.
    fn counts(&self) -> Result<Value> {
        match (&self.expects, &self.missing_ok, &self.when) {
            (None, None | Some(Value::Bool(false)), None) => Ok(Value::Int(1)),
            (None, Some(Value::Bool(true)), None) => Ok(vec![Value::Int(0), Value::Int(1)].into()),
            (None, Some(other), None) => fail(format!("missing_ok= takes True or False, not {}", other.type_name())),
            (Some(counts), None, None) | (None, None, Some(counts)) => Ok(counts.clone()),
            _ => {
                fail("only one of expects=, missing_ok= and when= may be given, counting @overlay/match-child-defaults")
            }
        }
    }
}

fn allows(thread: &mut Thread, counts: &Value, count: usize) -> Result<bool> {
    check_stack()?;
    spend(1)?;
    match counts {
        Value::Int(exactly) => Ok(usize::try_from(*exactly) == Ok(count)),
        Value::Str(text) => match text.to_text().strip_suffix('+').and_then(|least| least.parse::<usize>().ok()) {
            Some(least) => Ok(count >= least),
            None => fail(format!("\"{text}\" is not a count; write \"1+\" for at least one")),
        },
        Value::List(list) => {
            let choices = list.to_vec();
            choices.iter().try_fold(choices.is_empty(), |allowed, choice| Ok(allowed || allows(thread, choice, count)?))
        }
        _ if counts.is_callable() => verdict(thread.call(counts, Args::new(vec![count.into()]))?),
        _ => fail(format!(
            "a count is an int, a string such as \"1+\", a list or a function, not {}",
            counts.type_name()
        )),
    }
}

fn verdict(result: Value) -> Result<bool> {
    match result {
        Value::Bool(verdict) => Ok(verdict),
        other => fail(format!("the function must return True or False, not {}", other.type_name())),
    }
}

enum Matcher<'a> {
    Nothing,
    Everything,
    SameKey,
    /// Maps that have the overlay's value for this key.
    SameValueAt(Node),
    Function(&'a Value),
}

pub(super) struct Selection<'a> {
    right: &'a Item,
    kind: Kind,
    matcher: Matcher<'a>,
    expectation: Expectation,
}

impl<'a> Selection<'a> {
    pub(super) fn of(right: &'a Item, kind: Kind, defaults: &Expectation, only_document: bool) -> Result<Self> {
        let annotation = right.annotation(MATCH);
        let [by, counts @ ..] =
            annotation.map_or(Ok([None; 4]), |it| it.keywords(["by", "expects", "missing_ok", "when"]))?;
        let matcher = match (kind, by) {
            (Kind::Documents, _) if only_document => Matcher::Everything,
            (Kind::Map, None) => Matcher::SameKey,
            (Kind::Array, None) if annotation.is_none() => Matcher::Nothing,
            (_, None) => return fail(format!("{} of an overlay needs #@overlay/match by=...", kind.describe_item())),
            (Kind::Map | Kind::Array, Some(Value::Str(key))) => Matcher::SameValueAt(Node::Str(key.clone())),
            (_, Some(by)) if by.is_callable() => Matcher::Function(by),
            (_, Some(by)) => {
                return fail(format!("by= takes a function such as overlay.subset(), not {}", by.type_name()));
            }
        };
        Ok(Self { right, kind, matcher, expectation: defaults.overridden(counts) })
    }

    /// The indices in order, or `None` if `when=` says to do nothing.
    pub(super) fn find(&self, thread: &mut Thread, left: &[Item]) -> Result<Option<Vec<usize>>> {
        let mut matched = Vec::new();
        if matches!(self.matcher, Matcher::Nothing) {
            return Ok(Some(matched));
        }
        spend(1 + left.len() / 8)?;
        for (index, item) in left.iter().enumerate() {
            if self.matches(thread, index, item)? {
                matched.push(index);
            }
        }
        let counts = self.expectation.counts()?;
        match allows(thread, &counts, matched.len())? {
            true => Ok(Some(matched)),
            false if self.expectation.when.is_some() => Ok(None),
            false => fail(self.mismatch(&counts, matched.iter().map(|&index| &left[index]).collect())?),
        }
    }

    fn matches(&self, thread: &mut Thread, index: usize, left: &Item) -> Result<bool> {
        match &self.matcher {
            Matcher::Nothing => Ok(false),
            Matcher::Everything => Ok(true),
            Matcher::SameKey => Ok(left.key == self.right.key),
            Matcher::SameValueAt(key) => has_same_value_at(key, &left.value, &self.right.value),
            Matcher::Function(function) => {
                let place = if self.kind == Kind::Map { to_value(&left.key)? } else { index.into() };
                let args = Args::new(vec![place, to_value(&left.value)?, to_value(&self.right.value)?]);
                verdict(thread.call(function, args)?)
            }
        }
    }

    fn mismatch(&self, counts: &Value, matched: Vec<&Item>) -> Result<String> {
        if matched.is_empty() && matches!(self.matcher, Matcher::SameKey) {
            let key = &self.right.key;
            return Ok(format!("there is no key {key} to overlay; to add it, write #@overlay/match missing_ok=True"));
        }
        let what = if self.kind == Kind::Documents { "document" } else { "item" };
        let (count, plural) = (matched.len(), if matched.len() == 1 { "" } else { "s" });
        let places: Vec<_> =
            matched.iter().filter_map(|item| item.at()).take(MAX_POSITIONS).map(ToString::to_string).collect();
        let places = if places.is_empty() { String::new() } else { format!(" ({})", places.join(", ")) };
        let wanted = if counts.is_callable() { "what its function allows".to_owned() } else { counts.repr()? };
        Ok(format!("the overlay matches {count} {what}{plural}{places}, but expects {wanted}; change by= or expects="))
    }
}

/// Whether two maps have the same scalar at `key`, which both must have.
pub(crate) fn has_same_value_at(key: &Node, left: &Node, right: &Node) -> Result<bool> {
    fn value_at<'a>(node: &'a Node, key: &Node) -> Result<&'a Node> {
        let Node::Map(items) = node else {
            return fail(format!("only maps can be matched by their key {key}, but one item is {}", node.describe()));
        };
        let place = || aside(items.first().and_then(Item::at));
        items
            .value_of(key)?
            .map_or_else(|| fail(format!("a map{} has no key {key} to match by; use overlay.subset()", place())), Ok)
    }
    let (left, right) = (left.current(), right.current());
    let (left, right) = (value_at(&left, key)?, value_at(&right, key)?);
    Ok(left.collection().is_none() && left == right)
}

/// A map may have more keys than `part`, and an array more items at its end.
pub(crate) fn is_subset(part: &Node, whole: &Node) -> Result<bool> {
    spend(1)?;
    match (&part.current(), &whole.current()) {
        (Node::Map(part), Node::Map(whole)) => part.iter().try_fold(true, |all, item| {
            Ok(all && whole.value_of(&item.key)?.map_or(Ok(false), |value| is_subset(&item.value, value))?)
        }),
        (Node::Array(part), Node::Array(whole)) => part
            .iter()
            .zip(whole.iter())
            .try_fold(part.len() <= whole.len(), |all, (part, whole)| Ok(all && is_subset(&part.value, &whole.value)?)),
        (part, whole) => Ok(part == whole),
    }
}
