//! The field paths of replacements and vars, such as `spec.containers.[name=web].env.0.value`.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::{Data, Field, MAX_DEPTH, Node, Style, Tag, Text};

use super::Pattern;
use crate::Result;

/// Splits at each `separator` that has no backslash before it. A leading one is dropped.
pub(crate) fn split_escaped(path: &str, separator: char) -> Vec<Text> {
    let mut parts: Vec<Text> = Vec::new();
    for part in path.strip_prefix(separator).unwrap_or(path).split(separator) {
        match parts.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => *last = format!("{}{separator}{part}", &last[..last.len() - 1]).into(),
            None => parts.push(part.into()),
        }
    }
    parts
}

/// How `[key=value]` compares.
#[derive(Clone, Copy)]
pub(crate) enum Matching {
    Exact,
    /// The value is a regular expression that may match any part.
    Regex,
}

enum Step {
    Field(Text),
    Index(usize),
    Every,
    /// With no key, the item itself is compared.
    Where {
        key: Text,
        value: Text,
        pattern: Option<Pattern>,
    },
}

pub(crate) struct FieldPath(Vec<Step>);

/// The position of a child at each level.
type Trail = Vec<usize>;

fn wrong_kind(node: &Node, wanted: &str) -> Diagnostic {
    Diagnostic::new(format!("expected {wanted}, found {}", node.describe()))
}

impl FieldPath {
    /// Dots inside brackets do not separate, and `[a.b]` is the field `a.b`.
    pub(crate) fn split(path: &str) -> Vec<Text> {
        let (mut parts, mut pieces) = (Vec::new(), split_escaped(path, '.').into_iter());
        while let Some(piece) = pieces.next() {
            if !piece.starts_with('[') || piece.ends_with(']') {
                parts.push(piece);
                continue;
            }
            let mut joined = piece.to_string();
            while let Some(next) = (!joined.ends_with(']')).then(|| pieces.next()).flatten() {
                joined = joined + "." + &next;
            }
            parts.push(if joined.contains('=') { &joined } else { joined.trim_matches(['[', ']']) }.into());
        }
        parts
    }

    pub(crate) fn new(parts: &[Text], matching: Matching) -> Result<Self> {
        if parts.len() > MAX_DEPTH {
            return Err(Diagnostic::new(format!("the path is longer than the limit of {MAX_DEPTH} fields")));
        }
        let step = |part: &str| {
            let Some(condition) = part.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
                return Ok(if part == "*" {
                    Step::Every
                } else {
                    part.parse().map_or_else(|_| Step::Field(part.into()), Step::Index)
                });
            };
            let (key, value) = condition
                .split_once('=')
                .ok_or_else(|| Diagnostic::new(format!("{part} is not of the form [key=value]")))?;
            let pattern = matches!(matching, Matching::Regex).then(|| Pattern::anywhere(value)).transpose()?;
            Ok(Step::Where { key: key.into(), value: value.into(), pattern })
        };
        let steps: Result<_> = match matching {
            Matching::Exact => parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).map(step).collect(),
            Matching::Regex => parts.iter().map(|part| step(part)).collect(),
        };
        steps.map(Self)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The one node at the path, taking the first item that equals a `[key=value]` and the last for `-`.
    pub(crate) fn get<'a>(&self, root: &'a Node) -> Result<Option<&'a Node>> {
        let mut node = root;
        for step in &self.0 {
            let Some((_, child)) = step.pick(node)? else { return Ok(None) };
            node = child;
        }
        Ok(Some(node))
    }

    /// A scalar at which the path, read as by [`Self::get`], has not ended, and the steps that lead to it.
    pub(crate) fn scalar_on_the_way<'a>(&self, root: &'a mut Node) -> Option<(&'a mut Node, usize)> {
        let (mut node, mut trail) = (&*root, Trail::new());
        while !node.is_scalar() {
            let (position, child) = self.0.get(trail.len())?.pick(node).ok()??;
            trail.push(position);
            node = child;
        }
        let child = |node: &'a mut Node, &position: &usize| match &mut node.data {
            Data::Sequence(items) => items.get_mut(position),
            Data::Mapping(fields) => fields.get_mut(position).map(|field| &mut field.value),
            Data::Scalar(_) => None,
        };
        Some((trail.iter().try_fold(root, child)?, trail.len())).filter(|_| trail.len() < self.0.len())
    }

    /// Calls `visitor` on each node that the path matches from step `from` on, and counts them. With a `blank`, what
    /// is missing is created and the path ends in a copy of it.
    pub(crate) fn visit(
        &self,
        root: &mut Node,
        from: usize,
        blank: Option<&Node>,
        visitor: &mut dyn FnMut(&mut Node) -> Result<()>,
    ) -> Result<usize> {
        Walk { blank, visitor }.descend(root, self.0.get(from..).unwrap_or_default())
    }
}

impl Step {
    fn pick<'a>(&self, node: &'a Node) -> Result<Option<(usize, &'a Node)>> {
        let mut items = node.items().iter().enumerate();
        Ok(match self {
            Self::Every => return Err(Diagnostic::new("* cannot be used where one value is wanted")),
            _ if node.is_null() => None,
            Self::Field(key) if key == "-" && node.is_sequence() => items.next_back(),
            Self::Field(key) if node.is_mapping() => node
                .fields()
                .iter()
                .enumerate()
                .find(|(_, field)| field.key == *key)
                .map(|(at, field)| (at, &field.value)),
            Self::Field(key) => return Err(wrong_kind(node, &format!("a mapping that holds {key}"))),
            _ if !node.is_sequence() => return Err(wrong_kind(node, "a list")),
            Self::Index(index) => items.nth(*index),
            Self::Where { key, value, .. } => {
                items.find(|(_, item)| compared(item, key).is_some_and(|found| found.text() == value))
            }
        })
    }
}

fn compared<'a>(item: &'a Node, key: &str) -> Option<&'a Node> {
    if key.is_empty() { Some(item) } else { item.get(key) }
}

/// A regular expression sees a value with the quotes that it was written in.
fn fits(found: &Node, value: &str, pattern: Option<&Pattern>) -> bool {
    match (pattern, found.style) {
        (None, _) => found.text() == value,
        (Some(pattern), Style::DoubleQuoted) => pattern.matches(&format!("\"{}\"", found.text())),
        (Some(pattern), Style::SingleQuoted) => pattern.matches(&format!("'{}'", found.text())),
        (Some(pattern), _) => pattern.matches(found.text()),
    }
}

struct Walk<'a> {
    blank: Option<&'a Node>,
    visitor: &'a mut dyn FnMut(&mut Node) -> Result<()>,
}

impl Walk<'_> {
    fn descend(&mut self, node: &mut Node, steps: &[Step]) -> Result<usize> {
        let Some((step, rest)) = steps.split_first() else { return (self.visitor)(node).map(|()| 1) };
        let created = self.blank.map(|blank| match rest.first() {
            None => blank.clone(),
            Some(Step::Index(_) | Step::Where { .. }) => Node::sequence(Vec::new()),
            Some(Step::Field(_) | Step::Every) => Node::mapping(Vec::new()),
        });
        if node.is_null() && created.is_none() {
            return Ok(0);
        }
        if let Step::Field(key) = step {
            if !node.is_mapping() {
                return Err(wrong_kind(node, &format!("a mapping that holds {key}")));
            }
            let child = match created {
                Some(created) => node.get_or_insert_with(key, || created),
                None => node.get_mut(key),
            };
            return child.map_or(Ok(0), |child| self.descend(child, rest));
        }
        let Data::Sequence(items) = &mut node.data else { return Err(wrong_kind(node, "a list")) };
        match step {
            Step::Index(index) => {
                items.extend(created.filter(|_| *index == items.len()));
                let length = items.len();
                let item = items
                    .get_mut(*index)
                    .ok_or_else(|| Diagnostic::new(format!("index {index} is outside a list of {length}")))?;
                self.descend(item, rest)
            }
            Step::Where { key, value, pattern } => {
                let wanted =
                    |item: &Node| compared(item, key).is_some_and(|found| fits(found, value, pattern.as_ref()));
                if created.is_some() && !items.iter().any(wanted) {
                    let value = Node::scalar(value.clone(), Tag::Open);
                    items.push(if key.is_empty() {
                        value
                    } else {
                        Node::mapping(vec![Field::new(key.clone(), value)])
                    });
                }
                let rest = if key.is_empty() { &[] } else { rest };
                items.iter_mut().filter(|item| wanted(item)).map(|item| self.descend(item, rest)).sum()
            }
            Step::Every | Step::Field(_) => items.iter_mut().map(|item| self.descend(item, rest)).sum(),
        }
    }
}
