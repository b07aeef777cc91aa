//! `repr` and `str`.

use std::fmt;
use std::rc::Rc;

use bowline_gostd::float::{general, signed};
use bowline_gostd::quote::quote;
use foldhash::HashSet;

use super::{Buffer, Str};
use crate::{Result, Value, check_stack, spend};

struct Printer<'a> {
    out: &'a mut Buffer,
    /// The lists and dictionaries that are being printed, by address.
    open: HashSet<usize>,
}

impl Value {
    /// `repr(x)`
    pub fn repr(&self) -> Result<String> {
        let mut out = Buffer::default();
        out.push_repr(self)?;
        Ok(out.finish().to_string())
    }

    /// `str(x)`
    pub fn to_str(&self) -> Result<Str> {
        if let Self::Str(text) = self {
            return Ok(text.clone());
        }
        let mut out = Buffer::default();
        out.push_repr(self).map(|()| out.finish())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.repr().as_deref().unwrap_or(self.type_name()))
    }
}

impl Buffer {
    pub(crate) fn push_repr(&mut self, value: &Value) -> Result<()> {
        Printer { out: self, open: HashSet::default() }.value(value)
    }

    pub(crate) fn push_str(&mut self, value: &Value) -> Result<()> {
        if let Value::Str(text) = value { self.push(text.as_bytes()) } else { self.push_repr(value) }
    }
}

impl Printer<'_> {
    fn value(&mut self, value: &Value) -> Result<()> {
        check_stack()?;
        match value {
            Value::List(list) => self.once(Rc::as_ptr(&list.0).addr(), "[...]", |printer| {
                printer.enclosed("[", list.0.read().iter(), Self::value, "]")
            }),
            Value::Dict(dict) => self.once(Rc::as_ptr(&dict.0).addr(), "{...}", |printer| {
                printer.enclosed("{", dict.0.read().iter().map(|(key, value)| (&key.value, value)), Self::entry, "}")
            }),
            Value::Tuple(items) => {
                self.enclosed("(", items.iter(), Self::value, if items.len() == 1 { ",)" } else { ")" })
            }
            Value::Set(set) => self.enclosed("set([", set.0.read().keys().map(|key| &key.value), Self::value, "])"),
            Value::Str(text) => {
                spend(text.len() / 8)?;
                let mut quoted = Vec::new();
                quote(&mut quoted, text, b'"', false);
                self.out.push(quoted)
            }
            Value::None => self.out.push("None"),
            Value::Bool(truth) => self.out.push(if *truth { "True" } else { "False" }),
            Value::Int(_) | Value::BigInt(_) => self.out.push(value.digits(10)?),
            Value::Float(number) => self.out.push(signed(*number, |magnitude| general(magnitude, Some(6)))),
            Value::Function(function) => self.out.push(format!("<function {}>", function.name())),
            Value::Builtin(builtin) => self.out.push(match builtin.receiver() {
                Some(receiver) => format!("<built-in method {} of {} value>", builtin.name(), receiver.type_name()),
                None => format!("<built-in function {}>", builtin.name()),
            }),
            Value::Object(object) => self.out.push(object.repr()?),
        }
    }

    /// Prints `again` for a container that is inside itself.
    fn once(&mut self, address: usize, again: &str, print: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !self.open.insert(address) {
            return self.out.push(again);
        }
        print(self)?;
        self.open.remove(&address);
        Ok(())
    }

    fn entry(&mut self, (key, value): (&Value, &Value)) -> Result<()> {
        self.value(key)?;
        self.out.push(": ")?;
        self.value(value)
    }

    fn enclosed<T>(
        &mut self,
        opening: &str,
        items: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, T) -> Result<()>,
        closing: &str,
    ) -> Result<()> {
        self.out.push(opening)?;
        for (index, item) in items.enumerate() {
            self.out.push(if index == 0 { "" } else { ", " })?;
            print(self, item)?;
        }
        self.out.push(closing)
    }
}
