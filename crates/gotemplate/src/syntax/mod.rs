//! Template text to a tree in which functions and variables are already resolved.

mod arena;
mod expression;
mod lexer;
pub(crate) mod literal;
mod parser;

use std::rc::Rc;

use arena::Arena;
pub(crate) use arena::Run;
pub(crate) use parser::parse;

use crate::value::memory::Holding;
use crate::{Error, ErrorKind, Frame, Str, Value};

/// How much of an expression an error quotes.
const QUOTED_CHARACTERS: usize = 80;

pub(crate) struct Source {
    pub(crate) name: Str,
    pub(crate) text: Str,
}

/// A range of bytes in a source.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

/// What one text holds: its own body, and the templates that it defines.
pub(crate) struct Parsed {
    pub(crate) main: Template,
    pub(crate) defined: Vec<(Str, Template)>,
}

#[derive(Clone)]
pub(crate) struct Template {
    pub(crate) file: Rc<File>,
    pub(crate) tree: Tree,
}

pub(crate) struct File {
    pub(crate) source: Source,
    pub(crate) code: Code,
    _holding: Holding,
}

/// The parts of all trees of one text.
#[derive(Default)]
pub(crate) struct Code {
    pub(crate) nodes: Arena<Node>,
    pub(crate) branches: Arena<Branch>,
    pub(crate) commands: Arena<Command>,
    pub(crate) operands: Arena<Operand>,
    pub(crate) groups: Vec<Pipeline>,
    pub(crate) constants: Vec<Value>,
    pub(crate) invocations: Vec<Invocation>,
}

#[derive(Clone, Copy)]
pub(crate) struct Tree {
    pub(crate) body: Run<Node>,
    /// How many variables live at once. The first is `$`.
    pub(crate) slots: usize,
    /// A blank template does not replace another of its name.
    pub(crate) is_blank: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Node {
    Text(Span),
    Action(Pipeline),
    Control(Control, Choice),
    /// An index into `Code::invocations`.
    Template(u32),
    Break,
    Continue,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Control {
    If,
    With,
    Range,
}

/// A control action's first branch and its `else if` or `else with` branches, then its `else`.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) branches: Run<Branch>,
    pub(crate) otherwise: Run<Node>,
}

#[derive(Clone, Copy)]
pub(crate) struct Branch {
    pub(crate) pipeline: Pipeline,
    pub(crate) body: Run<Node>,
}

pub(crate) struct Invocation {
    pub(crate) name: Str,
    pub(crate) data: Option<Pipeline>,
    pub(crate) span: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Pipeline {
    /// The variables that take the result.
    pub(crate) targets: Run<Operand>,
    pub(crate) commands: Run<Command>,
}

/// What is called, then its arguments; never empty.
pub(crate) type Command = Run<Operand>;

/// A term and the `.Fields` after it.
#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub(crate) term: Term,
    pub(crate) span: Span,
    /// How many bytes at the end of the span are fields.
    path_bytes: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Term {
    Nil,
    /// A string literal that is just what stands between its quotes.
    Verbatim,
    /// An index into `Code::constants`.
    Constant(u32),
    /// An integer that only an unsigned type holds, which is an error once evaluated.
    Overflow,
    Dot,
    /// Its slot.
    Variable(u32),
    /// A variable that Go's parser accepts although nothing has declared it by the time it is evaluated.
    Undefined,
    /// An index into the engine's functions.
    Function(u32),
    /// An index into `Code::groups`.
    Group(u32),
}

impl Term {
    pub(crate) fn is_literal(self) -> bool {
        matches!(self, Self::Nil | Self::Verbatim | Self::Constant(_) | Self::Overflow)
    }
}

impl Operand {
    /// `.a.b`, or nothing.
    pub(crate) fn path(&self) -> Span {
        Span { start: self.span.end - self.path_bytes, end: self.span.end }
    }
}

impl Code {
    pub(crate) fn span(&self, commands: &[Command]) -> Span {
        let first = commands.first().and_then(|command| self.operands[*command].first());
        let last = commands.last().and_then(|command| self.operands[*command].last());
        first.zip(last).map_or_else(Span::default, |(first, last)| first.span.to(last.span))
    }

    fn bytes(&self) -> usize {
        let arenas = self.nodes.bytes() + self.branches.bytes() + self.commands.bytes() + self.operands.bytes();
        arenas + size_of_val(&*self.groups) + size_of_val(&*self.constants) + size_of_val(&*self.invocations)
    }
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
