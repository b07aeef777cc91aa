//! Statements, and the parser's means.

use std::rc::Rc;

use super::Fault;
use super::ast::{
    Action, Definition, Expression, Name, Operator, Origin, Parameter, Signature, Slot, Statement, Suffix, TOP_LEVEL,
    Target,
};
use super::lexer::Token;
use crate::{Error, check_stack};

/// Blocks, brackets and prefix operators that are open at once.
const MAX_NESTING: usize = 200;
const MAX_PARAMETERS: usize = 255;

pub(super) type Parsed<T> = Result<T, Fault>;

pub(super) struct Parser<'a> {
    pub(super) token: Token<'a>,
    pub(super) line: u32,
    rest: std::vec::IntoIter<(Token<'a>, u32)>,
    origin: &'a Rc<Origin>,
    depth: usize,
}

pub(super) fn parse<'a>(tokens: Vec<(Token<'a>, u32)>, origin: &'a Rc<Origin>) -> Parsed<Definition> {
    let mut parser = Parser { token: Token::Newline, line: 1, rest: tokens.into_iter(), origin, depth: 0 };
    let body = parser.statements()?;
    match parser.token {
        Token::EndOfFile => Ok(parser.definition(TOP_LEVEL.into(), 1, Signature::default(), body)),
        _ => Err(parser.fault(format!("unexpected {}: no block is open", parser.token))),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn advance(&mut self) -> Token<'a> {
        let (next, line) = self.rest.next().unwrap_or((Token::EndOfFile, self.line));
        self.line = line;
        std::mem::replace(&mut self.token, next)
    }

    pub(super) fn is(&self, symbol: &str) -> bool {
        matches!(self.token, Token::Symbol(found) if found == symbol)
    }

    pub(super) fn next_is(&self, symbol: &str) -> bool {
        matches!(self.rest.as_slice().first(), Some((Token::Symbol(found), _)) if *found == symbol)
    }

    pub(super) fn accept(&mut self, symbol: &str) -> bool {
        let found = self.is(symbol);
        if found {
            self.advance();
        }
        found
    }

    pub(super) fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.accept(symbol) { Ok(()) } else { Err(self.unexpected(&format!("'{symbol}'"))) }
    }

    pub(super) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::new(self.line, message)
    }

    pub(super) fn unexpected(&self, wanted: &str) -> Fault {
        self.fault(format!("got {}, want {wanted}", self.token))
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            let message = format!("blocks and brackets are nested more than {MAX_NESTING} deep");
            return Err(Fault(Error::limit(message), self.line));
        }
        check_stack().map_err(|error| Fault(error, self.line))?;
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Items between commas, up to and including `closing`.
    pub(super) fn separated(&mut self, closing: &str, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        while !self.is(closing) {
            item(self)?;
            if !self.accept(",") {
                break;
            }
        }
        self.expect(closing)
    }

    pub(super) fn name(&mut self) -> Parsed<Name> {
        let Token::Name(text) = self.token else { return Err(self.unexpected("an identifier")) };
        let name = Name { text: text.into(), line: self.line, slot: Slot::Local(0) };
        self.advance();
        Ok(name)
    }

    fn at_end_of_line(&self) -> bool {
        matches!(self.token, Token::Newline | Token::EndOfFile)
    }

    /// Up to the word that closes a block, or the end of the file.
    fn statements(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        loop {
            let line = self.line;
            match self.token {
                Token::EndOfFile | Token::Symbol("end" | "elif" | "else") => return Ok(statements),
                Token::Newline => drop(self.advance()),
                Token::Symbol(word @ ("def" | "if" | "for" | "while")) => {
                    self.advance();
                    statements.push(Statement { line, action: self.nested(|parser| parser.compound(word, line))? });
                }
                _ => self.simple_statements(&mut statements)?,
            }
        }
    }

    fn compound(&mut self, word: &str, line: u32) -> Parsed<Action> {
        Ok(match word {
            "def" => {
                let name = self.name()?;
                self.expect("(")?;
                let (signature, body) = (self.signature(")")?, self.block(line)?);
                let definition = self.definition(name.text.clone(), line, signature, body);
                Action::Define(name, Rc::new(definition))
            }
            "for" => Action::For(self.loop_target()?, self.expressions()?, self.block(line)?),
            "while" => Action::While(self.expression()?, self.block(line)?),
            _ => self.branches(line)?,
        })
    }

    fn branches(&mut self, line: u32) -> Parsed<Action> {
        let mut branches = Vec::new();
        loop {
            let condition = self.expression()?;
            let (body, is_open) = self.open_block()?;
            branches.push((condition, body));
            if is_open && self.accept("else") {
                return Ok(Action::If(branches, self.block(line)?));
            }
            if !(is_open && self.accept("elif")) {
                return self.close_block(is_open, line).map(|()| Action::If(branches, Vec::new()));
            }
        }
    }

    /// A colon and what follows, and whether that needs closing: a block on the colon's line does not.
    fn open_block(&mut self) -> Parsed<(Vec<Statement>, bool)> {
        self.expect(":")?;
        if self.at_end_of_line() {
            return Ok((self.statements()?, true));
        }
        let mut statements = Vec::new();
        self.simple_statements(&mut statements)?;
        Ok((statements, false))
    }

    fn close_block(&mut self, is_open: bool, line: u32) -> Parsed<()> {
        match self.token {
            _ if !is_open => Ok(()),
            Token::EndOfFile => Err(Fault::new(line, "this block is never closed; add the missing `end`")),
            _ => self.expect("end"),
        }
    }

    fn block(&mut self, line: u32) -> Parsed<Vec<Statement>> {
        let (body, is_open) = self.open_block()?;
        self.close_block(is_open, line).map(|()| body)
    }

    pub(super) fn definition(
        &self,
        name: Rc<str>,
        line: u32,
        signature: Signature,
        body: Vec<Statement>,
    ) -> Definition {
        let origin = self.origin.clone();
        Definition { name, origin, line, signature, body, locals: 0, captures: Vec::new(), hooks: None }
    }

    pub(super) fn signature(&mut self, closing: &str) -> Parsed<Signature> {
        let (mut signature, mut starred) = (Signature::default(), false);
        self.separated(closing, |parser| {
            if let Some(keywords) = &signature.keywords {
                return Err(parser.fault(format!("no parameter may follow **{keywords}")));
            } else if signature.parameters.len() == MAX_PARAMETERS {
                return Err(parser.fault(format!("a function has at most {MAX_PARAMETERS} parameters")));
            } else if parser.accept("**") {
                signature.keywords = Some(parser.name()?.text);
            } else if parser.accept("*") {
                if std::mem::replace(&mut starred, true) {
                    return Err(parser.fault("multiple * parameters not allowed"));
                }
                if let Token::Name(_) = parser.token {
                    signature.rest = Some(parser.name()?.text);
                }
            } else {
                let name = parser.name()?.text;
                let default = parser.accept("=").then(|| parser.expression()).transpose()?;
                if !starred && default.is_none() && signature.parameters.last().is_some_and(|it| it.default.is_some()) {
                    return Err(parser.fault("required parameter may not follow optional"));
                }
                signature.parameters.push(Parameter { name, default });
                signature.positional += usize::from(!starred);
            }
            Ok(())
        })?;
        if starred && signature.rest.is_none() && signature.positional == signature.parameters.len() {
            return Err(self.fault("bare * must be followed by keyword-only parameters"));
        }
        Ok(signature)
    }

    fn simple_statements(&mut self, statements: &mut Vec<Statement>) -> Parsed<()> {
        loop {
            statements.push(Statement { line: self.line, action: self.simple_statement()? });
            let separated = self.accept(";");
            if self.at_end_of_line() {
                return Ok(());
            } else if !separated {
                return Err(self.unexpected("newline"));
            }
        }
    }

    fn simple_statement(&mut self) -> Parsed<Action> {
        if self.accept("return") {
            let has_value = !self.at_end_of_line() && !self.is(";");
            return Ok(Action::Return(has_value.then(|| self.expressions()).transpose()?));
        } else if self.accept("break") {
            return Ok(Action::Break);
        } else if self.accept("continue") {
            return Ok(Action::Continue);
        } else if self.accept("load") {
            return self.load();
        }
        let left = self.expressions()?;
        if self.accept("=") {
            return Ok(Action::Assign(self.target(left)?, self.expressions()?));
        }
        let Token::Symbol(symbol) = self.token else { return Ok(Action::Evaluate(left)) };
        let Some((operator, _)) = symbol.strip_suffix('=').and_then(Operator::of) else {
            return Ok(Action::Evaluate(left));
        };
        self.advance();
        match self.target(left)? {
            Target::Unpack(_) => Err(self.fault("can't use a list or tuple in augmented assignment")),
            target => Ok(Action::Update(target, operator, self.expressions()?)),
        }
    }

    /// What a `for` assigns, and the `in` after it.
    pub(super) fn loop_target(&mut self) -> Parsed<Target> {
        let mut targets = vec![self.operand()?];
        while self.accept(",") {
            targets.push(self.operand()?);
        }
        self.expect("in")?;
        self.target(if targets.len() == 1 { targets.remove(0) } else { Expression::Tuple(targets) })
    }

    fn target(&self, expression: Expression) -> Parsed<Target> {
        match expression {
            Expression::Name(name) => return Ok(Target::Name(name)),
            Expression::List(items) | Expression::Tuple(items) if !items.is_empty() => {
                return items.into_iter().map(|item| self.target(item)).collect::<Parsed<_>>().map(Target::Unpack);
            }
            Expression::Suffixed(base, mut suffixes) => match suffixes.pop() {
                Some((Suffix::Index(index), _)) => {
                    return Ok(Target::Index(Expression::Suffixed(base, suffixes), index));
                }
                Some((Suffix::Attribute(name), _)) => {
                    return Ok(Target::Attribute(Expression::Suffixed(base, suffixes), name));
                }
                _ => {}
            },
            _ => {}
        }
        Err(self.fault("can't assign to this: want a name, an element, or a list of those"))
    }

    fn load(&mut self) -> Parsed<Action> {
        self.expect("(")?;
        let module = self.string()?;
        let mut names = Vec::new();
        if !self.accept(",") || self.is(")") {
            return Err(self.fault("load statement must import at least 1 symbol"));
        }
        self.separated(")", |parser| {
            let alias = parser.next_is("=").then(|| parser.name()).transpose()?;
            parser.accept("=");
            let (line, original) = (parser.line, parser.string()?);
            if original.is_empty() || original.starts_with('_') {
                return Err(parser.fault(format!("load: names with leading underscores are not exported: {original}")));
            }
            names
                .push((alias.unwrap_or(Name { text: original.as_str().into(), line, slot: Slot::Local(0) }), original));
            Ok(())
        })?;
        Ok(Action::Load(module, names))
    }

    fn string(&mut self) -> Parsed<String> {
        let text = if let Token::Literal(value) = &self.token { value.as_str().map(str::to_owned) } else { None };
        text.ok_or_else(|| self.unexpected("a string literal")).inspect(|_| drop(self.advance()))
    }
}
