use std::rc::Rc;

use super::ast::{
    Action, Arguments, COMPARISON, Clause, Comprehension, Expression, NOT, Operator, Sign, Statement, Suffix,
};
use super::lexer::Token;
use super::parser::{Parsed, Parser};
use crate::{Str, Value};

const MAX_KEYWORDS: usize = 255;

impl Parser<'_> {
    /// One expression, or a tuple without parentheses.
    pub(super) fn expressions(&mut self) -> Parsed<Expression> {
        let first = self.expression()?;
        if !self.is(",") {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.accept(",") {
            items.push(self.expression()?);
        }
        Ok(Expression::Tuple(items))
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        self.nested(|parser| {
            if parser.is("lambda") {
                return parser.lambda(Self::expression);
            }
            let value = parser.operations(0)?;
            if !parser.accept("if") {
                return Ok(value);
            }
            let condition = parser.operations(0)?;
            if !parser.accept("else") {
                return Err(parser.fault("conditional expression without else clause"));
            }
            Ok(Expression::Conditional(Box::new([condition, value, parser.expression()?])))
        })
    }

    /// In a comprehension an `if` starts the next clause.
    fn unconditional(&mut self) -> Parsed<Expression> {
        self.nested(
            |parser| if parser.is("lambda") { parser.lambda(Self::unconditional) } else { parser.operations(0) },
        )
    }

    fn lambda(&mut self, body: fn(&mut Self) -> Parsed<Expression>) -> Parsed<Expression> {
        let line = self.line;
        self.advance();
        let signature = self.signature(":")?;
        let body = vec![Statement { line, action: Action::Return(Some(body(self)?)) }];
        Ok(Expression::Lambda(Rc::new(self.definition("lambda".into(), line, signature, body))))
    }

    /// An expression whose operators bind at least as tightly as `weakest`.
    fn operations(&mut self, weakest: u8) -> Parsed<Expression> {
        let first = match weakest <= NOT && self.accept("not") {
            true => Expression::Not(Box::new(self.nested(|parser| parser.operations(NOT))?)),
            false => self.operand()?,
        };
        let (mut rest, mut previous) = (Vec::new(), None);
        while let Token::Symbol(symbol) = self.token
            && let Some((operator, strength)) = Operator::of(symbol).filter(|(_, strength)| *strength >= weakest)
        {
            if previous.replace(strength) == Some(COMPARISON) && strength == COMPARISON {
                return Err(self.fault(format!("{symbol} does not associate with a comparison; use parentheses")));
            }
            let line = self.line;
            self.advance();
            if operator == Operator::NotIn {
                self.expect("in")?;
            }
            rest.push((operator, self.operations(strength + 1)?, line));
        }
        Ok(if rest.is_empty() { first } else { Expression::Operations(Box::new(first), rest) })
    }

    pub(super) fn operand(&mut self) -> Parsed<Expression> {
        let base = self.primary()?;
        let mut suffixes = Vec::new();
        while let Token::Symbol(symbol @ ("." | "[" | "(")) = self.token {
            let line = self.line;
            self.advance();
            let suffix = match symbol {
                "." => Suffix::Attribute(self.name()?.text),
                "[" => self.subscript()?,
                _ => Suffix::Call(self.arguments()?),
            };
            suffixes.push((suffix, line));
        }
        suffixes.shrink_to_fit();
        Ok(if suffixes.is_empty() { base } else { Expression::Suffixed(Box::new(base), suffixes) })
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let line = self.line;
        let sign = match &self.token {
            Token::Name(_) => return self.name().map(Expression::Name),
            Token::Literal(value) => {
                let constant = Expression::Constant(value.clone());
                self.advance();
                return Ok(constant);
            }
            Token::Symbol("(") => return self.parenthesized(),
            Token::Symbol("[") => return self.list(),
            Token::Symbol("{") => return self.dict(),
            Token::Symbol("+") => Sign::Plus,
            Token::Symbol("-") => Sign::Minus,
            Token::Symbol("~") => Sign::Invert,
            _ => return Err(self.unexpected("primary expression")),
        };
        self.advance();
        Ok(Expression::Unary(sign, Box::new(self.nested(Self::operand)?), line))
    }

    /// The items after `first`, and the closing bracket.
    fn items<T>(&mut self, first: T, closing: &str, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![first];
        if self.accept(",") {
            self.separated(closing, |parser| item(parser).map(|item| items.push(item)))?;
        } else {
            self.expect(closing)?;
        }
        Ok(items)
    }

    fn parenthesized(&mut self) -> Parsed<Expression> {
        self.advance();
        if self.accept(")") {
            return Ok(Expression::Tuple(Vec::new()));
        }
        let first = self.expression()?;
        if self.accept(")") { Ok(first) } else { self.items(first, ")", Self::expression).map(Expression::Tuple) }
    }

    fn list(&mut self) -> Parsed<Expression> {
        self.advance();
        if self.accept("]") {
            return Ok(Expression::List(Vec::new()));
        }
        let first = self.expression()?;
        if self.is("for") {
            return self.comprehension(None, first, "]");
        }
        self.items(first, "]", Self::expression).map(Expression::List)
    }

    fn dict(&mut self) -> Parsed<Expression> {
        self.advance();
        if self.accept("}") {
            return Ok(Expression::Dict(Vec::new()));
        }
        let first = self.entry()?;
        if self.is("for") {
            return self.comprehension(Some(first.0), first.1, "}");
        }
        self.items(first, "}", Self::entry).map(Expression::Dict)
    }

    fn entry(&mut self) -> Parsed<(Expression, Expression)> {
        let key = self.expression()?;
        self.expect(":")?;
        Ok((key, self.expression()?))
    }

    fn comprehension(&mut self, key: Option<Expression>, value: Expression, closing: &str) -> Parsed<Expression> {
        let mut clauses = Vec::new();
        self.clauses(&mut clauses)?;
        self.expect(closing)?;
        Ok(Expression::Comprehension(Box::new(Comprehension { key, value, clauses })))
    }

    /// Each clause is a level of nesting, as it is when it runs.
    fn clauses(&mut self, clauses: &mut Vec<Clause>) -> Parsed<()> {
        self.nested(|parser| {
            if parser.accept("for") {
                clauses.push(Clause::For(parser.loop_target()?, parser.operations(0)?));
            } else if parser.accept("if") {
                clauses.push(Clause::If(parser.unconditional()?));
            } else {
                return Ok(());
            }
            parser.clauses(clauses)
        })
    }

    fn subscript(&mut self) -> Parsed<Suffix> {
        let omitted = || Expression::Constant(Value::None);
        let has_start = !self.is(":");
        let start = if has_start { self.expressions()? } else { omitted() };
        if has_start && self.accept("]") {
            return Ok(Suffix::Index(start));
        }
        let mut bound = || match self.accept(":") && !self.is(":") && !self.is("]") {
            true => self.expression(),
            false => Ok(omitted()),
        };
        let bounds = Box::new([start, bound()?, bound()?]);
        self.expect("]").map(|()| Suffix::Slice(bounds))
    }

    fn arguments(&mut self) -> Parsed<Arguments> {
        let mut arguments = Arguments::default();
        self.separated(")", |parser| {
            if arguments.keywords.is_some() {
                return Err(parser.fault("no argument may follow **kwargs"));
            } else if parser.accept("**") {
                arguments.keywords = Some(Box::new(parser.expression()?));
            } else if parser.accept("*") {
                if arguments.rest.replace(Box::new(parser.expression()?)).is_some() {
                    return Err(parser.fault("multiple *args not allowed"));
                }
            } else if parser.next_is("=") {
                let keyword = Str::from(&*parser.name()?.text);
                if arguments.named.iter().any(|(other, _)| *other == keyword) {
                    return Err(parser.fault(format!("keyword argument {keyword} repeated")));
                } else if arguments.named.len() == MAX_KEYWORDS {
                    return Err(parser.fault(format!("a call has at most {MAX_KEYWORDS} keyword arguments")));
                }
                parser.advance();
                arguments.named.push((keyword, parser.expression()?));
            } else if arguments.rest.is_some() || !arguments.named.is_empty() {
                return Err(parser.fault("positional argument may not follow *args or a named one"));
            } else {
                arguments.positional.push(parser.expression()?);
            }
            Ok(())
        })?;
        Ok(arguments)
    }
}
