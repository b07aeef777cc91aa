//! Rewrites a template so that minijinja gives it the meaning that it has in Python. No line moves.
//!
//! Lists and dicts become mutable, some operators become calls, a loop refuses `None`, and an include gets a scope
//! of its own.

use minijinja::Error;
use minijinja::machinery::ast::{BinOp, BinOpKind, Call, CallArg, Expr, Macro, Stmt};
use minijinja::machinery::{Span, parse, tokenize};

use super::call::failure;
use super::environment::syntax;
use super::filters::ITERABLE;
use super::methods::MAKE_MUTABLE;
use super::operators::{ADD, ORDERED, REMAINDER, SUBTRACT};

pub(super) fn rewrite(name: &str, source: &str) -> Result<String, Error> {
    let source = &with_plain_spaces(source);
    let mut edits = Edits { source, list: Vec::new(), is_enclosed: false, stray_jump: None };
    edits.statement(&parse(source, name, syntax())?);
    if let Some(line) = edits.stray_jump {
        let message =
            format!("the break or continue in line {line} leaves a with, set or filter block, which is not supported");
        return Err(failure(message));
    }
    edits.list.sort_by_key(|edit| edit.offset);
    let (mut text, mut done) = (String::with_capacity(source.len()), 0);
    for Edit { offset, removed, inserted } in edits.list {
        text += source.get(done..offset).unwrap_or_default();
        text += &inserted;
        done = offset + removed;
    }
    Ok(text + source.get(done..).unwrap_or_default())
}

/// Within a tag, Jinja2 takes a no-break space for a space.
fn with_plain_spaces(source: &str) -> String {
    const NO_BREAK: char = '\u{a0}';
    if !source.contains(NO_BREAK) {
        return source.into();
    }
    // Two spaces have its length in bytes, so the offsets of this text are those of the source.
    let spaced = source.replace(NO_BREAK, "  ");
    let (mut text, mut done) = (String::new(), 0);
    for (_, span) in tokenize(&spaced, false, syntax()).map_while(Result::ok) {
        let (start, end) = (span.start_offset as usize, span.end_offset as usize);
        text.extend(spaced.get(done..start).into_iter().chain(source.get(start..end)));
        done = end;
    }
    text + source.get(done..).unwrap_or_default()
}

struct Edit {
    offset: usize,
    removed: usize,
    inserted: String,
}

/// Edits at one offset are made in the order of the list.
struct Edits<'s> {
    source: &'s str,
    list: Vec<Edit>,
    /// Whether a block lies between here and the nearest loop, which minijinja would not close on a jump.
    is_enclosed: bool,
    stray_jump: Option<usize>,
}

impl Edits<'_> {
    fn insert(&mut self, offset: u32, text: impl Into<String>) {
        self.list.push(Edit { offset: offset as usize, removed: 0, inserted: text.into() });
    }

    fn statement(&mut self, statement: &Stmt<'_>) {
        let was_enclosed = self.is_enclosed;
        self.is_enclosed = match statement {
            Stmt::WithBlock(_) | Stmt::SetBlock(_) | Stmt::FilterBlock(_) | Stmt::CallBlock(_) | Stmt::Macro(_) => true,
            Stmt::ForLoop(_) => false,
            _ => was_enclosed,
        };
        match statement {
            Stmt::Template(it) => self.block([], &it.children),
            Stmt::EmitExpr(it) => self.expression(&it.expr),
            Stmt::ForLoop(it) => {
                self.expression(&it.iter);
                if matches!(
                    it.iter,
                    Expr::Var(_) | Expr::GetAttr(_) | Expr::GetItem(_) | Expr::Call(_) | Expr::Filter(_)
                ) {
                    self.insert(it.iter.span().end_offset, format!("|{ITERABLE}"));
                }
                self.block(&it.filter_expr, it.body.iter().chain(&it.else_body));
            }
            Stmt::IfCond(it) => self.block([&it.expr], it.true_body.iter().chain(&it.false_body)),
            Stmt::WithBlock(it) => self.block(it.assignments.iter().map(|(_, value)| value), &it.body),
            Stmt::Set(it) => self.expression(&it.expr),
            Stmt::SetBlock(it) => self.block(&it.filter, &it.body),
            Stmt::AutoEscape(it) => self.block([], &it.body),
            Stmt::FilterBlock(it) => self.block([&it.filter], &it.body),
            Stmt::Block(it) => self.block([], &it.body),
            Stmt::Include(it) => {
                self.insert(it.span().start_offset, "with %}{% ");
                self.insert(it.span().end_offset, " %}{% endwith");
            }
            Stmt::Macro(it) => self.definition(it),
            Stmt::CallBlock(it) => {
                self.call(&it.call);
                self.definition(&it.macro_decl);
            }
            Stmt::Do(it) => self.call(&it.call),
            Stmt::Continue(it) if was_enclosed => self.stray_jump = Some(it.span().start_line as usize),
            Stmt::Break(it) if was_enclosed => self.stray_jump = Some(it.span().start_line as usize),
            Stmt::Continue(_) | Stmt::Break(_) => {}
            Stmt::EmitRaw(_) | Stmt::Import(_) | Stmt::FromImport(_) | Stmt::Extends(_) => {}
        }
        self.is_enclosed = was_enclosed;
    }

    fn block<'a, 't: 'a>(
        &mut self,
        head: impl IntoIterator<Item = &'a Expr<'t>>,
        body: impl IntoIterator<Item = &'a Stmt<'t>>,
    ) {
        self.all(head);
        body.into_iter().for_each(|statement| self.statement(statement));
    }

    fn definition(&mut self, definition: &Macro<'_>) {
        self.block(&definition.defaults, &definition.body);
    }

    fn all<'a, 't: 'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr<'t>>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn call(&mut self, call: &Call<'_>) {
        self.all([&call.expr].into_iter().chain(call.args.iter().map(argument)));
    }

    fn expression(&mut self, expression: &Expr<'_>) {
        match expression {
            Expr::Var(_) | Expr::Const(_) => {}
            Expr::UnaryOp(it) => self.expression(&it.expr),
            Expr::BinOp(it) => self.binary(it, it.span()),
            Expr::Compare(it) => self.all([&it.expr].into_iter().chain(it.ops.iter().map(|step| &step.expr))),
            Expr::IfExpr(it) => self.all([&it.true_expr, &it.test_expr].into_iter().chain(&it.false_expr)),
            Expr::Filter(it) => self.all(it.expr.iter().chain(it.args.iter().map(argument))),
            Expr::Test(it) => self.all([&it.expr].into_iter().chain(it.args.iter().map(argument))),
            Expr::GetAttr(it) => self.expression(&it.expr),
            Expr::GetItem(it) => self.all([&it.expr, &it.subscript_expr]),
            Expr::Call(it) => self.call(it),
            Expr::Tuple(it) => self.all(&it.items),
            Expr::List(it) => self.all(&it.items),
            Expr::Map(it) => self.all(it.keys.iter().chain(&it.values)),
            Expr::Slice(it) => self.all([&it.expr].into_iter().chain(&it.start).chain(&it.stop).chain(&it.step)),
        }
        if matches!(expression, Expr::List(_) | Expr::Map(_) | Expr::Slice(_)) {
            self.insert(expression.span().end_offset, format!(".{MAKE_MUTABLE}()"));
        }
    }

    fn binary(&mut self, operation: &BinOp<'_>, span: Span) {
        match operation.op {
            BinOpKind::Add => self.as_call(operation, span, "+", ADD),
            BinOpKind::Sub => self.as_call(operation, span, "-", SUBTRACT),
            BinOpKind::Rem => self.as_call(operation, span, "%", REMAINDER),
            BinOpKind::Lt => self.as_test(operation, span, "<"),
            BinOpKind::Lte => self.as_test(operation, span, "<="),
            BinOpKind::Gt => self.as_test(operation, span, ">"),
            BinOpKind::Gte => self.as_test(operation, span, ">="),
            _ => self.all([&operation.left, &operation.right]),
        }
    }

    fn as_call(&mut self, operation: &BinOp<'_>, span: Span, sign: &str, function: &str) {
        self.insert(span.start_offset, format!(" {function}("));
        self.expression(&operation.left);
        self.finish_call(operation, span, sign, ",".into());
    }

    /// The parser does not say where a comparison starts, so nothing can be put before it.
    fn as_test(&mut self, operation: &BinOp<'_>, span: Span, sign: &str) {
        let left = &operation.left;
        let is_arithmetic = matches!(left, Expr::BinOp(it) if matches!(
            it.op,
            BinOpKind::Mul | BinOpKind::Div | BinOpKind::FloorDiv | BinOpKind::Pow | BinOpKind::Concat
        ));
        if is_arithmetic {
            self.insert(left.span().start_offset, "(");
        }
        self.expression(left);
        if is_arithmetic {
            self.insert(left.span().end_offset, ")");
        }
        self.finish_call(operation, span, sign, format!(" is {ORDERED}('{sign}',"));
    }

    /// Replaces the sign, and makes the right operand the last argument.
    fn finish_call(&mut self, operation: &BinOp<'_>, span: Span, sign: &str, inserted: String) {
        let after_left = operation.left.span().end_offset as usize;
        let offset = after_left + self.source.get(after_left..).and_then(|rest| rest.find(sign)).unwrap_or_default();
        self.list.push(Edit { offset, removed: sign.len(), inserted });
        self.expression(&operation.right);
        self.insert(span.end_offset, ")");
    }
}

fn argument<'a, 't>(argument: &'a CallArg<'t>) -> &'a Expr<'t> {
    let (CallArg::Pos(value) | CallArg::Kwarg(_, value) | CallArg::PosSplat(value) | CallArg::KwargSplat(value)) =
        argument;
    value
}
