//! The modules that only turn data into other data.

mod encodings;
mod formats;
mod ip;
mod math;
mod regexp;
#[cfg(test)]
mod tests;
mod url;
mod version;

use bowline_starlark::{Args, HostValue, Result, Str, Value, reserve, spend};

use crate::structure::{function, structure};

/// What `load("@ytt:NAME", "NAME")` binds.
pub(crate) fn data_module(name: &str) -> Option<Value> {
    Some(match name {
        "base64" => encodings::base64(),
        "ip" => ip::module(),
        "json" => formats::json(),
        "math" => math::module(),
        "md5" => encodings::md5(),
        "regexp" => regexp::module(),
        "sha256" => encodings::sha256(),
        "toml" => formats::toml(),
        "url" => url::module(),
        "version" => version::module(),
        _ => return None,
    })
}

/// A string, with its reading paid for.
fn text(value: &Value) -> Result<&Str> {
    let text = value.expect_str()?;
    spend(text.len() / 8).map(|()| text)
}

fn string(bytes: &[u8]) -> Result<Value> {
    reserve(bytes.len()).map(|()| Value::bytes(bytes))
}

/// A function of one string.
fn unary(path: &'static str, body: impl Fn(&Str) -> Result<Value> + 'static) -> (&'static str, Value) {
    function(path, move |_, args| {
        let [argument] = args.exactly()?;
        body(text(&argument)?)
    })
}

/// A method without arguments.
fn getter(path: &'static str, body: impl Fn() -> Result<Value> + 'static) -> (&'static str, Value) {
    function(path, move |_, args| args.exactly().and_then(|[]| body()))
}

fn flag(args: &mut Args, name: &str, default: bool) -> Result<bool> {
    args.take(name).map_or(Ok(default), |value| value.expect_bool().map_err(|error| error.context(name)))
}

/// Fields under a type name of their own, which keeps them out of YAML.
struct Parsed {
    type_name: &'static str,
    fields: Value,
}

impl Parsed {
    fn value<const N: usize>(type_name: &'static str, fields: [(&str, Value); N]) -> Value {
        Value::object(Self { type_name, fields: structure(fields) })
    }
}

impl HostValue for Parsed {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn repr(&self) -> Result<String> {
        self.fields.repr()
    }

    fn attr(&self, name: &str) -> Result<Option<Value>> {
        self.fields.attr(name)
    }

    fn attr_names(&self) -> Vec<String> {
        if let Value::Object(fields) = &self.fields { fields.attr_names() } else { Vec::new() }
    }
}
