//! Pipelines, commands and operands.

use smallvec::SmallVec;

use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::{Command, Operand, Pipeline, Term, Variable, literal};
use crate::{Error, Str, Value};

const KEYWORDS: [&str; 10] = ["block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"];

/// A variable on the left of `:=` or `=`.
enum Target {
    Declared(usize),
    Assigned(Variable),
}

impl Parser<'_> {
    /// Reads up to and including `end`.
    pub(super) fn pipeline(&mut self, context: &str, end: Kind) -> Result<Pipeline, Error> {
        let targets = self.targets(context)?;
        let mut commands = SmallVec::<[Command; 4]>::new();
        while self.peek().kind != end {
            if self.peek().kind == Kind::End {
                return Err(self.source.error(self.peek().span, "unclosed left paren"));
            }
            let command = self.command(context)?;
            let Operand { term, fields, span } = &command.head;
            if !commands.is_empty()
                && fields.is_empty()
                && matches!(term, Term::Constant(_) | Term::Overflow | Term::Dot)
            {
                let message = format!("non executable command in pipeline stage {}", commands.len() + 1);
                return Err(self.source.error(*span, message));
            }
            commands.push(command);
        }
        let end = self.take();
        let (Some(first), Some(last)) = (commands.first(), commands.last()) else {
            return Err(self.source.error(end.span, format!("missing value for {context}")));
        };
        let span = first.span.to(last.span);
        let targets = targets.into_iter().map(|target| match target {
            Target::Assigned(variable) => variable,
            Target::Declared(slot) => {
                self.bring_to_life(slot);
                Variable::Slot(slot)
            }
        });
        Ok(Pipeline { targets: targets.collect(), commands: commands.into_boxed_slice(), span })
    }

    fn targets(&mut self, context: &str) -> Result<SmallVec<[Target; 2]>, Error> {
        let count = match std::array::from_fn(|ahead| self.peek_at(ahead).kind) {
            [Kind::Variable, Kind::Assign | Kind::Declare, _, _] => 1,
            [Kind::Variable, Kind::Comma, Kind::Variable, Kind::Assign | Kind::Declare] if context == "range" => 2,
            [Kind::Variable, Kind::Comma, _, _] => {
                return Err(self.source.error(self.peek().span, format!("too many declarations in {context}")));
            }
            _ => return Ok(SmallVec::new()),
        };
        let declares = self.peek_at(2 * count - 1).kind == Kind::Declare;
        let target = |_| {
            let (name, _separator) = (self.take(), self.take());
            Ok(match self.resolve(name) {
                _ if declares => Target::Declared(self.mention(name)?),
                Some(variable) => Target::Assigned(variable),
                None => self.mention(name).map(|_| Target::Assigned(Variable::Undefined(name.span)))?,
            })
        };
        (0..count).map(target).collect()
    }

    /// Reads a `|` that follows, too.
    fn command(&mut self, context: &str) -> Result<Command, Error> {
        let head = self.operand(context)?;
        let mut arguments = SmallVec::<[Operand; 6]>::new();
        loop {
            let next = self.peek();
            match next.kind {
                Kind::End | Kind::Close => break,
                Kind::Pipe => {
                    self.take();
                    break;
                }
                _ if next.spaced => arguments.push(self.operand("operand")?),
                _ => return Err(self.unexpected(next, "operand")),
            }
        }
        let span = head.span.to(arguments.last().unwrap_or(&head).span);
        Ok(Command { head, arguments: arguments.into_boxed_slice(), span })
    }

    fn operand(&mut self, context: &str) -> Result<Operand, Error> {
        let first = self.take();
        let mut span = first.span;
        let mut fields = SmallVec::<[Str; 6]>::new();
        let term = match first.kind {
            Kind::Field => {
                fields.push(self.text(first)[1..].into());
                Term::Dot
            }
            Kind::Open => {
                let pipeline = self.nested(|parser| parser.pipeline("parenthesized pipeline", Kind::Close))?;
                span = span.to(self.last().span);
                Term::Group(Box::new(pipeline))
            }
            _ => self.term(first, context)?,
        };
        while self.peek().kind == Kind::Field && !self.peek().spaced {
            let field = self.take();
            if first.kind == Kind::Dot || matches!(term, Term::Constant(_) | Term::Overflow) {
                let message = format!("unexpected . after term {:?}", self.source.quote(first.span));
                return Err(self.source.error(field.span, message));
            }
            fields.push(self.text(field)[1..].into());
            span = span.to(field.span);
        }
        Ok(Operand { term, fields: fields.into_boxed_slice(), span })
    }

    fn term(&self, token: Token, context: &str) -> Result<Term, Error> {
        let text = self.text(token);
        let (term, complaint) = match (token.kind, text) {
            (Kind::Dot, _) => return Ok(Term::Dot),
            (Kind::Word, b"nil") => return Ok(Term::Constant(Value::Nil)),
            (Kind::Word, b"true" | b"false") => return Ok(Term::Constant((text == b"true").into())),
            (Kind::Word, _) => {
                return self
                    .functions
                    .find(text)
                    .map(Term::Function)
                    .ok_or_else(|| self.not_a_function(token, context));
            }
            (Kind::Variable, _) => (self.resolve(token).map(Term::Variable), "undefined variable"),
            (Kind::Number, _) => (str::from_utf8(text).ok().and_then(literal::number), "illegal number syntax:"),
            (Kind::Character, _) => {
                (literal::character(text).map(Value::Int).map(Term::Constant), "malformed character constant:")
            }
            (Kind::String, _) => (literal::string(text).map(Value::from).map(Term::Constant), "invalid syntax:"),
            (Kind::RawString, _) => (literal::raw_string(text).map(Value::from).map(Term::Constant), "invalid syntax:"),
            _ => return Err(self.unexpected(token, context)),
        };
        term.ok_or_else(|| self.source.error(token.span, format!("{complaint} {:?}", self.source.quote(token.span))))
    }

    fn not_a_function(&self, token: Token, context: &str) -> Error {
        let name = self.source.quote(token.span);
        if KEYWORDS.contains(&name.as_str()) {
            return self.unexpected(token, context);
        }
        self.source.error(token.span, format!("function {name:?} not defined"))
    }
}
