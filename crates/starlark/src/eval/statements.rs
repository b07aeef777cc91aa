use super::call::Activation;
use super::{indexing, operators};
use crate::error::{bail, suggestion};
use crate::syntax::ast::{Action, Expression, Name, Operator, Statement, Target};
use crate::{Held, Result, Value, spend};

/// How a statement ends.
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Option<Value>),
}

impl Activation<'_, '_> {
    pub(super) fn block(&mut self, body: &[Statement]) -> Result<Flow> {
        for statement in body {
            self.thread.line = statement.line;
            match self.statement(statement)? {
                Flow::Next => {}
                other => return Ok(other),
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, statement: &Statement) -> Result<Flow> {
        match &statement.action {
            Action::Evaluate(expression) => drop(self.evaluate(expression)?),
            Action::Assign(target, expression) => {
                let value = self.evaluate(expression)?;
                self.thread.line = statement.line;
                self.assign(target, value)?;
            }
            Action::Update(target, operator, operand) => self.update(target, *operator, operand)?,
            Action::Define(name, definition) => {
                let function = self.closure(definition)?;
                self.write(name, function);
            }
            Action::If(branches, otherwise) => {
                for (condition, body) in branches {
                    if self.evaluate(condition)?.truth() {
                        return self.block(body);
                    }
                }
                return self.block(otherwise);
            }
            Action::For(target, items, body) => {
                let mut items = self.evaluate(items)?.iterate()?;
                return self.repeat(statement.line, body, |this| match items.next() {
                    Some(item) => this.assign(target, item).map(|()| true),
                    None => Ok(false),
                });
            }
            Action::While(condition, body) => {
                return self.repeat(statement.line, body, |this| Ok(this.evaluate(condition)?.truth()));
            }
            Action::Return(result) => return result.as_ref().map(|it| self.evaluate(it)).transpose().map(Flow::Return),
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
            Action::Load(module, names) => self.load(module, names)?,
        }
        Ok(Flow::Next)
    }

    fn repeat(
        &mut self,
        line: u32,
        body: &[Statement],
        mut again: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<Flow> {
        loop {
            self.thread.line = line;
            if !again(self)? {
                return Ok(Flow::Next);
            }
            match self.block(body)? {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Ok(Flow::Next),
                result @ Flow::Return(_) => return Ok(result),
            }
        }
    }

    pub(super) fn assign(&mut self, target: &Target, value: Value) -> Result<()> {
        spend(1)?;
        match target {
            Target::Name(name) => self.write(name, value),
            Target::Index(container, key) => indexing::set(&self.evaluate(container)?, &self.evaluate(key)?, value)?,
            Target::Attribute(owner, name) => {
                bail!("can't assign to .{name} field of {}", self.evaluate(owner)?.type_name())
            }
            Target::Unpack(targets) => {
                let Some(items) = value.try_iterate()? else {
                    bail!("got {} in sequence assignment", value.type_name())
                };
                let _held = Held::new(targets.len() * size_of::<Value>());
                spend(targets.len())?;
                let items: Vec<Value> = items.take(targets.len() + 1).collect();
                if items.len() != targets.len() {
                    let amount = if items.len() < targets.len() { "few" } else { "many" };
                    let given = value.length().unwrap_or(items.len());
                    bail!("too {amount} values to unpack (got {given}, want {})", targets.len());
                }
                targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item))?;
            }
        }
        Ok(())
    }

    fn update(&mut self, target: &Target, operator: Operator, operand: &Expression) -> Result<()> {
        match target {
            Target::Index(container, key) => {
                let (container, key) = (self.evaluate(container)?, self.evaluate(key)?);
                let value = operators::in_place(operator, indexing::get(&container, &key)?, &self.evaluate(operand)?)?;
                indexing::set(&container, &key, value)
            }
            Target::Name(name) => {
                let value = operators::in_place(operator, self.read(name)?, &self.evaluate(operand)?)?;
                self.assign(target, value)
            }
            Target::Attribute(..) | Target::Unpack(_) => self.assign(target, Value::None),
        }
    }

    fn load(&mut self, module: &str, names: &[(Name, String)]) -> Result<()> {
        let Some(load) = &mut self.load else { bail!("load statement within a function") };
        let globals = load(self.thread, module)?;
        spend(1 + globals.len() + names.len())?;
        for (name, original) in names {
            let Some(value) = globals.get(original) else {
                let hint = suggestion(original, "", globals.keys().map(String::as_str));
                bail!("load: name {original} not found in module {module}{hint}");
            };
            self.write(name, value.clone());
        }
        Ok(())
    }
}
