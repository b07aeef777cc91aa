use std::rc::Rc;

use super::call::Activation;
use super::{indexing, operators};
use crate::error::{bail, suggestion};
use crate::syntax::ast::{Arguments, Clause, Comprehension, Definition, Expression, Operator, Suffix};
use crate::value::{Key, Table};
use crate::{Args, Dict, Function, Held, List, Result, Value, library, spend};

impl Activation<'_, '_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Result<Value> {
        spend(1)?;
        match expression {
            Expression::Constant(value) => Ok(value.clone()),
            Expression::Name(name) => self.read(name),
            Expression::List(items) => self.each(items).map(Value::from),
            Expression::Tuple(items) => self.each(items).map(Value::tuple),
            Expression::Dict(entries) => self.dict(entries),
            Expression::Comprehension(comprehension) => {
                let result = if comprehension.key.is_some() { Dict::new().into() } else { Value::from(Vec::new()) };
                self.clauses(comprehension, &comprehension.clauses, &result).map(|()| result)
            }
            Expression::Lambda(definition) => self.closure(definition),
            Expression::Conditional(parts) => {
                let [condition, then, otherwise] = &**parts;
                let chosen = if self.evaluate(condition)?.truth() { then } else { otherwise };
                self.evaluate(chosen)
            }
            Expression::Not(operand) => self.evaluate(operand).map(|value| Value::Bool(!value.truth())),
            Expression::Unary(sign, operand, line) => {
                let operand = self.evaluate(operand)?;
                self.thread.line = *line;
                operators::unary(*sign, &operand)
            }
            Expression::Operations(first, rest) => self.operations(first, rest),
            Expression::Suffixed(base, suffixes) => self.suffixed(base, suffixes),
        }
    }

    fn each(&mut self, expressions: &[Expression]) -> Result<Vec<Value>> {
        // A long list may be open in every frame of a recursion.
        let _held = Held::new(expressions.len() * size_of::<Value>());
        let mut values = Vec::with_capacity(expressions.len());
        for expression in expressions {
            values.push(self.evaluate(expression)?);
        }
        Ok(values)
    }

    fn dict(&mut self, entries: &[(Expression, Expression)]) -> Result<Value> {
        let _held = Held::new(entries.len() * size_of::<(Key, Value)>());
        let mut table = Table::with_capacity_and_hasher(entries.len(), Default::default());
        for (key, value) in entries {
            let key = self.evaluate(key)?;
            let value = self.evaluate(value)?;
            if table.insert(Key::new(key.clone())?, value).is_some() {
                bail!("duplicate key: {}", key.repr()?);
            }
        }
        Ok(Dict::of(table).into())
    }

    fn clauses(&mut self, comprehension: &Comprehension, clauses: &[Clause], result: &Value) -> Result<()> {
        match clauses {
            [Clause::For(target, items), rest @ ..] => self.evaluate(items)?.iterate()?.try_for_each(|item| {
                self.assign(target, item)?;
                self.clauses(comprehension, rest, result)
            }),
            [Clause::If(condition), rest @ ..] => match self.evaluate(condition)?.truth() {
                true => self.clauses(comprehension, rest, result),
                false => Ok(()),
            },
            [] => {
                let key = comprehension.key.as_ref().map(|key| self.evaluate(key)).transpose()?;
                let value = self.evaluate(&comprehension.value)?;
                match result {
                    Value::List(List(items)) => items.edit("append to", |items| items.push(value)),
                    _ => indexing::set(result, &key.unwrap_or_default(), value),
                }
            }
        }
    }

    pub(super) fn closure(&mut self, definition: &Rc<Definition>) -> Result<Value> {
        let parameters = &definition.signature.parameters;
        spend(1 + parameters.len() + definition.captures.len())?;
        let defaults = parameters.iter().map(|it| it.default.as_ref().map(|it| self.evaluate(it)).transpose());
        let defaults = defaults.collect::<Result<_>>()?;
        let captured = definition.captures.iter().map(|capture| self.locals.share(capture.outer)).collect();
        Ok(Value::Function(Function::new(definition.clone(), self.module.clone(), defaults, captured)))
    }

    fn operations(&mut self, first: &Expression, rest: &[(Operator, Expression, u32)]) -> Result<Value> {
        let mut left = self.evaluate(first)?;
        for (operator, right, line) in rest {
            left = match operator {
                // Only `or` can follow an `or`.
                Operator::Or if left.truth() => break,
                Operator::And if !left.truth() => spend(1).map(|()| left)?,
                Operator::Or | Operator::And => self.evaluate(right)?,
                _ => {
                    let right = self.evaluate(right)?;
                    self.thread.line = *line;
                    operators::binary(*operator, &left, &right)?
                }
            };
        }
        Ok(left)
    }

    fn suffixed(&mut self, base: &Expression, mut suffixes: &[(Suffix, u32)]) -> Result<Value> {
        let mut value = self.evaluate(base)?;
        while let [(suffix, line), rest @ ..] = suffixes {
            suffixes = rest;
            self.thread.line = *line;
            value = match suffix {
                Suffix::Attribute(name) => match (rest, library::method(&value, name)) {
                    ([(Suffix::Call(arguments), line), rest @ ..], Some(method)) => {
                        suffixes = rest;
                        method.call(&value, self.arguments(arguments, *line)?)?
                    }
                    _ => attribute(&value, name)?,
                },
                Suffix::Index(key) => indexing::get(&value, &self.evaluate(key)?)?,
                Suffix::Slice(bounds) => self.slice(&value, bounds)?,
                Suffix::Call(arguments) => {
                    let args = self.arguments(arguments, *line)?;
                    self.thread.call(&value, args)?
                }
            };
        }
        Ok(value)
    }

    fn slice(&mut self, value: &Value, [start, end, step]: &[Expression; 3]) -> Result<Value> {
        indexing::slice(value, &self.evaluate(start)?, &self.evaluate(end)?, &self.evaluate(step)?)
    }

    fn arguments(&mut self, arguments: &Arguments, line: u32) -> Result<Args> {
        let mut args = Args::new(self.each(&arguments.positional)?);
        let _held = Held::new(args.positional.len() * size_of::<Value>());
        for (keyword, value) in &arguments.named {
            args.named.push((keyword.clone(), self.evaluate(value)?));
        }
        let rest = arguments.rest.as_ref().map(|rest| self.evaluate(rest)).transpose()?;
        let keywords = arguments.keywords.as_ref().map(|keywords| self.evaluate(keywords)).transpose()?;
        self.thread.line = line;
        if let Some(rest) = rest {
            args.positional.extend(rest.to_vec().map_err(|error| error.context("argument after *"))?);
        }
        if let Some(keywords) = keywords {
            if !keywords.is_mapping() {
                bail!("argument after ** must be a mapping, not {}", keywords.type_name());
            }
            for (keyword, value) in keywords.entries()? {
                let Value::Str(name) = keyword else { bail!("keywords must be strings, not {}", keyword.type_name()) };
                args.named.push((name, value));
            }
        }
        Ok(args)
    }
}

fn attribute(value: &Value, name: &str) -> Result<Value> {
    spend(1)?;
    if let Some(found) = value.attr(name)? {
        return Ok(found);
    }
    let names = value.attr_names();
    spend(names.iter().map(|name| 16 + name.len()).sum())?;
    let hint = suggestion(name, ".", names.iter().map(String::as_str));
    bail!("{} has no .{name} field or method{hint}", value.type_name())
}
