//! Annotations and their arguments.

use std::fmt;
use std::rc::Rc;

use bowline_manifest::Position;
use bowline_starlark::{Held, Result, Str, Value};

use crate::error::{Locate, fail};

/// `#@name arguments`, evaluated.
#[derive(Clone, Debug)]
pub(crate) struct Annotation {
    pub(crate) name: Rc<str>,
    pub(crate) positional: Vec<Value>,
    pub(crate) named: Vec<(Str, Value)>,
    pub(crate) position: Option<Position>,
    _held: Held,
}

impl Annotation {
    pub(crate) fn new(
        name: Rc<str>,
        positional: Vec<Value>,
        named: Vec<(Str, Value)>,
        position: Option<Position>,
    ) -> Self {
        let _held = Held::new(size_of::<Self>() + size_of_val(&*positional) + size_of_val(&*named));
        Self { name, positional, named, position, _held }
    }

    /// `#@name keyword=True`
    pub(crate) fn flag(name: &str, keyword: &str) -> Self {
        Self::new(name.into(), Vec::new(), vec![(keyword.into(), true.into())], None)
    }

    pub(super) fn is_for_overlay(&self) -> bool {
        self.name.starts_with("overlay/")
    }

    pub(crate) fn fail<T>(&self, problem: impl fmt::Display) -> Result<T> {
        fail(format!("@{} {problem}", self.name)).located(self.position.as_ref())
    }

    /// The keyword arguments with these names. Any other is an error.
    pub(crate) fn keywords<const N: usize>(&self, names: [&str; N]) -> Result<[Option<&Value>; N]> {
        let mut values = [None; N];
        for (name, value) in &self.named {
            match names.iter().position(|known| known.as_bytes() == name.as_bytes()) {
                Some(index) => values[index] = Some(value),
                None if N == 0 => return self.fail("takes no keyword arguments"),
                None => return self.fail(format_args!("has no argument {name}; it takes {}", names.join(", "))),
            }
        }
        Ok(values)
    }

    /// The one argument of an annotation that takes no others.
    pub(crate) fn argument(&self) -> Result<&Value> {
        self.keywords([])?;
        match self.positional.as_slice() {
            [value] => Ok(value),
            values => self.fail(format_args!("takes one argument, not {}", values.len())),
        }
    }

    pub(crate) fn text(&self) -> Result<&Str> {
        match self.argument()? {
            Value::Str(text) => Ok(text),
            other => self.fail(format_args!("takes a string, not {}", other.type_name())),
        }
    }

    /// False for an argument that is not given.
    pub(crate) fn boolean(&self, name: &str, value: Option<&Value>) -> Result<bool> {
        match value {
            None => Ok(false),
            Some(Value::Bool(boolean)) => Ok(*boolean),
            Some(other) => self.fail(format_args!("takes True or False for {name}, not {}", other.type_name())),
        }
    }

    pub(crate) fn function<'v>(&self, name: &str, value: Option<&'v Value>) -> Result<Option<&'v Value>> {
        match value {
            Some(other) if !other.is_callable() => {
                self.fail(format_args!("takes a function for {name}, not {}", other.type_name()))
            }
            _ => Ok(value),
        }
    }
}
