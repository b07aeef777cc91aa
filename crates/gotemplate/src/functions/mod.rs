//! The functions that templates can call: Go's own, Sprig's, and the caller's.

mod builtin;
mod cache;
mod compare;
#[cfg(feature = "crypto")]
mod crypto;
mod decimal;
mod dicts;
mod encoding;
mod escape;
mod general;
mod lists;
mod numbers;
mod paths;
mod random;
mod regexp;
mod strings;
mod time;
mod urls;
mod versions;
mod words;

use std::ops::Deref;

pub(crate) use cache::Caches;
use foldhash::HashMap;
pub(crate) use strings::trim_space;
pub(crate) use time::DURATION;

use crate::engine::Budget;
use crate::format::Printer;
use crate::value::{ANY_LIST, ANY_MAP};
use crate::{Engine, Error, Map, Str, Type, Value};

/// The Go type of a parameter. Arguments are checked against it before the call, as Go's reflection does.
#[derive(Clone, Copy, Debug)]
pub enum Param {
    Any,
    String,
    Int,
    /// Arrives as a [`Value::Int`]. Only a literal fits.
    Uint32,
    Float,
    Bool,
    /// `map[string]interface {}`
    Map,
    /// `[]interface {}`
    List,
    Of(&'static Type),
    /// Any number of these; only as the last parameter.
    Many(&'static Param),
}

impl Param {
    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::String => "string",
            Self::Int => "int",
            Self::Uint32 => "uint32",
            Self::Float => "float64",
            Self::Bool => "bool",
            Self::Map => ANY_MAP.name,
            Self::List => ANY_LIST.name,
            Self::Of(ty) => ty.name,
            Self::Many(each) => each.type_name(),
        }
    }
}

/// Arguments that fit the function's parameters. Asked for another type, an accessor gives that type's zero.
#[derive(Clone, Copy)]
pub struct Args<'a>(pub(crate) &'a [Value]);

impl<'a> Args<'a> {
    #[inline]
    pub fn string(self, index: usize) -> &'a Str {
        self.0.get(index).and_then(Value::as_str).unwrap_or(Str::EMPTY)
    }

    pub fn int(self, index: usize) -> i64 {
        if let Some(Value::Int(number)) = self.0.get(index) { *number } else { 0 }
    }

    pub fn map(self, index: usize) -> Map {
        self.0.get(index).and_then(Value::as_map).cloned().unwrap_or_default()
    }
}

impl Deref for Args<'_> {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.0
    }
}

type Outcome = Result<Value, Error>;
type Plain = fn(&mut Engine, Args) -> Outcome;
type Closure<'a> = Box<dyn Fn(&mut Engine, Args) -> Outcome + 'a>;

/// Rows of names (several, if separated by spaces), parameters and code.
type Table = &'static [(&'static str, &'static [Param], Plain)];

const TABLES: &[Table] = &[
    builtin::TABLE,
    compare::TABLE,
    escape::TABLE,
    decimal::TABLE,
    dicts::TABLE,
    encoding::TABLE,
    general::TABLE,
    lists::TABLE,
    numbers::TABLE,
    paths::TABLE,
    random::TABLE,
    regexp::TABLE,
    strings::TABLE,
    time::TABLE,
    urls::TABLE,
    versions::TABLE,
    words::TABLE,
    #[cfg(feature = "crypto")]
    crypto::certificates::TABLE,
    #[cfg(feature = "crypto")]
    crypto::keys::TABLE,
    #[cfg(feature = "crypto")]
    crypto::passwords::TABLE,
];

pub(crate) enum Body<'a> {
    Plain(Plain),
    Host(Closure<'a>),
    /// Evaluates its arguments until one has this truth.
    StopsAt(bool),
}

pub(crate) struct Function<'a> {
    pub(crate) name: &'static str,
    pub(crate) params: &'static [Param],
    pub(crate) body: Body<'a>,
}

pub struct Functions<'a> {
    all: Vec<Function<'a>>,
    by_name: HashMap<&'static [u8], usize>,
}

impl<'a> Functions<'a> {
    /// Go's built-in functions and Sprig's, without those that read the environment or the network.
    pub fn new() -> Self {
        let mut functions = Self { all: Vec::with_capacity(256), by_name: HashMap::default() };
        functions.by_name.reserve(256);
        functions.insert("and", &[], Body::StopsAt(false));
        functions.insert("or", &[], Body::StopsAt(true));
        for (names, params, call) in TABLES.iter().copied().flatten() {
            names.split(' ').for_each(|name| functions.insert(name, params, Body::Plain(*call)));
        }
        functions
    }

    /// Adds a function, or replaces the one of that name.
    pub fn add(
        &mut self,
        name: &'static str,
        params: &'static [Param],
        call: impl Fn(&mut Engine, Args) -> Result<Value, Error> + 'a,
    ) {
        self.insert(name, params, Body::Host(Box::new(call)));
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.by_name.values().map(|index| self.all[*index].name)
    }

    fn insert(&mut self, name: &'static str, params: &'static [Param], body: Body<'a>) {
        self.by_name.insert(name.as_bytes(), self.all.len());
        self.all.push(Function { name, params, body });
    }

    pub(crate) fn find(&self, name: &[u8]) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// `index` is one that `find` gave.
    pub(crate) fn get(&self, index: usize) -> &Function<'a> {
        &self.all[index]
    }
}

impl Default for Functions<'_> {
    fn default() -> Self {
        Self::new()
    }
}

/// The string that `print` writes.
fn printed(budget: &mut Budget, print: impl FnOnce(&mut Printer) -> Result<(), Error>) -> Result<Str, Error> {
    let mut out = Vec::with_capacity(64);
    print(&mut Printer::new(&mut out, budget))?;
    Ok(out.into())
}
