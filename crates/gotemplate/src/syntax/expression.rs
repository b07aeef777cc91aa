//! Pipelines, commands and operands.

use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::{Operand, Pipeline, Run, Term, literal};
use crate::{Error, Value};

const KEYWORDS: [&str; 10] = ["block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"];

impl Parser<'_> {
    /// Reads up to and including `end`.
    pub(super) fn pipeline(&mut self, context: &str, end: Kind) -> Result<Pipeline, Error> {
        let targets = if self.peek().kind == Kind::Variable { self.targets(context)? } else { Run::EMPTY };
        let mark = self.code.commands.open();
        while self.peek().kind != end {
            if self.peek().kind == Kind::End {
                return Err(self.source.error(self.peek().span, "unclosed left paren"));
            }
            self.command(context, self.code.commands.open() - mark + 1)?;
        }
        let (end, commands) = (self.take(), self.code.commands.close(mark));
        if commands.is_empty() {
            return Err(self.source.error(end.span, format!("missing value for {context}")));
        }
        for index in 0..self.code.operands[targets].len() {
            if let Term::Variable(slot) = self.code.operands[targets][index].term {
                self.bring_to_life(slot as usize);
            }
        }
        Ok(Pipeline { targets, commands })
    }

    /// The variables on the left of `:=` or `=`.
    fn targets(&mut self, context: &str) -> Result<Run<Operand>, Error> {
        let count = match self.peek_at(1).kind {
            Kind::Assign | Kind::Declare => 1,
            Kind::Comma => match [2, 3].map(|ahead| self.peek_at(ahead).kind) {
                [Kind::Variable, Kind::Assign | Kind::Declare] if context == "range" => 2,
                _ => return Err(self.source.error(self.peek().span, format!("too many declarations in {context}"))),
            },
            _ => return Ok(Run::EMPTY),
        };
        let (declares, mark) = (self.peek_at(2 * count - 1).kind == Kind::Declare, self.code.operands.open());
        for _ in 0..count {
            let (name, _separator) = (self.take(), self.take());
            let term = if declares {
                Term::Variable(self.mention(name)? as u32)
            } else if let Some(known) = self.resolve(name) {
                known
            } else {
                self.mention(name).map(|_| Term::Undefined)?
            };
            self.code.operands.push(Operand { term, span: name.span, path_bytes: 0 });
        }
        Ok(self.code.operands.close(mark))
    }

    /// Reads a `|` that follows, too. Stages count from 1.
    fn command(&mut self, context: &str, stage: usize) -> Result<(), Error> {
        let mark = self.code.operands.open();
        let head = self.operand(context)?;
        if stage > 1 && head.path_bytes == 0 && (head.term.is_literal() || matches!(head.term, Term::Dot)) {
            return Err(self.source.error(head.span, format!("non executable command in pipeline stage {stage}")));
        }
        self.code.operands.push(head);
        loop {
            let next = self.peek();
            match next.kind {
                Kind::End | Kind::Close => break,
                Kind::Pipe => {
                    self.take();
                    break;
                }
                _ if next.spaced => self.operand("operand").map(|argument| self.code.operands.push(argument))?,
                _ => return Err(self.unexpected(next, "operand")),
            }
        }
        self.code.commands.push(self.code.operands.close(mark));
        Ok(())
    }

    fn operand(&mut self, context: &str) -> Result<Operand, Error> {
        let first = self.take();
        let term = match first.kind {
            Kind::Fields => {
                return Ok(Operand {
                    term: Term::Dot,
                    span: first.span,
                    path_bytes: first.span.end - first.span.start,
                });
            }
            Kind::Open => {
                let pipeline = self.nested(|parser| parser.pipeline("parenthesized pipeline", Kind::Close))?;
                self.code.groups.push(pipeline);
                Term::Group(self.code.groups.len() as u32 - 1)
            }
            _ => self.term(first, context)?,
        };
        let path = self.peek();
        if path.kind != Kind::Fields || path.spaced {
            return Ok(Operand { term, span: first.span.to(self.last().span), path_bytes: 0 });
        } else if first.kind == Kind::Dot || term.is_literal() {
            let message = format!("unexpected . after term {:?}", self.source.quote(first.span));
            return Err(self.source.error(path.span, message));
        }
        Ok(Operand { term, span: first.span.to(self.take().span), path_bytes: path.span.end - path.span.start })
    }

    fn term(&mut self, token: Token, context: &str) -> Result<Term, Error> {
        let text = self.text(token);
        let complain =
            |complaint: &str| self.source.error(token.span, format!("{complaint} {:?}", self.source.quote(token.span)));
        let constant = match (token.kind, text) {
            (Kind::Dot, _) => return Ok(Term::Dot),
            (Kind::Variable, _) => return self.resolve(token).ok_or_else(|| complain("undefined variable")),
            (Kind::Word, b"nil") => return Ok(Term::Nil),
            (Kind::Word, b"true" | b"false") => Some((text == b"true").into()),
            (Kind::Word, _) => {
                let index = self.functions.find(text).ok_or_else(|| self.not_a_function(token, context))?;
                return Ok(Term::Function(index as u32));
            }
            (Kind::String, _) if text.iter().all(|byte| byte.is_ascii() && *byte != b'\\') => {
                return Ok(Term::Verbatim);
            }
            (Kind::String, _) => literal::string(text).map(Value::from),
            (Kind::RawString, _) if !text.contains(&b'\r') => return Ok(Term::Verbatim),
            (Kind::RawString, _) => literal::raw_string(text).map(Value::from),
            (Kind::Character, _) => literal::character(text).map(Value::Int),
            (Kind::Number, _) => {
                let text = str::from_utf8(text).unwrap_or_default();
                match literal::number(text) {
                    None if literal::overflows(text) => return Ok(Term::Overflow),
                    number => number,
                }
            }
            _ => return Err(self.unexpected(token, context)),
        };
        self.code.constants.push(constant.ok_or_else(|| complain("invalid syntax:"))?);
        Ok(Term::Constant(self.code.constants.len() as u32 - 1))
    }

    fn not_a_function(&self, token: Token, context: &str) -> Error {
        let name = self.source.quote(token.span);
        if KEYWORDS.contains(&name.as_str()) {
            return self.unexpected(token, context);
        }
        self.source.error(token.span, format!("function {name:?} not defined"))
    }
}
