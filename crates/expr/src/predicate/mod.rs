//! Boolean expressions in CEL, with the extensions that Flux enables.

mod budget;
mod library;
mod metering;

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use cel::{Context, IdedExpr};
use serde_json::Value;

const MAX_SOURCE_BYTES: usize = 8 * 1024;
const MAX_MESSAGE_CHARS: usize = 300;
const STACK_BYTES: usize = 64 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PredicateError {
    #[error("the CEL expression is not valid: {0}")]
    Invalid(String),
    #[error("the CEL expression cannot be evaluated: {0}")]
    Evaluation(String),
    #[error("the CEL expression gives a value of type {0}, not a boolean")]
    NotBoolean(String),
    #[error("the CEL expression does too much work; use fewer nested loops or smaller values")]
    TooCostly,
}

/// A compiled expression. Evaluating one takes bounded time, memory and stack, whatever the expression and its input.
#[derive(Clone)]
pub struct Predicate(Arc<Compiled>);

struct Compiled {
    source: String,
    tree: IdedExpr,
    /// Every name that may be a variable, so that the others need not be converted.
    names: BTreeSet<String>,
}

impl Predicate {
    /// Checks the syntax. Names and types are checked on evaluation, because they depend on the input.
    pub fn compile(source: &str) -> Result<Self, PredicateError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(PredicateError::Invalid(format!("it is longer than {MAX_SOURCE_BYTES} bytes")));
        }
        let compiled = isolated(|| {
            let mut tree = library::environment()?.parser().parse(source).map_err(|errors| {
                let first = errors.errors.first();
                first
                    .map(|error| format!("line {}, column {}: {}", error.pos.0, error.pos.1, error.msg))
                    .unwrap_or_default()
            })?;
            let names = metering::instrument(&mut tree)?;
            Ok(Compiled { source: source.to_owned(), tree, names })
        });
        compiled
            .flatten()
            .map(|compiled| Self(Arc::new(compiled)))
            .map_err(|cause| PredicateError::Invalid(brief(cause)))
    }

    pub fn evaluate(&self, variables: &[(&str, &Value)]) -> Result<bool, PredicateError> {
        isolated(|| self.run(variables)).map_err(PredicateError::Evaluation)?
    }

    /// Evaluates with each top-level field of `object` as a variable.
    pub fn evaluate_fields(&self, object: &Value) -> Result<bool, PredicateError> {
        let fields = object.as_object().into_iter().flatten();
        self.evaluate(&fields.map(|(name, value)| (name.as_str(), value)).collect::<Vec<_>>())
    }

    fn run(&self, variables: &[(&str, &Value)]) -> Result<bool, PredicateError> {
        let mut context = Context::with_env(library::environment().map_err(PredicateError::Evaluation)?);
        for (name, value) in variables.iter().filter(|(name, _)| self.0.names.contains(*name)) {
            context.add_variable_from_value(*name, to_cel(value));
        }
        match context.resolve(&self.0.tree) {
            // `||` and `&&` can absorb the error that the budget raises.
            _ if budget::is_spent() => Err(PredicateError::TooCostly),
            Ok(cel::Value::Bool(verdict)) => Ok(verdict),
            Ok(other) => Err(PredicateError::NotBoolean(other.type_of().to_string())),
            Err(error) => Err(PredicateError::Evaluation(brief(error.to_string()))),
        }
    }
}

impl fmt::Debug for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Predicate").field(&self.0.source).finish()
    }
}

/// The parser and the interpreter recurse with large frames. A thread of their own gives them a known stack and a
/// fresh budget, and turns a panic into an error.
fn isolated<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, String> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("cel".into()).stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| format!("cannot start a thread for it: {error}"))?;
        thread.join().map_err(|_| "the CEL interpreter failed on it".to_owned())
    })
}

/// Whole numbers become `int`, as in Kubernetes; the library's own conversion makes them `uint`.
fn to_cel(json: &Value) -> cel::Value {
    match json {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| cel::Value::Float(number.as_f64().unwrap_or(f64::NAN)), cel::Value::Int)
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => cel::Value::List(Arc::new(items.iter().map(to_cel).collect())),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (name.clone(), to_cel(value))).collect::<HashMap<_, _>>().into()
        }
    }
}

/// The library's messages can quote whole values.
fn brief(message: String) -> String {
    match message.char_indices().nth(MAX_MESSAGE_CHARS) {
        Some((end, _)) => format!("{}...", &message[..end]),
        None => message,
    }
}

#[cfg(test)]
mod tests;
