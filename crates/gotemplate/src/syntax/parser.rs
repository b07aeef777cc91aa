//! The structure of a template: text, control actions and definitions.

use std::rc::Rc;

use foldhash::HashMap;

use super::lexer::{Kind, Lexer, Piece, Token};
use super::{
    Branch, Choice, Code, Control, File, Invocation, Node, Parsed, Run, Source, Span, Template, Term, Tree, literal,
};
use crate::functions::trim_space;
use crate::value::memory::Holding;
use crate::{Error, Functions, Str};

/// How deep control actions and parentheses may nest.
const MAX_DEPTH: usize = 200;
const MAX_TEXT_BYTES: usize = 16 << 20;
/// Names are looked up by a scan, which this keeps short.
const MAX_VARIABLES: usize = 4096;
const MAX_TOKENS: usize = 2_000_000;

pub(crate) fn parse(name: Str, text: Str, functions: &Functions) -> Result<Parsed, Error> {
    let source = Source { name, text };
    if source.text.len() > MAX_TEXT_BYTES {
        return Err(source.error(Span::default(), format!("a template may have at most {MAX_TEXT_BYTES} bytes")));
    }
    let mut parser = Parser {
        source: &source,
        functions,
        lexer: Lexer::new(&source),
        cursor: 0,
        depth: 0,
        token_count: 0,
        code: Code::default(),
        scope: Scope::new(),
        defined: HashMap::default(),
    };
    let main = parser.tree(None)?;
    parser.define(source.name.clone(), main, Span::default())?;
    let Parser { code, defined, .. } = parser;
    let file = Rc::new(File { _holding: Holding::new(code.bytes()), source, code });
    let defined = defined.into_iter().map(|(name, tree)| (name, Template { file: file.clone(), tree })).collect();
    Ok(Parsed { main: Template { file, tree: main }, defined })
}

pub(super) struct Parser<'a> {
    pub(super) source: &'a Source,
    pub(super) code: Code,
    pub(super) functions: &'a Functions<'a>,
    lexer: Lexer<'a>,
    /// The next token of the current action.
    cursor: usize,
    depth: usize,
    token_count: usize,
    scope: Scope<'a>,
    defined: HashMap<Str, Tree>,
}

/// What is visible at a point in one template.
struct Scope<'a> {
    /// A variable's slot is its index. One that is not live may be named, but has no value at this point.
    variables: Vec<(&'a [u8], bool)>,
    slots: usize,
    loops: usize,
}

impl Scope<'_> {
    fn new() -> Self {
        Self { variables: vec![(b"$", true)], slots: 1, loops: 0 }
    }
}

/// What ended a list of nodes.
enum Stop {
    Eof,
    End(Span),
    /// The rest of the action is still to be read.
    Else(Span),
}

impl<'a> Parser<'a> {
    pub(super) fn peek_at(&self, ahead: usize) -> Token {
        let end = Token { kind: Kind::End, span: self.lexer.here(), spaced: false };
        self.lexer.tokens.get(self.cursor + ahead).copied().unwrap_or(end)
    }

    pub(super) fn peek(&self) -> Token {
        self.peek_at(0)
    }

    /// The token that was just taken.
    pub(super) fn last(&self) -> Token {
        self.lexer.tokens.get(self.cursor.wrapping_sub(1)).copied().unwrap_or_else(|| self.peek())
    }

    pub(super) fn take(&mut self) -> Token {
        let token = self.peek();
        self.cursor += 1;
        token
    }

    pub(super) fn text(&self, token: Token) -> &'a [u8] {
        self.source.slice(token.span)
    }

    pub(super) fn unexpected(&self, token: Token, context: &str) -> Error {
        let what = if token.kind == Kind::End { "}}".into() } else { self.source.quote(token.span) };
        self.source.error(token.span, format!("unexpected {what:?} in {context}"))
    }

    fn end_of_action(&mut self, context: &str) -> Result<(), Error> {
        let token = self.take();
        if token.kind == Kind::End { Ok(()) } else { Err(self.unexpected(token, context)) }
    }

    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            let message = format!("actions and parentheses nest more than {MAX_DEPTH} levels deep");
            return Err(self.source.error(self.peek().span, message));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Makes a name known to the parser and returns its slot, which `bring_to_life` makes the name stand for.
    pub(super) fn mention(&mut self, name: Token) -> Result<usize, Error> {
        if self.scope.variables.len() == MAX_VARIABLES {
            return Err(self.source.error(name.span, format!("more than {MAX_VARIABLES} variables are in scope")));
        }
        self.scope.variables.push((self.text(name), false));
        self.scope.slots = self.scope.slots.max(self.scope.variables.len());
        Ok(self.scope.variables.len() - 1)
    }

    pub(super) fn bring_to_life(&mut self, slot: usize) {
        if let Some((_, live)) = self.scope.variables.get_mut(slot) {
            *live = true;
        }
    }

    pub(super) fn resolve(&self, token: Token) -> Option<Term> {
        let (name, variables) = (self.text(token), &self.scope.variables);
        match variables.iter().rposition(|(each, live)| *live && *each == name) {
            Some(slot) => Some(Term::Variable(slot as u32)),
            None => variables.iter().any(|(each, _)| *each == name).then_some(Term::Undefined),
        }
    }

    /// The whole text, or the body of the `define` or `block` at `opening`.
    fn tree(&mut self, opening: Option<Span>) -> Result<Tree, Error> {
        let outer = std::mem::replace(&mut self.scope, Scope::new());
        let body = match (self.body()?, opening) {
            ((body, Stop::Eof), None) => body,
            ((_, Stop::End(at)), None) => return Err(self.source.error(at, "unexpected {{end}}")),
            ((body, stop), _) => self.ended(stop, opening.unwrap_or_default()).map(|()| body)?,
        };
        let slots = std::mem::replace(&mut self.scope, outer).slots;
        let is_space =
            |node: &Node| matches!(node, Node::Text(span) if trim_space(self.source.slice(*span)).is_empty());
        Ok(Tree { body, slots, is_blank: self.code.nodes[body].iter().all(is_space) })
    }

    fn ended(&self, stop: Stop, opening: Span) -> Result<(), Error> {
        match stop {
            Stop::End(_) => Ok(()),
            Stop::Else(at) => Err(self.source.error(at, "unexpected {{else}}")),
            Stop::Eof => {
                let message = format!("unexpected EOF: this {} has no {{{{end}}}}", self.source.quote(opening));
                Err(self.source.error(opening, message))
            }
        }
    }

    fn define(&mut self, name: Str, tree: Tree, at: Span) -> Result<(), Error> {
        if self.defined.get(&name).is_none_or(|old| old.is_blank) {
            self.defined.insert(name, tree);
        } else if !tree.is_blank {
            return Err(self.source.error(at, format!("multiple definition of template {name:?}")));
        }
        Ok(())
    }

    fn body(&mut self) -> Result<(Run<Node>, Stop), Error> {
        let mark = self.code.nodes.open();
        let stop = loop {
            match self.lexer.next()? {
                Piece::Eof => break Stop::Eof,
                Piece::Text(span) => self.code.nodes.push(Node::Text(span)),
                Piece::Action => {
                    self.cursor = 0;
                    self.token_count += self.lexer.tokens.len();
                    if self.token_count > MAX_TOKENS {
                        let message = format!("a template may have at most {MAX_TOKENS} tokens");
                        return Err(self.source.error(self.peek().span, message));
                    }
                    if let Some(stop) = self.action()? {
                        break stop;
                    }
                }
            }
        };
        Ok((self.code.nodes.close(mark), stop))
    }

    fn action(&mut self) -> Result<Option<Stop>, Error> {
        let keyword = self.take();
        let node = match self.text(keyword) {
            b"end" => return self.end_of_action("end").map(|()| Some(Stop::End(keyword.span))),
            b"else" => return Ok(Some(Stop::Else(keyword.span))),
            b"if" => self.nested(|parser| parser.control(keyword, Control::If, "if"))?,
            b"with" => self.nested(|parser| parser.control(keyword, Control::With, "with"))?,
            b"range" => self.nested(|parser| parser.control(keyword, Control::Range, "range"))?,
            b"break" => self.jump(keyword, "{{break}}").map(|()| Node::Break)?,
            b"continue" => self.jump(keyword, "{{continue}}").map(|()| Node::Continue)?,
            b"define" if self.depth == 0 => {
                let name = self.template_name("define clause")?;
                self.end_of_action("define clause")?;
                return self.definition(name, keyword).map(|()| None);
            }
            b"template" => {
                let name = self.template_name("template clause")?;
                let span = keyword.span.to(self.last().span);
                let data = (self.peek().kind != Kind::End).then(|| self.pipeline("template clause", Kind::End));
                self.invocation(Invocation { name, data: data.transpose()?, span })
            }
            b"block" => {
                let name = self.template_name("block clause")?;
                let span = keyword.span.to(self.last().span);
                let data = Some(self.pipeline("block clause", Kind::End)?);
                self.definition(name.clone(), keyword)?;
                self.invocation(Invocation { name, data, span })
            }
            _ => {
                self.cursor = 0;
                Node::Action(self.pipeline("command", Kind::End)?)
            }
        };
        self.code.nodes.push(node);
        Ok(None)
    }

    fn invocation(&mut self, invocation: Invocation) -> Node {
        self.code.invocations.push(invocation);
        Node::Template(self.code.invocations.len() as u32 - 1)
    }

    fn definition(&mut self, name: Str, keyword: Token) -> Result<(), Error> {
        let tree = self.nested(|parser| parser.tree(Some(keyword.span)))?;
        self.define(name, tree, keyword.span)
    }

    fn template_name(&mut self, context: &str) -> Result<Str, Error> {
        let token = self.take();
        let name = match token.kind {
            Kind::String => literal::string(self.text(token)),
            Kind::RawString => literal::raw_string(self.text(token)),
            _ => None,
        };
        name.ok_or_else(|| self.unexpected(token, context))
    }

    fn jump(&mut self, keyword: Token, context: &str) -> Result<(), Error> {
        if self.scope.loops == 0 {
            return Err(self.source.error(keyword.span, format!("{context} outside {{{{range}}}}")));
        }
        self.end_of_action(context)
    }

    /// Go lets an `else` name the variables of the branch before it, which have no value there.
    fn branch(&mut self, control: Control, context: &str) -> Result<Stop, Error> {
        let pipeline = self.pipeline(context, Kind::End)?;
        let (declared, is_loop) = (self.scope.variables.len(), usize::from(control == Control::Range));
        self.scope.loops += is_loop;
        let (body, stop) = self.body()?;
        self.scope.loops -= is_loop;
        self.scope.variables.iter_mut().skip(declared).for_each(|(_, live)| *live = false);
        self.code.branches.push(Branch { pipeline, body });
        Ok(stop)
    }

    fn control(&mut self, keyword: Token, control: Control, context: &str) -> Result<Node, Error> {
        let (declared, mark) = (self.scope.variables.len(), self.code.branches.open());
        let (otherwise, stop) = loop {
            match self.branch(control, context)? {
                Stop::Else(_) if control != Control::Range && self.text(self.peek()) == context.as_bytes() => {
                    self.take()
                }
                Stop::Else(_) => break self.end_of_action("else").and_then(|()| self.body())?,
                stop => break (Run::EMPTY, stop),
            };
        };
        self.ended(stop, keyword.span)?;
        self.scope.variables.truncate(declared);
        Ok(Node::Control(control, Choice { branches: self.code.branches.close(mark), otherwise }))
    }
}
