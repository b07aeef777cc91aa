//! Template text to a tree in which functions and variables are already resolved.

mod expression;
mod lexer;
pub(crate) mod literal;
mod parser;

use std::rc::Rc;

pub(crate) use lexer::is_letter_or_digit;
pub(crate) use parser::parse;

use crate::value::memory::Holding;
use crate::{Error, ErrorKind, Frame, Str, Value};

/// How much of an expression an error quotes.
const QUOTED_CHARACTERS: usize = 80;

pub(crate) struct Source {
    pub(crate) name: Str,
    pub(crate) text: Str,
    /// Stands for the trees parsed from the text.
    holding: Holding,
}

/// A range of bytes in a source.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

/// What one text holds: its own body, and the templates that it defines.
pub(crate) struct Parsed {
    pub(crate) main: Rc<Tree>,
    pub(crate) defined: Vec<(Str, Rc<Tree>)>,
}

pub(crate) struct Tree {
    pub(crate) source: Rc<Source>,
    pub(crate) body: Body,
    /// How many variables live at once. The first is `$`.
    pub(crate) slots: usize,
}

pub(crate) type Body = Box<[Node]>;

pub(crate) enum Node {
    Text(Span),
    Action(Pipeline),
    /// `if` and its `else if` branches.
    If(Choice),
    With(Choice),
    Range(Box<Branch>, Body),
    Template(Box<Invocation>),
    Break,
    Continue,
}

pub(crate) struct Choice {
    pub(crate) branches: Box<[Branch]>,
    pub(crate) otherwise: Body,
}

pub(crate) struct Branch {
    pub(crate) pipeline: Pipeline,
    pub(crate) body: Body,
}

pub(crate) struct Invocation {
    pub(crate) name: Str,
    pub(crate) data: Option<Pipeline>,
    pub(crate) span: Span,
}

pub(crate) struct Pipeline {
    /// The variables that take the result.
    pub(crate) targets: Box<[Variable]>,
    pub(crate) commands: Box<[Command]>,
    pub(crate) span: Span,
}

pub(crate) struct Command {
    pub(crate) head: Operand,
    pub(crate) arguments: Box<[Operand]>,
    pub(crate) span: Span,
}

/// A term and the `.Fields` after it.
pub(crate) struct Operand {
    pub(crate) term: Term,
    pub(crate) fields: Box<[Str]>,
    pub(crate) span: Span,
}

pub(crate) enum Term {
    Constant(Value),
    /// An integer that only an unsigned type holds, which is an error once evaluated.
    Overflow,
    Dot,
    Variable(Variable),
    /// An index into the engine's functions.
    Function(usize),
    Group(Box<Pipeline>),
}

#[derive(Clone, Copy)]
pub(crate) enum Variable {
    Slot(usize),
    /// A name that Go's parser accepts although nothing has declared it by the time it is evaluated.
    Undefined(Span),
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

impl Source {
    #[inline]
    pub(crate) fn slice(&self, span: Span) -> &[u8] {
        self.text.get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    pub(crate) fn quote(&self, span: Span) -> String {
        let text = String::from_utf8_lossy(self.slice(span));
        let words = text.split_whitespace().flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
        let mut quoted: String = words.take(QUOTED_CHARACTERS + 1).collect();
        if quoted.chars().count() > QUOTED_CHARACTERS {
            quoted.pop();
            quoted.push_str("...");
        }
        quoted
    }

    pub(crate) fn frame(&self, span: Span) -> Frame {
        let before = self.slice(Span { start: 0, end: span.start });
        let line = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        Frame {
            file: self.name.to_string(),
            line: memchr::memchr_iter(b'\n', before).count() + 1,
            column: String::from_utf8_lossy(line).chars().count() + 1,
            expression: self.quote(span),
        }
    }

    #[cold]
    fn error(&self, at: Span, message: impl Into<String>) -> Error {
        Error::of(ErrorKind::Parse, message).at(|| self.frame(Span { start: at.start, end: at.start }))
    }
}

impl Tree {
    /// A blank template does not replace another of its name.
    pub(crate) fn is_blank(&self) -> bool {
        self.body.iter().all(|node| {
            matches!(node, Node::Text(span) if crate::functions::trim_space(self.source.slice(*span)).is_empty())
        })
    }
}
