//! Checks the types of values, and fills in the keys that they lack.

use std::fmt::{self, Write as _};

use bowline_manifest::Position;
use bowline_starlark::{Result, spend};

use super::{Schema, Shape};
use crate::error::{Locate, aside, fail};
use crate::node::{Item, Node};

const MAX_PROBLEMS: usize = 20;
/// With more keys than this, an error does not list them.
const MAX_LISTED_KEYS: usize = 12;

/// The way to a value, as in `servers[0].port`.
#[derive(Clone, Copy)]
pub(super) enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a Node),
    Index(&'a Path<'a>, usize),
}

/// Starts with a space, unless it is empty.
impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Key(Self::Root, key) => write!(f, " {key}"),
            Self::Key(parent, key) => write!(f, "{parent}.{key}"),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// What is wrong with some values, so that all of it is told at once.
#[derive(Default)]
pub(super) struct Problems {
    listed: Vec<(Option<Position>, String)>,
    more: usize,
}

impl Problems {
    pub(super) fn add(&mut self, position: Option<&Position>, message: String) {
        if self.listed.len() < MAX_PROBLEMS {
            self.listed.push((position.cloned(), message));
        } else {
            self.more += 1;
        }
    }

    pub(super) fn into_result(self) -> Result<()> {
        let mut listed = self.listed.into_iter();
        let Some((first, mut text)) = listed.next() else { return Ok(()) };
        // Writing to a string cannot fail.
        for (position, message) in listed {
            let _ = write!(text, "\n{}{message}", position.map(|position| format!("{position}: ")).unwrap_or_default());
        }
        if self.more > 0 {
            let _ = write!(text, "\nand {} more", self.more);
        }
        fail(text).located(first.as_ref())
    }
}

impl Schema {
    /// `subject` is what errors call the value.
    pub(crate) fn conform(&self, item: &mut Item, subject: &str) -> Result<()> {
        let mut problems = Problems::default();
        self.check(&mut item.value, item.position.as_ref(), Path::Root, subject, &mut problems)?;
        problems.into_result()
    }

    fn check(
        &self,
        node: &mut Node,
        at: Option<&Position>,
        path: Path<'_>,
        subject: &str,
        problems: &mut Problems,
    ) -> Result<()> {
        spend(1)?;
        let source = || aside(self.position.as_ref());
        match (&self.shape, node) {
            (_, Node::Null) if self.nullable => {}
            (Shape::Any, _)
            | (Shape::Bool, Node::Bool(_))
            | (Shape::Int | Shape::Float, Node::Int(_))
            | (Shape::Float, Node::Float(_))
            | (Shape::Str, Node::Str(_)) => {}
            (Shape::Array(element), Node::Array(items)) => {
                for (index, item) in items.as_mut_slice().iter_mut().enumerate() {
                    element.check(
                        &mut item.value,
                        item.position.as_ref(),
                        Path::Index(&path, index),
                        subject,
                        problems,
                    )?;
                }
            }
            (Shape::Map(fields), Node::Map(items)) => {
                for (key, field) in fields {
                    if items.find(key)?.is_none() {
                        items.push(Item { key: key.clone(), ..field.defaults() });
                    }
                }
                for Item { key, value, position, .. } in items.as_mut_slice() {
                    let path = Path::Key(&path, key);
                    match self.field(key)? {
                        Some(field) => field.check(value, position.as_ref(), path, subject, problems)?,
                        None => problems.add(
                            position.as_ref(),
                            format!("{subject}{path} is not in the schema{}{}", source(), known(fields)),
                        ),
                    }
                }
            }
            (shape, node) => {
                let (found, wanted) = (node.describe(), shape.describe());
                problems.add(at, format!("{subject}{path} is {found}, but the schema{} asks for {wanted}", source()));
            }
        }
        Ok(())
    }
}

fn known(fields: &[(Node, Schema)]) -> String {
    match fields.len() {
        0 => ", which has no keys there; to allow any, use #@schema/type any=True".into(),
        1..=MAX_LISTED_KEYS => {
            format!(", which has {}", fields.iter().map(|(key, _)| key.to_string()).collect::<Vec<_>>().join(", "))
        }
        _ => String::new(),
    }
}
