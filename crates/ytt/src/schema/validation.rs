//! `@schema/validation` and `@assert/validate`, which check the final data values.

use bowline_manifest::Position;
use bowline_starlark::{Args, Result, Thread, Value, spend};

use super::conform::{Path, Problems};
use super::{Rule, Schema, Shape};
use crate::convert::to_value;
use crate::error::{Locate, aside, fail};
use crate::node::{Annotation, Item, Node};
use crate::structure::structure;
use crate::template::Builder;

enum Check {
    Named(Rule),
    Custom { description: String, function: Value },
}

pub(super) struct Validation {
    /// Null is refused. Otherwise it is not checked.
    not_null: bool,
    checks: Vec<Check>,
    when: Option<Value>,
    position: Option<Position>,
}

impl Validation {
    pub(super) fn of(annotation: &Annotation) -> Result<Self> {
        const NAMES: [&str; 8] = ["min_len", "max_len", "min", "max", "one_not_null", "one_of", "not_null", "when"];
        const RULES: [fn(&Value) -> Result<Rule>; 6] = [
            Rule::min_length,
            Rule::max_length,
            |least| Ok(Rule::Min(least.clone())),
            |most| Ok(Rule::Max(most.clone())),
            Rule::one_not_null,
            Rule::one_of,
        ];
        if annotation.positional.is_empty() && annotation.named.is_empty() {
            return annotation.fail("needs a rule, such as min_len=1 or (\"description\", function)");
        }
        let mut checks =
            annotation.positional.iter().map(|rule| custom(annotation, rule)).collect::<Result<Vec<_>>>()?;
        let [arguments @ .., not_null, when] = annotation.keywords(NAMES)?;
        for ((name, rule), argument) in NAMES.iter().zip(RULES).zip(arguments) {
            let rule =
                argument.map(rule).transpose().or_else(|error| annotation.fail(format_args!("{name}: {error}")))?;
            checks.extend(rule.map(Check::Named));
        }
        Ok(Self {
            not_null: annotation.boolean("not_null", not_null)?,
            checks,
            when: annotation.function("when", when)?.cloned(),
            position: annotation.position.clone(),
        })
    }
}

fn custom(annotation: &Annotation, rule: &Value) -> Result<Check> {
    if let Value::Tuple(pair) = rule
        && let [Value::Str(description), check] = &**pair
        && let Some(function) = if check.is_callable() { Some(check.clone()) } else { check.attr("check")? }
        && function.is_callable()
    {
        return Ok(Check::Custom { description: description.to_string(), function });
    }
    annotation.fail("takes each rule as a tuple of a description and a function or an assertion")
}

pub(crate) fn validate(thread: &mut Thread, builder: &Builder, values: &Item, schema: &Schema) -> Result<()> {
    let mut validator = Validator { thread, builder, root: &values.value, problems: Problems::default() };
    validator.item(values, Some(schema), &Node::Null, Path::Root)?;
    validator.problems.into_result()
}

struct Validator<'a> {
    thread: &'a mut Thread,
    builder: &'a Builder,
    root: &'a Node,
    problems: Problems,
}

impl Validator<'_> {
    fn item(&mut self, item: &Item, schema: Option<&Schema>, parent: &Node, path: Path<'_>) -> Result<()> {
        spend(1)?;
        let asserted = item.annotation("assert/validate").map(Validation::of).transpose()?;
        for validation in schema.and_then(|schema| schema.validation.as_ref()).into_iter().chain(&asserted) {
            let position = validation.position.as_ref();
            for (wanted, found) in self.run(validation, &item.value, parent).located(position)? {
                let found = if found.is_empty() { found } else { format!("; found: {found}") };
                self.problems
                    .add(item.at(), format!("the data value{path} must be: {wanted}{}{found}", aside(position)));
            }
        }
        for (index, child) in item.value.items().iter().enumerate() {
            let (schema, path) = match (&item.value, schema.map(|schema| &schema.shape)) {
                (Node::Map(_), _) => {
                    (schema.map_or(Ok(None), |it| it.field(&child.key))?, Path::Key(&path, &child.key))
                }
                (_, Some(Shape::Array(element))) => (Some(&**element), Path::Index(&path, index)),
                _ => (None, Path::Index(&path, index)),
            };
            self.item(child, schema, &item.value, path)?;
        }
        Ok(())
    }

    /// For each rule that is broken, what it asks for and what it found.
    fn run(&mut self, validation: &Validation, node: &Node, parent: &Node) -> Result<Vec<(String, String)>> {
        let (value, mut broken) = (to_value(node)?, Vec::new());
        if (node.is_null() && !validation.not_null) || !self.applies(validation, &value, parent)? {
            return Ok(broken);
        }
        let not_null = [Check::Named(Rule::NotNull)];
        for check in if node.is_null() { &not_null[..] } else { &validation.checks } {
            let (wanted, passed) = match check {
                Check::Named(rule) => (rule.describe()?, rule.check(&value).map(|()| true)),
                Check::Custom { description, function } => {
                    let result = self.builder.recover(|| self.thread.call(function, Args::new(vec![value.clone()])));
                    (description.clone(), result.map(|result| matches!(result, Value::Bool(true))))
                }
            };
            match passed {
                Ok(true) => {}
                Ok(false) => broken.push((wanted, String::new())),
                Err(error) if error.is_limit() => return Err(error),
                Err(error) => broken.push((wanted, error.message().trim_start_matches("fail: ").to_owned())),
            }
        }
        Ok(broken)
    }

    fn applies(&mut self, validation: &Validation, value: &Value, parent: &Node) -> Result<bool> {
        let Some(when) = &validation.when else { return Ok(true) };
        let mut arguments = vec![value.clone()];
        if matches!(when, Value::Function(function) if function.parameter_count() == 2) {
            arguments.push(structure([("parent", to_value(parent)?), ("root", to_value(self.root)?)]));
        }
        match self.thread.call(when, Args::new(arguments))? {
            Value::Bool(applies) => Ok(applies),
            other => fail(format!("when= must return True or False, not {}", other.type_name())),
        }
    }
}
