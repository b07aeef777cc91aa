//! Runs the tree.

mod call;
mod expressions;
pub(crate) mod indexing;
mod operators;
mod statements;

use std::rc::Rc;

use indexmap::IndexMap;

use self::call::Activation;
use crate::budget::Allowance;
use crate::error::bail;
use crate::syntax::ast::{Definition, Global, GlobalKind};
use crate::value::{Module, Suspects};
use crate::{Args, Error, Frame, Held, Limits, Program, Result, Value, check_stack, library, spend};

pub type Globals = IndexMap<String, Value>;

/// Answers a `load` statement with the globals of the module that it names.
type Loader<'a> = dyn FnMut(&mut Thread, &str) -> Result<Globals> + 'a;

/// One run under one set of limits, of as many files as it needs.
///
/// Dropping it empties the globals of those files and every container that was changed meanwhile, which frees the
/// values that refer to each other. Take what is needed out of them first.
pub struct Thread {
    running: Option<Rc<Definition>>,
    line: u32,
    calls: usize,
    max_calls: usize,
    printed: Vec<String>,
    held: Held,
    /// What to put back afterwards.
    outer: (Allowance, Option<Suspects>),
}

impl Thread {
    pub fn new(limits: Limits) -> Self {
        Self {
            running: None,
            line: 0,
            calls: 0,
            max_calls: limits.calls,
            printed: Vec::new(),
            held: Held::default(),
            outer: (Allowance::new(limits).install(), Suspects::open()),
        }
    }

    /// Runs a file, freezes its globals, and returns those that it did not load and that start with no underscore.
    pub fn run(
        &mut self,
        program: &Program,
        predeclared: &Globals,
        load: &mut dyn FnMut(&mut Thread, &str) -> Result<Globals>,
    ) -> Result<Globals> {
        let (definition, globals) = (&program.0.top_level, &program.0.globals);
        let initial = |global: &Global| match global.kind {
            GlobalKind::Assigned | GlobalKind::Loaded => None,
            GlobalKind::Predeclared => predeclared.get(&*global.name).cloned(),
            GlobalKind::Universal => library::universal(&global.name),
        };
        spend(globals.len())?;
        let module = Module::new(program, globals.iter().map(initial).collect());
        let locals = call::Locals::new(definition)?;
        self.within(definition, |thread| {
            Activation { thread, module: &module, locals, load: Some(load) }.block(&definition.body).map(drop)
        })?;
        let mut exported = Globals::new();
        for (slot, global) in globals.iter().enumerate().filter(|(_, global)| global.kind == GlobalKind::Assigned) {
            let Some(value) = module.get(slot) else { continue };
            value.freeze();
            if !global.name.starts_with('_') {
                exported.insert(global.name.to_string(), value);
            }
        }
        Ok(exported)
    }

    pub fn call(&mut self, callee: &Value, args: Args) -> Result<Value> {
        spend(1)?;
        check_stack()?;
        match callee {
            Value::Function(function) => call::function(self, &function.0, args),
            Value::Builtin(builtin) => builtin.call(self, args),
            Value::Object(object) => object.call(self, args),
            _ => bail!("invalid call of non-function ({})", callee.type_name()),
        }
    }

    /// The line that is running.
    pub fn position(&self) -> Option<Frame> {
        self.running.as_ref().map(|running| running.origin.frame(self.line, running.name.clone()))
    }

    /// What `print` wrote since the last time, a line for each call.
    pub fn take_printed(&mut self) -> Vec<String> {
        std::mem::take(&mut self.printed)
    }

    pub(crate) fn print(&mut self, line: String) {
        self.held.add(2 * size_of::<String>() + line.len());
        self.printed.push(line);
    }

    /// Runs `body` as a frame of the call stack.
    fn within<T>(&mut self, definition: &Rc<Definition>, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.calls >= self.max_calls {
            let most = self.max_calls;
            return Err(Error::limit(format!("more than {most} calls are open; look for recursion that does not end")));
        }
        check_stack()?;
        let caller = (self.running.replace(definition.clone()), std::mem::replace(&mut self.line, definition.line));
        self.calls += 1;
        let outcome = body(self).map_err(|error| error.at(definition.origin.frame(self.line, definition.name.clone())));
        self.calls -= 1;
        (self.running, self.line) = caller;
        outcome
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        Suspects::close(self.outer.1.take());
        self.outer.0.install();
    }
}
