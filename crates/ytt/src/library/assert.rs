//! `@ytt:assert`

use std::rc::Rc;

use bowline_starlark::{Args, HostValue, Result, Value};

use crate::error::fail;
use crate::schema::Rule;
use crate::structure::{function, module};
use crate::template::Builder;

struct Assertion(Rule);

impl HostValue for Assertion {
    fn type_name(&self) -> &'static str {
        "@ytt:assert.assertion"
    }

    fn attr(&self, name: &str) -> Result<Option<Value>> {
        let rule = self.0.clone();
        Ok((name == "check").then(|| Value::builtin("check", move |_, args| check(&rule, args))))
    }

    fn attr_names(&self) -> Vec<String> {
        vec!["check".into()]
    }
}

/// A broken rule reads as if `fail()` had been called.
fn check(rule: &Rule, args: Args) -> Result<Value> {
    let [value] = args.exactly()?;
    let prefix = if matches!(rule, Rule::OneNotNull(_)) { "check" } else { "fail" };
    rule.check(&value).map(|()| true.into()).map_err(|error| error.context(prefix))
}

fn assertion(name: &'static str, rule: fn(Args) -> Result<Rule>) -> (&'static str, Value) {
    function(name, move |_, args| Ok(Value::object(Assertion(rule(args)?))))
}

pub(super) fn members(builder: Rc<Builder>) -> Value {
    let try_to = function("assert.try_to", move |thread, args| {
        let [attempt] = args.exactly()?;
        if !attempt.is_callable() {
            return fail(format!("it takes a function, not {}", attempt.type_name()));
        }
        match builder.recover(|| thread.call(&attempt, Args::default())) {
            Ok(value) => Ok(Value::tuple(vec![value, Value::None])),
            Err(error) if error.is_limit() => Err(error),
            Err(error) => Ok(Value::tuple(vec![Value::None, error.message().into()])),
        }
    });
    let members = [
        try_to,
        function("assert.fail", |_, args| fail(format!("fail: {}", args.exactly::<1>()?[0].expect_str()?))),
        function("assert.equals", |_, args| equals(args)),
        function("assert.not_null", |_, args| match args.positional.is_empty() {
            true => Ok(Value::object(Assertion(Rule::NotNull))),
            false => check(&Rule::NotNull, args),
        }),
        assertion("assert.min", |args| args.exactly().map(|[least]| Rule::Min(least))),
        assertion("assert.max", |args| args.exactly().map(|[most]| Rule::Max(most))),
        assertion("assert.min_len", |args| Rule::min_length(&args.exactly::<1>()?[0])),
        assertion("assert.max_len", |args| Rule::max_length(&args.exactly::<1>()?[0])),
        assertion("assert.one_not_null", |args| {
            let ([], [keys]) = args.bind([], ["keys"])?;
            Rule::one_not_null(&keys.unwrap_or(Value::Bool(true)))
        }),
        assertion("assert.one_of", |args| match args.positional.len() {
            0 | 1 => Rule::one_of(&args.exactly::<1>()?[0]),
            _ => Rule::one_of(&Value::tuple(args.positional)),
        }),
    ];
    module("assert", members)
}

/// Values are equal if their YAML is.
fn equals(args: Args) -> Result<Value> {
    let [expected, actual] = args.exactly()?;
    let (expected_yaml, actual_yaml) = (super::encode(&expected)?, super::encode(&actual)?);
    if expected_yaml == actual_yaml {
        return Ok(Value::None);
    }
    let (expected, actual) = (expected.type_name(), actual.type_name());
    fail(format!("expected the {expected}\n{expected_yaml}but found the {actual}\n{}", actual_yaml.trim_end()))
}
