//! Runs the nodes of a template.

use super::{Engine, Scope, Slot};
use crate::error::bail;
use crate::format::{Printer, brief};
use crate::syntax::{Branch, Choice, Invocation, Node, Pipeline};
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
    pub(super) fn walk(&mut self, scope: Scope, nodes: &[Node]) -> Result<Flow, Error> {
        self.budget.descend()?;
        let mut flow = Flow::Next;
        for node in nodes {
            flow = match node {
                Node::Text(span) => {
                    let written = self.write(scope.source.slice(*span));
                    written.map(|()| Flow::Next).map_err(|error| scope.place(error, *span))
                }
                Node::Action(pipeline) => self.action(scope, pipeline).map(|()| Flow::Next),
                Node::If(choice) => self.choose(scope, choice, false),
                Node::With(choice) => self.choose(scope, choice, true),
                Node::Range(branch, otherwise) => {
                    self.range(scope, branch, otherwise).map_err(|error| scope.place(error, branch.pipeline.span))
                }
                Node::Template(call) => {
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

    fn action(&mut self, scope: Scope, pipeline: &Pipeline) -> Result<(), Error> {
        let written = match self.pipeline(scope, pipeline)? {
            _ if !pipeline.targets.is_empty() => Ok(()),
            None => self.write(b"<no value>"),
            Some(Value::String(text)) => self.write(&text),
            Some(value) => self.print(value),
        };
        written.map_err(|error| scope.place(error, pipeline.span))
    }

    /// An action, unlike a function, also finds a `String` method that is on the pointer to a struct.
    fn print(&mut self, mut value: Value) -> Result<(), Error> {
        if let Some(method) = value.ty().and_then(|ty| ty.methods.iter().find(|method| method.name == "String")) {
            value = (method.call)(self, &value, Args(&[]))?;
        }
        Printer::new(&mut self.output, &mut self.budget).action(&value)
    }

    fn invoke(&mut self, scope: Scope, call: &Invocation) -> Result<(), Error> {
        let tree = self.template(&call.name)?;
        let dot = call.data.as_ref().map(|data| self.pipeline(scope, data)).transpose()?.flatten();
        self.run(&tree, dot)
    }

    fn choose(&mut self, scope: Scope, choice: &Choice, sets_dot: bool) -> Result<Flow, Error> {
        for Branch { pipeline, body } in &choice.branches {
            let value = self.pipeline(scope, pipeline)?;
            if value.as_ref().is_some_and(Value::is_truthy) {
                let scope = if sets_dot { Scope { dot: &value, ..scope } } else { scope };
                return self.walk(scope, body).map_err(|error| scope.place(error, pipeline.span));
            }
        }
        if choice.otherwise.is_empty() { Ok(Flow::Next) } else { self.walk(scope, &choice.otherwise) }
    }

    fn range(&mut self, scope: Scope, branch: &Branch, otherwise: &[Node]) -> Result<Flow, Error> {
        let subject = self.pipeline(scope, &branch.pipeline)?.unwrap_or_default();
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
                if branch.pipeline.targets.len() > 1 {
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
            match *branch.pipeline.targets {
                [for_element] => self.assign(scope, for_element, dot.clone())?,
                [for_key, for_element] => {
                    self.assign(scope, for_key, Some(key))?;
                    self.assign(scope, for_element, dot.clone())?;
                }
                _ => {}
            }
            if self.walk(Scope { dot: &dot, ..scope }, &branch.body)? == Flow::Break {
                break;
            }
        }
        Ok(ran)
    }
}
