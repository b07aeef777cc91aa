//! Arguments and values by Python's rules.

use std::borrow::Cow;

use minijinja::value::{Rest, ValueKind, ValueOrKwargs};
use minijinja::{Error, ErrorKind, State, Value};

/// The bytes that one step pays for.
const BYTES_A_STEP: usize = 64;

/// Positional arguments, perhaps followed by one value that holds those given by keyword.
pub(super) type Arguments = Rest<ValueOrKwargs>;

pub(super) fn failure(message: impl Into<Cow<'static, str>>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

/// Fails if making that many bytes would exceed the template's limit.
pub(super) fn reserve(state: &State, bytes: usize) -> Result<(), Error> {
    state.consume_fuel((bytes / BYTES_A_STEP) as u64)
}

/// Fails with the name of what is undefined.
pub(super) fn defined<'v>(state: &mut State, value: &'v Value) -> Result<&'v Value, Error> {
    if value.is_undefined() {
        state.format(value.clone())?;
    }
    Ok(value)
}

pub(super) fn split_keywords(arguments: &[Value]) -> (&[Value], Vec<(Value, Value)>) {
    match arguments.split_last() {
        Some((last, positional)) if last.is_kwargs() => (positional, pairs(last)),
        _ => (arguments, Vec::new()),
    }
}

pub(super) fn pairs(mapping: &Value) -> Vec<(Value, Value)> {
    mapping.as_object().and_then(|object| object.try_iter_pairs()).into_iter().flatten().collect()
}

/// One parameter of a call.
pub(super) struct Parameter {
    function: &'static str,
    name: &'static str,
    given: Option<Value>,
}

/// Assigns arguments to parameters, by position or by keyword.
pub(super) fn bind<const N: usize>(
    state: &mut State,
    function: &'static str,
    names: [&'static str; N],
    arguments: &[Value],
) -> Result<[Parameter; N], Error> {
    let (positional, keywords) = split_keywords(arguments);
    if positional.len() > N {
        return Err(failure(format!("{function} is given too many arguments")));
    }
    let mut positional = positional.iter().cloned();
    let mut parameters = names.map(|name| Parameter { function, name, given: positional.next() });
    for (key, value) in keywords {
        let free = parameters.iter_mut().find(|free| key.as_str() == Some(free.name) && free.given.is_none());
        free.ok_or_else(|| failure(format!("{function} does not take the argument {key} here")))?.given = Some(value);
    }
    for parameter in parameters.iter().filter(|parameter| parameter.name != "default") {
        parameter.given.iter().try_for_each(|value| defined(state, value).map(drop))?;
    }
    Ok(parameters)
}

impl Parameter {
    pub(super) fn value(&self) -> Result<&Value, Error> {
        self.given.as_ref().ok_or_else(|| failure(format!("{} needs the argument {}", self.function, self.name)))
    }

    /// Python's `None` counts as not given.
    pub(super) fn optional(&self) -> Option<&Value> {
        self.given.as_ref().filter(|value| !value.is_none())
    }

    pub(super) fn or_none(&self) -> Value {
        self.given.clone().into()
    }

    pub(super) fn text(&self) -> Result<&str, Error> {
        self.value()?.as_str().ok_or_else(|| self.mismatch("a string"))
    }

    pub(super) fn text_or<'a>(&'a self, default: &'a str) -> Result<&'a str, Error> {
        self.optional().map_or(Ok(default), |_| self.text())
    }

    pub(super) fn integer(&self) -> Result<Option<i64>, Error> {
        self.optional().map(|value| value.as_i64().ok_or_else(|| self.mismatch("a whole number"))).transpose()
    }

    /// A negative number counts as 0.
    pub(super) fn size_or(&self, default: usize) -> Result<usize, Error> {
        Ok(self.integer()?.map_or(default, |size| usize::try_from(size).unwrap_or(0)))
    }

    pub(super) fn flag_or(&self, default: bool) -> bool {
        self.given.as_ref().map_or(default, Value::is_true)
    }

    fn mismatch(&self, wanted: &str) -> Error {
        failure(format!("{} needs {wanted} as {}, not {}", self.function, self.name, describe(&self.or_none())))
    }
}

pub(super) fn describe(value: &Value) -> &'static str {
    match value.kind() {
        ValueKind::Undefined => "an undefined value",
        ValueKind::None => "None",
        ValueKind::Bool => "a boolean",
        ValueKind::Number => "a number",
        ValueKind::String => "a string",
        ValueKind::Seq | ValueKind::Iterable => "a list",
        ValueKind::Map => "a dict",
        _ => "an object",
    }
}

pub(super) fn as_float(value: &Value) -> Option<f64> {
    (value.is_number() && !value.is_integer()).then(|| f64::try_from(value.clone()).ok()).flatten()
}

/// Python's `str`.
pub(super) fn text_of(value: &Value) -> String {
    let Some(number) = as_float(value) else { return value.to_string() };
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}
