//! The functions that an expression can call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock};

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelList, CelOptional, CelString, DYN_TYPE, LIST_TYPE, STRING_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{DeclarationError, Env, ExecutionError, extensions};
use regex::Regex;

use super::budget;

// No expression can spell a name that starts with `@`.
pub(super) const PAY: &str = "@pay";
pub(super) const PAY_PRODUCT: &str = "@pay_product";
pub(super) const MATCHES: &str = "@matches";

const PATTERN_COST: usize = 1024 * 1024;

type Outcome<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

pub(super) fn environment() -> Result<Arc<Env>, String> {
    static ENVIRONMENT: LazyLock<Result<Arc<Env>, String>> =
        LazyLock::new(|| declare().map(Arc::new).map_err(|error| error.to_string()));
    ENVIRONMENT.clone()
}

/// Whether `prefix.function(..)` names a function, and is not a method call on a variable.
pub(super) fn is_qualified(prefix: &str, function: &str) -> bool {
    matches!(
        (prefix, function),
        ("base64", "decode" | "encode")
            | ("optional", "none" | "of" | "ofNonZeroValue" | "unwrap")
            | ("sets", "contains" | "equivalent" | "intersects")
            | ("strings", "quote")
    )
}

fn declare() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    env.add_extension(extensions::strings)?;
    env.add_extension(extensions::encoders)?;
    let functions: [(&str, Vec<_>, Function); 7] = [
        (PAY, vec![DYN_TYPE], pay),
        (PAY_PRODUCT, vec![LIST_TYPE], pay_product),
        (MATCHES, vec![STRING_TYPE, STRING_TYPE], matches),
        ("optional.unwrap", vec![LIST_TYPE], unwrap_optionals),
        ("sets.contains", vec![LIST_TYPE, LIST_TYPE], |args| compare_sets(&args, contains)),
        ("sets.equivalent", vec![LIST_TYPE, LIST_TYPE], |args| {
            compare_sets(&args, |a, b| contains(a, b) && contains(b, a))
        }),
        ("sets.intersects", vec![LIST_TYPE, LIST_TYPE], |args| {
            compare_sets(&args, |a, b| b.iter().any(|item| has(a, item.as_ref())))
        }),
    ];
    for (name, parameters, function) in functions {
        env.add_overload(name, name, parameters, function)?;
    }
    let list_methods: [(&str, Function); 3] = [
        ("first", |args| Ok(optional(items(&args, 0).first().map(AsRef::as_ref)))),
        ("last", |args| Ok(optional(items(&args, 0).last().map(AsRef::as_ref)))),
        ("unwrapOpt", unwrap_optionals),
    ];
    for (name, function) in list_methods {
        env.add_member_overload(name, name, LIST_TYPE, Vec::new(), function)?;
    }
    Ok(env)
}

fn pay<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let value = args.pop().ok_or(ExecutionError::MissingArgumentOrTarget)?;
    budget::spend_on(value.as_ref())?;
    Ok(value)
}

/// Takes a list of a method's target and arguments.
fn pay_product<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let mut lengths = items(&args, 0).iter().map(|operand| budget::length(operand.as_ref()));
    let target = lengths.next().unwrap_or(0);
    budget::spend(target.saturating_mul(lengths.max().unwrap_or(0)))?;
    args.pop().ok_or(ExecutionError::MissingArgumentOrTarget)
}

/// Compiling a pattern can take far longer than its length suggests, so each is compiled and paid for once.
fn matches<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    thread_local! {
        static PATTERNS: RefCell<HashMap<String, Regex>> = RefCell::default();
    }
    let text =
        |index: usize| args.get(index).and_then(|arg| arg.downcast_ref::<CelString>()).map_or("", CelString::inner);
    budget::spend(text(0).len().saturating_mul(text(1).len()))?;
    PATTERNS.with_borrow_mut(|patterns| {
        let pattern = match patterns.entry(text(1).to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                budget::spend(PATTERN_COST)?;
                slot.insert(Regex::new(text(1)).map_err(|error| ExecutionError::function_error("matches", error))?)
            }
        };
        Ok(CowVal::owned(CelBool::from(pattern.is_match(text(0)))))
    })
}

type Items<'v> = [Box<dyn Val + 'v>];

/// The declared parameter types guarantee a list.
fn items<'a, 'v>(args: &'a [CowVal<'_, 'v>], index: usize) -> &'a Items<'v> {
    args.get(index).and_then(|arg| arg.downcast_ref::<CelList>()).map_or(&[], CelList::inner)
}

fn compare_sets<'b, 'v>(args: &[CowVal<'b, 'v>], relation: fn(&Items<'v>, &Items<'v>) -> bool) -> Outcome<'b, 'v> {
    let (left, right) = (items(args, 0), items(args, 1));
    budget::spend(left.len().saturating_mul(right.len()))?;
    Ok(CowVal::owned(CelBool::from(relation(left, right))))
}

fn contains(set: &Items<'_>, subset: &Items<'_>) -> bool {
    subset.iter().all(|item| has(set, item.as_ref()))
}

fn has(set: &Items<'_>, item: &dyn Val) -> bool {
    set.iter().any(|member| member.equals(item))
}

fn optional<'b, 'v>(value: Option<&(dyn Val + 'v)>) -> CowVal<'b, 'v> {
    CowVal::owned(value.map_or_else(CelOptional::none, |value| CelOptional::of(value.clone_as_boxed())))
}

fn unwrap_optionals<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Outcome<'b, 'v> {
    let mut present = Vec::new();
    for item in items(&args, 0) {
        let optional = item.downcast_ref::<CelOptional>();
        let optional =
            optional.ok_or_else(|| ExecutionError::function_error("unwrap", "an item is not an optional"))?;
        present.extend(optional.inner().map(|value| value.clone_as_boxed()));
    }
    Ok(CowVal::owned(CelList::from(present)))
}
