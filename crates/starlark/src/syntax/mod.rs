//! From source text to a tree in which every name has its slot.

pub(crate) mod ast;
mod expressions;
mod lexer;
mod parser;
mod resolve;

use std::rc::Rc;

use self::ast::{Definition, Global, Origin};
use crate::{Error, Held, Result};

/// What to compile.
#[derive(Default)]
pub struct Source<'a> {
    pub file: &'a str,
    pub text: &'a str,
    /// For generated text, the line in `file` that each line stands for. Otherwise empty.
    pub lines: &'a [u32],
    /// The names that [`Thread::run`](crate::Thread::run) will be given.
    pub predeclared: &'a [&'a str],
    pub hooks: Option<Hooks<'a>>,
}

/// Lets a template collect what a function emits.
///
/// A `def` whose own body mentions one of `markers` calls `enter` with its line in the text, and returns what `leave`
/// makes of its result, which is no argument if it gave none. Both are predeclared. An error skips `leave`.
#[derive(Clone, Copy)]
pub struct Hooks<'a> {
    pub markers: &'a [&'a str],
    pub enter: &'a str,
    pub leave: &'a str,
}

/// A compiled file.
#[derive(Clone)]
pub struct Program(pub(crate) Rc<Compiled>);

pub(crate) struct Compiled {
    pub(crate) top_level: Rc<Definition>,
    pub(crate) globals: Vec<Global>,
    _held: Held,
}

/// An error, and its line in the text.
struct Fault(Error, u32);

impl Fault {
    fn new(line: u32, message: impl Into<String>) -> Self {
        Self(Error::new(message), line)
    }
}

impl Program {
    pub fn compile(source: &Source<'_>) -> Result<Self> {
        let origin = Rc::new(Origin { file: source.file.into(), lines: source.lines.into() });
        let compile = || {
            let text = unindented(source.text);
            let mut held = Held::new(text.len());
            let mut top_level = parser::parse(lexer::tokens(&text, &mut held)?, &origin)?;
            let globals = resolve::resolve(&mut top_level, source, &mut held)?;
            Ok(Self(Rc::new(Compiled { top_level: Rc::new(top_level), globals, _held: held })))
        };
        compile().map_err(|Fault(error, line)| error.at(origin.frame(line, ast::TOP_LEVEL.into())))
    }
}

/// ytt drops the indentation of every line but a continuation, inside a long string too.
fn unindented(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 1);
    for line in text.split('\n') {
        out.push_str(if out.ends_with("\\\n") { line } else { line.trim_start() });
        out.push('\n');
    }
    out.pop();
    if out.contains('\r') { out.replace("\r\n", "\n").replace('\r', "\n") } else { out }
}
