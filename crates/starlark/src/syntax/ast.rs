//! The tree. Runs of operators and of suffixes are lists, so it is only as deep as the text is nested.

use std::rc::Rc;

use crate::{Frame, Str, Value};

pub(crate) const TOP_LEVEL: &str = "<toplevel>";

pub(crate) struct Origin {
    pub(super) file: Rc<str>,
    pub(super) lines: Box<[u32]>,
}

impl Origin {
    pub(crate) fn frame(&self, line: u32, function: Rc<str>) -> Frame {
        let mapped = self.lines.get((line as usize).saturating_sub(1)).or(self.lines.last());
        Frame { file: self.file.clone(), line: mapped.copied().unwrap_or(line), function }
    }
}

/// A slot of a module.
pub(crate) struct Global {
    pub(crate) name: Rc<str>,
    pub(crate) kind: GlobalKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum GlobalKind {
    Assigned,
    Loaded,
    Predeclared,
    Universal,
}

#[derive(Clone, Copy)]
pub(crate) enum Slot {
    Local(usize),
    Global(usize),
}

pub(crate) struct Name {
    pub(crate) text: Rc<str>,
    pub(crate) line: u32,
    pub(crate) slot: Slot,
}

/// A function, or the top level of a file. Its locals start with its parameters, then `*args`, then `**kwargs`.
pub(crate) struct Definition {
    pub(crate) name: Rc<str>,
    pub(crate) origin: Rc<Origin>,
    pub(crate) line: u32,
    pub(crate) signature: Signature,
    pub(crate) body: Vec<Statement>,
    pub(crate) locals: usize,
    pub(crate) captures: Vec<Capture>,
    /// The module's slots of the `enter` and `leave` hooks.
    pub(crate) hooks: Option<(usize, usize)>,
}

#[derive(Default)]
pub(crate) struct Signature {
    pub(crate) parameters: Vec<Parameter>,
    /// How many of the parameters may be given by position.
    pub(crate) positional: usize,
    pub(crate) rest: Option<Rc<str>>,
    pub(crate) keywords: Option<Rc<str>>,
}

pub(crate) struct Parameter {
    pub(crate) name: Rc<str>,
    pub(crate) default: Option<Expression>,
}

/// A local that a function shares with the one around it.
pub(crate) struct Capture {
    pub(crate) outer: usize,
    pub(crate) inner: usize,
}

pub(crate) struct Statement {
    pub(crate) line: u32,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Evaluate(Expression),
    Assign(Target, Expression),
    Update(Target, Operator, Expression),
    Define(Name, Rc<Definition>),
    If(Vec<(Expression, Vec<Statement>)>, Vec<Statement>),
    For(Target, Expression, Vec<Statement>),
    While(Expression, Vec<Statement>),
    Return(Option<Expression>),
    Break,
    Continue,
    /// The module, and each local name with the name that the module gives it.
    Load(String, Vec<(Name, String)>),
}

pub(crate) enum Target {
    Name(Name),
    Index(Expression, Expression),
    Attribute(Expression, Rc<str>),
    Unpack(Vec<Target>),
}

pub(crate) enum Expression {
    Constant(Value),
    Name(Name),
    List(Vec<Expression>),
    Tuple(Vec<Expression>),
    Dict(Vec<(Expression, Expression)>),
    Comprehension(Box<Comprehension>),
    Lambda(Rc<Definition>),
    /// The condition, then the results for true and false.
    Conditional(Box<[Expression; 3]>),
    Not(Box<Expression>),
    Unary(Sign, Box<Expression>, u32),
    /// Applied from left to right, each with its line.
    Operations(Box<Expression>, Vec<(Operator, Expression, u32)>),
    Suffixed(Box<Expression>, Vec<(Suffix, u32)>),
}

pub(crate) struct Comprehension {
    /// Present for a dictionary.
    pub(crate) key: Option<Expression>,
    pub(crate) value: Expression,
    pub(crate) clauses: Vec<Clause>,
}

pub(crate) enum Clause {
    For(Target, Expression),
    If(Expression),
}

pub(crate) enum Suffix {
    Attribute(Rc<str>),
    Index(Expression),
    Slice(Box<[Expression; 3]>),
    Call(Arguments),
}

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) positional: Vec<Expression>,
    pub(crate) named: Vec<(Str, Expression)>,
    pub(crate) rest: Option<Box<Expression>>,
    pub(crate) keywords: Option<Box<Expression>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    Plus,
    Minus,
    Invert,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    In,
    NotIn,
    BitOr,
    BitXor,
    BitAnd,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
}

/// How tightly the prefix `not` binds, and the comparisons, which do not associate.
pub(super) const NOT: u8 = 2;
pub(super) const COMPARISON: u8 = 3;

const OPERATORS: [(&str, Operator, u8); 21] = [
    ("or", Operator::Or, 0),
    ("and", Operator::And, 1),
    ("==", Operator::Equal, COMPARISON),
    ("!=", Operator::NotEqual, COMPARISON),
    ("<", Operator::Less, COMPARISON),
    (">", Operator::Greater, COMPARISON),
    ("<=", Operator::LessOrEqual, COMPARISON),
    (">=", Operator::GreaterOrEqual, COMPARISON),
    ("in", Operator::In, COMPARISON),
    ("not", Operator::NotIn, COMPARISON),
    ("|", Operator::BitOr, 4),
    ("^", Operator::BitXor, 5),
    ("&", Operator::BitAnd, 6),
    ("<<", Operator::ShiftLeft, 7),
    (">>", Operator::ShiftRight, 7),
    ("+", Operator::Add, 8),
    ("-", Operator::Subtract, 8),
    ("*", Operator::Multiply, 9),
    ("/", Operator::Divide, 9),
    ("//", Operator::FloorDivide, 9),
    ("%", Operator::Remainder, 9),
];

impl Operator {
    /// The operator that starts with `symbol`, and how tightly it binds.
    pub(super) fn of(symbol: &str) -> Option<(Self, u8)> {
        OPERATORS.iter().find(|entry| entry.0 == symbol).map(|entry| (entry.1, entry.2))
    }

    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::NotIn => "not in",
            _ => OPERATORS.iter().find(|entry| entry.1 == self).map_or("", |entry| entry.0),
        }
    }
}
