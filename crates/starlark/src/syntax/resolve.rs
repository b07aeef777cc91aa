//! Gives every name its slot.
//!
//! A name that a function assigns anywhere is local to all of it. At the top level a name is global only from its
//! first assignment on, though functions and comprehensions see every global.

use std::rc::Rc;

use foldhash::HashMap;

use super::ast::{
    Action, Capture, Clause, Comprehension, Definition, Expression, Global, GlobalKind, Name, Slot, Statement, Suffix,
    Target,
};
use super::{Fault, Source};
use crate::error::suggestion;
use crate::{Held, library, spend};

/// A capture, and its entry in the scope.
const CAPTURE_BYTES: usize = 64;

type Resolved = Result<(), Fault>;
type Names = HashMap<Rc<str>, usize>;

/// A function, or the top level.
#[derive(Default)]
struct Scope {
    /// The body, then each open comprehension.
    blocks: Vec<Names>,
    locals: usize,
    captures: Vec<Capture>,
    loops: usize,
    has_marker: bool,
}

impl Scope {
    fn declare(&mut self, name: &Rc<str>) -> bool {
        let Some(block) = self.blocks.last_mut().filter(|block| !block.contains_key(name)) else { return false };
        block.insert(name.clone(), self.locals);
        self.locals += 1;
        true
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.blocks.iter().rev().find_map(|block| block.get(name)).copied()
    }
}

struct Resolver<'a> {
    source: &'a Source<'a>,
    held: &'a mut Held,
    globals: Vec<Global>,
    /// The file's own globals, and for each whether the top level has assigned it by now.
    own: HashMap<Rc<str>, (usize, bool)>,
    given: Names,
    scope: Scope,
    outer: Vec<Scope>,
}

pub(super) fn resolve(top_level: &mut Definition, source: &Source<'_>, held: &mut Held) -> Result<Vec<Global>, Fault> {
    let (mut globals, mut own) = (Vec::new(), HashMap::default());
    each_assigned(&top_level.body, &mut |name, kind| {
        own.entry(name.clone()).or_insert_with(|| {
            globals.push(Global { name: name.clone(), kind });
            (globals.len() - 1, false)
        });
    });
    let mut resolver =
        Resolver { source, held, globals, own, given: Names::default(), scope: Scope::default(), outer: Vec::new() };
    resolver.block(&mut top_level.body)?;
    top_level.locals = resolver.scope.locals;
    Ok(resolver.globals)
}

fn each_assigned(body: &[Statement], found: &mut impl FnMut(&Rc<str>, GlobalKind)) {
    for statement in body {
        match &statement.action {
            Action::Assign(target, _) | Action::Update(target, ..) => {
                each_name(target, &mut |name| found(name, GlobalKind::Assigned));
            }
            Action::Define(name, _) => found(&name.text, GlobalKind::Assigned),
            Action::If(branches, otherwise) => {
                branches.iter().map(|(_, body)| body).chain([otherwise]).for_each(|body| each_assigned(body, found));
            }
            Action::For(target, _, body) => {
                each_name(target, &mut |name| found(name, GlobalKind::Assigned));
                each_assigned(body, found);
            }
            Action::While(_, body) => each_assigned(body, found),
            Action::Load(_, names) => names.iter().for_each(|(name, _)| found(&name.text, GlobalKind::Loaded)),
            Action::Evaluate(_) | Action::Return(_) | Action::Break | Action::Continue => {}
        }
    }
}

fn each_name(target: &Target, found: &mut impl FnMut(&Rc<str>)) {
    match target {
        Target::Name(name) => found(&name.text),
        Target::Unpack(targets) => targets.iter().for_each(|target| each_name(target, found)),
        Target::Index(..) | Target::Attribute(..) => {}
    }
}

impl Resolver<'_> {
    fn block(&mut self, body: &mut [Statement]) -> Resolved {
        body.iter_mut().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &mut Statement) -> Resolved {
        let misplaced = |message: &str| Err(Fault::new(statement.line, message));
        match &mut statement.action {
            Action::Evaluate(value) => self.expression(value),
            Action::Assign(target, value) | Action::Update(target, _, value) => {
                self.expression(value).and_then(|()| self.target(target))
            }
            Action::Define(name, definition) => self.assigned(name).and_then(|()| self.function(definition)),
            Action::If(branches, otherwise) => {
                for (condition, body) in branches {
                    self.expression(condition)?;
                    self.block(body)?;
                }
                self.block(otherwise)
            }
            Action::For(target, items, body) => {
                self.expression(items)?;
                self.target(target)?;
                self.loop_body(body)
            }
            Action::While(condition, body) => self.expression(condition).and_then(|()| self.loop_body(body)),
            Action::Return(_) if self.outer.is_empty() => misplaced("return statement not within a function"),
            Action::Return(value) => self.all(value),
            Action::Break if self.scope.loops == 0 => misplaced("break not in a loop"),
            Action::Continue if self.scope.loops == 0 => misplaced("continue not in a loop"),
            Action::Break | Action::Continue => Ok(()),
            Action::Load(..) if !self.outer.is_empty() => misplaced("load statement within a function"),
            Action::Load(_, names) => names.iter_mut().try_for_each(|(name, _)| self.assigned(name)),
        }
    }

    fn loop_body(&mut self, body: &mut [Statement]) -> Resolved {
        self.scope.loops += 1;
        self.block(body)?;
        self.scope.loops -= 1;
        Ok(())
    }

    fn target(&mut self, target: &mut Target) -> Resolved {
        match target {
            Target::Name(name) => self.assigned(name),
            Target::Index(container, index) => self.all([container, index]),
            Target::Attribute(owner, _) => self.expression(owner),
            Target::Unpack(targets) => targets.iter_mut().try_for_each(|target| self.target(target)),
        }
    }

    fn function(&mut self, definition: &mut Rc<Definition>) -> Resolved {
        // Nothing shares a definition before it runs.
        let Some(definition) = Rc::get_mut(definition) else { return Ok(()) };
        let signature = &mut definition.signature;
        self.all(signature.parameters.iter_mut().flat_map(|parameter| &mut parameter.default))?;
        let mut scope = Scope { blocks: vec![Names::default()], ..Scope::default() };
        let names = signature.parameters.iter().map(|parameter| &parameter.name);
        if let Some(name) = names.chain(&signature.rest).chain(&signature.keywords).find(|name| !scope.declare(name)) {
            return Err(Fault::new(definition.line, format!("duplicate parameter: {name}")));
        }
        each_assigned(&definition.body, &mut |name, _| _ = scope.declare(name));
        self.outer.push(std::mem::replace(&mut self.scope, scope));
        self.block(&mut definition.body)?;
        let scope = std::mem::replace(&mut self.scope, self.outer.pop().unwrap_or_default());
        (definition.locals, definition.captures) = (scope.locals, scope.captures);
        if let Some(hooks) = self.source.hooks.filter(|_| scope.has_marker) {
            let mut slot = |name: &str| self.given(&name.into()).ok_or_else(|| self.undefined(name, definition.line));
            definition.hooks = Some((slot(hooks.enter)?, slot(hooks.leave)?));
        }
        Ok(())
    }

    fn all<'e>(&mut self, expressions: impl IntoIterator<Item = &'e mut Expression>) -> Resolved {
        expressions.into_iter().try_for_each(|expression| self.expression(expression))
    }

    fn expression(&mut self, expression: &mut Expression) -> Resolved {
        match expression {
            Expression::Constant(_) => Ok(()),
            Expression::Name(name) => self.used(name),
            Expression::List(items) | Expression::Tuple(items) => self.all(items),
            Expression::Dict(entries) => self.all(entries.iter_mut().flat_map(|(key, value)| [key, value])),
            Expression::Comprehension(comprehension) => self.comprehension(comprehension),
            Expression::Lambda(definition) => self.function(definition),
            Expression::Conditional(parts) => self.all(&mut **parts),
            Expression::Not(operand) | Expression::Unary(_, operand, _) => self.expression(operand),
            Expression::Operations(first, rest) => {
                self.expression(first)?;
                self.all(rest.iter_mut().map(|(_, operand, _)| operand))
            }
            Expression::Suffixed(base, suffixes) => {
                self.expression(base)?;
                suffixes.iter_mut().try_for_each(|(suffix, _)| self.suffix(suffix))
            }
        }
    }

    fn suffix(&mut self, suffix: &mut Suffix) -> Resolved {
        match suffix {
            Suffix::Attribute(_) => Ok(()),
            Suffix::Index(index) => self.expression(index),
            Suffix::Slice(bounds) => self.all(&mut **bounds),
            Suffix::Call(arguments) => {
                self.all(&mut arguments.positional)?;
                self.all(arguments.named.iter_mut().map(|(_, value)| value))?;
                self.all(arguments.rest.as_deref_mut().into_iter().chain(arguments.keywords.as_deref_mut()))
            }
        }
    }

    /// What the first clause runs over is outside the comprehension, so `[x for x in x]` works.
    fn comprehension(&mut self, comprehension: &mut Comprehension) -> Resolved {
        if let Some(Clause::For(_, items)) = comprehension.clauses.first_mut() {
            self.expression(items)?;
        }
        self.scope.blocks.push(Names::default());
        for clause in &comprehension.clauses {
            if let Clause::For(target, _) = clause {
                each_name(target, &mut |name| _ = self.scope.declare(name));
            }
        }
        for (index, clause) in comprehension.clauses.iter_mut().enumerate() {
            match clause {
                Clause::For(target, items) => {
                    self.target(target)?;
                    self.all((index > 0).then_some(items))?;
                }
                Clause::If(condition) => self.expression(condition)?,
            }
        }
        self.all(comprehension.key.iter_mut().chain([&mut comprehension.value]))?;
        self.scope.blocks.pop();
        Ok(())
    }

    fn assigned(&mut self, name: &mut Name) -> Resolved {
        if let Some((_, is_assigned)) = self.own.get_mut(&name.text).filter(|_| self.scope.blocks.is_empty()) {
            *is_assigned = true;
        }
        self.used(name)
    }

    fn used(&mut self, name: &mut Name) -> Resolved {
        spend(1 + self.outer.len()).map_err(|error| Fault(error, name.line))?;
        let text = &name.text;
        let sees_all = !self.scope.blocks.is_empty();
        self.scope.has_marker |= sees_all && self.source.hooks.is_some_and(|hooks| hooks.markers.contains(&&**text));
        name.slot = match self.local(text) {
            Some(slot) => Slot::Local(slot),
            None => {
                let own = self.own.get(text).filter(|(_, is_assigned)| sees_all || *is_assigned).map(|(slot, _)| *slot);
                Slot::Global(own.or_else(|| self.given(text)).ok_or_else(|| self.undefined(text, name.line))?)
            }
        };
        Ok(())
    }

    /// A local of an outer function becomes one of each function on the way in.
    fn local(&mut self, name: &Rc<str>) -> Option<usize> {
        if let Some(slot) = self.scope.find(name) {
            return Some(slot);
        }
        let mut owners = self.outer.iter().enumerate().rev();
        let (owner, mut slot) = owners.find_map(|(index, scope)| Some((index, scope.find(name)?)))?;
        for scope in self.outer[owner + 1..].iter_mut().chain([&mut self.scope]) {
            self.held.add(CAPTURE_BYTES);
            scope.captures.push(Capture { outer: slot, inner: scope.locals });
            slot = scope.locals;
            scope.locals += 1;
            scope.blocks.first_mut()?.insert(name.clone(), slot);
        }
        Some(slot)
    }

    /// The slot of a predeclared or universal name.
    fn given(&mut self, name: &Rc<str>) -> Option<usize> {
        if let Some(slot) = self.given.get(name) {
            return Some(*slot);
        }
        let kind = match self.source.predeclared.contains(&&**name) {
            true => GlobalKind::Predeclared,
            false => library::universal(name).map(|_| GlobalKind::Universal)?,
        };
        self.given.insert(name.clone(), self.globals.len());
        self.globals.push(Global { name: name.clone(), kind });
        Some(self.globals.len() - 1)
    }

    fn undefined(&self, name: &str, line: u32) -> Fault {
        let locals = self.outer.iter().chain([&self.scope]).flat_map(|scope| &scope.blocks).flat_map(Names::keys);
        let known = locals.chain(self.own.keys()).map(|known| &**known).filter(|known| *known != name);
        let hint = match name {
            "true" => " (use 'True')".into(),
            "false" => " (use 'False')".into(),
            "null" | "nil" | "none" => " (use 'None')".into(),
            _ if self.own.contains_key(name) => " (it is assigned only further down)".into(),
            _ => suggestion(name, "", known),
        };
        Fault::new(line, format!("undefined: {name}{hint}"))
    }
}
