//! The structure of a template: text, control actions and definitions.

use std::rc::Rc;

use foldhash::HashMap;

use super::lexer::{Kind, Lexer, Piece, Token};
use super::{Body, Branch, Choice, Invocation, Node, Parsed, Source, Span, Tree, Variable, literal};
use crate::value::memory::Holding;
use crate::{Error, Functions, Str};

/// How deep control actions and parentheses may nest.
const MAX_DEPTH: usize = 200;
const MAX_TEXT_BYTES: usize = 16 << 20;
/// Names are looked up by a scan, which this keeps short.
const MAX_VARIABLES: usize = 4096;
/// About what the tree takes for one token.
const TOKEN_BYTES: usize = 64;
const MAX_TOKENS: usize = 2_000_000;

pub(crate) fn parse(name: Str, text: Str, functions: &Functions) -> Result<Parsed, Error> {
    let source = Rc::new(Source { name, text, holding: Holding::new(0) });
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
        scope: Scope::new(),
        defined: HashMap::default(),
    };
    let main = parser.tree(None)?;
    parser.define(source.name.clone(), main.clone(), Span::default())?;
    source.holding.resize(parser.token_count * TOKEN_BYTES);
    Ok(Parsed { main, defined: parser.defined.into_iter().collect() })
}

pub(super) struct Parser<'a> {
    pub(super) source: &'a Rc<Source>,
    pub(super) functions: &'a Functions<'a>,
    lexer: Lexer<'a>,
    /// The next token of the current action.
    cursor: usize,
    depth: usize,
    token_count: usize,
    scope: Scope<'a>,
    defined: HashMap<Str, Rc<Tree>>,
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

    pub(super) fn resolve(&self, token: Token) -> Option<Variable> {
        let (name, variables) = (self.text(token), &self.scope.variables);
        let slot = variables.iter().rposition(|(each, live)| *live && *each == name).map(Variable::Slot);
        slot.or_else(|| variables.iter().any(|(each, _)| *each == name).then_some(Variable::Undefined(token.span)))
    }

    /// The whole text, or the body of the `define` or `block` at `opening`.
    fn tree(&mut self, opening: Option<Span>) -> Result<Rc<Tree>, Error> {
        let outer = std::mem::replace(&mut self.scope, Scope::new());
        let body = match (self.body()?, opening) {
            ((body, Stop::Eof), None) => body,
            ((_, Stop::End(at)), None) => return Err(self.source.error(at, "unexpected {{end}}")),
            ((body, stop), _) => self.ended(stop, opening.unwrap_or_default()).map(|()| body)?,
        };
        let slots = std::mem::replace(&mut self.scope, outer).slots;
        Ok(Rc::new(Tree { source: self.source.clone(), body, slots }))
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

    fn define(&mut self, name: Str, tree: Rc<Tree>, at: Span) -> Result<(), Error> {
        if self.defined.get(&name).is_none_or(|old| old.is_blank()) {
            self.defined.insert(name, tree);
        } else if !tree.is_blank() {
            return Err(self.source.error(at, format!("multiple definition of template {name:?}")));
        }
        Ok(())
    }

    fn body(&mut self) -> Result<(Body, Stop), Error> {
        let mut nodes = Vec::new();
        let stop = loop {
            match self.lexer.next()? {
                Piece::Eof => break Stop::Eof,
                Piece::Text(span) => nodes.push(Node::Text(span)),
                Piece::Action => {
                    self.cursor = 0;
                    self.token_count += self.lexer.tokens.len();
                    if self.token_count > MAX_TOKENS {
                        let message = format!("a template may have at most {MAX_TOKENS} tokens");
                        return Err(self.source.error(self.peek().span, message));
                    }
                    if let Some(stop) = self.action(&mut nodes)? {
                        break stop;
                    }
                }
            }
        };
        Ok((nodes.into(), stop))
    }

    fn action(&mut self, nodes: &mut Vec<Node>) -> Result<Option<Stop>, Error> {
        let keyword = self.take();
        let node = match self.text(keyword) {
            b"end" => return self.end_of_action("end").map(|()| Some(Stop::End(keyword.span))),
            b"else" => return Ok(Some(Stop::Else(keyword.span))),
            b"if" => Node::If(self.nested(|parser| parser.choice(keyword, "if"))?),
            b"with" => Node::With(self.nested(|parser| parser.choice(keyword, "with"))?),
            b"range" => self.nested(|parser| parser.range(keyword))?,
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
                Node::Template(Box::new(Invocation { name, data: data.transpose()?, span }))
            }
            b"block" => {
                let name = self.template_name("block clause")?;
                let data = self.pipeline("block clause", Kind::End)?;
                self.definition(name.clone(), keyword)?;
                Node::Template(Box::new(Invocation { name, span: keyword.span.to(data.span), data: Some(data) }))
            }
            _ => {
                self.cursor = 0;
                Node::Action(self.pipeline("command", Kind::End)?)
            }
        };
        nodes.push(node);
        Ok(None)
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
    fn branch(&mut self, context: &str) -> Result<(Branch, Stop), Error> {
        let pipeline = self.pipeline(context, Kind::End)?;
        let (declared, is_loop) = (self.scope.variables.len(), usize::from(context == "range"));
        self.scope.loops += is_loop;
        let (body, stop) = self.body()?;
        self.scope.loops -= is_loop;
        self.scope.variables.iter_mut().skip(declared).for_each(|(_, live)| *live = false);
        Ok((Branch { pipeline, body }, stop))
    }

    fn otherwise(&mut self, stop: Stop, keyword: Token) -> Result<Body, Error> {
        let (body, stop) = match stop {
            Stop::Else(_) => self.end_of_action("else").and_then(|()| self.body())?,
            stop => (Body::default(), stop),
        };
        self.ended(stop, keyword.span).map(|()| body)
    }

    fn choice(&mut self, keyword: Token, context: &str) -> Result<Choice, Error> {
        let declared = self.scope.variables.len();
        let mut branches = Vec::with_capacity(1);
        let otherwise = loop {
            let (branch, stop) = self.branch(context)?;
            branches.push(branch);
            if !matches!(stop, Stop::Else(_)) || self.text(self.peek()) != context.as_bytes() {
                break self.otherwise(stop, keyword)?;
            }
            self.take();
        };
        self.scope.variables.truncate(declared);
        Ok(Choice { branches: branches.into(), otherwise })
    }

    fn range(&mut self, keyword: Token) -> Result<Node, Error> {
        let declared = self.scope.variables.len();
        let (branch, stop) = self.branch("range")?;
        let otherwise = self.otherwise(stop, keyword)?;
        self.scope.variables.truncate(declared);
        Ok(Node::Range(Box::new(branch), otherwise))
    }
}
