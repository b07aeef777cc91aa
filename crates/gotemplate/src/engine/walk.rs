//! Runs the nodes of a template.

use super::{Engine, Scope, Slot};
use crate::error::bail;
use crate::format::{Printer, brief};
use crate::syntax::{Branch, Choice, Control, Invocation, Node, Pipeline, Run};
use crate::value::UINT8;
use crate::value::memory::Holding;
use crate::{Args, Error, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

impl Engine<'_> {
    pub(super) fn walk(&mut self, scope: Scope, nodes: Run<Node>) -> Result<Flow, Error> {
        self.budget.descend()?;
        let mut flow = Flow::Next;
        for node in &scope.code.nodes[nodes] {
            flow = match *node {
                Node::Text(span) => {
                    let written = self.write(scope.source.slice(span));
                    written.map(|()| Flow::Next).map_err(|error| scope.place(error, span))
                }
                Node::Action(pipeline) => self.action(scope, pipeline).map(|()| Flow::Next),
                Node::Control(control, choice) => self.control(scope, control, choice),
                Node::Template(index) => {
                    let call = &scope.code.invocations[index as usize];
                    self.invoke(scope, call).map(|()| Flow::Next).map_err(|error| scope.place(error, call.span))
                }
                Node::Break => Ok(Flow::Break),
                Node::Continue => Ok(Flow::Continue),
            }?;
            if flow != Flow::Next {
                break;
            }
        }
        self.budget.depth -= 1;
        Ok(flow)
    }

    fn write(&mut self, text: &[u8]) -> Result<(), Error> {
        self.budget.allow_bytes(self.output.len() + text.len())?;
        self.output.extend_from_slice(text);
        self.budget.spend_bytes(text.len())
    }

    fn action(&mut self, scope: Scope, pipeline: Pipeline) -> Result<(), Error> {
        let written = match self.pipeline(scope, pipeline)? {
            _ if !pipeline.targets.is_empty() => Ok(()),
            None => self.write(b"<no value>"),
            Some(Value::String(text)) => self.write(&text),
            Some(value) => self.print(value),
        };
        written.map_err(|error| scope.place_in(error, pipeline))
    }

    /// An action, unlike a function, also finds a `String` method that is on the pointer to a struct.
    fn print(&mut self, mut value: Value) -> Result<(), Error> {
        if let Some(method) = value.ty().and_then(|ty| ty.methods.iter().find(|method| method.name == "String")) {
            value = (method.call)(self, &value, Args(&[]))?;
        }
        Printer::new(&mut self.output, &mut self.budget).action(&value)
    }

    fn invoke(&mut self, scope: Scope, call: &Invocation) -> Result<(), Error> {
        self.budget.spend_bytes(call.name.len())?;
        let template = self.template(&call.name)?;
        let dot = call.data.map(|data| self.pipeline(scope, data)).transpose()?.flatten();
        self.run(&template, dot)
    }

    fn control(&mut self, scope: Scope, control: Control, choice: Choice) -> Result<Flow, Error> {
        for branch in &scope.code.branches[choice.branches] {
            let value = self.pipeline(scope, branch.pipeline)?;
            let flow = match control {
                Control::Range => self.range(scope, branch, value.unwrap_or_default(), choice.otherwise),
                _ if !value.as_ref().is_some_and(Value::is_truthy) => continue,
                Control::If => self.walk(scope, branch.body),
                Control::With => self.walk(Scope { dot: &value, ..scope }, branch.body),
            };
            return flow.map_err(|error| scope.place_in(error, branch.pipeline));
        }
        if choice.otherwise.is_empty() { Ok(Flow::Next) } else { self.walk(scope, choice.otherwise) }
    }

    fn range(&mut self, scope: Scope, branch: &Branch, subject: Value, otherwise: Run<Node>) -> Result<Flow, Error> {
        let indexes = (0..).map(Value::Int);
        let ran = match &subject {
            Value::Nil => false,
            Value::List(list) => self.iterate(scope, branch, &mut indexes.zip(list.iter().cloned()))?,
            Value::Bytes(bytes) => {
                let bytes = bytes.iter().map(|byte| Value::Integer((*byte).into(), &UINT8));
                self.iterate(scope, branch, &mut indexes.zip(bytes))?
            }
            Value::Map(map) => {
                let entries = map.snapshot();
                let _holding = Holding::new(size_of_val(entries.as_slice()));
                self.budget.spend(entries.len() / 4)?;
                self.iterate(scope, branch, &mut entries.into_iter().map(|(key, value)| (key.into(), value)))?
            }
            Value::Int(count) | Value::Int64(count) | Value::Integer(count, _) => {
                if scope.code.operands[branch.pipeline.targets].len() > 1 {
                    bail!("can't use {count} to iterate over more than one variable");
                }
                let numbers = (0..*count).map(|number| match subject {
                    Value::Int64(_) => Value::Int64(number),
                    Value::Integer(_, ty) => Value::Integer(number, ty),
                    _ => Value::Int(number),
                });
                self.iterate(scope, branch, &mut indexes.zip(numbers))?
            }
            _ => bail!("range can't iterate over {}", brief(&subject)),
        };
        if ran {
            return Ok(Flow::Next);
        }
        // In Go a `break` in the `else` ends this range, although the parser takes it for the outer one's.
        self.walk(scope, otherwise).map(|flow| if flow == Flow::Break { Flow::Next } else { flow })
    }

    /// Returns whether there was any element.
    fn iterate(
        &mut self,
        scope: Scope,
        branch: &Branch,
        elements: &mut dyn Iterator<Item = (Value, Value)>,
    ) -> Result<bool, Error> {
        let mut ran = false;
        for (key, element) in elements {
            ran = true;
            self.budget.spend(1)?;
            let dot: Slot = Some(element);
            match &scope.code.operands[branch.pipeline.targets] {
                [for_element] => self.assign(scope, for_element, dot.clone())?,
                [for_key, for_element] => {
                    self.assign(scope, for_key, Some(key))?;
                    self.assign(scope, for_element, dot.clone())?;
                }
                _ => {}
            }
            if self.walk(Scope { dot: &dot, ..scope }, branch.body)? == Flow::Break {
                break;
            }
        }
        Ok(ran)
    }
}
