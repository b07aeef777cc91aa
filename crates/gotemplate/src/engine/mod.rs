//! A set of templates and the state of running them.

mod budget;
mod evaluate;
mod walk;
mod world;

use std::rc::Rc;
use std::time::SystemTime;

pub use budget::Limits;
pub(crate) use budget::{Budget, too_large};
use foldhash::HashMap;
pub use world::Drawn;
pub(crate) use world::World;

use crate::error::bail;
use crate::functions::Caches;
use crate::syntax::{self, Code, Parsed, Pipeline, Source, Span, Template};
use crate::value::WeakMap;
use crate::value::memory::Holding;
use crate::{Error, Functions, Map, Str, Value};

/// How many texts `render_text` keeps parsed.
const CACHED_TEXTS: usize = 1024;
/// What remembering one written entry costs, with the remains of a map that has gone.
const WRITTEN_BYTES: usize = 160;

/// What `.key` gives when a map has no such key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingKey {
    /// The zero value of the map's elements.
    Zero,
    Error,
}

#[derive(Clone)]
pub struct Options {
    pub missing_key: MissingKey,
    pub limits: Limits,
    /// What `now` answers throughout.
    pub now: SystemTime,
    /// Passwords and keys come from this, so it must be secret and unpredictable.
    pub seed: [u8; 32],
}

/// Dropping the engine removes the lists and maps that templates stored in maps, which frees any cycle they made.
pub struct Engine<'a> {
    functions: &'a Functions<'a>,
    missing_key: MissingKey,
    templates: HashMap<Str, Template>,
    texts: HashMap<Str, Rc<Parsed>>,
    /// The output of every template that is running, the innermost last.
    output: Vec<u8>,
    /// Their variables, likewise.
    variables: Vec<Slot>,
    written: HashMap<(usize, Str), WeakMap>,
    written_bytes: Holding,
    pub(crate) budget: Budget,
    pub(crate) world: World,
    pub(crate) caches: Caches,
}

/// Go has two kinds of nothing. `None` is no value at all, whose fields are no value either. `Some(Nil)` is an
/// element of a map or list that is nil or missing, whose fields are an error. A pipeline turns it into the first.
type Slot = Option<Value>;

/// One run of one template.
#[derive(Clone, Copy)]
struct Scope<'s> {
    source: &'s Source,
    code: &'s Code,
    /// Where its variables start.
    base: usize,
    dot: &'s Slot,
}

impl Scope<'_> {
    #[cold]
    fn place(&self, error: Error, span: Span) -> Error {
        error.at(|| self.source.frame(span))
    }

    #[cold]
    fn place_in(&self, error: Error, pipeline: Pipeline) -> Error {
        self.place(error, self.code.span(&self.code.commands[pipeline.commands]))
    }
}

impl<'a> Engine<'a> {
    pub fn new(functions: &'a Functions<'a>, options: Options) -> Self {
        Self {
            functions,
            missing_key: options.missing_key,
            templates: HashMap::default(),
            texts: HashMap::default(),
            output: Vec::new(),
            variables: Vec::new(),
            written: HashMap::default(),
            written_bytes: Holding::new(0),
            budget: Budget::new(options.limits),
            world: World::new(options.now, options.seed),
            caches: Caches::default(),
        }
    }

    /// Adds a template and those that it defines. Each replaces an earlier one of its name, unless it is blank.
    pub fn parse(&mut self, name: &str, text: impl Into<Str>) -> Result<(), Error> {
        for (name, template) in self.parse_text(name, text.into())?.defined {
            self.define(name, template);
        }
        Ok(())
    }

    fn parse_text(&mut self, name: &str, text: Str) -> Result<Parsed, Error> {
        self.budget.spend(1 + text.len() / 8)?;
        syntax::parse(name.into(), text, self.functions).map_err(Error::leaving_template)
    }

    /// Returns what the name stood for until now.
    fn define(&mut self, name: Str, template: Template) -> Option<Template> {
        match self.templates.get(&name) {
            Some(old) if template.tree.is_blank => Some(old.clone()),
            _ => self.templates.insert(name, template),
        }
    }

    /// Runs a template. A function may call this while another template runs.
    pub fn render(&mut self, name: impl AsRef<[u8]>, data: &Value) -> Result<Str, Error> {
        let template = self.template(name.as_ref())?;
        self.capture(&template, data)
    }

    /// Runs `text` as a template that sees all others. What it defines lasts until it ends.
    pub fn render_text(&mut self, name: &str, text: &Str, data: &Value) -> Result<Str, Error> {
        if memchr::memmem::find(text, b"{{").is_none() {
            return Ok(text.clone());
        }
        let parsed = match self.texts.get(text) {
            Some(parsed) if *parsed.main.file.source.name == *name.as_bytes() => parsed.clone(),
            _ => {
                let parsed = Rc::new(self.parse_text(name, text.clone())?);
                if self.texts.len() == CACHED_TEXTS {
                    self.texts.clear();
                }
                self.texts.insert(text.clone(), parsed.clone());
                parsed
            }
        };
        self.budget.spend(parsed.defined.len())?;
        let hidden: Vec<_> =
            parsed.defined.iter().map(|(name, template)| self.define(name.clone(), template.clone())).collect();
        let output = self.capture(&parsed.main, data);
        for ((name, _), hidden) in parsed.defined.iter().zip(hidden) {
            match hidden {
                Some(template) => self.templates.insert(name.clone(), template),
                None => self.templates.remove(name),
            };
        }
        output
    }

    /// Succeeds if it is safe to recurse over the value and write it out: it has no cycle and is within the limits.
    pub fn measure(&mut self, value: &Value) -> Result<(), Error> {
        self.budget.measure(value, 0, &mut 0)
    }

    pub fn drawn(&self) -> Drawn {
        self.world.drawn
    }

    fn template(&self, name: &[u8]) -> Result<Template, Error> {
        match self.templates.get(name) {
            Some(template) => Ok(template.clone()),
            None => bail!("no template {:?} is defined", Str::from(name)),
        }
    }

    fn capture(&mut self, template: &Template, data: &Value) -> Result<Str, Error> {
        let start = self.output.len();
        let output = self.run(template, (!data.is_nil()).then(|| data.clone())).map(|()| self.output[start..].into());
        self.output.truncate(start);
        output
    }

    fn run(&mut self, template: &Template, dot: Slot) -> Result<(), Error> {
        let (base, depth) = (self.variables.len(), self.budget.depth);
        self.budget.spend(1 + template.tree.slots / 8)?;
        self.variables.push(dot.clone());
        self.variables.resize(base + template.tree.slots, None);
        let outcome = self.walk(
            Scope { source: &template.file.source, code: &template.file.code, base, dot: &dot },
            template.tree.body,
        );
        self.variables.truncate(base);
        self.budget.depth = depth;
        outcome.map(drop).map_err(Error::leaving_template)
    }

    /// Stores into a map that others may hold: the only way for a template to make a cycle.
    pub(crate) fn store(&mut self, map: &Map, key: Str, value: Value) {
        if value.is_container() {
            let weak = map.downgrade();
            self.written.insert((weak.address(), key.clone()), weak);
            if self.written.len() == self.written.capacity() {
                self.written.retain(|_, map| map.upgrade().is_some());
                self.written.reserve(self.written.len().max(256));
            }
            self.written_bytes.resize(self.written.len() * WRITTEN_BYTES);
        }
        map.insert(key, value);
    }
}

impl Drop for Engine<'_> {
    fn drop(&mut self) {
        for ((_, key), map) in self.written.drain() {
            if let Some(map) = map.upgrade() {
                map.remove(key);
            }
        }
    }
}
