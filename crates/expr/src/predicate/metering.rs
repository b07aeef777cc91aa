//! Rewrites a parsed expression so that it pays for its work as it goes. The library has no cost limit of its own.
//!
//! Every variable read, literal and function result is paid for by size. Operators are not: their results are no
//! larger than their operands.

use std::collections::BTreeSet;
use std::mem;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, operators};

use super::library::{MATCHES, PAY, PAY_PRODUCT, is_qualified};

const MAX_DEPTH: usize = 100;

/// The accumulator of the loop macros. The interpreter recognises loops by the shape around it, so it stays bare.
const ACCUMULATOR: &str = "@result";

/// Methods whose time or result grows with the product of their operands' lengths.
const QUADRATIC_METHODS: [&str; 4] = ["indexOf", "join", "lastIndexOf", "replace"];

/// Returns the names that the expression reads.
pub(super) fn instrument(tree: &mut IdedExpr) -> Result<BTreeSet<String>, String> {
    let mut names = BTreeSet::new();
    visit(tree, 0, &mut names)?;
    Ok(names)
}

fn visit(node: &mut IdedExpr, depth: usize, names: &mut BTreeSet<String>) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err(format!("it nests deeper than {MAX_DEPTH} levels"));
    }
    let pays = if let Some(root) = path_root(&node.expr, MAX_DEPTH - depth) {
        names.insert(root.trim_start_matches('.').to_owned());
        root != ACCUMULATOR
    } else {
        let children = children(&mut node.expr);
        let is_leaf = children.is_empty();
        children.into_iter().try_for_each(|child| visit(child, depth + 1, names))?;
        match &mut node.expr {
            Expr::Call(function) if !function.func_name.starts_with(['_', '!', '-', '@']) => {
                *node = guard_call(mem::take(function));
                true
            }
            // `all` and `exists` carry on past an error in their step, but not past one in their condition.
            Expr::Comprehension(each) if !matches!(each.loop_cond.expr, Expr::Literal(_)) => {
                each.loop_cond = call(PAY, vec![mem::take(&mut each.loop_cond)]);
                false
            }
            _ => is_leaf,
        }
    };
    if pays {
        *node = call(PAY, vec![mem::take(node)]);
    }
    Ok(())
}

/// The `a` of `a.b.c`. Such a path is paid for as a whole, because following it copies nothing.
fn path_root(expr: &Expr, max_length: usize) -> Option<&str> {
    match expr {
        Expr::Ident(name) => Some(name),
        Expr::Select(select) => path_root(&select.operand.expr, max_length.checked_sub(1)?),
        _ => None,
    }
}

fn children(expr: &mut Expr) -> Vec<&mut IdedExpr> {
    fn of_entry(entry: &mut EntryExpr) -> Vec<&mut IdedExpr> {
        match entry {
            EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
            EntryExpr::StructField(field) => vec![&mut field.value],
        }
    }
    match expr {
        Expr::Call(call) => {
            let function = call.func_name.as_str();
            let is_namespace = |expr: &Expr| matches!(expr, Expr::Ident(name) if is_qualified(name, function));
            let target = call.target.as_deref_mut().filter(|target| !is_namespace(&target.expr));
            target.into_iter().chain(&mut call.args).collect()
        }
        Expr::Comprehension(comprehension) => {
            let ComprehensionExpr { iter_range, accu_init, loop_step, result, .. } = &mut **comprehension;
            vec![iter_range, accu_init, loop_step, result]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => map.entries.iter_mut().flat_map(|entry| of_entry(&mut entry.expr)).collect(),
        Expr::Struct(message) => message.entries.iter_mut().flat_map(|entry| of_entry(&mut entry.expr)).collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}

fn guard_call(mut original: CallExpr) -> IdedExpr {
    if original.func_name == "matches" {
        return call(MATCHES, original.target.map(|target| *target).into_iter().chain(original.args).collect());
    }
    let is_quadratic = QUADRATIC_METHODS.contains(&original.func_name.as_str());
    let Some(target) = original.target.take_if(|_| is_quadratic) else {
        return node(Expr::Call(original));
    };
    // A loop over nothing binds the operands to a name, so that they are paid for before the call and computed once.
    const OPERANDS: &str = "@operands";
    let operand = |index: usize| {
        let index = node(Expr::Literal(LiteralValue::Int((index as i64).into())));
        call(operators::INDEX, vec![node(Expr::Ident(OPERANDS.into())), index])
    };
    let result = CallExpr {
        func_name: original.func_name,
        target: Some(Box::new(operand(0))),
        args: (1..=original.args.len()).map(operand).collect(),
    };
    let operands = ListExpr::new([*target].into_iter().chain(original.args).collect());
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: node(Expr::List(ListExpr::default())),
        accu_var: OPERANDS.into(),
        accu_init: call(PAY_PRODUCT, vec![node(Expr::List(operands))]),
        result: node(Expr::Call(result)),
        ..ComprehensionExpr::default()
    })))
}

fn call(function: &str, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: function.into(), target: None, args }))
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}
