//! The arguments of projects and libraries.

use bowline_manifest::Diagnostic;
use bowline_manifest::yaml::MAX_DEPTH;
use bowline_manifest::yaml::record::records;
use serde_json::{Map, Value};

use crate::{Result, document};

pub type Args = Map<String, Value>;

/// Sets the argument with a dotted name to what some YAML means.
pub fn set_arg(args: &mut Args, name: &str, yaml: &str) -> Result<()> {
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_./-".contains(c));
    if !is_name || name.is_empty() || name.split('.').count() > MAX_DEPTH {
        let error = Diagnostic::new(format!("{name:?} is not the name of an argument"));
        return Err(error.with_hint("write name=value, where the name has letters, digits and _ . / -"));
    }
    let value = document::read(&format!("the argument {name}"), yaml.as_bytes())?;
    if let Value::Object(nested) = nest(name.split('.'), value) {
        merge_args(args, nested);
    }
    Ok(())
}

pub(crate) fn nest<'k>(keys: impl DoubleEndedIterator<Item = &'k str>, value: Value) -> Value {
    keys.rfold(value, |inner, key| Map::from_iter([(key.to_owned(), inner)]).into())
}

/// Merges mappings at every depth. Anything else in `later` replaces what was there, a null too.
pub fn merge_args(args: &mut Args, later: Args) {
    for (key, value) in later {
        match (args.entry(key).or_insert(Value::Null), value) {
            (Value::Object(earlier), Value::Object(later)) => merge_args(earlier, later),
            (slot, value) => *slot = value,
        }
    }
}

records! {
    struct Declaration {
        name: String = "name",
        default: Option<Value> = "default",
    }
}

/// Adds the defaults to what was given, and checks that the rest was given.
pub(crate) fn complete(declarations: &[Declaration], given: Args, hint: impl Fn(&str) -> String) -> Result<Args> {
    let mut args = Args::new();
    for Declaration { name, default, at } in declarations {
        document::require(name, "the argument's name", at)?;
        merge_args(&mut args, default.iter().map(|value| (name.clone(), value.clone())).collect());
    }
    merge_args(&mut args, given);
    let is_set = |name: &str| {
        let mut keys = name.split('.');
        keys.next().and_then(|first| keys.try_fold(args.get(first)?, |value, key| value.get(key))).is_some()
    };
    match declarations.iter().find(|declared| declared.default.is_none() && !is_set(&declared.name)) {
        Some(Declaration { name, at, .. }) => Err(Diagnostic::new(format!("the required argument {name} is not set"))
            .at(at.clone())
            .with_hint(hint(name))),
        None => Ok(args),
    }
}
