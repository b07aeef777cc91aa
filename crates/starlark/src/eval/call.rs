//! Calls of Starlark functions, and their variables.

use std::rc::Rc;

use super::Loader;
use super::statements::Flow;
use crate::error::bail;
use crate::syntax::ast::{Definition, Name, Slot};
use crate::value::{Closure, Key, Module, Table, Variable};
use crate::{Args, Dict, Held, Result, Thread, Value, spend};

/// One call of a function, or one run of a file's top level.
pub(super) struct Activation<'a, 'l> {
    pub(super) thread: &'a mut Thread,
    pub(super) module: &'a Rc<Module>,
    pub(super) locals: Locals,
    pub(super) load: Option<&'a mut Loader<'l>>,
}

#[derive(Clone)]
enum Local {
    Own(Option<Value>),
    Shared(Rc<Variable>),
}

pub(super) struct Locals {
    slots: Vec<Local>,
    _held: Held,
}

impl Locals {
    pub(super) fn new(definition: &Definition) -> Result<Self> {
        spend(definition.locals / 4)?;
        let held = Held::new(definition.locals * size_of::<Local>());
        Ok(Self { slots: vec![Local::Own(None); definition.locals], _held: held })
    }

    fn is_set(&self, slot: usize) -> bool {
        !matches!(self.slots[slot], Local::Own(None))
    }

    fn set(&mut self, slot: usize, value: Value) {
        match &mut self.slots[slot] {
            Local::Own(own) => *own = Some(value),
            Local::Shared(variable) => drop(variable.value.replace(Some(value))),
        }
    }

    /// From now on the local lives where a function made here can see it.
    pub(super) fn share(&mut self, slot: usize) -> Rc<Variable> {
        let variable = match &mut self.slots[slot] {
            Local::Own(value) => Variable::new(value.take()),
            Local::Shared(variable) => variable.clone(),
        };
        self.slots[slot] = Local::Shared(variable.clone());
        variable
    }
}

impl Activation<'_, '_> {
    pub(super) fn read(&mut self, name: &Name) -> Result<Value> {
        let (value, scope) = match name.slot {
            Slot::Global(slot) => (self.module.get(slot), "global"),
            Slot::Local(slot) => match &self.locals.slots[slot] {
                Local::Own(value) => (value.clone(), "local"),
                Local::Shared(variable) => (variable.value.borrow().clone(), "local"),
            },
        };
        value.ok_or_else(|| {
            self.thread.line = name.line;
            format!("{scope} variable {} referenced before assignment", name.text).into()
        })
    }

    pub(super) fn write(&mut self, name: &Name, value: Value) {
        match name.slot {
            Slot::Local(slot) => self.locals.set(slot, value),
            Slot::Global(slot) => drop(self.module.slots.borrow_mut().get_mut(slot).map(|slot| slot.replace(value))),
        }
    }

    fn hook(&mut self, slot: usize, argument: Option<Value>) -> Result<Value> {
        self.thread.call(&self.module.get(slot).unwrap_or_default(), Args::new(argument.into_iter().collect()))
    }
}

pub(super) fn function(thread: &mut Thread, closure: &Closure, args: Args) -> Result<Value> {
    let definition = &closure.definition;
    let locals = bind(closure, args)?;
    thread.within(definition, |thread| {
        let mut activation = Activation { thread, module: &closure.module, locals, load: None };
        if let Some((enter, _)) = definition.hooks {
            activation.hook(enter, Some(Value::Int(definition.line.into())))?;
        }
        let result = if let Flow::Return(result) = activation.block(&definition.body)? { result } else { None };
        match definition.hooks {
            Some((_, leave)) => activation.hook(leave, result),
            None => Ok(result.unwrap_or_default()),
        }
    })
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

fn bind(closure: &Closure, mut args: Args) -> Result<Locals> {
    let definition = &*closure.definition;
    let (name, signature) = (&definition.name, &definition.signature);
    let (parameters, most, given) = (&signature.parameters, signature.positional, args.positional.len());
    let mut locals = Locals::new(definition)?;
    if signature.rest.is_some() {
        locals.set(parameters.len(), Value::tuple(args.positional.split_off(most.min(given))));
    } else if given > most {
        let at_most = if closure.defaults[..most].iter().any(Option::is_some) { "at most " } else { "" };
        match most {
            0 if parameters.is_empty() => bail!("function {name} accepts no arguments ({given} given)"),
            _ => bail!("function {name} accepts {at_most}{most} positional argument{} ({given} given)", plural(most)),
        }
    }
    args.positional.into_iter().enumerate().for_each(|(slot, value)| locals.set(slot, value));
    let mut keywords = Table::default();
    for (keyword, value) in args.named {
        spend(1 + parameters.len() / 8)?;
        let is_repeated = match parameters.iter().position(|it| it.name.as_bytes() == keyword.as_bytes()) {
            Some(slot) if locals.is_set(slot) => true,
            Some(slot) => {
                locals.set(slot, value);
                false
            }
            None if signature.keywords.is_some() => keywords.insert(Key::new(keyword.clone().into())?, value).is_some(),
            None => bail!("function {name} got an unexpected keyword argument {keyword:?}"),
        };
        if is_repeated {
            bail!("function {name} got multiple values for parameter {keyword:?}");
        }
    }
    if signature.keywords.is_some() {
        locals.set(parameters.len() + usize::from(signature.rest.is_some()), Dict::of(keywords).into());
    }
    let mut missing = Vec::new();
    for (slot, default) in closure.defaults.iter().enumerate().skip(given.min(most)) {
        match default {
            _ if locals.is_set(slot) => {}
            Some(default) => locals.set(slot, default.clone()),
            None => missing.push(&*parameters[slot].name),
        }
    }
    if !missing.is_empty() {
        bail!("function {name} missing {} argument{} ({})", missing.len(), plural(missing.len()), missing.join(", "));
    }
    for (capture, variable) in definition.captures.iter().zip(&closure.captured) {
        locals.slots[capture.inner] = Local::Shared(variable.clone());
    }
    Ok(locals)
}
