//! Evaluates pipelines: fields, calls and the checks that Go's reflection makes on arguments.

use smallvec::SmallVec;

use super::{Engine, MissingKey, Scope, Slot};
use crate::error::bail;
use crate::functions::{Body, DURATION};
use crate::syntax::{Operand, Pipeline, Term};
use crate::value::{ANY_LIST, ANY_MAP};
use crate::{Args, Element, Error, List, Map, Method, Param, Str, Value};

/// What follows a function or a method: operands, then the value from the pipeline's previous command.
struct Arguments<'t> {
    operands: &'t [Operand],
    piped: Option<Slot>,
}

type Values = SmallVec<[Value; 4]>;

impl Arguments<'_> {
    const NONE: Self = Self { operands: &[], piped: None };

    fn len(&self) -> usize {
        self.operands.len() + usize::from(self.piped.is_some())
    }
}

impl Engine<'_> {
    pub(super) fn pipeline(&mut self, scope: Scope, pipeline: Pipeline) -> Result<Slot, Error> {
        let mut piped = None;
        for command in &scope.code.commands[pipeline.commands] {
            let value = match &scope.code.operands[*command] {
                [] | [Operand { term: Term::Nil, .. }, ..] => Err(Error::new("nil is not a command")),
                [head, operands @ ..] => self.operand(scope, head, Arguments { operands, piped }),
            };
            let value = value.map_err(|error| scope.place(error, scope.code.span(&[*command])))?;
            piped = Some(value.filter(|value| !value.is_nil()));
        }
        let value = piped.flatten();
        for target in &scope.code.operands[pipeline.targets] {
            self.assign(scope, target, value.clone())?;
        }
        Ok(value)
    }

    pub(super) fn assign(&mut self, scope: Scope, variable: &Operand, value: Slot) -> Result<(), Error> {
        let Term::Variable(slot) = variable.term else { return Err(undefined(scope, variable)) };
        self.variables[scope.base + slot as usize] = value;
        Ok(())
    }

    /// The arguments go to the last field, or to the term if there is none.
    fn operand(&mut self, scope: Scope, operand: &Operand, arguments: Arguments) -> Result<Slot, Error> {
        let path = scope.source.slice(operand.path());
        self.budget.spend_bytes(path.len())?;
        let [_dot, path @ ..] = path else {
            if let Term::Function(index) = operand.term {
                return self.call(scope, index, arguments);
            }
            if arguments.len() > 0 {
                bail!("can't give argument to non-function {}", scope.source.quote(operand.span));
            }
            return self.term(scope, operand);
        };
        let mut names = path.split(|byte| *byte == b'.').map(Str::from);
        let last = names.next_back().unwrap_or_default();
        let mut receiver = self.term(scope, operand)?;
        for name in names {
            receiver = self.field(scope, receiver, &name, Arguments::NONE)?;
        }
        self.field(scope, receiver, &last, arguments)
    }

    #[inline]
    fn term(&mut self, scope: Scope, operand: &Operand) -> Result<Slot, Error> {
        match operand.term {
            Term::Nil => Ok(Some(Value::Nil)),
            Term::Verbatim => {
                let quoted = scope.source.slice(operand.span);
                self.budget.spend(quoted.len() / 64).map(|()| Some(quoted[1..quoted.len() - 1].into()))
            }
            Term::Constant(index) => Ok(Some(scope.code.constants[index as usize].clone())),
            Term::Overflow => bail!("the number overflows int"),
            Term::Dot => Ok(scope.dot.clone()),
            Term::Variable(slot) => Ok(self.variables[scope.base + slot as usize].clone()),
            Term::Undefined => Err(undefined(scope, operand)),
            Term::Function(index) => self.call(scope, index, Arguments::NONE),
            Term::Group(index) => {
                self.budget.descend()?;
                let value = self.pipeline(scope, scope.code.groups[index as usize])?;
                self.budget.depth -= 1;
                Ok(value)
            }
        }
    }

    #[inline]
    fn field(&mut self, scope: Scope, receiver: Slot, name: &Str, arguments: Arguments) -> Result<Slot, Error> {
        let Some(receiver) = receiver else {
            return if self.missing_key == MissingKey::Zero { Ok(None) } else { Err(no_entry("nil data; no", name)) };
        };
        let methods = receiver.ty().map_or(&[][..], |ty| ty.methods);
        if let Some(method) = methods.iter().find(|method| method.name.as_bytes() == &**name) {
            return self.call_method(scope, &receiver, method, arguments);
        }
        let value = match &receiver {
            Value::Map(map) => match (map.find(name), self.missing_key) {
                (None, MissingKey::Zero) => Some(map.ty().element.zero()),
                (None, MissingKey::Error) => return Err(no_entry("map has no", name)),
                (found, _) => found,
            },
            Value::Record(record) if name.first().is_some_and(u8::is_ascii_uppercase) => record.get(name).cloned(),
            _ => None,
        };
        if value.is_some() && arguments.len() == 0 {
            Ok(value)
        } else {
            Err(bad_field(&receiver, name, value.is_some()))
        }
    }

    fn call_method(
        &mut self,
        scope: Scope,
        receiver: &Value,
        method: &Method,
        arguments: Arguments,
    ) -> Result<Slot, Error> {
        let mut values = Values::new();
        self.arguments(scope, method.name, method.params, arguments, &mut values)?;
        let result = (method.call)(self, receiver, Args(&values));
        self.returned(method.name, &values, result)
    }

    fn call(&mut self, scope: Scope, index: u32, arguments: Arguments) -> Result<Slot, Error> {
        let function = self.functions.get(index as usize);
        let call: &dyn Fn(&mut Self, Args) -> Result<Value, Error> = match &function.body {
            Body::StopsAt(truth) => return self.short_circuit(scope, function.name, *truth, arguments),
            Body::Plain(call) => call,
            Body::Host(call) => &|engine, args| call(engine, args),
        };
        let mut values = Values::new();
        self.arguments(scope, function.name, function.params, arguments, &mut values)?;
        let result = call(self, Args(&values));
        self.returned(function.name, &values, result)
    }

    /// Charges a call for the text that went in and came out.
    fn returned(&mut self, name: &str, arguments: &[Value], result: Result<Value, Error>) -> Result<Slot, Error> {
        let value = result.map_err(|error| error.in_function(name))?;
        let length = |value: &Value| value.as_str().map_or(0, |text| text.len());
        self.budget.allow_bytes(length(&value))?;
        self.budget.spend_bytes(length(&value) + arguments.iter().map(length).sum::<usize>())?;
        Ok(Some(value))
    }

    /// `and` stops at the first false argument, `or` at the first true one.
    fn short_circuit(&mut self, scope: Scope, name: &str, stop: bool, arguments: Arguments) -> Result<Slot, Error> {
        if arguments.len() == 0 {
            bail!("wrong number of args for {name}: want at least 1 got 0");
        }
        let mut value = Value::Nil;
        for operand in arguments.operands {
            value = self.argument(scope, operand, &Param::Any)?;
            if value.is_truthy() == stop {
                return Ok(Some(value));
            }
        }
        Ok(arguments.piped.unwrap_or(Some(value)))
    }

    fn arguments(
        &mut self,
        scope: Scope,
        name: &str,
        params: &[Param],
        arguments: Arguments,
        values: &mut Values,
    ) -> Result<(), Error> {
        let (fixed, rest) = match params {
            [fixed @ .., Param::Many(rest)] => (fixed, Some(*rest)),
            fixed => (fixed, None),
        };
        if arguments.len() < fixed.len() || (rest.is_none() && arguments.len() > fixed.len()) {
            let least = if rest.is_some() { "at least " } else { "" };
            bail!("wrong number of args for {name}: want {least}{} got {}", fixed.len(), arguments.len());
        }
        let param = |index: usize| fixed.get(index).or(rest).unwrap_or(&Param::Any);
        values.reserve(arguments.len());
        for operand in arguments.operands {
            values.push(self.argument(scope, operand, param(values.len()))?);
        }
        if let Some(piped) = arguments.piped {
            values.push(assignable(piped, param(values.len()))?);
        }
        Ok(())
    }

    fn argument(&mut self, scope: Scope, operand: &Operand, param: &Param) -> Result<Value, Error> {
        let value = self.operand(scope, operand, Arguments::NONE).and_then(|value| match value {
            Some(value) if operand.term.is_literal() => constant(value, param),
            computed => assignable(computed, param),
        });
        value.map_err(|error| scope.place(error, operand.span))
    }
}

#[cold]
fn undefined(scope: Scope, variable: &Operand) -> Error {
    scope.place(Error::new("undefined variable"), variable.span)
}

#[cold]
fn no_entry(subject: &str, name: &Str) -> Error {
    Error::new(format!("{subject} entry for key {name:?}"))
}

#[cold]
fn bad_field(receiver: &Value, name: &Str, exists: bool) -> Error {
    Error::new(match receiver {
        _ if exists => format!("{name} is not a method but has arguments"),
        Value::Nil => format!("nil pointer evaluating interface {{}}.{name}"),
        _ => format!("can't evaluate field {name} in type {}", receiver.type_name()),
    })
}

/// A literal takes the parameter's type if its value fits.
#[inline]
fn constant(value: Value, param: &Param) -> Result<Value, Error> {
    let whole = || match value {
        Value::Int(number) => Some(number),
        Value::Float(number) => (number.fract() == 0.0 && number.abs() < i64::MAX as f64).then_some(number as i64),
        _ => None,
    };
    let converted = match (param, &value) {
        (Param::Any, _) | (Param::String, Value::String(_)) | (Param::Bool, Value::Bool(_)) => return Ok(value),
        (_, Value::Nil) => return assignable(None, param),
        (Param::Int, _) => whole().map(Value::Int),
        (Param::Uint32, _) => whole().filter(|number| *number >= 0).map(|number| Value::Int((number as u32).into())),
        (Param::Of(ty), _) if **ty == DURATION => whole().map(|number| Value::Integer(number, ty)),
        (Param::Float, Value::Float(_)) => Some(value.clone()),
        (Param::Float, Value::Int(number)) => Some(Value::Float(*number as f64)),
        _ => None,
    };
    converted.ok_or_else(|| Error::new(format!("expected {}; found {}", param.type_name(), value.type_name())))
}

/// Anything computed must have the parameter's type already.
#[inline]
fn assignable(value: Slot, param: &Param) -> Result<Value, Error> {
    Ok(match (param, value) {
        (Param::Any, value) => value.unwrap_or_default(),
        (Param::String, Some(value @ Value::String(_)))
        | (Param::Int, Some(value @ Value::Int(_)))
        | (Param::Bool, Some(value @ Value::Bool(_)))
        | (Param::Float, Some(value @ Value::Float(_))) => value,
        (Param::Map, Some(Value::Map(map))) if *map.ty() == ANY_MAP => map.into(),
        (Param::Map, Some(Value::Map(map))) if map.ty().element == Element::Any => map.with_type(&ANY_MAP).into(),
        (Param::Map, None) => Map::nil(&ANY_MAP).into(),
        (Param::List, Some(Value::List(list))) if list.ty().element == Element::Any => list.into(),
        (Param::List, None) => List::nil(&ANY_LIST).into(),
        (Param::Of(ty), Some(value)) if value.type_name() == ty.name => value,
        (_, value) => return Err(mismatch(value, param)),
    })
}

#[cold]
fn mismatch(value: Slot, param: &Param) -> Error {
    let expected = param.type_name();
    Error::new(match value {
        None => format!("invalid value; expected {expected}"),
        Some(Value::Nil) => format!("wrong type for value; expected {expected}; got interface {{}}"),
        Some(value) => format!("wrong type for value; expected {expected}; got {}", value.type_name()),
    })
}
