use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::heap::{self, OVERHEAD, Suspect};
use crate::syntax::ast::Definition;
use crate::{Args, Error, Held, Program, Result, Thread, Value};

/// The globals of one run of a program.
pub(crate) struct Module {
    pub(crate) slots: RefCell<Vec<Option<Value>>>,
    /// Its memory counts for as long as its functions live.
    _program: Program,
    _held: Held,
}

impl Module {
    pub(crate) fn new(program: &Program, slots: Vec<Option<Value>>) -> Rc<Self> {
        let held = Held::new(3 * OVERHEAD + slots.len() * size_of::<Value>());
        let module = Rc::new(Self { slots: slots.into(), _program: program.clone(), _held: held });
        heap::watch(&module);
        module
    }

    pub(crate) fn get(&self, slot: usize) -> Option<Value> {
        self.slots.borrow().get(slot)?.clone()
    }
}

impl Suspect for Module {
    fn empty(&self) {
        heap::release(self.slots.take());
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.empty();
    }
}

/// A local that functions share.
pub(crate) struct Variable {
    pub(crate) value: RefCell<Option<Value>>,
    _held: Held,
}

impl Variable {
    pub(crate) fn new(value: Option<Value>) -> Rc<Self> {
        let variable = Rc::new(Self { value: value.into(), _held: Held::new(3 * OVERHEAD) });
        heap::watch(&variable);
        variable
    }
}

impl Suspect for Variable {
    fn empty(&self) {
        heap::release(self.value.take());
    }
}

/// A function written in Starlark.
#[derive(Clone)]
pub struct Function(pub(crate) Rc<Closure>);

pub(crate) struct Closure {
    pub(crate) definition: Rc<Definition>,
    pub(crate) module: Rc<Module>,
    /// By parameter.
    pub(crate) defaults: Vec<Option<Value>>,
    pub(crate) captured: Vec<Rc<Variable>>,
    is_frozen: Cell<bool>,
    _held: Held,
}

impl Function {
    pub(crate) fn new(
        definition: Rc<Definition>,
        module: Rc<Module>,
        defaults: Vec<Option<Value>>,
        captured: Vec<Rc<Variable>>,
    ) -> Self {
        let held = Held::new(5 * OVERHEAD + (defaults.len() + captured.len()) * size_of::<Value>());
        Self(Rc::new(Closure { definition, module, defaults, captured, is_frozen: false.into(), _held: held }))
    }

    /// `lambda` if it has none.
    pub fn name(&self) -> &str {
        &self.0.definition.name
    }

    /// `*args` and `**kwargs` count as one each.
    pub fn parameter_count(&self) -> usize {
        let signature = &self.0.definition.signature;
        signature.parameters.len() + signature.rest.iter().chain(&signature.keywords).count()
    }
}

impl Closure {
    pub(super) fn freeze(&self, pending: &mut Vec<Value>) {
        if !self.is_frozen.replace(true) {
            pending.extend(self.defaults.iter().flatten().cloned());
            pending.extend(self.captured.iter().filter_map(|variable| variable.value.borrow().clone()));
        }
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        heap::release((std::mem::take(&mut self.defaults), std::mem::take(&mut self.captured)));
    }
}

/// A function of the language, with its name.
pub(crate) struct Native(pub(crate) &'static str, pub(crate) fn(&mut Thread, Args) -> Result<Value>);

/// A method of one of the language's types, with its name.
pub(crate) struct Method(pub(crate) &'static str, pub(crate) fn(&Value, Args) -> Result<Value>);

impl Method {
    pub(crate) fn call(&self, receiver: &Value, args: Args) -> Result<Value> {
        self.1(receiver, args).map_err(|error| named(error, self.0))
    }
}

/// An error from a function that a builtin called is not the builtin's own.
fn named(error: Error, name: &str) -> Error {
    if error.frames().is_empty() { error.context(name) } else { error }
}

/// A function written in Rust.
#[derive(Clone)]
pub struct Builtin(Body);

type HostBody = Box<dyn Fn(&mut Thread, Args) -> Result<Value>>;

#[derive(Clone)]
enum Body {
    Native(&'static Native),
    Bound(Rc<(&'static Method, Value, Held)>),
    Host(Rc<HostFunction>),
}

struct HostFunction {
    name: Box<str>,
    body: HostBody,
    _held: Held,
}

impl Drop for HostFunction {
    fn drop(&mut self) {
        heap::release(std::mem::replace(&mut self.body, Box::new(|_, _| Ok(Value::None))));
    }
}

impl Builtin {
    pub(crate) fn native(native: &'static Native) -> Self {
        Self(Body::Native(native))
    }

    pub(super) fn bound(receiver: Value, method: &'static Method) -> Self {
        Self(Body::Bound(Rc::new((method, receiver, Held::new(2 * OVERHEAD)))))
    }

    pub(super) fn host(name: &str, body: impl Fn(&mut Thread, Args) -> Result<Value> + 'static) -> Self {
        let held = Held::new(4 * OVERHEAD + name.len() + size_of_val(&body));
        Self(Body::Host(Rc::new(HostFunction { name: name.into(), body: Box::new(body), _held: held })))
    }

    pub fn name(&self) -> &str {
        match &self.0 {
            Body::Native(native) => native.0,
            Body::Bound(bound) => bound.0.0,
            Body::Host(function) => &function.name,
        }
    }

    pub(super) fn receiver(&self) -> Option<&Value> {
        if let Body::Bound(bound) = &self.0 { Some(&bound.1) } else { None }
    }

    pub(super) fn address(&self) -> usize {
        match &self.0 {
            Body::Native(native) => std::ptr::from_ref(*native).addr(),
            Body::Bound(bound) => Rc::as_ptr(bound).addr(),
            Body::Host(function) => Rc::as_ptr(function).addr(),
        }
    }

    pub(crate) fn call(&self, thread: &mut Thread, args: Args) -> Result<Value> {
        match &self.0 {
            Body::Native(native) => native.1(thread, args).map_err(|error| named(error, native.0)),
            Body::Bound(bound) => bound.0.call(&bound.1, args),
            Body::Host(function) => (function.body)(thread, args),
        }
    }
}
