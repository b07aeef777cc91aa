//! The checks that validations and the `assert` module have by name.

use std::cmp::Ordering;

use bowline_starlark::{Result, Value};

use crate::convert::{to_node, to_plain};
use crate::error::fail;
use crate::node::Node;

#[derive(Clone)]
pub(crate) enum Rule {
    MinLength(i64),
    MaxLength(i64),
    Min(Value),
    Max(Value),
    NotNull,
    /// Of these keys, or of all.
    OneNotNull(Option<Value>),
    OneOf(Value),
}

fn plain(value: &Value) -> Result<Value> {
    to_plain(&to_node(value)?)
}

fn whole(number: &Value) -> Result<i64> {
    match number {
        Value::Float(float) => Ok(*float as i64),
        _ => number.expect_int(),
    }
}

fn sequence(value: &Value) -> Result<Value> {
    if matches!(value, Value::Str(_)) || value.length().is_none() {
        return fail(format!("it takes a list, not {}", value.type_name()));
    }
    Ok(value.clone())
}

impl Rule {
    pub(crate) fn min_length(least: &Value) -> Result<Self> {
        whole(least).map(Self::MinLength)
    }

    pub(crate) fn max_length(most: &Value) -> Result<Self> {
        whole(most).map(Self::MaxLength)
    }

    pub(crate) fn one_not_null(keys: &Value) -> Result<Self> {
        match keys {
            Value::Bool(true) => Ok(Self::OneNotNull(None)),
            Value::Bool(false) => fail("it takes True or a list of keys, not False"),
            _ => Ok(Self::OneNotNull(Some(sequence(keys)?))),
        }
    }

    pub(crate) fn one_of(choices: &Value) -> Result<Self> {
        sequence(choices).map(Self::OneOf)
    }

    /// Follows "it must be".
    pub(super) fn describe(&self) -> Result<String> {
        Ok(match self {
            Self::MinLength(least) => format!("length >= {least}"),
            Self::MaxLength(most) => format!("length <= {most}"),
            Self::Min(least) => format!("a value >= {}", least.repr()?),
            Self::Max(most) => format!("a value <= {}", most.repr()?),
            Self::NotNull => "not null".into(),
            Self::OneNotNull(None) => "a map with exactly one value that is not null".into(),
            Self::OneNotNull(Some(keys)) => format!("a map with exactly one of {} not null", keys.repr()?),
            Self::OneOf(choices) => format!("one of {}", choices.repr()?),
        })
    }

    /// The error says what was found, without the value, which may be secret.
    pub(crate) fn check(&self, value: &Value) -> Result<()> {
        let length = || match value.length() {
            Some(length) => Ok(i64::try_from(length).unwrap_or(i64::MAX)),
            None => fail(format!("a value of type {} has no length", value.type_name())),
        };
        let beyond = |bound, side| {
            Ok::<_, bowline_starlark::Error>(plain(value)?.compare(&plain(bound)?)?.is_none_or(|order| order == side))
        };
        match self {
            Self::MinLength(least) if length()? < *least => fail(format!("length = {}", length()?)),
            Self::MaxLength(most) if length()? > *most => fail(format!("length = {}", length()?)),
            Self::Min(least) if beyond(least, Ordering::Less)? => fail(format!("value < {}", plain(least)?.to_str()?)),
            Self::Max(most) if beyond(most, Ordering::Greater)? => fail(format!("value > {}", plain(most)?.to_str()?)),
            Self::NotNull if value.is_none() => fail("value is null"),
            Self::OneNotNull(keys) => one_not_null(&to_node(value)?, keys.as_ref()),
            Self::OneOf(choices) => {
                let value = plain(value)?;
                let found = plain(choices)?
                    .iterate()?
                    .try_fold(false, |found, choice| choice.equals(&value).map(|same| found || same))?;
                if found { Ok(()) } else { fail("not one of allowed values") }
            }
            _ => Ok(()),
        }
    }
}

fn one_not_null(node: &Node, keys: Option<&Value>) -> Result<()> {
    let Node::Map(items) = node else { return fail(format!("value is {}, not a map", node.describe())) };
    let keys = keys.map(|keys| keys.iterate()?.map(|key| to_node(&key)).collect::<Result<Vec<_>>>()).transpose()?;
    let counts = |key| keys.as_ref().is_none_or(|keys| keys.contains(key));
    let given = items.iter().filter(|item| !item.value.is_null() && counts(&item.key));
    match given.map(|item| to_plain(&item.key)).collect::<Result<Vec<_>>>()? {
        given if given.len() == 1 => Ok(()),
        _ if items.is_empty() => fail("value is empty"),
        given if given.is_empty() => fail("all values are null"),
        given => fail(format!("{} are not null", Value::from(given).repr()?)),
    }
}
